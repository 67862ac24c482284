//! Shrinks a function while it keeps failing, looping or being refuted.

use std::convert::Infallible;
use std::sync::Arc;

use gisel_legalizer::FailureKind;
use gisel_mir::{Diagnostic, Document, Function, Module, Opcode, Style};
use gisel_simulator::{Input, Simulator, Subtarget, Unlegalized};

use crate::verification::{Report, Verdict, Verifier};
use crate::{Progress, Shrinker, without_ir};

/// What [`reduce`] made.
#[derive(Clone)]
#[non_exhaustive]
pub struct Reduction {
    /// The small function.
    pub function: Function,
    /// The document of the IR module if the fault needs it, or else nothing.
    pub ir: String,
    /// The choices under which the function shows its fault.
    pub simulator: Simulator,
    /// That fault.
    pub symptom: Symptom,
    /// How many instructions the function had.
    pub original_size: usize,
    /// Whether there were enough tries for every edit.
    pub is_complete: bool,
    /// Whether the fault is there without the overlays too.
    pub is_built_in_fault: bool,
}

/// What is wrong with a function.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// It cannot be legalized, and this is the opcode that fails.
    Fails(Unlegalized, Opcode),
    /// It is legalized to wrong code.
    Refuted(Report),
}

/// What a function needs around it to show its symptom.
struct Setting<'a> {
    ir: &'a str,
    simulator: Simulator,
}

/// Shrinks the function `name` of `input`, or else the first that has a fault, in at most so many `tries`.
pub fn reduce(
    input: &Input,
    name: Option<&str>,
    tries: usize,
    progress: Progress,
) -> Result<Reduction, Diagnostic> {
    let (document, subtarget, function, symptom) = find(input, name)?;
    let shows =
        |setting: &Setting, function: &Function| setting.symptom(function).filter(|it| it.is_like(&symptom));
    // The simplest come first: options in place of the IR module, then its features too, then the module itself.
    let choice = subtarget.simulator().choice();
    let own = input.simulator.on_target_for(&input.module).llvm(choice.release);
    let without_features = own.clone().following_attributes().cpu(&choice.cpu).triple(&choice.triple);
    let settings = [
        Setting { ir: "", simulator: without_features },
        Setting { ir: "", simulator: subtarget.simulator().clone().following_attributes() },
        Setting { ir: input.module.ir().text(), simulator: own },
    ];
    let simplest = |function: &Function| {
        settings.iter().find_map(|setting| {
            let function = if setting.ir.is_empty() { without_ir(function) } else { function.clone() };
            shows(setting, &function).map(|symptom| (setting, function, symptom))
        })
    };
    let cannot = || document.error("this function cannot be cut down: its fault depends on its header");
    let (setting, start, _) = simplest(&Shrinker::start(&function)).ok_or_else(cannot)?;

    let (mut shrinker, mut done) = (Shrinker::new(&subtarget), 0);
    shrinker.budget = tries;
    let Ok((small, is_complete)) = shrinker.shrink(start, |batch| {
        done += batch.len();
        progress(done, tries);
        Ok::<_, Infallible>(batch.iter().position(|function| shows(setting, function).is_some()))
    });
    // What tied the function to its IR module may be gone by now.
    let (Setting { ir, simulator }, small, symptom) = simplest(&small).ok_or_else(cannot)?;
    Ok(Reduction {
        is_built_in_fault: shows(&Setting { ir, simulator: simulator.without_overlays() }, &small).is_some(),
        function: small,
        ir: (*ir).to_owned(),
        simulator: simulator.clone(),
        symptom,
        original_size: function.insts().count(),
        is_complete,
    })
}

/// The function called `name`, or the first that has a symptom.
fn find<'a>(
    input: &'a Input,
    name: Option<&str>,
) -> Result<(&'a Document, Arc<Subtarget>, Function, Symptom), Diagnostic> {
    let chosen = name.map(|name| input.function(Some(name))).transpose()?;
    let simulator = input.simulator.reading(&input.module);
    for document in chosen.map_or(input.module.documents(), std::slice::from_ref) {
        let subtarget = simulator.subtarget_for(&input.module, document)?;
        let function = match document.parse(subtarget.dialect()) {
            Err(error) if error.is_unsupported() && chosen.is_none() => continue,
            function => function?,
        };
        if let Some(symptom) = Symptom::of(&function, &subtarget) {
            return Ok((document, subtarget, function, symptom));
        }
    }
    let subject = name.map_or("no function".to_owned(), |name| format!("no function called `{name}`"));
    let error = Diagnostic::new(format!("there is nothing to reduce: {subject} fails, loops or is refuted"));
    Err(error.with_help("`gisel verify` says which functions it could not check"))
}

impl Symptom {
    fn of(function: &Function, subtarget: &Subtarget) -> Option<Symptom> {
        if let Err(failure) = subtarget.legalize(&mut function.clone()) {
            let opcode = failure.query().opcode;
            return Some(Symptom::Fails(Unlegalized::new(&failure, function, subtarget.table()), opcode));
        }
        let report = Verifier::new(subtarget.simulator().target()).verify(function, subtarget).ok()?;
        matches!(report.verdict, Verdict::Refuted(_)).then_some(Symptom::Refuted(report))
    }

    /// Whether this is the fault of `original`, and not another that an edit has led to.
    fn is_like(&self, original: &Symptom) -> bool {
        match (self, original) {
            (Symptom::Fails(a, first), Symptom::Fails(b, second)) => {
                a.kind == b.kind && (first == second || a.kind == FailureKind::Cycle)
            }
            (Symptom::Refuted(a), Symptom::Refuted(b)) => b.blame.is_none() || a.culprit() == b.culprit(),
            _ => false,
        }
    }
}

impl Setting<'_> {
    /// The function is printed and read again, since it is the saved file that must show the fault.
    fn symptom(&self, function: &Function) -> Option<Symptom> {
        let module = Module::split("reduced.mir", self.ir.to_owned() + &function.print(Style::Brief)).ok()?;
        let document = module.documents().first()?;
        let subtarget = self.simulator.subtarget_for(&module, document).ok()?;
        Symptom::of(&document.parse(subtarget.dialect()).ok()?, &subtarget)
    }
}
