//! What the table has answered so far.

use gisel_mir::{Function, Inst, Opcode, Operand, Properties, Symbol, Type, op};
use gisel_rules::{Answer, Query, Table};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// How many shapes are remembered as legal.
const SHAPES: usize = 512;
/// Stands for the last operand.
const LAST: u8 = u8::MAX;

/// Spares evaluating the rules again for each instruction.
pub(crate) struct Answers {
    queries: FxHashMap<Query, Answer>,
    intrinsics: FxHashMap<Symbol, Answer>,
    /// The operand that has a shape's second type, by [`Opcode::index`].
    seconds: Box<[Option<u8>]>,
    /// Shapes that were found legal, each in the one place that its hash gives it.
    legal: Box<[Shape; SHAPES]>,
}

/// A cheaper form of a [`Query`] without a memory access: the opcode, and two types.
#[derive(Clone, Copy, PartialEq, Hash)]
struct Shape(Opcode, Type, Type);

impl Default for Answers {
    fn default() -> Answers {
        Answers {
            queries: FxHashMap::with_capacity_and_hasher(400, FxBuildHasher),
            intrinsics: FxHashMap::default(),
            seconds: Opcode::builtins().map(second_operand).collect(),
            legal: Box::new([Shape(op::COPY, Type::NONE, Type::NONE); SHAPES]),
        }
    }
}

impl Answers {
    #[inline]
    pub fn for_query(&mut self, table: &Table, query: &Query) -> Answer {
        self.queries.get(query).copied().unwrap_or_else(|| self.learn(table, query))
    }

    #[cold]
    fn learn(&mut self, table: &Table, query: &Query) -> Answer {
        *self.queries.entry(*query).or_insert(table.answer(query))
    }

    pub fn for_intrinsic(&mut self, table: &Table, name: Symbol) -> Answer {
        *self.intrinsics.entry(name).or_insert_with(|| table.intrinsic(name))
    }

    /// Whether an instruction of the same shape was legal. If not, only the table can tell.
    #[inline(always)]
    pub fn is_known_legal(&self, function: &Function, inst: Inst) -> bool {
        matches!(self.shape(function, inst), Some(shape) if self.legal[shape.place()] == shape)
    }

    pub fn remember_as_legal(&mut self, function: &Function, inst: Inst) {
        if let Some(shape) = self.shape(function, inst) {
            self.legal[shape.place()] = shape;
        }
    }

    #[inline(always)]
    fn shape(&self, function: &Function, inst: Inst) -> Option<Shape> {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let second = match (*self.seconds.get(opcode.index())?)? {
            LAST => operands.last(),
            second => operands.get(usize::from(second)),
        };
        let shape = Shape(opcode, type_of(function, operands.first()), type_of(function, second));
        function.memory(inst).is_empty().then_some(shape)
    }
}

#[inline(always)]
fn type_of(function: &Function, operand: Option<&Operand>) -> Type {
    if let Some(&Operand::Reg(reg)) = operand { function.ty(reg) } else { Type::NONE }
}

/// `None` if an opcode has no shape. With no second type, the first stands in, which spares a branch.
fn second_operand(opcode: Opcode) -> Option<u8> {
    match [0, 1, 2].map(|index| opcode.signature().first_operand(index)) {
        _ if !opcode.is(Properties::GENERIC) || opcode.is_intrinsic() => None,
        _ if opcode == op::G_UNMERGE_VALUES => Some(LAST),
        [None | Some(0), second, None] => Some(second.unwrap_or(0) as u8),
        _ => None,
    }
}

impl Shape {
    #[inline(always)]
    fn place(&self) -> usize {
        FxBuildHasher.hash_one(self) as usize % SHAPES
    }
}
