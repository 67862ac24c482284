//! Picks the line of output to show beside a directive that did not match.

use std::ops::Range;

use rustc_hash::FxHashSet;

/// The lines of `region`, without their indentation. The first and last may be partial.
pub(super) fn lines(text: &[u8], region: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[region.clone()].split(|&byte| byte == b'\n').scan(region.start, |start, line| {
        let end = *start + line.len();
        *start = end + 1;
        Some(end - line.trim_ascii_start().len()..end)
    })
}

/// The first of the lines that share the most three-byte runs with `example`.
pub(super) fn most_like(
    example: &[u8],
    text: &[u8],
    lines: impl Iterator<Item = Range<usize>>,
) -> Option<Range<usize>> {
    let wanted: FxHashSet<&[u8]> = example.windows(3).collect();
    let shared = |line: &Range<usize>| {
        text[line.clone()].windows(3).filter(|run| wanted.contains(run)).collect::<FxHashSet<_>>().len()
    };
    lines.filter(|line| !line.is_empty()).min_by_key(|line| std::cmp::Reverse(shared(line)))
}
