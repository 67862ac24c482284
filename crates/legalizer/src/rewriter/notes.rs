//! What the legalizer notes about each instruction, in one place because most edits touch all of it.

use cranelift_entity::EntityRef;
use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Opcode, Properties};

use crate::lineage::Maker;
use crate::options::LegalizerOptions;

bitflags::bitflags! {
    /// The first four follow from the opcode. The others say which lists hold the instruction.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Marks: u16 {
        const ORDINARY = 1;
        const ARTIFACT = 1 << 1;
        /// CSE applies to it.
        const CSE = 1 << 2;
        /// A request with constant sources gives a constant.
        const FOLDS = 1 << 3;

        const QUEUED_AS_ORDINARY = 1 << 8;
        const QUEUED_AS_ARTIFACT = 1 << 9;
        /// Is to be listed for CSE at the next lookup, unless an equal one is.
        const WAITING = 1 << 10;
        /// CSE may reuse it.
        const LISTED = 1 << 11;
        /// Is listed in the hash table, under [`Note::hash`].
        const HASHED = 1 << 12;
    }
}

impl Marks {
    pub const QUEUED: Marks = Marks::QUEUED_AS_ORDINARY.union(Marks::QUEUED_AS_ARTIFACT);
    const OF_OPCODE: Marks = Marks::from_bits_truncate(0xff);

    #[inline(never)]
    fn of(opcode: Opcode, options: &LegalizerOptions) -> Marks {
        let is_artifact =
            opcode.is(Properties::ARTIFACT) && (options.insert_is_artifact || opcode != G_INSERT);
        let mut marks = Marks::empty();
        marks.set(Marks::ARTIFACT, is_artifact);
        marks.set(Marks::ORDINARY, !is_artifact && opcode.is(Properties::GENERIC));
        marks.set(Marks::CSE, takes_part_in_cse(opcode, options));
        marks.set(Marks::FOLDS, options.cse && super::fold::folds(opcode));
        marks
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub marks: Marks,
    pub hash: u32,
    pub maker: Maker,
}

/// A note for each instruction.
#[derive(Default)]
pub(crate) struct Notes {
    notes: Vec<Note>,
    /// By [`Opcode::index`].
    builtins: Box<[Marks]>,
    options: LegalizerOptions,
}

impl Notes {
    pub fn new(options: &LegalizerOptions) -> Notes {
        let builtins = Opcode::builtins().map(|opcode| Marks::of(opcode, options)).collect();
        Notes { notes: Vec::new(), builtins, options: options.clone() }
    }

    pub fn reset(&mut self, function: &Function) {
        self.notes.clear();
        // Legalization adds several times as many. Room that stays unused costs no memory.
        self.notes.reserve(4 * function.num_inst_indices());
        self.add_missing(function, Maker::input);
    }

    #[inline]
    pub fn marks_of(&self, opcode: Opcode) -> Marks {
        self.builtins.get(opcode.index()).copied().unwrap_or_else(|| Marks::of(opcode, &self.options))
    }

    /// Takes note of `inst`, which has just been inserted and has the `marks` of its opcode.
    #[inline]
    pub fn add(&mut self, function: &Function, inst: Inst, marks: Marks, maker: Maker) {
        if inst.index() == self.notes.len() {
            self.notes.push(Note { marks, hash: 0, maker });
        } else {
            self.add_missing(function, |_| maker);
            self.notes[inst.index()].marks = marks;
        }
    }

    /// Takes note that `inst` may have another opcode. If it has no note yet, `maker` made it.
    pub fn refresh(&mut self, function: &Function, inst: Inst, maker: Maker) {
        if inst.index() >= self.notes.len() {
            self.add_missing(function, |_| maker);
        }
        let marks = self.marks_of(function.opcode(inst));
        let note = &mut self.notes[inst.index()];
        note.marks = (note.marks - Marks::OF_OPCODE) | marks;
        // What is no longer generic has no rules, even if an earlier edit queued it.
        if !marks.intersects(Marks::ORDINARY | Marks::ARTIFACT) {
            note.marks -= Marks::QUEUED;
        }
    }

    /// `None` for an instruction that a recipe put in behind the rewriter's back.
    #[inline]
    pub fn get_mut(&mut self, inst: Inst) -> Option<&mut Note> {
        self.notes.get_mut(inst.index())
    }

    #[inline]
    pub fn marks(&self, inst: Inst) -> Marks {
        self.notes.get(inst.index()).map_or(Marks::empty(), |note| note.marks)
    }

    #[inline]
    pub fn maker(&self, inst: Inst) -> Maker {
        self.notes[inst.index()].maker
    }

    /// Pops `stack` down to an instruction that has `mark`, and takes the mark off. So a stack
    /// loses a member in constant time: its entry stays, but no longer counts.
    #[inline]
    pub fn pop(&mut self, stack: &mut Vec<Inst>, mark: Marks) -> Option<Inst> {
        loop {
            let inst = stack.pop()?;
            let marks = &mut self.notes[inst.index()].marks;
            if marks.contains(mark) {
                marks.remove(mark);
                return Some(inst);
            }
        }
    }

    #[inline(never)]
    fn add_missing(&mut self, function: &Function, maker: impl Fn(Inst) -> Maker) {
        let mut notes = std::mem::take(&mut self.notes);
        notes.extend((notes.len()..function.num_inst_indices()).map(Inst::new).map(|inst| Note {
            marks: self.marks_of(function.opcode(inst)),
            hash: 0,
            maker: maker(inst),
        }));
        self.notes = notes;
    }
}

fn takes_part_in_cse(opcode: Opcode, options: &LegalizerOptions) -> bool {
    match opcode {
        G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF => options.cse,
        G_ADD | G_SUB | G_MUL | G_UDIV | G_SDIV | G_UREM | G_SREM | G_AND | G_OR | G_XOR | G_SHL | G_LSHR
        | G_ASHR | G_PTR_ADD | G_SELECT | G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT | G_SEXT_INREG | G_EXTRACT
        | G_UNMERGE_VALUES | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC | G_FADD | G_FSUB | G_FMUL | G_FDIV
        | G_FABS | G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE => options.cse && options.optimize,
        _ => false,
    }
}
