//! The memory accesses that sweeps cover.

use gisel_mir::AtomicOrdering::{self, *};
use gisel_mir::op::*;
use gisel_mir::{Properties, Type};
use gisel_rules::{MemDesc, Query};

/// In bytes.
const ALIGNMENTS: [u32; 5] = [1, 2, 4, 8, 16];
/// The sizes in memory under a wider scalar.
const NARROW_SIZES: [u32; 5] = [1, 8, 16, 24, 32];

/// The query with each size and alignment of memory that suits its opcode. With the `thresholds` of a user's rules, it
/// also gets each ordering, and the sizes and alignments at and beside those numbers.
pub(crate) fn with_accesses(query: Query, thresholds: Option<&[u32]>) -> Vec<Query> {
    if !query.opcode.is(Properties::LOAD | Properties::STORE) {
        return vec![query];
    }
    let (value, numbers) = (query.types[0], thresholds.unwrap_or_default().iter());
    let access = |ty: Type, bytes: u32, ordering| {
        query.with_memory(MemDesc { ty, align_bits: 8 * u64::from(bytes), ordering })
    };
    let natural = |ty: Type| ty.bytes().next_power_of_two();
    let alignments = |most: u32| {
        let asked = numbers.clone().map(|bits| bits.div_ceil(8).next_power_of_two());
        let beside = asked.flat_map(|bytes| [bytes.div_ceil(2), bytes, 2 * bytes]);
        sorted(ALIGNMENTS.into_iter().filter(|&bytes| bytes <= most).chain(beside))
    };
    let atomic = |ty: Type| {
        let orderings = if thresholds.is_some() { orderings(&query) } else { &[Monotonic] };
        orderings.iter().map(move |&ordering| access(ty, natural(ty), ordering))
    };
    match query.opcode {
        G_LOAD | G_STORE | G_SEXTLOAD | G_ZEXTLOAD => {}
        G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE | G_MEMSET | G_BZERO => {
            let alignments = if thresholds.is_some() { alignments(16) } else { vec![4] };
            return alignments.into_iter().map(|bytes| access(Type::S8, bytes, NotAtomic)).collect();
        }
        _ => return atomic(value).collect(),
    }
    let is_usual = matches!(value.bits(), 16 | 32 | 64);
    let extends =
        value.is_scalar() && (is_usual || thresholds.is_some() && matches!(value.bits(), 24 | 48 | 128));
    let asked = numbers.clone().flat_map(|&bits| [bits.saturating_sub(8), bits, bits + 8]);
    let narrow = sorted(NARROW_SIZES.into_iter().chain(asked.filter(|&bits| bits > 0 && bits % 8 == 0)));
    let narrow = narrow.into_iter().filter(|&bits| extends && bits < value.bits()).map(Type::scalar);
    let halved = (matches!(value.lanes(), 2 | 4) && [Type::S16, Type::S32].contains(&value.element()))
        .then(|| value.with_element_bits(value.element_bits() / 2));
    let mut queries = Vec::new();
    for ty in narrow.chain(halved).chain([value]) {
        queries.extend(alignments(natural(ty).max(4)).into_iter().map(|bytes| access(ty, bytes, NotAtomic)));
        if matches!(ty.bits(), 8 | 16 | 32 | 64) && !ty.is_vector() {
            queries.extend(atomic(ty));
        }
    }
    queries
}

fn orderings(query: &Query) -> &'static [AtomicOrdering] {
    match (query.opcode.is(Properties::LOAD), query.opcode.is(Properties::STORE)) {
        (true, false) => &[Monotonic, Unordered, Acquire, SeqCst],
        (false, true) => &[Monotonic, Unordered, Release, SeqCst],
        _ => &[Monotonic, Acquire, Release, AcqRel, SeqCst],
    }
}

fn sorted(numbers: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
