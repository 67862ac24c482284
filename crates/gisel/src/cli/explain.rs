//! `gisel explain`.

use std::path::PathBuf;

use console::Color;
use gisel_legalizer::{Task, TaskResult};
use gisel_rules::{Answer, Table, unknown_name};
use serde_json::{Value, json};

use super::io::{Io, Result, Status};
use super::options::{Jobs, SubtargetArgs};
use super::show::{self, Paint};
use crate::workbench::{ExplainedStep, Explanation, explain};
use crate::{Job, Unlegalized};

#[derive(clap::Args)]
pub struct Args {
    /// The MIR file, or - for standard input
    file: PathBuf,
    /// Explain only this function
    #[arg(short, long, value_name = "NAME")]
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
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (simulator, module) = (args.jobs.limit(args.subtarget.simulator()?), io.read_module(&args.file)?);
    let names = module.documents().iter().map(|document| document.name());
    if let Some(wanted) = args.function.as_deref().filter(|&wanted| !names.clone().any(|name| name == wanted))
    {
        return Err(unknown_name("function", wanted, names).into());
    }
    let paint = Paint::of(io);
    let is_wanted = |job: &Job| args.function.as_deref().is_none_or(|wanted| wanted == job.document.name());
    let reports =
        simulator.map_functions(&module, |job| is_wanted(&job).then(|| report(job, &args, paint)))?;
    let (reports, failed): (Vec<Value>, Vec<bool>) = reports.into_iter().flatten().unzip();
    if args.json {
        show::write_json(io, &json!({ "functions": reports }))?;
    } else {
        write!(io.stdout, "{}", reports.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(if failed.contains(&true) { Status::Found } else { Status::Fine })
}

/// The report on one function, as an object or as text, and whether the function failed.
fn report(mut job: Job, args: &Args, paint: Paint) -> (Value, bool) {
    let (trees, failure) = explain(&mut job);
    let failure = failure.map(|failure| job.describe(&failure));
    let view = View { table: job.subtarget.table(), why: args.why, paint };
    let name = &job.function.name;
    let report = match args.json {
        true => view.function_json(name, &trees, failure.as_ref()),
        false => view.function_text(name, &trees, failure.as_ref()).into(),
    };
    (report, failure.is_some())
}

struct View<'a> {
    table: &'a Table,
    why: bool,
    paint: Paint,
}

/// A line of text, and the lines that hang from it.
struct Branch(String, Vec<Branch>);

impl Branch {
    fn draw(&self, first: &str, rest: &str, out: &mut String) {
        out.extend([first, &self.0, "\n"]);
        for (index, child) in self.1.iter().enumerate() {
            let (fork, stem) =
                if index + 1 == self.1.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            child.draw(&format!("{rest}{fork}"), &format!("{rest}{stem}"), out);
        }
    }
}

impl View<'_> {
    fn function_text(&self, name: &str, trees: &[Explanation], failure: Option<&Unlegalized>) -> String {
        let on = self.table.processor().map(|processor| format!(" on {processor}")).unwrap_or_default();
        let mut out = format!("{}\n", self.paint.bold(format!("function {name}{on}")));
        trees.iter().for_each(|tree| self.instruction(tree).draw("", "", &mut out));
        out.extend(failure.map(|failure| format!("{} {failure}\n", self.paint.colour(Color::Red, "error:"))));
        out
    }

    /// An instruction with a single leaf takes one line.
    fn instruction(&self, tree: &Explanation) -> Branch {
        let mut branches: Vec<Branch> = tree.steps.iter().map(|step| self.step(step)).collect();
        if tree.is_cut_short || tree.is_swept {
            let note = if tree.is_cut_short { "and so on" } else { "removed by another step" };
            branches.push(Branch(self.paint.dim(note), Vec::new()));
        }
        match &branches[..] {
            [Branch(only, below)] if below.is_empty() => {
                Branch(format!("{}  ; {only}", tree.text), Vec::new())
            }
            _ => Branch(tree.text.clone(), branches),
        }
    }

    fn step(&self, step: &ExplainedStep) -> Branch {
        let (paint, leaf) = (self.paint, |text| Branch(text, Vec::new()));
        let mut label = match (step.task, step.result) {
            (Task::Legalize(_, answer), _) => self.action(answer, step),
            (_, TaskResult::Combined(combine)) => paint.colour(Color::Yellow, format!("combine {combine}")),
            (Task::Combine, _) => paint.dim("no combine applies"),
            _ => paint.dim("dead"),
        };
        if step.result == TaskResult::Failed {
            label += &paint.colour(Color::Red, ", which fails");
        }
        let passed = self
            .passed(step)
            .into_iter()
            .map(|(rule, why)| leaf(paint.dim(format!("not {rule} at {}: {why}", show::place(rule)))));
        let edited = step.edited.iter().map(|text| leaf(format!("{} {text}", paint.dim("now"))));
        let shared = step.shared.iter().map(|text| leaf(format!("{} {text}", paint.dim("reuses"))));
        Branch(
            label,
            passed
                .chain(edited)
                .chain(shared)
                .chain(step.made.iter().map(|made| self.instruction(made)))
                .collect(),
        )
    }

    fn action(&self, answer: Answer, step: &ExplainedStep) -> String {
        let mut label =
            self.paint.answer(Answer { with: step.expansions.last().copied().or(answer.with), ..answer });
        if let Some(rule) = answer.rule.map(|rule| self.table.rule(rule)) {
            label += &self.paint.dim(format!(" by {rule} at {}", show::place(rule)));
        }
        label
    }

    /// With `--why`, the rules that did not match before one did.
    fn passed(&self, step: &ExplainedStep) -> Vec<(&gisel_rules::Rule, String)> {
        match step.task {
            Task::Legalize(query, _) if self.why => self.table.passed_over(&query),
            _ => Vec::new(),
        }
    }

    fn function_json(&self, name: &str, trees: &[Explanation], failure: Option<&Unlegalized>) -> Value {
        json!({
            "name": name,
            "processor": self.table.processor(),
            "instructions": trees.iter().map(|tree| self.instruction_json(tree)).collect::<Value>(),
            "failure": failure.map(|failure| json!({ "summary": failure.summary, "notes": failure.notes })),
        })
    }

    fn instruction_json(&self, tree: &Explanation) -> Value {
        let steps: Value = tree.steps.iter().map(|step| self.step_json(step)).collect();
        json!({ "text": tree.text, "steps": steps, "swept": tree.is_swept, "cut_short": tree.is_cut_short })
    }

    fn step_json(&self, step: &ExplainedStep) -> Value {
        let mut value = match (step.task, step.result) {
            (Task::Legalize(query, answer), result) => json!({
                "kind": "action",
                "query": show::query_json(&query),
                "answer": show::answer_json(&answer, Some(self.table)),
                "expansions": step.expansions.iter().map(|name| name.as_str()).collect::<Value>(),
                "failed": result == TaskResult::Failed,
            }),
            (_, TaskResult::Combined(combine)) => json!({ "kind": "combine", "combine": combine.name() }),
            (Task::Combine, _) => json!({ "kind": "combine", "combine": null }),
            _ => json!({ "kind": "dead" }),
        };
        if self.why {
            let passed = self.passed(step).into_iter();
            value["passed"] =
                passed.map(|(rule, why)| json!({ "rule": show::rule_json(rule), "why": why })).collect();
        }
        value["edited"] = json!(step.edited);
        value["shared"] = json!(step.shared);
        value["made"] = step.made.iter().map(|made| self.instruction_json(made)).collect();
        value
    }
}
