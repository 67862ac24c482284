//! Recognizes a candidate that does just what the original does, in the same order. That takes no run, so it holds
//! whatever loops, lanes and unknown instructions the two have.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Block, Function, Inst, Opcode, Operand, Properties, Reg, Symbol, Type, WideFormat};
use rustc_hash::FxHashMap;

use crate::dominance::Dominance;
use crate::slices;

/// How many copies and casts may lie between a value and its use.
const MAX_MOVES: usize = 16;

/// The keys of a header that only say how far the function has come.
const PROGRESS_KEYS: [&str; 6] =
    ["legalized", "regBankSelected", "tracksRegLiveness", "noPhis", "isSSA", "noVRegs"];

/// Whether `candidate` is `original` but for the names and banks of its registers, copies between them, the places of
/// constants and of pointer casts, and dead code, if it has none left.
pub fn is_same(original: &Function, candidate: &Function) -> bool {
    let has_same_code = |drops_dead_code| {
        let (first, second) = (Listing::new(original, drops_dead_code), Listing::new(candidate, false));
        first.steps.len() == second.steps.len()
            && first.steps.iter().zip(&second.steps).all(|(&a, &b)| first.matches(a, &second, b))
    };
    has_same_surroundings(original, candidate) && (has_same_code(false) || has_same_code(true))
}

fn has_same_surroundings(a: &Function, b: &Function) -> bool {
    let stack = |it: &Function| Vec::from_iter(it.stack.values().map(|it| (it.name, it.size, it.align)));
    let edges = |function: &Function| {
        let places: FxHashMap<Block, usize> = function.blocks().iter().copied().zip(0..).collect();
        let of =
            |&block: &Block| Vec::from_iter(function.block(block).successors.iter().map(|it| places[&it.0]));
        Vec::from_iter(function.blocks().iter().map(of))
    };
    let mut keys = a.header.keys_unlike(&b.header).chain(b.header.keys_unlike(&a.header));
    (&a.name, stack(a), edges(a)) == (&b.name, stack(b), edges(b))
        && keys.all(|key| PROGRESS_KEYS.contains(&key))
        && a.header.module().text() == b.header.module().text()
}

/// The instructions of a function that count: all but copies, and those that may stand anywhere.
struct Listing<'f> {
    function: &'f Function,
    steps: Vec<Inst>,
    places: FxHashMap<Inst, usize>,
    blocks: FxHashMap<Block, usize>,
    dominance: Dominance,
}

/// An operand, in terms that two functions can agree on.
#[derive(PartialEq)]
enum Term {
    /// The place of a step, and of the operand that it defines.
    Result(usize, usize, Type),
    Movable(Opcode, Type, Vec<Term>),
    Physical(Option<Symbol>),
    Block(usize),
    Bits(Option<WideFormat>, ApInt),
    Mask(Vec<Option<u32>>),
    Other(Operand),
}

