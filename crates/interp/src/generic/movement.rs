//! Constants, casts, and the opcodes that only move bits.

use gisel_mir::op::*;
use gisel_mir::{Flags, Opcode, Operand};

use crate::{Bits, Execution, Operation, Stop, Value};

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        COPY | G_BITCAST | G_CONSTANT | G_FCONSTANT | G_CONSTANT_FOLD_BARRIER => result(|step| {
            let (value, ty) = (step.arg(0)?.clone(), step.result_type(0));
            Ok(if ty.is_valid() && ty.bits() != value.width() {
                step.resize(&value, ty.bits())
            } else {
                value
            })
        }),
        // A register with only a class has no width, and is undefined once it is read.
        G_IMPLICIT_DEF | IMPLICIT_DEF => result(|step| match step.result_type(0).bits() {
            0 => Ok(Value::default()),
            width => Ok(step.machine.undef(width)),
        }),
        G_FREEZE => result(|step| {
            let (value, ty) = (step.arg(0)?.clone(), step.arg_type(0));
            Ok(if value.is_known() { value } else { step.machine.choose(&value, ty, true) })
        }),

        G_ANYEXT => cast(|step, value, width| {
            let wide = step.resize(value, width);
            extended(step, value, wide)
        }),
        G_SEXT => cast(|_, value, width| value.sext(width)),
        G_PTRTOINT | G_INTTOPTR => cast(|_, value, width| value.zext(width)),
        G_ZEXT => cast(|step, value, width| {
            let wide = extended(step, value, value.zext(width));
            check_flag(step, Flags::NNEG, value, Bits::sign, wide)
        }),
        G_TRUNC => cast(|step, value, width| {
            let changes =
                |extend: fn(&Bits, u32) -> Bits| move |b: &Bits| extend(&b.zext(width), b.width()).differs(b);
            let low = check_flag(step, Flags::NUW, value, changes(Bits::zext), value.zext(width));
            check_flag(step, Flags::NSW, value, changes(Bits::sext), low)
        }),
        G_SELECT => result(|step| {
            let (condition, then, otherwise) = (step.arg(0)?, step.arg(1)?, step.arg(2)?);
            let (conditions, ty) = (step.arg_type(0), step.result_type(0));
            if !conditions.is_vector() {
                return Ok(condition.select(then, otherwise));
            }
            let pick =
                |i| condition.element(conditions, i).select(&then.element(ty, i), &otherwise.element(ty, i));
            Ok((0..ty.lanes()).map(pick).collect())
        }),

        G_MERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => result(|step| {
            let width = step.result_type(0).bits() / step.num_args().max(1) as u32;
            (0..step.num_args()).map(|index| Ok(step.arg(index)?.zext(width))).collect()
        }),
        G_SPLAT_VECTOR => result(|step| {
            let ty = step.result_type(0);
            Ok(Value::join(&vec![step.arg(0)?.zext(ty.element_bits()); ty.lanes() as usize]))
        }),
        G_STEP_VECTOR => result(|step| {
            let ty = step.result_type(0);
            let stride = step.arg(0)?.bits().zext(ty.element_bits());
            Ok((0..ty.lanes()).map(|lane| Value::from(stride.mul(&stride.like(lane.into())))).collect())
        }),
        G_UNMERGE_VALUES => Operation::lane(|step| {
            let (whole, width) = (step.arg(0)?.clone(), step.result_type(0).bits());
            if width * step.num_results() as u32 != whole.width() {
                return Err(step.malformed());
            }
            (0..step.num_results())
                .try_for_each(|index| step.set(index, whole.extract(index as u32 * width, width)))
        }),
        G_EXTRACT => result(|step| extract(step, 1)),
        G_EXTRACT_SUBVECTOR => result(|step| extract(step, step.result_type(0).element_bits())),
        G_INSERT => result(|step| insert(step, 1)),
        G_INSERT_SUBVECTOR => result(|step| insert(step, step.result_type(0).element_bits())),

        G_EXTRACT_VECTOR_ELT => result(|step| {
            let (vector, index, ty) = (step.arg(0)?, step.arg(1)?, step.arg_type(0));
            let pick = |found: Value, at| is_index(index, at).select(&vector.element(ty, at), &found);
            Ok(in_range(index, ty.lanes(), (0..ty.lanes()).fold(Bits::zero(ty.element_bits()).into(), pick)))
        }),
        G_INSERT_VECTOR_ELT => result(|step| {
            let (vector, index, ty) = (step.arg(0)?, step.arg(2)?, step.arg_type(0));
            let element = step.arg(1)?.zext(ty.element_bits());
            let elements =
                (0..ty.lanes()).map(|at| is_index(index, at).select(&element, &vector.element(ty, at)));
            Ok(in_range(index, ty.lanes(), elements.collect()))
        }),
        G_SHUFFLE_VECTOR => result(shuffle),
        G_VECTOR_COMPRESS => result(compress),
        _ => return None,
    })
}

