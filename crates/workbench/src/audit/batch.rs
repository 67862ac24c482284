//! Functions that llc gets in one run, and what becomes of them.

use std::sync::Arc;

use gisel_mir::{Diagnostic, Document, Function, Module, Style};
use gisel_simulator::{BreakdownKind, Input, Step, Subject, ir_text, read};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::bench::{Bench, Pair, by_name};
use super::symptom::{Check, Judge, Sides};
use super::{Audit, Change, Harm, Name, Session, Source, Symptom};
use crate::outcome::instruction_count;
use crate::verification::{Checked, Verdict};

pub(super) struct Batch<'a> {
    pub benches: Arc<Pair<'a>>,
    /// For the llc under test. The base build starts from the pass that has the same job.
    pub subject: Subject,
    /// The functions to check, by their names in the subject.
    pub names: IndexMap<String, Name>,
    /// Whether gisel has made them up, so that llc need not support them.
    pub is_generated: bool,
}

/// The MIR from which the passes started, for making smaller functions and mutants.
pub(super) struct Origin<'a> {
    pub benches: Arc<Pair<'a>>,
    pub subject: Subject,
    pub names: IndexMap<String, Name>,
    /// It lacks the functions on which the IR translator breaks down.
    pub module: Arc<Module>,
}

/// A check that has failed.
pub(super) struct Suspect<'a> {
    pub origin: Arc<Origin<'a>>,
    /// The function's name in the origin.
    pub name: String,
    /// The place of the pass.
    pub place: usize,
    pub symptom: Symptom,
    pub sides: Box<Sides>,
}

#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// It has no findings yet.
    pub audit: Audit,
    pub suspects: Vec<Suspect<'a>>,
    /// The functions that every pass gets right.
    pub passed: Vec<String>,
    /// What to make mutants of, in a spelling that both builds read.
    pub origin: Option<Arc<Origin<'a>>>,
}

/// What one llc made of a batch.
struct Run<'r> {
    bench: &'r Bench<'r>,
    places: Vec<usize>,
    steps: Vec<Step>,
}

/// A run, ready to be asked about each function.
struct Panel<'r> {
    run: &'r Run<'r>,
    judges: Vec<Judge<'r>>,
}

impl From<Diagnostic> for Outcome<'_> {
    fn from(error: Diagnostic) -> Self {
        Outcome { audit: Audit { errors: vec![error], ..Audit::default() }, ..Outcome::default() }
    }
}

