//! Targets: rule files, and the Rust code that they name.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use gisel_interp::Semantics;
use gisel_legalizer::{Combine, Hooks};
use gisel_mir::Diagnostic;
use gisel_rules::{Loader, NameKind, Origin, Query, unknown_name};

use crate::read::read_file;
use crate::{Convention, LlcOption, TargetInfo};

type Predicate = Arc<dyn Fn(&Query) -> bool + Send + Sync>;

/// A family of processors.
#[derive(Clone)]
pub struct Target {
    architecture: String,
    root: String,
    root_on_disk: Option<Cow<'static, str>>,
    files: Vec<RuleFile>,
    overlays: Vec<(String, Cow<'static, str>)>,
    predicates: Vec<(String, Predicate)>,
    hooks: Hooks,
    semantics: Vec<Arc<dyn Semantics>>,
    pub(crate) convention: Convention,
    has_tables: bool,
    /// How it is shown, and what its llc takes and prints.
    #[doc(hidden)]
    pub info: TargetInfo,
}

/// A target that a program offers by name.
#[derive(Clone, Copy)]
pub struct BuiltInTarget {
    /// What `--target` takes. A triple that starts with one of these chooses it.
    pub names: &'static [&'static str],
    /// Those of its [`Target::info`], which a command line needs before any target is made.
    pub llc_options: &'static [LlcOption],
    /// Makes it.
    pub make: fn() -> Target,
}

impl BuiltInTarget {
    /// The one of `targets` that is called `name`.
    pub fn find(targets: &[BuiltInTarget], name: &str) -> Option<Target> {
        let is_called =
            |target: &&BuiltInTarget| target.names.iter().any(|own| own.eq_ignore_ascii_case(name));
        targets.iter().find(is_called).map(|target| (target.make)())
    }
}

#[derive(Clone)]
struct RuleFile {
    name: String,
    text: Cow<'static, str>,
    origin: Origin,
}

impl Target {
    /// A target with several rule files, as names and texts, of which `root` is read first.
    /// It starts with the prelude: LLVM's own lowerings. The overlay `sound` corrects their faults.
    pub fn from_files(architecture: &str, files: &[(&str, &str)], root: &str) -> Target {
        let mut target = Target::without_files(architecture, root);
        target.add_built_in_files(gisel_generic::RULE_FILES);
        target.add_files(files);
        target.add_overlay("sound", format!("include \"{}\"", gisel_generic::SOUND));
        target
    }

