//! `--target`: a user's file, the built-in RISC-V, and a program's own target.

use gisel::Target;
use gisel::cli::CommandLine;

use crate::{Ran, gisel};

const ADD: &str = "rules G_ADD { legalFor(s32) }\n";
const DIVIDE: &str =
    "rules G_SDIV { libcall() }\nrules G_MERGE_VALUES, G_UNMERGE_VALUES, G_TRUNC, G_ANYEXT { legal() }\n";

fn function(body: &str) -> String {
    format!("---\nname: f\nbody: |\n  bb.0:\n    {}\n...\n", body.replace("; ", "\n    "))
}

fn with_module(module: &str, body: &str) -> String {
    format!(
        "--- |\n  define void @f() {{ ret void }}\n  {}\n...\n{}",
        module.replace("; ", "\n  "),
        function(body)
    )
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
fn check_gives_the_target_to_each_run_line() {
    let folder = tempfile::tempdir().unwrap();
    let test = folder.path().join("t.mir");
    let body = function("%0:_(s32) = COPY $r0; %1:_(s32) = G_SDIV %0, %0; $r0 = COPY %1");
    std::fs::write(&test, format!("# RUN: llc %s -o - | FileCheck %s\n# CHECK: CALL &__divsi3\n{body}"))
        .unwrap();
    assert_eq!(gisel(&format!("check {} --target RULES", test.display()), DIVIDE, "").0, 0);
    assert_eq!(gisel(&format!("check {}", test.display()), "", "").0, 1);
    let own = CommandLine::new(Target::new("own", DIVIDE));
    assert_eq!(own.run(["check".as_ref(), test.as_os_str()], b"", &mut Vec::new(), &mut Vec::new()), 0);
}

#[test]
fn a_bad_target_is_refused_with_its_place() {
    expect(gisel("rules --target riscv", "", ""), 2, "riscv32");
    expect(gisel("rules --target missing.rules", "", ""), 2, "cannot read missing.rules");
    expect(gisel("rules --target RULES --mtriple other", "", ""), 2, "`other` is not simulated");
    expect(gisel("rules --target RULES --target-abi firm", "abi soft, hard:", ""), 2, "unknown ABI `firm`");
    for (line, cause) in [
        ("wort: 32", "unknown key `wort`"),
        ("word: 0", "a register's size"),
        ("arguments: a0", "a physical register"),
        ("arguments: $a0, $a0", "listed twice"),
        ("call: \"JAL $ra\"", "&routine"),
        ("call: \"JAL &routine, %bb.7\"", "no such block"),
        ("before-call: \"\"", "expected an instruction"),
        ("return: G_NOTHING", "unknown opcode"),
    ] {
        let ran = gisel("rules --target RULES", &format!("convention {{\n  {line}\n}}"), "");
        assert!(ran.2.contains("my.rules:2:"), "{}", ran.2);
        expect(ran, 2, cause);
    }
}

#[test]
fn a_call_follows_the_convention() {
    let call = |convention: &str, query| {
        gisel(&format!("query {query} --target RULES --width 200"), &format!("{DIVIDE}{convention}"), "")
    };
    expect(call("", "sdiv s64"), 0, "CALL &__divdi3, implicit $r0, implicit $r1, implicit-def $r0");
    let words = "convention {\n  word: 16\n  arguments: $a, $b, $c, $d\n  results: $c, $d\n  call: \"JSR 1, &routine\"\n}";
    let registers = "implicit $a, implicit $b, implicit $c, implicit $d, implicit-def $c, implicit-def $d";
    expect(call(words, "sdiv s32"), 0, &format!("JSR 1, &__divsi3, {registers}"));
    expect(call(words, "sdiv s64"), 1, "too few registers");
    expect(call(words, "sdiv s24"), 1, "no library routine for these types");
    expect(
        gisel("query sdiv s32 --mcpu gfx9 --rules RULES", "rules G_SDIV { libcall() }", ""),
        1,
        "no library",
    );
}

#[test]
fn verify_knows_what_routines_compute() {
    let original =
        function("%0:_(s32) = COPY $x10; %1:_(s32) = COPY $x11; %2:_(s32) = G_SDIV %0, %1; $x10 = COPY %2");
    let legal = gisel("legalize --target riscv32", "", &original).1;
    let verify = |candidate: &str| gisel("verify - --target riscv32 --against RULES", candidate, &original);
    expect(verify(&legal), 0, "f: tested");
    expect(verify(&legal.replace("__divsi3", "__udivsi3")), 1, "f: refuted");
    expect(
        verify(&legal.replace("implicit $x10, implicit $x11", "implicit $x11, implicit $x10")),
        1,
        "f: refuted",
    );
    assert!(verify(&legal.replace("__divsi3", "unheard_of")).1.contains("f: unchecked"));

    let late_read =
        original.replace("$x10 = COPY %2", "%3:_(s32) = COPY $x11\n    RET implicit %2, implicit %3");
    assert!(gisel("verify - --target riscv32", "", &late_read).1.contains("f: unchecked"));
}

#[test]
fn a_routine_is_not_trusted_with_volatile_memory() {
    for (mark, status, verdict) in [("", 0, "f: tested"), ("volatile ", 1, "f: unchecked: a library routine")]
    {
        let fill = function(&format!(
            "%0:_(p0) = COPY $x10; %1:_(s8) = G_CONSTANT i8 7; %2:_(s32) = G_CONSTANT i32 300; \
             G_MEMSET %0, %1, %2, 0 :: ({mark}store (s8))"
        ));
        expect(gisel("verify - --target riscv32 --samples 20", "", &fill), status, verdict);
    }
}

#[test]
fn each_comparison_by_routines_is_right() {
    let predicates = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une".split(' ');
    let body = |it| {
        format!(
            "%0:_(s32) = COPY $x10; %1:_(s32) = COPY $x11; %2:_(s32) = G_FCMP floatpred({it}), %0, %1; $x10 = COPY %2"
        )
    };
    let mir: String =
        predicates.map(|it| function(&body(it)).replace("name: f", &format!("name: {it}"))).collect();
    expect(
        gisel("verify - --target riscv32 --samples 500", "", &mir),
        0,
        "14 tested, 0 refuted, 0 unchecked",
    );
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
            expect(gisel("verify - --target RULES --samples 200", &rules, &mir), 0, "f: tested");
        }
    }
    // Code that is right where true is 1 is wrong where it is -1.
    let trusting = format!(
        "{rules}let TrueIsAllOnes = true\nrules G_SCMP {{ custom() with subtract }}\nrules G_SUB {{ legal() }}\n\
         expand subtract(%d, %a, %b) {{\n  %g:s32 = G_ICMP intpred(sgt), %a, %b\n  %l:s32 = G_ICMP intpred(slt), %a, %b\n  %d = G_SUB %g, %l\n}}"
    );
    let mir =
        function("%0:_(s32) = COPY $r0; %1:_(s32) = COPY $r1; %2:_(s32) = G_SCMP %0, %1; $r0 = COPY %2");
    expect(gisel("verify - --target RULES", &trusting, &mir), 1, "f: refuted");
    let lowered = trusting.replace("custom() with subtract", "lower()");
    expect(gisel("verify - --target RULES --samples 200", &lowered, &mir), 0, "f: tested");
}

