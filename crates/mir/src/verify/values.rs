//! Definitions and uses of virtual registers.

use cranelift_entity::EntityRef;

use super::Check;
use crate::{Function, Inst, Operand, OperandFlags, Properties, op};

pub struct Values<'f> {
    function: &'f Function,
    tracks_liveness: bool,
    /// By register: whether its definition has been passed, in text order.
    defined: Vec<bool>,
    /// The movers (copies, casts and merges) that read a value defined further down. Every cycle has one.
    forward_readers: Vec<Inst>,
}

impl<'f> Values<'f> {
    pub fn new(function: &'f Function) -> Values<'f> {
        let tracks_liveness = function.header.flag("tracksRegLiveness") == Some(true);
        Values {
            function,
            tracks_liveness,
            defined: vec![false; function.regs().len()],
            forward_readers: Vec::new(),
        }
    }

    #[inline]
    pub fn check(&mut self, inst: Inst) -> Check {
        let function = self.function;
        // Sources come first, so that an instruction cannot read its own result unnoticed.
        let (num_defs, decorations) = (function.num_defs(inst), function.decorations(inst));
        for (index, &operand) in function.operands(inst).iter().enumerate().rev() {
            let Operand::Reg(reg) = operand else { continue };
            let has = |flag| decorations.get(index).is_some_and(|attrs| attrs.flags.contains(flag));
            let is_def = index < num_defs || has(OperandFlags::DEF);
            if (!is_def && self.defined[reg.index()]) || function.is_physical(reg) {
                continue;
            }
            let (is_typed, is_debug) = (function.ty(reg).is_valid(), || function.is(inst, Properties::DEBUG));
            let problem = if !is_typed && function.reg_class(reg).is_none() && !is_debug() {
                if function.is_defined(reg) {
                    "has no type; write one as in `%0:_(s32)`"
                } else {
                    "is never defined"
                }
            } else if is_def {
                if !std::mem::replace(&mut self.defined[reg.index()], true) || !is_typed {
                    continue;
                }
                "is defined twice"
            } else if function.is_defined(reg) {
                self.forward_readers.extend(is_mover(function, inst).then_some(inst));
                continue;
            } else if self.tracks_liveness && !is_debug() && !has(OperandFlags::UNDEF) {
                "is never defined"
            } else {
                continue;
            };
            return Err(format!("`{}` {problem}", function.display_reg(reg)));
        }
        Ok(())
    }

    /// A mover that reads its own result through other movers. llc accepts any cycle, and its tests
    /// have some, but a pass that looks through movers would never leave this kind.
    pub fn find_cycle(&self) -> Option<Inst> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            OnPath,
            Done,
        }
        let function = self.function;
        let mut states =
            vec![State::New; if self.forward_readers.is_empty() { 0 } else { function.num_inst_indices() }];
        let mut pending: Vec<(Inst, bool)> = self.forward_readers.iter().map(|&inst| (inst, false)).collect();
        while let Some((inst, is_leaving)) = pending.pop() {
            match states[inst.index()] {
                _ if is_leaving => states[inst.index()] = State::Done,
                State::OnPath => return Some(inst),
                State::Done => {}
                State::New => {
                    states[inst.index()] = State::OnPath;
                    pending.push((inst, true));
                    let read = function
                        .operands(inst)
                        .iter()
                        .enumerate()
                        .filter(|&(i, _)| !function.is_def(inst, i));
                    let values = read.filter_map(|(_, operand)| operand.as_reg());
                    let values =
                        values.filter(|&reg| !function.is_physical(reg) && !function.has_many_defs(reg));
                    let defs =
                        values.filter_map(|reg| function.def(reg)).filter(|&def| is_mover(function, def));
                    pending.extend(defs.map(|def| (def, false)));
                }
            }
        }
        None
    }
}

/// Whether `inst` only passes bits on.
fn is_mover(function: &Function, inst: Inst) -> bool {
    use op::*;
    let opcode = function.opcode(inst);
    opcode.is(Properties::ARTIFACT)
        || matches!(opcode, COPY | G_BITCAST | G_FREEZE | G_PTRTOINT | G_INTTOPTR)
        || matches!(opcode, G_ASSERT_SEXT | G_ASSERT_ZEXT | G_ASSERT_ALIGN)
}
