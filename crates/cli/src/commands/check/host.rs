//! What `llc` and `gisel` mean in a RUN line.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;
use std::{fs, io, panic};

use gisel_filecheck::Output;
use gisel_mir::Module;
use gisel_tools::process::{self, Exit};

use crate::context::Context;
use crate::io::{Io, Status};

/// How long a real llc may work without printing anything.
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Host<'a> {
    pub cx: &'a Context<'a>,
    /// The real llc, if it is under test.
    pub llc: Option<&'a Path>,
    /// The options that every command gets.
    pub options: Vec<OsString>,
}

impl gisel_filecheck::Host for Host<'_> {
    fn run(&self, name: &str, args: &[String], stdin: &[u8]) -> io::Result<Output> {
        let release = name.strip_prefix("llc-").map(|release| format!("--llvm={release}"));
        match (name, self.llc, args) {
            ("gisel", _, [command, ..]) if command != "check" => self.simulate(args, stdin, false),
            ("gisel", ..) => Err(io::Error::other("a RUN line needs a command, and it cannot be `check`")),
            // The llc under test may be of another release than the one that the line asks for.
            (_, Some(llc), _) => spawn(if release.is_some() { name.as_ref() } else { llc }, args, stdin),
            (_, None, _) => {
                self.simulate(&[&["legalize".to_owned()], release.as_slice(), args].concat(), stdin, true)
            }
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = gisel_simulator::read::read_bytes(Path::new(path), Module::MAX_BYTES);
        bytes.map_err(|error| io::Error::other(error.message().to_owned()))
    }

    fn write(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        fs::write(path, contents)
    }
}

impl Host<'_> {
    /// Runs a command with the options that all get. A fault in those must not pass for the failure that `not` expects.
    fn simulate(&self, args: &[String], stdin: &[u8], as_llc: bool) -> io::Result<Output> {
        let run = |options| self.in_process(args, options, stdin, as_llc);
        let (output, bad_input) = (run(&self.options), Some(Status::BadInput as i32));
        match output.status == bad_input && !self.options.is_empty() && run(&[]).status != bad_input {
            true => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
            false => Ok(output),
        }
    }

    fn in_process(&self, args: &[String], options: &[OsString], mut stdin: &[u8], as_llc: bool) -> Output {
        let args = args.iter().map(OsString::from).chain(options.iter().cloned()).collect();
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let io = Io::in_memory(&mut stdin, &mut stdout, &mut stderr);
        // One test's crash should not hide the results of the others.
        let run = panic::AssertUnwindSafe(|| (self.cx.dispatch)(self.cx.targets, args, io, as_llc));
        let status = panic::catch_unwind(run);
        Output { status: status.ok().map(i32::from), stdout, stderr }
    }
}

fn spawn(program: &Path, args: &[String], stdin: &[u8]) -> io::Result<Output> {
    let words = Vec::from_iter([program].into_iter().chain(args.iter().map(Path::new)));
    let ending = process::run(&words, stdin, PATIENCE)?;
    let status = match ending.exit {
        Exit::Status(status) => Some(status),
        Exit::Crashed => None,
        Exit::Hung => {
            return Err(io::Error::other(format!("it printed nothing for {} seconds", PATIENCE.as_secs())));
        }
    };
    Ok(Output { status, stdout: ending.stdout.into(), stderr: ending.stderr.into() })
}
