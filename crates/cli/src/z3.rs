//! The z3 solver, as an external program.

use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use gisel_mir::Diagnostic;
use gisel_verify::Solver;
use wait_timeout::ChildExt;

const MEMORY_LIMIT_MEGABYTES: u32 = 2048;
/// How long after its own limit z3 is stopped.
const GRACE: Duration = Duration::from_secs(2);

/// An installed z3.
#[derive(Clone, Debug)]
pub struct Z3 {
    program: PathBuf,
    seconds: u32,
}

impl Z3 {
    /// The z3 that `program` starts, which gets `seconds` for each question. It must answer a trivial one.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Result<Z3, Diagnostic> {
        let z3 = Z3 { program: program.into(), seconds };
        let cause = match z3.run("(assert false)(check-sat)") {
            Ok(reply) if reply.trim() == "unsat" => return Ok(z3),
            Ok(_) => format!("`{}` does not answer as z3 does", z3.program.display()),
            Err(cause) => cause,
        };
        Err(Diagnostic::new(format!("proofs need the z3 solver: {cause}")).with_help(
            "install it with `apt-get install z3` or `brew install z3`, or give its path with --z3",
        ))
    }

    fn ask(&self, script: &str) -> io::Result<String> {
        let mut input = tempfile::tempfile()?;
        input.write_all(script.as_bytes())?;
        input.rewind()?;
        let limits = [format!("-T:{}", self.seconds), format!("-memory:{MEMORY_LIMIT_MEGABYTES}")];
        let (mut output, mut command) = (tempfile::tempfile()?, Command::new(&self.program));
        command
            .args(limits)
            .args(["-smt2", "-in"])
            .stdin(input)
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        let mut child = command.spawn()?;
        let Some(status) = child.wait_timeout(Duration::from_secs(self.seconds.into()) + GRACE)? else {
            child.kill()?;
            return child.wait().map(|_| "timeout".to_owned());
        };
        if status.code().is_none() {
            return Err(io::Error::other(format!("it died ({status})")));
        }
        let mut reply = Vec::new();
        output.rewind().and_then(|()| output.read_to_end(&mut reply))?;
        Ok(String::from_utf8_lossy(&reply).into_owned())
    }
}

impl Solver for Z3 {
    fn run(&self, script: &str) -> Result<String, String> {
        self.ask(script).map_err(|cause| format!("cannot run `{}`: {cause}", self.program.display()))
    }
}
