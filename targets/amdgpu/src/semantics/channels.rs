//! How the data of a buffer or image access lies in registers.

use gisel_interp::{Execution, Stop, Value};
use gisel_mir::MemFlags;

use super::hardware::Hardware;

pub(super) const WORD: u32 = 32;
pub(super) const HALF: u32 = 16;

/// `count` values of `bits` bits, which start `stride` bits apart.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    count: u32,
    bits: u32,
    stride: u32,
}

impl Channels {
    /// Side by side, as an intrinsic has them.
    pub fn adjacent(count: u32, bits: u32) -> Channels {
        Channels { count, bits, stride: bits }
    }

    /// As a `D16` instruction has them.
    pub fn halves(count: u32, hardware: Hardware) -> Channels {
        Channels { count, bits: HALF, stride: if hardware.has_unpacked_d16 { WORD } else { HALF } }
    }

    /// The width of all, with no gaps.
    pub fn data_bits(self) -> u32 {
        self.count * self.bits
    }

    /// The width of the words that they take.
    pub fn register_bits(self) -> u32 {
        (self.count * self.stride).next_multiple_of(WORD)
    }

    /// Takes them from the first argument. Those that it lacks are undefined.
    pub fn read(self, step: &mut Execution) -> Result<Value, Stop> {
        let register = step.arg(0)?.clone();
        let register = step.resize(&register, self.register_bits());
        Ok((0..self.count).map(|index| register.extract(index * self.stride, self.bits)).collect())
    }

    /// Sets the results. A status is a second result, or else the word after the channels.
    pub fn write(self, step: &mut Execution, data: &Value, status: Option<Value>) -> Result<(), Stop> {
        let spread = |index| step.resize(&data.extract(index * self.bits, self.bits), self.stride);
        let register = (0..self.count).map(spread).collect();
        let mut register = step.resize(&register, self.register_bits());
        match status {
            Some(status) if step.num_results() > 1 => step.set(1, status)?,
            Some(status) => register = register.concat(&status),
            None => {}
        }
        let register = step.resize(&register, step.result_type(0).bits());
        step.set(0, register)
    }
}

/// The data and the status that the access `name` gives. All but a plain load are side effects.
pub(super) fn respond(
    step: &mut Execution,
    name: &str,
    operands: Vec<Value>,
    is_load: bool,
    bits: u32,
) -> (Value, Value) {
    let is_volatile = step.access(0).is_ok_and(|memory| memory.flags.contains(MemFlags::VOLATILE));
    let both = match is_load && !is_volatile {
        true => step.uninterpreted(name, &operands, true, bits + WORD),
        false => step.effect(name, operands, bits + WORD),
    };
    (both.extract(0, bits), both.extract(bits, WORD))
}
