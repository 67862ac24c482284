//! Where a routine looks for its arguments and leaves its result, and what it makes of their spare bits.

use gisel_legalizer::{argument_extension, passes_by_pointer};
use gisel_mir::op::*;
use gisel_mir::{Builder, CType, Dst, Function, Opcode, Operand, Reg, Type};
use gisel_rules::{RegisterLists, Table};

use super::routines::{INT_BITS, describe_accesses};
use super::site::Site;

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
    rest: &'a [(Reg, Reg)],
    order: Order<'a>,
}

/// Follows values through a convention's registers.
struct Order<'t> {
    lists: Option<&'t RegisterLists>,
    words: usize,
    floats: usize,
}

impl<'t> Abi<'t> {
    pub fn arguments(self, passed: &'t [(Reg, Reg)]) -> Arguments<'t> {
        Arguments { abi: self, rest: passed, order: Order::of(self.0.map(|it| &it.convention().arguments)) }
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
        let mut order = Order::of(self.0.map(|it| &it.convention().results));
        own.iter().try_for_each(|&(register, _)| order.expect(builder.function, register, seen_as))?;

        let padded = Type::scalar(count * part.bits());
        let extend = |builder: &mut Builder| builder.value(self.extension(seen_as, padded), padded, &[value]);
        let whole = if padded.bits() > bits { extend(builder) } else { value };
        let mut parts: Vec<Dst> = own.iter().map(|(_, value)| value.map_or(part.into(), Dst::Reg)).collect();
        parts.resize(count as usize, part.into());
        builder.inst(if count == 1 { COPY } else { G_UNMERGE_VALUES }, &parts, &[whole.into()]);
        site.leave_results_undefined(builder, own.len());
        Ok(())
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

    /// The next argument, which must be a pointer.
    pub fn address(&mut self, builder: &mut Builder) -> Result<Reg, Fault> {
        let address = self.gather(builder, CType::Address)?;
        if builder.function.ty(address).is_pointer() { Ok(address) } else { Err(Fault::Misplaced) }
    }

    /// Checks that no argument is left.
    pub fn finish(self) -> Result<(), Fault> {
        if self.rest.is_empty() { Ok(()) } else { Err(Fault::NoModel) }
    }

    /// The contents of all the registers of the next parameter.
    fn gather(&mut self, builder: &mut Builder, seen_as: CType) -> Result<Reg, Fault> {
        let part = builder.function.ty(self.rest.first().ok_or(Fault::NoModel)?.1).bits();
        let count = seen_as.bits().unwrap_or(part).div_ceil(part);
        let own = self.rest.split_off(..count as usize).ok_or(Fault::NoModel)?;
        own.iter().try_for_each(|&(register, _)| self.order.expect(builder.function, register, seen_as))?;
        let parts: Vec<Reg> = own.iter().map(|&(_, value)| value).collect();
        match parts[..] {
            [only] => Ok(only),
            _ if parts.iter().any(|&reg| builder.function.ty(reg).bits() != part) => Err(Fault::NoModel),
            _ => Ok(builder.value(G_MERGE_VALUES, Type::scalar(part * count), &parts)),
        }
    }
}

impl<'t> Order<'t> {
    fn of(lists: Option<&'t RegisterLists>) -> Order<'t> {
        Order { lists, words: 0, floats: 0 }
    }

    /// Checks that the next part of a value belongs in `register`. One that no list has may be another name
    /// for the right register, and passes.
    fn expect(&mut self, function: &Function, register: Reg, seen_as: CType) -> Result<(), Fault> {
        let Some((lists, name)) = self.lists.zip(function.reg_name(register)) else { return Ok(()) };
        let place = |list: &[_]| list.iter().position(|&it| it == name);
        let (word, float) = (place(&lists.words), lists.floats.iter().find_map(|(_, list)| place(list)));
        let is_float = matches!(seen_as, CType::Float(bits) if lists.float(bits, self.floats).is_some());
        let (next, actual) = if is_float { (&mut self.floats, float) } else { (&mut self.words, word) };
        let is_right = actual == Some(*next) || word.or(float).is_none();
        *next += 1;
        if is_right { Ok(()) } else { Err(Fault::Misplaced) }
    }
}
