//! `gisel query`.

use std::sync::Arc;

use console::Color;
use gisel_mir::counted;
use gisel_rules::{Action, Answer};
use gisel_simulator::Subtarget;
use gisel_workbench::{Frame, Link, Probe, ProbeOutcome};
use serde_json::{Value, json};

use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::SubtargetArgs;
use crate::options::query::{Access, frame};
use crate::print::{self, NARROWEST_COLUMN, Paint, json};

const GUTTER: &str = " │ ";

#[derive(clap::Args)]
#[command(after_help = "--mcpu takes a list, by default the target's usual processors.")]
pub struct Args {
    /// An opcode such as G_FSQRT, and a type for each type index, such as s32, p1, v4s16 or '<3 x s16>'
    #[arg(value_name = "OPCODE TYPE", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    access: Access,
    /// Where the probe's values come from and go
    #[arg(long, value_parser = frame(), default_value = "registers")]
    frame: Frame,
    /// Print the function that asks this query, and stop
    #[arg(long, conflicts_with = "json")]
    mir: bool,
    /// How many characters a line may have [default: the terminal's, or 160]
    #[arg(long, value_name = "N", conflicts_with_all = ["json", "mir"])]
    width: Option<u16>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

struct Column {
    name: String,
    subtarget: Arc<Subtarget>,
    outcome: ProbeOutcome,
}

/// A line of a column, and its colour.
type Line = (String, Option<Color>);

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    if args.mir {
        cx.refuse_pass_options("with --mir")?;
    }
    let (sides, mut columns, mut asked) = (cx.sides_for_probes(&args.subtarget)?, Vec::new(), None);
    let queries = args.access.read(&args.words, &Vec::from_iter(sides.iter().map(|side| &side.simulator)))?;
    for (side, (subtarget, query)) in sides.into_iter().zip(queries) {
        let probe = Probe::in_frame(&subtarget, asked.insert(query?), args.frame)?;
        if args.mir {
            return Ok(write!(io.stdout, "{}", probe.mir()).map(|()| Status::Fine)?);
        }
        let outcome = probe.run(&mut subtarget.legalizer());
        columns.push(Column { name: side.name, subtarget, outcome });
    }
    if args.json {
        let (query, results) = (asked.map(json::query), json::list(&columns, Column::json));
        json::print(json!({ "query": query, "frame": args.frame.name(), "results": results }), io)?;
    } else {
        side_by_side(&columns, print::width(args.width, io), io)?;
        print::simulated(columns.iter().map(|column| &column.subtarget), io)?;
        print::frame(args.frame, io)?;
    }
    Ok(Status::found_if(columns.iter().any(|column| column.outcome.failure.is_some())))
}

impl Column {
    /// The heading, the chain and the code.
    fn sections(&self) -> [Vec<Line>; 3] {
        let heading = match self.outcome.count() {
            Some(count) => (format!("{}: {}", self.name, counted(count, "instruction")), None),
            None => (format!("{}: fails", self.name), Some(Color::Red)),
        };
        let code = match self.outcome.cause() {
            Some(cause) => {
                let others = self.outcome.also_unmatched(self.subtarget.table());
                let others = others.iter().map(|query| (format!("{query}: no rule matches either"), None));
                cause.lines().map(|line| (line.to_owned(), Some(Color::Red))).chain(others).collect()
            }
            None => self.outcome.code().into_iter().map(|line| (line, None)).collect(),
        };
        let mut chain: Vec<Line> = self.outcome.chain().iter().flat_map(|link| self.link(link)).collect();
        if chain.is_empty() {
            chain.push(("combined away before any rule is asked".to_owned(), None));
        }
        [vec![heading], chain, code]
    }

    fn link(&self, link: &Link) -> Vec<Line> {
        let (indent, answer) =
            ("  ".repeat(link.depth.min(8)), Answer { with: link.expansion, ..link.answer });
        let times = if link.times > 1 { format!("{} × ", link.times) } else { String::new() };
        let colour = Some(Paint::colour_of(answer.action));
        let mut lines = vec![(format!("{indent}{times}{}: {answer}", link.query), colour)];
        if let Some(reason) = link.llc_cannot {
            lines.push((format!("{indent}  llc cannot: {reason}"), Some(Color::Yellow)));
        }
        // That a piece is legal needs no reason.
        if let Some(rule) = answer.rule.filter(|_| answer.action != Action::Legal || link.depth == 0) {
            lines.push((format!("{indent}  at {}", print::place(self.subtarget.table().rule(rule))), None));
        }
        lines
    }

    fn json(&self) -> Value {
        let (table, failure) = (self.subtarget.table(), self.outcome.failure.as_ref());
        let link = |Link { query, answer, expansion, depth, times, llc_cannot, .. }| {
            let answer = json::answer(Answer { with: expansion, ..answer }, Some(table));
            let link =
                json!({ "query": json::query(query), "answer": answer, "depth": depth, "times": times });
            json::with(link, "llc_cannot", llc_cannot)
        };
        json!({
            "processor": self.name,
            "release": table.release(),
            "chain": json::list(self.outcome.chain(), link),
            "code": failure.is_none().then(|| self.outcome.code()),
            "count": self.outcome.count(),
            "failure": failure.map(|it| json!({ "query": json::query(it.query()), "reason": it.reason().to_string() })),
        })
    }
}

fn side_by_side(columns: &[Column], width: usize, io: &mut Io) -> Result<()> {
    let (paint, gutter) = (Paint::of(io), GUTTER.chars().count());
    let limit = ((width + gutter) / columns.len()).saturating_sub(gutter).max(NARROWEST_COLUMN);
    let wrap = |(text, colour): Line| print::wrap(&text, limit).into_iter().map(move |line| (line, colour));
    let wrapped = |lines: Vec<Line>| lines.into_iter().flat_map(wrap).collect::<Vec<Line>>();
    let columns: Vec<[Vec<Line>; 3]> = columns.iter().map(|column| column.sections().map(wrapped)).collect();
    let widest = |column: &[Vec<Line>; 3]| column.iter().flatten().map(|line| line.0.chars().count()).max();
    let widths: Vec<usize> = columns.iter().filter_map(widest).collect();
    for section in 0..3 {
        if section > 0 {
            let rules: Vec<String> = widths.iter().map(|&width| "─".repeat(width)).collect();
            writeln!(io.stdout, "{}", rules.join("─┼─"))?;
        }
        for row in 0..columns.iter().map(|column| column[section].len()).max().unwrap_or(0) {
            let cells = columns.iter().zip(&widths).map(|(column, &width)| {
                let (text, colour) = column[section].get(row).cloned().unwrap_or_default();
                let padding = " ".repeat(width - text.chars().count());
                colour.map_or_else(|| text.clone(), |colour| paint.colour(colour, &text)) + &padding
            });
            writeln!(io.stdout, "{}", cells.collect::<Vec<_>>().join(GUTTER).trim_end())?;
        }
    }
    Ok(())
}
