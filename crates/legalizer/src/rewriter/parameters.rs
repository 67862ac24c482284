//! Reading the switches and numbers that rule files define.

use gisel_rules::{Parameter, ParameterValue, Query};

use super::Rewriter;
use crate::outcome::{Outcome, Unable};
use crate::query::query_of;

#[doc(hidden)]
impl Rewriter<'_> {
    /// What the rules define `parameter` to be for `query`. It fails by name if they do not.
    pub fn parameter<T: ParameterValue>(&self, parameter: Parameter<T>, query: &Query) -> Outcome<T> {
        let name = parameter.name();
        let value = self.table.read(parameter, query).map_err(Unable::in_template)?;
        value.ok_or_else(|| Unable::because(format!("the recipe needs the rules to define `{name}`")))
    }

    /// Whether the rules turn on the `switch` of one of llc's quirks, for the instruction at hand.
    /// Combines and folds cannot fail, so a fault in the definition is left for the driver to report.
    pub(crate) fn is_switched_on(&mut self, switch: Parameter<bool>) -> bool {
        self.subject.is_some_and(|inst| self.is_chosen(switch, &query_of(self, inst)))
    }

    /// The same for any `query`.
    pub(crate) fn is_chosen(&mut self, switch: Parameter<bool>, query: &Query) -> bool {
        let Some(inst) = self.subject else { return false };
        self.table.read(switch, query).map(|value| value == Some(true)).unwrap_or_else(|fault| {
            self.switch_fault.get_or_insert((inst, Unable::in_template(fault)));
            false
        })
    }
}
