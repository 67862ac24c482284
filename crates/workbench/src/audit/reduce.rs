//! Shrinks a function while the same pass still goes wrong on it.
//!
//! It is the MIR at the start of the pipeline that is edited. So a late pass only ever gets what the earlier ones have
//! made, and no fault arises from code that it need not handle.

use std::convert::Infallible;

use gisel_mir::{Function, Style};
use gisel_simulator::{Simulator, Subject, ir_text};

use super::batch::Suspect;
use super::bench::Bench;
use super::symptom::{Check, Judge, Sides};
use super::{Harm, Reproducer, Session, Symptom, cause};
use crate::verification::Verifier;
use crate::{Shrinker, without_ir};

/// How many candidates llc gets in one run.
const CANDIDATES: usize = 24;
/// By how much fewer tries a hang gets, since each success takes as long as llc is allowed.
const HANG_DISCOUNT: usize = 50;

/// The keys of a header that say which passes are done.
const STATE: [&str; 2] = ["legalized", "regBankSelected"];

/// How much of the IR module a function is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Nothing,
    Signature,
    Body,
}

/// A way to run llc on a function of the origin.
#[derive(Clone)]
struct Setting<'s> {
    suspect: &'s Suspect<'s>,
    verifier: Verifier<'s>,
    bench: Bench<'s>,
    context: Context,
    /// The place of the first pass to run.
    first: usize,
}

type Fault = (Symptom, Box<Sides>);

impl Session<'_> {
    /// The smallest file that shows the fault of `suspect`, and the function in it around the pass if it is another.
    pub fn reduce(&self, suspect: &Suspect) -> (Reproducer, Option<Box<Sides>>) {
        self.reduced(suspect)
            .map_or_else(|| (as_given(suspect), None), |(reproducer, sides)| (reproducer, Some(sides)))
    }

    fn reduced(&self, suspect: &Suspect) -> Option<(Reproducer, Box<Sides>)> {
        let (origin, bench) = (&suspect.origin, &suspect.origin.benches.new);
        let document = origin.document(&suspect.name).filter(|_| suspect.place > 0)?;
        let (function, subtarget) = bench.read(&origin.module, document).ok()?;
        let choice = subtarget.simulator().choice();
        let on = |simulator: Simulator, context| {
            let bench = Bench { simulator, ..bench.clone() };
            Setting { suspect, verifier: self.auditor.verifier, bench, context, first: origin.first() }
        };
        // The simplest come first: options in place of the IR module, then its features too, then the module itself.
        let mut settings =
            vec![on(bench.simulator.clone().cpu(&choice.cpu).triple(&choice.triple), Context::Nothing)];
        if !origin.module.ir().is_empty() {
            settings.push(on(subtarget.simulator().clone(), Context::Nothing));
            settings.extend(
                [Context::Signature, Context::Body].map(|context| on(bench.simulator.clone(), context)),
            );
        }
        let simplest = |function: &Function| settings.iter().find_map(|it| Some((it, it.shows(function)?)));

        let (start, (mut setting, mut fault)) =
            headers(&function).into_iter().find_map(|start| simplest(&start).map(|found| (start, found)))?;
        let mut quick = setting.clone();
        quick.verifier.solver = None;
        if setting.verifier.solver.is_some() && quick.shows(&start).is_none() {
            quick.verifier = setting.verifier;
        }
        let mut shrinker = Shrinker::new(&subtarget);
        (shrinker.batch, shrinker.budget) = match suspect.symptom.harm() {
            Harm::Hang => (1, self.auditor.tries / HANG_DISCOUNT),
            Harm::Crash | Harm::Error => (1, self.auditor.tries),
            _ => (CANDIDATES, self.auditor.tries),
        };
        let is_whole = |it: &Function| {
            STATE.iter().all(|key| it.header.flag(key) == start.header.flag(key))
                && (returns(it) || !returns(&start))
        };
        let Ok((mut small, is_complete)) = shrinker.shrink(start.clone(), |batch| {
            Ok::<_, Infallible>(quick.first_fault(batch, is_whole).map(|it| it.0))
        });
        // What tied the function to its IR module may be gone by now.
        match simplest(&small) {
            Some(found) => (setting, fault) = found,
            None => small = start,
        }

        let alone = Setting { first: suspect.place, ..setting.clone() };
        let input = fault.1.before.as_ref().filter(|_| setting.first < alone.first);
        let mut inputs = input.map(|it| headers(&it.0)).into_iter().flatten();
        if let Some((input, found)) = inputs.find_map(|input| alone.shows(&input).map(|found| (input, found)))
        {
            (setting, small, fault) = (&alone, input, found);
        }
        let Subject { ir, functions, .. } = setting.subject(&[small]);
        let reproducer =
            reproducer(suspect, &setting.bench, setting.first, ir + &functions[0].1, &fault.0, &fault.1);
        Some((Reproducer { is_complete, ..reproducer }, fault.1))
    }
}

