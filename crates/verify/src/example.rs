//! A refutation as floats, for judging how telling it is and for showing it.

use std::fmt::Write;

use gisel_interp::{Encoding, Program};
use gisel_mir::{FloatFormat, op};

use crate::Mismatch;
use crate::compare::wrong_bits;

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
        let read = |value: &gisel_interp::Value, offset: u32, format: FloatFormat| {
            let fits = offset + format.bits() <= value.width();
            fits.then(|| value.extract(offset, format.bits())).filter(|it| it.is_known())?.bits().to_u64()
        };
        for tolerance in expected.tolerances() {
            if let Some(bits) =
                read(actual, tolerance.offset, tolerance.format).filter(|&bits| !tolerance.allows(bits))
            {
                return Some(WrongFloat {
                    format: tolerance.format,
                    expected: tolerance.exact,
                    actual: tolerance.format.decode(bits),
                });
            }
        }
        let format = result_format(original)?;
        let offset =
            wrong_bits(expected, actual).trailing_zeros().to_u64()? as u32 / format.bits() * format.bits();
        let (expected, actual) = (read(expected, offset, format)?, read(actual, offset, format)?);
        Some(WrongFloat { format, expected: format.decode(expected), actual: format.decode(actual) })
    }

    /// From 0 for no error to 1 for a result that has nothing to do with the right one.
    pub fn relative_error(self) -> f64 {
        let error = (self.expected - self.actual).abs() / self.expected.abs().max(self.actual.abs());
        error.min(1.0)
    }

    /// One line, with the floats that the function was given.
    pub fn describe(self, inputs: &[(FloatFormat, f64)]) -> String {
        let mut text = String::new();
        for (index, &(format, value)) in inputs.iter().enumerate() {
            _ = write!(text, "{}{}, ", if index == 0 { "for " } else { "" }, shortest(format, value));
        }
        text + &format!(
            "it gives {}, not {}",
            shortest(self.format, self.actual),
            shortest(self.format, self.expected)
        )
    }
}

/// The format of the last result that the function computes, if that is a float.
fn result_format(program: &Program) -> Option<FloatFormat> {
    let function = program.function();
    let moves = |inst| {
        let opcode = function.opcode(inst);
        opcode.is(gisel_mir::Properties::ARTIFACT) || matches!(opcode, op::COPY | op::G_BITCAST)
    };
    let last = function.insts().filter(|&inst| function.num_defs(inst) > 0 && !moves(inst)).last()?;
    let name = function.opcode(last).name();
    let gives_integer = name.starts_with("G_FPTO") || name.contains("LROUND") || name.contains("LRINT");
    function.operand_type(last, 0).float_format().filter(|_| program.is_float(last) && !gives_integer)
}

fn shortest(format: FloatFormat, value: f64) -> String {
    if format == FloatFormat::Double {
        format!("{value:?}")
    } else {
        format!("{:?}", format.round(value) as f32)
    }
}
