//! What `llc` and `gisel` mean in a RUN line.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;
use std::{fs, io, panic};

use gisel_filecheck::Output;
use gisel_mir::Module;
use gisel_tools::process::{self, Exit};

use crate::context::Context;
use crate::io::Io;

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
            ("gisel", _, [command, ..]) if command != "check" => {
                Ok(self.in_process(args.to_vec(), stdin, false))
            }
            ("gisel", ..) => Err(io::Error::other("a RUN line needs a command, and it cannot be `check`")),
            // The llc under test may be of another release than the one that the line asks for.
            (_, Some(llc), _) => spawn(if release.is_some() { name.as_ref() } else { llc }, args, stdin),
            (_, None, _) => {
                let args = [&["legalize".to_owned()], release.as_slice(), args].concat();
                Ok(self.in_process(args, stdin, true))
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
    fn in_process(&self, args: Vec<String>, mut stdin: &[u8], as_llc: bool) -> Output {
        let args = args.into_iter().map(OsString::from).chain(self.options.iter().cloned()).collect();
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
