//! Records the engine's events as steps.

use gisel_legalizer::{Event, Observer, Task, TaskResult};
use gisel_mir::{Function, Inst, Symbol};
use gisel_rules::{Answer, Query};
use rustc_hash::FxHashMap;

/// An [`Observer`] that keeps every step of one function.
///
/// ```
/// use gisel::workbench::{Probe, Trace};
/// use gisel::{Action, Query, Simulator, Type, op};
///
/// let subtarget = Simulator::amdgpu("tahiti").subtarget()?;
/// let mut probe = Probe::new(&subtarget, &Query::new(op::G_ADD, &[Type::S16]))?;
/// let mut trace = Trace::default();
/// subtarget.observe(&mut probe.function, &mut trace).unwrap();
/// let (_, answer) = trace.steps_on(probe.inst).find_map(|step| step.asked()).unwrap();
/// assert_eq!(answer.action, Action::WidenScalar);
/// # Ok::<(), gisel::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Trace {
    steps: Vec<TraceStep>,
    /// The places in `steps` of the steps on each instruction.
    places: FxHashMap<Inst, Vec<usize>>,
    keeps_text: bool,
}

/// One action, combine or removal. Attempts at a combine that came to nothing are left out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceStep {
    /// The instruction that was worked on.
    pub inst: Inst,
    /// What was to be done.
    pub task: Task,
    /// How it ended.
    pub result: TaskResult,
    /// The templates and recipes that ran, in order.
    pub expansions: Vec<Symbol>,
    /// The new instructions, in the order of their making.
    pub made: Vec<Inst>,
    /// Existing instructions that CSE found in place of new ones.
    pub cse_hits: Vec<Inst>,
    /// The instructions that were removed, `inst` perhaps among them.
    pub erased: Vec<Inst>,
    /// Why llc could not take this step, if it could not.
    pub llc_cannot: Option<&'static str>,
    texts: Vec<(Inst, String)>,
}

impl Trace {
    /// A trace whose steps also know the [text](TraceStep::text) of instructions, at some cost in time.
    pub fn with_text() -> Trace {
        Trace { keeps_text: true, ..Trace::default() }
    }

    /// All steps, in order.
    pub fn steps(&self) -> &[TraceStep] {
        &self.steps
    }

    /// The steps on one instruction, in order.
    pub fn steps_on(&self, inst: Inst) -> impl Iterator<Item = &TraceStep> {
        self.places.get(&inst).into_iter().flatten().map(|&place| &self.steps[place])
    }

    fn finish(&mut self, function: &Function, result: TaskResult) {
        let Some(mut step) = self.steps.pop() else { return };
        step.result = result;
        step.llc_cannot.take_if(|_| result == TaskResult::Failed);
        if matches!((step.task, result), (Task::Combine, TaskResult::Unchanged)) && step.made.is_empty() {
            return;
        }
        if self.keeps_text {
            let shown = [step.inst].into_iter().chain(step.made.iter().chain(&step.cse_hits).copied());
            step.texts = shown.map(|inst| (inst, function.display_inst(inst))).collect();
            step.texts.sort_by_key(|&(inst, _)| inst);
        }
        self.places.entry(step.inst).or_default().push(self.steps.len());
        self.steps.push(step);
    }
}

impl Observer for Trace {
    fn event(&mut self, function: &Function, event: Event) {
        match (event, self.steps.last_mut()) {
            (Event::Start(inst, task), _) => {
                let (expansions, made, cse_hits, erased, llc_cannot, texts) = Default::default();
                let result = TaskResult::Unchanged;
                self.steps.push(TraceStep {
                    inst,
                    task,
                    result,
                    expansions,
                    made,
                    cse_hits,
                    erased,
                    llc_cannot,
                    texts,
                });
            }
            (Event::Finish(_, result), _) => self.finish(function, result),
            (Event::Expanding(name), Some(step)) => step.expansions.push(name),
            (Event::LlcCannot(reason), Some(step)) => step.llc_cannot = Some(reason),
            (Event::Created(inst), Some(step)) => step.made.push(inst),
            (Event::CseHit(inst), Some(step)) => step.cse_hits.push(inst),
            (Event::Erasing(inst), Some(step)) => step.erased.push(inst),
            _ => {}
        }
    }
}

impl TraceStep {
    /// The query and its answer, unless this is a combine or a removal.
    pub fn asked(&self) -> Option<(Query, Answer)> {
        if let Task::Legalize(query, answer) = self.task { Some((query, answer)) } else { None }
    }

    /// How the step's own instruction, or one that it made or reused, read after the step. Only a
    /// trace [with text](Trace::with_text) knows.
    pub fn text(&self, inst: Inst) -> Option<&str> {
        let place = self.texts.binary_search_by_key(&inst, |&(inst, _)| inst).ok()?;
        Some(&self.texts[place].1)
    }
}
