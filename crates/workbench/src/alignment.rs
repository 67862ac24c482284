//! Matches the lines of two versions of some code.

use regex_lite::Regex;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// The pattern of a register in MIR.
pub const VIRTUAL_REGISTER: &str = r"%\d+";
/// That of a register in assembly, where its first letter tells its class.
pub const MACHINE_REGISTER: &str = r"\b([a-z])(\d+\b|\[\d+:\d+\])";

/// The steps from the first of `sides` to the second. `register` is one of the patterns above.
pub fn align_code(sides: [&[String]; 2], register: &str) -> Vec<DiffOp> {
    // One new instruction renames all later registers, so lines are matched without those.
    let register = Regex::new(register).expect("the pattern is valid");
    let shapes = sides.map(|lines| Vec::from_iter(lines.iter().map(|line| register.replace_all(line, "$1"))));
    match shapes[0] == shapes[1] {
        true => capture_diff_slices(Algorithm::Patience, sides[0], sides[1]),
        false => capture_diff_slices(Algorithm::Patience, &shapes[0], &shapes[1]),
    }
}
