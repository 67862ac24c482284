//! `gisel explain`.

mod json;
mod tree;
mod view;

use std::path::PathBuf;

use gisel_simulator::Job;
use gisel_workbench::explain;
use serde_json::json;

use self::view::View;
use crate::context::{Context, Turn};
use crate::io::{Io, Result, Status};
use crate::options::{InputArgs, Jobs, SubtargetArgs};
use crate::print::{self, Paint};

#[derive(clap::Args)]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Explain only this function
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// Also say why each earlier rule did not match
    #[arg(long)]
    why: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let (sides, llc) = (cx.sides(&args.subtarget, &args.input)?, cx.llc(&args.input, false)?);
    let (paint, mut functions) = (Paint::of(io), Vec::new());
    let is_wanted = |name: &str| args.function.as_deref().is_none_or(|wanted| wanted == name);
    // A function's explanation as JSON or as text, and whether it fails.
    let explain_one = |mut job: Job| {
        let (trees, failure) = explain(&mut job);
        let failure = failure.map(|failure| job.describe(&failure));
        let (view, name) = (View { subtarget: job.subtarget, why: args.why, paint }, &job.function.name);
        let json = args.json.then(|| json::function(&view, name, &trees, failure.as_ref()));
        (json, (!args.json).then(|| tree::function(&view, name, &trees, failure.as_ref())), failure.is_some())
    };
    let status = cx.take_turns(&sides, &llc, io, |Turn { input, title, .. }, io| {
        input.untranslated().filter(|it| is_wanted(&it.name)).for_each(|it| io.warn(it.warning(&input.name)));
        let work = |job: Job| is_wanted(job.document.name()).then(|| explain_one(job));
        let results = input.simulator.map_each_function(&input.module, work)?;
        let all_are_untranslated = results.is_empty() && input.untranslated().count() > 0;
        let (mut status, mut texts) = (io.fail_if(all_are_untranslated, "nothing was explained"), Vec::new());
        for (document, result) in input.module.documents().iter().zip(results) {
            match result {
                Ok(Some((json, text, fails))) => {
                    functions.extend(json);
                    texts.extend(text);
                    status = status.max(Status::found_if(fails));
                }
                Err(error) if is_wanted(document.name()) => status = status.max(io.report_unread(error)),
                _ => {}
            }
        }
        print::title(if texts.is_empty() { "" } else { &title }, io)?;
        Ok(write!(io.stdout, "{}", texts.join("\n")).map(|()| status)?)
    })?;
    if args.json && (status != Status::BadInput || !functions.is_empty()) {
        print::json::print(json!({ "functions": functions }), io)?;
    }
    Ok(status)
}
