//! Collects the errors of one load.
//!
//! Loading goes on after an error, without the declaration that has it. The names that such a
//! declaration may have defined are *lost*, and their uses are no further errors.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Symbol};
use rustc_hash::FxHashSet;

use crate::source::{Source, Sources, Span};
use crate::{Origin, Result, limits};

#[derive(Default)]
pub(crate) struct Errors {
    /// At most one for each place, though a rule is checked for each of its opcodes.
    found: RefCell<BTreeMap<Span, Diagnostic>>,
    faults: Cell<usize>,
    lost: RefCell<FxHashSet<Symbol>>,
    has_lost_file: Cell<bool>,
    /// Each included file of the user's, by its number, and where it is included.
    includes: RefCell<Vec<(u32, Arc<Source>, Span)>>,
}

impl Errors {
    /// Runs `load`, and gives all errors that it reports, by file and position. If the one that it ends with
    /// has no place, as an unknown processor, it may follow from those and is left out.
    pub fn collect<T>(load: impl FnOnce(&Errors) -> Result<T>) -> Result<T> {
        let this = Errors::default();
        let outcome = load(&this);
        let (is_full, mut found) = (this.is_full(), this.found.into_inner());
        for (file, from, include) in this.includes.into_inner() {
            let first = found.iter_mut().find(|(span, error)| span.file == file && error.related().is_none());
            if let Some((_, error)) = first {
                *error = error.clone().with_related(from.error(include, "the file is included here"));
            }
        }
        let mut errors: Vec<Diagnostic> = Vec::new();
        for error in found.into_values().take(limits::ERRORS) {
            // A file may be included twice, and a definition may fail for several of its users.
            if errors.iter().all(|it| (it.location(), it.message()) != (error.location(), error.message())) {
                errors.push(error);
            }
        }
        let mut errors = errors.into_iter();
        let Some(first) = errors.next() else { return outcome };
        let last = match is_full {
            true => {
                Some(Diagnostic::new(format!("there are more errors than the limit of {}", limits::ERRORS)))
            }
            false => outcome.err().filter(|error| error.location().is_some()),
        };
        Err(first.followed_by(errors.chain(last)))
    }

    /// Runs `step`, and keeps its error as the one of `span`. A step that has failed before is not run again.
    pub fn attempt<T>(&self, span: Span, step: impl FnOnce() -> Result<T>) -> Option<T> {
        if !self.is_full() && !self.found.borrow().contains_key(&span) {
            match step() {
                Ok(value) => return Some(value),
                Err(error) => self.found.borrow_mut().insert(span, error),
            };
        }
        self.follow_up();
        None
    }

    #[cold]
    pub fn add(&self, span: Span, error: impl FnOnce() -> Diagnostic) {
        self.attempt::<()>(span, || Err(error()));
    }

    pub fn report(&self, sources: &Sources, span: Span, message: impl Into<String>) {
        self.add(span, || sources.error(span, message));
    }

    /// Reports that the text at `span` is no known `what`, unless its declaration may have been lost.
    pub fn unknown<'a>(
        &self,
        source: &Source,
        span: Span,
        what: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) {
        if self.may_be_lost(source.text(span).into()) {
            return self.follow_up();
        }
        self.add(span, || source.unknown(span, what, known));
    }

    /// Reports that the name at `used` does not fit its definition at `defined`. Where a user's definition
    /// does not fit the built-in files, that is one error, at the definition.
    pub fn contradiction(&self, sources: &Sources, used: Span, defined: Span, message: String) {
        let (span, other, note) = match [used, defined].map(|span| sources.source(span).origin) {
            [Origin::BuiltIn, Origin::User] => (defined, used, "it is used here"),
            _ => (used, defined, "it is defined here"),
        };
        self.add(span, || sources.error(span, message).with_related(sources.error(other, note)));
    }

    /// Counts a fault that only follows from an error that is reported already.
    pub fn follow_up(&self) {
        self.faults.set(self.faults.get() + 1);
    }

    /// How many faults were met, reported or not. What was checked while this rose must not be evaluated.
    pub fn faults(&self) -> usize {
        self.faults.get()
    }

    pub fn is_full(&self) -> bool {
        self.found.borrow().len() > limits::ERRORS
    }

    pub fn lose(&self, names: impl IntoIterator<Item = Symbol>) {
        self.lost.borrow_mut().extend(names);
    }

    /// Notes that a file is not read, which might have defined any name.
    pub fn lose_file(&self) {
        self.has_lost_file.set(true);
    }

    pub fn is_lost(&self, name: Symbol) -> bool {
        self.lost.borrow().contains(&name)
    }

    pub fn may_be_lost(&self, name: Symbol) -> bool {
        self.has_lost_file.get() || self.is_lost(name)
    }

    pub fn note_include(&self, file: u32, from: Arc<Source>, span: Span) {
        self.includes.borrow_mut().push((file, from, span));
    }
}
