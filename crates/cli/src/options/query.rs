//! Opcodes and queries, as they are written on the command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gisel_mir::{Dialect, Opcode};
use gisel_simulator::Simulator;
use gisel_workbench::{Frame, QueryOnSide, QueryText, generic_opcode};

use super::items;
use crate::io::{Result, refuse};

/// The options of [`Access`].
pub const ACCESS: [&str; 3] = ["memory", "align", "atomic"];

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

/// The words of a query, if `paths` are that and not files.
pub fn words(paths: &[PathBuf]) -> Option<Vec<String>> {
    let first = paths.first().filter(|first| !first.exists())?.to_string_lossy();
    (!first.contains(['.', '/', '-'])).then(|| paths.iter().map(|word| word.display().to_string()).collect())
}

/// The opcodes and the files among the `words` of a sweep.
pub fn opcodes_and_files(words: &[PathBuf]) -> (Vec<String>, Vec<&PathBuf>) {
    let is_file = |word: &&PathBuf| word.to_string_lossy().contains(['.', '/', '-']) || word.is_dir();
    let (files, opcodes): (Vec<_>, Vec<_>) = words.iter().partition(is_file);
    (opcodes.iter().map(|word| word.display().to_string()).collect(), files)
}

/// The opcodes with rules that a list names. Case and the `G_` do not matter.
pub fn opcodes(dialect: &Dialect, names: &[String]) -> Result<Vec<Opcode>> {
    if items(names).is_empty() && !names.is_empty() {
        return refuse("the list of opcodes is empty");
    }
    items(names).into_iter().map(|name| Ok(generic_opcode(dialect, name)?)).collect()
}

impl Access {
    /// The subtarget of each side, and the query that `words` spell there with this access.
    pub fn read(&self, words: &[String], sides: &[&Simulator]) -> Result<Vec<QueryOnSide>> {
        let (memory, align, is_atomic) = (self.memory.as_deref(), self.align, self.atomic);
        Ok(QueryText { memory, align, is_atomic, ..QueryText::of_words(items(words)) }.read(sides)?)
    }
}
