//! The tables that the forms of `diff` share.

use std::ops::Range;
use std::sync::Arc;

use gisel_rules::{Answer, Query};
use gisel_simulator::Subtarget;
use gisel_tools::Llc;
use serde_json::Value;

use crate::io::{Io, Result, Status};
use crate::options::Jobs;
use crate::print::{self, Columns, Paint, json};

/// How many rows of one opcode are shown without `--all`.
const ROWS_PER_OPCODE: usize = 6;

// What to compare, and how to show it.
#[derive(clap::Args)]
pub struct Options {
    /// Compare machine code, which an installed llc makes of each side's MIR
    #[arg(long)]
    pub asm: bool,
    /// Show the changed MIR or assembly side by side
    #[arg(long, conflicts_with = "json")]
    pub code: bool,
    /// Show every change, not only the first few
    #[arg(long)]
    pub all: bool,
    /// How many characters a line of --code may have [default: the terminal's, or 160]
    #[arg(long, value_name = "N", requires = "code")]
    pub width: Option<u16>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

pub struct View<'a> {
    pub options: &'a Options,
    pub jobs: Jobs,
    pub llc: &'a Llc,
    pub names: [&'a str; 2],
    /// Whether the sides are one subtarget, without and with `--rules`.
    pub is_overlay: bool,
    pub paint: Paint,
    /// How many characters a line may have.
    pub width: usize,
}

impl View<'_> {
    /// Whether a function makes the exit status 1, given on which sides it `works`, and on which the user's rules have
    /// broken it. What an overlay repairs is no regression.
    pub fn is_regression(&self, works: [bool; 2], is_broken: [bool; 2]) -> bool {
        is_broken[1] || if self.is_overlay { works == [true, false] } else { is_broken[0] }
    }

    /// The exit status for so many `regressions` among the things that were `compared`.
    pub fn status(&self, regressions: usize, compared: usize, noun: &str, io: &mut Io) -> Status {
        io.fail_if_broken(regressions, noun).max(io.fail_if(compared == 0, "nothing was compared"))
    }

    /// Prints `document` with what every comparison has: its sides and their subtargets.
    pub fn json(&self, mut document: Value, subtargets: &[Arc<Subtarget>], io: &mut Io) -> Result<()> {
        (document["sides"], document["subtargets"]) = (self.names.into(), json::subtargets(subtargets));
        json::print(document, io)
    }

    pub fn rows_per_opcode(&self) -> usize {
        if self.options.all { usize::MAX } else { ROWS_PER_OPCODE }
    }

    pub fn actions(&self, query: impl ToString, answers: [Answer; 2]) -> Vec<String> {
        let after = if answers[0].to_string() == answers[1].to_string() {
            self.paint.dim("the same")
        } else {
            self.paint.answer(answers[1])
        };
        vec![query.to_string(), self.paint.answer(answers[0]), after]
    }

    pub fn columns(&self) -> Columns<'_> {
        Columns { names: self.names, paint: self.paint, width: self.width }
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
        self.table(&[&["query"], &self.names[..], numbers].concat(), rows, 3..6, io)
    }

    pub fn table(
        &self,
        heading: &[&str],
        mut rows: Vec<Vec<String>>,
        numeric: Range<usize>,
        io: &mut Io,
    ) -> Result<()> {
        if !rows.is_empty() {
            rows.insert(0, heading.iter().map(|title| self.paint.bold(title)).collect());
            rows.push(Vec::new());
        }
        print::table(io.stdout, &rows, numeric)
    }

    /// Sums what both sides can legalize, and counts the rest.
    pub fn totals(
        &self,
        counts: impl Iterator<Item = [Option<usize>; 2]>,
        scope: &str,
        io: &mut Io,
    ) -> Result<()> {
        let (mut before, mut after, mut failures) = (0, 0, [0, 0, 0]);
        for pair in counts {
            match pair {
                [Some(old), Some(new)] => (before, after) = (before + old, after + new),
                [None, Some(_)] => failures[0] += 1,
                [Some(_), None] => failures[1] += 1,
                [None, None] => failures[2] += 1,
            }
        }
        if before > 0 {
            let percent = 100.0 * (after as f64 / before as f64 - 1.0);
            let change = format!("{}, {percent:+.1}%", self.paint.change(before, after));
            writeln!(io.stdout, "instructions {scope}: {before} before, {after} after ({change})")?;
        }
        if failures != [0; 3] {
            let [old, new, both] = failures;
            writeln!(
                io.stdout,
                "not counted: {old} fail only before, {new} only after, {both} on both sides"
            )?;
        }
        Ok(())
    }
}
