//! `gisel reduce`.

use std::path::{Path, PathBuf};

use gisel_mir::{Diagnostic, Style, counted};
use gisel_tools::Llc;
use gisel_workbench::audit::{Auditor, Source};
use gisel_workbench::verification::Verifier;
use gisel_workbench::{Reduction, Symptom, reduce};

use crate::bug_report::BugReport;
use crate::context::Context;
use crate::files::is_standard_stream;
use crate::io::{Io, Result, Status};
use crate::options::{InputArgs, SubtargetArgs, items};
use crate::verdict::{Reproducer, operand};
use crate::{print, sides};

#[derive(clap::Args)]
#[command(after_help = "The output is a MIR file. It ends in a comment that is ready for a bug report.")]
pub struct Args {
    /// A file of MIR or LLVM IR, or - for standard input
    #[arg(value_name = "FILE")]
    paths: PathBuf,
    /// The function to shrink [default: the first that fails, loops or is refuted]
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// Shrink it while one of these passes of a real llc goes wrong. Without --rules and --target, --llc alone means any pass
    #[arg(long, value_name = "NAME,...")]
    pass: Vec<String>,
    /// Where to write the result
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// How many smaller functions to try at most
    #[arg(long, value_name = "N", default_value_t = 5000)]
    tries: usize,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let llc = cx.llc(&args.input, true)?;
    let simulates = !args.subtarget.rules.is_empty() || args.subtarget.target.is_some();
    if !args.pass.is_empty() || args.input.llc.is_some() && !simulates {
        return on_llc(args, &llc, cx, io);
    }
    let input = cx.read_one(&args.subtarget, &args.input, &llc)?;
    input.left_out.iter().filter(|_| args.function.is_none()).for_each(|it| io.warn(it.warning(&input.name)));
    let small = reduce(&input, args.function.as_deref(), args.tries, &print::progress_bar(io))?;
    let Reduction { function, ir, simulator, .. } = &small;

    let file = args.file();
    let (before, after) = (counted(small.original_size, "instruction"), function.insts().count());
    let mut report = vec![format!("Reduced `{}` from {before} to {after}.", function.name)];
    report.extend((!small.is_complete).then(|| "More --tries may make it smaller.".to_owned()));
    let mut words = llc.command_line(simulator, ir);
    words.extend(["-run-pass=legalizer", "-o", "-", &operand(file)].map(String::from));
    report.push(format!("llc: {}", Vec::from_iter(words.iter().map(|word| print::quote(word))).join(" ")));
    report.extend((!args.subtarget.rules.is_empty()).then(|| match small.is_built_in_fault {
        true => "The built-in rules have this fault too.".to_owned(),
        false => "This fault needs the rules of --rules, so an unchanged llc will not show it.".to_owned(),
    }));
    report.push(match &small.symptom {
        Symptom::Fails(failure, _) => format!("expected: legal code\nactual: {failure}"),
        Symptom::Refuted(found) => {
            Reproducer::new(file, true, &args.subtarget, simulator).describe(&function.name, found)
        }
    });
    let comments: String =
        report.iter().flat_map(|it| it.lines()).map(|line| format!("# {line}\n")).collect();
    let document = function.print(Style::Brief);
    cx.files.write(None, &[ir, &document, &comments], io)?;
    if !is_standard_stream(&args.output) {
        write!(io.stdout, "{document}{comments}")?;
    }
    Ok(Status::Fine)
}

/// Reduces the first finding of an audit.
fn on_llc(args: &Args, llc: &Llc, cx: &Context, io: &mut Io) -> Result<Status> {
    let (simulator, (name, bytes)) =
        (sides::only(cx.open_sides(&args.subtarget, &args.input)?)?, cx.files.read(cx.only_input()?)?);
    let (passes, progress) = (items(&args.pass), print::progress_bar(io));
    let mut auditor = Auditor::new(llc, Verifier::new(simulator.target()));
    (auditor.passes, auditor.function, auditor.tries, auditor.progress) =
        (&passes, args.function.as_deref(), args.tries, &progress);
    let audit = auditor.files(&[Source { name, bytes, simulator: simulator.clone() }]);
    let Some(finding) = audit.findings.first() else {
        let error = Diagnostic::new("there is nothing to reduce: no pass of llc goes wrong");
        let error = error.with_help("`gisel audit` says which functions it could not check");
        return Err(audit.errors.first().cloned().unwrap_or(error).into());
    };
    let report = BugReport::new(finding, args.file().to_owned(), &args.subtarget);
    cx.files.write(None, &[&report.file], io)?;
    if !is_standard_stream(&args.output) {
        write!(io.stdout, "{}", report.file)?;
    }
    Ok(Status::Fine)
}

impl Args {
    /// What the commands in the report call the result.
    fn file(&self) -> &Path {
        if is_standard_stream(&self.output) { "reduced.mir".as_ref() } else { &self.output }
    }
}
