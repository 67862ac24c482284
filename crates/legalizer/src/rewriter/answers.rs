//! What the table has answered so far.

use std::hash::{Hash, Hasher};

use gisel_mir::Symbol;
use gisel_rules::{Answer, Query, Table};
use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};

/// Spares evaluating the rules again for each instruction.
#[derive(Default)]
pub(super) struct Answers {
    queries: HashTable<(Query, Answer)>,
    intrinsics: FxHashMap<Symbol, Answer>,
}

impl Answers {
    #[inline(always)]
    pub fn for_query(&mut self, table: &Table, query: &Query) -> Answer {
        match self.queries.find(hash(query), |(known, _)| is_same(known, query)) {
            Some(&(_, answer)) => answer,
            None => self.learn(table, query),
        }
    }

    pub fn for_intrinsic(&mut self, table: &Table, name: Symbol) -> Answer {
        *self.intrinsics.entry(name).or_insert_with(|| table.intrinsic(name))
    }

    #[cold]
    fn learn(&mut self, table: &Table, query: &Query) -> Answer {
        let answer = table.answer(query);
        self.queries.insert_unique(hash(query), (*query, answer), |(known, _)| hash(known));
        answer
    }
}

#[inline(always)]
fn hash(query: &Query) -> u64 {
    let mut hasher = FxHasher::default();
    query.opcode.hash(&mut hasher);
    query.types.iter().for_each(|ty| ty.hash(&mut hasher));
    query.memory.iter().for_each(|access| access.hash(&mut hasher));
    hasher.finish()
}

/// The same as `==`, but sure to be inlined.
#[inline(always)]
fn is_same(a: &Query, b: &Query) -> bool {
    (a.opcode, a.types, a.memory) == (b.opcode, b.types, b.memory)
}
