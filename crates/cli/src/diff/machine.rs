//! `gisel diff --asm`: compares machine code.

use std::cmp::Reverse;

use console::Color;
use gisel_mir::Diagnostic;
use gisel_workbench::Frame;
use serde::Serialize;

use super::view::View;
use crate::compile::Unit;
use crate::input::Reader;
use crate::io::{Io, Result};
use crate::json::{self, FaultJson};
use crate::llc::{Compiled, Cost, Fault, MachineCode};
use crate::show::counted;

/// How many functions a list has without `--all`.
const ROWS: usize = 20;

/// One function or probe on both sides.
pub(super) struct Pair {
    /// `None` for a probe, whose name is its query.
    pub file: Option<String>,
    pub name: String,
    sides: [std::result::Result<MachineCode, Fault>; 2],
}

/// Lets llc finish both units, and pairs their functions by name.
pub(super) fn compile(
    readers: &[Reader; 2],
    units: &[Unit; 2],
) -> std::result::Result<Vec<Pair>, Diagnostic> {
    let before = units[0].assemble(&readers[0])?.functions;
    let is_same = readers[0].reads_like(&readers[1]) && units[0] == units[1];
    let after = if is_same { before.clone() } else { units[1].assemble(&readers[1])?.functions };
    let absent = || Err(Fault { stage: "translate", cause: "llc leaves it out on this side".to_owned() });
    let mut pairs = indexmap::IndexMap::new();
    for (side, functions) in [before, after].into_iter().enumerate() {
        for Compiled { name, code } in functions {
            pairs.entry(name).or_insert_with(|| [absent(), absent()])[side] = code;
        }
    }
    Ok(pairs.into_iter().map(|(name, sides)| Pair { file: None, name, sides }).collect())
}

impl Pair {
    fn code(&self) -> Option<[&MachineCode; 2]> {
        Some([self.sides[0].as_ref().ok()?, self.sides[1].as_ref().ok()?])
    }

    fn costs(&self) -> Option<[Cost; 2]> {
        self.code().map(|[a, b]| [a.cost.comparable_with(b.cost), b.cost.comparable_with(a.cost)])
    }

    fn title(&self) -> String {
        self.file.as_ref().map_or_else(|| self.name.clone(), |file| format!("{file}: {}", self.name))
    }

    /// The largest changes come first, whether gains or losses. What fails comes last.
    fn rank(&self) -> Reverse<Option<[u64; 5]>> {
        let size = |[a, b]: [Cost; 2]| {
            std::array::from_fn(|at| a.figures()[at].unwrap_or(0).abs_diff(b.figures()[at].unwrap_or(0)))
        };
        Reverse(self.costs().map(size))
    }
}

fn totals(pairs: &[Pair]) -> [Cost; 2] {
    [0, 1].map(|side| Cost::total(pairs.iter().filter_map(Pair::costs).map(|costs| costs[side])))
}

