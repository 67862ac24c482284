//! Patterns that stand for many names, such as `llvm.{raw, struct}[.ptr].load`.
//!
//! A pattern is never multiplied out when it is loaded. One walk over its pieces serves to match a
//! name, to measure all its names, and to spell them when a suggestion needs them.

use std::sync::Arc;

use gisel_mir::Symbol;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::expr::Name;
use crate::syntax::{Pattern, Piece, Setting, Settings};

/// The last `variants` of each name. Their patterns hold no `$Name`.
pub(crate) type Variants = FxHashMap<Symbol, Arc<Pattern>>;

impl Pattern {
    /// If this covers `name`, the settings of the choices that spell it.
    pub fn settings_for(&self, name: &str, variants: &Variants) -> Option<Settings> {
        // Nearly all patterns do not, and that is far quicker to tell without the settings.
        if name.len() < u128::BITS as usize
            && self.walk(Reached { name, ends: 1 }, variants).ends >> name.len() == 0
        {
            return None;
        }
        let Unread(ways) = self.walk(Unread(smallvec![(name, Settings::new())]), variants);
        ways.into_iter().find(|(rest, _)| rest.is_empty()).map(|(_, settings)| settings)
    }

    /// Every name, unless the pattern ends in `*`.
    pub fn names(&self, variants: &Variants) -> Vec<String> {
        self.walk(vec![String::new()], variants)
    }

    /// The length of all its names together.
    pub fn spelled_bytes(&self, variants: &Variants) -> usize {
        self.walk(Size { names: 1, bytes: 0 }, variants).bytes
    }

    pub fn settings(&self) -> impl Iterator<Item = Setting> {
        self.parsed
            .get()
            .into_iter()
            .flatten()
            .filter_map(|piece| if let &Piece::Setting(it) = piece { Some(it) } else { None })
    }

    pub fn references(&self) -> impl Iterator<Item = Name> {
        self.parsed
            .get()
            .into_iter()
            .flatten()
            .filter_map(|piece| if let &Piece::Variants(it) = piece { Some(it) } else { None })
    }

    fn walk<W: Ways>(&self, mut ways: W, variants: &Variants) -> W {
        // For each open choice, the ways into it and those out of its earlier alternatives.
        let mut choices: SmallVec<[(W, W); 2]> = SmallVec::new();
        for &piece in self.pieces() {
            match (piece, choices.last_mut()) {
                (_, None) if ways.is_empty() => break,
                (Piece::Text(_), _) if ways.is_empty() => {}
                (Piece::Text(span), _) => ways.text(self.source.text(span)),
                (Piece::Rest, _) => ways.rest(),
                (Piece::Setting(setting), _) => ways.set(setting),
                (Piece::Variants(name), _) => ways = variants[&name.symbol].walk(ways, variants),
                (Piece::Open, _) => choices.push((ways.clone(), W::default())),
                (Piece::Or, Some((before, after))) => after.add(std::mem::replace(&mut ways, before.clone())),
                (Piece::Close, Some((_, after))) => {
                    after.add(ways);
                    ways = std::mem::take(after);
                    choices.pop();
                }
                (Piece::Or | Piece::Close, None) => unreachable!("the parser balances the choices"),
            }
        }
        ways
    }
}

/// What is known about all the ways to reach one place in a pattern.
trait Ways: Clone + Default {
    fn is_empty(&self) -> bool;
    fn add(&mut self, others: Self);
    fn text(&mut self, text: &str);
    fn rest(&mut self) {}
    fn set(&mut self, _: Setting) {}
}

/// How far some way has read the name that is being matched, as a bit for each length.
#[derive(Clone, Copy, Default)]
struct Reached<'a> {
    name: &'a str,
    ends: u128,
}

impl Ways for Reached<'_> {
    fn is_empty(&self) -> bool {
        self.ends == 0
    }

    fn add(&mut self, others: Self) {
        *self = Reached { ends: self.ends | others.ends, ..others };
    }

    fn text(&mut self, text: &str) {
        let mut starts = std::mem::take(&mut self.ends);
        while starts != 0 {
            let start = starts.trailing_zeros() as usize;
            if self.name.as_bytes()[start..].starts_with(text.as_bytes()) {
                self.ends |= 1 << (start + text.len());
            }
            starts &= starts - 1;
        }
    }

    fn rest(&mut self) {
        self.ends = u128::from(self.ends != 0) << self.name.len();
    }
}

/// For each way, what is left of the name that is being matched, and the settings so far.
#[derive(Clone, Default)]
struct Unread<'a>(SmallVec<[(&'a str, Settings); 1]>);

impl Ways for Unread<'_> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of two ways that have read equally far, the first one counts.
    fn add(&mut self, others: Self) {
        for way in others.0 {
            if self.0.iter().all(|(rest, _)| rest.len() != way.0.len()) {
                self.0.push(way);
            }
        }
    }

    fn text(&mut self, text: &str) {
        self.0.retain(|(rest, _)| rest.strip_prefix(text).map(|after| *rest = after).is_some());
    }

    fn rest(&mut self) {
        self.0.iter_mut().for_each(|(rest, _)| *rest = "");
    }

    fn set(&mut self, setting: Setting) {
        self.0.iter_mut().for_each(|(_, settings)| settings.push(setting));
    }
}

impl Ways for Vec<String> {
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn add(&mut self, others: Self) {
        self.extend(others);
    }

    fn text(&mut self, text: &str) {
        self.iter_mut().for_each(|name| name.push_str(text));
    }

    fn rest(&mut self) {
        self.clear();
    }
}

#[derive(Clone, Default)]
struct Size {
    names: usize,
    bytes: usize,
}

impl Ways for Size {
    fn is_empty(&self) -> bool {
        self.names == 0
    }

    fn add(&mut self, others: Size) {
        self.names = self.names.saturating_add(others.names);
        self.bytes = self.bytes.saturating_add(others.bytes);
    }

    fn text(&mut self, text: &str) {
        self.bytes = self.bytes.saturating_add(self.names.saturating_mul(text.len()));
    }
}
