//! `RUN:` lines: pipelines of the tool under test and FileCheck.

mod execute;
mod pipeline;

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use self::pipeline::{Command, Program};
use crate::{CheckOptions, Error, Source, check};

/// What a [`Script`] needs from the world.
pub trait Host {
    /// Runs the tool that the line calls `name`, with `args` after the name.
    fn run(&self, name: &str, args: &[String], stdin: &[u8]) -> io::Result<Output>;

    /// Reads a file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Replaces a file. Its path starts with the script's temporary path.
    fn write(&self, path: &str, contents: &[u8]) -> io::Result<()>;
}

/// What a tool did.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The exit status, or `None` if the tool crashed.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

/// The `RUN:` lines of a test.
#[derive(Debug)]
pub struct Script<'a> {
    lines: Vec<RunLine<'a>>,
}

/// One pipeline. Every command in it must succeed, or fail if `not` stands before it.
#[derive(Debug)]
pub struct RunLine<'a> {
    source: Source<'a>,
    span: Range<usize>,
    commands: Vec<Command>,
    uses_temporary: bool,
}

impl<'a> Script<'a> {
    /// Reads the `RUN:` lines of `source`, which may call `tools`, `FileCheck` and `not`.
    ///
    /// `%s` stands for the source's name and `%t` for `temporary`. A test with no `RUN:` line is an error.
    pub fn parse(source: Source<'a>, tools: &[&str], temporary: &str) -> Result<Script<'a>, Error> {
        let context = pipeline::Context { test: source.name, temporary, tools };
        let mut lines = Vec::new();
        for (span, text) in joined_lines(source)? {
            let commands = context.parse(&text).map_err(|cause| source.malformed(&span, cause))?;
            lines.push(RunLine { source, span, commands, uses_temporary: text.contains("%t") });
        }
        if lines.is_empty() {
            return Err(source.malformed(&(0..0), "this file has no RUN line"));
        }
        let script = Script { lines };
        check::refuse_misspellings(source, &script.prefixes())?;
        Ok(script)
    }

    /// The lines, in order.
    pub fn lines(&self) -> &[RunLine<'a>] {
        &self.lines
    }

    /// The place in the source, and the cause, of each directive that no line checks.
    pub fn warnings(&self) -> Vec<(Range<usize>, String)> {
        check::idle_directives(self.lines[0].source.text, &self.prefixes())
    }

    /// Every prefix that some line checks.
    pub fn prefixes(&self) -> Vec<&str> {
        Vec::from_iter(self.lines.iter().flat_map(RunLine::prefixes).collect::<BTreeSet<_>>())
    }
}

impl RunLine<'_> {
    /// The line as written. Of a continued line, this is the first part.
    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    /// The prefixes that its FileCheck commands check.
    pub fn prefixes(&self) -> Vec<&str> {
        self.checks().flat_map(|(options, _)| options.prefixes()).collect()
    }

    /// The options and the file of each FileCheck command.
    fn checks(&self) -> impl Iterator<Item = (&CheckOptions, &String)> {
        self.commands.iter().filter_map(|command| match &command.program {
            Program::FileCheck { options, file } => Some((options, file)),
            Program::Tool { .. } => None,
        })
    }

    /// The name and the arguments of each tool that it runs.
    pub fn tools(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.commands.iter().filter_map(|command| match &command.program {
            Program::Tool { name, args } => Some((name.as_str(), &args[..])),
            Program::FileCheck { .. } => None,
        })
    }

    /// The files that it reads by itself: those after `<`, and those of FileCheck.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.commands.iter().flat_map(|command| &command.stdin).chain(self.checks().map(|(_, file)| file))
    }

    /// Whether its FileCheck command has `--match-full-lines`.
    pub fn matches_full_lines(&self) -> bool {
        self.checks().any(|(options, _)| options.match_full_lines)
    }

    /// Whether it mentions `%t`. Such lines must run in order; all others may run in parallel.
    pub fn uses_temporary(&self) -> bool {
        self.uses_temporary
    }
}

/// What lit looks for, also inside a word. The first on a line takes the rest of that line.
const KEYWORDS: [&str; 7] =
    ["RUN:", "END.", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "ALLOW_RETRIES:", "DEFINE:"];

/// The text after each `RUN:` before `END.`, with the lines that a final backslash joins to it.
fn joined_lines(source: Source<'_>) -> Result<Vec<(Range<usize>, String)>, Error> {
    let found = KEYWORDS.iter().flat_map(|&keyword| {
        memchr::memmem::find_iter(source.text.as_bytes(), keyword)
            .map(move |at| (at + keyword.len(), keyword))
    });
    let (mut lines, mut line_end) = (Vec::<(Range<usize>, String)>::new(), 0);
    for (start, keyword) in BTreeSet::from_iter(found) {
        if start <= line_end {
            continue;
        }
        let rest = source.text[start..].lines().next().unwrap_or_default().trim_end();
        line_end = start + rest.len();
        match (keyword, lines.last_mut()) {
            ("END.", _) if rest.is_empty() => break,
            ("RUN:", Some((_, text))) if text.ends_with('\\') => text.replace_range(text.len() - 1.., rest),
            ("RUN:", _) if !rest.is_empty() => {
                lines.push((line_end - rest.trim_start().len()..line_end, rest.trim_start().to_owned()));
            }
            _ => {}
        }
    }
    match lines.last() {
        Some((span, text)) if text.ends_with('\\') => {
            Err(source.malformed(span, "no RUN line continues this one"))
        }
        _ => Ok(lines),
    }
}
