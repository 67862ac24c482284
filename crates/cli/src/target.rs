//! `--target`, and the command line on a target that a program supplies.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::{OsStringValueParser, TypedValueParser};
use gisel_mir::Diagnostic;
use gisel_rules::unknown_name;
use gisel_simulator::{Simulator, Target};

/// What `--target` says on the command line of a [`CommandLine`] if the user leaves it out.
const OWN: &str = "own";

/// Every command of `gisel`, on a target that may have Rust hooks. `--target` still chooses another.
///
/// ```
/// use gisel::{Target, cli::CommandLine};
///
/// let mut target = Target::new("even", "rules G_ADD { legalIf(isEven) }");
/// target.add_predicate("isEven", |query| query.types[0].bits() % 2 == 0);
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let status = CommandLine::new(target).run(["query", "add", "s6"], b"", &mut output, &mut errors);
/// assert!(status == 0 && String::from_utf8_lossy(&output).contains("G_ADD s6: legal"));
/// ```
#[derive(Clone)]
pub struct CommandLine(Target);

impl CommandLine {
    /// The commands on `target`.
    pub fn new(target: Target) -> CommandLine {
        CommandLine(target)
    }

    /// Like [`run`](crate::run).
    pub fn run(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        stdin: &[u8],
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> u8 {
        crate::run_on(Some(&self.0), args, stdin, stdout, stderr)
    }

    /// Like [`main`](crate::main).
    pub fn main(&self) -> ExitCode {
        crate::main_on(Some(&self.0))
    }
}

/// The value of `--target`.
#[derive(Clone)]
pub enum TargetArg {
    /// A built-in target if there is one of that name, or else a file.
    Named(PathBuf),
    Own(Arc<Target>),
}

impl From<OsString> for TargetArg {
    fn from(word: OsString) -> TargetArg {
        TargetArg::Named(word.into())
    }
}

impl TargetArg {
    pub fn simulator(&self) -> Result<Simulator, Diagnostic> {
        let path = match self {
            TargetArg::Own(target) => return Ok(Simulator::new(Target::clone(target))),
            TargetArg::Named(path) => path,
        };
        let name = path.to_string_lossy();
        match Target::built_in(&name) {
            Some(target) => Ok(Simulator::new(target)),
            None if name.contains(['.', '/']) || path.exists() => Target::from_path(path).map(Simulator::new),
            None => Err(unknown_name("target", &name, Target::BUILT_IN.iter().copied())),
        }
    }

    /// The word that gives this value again, if it needs one.
    pub fn spelling(&self) -> Option<String> {
        if let TargetArg::Named(path) = self { Some(path.display().to_string()) } else { None }
    }

    pub fn own(&self) -> Option<&Target> {
        if let TargetArg::Own(target) = self { Some(target) } else { None }
    }
}

/// With an `own` target, makes that the default of each command's `--target`.
pub fn defaulting_to(own: Option<&Target>, mut command: clap::Command) -> clap::Command {
    let Some(own) = own.cloned().map(Arc::new) else { return command };
    let parser = OsStringValueParser::new()
        .map(move |word| if word == OWN { TargetArg::Own(own.clone()) } else { word.into() });
    let with_default = |arg: clap::Arg| match arg.get_id().as_str() {
        "target" => arg
            .value_parser(parser.clone())
            .default_value(OWN)
            .help("Another target: a rule file, or a built-in one"),
        _ => arg,
    };
    command.build();
    command.mut_subcommands(|command| command.mut_args(with_default))
}
