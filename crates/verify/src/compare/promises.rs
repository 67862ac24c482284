//! The loads that a candidate may make although the original does not make them there.

use gisel_mir::{Function, Inst, MemFlags, MemOperand, Reg, Symbol};
use rustc_hash::FxHashSet;

use crate::slices;

pub(crate) struct Promises {
    /// The original's `dereferenceable` loads, which may be speculated.
    dereferenceable: Vec<(Inst, MemOperand)>,
    /// The candidate's loads of what the calling convention passes unnamed, such as a kernel's implicit arguments.
    pub implicit: FxHashSet<Inst>,
}

impl Promises {
    pub fn new(original: &Function, candidate: &Function) -> Promises {
        let has = |flags: MemFlags| move |it: &(Inst, MemOperand)| it.1.flags.contains(flags);
        let (dereferenceable, others): (Vec<_>, Vec<_>) =
            accesses(original).partition(has(MemFlags::DEREFERENCEABLE));
        let mut claims =
            accesses(candidate).filter(has(MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT)).peekable();
        // The convention's pointers come straight from registers, which hold none of the program's own.
        let own = if claims.peek().is_some() {
            registers_above(original, others.iter().map(|it| it.0)).0
        } else {
            FxHashSet::default()
        };
        let is_implicit = |&inst: &Inst| matches!(registers_above(candidate, [inst]), (registers, false) if registers.is_disjoint(&own));
        Promises { dereferenceable, implicit: claims.map(|it| it.0).filter(is_implicit).collect() }
    }

    /// The loads of the original that promise what `operand` claims.
    pub fn backing(&self, operand: &MemOperand) -> impl Iterator<Item = Inst> {
        let backs = move |given: &MemOperand| {
            operand.flags.contains(MemFlags::DEREFERENCEABLE)
                && operand.address_space == given.address_space
                && operand.ty.bytes() <= given.ty.bytes()
        };
        self.dereferenceable.iter().filter(move |it| backs(&it.1)).map(|it| it.0)
    }

    /// Whether the original promises its alignment too.
    pub fn vouches_for(&self, operand: &MemOperand) -> bool {
        let is_as_aligned =
            |inst| self.dereferenceable.iter().any(|it| it.0 == inst && it.1.align() >= operand.align());
        self.backing(operand).any(is_as_aligned)
    }
}

fn accesses(function: &Function) -> impl Iterator<Item = (Inst, MemOperand)> {
    function.insts().flat_map(|inst| function.memory(inst).iter().map(move |&operand| (inst, operand)))
}

/// The physical registers that the addresses of `accesses` are computed from, and whether they depend on a load too.
fn registers_above(
    function: &Function,
    accesses: impl IntoIterator<Item = Inst>,
) -> (FxHashSet<Symbol>, bool) {
    let pointers = accesses
        .into_iter()
        .flat_map(|inst| function.source_regs(inst))
        .filter(|&reg| function.ty(reg).is_pointer());
    let is_loaded = |reg: Reg| function.def(reg).is_some_and(|inst| !function.memory(inst).is_empty());
    let sources = slices::above(function, pointers);
    let physical = sources.iter().filter(|&&reg| function.is_physical(reg));
    (physical.filter_map(|&reg| function.reg_name(reg)).collect(), sources.iter().any(|&reg| is_loaded(reg)))
}
