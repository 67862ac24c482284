//! Builds a function in code, legalizes it, and reads the result.

use gisel::{Builder, Function, Simulator, Type, mir, op};

/// Runs the example.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut function = Function::new("increment");
    let mut builder = Builder::in_new_block(&mut function);
    let x = builder.input(Type::S64, "vgpr0_vgpr1");
    let one = builder.constant(Type::S64, 1);
    let sum = builder.value(op::G_ADD, Type::S64, &[x, one]);
    builder.keep(mir::Opcode::machine("SI_RETURN"), &[], &[sum]);

    let subtarget = Simulator::amdgpu("tahiti").subtarget()?;
    mir::verify(&function, subtarget.dialect())?;
    subtarget.legalize(&mut function)?;
    print!("{}", function.display_body());

    let opcodes: Vec<_> = function.insts().map(|inst| function.opcode(inst)).collect();
    assert!(opcodes.contains(&op::G_UADDE) && !opcodes.contains(&op::G_ADD));
    Ok(())
}