/// An operation with one result.
pub(super) fn result(f: impl Fn(&mut Execution) -> Result<Value, Stop> + Send + Sync + 'static) -> Operation {
    Operation::lane(move |step| {
        let value = f(step)?;
        step.set(0, value)
    })
}

fn cast(f: impl Fn(&mut Execution, &Value, u32) -> Value + Send + Sync + 'static) -> Operation {
    result(move |step| {
        let (value, from, to) = (step.arg(0)?.clone(), step.arg_type(0), step.result_type(0));
        if !to.is_vector() {
            return Ok(f(step, &value, to.bits()));
        }
        Ok(value.elements(from).iter().map(|element| f(step, element, to.element_bits())).collect())
    })
}

/// The extension of poison is poison. Only legalized code extends a lane in order to pack it with others.
fn extended(step: &Execution, narrow: &Value, wide: Value) -> Value {
    if step.machine.is_tracked() { wide.poison_if(&narrow.poison_bits().any()) } else { wide }
}

/// `result`, or poison if the instruction has `flag` and `operand` may violate it.
fn check_flag(
    step: &Execution,
    flag: Flags,
    operand: &Value,
    is_violated: impl FnOnce(&Bits) -> Bits,
    result: Value,
) -> Value {
    if !step.flags().contains(flag) {
        return result;
    }
    result.poison_if(&is_violated(operand.bits()).or(&operand.unknown().any()))
}

/// The bit offset in argument `index`, counted in `unit`s, of a field of `width` bits in argument 0.
fn field_offset(step: &Execution, index: usize, unit: u32, width: u32) -> Result<u32, Stop> {
    let offset = step.number(index)?.saturating_mul(unit.into());
    let fits = offset.saturating_add(width.into()) <= step.arg(0)?.width().into();
    if fits { Ok(offset as u32) } else { Err(step.malformed()) }
}

fn extract(step: &Execution, unit: u32) -> Result<Value, Stop> {
    let width = step.result_type(0).bits();
    Ok(step.arg(0)?.extract(field_offset(step, 1, unit, width)?, width))
}

fn insert(step: &Execution, unit: u32) -> Result<Value, Stop> {
    let field = step.arg(1)?;
    Ok(step.arg(0)?.insert(field_offset(step, 2, unit, field.width())?, field))
}

fn is_index(index: &Value, at: u32) -> Value {
    let index = index.bits().zext(index.width().max(32));
    index.equals(&index.like(at.into())).into()
}

fn in_range(index: &Value, count: u32, result: Value) -> Value {
    result.poison_if(&index.bits().is_below(count.into()).not().or(&index.unknown().any()))
}

/// From the last lane to the first, a selected lane enters at the front and pushes the others back.
fn compress(step: &mut Execution) -> Result<Value, Stop> {
    let (ty, mask_type) = (step.arg_type(0), step.arg_type(1));
    let (values, mask, filler) = (step.arg(0)?.elements(ty), step.arg(1)?, step.arg(2)?.elements(ty));
    let [no, yes] = [false, true].map(|bit| Value::from(Bits::from(bit)));
    // Each place has a value, and says whether a selected lane put it there.
    let mut places: Vec<(Value, Value)> = filler.iter().map(|lane| (lane.clone(), no.clone())).collect();
    for lane in (0..ty.lanes()).rev() {
        let is_selected = mask.element(mask_type, lane).extract(0, 1);
        let front = (values[lane as usize].clone(), yes.clone());
        let pushed = std::iter::once(&front).chain(&places);
        let choose = |(new, old): (&(Value, Value), &(Value, Value))| {
            (is_selected.select(&new.0, &old.0), is_selected.select(&new.1, &old.1))
        };
        places = pushed.zip(&places).map(choose).collect();
    }
    Ok(places.iter().zip(&filler).map(|((value, is_taken), lane)| is_taken.select(value, lane)).collect())
}

fn shuffle(step: &mut Execution) -> Result<Value, Stop> {
    let (function, inst) = step.source();
    let Some(&Operand::ShuffleMask(mask)) = function.sources(inst).last() else {
        return Err(step.malformed());
    };
    let ty = step.arg_type(0);
    let sources = [step.arg(0)?.elements(ty), step.arg(1)?.elements(ty)].concat();
    let pick = |index: &Option<u32>| match index.and_then(|index| sources.get(index as usize)) {
        Some(element) => element.clone(),
        None => Value::poison(ty.element_bits()),
    };
    Ok(function.shuffle_mask(mask).iter().map(pick).collect())
}
