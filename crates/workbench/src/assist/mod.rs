//! What an editor asks about a place in a rule file: completions, signatures, descriptions and definitions.
//!
//! `site` tells what can stand at the place, and `terms` lists all such names. Every answer is drawn from that list.

mod decisions;
mod manual;
mod site;
mod terms;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Symbol};
use gisel_rules::outline::{Defined, Definition};
use gisel_simulator::Subtarget;
use indexmap::IndexSet;

use self::site::{Site, Slot};

/// Answers questions about one file, whose text need not load. Places are offsets in bytes.
#[derive(Clone, Copy)]
pub struct Assistant<'a> {
    /// The file's name in the tables.
    pub file: &'a str,
    /// Its text as it is now.
    pub text: &'a str,
    /// The tables with the last version of the file that loaded, or else without the file.
    pub subtargets: &'a [Arc<Subtarget>],
}

/// A name that rule files can use.
#[derive(Clone)]
pub struct Term {
    /// What it stands for.
    pub kind: TermKind,
    /// The name.
    pub name: String,
    /// The name with its parameters, such as `minScalar(i, T)`.
    pub spelling: String,
    /// What the manual says, as Markdown.
    pub prose: String,
    definitions: Vec<Definition>,
}

gisel_mir::named_enum! {
    /// What a [`Term`] stands for.
    pub enum TermKind {
        Keyword "keyword", Rule "rule", Function "function", Opcode "opcode", Type "type", Value "value", Local "local",
    }
}

/// A part of a description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Paragraph {
    /// Text in the rule language. It may be the user's.
    Code(String),
    /// Markdown.
    Prose(String),
}

/// The term whose arguments are being written.
pub struct Signature {
    /// The rule, function, template or opcode.
    pub term: Term,
    /// Where each parameter stands in its spelling.
    pub parameters: Vec<Range<usize>>,
    /// The one that the cursor is at.
    pub active: usize,
}

