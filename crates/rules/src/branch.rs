//! The branches of rules and templates, and what an evaluation tells about its way through them.

use gisel_mir::{Diagnostic, Flags, Symbol};

use crate::eval::{Evaluator, Subject};
use crate::source::Span;
use crate::{Query, Table};

/// A rule, a template's clause, or an arm of an `if`, in one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Branch {
    pub(crate) span: Span,
    /// Which of the three it is.
    pub kind: BranchKind,
}

gisel_mir::named_enum! {
    /// What a [`Branch`] is. Its name is the one in messages.
    pub enum BranchKind { Rule "rule", Clause "clause", Arm "arm", }
}

/// One thing that an evaluation did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remark {
    /// It took this branch.
    Took(Branch),
    /// A condition came out this way.
    Decided(bool),
    /// It compared two integers. A fact may have had no value.
    Compared(Option<i128>, Option<i128>),
    /// It asked whether the instruction has these flags.
    AskedFlags(Flags),
    /// It asked for a fact.
    AskedFact {
        /// The fact's name.
        name: Symbol,
        /// Whether it is about a register, and not about the whole function.
        has_register: bool,
        /// The answer.
        value: Option<i128>,
    },
}

#[doc(hidden)]
impl Table {
    /// What the evaluation of the rules does on its way to the answer to `query`.
    pub fn remarks(&self, query: &Query) -> Vec<Remark> {
        let mut evaluator = Evaluator::new(self, Subject::Query(query));
        evaluator.remarks = Some(Vec::new());
        let rule = evaluator.answer(query.opcode).rule;
        let mut remarks = evaluator.remarks.unwrap_or_default();
        remarks.extend(rule.map(|rule| Remark::Took(self.rule(rule).branch())));
        remarks
    }

    /// An error that points at `branch`.
    pub fn branch_error(&self, branch: Branch, message: impl Into<String>) -> Diagnostic {
        self.sources.error(branch.span, message)
    }
}
