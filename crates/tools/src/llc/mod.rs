//! An installed llc, which does what comes before and after legalization.

mod assemble;
mod isolate;
mod listing;
mod passes;
mod reply;
mod stand_in;
mod translate;

use std::collections::HashMap;
use std::hash::Hash;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use gisel_mir::Diagnostic;
use gisel_simulator::{Assembly, Choice, Compiler, Input, Simulator, Subtarget, Unit, ir_text};
pub use isolate::{Isolated, isolate};
pub use reply::Reply;

use crate::process;

/// The options that make llc go on after a function that GlobalISel gives up on, and say why. Each pass makes its
/// remarks under a name of its own.
const GOES_ON: [&str; 3] = ["-global-isel", "-global-isel-abort=2", "-pass-remarks-missed=gisel|regbank"];

/// Finds and runs the llc of the simulated release. It looks for one only once that is needed.
pub struct Llc {
    chosen: Option<PathBuf>,
    patience: Duration,
    /// By release.
    found: Mutex<HashMap<Option<u32>, Result<Version, Diagnostic>>>,
    /// Whether a command line knows a processor.
    known: Mutex<HashMap<Vec<String>, bool>>,
}

/// What an llc says of itself.
#[derive(Clone, Debug, Hash)]
pub struct Version {
    /// The program.
    pub program: String,
    /// Its major release.
    pub release: u32,
    /// The rest of what `--version` prints.
    details: String,
}

impl Version {
    /// Asks `program`. The error completes a sentence that starts with its name.
    pub fn of(program: &str) -> Result<Version, String> {
        let ending = process::run(&[program, "--version"], b"", Duration::from_secs(60)).map_err(
            |cause| match cause.kind() {
                ErrorKind::NotFound => "is not installed".to_owned(),
                _ => format!("cannot be run: {cause}"),
            },
        )?;
        let numbers = ending.stdout.split_once("LLVM version ").and_then(|(_, rest)| rest.split_once('.'));
        let version =
            numbers.and_then(|(release, details)| Some((release.parse().ok()?, details.to_owned())));
        let (release, details) = version.ok_or("does not answer as llc does")?;
        Ok(Version { program: program.to_owned(), release, details })
    }

    /// Whether llc takes `triple` for a module that names none.
    fn defaults_to(&self, triple: &str) -> bool {
        self.details.lines().any(|line| line.trim().strip_prefix("Default target: ") == Some(triple))
    }
}

impl Llc {
    /// Runs `program`, or else `llc-NN`, or else `llc`. It may spend `patience` on one function.
    pub fn new(program: Option<PathBuf>, patience: Duration) -> Llc {
        Llc { chosen: program, patience, found: Mutex::default(), known: Mutex::default() }
    }

    /// The start of a command line that runs llc on `ir`, or on MIR that embeds it. If there is no such llc
    /// here, it is the one that another machine may have.
    #[doc(hidden)]
    pub fn command_line(&self, simulator: &Simulator, ir: &str) -> Vec<String> {
        self.command(simulator, ir).unwrap_or_else(|_| {
            let Choice { cpu, release, .. } = simulator.choice();
            let mut command = [&usual_programs(*release)[..1], &flags(simulator, ir)].concat();
            command.extend((!cpu.is_empty()).then(|| format!("-mcpu={cpu}")));
            command
        })
    }

    fn command(&self, simulator: &Simulator, ir: &str) -> Result<Vec<String>, Diagnostic> {
        if let Some(triple) = stand_in::triple(simulator) {
            let cause = format!("llc lacks this target: `{triple}` stands in only to translate LLVM IR");
            return Err(Diagnostic::new(cause));
        }
        let subtarget = simulator.subtarget_on(ir_text::triple(ir))?;
        let mut command = vec![self.find(simulator, subtarget.table().release())?.program];
        command.extend(flags(simulator, ir));
        if !simulator.choice().cpu.is_empty() {
            // `-mattr` comes after it, so that the user's features win.
            let place = command.iter().position(|flag| flag.starts_with("-mattr")).unwrap_or(command.len());
            command.insert(place, self.processor_flag(&command[0], &subtarget)?);
        }
        Ok(command)
    }

