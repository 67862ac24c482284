//! Common subexpression elimination: finds an equal instruction in the same block.
//!
//! An equal instruction reads the same first register, so it is among that register's users. Most
//! registers have very few. Only the users of a busy register, and constants, need a hash table.

use std::hash::{Hash, Hasher};

use gisel_mir::{Block, Dst, Flags, Function, Inst, Opcode, Operand, Symbol, Type};
use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::notes::Note;
use super::{Marks, Notes};

/// How many users a lookup tries. New uses join a list at its end, and an instruction whose operand
/// changes is listed anew. So one that is listed among the first few stays among them.
const FEW_USERS: usize = 4;

/// The instructions that CSE may reuse, which are called *listed*.
///
/// Of several equal instructions only the first to arrive is listed. The others do not take its
/// place when it goes, unless they are edited.
#[derive(Default)]
pub(super) struct CseMap {
    table: HashTable<(u32, Inst)>,
    /// New and edited instructions, which are listed at the next lookup, latest first.
    waiting: Vec<Inst>,
}

/// What makes two instructions equal. `R` yields the type and class of each result.
struct Key<'a, R> {
    block: Option<Block>,
    opcode: Opcode,
    flags: Flags,
    results: R,
    sources: &'a [Operand],
}

trait Results: Iterator<Item = (Type, Option<Symbol>)> + Clone {}
impl<R: Iterator<Item = (Type, Option<Symbol>)> + Clone> Results for R {}

/// The outcome of a lookup.
pub(super) enum Lookup {
    Hit(Inst),
    /// There is no equal instruction. One that is listed now needs this hash, if any.
    Miss(Option<u32>),
}

/// An instruction that is yet to be built.
pub(super) type Request<'a> = (Opcode, &'a [Dst], &'a [Operand], Flags);

#[inline]
fn requested<'a>(
    function: &'a Function,
    block: Block,
    (opcode, results, sources, flags): Request<'a>,
) -> Key<'a, impl Results> {
    let results = results.iter().map(|&dst| match dst {
        Dst::Type(ty) => (function.spelling().ty(ty), None),
        Dst::Reg(reg) => (function.ty(reg), function.reg_class(reg)),
    });
    Key { block: Some(block), opcode, flags, results, sources }
}

#[inline]
fn existing(function: &Function, inst: Inst) -> Key<'_, impl Results> {
    Key {
        block: function.block_of(inst),
        opcode: function.opcode(inst),
        flags: function.flags(inst),
        results: function.defs(inst).map(|reg| (function.ty(reg), function.reg_class(reg))),
        sources: function.sources(inst),
    }
}

impl<R: Results> Key<'_, R> {
    #[inline]
    fn hash(&self) -> u32 {
        let mut hasher = FxHasher::default();
        let ty = self.results.clone().next().map_or(Type::NONE, |(ty, _)| ty);
        (self.block.map_or(0, Block::as_u32), self.opcode, ty).hash(&mut hasher);
        for source in self.sources {
            match source {
                Operand::Reg(reg) => reg.hash(&mut hasher),
                Operand::Int(constant) => constant.hash(&mut hasher),
                other => other.hash(&mut hasher),
            }
        }
        hasher.finish() as u32
    }

    #[inline]
    fn matches(&self, function: &Function, inst: Inst) -> bool {
        let other = existing(function, inst);
        // The last source is the likeliest to differ.
        self.sources.len() == other.sources.len()
            && self.block == other.block
            && self.sources.iter().zip(other.sources).rev().all(is_same)
            && self.flags == other.flags
            && self.results.clone().eq(other.results)
    }
}

#[inline]
fn is_same(operands: (&Operand, &Operand)) -> bool {
    match operands {
        (Operand::Reg(a), Operand::Reg(b)) => a == b,
        (a, b) => a == b,
    }
}

/// The hash table reads both ends of a 64-bit hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// How many uses the first of `sources` has, if it is a register.
#[inline]
pub(super) fn uses_of_first(function: &Function, sources: &[Operand]) -> Option<usize> {
    Some(function.num_uses(sources.first()?.as_reg()?))
}

impl CseMap {
    pub fn clear(&mut self) {
        // A table that one large function grew would take long to clear for each small one.
        let used = self.table.len();
        self.table.clear();
        self.table.shrink_to((4 * used).max(1 << 10), |&(hash, _)| widen(hash));
        self.waiting.clear();
    }

