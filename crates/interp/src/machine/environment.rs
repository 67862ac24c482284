//! Where a run gets what the function does not compute.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use gisel_mir::{ApInt, Symbol};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Bits;
use crate::float::scramble;

/// A part of a physical register. Registers overlap by having units in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    /// The name, such as `vgpr0`.
    pub name: Symbol,
    /// The number of bits.
    pub width: u32,
    /// Whether a wave has just one for all its lanes.
    pub uniform: bool,
}

impl Unit {
    /// The lane under which the value that `lane` sees is kept.
    pub(crate) fn lane_for(self, lane: usize) -> usize {
        if self.uniform { 0 } else { lane }
    }
}

/// A register that the calling convention fills.
#[derive(Clone, Debug)]
pub struct HiddenInput {
    /// Its name, without the `$`.
    pub register: String,
    /// The alignment of the address that it holds, or `None` if it holds none.
    pub alignment: Option<u64>,
}

/// The inputs of a run. Asking twice gives the same answer.
pub trait Environment {
    /// What `unit` holds in `lane` at the start.
    fn register(&self, unit: Unit, lane: usize) -> Bits;

    /// The byte at `address` at the start.
    fn byte(&self, space: u32, address: &Bits) -> Bits;

    /// The bits that the run's undefined value number `index` happens to have.
    fn undef_bits(&self, index: usize, width: u32) -> Bits;

    /// Which way to go at a branch whose condition is a term. `None` stops the run.
    fn decide(&self, _condition: &Bits) -> Option<bool> {
        None
    }

    /// The result of the uninterpreted function `name`, which stands for something that has no model.
    fn opaque(&self, _name: &str, _arguments: &[&Bits], width: u32) -> Bits {
        Bits::zero(width)
    }
}

/// Inputs that are numbers. Whatever is not listed is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// For each register, such as `vgpr0`, its value in lane 0, 1 and so on. The list repeats if there are more lanes.
    pub registers: FxHashMap<Symbol, Vec<ApInt>>,
    /// Bytes, by address space and address.
    pub memory: BTreeMap<(u32, u64), u8>,
    /// Fills the other bytes with a mixture of edge values and noise.
    #[doc(hidden)]
    pub memory_seed: Option<u64>,
    /// The bits of undefined values, in turn. The list repeats, as does a value that is too narrow.
    #[doc(hidden)]
    pub undef_bits: Vec<ApInt>,
    /// Results of calls and other uninterpreted functions, each under the [key](Inputs::opaque_key) of its call.
    #[doc(hidden)]
    pub opaque_results: BTreeMap<u64, ApInt>,
    /// Gives the other calls and uninterpreted functions a mixture of edge values and noise for results.
    #[doc(hidden)]
    pub opaque_seed: Option<u64>,
}

impl Inputs {
    /// The uninterpreted function of an address and a time that says what other threads have stored: a byte, and
    /// above it a bit that is set if they have.
    #[doc(hidden)]
    pub const OTHER_THREADS: &str = "other threads";

    /// The number that stands for one call of an uninterpreted function.
    #[doc(hidden)]
    pub fn opaque_key(name: &str, arguments: &[&Bits]) -> u64 {
        let numbers: Vec<_> = arguments.iter().map(|argument| argument.to_int()).collect();
        scramble(FxBuildHasher.hash_one((name, numbers))) >> 16
    }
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
        let filler = |seed: u64| word(seed, (space, address / 4)).to_le_bytes()[address as usize % 4];
        let byte = self.memory.get(&(space, address)).copied().or_else(|| self.memory_seed.map(filler));
        Bits::new(8, byte.unwrap_or(0).into())
    }

    fn undef_bits(&self, index: usize, width: u32) -> Bits {
        let Some(index) = index.checked_rem(self.undef_bits.len()) else { return Bits::zero(width) };
        let mut bits = Bits::from(self.undef_bits[index].clone());
        while bits.width() < width {
            bits = bits.concat(&bits);
        }
        bits.extract(0, width)
    }

    fn opaque(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let call = Inputs::opaque_key(name, arguments);
        if let Some(result) = self.opaque_results.get(&call) {
            return result.zext(width).into();
        }
        let Some(seed) = self.opaque_seed else { return Bits::zero(width) };
        if let (Inputs::OTHER_THREADS, [address, time]) = (name, arguments) {
            // On most inputs the function is alone. Otherwise whole words change, at half of the times.
            let (address, time) = (address.to_u64().unwrap_or(0), time.to_u64());
            let is_changed = seed / 4 % 3 == 0 && word(seed << 2, time) & 1 << 20 != 0;
            let byte = word(seed, (address / 4, time)).to_le_bytes()[address as usize % 4];
            return Bits::new(width, if is_changed { 0x100 | u64::from(byte) } else { 0 });
        }
        let words = (0..width.div_ceil(32)).map(|index| Bits::new(32, word(seed, (call, index)).into()));
        Bits::from_iter(words).zext(width)
    }
}

/// The word that `seed` puts at `place`. The seed also decides how often that is an edge value.
fn word(seed: u64, place: impl Hash) -> u32 {
    let noise = scramble(FxBuildHasher.hash_one((seed, place)));
    if noise >> 62 < seed % 4 { EDGE_WORDS[(noise >> 32) as usize % EDGE_WORDS.len()] } else { noise as u32 }
}
