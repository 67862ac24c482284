//! `--code`: two versions of a function, side by side.

use console::Color;
use gisel_workbench::{VIRTUAL_REGISTER, align_code};
use similar::{DiffTag, group_diff_ops};

use crate::io::{Io, Result};
use crate::print::{self, NARROWEST_COLUMN, Paint};

/// How many unchanged lines stand around a change.
const CONTEXT: usize = 3;

/// Prints code in two columns.
pub struct Columns<'a> {
    pub names: [&'a str; 2],
    pub paint: Paint,
    /// How many characters a line may have.
    pub width: usize,
}

impl Columns<'_> {
    /// Prints the parts of two bodies of MIR that differ, under `title`.
    pub fn mir(&self, title: &str, bodies: &[String; 2], io: &mut Io) -> Result<()> {
        let lines = |body: &str| {
            Vec::from_iter(
                body.lines().filter(|line| !line.trim().is_empty()).map(|line| line[2..].to_owned()),
            )
        };
        self.code(title, [&lines(&bodies[0]), &lines(&bodies[1])], VIRTUAL_REGISTER, io)
    }

    /// Prints the parts of `sides` that differ, under `title`.
    pub fn code(&self, title: &str, sides: [&[String]; 2], register: &str, io: &mut Io) -> Result<()> {
        let limit = (self.width.saturating_sub(3) / 2).max(NARROWEST_COLUMN);
        let widest = sides[0].iter().map(|line| line.chars().count()).chain([self.names[0].len()]).max();
        let width = widest.unwrap_or(0).min(limit);
        print::title(title, io)?;
        writeln!(io.stdout, "{}", self.paint.bold(format!("{:width$}   {}", self.names[0], self.names[1])))?;
        for (place, hunk) in group_diff_ops(align_code(sides, register), CONTEXT).iter().enumerate() {
            if place > 0 {
                writeln!(io.stdout, "{}", self.paint.dim("..."))?;
            }
            for (tag, old, new) in hunk.iter().map(|change| change.as_tag_tuple()) {
                let (old, new) = (&sides[0][old], &sides[1][new]);
                for row in 0..old.len().max(new.len()) {
                    self.row([old.get(row), new.get(row)], tag == DiffTag::Equal, [width, limit], io)?;
                }
            }
        }
        Ok(writeln!(io.stdout)?)
    }

    /// One line of each side. The marks between them are those of `sdiff`.
    fn row(&self, lines: [Option<&String>; 2], is_same: bool, widths: [usize; 2], io: &mut Io) -> Result<()> {
        let mut mark = match lines {
            _ if is_same => ' ',
            [_, None] => '<',
            [None, _] => '>',
            _ => '|',
        };
        let parts = [0, 1].map(|side| lines[side].map_or(Vec::new(), |line| print::wrap(line, widths[side])));
        for part in 0..parts[0].len().max(parts[1].len()) {
            let [left, right] = [(0, Color::Red), (1, Color::Green)].map(|(side, colour)| {
                let text = parts[side].get(part).map_or("", String::as_str);
                let text = format!("{text:0$}", if side == 0 { widths[0] } else { 0 });
                if is_same { text } else { self.paint.colour(colour, text) }
            });
            writeln!(io.stdout, "{}", format!("{left} {mark} {right}").trim_end())?;
            mark = ' ';
        }
        Ok(())
    }
}
