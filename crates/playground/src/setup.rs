//! The state of the page, and the simulators and functions that it stands for.

use std::sync::{Arc, LazyLock};

use gisel_mir::{Diagnostic, Module};
use gisel_rules::unknown_name;
use gisel_simulator::{BuiltInTarget, Simulator, Subtarget, Target, read};
use gisel_workbench::{Probe, QueryText, Review};
use serde::Deserialize;
use serde_json::json;

use crate::{Errors, Result};

/// What messages call the two panes.
pub const RULES_FILE: &str = "my.rules";
const INPUT_FILE: &str = "input.mir";
/// The target that is nothing but the rules.
const OWN_TARGET: &str = "own";
/// More columns than this could not be read, and would make the page slow.
const MAX_PROCESSORS: usize = 12;

/// The built-in targets that have tables, and the user's own.
static TARGETS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let has_tables = |target: &&BuiltInTarget| Simulator::new((target.make)()).subtarget().is_ok();
    gisel::Target::BUILT_IN.iter().filter(has_tables).map(|it| it.names[0]).chain([OWN_TARGET]).collect()
});

/// Each option is spelled as on the command line, and may be empty.
#[derive(Clone, Deserialize)]
pub struct Setup {
    pub target: String,
    pub mcpu: String,
    pub mattr: String,
    pub llvm: String,
    /// A built-in overlay under the rules.
    pub base: String,
    pub rules: String,
    pub input: String,
}

/// What the second pane holds.
pub enum Input<'a> {
    Nothing,
    Query(QueryText<'a>),
    Mir(Module),
}

impl Setup {
    /// One simulator for each processor.
    fn simulators(&self) -> Result<Vec<Simulator>> {
        let mut simulator = self.bare()?.features(&self.mattr);
        if !self.llvm.is_empty() {
            let unknown = |_| Diagnostic::new(format!("`{}` is no release of LLVM", self.llvm));
            simulator = simulator.llvm(self.llvm.parse::<u32>().map_err(unknown)?);
        }
        if !self.base.is_empty() {
            simulator = simulator.builtin_rules(&self.base)?;
        }
        if !self.is_own_target() && !self.rules.trim().is_empty() {
            simulator = simulator.rules(RULES_FILE, &*self.rules);
        }
        let listed = Vec::from_iter(self.mcpu.split([',', ' ']).filter(|name| !name.is_empty()));
        if listed.len() > MAX_PROCESSORS {
            return Err(Diagnostic::new(format!("the page has room for {MAX_PROCESSORS} processors")).into());
        }
        let lists = [&listed[..], simulator.target().info.default_processors, &[""]];
        let processors = lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default();
        Ok(processors.iter().map(|name| simulator.clone().cpu(name).ignoring_attributes()).collect())
    }

    /// One subtarget for each processor, on the release that the rules and the input need.
    pub fn subtargets(&self) -> Result<Vec<Arc<Subtarget>>> {
        let simulators = self.simulators()?;
        let release = match self.input() {
            Ok(Input::Mir(module)) => simulators[0].reading(&module).choice().release,
            Ok(Input::Query(text)) => {
                text.read(&[&simulators[0]]).ok().and_then(|read| read[0].0.table().release())
            }
            _ => None,
        };
        let is_later = simulators[0].later_releases().any(|later| later.choice().release == release);
        let on_release = |simulator: Simulator| if is_later { simulator.llvm(release) } else { simulator };
        Review::load(&Vec::from_iter(simulators.into_iter().map(on_release))).map_err(Errors)
    }

    /// One line that has no register is a query.
    pub fn input(&self) -> Result<Input<'_>> {
        let mut lines = self.input_lines();
        Ok(match (lines.next(), lines.next()) {
            (None, _) => Input::Nothing,
            (Some(line), None) if !line.contains(['%', '$', ':']) => {
                Input::Query(QueryText::of_line(line).map_err(|error| self.at_query(error))?)
            }
            _ => Input::Mir(read::module(INPUT_FILE, &*self.input)?),
        })
    }

    /// The probe of the input's query on `subtarget`.
    pub fn probe(&self, text: &QueryText, subtarget: &Subtarget) -> std::result::Result<Probe, Diagnostic> {
        let probe = text.query(subtarget.dialect()).and_then(|query| Probe::new(subtarget, &query));
        probe.map_err(|error| self.at_query(error))
    }

    /// The lines of the input that are not blank, without their comments.
    fn input_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.input.trim_start_matches('\u{feff}').lines();
        lines.filter_map(|line| line.split('#').next()).map(str::trim).filter(|line| !line.is_empty())
    }

    fn at_query(&self, error: Diagnostic) -> Diagnostic {
        let line = self.input_lines().next().unwrap_or(&self.input);
        let start = line.as_ptr().addr() - self.input.as_ptr().addr();
        let placed = Diagnostic::at(INPUT_FILE, &self.input, start..start + line.len(), error.message());
        error.help().iter().fold(placed, Diagnostic::with_help)
    }

    /// What the page's menus offer, and the release that the rules and the input lead to.
    pub fn choices(&self) -> Result {
        let simulator = self.bare()?;
        let processors = simulator.subtarget().ok().map_or(Vec::new(), |subtarget| {
            subtarget.table().processors().iter().map(|it| it.names.clone()).collect()
        });
        Ok(json!({
            "targets": *TARGETS,
            "processors": processors,
            "usual": simulator.target().info.default_processors,
            "releases": simulator.releases().unwrap_or_default(),
            "release": self.subtargets().ok().and_then(|all| all[0].table().release()),
            "overlays": Vec::from_iter(simulator.target().overlay_names()),
        }))
    }

    pub fn is_own_target(&self) -> bool {
        self.target == OWN_TARGET
    }

    /// The target alone.
    fn bare(&self) -> Result<Simulator> {
        let unknown = || unknown_name("target", &self.target, TARGETS.iter().copied());
        Ok(Simulator::new(match &*self.target {
            OWN_TARGET => Target::from_files("my", &[(RULES_FILE, &self.rules)], RULES_FILE),
            name => BuiltInTarget::find(gisel::Target::BUILT_IN, name).ok_or_else(unknown)?,
        }))
    }
}
