//! Addresses, loads, stores and atomics.

use gisel_mir::op::*;
use gisel_mir::{ApInt, MemBase, Opcode, Type};

use super::movement::result;
use crate::{Bits, Execution, Operation, Stop, UndefinedBehaviour, Unsupported, Value};

/// The longest `G_MEMCPY`, `G_MEMMOVE` or `G_MEMSET`, in bytes.
const MAX_TRANSFER: u64 = 1 << 16;

type Extend = fn(&mut Execution, &Value, u32) -> Value;

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_FRAME_INDEX | G_GLOBAL_VALUE | G_BLOCK_ADDR | G_CONSTANT_POOL | G_JUMP_TABLE => result(|step| {
            let (function, inst) = step.source();
            let symbol = *function.sources(inst).first().ok_or_else(|| step.malformed())?;
            Ok(step.address_of(symbol, step.result_type(0).bits())?.into())
        }),

        G_LOAD => load(|step, value, width| step.resize(value, width)),
        G_ZEXTLOAD => load(|_, value, width| value.zext(width)),
        G_SEXTLOAD => load(|_, value, width| value.sext(width)),
        G_STORE => Operation::lane(|step| {
            let (access, ty, value) = (step.access(0)?, step.arg_type(0), step.arg(0)?.clone());
            let stored = if access.ty.is_valid() { access.ty } else { ty };
            let value = convert(step, &value, ty, stored, |step, value, width| step.resize(value, width));
            step.store(1, padded(&value, stored), access.align())
        }),

        G_FPEXTLOAD => result(|step| {
            let (access, ty) = (step.access(0)?, step.result_type(0));
            let value = step.load(0, access.ty.bytes(), access.align())?;
            step.apply_cast(G_FPEXT, access.ty, ty, &[&value])
        }),
        G_FPTRUNCSTORE => Operation::lane(|step| {
            let (access, ty) = (step.access(0)?, step.arg_type(0));
            let value = step.apply_cast(G_FPTRUNC, ty, access.ty, &[step.arg(0)?])?;
            step.store(1, value, access.align())
        }),

        G_INDEXED_LOAD => indexed_load(|step, value, width| step.resize(value, width)),
        G_INDEXED_ZEXTLOAD => indexed_load(|_, value, width| value.zext(width)),
        G_INDEXED_SEXTLOAD => indexed_load(|_, value, width| value.sext(width)),
        G_INDEXED_STORE => Operation::lane(|step| {
            let (access, value) = (step.access(0)?, step.arg(0)?.clone());
            indexed(step, 1, 0, |step| {
                step.store(1, value.zext(access.ty.bits()).zext(8 * access.ty.bytes()), access.align())
            })
        }),

        G_MEMCPY | G_MEMCPY_INLINE => copy(false),
        G_MEMMOVE => copy(true),
        G_MEMSET | G_MEMSET_INLINE => Operation::lane(|step| fill(step, step.arg(1)?.zext(8), 2)),
        G_BZERO => Operation::lane(|step| fill(step, Bits::zero(8).into(), 1)),

        G_ATOMIC_CMPXCHG | G_ATOMIC_CMPXCHG_WITH_SUCCESS => Operation::lane(|step| {
            let (expected, new) = (step.arg(1)?.clone(), step.arg(2)?.clone());
            step.compare_exchange(&expected, &new)
        }),
        G_ATOMICRMW_XCHG => update(|_, _, operand| Ok(operand.clone())),
        G_ATOMICRMW_ADD => combine(G_ADD),
        G_ATOMICRMW_SUB => combine(G_SUB),
        G_ATOMICRMW_AND => combine(G_AND),
        G_ATOMICRMW_OR => combine(G_OR),
        G_ATOMICRMW_XOR => combine(G_XOR),
        G_ATOMICRMW_MAX => combine(G_SMAX),
        G_ATOMICRMW_MIN => combine(G_SMIN),
        G_ATOMICRMW_UMAX => combine(G_UMAX),
        G_ATOMICRMW_UMIN => combine(G_UMIN),
        G_ATOMICRMW_USUB_SAT => combine(G_USUBSAT),
        G_ATOMICRMW_FADD => combine(G_FADD),
        G_ATOMICRMW_FSUB => combine(G_FSUB),
        G_ATOMICRMW_FMAX => combine(G_FMAXNUM),
        G_ATOMICRMW_FMIN => combine(G_FMINNUM),
        G_ATOMICRMW_FMAXIMUM => combine(G_FMAXIMUM),
        G_ATOMICRMW_FMINIMUM => combine(G_FMINIMUM),
        G_ATOMICRMW_FMAXIMUMNUM => combine(G_FMAXIMUMNUM),
        G_ATOMICRMW_FMINIMUMNUM => combine(G_FMINIMUMNUM),
        G_ATOMICRMW_NAND => compute(|old, x| old.and(x).not()),
        G_ATOMICRMW_USUB_COND => compute(|old, x| old.ult(x).select(old, &old.sub(x))),
        G_ATOMICRMW_UINC_WRAP => compute(|old, x| old.ult(x).select(&old.add(&old.like(1)), &old.like(0))),
        G_ATOMICRMW_UDEC_WRAP => {
            compute(|old, x| old.any().not().or(&x.ult(old)).select(x, &old.sub(&old.like(1))))
        }
        _ => return None,
    })
}

