//! Recipes for the intrinsics that reach memory through a descriptor: buffers, images and ray
//! tracing. `base/resources.rules` names their operands and their new opcodes.

mod buffer;
mod data;
mod image;
mod image_address;
mod image_result;
mod ray;
mod scalar;

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable, require};
use gisel_mir::{Inst, Opcode, Operand, Reg};
use gisel_rules::IntrinsicCall;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("amdgpu_buffer_load", buffer::load)
        .recipe("amdgpu_buffer_store", buffer::store)
        .recipe("amdgpu_buffer_atomic", buffer::atomic)
        .recipe("amdgpu_image", image::access)
        .recipe("amdgpu_intersect_ray", ray::intersect)
        .recipe("amdgpu_intersect_instance", ray::intersect_instance)
        .recipe("amdgpu_scalar_prefetch", scalar::prefetch)
        .recipe("scalar_buffer_load", scalar::load);
}

/// The intrinsic at hand, with the operands and settings that its line names.
struct Call<'t> {
    inst: Inst,
    named: IntrinsicCall<'t>,
}

impl<'t> Call<'t> {
    fn new(rw: &Rewriter<'t>, inst: Inst) -> Outcome<Call<'t>> {
        Ok(Call { inst, named: rw.table().intrinsic_call(rw, inst).map_err(Unable::because)? })
    }

    fn has(&self, name: &str) -> bool {
        !self.named.operands(name).is_empty()
    }

    /// The place of the only operand called `name`.
    fn index(&self, name: &str) -> Outcome<usize> {
        let indices = self.named.operands(name);
        require(indices.len() == 1, format_args!("the recipe needs one operand called `{name}`"))?;
        Ok(indices.start)
    }

    fn regs(&self, rw: &Rewriter<'_>, name: &str) -> Outcome<Regs> {
        let regs: Option<Regs> = self.operands(rw, name).iter().map(|operand| operand.as_reg()).collect();
        regs.ok_or_else(|| Unable::because(format!("the recipe needs `{name}` to be a register")))
    }

    fn reg(&self, rw: &Rewriter<'_>, name: &str) -> Outcome<Reg> {
        self.index(name)?;
        Ok(self.regs(rw, name)?[0])
    }

    /// The register called `name`, which must be the instruction's first result.
    fn result(&self, rw: &Rewriter<'_>, name: &str) -> Outcome<Reg> {
        require(self.index(name)? == 0, format_args!("the recipe needs `{name}` to be the first result"))?;
        self.reg(rw, name)
    }

    fn operands<'f>(&self, rw: &'f Rewriter<'_>, name: &str) -> &'f [Operand] {
        &rw.operands(self.inst)[self.named.operands(name)]
    }

    fn optional_opcode(&self, setting: &str) -> Outcome<Option<Opcode>> {
        self.named.opcode(setting).map_err(Unable::because)
    }

    fn opcode(&self, setting: &str) -> Outcome<Opcode> {
        self.optional_opcode(setting)?.ok_or_else(|| missing(setting))
    }

    fn optional_number(&self, setting: &str) -> Outcome<Option<u32>> {
        self.named.number(setting).map_err(Unable::because)
    }

    fn number(&self, setting: &str) -> Outcome<u32> {
        self.optional_number(setting)?.ok_or_else(|| missing(setting))
    }

    /// Builds `opcode` with the call's memory operands, in its place.
    fn replace(
        &self,
        rw: &mut Rewriter<'_>,
        opcode: Opcode,
        results: &[Reg],
        sources: &[Operand],
    ) -> Outcome {
        let signature = opcode.signature();
        let (wanted, given) = (signature.num_operands(), results.len() + sources.len());
        let fits = results.len() == signature.num_defs()
            && (given == wanted || given > wanted && signature.is_variadic());
        require(fits, format_args!("the operands do not fit {opcode} \"{signature}\""))?;
        let results: Vec<_> = results.iter().map(|&reg| reg.into()).collect();
        let memory = rw.memory(self.inst).to_vec();
        rw.emit_access(opcode, &results, sources, &memory);
        rw.erase(self.inst);
        Ok(())
    }
}

/// Gives `inst` another opcode and other explicit operands. The implicit ones, such as a convergence
/// token, stay behind them.
fn reshape(rw: &mut Rewriter<'_>, inst: Inst, opcode: Opcode, results: usize, explicit: &[Operand]) {
    let implicit = rw.explicit_operands(inst).len()..rw.operands(inst).len();
    let attrs: Vec<_> = implicit.clone().map(|index| rw.operand_attrs(inst, index)).collect();
    let operands = [explicit, &rw.operands(inst)[implicit]].concat();
    let function = rw.function_mut();
    function.set_opcode(inst, opcode);
    function.set_operands(inst, results, &operands);
    (explicit.len()..).zip(attrs).for_each(|(index, attrs)| function.set_operand_attrs(inst, index, attrs));
}

fn missing(setting: &str) -> Unable {
    Unable::because(format!("the intrinsic's line has no setting `{setting}`, which this form needs"))
}
