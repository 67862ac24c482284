//! Compares two subtargets, on the universe or on a file.

use gisel_legalizer::{Event, Task};
use gisel_mir::{Diagnostic, Function, Module, Opcode};
use gisel_rules::{Answer, Query, Table};
use gisel_simulator::{Simulator, Subtarget};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use crate::sweep::sweep;
use crate::{Probe, Progress, Universe, instruction_count};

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
    let universes = sides.map(Universe::new);
    let mut opcodes: IndexSet<Opcode> = opcodes.iter().copied().collect();
    if opcodes.is_empty() {
        opcodes.extend(universes.iter().flat_map(Universe::opcodes));
    }
    let of_opcode = |&opcode| universes.iter().flat_map(move |universe| universe.candidates(opcode));
    let queries = Vec::from_iter(opcodes.iter().flat_map(of_opcode).collect::<IndexSet<Query>>());
    let compared = sweep(
        &queries,
        progress,
        || sides.map(Subtarget::legalizer),
        |legalizers, query| {
            let probe = Probe::new(sides[1], query).ok()?;
            let outcomes = legalizers.each_mut().map(|legalizer| probe.clone().run(legalizer));
            let counts = outcomes.each_ref().map(|outcome| outcome.count());
            let answers = sides.map(|side| resolved(side.table(), query));
            let is_code_changed = || counts[0].is_some() && outcomes[0].code() != outcomes[1].code();
            let differs = counts[0] != counts[1] || !are_alike(answers) || is_code_changed();
            Some(differs.then_some(QueryChange { query: *query, answers, counts }))
        },
    );
    let total = compared.len();
    (compared.into_iter().flatten().collect(), total)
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
    let sides = sides.map(|side| side.reading(module));
    let [before, after] = sides.each_ref().map(|side| {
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
    let runs = module.documents().iter().zip(before?.into_iter().zip(after?));
    runs.map(|(document, (before, after))| {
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
        let subtargets =
            [sides[0].subtarget_for(module, document)?, sides[1].subtarget_for(module, document)?];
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
