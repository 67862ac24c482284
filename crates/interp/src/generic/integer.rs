//! Integer arithmetic, logic and comparison.

use gisel_mir::op::*;
use gisel_mir::{Flags, Opcode, Predicate};

use crate::{Bits, Element, Execution, Operation, Spread, Stop, UndefinedBehaviour, Value};

/// How an operation reads its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

use Sign::{Signed, Unsigned};

type Binary = fn(&Bits, &Bits) -> Bits;

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_ADD => wrapping(Spread::Carried, Bits::add),
        G_SUB => wrapping(Spread::Carried, Bits::sub),
        G_MUL => wrapping(Spread::Upward, Bits::mul),
        G_CLMUL => binary(|a, b| {
            let row = |index: u32| a.shl(&a.like(index.into())).and(&b.bit(index).fill(a.width()));
            (0..a.width()).fold(a.like(0), |sum, index| sum.xor(&row(index)))
        }),
        G_UMULH => widened(Unsigned, |a, b, width| a.mul(b).extract(width, width)),
        G_SMULH => widened(Signed, |a, b, width| a.mul(b).extract(width, width)),
        G_ABDU => widened(Unsigned, |a, b, width| a.sub(b).abs().zext(width)),
        G_ABDS => widened(Signed, |a, b, width| a.sub(b).abs().zext(width)),
        G_UAVGFLOOR => widened(Unsigned, |a, b, width| a.add(b).extract(1, width)),
        G_SAVGFLOOR => widened(Signed, |a, b, width| a.add(b).extract(1, width)),
        G_UAVGCEIL => widened(Unsigned, |a, b, width| a.add(b).add(&a.like(1)).extract(1, width)),
        G_SAVGCEIL => widened(Signed, |a, b, width| a.add(b).add(&a.like(1)).extract(1, width)),
        G_UADDSAT => widened(Unsigned, |a, b, width| Unsigned.saturate(&a.add(b), width)),
        G_SADDSAT => widened(Signed, |a, b, width| Signed.saturate(&a.add(b), width)),
        G_USUBSAT => widened(Unsigned, |a, b, width| Unsigned.saturate(&a.sub(b), width)),
        G_SSUBSAT => widened(Signed, |a, b, width| Signed.saturate(&a.sub(b), width)),
        G_TRUNC_SSAT_S => whole(|e| Signed.saturate(&e.arg(0), e.width())),
        G_TRUNC_SSAT_U => whole(|e| Unsigned.saturate(&e.arg(0), e.width())),
        G_TRUNC_USAT_U => whole(|e| Unsigned.saturate(&e.arg(0).concat(&false.into()), e.width())),

        G_UADDO => overflowing(Unsigned, Bits::add),
        G_SADDO => overflowing(Signed, Bits::add),
        G_USUBO => overflowing(Unsigned, Bits::sub),
        G_SSUBO => overflowing(Signed, Bits::sub),
        G_UMULO => overflowing(Unsigned, Bits::mul),
        G_SMULO => overflowing(Signed, Bits::mul),
        G_UADDE => carrying(Unsigned, Bits::add),
        G_SADDE => carrying(Signed, Bits::add),
        G_USUBE => carrying(Unsigned, Bits::sub),
        G_SSUBE => carrying(Signed, Bits::sub),

        G_UDIV => whole(|e| divide(e, Unsigned).0).requiring(|step| can_divide(step, Unsigned)),
        G_SDIV => whole(|e| divide(e, Signed).0).requiring(|step| can_divide(step, Signed)),
        G_UREM => whole(|e| divide(e, Unsigned).1).requiring(|step| can_divide(step, Unsigned)),
        G_SREM => whole(|e| divide(e, Signed).1).requiring(|step| can_divide(step, Signed)),
        G_UDIVREM => divide_both(Unsigned).requiring(|step| can_divide(step, Unsigned)),
        G_SDIVREM => divide_both(Signed).requiring(|step| can_divide(step, Signed)),

        G_AND => Operation::integer(Spread::Bitwise, |e| e.arg(0).and(&e.arg(1))),
        G_XOR => Operation::integer(Spread::Bitwise, |e| e.arg(0).xor(&e.arg(1))),
        G_OR => Operation::integer(Spread::Bitwise, |e| {
            let [a, b] = e.args();
            e.check_flag(Flags::DISJOINT, || a.and(&b).any());
            a.or(&b)
        }),

        G_SHL => Operation::integer(Spread::Moved(1), |e| {
            let (value, amount) = shift_operands(e);
            let shifted = value.shl(&amount);
            e.check_flag(Flags::NUW, || shifted.lshr(&amount).differs(&value));
            e.check_flag(Flags::NSW, || shifted.ashr(&amount).differs(&value));
            shifted
        }),
        G_LSHR => shift_right(Bits::lshr),
        G_ASHR => shift_right(Bits::ashr),
        G_USHLSAT => shift_saturating(Unsigned),
        G_SSHLSAT => shift_saturating(Signed),
        G_FSHL => Operation::integer(Spread::Moved(2), |e| funnel(e.args(), true)),
        G_FSHR => Operation::integer(Spread::Moved(2), |e| funnel(e.args(), false)),
        G_ROTL => Operation::integer(Spread::Moved(1), |e| funnel([e.arg(0), e.arg(0), e.arg(1)], true)),
        G_ROTR => Operation::integer(Spread::Moved(1), |e| funnel([e.arg(0), e.arg(0), e.arg(1)], false)),
        G_UBFX => bit_field(Bits::lshr),
        G_SBFX => bit_field(Bits::ashr),
        G_SEXT_INREG => Operation::integer(Spread::Moved(1), |e| low_bits(e).sext(e.width())),
        G_BSWAP => Operation::integer(Spread::Moved(1), |e| e.arg(0).reverse(8)),
        G_BITREVERSE => Operation::integer(Spread::Moved(1), |e| e.arg(0).reverse(1)),

        G_CTPOP => whole(|e| e.arg(0).count_ones().zext(e.width())),
        G_CTLZ => whole(|e| e.arg(0).leading_zeros().zext(e.width())),
        G_CTTZ => whole(|e| e.arg(0).trailing_zeros().zext(e.width())),
        // Counts the bits after the sign bit that equal it.
        G_CTLS => whole(|e| {
            let value = e.arg(0);
            let unlike_sign = value.xor(&value.sign().fill(value.width()));
            unlike_sign.leading_zeros().sub(&Bits::new(32, 1)).zext(e.width())
        }),
        G_CTLZ_ZERO_UNDEF => count_in_nonzero(Bits::leading_zeros),
        G_CTTZ_ZERO_UNDEF => count_in_nonzero(Bits::trailing_zeros),

        G_ABS => whole(|e| e.arg(0).abs()),
        G_UMIN => binary(|a, b| a.ult(b).select(a, b)),
        G_UMAX => binary(|a, b| b.ult(a).select(a, b)),
        G_SMIN => binary(|a, b| a.slt(b).select(a, b)),
        G_SMAX => binary(|a, b| b.slt(a).select(a, b)),
        G_UCMP => three_way(Bits::ult),
        G_SCMP => three_way(Bits::slt),
        G_ICMP => whole(|e| {
            let [a, b] = e.args();
            e.check_flag(Flags::SAMESIGN, || a.sign().xor(&b.sign()));
            compare(e.predicate(), &a, &b).zext(e.width())
        }),

        G_PTR_ADD => Operation::integer(Spread::Upward, |e| {
            let (base, offset) = (e.arg(0), e.arg(1).sext(e.width()));
            e.check_flag(Flags::NUW, || base.add(&offset).ult(&base));
            e.check_flag(Flags::NUSW | Flags::INBOUNDS, || base.add(&offset).ult(&base).xor(&offset.sign()));
            base.add(&offset)
        }),
        // The mask of a fat pointer covers only its offset. Any other is zero-extended.
        G_PTRMASK => whole(|e| {
            let [pointer, mask] = e.args();
            pointer.and(&if e.width() > 64 { mask.not().zext(e.width()).not() } else { mask.zext(e.width()) })
        }),
        G_ASSERT_ZEXT => assertion(|e| low_bits(e).zext(e.width())),
        G_ASSERT_SEXT => assertion(|e| low_bits(e).sext(e.width())),
        G_ASSERT_ALIGN => assertion(|e| e.arg(0).and(&e.arg(1).neg().sext(e.width()))),
        _ => return None,
    })
}

