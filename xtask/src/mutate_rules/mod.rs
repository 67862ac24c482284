//! `cargo xtask mutate --rules`: how many faults in the text of templates the sweeps find.
//!
//! A mutant is a copy of one built-in definition with one fault, laid over the tables as a user's overlay. It gets
//! `verify --sweep --changed --no-prove` and `lint --changed`, with the opcodes named that run the definition. Many
//! mutants are as right as before, so each survivor is printed, to be read.

mod definition;
mod faults;

use std::collections::BTreeMap;
use std::sync::Arc;

use definition::{Clause, Definition};
use fastrand::Rng;
use gisel::{Simulator, Subtarget};
use gisel_mir::Opcode;
use gisel_rules::Edit;
use gisel_workbench::verification::Verifier;
use gisel_workbench::{Footprints, Scope, lint};
use rayon::prelude::*;

use crate::Result;

/// Each definition is tried on the first of these on which probes run it.
const SUBTARGETS: [(&str, &str, u32); 7] = [
    ("amdgcn", "gfx900", 22),
    ("amdgcn", "tahiti", 22),
    ("amdgcn", "fiji", 22),
    ("amdgcn", "gfx1200", 22),
    ("amdgcn", "gfx900", 23),
    ("riscv64", "rv64gc", 22),
    ("riscv32", "rv32im", 22),
];
const OVERLAY: &str = "mutant.rules";
const SURVIVED: &str = "survived";
/// How often a place is drawn for one mutant.
const ATTEMPTS: usize = 100;

/// A definition, and where it is tried.
struct Site<'d> {
    definition: &'d Definition,
    base: &'d Base,
    opcodes: Vec<Opcode>,
    /// Those that probes run. In the others, any fault is reported as not checked.
    clauses: Vec<&'d Clause>,
    /// How many branches no probe runs.
    missed: usize,
}

struct Base {
    simulator: Simulator,
    has_lean: bool,
    footprints: Footprints,
}

struct Mutant<'s> {
    site: &'s Site<'s>,
    kind: &'static str,
    subtarget: Arc<Subtarget>,
    description: String,
}

pub fn run(count: usize, seed: u64, at_least: usize) -> Result<bool> {
    let (definitions, mut bases) = (definition::all()?, Vec::new());
    for (triple, cpu, release) in SUBTARGETS {
        let simulator = Simulator::by_triple().triple(triple).cpu(cpu).llvm(release);
        let lean = simulator.clone().builtin_rules("lean").ok();
        for (simulator, has_lean) in [(simulator, false)].into_iter().chain(lean.map(|it| (it, true))) {
            bases.push(Base { simulator, has_lean, footprints: Footprints::default() });
        }
    }
    // A definition is drawn by the length of its text. Finding its site is costly, so only the drawn ones get one.
    let by_line = Vec::from_iter(
        definitions.iter().enumerate().flat_map(|(place, it)| it.text.lines().map(move |_| place)),
    );
    let (mut sites, mut fates) = (BTreeMap::new(), Vec::new());
    let mut rng = Rng::with_seed(seed);
    while fates.len() < count {
        let draws =
            Vec::from_iter((fates.len()..count).map(|_| (by_line[rng.usize(..by_line.len())], rng.fork())));
        let new = BTreeMap::from_iter(
            draws.iter().filter(|it| !sites.contains_key(&it.0)).map(|it| (it.0, &definitions[it.0])),
        );
        sites.par_extend(
            new.into_par_iter().map(|(place, definition)| (place, Site::find(definition, &bases))),
        );
        let fate = |(place, mut rng): (usize, Rng)| {
            let site = sites[&place].as_ref()?;
            let mutant = (0..ATTEMPTS).find_map(|_| site.mutant(&mut rng))?;
            Some((mutant.kind, mutant.fate(), mutant.description))
        };
        fates.extend(draws.into_par_iter().filter_map(fate).collect::<Vec<_>>());
    }

    fates.sort();
    fates.iter().filter(|it| it.1 == SURVIVED).for_each(|it| println!("{SURVIVED}: {}", it.2));
    let mut counts = BTreeMap::<_, BTreeMap<_, usize>>::new();
    fates.iter().for_each(|it| *counts.entry(it.1).or_default().entry(it.0).or_default() += 1);
    println!("{count} mutants of {} definitions", sites.values().flatten().count());
    for (fate, kinds) in &counts {
        let listed = Vec::from_iter(kinds.iter().map(|(kind, count)| format!("{count} {kind}"))).join(", ");
        println!("{:6} {fate}: {listed}", kinds.values().sum::<usize>());
    }
    println!(
        "{} more definitions were drawn that no probe runs on these subtargets",
        sites.values().filter(|it| it.is_none()).count()
    );
    Ok(100 * fates.iter().filter(|it| it.1 != SURVIVED).count() >= at_least * count)
}

