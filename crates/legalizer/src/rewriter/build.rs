//! Building instructions, with CSE and constant folding.

use std::cmp::Ordering;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Dst, Flags, Inst, MemOperand, Opcode, Operand, Position, Predicate, Reg, Type};
use smallvec::{SmallVec, smallvec};

use super::cse::{self, Lookup, Request};
use super::{Marks, Regs, Rewriter};
use crate::quirks;
use crate::trace::Event;

type Operands = SmallVec<[Operand; 16]>;

fn operands(regs: &[Reg]) -> Operands {
    map_short(regs, Operand::from)
}

/// The same as mapping and collecting, without a test for room at each item.
#[inline]
fn map_short<A: Copy, B: Copy>(items: &[A], convert: impl Fn(A) -> B) -> SmallVec<[B; 16]> {
    match items {
        [first, ..] if items.len() <= 16 => {
            let mut buffer = [convert(*first); 16];
            buffer.iter_mut().zip(items).for_each(|(place, &item)| *place = convert(item));
            SmallVec::from_buf_and_len(buffer, items.len())
        }
        _ => SmallVec::from_vec(items.iter().map(|&item| convert(item)).collect()),
    }
}

impl Rewriter<'_> {
    /// Asks for any instruction. Returns the one that defines the results, which may be a folded
    /// constant, an equal instruction from before, or a `COPY` of that.
    pub fn emit(&mut self, opcode: Opcode, results: &[Dst], sources: &[Operand], flags: Flags) -> Inst {
        let marks = self.state.notes.marks_of(opcode);
        if let ([result], true) = (results, marks.contains(Marks::FOLDS))
            && let Some(constant) = self.fold(opcode, *result, sources)
        {
            return constant;
        }
        // One COPY cannot serve several given registers.
        if !marks.contains(Marks::CSE)
            || results.len() > 1 && results.iter().any(|dst| matches!(dst, Dst::Reg(_)))
        {
            return self.emit_marked((opcode, results, sources, flags), marks);
        }
        self.state.cse.offer_waiting(self.function, &mut self.state.notes);
        if cse::uses_of_first(self, sources) == Some(0) {
            return self.emit_marked((opcode, results, sources, flags), marks | Marks::LISTED);
        }
        self.emit_or_reuse((opcode, results, sources, flags), marks)
    }

    /// Builds an instruction that touches memory.
    pub fn emit_access(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        sources: &[Operand],
        memory: &[MemOperand],
    ) -> Inst {
        let observer = self.observer.take();
        let inst = self.emit_fresh(opcode, results, sources, Flags::empty());
        self.function.set_memory(inst, memory);
        // Reported only now, so that the observer sees the whole instruction.
        self.observer = observer;
        self.report(Event::Created(inst));
        inst
    }

    /// One value from registers.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, result: impl Into<Dst>, sources: &[Reg]) -> Reg {
        self.op_with(opcode, result, sources, Flags::empty())
    }

    /// The integer `value` in every lane, sign-extended or truncated to fit.
    pub fn constant(&mut self, result: impl Into<Dst>, value: impl Into<i128>) -> Reg {
        let result = result.into();
        self.constant_of(result, &ApInt::from_signed(result.ty(self).element_bits(), value.into()))
    }

    /// `G_IMPLICIT_DEF`.
    pub fn undef(&mut self, result: impl Into<Dst>) -> Reg {
        self.op(G_IMPLICIT_DEF, result, &[])
    }

    /// `COPY`.
    pub fn copy(&mut self, result: impl Into<Dst>, source: Reg) -> Reg {
        let result = result.into();
        let (to, from) = (result.ty(self), self.ty(source));
        let mixes_kinds = !to.matches(from) && to.without_kind() == from.without_kind();
        let casts = mixes_kinds && self.is_switched_on(quirks::CASTS_BETWEEN_KINDS);
        self.op(if casts { G_BITCAST } else { COPY }, result, &[source])
    }

    /// `G_ICMP` or `G_FCMP`, as the predicate demands.
    pub fn compare(&mut self, predicate: Predicate, result: impl Into<Dst>, left: Reg, right: Reg) -> Reg {
        let opcode = if predicate.is_float() { G_FCMP } else { G_ICMP };
        self.value(opcode, result, &[predicate.into(), left.into(), right.into()], Flags::empty())
    }

    /// The same bits as another type: a `COPY`, a pointer cast or a `G_BITCAST`.
    pub fn cast(&mut self, result: impl Into<Dst>, source: Reg) -> Reg {
        let result = result.into();
        let (to, from) = (result.ty(self), self.ty(source));
        let opcode = match (to.has_pointers(), from.has_pointers()) {
            _ if to.matches(from) => COPY,
            (false, true) => G_PTRTOINT,
            (true, false) => G_INTTOPTR,
            _ => G_BITCAST,
        };
        self.op(opcode, result, &[source])
    }

    /// `G_MERGE_VALUES`, `G_BUILD_VECTOR` or `G_CONCAT_VECTORS`, as the types demand.
    pub fn merge(&mut self, result: impl Into<Dst>, parts: &[Reg]) -> Reg {
        let result = result.into();
        let opcode = match parts.first() {
            _ if !result.ty(self).is_vector() => G_MERGE_VALUES,
            Some(&part) if self.ty(part).is_vector() => G_CONCAT_VECTORS,
            _ => G_BUILD_VECTOR,
        };
        self.op(opcode, result, parts)
    }

    /// `G_UNMERGE_VALUES` into as many `part`s as fit. CSE may reuse an equal unmerge.
    pub fn unmerge(&mut self, part: Type, source: Reg) -> Regs {
        let count = self.ty(source).bits() / part.bits().max(1);
        let results: SmallVec<[Dst; 16]> = smallvec![part.into(); count as usize];
        let inst = self.emit(G_UNMERGE_VALUES, &results, &[source.into()], Flags::empty());
        self.result_regs(inst)
    }
}

