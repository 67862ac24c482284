//! `gisel asm`.

use std::path::PathBuf;
use std::sync::Arc;

use gisel_mir::counted;
use gisel_simulator::{Assembly, Compiled, Cost, Input, Subtarget};
use gisel_workbench::assemble;
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::context::{Context, Turn};
use crate::files::is_standard_stream;
use crate::io::{Io, Result, Status};
use crate::options::{InputArgs, Jobs, SubtargetArgs};
use crate::print::{self, Paint, json};

#[derive(clap::Args)]
#[command(after_help = "--mcpu takes a list. An installed llc does all but the legalization.")]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Where to write the assembly; for a folder of inputs a folder, unless its name ends in .s. A file is replaced only if all goes well
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["counts", "json"])]
    output: Option<PathBuf>,
    /// Show only this function, without directives and comments
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// Print each function's instructions, bytes, registers and scratch, in place of the assembly
    #[arg(long)]
    counts: bool,
    /// Print those as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
    #[command(flatten)]
    input: InputArgs,
}

/// A function, and the file and subtarget that it comes from.
struct Row {
    file: String,
    subtarget: Arc<Subtarget>,
    title: String,
    function: Compiled,
}

/// The text for one output, which several inputs may share.
#[derive(Default)]
struct Listing {
    /// One of those inputs.
    input: PathBuf,
    text: String,
    has_failure: bool,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let (llc, sides) = (cx.llc(&args.input, true)?, cx.sides(&args.subtarget, &args.input)?);
    let (mut rows, mut listings) = (Vec::new(), IndexMap::<PathBuf, Listing>::new());
    let status = cx.take_turns(&sides, &llc, io, |Turn { path, mut input, title, .. }, io| {
        Input::settle(std::slice::from_mut(&mut input))?;
        let Assembly { mut text, mut functions } = assemble(&input, &llc)?;
        if let Some(wanted) = &args.function {
            functions.retain(|it| it.name == *wanted);
            let lines = functions.iter().flat_map(|it| &it.code).flat_map(|code| &code.lines);
            text = lines.flat_map(|line| [line, "\n"]).collect();
        }
        if !title.is_empty() && !text.is_empty() {
            text.insert_str(0, &format!("; == {title}\n"));
        }
        let (place, mut status) = (if title.is_empty() { &input.name } else { &title }, Status::Fine);
        if functions.is_empty() && input.left_out.iter().any(|it| !it.is_unused) {
            status = io.fail_if(true, format!("{place}: llc has removed every function"));
        }
        for function in functions {
            if let Compiled { name, code: Err(fault) } = &function {
                status = io.fail_if(true, format!("{place}: `{name}` has no code: {fault}"));
            }
            let subtarget = input.subtarget(&function.name)?;
            rows.push(Row { file: input.name.clone(), subtarget, title: title.clone(), function });
        }
        let listing = listings.entry(cx.files.output_for(Some(path))).or_default();
        listing.input = path.to_owned();
        listing.text += &text;
        listing.has_failure |= status != Status::Fine;
        Ok(status)
    })?;
    if status != Status::Fine && rows.is_empty() {
        return Ok(status);
    }
    let total = Cost::total(rows.iter().flat_map(|row| &row.function.code).map(|code| &code.cost));
    if args.json {
        json::print(json!({ "functions": json::list(&rows, Row::json), "total": json::cost(&total) }), io)?;
    } else if args.counts {
        print_counts(&rows, &total, io)?;
    } else {
        for (output, Listing { input, text, has_failure }) in &listings {
            // In an output folder, each file depends on its own input alone.
            let stands_alone = args.output.as_ref() != Some(output) && sides.len() == 1;
            if is_standard_stream(output) || status == Status::Fine || stands_alone && !has_failure {
                cx.files.write(Some(input), &[text], io)?;
            }
        }
    }
    Ok(status)
}

fn print_counts(rows: &[Row], total: &Cost, io: &mut Io) -> Result<()> {
    let (paint, columns) = (Paint::of(io), || total.figures.iter().map(|&(column, _)| column));
    let row = |title: String, cost: &Cost| {
        let figures = columns().map(|column| cost.figure(column).map_or("?".to_owned(), |it| it.to_string()));
        [title, cost.instructions.to_string()].into_iter().chain(figures).collect::<Vec<_>>()
    };
    let heading = ["function", "instructions"].into_iter().chain(columns().map(|it| it.title));
    let mut table = vec![heading.map(|it| paint.bold(it)).collect()];
    for group in rows.chunk_by(|a, b| a.title == b.title) {
        let title = &group[0].title;
        table.extend((!title.is_empty()).then(|| vec![paint.bold(format!("== {title}"))]));
        table.extend(group.iter().map(|Row { function, .. }| match &function.code {
            Ok(code) => row(function.name.clone(), &code.cost),
            Err(_) => vec![function.name.clone(), "fails".to_owned()],
        }));
    }
    let compiled = rows.iter().filter(|row| row.function.code.is_ok()).count();
    table.push(row(format!("total of {}", counted(compiled, "function")), total));
    print::table(io.stdout, &table, 1..usize::MAX)?;
    print::simulated(rows.iter().map(|row| &row.subtarget), io)
}

impl Row {
    fn json(&self) -> Value {
        let Compiled { name, code } = &self.function;
        json!({
            "file": self.file,
            "processor": self.subtarget.processor(),
            "release": self.subtarget.table().release(),
            "name": name,
            "cost": code.as_ref().ok().map(|code| json::cost(&code.cost)),
            "failure": code.as_ref().err().map(json::fault),
        })
    }
}