    fn processor_flag(&self, program: &str, subtarget: &Subtarget) -> Result<String, Diagnostic> {
        subtarget.processor_flag(|name| {
            let start = vec![program.to_owned(), format!("-mcpu={name}")];
            let command = [start, flags(subtarget.simulator(), "")].concat();
            let ask = || self.run(&command, &[], b"", 1).is_ok_and(|reply| reply.unknown_processor.is_none());
            remembered(&self.known, command.clone(), ask)
        })
    }

    fn find(&self, simulator: &Simulator, release: Option<u32>) -> Result<Version, Diagnostic> {
        // Code that is only checked may come from any llc that the user names.
        let release = release.filter(|_| !(simulator.is_open() && self.chosen.is_some()));
        remembered(&self.found, release, || {
            let chosen = self.chosen.as_ref().map(|path| vec![path.display().to_string()]);
            let (mut causes, mut other) = (Vec::new(), None);
            for program in chosen.unwrap_or_else(|| usual_programs(release)) {
                let cause = match Version::of(&program) {
                    Ok(found) if release.is_none_or(|wanted| wanted == found.release) => return Ok(found),
                    Ok(found) => format!("is from LLVM {}", other.insert(found.release)),
                    Err(cause) => cause,
                };
                causes.push(format!("`{program}` {cause}"));
            }
            let llvm = release.map_or("LLVM".to_owned(), |release| format!("LLVM {release}"));
            let cause = format!("this needs the llc of {llvm}, but {}", causes.join(" and "));
            let error = Diagnostic::new(cause)
                .with_help(format!("gisel runs llc to read LLVM IR and to make machine code; install {llvm}"))
                .with_help("`--llc PROGRAM` names an llc that is not on the PATH");
            let other = other.filter(|other| simulator.releases().is_ok_and(|known| known.contains(other)));
            let advice = other.map(|other| format!("`--llvm {other}` simulates the release that is there"));
            Err(advice.into_iter().fold(error, Diagnostic::with_help))
        })
    }

    /// Runs `command` with `options` on `input`, for `times` the usual time.
    fn run(
        &self,
        command: &[String],
        options: &[&str],
        input: &[u8],
        times: u32,
    ) -> Result<Reply, Diagnostic> {
        Llc::run_for(self.patience.saturating_mul(times), command, options, input)
    }

    fn run_for(
        patience: Duration,
        command: &[String],
        options: &[&str],
        input: &[u8],
    ) -> Result<Reply, Diagnostic> {
        let fixed = ["--disable-symbolication", "-o", "-", "-"];
        let words: Vec<&str> =
            command.iter().map(String::as_str).chain(options.iter().copied()).chain(fixed).collect();
        let ending = process::run(&words, input, patience);
        ending
            .map(Reply::from)
            .map_err(|cause| Diagnostic::new(format!("cannot run `{}`: {cause}", command[0])))
    }
}

impl Compiler for Llc {
    fn translate(&self, simulator: &Simulator, name: &str, bytes: &[u8]) -> Result<Input, Diagnostic> {
        translate::under_oldest_release(self, simulator, name, bytes)
    }

    fn assemble(&self, simulator: &Simulator, unit: &Unit) -> Result<Assembly, Diagnostic> {
        assemble::unit(self, simulator, unit)
    }
}

fn usual_programs(release: Option<u32>) -> Vec<String> {
    release.map(|release| format!("llc-{release}")).into_iter().chain(["llc".to_owned()]).collect()
}

/// All but the processor. Where nothing names a triple, llc would take the host's.
fn flags(simulator: &Simulator, ir: &str) -> Vec<String> {
    let lacks_triple = simulator.choice().triple.is_empty() && ir_text::triple(ir).is_none();
    let default = lacks_triple.then(|| format!("-mtriple={}", simulator.target().architecture()));
    default.into_iter().chain(simulator.llc_flags()).collect()
}

fn remembered<K: Eq + Hash, V: Clone>(memory: &Mutex<HashMap<K, V>>, key: K, find: impl FnOnce() -> V) -> V {
    memory.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(find).clone()
}