fn load(extend: Extend) -> Operation {
    result(move |step| {
        let (access, ty) = (step.access(0)?, step.result_type(0));
        // A symbol's entry in the global offset table is modelled as the symbol's own address.
        if matches!(access.base, MemBase::Pseudo(name) if name.as_str() == "got") {
            return Ok(step.arg(0)?.zext(ty.bits()));
        }
        let stored = if access.ty.is_valid() { access.ty } else { ty };
        let bytes = step.load(0, stored.bytes(), access.align())?;
        // A store pads with zeros to whole bytes, and a load may rely on that.
        let padding = bytes.extract(stored.bits(), bytes.width() - stored.bits());
        let ranges = access.range.and_then(|node| step.source().0.header.module().range(node));
        let outside =
            ranges.map_or(false.into(), |ranges| is_outside(&bytes.zext(stored.bits()), stored, &ranges));
        let value = convert(step, &bytes.zext(stored.bits()), stored, ty, extend);
        Ok(value.poison_if(&padding.bits().or(padding.unknown()).any().or(&outside)))
    })
}

fn indexed_load(extend: Extend) -> Operation {
    Operation::lane(move |step| {
        indexed(step, 0, 1, |step| {
            let access = step.access(0)?;
            let value = step.load(0, access.ty.bytes(), access.align())?.zext(access.ty.bits());
            let value = extend(step, &value, step.result_type(0).bits());
            step.set(0, value)
        })
    })
}

/// Runs `access` through argument `base`. The arguments after it are an offset, and whether that is added
/// first. Either way, result `moved` gets the sum.
fn indexed(
    step: &mut Execution,
    base: usize,
    moved: usize,
    access: impl FnOnce(&mut Execution) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let (pointer, ty) = (step.arg(base)?.clone(), step.arg_type(base));
    let sum = step.apply(G_ADD, ty, &[&pointer, &step.arg(base + 1)?.sext(ty.bits())])?;
    if step.number(base + 2)? != 0 {
        step.replace_arg(base, sum.clone());
    }
    let outcome = access(step);
    step.replace_arg(base, pointer);
    outcome.and_then(|()| step.set(moved, sum))
}

/// Whether any element lies in none of the intervals of a `!range`, which are half open and may wrap.
fn is_outside(value: &Value, ty: Type, ranges: &[(ApInt, ApInt)]) -> Bits {
    let misses = |element: &Value, (start, end): &(ApInt, ApInt)| {
        let [start, end] = [start, end].map(|bound| Bits::from(bound.zext(element.width())));
        element.bits().sub(&start).ult(&end.sub(&start)).not()
    };
    let misses_all =
        |element: &Value| ranges.iter().fold(Bits::from(true), |all, range| all.and(&misses(element, range)));
    value.elements(ty).iter().fold(value.unknown().any(), |any, element| any.or(&misses_all(element)))
}

