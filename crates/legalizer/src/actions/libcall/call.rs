//! One call, by the target's `convention`.

use gisel_mir::op::*;
use gisel_mir::{CType, Reg, Routine, Type};
use gisel_rules::{MachineLine, Query, RegisterLists};

use crate::{Outcome, Regs, Rewriter, Unable, choices};

/// Calls `routine`, which defines `result`. Arguments past its parameters are addresses.
pub(super) fn build(
    rw: &mut Rewriter<'_>,
    routine: &Routine,
    result: Option<Reg>,
    arguments: &[Reg],
) -> Outcome {
    let convention = rw.table().convention();
    let types = routine.parameters.iter().copied().chain(std::iter::repeat(CType::Address));
    let mut free = Allocator::new(&convention.arguments);
    let places = arguments.iter().zip(types).map(|(&value, seen_as)| free.place(rw, value, seen_as));
    let places = places.collect::<Outcome<Vec<Place>>>()?;
    let returned = result.zip(routine.result);
    let returned =
        returned.map(|(value, seen_as)| Allocator::new(&convention.results).place(rw, value, seen_as));
    let returned = returned.transpose()?;

    let insert = |rw: &mut Rewriter<'_>, line: Option<&MachineLine>, uses: &[Reg], defs: &[Reg]| {
        if let Some(line) = line {
            let inst = line.create(rw.function_mut(), &routine.name, uses, defs);
            rw.insert(inst);
        }
    };
    insert(rw, convention.before_call.as_ref(), &[], &[]);
    let parts: Regs = places.iter().flat_map(|place| place.take_apart(rw)).collect();
    let uses: Regs = places.iter().flat_map(|place| place.registers.clone()).collect();
    for (&register, part) in uses.iter().zip(parts) {
        rw.copy(register, part);
    }
    let defs = returned.as_ref().map_or(&[][..], |place| &place.registers);
    insert(rw, Some(convention.call.as_ref().unwrap_or(&MachineLine::plain_call())), &uses, defs);
    insert(rw, convention.after_call.as_ref(), &[], &[]);
    returned.iter().for_each(|place| place.put_together(rw));
    Ok(())
}

/// The registers in which a value travels, lowest part first.
struct Place {
    value: Reg,
    seen_as: CType,
    part: Type,
    registers: Regs,
}

impl Place {
    fn take_apart(&self, rw: &mut Rewriter<'_>) -> Regs {
        let (ty, whole) = (rw.ty(self.value), self.whole());
        let mut value = self.value;
        if ty.is_pointer() && ty != self.part {
            value = rw.op(G_PTRTOINT, ty.as_integer(), &[value]);
        }
        if ty.bits() < whole.bits() {
            let widening = Query::new(G_SEXT, &[whole, ty]);
            let extension = match self.seen_as {
                CType::Signed(_) => G_SEXT,
                CType::Unsigned(_) if rw.is_chosen(choices::SIGN_EXTENDS_UNSIGNED_ARGUMENTS, &widening) => {
                    G_SEXT
                }
                CType::Unsigned(_) => G_ZEXT,
                _ => G_ANYEXT,
            };
            let wide = rw.new_reg(whole);
            value = rw.op(extension, wide, &[value]);
        }
        if self.registers.len() == 1 {
            return Regs::from_slice(&[value]);
        }
        let parts: Regs = self.registers.iter().map(|_| rw.new_reg(self.part)).collect();
        rw.unmerge_into(&parts, value);
        parts
    }

    fn put_together(&self, rw: &mut Rewriter<'_>) {
        let is_padded = rw.ty(self.value).bits() < self.whole().bits();
        let whole = if is_padded { rw.new_reg(self.whole()) } else { self.value };
        if let [only] = self.registers[..] {
            rw.copy(whole, only);
        } else {
            let parts: Regs = self.registers.iter().map(|&register| rw.copy(self.part, register)).collect();
            rw.merge(whole, &parts);
        }
        if is_padded {
            rw.op(G_TRUNC, self.value, &[whole]);
        }
    }

    fn whole(&self) -> Type {
        Type::integer(self.part.bits() * self.registers.len() as u32)
    }
}

/// Hands out registers from the front of each list.
struct Allocator<'t> {
    lists: &'t RegisterLists,
    words: usize,
    floats: usize,
}

impl<'t> Allocator<'t> {
    fn new(lists: &'t RegisterLists) -> Allocator<'t> {
        Allocator { lists, words: 0, floats: 0 }
    }

    fn place(&mut self, rw: &mut Rewriter<'_>, value: Reg, seen_as: CType) -> Outcome<Place> {
        let ty = rw.ty(value);
        if let CType::Float(bits) = seen_as
            && let Some(name) = self.lists.float(bits, self.floats)
        {
            self.floats += 1;
            let registers = Regs::from_slice(&[rw.function_mut().physical_reg(name)]);
            return Ok(Place { value, seen_as, part: ty, registers });
        }
        let part =
            rw.table().convention().word_bits.filter(|&bits| bits != ty.bits()).map_or(ty, Type::integer);
        let mut registers = Regs::new();
        for _ in 0..ty.bits().div_ceil(part.bits()) {
            let name = self.lists.word(self.words).ok_or_else(|| {
                Unable::because(
                    "the `convention` has too few registers, and passing on the stack is not simulated",
                )
            })?;
            self.words += 1;
            registers.push(rw.function_mut().physical_reg(name));
        }
        Ok(Place { value, seen_as, part, registers })
    }
}
