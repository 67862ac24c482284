//! What AMDGPU's intrinsics, pseudo-instructions and registers mean, for the interpreter.
//!
//! `docs/semantics.md` says how the approximate instructions are modelled.

mod addresses;
mod control;
mod division;
mod float;
mod integer;
mod lanes;

use gisel_interp::{Bits, FloatMode, Flushing, Operation, Semantics, Unit};
use gisel_mir::{Function, Symbol};

/// The semantics of AMDGPU. They are the same on every subtarget.
#[derive(Clone, Copy, Debug)]
pub struct Amdgpu;

impl Semantics for Amdgpu {
    fn operation(&self, name: &str) -> Option<Operation> {
        let families = [
            integer::operation,
            float::operation,
            division::operation,
            addresses::operation,
            control::operation,
            lanes::operation,
        ];
        families.iter().find_map(|family| family(name))
    }

    /// A tuple is named after its 32-bit registers: `vgpr0_vgpr1`.
    fn register(&self, name: &str) -> Option<Vec<Unit>> {
        let unit = |part: &str| {
            let file = part.trim_end_matches(|c: char| c.is_ascii_digit());
            let uniform = matches!(file, "sgpr" | "ttmp");
            (uniform || matches!(file, "vgpr" | "agpr")).then(|| Unit {
                name: Symbol::new(part),
                width: 32,
                uniform,
            })
        };
        name.split('_').map(unit).collect()
    }

    /// `machineFunctionInfo` says what the hardware does, and the IR what the program tolerates.
    fn float_mode(&self, function: &Function) -> Option<FloatMode> {
        let header = &function.header;
        let flushes =
            |key: String| header.get(&format!("machineFunctionInfo.mode.{key}-denormals")) == Some("false");
        let flushing = |formats: &str, bits| Flushing {
            inputs: flushes(format!("{formats}-input")),
            outputs: flushes(format!("{formats}-output")),
            tolerated: function.denormals(bits).may_flush(),
        };
        let mut mode = FloatMode::default();
        (mode.single, mode.others) = (flushing("fp32", 32), flushing("fp64-fp16", 64));
        Some(mode)
    }

    fn alias(&self, function: &Function, space: u32, address: &Bits) -> Option<(u32, Bits)> {
        addresses::alias(function, space, address)
    }
}
