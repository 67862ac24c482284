//! What the workbench's commands share: names from the command line, colours and columns.

use std::fmt::Display;
use std::io::Write;

use console::{Alignment, Color, Style, Term, measure_text_width, pad_str};
use gisel_legalizer::Failure;
use gisel_mir::{Diagnostic, Dialect, Opcode, Properties};
use gisel_rules::{Action, Answer, Rule, unknown_name};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish};

use crate::io::{Io, Result};

/// The processors that a command compares when `--mcpu` names none.
pub const GENERATIONS: &str = "si,vi,gfx9";

/// The width of output that goes to no terminal.
const WIDTH: usize = 160;

/// The opcode with rules that `name` stands for. Case and the `G_` do not matter.
pub fn opcode(dialect: &Dialect, name: &str) -> Result<Opcode> {
    let upper = name.to_ascii_uppercase();
    let full = if upper.starts_with("G_") { upper } else { format!("G_{upper}") };
    let unknown = || unknown_name("opcode", &full, dialect.opcodes().into_iter().map(Opcode::name));
    let refusal = match dialect.opcode(name).or_else(|| dialect.opcode(&full)).ok_or_else(unknown)? {
        opcode if opcode.is_intrinsic() => {
            format!("{opcode} has no rules; `gisel rules` lists the intrinsics")
        }
        opcode if opcode.is(Properties::GENERIC) => return Ok(opcode),
        opcode => format!("{opcode} is not generic, so it is never legalized"),
    };
    Err(Diagnostic::new(refusal).into())
}

pub fn opcodes(dialect: &Dialect, names: &[String]) -> Result<Vec<Opcode>> {
    names.iter().map(|name| opcode(dialect, name)).collect()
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

/// `1 rule`, `2 rules`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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

/// The query that legalization stopped at, and why.
pub fn cause(failure: &Failure) -> String {
    format!("{}: {}", failure.query(), failure.reason())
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
pub fn table(out: &mut dyn Write, rows: &[Vec<String>], numeric: &[usize]) -> Result<()> {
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
