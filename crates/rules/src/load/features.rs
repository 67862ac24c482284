//! The declared features, and what switching one does to the others.

use gisel_mir::{Diagnostic, Symbol};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::errors::Errors;
use crate::expr::Name;
use crate::source::{Role, Sources, Span};
use crate::syntax::FeatureItem;
use crate::{Result, unknown_name};

/// A declared feature.
#[derive(Clone, Debug)]
pub struct Feature {
    /// Its name, as `-mattr` spells it.
    pub name: &'static str,
    /// What it means.
    pub meaning: String,
}

/// Whether each feature is on, as far as anything has said.
pub(super) type States = IndexMap<Symbol, bool, FxBuildHasher>;

#[derive(Default)]
pub(super) struct Features<'a> {
    /// Where each is first declared, and its meaning.
    declared: IndexMap<Symbol, (Span, &'a str), FxBuildHasher>,
    implied: IndexMap<Symbol, Vec<(Name, bool)>, FxBuildHasher>,
    suggested: Vec<(Symbol, &'a [(Name, bool)])>,
    /// Names that `-mattr` accepts, although no rule can test them.
    pub ignored: FxHashSet<Symbol>,
}

impl<'a> Features<'a> {
    /// Declares `name`, or adds to what is said of it. An overlay must not take a feature of the target for its own.
    pub fn declare(
        &mut self,
        name: Name,
        about: Option<&'a FeatureItem>,
        sources: &Sources,
        errors: &Errors,
    ) {
        let (first, meaning) = self.declared.entry(name.symbol).or_insert((name.span, ""));
        let is_overlays = |span| sources.source(span).role == Role::Overlay;
        if *first != name.span && is_overlays(name.span) && !is_overlays(*first) {
            let message = format!("the target has the feature `{}` already", name.symbol);
            let error = sources.error(name.span, message).with_help("delete this: `has` knows it as it is");
            return errors
                .add(name.span, || error.with_related(sources.error(*first, "it is declared here")));
        }
        let Some(about) = about else { return };
        if !about.meaning.is_empty() {
            *meaning = &about.meaning;
        }
        if !about.implied.is_empty() {
            self.implied.entry(name.symbol).or_default().extend(&about.implied);
        }
        if !about.suggested.is_empty() {
            self.suggested.push((name.symbol, &about.suggested));
        }
    }

    /// Declares `name` unless it is known.
    pub fn mention(&mut self, name: Name) {
        self.declared.entry(name.symbol).or_insert((name.span, ""));
    }

    pub fn is_declared(&self, name: Symbol) -> bool {
        self.declared.contains_key(&name)
    }

    pub fn list(&self) -> Vec<Feature> {
        let describe = |(name, &(_, meaning)): (&Symbol, &(Span, &str))| Feature {
            name: name.as_str(),
            meaning: meaning.to_owned(),
        };
        self.declared.iter().map(describe).collect()
    }

    /// Reports each name that is not declared, among those `switched` and those that features switch.
    pub fn check_names(&self, switched: &[&(Name, bool)], sources: &Sources, errors: &Errors) {
        let brought = self.implied.values().flatten().chain(self.suggested.iter().flat_map(|it| it.1));
        let is_unknown = |(name, _): &&(Name, bool)| !self.is_declared(name.symbol);
        let brought = brought.filter(is_unknown).filter(|(name, _)| !self.ignored.contains(&name.symbol));
        for (name, _) in switched.iter().copied().filter(is_unknown).chain(brought) {
            errors.unknown(sources.source(name.span), name.span, "feature", self.names());
        }
    }

    /// Applies each `+name` or `-name` of `-mattr`. The error names all that are unknown.
    pub fn switch(&self, switches: &[&str], states: &mut States) -> Result<()> {
        let mut unknown = indexmap::IndexSet::<&str, FxBuildHasher>::default();
        for switch in switches {
            let name = Symbol::new(switch.strip_prefix(['+', '-']).unwrap_or(switch));
            if !self.is_declared(name) && !self.ignored.contains(&name) {
                unknown.insert(name.as_str());
            } else if switch.starts_with('-') {
                self.switch_off(name, states)
            } else {
                self.switch_on(name, states)
            }
        }
        let error = match Vec::from_iter(unknown)[..] {
            [] => return Ok(()),
            [only] => unknown_name("feature", only, self.names()),
            ref several => Diagnostic::new(format!("unknown features `{}`", several.join("`, `")))
                .with_help("an `ignore feature` line in a rule file accepts them"),
        };
        Err(error.about_unknown_features())
    }

    /// Switches `name` on, with all that it implies.
    pub fn switch_on(&self, name: Symbol, states: &mut States) {
        states.insert(name, true);
        let (mut pending, mut seen) = (Vec::from_iter(self.implied.get(&name)), FxHashSet::default());
        while let Some(implied) = pending.pop() {
            for &(Name { symbol, .. }, on) in implied {
                if on {
                    states.insert(symbol, true);
                    pending.extend(self.implied.get(&symbol).filter(|_| seen.insert(symbol)));
                } else {
                    self.switch_off(symbol, states);
                }
            }
        }
    }

    /// Switches `name` off, with all that imply it.
    fn switch_off(&self, name: Symbol, states: &mut States) {
        let (mut pending, mut seen) = (vec![name], FxHashSet::default());
        while let Some(name) = pending.pop() {
            states.insert(name, false);
            let needy =
                self.implied.iter().filter(|(_, all)| all.iter().any(|(it, on)| *on && it.symbol == name));
            pending.extend(needy.map(|(&feature, _)| feature).filter(|&feature| seen.insert(feature)));
        }
    }

    /// `states`, in which what nothing has decided is as the features that are on suggest.
    pub fn settled(&self, mut states: States) -> States {
        for (name, suggested) in &self.suggested {
            if states.get(name) == Some(&true) {
                suggested.iter().for_each(|&(name, on)| _ = states.entry(name.symbol).or_insert(on));
            }
        }
        states
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.declared.keys().map(|name| name.as_str())
    }
}
