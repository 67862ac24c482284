//! What the rules made of a probe.

use cranelift_entity::EntityRef;
use gisel_legalizer::{Failure, Legalizer, TaskResult};
use gisel_mir::{Function, Inst, Properties, Symbol, op};
use gisel_rules::{Action, Answer, Query, Table};
use indexmap::{IndexMap, IndexSet};

use crate::{Frame, Trace};

/// A [`Probe`](crate::Probe) after legalization.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProbeOutcome {
    /// The function as the legalizer left it.
    pub function: Function,
    /// The probed instruction. It may be gone from the function.
    pub inst: Inst,
    /// Why legalization stopped, if it did.
    pub failure: Option<Failure>,
    /// Every step, those on the code around the instruction too.
    pub trace: Trace,
    /// How many instructions the probe had.
    pub(crate) inputs: usize,
    pub(crate) frame: Frame,
}

/// One query of a [chain](ProbeOutcome::chain).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// What was asked.
    pub query: Query,
    /// What the table answered.
    pub answer: Answer,
    /// The template or recipe that ran.
    pub expansion: Option<Symbol>,
    /// How many actions lie between the probed instruction and this one.
    pub depth: usize,
    /// How often it was asked.
    pub times: usize,
    /// Why llc could not take this step, if it could not.
    pub llc_cannot: Option<&'static str>,
}

impl ProbeOutcome {
    /// The actions that the probed instruction led to, depth first, each query once. Of the legal
    /// instructions, only those of the probed opcode are listed.
    pub fn chain(&self) -> Vec<Link> {
        let (opcode, mut links) = (self.function.opcode(self.inst), IndexMap::<Query, Link>::new());
        let mut pending = vec![(self.inst, 0)];
        while let Some((inst, mut depth)) = pending.pop() {
            let (mut previous, later) = (None, pending.len());
            for step in self.trace.steps_on(inst) {
                // An artifact that failed may yet be combined away.
                let is_moot = step.result == TaskResult::Failed
                    && self.failure.as_ref().is_none_or(|it| it.inst() != inst);
                if let Some((query, answer)) = step.asked()
                    && previous.replace(query) != Some(query)
                    && (answer.action != Action::Legal || query.opcode == opcode || inst == self.inst)
                    && !is_moot
                {
                    let (expansion, llc_cannot) = (step.expansions.last().copied(), step.llc_cannot);
                    let new = Link { query, answer, expansion, depth, times: 0, llc_cannot };
                    links.entry(query).or_insert(new).times += 1;
                    depth += 1;
                }
                pending.extend(step.made.iter().map(|&made| (made, depth)));
            }
            pending[later..].reverse();
        }
        links.into_values().collect()
    }

    /// What became of the probed instruction: the final code, without the probe's own. The loads and
    /// stores of a [`Frame::Memory`] stay, since the rules may split them.
    pub fn code(&self) -> Vec<String> {
        self.own_code().map(|inst| self.function.display_inst(inst)).collect()
    }

    /// The instructions of [`ProbeOutcome::code`] other than copies, unless legalization failed.
    pub fn count(&self) -> Option<usize> {
        self.failure
            .is_none()
            .then(|| self.own_code().filter(|&inst| is_counted(&self.function, inst)).count())
    }

    /// The query at which legalization stopped, and why.
    pub fn cause(&self) -> Option<String> {
        self.failure.as_ref().map(|failure| format!("{}: {}", failure.query(), failure.reason()))
    }

    /// The other queries of the code so far that no rule of `table` matches. Artifacts may yet be combined away.
    pub fn also_unmatched(&self, table: &Table) -> Vec<Query> {
        let Some(failure) = &self.failure else { return Vec::new() };
        let is_ordinary = |&inst: &Inst| {
            let opcode = self.function.opcode(inst);
            opcode.is(Properties::GENERIC) && !opcode.is(Properties::ARTIFACT) && !opcode.is_intrinsic()
        };
        let queries = self.own_code().filter(is_ordinary).map(|inst| Legalizer::query(&self.function, inst));
        let is_unmatched =
            |query: &Query| *query != failure.query() && table.answer(query).action == Action::NotFound;
        queries.filter(is_unmatched).collect::<IndexSet<Query>>().into_iter().collect()
    }

    fn own_code(&self) -> impl Iterator<Item = Inst> {
        let is_access = |inst| self.function.is(inst, Properties::LOAD | Properties::STORE);
        self.function.insts().filter(move |&inst| {
            inst == self.inst || inst.index() >= self.inputs || self.frame == Frame::Memory && is_access(inst)
        })
    }
}

/// The instructions of `function`, other than copies and debug information.
pub fn instruction_count(function: &Function) -> usize {
    function.insts().filter(|&inst| is_counted(function, inst)).count()
}

fn is_counted(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) != op::COPY && !function.opcode(inst).is(Properties::DEBUG)
}
