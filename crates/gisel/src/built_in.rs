//! The targets that ship with gisel.
//!
//! The crates below know no target, and Rust lets no other crate add a constructor such as `Simulator::amdgpu`. So the
//! two types that have such constructors are wrapped here, and dereference to those that do the work.

use std::num::NonZeroUsize;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use gisel_legalizer::LegalizerOptions;
use gisel_mir::Diagnostic;
use gisel_rules::RuleFiles;
use gisel_simulator::{self as inner, BuiltInTarget};

/// The first is the default.
pub(crate) const TARGETS: &[BuiltInTarget] = &[
    BuiltInTarget {
        names: &["amdgpu", "amdgcn"],
        llc_options: gisel_amdgpu::INFO.llc_options,
        make: || Target::amdgpu().0,
    },
    BuiltInTarget { names: &["riscv32"], llc_options: &[], make: || gisel_riscv::target("riscv32") },
    BuiltInTarget { names: &["riscv64"], llc_options: &[], make: || gisel_riscv::target("riscv64") },
    BuiltInTarget { names: &["aarch64", "arm64"], llc_options: &[], make: gisel_aarch64::target },
    BuiltInTarget { names: &["x86_64", "amd64"], llc_options: &[], make: || gisel_x86::target("x86_64") },
    BuiltInTarget {
        names: &["i386", "i486", "i586", "i686"],
        llc_options: &[],
        make: || gisel_x86::target("i386"),
    },
];

/// A family of processors: rule files, and the Rust code that they name.
#[derive(Clone)]
pub struct Target(inner::Target);

/// A target with a processor, overlays and options: the library's form of a command line.
///
/// As in llc, a function's `target-cpu` beats the processor given here, its `target-features` come
/// before the features given here, and the IR module's triple counts unless one is given here.
#[derive(Clone)]
#[must_use]
pub struct Simulator(inner::Simulator);

impl Target {
    /// The built-in targets.
    #[doc(hidden)]
    pub const BUILT_IN: &[BuiltInTarget] = TARGETS;

    /// AMDGPU, with its built-in overlays.
    pub fn amdgpu() -> Target {
        let mut target = gisel_amdgpu::target();
        gisel_group_ops::extend(&mut target);
        Target(target)
    }

    /// The built-in target `amdgpu`, `riscv32` or `riscv64`. `name` may be the first part of a triple.
    pub fn built_in(name: &str) -> Option<Target> {
        BuiltInTarget::find(TARGETS, name).map(Target)
    }

    /// A target with one rule file. `architecture` is the first part of its triples.
    pub fn new(architecture: &str, rules: &str) -> Target {
        let root = format!("{architecture}.rules");
        Target::from_files(architecture, &[(&root, rules)], &root)
    }

    /// A target with several rule files, as names and texts, of which `root` is read first.
    /// It starts with the prelude: LLVM's own lowerings. The overlay `sound` corrects their faults.
    pub fn from_files(architecture: &str, files: &[(&str, &str)], root: &str) -> Target {
        Target(inner::Target::from_files(architecture, files, root))
    }

    /// The target whose root is the file at `path`. What it includes is looked for beside it first.
    /// Its triples start with the file's stem, or with what its `architecture` lines declare.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Target, Diagnostic> {
        inner::Target::from_path(path).map(Target)
    }
}

/// Methods that change one choice of the wrapped simulator.
macro_rules! choices {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),*);)*) => {
        $($(#[$doc])* pub fn $name(self, $($parameter: $type),*) -> Simulator { Simulator(self.0.$name($($parameter),*)) })*
    };
}

impl Simulator {
    /// A simulator of `target`, with no processor chosen.
    pub fn new(target: impl Into<inner::Target>) -> Simulator {
        Simulator(inner::Simulator::new(target.into()))
    }

    /// A simulator of the built-in target that the triple names, or else of AMDGPU.
    pub fn by_triple() -> Simulator {
        Simulator(inner::Simulator::among(TARGETS))
    }

    /// A simulator of an AMDGPU processor such as `gfx900`, or of a generation such as `vi`.
    pub fn amdgpu(cpu: &str) -> Simulator {
        Simulator::new(Target::amdgpu()).cpu(cpu)
    }

    choices! {
        /// Chooses the processor, as `-mcpu` does.
        fn cpu(name: &str);
        /// Chooses the triple, as `-mtriple` does.
        fn triple(triple: &str);
        /// Chooses the ABI, as `-target-abi` does.
        fn abi(name: &str);
        /// Switches features, as `-mattr=+a,-b` does. Later calls add to earlier ones.
        fn features(switches: &str);
        /// Chooses the release of LLVM, such as 23. Without this it is the oldest that can read the file.
        fn llvm(release: u32);
        /// Disregards `target-cpu` and `target-features`, to try one file on several processors.
        fn ignoring_attributes();
        /// Lets the chosen processor beat `target-cpu`, as `--mcpu` does on all commands but `legalize`.
        fn overriding_attributes();
        /// Lays the rules in `text` over all so far. `name` stands for them in messages.
        fn rules(name: &str, text: impl Into<String>);
        /// Reads later rule files, and all includes, through `files` in place of the disk.
        fn read_rules_from(files: impl RuleFiles + 'static);
        /// Sets the legalizer's switches.
        fn options(options: LegalizerOptions);
        /// Limits the threads that work on one file. By default there is one for each core.
        fn jobs(jobs: NonZeroUsize);
    }

    /// Lays one of the target's own overlays over the rules.
    pub fn builtin_rules(self, name: &str) -> Result<Simulator, Diagnostic> {
        self.0.builtin_rules(name).map(Simulator)
    }

    /// Lays a file over the rules. What it includes is looked for beside it first.
    pub fn rules_file(self, path: impl AsRef<Path>) -> Result<Simulator, Diagnostic> {
        self.0.rules_file(path).map(Simulator)
    }
}

impl Deref for Target {
    type Target = inner::Target;

    fn deref(&self) -> &inner::Target {
        &self.0
    }
}

impl DerefMut for Target {
    fn deref_mut(&mut self) -> &mut inner::Target {
        &mut self.0
    }
}

impl From<Target> for inner::Target {
    fn from(target: Target) -> inner::Target {
        target.0
    }
}

impl Deref for Simulator {
    type Target = inner::Simulator;

    fn deref(&self) -> &inner::Simulator {
        &self.0
    }
}

impl AsRef<inner::Simulator> for Simulator {
    fn as_ref(&self) -> &inner::Simulator {
        &self.0
    }
}
