//! Loads the subtarget of each function, once for all that have the same.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use gisel_mir::{Diagnostic, Document, Module};
use gisel_rules::Table;

use super::open::layout_rules;
use super::{Attributes, Choice, Simulator, joined};
use crate::{Subtarget, Target};

/// The most combinations of processor, triple and features that one simulator loads.
const MAX_SUBTARGETS: usize = 256;

impl Simulator {
    /// The subtarget of a function that has no IR. It is loaded once.
    pub fn subtarget(&self) -> Result<Arc<Subtarget>, Diagnostic> {
        self.load(&self.choice).map_err(|error| match self.later_release_that_loads() {
            Some(release) => {
                error.with_help(format!("this needs LLVM {release}: choose it with `--llvm {release}`"))
            }
            None => error,
        })
    }

    /// The subtarget of one function of `module`.
    pub fn subtarget_for(&self, module: &Module, function: &Document) -> Result<Arc<Subtarget>, Diagnostic> {
        self.subtarget_named(module, function.name())
    }
}

#[doc(hidden)]
impl Simulator {
    /// The subtarget of a function without attributes, in a module of this `triple` if it names one.
    pub fn subtarget_on(&self, triple: Option<&str>) -> Result<Arc<Subtarget>, Diagnostic> {
        match triple.filter(|_| self.choice.triple.is_empty()) {
            Some(triple) => self.load(&Choice { triple: triple.to_owned(), ..self.choice.clone() }),
            None => self.subtarget(),
        }
    }

    /// Whether `target-cpu` and `target-features` count for a function whose `target-cpu` is `own`.
    pub fn follows_attributes(&self, own: Option<&str>) -> [bool; 2] {
        match self.attributes {
            Attributes::Followed => [true, true],
            Attributes::Overridden => {
                [false, own.is_none_or(|own| own.eq_ignore_ascii_case(&self.choice.cpu))]
            }
            Attributes::Ignored => [false, false],
        }
    }

    pub(crate) fn subtarget_named(&self, module: &Module, name: &str) -> Result<Arc<Subtarget>, Diagnostic> {
        let (given, attribute) = (&self.choice, |key| module.ir().function(name)?.attribute(key));
        let (cpu, features) = (attribute("target-cpu"), attribute("target-features"));
        let [keeps_cpu, keeps_features] = self.follows_attributes(cpu);
        let abi = given.abi.is_empty().then(|| module.ir().module_flag_text("target-abi")).flatten();
        let choice = Choice {
            cpu: cpu.filter(|_| keeps_cpu).unwrap_or(&given.cpu).to_owned(),
            triple: self.triple_of(module).to_owned(),
            abi: abi.unwrap_or(&given.abi).to_owned(),
            features: joined(features.filter(|_| keeps_features).unwrap_or_default(), &given.features),
            layout: module.ir().data_layout().filter(|_| self.is_open).unwrap_or(&given.layout).to_owned(),
            release: given.release,
        };
        self.load(&choice).map_err(|error| match error.location() {
            None if choice != *given => {
                let error = self.with_features_of_all(module, &choice).unwrap_or(error);
                error.with_help(format!("the IR of `{name}` takes part in choosing its subtarget"))
            }
            _ => error,
        })
    }

    /// The error for the unknown features of all functions, so that one run names them all.
    fn with_features_of_all(&self, module: &Module, choice: &Choice) -> Option<Diagnostic> {
        let attributes = module.documents().iter().filter_map(|document| {
            let function = document.ir()?;
            function
                .attribute("target-features")
                .filter(|_| self.follows_attributes(function.attribute("target-cpu"))[1])
        });
        let lists: BTreeSet<&str> = attributes.collect();
        let features = lists.into_iter().fold(self.choice.features.clone(), |all, list| joined(&all, list));
        let error = self.load(&Choice { features, ..choice.clone() }).err()?;
        error.is_about_unknown_features().then_some(error)
    }

    /// Refuses an unknown processor, which would go unnoticed if the functions of `module` name their own.
    pub(crate) fn check_choice(&self, module: &Module) -> Result<(), Diagnostic> {
        let first = module.documents().first();
        let cpu = first.map(|first| first.ir().and_then(|ir| ir.attribute("target-cpu")));
        match cpu {
            Some(None) => Ok(()),
            Some(Some(own)) if self.choice.cpu.is_empty() || own == self.choice.cpu => Ok(()),
            _ => self.on_target_for(module).subtarget().map(drop),
        }
    }

    pub(super) fn load(&self, choice: &Choice) -> Result<Arc<Subtarget>, Diagnostic> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, subtarget)) = loaded.iter().find(|(known, _)| known == choice) {
            return subtarget.clone();
        }
        if loaded.len() == MAX_SUBTARGETS {
            let cause = format!("the functions ask for more subtargets than the limit of {MAX_SUBTARGETS}");
            return Err(Diagnostic::new(cause));
        }
        let subtarget = self.read(choice);
        loaded.push((choice.clone(), subtarget.clone()));
        subtarget
    }

    fn read(&self, choice: &Choice) -> Result<Arc<Subtarget>, Diagnostic> {
        let target = self.other_target(&choice.triple).map_or_else(|| self.target.clone(), Arc::new);
        if !target.has_tables() && !self.is_open {
            let error = format!("a triple that starts with `{}` is not simulated", target.architecture());
            return Err(
                Diagnostic::new(error).with_help("`audit`, `verify --against` and `run` need no tables")
            );
        }
        let mut choice = choice.clone();
        let mut exact = self.table(&target, &choice);
        if exact.is_err() && choice.cpu.contains(char::is_uppercase) {
            choice.cpu = choice.cpu.to_lowercase();
            exact = self.table(&target, &choice);
        }
        let stands_in = exact.is_err() && self.is_open;
        let table = if stands_in { self.nearest_table(&target, &choice) } else { exact }?;
        choice.release = table.release();
        let simulator = Simulator { target, choice, loaded: Arc::default(), ..self.clone() };
        Ok(Arc::new(Subtarget::new(table, self.options.clone(), simulator, stands_in)))
    }

    pub(super) fn table(&self, target: &Target, choice: &Choice) -> Result<Table, Diagnostic> {
        let loader = target.loader_for(&choice.triple).rule_files(&*self.rule_files).open(self.is_open);
        // An open simulator tries choices that no test has, and needs their errors.
        let defers = !(self.reads_all_rules || self.is_open || target.has_users_files());
        let mut loader = loader.features(&choice.features).deferring(defers);
        if !choice.layout.is_empty() {
            loader = loader.overlay("the data layout", &layout_rules(&choice.layout, !target.has_tables()));
        }
        for (key, value) in
            self.options.settings.iter().filter(|(key, _)| key.starts_with("denormal-fp-math"))
        {
            loader = loader.attribute(key, value);
        }
        if !choice.cpu.is_empty() {
            loader = loader.processor(&choice.cpu);
        }
        if !choice.abi.is_empty() {
            loader = loader.abi(&choice.abi, self.is_abi_chosen);
        }
        if let Some(release) = choice.release {
            loader = loader.release(release);
        }
        for overlay in &self.overlays {
            let text = overlay.built_in.as_ref().map_or(Ok(&*overlay.text), |name| target.overlay(name))?;
            loader = match overlay.is_file {
                true => loader.overlay_at(&overlay.name, text),
                false => loader.overlay(&overlay.name, text),
            };
        }
        loader.load()
    }
}
