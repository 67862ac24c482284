//! Finds the leftmost longest match of a pattern.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{MatchStep, Pattern, Variables};

/// A search may remember this many forks and slots. Only a pattern that repeats its own captures,
/// or one attempt that ranges over megabytes, comes near it.
const MAX_FORKS: usize = 2_000_000;

impl Pattern {
    /// Searches `text`, whose ends count as line ends. A match defines the pattern's variables.
    /// The error says why the search has no answer.
    pub(crate) fn find<'a>(
        &'a self,
        text: &'a [u8],
        variables: &mut Variables<'a>,
    ) -> Result<Option<Range<usize>>, String> {
        if let Some(name) = self.used_variables().find(|name| !variables.contains_key(name)) {
            return Err(format!("the variable `{name}` is not defined"));
        }
        let mut search = Search::new(self, text, variables);
        let Some((span, slots)) = search.leftmost()? else { return Ok(None) };
        for (name, ends) in self.captures.iter().zip(slots.chunks(2)) {
            variables.insert(&self.text[name.clone()], &text[ends[0]..ends[1]]);
        }
        Ok(Some(span))
    }
}

/// The ends of each capture.
type Slots = Vec<usize>;

struct Search<'a> {
    pattern: &'a Pattern,
    text: &'a [u8],
    variables: &'a Variables<'a>,
    slots: Slots,
    pending: Vec<Pending>,
    /// The forks already taken, by step and position: a second visit could find nothing new. If the
    /// pattern repeats a capture, or alternatives may give a longer one, the slots join the key.
    taken: FxHashSet<(usize, usize, Slots)>,
    keys_hold_slots: bool,
    /// The greatest position in `taken`.
    furthest: usize,
}

enum Pending {
    Resume { step: usize, at: usize },
    Restore { slot: usize, value: usize },
}

impl<'a> Search<'a> {
    fn new(pattern: &'a Pattern, text: &'a [u8], variables: &'a Variables<'a>) -> Search<'a> {
        let depends_on_slots =
            |step: &MatchStep| matches!(step, MatchStep::Captured(_) | MatchStep::Jump(1..));
        Search {
            pattern,
            text,
            variables,
            slots: vec![0; 2 * pattern.captures.len()],
            pending: Vec::new(),
            taken: FxHashSet::default(),
            furthest: 0,
            keys_hold_slots: !pattern.captures.is_empty() && pattern.steps.iter().any(depends_on_slots),
        }
    }

    fn leftmost(&mut self) -> Result<Option<(Range<usize>, Slots)>, String> {
        let first = self.pattern.steps.iter().find(|step| !matches!(step, MatchStep::Save(_)));
        let lead = first.and_then(|step| self.pattern.fixed_text(step, self.variables)).unwrap_or_default();
        let mut start = 0;
        while let Some(skipped) = self.text.get(start..).and_then(|rest| memchr::memmem::find(rest, lead)) {
            start += skipped;
            if let Some((end, slots)) = self.longest_from(start)? {
                return Ok(Some((start..end, slots)));
            }
            start += 1;
            if matches!(first, Some(MatchStep::LineStart)) {
                start += memchr::memchr(b'\n', &self.text[start - 1..]).unwrap_or(self.text.len());
            }
        }
        Ok(None)
    }

    fn longest_from(&mut self, start: usize) -> Result<Option<(usize, Slots)>, String> {
        if start > self.furthest && !self.taken.is_empty() {
            self.taken = FxHashSet::default();
        }
        let key_size = if self.keys_hold_slots { 1 + self.slots.len() } else { 1 };
        let mut best: Option<(usize, Slots)> = None;
        self.pending.push(Pending::Resume { step: 0, at: start });
        while let Some(pending) = self.pending.pop() {
            match pending {
                Pending::Restore { slot, value } => self.slots[slot] = value,
                Pending::Resume { step, at } => {
                    // Of two matches of one length, POSIX takes that whose earlier parts are longer.
                    if let Some(end) = self.follow(step, at)
                        && best.as_ref().is_none_or(|(longest, slots)| (end, &self.slots) > (*longest, slots))
                    {
                        best = Some((end, self.slots.clone()));
                    }
                }
            }
            if self.taken.len() * key_size > MAX_FORKS {
                return Err(format!("the search is over the limit of {MAX_FORKS} steps"));
            }
        }
        Ok(best)
    }

    /// Follows the preferred side of every fork. Returns where the match ends, if there is one.
    fn follow(&mut self, mut index: usize, mut at: usize) -> Option<usize> {
        let text = self.text;
        let after = |at: usize, wanted: &[u8]| text[at..].starts_with(wanted).then_some(at + wanted.len());
        while let Some(step) = self.pattern.steps.get(index) {
            let mut advance = 1;
            match *step {
                MatchStep::Literal(_) | MatchStep::Variable(_) => {
                    at = after(at, self.pattern.fixed_text(step, self.variables)?)?;
                }
                MatchStep::Captured(n) => at = after(at, &text[self.slots[2 * n]..self.slots[2 * n + 1]])?,
                MatchStep::Set(set) => at = set.contains(*text.get(at)?).then_some(at + 1)?,
                MatchStep::LineStart if at == 0 || text[at - 1] == b'\n' => {}
                MatchStep::LineEnd if at == text.len() || text[at] == b'\n' => {}
                MatchStep::LineStart | MatchStep::LineEnd => return None,
                MatchStep::Save(slot) => {
                    let value = std::mem::replace(&mut self.slots[slot], at);
                    self.pending.push(Pending::Restore { slot, value });
                }
                MatchStep::Fork(first, second) => {
                    let slots = if self.keys_hold_slots { self.slots.clone() } else { Slots::new() };
                    if !self.taken.insert((index, at, slots)) {
                        return None;
                    }
                    self.furthest = self.furthest.max(at);
                    self.pending.push(Pending::Resume { step: index.wrapping_add_signed(second), at });
                    advance = first;
                }
                MatchStep::Jump(distance) => advance = distance,
            }
            index = index.wrapping_add_signed(advance);
        }
        Some(at)
    }
}
