//! Bounds on rule files, far above real use. Input past one is refused with its name.

/// The bytes of all rule files of one table together.
pub const TOTAL_BYTES: usize = 4 << 20;
/// How deeply files may include each other.
pub const INCLUDE_DEPTH: usize = 32;
/// How many files one table may read.
pub const FILES: usize = 1024;
/// How many errors one load reports.
pub const ERRORS: usize = 50;
/// How deeply an expression or an `if` block may nest. Each operator of a chain counts.
pub const EXPRESSION_DEPTH: u32 = 100;
/// How deeply an evaluation may nest, counting the expressions of called functions and templates.
pub const CALL_DEPTH: u32 = 200;
/// The steps of one query, or of one expansion with all that it calls.
pub const EVALUATION_STEPS: u32 = 200_000;
/// The members of a set, and the operators of a wide constant.
pub const VALUE_SIZE: usize = 4096;
/// The rules of one opcode.
pub const RULES_PER_OPCODE: usize = 4096;
/// The parameters, registers and local names of one template clause or function.
pub const LOCALS: usize = 1024;
/// The bytes of all names of intrinsics together, with each choice spelled out.
pub const INTRINSIC_NAME_BYTES: usize = 4 << 20;
