//! Where a run gets what the function does not compute.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use gisel_mir::ApInt;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Bits, Unit};

/// The inputs of a run. Asking twice gives the same answer.
pub trait Environment {
    /// What `unit` holds in `lane` at the start.
    fn register(&self, unit: Unit, lane: usize) -> Bits;

    /// The byte at `address` at the start.
    fn byte(&self, space: u32, address: &Bits) -> Bits;

    /// The bits that the run's undefined value number `index` happens to have.
    fn garbage(&self, index: usize, width: u32) -> Bits;

    /// Which way to go at a branch whose condition is a term. `None` stops the run.
    fn decide(&self, _condition: &Bits) -> Option<bool> {
        None
    }
}

/// Inputs that are numbers. Whatever is not listed is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// For each unit, its value in lane 0, 1 and so on. The list repeats if there are more lanes.
    pub registers: FxHashMap<gisel_mir::Symbol, Vec<ApInt>>,
    /// Bytes, by address space and address.
    pub memory: BTreeMap<(u32, u64), u8>,
    /// Fills the other bytes with a mixture of edge values and noise.
    pub memory_seed: Option<u64>,
    /// The bits of undefined values, in turn. The list repeats, as does a value that is too narrow.
    pub garbage: Vec<ApInt>,
}

/// Words at which integers and floats, of 16 bits and of 32, change their behaviour.
const EDGE_WORDS: [u32; 8] = [0, 0, 1, u32::MAX, 0x8000_0000, 0x7fff_ffff, 0x3f80_0000, 0x0001_8080];

impl Environment for Inputs {
    fn register(&self, unit: Unit, lane: usize) -> Bits {
        let lanes = self.registers.get(&unit.name).filter(|lanes| !lanes.is_empty());
        lanes.map_or(Bits::zero(unit.width), |lanes| lanes[lane % lanes.len()].zext(unit.width).into())
    }

    fn byte(&self, space: u32, address: &Bits) -> Bits {
        let address = address.zext(64).to_u64().unwrap_or(0);
        let filler = |seed: u64| {
            let noise = scramble(FxBuildHasher.hash_one((seed, space, address / 4)));
            let is_edge = noise >> 62 < seed % 4;
            let word =
                if is_edge { EDGE_WORDS[(noise >> 32) as usize % EDGE_WORDS.len()] } else { noise as u32 };
            word.to_le_bytes()[address as usize % 4]
        };
        let byte = self.memory.get(&(space, address)).copied().or_else(|| self.memory_seed.map(filler));
        Bits::new(8, byte.unwrap_or(0).into())
    }

    fn garbage(&self, index: usize, width: u32) -> Bits {
        let Some(index) = index.checked_rem(self.garbage.len()) else { return Bits::zero(width) };
        let mut bits = Bits::from(self.garbage[index].clone());
        while bits.width() < width {
            bits = bits.concat(&bits);
        }
        bits.extract(0, width)
    }
}

fn scramble(value: u64) -> u64 {
    (value ^ value >> 29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        .rotate_left(17)
        .wrapping_mul(0x94d0_49bb_1331_11eb)
}
