//! What sets one processor's instructions apart from another's.
//!
//! This goes by the processor's features and never by the rule tables, because the tables are under test.

use gisel_interp::Unavailable;
use gisel_mir::{Function, Inst, Symbol};

/// The generations, by their instruction sets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generation {
    Si,
    Ci,
    Vi,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

use Generation::*;

/// Intrinsics, and the features of which they need one.
const OPTIONAL: [(&[&str], &[&str]); 7] = [
    (&["udot2", "sdot2"], &["dot2-insts"]),
    (&["udot4", "udot8"], &["dot7-insts"]),
    (&["sdot4", "sdot8"], &["dot1-insts", "dot8-insts"]),
    (&["sudot4", "sudot8"], &["dot8-insts"]),
    (&["qsad.pk.u16.u8"], &["qsad-insts"]),
    (&["bitop3"], &["bitop3-insts"]),
    (&["ashr.pk.i8.i32", "ashr.pk.u8.i32"], &["ashr-pk-insts"]),
];

#[derive(Clone, Copy)]
pub(super) struct Hardware {
    /// `None` for an ideal processor, which has the instructions of all generations and the bugs of none.
    generation: Option<Generation>,
    pub wave_lanes: usize,
    pub has_reduced_trig_range: bool,
    pub has_trap_handler: bool,
    pub has_architected_sgprs: bool,
    /// Whether work-group ids and flat addresses of private memory are computed, which is not modelled.
    pub has_clusters: bool,
    pub has_aperture_registers: bool,
    /// Whether each 16-bit channel of a buffer or an image takes a whole register.
    pub has_unpacked_d16: bool,
    /// Whether a buffer's descriptor counts its records in 45 bits, which is not modelled.
    pub has_45_bit_records: bool,
    pub is_hsa: bool,
    pub has_os: bool,
    has_dpp: bool,
    has_row_share: bool,
    has_16_bits: bool,
    has_optional: [bool; OPTIONAL.len()],
}

impl Hardware {
    pub fn ideal() -> Hardware {
        Hardware { generation: None, ..Hardware::with(&|_| false) }
    }

    pub fn with(has: &dyn Fn(&str) -> bool) -> Hardware {
        let newest_first = [
            ("gfx12-insts", Gfx12),
            ("gfx11-insts", Gfx11),
            ("gfx10-insts", Gfx10),
            ("gfx9-insts", Gfx9),
            ("gfx8-insts", Vi),
            ("ci-insts", Ci),
        ];
        // A generic processor has the features of no generation, and takes one from the triple.
        let oldest = if has("os-amdhsa") && !has("southern-islands") { Ci } else { Si };
        let generation = newest_first.into_iter().find(|(feature, _)| has(feature)).map_or(oldest, |it| it.1);
        let is_wave32 = !has("wavefrontsize64") && (has("wavefrontsize32") || generation >= Gfx10);
        Hardware {
            generation: Some(generation),
            wave_lanes: if is_wave32 { 32 } else { 64 },
            has_reduced_trig_range: has("trig-reduced-range"),
            has_trap_handler: has("trap-handler") && has("os-amdhsa"),
            has_architected_sgprs: has("architected-sgprs"),
            has_clusters: has("clusters") || has("globally-addressable-scratch"),
            has_aperture_registers: has("aperture-regs"),
            has_unpacked_d16: has("unpacked-d16-vmem"),
            has_45_bit_records: has("45-bit-num-records-buffer-resource"),
            is_hsa: has("os-amdhsa"),
            has_os: ["os-amdhsa", "os-amdpal", "os-mesa3d"].into_iter().any(has),
            has_dpp: has("dpp"),
            has_row_share: generation >= Gfx10 || has("gfx90a-insts"),
            has_16_bits: has("16-bit-insts"),
            has_optional: OPTIONAL.map(|(_, features)| features.iter().copied().any(has)),
        }
    }

    /// Whether this is a real processor, whose calling convention is therefore known.
    pub fn is_known(self) -> bool {
        self.generation.is_some()
    }

    pub fn is_si(self) -> bool {
        self.generation == Some(Si)
    }

    /// What `inst` needs, if this processor lacks that.
    pub fn missing_instruction(self, function: &Function, inst: Inst) -> Option<Unavailable> {
        let generation = self.generation?;
        let name = name_of(function, inst);
        let first_source = function.source_regs(inst).next();
        let is_short = first_source.is_some_and(|reg| function.ty(reg).element_bits() == 16);
        let (exists, form) = match name.trim_start_matches("llvm.amdgcn.") {
            "update.dpp" | "mov.dpp" if !self.has_dpp => (false, ""),
            "update.dpp" | "mov.dpp" => match function.sources(inst).iter().find_map(|it| it.as_imm())? {
                0x130 | 0x134 | 0x138 | 0x13c => (generation < Gfx10, "with a shift of the whole wave"),
                0x142 | 0x143 => (generation < Gfx10, "with row_bcast"),
                0x150..=0x15f => (self.has_row_share, "with row_share"),
                0x160..=0x16f => (generation >= Gfx10, "with row_xmask"),
                0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => (true, ""),
                _ => (false, "with this control"),
            },
            "G_AMDGPU_MAD_U64_U32" | "G_AMDGPU_MAD_I64_I32" => (generation >= Ci, ""),
            "perm" | "ds.permute" | "ds.bpermute" => (generation >= Vi, ""),
            "permlane16" | "permlanex16" | "mov.dpp8" | "S_DENORM_MODE" => (generation >= Gfx10, ""),
            "permlane64" => (generation >= Gfx11, ""),
            // From VI on it is the legalizer's job to expand it.
            "rsq.clamp" => (generation < Vi || function.header.flag("legalized") != Some(true), ""),
            "G_AMDGPU_FMIN_LEGACY" | "G_AMDGPU_FMAX_LEGACY" => (generation < Vi, ""),
            "fmed3" | "G_AMDGPU_FMED3" | "G_AMDGPU_SMED3" | "G_AMDGPU_UMED3" if is_short => {
                (generation >= Gfx9, "of 16 bits")
            }
            "rcp" | "rsq" | "sqrt" | "log" | "exp2" | "sin" | "cos" | "fract" | "frexp.mant"
            | "frexp.exp" | "div.fixup" | "class"
                if is_short =>
            {
                (self.has_16_bits, "of 16 bits")
            }
            "rcp.legacy" | "rsq.legacy" | "log.clamp" => (generation < Vi, ""),
            _ if name.starts_with("G_AMDGPU_BUFFER_") || name.starts_with("G_AMDGPU_TBUFFER_") => {
                let offset = function.sources(inst).iter().find_map(|it| it.as_imm())?;
                let bits = if generation >= Gfx12 { 23 } else { 12 };
                ((0..1 << bits).contains(&offset), "with so large an immediate offset")
            }
            short => {
                (OPTIONAL.iter().zip(self.has_optional).all(|(it, has)| has || !it.0.contains(&short)), "")
            }
        };
        (!exists).then_some(if form.is_empty() {
            Unavailable::Instruction(name)
        } else {
            Unavailable::Form(name, form)
        })
    }
}

/// That of the intrinsic, or else of the opcode.
pub(super) fn name_of(function: &Function, inst: Inst) -> &'static str {
    function.intrinsic(inst).map_or(function.opcode(inst).name(), Symbol::as_str)
}
