//! A sweep that redoes only what an edit can reach finds all that the full comparison finds.

use fastrand::Rng;
use gisel::workbench::{Footprints, Plan, QueryChange, Scope, diff_universe};
use gisel::{Simulator, Subtarget, op};

/// Opcodes whose expansions differ in what they use: combines, side questions, values, intrinsics and flags.
const SWEPT: &[gisel::mir::Opcode] = &[
    op::G_ADD,
    op::G_ABS,
    op::G_ROTL,
    op::G_CTPOP,
    op::G_UADDSAT,
    op::G_FFLOOR,
    op::G_FDIV,
    op::G_FSQRT,
    op::G_FREEZE,
    op::G_SEXT_INREG,
];
const EDITED: &[&str] = &[
    "G_AND",
    "G_CONSTANT",
    "G_UADDO",
    "G_ROTR",
    "G_FSHR",
    "G_UMIN",
    "G_FMUL",
    "G_ICMP",
    "G_BITCAST",
    "G_IMPLICIT_DEF",
];
const RULES: &[&str] = &[
    "legalFor(T)",
    "unsupportedFor(T)",
    "lowerFor(T)",
    "minScalar(0, s64)",
    "maxScalar(0, s16)",
    "scalarize(0)",
];
const TYPES: &[&str] = &["s1", "s16", "s32", "s64", "<2 x s16>"];
const OTHER_EDITS: &[&str] = &[
    "let mayBeDenormal(x) = false",
    "let mayUseReciprocal(t) = false",
    "let DropsPoisonFlags = true",
    "disable combine zext-of-trunc",
    "lower G_ABS with negate\nexpand negate(%d, %x) { %d = G_SUB %x, %x }",
    "expand with_constant(%d, Operation, %x, Value) { %d = COPY %x }",
    "intrinsic llvm.amdgcn.rcp unsupported",
];

/// The overlay with this number: each of the other edits, and then random rules.
fn overlay(number: usize, rng: &mut Rng) -> String {
    let [opcode, rule, ty] = [EDITED, RULES, TYPES].map(|list| *rng.choice(list).unwrap());
    let random = || format!("rules {opcode} {{\n  {}\n  inherited\n}}", rule.replace('T', ty));
    OTHER_EDITS.get(number).map_or_else(random, |&edit| edit.to_owned())
}

#[test]
fn what_an_edit_cannot_reach_is_as_before() {
    let (mut rng, mut differing) = (Rng::with_seed(1), 0);
    // A target that was made apart may have other Rust code, so against it everything is compared.
    let [base, apart] = ["fiji"; 2].map(Simulator::amdgpu);
    for number in 0..24 {
        let text = overlay(number, &mut rng);
        let after = base.clone().rules("edit.rules", &text).subtarget().unwrap();
        let changes = |before: &Simulator| {
            let (changes, total) = diff_universe([&before.subtarget().unwrap(), &after], SWEPT, &|_, _| {});
            (
                Vec::from_iter(changes.iter().map(|it: &QueryChange| (it.variant.to_string(), it.counts))),
                total,
            )
        };
        let full = changes(&apart);
        assert_eq!(changes(&base), full, "{text}");
        differing += usize::from(!full.0.is_empty());
    }
    assert!(differing >= 12, "only {differing} overlays change anything");
}

#[test]
fn kept_footprints_serve_only_the_rules_that_they_were_made_with() {
    let footprints = Footprints::default();
    let titles = |subtarget: &Subtarget, footprints| {
        let mut scope = Scope::from(&[op::G_ABS]);
        (scope.only_changed, scope.footprints) = (true, footprints);
        Vec::from_iter(Plan::new(subtarget, scope, &|_, _| {}).probes().map(ToString::to_string))
    };
    let edit = "rules G_XOR {\n  unsupportedFor(s32)\n  inherited\n}";
    let counts = ["", "rules G_ABS {\n  lowerFor(s32)\n  inherited\n}", ""].map(|under| {
        let simulator = Simulator::amdgpu("fiji").rules("under.rules", under).rules("edit.rules", edit);
        let subtarget = simulator.subtarget().unwrap();
        let kept = titles(&subtarget, Some(&footprints));
        assert_eq!(kept, titles(&subtarget, None));
        kept.len()
    });
    assert!(counts[0] < counts[1] && counts[0] == counts[2], "{counts:?}");
}
