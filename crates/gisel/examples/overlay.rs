//! Lays rules over a processor, once as text and once with the typed builder.

use gisel::workbench::Probe;
use gisel::{Diagnostic, Query, Rules, Simulator, Type, op};

const AS_TEXT: &str = "
rules G_FSQRT {
  legalFor(<2 x s16>)
  clampMaxNumElements(0, s16, 2)
  inherited
}";

/// Runs the example.
pub fn main() -> Result<(), Diagnostic> {
    let built = Rules::of([op::G_FSQRT])
        .legal_for([Type::vector(2, Type::S16)])
        .clamp_max_num_elements(0, Type::S16, 2)
        .inherited();

    let gfx9 = Simulator::amdgpu("gfx900");
    let plain = cost(&gfx9)?;
    let with_text = cost(&gfx9.clone().rules("text.rules", AS_TEXT))?;
    let with_builder = cost(&gfx9.rules("built.rules", built))?;
    println!("G_FSQRT <4 x s16> takes {plain} instructions, and {with_text} with the overlay");
    assert!(with_text < plain && with_text == with_builder);
    Ok(())
}

fn cost(simulator: &Simulator) -> Result<usize, Diagnostic> {
    let subtarget = simulator.subtarget()?;
    let probe = Probe::new(&subtarget, &Query::new(op::G_FSQRT, &[Type::vector(4, Type::S16)]))?;
    probe
        .run(&mut subtarget.legalizer())
        .count()
        .ok_or_else(|| Diagnostic::new("G_FSQRT cannot be legalized"))
}
