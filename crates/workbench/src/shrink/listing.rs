//! A function as lines of text.

use std::collections::{BTreeSet, HashSet};

/// A function's text, as far as a [`Shrinker`](super::Shrinker) keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Listing {
    /// The YAML sections that legalization can read.
    pub(super) header: Vec<String>,
    /// Labels and instructions.
    pub(super) lines: Vec<String>,
}

impl Listing {
    /// Reads the document of a function, as gisel or llc prints it.
    pub fn read(document: &str) -> Listing {
        let (mut lines, mut is_kept) = (document.lines(), false);
        let header = lines.by_ref().take_while(|line| !line.starts_with("body:")).filter(|line| {
            if !line.starts_with(' ') {
                is_kept =
                    ["stack:", "fixedStack:", "machineFunctionInfo:"].iter().any(|key| line.starts_with(key));
            }
            is_kept
        });
        let header = header.map(String::from).collect();
        let is_code = |line: &&str| {
            !line.is_empty() && !["liveins:", "successors:", ";"].iter().any(|it| line.starts_with(it))
        };
        let body = lines.take_while(|line| line.is_empty() || line.starts_with(' ')).map(str::trim);
        Listing { header, lines: body.filter(is_code).map(String::from).collect() }
    }

    /// The same without the names of IR values, IR blocks and metadata, which need an IR module.
    #[must_use]
    pub fn without_ir(&self) -> Listing {
        let line = |line: &String| match line.strip_prefix("bb.") {
            Some(rest) => {
                format!("bb.{}:", rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default())
            }
            None => [" from %ir.", " into %ir.", " on %ir.", ", !", ", debug-location !"]
                .iter()
                .fold(line.clone(), |line, marker| without_clauses(&line, marker)),
        };
        let is_code = |line: &&String| !line.starts_with("DBG_");
        Listing { header: self.header.clone(), lines: self.lines.iter().filter(is_code).map(line).collect() }
    }

    /// The document of a function with this text.
    pub fn document(&self, name: &str) -> String {
        let inputs = self.lines.iter().filter_map(|line| line.split_once("= COPY $"));
        let inputs: BTreeSet<String> = inputs.map(|(_, register)| format!("${register}")).collect();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', "''")) };
        let mut text = format!("---\nname: {name}\ntracksRegLiveness: true\n");
        text.extend(self.header.iter().map(|line| format!("{line}\n")));
        text += "body: |\n";
        for (place, line) in self.lines.iter().enumerate() {
            text += &format!("{}{line}\n", if is_label(line) { "  " } else { "    " });
            if place == 0 && !inputs.is_empty() {
                text += &format!("    liveins: {}\n", Vec::from_iter(inputs.clone()).join(", "));
            }
        }
        text + "...\n"
    }

    /// How many instructions it has.
    pub fn instructions(&self) -> usize {
        self.lines.iter().filter(|line| !is_label(line)).count()
    }

    pub(super) fn size(&self) -> (usize, usize, usize) {
        let computed = self.lines.iter().filter(|line| !line.contains("= COPY $")).count();
        (computed, self.lines.len(), self.header.iter().chain(&self.lines).map(String::len).sum())
    }
}

/// `line` without each `marker` and what follows it, up to a comma or a closing bracket.
fn without_clauses(line: &str, marker: &str) -> String {
    let mut parts = line.split(marker);
    let first = parts.next().unwrap_or_default();
    [first]
        .into_iter()
        .chain(parts.map(|part| &part[part.find([',', ')']).unwrap_or(part.len())..]))
        .collect()
}

pub(super) fn is_label(line: &str) -> bool {
    line.starts_with("bb.")
}

/// The name and type of each virtual register that `line` defines.
pub(super) fn definitions(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let results = line.split_once(" = ").map_or("", |(results, _)| results);
    results.split(", ").filter_map(|result| {
        let (name, class_and_type) = result.split_once(':')?;
        Some((name, class_and_type.split_once('(').map_or("", |(_, ty)| ty.trim_end_matches(')'))))
    })
}

pub(super) fn uses(line: &str) -> impl Iterator<Item = &str> {
    let operands = line.split_once(" = ").map_or(line, |(_, operands)| operands);
    operands.split([' ', ',', '(', ':']).filter(|word| word.starts_with('%') && !word.contains('.'))
}

pub(super) fn without_unused(mut lines: Vec<String>) -> Vec<String> {
    loop {
        let used: HashSet<&str> = lines.iter().flat_map(|line| uses(line)).collect();
        let is_needed =
            |line: &&String| !line.starts_with('%') || definitions(line).any(|it| used.contains(it.0));
        let kept: Vec<String> = lines.iter().filter(is_needed).cloned().collect();
        if kept.len() == lines.len() {
            return kept;
        }
        lines = kept;
    }
}
