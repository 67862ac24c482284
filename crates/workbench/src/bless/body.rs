//! The directives in the body of a test's function, and which of them were generated.

use std::ops::Range;

use gisel_filecheck::is_directive;

use super::expectation::{FAILED, could_be_generated};

/// The lines under a function's `body:`.
pub(super) struct Body<'a> {
    pub lines: Vec<&'a str>,
    /// The lines that are not comments, blank, or lists of live-ins and successors.
    code: Vec<&'a str>,
}

/// The generated directives of one prefix: a label, and then a directive for each line of the function.
pub(super) struct Block<'a> {
    pub prefix: &'a str,
    pub lines: Range<usize>,
}

impl<'a> Body<'a> {
    pub fn new(text: &'a str) -> Body<'a> {
        let code = text.lines().map(str::trim).filter(|line| !is_note(line)).collect();
        Body { lines: text.lines().collect(), code }
    }

    pub fn has_one_block(&self) -> bool {
        self.code.iter().filter(|line| line.starts_with("bb.")).count() == 1
    }

    pub fn has_directives(&self, prefixes: &[&str]) -> bool {
        self.lines.iter().any(|line| is_directive(line, prefixes))
    }

    /// The blocks of `prefixes`. Older versions of LLVM's script wrote no `-NEXT`, so in a file that names
    /// the script, a block needs none.
    pub fn blocks(&self, prefixes: &[&'a str], names_script: bool) -> Vec<Block<'a>> {
        let pattern = |at: usize, prefix: &str, suffix: &str| {
            let directive = self.lines.get(at)?.trim_start().strip_prefix(';')?.trim_start();
            Some(directive.strip_prefix(prefix)?.strip_prefix(suffix)?.trim())
        };
        let block = |start: usize, prefix: &'a str| {
            pattern(start, prefix, "-LABEL: name:")?;
            let first = pattern(start + 1, prefix, ":")?;
            let is_plain = names_script && pattern(start + 2, prefix, ":").is_some();
            let suffix = if is_plain { ":" } else { "-NEXT:" };
            let more = (start + 2..).take_while(|&at| pattern(at, prefix, suffix).is_some()).count();
            let lines = start..start + 2 + more;
            let is_whole = self.starts_a_body(first) && (more > 0 || self.code.len() <= 2);
            let is_generated = self.lines[lines.clone()].iter().all(|line| could_be_generated(line));
            (first == FAILED || is_whole && is_generated).then_some(Block { prefix, lines })
        };
        (0..self.lines.len())
            .flat_map(|at| prefixes.iter().filter_map(move |prefix| block(at, prefix)))
            .collect()
    }

    /// Whether `pattern` can be the whole first line of the legal function. A person picks out parts of lines.
    fn starts_a_body(&self, pattern: &str) -> bool {
        let opcode = |line: &'a str| line.split(' ').next().filter(|_| !line.contains(" = "));
        let own = self.code.iter().find(|line| !line.starts_with("bb.")).and_then(|line| opcode(line));
        ["bb.", "liveins:", "successors:", "[[", "%", "$"]
            .into_iter()
            .chain(own)
            .any(|start| pattern.starts_with(start))
    }

    /// The line before which new directives go, and their indentation. They stand before the first
    /// instruction if there is only one block, and else before the first label.
    pub fn place(&self) -> (usize, String) {
        let first = self.lines.iter().find(|line| !line.trim().is_empty());
        let outer = first.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
        let prelude = self
            .lines
            .iter()
            .map(|line| line.trim())
            .take_while(|line| is_note(line) || line.starts_with("bb."));
        if self.has_one_block() { (prelude.count(), format!("{outer:4}")) } else { (0, outer.to_owned()) }
    }
}

fn is_note(line: &str) -> bool {
    line.is_empty() || [";", "#", "liveins:", "successors:"].iter().any(|it| line.starts_with(it))
}
