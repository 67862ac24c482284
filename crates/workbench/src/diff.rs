//! Compares two subtargets, on the universe or on a file.

use gisel_legalizer::{Event, Legalizer, Task};
use gisel_mir::{Diagnostic, Function, Module, Opcode};
use gisel_rules::{Answer, Query, Table};
use gisel_simulator::{Simulator, Subtarget};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::changed::is_code_same;
use crate::sweep::sweep;
use crate::{Frame, Probe, Progress, Universe, instruction_count};

/// A query that two subtargets treat differently. Each pair is before, then after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct QueryChange {
    /// The query.
    pub query: Query,
    /// The answers, with the opcode's default filled in for `with`. They may be alike.
    pub answers: [Answer; 2],
    /// The instruction counts of its probe; `None` where that fails.
    pub counts: [Option<usize>; 2],
    /// Whether both sides make the very same function of its probe.
    pub is_code_same: bool,
}

impl QueryChange {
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
}

/// The queries of `opcodes`, or with none of all opcodes, whose action or code differs.
/// Also gives how many queries were compared.
pub fn diff_universe(
    sides: [&Subtarget; 2],
    opcodes: &[Opcode],
    progress: Progress,
) -> (Vec<QueryChange>, usize) {
    let compared = diff_queries(sides, &queries_of(sides, opcodes), Frame::Registers, progress);
    let total = compared.len();
    (compared.into_iter().filter(QueryChange::differs).collect(), total)
}

/// What either side's universe asks about `opcodes`, or with none about all opcodes.
pub fn queries_of(sides: [&Subtarget; 2], opcodes: &[Opcode]) -> Vec<Query> {
    let universes = sides.map(Universe::new);
    let mut opcodes: IndexSet<Opcode> = opcodes.iter().copied().collect();
    if opcodes.is_empty() {
        opcodes.extend(universes.iter().flat_map(Universe::opcodes));
    }
    let of_opcode = |&opcode| universes.iter().flat_map(move |universe| universe.candidates(opcode));
    Vec::from_iter(opcodes.iter().flat_map(of_opcode).collect::<IndexSet<Query>>())
}

/// Compares the sides on each of `queries` that has a probe.
pub fn diff_queries(
    sides: [&Subtarget; 2],
    queries: &[Query],
    frame: Frame,
    progress: Progress,
) -> Vec<QueryChange> {
    let compare = |legalizers: &mut [Legalizer; 2], query: &Query| {
        let probe = Probe::in_frame(sides[1], query, frame).ok()?;
        let outcomes = legalizers.each_mut().map(|legalizer| probe.clone().run_unrecorded(legalizer));
        Some(QueryChange {
            query: *query,
            answers: sides.map(|side| resolved(side.table(), query)),
            counts: outcomes.each_ref().map(|outcome| outcome.count()),
            is_code_same: is_code_same(&outcomes[0].function, &outcomes[1].function),
        })
    };
    sweep(queries, progress, || sides.map(Subtarget::legalizer), compare)
}

/// Legalizes each function of `module` under both simulators.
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
pub fn diff_module(sides: [&Simulator; 2], module: &Module) -> Result<Vec<FunctionChange>, Diagnostic> {
    diff_modules(sides.map(|side| (side, module)))
}

/// The same, with a module for each side, as when llc translates one file for two processors. A function
/// that only one of them has is left out.
pub fn diff_modules(sides: [(&Simulator, &Module); 2]) -> Result<Vec<FunctionChange>, Diagnostic> {
    let sides = sides.map(|(side, module)| (side.reading(module), module));
    let [before, after] = sides.each_ref().map(|(side, module)| {
        side.map_each_function(module, |mut job| {
            let (mut asked, mut seen) = (IndexMap::<Query, usize>::new(), FxHashSet::default());
            let outcome = job.observe(&mut |_: &Function, event| {
                if let Event::Start(inst, Task::Legalize(query, _)) = event
                    && seen.insert((inst, query))
                {
                    *asked.entry(query).or_default() += 1;
                }
            });
            (outcome.ok().map(|()| instruction_count(job.function)), asked)
        })
    });
    let [(old, old_module), (new, new_module)] = &sides;
    let mut after: FxHashMap<_, _> =
        new_module.documents().iter().zip(after?).map(|run| (run.0.name(), run)).collect();
    let runs =
        old_module.documents().iter().zip(before?).filter_map(|run| Some((after.remove(run.0.name())?, run)));
    runs.map(|((twin, after), (document, before))| {
        let unread = before.as_ref().err().or(after.as_ref().err()).cloned();
        if let Some(error) = unread.as_ref().filter(|error| !error.is_unsupported()) {
            return Err(error.clone());
        }
        let ((old_count, mut asked), (new_count, newly_asked)) =
            (before.unwrap_or_default(), after.unwrap_or_default());
        for (query, times) in newly_asked {
            let most = asked.entry(query).or_default();
            *most = times.max(*most);
        }
        let subtargets = [old.subtarget_for(old_module, document)?, new.subtarget_for(new_module, twin)?];
        let answers = |query| subtargets.each_ref().map(|side| resolved(side.table(), &query));
        let actions = asked.into_iter().map(|(query, times)| (query, answers(query), times));
        let actions = actions.filter(|&(_, answers, _)| !are_alike(answers)).collect();
        Ok(FunctionChange {
            name: document.name().to_owned(),
            counts: [old_count, new_count],
            actions,
            unread,
        })
    })
    .collect()
}

fn resolved(table: &Table, query: &Query) -> Answer {
    let answer = table.answer(query);
    Answer { with: table.expansion_for(query.opcode, answer), ..answer }
}

/// Whether two answers ask for the same, whichever rules give them.
fn are_alike([before, after]: [Answer; 2]) -> bool {
    Answer { rule: None, ..before } == Answer { rule: None, ..after }
}
