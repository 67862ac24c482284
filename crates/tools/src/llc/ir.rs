//! The few things that gisel reads and edits in the text of LLVM IR, before llc gets it.

use std::ops::Range;

use gisel_mir::{IrTokens, unquote};
use gisel_simulator::Simulator;

/// Every body has one of these, and no constant has.
const TERMINATORS: [&str; 8] =
    ["ret", "br", "unreachable", "switch", "indirectbr", "invoke", "callbr", "resume"];

/// A function that has a body.
pub(super) struct Definition<'a> {
    pub name: String,
    /// The name with its `@` and its quotes.
    pub spelling: &'a str,
    /// From `define` to the closing brace.
    pub range: Range<usize>,
    /// Where the opening brace is.
    pub body: usize,
}

/// Each token, and where it starts.
fn tokens(ir: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut tokens = IrTokens::new(ir);
    std::iter::from_fn(move || {
        tokens.next().map(|token| (ir.len() - tokens.rest().len() - token.len(), token))
    })
}

pub(super) fn triple(ir: &str) -> Option<&str> {
    let line = ir.lines().find(|line| {
        line.trim_start().starts_with("target") && IrTokens::new(line).nth(1) == Some("triple")
    })?;
    IrTokens::new(line).nth(3).map(|triple| triple.trim_matches('"'))
}

pub(super) fn definitions(ir: &str) -> Vec<Definition<'_>> {
    let mut tokens = tokens(ir);
    let next = || {
        let (start, _) = tokens.find(|it| it.1 == "define")?;
        let (_, spelling) = tokens.find(|it| it.1.starts_with('@'))?;
        let (mut braces, mut is_body) = (Vec::new(), false);
        loop {
            match tokens.next()? {
                (at, "{") => braces.push(at),
                (at, "}") => {
                    if let Some(body) = braces.pop().filter(|_| braces.is_empty() && is_body) {
                        let name = unquote(&spelling[1..]).into_owned();
                        return Some(Definition { name, spelling, range: start..at + 1, body });
                    }
                }
                (_, word) => is_body |= TERMINATORS.contains(&word),
            }
        }
    };
    std::iter::from_fn(next).collect()
}

/// `ir` with each of the ranges, which are in order, replaced.
pub(super) fn edited(ir: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut text, mut done) = (String::with_capacity(ir.len()), 0);
    for (range, new) in edits {
        text.extend([&ir[done..range.start], &new]);
        done = range.end;
    }
    text + &ir[done..]
}

/// `ir` with a name for each function and variable that has only a number. MIR cannot refer to such a function.
pub(super) fn with_names(ir: &str) -> String {
    let mut prefix = "@__unnamed_".to_owned();
    while ir.contains(&prefix) {
        prefix.push('_');
    }
    let name = |(at, token): (usize, &str)| {
        let number: u64 = token.strip_prefix('@')?.parse().ok()?;
        Some((at..at + token.len(), format!("{prefix}{}", number.checked_add(1)?)))
    };
    edited(ir, tokens(ir).filter_map(name))
}

/// `ir` without the attributes that `simulator` disregards, since llc has no option for that. They are only
/// renamed, because a group of attributes must not become empty.
pub(super) fn with_chosen_processor(ir: &str, simulator: &Simulator) -> String {
    let line = |line: &str| {
        let own =
            line.split_once("\"target-cpu\"").and_then(|(_, rest)| IrTokens::new(rest).nth(1)).map(unquote);
        let keys =
            ["target-cpu", "target-features"].into_iter().zip(simulator.follows_attributes(own.as_deref()));
        let ignored = keys.filter(|&(key, is_followed)| !is_followed && line.contains(key));
        ignored.fold(line.to_owned(), |line, (key, _)| {
            line.replace(&format!("\"{key}\""), &format!("\"ignored-{key}\""))
        })
    };
    ir.split_inclusive('\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_ends_with_its_body_however_it_is_laid_out() {
        let ir = "define void @f() prefix { i1 } { i1 0 } { ret void } ; define }\n\
            define { i1 } @\"a\\22b\"(i1 %x) !k !{} {\r\n  call void asm \"}\", \"\"()\n  ret { i1 } poison\n}\n";
        let bodies: Vec<_> =
            definitions(ir).into_iter().map(|it| (it.name, &ir[it.body..it.range.end])).collect();
        assert_eq!(bodies[0], ("f".to_owned(), "{ ret void }"));
        assert!(bodies.len() == 2 && bodies[1].0 == "a\"b" && bodies[1].1.ends_with("poison\n}"));
    }

    #[test]
    fn only_numbered_globals_get_names() {
        assert_eq!(
            with_names("@0 = global ptr @10 ; @1\n@\"2\" = c\"@3\""),
            "@__unnamed_1 = global ptr @__unnamed_11 ; @1\n@\"2\" = c\"@3\""
        );
    }
}
