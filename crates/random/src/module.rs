//! The IR module that gives programs their calling conventions and attributes.

use fastrand::Rng;

use crate::types::one_of;

/// Starts the comment in which a document carries its IR, so that documents can be regrouped.
const MARK: &str = "# IR: ";

const CONVENTIONS: &[&str] = &["", "", "amdgpu_kernel", "amdgpu_ps", "amdgpu_cs", "amdgpu_gfx"];
const ATTRIBUTES: &[&str] = &[
    r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
    r#""denormal-fp-math"="ieee,preserve-sign""#,
    r#""amdgpu-flat-work-group-size"="1,64""#,
    r#""amdgpu-nsa-threshold"="4""#,
    r#""amdgpu-no-workgroup-id-z""#,
];

/// The comment that defines the function `name`.
pub(crate) fn definition(rng: &mut Rng, name: &str, is_typed: bool) -> String {
    let convention = one_of(rng, CONVENTIONS);
    let newer = is_typed.then_some(&"denormal_fpenv(float: preservesign)");
    let attributes: Vec<&str> =
        ATTRIBUTES.iter().chain(newer).copied().filter(|_| rng.u32(..4) == 0).collect();
    format!("{MARK}define {convention} void @{name}() {} {{ unreachable }}\n", attributes.join(" "))
}

/// Joins the texts of programs into one `.mir` file, behind an IR module if they come with IR.
pub fn file<'a>(documents: impl IntoIterator<Item = &'a str>) -> String {
    let functions: String = documents.into_iter().collect();
    let definitions = functions.lines().filter_map(|line| line.strip_prefix(MARK));
    let module: String = definitions.flat_map(|definition| ["  ", definition, "\n"]).collect();
    if module.is_empty() { functions } else { format!("--- |\n{module}...\n{functions}") }
}
