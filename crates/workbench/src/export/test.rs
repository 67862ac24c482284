//! The lit test of a patch: the functions that it changes, with the code that gisel makes of them.

use std::sync::Arc;

use gisel_legalizer::FailureKind;
use gisel_mir::{Diagnostic, Module, Style};
use gisel_simulator::{Simulator, Subtarget};
use indexmap::{IndexMap, IndexSet};

use super::cpp::names::Names;
use super::error::Result;
use crate::{Plan, Progress, Scope, bless, llc_objections};

const NAME: &str = "the test";
/// What a probe calls its function.
const PROBE: &str = "probe";

/// A subtarget that may get a RUN line.
pub struct Candidate {
    pub subtarget: Arc<Subtarget>,
    /// Whether it is the first to take its way through the overlays' tests of features.
    pub is_leading: bool,
}

/// A function of the test.
struct Example {
    name: String,
    /// Its definition in the IR module, if it needs one.
    definition: Option<String>,
    document: String,
}

/// The test of the overlays that all `candidates` have. Those that make the same code share a RUN line.
pub fn write(candidates: &[Candidate], title: &str, progress: Progress) -> Result<String> {
    let leading = || candidates.iter().filter(|it| it.is_leading).map(|it| &*it.subtarget);
    let (mut examples, mut seen, mut names) = (Vec::new(), IndexSet::new(), Names::default());
    // A plan is about the last overlay, so each overlay gets one.
    let layers = leading().flat_map(|all| std::iter::successors(Some(all), |it| it.before_last_overlay()));
    for subtarget in layers.filter(|it| it.before_last_overlay().is_some()) {
        let plan = Plan::new(subtarget, Scope { only_changed: true, ..Scope::default() }, progress);
        for planned in plan.examples() {
            let Some(probe) = planned.build(subtarget).filter(|probe| seen.insert(probe.mir())) else {
                continue;
            };
            let (function, name) = (probe.function, names.fresh(&function_name(&planned.to_string())));
            let definition = function.header.module().text().lines().find(|line| line.contains("define "));
            let definition = definition.map(|line| line.trim().replacen(PROBE, &name, 1));
            let document = function.print(Style::Brief).replacen(PROBE, &name, 1);
            examples.push(Example { name, definition, document });
        }
    }
    examples.retain(|example| leading().all(|subtarget| legalized(subtarget, &file(&[example])).is_some()));
    if examples.is_empty() {
        return Err(Diagnostic::new(
            "there is nothing to test: the overlays change the code of no probe that llc can run",
        ));
    }

    let functions = file(&Vec::from_iter(&examples));
    let mut outputs = IndexMap::<String, &Subtarget>::new();
    for subtarget in candidates.iter().map(|it| &*it.subtarget) {
        legalized(subtarget, &functions)
            .into_iter()
            .for_each(|output| _ = outputs.entry(output).or_insert(subtarget));
    }
    let (mut run_lines, mut prefixes, mut taken) = (String::new(), Vec::new(), Names::default());
    for (output, subtarget) in &outputs {
        let mut flags = llc_flags(subtarget)?;
        let prefix = taken.fresh(&prefix(subtarget));
        flags.extend(output.contains("failedISel: true").then(|| "-global-isel-abort=0".to_owned()));
        let options =
            if outputs.len() > 1 { format!("--check-prefixes=CHECK,{prefix} ") } else { String::new() };
        run_lines +=
            &format!("# RUN: llc {} -run-pass=legalizer %s -o - | FileCheck {options}%s\n", flags.join(" "));
        prefixes.push(prefix);
    }
    let run = |(output, prefix): (&String, _)| {
        let prefixes = ["CHECK"].into_iter().chain((outputs.len() > 1).then_some(prefix)).collect();
        Ok(bless::Run {
            prefixes,
            matches_full_lines: false,
            output: Module::split(NAME, &**output)?,
            passes: false,
        })
    };
    let runs =
        outputs.keys().zip(prefixes.iter().map(String::as_str)).map(run).collect::<Result<Vec<_>>>()?;
    bless::rewrite(NAME, &format!("{run_lines}{}\n{functions}", title.replace("//", "#")), &runs)
}

/// `G_ADD <4 x s8> with source 1 = -1` as `add_v4s8_with_source_1_minus_1`.
fn function_name(title: &str) -> String {
    let spelled =
        title.replace("G_", "").replace('<', "v").replace(" x ", "").replace(" -", " minus ").to_lowercase();
    Vec::from_iter(spelled.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()))
        .join("_")
}

/// The functions as one file. If one has a definition in IR, all need one.
fn file(examples: &[&Example]) -> String {
    let definition = |it: &&Example| {
        format!(
            "  {}\n",
            it.definition.clone().unwrap_or_else(|| format!("define void @{}() {{ ret void }}", it.name))
        )
    };
    let has_ir = examples.iter().any(|it| it.definition.is_some());
    let module =
        has_ir.then(|| format!("--- |\n{}...\n", String::from_iter(examples.iter().map(definition))));
    Vec::from_iter(module.into_iter().chain(examples.iter().map(|it| it.document.clone()))).join("\n")
}

/// What llc would print for `functions`. `None` if it would not take them, or would crash or loop.
fn legalized(subtarget: &Subtarget, functions: &str) -> Option<String> {
    let simulator: &Simulator = subtarget.simulator();
    let each = simulator.map_functions(&Module::split(NAME, functions).ok()?, |mut job| {
        let is_taken = llc_objections(job.function, simulator.target().semantics()).is_empty();
        let is_refusal = |kind| matches!(kind, FailureKind::NoRule | FailureKind::Unsupported);
        let ends = job.legalize().err().is_none_or(|failure| is_refusal(failure.kind()));
        (is_taken && ends && job.beyond_llc().is_empty()).then(|| job.function.to_string())
    });
    each.ok()?.into_iter().collect()
}

fn llc_flags(subtarget: &Subtarget) -> Result<Vec<String>> {
    let simulator = subtarget.simulator();
    let own_names = simulator.target().info.back_end.map_or(&[][..], |it| it.own_processors);
    let triple = simulator
        .choice()
        .triple
        .is_empty()
        .then(|| format!("-mtriple={}", simulator.target().architecture()));
    let processor =
        Some(subtarget.processor_flag(|name| !own_names.contains(&name))?).filter(|it| !it.ends_with('='));
    let mut flags = Vec::from_iter(triple.into_iter().chain(processor).chain(simulator.llc_flags()));
    flags.sort_by_key(|flag| !flag.starts_with("-mtriple"));
    Ok(flags)
}

/// The processor and the last feature that is switched, in capitals.
fn prefix(subtarget: &Subtarget) -> String {
    let feature = subtarget.simulator().choice().features.rsplit(',').next().unwrap_or_default();
    function_name(&format!("{} {}", subtarget.processor(), feature.replace('-', " no ")))
        .to_uppercase()
        .replace('_', "-")
}
