//! What the output of several commands shares: colours, columns and wording.

mod columns;
pub mod json;

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

pub use columns::Columns;
use console::{Alignment, Color, Style, Term, measure_text_width, pad_str};
use gisel_rules::{Action, Answer, Rule};
use gisel_simulator::Subtarget;
use gisel_workbench::Frame;
use indexmap::{IndexMap, IndexSet};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish};

use crate::io::{Io, Result};

/// The least width of one of several columns of code.
pub const NARROWEST_COLUMN: usize = 24;

/// The width of output that goes to no terminal.
const WIDTH: usize = 160;

/// Prints the title of a part of the output, if there is one.
pub fn title(title: &str, io: &mut Io) -> Result<()> {
    if !title.is_empty() {
        writeln!(io.stdout, "{}", Paint::of(io).bold(format!("== {title}")))?;
    }
    Ok(())
}

/// Names the processors and the releases that were really used.
pub fn simulated<'a>(subtargets: impl IntoIterator<Item = &'a Arc<Subtarget>>, io: &mut Io) -> Result<()> {
    let (line, paint) = (simulated_line(subtargets), Paint::of(io));
    Ok(line.iter().try_for_each(|line| writeln!(io.stdout, "{}", paint.dim(line)))?)
}

pub fn simulated_line<'a>(subtargets: impl IntoIterator<Item = &'a Arc<Subtarget>>) -> Option<String> {
    let mut by_release = IndexMap::<_, IndexSet<String>>::new();
    for subtarget in subtargets {
        let (used, asked) = (subtarget.processor(), &subtarget.simulator().choice().cpu);
        let is_other = subtarget.stands_in() && subtarget.table().processor().is_some_and(|it| it != asked);
        let name =
            if is_other && !asked.is_empty() { format!("{used} for {asked}") } else { used.to_owned() };
        by_release.entry(subtarget.table().release()).or_default().insert(name);
    }
    let group = |(release, processors): (Option<u32>, IndexSet<String>)| {
        let processors = Vec::from_iter(processors).join(", ");
        release.map_or(processors.clone(), |release| format!("{processors} with LLVM {release}"))
    };
    let groups = Vec::from_iter(by_release.into_iter().map(group));
    (!groups.is_empty()).then(|| format!("simulated: {}", groups.join("; ")))
}

/// Says what the counts above include.
pub fn frame(frame: Frame, io: &mut Io) -> Result<()> {
    let meaning = match frame {
        Frame::Memory => "the loads of the inputs and the stores of the results count",
        _ => "--frame memory counts the packing of vectors too",
    };
    Ok(writeln!(io.stdout, "{}", Paint::of(io).dim(format!("frame: {}; {meaning}", frame.name())))?)
}

/// A bar on standard error, if that is a terminal. It vanishes when dropped.
pub fn progress_bar(io: &Io) -> impl Fn(usize, usize) + Sync + use<> {
    let target =
        if io.stderr_is_terminal { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
    let bar = ProgressBar::with_draw_target(None, target).with_finish(ProgressFinish::AndClear);
    move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}

/// How many characters a line may have: those `wanted`, or else as many as the terminal has.
pub fn width(wanted: Option<u16>, io: &Io) -> usize {
    wanted.or_else(|| io.stdout_is_terminal.then(|| Term::stdout().size().1)).map_or(WIDTH, usize::from)
}

/// Breaks a line at blanks outside vector types, and indents what follows.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let indent = text.len() - text.trim_start().len();
    let (mut lines, mut line) = (Vec::new(), " ".repeat(indent));
    for word in text.replace(" x ", "\0x\0").split_whitespace() {
        if line.trim().is_empty() {
            line += word;
        } else if line.chars().count() + 1 + word.chars().count() <= width {
            line.extend([" ", word]);
        } else {
            lines.push(std::mem::replace(&mut line, " ".repeat(indent + 4) + word));
        }
    }
    lines.into_iter().chain([line]).map(|line| line.replace('\0', " ")).collect()
}

/// Colours text, if standard output is a terminal.
#[derive(Clone, Copy)]
pub struct Paint(pub bool);

impl Paint {
    pub fn of(io: &Io) -> Paint {
        Paint(Io::colour(io.stdout_is_terminal))
    }

    pub fn bold(self, text: impl Display) -> String {
        self.with(Style::new().bold(), text)
    }

    pub fn dim(self, text: impl Display) -> String {
        self.with(Style::new().dim(), text)
    }

    pub fn colour(self, colour: Color, text: impl Display) -> String {
        self.with(Style::new().fg(colour), text)
    }

    /// The cells for the lengths of some code before and after a change, where it has any.
    pub fn counts(self, counts: [Option<usize>; 2]) -> Vec<String> {
        let cell = |count: Option<usize>| {
            count.map_or_else(|| self.colour(Color::Red, "fails"), |it| it.to_string())
        };
        let change = counts[0].zip(counts[1]).map(|(before, after)| self.change(before, after));
        vec![cell(counts[0]), cell(counts[1]), change.unwrap_or_default()]
    }

    pub fn change(self, before: usize, after: usize) -> String {
        let colour = if after > before { Color::Red } else { Color::Green };
        self.colour(colour, format!("{:+}", after as i64 - before as i64))
    }

    pub fn answer(self, answer: Answer) -> String {
        self.colour(Paint::colour_of(answer.action), answer)
    }

    pub fn colour_of(action: Action) -> Color {
        match action {
            Action::Legal => Color::Green,
            Action::Lower | Action::Custom => Color::Magenta,
            Action::Libcall | Action::Unsupported | Action::NotFound => Color::Red,
            _ => Color::Cyan,
        }
    }

    fn with(self, style: Style, text: impl Display) -> String {
        style.force_styling(self.0).apply_to(text).to_string()
    }
}

/// Quotes a word for a shell, unless it only has the `=` and `,` that options are full of.
pub fn quote(word: &str) -> String {
    match shlex::try_quote(&word.replace(['=', ','], "_")) {
        Ok(std::borrow::Cow::Borrowed(_)) | Err(_) => word.to_owned(),
        Ok(_) => shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from),
    }
}

pub fn place(rule: &Rule) -> String {
    format!("{}:{}", rule.file(), rule.line())
}

/// Writes rows in columns. Those whose place is in `numeric` are aligned to the right.
pub fn table(out: &mut dyn Write, rows: &[Vec<String>], numeric: Range<usize>) -> Result<()> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().filter(|row| row.len() > 1).flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(measure_text_width(cell));
    }
    for row in rows {
        let side = |column| {
            if row.len() > 1 && numeric.contains(&column) { Alignment::Right } else { Alignment::Left }
        };
        let cells: Vec<_> =
            row.iter().enumerate().map(|(at, cell)| pad_str(cell, widths[at], side(at), None)).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
