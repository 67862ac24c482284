//! Chooses the processor, and works out its features.

use gisel_mir::{Diagnostic, Symbol};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Loader;
use super::features::{Feature, Features, States};
use crate::errors::Errors;
use crate::expr::Name;
use crate::source::Sources;
use crate::syntax::{Item, ProcessorItem};
use crate::{Result, unknown_name};

/// A declared processor.
#[derive(Clone, Debug)]
pub struct Processor {
    /// All its names.
    pub names: Vec<&'static str>,
}

#[derive(Default)]
pub(super) struct Subtarget {
    pub name: Option<Symbol>,
    pub file: Option<Name>,
    pub fallback: Option<Name>,
    pub enabled: FxHashSet<Symbol>,
    /// What `-mattr` changed, and to which state. An ignored feature counts as having been on.
    pub changes: Vec<(Symbol, bool)>,
    pub features: Vec<Feature>,
    pub processors: Vec<Processor>,
}

#[derive(Default)]
struct Declarations<'a> {
    features: Features<'a>,
    /// Each with the place of the processor that it starts from.
    processors: Vec<(&'a ProcessorItem, Option<usize>)>,
    places: IndexMap<Symbol, usize, FxBuildHasher>,
    /// Each with its processors, the default first.
    architectures: IndexMap<Symbol, &'a [Name], FxBuildHasher>,
    abis: Vec<&'static str>,
    /// What the triple and the ABI imply.
    triple_features: Vec<(Name, bool)>,
    refused: FxHashMap<Symbol, &'a str>,
}

pub(super) fn choose<'a>(
    loader: &Loader,
    sources: &Sources,
    errors: &Errors,
    items: impl Iterator<Item = &'a Item>,
) -> Result<Subtarget> {
    let declared = Declarations::gather(loader, sources, errors, items);
    match loader.abi.filter(|abi| !declared.abis.contains(abi)) {
        Some(abi) if !declared.abis.is_empty() => return Err(unknown_name("ABI", abi, declared.abis)),
        Some(_) if loader.requires_abi => {
            return Err(Diagnostic::new("--target-abi has no effect: the target declares no ABI"));
        }
        _ => {}
    }
    let mut subtarget = Subtarget::default();
    let mut switches = Vec::new();
    if let Some((name, place)) = declared.chosen(loader)? {
        subtarget.name = Some(name);
        let lineage: Vec<usize> =
            std::iter::successors(Some(place), |&place| declared.processors[place].1).collect();
        for processor in lineage.into_iter().rev().map(|place| declared.processors[place].0) {
            if processor.file.is_some() {
                (subtarget.file, subtarget.fallback) = (processor.file, processor.fallback);
            }
            switches.extend(processor.features.iter().map(|&(name, on)| (name.symbol, on)));
        }
    }
    switches.extend(declared.triple_features.iter().map(|&(name, on)| (name.symbol, on)));
    let (features, mut states) = (&declared.features, States::default());
    for (name, on) in switches {
        if on { features.switch_on(name, &mut states) } else { _ = states.insert(name, false) }
    }
    let before = features.settled(states.clone());
    features.switch(&loader.features, &mut states)?;
    let after = features.settled(states);
    let was_on = |name| before.get(&name).copied().unwrap_or(!features.is_declared(name));
    let lapsed = before.keys().filter(|&name| !after.contains_key(name)).map(|&name| (name, false));
    let states = after.iter().map(|(&name, &on)| (name, on)).chain(lapsed);
    subtarget.changes = states.clone().filter(|&(name, on)| on != was_on(name)).collect();
    subtarget.enabled =
        states.filter_map(|(name, on)| (on && features.is_declared(name)).then_some(name)).collect();
    subtarget.features = features.list();
    for (place, (processor, _)) in declared.processors.iter().enumerate() {
        // A later line may have taken a name over.
        let own = processor.names.iter().filter(|name| declared.places[&name.symbol] == place);
        let names: Vec<_> = own.map(|name| name.symbol.as_str()).filter(is_public).collect();
        subtarget.processors.extend((!names.is_empty()).then_some(Processor { names }));
    }
    Ok(subtarget)
}

fn lists(names: &[Name], wanted: Option<&str>) -> bool {
    names.iter().any(|name| Some(name.symbol.as_str()) == wanted)
}

fn is_public(name: &&str) -> bool {
    name.split(' ').next() != Some("default")
}

