//! One llc with one set of options.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use gisel_mir::{Diagnostic, Document, Function, Module};
use gisel_rules::unknown_name;
use gisel_simulator::{Build, Pipeline, Simulator, Step, Subject, Subtarget, ir_text};

use super::Auditor;

#[derive(Clone)]
pub(super) struct Bench<'a> {
    pub llc: &'a dyn Build,
    /// It is open, and has the release whose spelling this llc has.
    pub simulator: Simulator,
    pub pipeline: Pipeline,
    /// The places of the passes to check.
    pub checked: Vec<usize>,
}

/// The bench of the llc under test, and that of the base build.
pub(super) struct Pair<'a> {
    pub new: Bench<'a>,
    pub base: Option<Bench<'a>>,
}

type Answer<'a> = Result<Arc<Pair<'a>>, Diagnostic>;

/// Asks each llc for its passes once for each command line and triple.
pub(super) struct Benches<'a> {
    auditor: &'a Auditor<'a>,
    known: Mutex<HashMap<Vec<String>, Answer<'a>>>,
}

impl<'a> Benches<'a> {
    pub fn new(auditor: &'a Auditor<'a>) -> Benches<'a> {
        Benches { auditor, known: Mutex::default() }
    }

    /// The benches for `ir`, or for MIR that embeds it.
    pub fn get(&self, simulator: &Simulator, ir: &str) -> Answer<'a> {
        let (Auditor { llc, base, passes, .. }, simulator) = (*self.auditor, simulator.clone().open());
        let mut key = llc.command(&simulator, ir)?;
        key.extend(ir_text::triple(ir).map(str::to_owned));
        let make = || {
            let new = Bench::new(llc, &simulator, ir, passes)?;
            let names = || new.pipeline.passes.iter().map(String::as_str);
            if let Some(unknown) = passes.iter().find(|&&wanted| names().all(|name| name != wanted)) {
                let list = format!("this llc runs {}", new.pipeline.passes.join(", "));
                return Err(unknown_name("pass", unknown, names()).with_help(list));
            }
            let base = base.map(|base| Bench::new(base, &simulator, ir, passes)).transpose()?;
            Ok(Arc::new(Pair { new, base }))
        };
        self.known.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(make).clone()
    }
}

impl<'a> Pair<'a> {
    /// The bench whose MIR both can read.
    pub fn oldest(&self) -> &Bench<'a> {
        let release = |bench: &Bench| bench.simulator.choice().release;
        self.base.as_ref().filter(|base| release(base) < release(&self.new)).unwrap_or(&self.new)
    }
}

impl<'a> Bench<'a> {
    fn new(
        llc: &'a dyn Build,
        simulator: &Simulator,
        ir: &str,
        wanted: &[&str],
    ) -> Result<Bench<'a>, Diagnostic> {
        let pipeline = llc.pipeline(simulator, ir)?;
        let is_wanted = |&place: &usize| wanted.is_empty() || wanted.contains(&&*pipeline.passes[place]);
        let checked = (0..pipeline.passes.len()).filter(is_wanted).collect();
        let triple = ir_text::triple(ir).filter(|_| simulator.choice().triple.is_empty());
        // The attributes of what llc gets say what it is to take.
        let simulator = triple.into_iter().fold(simulator.clone(), Simulator::triple).following_attributes();
        Ok(Bench { llc, simulator: simulator.reading(&pipeline.sample), pipeline, checked })
    }

    /// The place of the pass that takes MIR which is `legalized`, and which has its `banks`.
    pub fn place_after(&self, [legalized, banks]: [bool; 2]) -> usize {
        let is_done = |name: &String| match name.replace('-', "") {
            name if banks => name.ends_with("regbankselect") || name.ends_with("regbanklegalize"),
            name => legalized && name == "legalizer",
        };
        1 + self.pipeline.passes.iter().rposition(is_done).unwrap_or(0)
    }

    pub fn steps(&self, subject: &Subject, places: &[usize]) -> Result<Vec<Step>, Diagnostic> {
        self.llc.steps(&self.simulator, &self.pipeline, subject, places)
    }

    /// The function of `document`, which may be ill-typed, and its subtarget.
    pub fn read(
        &self,
        module: &Module,
        document: &Document,
    ) -> Result<(Function, Arc<Subtarget>), Diagnostic> {
        let subtarget = self.simulator.subtarget_for(module, document)?;
        Ok((document.parse_unverified(subtarget.dialect())?, subtarget))
    }
}

/// The documents of `module`, by name.
pub(super) fn by_name(module: &Module) -> HashMap<&str, &Document> {
    module.documents().iter().map(|it| (it.name(), it)).collect()
}
