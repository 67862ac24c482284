//! What llc knows about the bits of AMDGPU's own instructions, and no more.

use gisel_legalizer::{Analysis, KnownBits, TargetAnalysis};
use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Reg};

use crate::abi;
use crate::parameters;

pub(crate) struct AmdgpuAnalysis;

impl TargetAnalysis for AmdgpuAnalysis {
    fn known_bits(&self, sources: Analysis<'_>, def: Inst, reg: Reg) -> Option<KnownBits> {
        let Analysis { function, table, .. } = sources;
        let width = function.ty(reg).element_bits();
        let at_most = |limit: u32| KnownBits::at_most(width, limit.into());
        let opcode = function.opcode(def);
        let name = match opcode {
            G_FRAME_INDEX => {
                let &[Operand::Stack(slot)] = function.sources(def) else { return None };
                let aligned = KnownBits::aligned(width, function.stack.get(slot)?.align.trailing_zeros());
                let per_lane = parameters::of_subtarget(table, parameters::MAX_SCRATCH_BYTES_PER_WAVE)
                    / abi::wave_size(table);
                return Some(at_most(per_lane).both(&aligned));
            }
            G_INTRINSIC | G_INTRINSIC_CONVERGENT => function.intrinsic(def)?.as_str(),
            _ => opcode.name(),
        };
        let count_plus_base = |lanes: u32| {
            let base = function.operands(def).get(3)?.as_reg()?;
            let is_alike = function.ty(base).matches(function.ty(reg));
            is_alike.then(|| at_most(lanes - 1).add(&sources.known_bits(base)))
        };
        match name {
            "llvm.amdgcn.workitem.id.x" | "llvm.amdgcn.workitem.id.y" | "llvm.amdgcn.workitem.id.z" => {
                Some(at_most(abi::max_work_item_id(function, abi::wave_size(table), abi::axis(name)?)))
            }
            "llvm.amdgcn.mbcnt.lo" => count_plus_base(abi::wave_size(table)),
            "llvm.amdgcn.mbcnt.hi" => count_plus_base(32),
            "llvm.amdgcn.groupstaticsize" => {
                Some(at_most(parameters::of_subtarget(table, parameters::LDS_BYTES)))
            }
            "G_AMDGPU_BUFFER_LOAD_UBYTE" => Some(at_most(0xff)),
            "G_AMDGPU_BUFFER_LOAD_USHORT" => Some(at_most(0xffff)),
            "G_AMDGPU_SMED3" | "G_AMDGPU_UMED3" => {
                function.source_regs(def).map(|source| sources.known_bits(source)).reduce(|a, b| a.either(&b))
            }
            _ => None,
        }
    }

    fn sign_bits(&self, sources: Analysis<'_>, def: Inst, _: Reg) -> Option<u32> {
        match sources.function.opcode(def).name() {
            "G_AMDGPU_BUFFER_LOAD_SBYTE" => Some(25),
            "G_AMDGPU_BUFFER_LOAD_SSHORT" => Some(17),
            "G_AMDGPU_SMED3" | "G_AMDGPU_UMED3" => {
                sources.function.source_regs(def).map(|source| sources.sign_bits(source)).min()
            }
            _ => None,
        }
    }
}
