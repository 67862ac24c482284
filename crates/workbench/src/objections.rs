//! What gisel takes in its input, but llc's verifier refuses.

use gisel_interp::Semantics;
use gisel_mir::op::*;
use gisel_mir::{Function, Inst, MemFlags, Properties, Reg};

/// Why llc would refuse `function`, a line for each instruction. `semantics` know the sizes of registers.
pub fn llc_objections(function: &Function, semantics: &dyn Semantics) -> Vec<String> {
    let mut sizes: Vec<(Reg, Option<u32>)> = Vec::new();
    let mut size = |reg: Reg| {
        if !function.is_physical(reg) {
            return Some(function.ty(reg).bits()).filter(|&bits| bits > 0);
        }
        if let Some(&(_, size)) = sizes.iter().find(|(known, _)| *known == reg) {
            return size;
        }
        let units = semantics.register(function.reg_name(reg)?.as_str());
        sizes.push((reg, units.map(|units| units.iter().map(|unit| unit.width).sum())));
        sizes.last()?.1
    };
    let mut objection = |inst: Inst| match function.opcode(inst) {
        COPY => copy_objection(function, inst, &mut size),
        opcode if opcode.is(Properties::LOAD | Properties::STORE) && opcode.is_builtin() => {
            access_objection(function, inst)
        }
        _ => None,
    };
    let line = |inst| {
        let (objection, text) = (objection(inst)?, function.display_inst(inst));
        Some(format!("llc refuses {objection}: {text} (in function: {})", function.name))
    };
    function.insts().filter_map(line).collect()
}

fn copy_objection(
    function: &Function,
    inst: Inst,
    size: &mut impl FnMut(Reg) -> Option<u32>,
) -> Option<String> {
    let (to, from) = (function.defs(inst).next()?, function.source_regs(inst).next()?);
    // A subregister, or a class, says the size in its own way.
    let is_plain = |reg| function.reg_class(reg).is_none_or(|_| function.is_physical(reg));
    let (to_bits, from_bits) = (size(to)?, size(from)?);
    let is_typed = function.ty(to).is_valid() || function.ty(from).is_valid();
    (to_bits != from_bits
        && is_typed
        && is_plain(to)
        && is_plain(from)
        && function.operand_attrs(inst, 1).text.is_none())
    .then(|| format!("a COPY of {from_bits} bits to {to_bits}"))
}

fn access_objection(function: &Function, inst: Inst) -> Option<String> {
    let has = |flag| function.memory(inst).iter().any(|access| access.flags.contains(flag));
    match (function.is(inst, Properties::LOAD), function.is(inst, Properties::STORE)) {
        (_, false) if has(MemFlags::STORE) => Some("a load with a store operand".to_owned()),
        (false, _) if has(MemFlags::LOAD) => Some("a store with a load operand".to_owned()),
        _ => None,
    }
}
