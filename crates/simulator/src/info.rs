//! What the tools need to know about a target, besides its rules.

use std::ops::RangeInclusive;

/// How a target is shown, and what its llc takes and prints.
#[derive(Clone, Copy, Debug, Default)]
pub struct TargetInfo {
    /// The processors that are compared if the user names none, oldest first. Without any, the rules' default serves.
    pub default_processors: &'static [&'static str],
    /// What llc's assembly states about a function, besides its instructions.
    pub cost_columns: &'static [CostColumn],
    /// The options of llc that the target's recipes read.
    pub llc_options: &'static [LlcOption],
    /// The prefixes of its intrinsics, each with the `NAME` of its header `IntrinsicsNAME.h`. Without any, the
    /// architecture gives both.
    pub intrinsic_headers: &'static [(&'static str, &'static str)],
    /// Its C++ in LLVM, if gisel knows that.
    pub back_end: Option<BackEnd>,
    /// The settings of a function, other than the default, that its expansions or instructions heed.
    pub function_modes: &'static [FunctionMode],
}

/// What a patch for one of LLVM's back ends must know about it.
#[derive(Clone, Copy, Debug)]
pub struct BackEnd {
    /// The namespace of its opcodes and registers, with which the name of its `LegalizerInfo` starts too.
    pub name: &'static str,
    /// The class of its subtargets.
    pub subtarget: &'static str,
    /// Features, each with the method of that class that tests it.
    pub accessors: &'static [(&'static str, &'static str)],
    /// C++ for its facts and steps, with `//---` between the functions. `checkNeverNull` stands for the fact `neverNull`,
    /// and `buildAperture` for the step `aperture`.
    pub support: &'static str,
    /// The names of processors that gisel has and llc lacks.
    pub own_processors: &'static [&'static str],
    /// For each release, the opcodes that share one list of rules on some subtarget, a line for each list.
    pub groups: &'static [(u32, &'static str)],
}

/// A setting of a whole function, in which sweeps also try a user's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionMode {
    /// What the title of a probe says of it.
    pub title: &'static str,
    /// The calling convention of the IR function, or nothing.
    pub convention: &'static str,
    /// The attributes of the IR function, in each of their spellings. The first that the release reads is used.
    pub attributes: &'static [&'static str],
    /// The YAML keys that are false, as dotted paths.
    pub cleared_keys: &'static [&'static str],
}

/// One figure in the comments after a function's assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CostColumn {
    /// Its heading. In lower case, this is its key in JSON.
    pub title: &'static str,
    /// What stands before the number.
    pub label: &'static str,
    /// Whether llc states it only for the processors that have the resource.
    pub is_optional: bool,
}

/// An option of llc that takes a number.
#[derive(Clone, Debug)]
pub struct LlcOption {
    /// Its name, without a dash. It is the key in `LegalizerOptions::settings`.
    pub name: &'static str,
    /// What it does, in one line.
    pub help: &'static str,
    /// The numbers that it takes.
    pub values: RangeInclusive<i64>,
}
