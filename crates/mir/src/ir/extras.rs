//! What most instructions do without: memory operands, a trailer, and decorated operands.

use std::ops::Range;

use super::function::InstData;
use crate::{Function, Inst, MemOperand, OperandAttrs, OperandFlags, Symbol};

#[derive(Clone, Default)]
pub(super) struct Extras {
    records: Vec<Record>,
    memory: Vec<MemOperand>,
    attrs: Vec<OperandAttrs>,
}

/// The extras of one instruction.
#[derive(Clone, Default)]
struct Record {
    memory: Range<u32>,
    /// One for each operand, or none at all.
    attrs: Range<u32>,
    trailer: Option<Symbol>,
}

impl Extras {
    pub fn clear(&mut self) {
        self.records.clear();
        self.memory.clear();
        self.attrs.clear();
    }

    /// The decorations of each operand; empty if none has any.
    #[inline]
    pub fn attrs(&self, inst: &InstData) -> &[OperandAttrs] {
        self.record(inst).map_or(&[], |record| part(&self.attrs, &record.attrs))
    }

    pub fn set_attrs(&mut self, inst: &mut InstData, index: usize, attrs: OperandAttrs) {
        let place = self.place_for(inst);
        let run = &mut self.records[place].attrs;
        if Range::is_empty(run) {
            *run = append(&mut self.attrs, inst.slots.all().map(|_| OperandAttrs::default()));
        }
        self.attrs[run.start as usize + index] = attrs;
    }

    pub fn clear_attrs(&mut self, inst: &InstData) {
        if let Some(place) = inst.extras.checked_sub(1) {
            self.records[place as usize].attrs = 0..0;
        }
    }

    #[inline]
    fn record(&self, inst: &InstData) -> Option<&Record> {
        Some(&self.records[inst.extras.checked_sub(1)? as usize])
    }

    fn place_for(&mut self, inst: &mut InstData) -> usize {
        if inst.extras == 0 {
            self.records.push(Record::default());
            inst.extras = self.records.len() as u32;
        }
        inst.extras as usize - 1
    }
}

#[inline]
fn part<'p, T>(pool: &'p [T], run: &Range<u32>) -> &'p [T] {
    &pool[run.start as usize..run.end as usize]
}

fn append<T>(pool: &mut Vec<T>, items: impl Iterator<Item = T>) -> Range<u32> {
    let start = pool.len() as u32;
    pool.extend(items);
    start..pool.len() as u32
}

impl Function {
    /// The memory operands of `inst`.
    #[inline]
    pub fn memory(&self, inst: Inst) -> &[MemOperand] {
        self.extras.record(&self.insts[inst]).map_or(&[], |record| part(&self.extras.memory, &record.memory))
    }

    /// Replaces the memory operands of `inst`.
    pub fn set_memory(&mut self, inst: Inst, memory: &[MemOperand]) {
        let place = self.extras.place_for(&mut self.insts[inst]);
        let spelled = memory.iter().map(|&access| MemOperand { ty: self.spelling.ty(access.ty), ..access });
        self.extras.records[place].memory = append(&mut self.extras.memory, spelled);
    }
}

#[doc(hidden)]
impl Function {
    pub(crate) fn memory_mut(&mut self, inst: Inst) -> &mut [MemOperand] {
        let Range { start, end } =
            self.extras.record(&self.insts[inst]).map_or(0..0, |record| record.memory.clone());
        &mut self.extras.memory[start as usize..end as usize]
    }

    /// What follows the operands, such as `debug-location !7`, as it was written.
    #[inline]
    pub fn trailer(&self, inst: Inst) -> Option<Symbol> {
        self.extras.record(&self.insts[inst])?.trailer
    }

    /// Replaces the [trailer](Self::trailer).
    #[inline]
    pub fn set_trailer(&mut self, inst: Inst, trailer: Option<Symbol>) {
        if trailer != self.trailer(inst) {
            let place = self.extras.place_for(&mut self.insts[inst]);
            self.extras.records[place].trailer = trailer;
        }
    }

    /// The decorations of operand `index`.
    #[inline]
    pub fn operand_attrs(&self, inst: Inst, index: usize) -> OperandAttrs {
        self.decorations(inst).get(index).copied().unwrap_or_default()
    }

    /// The decorations of each operand; empty if none has any.
    #[inline]
    pub(crate) fn decorations(&self, inst: Inst) -> &[OperandAttrs] {
        self.extras.attrs(&self.insts[inst])
    }

    /// The operands before the first `implicit` one, such as a convergence token.
    #[inline]
    pub fn explicit_operands(&self, inst: Inst) -> &[crate::Operand] {
        let is_implicit = |attrs: &OperandAttrs| attrs.flags.contains(crate::OperandFlags::IMPLICIT);
        let operands = self.operands(inst);
        &operands[..self.decorations(inst).iter().position(is_implicit).unwrap_or(operands.len())]
    }

    /// Whether operand `index` is written to.
    #[inline]
    pub fn is_def(&self, inst: Inst, index: usize) -> bool {
        index < self.num_defs(inst) || self.operand_attrs(inst, index).flags.contains(OperandFlags::DEF)
    }
}
