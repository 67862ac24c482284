//! `gisel asm`.

use std::path::PathBuf;

use gisel_mir::Diagnostic;
use gisel_rules::unknown_name;
use serde::Serialize;

use crate::compile::{Unit, in_file};
use crate::input::take_turns;
use crate::io::{Io, Result, Status};
use crate::json::{self, FaultJson};
use crate::llc::{Compiled, Cost};
use crate::options::{Jobs, SubtargetArgs};
use crate::show::{self, Paint, counted};

#[derive(clap::Args)]
#[command(after_help = "--mcpu takes a list. An installed llc does all but the legalization.")]
pub struct Args {
    /// Files of MIR or LLVM IR, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Where to write the assembly. A file is replaced only if all goes well
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["counts", "json"])]
    output: Option<PathBuf>,
    /// Show only this function, without directives and comments
    #[arg(short, long, value_name = "NAME")]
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
}

/// A function, and the file and subtarget that it comes from.
struct Row {
    file: String,
    processor: Option<String>,
    title: String,
    function: Compiled,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (mut rows, mut names, mut text) = (Vec::new(), Vec::new(), String::new());
    let simulator = |it: &SubtargetArgs| Ok(args.jobs.limit(it.simulator()?));
    let mut status = take_turns(&args.paths, &args.subtarget, simulator, io, |turn, io| {
        let source = io.read_source(turn.path)?;
        let file = source.name.clone();
        let unit = Unit::of_file(&turn.reader.read(source)?)?;
        let mut assembly = unit.assemble(turn.reader).map_err(|error| in_file(&file, error))?;
        names.extend(assembly.functions.iter().map(|it| it.name.clone()));
        assembly.functions.retain(|it| args.function.as_ref().is_none_or(|wanted| *wanted == it.name));
        if args.function.is_some() {
            let lines = assembly.functions.iter().flat_map(|it| &it.code).flat_map(|code| &code.lines);
            assembly.text = lines.flat_map(|line| [line, "\n"]).collect();
        }
        if !turn.title.is_empty() && !assembly.text.is_empty() {
            text += &format!("; == {}\n", turn.title);
        }
        text += &assembly.text;
        let (processor, title) = (&turn.args.mcpu, &turn.title);
        let row = |function| Row {
            file: file.clone(),
            processor: processor.clone(),
            title: title.clone(),
            function,
        };
        rows.extend(assembly.functions.into_iter().map(row));
        Ok(Status::Fine)
    })?;
    if status != Status::Fine && rows.is_empty() {
        return Ok(status);
    }
    if let Some(wanted) = args.function.as_deref().filter(|_| rows.is_empty()) {
        return Err(unknown_name("function", wanted, names.iter().map(String::as_str)).into());
    }
    for Row { title, file, function: Compiled { name, code }, .. } in &rows {
        if let Err(fault) = code {
            let place = if title.is_empty() { file } else { title };
            io.report(Diagnostic::new(format!("{place}: `{name}` has no code: {fault}")).into());
            status = status.max(Status::Found);
        }
    }
    match &args.output {
        _ if args.json => {
            json::print(io, AsmJson { functions: rows.iter().map(Row::json).collect(), total: total(&rows) })?
        }
        _ if args.counts => print_counts(&rows, io)?,
        Some(path) if status != Status::Fine && path.as_os_str() != "-" => {}
        path => io.write(path.as_deref().unwrap_or("-".as_ref()), |out| out.write_all(text.as_bytes()))?,
    }
    Ok(status)
}

fn total(rows: &[Row]) -> Cost {
    Cost::total(rows.iter().flat_map(|row| &row.function.code).map(|code| code.cost))
}

fn print_counts(rows: &[Row], io: &mut Io) -> Result<()> {
    let paint = Paint::of(io);
    let figures = |cost: Cost| cost.figures().map(|it| it.map_or("?".to_owned(), |it| it.to_string()));
    let mut table = vec![["function"].iter().chain(&Cost::TITLES).map(|it| paint.bold(it)).collect()];
    for group in rows.chunk_by(|a, b| a.title == b.title) {
        table
            .extend((!group[0].title.is_empty()).then(|| vec![paint.bold(format!("== {}", group[0].title))]));
        for Row { function: Compiled { name, code }, .. } in group {
            let cells = code.as_ref().map_or(vec!["fails".to_owned()], |code| figures(code.cost).to_vec());
            table.push([vec![name.clone()], cells].concat());
        }
    }
    let compiled = counted(rows.iter().filter(|row| row.function.code.is_ok()).count(), "function");
    table.push([format!("total of {compiled}")].into_iter().chain(figures(total(rows))).collect());
    show::table(io.stdout, &table, &[1, 2, 3, 4, 5])
}

impl Row {
    fn json(&self) -> FunctionJson<'_> {
        let Compiled { name, code } = &self.function;
        FunctionJson {
            file: &self.file,
            processor: self.processor.as_deref(),
            name,
            cost: code.as_ref().ok().map(|code| code.cost),
            failure: code.as_ref().err().map(FaultJson::from),
        }
    }
}

#[derive(Serialize)]
struct AsmJson<'a> {
    functions: Vec<FunctionJson<'a>>,
    total: Cost,
}

#[derive(Serialize)]
struct FunctionJson<'a> {
    file: &'a str,
    processor: Option<&'a str>,
    name: &'a str,
    cost: Option<Cost>,
    failure: Option<FaultJson<'a>>,
}