impl<'a> Batch<'a> {
    /// The batch of functions that need no IR module, each with its title.
    pub fn of_probes(benches: &Arc<Pair<'a>>, probes: impl Iterator<Item = (String, Function)>) -> Batch<'a> {
        let legalizer = benches.new.place_after([true, false]) - 1;
        let first = benches.new.checked.iter().fold(legalizer, |first, &place| first.min(place)).max(1);
        let mut subject = Subject { name: "probes".to_owned(), first, is_small: true, ..Subject::default() };
        let mut names = IndexMap::new();
        for (place, (title, mut function)) in probes.enumerate() {
            function.name = format!("probe{place}");
            subject.functions.push((function.name.clone(), function.print(Style::Brief)));
            names.insert(function.name, Name { file: String::new(), function: title });
        }
        Batch { benches: benches.clone(), subject, names, is_generated: true }
    }
}

impl<'a> Session<'a> {
    /// One batch for LLVM IR. For MIR, one for each pass that some of its functions are ready for.
    pub fn batches_of(
        &self,
        Source { name, bytes, simulator }: &Source,
    ) -> Result<Vec<Batch<'a>>, Diagnostic> {
        let batch = |benches: &Arc<Pair<'a>>, subject: Subject, functions: Vec<String>| {
            let wanted =
                functions.into_iter().filter(|it| self.auditor.function.is_none_or(|only| only == it));
            let names =
                wanted.map(|function| (function.clone(), Name { file: name.clone(), function })).collect();
            Batch { benches: benches.clone(), subject, names, is_generated: false }
        };
        if Input::is_ir(name, bytes) {
            let ir = self.auditor.llc.read_ir(&simulator.clone().open(), name, bytes)?;
            let functions = ir_text::definitions(&ir).into_iter().map(|it| it.name).collect();
            let benches = self.benches.get(simulator, &ir)?;
            return Ok(vec![batch(
                &benches,
                Subject { name: name.clone(), ir, ..Subject::default() },
                functions,
            )]);
        }
        let module = read::module(name, read::text(name, bytes.clone())?)?;
        if module.documents().is_empty() {
            return Err(Diagnostic::new(format!("{name} holds no function")));
        }
        let ir = ir_text::with_chosen_processor(module.ir().text(), simulator);
        let (benches, mut by_first) =
            (self.benches.get(simulator, &ir)?, IndexMap::<usize, Vec<&Document>>::new());
        for document in module.documents() {
            let ready = benches
                .new
                .place_after(["legalized", "regBankSelected"].map(|key| document.has_property(key)));
            // Like `-run-pass`, a pass that is named gets the file as it is.
            let first = benches
                .new
                .checked
                .iter()
                .find(|&&place| place > 0)
                .filter(|_| !self.auditor.passes.is_empty());
            by_first.entry(first.map_or(ready, |&first| first)).or_default().push(document);
        }
        let of_documents = |(first, documents): (usize, Vec<&Document>)| {
            let functions = Vec::from_iter(documents.iter().map(|it| (it.name().to_owned(), it.print())));
            let names = functions.iter().map(|it| it.0.clone()).collect();
            batch(
                &benches,
                Subject { name: name.clone(), ir: ir.clone(), functions, first, is_small: false },
                names,
            )
        };
        Ok(by_first.into_iter().map(of_documents).collect())
    }

    pub fn run(&self, batch: &Batch<'a>) -> Outcome<'a> {
        self.try_run(batch).unwrap_or_else(Outcome::from)
    }

    fn try_run(&self, batch: &Batch<'a>) -> Result<Outcome<'a>, Diagnostic> {
        let (Pair { new, base }, mut outcome) = (&*batch.benches, Outcome::default());
        if batch.names.is_empty() && self.auditor.function.is_some() {
            return Ok(outcome);
        }
        let run = Run::new(new, &batch.subject)?;
        let base =
            base.as_ref().map(|base| Run::new(base, &subject_for(base, new, &batch.subject))).transpose()?;
        let (panel, base_panel) = (run.panel(), base.as_ref().map(Run::panel));
        let origin = Arc::new(run.origin(batch)?);
        let of_function = |name: &&String| {
            let outcome = self.judge(batch, name, &origin, &panel, base_panel.as_ref());
            self.advance();
            outcome
        };
        for one in Vec::from_iter(batch.names.keys()).par_iter().map(of_function).collect::<Vec<_>>() {
            outcome.audit.absorb(one.audit);
            outcome.suspects.extend(one.suspects);
            outcome.passed.extend(one.passed);
        }
        if self.auditor.mutants > 0 {
            let older = base.as_ref().filter(|base| std::ptr::eq(base.bench, batch.benches.oldest()));
            outcome.origin = Some(older.map_or(Ok(origin), |base| base.origin(batch).map(Arc::new))?);
        }
        Ok(outcome)
    }

    /// Takes the function `name` through all steps.
    fn judge(
        &self,
        batch: &Batch,
        name: &str,
        origin: &Arc<Origin<'a>>,
        new: &Panel,
        base: Option<&Panel>,
    ) -> Outcome<'a> {
        let (title, verifier) = (&batch.names[name], &self.auditor.verifier);
        let (mut outcome, mut gone, mut passes) = (Outcome::default(), None, true);
        let audit = &mut outcome.audit;
        audit
            .changes
            .extend(base.and_then(|base| change(title, [base, new].map(|it| it.last_function(name)))));
        for (judge, &place) in new.judges.iter().zip(&new.run.places) {
            let pass = &new.run.bench.pipeline.passes[place];
            if let Some(loss) = judge.loss(name).filter(|_| gone.is_none()) {
                if batch.is_generated {
                    audit.unsupported += 1;
                    return outcome;
                }
                if place == batch.subject.first && loss.kind != BreakdownKind::Fallback {
                    audit.errors.push(Diagnostic::new(format!("cannot read {title}: {}", loss.cause)));
                }
                gone = Some("llc does not get it as far as this pass");
            }
            let check = gone
                .map(|reason| Check::Unchecked(reason.to_owned()))
                .or_else(|| judge.check(name, verifier));
            let Some(check) = check else { continue };
            passes &= matches!(check, Check::Unchanged | Check::Passes(_));
            let (mut verdict, mut reason) = (None, None);
            match check {
                Check::Unchanged => {
                    audit.passes.entry(pass.clone()).or_default().unchanged += 1;
                    verdict = Some(Verdict::Proved);
                }
                Check::Passes(passed) => verdict = Some(passed),
                Check::Unchecked(why) => reason = Some(why),
                Check::Fails(symptom, sides) => {
                    let harm = symptom.harm();
                    let is_old = base.map(|base| base.harm(name, pass, self) == Some(harm));
                    if batch.is_generated
                        && matches!(harm, Harm::Fallback | Harm::Error)
                        && is_old != Some(false)
                    {
                        audit.unsupported += 1;
                        return outcome;
                    }
                    match &symptom {
                        Symptom::Miscompile(_, found) => verdict = Some(found.clone()),
                        Symptom::Breakdown(_) => {
                            gone = Some("llc does not get it as far as this pass");
                            reason = Some("the pass gives no code".to_owned());
                        }
                    }
                    if is_old == Some(true) {
                        audit.inherited += 1;
                        continue;
                    }
                    if new.run.bench.checked.contains(&place) {
                        let (origin, name) = (origin.clone(), name.to_owned());
                        outcome.suspects.push(Suspect { origin, name, place, symptom, sides });
                    }
                }
            }
            // The IR translator has no MIR to be compared with.
            if place > 0 {
                let tally = &mut audit.passes.entry(pass.clone()).or_default().tally;
                verdict.into_iter().for_each(|it| tally.add(&Checked::new(name, Ok(it.into()), || false)));
                tally.unchecked += usize::from(reason.is_some());
                reason.into_iter().for_each(|it| {
                    audit.unchecked.entry(it).or_default().push((title.clone(), pass.clone()))
                });
            }
        }
        outcome.passed.extend(passes.then(|| title.function.clone()));
        outcome
    }
}

