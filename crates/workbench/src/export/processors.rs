//! The processors that an export is right for. The table of each generation may define a name in its own way.

use std::sync::Arc;

use gisel_simulator::{Simulator, Subtarget};
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::cpp::layout::lay_out;
use super::cpp::syntax::comment;
use super::test::Candidate;

#[derive(Default)]
pub struct Processors {
    /// The names of each that it is right for, and a number for its table.
    fitting: Vec<(Vec<&'static str>, usize)>,
    others: Vec<&'static str>,
    /// Whether it is right where no processor is named.
    fits_default: bool,
}

impl Processors {
    /// Tries all that go with the triple and the features of `chosen`. `is_same` tells whether the export is the same.
    pub fn new(
        chosen: &Subtarget,
        is_whole: bool,
        is_same: impl Fn(&Subtarget, &Catalog<'_>) -> bool,
    ) -> Processors {
        let mut tables = FxHashMap::<Vec<String>, (bool, usize)>::default();
        let mut judge = |cpu: &str| {
            let subtarget = chosen.simulator().clone().cpu(cpu).subtarget().ok()?;
            let declarations = subtarget.table().declarations();
            let catalog = Catalog::new(subtarget.table(), &declarations, is_whole);
            // Processors agree if they read the same files, and have the same routines.
            let routines = subtarget.table().convention().own_routines.iter().map(|it| &*it.name);
            let table = catalog.llvms_files.iter().chain(&catalog.files).copied().chain(routines);
            let number = tables.len();
            Some(
                *tables
                    .entry(table.map(str::to_owned).collect())
                    .or_insert_with(|| (is_same(&subtarget, &catalog), number)),
            )
        };
        let mut processors =
            Processors { fits_default: judge("").is_some_and(|it| it.0), ..Processors::default() };
        for names in chosen.table().processors().iter().map(|it| &it.names) {
            match names.first().and_then(|name| judge(name)) {
                Some((true, table)) => processors.fitting.push((names.clone(), table)),
                Some(_) => processors.others.extend(names),
                None => {}
            }
        }
        processors
    }

    /// The names for which it is right, unless it is so for all. The empty one stands for the default.
    pub fn limit(&self) -> Option<Vec<&str>> {
        (!self.others.is_empty()).then(|| self.names().chain(self.fits_default.then_some("")).collect())
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fitting.iter().flat_map(|it| &it.0).copied()
    }

    /// The comment that tells that limit.
    pub fn note(&self) -> String {
        let (limit, names) = match Vec::from_iter(self.names()) {
            _ if self.others.is_empty() => return String::new(),
            names if names.len() <= self.others.len() => ("right only for", names),
            _ => ("not right for", self.others.clone()),
        };
        let text = format!("The tables of the processors differ, so it is {limit}: {}.", names.join(", "));
        lay_out(&format!("//\n{}", comment("//", &text)))
    }

    /// The subtargets on which a test is worth running: one for each table and each state of the `tested` features.
    /// Where all processors have one table, those features are switched instead.
    pub fn candidates(&self, chosen: &Arc<Subtarget>, tested: &[&str]) -> Vec<Candidate> {
        let simulator = chosen.simulator();
        let table_of = |cpu: &str| self.fitting.iter().find(|it| it.0.contains(&cpu)).map(|it| it.1);
        let has_tables = self.fitting.iter().any(|it| it.1 != self.fitting[0].1) || !self.others.is_empty();
        let others: Vec<Simulator> = if has_tables {
            // A generic processor has a generation's table, and few of its features.
            let leaders = self.fitting.iter().map(|it| it.0[0]).filter(|name| !name.starts_with("generic"));
            let usual = simulator
                .target()
                .info
                .default_processors
                .iter()
                .copied()
                .filter(|cpu| table_of(cpu).is_some());
            usual.chain(leaders).map(|cpu| simulator.clone().cpu(cpu)).collect()
        } else {
            let switch =
                |name: &&str| format!("{}{name}", if chosen.table().has_feature(name) { '-' } else { '+' });
            tested.iter().map(|name| simulator.clone().features(&switch(name))).collect()
        };
        let first = (!has_tables || !simulator.choice().cpu.is_empty()).then(|| chosen.clone());
        let (mut seen, mut states) = (FxHashSet::default(), FxHashSet::default());
        let candidate = |subtarget: Arc<Subtarget>| {
            let state = Vec::from_iter(tested.iter().map(|name| subtarget.table().has_feature(name)));
            let is_new = seen.insert((table_of(subtarget.processor()), state.clone()));
            is_new.then(|| Candidate { subtarget, is_leading: states.insert(state) })
        };
        first
            .into_iter()
            .chain(others.iter().filter_map(|it| it.subtarget().ok()))
            .filter_map(candidate)
            .collect()
    }
}
