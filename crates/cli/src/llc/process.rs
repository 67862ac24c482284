//! Runs llc in a child process, and reads what it says when it fails.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use gisel_mir::Module;

use crate::files::BUFFER_BYTES;

/// How long a hanging llc gets to say where it was.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// How a run went.
pub(super) struct Ending {
    pub stdout: String,
    pub stderr: String,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Fine,
    /// It reported an error.
    Refused,
    Crashed,
    /// It fell silent, or never stopped printing, and was ended.
    Hung,
}

/// Runs `program` on `input`. It is ended if it prints nothing for as long as `patience`.
pub(super) fn run<'a>(
    program: &Path,
    words: impl IntoIterator<Item = &'a str>,
    input: &[u8],
    patience: Duration,
) -> io::Result<Ending> {
    let (mut stdin, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut child = Command::new(program)
        .args(words)
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let (chunks, mut stdout) = (output_of(&mut child), Vec::new());
    let has_hung = loop {
        match chunks.recv_timeout(patience) {
            Ok(chunk) if stdout.len() < Module::MAX_BYTES => stdout.extend(chunk),
            Err(RecvTimeoutError::Disconnected) => break false,
            _ => break true,
        }
    };
    if has_hung {
        interrupt(&child);
        _ = chunks.recv_timeout(LAST_WORDS);
        child.kill()?;
    }
    let exit = match child.wait()?.code() {
        _ if has_hung => Exit::Hung,
        Some(0) => Exit::Fine,
        Some(1) => Exit::Refused,
        _ => Exit::Crashed,
    };
    let mut messages = Vec::new();
    stderr.rewind()?;
    stderr.take(Module::MAX_BYTES as u64).read_to_end(&mut messages)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Ending { stdout: text(&stdout), stderr: text(&messages), exit })
}

fn output_of(child: &mut Child) -> Receiver<Vec<u8>> {
    let ((sender, receiver), mut pipe) = (mpsc::channel(), child.stdout.take().expect("it is piped"));
    thread::spawn(move || {
        let mut buffer = vec![0; BUFFER_BYTES];
        while let Ok(size @ 1..) = pipe.read(&mut buffer)
            && sender.send(buffer[..size].to_vec()).is_ok()
        {}
    });
    receiver
}

/// On this signal, llc names the pass and the function that it is working on.
#[cfg(unix)]
fn interrupt(child: &Child) {
    use rustix::process::{Pid, Signal, kill_process};
    _ = kill_process(Pid::from_child(child), Signal::XCPU);
}

#[cfg(not(unix))]
fn interrupt(_: &Child) {}

impl Ending {
    /// The processor that llc does not know. It only warns, and goes on with another.
    pub fn unknown_processor(&self) -> Option<&str> {
        self.stderr.lines().find_map(|line| Some(line.split_once(" is not a recognized processor")?.0))
    }

    /// Why GlobalISel gave up on the function `name`.
    pub fn remark(&self, name: &str) -> Option<&str> {
        let suffix = format!(" (in function: {name})");
        let remark =
            self.stderr.lines().find_map(|line| line.strip_prefix("remark: ")?.strip_suffix(&suffix))?;
        Some(remark.split_once(": ").map_or(remark, |(_place, text)| text))
    }

    /// The pass and the function that llc was working on when it crashed or was ended.
    pub fn last_pass(&self) -> Option<(&str, &str)> {
        self.stderr.lines().rev().find_map(|line| {
            let (pass, function) = line.split_once("Running pass '")?.1.split_once("' on function '@")?;
            Some((pass, function.strip_suffix('\'')?))
        })
    }

    /// The lines that report errors, without their labels.
    pub fn errors(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().filter_map(|line| {
            let labels = ["error: ", "LLVM ERROR: ", "*** "];
            labels.iter().find_map(|label| Some(line.rsplit_once(label)?.1.trim_end_matches(" ***")))
        })
    }

    /// What went wrong, as a sentence about llc.
    pub fn cause(&self) -> String {
        let pass = self.last_pass().map(|(pass, _)| format!(" in the pass `{pass}`")).unwrap_or_default();
        let error = self.errors().next().map(|error| format!(": {error}")).unwrap_or_default();
        match self.exit {
            Exit::Hung => format!("llc hangs{pass}, or needs more than --llc-timeout"),
            Exit::Crashed => format!("llc crashes{pass}{error}"),
            Exit::Fine | Exit::Refused => format!("llc refuses it{error}"),
        }
    }
}
