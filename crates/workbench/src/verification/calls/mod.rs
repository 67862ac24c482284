//! Calls of library routines. Each is replaced by the generic instructions that it stands for, so tests and
//! proofs need no second definition.

mod abi;
mod routines;
mod site;
mod stack;

use std::borrow::Cow;

use abi::{Abi, Fault};
use gisel_mir::op::*;
use gisel_mir::{Builder, CType, Function, Position, Reg, Routine, Type};
use gisel_rules::{CallingConvention, Table};
use site::Site;

/// `function` with generic instructions in place of its calls of [library routines](Routine). With a `table`,
/// the routines keep to its calling convention.
///
/// If a physical register has to survive a call, the function is returned unchanged and its calls have no
/// model, because it is not known which registers a callee preserves.
pub(super) fn without_calls<'f>(function: &'f Function, table: Option<&Table>) -> Cow<'f, Function> {
    let stack_pointer = table.and_then(|table| table.convention().stack_pointer);
    let calls: Vec<(Site, Routine)> = site::all(function, stack_pointer)
        .filter_map(|site| routine(function, &site, table).map(|it| (site, it)))
        .collect();
    if calls.is_empty() || site::keeps_registers_across(function, calls.iter().map(|(site, _)| site)) {
        return Cow::Borrowed(function);
    }
    let mut plain = function.clone();
    match calls.iter().try_for_each(|(site, routine)| replace(&mut plain, site, routine, Abi(table))) {
        Some(()) => Cow::Owned(plain),
        None => Cow::Borrowed(function),
    }
}

/// The routine that `site` calls, as C declares it.
fn routine(function: &Function, site: &Site, table: Option<&Table>) -> Option<Routine> {
    // A `long` is as wide as the register that it comes back in, and at least 32 bits.
    let register_bits = site.result_type(function).map_or(0, Type::bits);
    let result_bits = |routine: &Routine| routine.result.and_then(CType::bits).unwrap_or(0);
    let plain = CallingConvention::default();
    let convention = table.map_or(&plain, Table::convention);
    let named = convention.routines().filter(|routine| routine.name == site.name);
    let routine = named.min_by_key(|routine| result_bits(routine).abs_diff(register_bits))?;
    let is_own = convention.own_routines.iter().any(|own| own.name == site.name);
    Some(if is_own { routine.clone() } else { routines::as_declared(routine) })
}

/// `None` if the registers do not suit the routine.
fn replace(function: &mut Function, site: &Site, routine: &Routine, abi: Abi) -> Option<()> {
    site.values().all(|reg| function.ty(reg).is_valid() && !function.ty(reg).is_vector()).then_some(())?;
    for &inst in &site.frame {
        if function.block_of(inst).is_some() {
            function.remove(inst);
        }
    }
    let mut builder = Builder { function, position: Position::Before(site.call) };
    match call(&mut builder, site, routine, abi) {
        Ok(()) => {}
        Err(Fault::Misplaced) => site.leave_results_undefined(&mut builder, 0),
        Err(Fault::NoModel) => return None,
    }
    function.remove(site.call);
    Some(())
}

fn call(builder: &mut Builder, site: &Site, routine: &Routine, abi: Abi) -> Result<(), Fault> {
    let mut arguments = abi.arguments(site);
    let by_pointer = routine.result.filter(|&result| abi.is_by_pointer(result));
    let result_address = by_pointer.map(|_| arguments.address(builder)).transpose()?;
    let sources = routine.parameters.iter().enumerate().map(|(index, &parameter)| match parameter {
        // The last parameter of `memcpy` and its like is the length.
        CType::Address if index + 1 < routine.parameters.len() => arguments.address(builder),
        _ => arguments.take(builder, parameter),
    });
    let sources: Vec<Reg> = sources.collect::<Result<_, _>>()?;
    let stored = routine.stored.iter().map(|_| arguments.address(builder));
    let addresses: Vec<Reg> = result_address.map(Ok).into_iter().chain(stored).collect::<Result<_, _>>()?;
    arguments.finish()?;

    let values = routines::compute(builder, routine, &sources).ok_or(Fault::NoModel)?;
    let (returned, stored) = values.split_at(values.len() - addresses.len());
    for (&value, &address) in stored.iter().zip(&addresses) {
        let store = builder.inst(G_STORE, &[], &[value.into(), address.into()]);
        routines::describe_accesses(builder.function, store, builder.function.ty(value), &[address]);
    }
    let returned = returned.first().copied().zip(routine.result);
    match returned {
        _ if site.is_tail_call => abi.leave(builder, returned, routines::block_address(routine, &sources)),
        Some((value, seen_as)) => abi.give(builder, site, value, seen_as),
        None => {
            site.leave_results_undefined(builder, 0);
            Ok(())
        }
    }
}
