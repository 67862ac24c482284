//! Takes a file or a list of queries through the legalizer, and on through llc.

use gisel_mir::{Diagnostic, Function};
use gisel_simulator::{
    Assembly, Compiled, Compiler, Cost, Fault, Input, Job, Legalized, MachineCode, Simulator, Stage,
    Subtarget, Unit,
};
use indexmap::IndexMap;

use crate::{Probe, Progress, Variant, in_parallel};

/// How many probes llc gets in one run.
const BATCH: usize = 100;

/// One function or probe as machine code: before, then after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CodeChange {
    /// The function's name, or the probe's query.
    pub name: String,
    /// Its code, or why it has none.
    pub sides: [Result<MachineCode, Fault>; 2],
    /// Whether it has none, but has some without the user's overlays.
    pub is_broken: [bool; 2],
}

/// Legalizes each function of a file, and lets `compiler` finish them. One that fails, fails alone.
pub fn assemble(input: &Input, compiler: &dyn Compiler) -> Result<Assembly, Diagnostic> {
    let simulator = input.simulator.reading(&input.module);
    compiler.assemble(&simulator, &unit_of(input)?).map_err(|error| in_file(input, error))
}

/// The machine code of one file on two sides, paired by the names of the functions.
pub fn diff_machine_code(sides: [&Input; 2], compiler: &dyn Compiler) -> Result<Vec<CodeChange>, Diagnostic> {
    let simulators = sides.map(|side| side.simulator.reading(&side.module));
    let unit = |side: usize, simulator: &Simulator| {
        unit_of(&Input { simulator: simulator.clone(), ..sides[side].clone() })
    };
    compare(simulators.each_ref(), &unit, compiler).map_err(|error| in_file(sides[0], error))
}

/// The same for the probe of each of `variants`.
pub fn diff_machine_code_of_probes(
    sides: [&Subtarget; 2],
    variants: &[Variant],
    compiler: &dyn Compiler,
    progress: Progress,
) -> Result<Vec<CodeChange>, Diagnostic> {
    let batches = in_parallel(&Vec::from_iter(variants.chunks(BATCH)), progress, |batch| {
        let unit = |_, simulator: &Simulator| {
            let subtarget = simulator.subtarget()?;
            Ok(unit_of_functions(batch.iter().map(|variant| legal_probe(&subtarget, variant))))
        };
        let mut changes = compare(sides.map(Subtarget::simulator), &unit, compiler)?;
        changes.iter_mut().zip(*batch).for_each(|(change, variant)| change.name = variant.to_string());
        Ok(changes)
    });
    Ok(batches.into_iter().collect::<Result<Vec<_>, Diagnostic>>()?.concat())
}

impl CodeChange {
    /// The code, if both sides have some.
    pub fn code(&self) -> Option<[&MachineCode; 2]> {
        Some([self.sides[0].as_ref().ok()?, self.sides[1].as_ref().ok()?])
    }

    /// The costs of that code. Each has the columns of both, and a figure only where both know it.
    pub fn costs(&self) -> Option<[Cost; 2]> {
        let costs = self.code()?.map(|code| &code.cost);
        let columns = Cost::total(costs).figures;
        Some([0, 1].map(|side| {
            let figure = |column| costs[1 - side].figure(column).and(costs[side].figure(column));
            let figures = columns.iter().map(|&(column, _)| (column, figure(column))).collect();
            Cost { instructions: costs[side].instructions, figures }
        }))
    }
}

fn unit_of(input: &Input) -> Result<Unit, Diagnostic> {
    let legalize = |mut job: Job| match job.legalize() {
        Err(failure) => Legalized::failed(job.document.name(), Stage::Legalize, failure),
        Ok(()) if job.document.has_failed() => {
            Legalized::failed(job.document.name(), Stage::Translate, "it is marked failedISel")
        }
        Ok(()) => Legalized::new(job.function),
    };
    let results =
        input.module.documents().iter().zip(input.simulator.map_each_function(&input.module, legalize)?);
    let functions = results.map(|(document, result)| match result {
        Err(error) if error.is_unsupported() => {
            Ok(Legalized::failed(document.name(), Stage::Legalize, error.message()))
        }
        result => result,
    });
    let untranslated =
        input.untranslated().map(|it| Ok(Legalized::failed(&it.name, Stage::Translate, &it.cause)));
    let functions = functions.chain(untranslated).collect::<Result<_, _>>()?;
    Ok(Unit { ir: input.module.ir().text().to_owned(), functions })
}

/// Legal functions that need no IR module, or why each is not legal. They are named after their places.
pub(crate) fn unit_of_functions(functions: impl Iterator<Item = Result<Function, String>>) -> Unit {
    let ready = |(place, function): (usize, Result<Function, String>)| match function {
        Ok(mut function) => {
            function.name = format!("probe{place}");
            function.header.set("legalized", "true");
            Legalized::new(&function)
        }
        Err(cause) => Legalized::failed(&format!("probe{place}"), Stage::Legalize, cause),
    };
    Unit { ir: String::new(), functions: functions.enumerate().map(ready).collect() }
}

fn legal_probe(subtarget: &Subtarget, variant: &Variant) -> Result<Function, String> {
    let mut function = Probe::of(subtarget, variant).map_err(|error| error.message().to_owned())?.function;
    subtarget.legalize(&mut function).map(|()| function).map_err(|failure| failure.to_string())
}

/// `unit` gives the functions of one side, as a simulator legalizes them.
fn compare(
    sides: [&Simulator; 2],
    unit: &dyn Fn(usize, &Simulator) -> Result<Unit, Diagnostic>,
    compiler: &dyn Compiler,
) -> Result<Vec<CodeChange>, Diagnostic> {
    let units = [unit(0, sides[0])?, unit(1, sides[1])?];
    let before = compiler.assemble(sides[0], &units[0])?.functions;
    let is_same = sides[0].choice() == sides[1].choice()
        && sides[0].llc_flags() == sides[1].llc_flags()
        && units[0] == units[1];
    let after = if is_same { before.clone() } else { compiler.assemble(sides[1], &units[1])?.functions };
    let absent =
        || Err(Fault { stage: Stage::Translate, cause: "llc leaves it out on this side".to_owned() });
    let mut changes = IndexMap::new();
    for (side, functions) in [before, after].into_iter().enumerate() {
        let any_fails = functions.iter().any(|it| it.code.is_err());
        let without_overlays = match any_fails.then(|| sides[side].without_users_overlays()).flatten() {
            Some(base) => {
                unit(side, &base).and_then(|unit| compiler.assemble(&base, &unit)).unwrap_or_default()
            }
            None => Assembly::default(),
        };
        for (place, Compiled { name, code }) in functions.into_iter().enumerate() {
            let new =
                || CodeChange { name: name.clone(), sides: [absent(), absent()], is_broken: [false; 2] };
            let change = changes.entry(name.clone()).or_insert_with(new);
            let worked = without_overlays.functions.get(place).is_some_and(|it| it.code.is_ok());
            (change.is_broken[side], change.sides[side]) = (worked && code.is_err(), code);
        }
    }
    Ok(changes.into_values().collect())
}

/// A fault of llc on a whole file, with the name of that file.
fn in_file(input: &Input, error: Diagnostic) -> Diagnostic {
    if !error.is_unsupported() || error.location().is_some() {
        return error;
    }
    Diagnostic::new(format!("cannot compile {}: {}", input.name, error.message())).into_unsupported()
}