impl Sign {
    pub fn extend(self, value: &Bits, width: u32) -> Bits {
        if self == Signed { value.sext(width) } else { value.zext(width) }
    }

    /// Whether the signed number `exact` lies outside what `width` bits hold.
    pub fn overflows(self, exact: &Bits, width: u32) -> Bits {
        self.extend(&exact.zext(width), exact.width()).differs(exact)
    }

    /// The least value if the condition `least` holds, and otherwise the greatest.
    fn extreme(self, least: &Bits, width: u32) -> Bits {
        let minimum = if self == Signed { Bits::sign_bit(width) } else { Bits::zero(width) };
        least.select(&minimum, &minimum.not())
    }

    pub fn saturate(self, exact: &Bits, width: u32) -> Bits {
        self.overflows(exact, width).select(&self.extreme(&exact.sign(), width), &exact.zext(width))
    }

    /// `f` at a width at which no sum, difference or product wraps.
    fn exactly(self, f: impl Fn(&Bits, &Bits) -> Bits, a: &Bits, b: &Bits) -> Bits {
        let width = (2 * a.width()).max(a.width() + 2);
        f(&self.extend(a, width), &self.extend(b, width))
    }
}

fn whole(f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
    Operation::integer(Spread::All, f)
}

fn binary(f: Binary) -> Operation {
    whole(move |e| f(&e.arg(0), &e.arg(1)))
}

