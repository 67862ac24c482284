//! Functions that llc gets in one run, and what becomes of them.

use std::sync::Arc;

use gisel_mir::{Diagnostic, Document, Function, Module, Style};
use gisel_simulator::{BreakdownKind, Input, Step, Subject, ir_text, read};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::bench::{Bench, Pair, by_name};
use super::change::change;
use super::symptom::{Check, Judge, Sides};
use super::{Audit, Harm, Name, Session, Source, Symptom};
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
        let batch = |benches: &Arc<Pair<'a>>, subject: Subject| {
            let wanted =
                subject.names().into_iter().filter(|it| self.auditor.function.is_none_or(|only| only == it));
            let names =
                wanted.map(|function| (function.clone(), Name { file: name.clone(), function })).collect();
            Batch { benches: benches.clone(), subject, names, is_generated: false }
        };
        if Input::is_ir(name, bytes) {
            let ir = self.auditor.llc.read_ir(&simulator.clone().open(), name, bytes)?;
            let benches = self.benches.get(simulator, &ir)?;
            return Ok(vec![batch(&benches, Subject { name: name.clone(), ir, ..Subject::default() })]);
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
            batch(&benches, Subject { name: name.clone(), ir: ir.clone(), functions, first, is_small: false })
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
        let (title, survived) = (&batch.names[name], new.survived(name));
        let (mut outcome, mut passes) = (Outcome::default(), true);
        let audit = &mut outcome.audit;
        audit
            .changes
            .extend(base.and_then(|base| change(title, [base, new].map(|it| it.last_function(name)))));
        for (step, (judge, &place)) in new.judges.iter().zip(&new.run.places).enumerate() {
            let (pass, loss) = (&new.run.bench.pipeline.passes[place], judge.loss(name));
            let check = match loss {
                Some(_) if batch.is_generated => {
                    audit.unsupported += 1;
                    return outcome;
                }
                None if step <= survived => judge.check(name, &self.auditor.verifier),
                _ => Some(Check::Unchecked("llc does not get it as far as this pass".to_owned())),
            };
            let unread = loss.filter(|it| place == batch.subject.first && it.kind != BreakdownKind::Fallback);
            audit
                .errors
                .extend(unread.map(|it| Diagnostic::new(format!("cannot read {title}: {}", it.cause))));
            let Some(check) = check else { continue };
            passes &= matches!(check, Check::Unchanged | Check::Passes(_));
            if let Check::Fails(symptom, _) = &check {
                let is_old = base.map(|base| base.harm(name, pass, self) == Some(symptom.harm()));
                let is_refused = matches!(symptom.harm(), Harm::Fallback | Harm::Error);
                if batch.is_generated && is_refused && is_old != Some(false) {
                    audit.unsupported += 1;
                    return outcome;
                } else if is_old == Some(true) {
                    audit.inherited += 1;
                    continue;
                }
            }
            // The IR translator has no MIR to be compared with.
            if place > 0 {
                count(audit, pass, title, &check);
            }
            if let (Check::Fails(symptom, sides), true) = (check, new.run.bench.checked.contains(&place)) {
                outcome.suspects.push(Suspect {
                    origin: origin.clone(),
                    name: name.to_owned(),
                    place,
                    symptom,
                    sides,
                });
            }
        }
        outcome.passed.extend(passes.then(|| title.function.clone()));
        outcome
    }
}

fn count(audit: &mut Audit, pass: &str, name: &Name, check: &Check) {
    let own = audit.passes.entry(pass.to_owned()).or_default();
    own.unchanged += usize::from(matches!(check, Check::Unchanged));
    let verdict = match check {
        Check::Unchanged => Ok(&Verdict::Proved),
        Check::Passes(verdict) | Check::Fails(Symptom::Miscompile(_, verdict), _) => Ok(verdict),
        Check::Fails(..) => Err("the pass gives no code"),
        Check::Unchecked(reason) => Err(&**reason),
    };
    match verdict {
        Ok(verdict) => own.tally.add(&Checked::new(&name.function, Ok(verdict.clone().into()), || false)),
        Err(reason) => {
            own.tally.unchecked += 1;
            audit.unchecked.entry(reason.to_owned()).or_default().push((name.clone(), pass.to_owned()));
        }
    }
}

/// `subject` of the bench `from`, for the bench `to`.
fn subject_for(to: &Bench, from: &Bench, subject: &Subject) -> Subject {
    let same =
        to.pipeline.passes.iter().position(|name| Some(name) == from.pipeline.passes.get(subject.first));
    let state = [[true, false], [true, true]].map(|state| from.place_after(state) <= subject.first);
    Subject { first: same.unwrap_or_else(|| to.place_after(state)), ..subject.clone() }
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
