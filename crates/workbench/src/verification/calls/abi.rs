//! Where a routine looks for its arguments and leaves its result, and what it makes of their spare bits.

use gisel_legalizer::{argument_extension, passes_by_pointer};
use gisel_mir::op::*;
use gisel_mir::{Builder, CType, Dst, Function, Opcode, Operand, Reg, Type};
use gisel_rules::{Place, Places, RegisterLists, Table};

use super::routines::{INT_BITS, describe_accesses};
use super::site::Site;
use super::stack::Area;

/// The calling convention of a table. With none, any register will do, and spare bits mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Abi<'t>(pub Option<&'t Table>);

/// Why a call does not compute what its routine stands for.
pub(super) enum Fault {
    /// A value is not where the convention puts it.
    Misplaced,
    /// The registers cannot be matched with the parameters.
    NoModel,
}

/// The arguments of a call that no parameter has taken yet.
pub(super) struct Arguments<'a> {
    abi: Abi<'a>,
    site: &'a Site,
    rest: &'a [(Reg, Reg)],
    places: Option<Places<'a>>,
    stack: Option<Area>,
}

impl<'t> Abi<'t> {
    pub fn arguments(self, site: &'t Site) -> Arguments<'t> {
        let places = self.0.map(Table::convention).map(|it| it.places(&it.arguments));
        Arguments { abi: self, site, rest: &site.arguments, places, stack: None }
    }

    pub fn is_by_pointer(self, seen_as: CType) -> bool {
        self.0.zip(seen_as.bits()).is_some_and(|(table, bits)| passes_by_pointer(table, Type::scalar(bits)))
    }

    /// How a value fills registers of type `whole`.
    fn extension(self, seen_as: CType, whole: Type) -> Opcode {
        let extension = |seen_as| self.0.map_or(G_ANYEXT, |table| argument_extension(table, seen_as, whole));
        match seen_as {
            // LLVM passes some integers as mere bits, even where the ABI sign-extends all of their size.
            CType::Bits(bits @ INT_BITS..) if extension(CType::Unsigned(bits)) == G_SEXT => G_SEXT,
            _ => extension(seen_as),
        }
    }

    /// Hands `value` to the caller. The routine does not set the registers after those that it fills.
    pub fn give(self, builder: &mut Builder, site: &Site, value: Reg, seen_as: CType) -> Result<(), Fault> {
        let Some(part) = site.result_type(builder.function) else { return Ok(()) };
        let bits = builder.function.ty(value).bits();
        let count = bits.div_ceil(part.bits());
        let own = &site.results[..site.results.len().min(count as usize)];
        if let Some(convention) = self.0.map(Table::convention) {
            let place = convention.places(&convention.results).take(bits, seen_as);
            self.expect(builder.function, &convention.results, &place, own.iter().map(|it| it.0))?;
        }

        let padded = Type::scalar(count * part.bits());
        let extend = |builder: &mut Builder| builder.value(self.extension(seen_as, padded), padded, &[value]);
        let whole = if padded.bits() > bits { extend(builder) } else { value };
        let mut parts: Vec<Dst> = own.iter().map(|(_, value)| value.map_or(part.into(), Dst::Reg)).collect();
        parts.resize(count as usize, part.into());
        builder.inst(if count == 1 { COPY } else { G_UNMERGE_VALUES }, &parts, &[whole.into()]);
        site.leave_results_undefined(builder, own.len());
        Ok(())
    }

    /// Checks that `registers` are those of `place`. One that no list has may be another name for the right
    /// register, and passes.
    fn expect(
        self,
        function: &Function,
        lists: &RegisterLists,
        place: &Place,
        registers: impl Iterator<Item = Reg>,
    ) -> Result<(), Fault> {
        let word_bits = self.0.and_then(|table| table.convention().word_bits);
        // Whether it is for floats, and how many registers or words come before it.
        let position = |name| {
            let find = |list: &[_]| list.iter().position(|&it| it == name);
            let words = |bits: u32| bits.div_ceil(word_bits.unwrap_or(bits)) as usize;
            let sized = || lists.integers.iter().find_map(|(bits, list)| Some(find(list)? * words(*bits)));
            let float = || lists.floats.iter().find_map(|(_, list)| Some((true, find(list)?)));
            find(&lists.words).or_else(sized).map(|at| (false, at)).or_else(float)
        };
        let is_right = |(index, register): (usize, Reg)| {
            let expected = place.registers.get(index).copied().and_then(position);
            function.reg_name(register).and_then(position).is_none_or(|actual| Some(actual) == expected)
        };
        if registers.enumerate().all(is_right) { Ok(()) } else { Err(Fault::Misplaced) }
    }

    /// Returns from the function, as the callee of a tail call does. `unchanged` is an argument that it returns.
    pub fn leave(
        self,
        builder: &mut Builder,
        returned: Option<(Reg, CType)>,
        unchanged: Option<Reg>,
    ) -> Result<(), Fault> {
        let table = self.0.ok_or(Fault::NoModel)?;
        let convention = table.convention();
        let exit =
            convention.exit.and_then(|name| table.dialect().opcode(name.as_str())).ok_or(Fault::NoModel)?;
        let mut kept = unchanged;
        if let Some((value, seen_as)) = returned {
            let bits = builder.function.ty(value).bits();
            let name = match seen_as {
                CType::Float(_) => convention.results.float(bits, 0),
                _ => convention.results.word(0).filter(|_| convention.word_bits == Some(bits)),
            };
            let register = builder.function.physical_reg(name.ok_or(Fault::NoModel)?);
            kept = Some(builder.value(COPY, register, &[value]));
        }
        builder.keep(exit, &[], kept.as_slice());
        Ok(())
    }
}

impl Arguments<'_> {
    /// The value of the next parameter. It is poison if its spare bits are not those that the routine expects.
    pub fn take(&mut self, builder: &mut Builder, seen_as: CType) -> Result<Reg, Fault> {
        let Some(bits) = seen_as.bits() else { return self.gather(builder, seen_as) };
        let ty = Type::scalar(bits);
        if self.abi.is_by_pointer(seen_as) {
            let address = self.address(builder)?;
            let load = builder.inst(G_LOAD, &[ty.into()], &[address.into()]);
            describe_accesses(builder.function, load, ty, &[address]);
            return Ok(builder.function.reg(load, 0));
        }
        let mut whole = self.gather(builder, seen_as)?;
        let padded = builder.function.ty(whole);
        if padded.bits() == bits {
            return Ok(whole);
        }
        if let extension @ (G_SEXT | G_ZEXT) = self.abi.extension(seen_as, padded) {
            let assertion = if extension == G_SEXT { G_ASSERT_SEXT } else { G_ASSERT_ZEXT };
            let sources = [whole.into(), Operand::Imm(bits.into())];
            let checked = builder.inst(assertion, &[padded.into()], &sources);
            whole = builder.function.reg(checked, 0);
        }
        Ok(builder.value(G_TRUNC, ty, &[whole]))
    }

