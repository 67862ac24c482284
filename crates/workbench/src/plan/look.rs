//! One step on a probe, which is enough to see what its rule asks and which way it goes.

use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;
use gisel_legalizer::{Event, Legalizer, Observer};
use gisel_mir::Function;
use gisel_rules::{Branch, Remark};
use gisel_simulator::Subtarget;

use crate::shapes::has_floats;
use crate::{Probe, Variant};

/// An observer that keeps the remarks of templates.
#[derive(Default)]
pub struct Remarks(pub Vec<Remark>);

impl Observer for Remarks {
    fn event(&mut self, _: &Function, _: Event) {}

    fn remarks(&mut self) -> Option<&mut Vec<Remark>> {
        Some(&mut self.0)
    }
}

/// What the step on the probed instruction did.
pub struct Look {
    pub remarks: Vec<Remark>,
    /// A hash of the branches that its template took.
    pub path: u64,
    /// A hash of the opcodes and types that it built, which also tells apart the ways of an expansion in Rust.
    pub shape: u64,
    /// Whether it built arithmetic on floats.
    pub has_floats: bool,
}

impl Look {
    /// `None` if `variant` has no probe.
    pub fn at(variant: &Variant, subtarget: &Subtarget, legalizer: &mut Legalizer) -> Option<Look> {
        let (Probe { mut function, inst, .. }, mut remarks) =
            (Probe::of(subtarget, variant).ok()?, Remarks::default());
        let inputs = function.num_inst_indices();
        let works = legalizer.step(&mut function, inst, &mut remarks);
        let built = || function.insts().filter(|&it| it == inst || it.index() >= inputs);
        let head = |inst| (function.opcode(inst), function.defs(inst).next().map(|reg| function.ty(reg)));
        Some(Look {
            path: hash(Vec::from_iter(branches(&remarks.0))),
            shape: hash((works, Vec::from_iter(built().map(head)))),
            has_floats: built()
                .any(|inst| has_floats(function.opcode(inst)) || function.opcode(inst).is_intrinsic()),
            remarks: remarks.0,
        })
    }
}

pub fn branches(remarks: &[Remark]) -> impl Iterator<Item = Branch> {
    remarks.iter().filter_map(|remark| if let Remark::Took(branch) = *remark { Some(branch) } else { None })
}

/// Hashes choose among probes, so they must not depend on the size of `usize`, which is smaller in the playground.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = WordHasher(0);
    value.hash(&mut hasher);
    hasher.finish()
}

/// Takes each integer as words of 64 bits.
struct WordHasher(u64);

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let word = chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            self.0 = self.0.wrapping_add(word).wrapping_mul(0xf135_7aea_2e62_a9c5);
        }
    }

    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}