impl View<'_> {
    /// `frame` is that of the probes, if these are probes.
    pub(super) fn machine_code(&self, mut pairs: Vec<Pair>, frame: Option<Frame>, io: &mut Io) -> Result<()> {
        pairs.sort_by_key(Pair::rank);
        if self.args.json {
            let (functions, frame) = (pairs.iter().map(PairJson::from).collect(), frame.map(Frame::name));
            return json::print(
                io,
                MachineJson { sides: self.names, frame, functions, totals: totals(&pairs) },
            );
        }
        let limit = if self.args.all { usize::MAX } else { ROWS };
        let changed: Vec<&Pair> = pairs.iter().filter(|it| it.code().is_some_and(|[a, b]| a != b)).collect();
        if self.args.code {
            for (pair, code) in changed.iter().take(limit).filter_map(|it| Some((it, it.code()?))) {
                self.code(&pair.title(), code.map(|code| &code.lines[..]), io)?;
            }
        }
        writeln!(io.stdout, "{} → {}\n", self.names[0], self.names[1])?;
        self.costs(&pairs, &changed, limit, frame.is_some(), io)?;
        self.faults(&pairs, limit, io)?;

        let count = |wanted: fn(u64, u64) -> bool| {
            changed
                .iter()
                .filter_map(|it| it.costs())
                .filter(|[a, b]| wanted(a.instructions, b.instructions))
                .count()
        };
        let (shorter, longer) = (count(|a, b| b < a), count(|a, b| b > a));
        let compared = pairs.iter().filter_map(Pair::code).count();
        writeln!(
            io.stdout,
            "{}: {shorter} shorter, {longer} longer, {} changed otherwise, {} the same, {} not compared",
            counted(pairs.len(), if frame.is_some() { "probe" } else { "function" }),
            changed.len() - shorter - longer,
            compared - changed.len(),
            pairs.len() - compared,
        )?;
        frame.map_or(Ok(()), |frame| crate::query::print_frame(frame, io))
    }

    fn costs(
        &self,
        pairs: &[Pair],
        changed: &[&Pair],
        limit: usize,
        are_probes: bool,
        io: &mut Io,
    ) -> Result<()> {
        let row = |title: String, [a, b]: [Cost; 2]| {
            let cells = a.figures().into_iter().zip(b.figures()).map(|figures| match figures {
                (Some(a), Some(b)) if a != b => {
                    format!("{a} → {b} ({})", self.change(a as usize, b as usize))
                }
                (Some(same), _) => same.to_string(),
                _ => "?".to_owned(),
            });
            [title].into_iter().chain(cells).collect::<Vec<String>>()
        };
        let listed = if pairs.len() == 1 { &[&pairs[0]] } else { changed };
        let mut rows: Vec<_> =
            listed.iter().take(limit).filter_map(|it| Some(row(it.title(), it.costs()?))).collect();
        rows.extend(self.more(listed.len(), limit).map(|note| vec![note]));
        if let compared @ 2.. = pairs.iter().filter_map(Pair::code).count() {
            let [before, after] = totals(pairs);
            rows.push(row(format!("total of {compared}"), [before, after]));
            let percent = |(a, b): (Option<u64>, Option<u64>)| match a.zip(b) {
                Some((a, b)) if a != b && a > 0 => format!("{:+.1}%", 100.0 * (b as f64 / a as f64 - 1.0)),
                _ => String::new(),
            };
            let percents = before.figures().into_iter().zip(after.figures()).map(percent);
            rows.extend((before != after).then(|| [String::new()].into_iter().chain(percents).collect()));
        }
        let first = if are_probes { "query" } else { "function" };
        self.table(&[&[first], &Cost::TITLES[..]].concat(), rows, &[1, 2, 3, 4, 5], io)
    }

    /// What only the second side fails on matters most, so that comes first.
    fn faults(&self, pairs: &[Pair], limit: usize, io: &mut Io) -> Result<()> {
        let mut faults: Vec<_> = (pairs.iter())
            .filter_map(|pair| match &pair.sides {
                [Ok(_), Ok(_)] => None,
                [Ok(_), Err(fault)] => Some((0, "fails only after", Color::Red, pair, fault)),
                [Err(fault), Ok(_)] => Some((1, "fails only before", Color::Green, pair, fault)),
                [Err(_), Err(fault)] => Some((2, "fails on both sides", Color::Yellow, pair, fault)),
            })
            .collect();
        faults.sort_by_key(|fault| fault.0);
        for (_, label, colour, pair, fault) in faults.iter().take(limit) {
            writeln!(io.stdout, "{} {}: {fault}", pair.title(), self.paint.colour(*colour, label))?;
        }
        self.more(faults.len(), limit).iter().try_for_each(|note| writeln!(io.stdout, "{note}"))?;
        Ok(if faults.is_empty() { Ok(()) } else { writeln!(io.stdout) }?)
    }

    fn more(&self, count: usize, limit: usize) -> Option<String> {
        (count > limit).then(|| self.paint.dim(format!("  and {} more, which --all shows", count - limit)))
    }
}

#[derive(Serialize)]
struct MachineJson<'a> {
    sides: [&'a str; 2],
    frame: Option<&'static str>,
    functions: Vec<PairJson<'a>>,
    totals: [Cost; 2],
}

#[derive(Serialize)]
struct PairJson<'a> {
    file: Option<&'a str>,
    name: &'a str,
    counts: [Option<u64>; 2],
    costs: [Option<Cost>; 2],
    failures: [Option<FaultJson<'a>>; 2],
}

impl<'a> From<&'a Pair> for PairJson<'a> {
    fn from(pair: &'a Pair) -> PairJson<'a> {
        let costs = pair.sides.each_ref().map(|side| side.as_ref().ok().map(|code| code.cost));
        PairJson {
            file: pair.file.as_deref(),
            name: &pair.name,
            counts: costs.map(|cost| cost.map(|cost| cost.instructions)),
            costs,
            failures: pair.sides.each_ref().map(|side| side.as_ref().err().map(FaultJson::from)),
        }
    }
}
