//! Runs a program in a child process, for a limited time.

use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use gisel_mir::Module;
use wait_timeout::ChildExt;

use crate::cleanup::{self, Leftover};

/// How long a program that hangs gets to say where it was.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// How a run went.
pub struct Ending {
    /// What it printed.
    pub stdout: String,
    /// Its messages.
    pub stderr: String,
    /// How it ended.
    pub exit: Exit,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// By itself, with this status.
    Status(i32),
    /// By a signal.
    Crashed,
    /// It fell silent, never stopped printing, or used up its processor time.
    Hung,
}

/// Runs the program and arguments `words` on `input`. It is ended if it prints nothing for as long as `patience`.
pub fn run(words: &[impl AsRef<std::ffi::OsStr>], input: &[u8], patience: Duration) -> io::Result<Ending> {
    let (mut stdin, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    // The program may be a script. In a group of its own, its children can be ended with it, but miss Ctrl-C.
    #[cfg(unix)]
    if cleanup::is_wanted() {
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
    }
    let (mut child, _guard) = cleanup::guarded(|| command.spawn(), |child| Leftover::Process(child.id()))?;
    let (chunks, mut stdout) = (output_of(&mut child), Vec::new());
    let status = loop {
        match chunks.recv_timeout(patience) {
            Ok(chunk) if stdout.len() < Module::MAX_BYTES => stdout.extend(chunk),
            Err(RecvTimeoutError::Disconnected) => break child.wait_timeout(patience)?,
            _ => break None,
        }
    };
    let exit = status.map_or_else(|| end(&mut child).map(|()| Exit::Hung), |status| Ok(Exit::of(status)))?;
    let mut messages = Vec::new();
    stderr.rewind()?;
    stderr.take(Module::MAX_BYTES as u64).read_to_end(&mut messages)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Ending { stdout: text(&stdout), stderr: text(&messages), exit })
}

fn output_of(child: &mut Child) -> Receiver<Vec<u8>> {
    let ((sender, receiver), mut pipe) = (mpsc::channel(), child.stdout.take().expect("it is piped"));
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(size @ 1..) = pipe.read(&mut buffer)
            && sender.send(buffer[..size].to_vec()).is_ok()
        {}
    });
    receiver
}

fn end(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        // On this signal, llc names the pass and the function that it is working on.
        cleanup::signal(child.id(), rustix::process::Signal::XCPU);
        child.wait_timeout(LAST_WORDS)?;
        cleanup::signal(child.id(), rustix::process::Signal::KILL);
    }
    child.kill().and_then(|()| child.wait()).map(drop)
}

impl Exit {
    fn of(status: ExitStatus) -> Exit {
        #[cfg(unix)]
        if std::os::unix::process::ExitStatusExt::signal(&status) == Some(signal_hook::consts::SIGXCPU) {
            return Exit::Hung;
        }
        status.code().map_or(Exit::Crashed, Exit::Status)
    }
}
