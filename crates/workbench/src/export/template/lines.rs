//! The statements of a clause, before it is known which of their variables are used.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::export::cpp::code::Code;
use crate::export::cpp::names::Names;
use crate::export::cpp::syntax::{renamed, words};

/// A longer value keeps its variable.
const INLINED_BYTES: usize = 56;

pub struct Lines {
    pub names: Names,
    pub can_fail: bool,
    lines: Vec<Line>,
    /// The conditions that are known to hold.
    facts: FxHashSet<String>,
    /// The statement that gives up.
    failure: String,
}

enum Line {
    Text(String),
    Variable { declaration: String, names: String, value: String, effect: Effect },
}

/// What the value of a variable does besides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    Builds,
    /// It builds a constant, which may as well stand in the call that uses it.
    BuildsConstant,
}

impl Lines {
    pub fn new(names: Names, guard: Code, failure: String) -> Lines {
        let facts = guard.terms().iter().map(|term| term.text.clone()).collect();
        Lines { names, can_fail: false, lines: Vec::new(), facts, failure }
    }

    pub fn push(&mut self, text: String) {
        self.lines.extend((!text.is_empty()).then_some(Line::Text(text)));
    }

    /// `declaration = value`, which declares `names`.
    pub fn declare(&mut self, declaration: String, names: &str, value: String, effect: Effect) {
        self.lines.push(Line::Variable { declaration, names: names.to_owned(), value, effect });
    }

    /// Gives up unless `condition` holds.
    pub fn require(&mut self, condition: Code) {
        let open = condition.terms().into_iter().filter(|term| self.facts.insert(term.text.clone()));
        let open = Code::all(open.map(|term| Code::clone(&term)));
        self.fail_if(open.not());
    }

    pub fn fail_if(&mut self, condition: Code) {
        self.can_fail |= condition.truth() != Some(false);
        self.push(condition.branch(&self.failure, ""));
    }

    pub fn finish(self) -> String {
        let (mut uses, mut texts) = (FxHashMap::<String, usize>::default(), Vec::<String>::new());
        for line in self.lines.into_iter().rev() {
            let text = match line {
                Line::Text(text) => text,
                Line::Variable { declaration, names, value, effect } => {
                    let count: usize = words(&names).filter_map(|name| uses.get(name)).sum();
                    match (count, effect) {
                        (0, Effect::None) => continue,
                        (0, _) => format!("{value};\n"),
                        (1, _)
                            if texts
                                .last()
                                .is_some_and(|next| may_stand_in(next, &names, &value, effect)) =>
                        {
                            words(&value).for_each(|word| *uses.entry(word.to_owned()).or_default() += 1);
                            let next = texts.pop().unwrap_or_default();
                            texts.push(renamed(&next, &names, &value));
                            continue;
                        }
                        _ => format!("{declaration} = {value};\n"),
                    }
                }
            };
            words(&text).for_each(|word| *uses.entry(word.to_owned()).or_default() += 1);
            texts.push(text);
        }
        texts.into_iter().rev().collect()
    }
}

/// Whether the value of `name` may take its place in the `next` statement. Nothing there may be built before it.
fn may_stand_in(next: &str, name: &str, value: &str, effect: Effect) -> bool {
    let is_returned = [";\n", ".getReg(0);\n"].iter().any(|end| next == format!("return {name}{end}"));
    let is_source = [")", ",", "}"].iter().any(|end| next.contains(&format!(" {name}{end}")));
    let builds_once = words(next).filter(|word| word.starts_with("build")).count() == 1;
    let is_short = value.len() <= INLINED_BYTES;
    is_returned && is_short
        || effect == Effect::BuildsConstant
            && is_short
            && is_source
            && builds_once
            && next.lines().count() == 1
}
