//! The tables that the forms of `diff` share.

use console::Color;
use gisel_rules::{Answer, Query};

use super::Args;
use super::code::mir_lines;
use crate::compile::Unit;
use crate::io::{Io, Result};
use crate::show::{self, Paint};

/// How many rows of one opcode are shown without `--all`.
const ROWS_PER_OPCODE: usize = 6;

pub(super) struct View<'a> {
    pub args: &'a Args,
    pub names: [&'a str; 2],
    pub paint: Paint,
    /// How many characters a line may have.
    pub width: usize,
}

/// A function whose legal MIR differs, with the lines of each side.
pub(super) type ChangedMir = (String, [Vec<String>; 2]);

/// The functions that both units have legalized, but not alike.
pub(super) fn changed_mir([before, after]: &[Unit; 2]) -> Vec<ChangedMir> {
    let after: std::collections::HashMap<_, _> =
        after.functions.iter().map(|it| (&it.name, &it.mir)).collect();
    let changed = before.functions.iter().filter_map(|function| {
        let texts = [function.mir.as_ref().ok()?, after.get(&function.name)?.as_ref().ok()?];
        let lines = (texts[0] != texts[1]).then(|| texts.map(|text| mir_lines(text)))?;
        (lines[0] != lines[1]).then(|| (function.name.clone(), lines))
    });
    changed.collect()
}

impl View<'_> {
    pub fn rows_per_opcode(&self) -> usize {
        if self.args.all { usize::MAX } else { ROWS_PER_OPCODE }
    }

    pub fn actions(&self, query: Query, answers: [Answer; 2]) -> Vec<String> {
        let after = if answers[0].to_string() == answers[1].to_string() {
            self.paint.dim("the same")
        } else {
            self.paint.answer(answers[1])
        };
        vec![query.to_string(), self.paint.answer(answers[0]), after]
    }

    pub fn counts(&self, counts: [Option<usize>; 2]) -> Vec<String> {
        let cell = |count: Option<usize>| {
            count.map_or_else(|| self.paint.colour(Color::Red, "fails"), |it| it.to_string())
        };
        let change = counts[0].zip(counts[1]).map(|(before, after)| self.change(before, after));
        vec![cell(counts[0]), cell(counts[1]), change.unwrap_or_default()]
    }

    pub fn change(&self, before: usize, after: usize) -> String {
        let colour = if after > before { Color::Red } else { Color::Green };
        self.paint.colour(colour, format!("{:+}", after as i64 - before as i64))
    }

    pub fn by_opcode(&self, numbers: &[&str], changes: Vec<(Query, Vec<String>)>, io: &mut Io) -> Result<()> {
        let mut rows = Vec::new();
        for group in changes.chunk_by(|a, b| a.0.opcode == b.0.opcode) {
            rows.extend(group.iter().take(self.rows_per_opcode()).map(|(_, row)| row.clone()));
            if let Some(more @ 1..) = group.len().checked_sub(self.rows_per_opcode()) {
                rows.push(vec![
                    self.paint.dim(format!("  and {more} more of {}, which --all shows", group[0].0.opcode)),
                ]);
            }
        }
        self.table(&[&["query"], &self.names[..], numbers].concat(), rows, &[3, 4, 5], io)
    }

    pub fn table(
        &self,
        heading: &[&str],
        mut rows: Vec<Vec<String>>,
        numeric: &[usize],
        io: &mut Io,
    ) -> Result<()> {
        if !rows.is_empty() {
            rows.insert(0, heading.iter().map(|title| self.paint.bold(title)).collect());
            rows.push(Vec::new());
        }
        show::table(io.stdout, &rows, numeric)
    }

    /// Sums what both sides can legalize, and counts the rest.
    pub fn totals(
        &self,
        counts: impl Iterator<Item = [Option<usize>; 2]>,
        scope: &str,
        io: &mut Io,
    ) -> Result<()> {
        let (mut sums, mut failures) = ([0, 0], [0, 0, 0]);
        for pair in counts {
            match pair {
                [Some(before), Some(after)] => sums = [sums[0] + before, sums[1] + after],
                [None, Some(_)] => failures[0] += 1,
                [Some(_), None] => failures[1] += 1,
                [None, None] => failures[2] += 1,
            }
        }
        if let [before, after] = sums
            && before > 0
        {
            let (change, percent) =
                (self.change(before, after), 100.0 * (after as f64 / before as f64 - 1.0));
            writeln!(
                io.stdout,
                "instructions {scope}: {before} before, {after} after ({change}, {percent:+.1}%)"
            )?;
        }
        if let [only_before, only_after, both] = failures
            && failures != [0; 3]
        {
            writeln!(
                io.stdout,
                "not counted: {only_before} fail only before, {only_after} only after, {both} on both sides"
            )?;
        }
        Ok(())
    }
}
