//! From LLVM IR to the MIR that the legalizer gets.

use std::collections::{HashMap, HashSet};

use gisel_mir::{Diagnostic, Module};
use gisel_simulator::ir_text::{self, Definition};
use gisel_simulator::{Input, LeftOut, Simulator};

use super::{GOES_ON, Isolated, Llc, Reply, isolate, stand_in};
use crate::process::Exit;

const DROPPED: &str = "llc makes no code for it, as for any function that is unused or always inlined";

/// Like MIR, IR belongs to the oldest release that can read it.
pub(super) fn under_oldest_release(
    llc: &Llc,
    simulator: &Simulator,
    name: &str,
    bytes: &[u8],
) -> Result<Input, Diagnostic> {
    let translate = |simulator: &Simulator| match stand_in::triple(simulator) {
        // The attributes name the processors of a target that llc has.
        Some(_) => Translation { llc, simulator: &simulator.clone().ignoring_attributes(), name }.run(bytes),
        None => Translation { llc, simulator, name }.run(bytes),
    };
    if simulator.is_open() && llc.chosen.is_some() {
        return translate(simulator);
    }
    let oldest = simulator.choice().release.or(simulator.releases()?.first().copied());
    let first = simulator.clone().llvm(oldest);
    let error = match translate(&first) {
        Err(error) if !error.is_unsupported() => error,
        outcome => return outcome,
    };
    let loads = |simulator: &Simulator| simulator.subtarget().is_ok();
    for later in simulator.later_releases().filter(|_| !loads(&first) || llc.find(simulator, oldest).is_ok())
    {
        let outcome = translate(&later);
        if outcome.is_ok() || !loads(&first) && loads(&later) {
            return outcome;
        }
    }
    Err(error)
}

pub(super) struct Translation<'a> {
    pub llc: &'a Llc,
    pub simulator: &'a Simulator,
    pub name: &'a str,
}

