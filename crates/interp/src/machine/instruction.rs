//! An instruction whose operands are resolved to slots.

use std::sync::OnceLock;

use gisel_mir::{Flags, Function, Inst, Opcode, Operand, Predicate, Reg, Symbol, Type};
use smallvec::SmallVec;

#[derive(Clone)]
pub(crate) struct Instruction {
    pub inst: Inst,
    pub opcode: Opcode,
    /// That of the intrinsic, or else of the opcode.
    pub name: &'static str,
    pub flags: Flags,
    pub predicate: Option<Predicate>,
    /// Whether an argument is a constant, or one that is shifted, inverted or resized.
    pub has_mask: bool,
    pub results: SmallVec<[Slot; 2]>,
    pub args: SmallVec<[Slot; 3]>,
    /// The implicit uses, which are outputs of the function.
    pub observed: Vec<Slot>,
    pub signature: OnceLock<Symbol>,
}

/// Where an operand's value is during a run. A physical register passes through a slot too.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub index: u32,
    pub ty: Type,
    pub physical: Option<Reg>,
}

impl Instruction {
    /// The name, the types and the symbolic operands. Two instructions that have no model are taken to
    /// compute the same function if these are equal.
    pub fn signature(&self, function: &Function) -> Symbol {
        let describe = |operand: &Operand| match *operand {
            Operand::Reg(reg) if function.is_physical(reg) => {
                function.reg_name(reg).map(|it| format!("${it}"))
            }
            Operand::Reg(reg) => Some(function.ty(reg).without_kind().to_string()),
            Operand::Global(name, offset) => Some(format!("@{name}{offset:+}")),
            Operand::Verbatim(text) => Some(text.to_string()),
            Operand::Predicate(predicate) => Some(predicate.to_string()),
            // Its value is compared like a register's.
            Operand::Imm(_) => Some("imm".to_owned()),
            Operand::Stack(slot) => Some(format!("{slot:?}")),
            _ => None,
        };
        *self.signature.get_or_init(|| {
            let words = function.operands(self.inst).iter().filter_map(describe);
            Symbol::new(&words.fold(self.name.to_owned(), |text, word| text + " " + &word))
        })
    }
}
