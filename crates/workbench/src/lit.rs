//! Runs the RUN lines of a test, and blesses it where that is safe.

use std::collections::BTreeSet;

use gisel_filecheck::{Host, RunLine, Script, Source};
use gisel_mir::Diagnostic;
use rayon::prelude::*;

use crate::bless;

/// One test, and which of its lines to run.
pub struct Test<'a> {
    /// Its path, for `%s`.
    pub name: &'a str,
    /// What `%t` stands for.
    pub temporary: &'a str,
    /// The programs that its lines may call.
    pub tools: &'a [&'a str],
    /// What runs those.
    pub host: &'a (dyn Host + Sync),
    /// Only the lines that check one of these run. With none, all do.
    pub prefixes: BTreeSet<&'a str>,
    /// The lines that call this program do not run.
    pub skipped_tool: Option<&'a str>,
}

/// What became of the lines of a test.
#[derive(Default)]
pub struct Outcome {
    /// How many passed.
    pub passed: usize,
    /// How many did not run.
    pub skipped: usize,
    /// Why each of the others failed.
    pub problems: Vec<Problem>,
    /// The directives that no RUN line checks, and lit's conditions, which are not evaluated.
    pub warnings: Vec<Diagnostic>,
    /// The prefixes that its lines check.
    pub prefixes: Vec<String>,
}

/// Why a test does not pass.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// A line fails, or is malformed.
    #[error(transparent)]
    Test(#[from] gisel_filecheck::Error),
    /// The file cannot be read or blessed.
    #[error(transparent)]
    File(#[from] Diagnostic),
}

impl Test<'_> {
    /// Runs the lines of `text`, in parallel unless they share `%t`.
    pub fn run(&self, text: &str) -> Result<Outcome, Problem> {
        let script = self.script(text)?;
        let lines = self.select(&script, self.prefixes.clone());
        let (in_order, independent): (Vec<&RunLine>, Vec<_>) =
            lines.iter().partition(|line| line.uses_temporary());
        let mut errors: Vec<_> =
            independent.par_iter().filter_map(|line| line.run(self.host).err()).collect();
        errors.extend(in_order.iter().filter_map(|line| line.run(self.host).err()));
        let warning = |(at, cause)| Diagnostic::at(self.name, text, at, cause);
        Ok(Outcome {
            passed: lines.len() - errors.len(),
            skipped: script.lines().len() - lines.len(),
            problems: errors.into_iter().map(Problem::from).collect(),
            warnings: script.warnings().into_iter().map(warning).collect(),
            prefixes: script.prefixes().into_iter().map(str::to_owned).collect(),
        })
    }

    /// The new text, unless a line that prints MIR would still fail with it, or another that passes would not.
    pub fn blessed(&self, text: &str) -> Result<Option<String>, Problem> {
        let script = self.script(text)?;
        // Directives that serve several lines can only be rewritten for all of them.
        let mut wanted = self.prefixes.clone();
        for _ in script.lines().iter().filter(|_| !self.prefixes.is_empty()) {
            wanted.extend(self.select(&script, wanted.clone()).into_iter().flat_map(RunLine::prefixes));
        }
        let (mut runs, mut must_pass, mut assembly) = (Vec::new(), Vec::new(), None);
        for line in self.select(&script, wanted.clone()) {
            let output = line.checked_text(self.host)?.and_then(|it| bless::Run::read_output(&it));
            let passes = line.run(self.host).is_ok();
            must_pass.push(passes || output.is_some());
            assembly = assembly.or(Some(line).filter(|line| output.is_some() && asks_for_assembly(line)));
            runs.extend(output.map(|output| bless::Run {
                prefixes: line.prefixes(),
                matches_full_lines: line.matches_full_lines(),
                output,
                passes,
            }));
        }
        let all_pass = runs.iter().all(|run| run.passes);
        let blessed = if assembly.is_some() || runs.is_empty() {
            text.to_owned()
        } else {
            bless::rewrite(self.name, text, &runs)?
        };
        if let Some(line) = assembly.filter(|_| !all_pass) {
            let cause = format!(
                "cannot bless {}: this RUN line asks llc for assembly, and gisel gives MIR: {}",
                self.name,
                line.text()
            );
            return Err(Diagnostic::new(cause).with_help("for MIR, give llc `-run-pass=legalizer`").into());
        }
        if blessed == text {
            return Ok(all_pass.then_some(blessed));
        }
        let script = self.script(&blessed)?;
        let mut lines = self.select(&script, wanted).into_iter().zip(must_pass);
        let holds = lines.all(|(line, must)| line.run(self.host).is_ok() || !must);
        Ok(holds.then(|| blessed.clone()))
    }

    fn script<'a>(&'a self, text: &'a str) -> Result<Script<'a>, gisel_filecheck::Error> {
        Script::parse(Source::new(self.name, text), self.tools, self.temporary)
    }

    /// The lines that check one of `prefixes`, and those that may prepare their files. With no
    /// prefixes, all.
    fn select<'a>(&self, script: &'a Script<'a>, prefixes: BTreeSet<&str>) -> Vec<&'a RunLine<'a>> {
        let is_wanted =
            |line: &RunLine| prefixes.is_empty() || line.prefixes().iter().any(|p| prefixes.contains(p));
        let can_run = |line: &RunLine| line.tools().all(|(name, _)| Some(name) != self.skipped_tool);
        let in_order = || script.lines().iter().filter(|line| line.uses_temporary());
        let runs_in_order = in_order().any(is_wanted) && in_order().all(can_run);
        let is_selected = |line: &&RunLine| {
            if line.uses_temporary() { runs_in_order } else { is_wanted(line) && can_run(line) }
        };
        script.lines().iter().filter(is_selected).collect()
    }
}

fn asks_for_assembly(line: &RunLine) -> bool {
    let stops = |arg: &String| {
        ["run-pass", "stop-"].iter().any(|option| arg.trim_start_matches('-').starts_with(option))
    };
    line.tools().any(|(name, args)| name.starts_with("llc") && !args.iter().any(stops))
}
