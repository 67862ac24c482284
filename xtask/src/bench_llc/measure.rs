//! Runs one tool on one file, and reads the clock and the kernel's accounts.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

/// A file, and the flags that both tools get for it.
pub struct Input {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

/// What a run cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

#[derive(Clone, Copy)]
pub enum Tool<'a> {
    Llc(&'a str),
    Gisel(&'a Path),
}

impl Tool<'_> {
    /// The seconds in the legalizer alone, on one thread, by the tool's own report.
    pub fn pass_seconds(&self, input: &Input) -> Result<f64> {
        let seconds = match self {
            // The last two columns are the wall time and its share: `0.0123 ( 45.6%)  Legalizer`.
            Tool::Llc(_) => self.run(input, &["-time-passes"])?.1.lines().find_map(|line| {
                let (times, _) = line.strip_suffix(" Legalizer")?.rsplit_once('(')?;
                times.split_whitespace().next_back()?.parse().ok()
            }),
            Tool::Gisel(_) => {
                let (_, report) = self.run(input, &["--time-passes", "--jobs=1"])?;
                report.lines().find_map(|line| line.strip_prefix("legalize ")?.parse().ok())
            }
        };
        Ok(seconds.ok_or_else(|| format!("no time for the legalizer on {}", input.path.display()))?)
    }

    /// The cost of the whole process, and its messages. `process::run` has no way to give the kernel's accounts.
    pub fn run(&self, input: &Input, flags: &[&str]) -> Result<(Cost, String)> {
        let (program, first) = match *self {
            Tool::Llc(program) => (Path::new(program), "--disable-symbolication"),
            Tool::Gisel(program) => (program, "legalize"),
        };
        let mut command = Command::new(program);
        command.arg(first).args(&input.flags).args(flags).arg(&input.path);
        command.args(["-run-pass=legalizer", "-global-isel-abort=0", "-simplify-mir", "-o", "-"]);
        command.stdout(Stdio::null()).stderr(Stdio::piped());

        let (start, mut stderr) = (Instant::now(), String::new());
        let mut child =
            command.spawn().map_err(|cause| format!("cannot run {}: {cause}", program.display()))?;
        child.stderr.take().ok_or("no pipe")?.read_to_string(&mut stderr)?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        let seconds = start.elapsed().as_secs_f64();
        if !status.success() {
            return Err(format!("{command:?} failed:\n{stderr}").into());
        }
        let cpu_seconds = (rusage.utime + rusage.stime).as_secs_f64();
        Ok((Cost { seconds, cpu_seconds, peak_bytes: rusage.maxrss as f64 }, stderr))
    }
}
