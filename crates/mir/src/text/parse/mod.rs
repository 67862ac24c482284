//! Reads one function document.

mod blocks;
mod cursor;
mod inst;
mod keys;
mod lists;
mod memory;
mod operand;
mod register;
mod types;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::module::{Document, Entry};
use crate::{Block, Diagnostic, Dialect, Function, Inst, Operand, OperandAttrs, Reg, StackSlot, verify};
use cursor::{Cursor, Parsed};
pub(super) use cursor::{NAME, is_word};
pub use types::{is_mir_type_with_kind, parse_type};

/// About how long a line of a body is. It sizes the arenas.
const BYTES_PER_INST: usize = 40;

struct Parser<'s> {
    cursor: Cursor<'s>,
    document: &'s Document,
    dialect: &'s Dialect,
    function: &'s mut Function,
    /// Virtual registers by number. It grows up to its capacity, and higher numbers are in `sparse`.
    numbered: Vec<PackedOption<Reg>>,
    sparse: FxHashMap<u32, Reg>,
    named: FxHashMap<&'s str, Reg>,
    /// Blocks and stack objects by their numbers in the text. llc renumbers both.
    blocks: FxHashMap<u64, Block>,
    stack: FxHashMap<u64, StackSlot>,
    fixed_stack: FxHashMap<u64, usize>,
    /// The memory operands that name an address but no address space, by instruction and place.
    without_space: Vec<(Inst, usize)>,
    /// Where each instruction starts.
    offsets: Vec<u32>,
    /// The instruction that is being read.
    operands: Vec<Operand>,
    attrs: Vec<(usize, OperandAttrs)>,
}

pub(super) fn function(
    document: &Document,
    dialect: &Dialect,
    function: &mut Function,
    verifies: bool,
) -> Parsed<()> {
    let mut parser = Parser::new(document, dialect, function);
    let mut entries: Vec<Entry> = Vec::with_capacity(16);
    let mut keys = FxHashSet::with_capacity_and_hasher(entries.capacity(), FxBuildHasher);
    for entry in document.entries() {
        let entry = entry?;
        if !keys.insert(entry.key) {
            return Err(parser
                .entry_error(&entry, format!("the key `{}` is given twice", entry.key))
                .with_help("each function starts with a line `---`"));
        }
        entries.push(entry);
    }
    // What the lists declare must be known before the body mentions it.
    entries.sort_by_key(|entry| match entry.key {
        "registers" => 0,
        "body" => 2,
        _ => 1,
    });
    for entry in &entries {
        match entry.key {
            "name" => {}
            "registers" => parser.register_list(entry)?,
            "liveins" => parser.live_in_list(entry)?,
            "stack" => parser.stack_list(entry)?,
            "fixedStack" => parser.fixed_stack_list(entry)?,
            "body" => parser.body(entry)?,
            _ if document.source.text[entry.value..].trim_ascii_start().starts_with('|') => {
                if !dialect.is_open() {
                    return Err(parser.entry_error(entry, "only `body` can hold a block of text"));
                }
            }
            _ => parser.function.header.sections.push(document.section(entry)?),
        }
    }
    parser.check_keys(&entries)?;
    parser.renumber_blocks_in_header();
    parser.number_named_registers();
    parser.infer_address_spaces();
    if verifies { parser.verify() } else { Ok(()) }
}

impl<'s> Parser<'s> {
    fn new(document: &'s Document, dialect: &'s Dialect, function: &'s mut Function) -> Parser<'s> {
        let insts = document.size() / BYTES_PER_INST;
        // Legalization adds several times as many. Room that stays unused costs no memory.
        function.reset(document.name(), document.empty_header(), insts + (3 * insts).clamp(256, 1 << 16));
        function.set_dialect(dialect);
        Parser {
            cursor: Cursor::new(&document.source, 0..0),
            document,
            dialect,
            function,
            numbered: Vec::with_capacity(4 * insts),
            sparse: FxHashMap::default(),
            named: FxHashMap::default(),
            blocks: FxHashMap::default(),
            stack: FxHashMap::default(),
            fixed_stack: FxHashMap::default(),
            without_space: Vec::new(),
            offsets: Vec::with_capacity(insts),
            operands: Vec::with_capacity(16),
            attrs: Vec::new(),
        }
    }

    fn verify(&self) -> Parsed<()> {
        let Err(fault) = verify(self.function, self.dialect) else { return Ok(()) };
        Err(self.document.source.error_in_line(self.offsets[fault.inst.index()] as usize, fault.message))
    }

    /// In an open dialect, the text of this `error` may be right in a later release. It costs only its function.
    fn perhaps_later(&self, error: Diagnostic) -> Diagnostic {
        if self.dialect.is_open() { error.into_unsupported() } else { error }
    }

    fn entry_error(&self, entry: &Entry, message: impl Into<String>) -> Diagnostic {
        self.document.source.error_in_line(entry.range.start, message)
    }
}
