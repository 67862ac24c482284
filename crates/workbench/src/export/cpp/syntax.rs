//! Statements, functions and comments. Each statement is one line, until `layout` breaks it.

use rustc_hash::FxHashSet;

/// The names in `text`, outside comments.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split(|c| !is_in_name(c))).filter(|word| !word.is_empty())
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether the name `name` occurs in `text`, outside comments.
pub fn uses(text: &str, name: &str) -> bool {
    words(text).any(|word| word == name)
}

/// `text` with `new` for each use of the name `old`.
pub fn renamed(text: &str, old: &str, new: &str) -> String {
    let piece = |piece: &str| match piece.strip_prefix(old) {
        Some(rest) if !rest.starts_with(is_in_name) => format!("{new}{rest}"),
        _ => piece.to_owned(),
    };
    let line = |line: &str| match line.trim_start().starts_with("//") {
        true => line.to_owned(),
        false => line.split_inclusive(|c| !is_in_name(c)).map(piece).collect(),
    };
    text.split_inclusive('\n').map(line).collect()
}

/// Each line of `text`, one level deeper.
pub fn indent(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") }).collect()
}

/// A paragraph as one comment. Nothing in it can end the line, or swallow the next.
pub fn comment(marker: &str, text: &str) -> String {
    let clean = text.replace(char::is_control, " ").replace("??/", "?");
    match clean.trim_end_matches(['\\', ' ']) {
        "" => String::new(),
        clean => format!("{marker} {clean}\n"),
    }
}

/// `A, B and C`.
pub fn enumeration(items: impl IntoIterator<Item = impl ToString>) -> String {
    match &Vec::from_iter(items.into_iter().map(|item| item.to_string()))[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        items => items.concat(),
    }
}

/// `if (condition) then else otherwise`. `then` is not empty.
pub fn conditional(condition: &str, then: &str, otherwise: &str) -> String {
    let is_short = |text: &str| text.lines().count() <= 1 && !text.starts_with("//");
    match (is_short(then) && is_short(otherwise), otherwise) {
        (true, "") => format!("if ({condition})\n{}", indent(then)),
        (true, _) => format!("if ({condition})\n{}else\n{}", indent(then), indent(otherwise)),
        (_, "") => format!("if ({condition}) {{\n{}}}\n", indent(then)),
        _ => format!("if ({condition}) {{\n{}}} else {{\n{}}}\n", indent(then), indent(otherwise)),
    }
}

/// A `switch`, from the labels and the statements of each case. All of those end in a `return`.
pub fn switch<'a>(
    subject: &str,
    cases: impl Iterator<Item = (&'a String, &'a Vec<String>)>,
    default: &str,
) -> String {
    let case = |(body, labels): (&String, &Vec<String>)| {
        let labels = Vec::from_iter(labels.iter().map(|label| format!("case {label}:"))).join("\n");
        match body.starts_with("const ") {
            true => format!("{labels} {{\n{}}}\n", indent(body)),
            false => format!("{labels}\n{}", indent(body)),
        }
    };
    match String::from_iter(cases.map(case)) {
        cases if cases.is_empty() => default.to_owned(),
        cases => format!("switch ({subject}) {{\n{cases}default:\n{}}}\n", indent(default)),
    }
}

/// A function's definition. Each parameter ends in its name, which becomes a comment if it is unused.
pub fn function(head: &str, parameters: &[impl AsRef<str>], qualifier: &str, body: &str) -> String {
    let used = FxHashSet::from_iter(words(body));
    let declare = |text: &str| match text.split_at(text.rfind([' ', '&']).map_or(0, |at| at + 1)) {
        (_, name) if used.contains(name) => text.to_owned(),
        (ty, name) => format!("{} /*{name}*/", ty.trim_end()),
    };
    let parameters = Vec::from_iter(parameters.iter().map(|it| declare(it.as_ref())));
    format!("{head}({}){qualifier} {{\n{}}}\n", parameters.join(", "), indent(body))
}

/// `body`, after those `declarations` that it needs. Each has the names that it declares, and may use earlier ones.
pub fn declare<'a>(
    declarations: impl DoubleEndedIterator<Item = (&'a str, &'a str)>,
    body: &'a str,
) -> String {
    let (mut used, mut needed) = (FxHashSet::from_iter(words(body)), vec![body]);
    for (names, declaration) in declarations.rev() {
        if words(names).any(|name| used.contains(name)) {
            used.extend(words(declaration));
            needed.push(declaration);
        }
    }
    needed.into_iter().rev().collect()
}
