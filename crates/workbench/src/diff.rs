//! Compares two subtargets, on the universe or on a file.

use gisel_legalizer::{Event, Legalizer, Task};
use gisel_mir::{Diagnostic, Function, Module, Opcode};
use gisel_rules::{Answer, Query, Table};
use gisel_simulator::{Job, Simulator, Subtarget, Unlegalized};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::changed::{is_broken_by_users_rules, is_code_same};
use crate::outcome::instruction_count;
use crate::parallel::sweep;
use crate::{Frame, Plan, PlannedProbe, Probe, ProbeOutcome, Progress, Scope, Variant};

/// A query that two subtargets treat differently. Each pair is before, then after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct QueryChange {
    /// The query.
    pub query: Query,
    /// The form of it that is compared: the plain one, unless only another differs or breaks.
    pub variant: Variant,
    /// The answers, with the opcode's default filled in for `with`. They may be alike.
    pub answers: [Answer; 2],
    /// The instruction counts of its probe; `None` where that fails.
    pub counts: [Option<usize>; 2],
    /// Whether both sides make the very same function of its probe.
    pub is_code_same: bool,
    /// Whether the user's own rules are why its probe fails.
    pub is_broken: [bool; 2],
}

/// What [`diff_probes`] found.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The queries that may differ.
    pub changes: Vec<QueryChange>,
    /// How many queries there are.
    pub total: usize,
    /// How many of them either side legalizes.
    pub legalized: usize,
}

impl QueryChange {
    /// Compares the sides on one probe.
    #[doc(hidden)]
    pub fn new(sides: [&Subtarget; 2], variant: &Variant) -> Result<QueryChange, Diagnostic> {
        QueryChange::with(sides, &mut sides.map(Subtarget::legalizer), variant)
    }

    fn with(
        sides: [&Subtarget; 2],
        legalizers: &mut [Legalizer; 2],
        variant: &Variant,
    ) -> Result<QueryChange, Diagnostic> {
        let probe = Probe::of(sides[1], variant)?;
        let outcomes = legalizers.each_mut().map(|legalizer| probe.clone().run_unrecorded(legalizer));
        let is_broken = [0, 1].map(|side| {
            let failure = outcomes[side].failure.as_ref();
            failure.is_some_and(|it| is_broken_by_users_rules(&probe.function, sides[side], it.kind()))
        });
        Ok(QueryChange { is_broken, ..QueryChange::between(sides, variant, outcomes.each_ref()) })
    }

    /// Compares what the sides have made of a probe, without asking whose fault a failure is.
    pub(crate) fn between(
        sides: [&Subtarget; 2],
        variant: &Variant,
        outcomes: [&ProbeOutcome; 2],
    ) -> QueryChange {
        QueryChange {
            query: variant.query,
            variant: variant.clone(),
            answers: sides.map(|side| resolved(side.table(), &variant.query)),
            counts: outcomes.map(ProbeOutcome::count),
            is_code_same: is_code_same(&outcomes[0].function, &outcomes[1].function),
            is_broken: [false; 2],
        }
    }

    /// Whether the action or the code differs.
    pub fn differs(&self) -> bool {
        self.counts[0] != self.counts[1]
            || !are_alike(self.answers)
            || self.counts[0].is_some() && !self.is_code_same
    }
}

/// One function under two simulators. Each pair is before, then after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionChange {
    /// The function's name.
    pub name: String,
    /// The instruction counts; `None` where legalization fails.
    pub counts: [Option<usize>; 2],
    /// The queries that came up and are answered differently, with for how many instructions, on the side that has more.
    pub actions: Vec<(Query, [Answer; 2], usize)>,
    /// Why the function could not be read, if it holds something that is not simulated.
    pub unread: Option<Diagnostic>,
    /// The legal bodies with their registers renumbered, if those differ.
    pub code: Option<[String; 2]>,
    /// The failure, if the user's own rules are the reason for it.
    pub broken: [Option<Unlegalized>; 2],
}

impl FunctionChange {
    /// Whether the code differs, or only one side has any.
    pub fn differs(&self) -> bool {
        self.counts[0] != self.counts[1] || self.code.is_some()
    }
}

/// One side of a [`FunctionChange`].
#[derive(Default)]
struct Legalization {
    /// The instruction count and the body.
    code: Option<(usize, String)>,
    /// For how many instructions each query was asked.
    asked: IndexMap<Query, usize>,
    broken: Option<Unlegalized>,
}

/// The queries of `opcodes`, or with none of all opcodes, whose action or code differs.
/// Also gives how many queries were compared.
pub fn diff_universe(
    sides: [&Subtarget; 2],
    opcodes: &[Opcode],
    progress: Progress,
) -> (Vec<QueryChange>, usize) {
    let Comparison { mut changes, total, .. } =
        diff_probes(sides, opcodes.into(), Frame::Registers, progress);
    changes.retain(QueryChange::differs);
    (changes, total)
}

