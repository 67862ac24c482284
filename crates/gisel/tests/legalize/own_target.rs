//! A target that a user defines.

use gisel::legalizer::FailureKind;
use gisel::{Error, Simulator, Target};

const MINIMUM: &str = "name: f\nbody: |\n  bb.0:\n    %0:_(s16) = COPY $r0\n    %1:_(s16) = COPY $r1\n    \
                       %2:_(s16) = G_SMIN %0, %1\n    $r0 = COPY %2";

/// The text is made at run time, as if it were read from a file.
fn legalize(more: &str) -> Result<String, Error> {
    let rules = format!("rules G_ICMP, G_SELECT, G_AND {{ legal() }}\nrules G_SMIN {{ lower() }}\n{more}");
    Simulator::new(Target::new("tiny", &rules)).legalize(MINIMUM)
}

#[test]
fn it_gets_the_prelude_and_may_override_it() {
    assert!(legalize("").unwrap().contains("G_ICMP intpred(slt), %0(s16), %1"));
    let own = legalize("expand min_max_by_select(%d, %a, %b) {\n  %d = G_AND %a, %b\n}").unwrap();
    assert!(own.contains("G_AND %0, %1"), "{own}");
}

#[test]
fn its_names_may_be_ones_that_the_prelude_uses_otherwise() {
    let output = legalize("let signedMax = 7\nexpand complement(%d, %a, %b, %c) = unchanged").unwrap();
    assert!(output.contains("G_SELECT"), "{output}");
}

#[test]
fn its_templates_are_audited() {
    let ill_typed = "expand min_max_by_select(%d, %a, %b) {\n  %w:s32 = G_AND %a, %b\n  %d = G_TRUNC %w\n}";
    let Err(Error::Unlegalized(failure)) = legalize(ill_typed) else { panic!("the template passed") };
    assert_eq!(failure.kind, FailureKind::BadTemplate);
    assert!(failure.notes[0].contains("tiny.rules:4"), "{failure}");
}
