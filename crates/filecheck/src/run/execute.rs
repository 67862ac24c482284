//! Runs a pipeline, one command after another.

use std::borrow::Cow;
use std::io;

use super::pipeline::{Command, Program, Sink};
use super::{Host, Output, RunLine};
use crate::{CheckOptions, Checks, Error, ErrorKind, Source};

/// How many lines of a failed tool's messages a report shows.
const SHOWN_LINES: usize = 20;

impl RunLine<'_> {
    /// Runs the pipeline.
    pub fn run(&self, host: &dyn Host) -> Result<(), Error> {
        self.run_commands(&self.commands, host).map(drop)
    }

    /// Runs the pipeline up to its FileCheck command, and returns what that would have checked, if its
    /// directives stand in the test itself.
    pub fn checked_text(&self, host: &dyn Host) -> Result<Option<String>, Error> {
        let check =
            self.commands.iter().position(|command| matches!(command.program, Program::FileCheck { .. }));
        let piped = self.run_commands(&self.commands[..check.unwrap_or(self.commands.len())], host)?;
        let is_own = |&at: &usize| matches!(&self.commands[at].program, Program::FileCheck { file, .. } if file == self.source.name);
        let text =
            check.filter(is_own).map(|index| self.stdin(&self.commands[index], piped, host)).transpose()?;
        Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
    }

    fn run_commands(&self, commands: &[Command], host: &dyn Host) -> Result<Vec<u8>, Error> {
        commands.iter().try_fold(Vec::new(), |piped, command| {
            let stdin = self.stdin(command, piped, host)?;
            match &command.program {
                Program::Tool { name, args } => {
                    let output = host.run(name, args, &stdin).map_err(self.cannot("run", name))?;
                    self.judge(command, name, &output)?;
                    self.deliver(command, &output, host)
                }
                Program::FileCheck { options, file } => {
                    match (self.file_check(options, file, &stdin, host), command.negated) {
                        (Ok(()), true) => Err(self
                            .source
                            .failed(&self.span, "FileCheck passed, but `not` expects it to fail")),
                        (Err(error), true) if error.kind() == ErrorKind::Failed => Ok(Vec::new()),
                        (result, _) => result.map(|()| Vec::new()),
                    }
                }
            }
        })
    }

    fn stdin(&self, command: &Command, piped: Vec<u8>, host: &dyn Host) -> Result<Vec<u8>, Error> {
        command.stdin.as_ref().map_or(Ok(piped), |path| host.read(path).map_err(self.cannot("read", path)))
    }

    fn file_check(
        &self,
        options: &CheckOptions,
        file: &str,
        input: &[u8],
        host: &dyn Host,
    ) -> Result<(), Error> {
        let (text, command) = if file == self.source.name {
            (Cow::Borrowed(self.source.text), self.span.clone())
        } else {
            let bytes = host.read(file).map_err(self.cannot("read", file))?;
            (Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()), 0..0)
        };
        let checks = Checks::parse_for(Source::new(file, &text), options, &command)?;
        checks
            .verify(&String::from_utf8_lossy(input))
            .map_err(|error| error.with_note(format!("RUN: {}", self.text())))
    }

    /// A crash is never the failure that `not` expects.
    fn judge(&self, command: &Command, name: &str, output: &Output) -> Result<(), Error> {
        let message = match output.status {
            Some(status) if (status != 0) == command.negated => return Ok(()),
            Some(0) => format!("{name} succeeded, but `not` expects it to fail"),
            Some(status) => format!("{name} failed with exit status {status}"),
            None => format!("{name} crashed"),
        };
        let error = self.source.failed(&self.span, message);
        let stderr = String::from_utf8_lossy(&output.stderr);
        let shown: Vec<&str> = stderr.lines().take(SHOWN_LINES).collect();
        Err(if shown.is_empty() { error } else { error.with_note(shown.join("\n")) })
    }

    /// Writes the redirected streams, and returns what goes down the pipe. Where both streams go to
    /// one place, messages come first: a tool prints its result when it has finished.
    fn deliver(&self, command: &Command, output: &Output, host: &dyn Host) -> Result<Vec<u8>, Error> {
        let streams = [(&command.stderr, &output.stderr[..]), (&command.stdout, &output.stdout[..])];
        let sent_to = |sink: &Sink| streams.map(|(to, bytes)| if to == sink { bytes } else { &[] }).concat();
        for (sink, _) in streams {
            if let Sink::File(path) = sink {
                host.write(path, &sent_to(sink)).map_err(self.cannot("write", path))?;
            }
        }
        Ok(sent_to(&Sink::Pipe))
    }

    fn cannot(&self, verb: &str, object: &str) -> impl FnOnce(io::Error) -> Error {
        move |cause| {
            self.source.malformed(&self.span, format!("cannot {verb} {object}")).with_note(cause.to_string())
        }
    }
}