fn wrapping(spread: Spread, f: Binary) -> Operation {
    Operation::integer(spread, move |e| {
        let [a, b] = e.args();
        e.check_flag(Flags::NUW, || Unsigned.overflows(&Unsigned.exactly(f, &a, &b), a.width()));
        e.check_flag(Flags::NSW, || Signed.overflows(&Signed.exactly(f, &a, &b), a.width()));
        f(&a, &b)
    })
}

fn widened(sign: Sign, f: fn(&Bits, &Bits, u32) -> Bits) -> Operation {
    whole(move |e| {
        let [a, b] = e.args();
        sign.exactly(|x, y| f(x, y, a.width()), &a, &b)
    })
}

fn overflowing(sign: Sign, f: Binary) -> Operation {
    Operation::integer(Spread::Upward, move |e| {
        let [a, b] = e.args();
        e.set_second(sign.overflows(&sign.exactly(f, &a, &b), a.width()));
        f(&a, &b)
    })
}

fn carrying(sign: Sign, f: Binary) -> Operation {
    Operation::integer(Spread::Upward, move |e| {
        let [a, b, carry] = e.args();
        let with_carry = |a: &Bits, b: &Bits| f(&f(a, b), &carry.bit(0).zext(a.width()));
        e.set_second(sign.overflows(&sign.exactly(with_carry, &a, &b), a.width()));
        with_carry(&a, &b)
    })
}

/// A divisor that may be zero, in any element, is undefined behaviour. So is signed overflow.
pub(super) fn can_divide(step: &mut Execution, sign: Sign) -> Result<(), Stop> {
    let ty = step.arg_type(0);
    if step.arg(0)?.width() != ty.bits() || step.arg(1)?.width() != ty.bits() {
        return Err(step.malformed());
    }
    for (a, b) in step.arg(0)?.elements(ty).iter().zip(&step.arg(1)?.elements(ty)) {
        let may_be = |value: &Value, number: Bits| {
            value.bits().xor(&number).and(&value.unknown().not()).any().not().or(&value.poison_bits().any())
        };
        step.undefined_if(&may_be(b, Bits::zero(b.width())), UndefinedBehaviour::ZeroDivisor)?;
        if sign == Signed {
            let overflows = may_be(a, Bits::sign_bit(a.width())).and(&may_be(b, Bits::ones(b.width())));
            step.undefined_if(&overflows, UndefinedBehaviour::DivisionOverflow)?;
        }
    }
    Ok(())
}

