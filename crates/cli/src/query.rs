//! `gisel query`.

use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::Color;
use gisel_mir::{AtomicOrdering, Diagnostic, Dialect, Properties, op, parse_type};
use gisel_rules::{Action, Answer, MemDesc, Query};
use gisel_simulator::{Simulator, Subtarget};
use gisel_workbench::{Frame, Link, Probe, ProbeOutcome};
use serde::Serialize;

use crate::io::{Io, Result, Status};
use crate::json::{self, AnswerJson, QueryJson};
use crate::options::SubtargetArgs;
use crate::show::{self, Paint};

const NARROWEST_COLUMN: usize = 24;
const GUTTER: &str = " │ ";

#[derive(clap::Args)]
#[command(after_help = "--mcpu takes a list, and is si,vi,gfx9 by default.")]
pub struct Args {
    /// The opcode, such as G_FSQRT
    opcode: String,
    /// A type for each type index, such as s32, p1 or '<3 x s16>'
    #[arg(value_name = "TYPE")]
    types: Vec<String>,
    #[command(flatten)]
    access: Access,
    /// Where the probe's values come from and go
    #[arg(long, value_parser = frame(), default_value = "registers")]
    frame: Frame,
    /// Print the function that asks this query, and stop
    #[arg(long, conflicts_with = "json")]
    mir: bool,
    /// How many characters a line may have [default: the terminal's, or 160]
    #[arg(long, value_name = "N")]
    width: Option<u16>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

// The memory access of a query.
#[derive(clap::Args)]
pub struct Access {
    /// The type in memory [default: the first type]
    #[arg(long, value_name = "TYPE")]
    memory: Option<String>,
    /// The alignment of the access in bytes [default: its size, rounded up to a power of two]
    #[arg(long, value_name = "BYTES")]
    align: Option<u32>,
    /// Make a load or store atomic
    #[arg(long)]
    atomic: bool,
}

/// Reads the value of `--frame`.
pub fn frame() -> impl TypedValueParser<Value = Frame> {
    PossibleValuesParser::new([Frame::Registers, Frame::Memory].map(Frame::name))
        .map(|name| if name == Frame::Memory.name() { Frame::Memory } else { Frame::Registers })
}

/// Says what the counts above include.
pub fn print_frame(frame: Frame, io: &mut Io) -> Result<()> {
    let meaning = match frame {
        Frame::Memory => "the loads of the inputs and the stores of the results count",
        _ => "--frame memory counts the packing of vectors too",
    };
    Ok(writeln!(io.stdout, "{}", Paint::of(io).dim(format!("frame: {}; {meaning}", frame.name())))?)
}

struct Column {
    name: String,
    subtarget: Arc<Subtarget>,
    outcome: ProbeOutcome,
}

/// A line of a column, and its colour.
type Line = (String, Option<Color>);

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (mut columns, mut asked) = (Vec::new(), None);
    for (name, simulator) in args.subtarget.simulators(show::GENERATIONS)? {
        let subtarget = args.access.subtarget(&simulator, &args.opcode, &args.types)?;
        let query = asked.insert(args.access.query(subtarget.dialect(), &args.opcode, &args.types)?);
        let probe = Probe::in_frame(&subtarget, query, args.frame)?;
        if args.mir {
            write!(io.stdout, "{}", probe.mir())?;
            return Ok(Status::Fine);
        }
        let outcome = probe.run(&mut subtarget.legalizer());
        columns.push(Column { name, subtarget, outcome });
    }
    if args.json {
        let results = columns.iter().map(Column::json).collect();
        json::print(
            io,
            ResultsJson { query: asked.map(QueryJson::from), frame: args.frame.name(), results },
        )?;
    } else {
        side_by_side(&columns, show::width(args.width, io), io)?;
        print_frame(args.frame, io)?;
    }
    Ok(if columns.iter().any(|column| column.outcome.failure.is_some()) {
        Status::Found
    } else {
        Status::Fine
    })
}

impl Access {
    pub fn is_given(&self) -> bool {
        self.memory.is_some() || self.align.is_some() || self.atomic
    }

    /// A later release is taken if only that can read the query.
    pub fn subtarget(&self, simulator: &Simulator, opcode: &str, types: &[String]) -> Result<Arc<Subtarget>> {
        let needs_kinds = types.iter().chain(&self.memory).any(|ty| gisel_mir::is_mir_type_with_kind(ty));
        let reads = |subtarget: &Arc<Subtarget>| {
            let dialect = subtarget.dialect();
            (dialect.spelling().typed_scalars || !needs_kinds) && self.query(dialect, opcode, types).is_ok()
        };
        let oldest = simulator.subtarget()?;
        if reads(&oldest) {
            return Ok(oldest);
        }
        Ok(simulator
            .later_releases()
            .filter_map(|later| later.subtarget().ok())
            .find(reads)
            .unwrap_or(oldest))
    }

