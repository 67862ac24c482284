//! Operands whose quotient, root or narrowing lies almost exactly halfway between two floats.
//!
//! An expansion that is nearly right rounds only these wrongly, and chance does not find them. The
//! searches for quotients and roots start from the tiny remainder that is wanted, and solve for it modulo a power of two.

use fastrand::Rng;
use gisel_interp::Encoding;
use gisel_mir::FloatFormat;

/// A division, a square root or a `G_FPTRUNC` whose operands are inputs, so that they can be chosen to give a near tie.
pub(super) struct Tie {
    pub format: FloatFormat,
    /// The format of the result.
    pub to: FloatFormat,
    /// The input bits of each operand.
    pub operands: Vec<Vec<u32>>,
}

impl Tie {
    /// Operands whose result is hard to round.
    pub fn draw(&self, rng: &mut Rng) -> [u64; 2] {
        match self.operands.len() {
            2 => quotient(rng, self.format),
            _ if self.to != self.format => [midpoint(rng, self.format, self.to), 0],
            _ => [root(rng, self.format), 0],
        }
    }
}

/// The encoding of a float that lies halfway between two of the format `to`, or off that by one digit.
fn midpoint(rng: &mut Rng, format: FloatFormat, to: FloatFormat) -> u64 {
    let below = to.decode(
        rng.u64(..to.encode(f64::INFINITY)) >> if rng.u32(..4) == 0 { rng.u32(..to.bits()) } else { 0 },
    );
    let halfway = format.encode((below + to.ulp(below) / 2.0) * if rng.bool() { 1.0 } else { -1.0 });
    let digit = 1 << rng.u32(..=format.fraction_bits().saturating_sub(to.fraction_bits() + 2));
    [halfway, halfway.wrapping_add(digit), halfway.wrapping_sub(digit)][rng.usize(..3)]
}

/// The encodings of a dividend and a divisor.
fn quotient(rng: &mut Rng, format: FloatFormat) -> [u64; 2] {
    let all_digits = format.fraction_bits() + 1;
    loop {
        // A denormal quotient has fewer digits, and only it can lie exactly halfway.
        let lost = if rng.bool() { 0 } else { rng.u32(1..all_digits).min(rng.u32(1..all_digits)) };
        let digits = all_digits - lost;
        let (dividend, divisor) = if lost > 0 && rng.bool() {
            let length = (lost - rng.u32(..2)).max(1);
            let divisor = odd(rng, length);
            (divisor * odd(rng, digits + 1), divisor << digits)
        } else {
            let (divisor, remainder) = (odd(rng, all_digits), i128::from(small(rng, format) * 2 + 1));
            // An odd number of one digit too many, whose product with the divisor ends in the remainder.
            let midpoint =
                (remainder * i128::from(inverse(divisor as u64))) & ((1 << digits) - 1) | 1 << digits;
            ((divisor * midpoint - remainder) >> digits, divisor)
        };
        // So far the quotient lies between 1 and 2.
        let shift = 128 - divisor.leading_zeros() as i32 - all_digits as i32;
        let (upper, lower) = match lost as i32 {
            0 => {
                let lower = scale(rng, format);
                (lower + scale(rng, format) + format.fraction_bits() as i32, lower)
            }
            lost => {
                let lower = scale(rng, format).abs() - format.fraction_bits() as i32;
                (lower + format.min_exponent() - lost, lower)
            }
        };
        if let Some(pair) =
            exactly(format, dividend, upper - shift).zip(exactly(format, divisor, lower - shift))
        {
            return pair.into();
        }
    }
}

/// An odd number of so many digits.
fn odd(rng: &mut Rng, digits: u32) -> i128 {
    (rng.u64(..1 << (digits - 1)) | 1 << (digits - 1) | 1).into()
}

/// The encoding of a square.
fn root(rng: &mut Rng, format: FloatFormat) -> u64 {
    let digits = format.fraction_bits() + 1;
    loop {
        // Of the odd numbers, just those of this form are squares modulo every power of two.
        let remainder = i128::from(small(rng, format) * 8 + 1);
        let mend = |root: i128, bit: u32| root + (((root * root - remainder) >> bit & 1) << (bit - 1));
        let root = (3..digits + 2).fold(1, mend) * if rng.bool() { 1 } else { -1 };
        let midpoint = root & ((1 << digits) - 1) | 1 << digits;
        // Scaling by an odd power of two would move the root off the midpoint.
        let exponent = (scale(rng, format) & !1) + (digits as i32 + 1) % 2;
        if let Some(square) = exactly(format, (midpoint * midpoint - remainder) >> (digits + 1), exponent) {
            return square;
        }
    }
}

fn small(rng: &mut Rng, format: FloatFormat) -> i64 {
    let limit = 1 << rng.u32(..format.fraction_bits().min(24) / 2);
    rng.i64(-limit..limit)
}

/// An exponent that puts a whole significand near 1, or else anywhere among the normal floats.
fn scale(rng: &mut Rng, format: FloatFormat) -> i32 {
    let reach = if rng.bool() { 4 } else { -format.min_exponent() - 4 };
    rng.i32(-reach..=reach) - format.fraction_bits() as i32
}

/// The encoding of `significand` · 2^`exponent`, if that takes no rounding.
fn exactly(format: FloatFormat, significand: i128, exponent: i32) -> Option<u64> {
    let value = significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    (significand as f64 as i128 == significand && format.round(value) == value && value.is_normal())
        .then(|| format.encode(value))
}

/// The inverse of an odd number modulo 2^64. Each round of Newton's method doubles the right bits.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How far `exact` is from halfway between two singles, in units in their last place.
    fn distance_from_tie(exact: f64) -> f64 {
        ((exact / FloatFormat::Single.ulp(exact)).fract() - 0.5).abs()
    }

    #[test]
    fn results_lie_next_to_a_tie() {
        let (mut rng, format) = (Rng::with_seed(1), FloatFormat::Single);
        for _ in 0..500 {
            let [x, y] = quotient(&mut rng, format).map(|bits| format.decode(bits));
            assert!(distance_from_tie(x / y) < 1e-3, "{x} / {y}");
            let square = format.decode(root(&mut rng, format));
            assert!(distance_from_tie(square.sqrt()) < 1e-3, "{square}");
        }
    }
}
