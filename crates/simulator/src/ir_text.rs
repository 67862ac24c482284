//! The few things that gisel reads and edits in the text of LLVM IR, before llc gets it.

use std::collections::HashMap;
use std::ops::Range;

use gisel_mir::{IrTokens, unquote};

use crate::Simulator;

/// Every body has one of these, and no constant has.
const TERMINATORS: [&str; 8] =
    ["ret", "br", "unreachable", "switch", "indirectbr", "invoke", "callbr", "resume"];

/// Those that only a definition can have.
const LINKAGES: [&str; 7] =
    ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"];

/// A function that has a body.
pub struct Definition<'a> {
    /// The function's name.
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

/// The triple that `ir` names.
pub fn triple(ir: &str) -> Option<&str> {
    let line = ir.lines().find(|line| {
        line.trim_start().starts_with("target") && IrTokens::new(line).nth(1) == Some("triple")
    })?;
    IrTokens::new(line).nth(3).map(|triple| triple.trim_matches('"'))
}

/// The functions that have a body, in order.
pub fn definitions(ir: &str) -> Vec<Definition<'_>> {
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
pub fn edited(ir: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut text, mut done) = (String::with_capacity(ir.len()), 0);
    for (range, new) in edits {
        text.extend([&ir[done..range.start], &new]);
        done = range.end;
    }
    text + &ir[done..]
}

/// `ir` with a name for each function and variable that has only a number. MIR cannot refer to such a function.
pub fn with_names(ir: &str) -> String {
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
pub fn with_chosen_processor(ir: &str, simulator: &Simulator) -> String {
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

/// `ir` with no definitions but `copies`, each of which is a function and a name for its copy. The others are
/// declared. Unless it `keeps_bodies`, a copy has only the signature and the attributes.
pub fn with_copies(ir: &str, copies: &[(&str, &str)], keeps_bodies: bool) -> String {
    let replacement = |definition: &Definition| {
        let (text, head) = (&ir[definition.range.clone()], &ir[definition.range.start..definition.body]);
        let (signature, rest) = head.split_at(end_of_parameters(head));
        let words = signature.split(' ').skip(1).filter(|word| !LINKAGES.contains(word));
        let signature = Vec::from_iter(words).join(" ");
        let groups: String =
            rest.split(' ').filter(|it| it.starts_with('#')).flat_map(|it| [it, " "]).collect();
        let copy = if keeps_bodies {
            text.to_owned()
        } else {
            format!("define {signature} {groups}{{ unreachable }}")
        };
        let names = Vec::from_iter(copies.iter().filter(|it| it.0 == definition.name).map(|it| it.1));
        let renamed = names.iter().map(|&name| match name == definition.name {
            true => copy.clone(),
            false => copy.replacen(definition.spelling, &format!("@{name}"), 1),
        });
        let declaration = (!names.contains(&&*definition.name)).then(|| format!("declare {signature}"));
        Vec::from_iter(renamed.chain(declaration)).join("\n  ")
    };
    edited(ir, definitions(ir).iter().map(|it| (it.range.clone(), replacement(it))))
}

/// Where the parameter list of the definition that starts with `head` ends.
fn end_of_parameters(head: &str) -> usize {
    let mut depth = 0;
    let mut rest = tokens(head).skip_while(|it| !it.1.starts_with('@')).skip(1);
    let close = rest.find(|&(_, token)| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0
    });
    close.map_or(head.len(), |(at, token)| at + token.len())
}

/// `ir` without comments, and without the declarations, variables and attributes that neither it nor `mir` uses.
pub fn pruned(ir: &str, mir: &str) -> String {
    let mut mentions = HashMap::<&str, usize>::new();
    tokens(ir).for_each(|(_, token)| *mentions.entry(token).or_default() += 1);
    let is_needed = |line: &&str| {
        let name = match IrTokens::new(line).next() {
            Some("declare") => IrTokens::new(line).find(|it| it.starts_with('@')),
            Some("attributes") => IrTokens::new(line).nth(1),
            Some(first) => Some(first).filter(|it| it.starts_with('@')),
            None => return false,
        };
        name.is_none_or(|name| mentions.get(name) != Some(&1) || mir.contains(name))
    };
    let kept: String = ir.split_inclusive('\n').filter(is_needed).collect();
    if kept.len() == ir.len() { kept } else { pruned(&kept, mir) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_keep_the_signature_and_the_rest_is_pruned() {
        let ir = "@v = global i8 0\n@w = global i8 0\n\
            define internal fastcc i8 @f(ptr dereferenceable(4) %p) #0 !dbg !1 { ret i8 0 }\n\
            define void @g() #1 { ret void }\nattributes #0 = { cold }\nattributes #1 = { hot }\n";
        let kept = "@w = global i8 0\ndefine fastcc i8 @h(ptr dereferenceable(4) %p) #0 { unreachable }\n\
            attributes #0 = { cold }\n";
        assert_eq!(pruned(&with_copies(ir, &[("f", "h")], false), "G_GLOBAL_VALUE @w"), kept);
    }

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