    /// The target whose root is the file at `path`. What it includes is looked for beside it first.
    /// Its triples start with the file's stem, or with what its `architecture` lines declare.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Target, Diagnostic> {
        let (path, limit) = (path.as_ref(), gisel_rules::limits::TOTAL_BYTES);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut target = Target::from_files(&stem, &[], &path.display().to_string());
        target.root_on_disk = Some(read_file(path, limit)?.into());
        Ok(target)
    }

    /// The first part of its triples, where no triple says otherwise.
    pub fn architecture(&self) -> &str {
        &self.architecture
    }

    /// The recipes, steps and facts that rules can name.
    pub fn hooks(&self) -> &Hooks {
        &self.hooks
    }

    /// The same, for registering more.
    pub fn hooks_mut(&mut self) -> &mut Hooks {
        &mut self.hooks
    }

    /// What the target's own opcodes, intrinsics and registers mean.
    pub fn semantics(&self) -> &dyn Semantics {
        &self.semantics
    }

    /// Gives more of them a meaning. Where two layers have one, the later counts.
    pub fn add_semantics(&mut self, layer: Arc<dyn Semantics>) {
        self.semantics.insert(0, layer);
    }

    /// Makes `name` a condition that rules can use. It must depend on nothing but the query.
    pub fn add_predicate(&mut self, name: &str, holds: impl Fn(&Query) -> bool + Send + Sync + 'static) {
        self.predicates.push((name.to_owned(), Arc::new(holds)));
    }

    /// Offers rules under a name, for [`Simulator::builtin_rules`](crate::Simulator::builtin_rules).
    pub fn add_overlay(&mut self, name: &str, text: impl Into<Cow<'static, str>>) {
        self.overlays.push((name.to_owned(), text.into()));
    }

    /// Offers more rule files to `include`, as names and texts.
    pub fn add_files(&mut self, files: &[(&str, &str)]) {
        for &(name, text) in files {
            let text = text.to_owned().into();
            self.files.push(RuleFile { name: name.to_owned(), text, origin: Origin::User });
        }
    }

    /// The names of the built-in overlays.
    pub fn overlay_names(&self) -> impl Iterator<Item = &str> {
        self.overlays.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn overlay(&self, name: &str) -> Result<&str, Diagnostic> {
        let found = self.overlays.iter().rfind(|(known, _)| known == name);
        found.map(|(_, text)| &**text).ok_or_else(|| unknown_name("overlay", name, self.overlay_names()))
    }

    /// The loader for `triple`, in which the vendor may be left out.
    pub(crate) fn loader_for<'a>(&'a self, triple: &'a str) -> Loader<'a> {
        let mut parts = triple.split('-');
        let other = parts.next().filter(|first| !first.is_empty() && *first != self.architecture);
        let loader = other.into_iter().fold(self.loader(), Loader::architecture);
        loader.os(parts.take(2).last().unwrap_or_default())
    }

    /// Whether `--target FILE` or a program has supplied any of its rule files.
    pub(crate) fn has_users_files(&self) -> bool {
        self.root_on_disk.is_some() || self.files.iter().any(|file| file.origin == Origin::User)
    }

    /// The path and the text of its root, if that is a file on a disk.
    pub(crate) fn root_file(&mut self) -> Option<(&str, &mut String)> {
        Some((&self.root, self.root_on_disk.as_mut()?.to_mut()))
    }

    pub(crate) fn loader(&self) -> Loader<'_> {
        let loader = Loader::new(&[], &self.root)
            .prelude(gisel_generic::PRELUDE)
            .implied_architecture(&self.architecture);
        let loader =
            self.root_on_disk.iter().fold(loader, |loader, text| loader.file_at(&self.root, text.clone()));
        let loader = (self.files.iter())
            .fold(loader, |loader, file| loader.file(&file.name, file.text.clone(), file.origin))
            .names(NameKind::Recipe, self.hooks.recipe_names())
            .names(NameKind::Step, self.hooks.step_names())
            .names(NameKind::Fact, self.hooks.fact_names())
            .parameters(self.hooks.declared_parameters())
            .names(NameKind::Combine, Combine::ALL.iter().map(|combine| combine.name()));
        let predicates = self.predicates.iter().cloned();
        predicates.fold(loader, |loader, (name, holds)| loader.predicate(&name, move |query| holds(query)))
    }
}

// What the tools of gisel need besides.
#[doc(hidden)]
impl Target {
    /// A target that has yet to get its files, those of the prelude too.
    pub fn without_files(architecture: &str, root: &str) -> Target {
        Target {
            architecture: architecture.to_owned(),
            root: root.to_owned(),
            root_on_disk: None,
            files: Vec::new(),
            overlays: Vec::new(),
            predicates: Vec::new(),
            hooks: Hooks::default(),
            semantics: Vec::new(),
            convention: Convention::default(),
            has_tables: true,
            info: TargetInfo::default(),
        }
    }

    /// A machine that is not simulated. `rules` say only what is needed to run its code.
    pub fn machine(architecture: &str, rules: &'static str) -> Target {
        let root = format!("{architecture}.rules");
        let mut target = Target::from_files(architecture, &[], &root);
        target.add_built_in_files(&[(&root, rules)]);
        Target { has_tables: false, ..target }
    }

    /// Whether its legalizer is simulated.
    pub fn has_tables(&self) -> bool {
        self.has_tables
    }

    /// Offers files that ship with gisel, and so need fewer checks at load.
    pub fn add_built_in_files(&mut self, files: &[(&str, &'static str)]) {
        for &(name, text) in files {
            self.files.push(RuleFile { name: name.to_owned(), text: text.into(), origin: Origin::BuiltIn });
        }
    }

    /// Says how the workbench's probes get their inputs and keep their results. A `convention` in the
    /// rules comes before this.
    pub fn set_convention(&mut self, convention: Convention) {
        self.convention = convention;
    }
}
