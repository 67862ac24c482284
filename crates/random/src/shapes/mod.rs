//! The operands and results of each family of operations.
//!
//! A shape gets the chain's value `x`. If the opcode cannot take that type, as when G_TRUNC meets an
//! s1, the shape takes another operand instead.

pub(crate) mod arithmetic;
pub(crate) mod casts;
pub(crate) mod control;
pub(crate) mod memory;
pub(crate) mod resources;
pub(crate) mod vectors;

use gisel_mir::Type;

use crate::builder::{Builder, Value};
use crate::types::Domain;

/// `x` if its type passes `test`, and otherwise an operand of `domain` whose type does.
pub(crate) fn suitable(b: &mut Builder, x: Value, domain: Domain, test: impl Fn(Type) -> bool) -> Value {
    if test(x.ty) {
        return x;
    }
    let ty = std::iter::repeat_with(|| b.pick(domain)).find(|&ty| test(ty));
    b.operand(ty.expect("the series is endless"))
}

/// `x` and `count - 1` more operands of its type, in any order.
fn peers(b: &mut Builder, x: Value, count: u32) -> String {
    let mut values: Vec<Value> =
        (0..count).map(|index| if index == 0 { x } else { b.operand(x.ty) }).collect();
    b.rng.shuffle(&mut values);
    crate::builder::list(values)
}
