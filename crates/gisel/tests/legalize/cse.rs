//! An instruction that an action asks for is not built if an equal one exists.

use crate::legalize;

/// A saturating addition needs the complement of `%0`, which the function already has. The counts are llc's.
#[test]
fn an_equal_instruction_is_found_behind_any_number_of_other_users() {
    for users in 0..9 {
        let mir = format!(
            "name: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    %1:_(s32) = G_CONSTANT i32 -1\n{}    \
             %2:_(s32) = G_XOR %0, %1\n    %3:_(s32) = G_UADDSAT %0, %2\n    S_NOP 0, implicit %3\n",
            "    S_NOP 0, implicit %0\n".repeat(users)
        );
        let complements = |flags| legalize(flags, &mir).1.matches("G_XOR").count();
        assert_eq!(["-mcpu=tahiti -O0", "-mcpu=tahiti -O2"].map(complements), [2, 1], "{users} users");
    }
}