impl Base {
    fn with(&self, text: &str) -> Option<Arc<Subtarget>> {
        self.simulator.clone().rules(OVERLAY, text).subtarget().ok()
    }

    fn scope<'a>(&'a self, opcodes: &'a [Opcode]) -> Scope<'a> {
        let mut scope = Scope::from(opcodes);
        (scope.only_changed, scope.until_fault, scope.footprints) = (true, true, Some(&self.footprints));
        scope
    }
}

impl<'d> Site<'d> {
    fn find(definition: &'d Definition, bases: &'d [Base]) -> Option<Site<'d>> {
        let is_lean = definition.path.contains("lean");
        bases.iter().filter(|base| base.has_lean == is_lean).find_map(|base| Site::on(definition, base))
    }

    /// `None` unless the definition is the one in force, and its copy is run and changes nothing.
    fn on(definition: &'d Definition, base: &'d Base) -> Option<Site<'d>> {
        let (original, copy) = (base.simulator.subtarget().ok()?, base.with(&definition.text)?);
        let is_in_force = original.table().templates().any(|(name, place)| {
            name.as_str() == definition.name
                && definition.path.ends_with(place.file.trim_start_matches("generic/"))
        });
        let edit = Edit::between(original.table(), copy.table())
            .filter(|_| is_in_force || !definition.is_template)?;
        let opcodes = Vec::from_iter(copy.table().opcodes().into_iter().filter(|&it| edit.may_touch(it)));
        if opcodes.is_empty() && edit.intrinsics().is_empty() {
            return None;
        }
        let report = lint(&copy, base.scope(&opcodes), &|_, _| {});
        let is_run = |clause: &&Clause| {
            let line = definition.text[..clause.range.start].lines().count() + 1;
            !definition.is_template || report.coverage.covered().any(|place| place == (OVERLAY, line))
        };
        let clauses = Vec::from_iter(definition.clauses.iter().filter(is_run));
        let is_alike =
            report.findings.iter().all(|it| !it.is_error()) && (definition.is_template || report.probes == 0);
        let missed = report.coverage.missed().count();
        (is_alike && !clauses.is_empty()).then_some(Site { definition, base, opcodes, clauses, missed })
    }

    /// One attempt, which fails if the clause has no place for that kind of fault or if the text does not load.
    fn mutant(&self, rng: &mut Rng) -> Option<Mutant<'_>> {
        let (clause, &(kind, places)) = (rng.choice(&self.clauses)?, rng.choice(&faults::KINDS)?);
        let old = &self.definition.text[clause.range.clone()];
        let places = places(old, rng);
        let (range, replacement) = rng.choice(places)?;
        let mut new = old.to_owned();
        new.replace_range(range.clone(), &replacement);
        let mut text = self.definition.text.clone();
        text.replace_range(clause.range.clone(), &new);
        let (subtarget, row) = (self.base.with(&text)?, old[..range.start].matches('\n').count());
        let description = format!(
            "{}:{} on {subtarget}: `{replacement}` for `{}` in `{}`",
            self.definition.path,
            clause.line + row,
            &old[range],
            old.lines().nth(row)?.trim(),
        );
        Some(Mutant { site: self, kind, subtarget, description })
    }
}

impl Mutant<'_> {
    fn fate(&self) -> &'static str {
        let (subtarget, scope) = (&*self.subtarget, self.site.base.scope(&self.site.opcodes));
        let sweep = Verifier::for_sweep(subtarget.simulator().target()).sweep(subtarget, scope, &|_, _| {});
        match () {
            () if sweep.tally.refuted + sweep.tally.overpromised > 0 => "refuted",
            () if sweep.tally.unlegalized > 0 => "not legalized",
            () if lint(subtarget, scope, &|_, _| {}).findings.iter().any(|it| it.is_error()) => {
                "found by lint"
            }
            () if sweep.tally.hiding_users_rules > 0
                || sweep.coverage.missed().count() > self.site.missed =>
            {
                "not checked"
            }
            () => SURVIVED,
        }
    }
}
