//! The `G_VECREDUCE_*` opcodes.

use gisel_mir::op::*;
use gisel_mir::{FloatFormat, Opcode};

use super::movement::result;
use crate::{Encoding, Execution, Operation, Stop, Tolerance, Value};

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_VECREDUCE_ADD => reduce(G_ADD),
        G_VECREDUCE_MUL => reduce(G_MUL),
        G_VECREDUCE_AND => reduce(G_AND),
        G_VECREDUCE_OR => reduce(G_OR),
        G_VECREDUCE_XOR => reduce(G_XOR),
        G_VECREDUCE_SMAX => reduce(G_SMAX),
        G_VECREDUCE_SMIN => reduce(G_SMIN),
        G_VECREDUCE_UMAX => reduce(G_UMAX),
        G_VECREDUCE_UMIN => reduce(G_UMIN),
        G_VECREDUCE_FMAX => reduce(G_FMAXNUM),
        G_VECREDUCE_FMIN => reduce(G_FMINNUM),
        G_VECREDUCE_FMAXIMUM => reduce(G_FMAXIMUM),
        G_VECREDUCE_FMINIMUM => reduce(G_FMINIMUM),
        G_VECREDUCE_SEQ_FADD => reduce(G_FADD),
        G_VECREDUCE_SEQ_FMUL => reduce(G_FMUL),
        G_VECREDUCE_FADD => in_any_order(G_FADD, sum_tolerance),
        G_VECREDUCE_FMUL => in_any_order(G_FMUL, product_tolerance),
        _ => return None,
    })
}

/// Combines the elements of all the arguments from left to right.
fn fold(step: &Execution, opcode: Opcode) -> Result<Value, Stop> {
    let mut total: Option<Value> = None;
    for index in 0..step.num_args() {
        let ty = step.arg_type(index);
        for element in step.arg(index)?.elements(ty) {
            let combined = total.map(|total| step.apply(opcode, ty.element(), &[&total, &element]));
            total = Some(combined.transpose()?.unwrap_or(element));
        }
    }
    total.ok_or_else(|| step.malformed())
}

fn reduce(opcode: Opcode) -> Operation {
    result(move |step| Ok(step.resize(&fold(step, opcode)?, step.result_type(0).bits())))
}

/// A reduction that may be reassociated. `tolerance` bounds the results of all orders of evaluation, and
/// gives `None` if one of them might overflow or underflow.
fn in_any_order(opcode: Opcode, tolerance: fn(FloatFormat, &[f64]) -> Option<Tolerance>) -> Operation {
    result(move |step| {
        let (total, ty) = (fold(step, opcode)?, step.arg_type(0));
        let format = step.mode().format_of(ty).ok_or_else(|| step.malformed())?;
        let decode = |element: &Value| element.bits().to_u64().map(|bits| format.decode(bits));
        match step.arg(0)?.elements(ty).iter().map(decode).collect::<Option<Vec<f64>>>() {
            Some(terms) if terms.len() > 2 => {
                let tolerance = tolerance(format, &terms).filter(|_| total.is_known());
                Ok(step.approximately(total, tolerance))
            }
            _ => Ok(total),
        }
    })
}

fn sum_tolerance(format: FloatFormat, terms: &[f64]) -> Option<Tolerance> {
    let magnitude: f64 = terms.iter().map(|term| term.abs()).sum();
    let absolute = 2.0 * terms.len() as f64 * format.ulp(magnitude).max(format.min_normal());
    (magnitude < 1.0 / format.min_normal())
        .then(|| Tolerance { absolute, ..Tolerance::new(format, terms.iter().sum()) })
}

fn product_tolerance(format: FloatFormat, factors: &[f64]) -> Option<Tolerance> {
    let range: f64 = factors.iter().map(|factor| factor.abs().max(factor.abs().recip())).product();
    let ulps = 2.0 * factors.len() as f64;
    (range < 0.5 / format.min_normal())
        .then(|| Tolerance { ulps, ..Tolerance::new(format, factors.iter().product()) })
}