/// `subject` of the bench `from`, for the bench `to`.
fn subject_for(to: &Bench, from: &Bench, subject: &Subject) -> Subject {
    let same =
        to.pipeline.passes.iter().position(|name| Some(name) == from.pipeline.passes.get(subject.first));
    let state = [[true, false], [true, true]].map(|state| from.place_after(state) <= subject.first);
    Subject { first: same.unwrap_or_else(|| to.place_after(state)), ..subject.clone() }
}

fn change(name: &Name, sides: [Option<Function>; 2]) -> Option<Change> {
    // Releases differ in whether types have kinds, and in the names of a few opcodes.
    let plain = |mut function: Function| {
        function.regs().for_each(|reg| function.set_type(reg, function.ty(reg).without_kind()));
        for inst in Vec::from_iter(function.insts()) {
            let mut accesses = function.memory(inst).to_vec();
            accesses.iter_mut().for_each(|access| access.ty = access.ty.without_kind());
            function.set_memory(inst, &accesses);
        }
        function.set_dialect(&gisel_mir::Dialect::default());
        (instruction_count(&function), function.display_renumbered())
    };
    let is_one_release =
        sides.iter().flatten().map(|it| it.spelling().typed_scalars).is_sorted_by(|a, b| a == b);
    let as_written = |function: Function| (instruction_count(&function), function.display_renumbered());
    let code = sides.map(|side| side.map(|it| if is_one_release { as_written(it) } else { plain(it) }));
    (code[0] != code[1]).then(|| Change { name: name.clone(), code })
}

impl<'r> Run<'r> {
    fn new(bench: &'r Bench<'r>, subject: &Subject) -> Result<Run<'r>, Diagnostic> {
        let mut places =
            Vec::from_iter(bench.checked.iter().copied().filter(|&place| place >= subject.first));
        // The IR translator's output is the origin.
        if subject.first == 0 && places.first() != Some(&0) {
            places.insert(0, 0);
        }
        Ok(Run { bench, steps: bench.steps(subject, &places)?, places })
    }

    fn panel(&'r self) -> Panel<'r> {
        Panel { run: self, judges: self.steps.iter().map(|step| Judge::new(self.bench, step)).collect() }
    }

    fn origin<'a>(
        &self,
        Batch { benches, subject, names, .. }: &Batch<'a>,
    ) -> Result<Origin<'a>, Diagnostic> {
        let module = match subject.first {
            0 => self.steps[0].after.clone(),
            _ => {
                let documents: String = subject.functions.iter().map(|it| &*it.1).collect();
                Module::split(&subject.name, subject.ir.clone() + &documents)?.into()
            }
        };
        Ok(Origin { benches: benches.clone(), subject: subject.clone(), names: names.clone(), module })
    }
}

impl Origin<'_> {
    /// The place of the first pass that runs on its MIR.
    pub fn first(&self) -> usize {
        self.subject.first.max(1)
    }

    pub fn document(&self, name: &str) -> Option<&Document> {
        by_name(&self.module).get(name).copied().filter(|it| !it.has_failed())
    }
}

impl Panel<'_> {
    /// How many of the steps the function `name` gets through.
    fn survived(&self, name: &str) -> usize {
        self.judges.iter().take_while(|judge| judge.loss(name).or(judge.breakdown(name)).is_none()).count()
    }

    fn last_function(&self, name: &str) -> Option<Function> {
        let last = self.judges.last().filter(|_| self.survived(name) == self.judges.len())?;
        last.output(name)
    }

    /// What `pass` does wrong on the function `name`.
    fn harm(&self, name: &str, pass: &str, session: &Session) -> Option<Harm> {
        let reached = self.judges.iter().zip(&self.run.places).take(self.survived(name) + 1);
        let mut judges = reached.filter(|&(_, &place)| self.run.bench.pipeline.passes[place] == pass);
        judges.find_map(|(judge, _)| match judge.check(name, &session.auditor.verifier)? {
            Check::Fails(symptom, _) => Some(symptom.harm()),
            _ => None,
        })
    }
}
