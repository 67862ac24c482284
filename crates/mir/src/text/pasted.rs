//! Text that is no `.mir` file, but is what people have at hand: bare instructions, or a dump.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Source;
use crate::{Diagnostic, Flags};

const INDENT: &str = "    ";

/// The instructions as they were given, for errors to point at.
#[derive(Debug)]
pub(crate) struct Pasted {
    text: String,
    /// The length of what was put before them.
    head: usize,
}

/// Whether `line` is a machine instruction or a block's label, and so neither YAML nor LLVM IR.
pub(super) fn starts_body(line: &str) -> bool {
    let line = line.trim_start();
    let after_results =
        line.split_once(" = ").filter(|_| line.starts_with(['%', '$'])).map_or(line, |it| it.1);
    let opcode = after_results.split_whitespace().find(|word| Flags::from_keyword(word).is_none());
    let is_opcode = |word: &str| {
        let is_name = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        word == "COPY" || is_name && word.starts_with(|c: char| c.is_ascii_uppercase()) && word.contains('_')
    };
    is_label(line) || opcode.is_some_and(is_opcode)
}

fn is_label(line: &str) -> bool {
    line.trim_start().strip_prefix("bb.").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Makes the lines of `source` the body of one function, in which each result that they do not use is kept.
pub(super) fn as_function(source: Source, first_line: &str) -> Source {
    let mut text = format!("name: f\nbody: |\n{}", if is_label(first_line) { "" } else { "    bb.0:\n" });
    let head = text.len();
    let code = || source.text.lines().map(|line| line.split([';', '#']).next().unwrap_or(line));
    for line in source.text.lines() {
        // In a body, a comment starts with a semicolon.
        let is_comment = line.trim_start().starts_with('#');
        _ = writeln!(
            text,
            "{INDENT}{}",
            if is_comment { line.replacen('#', ";", 1) } else { line.to_owned() }
        );
    }
    let mut mentions = FxHashMap::default();
    code().flat_map(registers).for_each(|name| *mentions.entry(name).or_insert(0) += 1);
    let results =
        code().filter_map(|line| line.split_once(" = ")).flat_map(|(results, _)| registers(results));
    let unused: Vec<String> =
        results.filter(|name| mentions[name] == 1).map(|name| format!("implicit %{name}")).collect();
    // Code that returns something, or has blocks, says itself what it is for.
    let is_whole = code().any(|line| is_label(line) || line.contains("implicit "));
    if !unused.is_empty() && !is_whole {
        _ = writeln!(text, "{INDENT}FAKE_USE {}", unused.join(", "));
    }
    Source { file: source.file, text, pasted: Some(Pasted { text: source.text, head }) }
}

fn registers(code: &str) -> impl Iterator<Item = &str> {
    code.split('%').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

impl Pasted {
    /// The error at `span` of `function`, the text that was made of this.
    pub(super) fn error(
        &self,
        file: &str,
        function: &str,
        span: Range<usize>,
        message: String,
    ) -> Diagnostic {
        let back = |at: usize| {
            let before = function.as_bytes().get(self.head..at).unwrap_or_default();
            let lines = memchr::memchr_iter(b'\n', before).count() + 1;
            before.len().saturating_sub(lines * INDENT.len()).min(self.text.len() - 1)
        };
        Diagnostic::at(file, &self.text, back(span.start)..back(span.end), message)
    }
}

/// Refuses what llc's `-print-before` and `-debug` write, which looks like MIR but cannot be read back.
pub(super) fn refuse_dump(source: &Source) -> Result<(), Diagnostic> {
    let mut opening = source
        .lines(0..source.text.len())
        .take_while(|(_, line)| line.starts_with('#') || line.trim().is_empty());
    match opening.find(|(_, line)| {
        line.starts_with("# Machine code for function ") || line.starts_with("# *** IR Dump ")
    }) {
        Some((start, _))
            if source.text.contains("# Machine code for function ") && !source.text.contains("\nname:") =>
        {
            Err(source
                .error(source.rest_of_line(start), "this is a dump of llc's, not MIR")
                .with_help("run llc with `-stop-before=legalizer -o out.mir` in place of `-print-before`"))
        }
        _ => Ok(()),
    }
}
