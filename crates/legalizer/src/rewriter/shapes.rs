//! Types that divide, or are divided by, two others. Each keeps the element of its first
//! argument where it can.

use gisel_mir::Type;

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn lcm(a: u32, b: u32) -> u32 {
    (a / gcd(a, b).max(1)).saturating_mul(b)
}

/// The largest piece into which both types can be unmerged.
pub(crate) fn common_piece(ty: Type, other: Type) -> Type {
    if ty.bits() == other.bits() {
        return ty;
    }
    if ty.is_vector() && other.is_vector() {
        let bits = gcd(ty.bits(), other.bits());
        return if bits < ty.element_bits() {
            Type::scalar(bits)
        } else {
            ty.with_lanes(bits / ty.element_bits())
        };
    }
    if ty.element_bits() == other.element_bits() {
        return ty.element();
    }
    Type::integer(gcd(ty.element_bits(), other.element_bits()))
}

/// The smallest whole that can be merged from either type.
pub(crate) fn common_whole(ty: Type, other: Type) -> Type {
    match lcm(ty.bits(), other.bits()) {
        _ if ty.bits() == other.bits() => ty,
        bits if ty.is_vector() || other.is_vector() => ty.with_lanes(bits / ty.element_bits().max(1)),
        bits if bits == ty.bits() => ty,
        bits if bits == other.bits() => other,
        bits => Type::scalar(bits),
    }
}

/// Whether `whole` is a whole number of `part`s.
pub(crate) fn is_multiple_of(whole: Type, part: Type) -> bool {
    common_whole(whole, part).matches(whole)
}
