//! The steps of a function as a tree under each input instruction.

use gisel_legalizer::{Failure, Task, TaskResult};
use gisel_mir::{Inst, Symbol};
use gisel_simulator::Job;

use crate::{Trace, TraceStep};

/// How many generations of instructions are shown. Only rules that loop go deeper.
const MAX_DEPTH: usize = 40;
/// How many steps on one instruction are shown, for the same reason.
const MAX_STEPS: usize = 40;

/// An instruction, and what the legalizer did with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The instruction as it was given or made.
    pub text: String,
    /// The steps on it, in order. None, if another step removed it first or it never had its turn.
    pub steps: Vec<ExplainedStep>,
    /// Whether a step on another instruction removed it.
    pub is_swept: bool,
    /// Whether steps were left out, because the rules go on and on.
    pub is_cut_short: bool,
}

/// One step of an [`Explanation`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainedStep {
    /// What was to be done.
    pub task: Task,
    /// How it ended.
    pub result: TaskResult,
    /// The templates and recipes that ran.
    pub expansions: Vec<Symbol>,
    /// The instruction afterwards, if the step edited it in place.
    pub edited: Option<String>,
    /// The instructions that it made.
    pub made: Vec<Explanation>,
    /// Existing instructions that CSE found in place of new ones.
    pub cse_hits: Vec<String>,
    /// Why llc could not take this step, if it could not.
    pub llc_cannot: Option<&'static str>,
}

/// Legalizes the job's function, and explains each input instruction that the legalizer touched.
pub fn explain(job: &mut Job) -> (Vec<Explanation>, Option<Failure>) {
    let inputs: Vec<(Inst, String)> =
        job.function.insts().map(|inst| (inst, job.function.display_inst(inst))).collect();
    let mut trace = Trace::with_text();
    let failure = job.observe(&mut trace).err();
    let grower = Grower { trace: &trace, is_gone: &|inst| job.function.block_of(inst).is_none() };
    let trees = inputs.into_iter().map(|(inst, text)| grower.tree(inst, text, 0));
    (trees.filter(|tree| tree.is_swept || !tree.steps.is_empty()).collect(), failure)
}

struct Grower<'a> {
    trace: &'a Trace,
    is_gone: &'a dyn Fn(Inst) -> bool,
}

impl Grower<'_> {
    fn tree(&self, inst: Inst, text: String, depth: usize) -> Explanation {
        let mut steps: Vec<&TraceStep> = self.trace.steps_on(inst).collect();
        // An instruction is asked about again whenever one of its registers is replaced.
        steps.dedup_by(|a, b| {
            a.result == b.result && a.made.is_empty() && a.asked().is_some() && a.asked() == b.asked()
        });
        let is_swept = (self.is_gone)(inst) && !steps.iter().any(|step| step.erased.contains(&inst));
        let shown = if depth < MAX_DEPTH { MAX_STEPS } else { 0 };
        let is_cut_short = steps.len() > shown;
        let steps = steps.into_iter().take(shown).map(|step| self.step(step, depth)).collect();
        Explanation { text, steps, is_swept, is_cut_short }
    }

    fn step(&self, step: &TraceStep, depth: usize) -> ExplainedStep {
        let text = |inst| step.text(inst).unwrap_or_default().to_owned();
        let is_edited = !matches!(step.result, TaskResult::Unchanged | TaskResult::Failed)
            && !step.erased.contains(&step.inst);
        let mut cse_hits: Vec<Inst> =
            step.cse_hits.iter().copied().filter(|inst| step.made.binary_search(inst).is_err()).collect();
        cse_hits.sort_unstable();
        cse_hits.dedup();
        ExplainedStep {
            task: step.task,
            result: step.result,
            llc_cannot: step.llc_cannot,
            expansions: step.expansions.clone(),
            edited: is_edited.then(|| text(step.inst)),
            made: step.made.iter().map(|&inst| self.tree(inst, text(inst), depth + 1)).collect(),
            cse_hits: cse_hits.into_iter().map(text).collect(),
        }
    }
}
