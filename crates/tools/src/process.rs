//! Runs a program in a child process, for a limited time.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use gisel_mir::Module;
use wait_timeout::ChildExt;

use crate::cleanup::{self, Guard, Leftover};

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
pub fn run(words: &[impl AsRef<OsStr>], input: &[u8], patience: Duration) -> io::Result<Ending> {
    let (mut stdin, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    let (mut child, _guard) = start(command)?;
    let (chunks, mut stdout) = (chunks_of(child.stdout.take().expect("it is piped")), Vec::new());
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

/// A program that keeps running, and answers one request after another.
pub(crate) struct Server {
    child: Child,
    _guard: Guard,
    /// `None` once its input is closed.
    requests: Option<Sender<String>>,
    /// What it prints, messages included.
    output: Receiver<Vec<u8>>,
}

impl Server {
    pub fn start(words: &[impl AsRef<OsStr>]) -> io::Result<Server> {
        let ((reader, writer), mut command) = (io::pipe()?, Command::new(&words[0]));
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        let (mut child, _guard) = start(command)?;
        let (mut stdin, (requests, pending)) = (child.stdin.take().expect("it is piped"), mpsc::channel());
        // Writing to a program that hangs would never end.
        thread::spawn(move || pending.iter().try_for_each(|it: String| stdin.write_all(it.as_bytes())));
        Ok(Server { child, _guard, requests: Some(requests), output: chunks_of(reader) })
    }

    /// Sends `request`, which is followed by the end of the input if it `is_last`.
    pub fn send(&mut self, request: String, is_last: bool) {
        _ = self.requests.as_ref().map(|requests| requests.send(request));
        self.requests.take_if(|_| is_last);
    }

    /// What it prints up to `last_line`. If it ends or takes too long, how it ended comes too.
    pub fn receive(&mut self, last_line: &str, patience: Duration) -> io::Result<(String, Option<Exit>)> {
        let (mut text, start) = (Vec::new(), Instant::now());
        let exit = loop {
            let left = patience.saturating_sub(start.elapsed());
            match self.output.recv_timeout(left) {
                Ok(chunk) if text.len() < Module::MAX_BYTES => text.extend(chunk),
                Err(RecvTimeoutError::Disconnected) => {
                    break Some(self.child.wait_timeout(left)?.map_or(Exit::Hung, Exit::of));
                }
                _ => break Some(Exit::Hung),
            }
            if text.ends_with(b"\n") && text.trim_ascii_end().ends_with(last_line.as_bytes()) {
                break None;
            }
        };
        Ok((String::from_utf8_lossy(&text).into_owned(), exit))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = kill(&mut self.child);
        }
    }
}

fn start(mut command: Command) -> io::Result<(Child, Guard)> {
    // The program may be a script. In a group of its own, its children can be ended with it, but miss Ctrl-C.
    #[cfg(unix)]
    if cleanup::is_wanted() {
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
    }
    cleanup::guarded(|| command.spawn(), |child| Leftover::Process(child.id()))
}

fn chunks_of(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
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
    }
    kill(child)
}

fn kill(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    cleanup::signal(child.id(), rustix::process::Signal::KILL);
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
