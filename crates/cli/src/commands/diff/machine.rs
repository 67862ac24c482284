//! `gisel diff --asm`: compares machine code.

use std::cmp::Reverse;
use std::sync::Arc;

use console::Color;
use gisel_mir::counted;
use gisel_simulator::{Cost, Subtarget};
use gisel_workbench::{CodeChange, Frame};
use serde_json::{Value, json};

use super::view::View;
use crate::io::{Io, Result};
use crate::print::{self, json};

/// How many functions a list has without `--all`.
const ROWS: usize = 20;

/// A function with the name of its file, or a probe with none.
pub type Pair = (Option<String>, CodeChange);

fn title((file, change): &Pair) -> String {
    file.as_ref().map_or_else(|| change.name.clone(), |file| format!("{file}: {}", change.name))
}

/// The instructions, and then the figure for each column of `total`.
fn figures(cost: &Cost, total: &Cost) -> Vec<Option<u64>> {
    [Some(cost.instructions)]
        .into_iter()
        .chain(total.figures.iter().map(|(column, _)| cost.figure(column)))
        .collect()
}

impl View<'_> {
    /// `frame` is that of the probes, if these are probes. Gives the number of those that only an overlay makes fail.
    pub fn machine_code(
        &self,
        mut pairs: Vec<Pair>,
        subtargets: &[Arc<Subtarget>],
        frame: Option<Frame>,
        io: &mut Io,
    ) -> Result<usize> {
        let costs: Vec<[Cost; 2]> = pairs.iter().filter_map(|(_, it)| it.costs()).collect();
        let totals = [0, 1].map(|side| Cost::total(costs.iter().map(|costs| &costs[side])));
        // The largest changes come first, whether gains or losses. What fails comes last.
        let size = |[a, b]: [Cost; 2]| {
            let pairs = figures(&a, &totals[0]).into_iter().zip(figures(&b, &totals[0]));
            Vec::from_iter(pairs.map(|(a, b)| a.unwrap_or(0).abs_diff(b.unwrap_or(0))))
        };
        pairs.sort_by_cached_key(|(_, it)| Reverse(it.costs().map(size)));
        let works = |it: &CodeChange| it.sides.each_ref().map(Result::is_ok);
        let regressions = pairs.iter().filter(|(_, it)| self.is_regression(works(it), it.is_broken)).count();
        if self.options.json {
            let (functions, totals) = (json::list(&pairs, pair_json), totals.each_ref().map(json::cost));
            let document =
                json!({ "frame": frame.map(Frame::name), "functions": functions, "totals": totals });
            return self.json(document, subtargets, io).map(|()| regressions);
        }
        let limit = if self.options.all { usize::MAX } else { ROWS };
        let changed: Vec<&Pair> =
            pairs.iter().filter(|(_, it)| it.code().is_some_and(|[a, b]| a != b)).collect();
        for (pair, code) in
            changed.iter().take(limit).filter(|_| self.options.code).filter_map(|it| Some((it, it.1.code()?)))
        {
            self.columns().code(
                &title(pair),
                code.map(|code| &code.lines[..]),
                gisel_workbench::MACHINE_REGISTER,
                io,
            )?;
        }
        writeln!(io.stdout, "{} → {}\n", self.names[0], self.names[1])?;
        let listed = if pairs.len() == 1 { &[&pairs[0]] } else { &changed[..] };
        let heading = if frame.is_some() { "query" } else { "function" };
        self.costs(listed, limit, (costs.len(), &totals), heading, io)?;
        self.faults(&pairs, limit, io)?;

        let count =
            |wanted| costs.iter().filter(|[a, b]| b.instructions.cmp(&a.instructions) == wanted).count();
        let (shorter, longer) = (count(std::cmp::Ordering::Less), count(std::cmp::Ordering::Greater));
        writeln!(
            io.stdout,
            "{}: {shorter} shorter, {longer} longer, {} changed otherwise, {} the same, {} not compared",
            counted(pairs.len(), if frame.is_some() { "probe" } else { "function" }),
            changed.len() - shorter - longer,
            costs.len() - changed.len(),
            pairs.len() - costs.len(),
        )?;
        print::simulated(subtargets, io)?;
        frame.map_or(Ok(()), |frame| print::frame(frame, io)).map(|()| regressions)
    }

    fn costs(
        &self,
        listed: &[&Pair],
        limit: usize,
        (compared, totals): (usize, &[Cost; 2]),
        first: &str,
        io: &mut Io,
    ) -> Result<()> {
        let row = |title: String, [a, b]: &[Cost; 2], cell: &dyn Fn(Option<u64>, Option<u64>) -> String| {
            let cells =
                figures(a, &totals[0]).into_iter().zip(figures(b, &totals[0])).map(|(a, b)| cell(a, b));
            [title].into_iter().chain(cells).collect::<Vec<String>>()
        };
        let change = |a, b| match (a, b) {
            (Some(a), Some(b)) if a != b => {
                format!("{a} → {b} ({})", self.paint.change(a as usize, b as usize))
            }
            _ => a.map_or("?".to_owned(), |same: u64| same.to_string()),
        };
        let percent = |a, b| match (a, b) {
            (Some(a @ 1..), Some(b)) if a != b => format!("{:+.1}%", 100.0 * (b as f64 / a as f64 - 1.0)),
            _ => String::new(),
        };
        let rows = listed.iter().take(limit).filter_map(|it| Some(row(title(it), &it.1.costs()?, &change)));
        let mut rows = Vec::from_iter(rows);
        rows.extend(self.more(listed.len(), limit).map(|note| vec![note]));
        if compared > 1 {
            rows.push(row(format!("total of {compared}"), totals, &change));
            rows.extend((totals[0] != totals[1]).then(|| row(String::new(), totals, &percent)));
        }
        let heading =
            [first, "instructions"].into_iter().chain(totals[0].figures.iter().map(|it| it.0.title));
        self.table(&Vec::from_iter(heading), rows, 1..usize::MAX, io)
    }

    /// What only the second side fails on matters most, so that comes first.
    fn faults(&self, pairs: &[Pair], limit: usize, io: &mut Io) -> Result<()> {
        let mut faults: Vec<_> = (pairs.iter())
            .filter_map(|pair| match &pair.1.sides {
                [Ok(_), Ok(_)] => None,
                [Ok(_), Err(fault)] => Some((0, "fails only after", Color::Red, pair, fault)),
                [Err(fault), Ok(_)] => Some((1, "fails only before", Color::Green, pair, fault)),
                [Err(_), Err(fault)] => Some((2, "fails on both sides", Color::Yellow, pair, fault)),
            })
            .collect();
        faults.sort_by_key(|fault| fault.0);
        for (_, label, colour, pair, fault) in faults.iter().take(limit) {
            writeln!(io.stdout, "{} {}: {fault}", title(pair), self.paint.colour(*colour, label))?;
        }
        self.more(faults.len(), limit).iter().try_for_each(|note| writeln!(io.stdout, "{note}"))?;
        Ok(write!(io.stdout, "{}", if faults.is_empty() { "" } else { "\n" })?)
    }

    fn more(&self, count: usize, limit: usize) -> Option<String> {
        (count > limit).then(|| self.paint.dim(format!("  and {} more, which --all shows", count - limit)))
    }
}

fn pair_json((file, change): &Pair) -> Value {
    let costs = change.sides.each_ref().map(|side| side.as_ref().ok().map(|code| &code.cost));
    json!({
        "file": file,
        "name": change.name,
        "counts": costs.map(|cost| cost.map(|cost| cost.instructions)),
        "costs": costs.map(|cost| cost.map(json::cost)),
        "failures": change.sides.each_ref().map(|side| side.as_ref().err().map(json::fault)),
    })
}