#[test]
fn the_triple_and_the_abi_of_the_module_count() {
    let body = "%0:_(s32) = COPY $x10; %1:_(s32) = G_FSIN %0; $x10 = COPY %1";
    let triple = "target triple = \"riscv32-unknown-elf\"";
    let flag =
        format!("{triple}; !llvm.module.flags = !{{!0}}; !0 = !{{i32 1, !\"target-abi\", !\"ilp32\"}}");
    expect(gisel("legalize -mattr=+f", "", &with_module(triple, body)), 0, "&sinf, csr_ilp32f_lp64f");
    expect(gisel("legalize -mattr=+f", "", &with_module(&flag, body)), 0, "&sinf, csr_ilp32_lp64");
    expect(gisel("verify - --rules sound --samples 50", "", &with_module(triple, body)), 0, "f: tested");
    expect(
        gisel("legalize --target amdgpu", "", &with_module(triple, body)),
        2,
        "`riscv32` is not simulated",
    );
}

#[test]
fn vectors_are_refused_function_by_function() {
    let vector =
        function("%0:_(<2 x s32>) = G_IMPLICIT_DEF; PseudoRET implicit %0").replace("name: f", "name: v");
    let mir = vector + &function("%0:_(s8) = G_IMPLICIT_DEF; %1:_(s32) = G_ANYEXT %0; $x10 = COPY %1");
    let Ran(status, output, errors) = gisel("legalize -mtriple=riscv32 -global-isel-abort=0", "", &mir);
    assert_eq!((status, output.matches("failedISel").count()), (0, 1), "{output}");
    assert!(
        errors.contains("vectors are not simulated") && output.contains("(s32) = G_IMPLICIT_DEF"),
        "{errors}"
    );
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

#[test]
fn riscv_has_the_faults_of_llc_and_sound_corrects_them() {
    for opcode in ["G_ADD", "G_ROTL", "G_BSWAP", "G_BITREVERSE", "G_FLDEXP", "G_ZEXTLOAD"] {
        let sweep = format!("verify --sweep {opcode} --target riscv64 --mcpu rv64gc --samples 100");
        expect(gisel(&sweep, "", ""), 1, ": refuted");
        expect(gisel(&format!("{sweep} --rules sound"), "", ""), 0, " 0 refuted");
    }
    let own_opcodes =
        "G_LSHR G_ASHR G_SDIV G_UREM G_CTLZ G_CTTZ G_FPTOUI G_IS_FPCLASS G_ATOMICRMW_ADD G_ATOMIC_CMPXCHG";
    let sweep = format!(
        "verify --sweep {own_opcodes} --target riscv64 --mattr +m,+a,+d,+zbb --samples 40 --rules sound"
    );
    expect(gisel(&sweep, "", ""), 0, " 0 refuted, 0 unchecked");
}

#[test]
fn without_a_triple_the_processor_tells_the_architecture() {
    let rules = "feature wide \"\"\nprocessor small, large:\nprocessor default: small\n\
                 architecture short: small\narchitecture long: large +wide\n\
                 if has(wide) {\n  rules G_ADD { legal() }\n}";
    expect(gisel("query add s64 --target RULES --mcpu large", rules, ""), 0, "G_ADD s64: legal");
    expect(gisel("query add s64 --target RULES --mcpu small", rules, ""), 1, "fails");
}

#[test]
fn a_misspelt_switch_in_a_target_is_pointed_out() {
    let Ran(_, output, errors) =
        gisel("lint --target RULES", "let TrueIsAllOne = true\nrules G_ADD { legalFor(s32) }", "");
    assert!(format!("{output}{errors}").contains("TrueIsAllOnes"), "{output}{errors}");
}

#[test]
fn a_search_needs_no_processor_on_a_target_without_any() {
    let rules = "rules G_XOR {\n  legalFor(s32, s64)\n  minScalar(0, s32)\n}";
    expect(
        gisel("suggest xor s8 --target RULES --frame registers --depth 1", rules, ""),
        0,
        "G_XOR s8 on my,",
    );
}
