//! Products and quotients of integers that have a binary point. The third argument says where.
//!
//! LLVM lets a target round either way. Its own expansions round down, and so does this model.

use gisel_mir::Opcode;
use gisel_mir::op::*;

use super::integer::Sign::{self, Signed, Unsigned};
use crate::{Bits, Element, Operation, Spread};

/// Gets the operands at a width at which nothing wraps, and the scale.
type Exact = fn(&mut Element, &Bits, &Bits, &Bits) -> Bits;

pub(super) fn operation(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        G_UMULFIX => fixed(Unsigned, product, false),
        G_SMULFIX => fixed(Signed, product, false),
        G_UMULFIXSAT => fixed(Unsigned, product, true),
        G_SMULFIXSAT => fixed(Signed, product, true),
        G_UDIVFIX => fixed(Unsigned, quotient, false),
        G_SDIVFIX => fixed(Signed, quotient, false),
        G_UDIVFIXSAT => fixed(Unsigned, quotient, true),
        G_SDIVFIXSAT => fixed(Signed, quotient, true),
        _ => return None,
    })
}

fn fixed(sign: Sign, exact: Exact, saturates: bool) -> Operation {
    Operation::integer(Spread::All, move |e| {
        let (width, scale) = (e.width(), e.number(2).unsigned_abs());
        let [a, b] = e.args().map(|operand| sign.extend(&operand, 2 * width + 2));
        e.poison_if((scale > width).into());
        let result = exact(e, &a, &b, &a.like(scale.min(width).into()));
        if !saturates {
            e.poison_if(sign.overflows(&result, width));
        }
        sign.saturate(&result, width)
    })
}

fn product(_: &mut Element, a: &Bits, b: &Bits, scale: &Bits) -> Bits {
    a.mul(b).ashr(scale)
}

fn quotient(e: &mut Element, a: &Bits, b: &Bits, scale: &Bits) -> Bits {
    e.poison_if(b.any().not());
    let (dividend, divisor, is_negative) = (a.abs().shl(scale), b.abs(), a.sign().xor(&b.sign()));
    let step_down = is_negative.and(&dividend.urem(&divisor).any());
    dividend.udiv(&divisor).negate_if(&is_negative).sub(&step_down.zext(a.width()))
}