impl<'f> Listing<'f> {
    fn new(function: &'f Function, drops_dead_code: bool) -> Listing<'f> {
        let insts = || function.insts().filter(|&inst| !function.is(inst, Properties::DEBUG));
        let roots = insts().filter(|&inst| drops_dead_code && !is_pure(function, inst));
        let live = slices::above(function, roots.flat_map(|inst| function.source_regs(inst)));
        let is_dead = |inst| is_pure(function, inst) && function.defs(inst).all(|it| !live.contains(&it));
        let is_step = |&inst: &Inst| {
            !(is_copy(function, inst) || is_movable(function, inst) || drops_dead_code && is_dead(inst))
        };
        let steps = Vec::from_iter(insts().filter(is_step));
        let (places, blocks) = (steps.iter().copied().zip(0..), function.blocks().iter().copied().zip(0..));
        let (places, blocks) = (places.collect(), blocks.collect());
        Listing { function, steps, places, blocks, dominance: Dominance::new(function) }
    }

    fn matches(&self, own: Inst, other: &Listing, its: Inst) -> bool {
        let outline = |it: &Listing, inst| {
            let (function, count) = (it.function, it.function.operands(inst).len());
            let block = function.block_of(inst).map(|block| it.blocks[&block]);
            let attrs = Vec::from_iter((0..count).map(|index| function.operand_attrs(inst, index)));
            (block, function.opcode(inst), function.flags(inst), function.num_defs(inst), attrs)
        };
        outline(self, own) == outline(other, its)
            && self.function.memory(own) == other.function.memory(its)
            && self.terms(own, 0).is_some_and(|terms| Some(terms) == other.terms(its, 0))
    }

    /// The operands of `inst`, which is so many `moves` above a step. `None` if the function is not in SSA form there.
    fn terms(&self, inst: Inst, moves: usize) -> Option<Vec<Term>> {
        let (function, operands) = (self.function, self.function.operands(inst));
        let is_phi = matches!(function.opcode(inst), G_PHI | PHI);
        let term = |index: usize| {
            Some(match operands[index] {
                Operand::Reg(reg) if function.is_physical(reg) => Term::Physical(function.reg_name(reg)),
                Operand::Reg(reg) if function.is_def(inst, index) => self.result(reg)?,
                Operand::Reg(reg) if is_phi => {
                    self.value(reg, operands.get(index + 1)?.as_block()?, None, moves)?
                }
                Operand::Reg(reg) => self.value(reg, function.block_of(inst)?, Some(inst), moves)?,
                Operand::Block(block) => {
                    let successors = &function.block(function.block_of(inst)?).successors;
                    (is_phi || successors.iter().any(|it| it.0 == block)).then_some(())?;
                    Term::Block(*self.blocks.get(&block)?)
                }
                Operand::Int(value) => Term::Bits(None, function.int(value)),
                Operand::WideFloat(format, bits) => Term::Bits(Some(format), function.int(bits)),
                Operand::ShuffleMask(mask) => Term::Mask(function.shuffle_mask(mask).to_vec()),
                other => Term::Other(other),
            })
        };
        (usize::from(moves > 0)..operands.len()).map(term).collect()
    }

    /// What `reg` holds at `user`, or else at the end of `block`.
    fn value(&self, reg: Reg, block: Block, user: Option<Inst>, moves: usize) -> Option<Term> {
        let function = self.function;
        let def = function.def(reg).filter(|_| !function.has_many_defs(reg) && moves < MAX_MOVES)?;
        let home = function.block_of(def)?;
        let is_above = home != block || user.is_none_or(|user| function.precedes(def, user));
        match () {
            _ if !is_above || !self.dominance.dominates(home, block) => None,
            _ if is_copy(function, def) => self.terms(def, moves + 1)?.pop(),
            _ if is_movable(function, def) => {
                Some(Term::Movable(function.opcode(def), function.ty(reg), self.terms(def, moves + 1)?))
            }
            _ => self.result(reg),
        }
    }

    fn result(&self, reg: Reg) -> Option<Term> {
        let (def, index) = self.function.def_site(reg).filter(|_| !self.function.has_many_defs(reg))?;
        Some(Term::Result(*self.places.get(&def)?, index, self.function.ty(reg)))
    }
}

/// Whether `inst` only computes its results.
fn is_pure(function: &Function, inst: Inst) -> bool {
    (function.is(inst, Properties::GENERIC) || function.opcode(inst) == COPY)
        && !gisel_interp::has_effect(function, inst)
        && function.num_defs(inst) > 0
        && function.defs(inst).all(|reg| !function.is_physical(reg))
}

/// Whether `inst` has one virtual result, and no flag on it or on any operand.
fn is_plain(function: &Function, inst: Inst) -> bool {
    let mut attrs = (0..function.operands(inst).len()).map(|index| function.operand_attrs(inst, index));
    function.num_defs(inst) == 1
        && function.defs(inst).all(|reg| !function.is_physical(reg) && function.ty(reg).is_valid())
        && function.flags(inst).is_empty()
        && attrs.all(|it| it == Default::default())
}

fn is_copy(function: &Function, inst: Inst) -> bool {
    matches!((function.opcode(inst), function.operands(inst)), (COPY, &[Operand::Reg(to), Operand::Reg(from)])
        if function.ty(to) == function.ty(from) && !function.is_physical(from) && is_plain(function, inst))
}

fn is_movable(function: &Function, inst: Inst) -> bool {
    matches!(
        function.opcode(inst),
        G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF | G_FRAME_INDEX | G_GLOBAL_VALUE | G_INTTOPTR
    ) && function.source_regs(inst).all(|reg| !function.is_physical(reg))
        && is_plain(function, inst)
}
