//! What a function's calling convention and attributes, and the subtarget, say about how it runs.

use gisel_legalizer::LegalizerOptions;
use gisel_mir::{Function, IrGlobal};
use gisel_rules::Table;

use crate::parameters::{self, Feature};

pub(crate) const STACK_POINTER: &str = "sgpr32";
/// The alignment of the kernel argument segment and of the queue.
pub(crate) const SEGMENT_ALIGN: u64 = 64;

const MAX_WORK_GROUP_SIZE: u32 = 1024;
const DEFAULT_CODE_OBJECT_VERSION: i64 = 6;

pub(crate) mod space {
    //! The address spaces that Rust code tells apart.

    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const REGION: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32: u32 = 6;
    pub const BUFFER_RESOURCE: u32 = 8;
}

/// The three places that can hold the aperture of an address space: the upper half of its flat addresses.
pub(crate) struct Aperture {
    pub register: &'static str,
    pub implicit_argument: i64,
    pub queue_field: i64,
}

impl Aperture {
    pub fn of(space: u32) -> Option<Aperture> {
        let (register, implicit_argument, queue_field) = match space {
            space::LOCAL => ("src_shared_base", 196, 64),
            space::PRIVATE => ("src_private_base", 192, 68),
            _ => return None,
        };
        Some(Aperture { register, implicit_argument, queue_field })
    }
}

/// Calling conventions, as far as legalization tells them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Convention {
    /// An ordinary function, whose implicit arguments have fixed registers.
    Callable,
    Kernel,
    ComputeShader,
    /// A shader of the graphics pipeline. One wave is its whole work-group.
    GraphicsShader,
    /// A function that shaders call.
    ShaderCallable,
    /// A function that shaders call with all lanes switched on.
    WholeWave,
    /// A compute shader that another one jumps to.
    Chain,
}

impl Convention {
    pub fn of(function: &Function) -> Convention {
        match function.header.ir().map_or("", |ir| ir.calling_convention()) {
            "amdgpu_kernel" | "cc91" | "spir_kernel" | "cc76" => Convention::Kernel,
            "amdgpu_cs" | "cc90" => Convention::ComputeShader,
            "amdgpu_vs" | "cc87" | "amdgpu_ls" | "cc95" | "amdgpu_hs" | "cc93" => Convention::GraphicsShader,
            "amdgpu_es" | "cc96" | "amdgpu_gs" | "cc88" | "amdgpu_ps" | "cc89" => Convention::GraphicsShader,
            "amdgpu_gfx" | "cc100" => Convention::ShaderCallable,
            "amdgpu_gfx_whole_wave" | "cc124" => Convention::WholeWave,
            "amdgpu_cs_chain" | "cc104" | "amdgpu_cs_chain_preserve" | "cc105" => Convention::Chain,
            _ => Convention::Callable,
        }
    }
}

/// The number of lanes in a wave.
pub(crate) fn wave_size(table: &Table) -> u32 {
    parameters::of_subtarget(table, parameters::WAVE_SIZE).max(1)
}

/// The value of a string attribute of the IR function.
pub(crate) fn attribute<'f>(function: &'f Function, key: &str) -> Option<&'f str> {
    function.header.ir()?.attribute(key)
}

/// A number under `machineFunctionInfo`, which is 0 if it is absent.
pub(crate) fn info_number(function: &Function, key: &str) -> u32 {
    function.header.get(&format!("machineFunctionInfo.{key}")).and_then(parse_number).unwrap_or(0)
}

pub(crate) fn parse_number(text: &str) -> Option<u32> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    }
}

/// The axis that an intrinsic's name ends in: 0 for `.x`, 1 for `.y` and 2 for `.z`.
pub(crate) fn axis(intrinsic: &str) -> Option<usize> {
    [".x", ".y", ".z"].iter().position(|suffix| intrinsic.ends_with(suffix))
}

/// The largest work-item id along `axis`, for waves of `wave_size` lanes.
pub(crate) fn max_work_item_id(function: &Function, wave_size: u32, axis: usize) -> u32 {
    let required = function.header.ir().and_then(|ir| ir.metadata_ints("reqd_work_group_size"));
    if let Some(sizes) = required.filter(|sizes| sizes.len() == 3) {
        return (sizes[axis] as u32).wrapping_sub(1);
    }
    let requested = attribute(function, "amdgpu-flat-work-group-size").and_then(|range| {
        let (least, most) = range.split_once(',')?;
        let (least, most) = (parse_number(least)?, parse_number(most)?);
        (1 <= least && least <= most && most <= MAX_WORK_GROUP_SIZE).then_some(most)
    });
    let default = match Convention::of(function) {
        Convention::GraphicsShader => wave_size,
        _ => MAX_WORK_GROUP_SIZE,
    };
    requested.unwrap_or(default) - 1
}

/// Whether the apertures and the queue's address are among a kernel's implicit arguments, as they
/// are from code object version 5.
pub(crate) fn has_queue_in_arguments(function: &Function, options: &LegalizerOptions) -> bool {
    let in_module = function.header.module().module_flag("amdhsa_code_object_version").map(|flag| flag / 100);
    let in_options = || options.settings.get("amdhsa-code-object-version")?.parse().ok();
    in_module.or_else(in_options).unwrap_or(DEFAULT_CODE_OBJECT_VERSION) >= 5
}

/// How far into a kernel's argument segment its implicit arguments start.
pub(crate) fn implicit_arguments_offset(function: &Function, table: &Table) -> i64 {
    let has_os = [Feature::OsHsa, Feature::OsPal, Feature::OsMesa].iter().any(|os| os.is_on(table));
    implicit_arguments_offset_on(function, Feature::OsHsa.is_on(table), has_os)
}

/// The same, under HSA, under another operating system, or under none.
pub(crate) fn implicit_arguments_offset_on(function: &Function, is_hsa: bool, has_os: bool) -> i64 {
    let explicit = u64::from(info_number(function, "explicitKernArgSize"));
    let align = if is_hsa { 8 } else { 4 };
    // With no operating system, the nine launch sizes come first.
    explicit.next_multiple_of(align) as i64 + if has_os { 0 } else { 36 }
}

/// The one address that `!absolute_symbol` allows.
pub(crate) fn absolute_address_of(global: &IrGlobal) -> Option<u64> {
    let (start, end) = global.absolute_symbol.as_ref()?;
    start.to_u64().filter(|&start| end.to_u64() == start.checked_add(1))
}
