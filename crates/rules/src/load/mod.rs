//! From rule files to the table of one subtarget.
//!
//! The root file and the overlays are parsed first, because they declare the processors and
//! features. Then the chosen processor's file is read, and all declarations take effect in the
//! order root, processor, releases, overlays. Names are resolved last, so that the last definition wins.

mod check;
mod convention;
mod files;
mod flatten;
mod release;
mod resolve;
mod subtarget;

use std::sync::Arc;

use gisel_mir::Symbol;
use rustc_hash::FxHashSet;

pub use subtarget::{Feature, Processor};

use crate::resolved::Program;
use crate::source::Role;
use crate::syntax::{Item, Syntax};
use crate::table::Predicate;
use crate::{Origin, ParameterKind, Query, Result, Table, Text};

/// About how many declarations a file has. Room that stays unused costs no memory.
const ITEMS_PER_FILE: usize = 32;

/// Gets the including file's name and the name after `include`. Gives the name and text of that file,
/// `None` if there is none, or why it cannot be read.
type Resolver<'a> = dyn Fn(&str, &str) -> std::result::Result<Option<(String, String)>, String> + 'a;

/// Says which rules to load, for which subtarget, and what Rust adds to them.
#[must_use]
pub struct Loader<'a> {
    files: Vec<files::Offered<'a>>,
    prelude: Option<&'a str>,
    root: &'a str,
    is_tested: bool,
    overlays: Vec<(&'a str, &'a str)>,
    resolver: Option<&'a Resolver<'a>>,
    processor: Option<&'a str>,
    release: Option<u32>,
    architecture: Option<&'a str>,
    implied_architecture: Option<&'a str>,
    os: &'a str,
    abi: Option<&'a str>,
    attributes: Vec<(&'a str, &'a str)>,
    features: Vec<&'a str>,
    names: FxHashSet<(NameKind, Symbol)>,
    predicates: Vec<(Symbol, Predicate)>,
    parameters: Vec<(Symbol, ParameterKind)>,
}

