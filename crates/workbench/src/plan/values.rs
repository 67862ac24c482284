//! The values that are worth trying for an operand, given the numbers that a rule compares with.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Type};
use gisel_rules::Query;
use indexmap::IndexSet;

use crate::source::Source;
use crate::variant::NOISE;

/// Up to how many values of an immediate are all tried.
const MOST_IMMEDIATES: u32 = 64;

/// A few constants, for an expansion in Rust, whose questions cannot be seen.
pub fn few_constants(ty: Type) -> Vec<Source> {
    let bits = i128::from(ty.element_bits());
    integers(ty, [1, 0, -1, 3, bits / 2, bits - 1, bits].map(|it| ApInt::from_signed(ty.element_bits(), it)))
}

/// Small numbers, the ends of the range, powers of two with their neighbours, and those of `numbers`.
pub fn constants(ty: Type, numbers: &[i128]) -> Vec<Source> {
    let bits = ty.element_bits();
    let (half, of) = (bits / 2, |value: i128| ApInt::from_signed(bits, value));
    let beside = |value: ApInt| [&value - &of(1), &value + &of(1), &of(0) - &value, value];
    let small = [1, 0, -1, 2, 3, 4, 5, 6, 7, 8, 10, 12, -2, -3, -4, -7, 100].map(of);
    let sizes = [bits, half].map(i128::from).into_iter().chain(numbers.iter().copied()).map(of);
    let exponents =
        numbers.iter().filter_map(|&it| u32::try_from(it).ok()).chain([8, half, bits.max(2) - 2, bits - 1]);
    let powers = exponents.filter(|&it| it < bits).map(|it| of(1).shl(it));
    let odd =
        [ApInt::new(bits, NOISE), ApInt::new(bits, NOISE).lshr(half), ApInt::new(bits, NOISE).shl(half)];
    let mut sources = integers(ty, small.into_iter().chain(sizes.chain(powers).flat_map(beside)).chain(odd));
    sources.extend([0, 1].map(|first| Source::Rising(of(first))).into_iter().filter(|_| ty.is_vector()));
    sources
}

fn integers(ty: Type, values: impl IntoIterator<Item = ApInt>) -> Vec<Source> {
    let values = values.into_iter().filter(|_| !ty.has_float_kind());
    IndexSet::<_>::from_iter(values.map(Source::Int)).into_iter().collect()
}

pub fn floats(numbers: &[i128]) -> Vec<Source> {
    let usual = [1.0, -1.0, 0.0, -0.0, 2.0, 0.5, 0.1, -3.0, 1e-7, 1e-40, 1e-310, f64::INFINITY, f64::NAN];
    usual.into_iter().chain(numbers.iter().map(|&it| it as f64)).map(Source::float).collect()
}

/// The values that make the answer to `fact` differ. Facts other than the engine's own may ask about anything.
pub fn for_fact(fact: &str, ty: Type, is_float: bool, numbers: &[i128]) -> Vec<Source> {
    let bits = ty.element_bits();
    let asked = numbers.iter().filter_map(|&it| u32::try_from(it).ok().filter(|&it| it <= bits));
    let counts = asked.flat_map(|it| [it, it + 1, it.saturating_sub(1)]).chain([1, 2, bits / 2, bits - 1]);
    let counts = IndexSet::<u32>::from_iter(counts.filter(|count| (1..bits).contains(count))).into_iter();
    let with = |opcode, value: u32| Source::With(opcode, ApInt::new(bits, value.into()));
    let masked = |opcode, mask| Source::With(opcode, mask);
    let known: Vec<Source> = match fact {
        "constantValue" => return constants(ty, numbers),
        "knownLeadingZeros" => counts
            .flat_map(|it| {
                [
                    masked(G_AND, ApInt::low_ones(bits, bits - it)),
                    with(G_LSHR, it),
                    Source::Extended(G_ZEXT, bits - it),
                ]
            })
            .collect(),
        "knownTrailingZeros" => counts
            .flat_map(|it| [masked(G_AND, ApInt::high_ones(bits, bits - it)), with(G_SHL, it)])
            .collect(),
        "knownSignBits" => counts
            .flat_map(|it| {
                let field = bits - it;
                [
                    with(G_ASHR, it),
                    Source::Extended(G_SEXT, field),
                    with(G_SEXT_INREG, field),
                    masked(G_OR, ApInt::high_ones(bits, it)),
                ]
            })
            .collect(),
        _ if is_float => {
            let through = [G_FNEG, G_FABS, G_FSQRT, G_FADD, G_FCANONICALIZE]
                .map(|it| Source::Through(it, Flags::empty()));
            let others = [Source::Through(G_FADD, Flags::NNAN), Source::Extended(G_FPEXT, bits.div_ceil(2))];
            return [floats(numbers), through.into(), others.into()].concat();
        }
        _ if ty.is_pointer() => vec![Source::Stack],
        _ => return constants(ty, numbers),
    };
    let known = known.into_iter().filter(|source| *source == Source::Stack || !ty.has_pointers());
    known.chain(few_constants(ty)).collect()
}

