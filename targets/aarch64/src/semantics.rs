//! What no template of `aarch64.rules` can say: intrinsics, addresses, shifts and rounding to odd.

use gisel_interp::{Bits, Element, Encoding, Execution, Operation, Semantics, Stop, Value};
use gisel_mir::op::*;
use gisel_mir::{Opcode, Operand};

/// The bits of an address that lie within its page.
const PAGE_BITS: u32 = 12;

pub struct Aarch64;

impl Semantics for Aarch64 {
    fn operation(&self, name: &str) -> Option<Operation> {
        Some(match name.strip_prefix("llvm.aarch64.neon.").unwrap_or(name) {
            "ADRP" => {
                Operation::lane(|step| step.set(0, symbol(step)?.and(&Bits::new(64, u64::MAX << PAGE_BITS))))
            }
            "G_ADD_LOW" => Operation::lane(|step| {
                let (page, ty) = (step.arg(0)?.clone(), step.result_type(0));
                let offset = Value::from(symbol(step)?.zext(PAGE_BITS).zext(ty.bits()));
                let address = step.apply(G_ADD, ty, &[&page, &offset])?;
                step.set(0, address)
            }),
            "G_VASHR" => shift(G_ASHR),
            "G_VLSHR" => shift(G_LSHR),
            "G_FPTRUNC_ODD" => Operation::float(to_odd),

            "uaddlv" => long_sum(Value::zext),
            "saddlv" => long_sum(Value::sext),
            "umull" => long_product(Value::zext),
            "smull" => long_product(Value::sext),
            "abs" => alias(G_ABS),
            "smin" => alias(G_SMIN),
            "smax" => alias(G_SMAX),
            "umin" => alias(G_UMIN),
            "umax" => alias(G_UMAX),
            "sabd" => alias(G_ABDS),
            "uabd" => alias(G_ABDU),
            "sqadd" => alias(G_SADDSAT),
            "sqsub" => alias(G_SSUBSAT),
            "uqadd" => alias(G_UADDSAT),
            "uqsub" => alias(G_USUBSAT),
            "fmin" => alias(G_FMINIMUM),
            "fmax" => alias(G_FMAXIMUM),
            _ => return None,
        })
    }
}

/// The address of the instruction's last operand.
fn symbol(step: &Execution) -> Result<Bits, Stop> {
    let (function, inst) = step.source();
    let symbol = function.sources(inst).last().filter(|it| !matches!(it, Operand::Reg(_)));
    step.address_of(*symbol.ok_or_else(|| step.malformed())?, 64)
}

/// Shifts each lane by one amount, which is a register or a number, by the release.
fn shift(opcode: Opcode) -> Operation {
    Operation::lane(move |step| {
        let (lanes, ty) = (step.arg(0)?.clone(), step.result_type(0));
        let amounts = Value::join(&vec![step.arg(1)?.zext(ty.element_bits()); ty.lanes() as usize]);
        let shifted = step.apply(opcode, ty, &[&lanes, &amounts])?;
        step.set(0, shifted)
    })
}

/// An intrinsic that computes what a generic opcode does.
fn alias(opcode: Opcode) -> Operation {
    Operation::lane(move |step| {
        let arguments =
            (0..step.num_args()).map(|index| step.arg(index).cloned()).collect::<Result<Vec<_>, _>>()?;
        let result = step.apply(opcode, step.result_type(0), &Vec::from_iter(&arguments))?;
        step.set(0, result)
    })
}

/// The lanes of argument `index`, each extended to the size of the result's.
fn long_lanes(step: &Execution, index: usize, extend: fn(&Value, u32) -> Value) -> Result<Vec<Value>, Stop> {
    let (vector, ty, bits) = (step.arg(index)?, step.arg_type(index), step.result_type(0).element_bits());
    Ok((0..ty.lanes())
        .map(|lane| extend(&vector.extract(lane * ty.element_bits(), ty.element_bits()), bits))
        .collect())
}

fn long_sum(extend: fn(&Value, u32) -> Value) -> Operation {
    Operation::lane(move |step| {
        let (lanes, ty) = (long_lanes(step, 0, extend)?, step.result_type(0));
        let sum = lanes
            .iter()
            .try_fold(Bits::zero(ty.bits()).into(), |sum, lane| step.apply(G_ADD, ty, &[&sum, lane]))?;
        step.set(0, sum)
    })
}

fn long_product(extend: fn(&Value, u32) -> Value) -> Operation {
    Operation::lane(move |step| {
        let [a, b] =
            [long_lanes(step, 0, extend)?, long_lanes(step, 1, extend)?].map(|lanes| Value::join(&lanes));
        let product = step.apply(G_MUL, step.result_type(0), &[&a, &b])?;
        step.set(0, product)
    })
}

/// Rounds a double to the single with an odd last bit, unless it is one exactly. A second rounding is then right.
fn to_odd(e: &mut Element) -> Bits {
    let [x] = e.floats();
    let (format, nearest) = (e.format(), x as f32);
    if x.is_nan() || f64::from(nearest) == x {
        return e.round(x);
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > x.abs());
    e.round(format.decode((towards_zero | 1).into()))
}