    /// Treats `inst` as new: it is listed at the next lookup.
    #[inline]
    pub fn defer(&mut self, inst: Inst, note: &mut Note) {
        if note.marks.contains(Marks::CSE) {
            self.forget(inst, note);
            note.marks.insert(Marks::WAITING);
            self.waiting.push(inst);
        }
    }

    #[inline]
    pub fn forget(&mut self, inst: Inst, note: &mut Note) {
        if note.marks.contains(Marks::HASHED) {
            self.unhash(inst, note.hash);
        }
        note.marks.remove(Marks::WAITING | Marks::LISTED | Marks::HASHED);
    }

    #[inline(never)]
    fn unhash(&mut self, inst: Inst, hash: u32) {
        if let Ok(entry) = self.table.find_entry(widen(hash), |&(_, listed)| listed == inst) {
            entry.remove();
        }
    }

    /// Looks for a listed instruction in `block` that equals `request`. None may be waiting.
    #[inline]
    pub fn find(&self, function: &Function, notes: &Notes, block: Block, request: Request<'_>) -> Lookup {
        let key = requested(function, block, request);
        self.lookup(function, notes, &key, uses_of_first(function, key.sources).map(|uses| uses + 1))
    }

    #[inline]
    pub fn offer_waiting(&mut self, function: &Function, notes: &mut Notes) {
        if !self.waiting.is_empty() {
            self.offer_all_waiting(function, notes);
        }
    }

    #[inline(never)]
    fn offer_all_waiting(&mut self, function: &Function, notes: &mut Notes) {
        while let Some(inst) = notes.pop(&mut self.waiting, Marks::WAITING) {
            self.offer(function, notes, inst);
        }
    }

    /// Lists `inst`, unless CSE does not apply to its opcode or an equal one is listed.
    #[inline]
    pub fn offer(&mut self, function: &Function, notes: &mut Notes, inst: Inst) {
        if !notes.marks(inst).contains(Marks::CSE) {
            return;
        }
        let sources = function.sources(inst);
        let is_only_use =
            |source: &Operand| matches!(*source, Operand::Reg(reg) if function.num_uses(reg) == 1);
        let uses = uses_of_first(function, sources);
        // An equal instruction would be a second use of every source.
        let is_unique = uses == Some(1) || sources.last().is_some_and(is_only_use);
        let found = if is_unique && uses.is_some_and(|uses| uses <= FEW_USERS) {
            Lookup::Miss(None)
        } else {
            self.lookup_existing(function, notes, inst, uses)
        };
        if let Lookup::Miss(hash) = found {
            self.list(notes, inst, hash);
        }
    }

    /// Lists `inst`, for which a lookup has just missed.
    #[inline]
    pub fn list(&mut self, notes: &mut Notes, inst: Inst, hash: Option<u32>) {
        let Some(note) = notes.get_mut(inst) else { return };
        note.marks.insert(Marks::LISTED);
        if let Some(hash) = hash {
            note.marks.insert(Marks::HASHED);
            note.hash = hash;
            self.insert(inst, hash);
        }
    }

    #[inline(never)]
    fn insert(&mut self, inst: Inst, hash: u32) {
        self.table.insert_unique(widen(hash), (hash, inst), |&(hash, _)| widen(hash));
    }

    #[inline(never)]
    fn lookup_existing(&self, function: &Function, notes: &Notes, inst: Inst, uses: Option<usize>) -> Lookup {
        self.lookup(function, notes, &existing(function, inst), uses)
    }

    /// `uses` counts those of the first source, at least up to the instruction's own.
    #[inline]
    fn lookup(
        &self,
        function: &Function,
        notes: &Notes,
        key: &Key<'_, impl Results>,
        uses: Option<usize>,
    ) -> Lookup {
        let is_equal = |inst| function.opcode(inst) == key.opcode && key.matches(function, inst);
        if let Some(&Operand::Reg(first)) = key.sources.first() {
            for user in function.readers(first).take(FEW_USERS) {
                if notes.marks(user).contains(Marks::LISTED) && is_equal(user) {
                    return Lookup::Hit(user);
                }
            }
        }
        if uses.is_some_and(|uses| uses <= FEW_USERS) {
            return Lookup::Miss(None);
        }
        let hash = key.hash();
        let found = self.table.find(widen(hash), |&(listed, inst)| listed == hash && is_equal(inst));
        found.map_or(Lookup::Miss(Some(hash)), |&(_, equal)| Lookup::Hit(equal))
    }
}
