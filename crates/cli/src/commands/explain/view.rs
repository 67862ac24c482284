//! What both forms of an explanation need.

use gisel_legalizer::Task;
use gisel_rules::Rule;
use gisel_simulator::Subtarget;
use gisel_workbench::ExplainedStep;

use crate::print::Paint;

pub struct View<'a> {
    pub subtarget: &'a Subtarget,
    pub why: bool,
    pub paint: Paint,
}

impl View<'_> {
    /// With `--why`, the rules that did not match before one did.
    pub fn passed(&self, step: &ExplainedStep) -> Vec<(&Rule, String)> {
        match step.task {
            Task::Legalize(query, _) if self.why => self.subtarget.table().passed_over(&query),
            _ => Vec::new(),
        }
    }
}