    /// The query that an opcode and its types spell, with this access.
    pub fn query(&self, dialect: &Dialect, opcode: &str, types: &[String]) -> Result<Query> {
        let opcode = show::opcode(dialect, opcode)?;
        let types = types.iter().map(|ty| Ok(parse_type(ty, dialect)?)).collect::<Result<Vec<_>>>()?;
        let signature = opcode.signature();
        if types.len() != signature.num_types() {
            let wanted = show::counted(signature.num_types(), "type");
            let error = Diagnostic::new(format!("{opcode} takes {wanted}, not {}", types.len()));
            return Err(error.with_help(format!("its operands have the type indices `{signature}`")).into());
        }
        let query = Query::new(opcode, &types);
        if !opcode.is(Properties::LOAD | Properties::STORE) {
            return if self.is_given() {
                Err(Diagnostic::new(format!("{opcode} accesses no memory")).into())
            } else {
                Ok(query)
            };
        }
        let ty = self.memory.as_ref().map_or(Ok(query.types[0]), |ty| parse_type(ty, dialect))?;
        let align = self.align.unwrap_or(ty.bytes().next_power_of_two());
        if !align.is_power_of_two() {
            return Err(Diagnostic::new(format!("the alignment {align} is no power of two")).into());
        }
        let is_block = matches!(opcode, op::G_MEMCPY | op::G_MEMMOVE | op::G_MEMCPY_INLINE);
        let is_atomic =
            self.atomic || opcode.is(Properties::LOAD) && opcode.is(Properties::STORE) && !is_block;
        let ordering = if is_atomic { AtomicOrdering::Monotonic } else { AtomicOrdering::NotAtomic };
        Ok(query.with_memory(MemDesc { ty, align_bits: 8 * u64::from(align), ordering }))
    }
}

impl Column {
    /// The heading, the chain and the code.
    fn sections(&self) -> [Vec<Line>; 3] {
        let heading = match self.outcome.count() {
            Some(count) => (format!("{}: {}", self.name, show::counted(count, "instruction")), None),
            None => (format!("{}: fails", self.name), Some(Color::Red)),
        };
        let code = match &self.outcome.failure {
            Some(failure) => {
                show::cause(failure).lines().map(|line| (line.to_owned(), Some(Color::Red))).collect()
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
        let mut lines =
            vec![(format!("{indent}{times}{}: {answer}", link.query), Some(Paint::colour_of(answer.action)))];
        lines.extend(
            link.llc_cannot.map(|reason| (format!("{indent}  llc cannot: {reason}"), Some(Color::Yellow))),
        );
        // That a piece is legal needs no reason.
        let rule = answer.rule.filter(|_| answer.action != Action::Legal || link.depth == 0);
        lines.extend(
            rule.map(|rule| {
                (format!("{indent}  at {}", show::place(self.subtarget.table().rule(rule))), None)
            }),
        );
        lines
    }

    fn json(&self) -> ColumnJson<'_> {
        let link = |link: Link| LinkJson {
            query: link.query.into(),
            answer: AnswerJson::new(
                Answer { with: link.expansion, ..link.answer },
                Some(self.subtarget.table()),
            ),
            depth: link.depth,
            times: link.times,
            llc_cannot: link.llc_cannot,
        };
        let failure = self.outcome.failure.as_ref();
        ColumnJson {
            processor: &self.name,
            chain: self.outcome.chain().into_iter().map(link).collect(),
            code: failure.is_none().then(|| self.outcome.code()),
            count: self.outcome.count(),
            failure: failure
                .map(|it| FailureJson { query: it.query().into(), reason: it.reason().to_string() }),
        }
    }
}

fn side_by_side(columns: &[Column], width: usize, io: &mut Io) -> Result<()> {
    let (paint, gutter) = (Paint::of(io), GUTTER.chars().count());
    let limit = ((width + gutter) / columns.len()).saturating_sub(gutter).max(NARROWEST_COLUMN);
    let wrap = |(text, colour): Line| show::wrap(&text, limit).into_iter().map(move |line| (line, colour));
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

#[derive(Serialize)]
struct ResultsJson<'a> {
    query: Option<QueryJson>,
    frame: &'static str,
    results: Vec<ColumnJson<'a>>,
}

#[derive(Serialize)]
struct ColumnJson<'a> {
    processor: &'a str,
    chain: Vec<LinkJson>,
    code: Option<Vec<String>>,
    count: Option<usize>,
    failure: Option<FailureJson>,
}

#[derive(Serialize)]
struct LinkJson {
    query: QueryJson,
    answer: AnswerJson,
    depth: usize,
    times: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    llc_cannot: Option<&'static str>,
}

#[derive(Serialize)]
struct FailureJson {
    query: QueryJson,
    reason: String,
}
