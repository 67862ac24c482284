//! Verdicts in words.

use std::fmt::{self, Write};
use std::path::Path;

use gisel_workbench::verification::{Mismatch, Report, Verdict};

use super::Outcome;
use crate::options::SubtargetArgs;
use crate::run::values;
use crate::show::quote;

/// How many functions got each verdict.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    proved: usize,
    tested: usize,
    refuted: usize,
    overpromised: usize,
    unchecked: usize,
    /// Those of the tested ones that were to be tested exhaustively, and were not.
    incomplete: usize,
    /// Those of the unchecked ones that have no legalized form.
    unlegalized: usize,
    /// The probes and clauses that a sweep had to leave out.
    pub left_out: usize,
}

impl Tally {
    pub fn count(&mut self, outcome: &Outcome) {
        self.unlegalized += usize::from(outcome.is_err());
        self.incomplete += usize::from(
            matches!(outcome, Ok(Report { verdict: Verdict::Tested(it), .. }) if it.not_exhaustive.is_some()),
        );
        *match outcome.as_ref().map(|report| &report.verdict) {
            Ok(Verdict::Proved) => &mut self.proved,
            Ok(Verdict::Tested(_)) => &mut self.tested,
            Ok(Verdict::Refuted(_)) => &mut self.refuted,
            Ok(Verdict::Overpromised(_)) => &mut self.overpromised,
            _ => &mut self.unchecked,
        } += 1;
    }

    pub fn passes(&self, strict: bool) -> bool {
        let is_partial =
            self.unchecked + self.incomplete + self.left_out > 0 || self.proved + self.tested == 0;
        self.refuted + self.overpromised == 0 && !(strict && is_partial)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { proved, tested, refuted, overpromised, unchecked, unlegalized, .. } = *self;
        write!(f, "{proved} proved, {tested} tested, {refuted} refuted, {unchecked} unchecked")?;
        if unlegalized > 0 {
            write!(f, " ({unlegalized} not legalized)")?;
        }
        if overpromised > 0 { write!(f, ", {overpromised} overpromised") } else { Ok(()) }
    }
}

/// Knows the `gisel run` command for the candidates of one file.
pub struct Reproducer {
    words: Vec<String>,
}

impl Reproducer {
    pub fn new(file: &Path, legalizes: bool, subtarget: &SubtargetArgs) -> Reproducer {
        let start = ["gisel".to_owned(), "run".to_owned(), file.display().to_string()];
        let legalize = legalizes.then(|| "--legalize".to_owned());
        Reproducer { words: start.into_iter().chain(legalize).chain(subtarget.words()).collect() }
    }

    /// The verdict on the function `name`, and under it the details of a refutation.
    pub fn describe(&self, name: &str, outcome: &Outcome) -> String {
        let report = match outcome {
            Ok(report) => report,
            Err(reason) => return format!("unchecked: {reason}"),
        };
        let mut text = report.verdict.to_string();
        if let Some(refutation) = report.verdict.refutation() {
            let is_ill_formed = matches!(refutation.mismatch, Mismatch::Invalid(_));
            let inputs = values::words(&refutation.case);
            let words = self.words.iter().map(String::as_str).chain(["--function", name]);
            let command: Vec<String> = words.chain(inputs.iter().map(String::as_str)).map(quote).collect();
            let given: String = inputs.as_chunks().0.iter().map(describe_input).collect();
            let rest = if given.is_empty() { "all zero" } else { "all else zero" };
            refutation.example.iter().for_each(|example| _ = write!(text, ": {example}"));
            if !is_ill_formed {
                _ = write!(text, "\ninputs: {given}{rest}");
            }
            _ = write!(text, "\n{}", refutation.mismatch);
            report.blame.iter().for_each(|blame| _ = write!(text, "\n{blame}"));
            _ = write!(text, "\nreproduce: {}", command.join(" "));
        }
        text.replace('\n', "\n  ")
    }
}

fn describe_input([option, value]: &[String; 2]) -> String {
    match option.as_str() {
        "--reg" => format!("${}, ", value.replacen('=', " = ", 1)),
        "--undef" if value == "0" => String::new(),
        "--estimates" => format!("the hardware's estimates {value}, "),
        "--exploit" => format!("{value} taken at its word, "),
        "--undef" => format!("undefined bits {value}, "),
        _ => format!("{} {}, ", option.trim_start_matches('-'), value.replacen('=', " = ", 1)),
    }
}
