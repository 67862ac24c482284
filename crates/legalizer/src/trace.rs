//! What the legalizer tells those who watch it.

use std::fmt;

use gisel_mir::{Function, Inst, Symbol};
use gisel_rules::{Answer, Query, Remark};

/// Receives every [`Event`] of a run. Closures are observers.
pub trait Observer {
    /// Called with the function as it is at the moment of the event.
    fn event(&mut self, function: &Function, event: Event);

    /// Where it wants the remarks of each template that runs, if it does.
    #[doc(hidden)]
    fn remarks(&mut self) -> Option<&mut Vec<Remark>> {
        None
    }
}

impl<F: FnMut(&Function, Event)> Observer for F {
    fn event(&mut self, function: &Function, event: Event) {
        self(function, event);
    }
}

/// One moment of a run. All other events come between a `Start` and its `Finish`, and at those
/// two the function is well formed, unless the task failed half way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Work on an instruction begins.
    Start(Inst, Task),
    /// The template or recipe of this name is about to run.
    Expanding(Symbol),
    /// The step goes on, but llc could not take it, for this reason.
    LlcCannot(&'static str),
    /// An instruction was inserted.
    Created(Inst),
    /// CSE reused this instruction in place of a new one.
    CseHit(Inst),
    /// An instruction was edited in place, or one of its registers was replaced.
    Changed(Inst),
    /// An instruction is about to be removed.
    Erasing(Inst),
    /// Work on the instruction has ended.
    Finish(Inst, TaskResult),
}

/// What the legalizer sets out to do with an instruction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Task {
    /// Carry out the table's answer to a query.
    Legalize(Query, Answer),
    /// Try the artifact combines.
    Combine,
    /// Remove it, because nothing needs it.
    EraseDead,
}

/// What the legalization of one function has used of the table, each thing once.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Footprint {
    /// The queries of its instructions, and those that combines and expansions asked on the side.
    pub queries: Vec<Query>,
    /// The templates and recipes that it started.
    pub expansions: Vec<Symbol>,
    /// Whether it met a call of an intrinsic.
    pub has_intrinsics: bool,
}

/// A step that gisel took, and llc could not take. It displays as a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BeyondLlc {
    /// What was asked.
    pub query: Query,
    /// What the table answered.
    pub answer: Answer,
    /// What llc lacks.
    pub reason: &'static str,
}

impl fmt::Display for BeyondLlc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llc cannot carry out `{}` on {}: {}", self.answer, self.query, self.reason)
    }
}

/// How a [`Task`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskResult {
    /// The instruction is legal, a recipe accepted it, or no combine applies.
    Unchanged,
    /// The action was carried out, or the dead instruction removed.
    Rewritten,
    /// This combine applied.
    Combined(Combine),
    /// The action could not be carried out. An artifact may still be combined away later.
    Failed,
}

gisel_mir::named_enum! {
    /// An artifact combine. It displays as the name by which a rule file can switch it off.
    pub enum Combine {
        AnyextOfTrunc "anyext-of-trunc" "Resizes the truncated value directly.",
        ZextOfTrunc "zext-of-trunc" "Masks the truncated value, unless those bits are known to be zero.",
        ZextOfSext "zext-of-sext" "Sign-extends all the way, then masks.",
        SextOfTrunc "sext-of-trunc" "Extends in place, unless the sign bits are known to be there.",
        ExtOfExt "ext-of-ext" "Lets the inner extension go all the way.",
        CastOfConstant "cast-of-constant" "Makes a constant of the new type.",
        ExtOfUndef "ext-of-undef" "Makes an undefined value, or zero.",
        TruncOfMerge "trunc-of-merge" "Takes the low parts of the merge.",
        TruncOfTrunc "trunc-of-trunc" "Truncates once.",
        TruncOfKnownValue "trunc-of-known-value" "Uses a register that already holds the low bits.",
        ExtractOfUndef "extract-of-undef" "Makes an undefined value.",
        ExtractOfMerge "extract-of-merge" "Extracts from the one part that holds the bits.",
        UnmergeOfKnownValues "unmerge-of-known-values" "Uses registers that already hold the parts.",
        UnmergeOfUndef "unmerge-of-undef" "Makes an undefined value for each part.",
        UnmergeOfUnmerge "unmerge-of-unmerge" "Unmerges the original value into the final type.",
        UnmergeOfMerge "unmerge-of-merge" "Takes the results from the parts of the merge.",
        UnmergeOfTrunc "unmerge-of-trunc" "Unmerges the value before its truncation.",
        MergeOfUnmerge "merge-of-unmerge" "Uses the value that was taken apart, or larger pieces of it.",
    }
}
