//! What it means for two results to match.
//!
//! Two bodies match when they are equal after renumbering virtual registers and metadata in order
//! of appearance. A function that llc cannot legalize matches when gisel fails on it too.

use std::collections::HashMap;
use std::fmt::{self, Write};

/// What a tool made of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The body, renumbered.
    Legalized(String),
    Unable,
    /// The tool crashed, hung or reported an error.
    Broke(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Legalized(body) => f.write_str(body),
            Outcome::Unable => writeln!(f, "<unable to legalize>"),
            Outcome::Broke(cause) => writeln!(f, "<{cause}>"),
        }
    }
}

/// The name and text of each function in a `.mir` file.
pub fn documents(mir: &str) -> impl Iterator<Item = (&str, &str)> {
    let markers = mir.match_indices("\n---").map(|(at, _)| at + 1);
    let starts: Vec<usize> = [0].into_iter().chain(markers).chain([mir.len()]).collect();
    (1..starts.len()).filter_map(move |index| {
        let document = &mir[starts[index - 1]..starts[index]];
        let name = document.lines().find_map(|line| line.strip_prefix("name:"))?;
        Some((name.trim().trim_matches(['\'', '"']), document))
    })
}

/// The lines of a function's body, trimmed, without the blank ones.
pub fn body_lines(document: &str) -> impl Iterator<Item = &str> {
    let lines = document.lines().skip_while(|line| !line.starts_with("body:")).skip(1);
    lines
        .take_while(|line| line.is_empty() || line.starts_with(' '))
        .map(str::trim)
        .filter(|line| !line.is_empty())
}

/// The outcome that a function's document in a tool's output stands for.
pub fn read(document: &str) -> Outcome {
    if document
        .lines()
        .any(|line| line.strip_prefix("failedISel:").is_some_and(|value| value.trim() == "true"))
    {
        return Outcome::Unable;
    }
    let (mut body, mut seen) = (String::new(), HashMap::new());
    for mut rest in body_lines(document) {
        while let Some(sigil) = rest.find(['%', '!']) {
            let word =
                rest[sigil + 1..].bytes().take_while(|&b| b.is_ascii_alphanumeric() || b == b'_').count();
            let (name, end) = (&rest[sigil..=sigil + word], sigil + 1 + word);
            if word > 0 && name[1..].bytes().all(|byte| byte.is_ascii_digit()) {
                let next = seen.len();
                let _ = write!(body, "{}{}", &rest[..=sigil], seen.entry(name).or_insert(next));
            } else {
                body += &rest[..end];
            }
            rest = &rest[end..];
        }
        body.extend([rest, "\n"]);
    }
    Outcome::Legalized(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(body: &str) -> Outcome {
        read(&format!("name: f\nbody: |\n  bb.0:\n  \n    {body}\n...\n"))
    }

    #[test]
    fn only_numbering_is_forgiven() {
        let reference = outcome("%7:_(s32) = G_SUB %12, %x1, %bb.1, !4");
        assert_eq!(reference, outcome("%1:_(s32) = G_SUB %0, %x1, %bb.1, !9"));
        assert_ne!(reference, outcome("%1:_(s32) = G_SUB %1, %x1, %bb.1, !9"));
        assert_ne!(reference, outcome("%1:_(s32) = G_SUB %0, %x2, %bb.1, !9"));
        assert_ne!(reference, outcome("%1:_(s32) = G_SUB %0, %x1, %bb.2, !9"));
        assert_eq!(read("name: f\nfailedISel:      true\nbody: |\n  bb.0:\n"), Outcome::Unable);
    }
}
