//! A finding of an audit, as a file that is ready for a bug report.

use std::path::{Path, PathBuf};

use gisel_workbench::audit::{Finding, Reproducer, Symptom};
use gisel_workbench::verification::Report;

use crate::options::SubtargetArgs;
use crate::print::quote;
use crate::verdict::{choices, operand};

pub struct BugReport<'a> {
    pub finding: &'a Finding,
    /// The pass, the harm and the cause.
    pub title: String,
    /// Where its commands expect the file.
    pub path: PathBuf,
    /// The reproducer, and after it in comments how to run it and what goes wrong.
    pub file: String,
}

impl<'a> BugReport<'a> {
    /// The report on one of several findings, whose files go into `folder`.
    pub fn numbered(
        finding: &'a Finding,
        number: usize,
        folder: Option<&Path>,
        args: &SubtargetArgs,
    ) -> Self {
        let name = format!("{number}-{}", finding.pass.replace(|c: char| !c.is_alphanumeric(), "-"));
        let path = folder.unwrap_or("".as_ref()).join(name);
        BugReport::new(
            finding,
            path.with_extension(if finding.reproducer.is_ir { "ll" } else { "mir" }),
            args,
        )
    }

    pub fn new(finding: &'a Finding, path: PathBuf, args: &SubtargetArgs) -> Self {
        let Reproducer { origin, text, command, simulator, passes, output, symptom, .. } =
            &finding.reproducer;
        let known = if finding.known.is_some() { " (known)" } else { "" };
        let title = format!("{}: {}: {}{known}", finding.pass, symptom.harm(), finding.cause);
        let line =
            |words: &[&[String]]| Vec::from_iter(words.concat().iter().map(|word| quote(word))).join(" ");
        let llc = line(&[command, &["-o".to_owned(), "-".to_owned(), operand(&path)]]);
        let own = [
            format!("--llc={}", command.first().map_or("llc", |it| it)),
            format!("--pass={}", passes.join(",")),
        ];
        // The release is that of whichever llc is named.
        let mut choices = choices(args, simulator, true);
        choices.retain(|word| !word.starts_with("--llvm="));
        let gisel = line(&[&["gisel".to_owned(), "audit".to_owned(), operand(&path)], &own, &choices]);

        let mut report = vec![title.clone(), format!("Reduced from {origin}.")];
        report.extend(
            (!finding.reproducer.is_complete).then(|| "More --tries may make it smaller.".to_owned()),
        );
        report.extend(finding.known.iter().map(|reason| format!("known: {reason}")));
        let caution =
            |name| format!("caution: gisel has no model of {name}, and llc may know more of its result");
        report.extend(finding.unmodelled.iter().map(caution));
        report.push(format!("llc: {llc}"));
        report.extend(output.iter().map(|body| format!("gives:\n{body}")));
        report.push(match symptom {
            Symptom::Miscompile(_, verdict) => {
                Report::from(verdict.clone()).to_string().replace('\n', "\n  ")
            }
            Symptom::Breakdown(breakdown) => breakdown.cause.clone(),
        });
        report.push(format!("reproduce: {gisel}"));
        let mark = if finding.reproducer.is_ir { ';' } else { '#' };
        let lines = report.iter().flat_map(|it| it.lines()).filter(|line| !line.trim().is_empty());
        let file =
            lines.fold(text.trim_end().to_owned() + "\n", |file, line| format!("{file}{mark} {line}\n"));
        BugReport { finding, title, path, file }
    }
}
