//! Opcodes against Rust's integers and floats, and against `rustc_apfloat` for the 16-bit formats.

use fastrand::Rng;
use gisel_interp::{Encoding, Generic, Program, Settings};
use gisel_mir::FloatFormat;
use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::{function, inputs};

const SAMPLES: usize = 300;

fn draw(rng: &mut Rng, width: u32) -> u128 {
    let place = rng.u32(..width);
    let value = match rng.u32(..6) {
        0 => rng.u128(..3),
        1 => place.into(),
        2 => (1u128 << place).wrapping_sub(rng.u128(..2)),
        3 => rng.u128(..) >> (127 - place),
        _ => rng.u128(..),
    };
    (if rng.bool() { value } else { !value }) & u128::MAX >> (128 - width)
}

/// `code` computes `%r` from `%a`, `%b` and `%c`, of type `T`. `expected` is `None` where it is open.
fn check(width: u32, bfloat: bool, code: &str, expected: impl Fn([u128; 3]) -> Option<u128>) {
    let body = format!("%a:_(T) = COPY $a; %b:_(T) = COPY $b; %c:_(T) = COPY $c; {code}; RET implicit %r");
    let function = function(&body.replace("(T)", &format!("(s{width})")));
    let (mut program, mut rng) = (Program::new(&function, &Generic), Rng::with_seed(width.into()));
    program.mode_mut().bfloat = bfloat;
    for _ in 0..SAMPLES {
        let operands = [(); 3].map(|()| draw(&mut rng, width));
        let Some(result) =
            program.run(&inputs(&operands), Settings::default()).outputs.pop().map(|it| it.value)
        else {
            assert!(expected(operands).is_none(), "{code} stops on {operands:x?}");
            continue;
        };
        let actual = result.bits().to_int().filter(|_| result.is_known()).map(|bits| bits.low_u128());
        let expected = expected(operands).map(|value| value & u128::MAX >> (128 - result.width()));
        assert_eq!(actual, expected, "{code} at {width} bits on {operands:x?}");
    }
}

macro_rules! integers {
    ($($test:ident $u:ident $i:ident;)+) => {$(
        #[test]
        fn $test() {
            let amount = |b: $u| u32::try_from(b).ok().filter(|&b| b < $u::BITS);
            let unsigned = |code: &str, f: &dyn Fn($u, $u) -> Option<$u>| {
                let code = if code.contains('%') { code.to_owned() } else { format!("%r:_(T) = {code} %a, %b") };
                check($u::BITS, false, &code, |[a, b, _]| f(a as $u, b as $u).map(|r| r as u128));
            };
            let signed = |code: &str, f: &dyn Fn($i, $i) -> Option<$i>| unsigned(code, &|a, b| f(a as $i, b as $i).map(|r| r as $u));
            unsigned("G_ADD", &|a, b| Some(a.wrapping_add(b)));
            unsigned("G_SUB", &|a, b| Some(a.wrapping_sub(b)));
            unsigned("G_MUL", &|a, b| Some(a.wrapping_mul(b)));
            unsigned("nuw G_ADD", &$u::checked_add);
            unsigned("nuw G_SUB", &$u::checked_sub);
            unsigned("nuw G_MUL", &$u::checked_mul);
            signed("nsw G_ADD", &$i::checked_add);
            signed("nsw G_SUB", &$i::checked_sub);
            signed("nsw G_MUL", &$i::checked_mul);
            unsigned("G_UDIV", &$u::checked_div);
            unsigned("G_UREM", &$u::checked_rem);
            signed("G_SDIV", &$i::checked_div);
            signed("G_SREM", &$i::checked_rem);
            unsigned("exact G_UDIV", &|a, b| a.checked_div(b).filter(|q| q * b == a));
            unsigned("disjoint G_OR", &|a, b| (a & b == 0).then_some(a | b));
            unsigned("G_SHL", &|a, b| Some(a << amount(b)?));
            unsigned("G_LSHR", &|a, b| Some(a >> amount(b)?));
            signed("G_ASHR", &|a, b| Some(a >> amount(b as $u)?));
            unsigned("nuw G_SHL", &|a, b| a.checked_mul(1 << amount(b)?));
            unsigned("exact G_LSHR", &|a, b| amount(b).filter(|&b| b <= a.trailing_zeros()).map(|b| a >> b));
            unsigned("G_USHLSAT", &|a, b| Some(a.saturating_mul(1 << amount(b)?)));
            unsigned("G_ROTL", &|a, b| Some(a.rotate_left(b as u32)));
            unsigned("G_ROTR", &|a, b| Some(a.rotate_right(b as u32)));
            unsigned("G_UADDSAT", &|a, b| Some(a.saturating_add(b)));
            unsigned("G_USUBSAT", &|a, b| Some(a.saturating_sub(b)));
            signed("G_SADDSAT", &|a, b| Some(a.saturating_add(b)));
            signed("G_SSUBSAT", &|a, b| Some(a.saturating_sub(b)));
            unsigned("G_UMIN", &|a, b| Some(a.min(b)));
            signed("G_SMAX", &|a, b| Some(a.max(b)));
            unsigned("G_ABDU", &|a, b| Some(a.abs_diff(b)));
            signed("G_ABDS", &|a, b| Some(a.abs_diff(b) as $i));
            unsigned("G_UAVGFLOOR", &|a, b| Some(a.midpoint(b)));
            unsigned("G_UMULH", &|a, b| Some(a.carrying_mul(b, 0).1));
            signed("G_SCMP", &|a, b| Some(a.cmp(&b) as $i));
            signed("%r:_(T) = G_ABS %a", &|a, _| Some(a.wrapping_abs()));
            unsigned("%r:_(T) = G_CTLZ %a", &|a, _| Some(a.leading_zeros() as $u));
            unsigned("%r:_(T) = G_CTTZ_ZERO_UNDEF %a", &|a, _| (a != 0).then_some(a.trailing_zeros() as $u));
            unsigned("%r:_(T) = G_CTPOP %a", &|a, _| Some(a.count_ones() as $u));
            unsigned("%r:_(T) = G_BITREVERSE %a", &|a, _| Some(a.reverse_bits()));
            unsigned("%r:_(T) = G_BSWAP %a", &|a, _| Some(a.swap_bytes()));
            signed("%r:_(s1) = G_ICMP intpred(sle), %a, %b", &|a, b| Some((a <= b).into()));
            signed("%v:_(T), %r:_(s1) = G_SMULO %a, %b", &|a, b| Some(a.overflowing_mul(b).1.into()));
            let with_carry = |opcode: &str, f: &dyn Fn($u, $u, bool) -> ($u, bool)| {
                let code = format!("%in:_(s1) = G_TRUNC %c; %v:_(T), %r:_(s1) = {opcode} %a, %b, %in");
                check($u::BITS, false, &code, |[a, b, c]| Some(f(a as $u, b as $u, c & 1 == 1).1.into()));
            };
            with_carry("G_UADDE", &$u::carrying_add);
            with_carry("G_USUBE", &$u::borrowing_sub);
            check($u::BITS, false, "%r:_(s32) = G_SITOFP %a", |[a, ..]| Some((a as $i as f32).to_bits().into()));
            check($u::BITS, false, "%r:_(s64) = G_UITOFP %a", |[a, ..]| Some((a as f64).to_bits().into()));
        }
    )+};
}

