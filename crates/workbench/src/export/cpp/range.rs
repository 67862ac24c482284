//! The values that an integer can have, which decide the C++ type that computes it.

use gisel_rules::view::Binary;

/// The least and the greatest value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range(pub i128, pub i128);

impl Range {
    pub const ALL: Range = Range(i128::MIN, i128::MAX);
    pub const INT64: Range = Range(i64::MIN as i128, i64::MAX as i128);
    pub const INT32: Range = Range(-(i32::MAX as i128), i32::MAX as i128);
    pub const UINT32: Range = Range(0, u32::MAX as i128);
    /// What is the same in every C++ type, signed or not.
    pub const NATURAL: Range = Range(0, i32::MAX as i128);
    /// The bits, the lanes or the address space of a type.
    pub const SIZE: Range = Range(0, 1 << 24);

    pub fn is_in(self, other: Range) -> bool {
        other.0 <= self.0 && self.1 <= other.1
    }

    pub fn union(self, other: Range) -> Range {
        Range(self.0.min(other.0), self.1.max(other.1))
    }

    /// The part that lies in `other`, or else the nearest end of that.
    pub fn clamped(self, other: Range) -> Range {
        Range(self.0.clamp(other.0, other.1), self.1.clamp(other.0, other.1))
    }

    /// The results of an arithmetic `operator`. `None` if 128 bits may not hold them.
    pub fn apply(self, operator: Binary, right: Range) -> Option<Range> {
        let corners = |right: Range, compute: fn(i128, i128) -> Option<i128>| {
            let corner = |a, b| compute(a, b).map(|value| Range(value, value));
            let row = |a| Some(corner(a, right.0)?.union(corner(a, right.1)?));
            Some(row(self.0)?.union(row(self.1)?))
        };
        let magnitude = |range: Range| range.0.saturating_abs().max(range.1.saturating_abs());
        let amounts = right.clamped(Range(0, 127));
        match operator {
            Binary::Add => corners(right, i128::checked_add),
            Binary::Subtract => corners(right, i128::checked_sub),
            Binary::Multiply => corners(right, i128::checked_mul),
            Binary::ShiftLeft => corners(amounts, |a, b| a.checked_mul((b < 127).then(|| 1 << b)?)),
            Binary::ShiftRight => corners(amounts, |a, b| Some(a >> b)),
            Binary::Divide if right.0 >= 0 => corners(right.clamped(Range(1, i128::MAX)), i128::checked_div),
            Binary::Divide => Some(Range(!magnitude(self), magnitude(self))),
            Binary::Remainder => {
                let most = magnitude(right);
                Some(self.union(Range(0, 0)).clamped(Range(-most, most)))
            }
            Binary::BitAnd if self.0 >= 0 => Some(Range(0, self.1)),
            Binary::BitAnd if right.0 >= 0 => Some(Range(0, right.1)),
            _ => {
                let Range(least, most) = self.union(right);
                let ones = i128::MAX >> (most.max(!least).leading_zeros() - 1);
                Some(Range(if least < 0 { !ones } else { 0 }, ones))
            }
        }
    }

    /// The result of a comparison, if it is the same for all values.
    pub fn compare(self, operator: Binary, right: Range) -> Option<bool> {
        let settled = |always: bool, never: bool| (always || never).then_some(always);
        match operator {
            Binary::Less => settled(self.1 < right.0, self.0 >= right.1),
            Binary::LessEqual => settled(self.1 <= right.0, self.0 > right.1),
            Binary::Greater => right.compare(Binary::Less, self),
            Binary::GreaterEqual => right.compare(Binary::LessEqual, self),
            _ => settled(self.0 == self.1 && self == right, self.1 < right.0 || right.1 < self.0),
        }
    }
}

/// The result of an arithmetic `operator`, if it has one in 128 bits.
pub fn exactly(left: i128, operator: Binary, right: i128) -> Option<i128> {
    match operator {
        Binary::BitAnd => Some(left & right),
        Binary::BitOr => Some(left | right),
        Binary::BitXor => Some(left ^ right),
        Binary::Divide => left.checked_div(right),
        Binary::Remainder => left.checked_rem(right),
        _ => Range(left, left).apply(operator, Range(right, right)).map(|range| range.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_every_result() {
        use Binary::*;
        let ends = [i128::MIN, -(1 << 63), -9, -1, 0, 1, 2, 7, 64, 126, 1 << 63, i128::MAX];
        let spans = || (0..ends.len()).flat_map(|from| (from + 1..=ends.len()).map(move |to| from..to));
        let range = |values: &[i128]| Range(values[0], values[values.len() - 1]);
        for (lefts, rights) in spans().flat_map(|left| spans().map(move |right| (left.clone(), right))) {
            let (lefts, rights) = (&ends[lefts], &ends[rights]);
            for operator in [Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, ShiftRight] {
                let Some(results) = range(lefts).apply(operator, range(rights)) else { continue };
                for (&a, &b) in lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b))) {
                    let fits = |value| Range(value, value).is_in(results);
                    assert!(exactly(a, operator, b).is_none_or(fits), "{a} {operator} {b}: {results:?}");
                }
            }
        }
    }
}