/// `value` in whole bytes. The padding of a scalar that is poison is poison too.
fn padded(value: &Value, stored: Type) -> Value {
    match 8 * stored.bytes() - stored.bits() {
        width @ 1.. if !stored.is_vector() => {
            value.concat(&Value::from(Bits::zero(width)).poison_if(&value.poison_bits().any()))
        }
        _ => value.zext(8 * stored.bytes()),
    }
}

/// Between a register and memory, vectors of one length change size element by element.
fn convert(step: &mut Execution, value: &Value, from: Type, to: Type, resize: Extend) -> Value {
    if from.lanes() != to.lanes() || from.bits() == to.bits() {
        return resize(step, value, to.bits());
    }
    value.elements(from).iter().map(|element| resize(step, element, to.element_bits())).collect()
}

fn length(step: &Execution, index: usize) -> Result<u32, Stop> {
    match step.number(index)? {
        length @ 0..=MAX_TRANSFER => Ok(length as u32),
        _ => Err(Stop::Unsupported(Unsupported::TooLong(step.instruction.name, MAX_TRANSFER))),
    }
}

fn copy(may_overlap: bool) -> Operation {
    Operation::lane(move |step| {
        let size @ 1.. = length(step, 2)? else { return Ok(()) };
        let (to, from) = (step.locate(0, size, 1)?, step.locate(1, size, 1)?);
        if !may_overlap && to.0 == from.0 {
            let distance = to.1.sub(&from.1.zext(to.1.width())).abs();
            let overlaps = distance.any().and(&distance.is_below(size.into()));
            step.undefined_if(&overlaps, UndefinedBehaviour::OverlappingCopy)?;
        }
        let bytes = step.load(1, size, step.access(1)?.align())?;
        step.store(0, bytes, step.access(0)?.align())
    })
}

fn fill(step: &mut Execution, byte: Value, length_index: usize) -> Result<(), Stop> {
    let size @ 1.. = length(step, length_index)? else { return Ok(()) };
    step.store(0, Value::join(&vec![byte; size as usize]), step.access(0)?.align())
}

fn update(
    f: impl Fn(&Execution, &Value, &Value) -> Result<Value, Stop> + Send + Sync + 'static,
) -> Operation {
    result(move |step| {
        let (ty, align) = (updated_type(step)?, step.access(0)?.align());
        let (operand, size) = (step.arg(1)?.zext(ty.bits()), ty.bytes());
        let old = step.load(0, size, align)?.zext(operand.width());
        step.store(0, f(step, &old, &operand)?.zext(8 * size), align)?;
        Ok(step.resize(&old, step.result_type(0).bits()))
    })
}

/// The type that an atomic works on. One that was widened still touches only its own bytes.
fn updated_type(step: &Execution) -> Result<Type, Stop> {
    let (register, memory) = (step.result_type(0), step.access(0)?.ty);
    let is_widened = register.is_scalar() && memory.is_scalar() && memory.bits() < register.bits();
    Ok(if is_widened { memory } else { register })
}

fn combine(opcode: Opcode) -> Operation {
    update(move |step, old, operand| step.apply(opcode, updated_type(step)?, &[old, operand]))
}

fn compute(f: fn(&Bits, &Bits) -> Bits) -> Operation {
    update(move |_, old, operand| {
        Ok(Value::from(f(old.bits(), operand.bits())).depending_on(&old.concat(operand)))
    })
}

#[doc(hidden)]
impl Execution<'_, '_> {
    /// Stores `new` through the pointer in argument 0 if `expected` is there. Result 0 is what was
    /// there, and result 1, if there is one, whether that was as expected.
    pub fn compare_exchange(&mut self, expected: &Value, new: &Value) -> Result<(), Stop> {
        let (ty, align) = (updated_type(self)?, self.access(0)?.align());
        let expected = &expected.zext(ty.bits());
        let old = self.load(0, ty.bytes(), align)?.zext(ty.bits());
        let success = self.apply(G_XOR, ty, &[&old, expected])?.test(|difference| difference.any().not());
        self.store(0, success.select(&new.zext(ty.bits()), &old).zext(8 * ty.bytes()), align)?;
        if self.num_results() > 1 {
            self.set(1, success.zext(self.result_type(1).bits()))?;
        }
        let old = self.resize(&old, self.result_type(0).bits());
        self.set(0, old)
    }
}
