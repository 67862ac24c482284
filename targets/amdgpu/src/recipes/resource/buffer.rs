//! Loads, stores and atomics of raw, structured and typed buffers. Each becomes one instruction.

use gisel_legalizer::{Outcome, Regs, Rewriter, Unable, require};
use gisel_mir::op::*;
use gisel_mir::{Flags, Function, Inst, MemOperand, Opcode, Operand, Reg, Type};
use smallvec::SmallVec;

use super::Call;
use super::data::{
    define_by_bits, descriptor_as_words, load_as_registers, store_as_registers, store_halves, words,
};
use crate::parameters::{self, Feature};

type Operands = SmallVec<[Operand; 10]>;

pub(super) fn load(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (call, memory) = (Call::new(rw, inst)?, access_of(rw, inst)?);
    call.result(rw, "data")?;
    let status = call.regs(rw, "status")?.first().copied();
    require(status.is_none_or(|status| rw.ty(status).matches(Type::S32)), "the status must be an s32")?;
    let resource = resource_and_index(rw, &call)?;
    load_as_registers(rw, inst, &memory)?;
    let data = rw.reg(inst, 0);
    let ty = rw.ty(data);
    let form = Form::of(&call, ty, &memory)?;
    let opcode = form.opcode(&call, status.is_some())?;
    let address = address(rw, &call, resource)?;

    let is_unpacked = form == Form::D16 && ty.is_vector() && Feature::UnpackedD16.is_on(rw.table());
    let is_extended = if form == Form::D16 { !ty.is_vector() } else { memory.ty.bits() < 32 };
    let loaded = match status {
        Some(_) => words(ty.bits().div_ceil(32) + 1),
        None if is_unpacked => ty.with_element_bits(32),
        None if is_extended && ty.bits() < 32 => Type::I32,
        None => return call.replace(rw, opcode, &[data], &address),
    };
    let fills_words =
        ty.bits() == 32 || ty.bits().is_multiple_of(32) && !ty.is_vector() || ty.element().matches(Type::S32);
    require(
        ty.is_scalar() && ty.bits() < 32 || fills_words || is_unpacked,
        format_args!("the loaded words cannot become {ty}"),
    )?;
    let loaded = rw.new_reg(loaded);
    call.replace(rw, opcode, &[loaded], &address)?;
    if let Some(status) = status {
        define_by_bits(rw, data, |rw, data| split_off_status(rw, loaded, data, status));
    } else if is_unpacked {
        let lanes = rw.unmerge(Type::I32, loaded);
        let lanes: Regs = lanes.iter().map(|&lane| rw.op(G_TRUNC, ty.element(), &[lane])).collect();
        rw.merge(data, &lanes);
    } else {
        rw.op(G_TRUNC, data, &[loaded]);
    }
    Ok(())
}

/// Defines `data` from the first words of `loaded`, and `status` from the last.
fn split_off_status(rw: &mut Rewriter<'_>, loaded: Reg, data: Reg, status: Reg) {
    let bits = rw.ty(data).bits();
    if bits == 32 {
        return rw.unmerge_into(&[data, status], loaded);
    }
    let parts: Regs = (0..bits.div_ceil(32)).map(|_| rw.new_reg(Type::I32)).collect();
    rw.unmerge_into(&[&parts[..], &[status]].concat(), loaded);
    match parts[..] {
        [word] => rw.op(G_TRUNC, data, &[word]),
        _ => rw.merge(data, &parts),
    };
}

pub(super) fn store(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let (call, memory) = (Call::new(rw, inst)?, access_of(rw, inst)?);
    let data = call.reg(rw, "data")?;
    let form = Form::of(&call, rw.ty(data), &memory)?;
    let mut data = store_as_registers(rw, data, &memory)?;
    if form == Form::D16 && rw.ty(data).is_vector() && rw.ty(data).element_bits() == 16 {
        data = store_halves(rw, data)?;
    }
    let resource = resource_and_index(rw, &call)?;
    let mut operands = address(rw, &call, resource)?;
    operands.insert(0, data.into());
    call.replace(rw, form.opcode(&call, false)?, &[], &operands)
}

pub(super) fn atomic(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let call = Call::new(rw, inst)?;
    let resource = resource_and_index(rw, &call)?;
    let mut operands = address(rw, &call, resource)?;
    operands.insert_from_slice(0, call.operands(rw, "compare"));
    operands.insert(0, call.reg(rw, "data")?.into());
    call.replace(rw, call.opcode("opcode")?, &[call.result(rw, "old")?], &operands)
}

fn access_of(rw: &Rewriter<'_>, inst: Inst) -> Outcome<MemOperand> {
    rw.memory(inst).first().copied().ok_or_else(|| Unable::because("a buffer access needs a memory operand"))
}