impl Setting<'_> {
    fn shows(&self, function: &Function) -> Option<Fault> {
        self.first_fault(std::slice::from_ref(function), |_| true).map(|it| it.1)
    }

    /// The first of the `candidates` that `is_allowed` and shows the suspect's fault.
    fn first_fault(
        &self,
        candidates: &[Function],
        is_allowed: impl Fn(&Function) -> bool,
    ) -> Option<(usize, Fault)> {
        let subject = self.subject(candidates);
        let steps = self.bench.steps(&subject, &[self.suspect.place]).ok()?;
        let judge = Judge::new(&self.bench, &steps[0]);
        let mut allowed =
            subject.functions.iter().enumerate().filter(|&(place, _)| is_allowed(&candidates[place]));
        allowed.find_map(|(place, (name, _))| match judge.check(name, &self.verifier)? {
            Check::Fails(symptom, sides) if self.is_same(&symptom, &sides) => Some((place, (symptom, sides))),
            _ => None,
        })
    }

    /// Whether this is the suspect's fault, and not another that an edit has led to.
    fn is_same(&self, symptom: &Symptom, sides: &Sides) -> bool {
        let (own, evident) =
            (&self.suspect.symptom, cause::evident(&self.suspect.symptom, &self.suspect.sides));
        let says_the_same = match (own, symptom) {
            (Symptom::Breakdown(a), Symptom::Breakdown(b)) if a.cause.contains("assertion") => {
                a.cause == b.cause
            }
            _ => evident.is_none() || evident == cause::evident(symptom, sides),
        };
        own.harm() == symptom.harm() && says_the_same
    }

    /// The file of the `candidates`. A single one keeps its name.
    fn subject(&self, candidates: &[Function]) -> Subject {
        let (origin, own) = (&self.suspect.origin, &self.suspect.name);
        let print = |(place, candidate): (usize, &Function)| {
            let mut function =
                if self.context == Context::Body { candidate.clone() } else { without_ir(candidate) };
            function.name = if candidates.len() == 1 { own.clone() } else { format!("candidate.{place}") };
            (function.name.clone(), function.print(Style::Brief))
        };
        let functions = Vec::from_iter(candidates.iter().enumerate().map(print));
        let ir = match self.context {
            Context::Nothing => String::new(),
            context => {
                let copies = Vec::from_iter(functions.iter().map(|it| (&**own, &*it.0)));
                let ir = ir_text::with_copies(origin.module.ir().text(), &copies, context == Context::Body);
                ir_text::pruned(&ir, &String::from_iter(functions.iter().map(|it| &*it.1)))
            }
        };
        Subject { name: "reduced.mir".to_owned(), ir, functions, first: self.first, is_small: true }
    }
}

/// `function` with only what a pass can read of its header.
pub(super) fn with_short_header(function: &Function) -> Function {
    let mut short = Shrinker::start(function);
    let done = STATE.into_iter().filter(|key| function.header.flag(key) == Some(true));
    done.for_each(|key| short.header.set(key, "true"));
    short
}

/// The same without the target's own part, which is long and seldom matters, and then with it.
fn headers(function: &Function) -> [Function; 2] {
    let (mut bare, short) = (with_short_header(function), with_short_header(function));
    bare.header.remove("machineFunctionInfo");
    [bare, short]
}

/// Whether `function` ends in an instruction of the machine, as it does with a return.
fn returns(function: &Function) -> bool {
    function.insts().last().is_some_and(|last| !function.opcode(last).is_builtin())
}

/// The function as llc got it, where no other form shows the fault.
fn as_given(suspect: &Suspect) -> Reproducer {
    let (Subject { ir, functions, first, .. }, name) = (&suspect.origin.subject, &*suspect.name);
    let document = functions.iter().find(|it| it.0 == name).map_or("", |it| &it.1);
    let text = ir_text::with_copies(ir, &[(name, name)], true) + document;
    reproducer(suspect, &suspect.origin.benches.new, *first, text, &suspect.symptom, &suspect.sides)
}

fn reproducer(
    suspect: &Suspect,
    bench: &Bench,
    first: usize,
    text: String,
    symptom: &Symptom,
    sides: &Sides,
) -> Reproducer {
    let mut command = bench.llc.command(&bench.simulator, &text).unwrap_or_default();
    command.extend(["-global-isel".to_owned(), bench.pipeline.option(first, suspect.place + 1)]);
    command.extend((symptom.harm() == Harm::Fallback).then(|| "-global-isel-abort=1".to_owned()));
    Reproducer {
        origin: suspect.origin.names[&suspect.name].clone(),
        text,
        is_ir: first == 0,
        command,
        simulator: bench.simulator.clone(),
        passes: bench.pipeline.passes[first..=suspect.place].to_vec(),
        output: sides.after.as_ref().map(Function::display_body),
        symptom: symptom.clone(),
        is_complete: true,
    }
}
