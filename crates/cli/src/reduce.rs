//! `gisel reduce`.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use gisel_legalizer::FailureKind;
use gisel_mir::{Diagnostic, Document, Function, Module, Opcode, Style};
use gisel_simulator::{Simulator, Subtarget, Unlegalized};
use gisel_workbench::verification::{Report, Verdict, Verifier};
use gisel_workbench::{Listing, Shrinker};

use crate::input::{Input, Reader};
use crate::io::{Io, Result, Status};
use crate::llc::Llc;
use crate::options::SubtargetArgs;
use crate::show::{self, counted};
use crate::verify::Reproducer;

#[derive(clap::Args)]
#[command(after_help = "The output is a MIR file. It ends in a comment that is ready for a bug report.")]
pub struct Args {
    /// A file of MIR or LLVM IR, or - for standard input
    file: PathBuf,
    /// The function to shrink [default: the first that fails, loops or is refuted]
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Where to write the result
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// How many smaller functions to try at most
    #[arg(long, value_name = "N", default_value_t = 5000)]
    tries: usize,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

/// What is wrong with a function.
enum Symptom {
    Fails(Unlegalized, Opcode),
    Refuted(Report),
}

/// What a function needs around it to show its symptom.
struct Setting {
    /// The document of the IR module, or nothing.
    ir: String,
    args: SubtargetArgs,
    simulator: Simulator,
    name: String,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let Input { module, simulator, .. } =
        Reader::new(&args.subtarget, args.subtarget.simulator()?).open(&args.file, io)?;
    let simulator = simulator.reading(&module);
    simulator.check_choice(&module)?;
    let (document, subtarget, function, symptom) = find(&module, &simulator, args.function.as_deref(), io)?;
    let whole = Listing::read(&function.print(Style::Full));
    let shows =
        |setting: &Setting, listing: &Listing| setting.symptom(listing).filter(|it| it.is_like(&symptom));
    let starts = settings(&module, document, &subtarget, &args.subtarget)?.into_iter().map(|setting| {
        let listing = if setting.ir.is_empty() { whole.without_ir() } else { whole.clone() };
        (setting, listing)
    });
    let mut starts = starts.filter(|(setting, listing)| shows(setting, listing).is_some());
    let Some((mut setting, start)) = starts.next() else {
        return Err(document
            .error("this function cannot be cut down: its fault depends on its header")
            .into());
    };

    let (mut shrinker, progress, mut tries) = (Shrinker::new(&subtarget), show::progress_bar(io), 0);
    shrinker.budget = args.tries;
    let Ok((mut small, is_complete)) = shrinker.shrink(start, |batch| {
        tries += batch.len();
        progress(tries, args.tries);
        Ok::<_, Infallible>(batch.iter().position(|listing| shows(&setting, listing).is_some()))
    });
    drop(progress);
    // What tied the function to its IR module may be gone by now.
    let (bare, simpler) = (small.without_ir(), settings(&module, document, &subtarget, &args.subtarget)?);
    if let Some(simpler) = simpler.into_iter().find(|it| it.ir.is_empty() && shows(it, &bare).is_some()) {
        (setting, small) = (simpler, bare);
    }

    let file = if args.output.as_os_str() == "-" { "reduced.mir".as_ref() } else { args.output.as_path() };
    let (before, after) = (counted(whole.instructions(), "instruction"), small.instructions());
    let mut report = vec![format!("Reduced `{}` from {before} to {after}.", document.name())];
    report.extend((!is_complete).then(|| "More --tries may make it smaller.".to_owned()));
    report.extend(setting.report(&small, file, &subtarget));
    let comments: String =
        report.iter().flat_map(|it| it.lines()).map(|line| format!("# {line}\n")).collect();
    io.write(&args.output, |out| write!(out, "{}{}{comments}", setting.ir, small.document(&setting.name)))?;
    if args.output.as_os_str() != "-" {
        write!(io.stdout, "{}{comments}", small.document(&setting.name))?;
    }
    Ok(Status::Fine)
}

/// The function called `name`, or the first that has a symptom.
fn find<'m>(
    module: &'m Module,
    simulator: &Simulator,
    name: Option<&str>,
    io: &mut Io,
) -> Result<(&'m Document, Arc<Subtarget>, Function, Symptom)> {
    let chosen = name.map(|name| crate::run::choose(module, Some(name))).transpose()?;
    for document in chosen.map_or(module.documents(), std::slice::from_ref) {
        let subtarget = simulator.subtarget_for(module, document)?;
        match document.parse(subtarget.dialect()) {
            Err(error) if error.is_unsupported() => io.warn(error),
            Err(error) => return Err(error.into()),
            Ok(function) => {
                if let Some(symptom) = Symptom::of(&function, &subtarget, simulator) {
                    return Ok((document, subtarget, function, symptom));
                }
            }
        }
    }
    let subject = name.map_or("no function".to_owned(), |name| format!("no function called `{name}`"));
    let error = Diagnostic::new(format!("there is nothing to reduce: {subject} fails, loops or is refuted"));
    Err(error.with_help("`gisel verify` says which functions it could not check").into())
}

