//! Verdicts in words.

use std::fmt::Write;
use std::path::Path;

use gisel_simulator::{Choice, Simulator};
use gisel_workbench::verification::{Report, run_options};

use crate::options::SubtargetArgs;
use crate::print::quote;

/// Knows the `gisel run` command for the functions of one file.
pub struct Reproducer {
    pub words: Vec<String>,
}

/// `path` as a word that no command takes for an option.
pub fn operand(path: &Path) -> String {
    let word = path.display().to_string();
    if word.len() > 1 && word.starts_with('-') { format!("./{word}") } else { word }
}

/// The options that repeat the choices of `simulator`, and the files of `args`. Only a command that `runs_passes` takes `-O`.
pub fn choices(args: &SubtargetArgs, simulator: &Simulator, runs_passes: bool) -> Vec<String> {
    let Choice { cpu, release, .. } = simulator.choice();
    let with_two_dashes = |flag: String| if flag.contains('=') { format!("-{flag}") } else { flag };
    let ignores_attributes = simulator.follows_attributes(None) == [false; 2];
    let mut words = Vec::from_iter(args.target.iter().map(|target| format!("--target={}", target.display())));
    words.extend((!cpu.is_empty()).then(|| format!("--mcpu={cpu}")));
    let flags = simulator.llc_flags().into_iter().filter(|flag| runs_passes || !flag.starts_with("-O"));
    words.extend(flags.map(with_two_dashes));
    words.extend(release.map(|release| format!("--llvm={release}")));
    words.extend(args.rules.iter().map(|rules| format!("--rules={}", rules.display())));
    words.extend(ignores_attributes.then(|| "--ignore-attributes".to_owned()));
    words
}

impl Reproducer {
    /// `simulator` has the choices to repeat, and `args` the names of its files.
    pub fn new(file: &Path, legalizes: bool, args: &SubtargetArgs, simulator: &Simulator) -> Reproducer {
        let mut words = vec!["gisel".to_owned(), "run".to_owned(), operand(file)];
        words.extend(legalizes.then(|| "--legalize".to_owned()));
        words.extend(choices(args, simulator, legalizes));
        Reproducer { words }
    }

    /// The verdict on the function `name`, and under it the details of a refutation.
    pub fn describe(&self, name: &str, report: &Report) -> String {
        let mut text = report.to_string();
        if let Some(refutation) = report.verdict.refutation() {
            let inputs = run_options(&refutation.case);
            let words = self.words.iter().map(String::as_str).chain(["--function", name]);
            let command: Vec<String> = words.chain(inputs.iter().map(String::as_str)).map(quote).collect();
            _ = write!(text, "\nreproduce: {}", command.join(" "));
        }
        text.replace('\n', "\n  ")
    }
}