    /// The next argument, as a pointer.
    pub fn address(&mut self, builder: &mut Builder) -> Result<Reg, Fault> {
        let address = self.gather(builder, CType::Address)?;
        match self.abi.0 {
            _ if builder.function.ty(address).is_pointer() => Ok(address),
            Some(table) => Ok(builder.value(G_INTTOPTR, table.dialect().pointer(0), &[address])),
            None => Err(Fault::Misplaced),
        }
    }

    /// Checks that no argument is left.
    pub fn finish(self) -> Result<(), Fault> {
        if self.rest.is_empty() { Ok(()) } else { Err(Fault::NoModel) }
    }

    /// The contents of all the registers and stack slots of the next parameter.
    fn gather(&mut self, builder: &mut Builder, seen_as: CType) -> Result<Reg, Fault> {
        let next = self.rest.first().map(|&(_, value)| builder.function.ty(value).bits());
        let bits = seen_as.bits().or_else(|| self.address_bits(next)).ok_or(Fault::NoModel)?;
        let place = self.places.as_mut().map(|places| places.take(bits, seen_as));
        let (part, count, offsets) = match &place {
            Some(place) if !place.offsets.is_empty() => {
                (place.part_bits, place.registers.len(), &place.offsets[..])
            }
            _ => next.map(|part| (part, bits.div_ceil(part) as usize, &[][..])).ok_or(Fault::NoModel)?,
        };
        let own = self.rest.split_off(..count).ok_or(Fault::NoModel)?;
        if let Some((table, place)) = self.abi.0.zip(place.as_ref()) {
            self.abi.expect(
                builder.function,
                &table.convention().arguments,
                place,
                own.iter().map(|it| it.0),
            )?;
        }
        let mut parts: Vec<Reg> = own.iter().map(|&(_, value)| value).collect();
        for &offset in offsets {
            self.stack = self.stack.take().or_else(|| Area::in_place_of(builder, self.site.stack?));
            parts.push(self.stack.as_ref().ok_or(Fault::NoModel)?.load(builder, offset, Type::scalar(part)));
        }
        match parts[..] {
            [only] => Ok(only),
            _ if parts.iter().any(|&reg| builder.function.ty(reg).bits() != part) => Err(Fault::NoModel),
            _ => Ok(builder.value(G_MERGE_VALUES, Type::scalar(part * parts.len() as u32), &parts)),
        }
    }

    /// The size of a pointer or a length. If it takes one register, it is that of the `next` value.
    fn address_bits(&self, next: Option<u32>) -> Option<u32> {
        let Some(table) = self.abi.0 else { return next };
        let pointer = table.dialect().pointer(0).bits();
        next.filter(|_| table.convention().word_bits.is_none_or(|word| word >= pointer)).or(Some(pointer))
    }
}
