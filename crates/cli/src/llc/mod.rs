//! An installed llc, which does what comes before and after legalization.
//!
//! [`Llc::translate`] turns LLVM IR into MIR, and [`Llc::assemble`] turns legal MIR into machine code.

mod assemble;
mod definitions;
mod listing;
mod process;
mod translate;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use assemble::{Assembly, Compiled, Fault, Legalized};
use gisel_mir::Diagnostic;
use gisel_rules::Table;
use gisel_simulator::{Simulator, Target};
pub use listing::{Cost, MachineCode};
use regex_lite::Regex;
pub use translate::{Untranslated, is_bitcode};

use self::process::Ending;
use crate::options::SubtargetArgs;

/// An llc of the simulated release, with the options of one subtarget.
pub struct Llc {
    program: PathBuf,
    /// How long it may work without printing anything.
    patience: Duration,
    flags: Vec<String>,
    /// For input that names no triple, since llc would take the host's.
    default_triple: Option<String>,
    ignores_attributes: bool,
}

impl Llc {
    /// Finds the llc for `simulator`, which `args` describe: `--llc`, or else `llc-NN`, or else `llc`.
    pub fn find(args: &SubtargetArgs, simulator: &Simulator) -> Result<Llc, Diagnostic> {
        // IR that is yet to be read may name the triple to which these options belong.
        let others = Target::BUILT_IN.iter().filter(|_| args.mtriple.is_none() && args.target.is_none());
        let mut readings = others.map(|name| simulator.clone().triple(name));
        let (subtarget, chosen) = match simulator.subtarget() {
            Ok(subtarget) => (subtarget, simulator.clone()),
            Err(error) => readings.find_map(|other| Some((other.subtarget().ok()?, other))).ok_or(error)?,
        };
        let simulator = &chosen;
        let mut llc = Llc::assumed(&SubtargetArgs { mcpu: None, ..args.clone() }, simulator, None);
        llc.program = program(args.llc.as_deref(), subtarget.table().release(), simulator, llc.patience)?;
        if let Some(cpu) = args.mcpu.as_deref().filter(|cpu| !cpu.is_empty()) {
            llc.flags.insert(0, llc.processor_flag(cpu, subtarget.table(), simulator)?);
        }
        Ok(llc)
    }

    /// A name of gisel's own stands for the processor that leads its line, or else for the features that it adds.
    fn processor_flag(&self, cpu: &str, table: &Table, simulator: &Simulator) -> Result<String, Diagnostic> {
        let line = table.processors().iter().find(|it| it.names.contains(&cpu));
        let leader = line.map_or(cpu, |line| line.names[0]);
        if let Some(name) = [cpu, leader].into_iter().find(|name| self.knows(name)) {
            return Ok(format!("-mcpu={name}"));
        }
        let plain = simulator.clone().cpu("").subtarget()?;
        let is_added = |name: &&str| table.has_feature(name) && !plain.table().has_feature(name);
        let added: Vec<_> =
            table.features().iter().map(|it| it.name).filter(is_added).map(|it| format!("+{it}")).collect();
        Ok(format!("-mattr={}", added.join(",")))
    }

    /// The llc that another machine may have, for a command line to show.
    pub fn assumed(args: &SubtargetArgs, simulator: &Simulator, release: Option<u32>) -> Llc {
        Llc {
            program: release.map_or("llc".to_owned(), |release| format!("llc-{release}")).into(),
            patience: Duration::from_secs(args.llc_timeout.into()),
            flags: args
                .llc_flags()
                .into_iter()
                .chain(args.mcpu.iter().map(|cpu| format!("-mcpu={cpu}")))
                .collect(),
            default_triple: args
                .mtriple
                .is_none()
                .then(|| format!("-mtriple={}", simulator.target().architecture())),
            ignores_attributes: args.ignore_attributes,
        }
    }

    /// The start of a command line that runs this llc on `ir`, or on a MIR file that embeds it.
    pub fn command(&self, ir: &str) -> Vec<String> {
        let has_triple = ir.lines().any(|line| line.split_whitespace().take(2).eq(["target", "triple"]));
        let triple = self.default_triple.iter().filter(|_| !has_triple);
        [self.program.display().to_string()].iter().chain(triple).chain(&self.flags).cloned().collect()
    }

    fn knows(&self, cpu: &str) -> bool {
        let ending = self.run(&self.command(""), &[&format!("-mcpu={cpu}")], b"");
        ending.is_ok_and(|ending| ending.unknown_processor().is_none())
    }

    fn run(&self, command: &[String], options: &[&str], input: &[u8]) -> Result<Ending, Diagnostic> {
        let fixed = ["--disable-symbolication", "-o", "-", "-"];
        let words = command[1..].iter().map(String::as_str).chain(options.iter().copied()).chain(fixed);
        process::run(&self.program, words, input, self.patience)
            .map_err(|cause| Diagnostic::new(format!("cannot run `{}`: {cause}", self.program.display())))
    }

    /// `ir` as llc should see it. llc has no option to disregard a function's own processor.
    fn prepared<'a>(&self, ir: &'a str) -> Cow<'a, str> {
        if !self.ignores_attributes {
            return ir.into();
        }
        // A group of attributes must not become empty, so they are renamed.
        let attribute = Regex::new(r#""(target-cpu|target-features)"(\s*=)"#).expect("the pattern is valid");
        attribute.replace_all(ir, r#""ignored-$1"$2"#)
    }
}

/// The options that make llc go on after a function that GlobalISel gives up on, and say why.
const GOES_ON: [&str; 3] = ["-global-isel", "-global-isel-abort=2", "-pass-remarks-missed=gisel"];

fn program(
    chosen: Option<&Path>,
    release: Option<u32>,
    simulator: &Simulator,
    patience: Duration,
) -> Result<PathBuf, Diagnostic> {
    let usual = release.map(|release| format!("llc-{release}")).into_iter().chain(["llc".to_owned()]);
    let candidates = chosen.map_or_else(|| usual.map(PathBuf::from).collect(), |path| vec![path.to_owned()]);
    let (mut causes, mut other) = (Vec::new(), None);
    for program in candidates {
        let version = process::run(&program, ["--version"], b"", patience);
        let cause = match version.map(|ending| release_in(&ending.stdout)) {
            Ok(Some(found)) if release.is_none_or(|wanted| wanted == found) => return Ok(program),
            Ok(Some(found)) => format!("is from LLVM {}", other.insert(found)),
            Ok(None) => "does not answer as llc does".to_owned(),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => "is not installed".to_owned(),
            Err(cause) => format!("cannot be run: {cause}"),
        };
        causes.push(format!("`{}` {cause}", program.display()));
    }
    let llvm = release.map_or("LLVM".to_owned(), |release| format!("LLVM {release}"));
    let error = Diagnostic::new(format!("this needs the llc of {llvm}, but {}", causes.join(" and ")))
        .with_help(format!("gisel runs llc to read LLVM IR and to make machine code; install {llvm}"))
        .with_help("`--llc PROGRAM` names an llc that is not on the PATH");
    Err(match other.filter(|other| simulator.releases().is_ok_and(|known| known.contains(other))) {
        Some(other) => error.with_help(format!("`--llvm {other}` simulates the release that is there")),
        None => error,
    })
}

fn release_in(version: &str) -> Option<u32> {
    version.split_once("LLVM version ")?.1.split('.').next()?.parse().ok()
}
