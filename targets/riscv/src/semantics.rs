//! What RISC-V's own generic opcodes compute.

use gisel_interp::{Bits, Element, Encoding, Operation, Semantics, Unavailable, Value};
use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Opcode, Type};

/// The meaning of the opcodes in `opcodes.rules`.
#[derive(Clone, Copy, Debug)]
pub struct Riscv;

impl Semantics for Riscv {
    fn operation(&self, name: &str) -> Option<Operation> {
        Some(match name {
            "G_SLLW" => on_low_words(G_SHL),
            "G_SRLW" => on_low_words(G_LSHR),
            "G_SRAW" => on_low_words(G_ASHR),
            "G_ROLW" => on_low_words(G_ROTL),
            "G_RORW" => on_low_words(G_ROTR),
            "G_DIVW" => divide_words(signed_quotient),
            "G_DIVUW" => divide_words(Bits::udiv),
            "G_REMUW" => divide_words(Bits::urem),
            "G_CLZW" => on_low_words(G_CTLZ),
            "G_CTZW" => on_low_words(G_CTTZ),
            "G_CLSW" => on_low_words(G_CTLS),
            "G_BREV8" => Operation::lane(|step| {
                let (x, ty) = (step.arg(0)?.clone(), step.result_type(0));
                let reversed = step.apply(G_BITREVERSE, ty, &[&x])?;
                let within_bytes = step.apply(G_BSWAP, ty, &[&reversed])?;
                step.set(0, within_bytes)
            }),
            "G_FCVT_W_RV64" => to_word(i32::MIN.into(), i32::MAX.into()),
            "G_FCVT_WU_RV64" => to_word(0.0, u32::MAX.into()),
            "G_FCLASS" => Operation::float(class),
            _ => return None,
        })
    }

    fn lacks(&self, function: &Function, inst: Inst) -> Option<Unavailable> {
        let name = Some(function.opcode(inst).name()).filter(|name| name.starts_with("G_FCVT_"))?;
        let mode = function.sources(inst).last()?.as_imm()?;
        (!matches!(mode, 0..=4 | 7)).then_some(Unavailable::Form(name, "with this rounding mode"))
    }
}

/// `opcode` on the low 32 bits of each argument, sign-extended. A shift reads five bits of its amount.
fn on_low_words(opcode: Opcode) -> Operation {
    Operation::lane(move |step| {
        let word = |index| {
            let is_amount = index == 1 && matches!(opcode, G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR);
            Ok(step.arg(index)?.zext(if is_amount { 5 } else { 32 }).zext(32))
        };
        let words = (0..step.num_args()).map(word).collect::<Result<Vec<Value>, _>>()?;
        let result = step.apply(opcode, Type::S32, &Vec::from_iter(&words))?;
        step.set(0, result.sext(step.result_type(0).bits()))
    })
}

/// The hardware defines every division. By zero, the quotient is all ones and the remainder is the dividend.
fn divide_words(divide: fn(&Bits, &Bits) -> Bits) -> Operation {
    Operation::lane(move |step| {
        let both = step.arg(0)?.zext(32).concat(&step.arg(1)?.zext(32));
        let result = both.test(|both| divide(&both.extract(0, 32), &both.extract(32, 32)));
        step.set(0, result.sext(step.result_type(0).bits()))
    })
}

fn signed_quotient(a: &Bits, b: &Bits) -> Bits {
    let magnitude = a.negate_if(&a.sign()).udiv(&b.negate_if(&b.sign()));
    magnitude.negate_if(&a.sign().xor(&b.sign()).and(&b.any()))
}

/// A saturating conversion to 32 bits, sign-extended. The second argument is the `rm` field.
fn to_word(least: f64, greatest: f64) -> Operation {
    Operation::float(move |e| {
        let [x] = e.floats();
        let whole = match e.number(1) {
            1 => x.trunc(),
            2 => x.floor(),
            3 => x.ceil(),
            4 => x.round(),
            _ => x.round_ties_even(),
        };
        let clamped = if x.is_nan() { greatest } else { whole.clamp(least, greatest) };
        Bits::new(32, clamped as i64 as u32 as u64).sext(e.width())
    })
}

/// One bit for each class, from minus infinity up to plus infinity, and then the two kinds of NaN.
fn class(e: &mut Element) -> Bits {
    let (format, bits) = e.encoding(0);
    let x = format.decode(bits);
    let from_zero =
        u32::from(x != 0.0) + u32::from(x != 0.0 && !format.is_denormal(x)) + u32::from(x.is_infinite());
    let place = match () {
        () if x.is_nan() => 9 - u32::from(format.is_signalling(bits)),
        () if x.is_sign_negative() => 3 - from_zero,
        () => 4 + from_zero,
    };
    Bits::new(e.width(), 1 << place)
}
