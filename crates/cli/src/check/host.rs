//! What `llc` and `gisel` mean in a RUN line.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, panic};

use gisel_filecheck::Output;
use gisel_mir::Module;
use gisel_simulator::{Simulator, Target};

use crate::target::TargetArg;

pub(super) struct Host<'a> {
    /// The real llc, if it is under test.
    pub(super) llc: Option<&'a Path>,
    pub(super) target: Option<&'a TargetArg>,
    pub(super) rules: &'a [PathBuf],
}

/// The programs that a RUN line can call. `llc-23` is the llc of that release.
pub(super) fn tools() -> &'static [String] {
    static TOOLS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let releases = Simulator::new(Target::amdgpu()).releases().unwrap_or_default();
        let versioned = releases.into_iter().map(|release| format!("llc-{release}"));
        ["llc".to_owned()].into_iter().chain(versioned).chain(["gisel".to_owned()]).collect()
    });
    &TOOLS
}

impl gisel_filecheck::Host for Host<'_> {
    fn run(&self, name: &str, args: &[String], stdin: &[u8]) -> io::Result<Output> {
        match (name, self.llc, args) {
            ("llc", Some(llc), _) => spawn(llc, args, stdin),
            ("llc", None, _) => Ok(self.in_process("legalize", args, stdin)),
            // The llc under test may be of another release than the one that the line asks for.
            (_, Some(_), _) if name != "gisel" => spawn(name.as_ref(), args, stdin),
            _ if let Some(release) = name.strip_prefix("llc-") => {
                Ok(self.in_process("legalize", &[&[format!("--llvm={release}")], args].concat(), stdin))
            }
            (_, _, [command, args @ ..]) if command != "check" => Ok(self.in_process(command, args, stdin)),
            _ => Err(io::Error::other("a RUN line needs a command, and it cannot be `check`")),
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let text = gisel_simulator::input::read_file(Path::new(path), Module::MAX_BYTES);
        text.map(String::into_bytes).map_err(|error| io::Error::other(error.message().to_owned()))
    }

    fn write(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        fs::write(path, contents)
    }
}

impl Host<'_> {
    fn in_process(&self, command: &str, args: &[String], stdin: &[u8]) -> Output {
        let rules = self.rules.iter().flat_map(|rules| ["--rules".as_ref(), rules.as_os_str()]);
        let args = [OsStr::new(command)].into_iter().chain(args.iter().map(OsStr::new)).chain(rules);
        let target = self.target.and_then(TargetArg::spelling).map(|name| format!("--target={name}"));
        let args = args.chain(target.as_deref().map(OsStr::new));
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        // One test's crash should not hide the results of the others.
        let status = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            crate::run_on(self.target.and_then(TargetArg::own), args, stdin, &mut stdout, &mut stderr)
        }));
        Output { status: status.ok().map(i32::from), stdout, stderr }
    }
}

fn spawn(program: &Path, args: &[String], stdin: &[u8]) -> io::Result<Output> {
    let mut input = tempfile::tempfile()?;
    input.write_all(stdin)?;
    input.rewind()?;
    let output = Command::new(program).args(args).stdin(input).output()?;
    Ok(Output { status: output.status.code(), stdout: output.stdout, stderr: output.stderr })
}
