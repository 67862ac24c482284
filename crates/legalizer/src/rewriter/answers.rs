//! What the table has answered so far.

use gisel_mir::Symbol;
use gisel_rules::{Answer, Query, Table};
use rustc_hash::FxHashMap;

/// Spares evaluating the rules again for each instruction.
#[derive(Default)]
pub(super) struct Answers {
    queries: FxHashMap<Query, Answer>,
    intrinsics: FxHashMap<Symbol, Answer>,
}

impl Answers {
    #[inline]
    pub fn for_query(&mut self, table: &Table, query: &Query) -> Answer {
        self.queries.get(query).copied().unwrap_or_else(|| self.learn(table, query))
    }

    #[cold]
    fn learn(&mut self, table: &Table, query: &Query) -> Answer {
        *self.queries.entry(*query).or_insert(table.answer(query))
    }

    pub fn for_intrinsic(&mut self, table: &Table, name: Symbol) -> Answer {
        *self.intrinsics.entry(name).or_insert_with(|| table.intrinsic(name))
    }
}
