//! `--target`: a user's file, the built-in RISC-V, and a program's own target. `cases/targets` has more.

use gisel::Target;
use gisel::cli::CommandLine;

use crate::{Ran, gisel};

const ADD: &str = "rules G_ADD { legalFor(s32) }\n";

fn function(body: &str) -> String {
    format!("---\nname: f\nbody: |\n  bb.0:\n    {}\n...\n", body.replace("; ", "\n    "))
}

#[track_caller]
fn expect(Ran(status, output, errors): Ran, wanted: u8, text: &str) {
    assert!(
        status == wanted && (output.contains(text) || errors.contains(text)),
        "{status}\n{output}{errors}"
    );
}

#[test]
fn every_command_takes_a_file_and_shows_nothing_of_amdgpu() {
    let mir = function("%0:_(s32) = COPY $r0; %1:_(s32) = G_ADD %0, %0; $r0 = COPY %1");
    let commands = [
        "legalize -",
        "explain -",
        "query add s32",
        "query add s32 --mir",
        "rules",
        "rules --list names",
        "lint",
        "diff --rules sound",
        "run - --reg r0=2",
        "verify -",
        "verify --sweep",
        "report -o -",
    ];
    for command in commands {
        let Ran(status, output, errors) = gisel(&format!("{command} --target RULES"), ADD, &mir);
        assert_eq!(status, 0, "{command}: {errors}");
        let output = output.to_lowercase();
        assert!(
            !["amdg", "vgpr", "gfx9", "si_return"].iter().any(|word| output.contains(word)),
            "{command}: {output}"
        );
    }
}

#[test]
fn a_programs_own_target_serves_each_run_line() {
    let own = CommandLine::new(Target::new("own", include_str!("../cases/targets/divide.rules")));
    let args = ["check", "tests/cases/targets/divide.mir"];
    assert_eq!(own.run(args, b"", &mut Vec::new(), &mut Vec::new()), 0);
}

#[test]
fn the_target_says_what_a_true_condition_is() {
    let rules = "rules G_ICMP {\n  legalFor((s32, s32))\n  minScalar(0, s32)\n}\n\
                 rules G_SEXT_INREG, G_AND, G_CONSTANT { legal() }\n";
    let extended = |how: &str| {
        function(&format!(
            "%0:_(s32) = COPY $r0; %1:_(s32) = COPY $r1; %2:_(s1) = G_ICMP intpred(ult), %0, %1; %3:_(s32) = {how} %2; $r0 = COPY %3"
        ))
    };
    let choices = [
        ("", [false, true]),
        ("let TrueIsAllOnes = true", [true, false]),
        ("let IgnoresUpperConditionBits = true", [true, true]),
    ];
    for (choice, needs_fixing) in choices {
        for ((how, fix), is_needed) in
            [("G_ZEXT", "G_AND"), ("G_SEXT", "G_SEXT_INREG")].into_iter().zip(needs_fixing)
        {
            let (rules, mir) = (format!("{rules}{choice}"), extended(how));
            assert_eq!(
                gisel("legalize --target RULES", &rules, &mir).1.contains(fix),
                is_needed,
                "{choice} {how}"
            );
            expect(gisel("verify --no-prove - --target RULES --samples 200", &rules, &mir), 0, "f: tested");
        }
    }
    // Code that is right where true is 1 is wrong where it is -1.
    let trusting = format!(
        "{rules}let TrueIsAllOnes = true\nrules G_SCMP {{ custom() with subtract }}\nrules G_SUB {{ legal() }}\n\
         expand subtract(%d, %a, %b) {{\n  %g:s32 = G_ICMP intpred(sgt), %a, %b\n  %l:s32 = G_ICMP intpred(slt), %a, %b\n  %d = G_SUB %g, %l\n}}"
    );
    let mir =
        function("%0:_(s32) = COPY $r0; %1:_(s32) = COPY $r1; %2:_(s32) = G_SCMP %0, %1; $r0 = COPY %2");
    expect(gisel("verify --no-prove - --target RULES", &trusting, &mir), 1, "f: refuted");
    let lowered = trusting.replace("custom() with subtract", "lower()");
    expect(gisel("verify --no-prove - --target RULES --samples 200", &lowered, &mir), 0, "f: tested");
}

#[test]
fn riscv_lints_clean_and_needs_no_rust() {
    let on_disk = concat!(env!("CARGO_MANIFEST_DIR"), "/../../targets/riscv/rules/riscv.rules");
    for triple in ["riscv32", "riscv64"] {
        for features in ["+m", "+m,+a,+d,+zfh,+zfa,+zbb"] {
            expect(
                gisel(&format!("lint --target '{on_disk}' --mtriple {triple} --mattr {features}"), "", ""),
                0,
                "\n0 errors",
            );
        }
    }
}