/// The values for the source at `place`, which is no register and whose typical value is `typical`.
pub fn immediates(query: &Query, place: usize, typical: &Source, numbers: &[i128]) -> Vec<Source> {
    let [first, second, _] = query.types;
    let asked = numbers.iter().filter_map(|&it| i64::try_from(it).ok());
    let asked = asked.flat_map(|it| [it, it.saturating_add(1), it.saturating_sub(1)]);
    let up_to = |last: u32| {
        let step = (last / MOST_IMMEDIATES + 1).next_power_of_two() as usize;
        (0..=last).step_by(step).chain([1, last.max(1) - 1, last]).map(i64::from).collect()
    };
    let plain: Vec<i64> = match (typical, query.opcode) {
        (Source::Int(_), _) => return constants(first.element(), numbers),
        (Source::Float(_), _) => return floats(numbers),
        (Source::ShuffleMask(_), _) => return shuffle_masks(first.lanes(), second.lanes()),
        (_, G_SEXT_INREG | G_ASSERT_SEXT | G_ASSERT_ZEXT) => up_to(first.element_bits()),
        (_, G_SMULFIX | G_UMULFIX | G_SMULFIXSAT | G_UMULFIXSAT) => up_to(first.element_bits() - 1),
        (_, G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT | G_UDIVFIXSAT) => up_to(first.element_bits() - 1),
        (_, G_EXTRACT | G_INSERT) => up_to(first.bits().abs_diff(second.bits())),
        (_, G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR) => up_to(first.lanes().abs_diff(second.lanes())),
        (_, G_IS_FPCLASS) => class_masks(),
        // These are codes, of which few mean anything.
        (_, G_FENCE) => return (if place == 0 { 5..8 } else { 0..2 }).map(Source::Imm).collect(),
        (_, G_DYN_STACKALLOC | G_VAARG) => return [1, 16, 64].map(Source::Imm).into(),
        (Source::Imm(_), opcode) if opcode.is_intrinsic() || !opcode.is_builtin() => vec![1, 2, 3],
        _ => return Vec::new(),
    };
    IndexSet::<i64>::from_iter(plain.into_iter().chain(asked)).into_iter().map(Source::Imm).collect()
}

/// Each class, each with its opposite sign, the usual unions, and the complements of all those.
fn class_masks() -> Vec<i64> {
    let single = (0..10).map(|class| 1 << class);
    let both_signs = (2..6).map(|class| 1 << class | 1 << (11 - class));
    let masks = single.chain(both_signs).chain([0, 0x3, 0xf0, 0x3c, 0x3c0, 0x38, 0x1c0, 0x63, 0x155]);
    masks.flat_map(|mask| [mask, !mask & 0x3ff]).collect()
}

fn shuffle_masks(lanes: u32, sources: u32) -> Vec<Source> {
    let picks: [&dyn Fn(u32) -> Option<u32>; 6] = [
        &|lane| Some(lane),
        &|lane| Some(lane + sources),
        &|lane| Some(2 * sources * lanes - 1 - lane),
        &|_| Some(0),
        &|lane| Some(lane / 2 + lane % 2 * sources),
        &|lane| (lane % 2 == 1).then_some(lane + 1),
    ];
    let mask = |pick: &dyn Fn(u32) -> Option<u32>| {
        (0..lanes).map(|lane| Some(pick(lane)? % (2 * sources))).collect()
    };
    picks.into_iter().map(|pick| Source::ShuffleMask(mask(pick))).collect()
}
