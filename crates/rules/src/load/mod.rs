//! From rule files to the table of one subtarget.
//!
//! The root file and the overlays are parsed first, because they declare the processors and
//! features. Then the chosen processor's file is read, and all declarations take effect in the
//! order root, processor, releases, overlays. Names are resolved last, so that the last definition wins.
//!
//! An error in a file goes to [`Errors`], and loading goes on. A `Result` is for what ends it: a limit, or
//! a subtarget that does not exist.

mod check;
mod convention;
mod deferred;
mod features;
mod files;
mod flatten;
mod release;
mod subtarget;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use gisel_mir::Symbol;
use rustc_hash::FxHashSet;

pub use deferred::time_reading_rules;
pub(crate) use deferred::{Deferred, RuleList};
pub use features::Feature;
pub use subtarget::Processor;

use self::files::Reader;
use self::subtarget::Subtarget;
use crate::errors::Errors;
use crate::eval::RuleForm;
use crate::expr::{Code, Name};
use crate::source::Source;
use crate::syntax::Syntax;
use crate::table::Predicate;
use crate::{Origin, ParameterKind, Query, Result, Rule, RuleFiles, Table};

/// Says which rules to load, for which subtarget, and what Rust adds to them.
#[derive(Default)]
#[must_use]
pub struct Loader<'a> {
    files: Vec<Source>,
    prelude: Option<&'a str>,
    root: &'a str,
    overlays: Vec<Source>,
    rule_files: Option<&'a dyn RuleFiles>,
    processor: Option<&'a str>,
    release: Option<u32>,
    architecture: Option<&'a str>,
    implied_architecture: Option<&'a str>,
    os: &'a str,
    abi: Option<&'a str>,
    requires_abi: bool,
    is_open: bool,
    defers: bool,
    attributes: Vec<(&'a str, &'a str)>,
    features: Vec<&'a str>,
    names: FxHashSet<(NameKind, Symbol)>,
    predicates: Vec<(Symbol, Predicate)>,
    parameters: Vec<(Symbol, ParameterKind)>,
}

/// A kind of thing that is written in Rust and named in rule files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NameKind {
    /// Replaces a whole instruction; named after `with`.
    Recipe,
    /// A part of an expansion; named after `call`.
    Step,
    /// An analysis that templates use as a function.
    Fact,
    /// An artifact combine; named after `disable combine`.
    Combine,
}

