//! Why a function could not be legalized.

use std::fmt;

use gisel_mir::Inst;
use gisel_rules::{Answer, Query, RuleId};

use crate::lineage::{Asked, MAX_DEPTH, MAX_DESCENDANTS};
use crate::outcome::{FailureKind, Unable};
use crate::query::query_of;
use crate::rewriter::Rewriter;

/// A function that could not be legalized. It displays as llc's message, without the function's name.
#[derive(Clone, Debug)]
pub struct Failure(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: FailureKind,
    inst: Inst,
    text: String,
    origin: Inst,
    query: Query,
    answer: Answer,
    reason: String,
    cycle: Vec<Asked>,
}

impl Failure {
    pub(super) fn unable(rw: &mut Rewriter<'_>, inst: Inst, reason: Unable) -> Failure {
        Failure::new(rw, inst, reason.kind, reason.to_string(), Vec::new())
    }

    pub(super) fn overrun(rw: &mut Rewriter<'_>, inst: Inst, kind: FailureKind) -> Failure {
        let (inst, cycle) = rw.state.lineage.cycle().unwrap_or((inst, Vec::new()));
        if kind == FailureKind::TooLarge && cycle.is_empty() {
            let reason = format!("one instruction expands past the limit of {MAX_DESCENDANTS} instructions");
            return Failure::new(rw, inst, kind, reason, cycle);
        }
        let mut reason = match kind {
            FailureKind::Cycle => {
                format!("the rules loop (the limit is {MAX_DEPTH} steps for one instruction)")
            }
            _ => format!("the rules loop (the limit is {MAX_DESCENDANTS} instructions for one)"),
        };
        for (query, rule) in &cycle {
            let types: Vec<String> =
                query.types.iter().filter(|ty| ty.is_valid()).map(ToString::to_string).collect();
            reason += &format!("\n  {} {}", query.opcode, types.join(", "));
            if let Some(rule) = rule.map(|rule| rw.table().rule(rule)) {
                reason += &format!(": {} at {}:{}", rule.text(), rule.file(), rule.line());
            }
        }
        Failure::new(rw, inst, FailureKind::Cycle, reason, cycle)
    }

    fn new(
        rw: &mut Rewriter<'_>,
        inst: Inst,
        kind: FailureKind,
        reason: String,
        cycle: Vec<Asked>,
    ) -> Failure {
        let query = query_of(rw, inst);
        let answer = rw.answer_for(inst, &query);
        let (text, origin) =
            (rw.display_inst_verbose(inst), rw.state.lineage.origin(rw.state.notes.maker(inst)));
        Failure(Box::new(Details { kind, inst, text, origin, query, answer, reason, cycle }))
    }

    /// The kind of failure.
    pub fn kind(&self) -> FailureKind {
        self.0.kind
    }

    /// The instruction at which legalization stopped.
    pub fn inst(&self) -> Inst {
        self.0.inst
    }

    /// The input instruction from which that one descends.
    pub fn origin(&self) -> Inst {
        self.0.origin
    }

    /// What the table was asked.
    pub fn query(&self) -> Query {
        self.0.query
    }

    /// What the table answered.
    pub fn answer(&self) -> Answer {
        self.0.answer
    }

    /// The cause in words. For a cycle it lists the rules, a line each.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The queries and rules that make up a cycle, in order.
    pub fn cycle(&self) -> &[(Query, Option<RuleId>)] {
        &self.0.cycle
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unable to legalize instruction: {}", self.0.text)
    }
}

impl std::error::Error for Failure {}