/// The settings to try, the simplest first: options in place of the IR module, then the module itself.
fn settings(
    module: &Module,
    document: &Document,
    subtarget: &Subtarget,
    args: &SubtargetArgs,
) -> Result<Vec<Setting>> {
    let attribute = |key| document.ir().filter(|_| !args.ignore_attributes)?.attribute(key).map(String::from);
    let own = SubtargetArgs { llvm: Vec::from_iter(subtarget.table().release()), ..args.clone() };
    let bare = SubtargetArgs {
        mcpu: attribute("target-cpu").or(args.mcpu.clone()),
        mtriple: args.mtriple.clone().or(module.ir().triple().map(String::from)),
        ignore_attributes: false,
        ..own.clone()
    };
    let features = attribute("target-features").into_iter().chain(args.mattr.clone()).collect();
    let with_features = SubtargetArgs { mattr: features, ..bare.clone() };
    let setting = |(ir, args): (&str, SubtargetArgs)| {
        Ok(Setting {
            ir: ir.to_owned(),
            simulator: args.simulator()?,
            args,
            name: document.name().to_owned(),
        })
    };
    [("", bare), ("", with_features), (module.ir().text(), own)].into_iter().map(setting).collect()
}

impl Symptom {
    fn of(function: &Function, subtarget: &Subtarget, simulator: &Simulator) -> Option<Symptom> {
        if let Err(failure) = subtarget.legalize(&mut function.clone()) {
            let words = Unlegalized::new(&failure, function, subtarget.table());
            return Some(Symptom::Fails(words, failure.query().opcode));
        }
        let report = Verifier::new(simulator.target()).verify(function, subtarget).ok()?;
        matches!(report.verdict, Verdict::Refuted(_)).then_some(Symptom::Refuted(report))
    }

    /// Whether this is the fault of `original`, and not another that an edit has led to.
    fn is_like(&self, original: &Symptom) -> bool {
        let culprit =
            |report: &Report| report.blame.as_ref().map(|it| (it.opcode, it.rule.clone(), it.expansion));
        match (self, original) {
            (Symptom::Fails(a, first), Symptom::Fails(b, second)) => {
                a.kind == b.kind && (first == second || a.kind == FailureKind::Cycle)
            }
            (Symptom::Refuted(a), Symptom::Refuted(b)) => b.blame.is_none() || culprit(a) == culprit(b),
            _ => false,
        }
    }
}

impl Setting {
    fn symptom(&self, listing: &Listing) -> Option<Symptom> {
        let module = Module::split("reduced.mir", self.ir.clone() + &listing.document(&self.name)).ok()?;
        let document = module.documents().first()?;
        let subtarget = self.simulator.subtarget_for(&module, document).ok()?;
        Symptom::of(&document.parse(subtarget.dialect()).ok()?, &subtarget, &self.simulator)
    }

    /// The paragraphs of the bug report on `listing`, which is saved as `file`.
    fn report(&self, listing: &Listing, file: &std::path::Path, subtarget: &Subtarget) -> Vec<String> {
        let llc = Llc::find(&self.args, &self.simulator).map_or_else(
            |_| Llc::assumed(&self.args, &self.simulator, subtarget.table().release()).command(&self.ir),
            |llc| llc.command(&self.ir),
        );
        let tail = ["-run-pass=legalizer", "-o", "-", &file.display().to_string()].map(String::from);
        let words: Vec<String> = llc.iter().chain(&tail).map(|word| show::quote(word)).collect();
        let mut report = vec![format!("llc: {}", words.join(" "))];
        if !self.args.rules.is_empty() {
            let args = SubtargetArgs { rules: Vec::new(), ..self.args.clone() };
            let plain = args.simulator().map(|simulator| Setting {
                ir: self.ir.clone(),
                args,
                simulator,
                name: self.name.clone(),
            });
            let (own, built_in) = (self.symptom(listing), plain.ok().and_then(|it| it.symptom(listing)));
            report.push(match own.zip(built_in).is_some_and(|(own, built_in)| built_in.is_like(&own)) {
                true => "The built-in rules have this fault too.".to_owned(),
                false => {
                    "This fault needs the rules of --rules, so an unchanged llc will not show it.".to_owned()
                }
            });
        }
        report.extend(self.symptom(listing).map(|symptom| match symptom {
            Symptom::Fails(failure, _) => format!("expected: legal code\nactual: {failure}"),
            Symptom::Refuted(found) => {
                Reproducer::new(file, true, &self.args).describe(&self.name, &Ok(found))
            }
        }));
        report
    }
}
