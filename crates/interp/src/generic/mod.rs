//! The meaning of the target-independent opcodes, a file for each family.

mod accuracy;
mod fixed_point;
mod float;
mod integer;
mod memory;
mod movement;
pub(crate) mod quad;
mod reduction;

use gisel_mir::{Opcode, op};

use crate::{Bits, Operation, Stop};

#[doc(hidden)]
impl Operation {
    /// What a target-independent opcode does. A target's instruction that does the same can use it too.
    pub fn generic(opcode: Opcode) -> Option<Operation> {
        let families = [
            movement::operation,
            integer::operation,
            fixed_point::operation,
            float::operation,
            memory::operation,
            reduction::operation,
            control,
        ];
        families.iter().find_map(|family| family(opcode))
    }
}

fn control(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        op::G_BR => Operation::lane(|step| step.branch_if(&Bits::from(true).into())),
        op::G_BRCOND => Operation::lane(|step| step.branch_if(&step.arg(0)?.clone())),
        op::G_TRAP | op::G_UBSANTRAP => Operation::lane(|_| Err(Stop::Trap)),
        op::G_DEBUGTRAP | op::G_FENCE => Operation::effect(),
        op::G_PREFETCH | op::G_INVOKE_REGION_START => Operation::lane(|_| Ok(())),
        _ => return None,
    })
}
