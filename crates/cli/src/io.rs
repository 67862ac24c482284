//! The streams of a command, and how it ends.

use std::io::{self, Read, Write};

use gisel_mir::{Diagnostic, counted};

/// The standard streams: the process's own, or buffers when a test runs the command.
pub struct Io<'a> {
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub stdout_is_terminal: bool,
    pub stderr_is_terminal: bool,
    pub is_own_process: bool,
}

/// A stream whose reader may leave. The rest is then dropped, so that the exit status still tells the truth.
pub struct UntilClosed<'a>(pub &'a mut dyn Write);

impl Write for UntilClosed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|cause| unless_closed(cause).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(unless_closed)
    }
}

fn unless_closed(cause: io::Error) -> io::Result<()> {
    if cause.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) }
}

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    /// A function failed, a check found something, or nothing was checked.
    Found = 1,
    BadInput = 2,
}

impl Status {
    pub fn found_if(is_wrong: bool) -> Status {
        if is_wrong { Status::Found } else { Status::Fine }
    }
}

/// What ends a command early.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] Diagnostic),
    #[error(transparent)]
    Usage(#[from] clap::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Ends a command for bad input or usage.
pub fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(cause).into())
}

impl<'a> Io<'a> {
    pub fn in_memory(stdin: &'a mut dyn Read, stdout: &'a mut dyn Write, stderr: &'a mut dyn Write) -> Self {
        let (stdout_is_terminal, stderr_is_terminal) = (false, false);
        Io { stdin, stdout, stderr, stdout_is_terminal, stderr_is_terminal, is_own_process: false }
    }

    /// Whether a stream that `is_terminal` or not gets colour.
    pub fn colour(is_terminal: bool) -> bool {
        is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    /// Tells the user why one function cannot be read. What is only not simulated counts as a failure.
    pub fn report_unread(&mut self, error: Diagnostic) -> Status {
        let status = if error.is_unsupported() { Status::Found } else { Status::BadInput };
        self.report(error.into());
        status
    }

    /// If something `is_wrong`, tells the user why the exit status is 1.
    pub fn fail_if(&mut self, is_wrong: bool, cause: impl Into<String>) -> Status {
        if !is_wrong {
            return Status::Fine;
        }
        // What was printed so far comes first, on a terminal and in a log.
        _ = self.stdout.flush();
        self.report_unread(Diagnostic::new(cause).into_unsupported())
    }

    /// The same, if the user's rules break `count` functions or probes. `noun` says which.
    pub fn fail_if_broken(&mut self, count: usize, noun: &str) -> Status {
        self.fail_if(count > 0, format!("your rules cause a loop or a failure in {}", counted(count, noun)))
    }

    /// Tells the user of a fault that does not end the command.
    pub fn warn(&mut self, fault: Diagnostic) {
        self.report(fault.into_warning().into());
    }

    /// Tells the user of `error`, unless it only means that the reader of the output has had enough.
    pub fn report(&mut self, error: Error) -> Status {
        let colour = Io::colour(self.stderr_is_terminal);
        let text = match error {
            Error::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Status::Fine,
            Error::Io(cause) => Diagnostic::new(cause.to_string()).render(colour),
            Error::Input(diagnostic) => diagnostic.render(colour),
            Error::Usage(usage) if colour => usage.render().ansi().to_string(),
            Error::Usage(usage) => usage.to_string(),
        };
        // With standard error gone too, the status is all that is left to say it with.
        let _ = writeln!(self.stderr, "{}", text.trim_end());
        Status::BadInput
    }
}
