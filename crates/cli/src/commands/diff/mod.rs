//! `gisel diff`.

mod files;
mod machine;
mod queries;
mod view;

use std::path::PathBuf;

use gisel_mir::Diagnostic;
use gisel_simulator::Simulator;
use gisel_workbench::Frame;

use self::view::{Options, View};
use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::query::{self, ACCESS, Access};
use crate::options::{InputArgs, Jobs, SubtargetArgs};
use crate::print::{self, Paint};
use crate::sides::{self, Side};

#[derive(clap::Args)]
#[command(
    after_help = "The two sides are --mcpu A,B, or --llvm 22,23, or one processor without and with --rules."
)]
pub struct Args {
    /// Files of MIR or LLVM IR, or folders; or one query, such as G_ADD s8 [default: the universe of types]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare only these opcodes of the universe
    #[arg(long, value_name = "OPCODES", conflicts_with = "paths")]
    opcode: Vec<String>,
    /// Compare without and with --rules on each processor of --mcpu in turn
    #[arg(long, requires = "rules", conflicts_with = "json")]
    each: bool,
    /// Rules that both sides get, under those of --rules; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    base_rules: Vec<PathBuf>,
    /// Where a probe's values come from and go [default: registers, or with --asm memory]
    #[arg(long, value_parser = query::frame())]
    frame: Option<Frame>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let (words, llc) = (query::words(&args.paths), cx.llc(&args.input, args.options.asm)?);
    let has_files = words.is_none() && !args.paths.is_empty();
    match has_files {
        true => cx.refuse_options(&["frame"], "on files: it is for the probes of queries")?,
        false => cx.refuse_options(&["ignore_attributes"], "without files")?,
    }
    if words.is_none() {
        cx.refuse_options(&ACCESS, "without a query, such as G_LOAD s32 p1")?;
    }
    let SubtargetArgs { rules, .. } = &args.subtarget;
    let choices = SubtargetArgs { rules: [&args.base_rules[..], rules].concat(), ..args.subtarget.clone() };
    let full = match has_files {
        true => cx.sides(&choices, &args.input)?,
        false => sides::listed(&cx.simulator(&choices)?, &choices, &[]),
    };
    let is_overlay = !rules.is_empty() && (args.each || full.len() == 1);
    let rounds: Vec<[Side; 2]> = if is_overlay {
        let names = Vec::from_iter(rules.iter().map(|path| path.to_string_lossy())).join(", ");
        // With the very same target on both sides, only what the overlays reach has to be compared.
        let pair = |after: Side| {
            let simulator =
                rules.iter().fold(after.simulator.clone(), |it, _| it.before_last_overlay().unwrap_or(it));
            [Side { simulator, name: after.name }, Side { name: format!("with {names}"), ..after }]
        };
        full.into_iter().map(pair).collect()
    } else {
        let usage = "name two processors, as in `--mcpu si,vi`, two releases, as in `--llvm 22,23`, or a processor \
                     and an overlay, as in `--mcpu vi --rules my.rules`; `--each` tries an overlay on each of several";
        vec![full.try_into().map_err(|_| Diagnostic::new("diff needs exactly two sides").with_help(usage))?]
    };
    let mut status = Status::Fine;
    for sides in &rounds {
        let before = if sides[0].name.is_empty() { "before" } else { &sides[0].name };
        print::title(if rounds.len() > 1 { before } else { "" }, io)?;
        let names = [before, &sides[1].name];
        let (paint, width) = (Paint::of(io), print::width(args.options.width, io));
        let view =
            View { options: &args.options, jobs: args.jobs, llc: &llc, names, is_overlay, paint, width };
        let mut simulators = sides.each_ref().map(|side| side.simulator.clone());
        status = status.max(if has_files {
            Simulator::on_one_release(&mut simulators);
            files::run(cx, simulators, &view, io)?
        } else {
            let frame = args.frame.unwrap_or(if args.options.asm { Frame::Memory } else { Frame::Registers });
            let query = words.as_deref().map(|words| (words, &args.access));
            queries::run(simulators.each_ref(), query, &args.opcode, (frame, cx.footprints), &view, io)?
        });
    }
    Ok(status)
}
