//! A target of your own: a 16-bit microcontroller, which shares nothing with AMDGPU but the engine.

use gisel::workbench::{self, Finding};
use gisel::{Simulator, Target};

const MIR: &str = "
name: add_and_clamp
body: |
  bb.0:
    %0:_(s32) = COPY $r0_r1
    %1:_(s32) = COPY $r2_r3
    %2:_(s32) = G_ADD %0, %1
    %3:_(s16) = COPY $r4
    %4:_(s16) = G_CONSTANT i16 100
    %5:_(s16) = G_SMIN %3, %4
    RET implicit %2, implicit %5
";

/// Runs the example.
pub fn main() -> Result<(), gisel::Error> {
    let tiny = Simulator::new(Target::new("tiny16", include_str!("tiny16.rules")));

    let legal = tiny.legalize(MIR)?;
    print!("{legal}");
    assert!(legal.contains("(s16), %") && legal.contains("G_UADDE") && legal.contains("G_SELECT"));
    assert!(tiny.clone().cpu("tiny-plus").legalize(MIR)?.contains("G_SMIN"));

    // The workbench knows no target either.
    let subtarget = tiny.subtarget()?;
    let report = workbench::lint(&subtarget, &[], &|_, _| {});
    let errors: Vec<&Finding> = report.findings.iter().filter(|finding| finding.is_error()).collect();
    errors.iter().for_each(|error| println!("{}", error.diagnostic(&subtarget)));
    println!("lint tried {} probes and found {} errors", report.probes, errors.len());
    assert!(errors.is_empty());
    Ok(())
}
