//! Library routines that are the target's own. LLVM cannot ask for these, so a `custom` rule calls them.

use gisel_mir::{CType, Opcode, Routine, Type};
use gisel_rules::view::Binary;

use crate::export::cpp::code::Code;
use crate::export::cpp::names::quoted;
use crate::export::cpp::operators::binary;
use crate::export::error::Result;
use crate::export::expression::Expressions;

/// Whether `routine` only takes the sources of its instruction, and gives the result. LLVM's own code must call others.
fn is_plain(routine: &Routine) -> bool {
    let has_sizes = routine.parameters.iter().chain(&routine.result).all(|it| it.bits().is_some());
    has_sizes && routine.result.is_some() && routine.relation.is_none() && routine.stored.is_empty()
}

/// The statements that make the library call for `opcode`, if the target has routines for that.
pub fn call(expressions: &mut Expressions<'_>, opcode: Opcode) -> Result<Option<String>> {
    let (mut text, routines) = (String::new(), &expressions.catalog.table.convention().own_routines);
    for routine in routines.iter().filter(|it| it.opcode == opcode && is_plain(it)) {
        let (mut fits, mut views) = (Code::bool(true), Vec::new());
        for (operand, seen) in routine.result.iter().chain(&routine.parameters).enumerate() {
            let index = opcode.signature().type_index(operand).unwrap_or_default();
            let ty = expressions.unit.ty(Type::scalar(seen.bits().unwrap_or_default()));
            fits = fits.and(binary(Code::int(index as i128).ty()?, Binary::Equal, ty)?);
            views.push(match seen {
                CType::Signed(_) => "Routine::Signed",
                CType::Unsigned(_) => "Routine::Unsigned",
                CType::Float(_) => "Routine::Float",
                _ => "Routine::Bits",
            });
        }
        text += &fits.branch(
            &format!(
                "return Routine::call(Helper, MI, {}, {{{}}});\n",
                quoted(&routine.name),
                views.join(", ")
            ),
            "",
        );
    }
    Ok((!text.is_empty()).then(|| text + "return legalizeByLibcall(Helper, MI);\n"))
}
