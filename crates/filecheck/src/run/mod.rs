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

    /// The place in the source, and the cause, of each directive that no line checks, and of each of lit's conditions.
    pub fn warnings(&self) -> Vec<(Range<usize>, String)> {
        let text = self.lines[0].source.text;
        let conditions = keywords(text).filter(|it| CONDITIONS.contains(&it.0)).map(|(keyword, span)| {
            let cause =
                "depends on a build of LLVM, so gisel cannot evaluate it; the test runs, and must pass";
            (span.start - keyword.len()..span.end, format!("`{keyword}` {cause}"))
        });
        conditions.chain(check::idle_directives(text, &self.prefixes())).collect()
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

/// The keywords by which lit skips a test, or expects it to fail.
const CONDITIONS: [&str; 3] = ["XFAIL:", "REQUIRES:", "UNSUPPORTED:"];

/// Each keyword before `END.`, and the place of the rest of its line. lit finds one inside a word too, and the first on
/// a line takes that line.
fn keywords(text: &str) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    let all = ["RUN:", "END.", "ALLOW_RETRIES:", "DEFINE:"].into_iter().chain(CONDITIONS);
    let found = all.flat_map(|keyword| {
        memchr::memmem::find_iter(text.as_bytes(), keyword).map(move |at| (at + keyword.len(), keyword))
    });
    let mut line_end = 0;
    let firsts = BTreeSet::from_iter(found).into_iter().filter_map(move |(start, keyword)| {
        if start <= line_end {
            return None;
        }
        line_end = start + text[start..].lines().next().unwrap_or_default().trim_end().len();
        Some((keyword, start..line_end))
    });
    firsts.take_while(|(keyword, rest)| *keyword != "END." || !rest.is_empty())
}

/// The text after each `RUN:`, with the lines that a final backslash joins to it.
fn joined_lines(source: Source<'_>) -> Result<Vec<(Range<usize>, String)>, Error> {
    let mut lines = Vec::<(Range<usize>, String)>::new();
    for (_, span) in keywords(source.text).filter(|it| it.0 == "RUN:") {
        let (rest, command) = (&source.text[span.clone()], source.text[span.clone()].trim_start());
        match lines.last_mut() {
            Some((_, text)) if text.ends_with('\\') => text.replace_range(text.len() - 1.., rest),
            _ if rest.is_empty() => {}
            _ => lines.push((span.end - command.len()..span.end, command.to_owned())),
        }
    }
    match lines.last() {
        Some((span, text)) if text.ends_with('\\') => {
            Err(source.malformed(span, "no RUN line continues this one"))
        }
        _ => Ok(lines),
    }
}
