//! The choices that lead to a subtarget.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use gisel_legalizer::LegalizerOptions;
use gisel_mir::{Diagnostic, Document, Module};
use gisel_rules::RuleFiles;

use crate::read::{self, DiskFiles};
use crate::{BuiltInTarget, Error, Subtarget, Target};

/// A target with a processor, overlays and options: the library's form of a command line.
///
/// As in llc, a function's `target-cpu` beats the processor given here, its `target-features` come
/// before the features given here, and the IR module's triple counts unless one is given here.
#[derive(Clone)]
#[must_use]
pub struct Simulator {
    target: Arc<Target>,
    /// The targets that a triple may choose in place of that one.
    by_triple: &'static [BuiltInTarget],
    choice: Choice,
    attributes: Attributes,
    overlays: Vec<Overlay>,
    options: LegalizerOptions,
    level: u8,
    rule_files: Arc<dyn RuleFiles>,
    pub(crate) jobs: Option<NonZeroUsize>,
    loaded: Arc<Mutex<Loaded>>,
}

type Loaded = Vec<(Choice, Result<Arc<Subtarget>, Diagnostic>)>;

/// What can differ between the functions of one run. An empty string is no choice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// `-mcpu`
    pub cpu: String,
    /// `-mtriple`
    pub triple: String,
    /// `-mattr`
    pub features: String,
    /// `-target-abi`
    pub abi: String,
    /// The release of LLVM.
    pub release: Option<u32>,
}

/// What becomes of a function's `target-cpu` and `target-features`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attributes {
    Followed,
    /// They count unless they are for another processor than the chosen one.
    Overridden,
    Ignored,
}

#[derive(Clone)]
struct Overlay {
    name: String,
    text: String,
    /// Only rules that came from a file can include other files.
    is_file: bool,
    /// The name that the target offers it under. Another target has its own.
    built_in: Option<String>,
}

impl Simulator {
    /// The most combinations of processor, triple and features that one simulator loads.
    pub const MAX_SUBTARGETS: usize = 256;

    /// A simulator of `target`, with no processor chosen.
    pub fn new(target: Target) -> Simulator {
        Simulator {
            target: target.into(),
            by_triple: &[],
            choice: Choice::default(),
            attributes: Attributes::Followed,
            overlays: Vec::new(),
            options: LegalizerOptions::default(),
            level: 2,
            rule_files: Arc::new(DiskFiles),
            jobs: None,
            loaded: Arc::default(),
        }
    }

    /// A simulator of the one of `targets` that the triple names, or else of the first.
    pub fn among(targets: &'static [BuiltInTarget]) -> Simulator {
        Simulator { by_triple: targets, ..Simulator::new((targets[0].make)()) }
    }

    /// Chooses the processor, as `-mcpu` does. A target id such as `gfx90a:xnack+` switches features too.
    pub fn cpu(self, name: &str) -> Simulator {
        let mut parts = name.split(':');
        let chosen = self.changed(|this| this.choice.cpu = parts.next().unwrap_or_default().to_owned());
        parts.fold(chosen, |simulator, part| match part.strip_suffix(['+', '-']) {
            Some(feature) => {
                simulator.features(&format!("{}{feature}", &part[feature.len()..]).to_lowercase())
            }
            None => simulator.features(part),
        })
    }

    /// Chooses the triple, as `-mtriple` does.
    pub fn triple(self, triple: &str) -> Simulator {
        self.changed(|this| this.choice.triple = triple.to_owned()).on_target_of(triple)
    }

    /// Chooses the ABI, as `-target-abi` does. Without this, the IR module's `target-abi` flag counts.
    pub fn abi(self, name: &str) -> Simulator {
        self.changed(|this| this.choice.abi = name.to_owned())
    }

    /// This simulator, with the target that the triple of `module` names if it is [to follow](Self::among) that.
    pub fn on_target_for(&self, module: &Module) -> Simulator {
        self.clone().on_target_of(self.triple_of(module))
    }

    fn on_target_of(self, triple: &str) -> Simulator {
        match self.other_target(triple) {
            Some(target) => self.changed(|this| this.target = target.into()),
            None => self,
        }
    }

