//! All that is wrong with a user's rules, as remarks at the lines that they wrote. Editors show these while one types.

mod check;
mod culprit;

use std::sync::Arc;

use gisel_mir::Diagnostic;
use gisel_simulator::{Simulator, Subtarget};
use rayon::prelude::*;

pub use self::check::{Check, Depth};

/// One fault, however many processors have it.
#[derive(Clone, Debug)]
pub struct Remark {
    /// What is wrong and where, as the first of the processors shows it.
    pub diagnostic: Diagnostic,
    /// The processors that have it, if that is worth saying.
    pub processors: Vec<String>,
    /// A function that shows it.
    pub mir: Option<String>,
    /// What tells it from other faults at its place.
    kind: String,
}

/// What one check says about the rules of some subtargets. Of overlays, it looks only at what the last one changes.
#[derive(Clone, Debug, Default)]
pub struct Review {
    /// The faults.
    pub remarks: Vec<Remark>,
    /// How much was checked, in one line.
    pub summary: String,
    /// Whether the same command would exit with 0.
    pub passes: bool,
    /// Whether it is more than a [glance](Depth::Glance).
    pub is_complete: bool,
}

impl Review {
    /// The subtarget of each simulator, all on one release, or else all errors of their rule files.
    pub fn load(simulators: &[Simulator]) -> Result<Vec<Arc<Subtarget>>, Vec<Remark>> {
        let (mut subtargets, mut review) = (Vec::new(), Review::default());
        for (simulator, loaded) in simulators.iter().zip(load_each(simulators)) {
            match loaded {
                Ok(subtarget) => subtargets.push(subtarget),
                Err(errors) => errors
                    .all()
                    .for_each(|it| review.add(&simulator.choice().cpu, it.message(), it.clone(), None)),
            }
        }
        // Most errors have nothing to do with the processor.
        let is_everywhere = |remark: &&mut Remark| remark.processors.len() == simulators.len();
        review.remarks.iter_mut().filter(is_everywhere).for_each(|remark| remark.processors.clear());
        if review.remarks.is_empty() { Ok(subtargets) } else { Err(review.remarks) }
    }

    fn add(&mut self, processor: &str, kind: &str, diagnostic: Diagnostic, mir: Option<String>) {
        let is_same = |it: &Remark| it.kind == kind && it.diagnostic.location() == diagnostic.location();
        let place = self.remarks.iter().position(is_same).unwrap_or_else(|| {
            self.remarks.push(Remark { mir, kind: kind.to_owned(), ..diagnostic.into() });
            self.remarks.len() - 1
        });
        let processors = &mut self.remarks[place].processors;
        if !processor.is_empty() && processors.iter().all(|known| known != processor) {
            processors.push(processor.to_owned());
        }
    }
}

/// After an error, a simulator that has no release reads its whole table again for each later one. While one types,
/// errors are the rule, so the first that fails tries that for all.
fn load_each(simulators: &[Simulator]) -> Vec<Result<Arc<Subtarget>, Diagnostic>> {
    let on_oldest = |simulator: &Simulator| {
        let release = simulator.choice().release.or_else(|| simulator.releases().ok()?.first().copied());
        simulator.clone().llvm(release).subtarget()
    };
    let loaded: Vec<_> = simulators.par_iter().map(on_oldest).collect();
    let failing = simulators.iter().zip(&loaded).find(|(_, loaded)| loaded.is_err());
    if failing.is_none_or(|(it, _)| it.later_releases().all(|later| later.subtarget().is_err())) {
        return loaded;
    }
    let mut simulators = simulators.to_vec();
    Simulator::on_one_release(&mut simulators);
    simulators.iter().map(Simulator::subtarget).collect()
}

impl From<Diagnostic> for Remark {
    fn from(diagnostic: Diagnostic) -> Remark {
        Remark { diagnostic, processors: Vec::new(), mir: None, kind: String::new() }
    }
}

impl Remark {
    /// The message, the details and the processors, a line each.
    pub fn text(&self) -> String {
        let mut lines = vec![self.diagnostic.message().to_owned()];
        lines.extend_from_slice(self.diagnostic.help());
        lines.extend((!self.processors.is_empty()).then(|| format!("on {}", self.processors.join(", "))));
        lines.join("\n")
    }
}
