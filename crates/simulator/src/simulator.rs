//! The choices that lead to a subtarget.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use gisel_legalizer::LegalizerOptions;
use gisel_mir::{Diagnostic, Document, Module};
use gisel_rules::RuleFiles;

use crate::input::DiskFiles;
use crate::{Error, Subtarget, Target};

/// A target with a processor, overlays and options: the library's form of a command line.
///
/// As in llc, a function's `target-cpu` beats the processor given here, its `target-features` come
/// before the features given here, and the IR module's triple counts unless one is given here.
///
/// ```
/// use gisel::{Action, Query, Simulator, Type, op};
///
/// let wider = "rules G_ADD {\n  legalFor(s64)\n  inherited\n}";
/// let subtarget = Simulator::amdgpu("gfx900").rules("wider.rules", wider).subtarget()?;
/// assert_eq!(subtarget.table().answer(&Query::new(op::G_ADD, &[Type::S64])).action, Action::Legal);
/// # Ok::<(), gisel::Diagnostic>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Simulator {
    target: Target,
    choice: Choice,
    follows_attributes: bool,
    follows_triple: bool,
    overlays: Vec<Overlay>,
    rule_files: Arc<dyn RuleFiles>,
    options: LegalizerOptions,
    pub(crate) jobs: Option<NonZeroUsize>,
    loaded: Arc<Mutex<Loaded>>,
}

type Loaded = Vec<(Choice, Result<Arc<Subtarget>, Diagnostic>)>;

/// What can differ between the functions of one run. An empty string is no choice.
#[derive(Clone, Default, PartialEq, Eq)]
struct Choice {
    cpu: String,
    triple: String,
    features: String,
    abi: String,
    release: Option<u32>,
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
            target,
            choice: Choice::default(),
            follows_attributes: true,
            follows_triple: false,
            overlays: Vec::new(),
            rule_files: Arc::new(DiskFiles),
            options: LegalizerOptions::default(),
            jobs: None,
            loaded: Arc::default(),
        }
    }

    /// A simulator of the [built-in target](Target::built_in) that the triple names, or else of AMDGPU.
    pub fn by_triple() -> Simulator {
        Simulator { follows_triple: true, ..Simulator::new(Target::amdgpu()) }
    }

    /// A simulator of an AMDGPU processor such as `gfx900`, or of a generation such as `vi`.
    pub fn amdgpu(cpu: &str) -> Simulator {
        Simulator::new(Target::amdgpu()).cpu(cpu)
    }

    /// Chooses the processor, as `-mcpu` does.
    pub fn cpu(self, name: &str) -> Simulator {
        self.changed(|this| this.choice.cpu = name.to_owned())
    }

    /// Chooses the triple, as `-mtriple` does.
    pub fn triple(self, triple: &str) -> Simulator {
        self.changed(|this| this.choice.triple = triple.to_owned()).on_target_of(triple)
    }

    /// Chooses the ABI, as `-target-abi` does. Without this, the IR module's `target-abi` flag counts.
    pub fn abi(self, name: &str) -> Simulator {
        self.changed(|this| this.choice.abi = name.to_owned())
    }

    /// This simulator, with the target that the triple of `module` names if it is [to follow](Self::by_triple) that.
    pub fn on_target_for(&self, module: &Module) -> Simulator {
        self.clone().on_target_of(self.triple_of(module))
    }

    fn on_target_of(self, triple: &str) -> Simulator {
        match self.other_target(triple) {
            Some(target) => self.changed(|this| this.target = target),
            None => self,
        }
    }

    fn other_target(&self, triple: &str) -> Option<Target> {
        let name = triple
            .split('-')
            .next()
            .filter(|&name| self.follows_triple && name != self.target.architecture());
        Target::built_in(name?)
    }

    fn triple_of<'a>(&'a self, module: &'a Module) -> &'a str {
        module.ir().triple().filter(|_| self.choice.triple.is_empty()).unwrap_or(&self.choice.triple)
    }

    /// Switches features, as `-mattr=+a,-b` does. Later calls add to earlier ones.
    pub fn features(self, switches: &str) -> Simulator {
        self.changed(|this| this.choice.features.extend([",", switches]))
    }

    /// Chooses the release of LLVM, such as 23. Without this it is the oldest, unless [a file](Self::reading)
    /// needs a later one.
    pub fn llvm(self, release: u32) -> Simulator {
        self.changed(|this| this.choice.release = Some(release))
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
        // Unlike `llvm`, this keeps sharing what is loaded.
        let choice = |release| Choice { release: Some(release), ..self.choice.clone() };
        releases.into_iter().skip(1).map(move |release| Simulator { choice: choice(release), ..self.clone() })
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
        self.changed(|this| this.follows_attributes = false)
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

    /// Sets the legalizer's switches.
    pub fn options(self, options: LegalizerOptions) -> Simulator {
        self.changed(|this| this.options = options)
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
        let module = crate::input::module("<input>", mir)?;
        let functions = self.map_functions(&module, |mut job| {
            job.legalize().map(|()| job.function.to_string()).map_err(|failure| job.describe(&failure))
        })?;
        functions.into_iter().try_fold(module.ir().text().to_owned(), |file, function| Ok(file + &function?))
    }

    /// The subtarget of a function that has no IR. It is loaded once.
    pub fn subtarget(&self) -> Result<Arc<Subtarget>, Diagnostic> {
        self.load(&self.choice).map_err(|error| {
            let loads = |later: &Simulator| later.load(&later.choice).is_ok();
            match self.later_releases().find(loads).and_then(|later| later.choice.release) {
                Some(release) => {
                    error.with_help(format!("this needs LLVM {release}: choose it with `--llvm {release}`"))
                }
                None => error,
            }
        })
    }

    /// The subtarget of one function of `module`.
    pub fn subtarget_for(&self, module: &Module, function: &Document) -> Result<Arc<Subtarget>, Diagnostic> {
        let attribute = |key| function.ir().filter(|_| self.follows_attributes)?.attribute(key);
        let given = &self.choice;
        let abi = given.abi.is_empty().then(|| module.ir().module_flag_text("target-abi")).flatten();
        let choice = Choice {
            cpu: attribute("target-cpu").unwrap_or(&given.cpu).to_owned(),
            triple: self.triple_of(module).to_owned(),
            abi: abi.unwrap_or(&given.abi).to_owned(),
            features: attribute("target-features").unwrap_or_default().to_owned() + &given.features,
            release: given.release,
        };
        self.load(&choice).map_err(|error| match error.location() {
            None if choice != *given => error
                .with_help(format!("the IR of `{}` takes part in choosing its subtarget", function.name())),
            _ => error,
        })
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
        let subtarget = self.read(choice);
        loaded.push((choice.clone(), subtarget.clone()));
        subtarget
    }

    fn read(&self, choice: &Choice) -> Result<Arc<Subtarget>, Diagnostic> {
        let other = self.other_target(&choice.triple);
        let target = other.as_ref().unwrap_or(&self.target);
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
        Ok(Arc::new(Subtarget {
            convention: target.convention.overridden_by(table.convention()),
            table,
            hooks: target.shared_hooks(),
            options: self.options.clone(),
        }))
    }

    fn changed(mut self, change: impl FnOnce(&mut Simulator)) -> Simulator {
        change(&mut self);
        Simulator { loaded: Arc::default(), ..self }
    }
}