#[doc(hidden)]
impl Rewriter<'_> {
    #[inline(never)]
    fn emit_or_reuse(&mut self, request @ (_, results, ..): Request<'_>, marks: Marks) -> Inst {
        match self.state.cse.find(self.function, &self.state.notes, self.block_at(self.position), request) {
            Lookup::Hit(equal) if Some(equal) == self.expanding => self.emit_marked(request, marks),
            Lookup::Hit(equal) => self.reuse(equal, results),
            Lookup::Miss(hash) => {
                let inst = self.emit_marked(request, marks);
                self.state.cse.list(&mut self.state.notes, inst, hash);
                inst
            }
        }
    }

    /// Uses the `equal` instruction in place of a new one. If it lies below the position, it moves up.
    #[inline(never)]
    fn reuse(&mut self, equal: Inst, results: &[Dst]) -> Inst {
        match self.position {
            Position::Before(next) if next == equal => self.advance(),
            Position::Before(next) if self.precedes(next, equal) => {
                self.function.move_to(equal, self.position)
            }
            _ => {}
        }
        self.report(Event::CseHit(equal));
        match *results {
            [given @ Dst::Reg(_)] => {
                self.emit_fresh(COPY, &[given], &[self.reg(equal, 0).into()], Flags::empty())
            }
            _ => equal,
        }
    }

    /// Builds exactly this instruction, with no CSE or folding. CSE may reuse it for later requests.
    pub fn emit_fresh(&mut self, opcode: Opcode, results: &[Dst], sources: &[Operand], flags: Flags) -> Inst {
        let inst = self.emit_marked((opcode, results, sources, flags), self.state.notes.marks_of(opcode));
        self.state.requeue(inst);
        inst
    }

    #[inline(never)]
    fn emit_marked(&mut self, (opcode, results, sources, flags): Request<'_>, marks: Marks) -> Inst {
        self.build(opcode, results.iter().copied(), sources, flags, marks)
    }

    #[inline]
    pub(super) fn build(
        &mut self,
        opcode: Opcode,
        results: impl IntoIterator<Item = Dst>,
        sources: &[Operand],
        flags: Flags,
        marks: Marks,
    ) -> Inst {
        let inst = self.function.insert_new(self.position, opcode, results, sources, flags);
        if self.location.is_some() && !matches!(opcode, G_CONSTANT | G_FCONSTANT) {
            self.function.set_trailer(inst, self.location);
        }
        self.track(inst, marks);
        inst
    }

    /// One value from any operands.
    #[inline]
    pub fn value(
        &mut self,
        opcode: Opcode,
        result: impl Into<Dst>,
        sources: &[Operand],
        flags: Flags,
    ) -> Reg {
        let inst = self.emit(opcode, &[result.into()], sources, flags);
        self.reg(inst, 0)
    }

    /// One value from registers, with flags.
    #[inline]
    pub fn op_with(&mut self, opcode: Opcode, result: impl Into<Dst>, sources: &[Reg], flags: Flags) -> Reg {
        match *sources {
            [only] => self.value(opcode, result, &[only.into()], flags),
            [left, right] => self.value(opcode, result, &[left.into(), right.into()], flags),
            _ => self.value(opcode, result, &operands(sources), flags),
        }
    }

    /// One value of type `ty` from `source` and a constant of that type, as in `x + 1`.
    pub fn op_imm(&mut self, opcode: Opcode, ty: Type, source: Reg, constant: impl Into<i128>) -> Reg {
        let constant = self.constant(ty, constant);
        self.op(opcode, ty, &[source, constant])
    }

    /// Two values from registers, such as a sum and its carry.
    pub fn op2(
        &mut self,
        opcode: Opcode,
        first: impl Into<Dst>,
        second: impl Into<Dst>,
        sources: &[Reg],
    ) -> (Reg, Reg) {
        let inst = self.emit(opcode, &[first.into(), second.into()], &operands(sources), Flags::empty());
        (self.reg(inst, 0), self.reg(inst, 1))
    }

    /// The integer `value`, which is as wide as a lane, in every lane.
    pub(crate) fn constant_of(&mut self, result: impl Into<Dst>, value: &ApInt) -> Reg {
        let value = self.function.make_int(value);
        self.splat(G_CONSTANT, result, value)
    }

    /// The `G_CONSTANT` or `G_FCONSTANT` of `value`, in every lane.
    pub fn splat(&mut self, opcode: Opcode, result: impl Into<Dst>, value: Operand) -> Reg {
        let inst = self.splat_of(opcode, result.into(), value);
        self.reg(inst, 0)
    }

    pub(super) fn splat_of(&mut self, opcode: Opcode, result: Dst, value: Operand) -> Inst {
        let ty = result.ty(self);
        if !ty.is_vector() {
            return self.emit(opcode, &[result], &[value], Flags::empty());
        }
        let lane = self.value(opcode, ty.element(), &[value], Flags::empty());
        let lanes: Operands = smallvec![lane.into(); ty.lanes() as usize];
        self.emit(G_BUILD_VECTOR, &[result], &lanes, Flags::empty())
    }

    /// `extension` if the result is wider, `G_TRUNC` if it is narrower, and otherwise a `COPY`.
    pub(crate) fn resize(&mut self, extension: Opcode, result: impl Into<Dst>, source: Reg) -> Reg {
        let result = result.into();
        let opcode = match result.ty(self).bits().cmp(&self.ty(source).bits()) {
            Ordering::Greater => extension,
            Ordering::Less => G_TRUNC,
            Ordering::Equal => return self.copy(result, source),
        };
        self.op(opcode, result, &[source])
    }

    /// The registers that the generic instruction `inst` defines.
    #[inline]
    pub(crate) fn result_regs(&self, inst: Inst) -> Regs {
        map_short(self.results(inst), |result| result.as_reg().expect("a result is a register"))
    }

    /// `G_UNMERGE_VALUES` into given registers. CSE does not apply to it.
    pub fn unmerge_into(&mut self, parts: &[Reg], source: Reg) {
        self.emit(G_UNMERGE_VALUES, &map_short(parts, Dst::Reg), &[source.into()], Flags::empty());
    }

    /// `G_EXTRACT` from bit `offset`, or a [cast](Self::cast) if that is all of `source`.
    pub fn extract(&mut self, result: impl Into<Dst>, source: Reg, offset: u32) -> Reg {
        let result = result.into();
        if result.ty(self).bits() == self.ty(source).bits() {
            return self.cast(result, source);
        }
        let inst =
            self.emit_fresh(G_EXTRACT, &[result], &[source.into(), i64::from(offset).into()], Flags::empty());
        self.reg(inst, 0)
    }
}