impl Assistant<'_> {
    /// The word at `offset`, and all that could stand in its place.
    pub fn complete(&self, offset: usize) -> (Range<usize>, Vec<Term>) {
        let site = Site::at(self.text, offset);
        (site.word.clone(), self.terms(site.slot, &site))
    }

    /// The call or statement around `offset`.
    pub fn signature(&self, offset: usize) -> Option<Signature> {
        let site = Site::at(self.text, offset);
        let call = site.call?;
        let term = self.terms(call.slot, &site).into_iter().find(|term| term.name == call.name)?;
        let parameters = term.parameters();
        // The last one may repeat.
        Some(Signature { active: call.parameter.min(parameters.len().checked_sub(1)?), term, parameters })
    }

    /// The word at `offset`, what it means, and what the rule around it decides.
    pub fn describe(&self, offset: usize) -> (Range<usize>, Vec<Paragraph>) {
        let site = Site::at(self.text, offset);
        let mut paragraphs = self.term(&site).map_or(Vec::new(), |term| term.description());
        let line = self.text[..site.line_start].matches('\n').count() + 1;
        let find = |subtarget: &Subtarget| {
            subtarget.table().all_rules().find(|&id| {
                let rule = subtarget.table().rule(id);
                (rule.file(), rule.line()) == (self.file, line)
                    && self.text[site.line_start..].contains(rule.text())
            })
        };
        if site.heading.first() == Some(&"rules") && site.slot != Slot::Nothing && !site.word.is_empty() {
            paragraphs.extend(decisions::describe(self.subtargets, find).into_iter().map(Paragraph::Code));
        }
        (site.word, paragraphs)
    }

    /// Where the word at `offset` is defined, which may differ by processor. An opcode leads to its built-in rules,
    /// and `inherited`, like the name of a definition, to what it replaces.
    pub fn definitions_at(&self, offset: usize) -> Vec<Diagnostic> {
        let site = Site::at(self.text, offset);
        let word = &self.text[site.word.clone()];
        let replaced = |kind, name, own| self.definitions(kind, own).swap_remove(&Symbol::new(name));
        let definitions = match (word, &site.heading[..]) {
            _ if site.slot == Slot::File => return Vec::from_iter(self.included(word)),
            ("inherited", &["let", name, ..]) | (name, &["let"]) => {
                replaced(Defined::Let, name, &self.text[..site.heading_start])
            }
            ("inherited", &["expand", name, ..]) | (name, &["expand"]) => {
                replaced(Defined::Template, name, "")
            }
            ("inherited", &["rules", opcode, ..]) => return self.built_in_rules(opcode),
            _ => match self.term(&site) {
                Some(term) if term.kind == TermKind::Local => {
                    let first = self.words_before(&site).find(|&(_, earlier)| earlier == word);
                    return Vec::from_iter(
                        first.map(|(at, _)| Diagnostic::at(self.file, self.text, at..at + word.len(), "")),
                    );
                }
                Some(term) if term.definitions.is_empty() => return self.built_in_rules(word),
                term => term.map(|term| term.definitions),
            },
        };
        definitions.iter().flatten().map(|definition| definition.diagnostic("")).collect()
    }

    fn term(&self, site: &Site) -> Option<Term> {
        self.terms(site.slot, site).into_iter().find(|term| term.name == self.text[site.word.clone()])
    }

    /// The first rule that each subtarget has for the opcode `name` without the user's overlays.
    fn built_in_rules(&self, name: &str) -> Vec<Diagnostic> {
        let first = |subtarget: &Arc<Subtarget>| {
            let table = subtarget.without_users_overlays().unwrap_or(subtarget).table();
            Some(table.rule(*table.rules(table.dialect().opcode(name)?).first()?).diagnostic(""))
        };
        let mut seen = IndexSet::new();
        self.subtargets
            .iter()
            .filter_map(first)
            .filter(|it| seen.insert(it.location().map(|it| it.to_string())))
            .collect()
    }

    /// The start of the file that this one means by `name`.
    fn included(&self, name: &str) -> Option<Diagnostic> {
        let files = || self.subtargets.iter().flat_map(|subtarget| subtarget.table().files());
        let named = |path: &Path| files().find(|(file, ..)| Path::new(file) == path);
        let (file, text, _) =
            named(&Path::new(self.file).with_file_name(name)).or_else(|| named(Path::new(name)))?;
        Some(Diagnostic::at(file, text, 0..0, ""))
    }
}

impl Term {
    /// Its declarations with their comments, or else its spelling; and then what the manual says.
    pub fn description(&self) -> Vec<Paragraph> {
        let quote = |definition: &Definition| {
            let comment = definition.comment().into_iter().map(|line| format!("# {line}\n"));
            Paragraph::Code(format!(
                "{}{}  # in {}",
                String::from_iter(comment),
                definition.text(),
                definition.file()
            ))
        };
        let mut paragraphs = Vec::from_iter(self.definitions.iter().map(quote));
        if paragraphs.is_empty() && (self.spelling != self.name || !self.prose.is_empty()) {
            paragraphs.push(Paragraph::Code(self.spelling.clone()));
        }
        paragraphs.extend((!self.prose.is_empty()).then(|| Paragraph::Prose(self.prose.clone())));
        paragraphs
    }

    /// The parts of the spelling after the name, between the commas that no inner bracket holds.
    fn parameters(&self) -> Vec<Range<usize>> {
        let first = self.spelling.find(&self.name).map_or(0, |at| at + self.name.len()) + 1;
        let list = self.spelling.get(first..).unwrap_or_default();
        let mut depth = 0;
        let separates = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        };
        let mut next = first;
        let range = |part: &str| {
            let start = next;
            next = start + part.len() + 1;
            start + part.len() - part.trim_start().len()..start + part.len()
        };
        list.strip_suffix(')')
            .unwrap_or(list)
            .split(separates)
            .map(range)
            .filter(|it| !it.is_empty())
            .collect()
    }
}
