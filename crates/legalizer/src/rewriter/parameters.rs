//! Reading the switches and numbers that rule files define.

use gisel_mir::Inst;
use gisel_rules::Query;

use super::Rewriter;
use crate::outcome::{Outcome, Unable};
use crate::query::query_of;

impl Rewriter<'_> {
    /// Whether the rules say `let NAME = true`. Such switches correct faults that are llc's.
    pub(crate) fn is_switched_on(&self, name: &str, inst: Inst) -> bool {
        self.table().evaluate(name, &query_of(self, inst)) == Some(1)
    }

    /// A number or truth value that the rules define as `let NAME = ...`, evaluated on `query`.
    pub(crate) fn parameter(&self, name: &str, query: &Query) -> Outcome<u32> {
        let value = self.table().evaluate(name, query).and_then(|value| u32::try_from(value).ok());
        value.ok_or_else(|| Unable::because(format!("the recipe needs the rules to define `{name}`")))
    }
}