fn divide(e: &mut Element, sign: Sign) -> (Bits, Bits) {
    let [a, b] = e.args();
    let (quotient, remainder) = match sign {
        Unsigned => (a.udiv(&b), a.urem(&b)),
        Signed => {
            let (x, y) = (a.abs(), b.abs());
            (x.udiv(&y).negate_if(&a.sign().xor(&b.sign())), x.urem(&y).negate_if(&a.sign()))
        }
    };
    e.check_flag(Flags::EXACT, || remainder.any());
    (quotient, remainder)
}

fn divide_both(sign: Sign) -> Operation {
    whole(move |e| {
        let (quotient, remainder) = divide(e, sign);
        e.set_second(remainder);
        quotient
    })
}

fn shift_operands(e: &mut Element) -> (Bits, Bits) {
    let [value, amount] = e.args();
    e.poison_if(amount.is_below(value.width().into()).not());
    (value, amount.zext(e.width()))
}

fn shift_right(shift: Binary) -> Operation {
    Operation::integer(Spread::Moved(1), move |e| {
        let (value, amount) = shift_operands(e);
        let shifted = shift(&value, &amount);
        e.check_flag(Flags::EXACT, || shifted.shl(&amount).differs(&value));
        shifted
    })
}

fn shift_saturating(sign: Sign) -> Operation {
    whole(move |e| {
        let (value, amount) = shift_operands(e);
        let width = 2 * value.width();
        sign.saturate(&sign.extend(&value, width).shl(&amount.zext(width)), value.width())
    })
}

fn funnel([high, low, amount]: [Bits; 3], left: bool) -> Bits {
    let (width, amount) = (high.width(), amount.zext(amount.width().max(32)));
    let (pair, amount) = (low.concat(&high), amount.urem(&amount.like(width.into())).zext(2 * width));
    if left { pair.shl(&amount).extract(width, width) } else { pair.lshr(&amount).extract(0, width) }
}

fn bit_field(shift_down: Binary) -> Operation {
    Operation::integer(Spread::Moved(1), move |e| {
        let [value, offset, size] = e.args();
        let width = value.width();
        let end = Unsigned.exactly(Bits::add, &offset, &size);
        e.poison_if(end.is_below(u64::from(width) + 1).not());
        let all = value.like(width.into());
        let field = shift_down(&value.shl(&all.sub(&end.zext(width))), &all.sub(&size.zext(width)));
        size.any().select(&field, &value.like(0))
    })
}

/// As many low bits of the first argument as the second says.
fn low_bits(e: &mut Element) -> Bits {
    let count = e.number(1).max(1).unsigned_abs();
    e.arg(0).zext(count.min(e.width()))
}

fn count_in_nonzero(count: fn(&Bits) -> Bits) -> Operation {
    whole(move |e| {
        let value = e.arg(0);
        e.poison_if(value.any().not());
        count(&value).zext(e.width())
    })
}

fn three_way(is_less: Binary) -> Operation {
    whole(move |e| {
        let [a, b] = e.args();
        is_less(&b, &a).zext(e.width()).sub(&is_less(&a, &b).zext(e.width()))
    })
}

fn compare(predicate: Predicate, a: &Bits, b: &Bits) -> Bits {
    let is_less = if predicate.is_signed() { Bits::slt } else { Bits::ult };
    match predicate.unsigned() {
        Predicate::Ult => is_less(a, b),
        Predicate::Ugt => is_less(b, a),
        Predicate::Uge => is_less(a, b).not(),
        Predicate::Ule => is_less(b, a).not(),
        Predicate::Ne => a.differs(b),
        _ => a.equals(b),
    }
}

/// A `G_ASSERT_*`. It passes its operand on, but gives poison if `normal_form` would change it.
fn assertion(normal_form: fn(&mut Element) -> Bits) -> Operation {
    whole(move |e| {
        let (value, expected) = (e.arg(0), normal_form(e));
        e.poison_if(value.differs(&expected));
        expected
    })
}