gisel_mir::named_enum! {
    /// The kinds of access that may have an opcode of their own, by the setting that gives it.
    enum Form { Plain "opcode", Byte "byte", Short "short", D16 "d16", }
}

impl Form {
    fn of(call: &Call, data: Type, memory: &MemOperand) -> Outcome<Form> {
        let fitting = [
            (Form::D16, data.element_bits() == 16),
            (Form::Byte, memory.ty.bytes() == 1),
            (Form::Short, memory.ty.bytes() == 2),
        ];
        for (form, fits) in fitting {
            if fits && call.optional_opcode(form.name())?.is_some() {
                return Ok(form);
            }
        }
        Ok(Form::Plain)
    }

    /// With a status result, another setting gives it.
    fn opcode(self, call: &Call, has_status: bool) -> Outcome<Opcode> {
        match self {
            _ if !has_status => call.opcode(self.name()),
            Form::Plain => call.opcode("tfe"),
            _ => call.opcode(&format!("{self}_tfe")),
        }
    }
}

/// A raw buffer has the index 0.
fn resource_and_index(rw: &mut Rewriter<'_>, call: &Call) -> Outcome<[Reg; 2]> {
    let resource = descriptor_as_words(rw, call.reg(rw, "resource")?);
    Ok([resource, if call.has("index") { call.reg(rw, "index")? } else { rw.constant(Type::I32, 0) }])
}

/// The operands that follow the data.
fn address(rw: &mut Rewriter<'_>, call: &Call, [resource, index]: [Reg; 2]) -> Outcome<Operands> {
    let (offset, immediate) = split_offset(rw, call.reg(rw, "offset")?)?;
    let mut operands: Operands =
        [resource, index, offset, call.reg(rw, "scalar_offset")?].into_iter().map(Operand::from).collect();
    operands.push(Operand::Imm(immediate.into()));
    operands.extend_from_slice(call.operands(rw, "format"));
    // llc passes these bits on as an unsigned word.
    let unsigned = |aux: &Operand| aux.as_imm().map_or(*aux, |bits| i64::from(bits as u32).into());
    operands.extend(call.operands(rw, "aux").iter().map(unsigned));
    operands.push(Operand::Imm(if call.has("index") { -1 } else { 0 }));
    Ok(operands)
}

/// Moves the low bits of a constant addend into the immediate. The rest is a round number, which
/// neighbouring accesses are likely to share.
fn split_offset(rw: &mut Rewriter<'_>, offset: Reg) -> Outcome<(Reg, u32)> {
    require(rw.ty(offset).matches(Type::S32), "the offset must be an s32")?;
    let (mut base, addend) = base_and_addend(rw, offset).unwrap_or((Some(offset), 0));
    if let Some(pointer) = base.filter(|&base| rw.ty(base).is_pointer()) {
        base = Some(rw.op(G_PTRTOINT, Type::I32, &[pointer]));
    }
    let bits = parameters::of_subtarget(rw.table(), parameters::BUFFER_IMMEDIATE_BITS).min(31);
    // The register must not be negative, even if the immediate would make up for it.
    let immediate = if addend.cast_signed() < 0 { 0 } else { addend % (1 << bits) };
    let register = match (base, addend - immediate) {
        (Some(base), 0) => base,
        (Some(base), rest) => rw.op_imm(G_ADD, Type::I32, base, rest),
        (None, rest) => rw.constant(Type::I32, rest),
    };
    Ok((register, immediate))
}

/// `offset` as a constant, or as a register plus a constant.
fn base_and_addend(rw: &Rewriter<'_>, offset: Reg) -> Option<(Option<Reg>, u32)> {
    let constant = |reg| Some(Function::constant(rw, reg)?.zext(32).low_u64() as u32);
    let addend_of =
        |sum| constant(rw.reg(sum, 2)).or_else(|| constant(rw.reg(rw.def_with(rw.reg(sum, 2), COPY)?, 1)));
    let (def, origin) = rw.origin(offset)?;
    match rw.opcode(def) {
        G_CONSTANT => Some((None, constant(origin)?)),
        G_ADD => {
            let may_wrap = !rw.flags(def).contains(Flags::NUW);
            if may_wrap && parameters::of_subtarget(rw.table(), parameters::BUFFER_OFFSET_NEEDS_NUW) {
                return None;
            }
            Some((Some(rw.reg(def, 1)), addend_of(def)?))
        }
        G_PTRTOINT => {
            let sum = rw.def_with(rw.reg(def, 1), G_PTR_ADD)?;
            let pointer = rw.reg(sum, 1);
            let base = rw.def_with(pointer, G_INTTOPTR).map_or(pointer, |cast| rw.reg(cast, 1));
            let is_word = rw.ty(base).is_pointer() || rw.ty(base).matches(Type::S32);
            is_word.then_some((Some(base), constant(rw.reg(sum, 2))?))
        }
        _ => None,
    }
}
