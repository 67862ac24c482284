//! `gisel asm`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_simulator::{Compiled, Cost, Input, Subtarget};
use gisel_workbench::assemble;
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::context::{Context, Turn};
use crate::files::is_standard_stream;
use crate::io::{Io, Result, Status};
use crate::options::{InputArgs, Jobs, SubtargetArgs};
use crate::print::{self, Paint, counted, json};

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

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let (llc, mut rows) = (cx.llc(&args.input, true)?, Vec::new());
    // For each output: an input that leads to it, its text, and whether all that it holds has gone well.
    let mut outputs = IndexMap::<PathBuf, (PathBuf, String, Status)>::new();
    let sides = cx.sides(&args.subtarget, &args.input)?;
    let status = cx.take_turns(
        &sides,
        &llc,
        args.function.as_deref(),
        io,
        |Turn { path, mut input, title, .. }, io| {
            let (_, text, status) = outputs.entry(cx.files.output_for(Some(path))).or_insert((
                path.to_owned(),
                String::new(),
                Status::Fine,
            ));
            let earlier = std::mem::replace(status, Status::Found);
            Input::settle(std::slice::from_mut(&mut input))?;
            let mut assembly = assemble(&input, &llc)?;
            *status = earlier;
            if let Some(wanted) = &args.function {
                assembly.functions.retain(|it| it.name == *wanted);
                assembly.text = assembly
                    .functions
                    .iter()
                    .flat_map(|it| &it.code)
                    .flat_map(|code| &code.lines)
                    .flat_map(|line| [line, "\n"])
                    .collect();
            }
            text.extend(
                (!title.is_empty() && !assembly.text.is_empty())
                    .then(|| format!("; == {title}\n"))
                    .into_iter()
                    .chain([assembly.text]),
            );
            for function in assembly.functions {
                if let Compiled { name, code: Err(fault) } = &function {
                    *status = io.fail_if(
                        true,
                        format!(
                            "{}: `{name}` has no code: {fault}",
                            if title.is_empty() { &input.name } else { &title }
                        ),
                    );
                }
                rows.push(Row {
                    file: input.name.clone(),
                    subtarget: input.subtarget(&function.name)?,
                    title: title.clone(),
                    function,
                });
            }
            Ok(*status)
        },
    )?;
    if status != Status::Fine && rows.is_empty() {
        return Ok(status);
    }
    let total = Cost::total(rows.iter().flat_map(|row| &row.function.code).map(|code| &code.cost));
    if args.json {
        json::print(json!({ "functions": json::list(&rows, Row::json), "total": json::cost(&total) }), io)?;
    } else if args.counts {
        print_counts(&rows, &total, io)?;
    } else {
        let is_whole = |output: &Path, own| {
            is_standard_stream(output)
                || status == Status::Fine
                || own == Status::Fine && args.output.as_deref() != Some(output)
        };
        for (_, (input, text, _)) in outputs.iter().filter(|(output, result)| is_whole(output, result.2)) {
            cx.files.write(Some(input), &[text], io)?;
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
    let mut table = vec![
        ["function", "instructions"]
            .into_iter()
            .chain(columns().map(|it| it.title))
            .map(|it| paint.bold(it))
            .collect(),
    ];
    for group in rows.chunk_by(|a, b| a.title == b.title) {
        table
            .extend((!group[0].title.is_empty()).then(|| vec![paint.bold(format!("== {}", group[0].title))]));
        for Row { function: Compiled { name, code }, .. } in group {
            table.push(
                code.as_ref()
                    .map_or(vec![name.clone(), "fails".to_owned()], |code| row(name.clone(), &code.cost)),
            );
        }
    }
    table.push(row(
        format!(
            "total of {}",
            counted(rows.iter().filter(|row| row.function.code.is_ok()).count(), "function")
        ),
        total,
    ));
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
