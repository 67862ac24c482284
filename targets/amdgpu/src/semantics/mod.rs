//! What AMDGPU's intrinsics, pseudo-instructions and registers mean, for the interpreter.
//!
//! `docs/reference/semantics.md` says how the approximate instructions are modelled.

mod addresses;
mod banks;
mod buffers;
mod channels;
mod control;
mod division;
mod float;
mod hardware;
mod images;
mod integer;
mod lanes;
mod packed;
mod preloaded;
mod waterfall;

use std::sync::Arc;

use gisel_interp::{
    AddressSpace, Aperture, Bits, FloatMode, Flushing, HiddenInput, Meaning, Operation, Semantics,
    Unavailable, Unit,
};
use gisel_mir::{Function, Inst, Symbol};
use hardware::Hardware;

/// The semantics of AMDGPU, on a processor that has every instruction and waves of 64 lanes.
/// [`Semantics::on_subtarget`] gives those of a real one.
pub fn semantics() -> Arc<dyn Semantics> {
    Arc::new(Hardware::ideal())
}

impl Semantics for Hardware {
    fn operation(&self, name: &str) -> Option<Operation> {
        let families = [
            float::operation,
            division::operation,
            control::operation,
            preloaded::operation,
            addresses::operation,
            buffers::operation,
            images::operation,
        ];
        let on_all = [integer::operation, packed::operation, banks::operation, lanes::operation];
        (families.iter().find_map(|family| family(*self, name)))
            .or_else(|| on_all.iter().find_map(|family| family(name)))
    }

    fn meaning(&self, function: &Function, inst: Inst) -> Option<Meaning> {
        let families =
            [float::meaning, addresses::meaning, waterfall::meaning, banks::meaning, lanes::meaning];
        families.iter().find_map(|family| family(function, inst))
    }

    fn apertures(&self, function: &Function) -> Option<Vec<Aperture>> {
        Some(preloaded::apertures(*self, function))
    }

    fn address_space(&self, space: u32) -> Option<AddressSpace> {
        Some(addresses::describe(space))
    }

    fn on_subtarget(&self, has: &dyn Fn(&str) -> bool) -> Option<Arc<dyn Semantics>> {
        Some(Arc::new(Hardware::with(has)))
    }

    fn wave_lanes(&self) -> Option<usize> {
        Some(self.wave_lanes)
    }

    fn lacks(&self, function: &Function, inst: Inst) -> Option<Unavailable> {
        self.missing_instruction(function, inst)
    }

    fn hidden_input(&self, function: &Function, inst: Inst) -> Option<HiddenInput> {
        preloaded::hidden_input(*self, function, inst)
    }

    /// A tuple is named after its 32-bit registers: `vgpr0_vgpr1`.
    fn register(&self, name: &str) -> Option<Vec<Unit>> {
        if matches!(name, "src_shared_base" | "src_private_base") {
            return Some(vec![Unit { name: Symbol::new(name), width: 64, uniform: true }]);
        }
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
