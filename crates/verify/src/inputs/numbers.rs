//! Draws numbers at which code tends to go wrong.

use fastrand::Rng;
use gisel_interp::{Bits, Encoding};
use gisel_mir::FloatFormat;

pub(super) fn noise(rng: &mut Rng, width: u32) -> Bits {
    in_pieces(width, 64, || Bits::new(64, rng.u64(..)))
}

pub(super) fn integer(rng: &mut Rng, width: u32) -> Bits {
    let place = Bits::new(width, rng.u64(..u64::from(width)));
    match rng.u32(..8) {
        0 | 1 => edge(rng, width),
        2 => nudge(Bits::new(width, 1).shl(&place), rng).negate_if(&rng.bool().into()),
        3 => noise(rng, width).lshr(&place).negate_if(&rng.bool().into()),
        // A few digits anywhere, with perhaps one far below: the ties of a conversion to float.
        4 => nudge(Bits::new(width, rng.u64(..) >> rng.u32(..64)).shl(&place), rng),
        // Carries run through, or stop at, the pieces into which a wide number is split.
        5 => {
            let size = 8 << rng.u32(..4);
            in_pieces(width, size, || if rng.u32(..4) == 0 { noise(rng, size) } else { edge(rng, size) })
        }
        _ => noise(rng, width),
    }
}

pub(super) fn float(rng: &mut Rng, format: FloatFormat) -> Bits {
    let (width, fraction_bits) = (format.bits(), format.fraction_bits());
    let (infinity, one) = (format.encode(f64::INFINITY), format.encode(1.0));
    let quiet = 1 << (fraction_bits - 1);
    let fraction = integer(rng, fraction_bits).to_u64().unwrap_or(0);
    let scaled = |exponent: i32| format.encode(2f64.powi(exponent)).min(infinity - 1) & infinity | fraction;
    let magnitude = match rng.u32(..12) {
        0 => [0, 0, one, infinity, infinity | quiet, infinity | 1][rng.usize(..6)],
        1 => {
            [1, 2 * quiet - 1, 2 * quiet, infinity - 1, one - 1, one + 1, one - 2 * quiet - 1][rng.usize(..7)]
        }
        2 => fraction | rng.u64(..3) << fraction_bits,
        3 => (infinity - (rng.u64(..4) << fraction_bits)) | fraction,
        4 => format.encode(f64::from(rng.u32(..64)) / 4.0),
        5 | 6 => scaled(rng.i32(-4..8)),
        // Where integers and narrower floats end.
        7 | 8 => scaled(rng.i32(-28..66)),
        9 => scaled(rng.i32(-152..130)),
        _ => rng.u64(..) & infinity | fraction,
    };
    Bits::new(width, magnitude | u64::from(rng.u32(..5) < 2) << (width - 1))
}

/// A float of 128 bits: a double with more digits. Those at the ends of its range may move to the wider ends.
pub(super) fn quad(rng: &mut Rng, is_moderate: bool) -> Bits {
    let double =
        if is_moderate { moderate_float(rng, FloatFormat::Double) } else { float(rng, FloatFormat::Double) };
    let exponent = match double.extract(52, 11).to_u64().unwrap_or(0) {
        low @ ..3 if low == 0 || rng.bool() => low,
        high @ 0x7fc.. if high == 0x7ff || rng.bool() => high + (0x7fff - 0x7ff),
        middle => middle + (0x3fff - 0x3ff),
    };
    let digits = if rng.bool() { Bits::zero(60) } else { integer(rng, 60) };
    let mut fraction = digits.concat(&double.zext(52));
    // Next to halfway between two narrower floats.
    if let Some(kept) = [10, 23, 52].get(rng.usize(..12)) {
        let tie = Bits::sign_bit(112 - kept).concat(&fraction.extract(112 - kept, *kept));
        fraction = nudge(tie, rng);
    }
    Bits::from_iter([fraction, Bits::new(15, exponent), double.sign()])
}

/// A float near 1 with all its digits in use. Many such can be added or multiplied without overflow.
pub(super) fn moderate_float(rng: &mut Rng, format: FloatFormat) -> Bits {
    let magnitude = (1.0 + rng.f64()) * 2f64.powi(rng.i32(-2..2));
    Bits::new(format.bits(), format.encode(if rng.bool() { magnitude } else { -magnitude }))
}

/// One of `constants`, or the number that one of them takes to another, as in `x + 1000 < 1234`.
pub(super) fn from_constants(rng: &mut Rng, constants: &[Bits], width: u32) -> Option<Bits> {
    let [a, b] = [rng.choice(constants)?, rng.choice(constants)?].map(|it| it.sext(width));
    Some(match rng.u32(..8) {
        0 | 1 => a.sub(&b),
        2 => a.add(&b),
        3 => a.xor(&b),
        _ => a,
    })
}

/// A number that is equal, opposite or close to `other`.
pub(super) fn near(rng: &mut Rng, other: &Bits) -> Bits {
    let width = other.width();
    match rng.u32(..6) {
        0 => other.clone(),
        1 => nudge(other.neg(), rng),
        2 => other.xor(&Bits::sign_bit(width)),
        3 => other.xor(&noise(rng, width).lshr(&other.like(rng.u64(..u64::from(width))))),
        _ => nudge(other.clone(), rng),
    }
}

fn edge(rng: &mut Rng, width: u32) -> Bits {
    match rng.u32(..8) {
        0 | 1 => Bits::zero(width),
        2 | 3 => Bits::ones(width),
        4 => Bits::sign_bit(width),
        5 => Bits::sign_bit(width).not(),
        _ => Bits::new(width, rng.u64(1..3)),
    }
}

fn nudge(value: Bits, rng: &mut Rng) -> Bits {
    value.add(&value.like(rng.u64(..3))).sub(&value.like(1))
}

fn in_pieces(width: u32, size: u32, mut piece: impl FnMut() -> Bits) -> Bits {
    Bits::from_iter((0..width.div_ceil(size)).map(|_| piece())).zext(width)
}
