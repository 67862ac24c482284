//! A refutation as floats, to measure how large its error is and to print it.

use gisel_interp::{Encoding, Program, Tolerance, Value};
use gisel_mir::op::*;
use gisel_mir::{FloatFormat, Properties};

use crate::mismatch::{Mismatch, outside_tolerance, wrong_bits};

/// The float that is wrong, where a mismatch is about one.
#[derive(Clone, Copy)]
pub(crate) struct WrongFloat {
    format: FloatFormat,
    expected: f64,
    actual: f64,
}

impl WrongFloat {
    pub fn of(mismatch: &Mismatch, original: &Program) -> Option<WrongFloat> {
        let Mismatch::Value { expected, actual, .. } = mismatch else { return None };
        if let Some((Tolerance { format, exact, .. }, bits)) = outside_tolerance(expected, actual) {
            return Some(WrongFloat { format, expected: exact, actual: format.decode(bits) });
        }
        let format = result_format(original)?;
        let offset =
            wrong_bits(expected, actual).trailing_zeros().to_u64()? as u32 / format.bits() * format.bits();
        let read = |value: &Value| {
            let float =
                (offset + format.bits() <= value.width()).then(|| value.extract(offset, format.bits()));
            Some(format.decode(float.filter(Value::is_known)?.bits().to_u64()?))
        };
        Some(WrongFloat { format, expected: read(expected)?, actual: read(actual)? })
    }

    /// From 0 for no error to 1 for a result that has nothing to do with the right one.
    pub fn relative_error(self) -> f64 {
        let error = (self.expected - self.actual).abs() / self.expected.abs().max(self.actual.abs());
        error.min(1.0)
    }

    /// One line, with the floats that the function was given.
    pub fn describe(self, inputs: &[(FloatFormat, f64)]) -> String {
        let given: String = inputs.iter().map(|&(format, value)| shortest(format, value) + ", ").collect();
        let [actual, expected] = [self.actual, self.expected].map(|value| shortest(self.format, value));
        let are_nans = self.actual.is_nan() && self.expected.is_nan();
        let result = if are_nans { "the wrong NaN".to_owned() } else { format!("{actual}, not {expected}") };
        format!("{}{given}it gives {result}", if inputs.is_empty() { "" } else { "for " })
    }
}

/// The format of the last result that the function computes, if that is a float.
fn result_format(program: &Program) -> Option<FloatFormat> {
    let function = program.function();
    let moves = |it| function.is(it, Properties::ARTIFACT) || matches!(function.opcode(it), COPY | G_BITCAST);
    let last = function.insts().filter(|&inst| function.num_defs(inst) > 0 && !moves(inst)).last()?;
    let gives_integer = matches!(function.opcode(last), G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT)
        || matches!(function.opcode(last), G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT);
    function.operand_type(last, 0).float_format().filter(|_| program.is_float(last) && !gives_integer)
}

fn shortest(format: FloatFormat, value: f64) -> String {
    match format {
        FloatFormat::Double => format!("{value:?}"),
        _ => format!("{:?}", format.round(value) as f32),
    }
}
