//! Opcodes and queries, as people write them.

use std::sync::Arc;

use gisel_mir::{
    AtomicOrdering, Diagnostic, Dialect, Opcode, Properties, counted, is_mir_type_with_kind, op, parse_type,
};
use gisel_rules::{MemDesc, Query, unknown_name};
use gisel_simulator::{Simulator, Subtarget};

type Result<T> = std::result::Result<T, Diagnostic>;

/// A subtarget, and what a [`QueryText`] means there.
pub type QueryOnSide = (Arc<Subtarget>, Result<Query>);

/// A query whose names have yet to be looked up.
#[derive(Clone, Debug, Default)]
pub struct QueryText<'a> {
    /// The opcode.
    pub opcode: &'a str,
    /// A type for each type index.
    pub types: Vec<&'a str>,
    /// The type in memory, if not the first type.
    pub memory: Option<&'a str>,
    /// The alignment in bytes, if not the natural one.
    pub align: Option<u32>,
    /// Whether a load or store is atomic.
    pub is_atomic: bool,
}

impl<'a> QueryText<'a> {
    /// An opcode and its types. The first type may share a word with the opcode.
    pub fn of_words(mut words: Vec<&'a str>) -> QueryText<'a> {
        let first = if words.is_empty() { "" } else { words.remove(0) };
        let (opcode, rest) = first.split_once(' ').unwrap_or((first, ""));
        words.splice(..0, Some(rest.trim()).filter(|rest| !rest.is_empty()));
        QueryText { opcode, types: words, ..QueryText::default() }
    }

    /// Reads a query as gisel prints it, such as `G_LOAD s32, p1 (atomic memory s8, align 1)`. Commas are optional.
    pub fn of_line(line: &'a str) -> Result<QueryText<'a>> {
        let (head, access) = line.split_once('(').unwrap_or((line, ""));
        let (mut text, mut access) = (QueryText::of_words(words(head)), words(access).into_iter());
        let usage = || Diagnostic::new("expected an access such as `(memory s8, align 1)`");
        while let Some(word) = access.next() {
            match word {
                "atomic" => text.is_atomic = true,
                "memory" => text.memory = Some(access.next().ok_or_else(usage)?),
                "align" => text.align = Some(access.next().and_then(|it| it.parse().ok()).ok_or_else(usage)?),
                _ => return Err(usage()),
            }
        }
        Ok(text)
    }

    /// The query on each of `sides`. If only a later release can read it, all sides take that.
    pub fn read(&self, sides: &[&Simulator]) -> Result<Vec<QueryOnSide>> {
        let Some(last) = sides.last() else { return Ok(Vec::new()) };
        let needs_kinds = self.types.iter().copied().chain(self.memory).any(is_mir_type_with_kind);
        let reads = |simulator: &Simulator| {
            let is_enough = |dialect: &Dialect| {
                (dialect.spelling().typed_scalars || !needs_kinds) && self.query(dialect).is_ok()
            };
            simulator.subtarget().is_ok_and(|subtarget| is_enough(subtarget.dialect()))
        };
        last.subtarget()?;
        let later = if reads(last) { None } else { last.later_releases().find(reads) };
        let release = later.and_then(|later| later.choice().release);
        let read = |&side: &&Simulator| {
            let subtarget = side.clone().llvm(release).subtarget()?;
            Ok((subtarget.clone(), self.query(subtarget.dialect())))
        };
        sides.iter().map(read).collect()
    }

    /// The query in `dialect`.
    pub fn query(&self, dialect: &Dialect) -> Result<Query> {
        let opcode = generic_opcode(dialect, self.opcode)?;
        let types = self.types.iter().map(|ty| parse_type(ty, dialect)).collect::<Result<Vec<_>>>()?;
        let signature = opcode.signature();
        if types.len() != signature.num_types() {
            let error = Diagnostic::new(format!(
                "{opcode} takes {}, not {}",
                counted(signature.num_types(), "type"),
                types.len()
            ));
            return Err(error.with_help(format!("its operands have the type indices `{signature}`")));
        }
        let query = Query::new(opcode, &types);
        if !opcode.is(Properties::LOAD | Properties::STORE) {
            let is_given = self.memory.is_some() || self.align.is_some() || self.is_atomic;
            return if is_given { refuse(format!("{opcode} accesses no memory")) } else { Ok(query) };
        }
        let ty = self.memory.map_or(Ok(query.types[0]), |ty| parse_type(ty, dialect))?;
        let align = self.align.unwrap_or(ty.bytes().next_power_of_two());
        if !align.is_power_of_two() {
            return refuse(format!("the alignment {align} is no power of two"));
        }
        let is_block = matches!(opcode, op::G_MEMCPY | op::G_MEMMOVE | op::G_MEMCPY_INLINE);
        let is_atomic =
            self.is_atomic || opcode.is(Properties::LOAD) && opcode.is(Properties::STORE) && !is_block;
        let ordering = if is_atomic { AtomicOrdering::Monotonic } else { AtomicOrdering::NotAtomic };
        Ok(query.with_memory(MemDesc { ty, align_bits: 8 * u64::from(align), ordering }))
    }
}

/// The opcode called `name`, if it can have rules. Case and the `G_` do not matter.
pub fn generic_opcode(dialect: &Dialect, name: &str) -> Result<Opcode> {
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

/// The words of `text`, of which a vector type is one.
fn words(text: &str) -> Vec<&str> {
    let mut is_in_vector = false;
    let separates = |c: char| {
        is_in_vector = c == '<' || is_in_vector && c != '>';
        !is_in_vector && (c.is_whitespace() || ",)'\"".contains(c))
    };
    text.split(separates).filter(|word| !word.is_empty()).collect()
}

fn refuse<T>(cause: String) -> Result<T> {
    Err(Diagnostic::new(cause))
}
