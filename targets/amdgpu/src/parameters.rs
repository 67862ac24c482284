//! All that AMDGPU's Rust code reads from the rule files: parameters and features.

use gisel_mir::op;
use gisel_rules::{Parameter, ParameterValue, Query, Table};

gisel_legalizer::parameters! {
    /// Every parameter.
    pub(crate) ALL;
    /// The number of lanes in a wave.
    WAVE_SIZE: u32 = "WaveSize";
    /// The size of a work-group's local memory.
    LDS_BYTES: u32 = "LdsBytes";
    /// The most private memory that all lanes of a wave have together.
    MAX_SCRATCH_BYTES_PER_WAVE: u32 = "MaxScratchBytesPerWave";
    /// Whether a scalar load can read 8 or 16 bits.
    HAS_SUBWORD_SCALAR_LOADS: bool = "HasSubwordScalarLoads";
    /// Whether type 0 of the load in the query fills whole registers.
    IS_REGISTER_VALUE: bool = "isRegisterValue";
    /// Whether the load in the query is done in another type of the same size.
    NEEDS_BITCAST: bool = "needsBitcast";
    /// The width of a buffer instruction's immediate offset.
    BUFFER_IMMEDIATE_BITS: u32 = "BufferImmediateBits";
    /// Whether an addition must not wrap for its constant to go into that immediate.
    BUFFER_OFFSET_NEEDS_NUW: bool = "BufferOffsetNeedsNuw";
    /// How many address operands an image instruction can have.
    MAX_NSA_WORDS: u32 = "MaxNsaWords";
    /// The same, for one with a sampler.
    MAX_NSA_SAMPLE_WORDS: u32 = "MaxNsaSampleWords";
    /// Whether `amdgpu-nsa-threshold` counts.
    HAS_NSA_THRESHOLD: bool = "HasNsaThreshold";
    /// Whether the separate operands of a ray are vectors, and not words.
    HAS_RAY_VECTORS: bool = "HasRayVectors";
    /// Whether the words of a ray can be one vector.
    HAS_JOINED_RAY: bool = "HasJoinedRay";
    /// Whether the pieces of a lane operation get its convergence token. In llc they do not.
    KEEPS_CONVERGENCE_TOKENS: bool = "KeepsConvergenceTokens";
}

/// A parameter that depends on no query. Without a value it is 0 or false.
pub(crate) fn of_subtarget<T: ParameterValue + Default>(table: &Table, parameter: Parameter<T>) -> T {
    table.read(parameter, &Query::new(op::G_IMPLICIT_DEF, &[])).ok().flatten().unwrap_or_default()
}

gisel_mir::named_enum! {
    /// A feature that Rust tests. `features.rules` says what each means.
    pub(crate) enum Feature {
        OsHsa "os-amdhsa",
        OsPal "os-amdpal",
        OsMesa "os-mesa3d",
        ApertureRegs "aperture-regs",
        ArchitectedSgprs "architected-sgprs",
        Dpp64bit "dpp-64bit",
        FlatAddressSpace "flat-address-space",
        Literals64Bit "64-bit-literals",
        A16 "a16",
        G16 "g16",
        ImageStoreD16Bug "image-store-d16-bug",
        Nsa "nsa-encoding",
        PartialNsa "partial-nsa-encoding",
        UnpackedD16 "unpacked-d16-vmem",
        ScalarDwordx3Loads "scalar-dwordx3-loads",
    }
}

impl Feature {
    pub fn is_on(self, table: &Table) -> bool {
        table.has_feature(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name that the rules lack would read as off, or as 0.
    #[test]
    fn the_rules_define_all_that_rust_reads() {
        let features = Feature::ALL.iter().map(|name| format!("feature {name} "));
        for definition in features.chain(ALL.iter().map(|(name, _)| format!("let {name} = "))) {
            let mut lines = crate::RULE_FILES.iter().flat_map(|(_, text)| text.lines());
            assert!(lines.any(|line| line.starts_with(&definition)), "no `{definition}`");
        }
    }
}