impl<'a> Declarations<'a> {
    fn gather(
        loader: &Loader,
        sources: &Sources,
        errors: &Errors,
        items: impl Iterator<Item = &'a Item>,
    ) -> Self {
        let mut declared = Declarations::default();
        let mut switched: Vec<&(Name, bool)> = Vec::new();
        let mut features_by_processor = None;
        let architecture = loader.architecture.or(loader.implied_architecture);
        for item in items {
            match item {
                Item::Feature(name, about) => declared.features.declare(*name, Some(about), sources, errors),
                Item::Features(names) => {
                    names.iter().for_each(|&name| declared.features.declare(name, None, sources, errors))
                }
                Item::Ignore(names) | Item::Keep(names) => {
                    declared.features.ignored.extend(names.iter().map(|name| name.symbol))
                }
                Item::Fix(names) => names.iter().for_each(|&name| declared.features.mention(name)),
                Item::Refuse(names, reason) => {
                    declared.refused.extend(names.iter().map(|name| (name.symbol, reason.as_str())));
                }
                Item::Processor(processor) => {
                    let base = processor.base.and_then(|base| declared.place_of(base, sources, errors));
                    if base.is_some() != processor.base.is_some() {
                        errors.lose_file();
                    }
                    let place = declared.processors.len();
                    declared.processors.push((processor, base));
                    declared.places.extend(processor.names.iter().map(|name| (name.symbol, place)));
                    switched.extend(&processor.features);
                }
                Item::Architecture(names, processors, features) => {
                    processors.iter().for_each(|&name| _ = declared.place_of(name, sources, errors));
                    declared.architectures.extend(names.iter().map(|name| (name.symbol, &processors[..])));
                    if lists(names, architecture) {
                        declared.triple_features.extend(features);
                    } else if lists(processors, loader.processor) {
                        features_by_processor.get_or_insert(features);
                    }
                    switched.extend(features);
                }
                Item::Abi(names, features) => {
                    declared.abis.extend(names.iter().map(|name| name.symbol.as_str()));
                    if lists(names, loader.abi) {
                        declared.triple_features.extend(features);
                    }
                    switched.extend(features);
                }
                Item::Os(names, features) => {
                    if lists(names, Some(loader.os)) {
                        declared.triple_features.extend(features);
                    }
                    switched.extend(features);
                }
                Item::If(..) => refuse_declarations(sources, errors, std::slice::from_ref(item)),
                _ => {}
            }
        }
        // If nothing else tells the architecture, it is the first that has the processor.
        if architecture.is_none_or(|name| declared.processors_of(name).is_err()) {
            declared.triple_features.extend(features_by_processor.into_iter().flatten());
        }
        declared.features.check_names(&switched, sources, errors);
        declared
    }

    fn place_of(&self, processor: Name, sources: &Sources, errors: &Errors) -> Option<usize> {
        let (Name { symbol, span }, known) = (processor, self.processor_names());
        if !self.places.contains_key(&symbol) {
            errors.unknown(sources.source(span), span, "processor", known);
        }
        self.places.get(&symbol).copied()
    }

    fn chosen(&self, loader: &Loader) -> Result<Option<(Symbol, usize)>> {
        let place = |name: &str| self.places.get(&Symbol::new(name)).copied();
        let implied = loader.implied_architecture.filter(|name| self.processors_of(name).is_ok());
        let architecture = loader.architecture.or(implied);
        let allowed = architecture.map_or(Ok(&[][..]), |name| self.processors_of(name))?;
        if let Some(name) = loader.processor.or(allowed.first().map(|first| first.symbol.as_str())) {
            let place = place(name).ok_or_else(|| match self.refused.get(&Symbol::new(name)) {
                Some(reason) => Diagnostic::new(format!("processor `{name}` is not simulated: {reason}")),
                None => unknown_name("processor", name, self.processor_names()),
            })?;
            if let Some(triple) = architecture.filter(|_| !allowed.is_empty() && !lists(allowed, Some(name)))
            {
                return Err(Diagnostic::new(format!("the triple's `{triple}` has no processor `{name}`")));
            }
            return Ok(Some((Symbol::new(name), place)));
        }
        match place(&format!("default {}", loader.os)).or_else(|| place("default")) {
            Some(place) => {
                let ProcessorItem { names, base, .. } = self.processors[place].0;
                let own = names.iter().find(|name| is_public(&name.symbol.as_str()));
                Ok(Some((own.or(base.as_ref()).unwrap_or(&names[0]).symbol, place)))
            }
            None if self.processors.is_empty() => Ok(None),
            None => Err(Diagnostic::new("no processor is chosen, and the rules have no `processor default`")),
        }
    }

    fn processors_of(&self, architecture: &str) -> Result<&'a [Name]> {
        let found = self.architectures.get(&Symbol::new(architecture)).copied();
        found.ok_or_else(|| {
            Diagnostic::new(format!("a triple that starts with `{architecture}` is not simulated"))
                .with_help("`--target` chooses the target, and its `architecture` lines declare its triples")
                .with_help("a target whose `convention` names a `stand-in` takes the LLVM IR of any triple")
        })
    }

    fn processor_names(&self) -> impl Iterator<Item = &'static str> {
        self.places.keys().map(|name| name.as_str()).filter(is_public)
    }
}

/// Refuses declarations that would come too late to take part in the choice of the subtarget.
pub(super) fn refuse_declarations(sources: &Sources, errors: &Errors, items: &[Item]) {
    for item in items {
        let names = match item {
            Item::Feature(name, ..) | Item::Release(_, Some(name)) => std::slice::from_ref(name),
            Item::Processor(processor) => &processor.names,
            Item::Architecture(names, ..) => names,
            Item::Os(names, _) | Item::Abi(names, _) => names,
            Item::Ignore(names) | Item::Refuse(names, _) | Item::Features(names) => names,
            Item::If(_, then, otherwise) => {
                [then, otherwise].iter().for_each(|branch| refuse_declarations(sources, errors, branch));
                continue;
            }
            _ => continue,
        };
        let span = names[0].span;
        errors.report(sources, span, "declare this in the root file or an overlay, outside any `if`");
        errors.lose(names.iter().map(|name| name.symbol));
    }
}
