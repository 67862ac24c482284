//! The choices that LLVM's generic code leaves to a target.
//!
//! Each is off unless the rules say `let NAME = true`, and may depend on the types of its query.

use gisel_mir::op::*;
use gisel_mir::{Opcode, Type};
use gisel_rules::{Query, Table};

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
}

/// The extension that turns one bit into a condition of type `ty`: `G_ZEXT`, `G_SEXT` or `G_ANYEXT`.
pub fn condition_extension(table: &Table, ty: Type) -> Opcode {
    let is_chosen = |choice| matches!(table.read(choice, &Query::new(G_ICMP, &[ty, ty])), Ok(Some(true)));
    match () {
        () if is_chosen(IGNORES_UPPER_CONDITION_BITS) => G_ANYEXT,
        () if is_chosen(TRUE_IS_ALL_ONES) => G_SEXT,
        () => G_ZEXT,
    }
}