    fn other_target(&self, triple: &str) -> Option<Target> {
        let name = triple.split('-').next().filter(|&name| name != self.target.architecture());
        BuiltInTarget::find(self.by_triple, name?)
    }

    fn triple_of<'a>(&'a self, module: &'a Module) -> &'a str {
        module.ir().triple().filter(|_| self.choice.triple.is_empty()).unwrap_or(&self.choice.triple)
    }

    /// Switches features, as `-mattr=+a,-b` does. Later calls add to earlier ones.
    pub fn features(self, switches: &str) -> Simulator {
        self.changed(|this| this.choice.features = joined(&this.choice.features, switches))
    }

    /// Chooses the release of LLVM, such as 23. Without this it is the oldest, unless [a file](Self::reading)
    /// needs a later one.
    pub fn llvm(self, release: u32) -> Simulator {
        // What is loaded is filed by its release, so it stays of use.
        Simulator { choice: Choice { release: Some(release), ..self.choice }, ..self }
    }

    /// The processor, triple, features, ABI and release that are chosen.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// Gives all `sides` of a comparison one release: the latest that any of them needs.
    pub fn on_one_release(sides: &mut [Simulator]) {
        let needed = |side: &Simulator| match side.choice.release {
            None if sides.len() > 1 && side.load(&side.choice).is_err() => side.later_release_that_loads(),
            chosen => chosen,
        };
        if let Some(release) = sides.iter().filter_map(needed).max() {
            sides
                .iter_mut()
                .filter(|side| !side.is_release_chosen())
                .for_each(|side| *side = side.clone().llvm(release));
        }
    }

    /// The releases of LLVM that the target models, oldest first.
    pub fn releases(&self) -> Result<Vec<u32>, Diagnostic> {
        self.target.loader().rule_files(&*self.rule_files).releases()
    }

    /// This simulator, with the release that `module` needs unless one is chosen: the first later one that
    /// reads a function which the oldest cannot. [`map_functions`](Self::map_functions) does this by itself.
    pub fn reading(&self, module: &Module) -> Simulator {
        self.on_target_for(module).on_release_for(module)
    }

    fn on_release_for(&self, module: &Module) -> Simulator {
        let mut unread = module.documents().iter().filter(|it| !self.can_read(module, it)).peekable();
        if self.is_release_chosen() || unread.peek().is_none() {
            return self.clone();
        }
        let reads_more = |later: &Simulator| unread.clone().any(|it| later.can_read(module, it));
        self.later_releases().find(reads_more).unwrap_or_else(|| self.clone())
    }

    /// This simulator under each release after the oldest; under none if a release is chosen.
    pub fn later_releases(&self) -> impl Iterator<Item = Simulator> {
        let releases =
            if self.is_release_chosen() { Vec::new() } else { self.releases().unwrap_or_default() };
        releases.into_iter().skip(1).map(|release| self.clone().llvm(release))
    }

    fn later_release_that_loads(&self) -> Option<u32> {
        self.later_releases().find(|later| later.load(&later.choice).is_ok())?.choice.release
    }

    fn can_read(&self, module: &Module, function: &Document) -> bool {
        self.subtarget_for(module, function)
            .is_ok_and(|subtarget| function.parse(subtarget.dialect()).is_ok())
    }

    pub(crate) fn is_release_chosen(&self) -> bool {
        self.choice.release.is_some()
    }

    /// Disregards `target-cpu` and `target-features`, to try one file on several processors.
    pub fn ignoring_attributes(self) -> Simulator {
        Simulator { attributes: Attributes::Ignored, ..self }
    }

    /// Lets the chosen processor beat `target-cpu`. A function for another one loses its `target-features` too,
    /// since those describe that processor.
    pub fn overriding_attributes(self) -> Simulator {
        Simulator { attributes: Attributes::Overridden, ..self }
    }