integers! {
    integers_of_16_bits u16 i16;
    integers_of_32_bits u32 i32;
    integers_of_64_bits u64 i64;
    integers_of_128_bits u128 i128;
}

macro_rules! floats {
    ($($test:ident $f:ident $width:literal;)+) => {$(
        #[test]
        fn $test() {
            let float = |bits: u128| $f::from_bits(bits as _);
            // A NaN's payload is open.
            let float_op = |code: &str, f: &dyn Fn($f, $f, $f) -> $f| {
                check($width, false, &format!("%r:_(T) = {code}"), |[a, b, c]| {
                    Some(f(float(a), float(b), float(c))).filter(|r| !r.is_nan()).map(|r| r.to_bits().into())
                })
            };
            float_op("G_FADD %a, %b", &|a, b, _| a + b);
            float_op("G_FSUB %a, %b", &|a, b, _| a - b);
            float_op("G_FMUL %a, %b", &|a, b, _| a * b);
            float_op("G_FDIV %a, %b", &|a, b, _| a / b);
            float_op("G_FREM %a, %b", &|a, b, _| a % b);
            float_op("G_FMA %a, %b, %c", &$f::mul_add);
            float_op("G_FMAD %a, %b, %c", &|a, b, c| a * b + c);
            float_op("G_FSQRT %a", &|a, _, _| a.sqrt());
            float_op("G_FFLOOR %a", &|a, _, _| a.floor());
            float_op("G_INTRINSIC_ROUND %a", &|a, _, _| a.round());
            check($width, false, "%r:_(s1) = G_FCMP floatpred(ole), %a, %b", |[a, b, _]| Some((float(a) <= float(b)).into()));
            check($width, false, "%r:_(s16) = G_FPTOSI_SAT %a", |[a, ..]| Some(float(a) as i16 as u128));
            check($width, false, "%r:_(s128) = G_FPTOUI_SAT %a", |[a, ..]| Some(float(a) as u128));
        }
    )+};
}

floats! {
    floats_of_32_bits f32 32;
    floats_of_64_bits f64 64;
}

fn narrow_floats<F: Float + FloatConvert<Double>>(format: FloatFormat)
where
    Double: FloatConvert<F>,
{
    let bits = |float: F| (!float.is_nan()).then(|| float.to_bits());
    let float_op = |code: &str, f: &dyn Fn([F; 3]) -> F| {
        check(16, format == FloatFormat::BFloat, &format!("%r:_(T) = {code}"), |operands| {
            bits(f(operands.map(F::from_bits)))
        });
    };
    float_op("G_FADD %a, %b", &|[a, b, _]| (a + b).value);
    float_op("G_FMUL %a, %b", &|[a, b, _]| (a * b).value);
    float_op("G_FDIV %a, %b", &|[a, b, _]| (a / b).value);
    float_op("G_FMA %a, %b, %c", &|[a, b, c]| a.mul_add(b, c).value);
    // Every number, and the tie above it with its two neighbours.
    for encoding in 0..format.encode(f64::INFINITY) {
        let value = format.decode(encoding);
        assert_eq!(
            u128::from(value.to_bits()),
            F::from_bits(encoding.into()).convert(&mut false).value.to_bits()
        );
        let tie = value + format.ulp(value) / 2.0;
        for near in [-value, tie.next_down(), tie, tie.next_up()] {
            let expected: F = Double::from_bits(near.to_bits().into()).convert(&mut false).value;
            assert_eq!(u128::from(format.encode(near)), expected.to_bits(), "{near:e}");
        }
    }
}

#[test]
fn halves() {
    narrow_floats::<Half>(FloatFormat::Half);
}

#[test]
fn bfloats() {
    narrow_floats::<BFloat>(FloatFormat::BFloat);
}
