//! Legalizes a string of MIR.

const MIR: &str = "
name: add
body: |
  bb.0:
    %0:_(<4 x s16>) = COPY $vgpr0_vgpr1
    %1:_(<4 x s16>) = G_ADD %0, %0
    $vgpr0_vgpr1 = COPY %1
";

/// Runs the example.
pub fn main() -> Result<(), gisel::Error> {
    let legal = gisel::Simulator::amdgpu("gfx900").legalize(MIR)?;
    print!("{legal}");
    assert_eq!(legal.matches("(<2 x s16>) = G_ADD").count(), 2);
    Ok(())
}
