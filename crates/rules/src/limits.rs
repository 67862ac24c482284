//! Bounds on rule files, far above real use. Input past one is refused with its name.

/// The bytes of all rule files of one table together.
pub const TOTAL_BYTES: usize = 4 << 20;
/// How deeply files may include each other.
pub(crate) const INCLUDE_DEPTH: usize = 32;
/// How many files one table may read.
pub(crate) const FILES: usize = 1024;
/// How many errors one load reports.
pub(crate) const ERRORS: usize = 50;
/// How deeply an expression or an `if` block may nest. Each operator of a chain counts.
pub(crate) const EXPRESSION_DEPTH: u32 = 100;
/// How deeply an evaluation may nest, counting the expressions of called functions and templates.
pub(crate) const CALL_DEPTH: u32 = 200;
/// The steps of one query, or of one expansion with all that it calls.
pub const EVALUATION_STEPS: u32 = 200_000;
/// The members of a set, and the operators of a wide constant.
pub(crate) const VALUE_SIZE: usize = 4096;
/// The rules of one opcode.
pub(crate) const RULES_PER_OPCODE: usize = 4096;
/// The parameters, registers and local names of one template clause or function.
pub(crate) const LOCALS: usize = 1024;
/// The bytes of all names of intrinsics together, with each choice spelled out.
pub(crate) const INTRINSIC_NAME_BYTES: usize = 4 << 20;
