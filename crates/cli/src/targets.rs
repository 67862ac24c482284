//! The targets that a command line offers, and the names that stand for their rule files.

use std::path::{Path, PathBuf};

use gisel_mir::Diagnostic;
use gisel_rules::unknown_name;
use gisel_simulator::{BuiltInTarget, LlcOption, Simulator, Target};
use indexmap::IndexMap;

#[derive(Clone)]
pub struct Targets {
    pub built_in: &'static [BuiltInTarget],
    /// What a command means without `--target`, if not the one that the triple names.
    pub own: Option<Target>,
}

impl Targets {
    /// The options of llc that any of the targets reads, each once.
    pub fn llc_options(&self) -> impl Iterator<Item = &'static LlcOption> {
        let own = self.own.iter().flat_map(|own| own.info.llc_options);
        let all = own.chain(self.built_in.iter().flat_map(|it| it.llc_options));
        IndexMap::<_, _>::from_iter(all.map(|option| (option.name, option))).into_values()
    }

    /// The programs that a RUN line can call. `llc-23` is the llc of that release.
    pub fn tools(&self) -> Vec<String> {
        let releases = Simulator::among(self.built_in).releases().unwrap_or_default();
        let versioned = releases.iter().map(|release| format!("llc-{release}"));
        ["llc".to_owned()].into_iter().chain(versioned).chain(["gisel".to_owned()]).collect()
    }

    /// Whether `--target` names a built-in target, and not a file.
    pub fn is_built_in(&self, path: &Path) -> bool {
        BuiltInTarget::find(self.built_in, &path.to_string_lossy()).is_some()
    }

    /// The simulator of `--target`: a built-in target if there is one of that name, or else a file.
    pub fn simulator(&self, path: Option<&Path>) -> Result<Simulator, Diagnostic> {
        let Some(path) = path else {
            return Ok(self.own.clone().map_or_else(|| Simulator::among(self.built_in), Simulator::new));
        };
        let name = path.to_string_lossy();
        match BuiltInTarget::find(self.built_in, &name) {
            Some(target) => Ok(Simulator::new(target)),
            None if is_file_name(path) => Target::from_path(path).map(Simulator::new),
            None => Err(unknown_name("target", &name, self.built_in.iter().flat_map(|it| it.names).copied())),
        }
    }
}

/// Adds what one `--rules` names: a built-in overlay if there is one of that name, or else a file.
pub fn with_rules(simulator: Simulator, rules: &PathBuf) -> Result<Simulator, Diagnostic> {
    let name = rules.to_string_lossy();
    let is_built_in = simulator.target().overlay_names().any(|known| known == name);
    if is_built_in || !is_file_name(rules) {
        simulator.builtin_rules(&name)
    } else {
        simulator.rules_file(rules)
    }
}

fn is_file_name(word: &Path) -> bool {
    word.to_string_lossy().contains(['.', '/']) || word.exists()
}
