//! Text that is no `.mir` file, but is what people have at hand: a Markdown code block, bare
//! instructions, or a dump.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Source;
use crate::{Diagnostic, Flags};

/// The text as it was given, for errors to point at. The text that is parsed has the same lines, which
/// differ only in their indentation.
#[derive(Debug)]
pub(crate) struct Pasted {
    text: String,
    /// How many lines were dropped from the start, and how many were then put there.
    dropped: usize,
    added: usize,
}

/// Takes away a Markdown fence around the text, and the indentation that all its lines share.
pub(super) fn without_markup(source: Source) -> Source {
    let has_text = |line: &&str| !line.trim_ascii().is_empty();
    let is_fence = |line: &&str| ["```", "~~~"].iter().any(|fence| line.trim_ascii().starts_with(fence));
    let first = source.text.lines().enumerate().find(|(_, line)| has_text(line));
    let dropped = match first {
        Some((place, line)) if is_fence(&line) => place + 1,
        Some((_, line)) if line.starts_with([' ', '\t']) => 0,
        _ => return source,
    };
    let mut lines: Vec<&str> = source.text.lines().skip(dropped).collect();
    if let Some(last) = lines.iter().rposition(has_text).filter(|&last| is_fence(&lines[last])) {
        lines.truncate(last);
    }
    let code = || lines.iter().copied().filter(has_text).map(str::bytes);
    let margin = || code().next().into_iter().flatten().take_while(|byte| matches!(byte, b' ' | b'\t'));
    let width = code().map(|line| line.zip(margin()).take_while(|(a, b)| a == b).count()).min().unwrap_or(0);
    let text = lines.iter().flat_map(|line| [line.get(width..).unwrap_or_default(), "\n"]).collect();
    Source { file: source.file, text, pasted: Some(Pasted { text: source.text, dropped, added: 0 }) }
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
    let added = text.lines().count();
    let code = || source.text.lines().map(|line| line.split([';', '#']).next().unwrap_or(line));
    for line in source.text.lines() {
        // In a body, a comment starts with a semicolon.
        let is_comment = line.trim_start().starts_with('#');
        _ = writeln!(text, "    {}", line.replacen('#', ";", usize::from(is_comment)));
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
        _ = writeln!(text, "    FAKE_USE {}", unused.join(", "));
    }
    let given = source.pasted.unwrap_or(Pasted { text: source.text, dropped: 0, added });
    Source { file: source.file, text, pasted: Some(Pasted { added, ..given }) }
}

fn registers(code: &str) -> impl Iterator<Item = &str> {
    code.split('%').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

impl Pasted {
    /// The error at `span` of `parsed`, the text that was made of this.
    pub(super) fn error(&self, file: &str, parsed: &str, span: Range<usize>, message: String) -> Diagnostic {
        let back = |at: usize| {
            let (before, after) = parsed.as_bytes().split_at(at.min(parsed.len()));
            let Some(line) = memchr::memchr_iter(b'\n', before).count().checked_sub(self.added) else {
                return 0;
            };
            let line_end = memchr::memchr_iter(b'\n', self.text.as_bytes()).nth(line + self.dropped);
            let line_end = line_end.unwrap_or(self.text.len() - 1);
            let line_start = self.text[..line_end].rfind('\n').map_or(0, |at| at + 1);
            line_end.saturating_sub(memchr::memchr(b'\n', after).unwrap_or(0)).max(line_start)
        };
        Diagnostic::at(file, &self.text, back(span.start)..back(span.end), message)
    }
}

/// Where the heading of one of llc's debugging dumps starts. A dump looks like MIR, but cannot be read back.
pub(super) fn dump_heading(source: &Source) -> Option<usize> {
    const FUNCTION: &str = "# Machine code for function ";
    let lines = source.lines(0..source.text.len());
    let mut opening = lines.take_while(|(_, line)| line.starts_with('#') || line.trim().is_empty());
    let (start, _) =
        opening.find(|(_, line)| line.starts_with(FUNCTION) || line.starts_with("# *** IR Dump "))?;
    (source.text.contains(FUNCTION) && !source.text.contains("\nname:")).then_some(start)
}
