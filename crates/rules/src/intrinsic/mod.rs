//! The `intrinsic` lines of a table, and what they say about a name.

mod call;
mod pattern;

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use gisel_mir::{IntrinsicNames, Symbol};
use rustc_hash::FxHashMap;

use crate::RuleId;
use crate::syntax::{Decision, Line, OperandList, Settings};
pub use call::IntrinsicCall;
pub(crate) use pattern::Variants;

#[derive(Default)]
pub(crate) struct Intrinsics {
    pub lines: Vec<Arc<Line>>,
    pub variants: Variants,
    /// `None` for a name that does not exist.
    found: RwLock<FxHashMap<Symbol, Option<Arc<Description>>>>,
    sorted_names: OnceLock<Vec<String>>,
}

/// What the lines together say about one intrinsic.
pub(crate) struct Description {
    /// Without a type suffix.
    pub name: Symbol,
    pub rule: Option<RuleId>,
    /// The line that lists its operands.
    listed_on: Option<usize>,
    /// Later ones win.
    settings: Settings,
}

impl Intrinsics {
    /// `None` if there is no such intrinsic.
    pub fn describe(&self, name: Symbol) -> Option<Arc<Description>> {
        if let Some(found) = self.found.read().unwrap_or_else(PoisonError::into_inner).get(&name) {
            return found.clone();
        }
        let found = self.search(name.as_str()).map(Arc::new);
        self.found.write().unwrap_or_else(PoisonError::into_inner).insert(name, found.clone());
        found
    }

    fn search(&self, name: &str) -> Option<Description> {
        let listing = self.last_line(name, |line| line.operands.is_some());
        let deciding = self.last_line(name, |line| line.decision.is_some());
        let decision = deciding.as_ref().and_then(|&(index, _)| self.lines[index].decision);
        if listing.is_none() {
            // A line for the whole name, but not for its stem, is about another intrinsic.
            let is_same = |stem: &&str| {
                deciding.as_ref().is_none_or(|&(index, _)| self.settings_on(index, stem).is_some())
            };
            if let Some(stem) = self.without_type_suffix(name).filter(is_same) {
                return self.search(stem);
            }
            if let Some(Decision::Unknown) = decision {
                return None;
            }
        }
        Some(Description {
            name: Symbol::new(name),
            rule: if let Some(Decision::Rule(rule)) = decision { Some(rule) } else { None },
            listed_on: listing.as_ref().map(|&(index, _)| index),
            settings: listing.into_iter().chain(deciding).flat_map(|(_, settings)| settings).collect(),
        })
    }

    /// The last wanted line that covers `name`, and its settings.
    fn last_line(&self, name: &str, is_wanted: fn(&Line) -> bool) -> Option<(usize, Settings)> {
        let mut wanted = (0..self.lines.len()).rev().filter(|&index| is_wanted(&self.lines[index]));
        wanted.find_map(|index| Some((index, self.settings_on(index, name)?)))
    }

    fn settings_on(&self, index: usize, name: &str) -> Option<Settings> {
        let line = &self.lines[index];
        let chosen = line.patterns.iter().find_map(|pattern| pattern.settings_for(name, &self.variants))?;
        Some(line.settings.iter().copied().chain(chosen).collect())
    }

    /// The overloaded intrinsic that `name` starts with. As in llc, the suffix may be anything that
    /// does not begin like the rest of a longer name.
    fn without_type_suffix<'n>(&self, name: &'n str) -> Option<&'n str> {
        let names = self.names();
        let first_from = |start: &str| names.get(names.partition_point(|known| known.as_str() < start));
        let is_started = |start: &str| first_from(start).is_some_and(|known| known.starts_with(start));
        let ends = name.match_indices('.').map(|(end, _)| end).chain([name.len()]);
        let stem = ends.map(|end| &name[..end]).take_while(|start| is_started(start)).last()?;
        let (index, _) = self.last_line(stem, |line| line.operands.is_some())?;
        self.operands_on(index).is_overloaded.then_some(stem)
    }

    fn operands_on(&self, index: usize) -> &OperandList {
        self.lines[index].operands.as_ref().expect("the line was chosen for its operands")
    }
}

impl IntrinsicNames for Intrinsics {
    fn resolve(&self, name: Symbol) -> Option<Symbol> {
        self.describe(name).map(|description| description.name)
    }

    fn names(&self) -> &[String] {
        self.sorted_names.get_or_init(|| {
            let lines = self.lines.iter().filter(|line| !matches!(line.decision, Some(Decision::Unknown)));
            let patterns = lines.flat_map(|line| &line.patterns);
            let mut names: Vec<String> = patterns.flat_map(|pattern| pattern.names(&self.variants)).collect();
            names.sort_unstable();
            names.dedup();
            names
        })
    }
}