/// A kind of thing that is written in Rust and named in rule files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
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
    /// Starts from a target's `files`, as names and texts. `root` names the one to read, which may also
    /// come from [`Loader::file`].
    pub fn new(files: &[(&'a str, &'static str)], root: &'a str) -> Loader<'a> {
        let offer = |&(name, text): &(&'a str, &'static str)| files::Offered {
            name,
            text: text.into(),
            origin: None,
            asks_resolver: false,
        };
        Loader {
            files: files.iter().map(offer).collect(),
            prelude: None,
            root,
            is_tested: false,
            overlays: Vec::new(),
            resolver: None,
            processor: None,
            release: None,
            architecture: None,
            implied_architecture: None,
            os: "",
            abi: None,
            attributes: Vec::new(),
            features: Vec::new(),
            names: FxHashSet::default(),
            predicates: Vec::new(),
            parameters: Vec::new(),
        }
    }

    /// Says that the files given to [`Loader::new`] are [`Origin::BuiltIn`]. Otherwise they are a user's.
    pub fn tested(mut self, is_tested: bool) -> Self {
        self.is_tested = is_tested;
        self
    }

    /// Adds a file of the target. Its `include` lines see only the loader's files.
    pub fn file(mut self, name: &'a str, text: impl Into<Text>, origin: Origin) -> Self {
        self.files.push(files::Offered {
            name,
            text: text.into(),
            origin: Some(origin),
            asks_resolver: false,
        });
        self
    }

    /// Adds a file of a user's target, whose `include` lines ask the [resolver](Loader::resolver) first.
    pub fn resolving_file(mut self, name: &'a str, text: impl Into<Text>) -> Self {
        self.files.push(files::Offered {
            name,
            text: text.into(),
            origin: Some(Origin::User),
            asks_resolver: true,
        });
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

    /// Chooses one of the ABIs that `abi` lines declare. Rules that have none disregard it.
    pub fn abi(mut self, name: &'a str) -> Self {
        self.abi = Some(name);
        self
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

    /// Lays `text` over all rules so far. `name` stands for it in messages.
    pub fn overlay(mut self, name: &'a str, text: &'a str) -> Self {
        self.overlays.push((name, text));
        self
    }

    /// Says how to read what an overlay or a [`Loader::resolving_file`] includes. If `resolver` finds
    /// nothing, the loader's files are tried.
    pub fn resolver(mut self, resolver: &'a Resolver<'a>) -> Self {
        self.resolver = Some(resolver);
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

    /// Declares that Rust reads `let name` as `kind`. A definition that gives anything else is refused.
    pub fn parameter(self, name: &str, kind: ParameterKind) -> Self {
        self.parameters([(name, kind)])
    }

    /// Declares several, each as [`Parameter::declaration`](crate::Parameter::declaration) gives it.
    pub fn parameters<S: Into<Symbol>>(
        mut self,
        declarations: impl IntoIterator<Item = (S, ParameterKind)>,
    ) -> Self {
        self.parameters.extend(declarations.into_iter().map(|(name, kind)| (name.into(), kind)));
        self
    }

    /// Reads and checks the rules.
    pub fn load(&self) -> Result<Table> {
        let mut has_fallback = false;
        let table = self.load_table(|subtarget| {
            has_fallback = subtarget.fallback.is_some() && !subtarget.changes.is_empty();
            subtarget.file
        });
        // Any error but the refusal of a feature comes again.
        if table.is_err() && has_fallback { self.load_table(|subtarget| subtarget.fallback) } else { table }
    }

    fn load_table(
        &self,
        file_of: impl FnOnce(&subtarget::Subtarget) -> Option<crate::syntax::Name>,
    ) -> Result<Table> {
        let mut syntax = Syntax::default();
        let mut reader = files::Reader::new(self, &mut syntax);
        let mut root = self.read_root(&mut reader)?;
        let releases = release::releases(&root, self.release)?;
        let mut overlays = std::mem::take(&mut reader.release_layers);
        overlays.extend(reader.overlays()?);
        let subtarget = subtarget::choose(self, reader.syntax, root.iter().chain(&overlays))?;
        let mut own = Vec::with_capacity(self.files.len() * ITEMS_PER_FILE);
        file_of(&subtarget).map_or(Ok(()), |file| reader.include(file, 0, &mut own))?;
        subtarget::refuse_declarations(&syntax, &own)?;
        let mut table =
            Table { program: Program::new(syntax)?, predicates: self.predicates.clone(), ..Table::default() };
        (table.processor, table.enabled) = (subtarget.name, subtarget.enabled);
        (table.processors, table.features) = (subtarget.processors, subtarget.features);
        table.release = self.release.or(releases.first().copied());
        self.attributes.iter().for_each(|(key, value)| table.dialect.assume_attribute(key, value));
        root.extend(own.into_iter().chain(overlays));
        flatten::flatten(self, &mut table, subtarget.changes, &root)?;
        table.program.items = root;
        Ok(table)
    }

    /// The releases of LLVM that the rules model, oldest first.
    pub fn releases(&self) -> Result<Vec<u32>> {
        release::releases(&self.read_root(&mut files::Reader::new(self, &mut Syntax::default()))?, None)
    }

    fn read_root(&self, reader: &mut files::Reader) -> Result<Vec<Item>> {
        let mut root = self.prelude.map_or(Ok(Vec::new()), |name| reader.start(name, Role::Prelude))?;
        root.extend(reader.start(self.root, Role::Target)?);
        Ok(root)
    }

    fn knows(&self, kind: NameKind, name: Symbol) -> bool {
        self.names.contains(&(kind, name))
    }

    fn known(&self, kind: NameKind) -> impl Iterator<Item = &'static str> {
        self.names.iter().filter(move |known| known.0 == kind).map(|known| known.1.as_str())
    }
}
