//! Finds calls by name, and the instructions that pass their arguments and results.

use gisel_mir::op::*;
use gisel_mir::{Builder, Function, Inst, Operand, OperandFlags, Properties, Reg, Symbol, Type};
use rustc_hash::FxHashSet;

/// One call.
pub(super) struct Site {
    pub call: Inst,
    pub name: &'static str,
    /// Each register that it reads, and the value that is copied to it.
    pub arguments: Vec<(Reg, Reg)>,
    /// Each register in which it expects a result, and the value that is copied from it, if any.
    pub results: Vec<(Reg, Option<Reg>)>,
    /// Those copies, and the moves of the stack pointer.
    pub frame: Vec<Inst>,
    /// The copy of the stack pointer through which further arguments would be stored.
    pub stack: Option<Inst>,
    /// Whether the callee returns to this function's caller.
    pub is_tail_call: bool,
}

pub(super) fn all(function: &Function, stack_pointer: Option<Symbol>) -> impl Iterator<Item = Site> {
    function.blocks().iter().flat_map(move |&block| {
        let insts: Vec<Inst> = function.block_insts(block).collect();
        (0..insts.len()).filter_map(move |place| Site::at(function, &insts, place, stack_pointer))
    })
}

impl Site {
    fn at(function: &Function, block: &[Inst], place: usize, stack_pointer: Option<Symbol>) -> Option<Site> {
        let call = block[place];
        let name = function.operands(call).iter().find_map(|operand| match operand {
            Operand::Verbatim(text) => text.as_str().strip_prefix('&'),
            _ => None,
        })?;
        let copy = |inst: Inst| match (function.opcode(inst), function.operands(inst)) {
            (COPY, &[Operand::Reg(to), Operand::Reg(from)]) => Some((inst, to, from)),
            _ => None,
        };
        let opening = block[..place].iter().rposition(|&inst| !function.opcode(inst).is_builtin());
        let closing = block.get(place + 1).filter(|&&inst| adjusted_pointer(function, inst).is_some());
        let mut frame: Vec<Inst> = opening.map(|at| block[at]).into_iter().chain(closing.copied()).collect();
        frame.retain(|&inst| adjusted_pointer(function, inst).is_some());

        let before = block[opening.map_or(0, |at| at + 1)..place].iter().filter_map(|&inst| copy(inst));
        let after = block[place + 1 + closing.iter().len()..].iter().map_while(|&inst| copy(inst));
        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        for (register, is_def) in implicit(function, call) {
            if is_def {
                let taken = after.clone().find(|&(_, _, from)| from == register);
                frame.extend(taken.map(|(inst, ..)| inst));
                results.push((register, taken.map(|(_, value, _)| value)));
            } else if let Some((inst, _, value)) = before.clone().rfind(|&(_, to, _)| to == register) {
                frame.push(inst);
                arguments.push((register, value));
                // What is defined ahead of the arguments is the opcode's own, such as the return address.
                results.clear();
            }
        }
        let is_tail_call = function.is(call, Properties::TERMINATOR);
        let is_pointer = |reg| function.is_physical(reg) && function.reg_name(reg) == stack_pointer;
        let stack = before.clone().rfind(|&(_, _, from)| is_pointer(from)).map(|(inst, ..)| inst);
        Some(Site { call, name, arguments, results, frame, stack, is_tail_call })
    }

    /// The values that are passed and received.
    pub fn values(&self) -> impl Iterator<Item = Reg> {
        self.arguments.iter().map(|&(_, value)| value).chain(self.results.iter().filter_map(|it| it.1))
    }

    /// The type in which the registers of the result are read.
    pub fn result_type(&self, function: &Function) -> Option<Type> {
        self.results.iter().find_map(|&(_, value)| Some(function.ty(value?)))
    }

    /// Gives no meaning to the registers of the result, from number `first` on.
    pub fn leave_results_undefined(&self, builder: &mut Builder, first: usize) {
        for value in self.results.iter().skip(first).filter_map(|&(_, value)| value) {
            builder.value(G_IMPLICIT_DEF, value, &[]);
        }
    }
}

/// The implicit operands, and whether each is defined.
fn implicit(function: &Function, inst: Inst) -> impl Iterator<Item = (Reg, bool)> {
    let operands = function.operands(inst).iter().enumerate();
    operands
        .filter(move |&(index, _)| function.operand_attrs(inst, index).flags.contains(OperandFlags::IMPLICIT))
        .filter_map(move |(index, operand)| Some((operand.as_reg()?, function.is_def(inst, index))))
}

/// The stack pointer, if this is a machine instruction with only numbers that both reads and writes it.
fn adjusted_pointer(function: &Function, inst: Inst) -> Option<Reg> {
    let has_only_numbers = function.explicit_operands(inst).iter().all(|operand| operand.as_imm().is_some());
    let (pointer, _) = implicit(function, inst).find(|&(_, is_def)| !is_def)?;
    let is_written = implicit(function, inst).any(|operand| operand == (pointer, true));
    (!function.opcode(inst).is_builtin() && has_only_numbers && is_written).then_some(pointer)
}

/// Whether a physical register may be written before a call, or come from outside, and be needed after it.
/// The stack pointer does not count, as every callee restores it.
pub(super) fn keeps_registers_across<'s>(
    function: &Function,
    sites: impl Iterator<Item = &'s Site> + Clone,
) -> bool {
    let frames: FxHashSet<Inst> =
        sites.clone().flat_map(|site| site.frame.iter().copied().chain(site.stack)).collect();
    let calls: FxHashSet<Inst> = sites.map(|site| site.call).collect();
    let pointers: FxHashSet<Reg> = frames.iter().filter_map(|&it| adjusted_pointer(function, it)).collect();
    let reached: Vec<_> =
        function.blocks().iter().flat_map(|&block| &function.block(block).successors).collect();
    function.blocks().iter().any(|&block| {
        let mut may_follow_call = reached.iter().any(|(to, _)| *to == block);
        // What has been written since the last call, and those copies that nothing has read yet.
        let (mut written, mut unread) = (Vec::new(), Vec::new());
        let is_own = |inst: &Inst| !frames.contains(inst) && !function.is(*inst, Properties::DEBUG);
        function.block_insts(block).filter(is_own).any(|inst| {
            if calls.contains(&inst) {
                may_follow_call = true;
                written.clear();
                return !unread.is_empty();
            }
            let operands = function.operands(inst).iter().enumerate();
            let registers = operands.filter_map(|(index, it)| Some((it.as_reg()?, index)));
            let (defs, uses): (Vec<_>, Vec<_>) = registers
                .filter(|(reg, _)| function.is_physical(*reg) && !pointers.contains(reg))
                .partition(|&(_, index)| function.is_def(inst, index));
            let reads_old = uses.iter().any(|(reg, _)| !written.contains(reg));
            unread.retain(|reg| uses.iter().all(|(used, _)| used != reg));
            unread.extend(defs.iter().filter(|_| function.opcode(inst) == COPY).map(|&(reg, _)| reg));
            written.extend(defs.into_iter().map(|(reg, _)| reg));
            may_follow_call && reads_old
        })
    })
}
