//! The choices that lead to a subtarget.

mod edited;
mod load;
mod open;
mod release;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex};

use gisel_legalizer::LegalizerOptions;
use gisel_mir::Diagnostic;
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
    /// Whether the ABI is the user's choice, and not that of an IR module.
    is_abi_chosen: bool,
    attributes: Attributes,
    /// Whether it only [runs and checks](Self::open) code.
    is_open: bool,
    reads_all_rules: bool,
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
    /// The data layout of the IR module, which only an [open](Simulator::open) simulator reads.
    pub layout: String,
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
    /// A simulator of `target`, with no processor chosen.
    pub fn new(target: Target) -> Simulator {
        Simulator {
            target: target.into(),
            by_triple: &[],
            choice: Choice::default(),
            is_abi_chosen: false,
            attributes: Attributes::Followed,
            is_open: false,
            reads_all_rules: false,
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
        self.changed(|this| (this.choice.abi, this.is_abi_chosen) = (name.to_owned(), !name.is_empty()))
    }

    /// Switches features, as `-mattr=+a,-b` does. Later calls add to earlier ones.
    pub fn features(self, switches: &str) -> Simulator {
        self.changed(|this| this.choice.features = joined(&this.choice.features, switches))
    }

    /// Chooses the release of LLVM, such as 23. Without this it is the oldest, unless [a file](Self::reading)
    /// needs a later one. `None` leaves the choice as it is.
    pub fn llvm(self, release: impl Into<Option<u32>>) -> Simulator {
        let release = release.into().or(self.choice.release);
        // What is loaded is filed by its release, so it stays of use.
        Simulator { choice: Choice { release, ..self.choice }, ..self }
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

    /// Sets the legalizer's switches.
    pub fn options(self, options: LegalizerOptions) -> Simulator {
        self.changed(|this| (this.level, this.options) = (if options.optimize { 2 } else { 0 }, options))
    }

    /// Chooses the optimization level, as `-O` does. The legalizer only tells 0 from the others.
    pub fn level(self, level: u8) -> Simulator {
        self.changed(|this| (this.level, this.options.optimize) = (level, level > 0))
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
}

// What the tools of gisel need besides.
#[doc(hidden)]
impl Simulator {
    /// The processor, triple, features, ABI and release that are chosen.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// Lets `target-cpu` and `target-features` count as they do in llc. This is the default.
    pub fn following_attributes(self) -> Simulator {
        Simulator { attributes: Attributes::Followed, ..self }
    }

    /// Reads and checks all built-in rules when they load. By default most wait for their first use.
    pub fn reading_all_rules(self) -> Simulator {
        self.changed(|this| this.reads_all_rules = true)
    }

    /// The options that tell llc of these choices, but for the processor, which llc may know by another name.
    pub fn llc_flags(&self) -> Vec<String> {
        let Choice { triple, features, abi, .. } = &self.choice;
        let mut named = vec![("mtriple", &**triple), ("mattr", features), ("target-abi", abi)];
        let settings = self.options.settings.iter().map(|(name, value)| (&**name, &**value));
        named.extend(settings.filter(|it| it.0 != "run-pass"));
        named.extend((!self.options.cse).then_some(("enable-cse-in-legalizer", "0")));
        named.extend((!self.options.insert_is_artifact).then_some(("allow-ginsert-as-artifact", "0")));
        let flags =
            named.iter().filter(|it| !it.1.is_empty()).map(|(name, value)| format!("-{name}={value}"));
        flags.chain((self.level != 2).then(|| format!("-O{}", self.level))).collect()
    }

    /// This simulator without its last overlay, if it has one.
    pub fn before_last_overlay(&self) -> Option<Simulator> {
        (!self.overlays.is_empty()).then(|| self.clone().changed(|this| drop(this.overlays.pop())))
    }

    /// This simulator with only its built-in overlays, if it has others.
    pub fn without_users_overlays(&self) -> Option<Simulator> {
        let rest = self.clone().changed(|this| this.overlays.retain(|it| it.built_in.is_some()));
        (rest.overlays.len() < self.overlays.len()).then_some(rest)
    }

    pub(crate) fn has_users_rules(&self) -> bool {
        self.target.has_users_files() || self.overlays.iter().any(|it| it.built_in.is_none())
    }

    pub(crate) fn is_built_in_overlay(&self, file: &str) -> bool {
        self.overlays.iter().any(|it| it.built_in.is_some() && it.name == file)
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
