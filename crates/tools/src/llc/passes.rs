//! Runs llc's GlobalISel passes, and keeps the MIR between them.
//!
//! Each snapshot is a run of its own from the very start. MIR does not hold all that a pass leaves for the next, so
//! a chain of runs would not show what llc really does.

use std::sync::Arc;

use gisel_mir::{Diagnostic, Module};
use gisel_simulator::{Breakdown, BreakdownKind, Build, Pipeline, Simulator, Step, Subject, ir_text};

use super::assemble::empty;
use super::translate::Translation;
use super::{GOES_ON, Isolated, Llc, Reply, isolate};
use crate::process::Exit;

/// IR that every release reads, and whose MIR has a type in it.
const SAMPLE: &str = "define void @sample() {\n  %x = freeze i32 0\n  ret void\n}\n";

/// The first pass, and the one after the last. Releases differ in their hyphens.
const BOUNDS: [&str; 2] = ["irtranslator", "instructionselect"];

/// By how much less time is allowed for [small](Subject::is_small) functions.
const HASTE: u32 = 5;

impl Build for Llc {
    fn command(&self, simulator: &Simulator, ir: &str) -> Result<Vec<String>, Diagnostic> {
        Llc::command(self, simulator, ir)
    }

    fn read_ir(&self, simulator: &Simulator, name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
        Translation { llc: self, simulator, name }.texts(bytes).map(|[_, ir]| ir)
    }

    fn pipeline(&self, simulator: &Simulator, ir: &str) -> Result<Pipeline, Diagnostic> {
        let command = Llc::command(self, simulator, ir)?;
        let triple = ir_text::triple(ir).map(|triple| format!("target triple = \"{triple}\"\n"));
        let sample = triple.unwrap_or_default() + SAMPLE;
        let ask = |option| self.run(&command, &[&GOES_ON[..], &[option]].concat(), sample.as_bytes(), 1);
        let refusal = |cause| Diagnostic::new(format!("cannot audit `{}`: {cause}", command.join(" ")));

        let reply = ask("-print-after-all")?;
        let place = |bound| reply.dumps.iter().position(|name| name.replace('-', "") == bound);
        let passes =
            match (reply.unknown_processor.as_ref().or(reply.unknown_feature.as_ref()), BOUNDS.map(place)) {
                (Some(name), _) => return Err(refusal(format!("it does not know {name}"))),
                (_, [Some(first), Some(end)]) if first < end => reply.dumps[first..end].to_vec(),
                _ if reply.is_fine() => {
                    return Err(refusal("it runs no GlobalISel for this target".to_owned()));
                }
                _ => return Err(refusal(reply.cause())),
            };
        let reply = ask(&format!("-stop-after={}", passes[0]))?;
        if !reply.is_fine() {
            return Err(refusal(reply.cause()));
        }
        Ok(Pipeline { passes, sample: Module::split("llc's output", reply.output)?.into() })
    }

    fn steps(
        &self,
        simulator: &Simulator,
        pipeline: &Pipeline,
        subject: &Subject,
        places: &[usize],
    ) -> Result<Vec<Step>, Diagnostic> {
        let names = subject.names();
        let translation = Translation { llc: self, simulator, name: &subject.name };
        let mut runs = Runs { translation, pipeline, subject, wanted: (0..names.len()).collect(), names };
        let mut steps: Vec<Step> = Vec::new();
        for (index, &place) in places.iter().enumerate() {
            let (mut before, mut lost) = match steps.last() {
                Some(last) if places[index - 1] + 1 == place => (last.after.clone(), Vec::new()),
                _ => runs.snapshot(place)?,
            };
            let (count, whole_input) = (runs.wanted.len(), before.clone());
            let (after, mut breakdowns) = runs.snapshot(place + 1)?;
            if runs.wanted.len() < count {
                // Taking a function out can change the others, as when it used shared memory.
                let (again, more) = runs.snapshot(place)?;
                before = again;
                lost.extend(more.into_iter().filter(|it| it.1.kind != BreakdownKind::Fallback));
            }
            let had_failed =
                |name: &str| before.documents().iter().any(|it| it.name() == name && it.has_failed());
            breakdowns.retain(|(name, it)| it.kind != BreakdownKind::Fallback || !had_failed(name));
            steps.push(Step { before, whole_input, after, breakdowns, lost });
        }
        Ok(steps)
    }
}