impl Translation<'_> {
    /// The IR in `bytes` as it was given, and as llc is to get it.
    pub fn texts(&self, bytes: &[u8]) -> Result<[String; 2], Diagnostic> {
        let given = match Input::is_bitcode(bytes) {
            true => self.disassemble(bytes)?,
            false => String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned(),
        };
        let ir = ir_text::with_chosen_processor(&ir_text::with_names(&given), self.simulator);
        Ok([given, ir])
    }

    fn run(&self, bytes: &[u8]) -> Result<Input, Diagnostic> {
        let [given, ir] = self.texts(bytes)?;
        let definitions = ir_text::definitions(&ir);
        let has_stand_in = stand_in::triple(self.simulator).is_some();
        let options = ["-stop-before=legalizer", "-pass-remarks=remove-incompatible"];
        let options = if has_stand_in { stand_in::OPTIONS } else { &options };
        let Isolated { rest, culprits } =
            self.isolate(&ir, &definitions, (0..definitions.len()).collect(), options)?;
        let (reply, file) = (self.checked(rest, &given)?, format!("{} as MIR", self.name));
        let crashes: HashMap<&str, String> =
            culprits.iter().map(|(at, reply)| (&*definitions[*at].name, reply.cause())).collect();

        let mut module = Module::split(&file, reply.output.clone())?;
        let (mut left_out, mut kept) = (Vec::new(), module.ir().text().to_owned());
        for document in module.documents() {
            let gave_up = || format!("llc cannot translate it: {}", reply.remark(document.name()));
            match crashes.get(document.name()).cloned().or_else(|| document.has_failed().then(gave_up)) {
                Some(cause) => left_out.push(LeftOut {
                    name: document.name().to_owned(),
                    cause,
                    failed_mir: Some(document.print_as_failed()),
                    is_unused: false,
                }),
                None => kept += &document.print(),
            }
        }
        let printed: HashSet<&str> = module.documents().iter().map(|it| it.name()).collect();
        let dropped = definitions.iter().filter(|it| !printed.contains(&*it.name));
        let drop = |it: &Definition| {
            let reason = reply.remarks.get(&it.name).map(|reason| format!("llc removes it: {reason}"));
            let (is_unused, cause) = (reason.is_none(), reason.unwrap_or(DROPPED.to_owned()));
            LeftOut { name: it.name.clone(), cause, failed_mir: None, is_unused }
        };
        let dropped = Vec::from_iter(dropped.map(drop));
        if !left_out.is_empty() {
            module = Module::split(&file, kept)?;
        }
        if has_stand_in {
            let sample = self.isolate(stand_in::EMPTY_FUNCTION, &[], Vec::new(), options)?.rest.output;
            let sample = Module::split(&file, sample)?;
            module =
                Module::split(&file, stand_in::fitted(&module, &sample, &*self.simulator.subtarget()?)?)?;
        }
        left_out.extend(dropped);
        module.mark_translated();
        // The attributes now say what llc has taken.
        let simulator = self.simulator.clone().following_attributes();
        Ok(Input { name: self.name.to_owned(), module: module.into(), simulator, left_out })
    }

    /// Runs llc with `options` on `ir`. A function that is not `wanted`, or that llc breaks down on, gets an empty body,
    /// and no signature if that is not enough.
    pub fn isolate(
        &self,
        ir: &str,
        definitions: &[Definition],
        wanted: Vec<usize>,
        options: &[&str],
    ) -> Result<Isolated, Diagnostic> {
        let command = match stand_in::triple(self.simulator) {
            Some(triple) => stand_in::command(self.llc, self.simulator, triple)?,
            None => self.llc.command(self.simulator, ir)?,
        };
        let options = [&GOES_ON[..], options].concat();
        let mut without_signature = HashSet::new();
        isolate(wanted, |wanted, patience| {
            loop {
                let emptied =
                    definitions.iter().enumerate().filter(|(at, _)| wanted.binary_search(at).is_err());
                let edits = emptied.map(|(at, it)| match without_signature.contains(&at) {
                    true => (it.range.clone(), format!("define void {}() {{ unreachable }}", it.spelling)),
                    false => (it.body..it.range.end, "{ unreachable }".to_owned()),
                });
                let reply =
                    self.llc.run(&command, &options, ir_text::edited(ir, edits).as_bytes(), patience)?;
                let suspect = definitions.iter().position(|it| Some(&*it.name) == reply.function_at_fault());
                // Invalid IR is bad input, and must not pass for a function that llc cannot translate.
                let is_invalid =
                    reply.exit == Exit::Status(1) && suspect.is_none() || reply.unknown_processor.is_some();
                let reply = if is_invalid { self.checked(reply, ir)? } else { reply };
                let is_empty = |at: &usize| {
                    wanted.binary_search(at).is_err() && !reply.is_fine() && reply.exit != Exit::Hung
                };
                if !suspect.filter(is_empty).is_some_and(|at| without_signature.insert(at)) {
                    return Ok((reply, suspect));
                }
            }
        })
    }

    /// llc prints the module of a MIR file as text, also if it stops before its first pass.
    fn disassemble(&self, bitcode: &[u8]) -> Result<String, Diagnostic> {
        let (choice, target) = (self.simulator.choice(), self.simulator.target());
        let version = self.llc.find(self.simulator, choice.release)?;
        let print = |triple: &str| {
            let command = [version.program.clone(), format!("-mtriple={triple}")];
            let reply =
                self.llc.run(&command, &["-O0", "-stop-before=pre-isel-intrinsic-lowering"], bitcode, 1)?;
            let mir = self.checked(reply, "")?.output;
            let module = mir.lines().skip(1).take_while(|line| *line != "...");
            Ok(module.flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect::<String>())
        };
        // llc gives its own default to a module that names no triple.
        let own = print(&choice.triple)
            .ok()
            .filter(|ir| !ir_text::triple(ir).is_some_and(|it| version.defaults_to(it)));
        let triple = if choice.triple.is_empty() { target.architecture() } else { &choice.triple };
        own.map_or_else(|| print(triple), Ok)
    }

    /// The `reply` to `ir`, unless it is a failure.
    pub fn checked(&self, reply: Reply, ir: &str) -> Result<Reply, Diagnostic> {
        let error = |cause| Diagnostic::new(format!("cannot translate {}: {cause}", self.name));
        let syntax_error = reply.errors.iter().find_map(|it| Some((it.place?, &it.text)));
        Err(match (&reply.unknown_processor, syntax_error, reply.exit) {
            (Some(cpu), ..) => error(format!("llc does not know the processor {cpu}")),
            (_, _, Exit::Status(0)) => return Ok(reply),
            (_, Some(((line, column), text)), _) => {
                let start: usize = ir.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
                let at = ir.floor_char_boundary(start + column.saturating_sub(1));
                Diagnostic::at(self.name, ir, at..at, format!("llc cannot read this: {text}"))
            }
            (_, _, Exit::Status(1)) => error(reply.cause()),
            _ => error(reply.cause()).into_unsupported(),
        })
    }
}
