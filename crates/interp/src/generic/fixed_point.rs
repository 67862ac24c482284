//! Products and quotients of integers that have a binary point. The third argument says where.
//!
//! LLVM lets a target round either way. Its own expansions round down, and so does this model.

use gisel_mir::Opcode;
use gisel_mir::op::*;

use super::integer::Sign::{self, Signed, Unsigned};
use super::integer::can_divide;
use crate::{Bits, Operation, Spread};

/// Gets the operands at a width at which nothing wraps, and the scale.
type Exact = fn(&Bits, &Bits, &Bits) -> Bits;

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_UMULFIX => fixed(Unsigned, product, false),
        G_SMULFIX => fixed(Signed, product, false),
        G_UMULFIXSAT => fixed(Unsigned, product, true),
        G_SMULFIXSAT => fixed(Signed, product, true),
        G_UDIVFIX => dividing(Unsigned, false),
        G_SDIVFIX => dividing(Signed, false),
        G_UDIVFIXSAT => dividing(Unsigned, true),
        G_SDIVFIXSAT => dividing(Signed, true),
        _ => return None,
    })
}

/// Only the test for a zero divisor applies, which is all that an unsigned division has.
fn dividing(sign: Sign, saturates: bool) -> Operation {
    fixed(sign, quotient, saturates).requiring(|step| can_divide(step, Unsigned))
}

fn fixed(sign: Sign, exact: Exact, saturates: bool) -> Operation {
    Operation::integer(Spread::All, move |e| {
        let (width, scale) = (e.width(), e.number(2).unsigned_abs());
        let [a, b] = e.args().map(|operand| sign.extend(&operand, 2 * width + 2));
        e.poison_if((scale > width).into());
        let result = exact(&a, &b, &a.like(scale.min(width).into()));
        if !saturates {
            e.poison_if(sign.overflows(&result, width));
        }
        sign.saturate(&result, width)
    })
}

fn product(a: &Bits, b: &Bits, scale: &Bits) -> Bits {
    a.mul(b).ashr(scale)
}

fn quotient(a: &Bits, b: &Bits, scale: &Bits) -> Bits {
    let (dividend, divisor, is_negative) = (a.abs().shl(scale), b.abs(), a.sign().xor(&b.sign()));
    let step_down = is_negative.and(&dividend.urem(&divisor).any());
    dividend.udiv(&divisor).negate_if(&is_negative).sub(&step_down.zext(a.width()))
}