/// Compares the sides on the probes of `scope`.
pub fn diff_probes(sides: [&Subtarget; 2], scope: Scope, frame: Frame, progress: Progress) -> Comparison {
    let plan = Plan::between(sides, Scope { all_halves: true, ..scope }, frame, progress);
    let compare = |legalizers: &mut [Legalizer; 2], family: &Vec<PlannedProbe>| {
        let variants = family.iter().filter(|planned| !planned.is_guess()).filter_map(PlannedProbe::variant);
        let mut changes = variants.filter_map(|variant| QueryChange::with(sides, legalizers, variant).ok());
        let plain = changes.next()?;
        // Only under the user's own rules can another form be broken where the plain one merely differs.
        let is_settled = plain.is_broken[1] || plain.differs() && !plan.derived.contains_key(&plain.query);
        let others = changes.take(if is_settled { 0 } else { usize::MAX });
        let weight = |change: &QueryChange| (change.is_broken[1], change.differs());
        Some(others.fold(plain, |best, other| if weight(&other) > weight(&best) { other } else { best }))
    };
    let changes = sweep(&plan.families, progress, || sides.map(Subtarget::legalizer), compare);
    let ([unreached, working], legalized) =
        (plan.unreached, changes.iter().filter(|it| it.counts != [None; 2]));
    Comparison { total: unreached + changes.len(), legalized: working + legalized.count(), changes }
}

/// Legalizes each function of a module under both simulators, which get one release unless they have chosen theirs.
///
/// `modules` is one module, or one for each side, as when llc has translated a file for two processors. A function
/// that only one of them has is left out.
///
/// ```
/// use gisel::{Module, Simulator, workbench};
///
/// let mir = "name: f\nbody: |\n  bb.0:\n    %0:_(<2 x s16>) = COPY $vgpr0\n    \
///            %1:_(<2 x s16>) = G_ADD %0, %0\n    $vgpr0 = COPY %1";
/// let sides = [&Simulator::amdgpu("vi"), &Simulator::amdgpu("gfx9")];
/// let changes = workbench::diff_module(sides, &Module::split("add.mir", mir)?)?;
/// assert_eq!(changes[0].counts[1], Some(1));
/// # Ok::<(), gisel::Diagnostic>(())
/// ```
pub fn diff_module<'m>(
    sides: [&impl AsRef<Simulator>; 2],
    modules: impl Into<[&'m Module; 2]>,
) -> Result<Vec<FunctionChange>, Diagnostic> {
    let modules = modules.into();
    let mut sides = [0, 1].map(|side| sides[side].as_ref().reading(modules[side]));
    Simulator::on_one_release(&mut sides);
    let [before, after] = [0, 1].map(|side| sides[side].map_each_function(modules[side], legalize));
    let mut after: FxHashMap<_, _> =
        modules[1].documents().iter().zip(after?).map(|run| (run.0.name(), run)).collect();
    let runs =
        modules[0].documents().iter().zip(before?).filter_map(|run| Some((after.remove(run.0.name())?, run)));
    runs.map(|((twin, after), (document, before))| {
        let unread = before.as_ref().err().or(after.as_ref().err()).cloned();
        if let Some(error) = unread.as_ref().filter(|error| !error.is_unsupported()) {
            return Err(error.clone());
        }
        let (mut before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        for (query, times) in after.asked {
            let most = before.asked.entry(query).or_default();
            *most = times.max(*most);
        }
        let subtargets =
            [sides[0].subtarget_for(modules[0], document)?, sides[1].subtarget_for(modules[1], twin)?];
        let answers = |query| subtargets.each_ref().map(|side| resolved(side.table(), &query));
        let actions = before.asked.into_iter().map(|(query, times)| (query, answers(query), times));
        let counts = [&before.code, &after.code].map(|code| code.as_ref().map(|it| it.0));
        let bodies = before.code.zip(after.code).map(|(old, new)| [old.1, new.1]);
        Ok(FunctionChange {
            name: document.name().to_owned(),
            counts,
            actions: actions.filter(|&(_, answers, _)| !are_alike(answers)).collect(),
            unread,
            code: bodies.filter(|[old, new]| old != new),
            broken: [before.broken, after.broken],
        })
    })
    .collect()
}

fn legalize(mut job: Job) -> Legalization {
    let (mut asked, mut seen) = (IndexMap::<Query, usize>::new(), FxHashSet::default());
    let outcome = job.observe(&mut |_: &Function, event| {
        if let Event::Start(inst, Task::Legalize(query, _)) = event
            && seen.insert((inst, query))
        {
            *asked.entry(query).or_default() += 1;
        }
    });
    let code = outcome.is_ok().then(|| (instruction_count(job.function), job.function.display_renumbered()));
    let broken =
        outcome.err().filter(|failure| is_broken_by_users_rules(&job.input(), job.subtarget, failure.kind()));
    Legalization { code, asked, broken: broken.map(|failure| job.describe(&failure)) }
}

fn resolved(table: &Table, query: &Query) -> Answer {
    let answer = table.answer(query);
    Answer { with: table.expansion_for(query.opcode, answer), ..answer }
}

/// Whether two answers ask for the same, whichever rules give them.
fn are_alike([before, after]: [Answer; 2]) -> bool {
    Answer { rule: None, ..before } == Answer { rule: None, ..after }
}