/// Runs on one subject, of whose functions fewer and fewer are left.
struct Runs<'a> {
    translation: Translation<'a>,
    pipeline: &'a Pipeline,
    subject: &'a Subject,
    names: Vec<String>,
    wanted: Vec<usize>,
}

type Snapshot = (Arc<Module>, Vec<(String, Breakdown)>);

impl Runs<'_> {
    /// The MIR before the pass at `end`, and the functions that do not get so far.
    fn snapshot(&mut self, end: usize) -> Result<Snapshot, Diagnostic> {
        let Subject { name, ir, first, .. } = self.subject;
        let (option, wanted) = (self.pipeline.option(*first, end), self.wanted.clone());
        let Isolated { rest, culprits } = match first {
            _ if end == 0 => return Ok((Module::split(name, "")?.into(), Vec::new())),
            0 => self.translation.isolate(ir, &ir_text::definitions(ir), wanted, &[&option])?,
            _ => self.isolate_mir(wanted, &option)?,
        };
        let mut reply = self.translation.checked(rest, ir)?;
        let module = Module::split(&format!("{name} with {option}"), std::mem::take(&mut reply.output))?;
        if *first == 0 {
            module.mark_translated();
        }
        self.wanted.retain(|&place| culprits.iter().all(|it| it.0 != place));
        let mut breakdowns =
            Vec::from_iter(culprits.iter().map(|(at, reply)| (self.names[*at].clone(), breakdown(reply))));
        for name in module.documents().iter().filter(|it| it.has_failed()).map(|it| it.name()) {
            if self.wanted.iter().any(|&at| self.names[at] == name) {
                let cause = reply.remark(name).to_owned();
                breakdowns.push((name.to_owned(), Breakdown { kind: BreakdownKind::Fallback, cause }));
            }
        }
        Ok((module.into(), breakdowns))
    }

    fn isolate_mir(&self, wanted: Vec<usize>, option: &str) -> Result<Isolated, Diagnostic> {
        let (Subject { ir, functions, is_small, .. }, Translation { llc, simulator, .. }) =
            (self.subject, &self.translation);
        let (command, options) =
            (llc.command(simulator, ir)?, [&GOES_ON[..], &["-x", "mir", option]].concat());
        // Every pass skips a function that has failed. llc crashes on a definition that has no MIR at all.
        let skipped = |name: &str| empty(name, "failedISel");
        let others = ir_text::definitions(ir).into_iter().filter(|it| !self.names.contains(&it.name));
        let others: String = others.map(|it| skipped(&it.name)).collect();
        let patience = if *is_small { llc.patience / HASTE } else { llc.patience };
        isolate(wanted, |wanted, times| {
            let (mut file, mut first_lines, mut line) = (ir.clone(), Vec::new(), 1 + ir.lines().count());
            for (place, (name, text)) in functions.iter().enumerate() {
                let text = if wanted.binary_search(&place).is_ok() { text } else { &skipped(name) };
                first_lines.push(line);
                line += text.lines().count();
                file += text;
            }
            let reply = Llc::run_for(
                patience.saturating_mul(times),
                &command,
                &options,
                (file + &others).as_bytes(),
            )?;
            let named = self.names.iter().position(|name| Some(&**name) == reply.function_at_fault());
            let suspect = named.or_else(|| reply.errors.iter().find_map(|it| it.part_among(&first_lines)));
            Ok((reply, suspect))
        })
    }
}

fn breakdown(reply: &Reply) -> Breakdown {
    let kind = match reply.exit {
        Exit::Hung => BreakdownKind::Hang,
        Exit::Status(0 | 1) => BreakdownKind::Error,
        Exit::Status(_) | Exit::Crashed => BreakdownKind::Crash,
    };
    Breakdown { kind, cause: reply.cause() }
}
