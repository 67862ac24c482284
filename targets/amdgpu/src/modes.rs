//! The floating-point modes in which sweeps try a user's rules.

use gisel_simulator::FunctionMode;

pub(crate) const ALL: &[FunctionMode] = &[
    FunctionMode {
        title: "f32 denormals flushed",
        convention: "",
        attributes: &["denormal_fpenv(float: preservesign)", r#""denormal-fp-math-f32"="preserve-sign""#],
        cleared_keys: &[
            "machineFunctionInfo.mode.fp32-input-denormals",
            "machineFunctionInfo.mode.fp32-output-denormals",
        ],
    },
    FunctionMode {
        title: "all denormals flushed",
        convention: "",
        attributes: &["denormal_fpenv(preservesign)", r#""denormal-fp-math"="preserve-sign""#],
        cleared_keys: &[
            "machineFunctionInfo.mode.fp32-input-denormals",
            "machineFunctionInfo.mode.fp32-output-denormals",
            "machineFunctionInfo.mode.fp64-fp16-input-denormals",
            "machineFunctionInfo.mode.fp64-fp16-output-denormals",
        ],
    },
    FunctionMode {
        title: "a shader outside IEEE mode",
        convention: "amdgpu_ps",
        attributes: &[""],
        cleared_keys: &["machineFunctionInfo.mode.ieee"],
    },
];