    /// Lets `target-cpu` and `target-features` count as they do in llc. This is the default.
    pub fn following_attributes(self) -> Simulator {
        Simulator { attributes: Attributes::Followed, ..self }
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

    /// Lays the rules in `text` over all so far. `name` stands for them in messages.
    pub fn rules(self, name: &str, text: impl Into<String>) -> Simulator {
        let overlay = Overlay { name: name.to_owned(), text: text.into(), is_file: false, built_in: None };
        self.changed(|this| this.overlays.push(overlay))
    }

    /// Lays one of the target's own overlays over the rules.
    pub fn builtin_rules(self, name: &str) -> Result<Simulator, Diagnostic> {
        let text = self.target.overlay(name)?.to_owned();
        let overlay =
            Overlay { name: format!("{name}.rules"), text, is_file: false, built_in: Some(name.to_owned()) };
        Ok(self.changed(|this| this.overlays.push(overlay)))
    }

    /// Lays a file over the rules. What it includes is looked for beside it first.
    pub fn rules_file(self, path: impl AsRef<Path>) -> Result<Simulator, Diagnostic> {
        let name = path.as_ref().display().to_string();
        let absent = || Diagnostic::new(format!("cannot read {name}: there is no such file"));
        let text = self.rule_files.read(path.as_ref())?.ok_or_else(absent)?;
        Ok(self.changed(|this| this.overlays.push(Overlay { name, text, is_file: true, built_in: None })))
    }

    /// Reads rule files through `files` in place of the disk: those of later calls of
    /// [`rules_file`](Self::rules_file), and all that those or a [`Target::from_path`] include.
    pub fn read_rules_from(self, files: impl RuleFiles + 'static) -> Simulator {
        self.changed(|this| this.rule_files = Arc::new(files))
    }

    /// This simulator without any overlay.
    pub fn without_overlays(&self) -> Simulator {
        self.clone().changed(|this| this.overlays.clear())
    }

    /// This simulator without its last overlay, if it has one.
    pub(crate) fn before_last_overlay(&self) -> Option<Simulator> {
        (!self.overlays.is_empty()).then(|| self.clone().changed(|this| drop(this.overlays.pop())))
    }

    /// This simulator with only its built-in overlays, if it has others.
    pub(crate) fn without_users_overlays(&self) -> Option<Simulator> {
        let rest = self.clone().changed(|this| this.overlays.retain(|it| it.built_in.is_some()));
        (rest.overlays.len() < self.overlays.len()).then_some(rest)
    }

    pub(crate) fn has_users_rules(&self) -> bool {
        self.target.has_users_files() || self.overlays.iter().any(|it| it.built_in.is_none())
    }

    pub(crate) fn is_built_in_overlay(&self, file: &str) -> bool {
        self.overlays.iter().any(|it| it.built_in.is_some() && it.name == file)
    }

    /// Sets the legalizer's switches.
    pub fn options(self, options: LegalizerOptions) -> Simulator {
        self.changed(|this| (this.level, this.options) = (if options.optimize { 2 } else { 0 }, options))
    }

    /// Chooses the optimization level, as `-O` does. The legalizer only tells 0 from the others.
    pub fn level(self, level: u8) -> Simulator {
        self.changed(|this| (this.level, this.options.optimize) = (level, level > 0))
    }

    /// The options that tell llc of these choices, but for the processor, which llc may know by another name.
    pub fn llc_flags(&self) -> Vec<String> {
        let Choice { triple, features, abi, .. } = &self.choice;
        let switches = [
            ("enable-cse-in-legalizer", self.options.cse),
            ("allow-ginsert-as-artifact", self.options.insert_is_artifact),
        ];
        let switches = switches.into_iter().filter(|it| !it.1).map(|(name, _)| (name, "0"));
        let settings = self
            .options
            .settings
            .iter()
            .filter(|it| it.0 != "run-pass")
            .map(|(name, value)| (&**name, &**value));
        let named = [("mtriple", &**triple), ("mattr", features), ("target-abi", abi)]
            .into_iter()
            .chain(settings)
            .chain(switches);
        let flags = named.filter(|it| !it.1.is_empty()).map(|(name, value)| format!("-{name}={value}"));
        flags.chain((self.level != 2).then(|| format!("-O{}", self.level))).collect()
    }

    /// Limits the threads that work on one file. By default there is one for each core.
    pub fn jobs(self, jobs: NonZeroUsize) -> Simulator {
        Simulator { jobs: Some(jobs), ..self }
    }

    /// The target.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Legalizes every function of a `.mir` file, and gives the new file.
    pub fn legalize(&self, mir: &str) -> Result<String, Error> {
        let module = read::module("<input>", mir)?;
        let functions = self.map_functions(&module, |mut job| {
            job.legalize().map(|()| job.function.to_string()).map_err(|failure| job.describe(&failure))
        })?;
        functions.into_iter().try_fold(module.ir().text().to_owned(), |file, function| Ok(file + &function?))
    }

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
            release: given.release,
        };
        self.load(&choice).map_err(|error| match error.location() {
            None if choice != *given => {
                error.with_help(format!("the IR of `{name}` takes part in choosing its subtarget"))
            }
            _ => error,
        })
    }

    /// The subtarget of a function without attributes, in a module of this `triple` if it names one.
    pub fn subtarget_on(&self, triple: Option<&str>) -> Result<Arc<Subtarget>, Diagnostic> {
        match triple.filter(|_| self.choice.triple.is_empty()) {
            Some(triple) => self.load(&Choice { triple: triple.to_owned(), ..self.choice.clone() }),
            None => self.subtarget(),
        }
    }

    /// Refuses an unknown processor, which would go unnoticed if the functions of `module` name their own.
    pub fn check_choice(&self, module: &Module) -> Result<(), Diagnostic> {
        let first = module.documents().first();
        let cpu = first.map(|first| first.ir().and_then(|ir| ir.attribute("target-cpu")));
        match cpu {
            Some(None) => Ok(()),
            Some(Some(own)) if self.choice.cpu.is_empty() || own == self.choice.cpu => Ok(()),
            _ => self.on_target_for(module).subtarget().map(drop),
        }
    }

    fn load(&self, choice: &Choice) -> Result<Arc<Subtarget>, Diagnostic> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, subtarget)) = loaded.iter().find(|(known, _)| known == choice) {
            return subtarget.clone();
        }
        if loaded.len() == Simulator::MAX_SUBTARGETS {
            let limit = Simulator::MAX_SUBTARGETS;
            return Err(Diagnostic::new(format!(
                "the functions ask for more subtargets than the limit of {limit}"
            )));
        }
        let subtarget = self.read(choice).or_else(|error| {
            let cpu = choice.cpu.to_lowercase();
            if cpu == choice.cpu { Err(error) } else { self.read(&Choice { cpu, ..choice.clone() }) }
        });
        loaded.push((choice.clone(), subtarget.clone()));
        subtarget
    }

    fn read(&self, choice: &Choice) -> Result<Arc<Subtarget>, Diagnostic> {
        let target = self.other_target(&choice.triple).map_or_else(|| self.target.clone(), Arc::new);
        let mut loader =
            target.loader_for(&choice.triple).rule_files(&*self.rule_files).features(&choice.features);
        for (key, value) in
            self.options.settings.iter().filter(|(key, _)| key.starts_with("denormal-fp-math"))
        {
            loader = loader.attribute(key, value);
        }
        if !choice.cpu.is_empty() {
            loader = loader.processor(&choice.cpu);
        }
        if !choice.abi.is_empty() {
            loader = loader.abi(&choice.abi);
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
        let table = loader.load()?;
        let choice = Choice { release: table.release(), ..choice.clone() };
        let simulator = Simulator { target: target.clone(), choice, loaded: Arc::default(), ..self.clone() };
        Ok(Arc::new(Subtarget::new(table, self.options.clone(), simulator)))
    }

    fn changed(mut self, change: impl FnOnce(&mut Simulator)) -> Simulator {
        change(&mut self);
        Simulator { loaded: Arc::default(), ..self }
    }
}

impl AsRef<Simulator> for Simulator {
    fn as_ref(&self) -> &Simulator {
        self
    }
}

/// Two lists of features as one.
fn joined(first: &str, second: &str) -> String {
    [first, if first.is_empty() || second.is_empty() { "" } else { "," }, second].concat()
}