impl<'a> Loader<'a> {
    /// Starts from a user's `files`, as names and texts. `root` names the one to read, which may also
    /// come from [`Loader::file`].
    pub fn new(files: &[(&'a str, &'static str)], root: &'a str) -> Loader<'a> {
        let loader = Loader { root, ..Loader::default() };
        files.iter().fold(loader, |loader, &(name, text)| loader.file(name, text, Origin::User))
    }

    /// Adds a file of the target. Its `include` lines see only the loader's files.
    pub fn file(mut self, name: &'a str, text: impl Into<Cow<'static, str>>, origin: Origin) -> Self {
        self.files.push(Source::new(name, text, origin, false));
        self
    }

    /// Adds a file of a user's target. What it includes is looked for [beside it](Loader::rule_files) first.
    pub fn file_at(mut self, path: &'a str, text: impl Into<Cow<'static, str>>) -> Self {
        self.files.push(Source::new(path, text, Origin::User, true));
        self
    }

    /// Reads the file `name` before the root, so that the target's definitions override its own.
    pub fn prelude(mut self, name: &'a str) -> Self {
        self.prelude = Some(name);
        self
    }

    /// Chooses a processor. Without one, the files' `processor default` applies.
    pub fn processor(mut self, name: &'a str) -> Self {
        self.processor = Some(name);
        self
    }

    /// Chooses a release of LLVM. Without one, the oldest that the files declare applies.
    pub fn release(mut self, number: u32) -> Self {
        self.release = Some(number);
        self
    }

    /// Sets the first part of the triple, which an `architecture` line must declare.
    pub fn architecture(mut self, name: &'a str) -> Self {
        self.architecture = Some(name);
        self
    }

    /// The same for a name that needs no such line. It counts if no other is set.
    pub fn implied_architecture(mut self, name: &'a str) -> Self {
        self.implied_architecture = Some(name);
        self
    }

    /// Chooses one of the ABIs that `abi` lines declare. Rules that have none disregard it, unless it `is_required`.
    pub fn abi(mut self, name: &'a str, is_required: bool) -> Self {
        (self.abi, self.requires_abi) = (Some(name), is_required);
        self
    }

    /// With `is_open`, the rules only serve to run code. Their dialect is [open](gisel_mir::Dialect::open), and no
    /// release is refused.
    pub fn open(self, is_open: bool) -> Self {
        Loader { is_open, ..self }
    }

    /// With `defers`, a `rules` block or a clause of the target's built-in files is read when it is first used,
    /// unless an overlay could make it wrong. That is for a built-in root, which tests load without this.
    #[doc(hidden)]
    pub fn deferring(self, defers: bool) -> Self {
        Loader { defers, ..self }
    }

    /// Gives the IR attribute `key` to every function that lacks it.
    pub fn attribute(mut self, key: &'a str, value: &'a str) -> Self {
        self.attributes.push((key, value));
        self
    }

    /// Sets the triple's operating system, such as `amdhsa`.
    pub fn os(mut self, name: &'a str) -> Self {
        self.os = name;
        self
    }

    /// Switches features as `-mattr` does, as in `+a,-b`. Later calls add to earlier ones.
    pub fn features(mut self, switches: &'a str) -> Self {
        self.features.extend(switches.split(',').map(str::trim).filter(|switch| !switch.is_empty()));
        self
    }

    /// Lays `text` over all rules so far. `name` stands for it in messages. Its `include` lines see only the
    /// loader's files.
    pub fn overlay(mut self, name: &'a str, text: &str) -> Self {
        self.overlays.push(Source::new(name, text.to_owned(), Origin::User, false));
        self
    }

    /// The same for the text of a file. What it includes is looked for [beside it](Loader::rule_files) first.
    pub fn overlay_at(mut self, path: &'a str, text: &str) -> Self {
        self.overlays.push(Source::new(path, text.to_owned(), Origin::User, true));
        self
    }

    /// Says how to read what a file with a path includes. Where `files` has nothing, the loader's are tried.
    pub fn rule_files(mut self, files: &'a dyn RuleFiles) -> Self {
        self.rule_files = Some(files);
        self
    }

    /// Makes things written in Rust known. A file that names an unknown one is refused.
    pub fn names<S: Into<Symbol>>(mut self, kind: NameKind, names: impl IntoIterator<Item = S>) -> Self {
        self.names.extend(names.into_iter().map(|name| (kind, name.into())));
        self
    }

    /// Makes `name` a condition that rules can use. It must depend on nothing but the query.
    pub fn predicate(mut self, name: &str, holds: impl Fn(&Query) -> bool + Send + Sync + 'static) -> Self {
        self.predicates.push((Symbol::new(name), Arc::new(holds)));
        self
    }

    /// Declares the `let`s that Rust reads, each as [`Parameter::declaration`](crate::Parameter::declaration)
    /// gives it. A definition of another kind is refused.
    pub fn parameters<S: Into<Symbol>>(
        mut self,
        declarations: impl IntoIterator<Item = (S, ParameterKind)>,
    ) -> Self {
        self.parameters.extend(declarations.into_iter().map(|(name, kind)| (name.into(), kind)));
        self
    }

    /// Reads and checks the rules. The error carries [all](gisel_mir::Diagnostic::all) that the files have, by
    /// file and position, up to a limit.
    pub fn load(&self) -> Result<Table> {
        // Only the whole text tells all errors.
        self.load_either_file(self.defers)
            .or_else(|error| if self.defers { self.load_either_file(false) } else { Err(error) })
    }

    /// Loads the processor's file, or else its fallback.
    fn load_either_file(&self, defers: bool) -> Result<Table> {
        let mut has_fallback = false;
        let table = Errors::collect(|errors| {
            self.load_table(errors, defers, |subtarget| {
                has_fallback = subtarget.fallback.is_some() && !subtarget.changes.is_empty();
                subtarget.file
            })
        });
        // Any error but the refusal of a feature comes again.
        if table.is_err() && has_fallback {
            return Errors::collect(|errors| self.load_table(errors, defers, |subtarget| subtarget.fallback));
        }
        table
    }

    fn load_table(
        &self,
        errors: &Errors,
        defers: bool,
        file_of: impl FnOnce(&Subtarget) -> Option<Name>,
    ) -> Result<Table> {
        let mut reader = Reader::new(self, errors, defers);
        let mut root = reader.root()?;
        let releases = release::releases(&root, self.release, self.is_open)?;
        let mut overlays = std::mem::take(&mut reader.release_layers);
        let own_overlays = reader.overlays()?;
        if defers {
            deferred::refuse_other_declarations(&own_overlays)?;
        }
        overlays.extend(own_overlays);
        let subtarget =
            subtarget::choose(self, &reader.syntax.sources, errors, root.iter().chain(&overlays))?;
        let own = root.len();
        file_of(&subtarget).map_or(Ok(()), |file| reader.include(file, 0, &mut root))?;
        subtarget::refuse_declarations(&reader.syntax.sources, errors, &root[own..]);
        let Syntax { sources, code, lets, mut rules, skipped, .. } = reader.syntax;
        let code = Code { loaded: code, deferred: skipped.iter().map(|_| OnceLock::new()).collect() };
        rules.iter_mut().for_each(|rule| bind_form(rule, errors));
        let mut table =
            Table { sources, code, lets, rules, predicates: self.predicates.clone(), ..Table::default() };
        (table.deferred, table.in_rust) =
            (skipped.into_iter().map(Deferred::new).collect(), self.names.clone());
        (table.processor, table.enabled) = (subtarget.name, subtarget.enabled);
        (table.processors, table.features) = (subtarget.processors, subtarget.features);
        table.release = self.release.or(releases.first().copied());
        let later = releases.into_iter().find(|&it| Some(it) > table.release);
        table.dialect.spelling_mut().later_release_advice =
            later.map(|it| format!("choose LLVM {it} with `--llvm {it}`"));
        self.attributes.iter().for_each(|(key, value)| table.dialect.assume_attribute(key, value));
        root.extend(overlays);
        flatten::flatten(self, errors, &mut table, subtarget.changes, &root)?;
        table.items = root;
        if self.is_open {
            table.dialect.open();
        }
        Ok(table)
    }

    /// The releases of LLVM that the rules model, oldest first.
    pub fn releases(&self) -> Result<Vec<u32>> {
        Errors::collect(|errors| {
            release::releases(&Reader::new(self, errors, self.defers).root()?, None, self.is_open)
        })
    }
}

fn bind_form(rule: &mut Rule, errors: &Errors) {
    let Name { symbol, span } = rule.name;
    rule.form = RuleForm::named(symbol.as_str()).unwrap_or_else(|| {
        errors.add(span, || rule.source.unknown(span, "rule", RuleForm::names()));
        // A bare `custom` stands in, since no further check objects to it.
        rule.arguments.len = 0;
        RuleForm::named("custom").expect("the table has this form")
    });
}
