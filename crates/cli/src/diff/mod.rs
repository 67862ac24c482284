//! `gisel diff`.

mod code;
mod files;
mod machine;
mod queries;
mod view;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use gisel_mir::Diagnostic;
use gisel_workbench::Frame;

use self::view::View;
use crate::input::Reader;
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::query::{self, Access};
use crate::show::{self, Paint};

#[derive(clap::Args)]
#[command(
    after_help = "The two sides are --mcpu A,B, or --llvm 22,23, or one processor without and with --rules."
)]
pub struct Args {
    /// Files of MIR or LLVM IR, or folders; or one query, such as G_ADD s8 [default: the universe of types]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare only these opcodes of the universe
    #[arg(long, value_name = "OPCODES", value_delimiter = ',', conflicts_with = "paths")]
    opcode: Vec<String>,
    /// Compare machine code, which an installed llc makes of each side's MIR
    #[arg(long)]
    asm: bool,
    /// Show the changed MIR or assembly side by side
    #[arg(long, conflicts_with = "json")]
    code: bool,
    /// Compare without and with --rules on each processor of --mcpu in turn
    #[arg(long, requires = "rules", conflicts_with = "json")]
    each: bool,
    /// Rules that both sides get, under those of --rules; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    base_rules: Vec<PathBuf>,
    /// Where a probe's values come from and go [default: registers, or with --asm memory]
    #[arg(long, value_parser = query::frame())]
    frame: Option<Frame>,
    /// Show every change, not only the first few
    #[arg(long)]
    all: bool,
    /// How many characters a line of --code may have [default: the terminal's, or 160]
    #[arg(long, value_name = "N")]
    width: Option<u16>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let is_opcode =
        |path: &PathBuf| !path.exists() && path.to_string_lossy().to_uppercase().starts_with("G_");
    let is_query = args.paths.first().is_some_and(is_opcode);
    if !is_query && args.access.is_given() {
        return Err(Diagnostic::new(
            "--memory, --align and --atomic describe a query, such as G_LOAD s32 p1",
        )
        .into());
    }
    let files = if is_query { Vec::new() } else { crate::files::inputs(&args.paths)? };
    if !files.is_empty() && args.frame.is_some() {
        return Err(Diagnostic::new("--frame is for the probes of queries, not for files").into());
    }
    // Several files keep the threads busy by themselves.
    let jobs = if files.len() > 1 { Jobs { jobs: Some(NonZeroUsize::MIN) } } else { args.jobs };
    let rounds = if args.each {
        args.subtarget.each_subtarget()
    } else {
        vec![(String::new(), args.subtarget.clone())]
    };
    let mut status = Status::Fine;
    for (title, subtarget) in &rounds {
        let [(before, old), (after, new)] = args.sides(subtarget)?;
        let reader = |side: &SubtargetArgs| side.simulator().map(|it| Reader::new(side, jobs.limit(it)));
        let readers = [reader(&old)?, reader(&new)?];
        let view = View {
            args: &args,
            names: [&before, &after],
            paint: Paint::of(io),
            width: show::width(args.width, io),
        };
        if rounds.len() > 1 {
            writeln!(io.stdout, "{}", view.paint.bold(format!("== {title}")))?;
        }
        if files.is_empty() {
            let words: Vec<String> = args.paths.iter().map(|word| word.display().to_string()).collect();
            queries::run(&readers, &words, &view, io)?;
        } else {
            status = status.max(files::run(&readers, &files, &view, io)?);
        }
    }
    Ok(status)
}

impl Args {
    /// The name and the options of each side.
    fn sides(&self, subtarget: &SubtargetArgs) -> Result<[(String, SubtargetArgs); 2]> {
        // Without --mcpu, each function keeps its own processor.
        let ignore_attributes = subtarget.ignore_attributes || subtarget.mcpu.is_some();
        let with = |rules: Vec<PathBuf>| SubtargetArgs { rules, ignore_attributes, ..subtarget.clone() };
        let full = with([&self.base_rules[..], &subtarget.rules].concat());
        let overlays: Vec<_> = subtarget.rules.iter().map(|path| path.to_string_lossy()).collect();
        let mut sides = full.each_subtarget();
        if sides.len() == 2 && full.llvm.len() == 2 {
            sides = full.each_release().collect();
        } else if sides.len() == 1 && !overlays.is_empty() {
            let name = subtarget.mcpu.clone().unwrap_or_else(|| "before".to_owned());
            sides =
                vec![(name, with(self.base_rules.clone())), (format!("with {}", overlays.join(", ")), full)];
        }
        let usage = "name two processors, as in `--mcpu si,vi`, two releases, as in `--llvm 22,23`, or a processor and an overlay, as in `--mcpu vi --rules my.rules`; `--each` tries an overlay on each of several";
        sides.try_into().map_err(|_| Diagnostic::new("diff needs exactly two sides").with_help(usage).into())
    }
}
