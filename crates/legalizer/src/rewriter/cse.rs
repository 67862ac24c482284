//! The table through which equal instructions of one block are shared.

use std::hash::{Hash, Hasher};

use gisel_mir::op::*;
use gisel_mir::{Block, Dst, Flags, Function, Inst, Opcode, Operand, Symbol, Type};
use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::Marks;
use super::worklist::Worklist;
use crate::Options;

/// Of several equal instructions only the first to arrive is listed. The others do not take its
/// place when it goes, unless they are edited.
#[derive(Default)]
pub(super) struct SharedInsts {
    /// Whether an opcode is shared, by its index.
    covered: Vec<bool>,
    table: HashTable<(u32, Inst)>,
    /// The hash under which each instruction is listed; zero if it is not.
    hashes: Marks,
    /// New and edited instructions, which join the table at the next lookup, latest first.
    waiting: Worklist,
}

/// What makes two instructions equal. `R` yields the type and class of each result.
pub(super) struct Key<'a, R> {
    block: Option<Block>,
    opcode: Opcode,
    flags: Flags,
    results: R,
    sources: &'a [Operand],
}

pub(super) trait Results: Iterator<Item = (Type, Option<Symbol>)> + Clone {}
impl<R: Iterator<Item = (Type, Option<Symbol>)> + Clone> Results for R {}

#[inline]
pub(super) fn requested<'a>(
    function: &'a Function,
    block: Block,
    (opcode, results, sources, flags): (Opcode, &'a [Dst], &'a [Operand], Flags),
) -> Key<'a, impl Results> {
    let results = results.iter().map(|&dst| match dst {
        Dst::Type(ty) => (ty, None),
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
    /// Never zero.
    #[inline]
    pub fn hash(&self) -> u32 {
        let mut hasher = FxHasher::default();
        (
            self.block.map_or(0, Block::as_u32),
            self.opcode,
            self.results.clone().next().map_or(Type::NONE, |(ty, _)| ty),
        )
            .hash(&mut hasher);
        for source in self.sources {
            match source {
                Operand::Reg(reg) => reg.hash(&mut hasher),
                other => other.hash(&mut hasher),
            }
        }
        (hasher.finish() as u32).max(1)
    }

    #[inline]
    fn matches(&self, function: &Function, inst: Inst) -> bool {
        let other = existing(function, inst);
        (self.block, self.opcode, self.flags, self.sources)
            == (other.block, other.opcode, other.flags, other.sources)
            && self.results.clone().eq(other.results)
    }
}

/// The hash table reads both ends of a 64-bit hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl SharedInsts {
    pub fn new(options: &Options) -> SharedInsts {
        let is_covered = |opcode| match opcode {
            G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF => options.cse,
            G_ADD | G_SUB | G_MUL | G_UDIV | G_SDIV | G_UREM | G_SREM | G_AND | G_OR | G_XOR | G_SHL
            | G_LSHR | G_ASHR | G_PTR_ADD | G_SELECT | G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT
            | G_SEXT_INREG | G_EXTRACT | G_UNMERGE_VALUES | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC
            | G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FABS | G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE
            | G_FMAXNUM_IEEE => options.cse && options.optimize,
            _ => false,
        };
        SharedInsts { covered: Opcode::builtins().map(is_covered).collect(), ..SharedInsts::default() }
    }

    pub fn reset(&mut self, function: &Function) {
        self.table.clear();
        self.table.shrink_to(4 * function.num_inst_indices(), |&(hash, _)| widen(hash));
        self.table.reserve(function.num_inst_indices(), |&(hash, _)| widen(hash));
        self.hashes.clear();
        self.waiting.clear();
        for inst in function.insts() {
            if self.covers(function.opcode(inst)) {
                self.offer(function, inst);
            }
        }
    }

    /// Whether instructions of this opcode are shared.
    #[inline]
    pub fn covers(&self, opcode: Opcode) -> bool {
        self.covered.get(opcode.index()) == Some(&true)
    }

    /// Lets `inst` join the table at the next lookup.
    #[inline(always)]
    pub fn note(&mut self, function: &Function, inst: Inst) {
        if self.covers(function.opcode(inst)) {
            self.waiting.push(inst);
        }
    }

    /// Treats `inst` as new.
    #[inline(always)]
    pub fn renote(&mut self, function: &Function, inst: Inst) {
        if !self.waiting.is_on_top(inst) || !self.covers(function.opcode(inst)) {
            self.forget(inst);
            self.note(function, inst);
        }
    }

    #[inline(always)]
    pub fn forget(&mut self, inst: Inst) {
        self.waiting.remove(inst);
        if let hash @ 1.. = self.hashes.get(inst) {
            self.unlist(inst, hash);
        }
    }

    fn unlist(&mut self, inst: Inst, hash: u32) {
        self.hashes.set(inst, 0);
        if let Ok(entry) = self.table.find_entry(widen(hash), |&(_, listed)| listed == inst) {
            entry.remove();
        }
    }

    /// The listed instruction that equals `key`, whose hash is `hash`.
    #[inline]
    pub fn find(&mut self, function: &Function, key: &Key<'_, impl Results>, hash: u32) -> Option<Inst> {
        while let Some(inst) = self.waiting.pop() {
            self.offer(function, inst);
        }
        self.lookup(function, key, hash)
    }

    /// Lists `inst`, for which [`find`](Self::find) has just found no equal.
    #[inline(always)]
    pub fn list(&mut self, inst: Inst, hash: u32) {
        self.hashes.set(inst, hash);
        self.table.insert_unique(widen(hash), (hash, inst), |&(hash, _)| widen(hash));
    }

    fn offer(&mut self, function: &Function, inst: Inst) {
        let key = existing(function, inst);
        let hash = key.hash();
        if self.lookup(function, &key, hash).is_none() {
            self.list(inst, hash);
        }
    }

    #[inline]
    fn lookup(&self, function: &Function, key: &Key<'_, impl Results>, hash: u32) -> Option<Inst> {
        let found =
            self.table.find(widen(hash), |&(listed, inst)| listed == hash && key.matches(function, inst));
        found.map(|&(_, inst)| inst)
    }
}
