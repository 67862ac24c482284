//! The names of the language and of rule files, for editors.

use std::iter::successors;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Symbol};
use rustc_hash::FxHashSet;

use crate::errors::Errors;
use crate::eval::{Builtin, RuleForm};
use crate::expr::{Code, Let, Name};
use crate::source::{Source, Span};
use crate::syntax::{Item, KEYWORDS, Syntax, parse_file};
use crate::{Origin, Table};

/// What a [`Definition`] defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its declaration")]
pub enum Defined {
    Let,
    Template,
    Feature,
    Opcode,
    Processor,
    Variants,
}

/// A place that defines a name. Each clause of a template is one.
#[derive(Clone)]
pub struct Definition {
    /// The name.
    pub name: Symbol,
    /// What it stands for.
    pub kind: Defined,
    /// The parameters of a function or a clause.
    pub parameters: Vec<String>,
    source: Arc<Source>,
    span: Span,
    /// Where the part that is worth quoting ends, if not on the line of the name.
    end: u32,
}

impl Definition {
    /// The name of its file.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// An error whose caret points at the name.
    pub fn diagnostic(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span, message)
    }

    /// The lines that declare it, without the statements of a template.
    pub fn text(&self) -> &str {
        let (text, end) = (&*self.source.text, self.end as usize);
        let start = text[..self.span.start as usize].rfind('\n').map_or(0, |at| at + 1);
        let end = text[end..].find('\n').map_or(text.len(), |at| end + at);
        text[start..end].trim().trim_end_matches([' ', '{'])
    }

    /// The lines of comment just above it, without their `#`.
    pub fn comment(&self) -> Vec<&str> {
        self.source.comment(self.span)
    }
}

/// The words that start a declaration.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.into_iter()
}

/// The forms of rule, such as `legalFor`.
pub fn rule_forms() -> impl Iterator<Item = &'static str> {
    RuleForm::names()
}

/// The built-in functions, such as `size`.
pub fn functions() -> impl Iterator<Item = &'static str> {
    Builtin::names()
}

/// What the text of one file defines, in order. A declaration that has a syntax error is left out.
pub fn of_text(file: &str, text: &str) -> Vec<Definition> {
    let mut syntax = Syntax::default();
    let items = parse_file(
        &mut syntax,
        &Errors::default(),
        Source::new(file, text.to_owned(), Origin::User, false),
        false,
    );
    let code = Code { loaded: syntax.code, ..Code::default() };
    Outline(&Table { sources: syntax.sources, code, lets: syntax.lets, ..Table::default() }).of(&items)
}

#[doc(hidden)]
impl Table {
    /// What all files define, in the order of their effect. What an `if` keeps from this subtarget is left out.
    pub fn outline(&self) -> Vec<Definition> {
        let earlier = |&id: &u32| self.lets[id as usize].previous;
        let lets = self.definitions.values().flat_map(|&last| successors(Some(last), earlier));
        let templates =
            self.templates.values().flat_map(|last| successors(Some(last), |it| it.previous.as_deref()));
        let clauses = templates.flat_map(|template| &template.clauses).map(|clause| clause.name.span);
        let effective: FxHashSet<Span> =
            lets.map(|id| self.lets[id as usize].name.span).chain(clauses).collect();
        let mut all = Outline(self).of(&self.items);
        all.retain(|it| !matches!(it.kind, Defined::Let | Defined::Template) || effective.contains(&it.span));
        all
    }

    /// The name, the text and the origin of each file that was read.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str, Origin)> {
        self.sources.0.iter().map(|source| (&*source.name, &*source.text, source.origin))
    }
}

struct Outline<'a>(&'a Table);

impl Outline<'_> {
    fn of(&self, items: &[Item]) -> Vec<Definition> {
        items.iter().flat_map(|item| self.of_item(item)).collect()
    }

    fn of_item(&self, item: &Item) -> Vec<Definition> {
        let plain = |kind, &Name { symbol, span }: &Name| {
            let source = self.0.sources.0[span.file as usize].clone();
            Definition { name: symbol, kind, parameters: Vec::new(), source, span, end: span.end }
        };
        let first = |locals: &str, count| locals.split_whitespace().take(count).map(str::to_owned).collect();
        match item {
            Item::If(_, then, otherwise) => [self.of(then), self.of(otherwise)].concat(),
            &Item::Let(id) => {
                let Let { name, parameters, locals, body, .. } = &self.0.lets[id as usize];
                let (parameters, end) = (first(locals, *parameters), self.0.code[*body].span.end);
                vec![Definition { parameters, end, ..plain(Defined::Let, name) }]
            }
            Item::Expand(expand) => {
                let (name, clause) = (&expand.name, self.0.clause(expand));
                let parameters = first(&clause.locals, expand.parameters);
                let end = clause.guard.map_or(name.span, |guard| self.0.code[guard].span).end;
                vec![Definition { parameters, end, ..plain(Defined::Template, name) }]
            }
            Item::Feature(name, ..) => vec![plain(Defined::Feature, name)],
            Item::Variants(name, _) => vec![plain(Defined::Variants, name)],
            Item::Rename(_, name) => vec![plain(Defined::Opcode, name)],
            Item::Opcodes(names, ..) => names.iter().map(|name| plain(Defined::Opcode, name)).collect(),
            Item::Processor(it) => it.names.iter().map(|name| plain(Defined::Processor, name)).collect(),
            _ => Vec::new(),
        }
    }
}
