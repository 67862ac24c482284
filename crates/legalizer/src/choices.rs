//! The choices that LLVM's generic code leaves to a target.
//!
//! Each is off unless the rules say `let NAME = true`, and may depend on the types of its query.

use gisel_mir::op::*;
use gisel_mir::{CType, Opcode, Type};
use gisel_rules::{Parameter, Query, Table};

crate::parameters! {
    /// Every choice.
    pub(crate) ALL;
    /// Where either extension from type 1 to type 0 would do, as for a test of equality, take the sign.
    PREFERS_SIGN_EXTENSION: bool = "PrefersSignExtension";
    /// An unsigned argument of type 1 is sign-extended to fill its register, of type 0.
    SIGN_EXTENDS_UNSIGNED_ARGUMENTS: bool = "SignExtendsUnsignedArguments";
    /// There is no library to call, so `libcall` fails.
    LACKS_LIBRARY: bool = "LacksLibrary";
    /// A true condition of type 0 has every bit set, not only the lowest.
    TRUE_IS_ALL_ONES: bool = "TrueIsAllOnes";
    /// Only the lowest bit of a condition of type 0 means anything.
    IGNORES_UPPER_CONDITION_BITS: bool = "IgnoresUpperConditionBits";
    /// A condition of type 0 holds if any of its bits is set, not only the lowest.
    TESTS_ALL_CONDITION_BITS: bool = "TestsAllConditionBits";
    /// A routine takes and returns a value of type 0 through a pointer.
    PASSES_BY_POINTER: bool = "PassesByPointer";
}

/// The extension that turns one bit into a condition of type `ty`: `G_ZEXT`, `G_SEXT` or `G_ANYEXT`.
pub fn condition_extension(table: &Table, ty: Type) -> Opcode {
    let is_chosen = |choice| holds(table, choice, G_ICMP, [ty, ty]);
    match () {
        () if is_chosen(IGNORES_UPPER_CONDITION_BITS) => G_ANYEXT,
        () if is_chosen(TRUE_IS_ALL_ONES) => G_SEXT,
        () => G_ZEXT,
    }
}

/// Whether a select, a branch or a carry looks at every bit of a condition of type `ty`.
pub fn tests_all_condition_bits(table: &Table, ty: Type) -> bool {
    holds(table, TESTS_ALL_CONDITION_BITS, G_ICMP, [ty, ty])
}

/// Whether a routine takes and returns a `ty` through a pointer.
pub fn passes_by_pointer(table: &Table, ty: Type) -> bool {
    holds(table, PASSES_BY_POINTER, COPY, [ty, ty])
}

/// The extension with which a routine's argument or result fills registers of type `whole`.
pub fn argument_extension(table: &Table, seen_as: CType, whole: Type) -> Opcode {
    let keeps_sign =
        |bits| holds(table, SIGN_EXTENDS_UNSIGNED_ARGUMENTS, G_SEXT, [whole, Type::integer(bits)]);
    match seen_as {
        CType::Signed(_) => G_SEXT,
        CType::Unsigned(bits) if keeps_sign(bits) => G_SEXT,
        CType::Unsigned(_) => G_ZEXT,
        _ => G_ANYEXT,
    }
}

fn holds(table: &Table, choice: Parameter<bool>, opcode: Opcode, types: [Type; 2]) -> bool {
    matches!(table.read(choice, &Query::new(opcode, &types)), Ok(Some(true)))
}
