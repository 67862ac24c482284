//! Opcodes and queries, as they are written on the command line.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gisel_mir::{
    AtomicOrdering, Diagnostic, Dialect, Opcode, Properties, counted, is_mir_type_with_kind, op, parse_type,
};
use gisel_rules::{MemDesc, Query, unknown_name};
use gisel_simulator::{Simulator, Subtarget};
use gisel_workbench::Frame;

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

/// The opcodes with rules that a list names. Case and the `G_` do not matter.
pub fn opcodes(dialect: &Dialect, names: &[String]) -> Result<Vec<Opcode>> {
    if items(names).is_empty() && !names.is_empty() {
        return refuse("the list of opcodes is empty");
    }
    items(names).into_iter().map(|name| opcode(dialect, name)).collect()
}

fn opcode(dialect: &Dialect, name: &str) -> Result<Opcode> {
    let upper = name.to_ascii_uppercase();
    let full = if upper.starts_with("G_") { upper } else { format!("G_{upper}") };
    let unknown = || unknown_name("opcode", &full, dialect.opcodes().into_iter().map(Opcode::name));
    match dialect.opcode(name).or_else(|| dialect.opcode(&full)).ok_or_else(unknown)? {
        opcode if opcode.is_intrinsic() => {
            refuse(format!("{opcode} has no rules; `gisel rules` lists the intrinsics"))
        }
        opcode if opcode.is(Properties::GENERIC) => Ok(opcode),
        opcode => refuse(format!("{opcode} is not generic, so it is never legalized")),
    }
}

impl Access {
    /// The subtarget of each side, and the query that `words` spell there with this access. If only a later release can
    /// read it, all sides take that. The words may also be one, as gisel prints a query: `G_ICMP s1, s32`.
    pub fn read(
        &self,
        words: &[String],
        sides: &[&Simulator],
    ) -> Result<Vec<(Arc<Subtarget>, Result<Query>)>> {
        let mut types = items(words);
        let first = if types.is_empty() { "" } else { types.remove(0) };
        let (opcode, rest) = first.split_once(' ').unwrap_or((first, ""));
        types.splice(..0, items([rest]));
        let needs_kinds = types.iter().copied().chain(self.memory.as_deref()).any(is_mir_type_with_kind);
        let last = sides[sides.len() - 1];
        let reads = |simulator: &Simulator| {
            let is_enough = |dialect: &Dialect| {
                (dialect.spelling().typed_scalars || !needs_kinds)
                    && self.query(dialect, opcode, &types).is_ok()
            };
            simulator.subtarget().is_ok_and(|subtarget| is_enough(subtarget.dialect()))
        };
        last.subtarget()?;
        let later = if reads(last) { None } else { last.later_releases().find(reads) };
        let release = later.and_then(|later| later.choice().release);
        let read = |&side: &&Simulator| {
            let subtarget = side.clone().llvm(release).subtarget()?;
            Ok((subtarget.clone(), self.query(subtarget.dialect(), opcode, &types)))
        };
        sides.iter().map(read).collect()
    }

    fn query(&self, dialect: &Dialect, name: &str, types: &[&str]) -> Result<Query> {
        let opcode = opcode(dialect, name)?;
        let types = types.iter().map(|ty| parse_type(ty, dialect)).collect::<Result<Vec<_>, _>>()?;
        let signature = opcode.signature();
        if types.len() != signature.num_types() {
            let error = Diagnostic::new(format!(
                "{opcode} takes {}, not {}",
                counted(signature.num_types(), "type"),
                types.len()
            ));
            return Err(error.with_help(format!("its operands have the type indices `{signature}`")).into());
        }
        let query = Query::new(opcode, &types);
        if !opcode.is(Properties::LOAD | Properties::STORE) {
            let is_given = self.memory.is_some() || self.align.is_some() || self.atomic;
            return if is_given { refuse(format!("{opcode} accesses no memory")) } else { Ok(query) };
        }
        let ty = self.memory.as_ref().map_or(Ok(query.types[0]), |ty| parse_type(ty, dialect))?;
        let align = self.align.unwrap_or(ty.bytes().next_power_of_two());
        if !align.is_power_of_two() {
            return refuse(format!("the alignment {align} is no power of two"));
        }
        let is_block = matches!(opcode, op::G_MEMCPY | op::G_MEMMOVE | op::G_MEMCPY_INLINE);
        let is_atomic =
            self.atomic || opcode.is(Properties::LOAD) && opcode.is(Properties::STORE) && !is_block;
        let ordering = if is_atomic { AtomicOrdering::Monotonic } else { AtomicOrdering::NotAtomic };
        Ok(query.with_memory(MemDesc { ty, align_bits: 8 * u64::from(align), ordering }))
    }
}
