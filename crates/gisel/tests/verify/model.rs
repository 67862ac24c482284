//! What the check takes a subtarget's instructions to do.

use crate::{function, gisel};

/// What `verify` says of `before` under `flags`, with `rules` laid on and, if given, against `after`.
fn verify(flags: &str, rules: &str, before: &str, after: Option<&str>) -> (u8, String) {
    let folder = tempfile::tempdir().unwrap();
    let option = |option: &str, name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        format!("{option} '{}'", folder.path().join(name).display())
    };
    let against = after.map(|after| option("--against", "after.mir", &function(after))).unwrap_or_default();
    gisel(
        &format!("verify --no-prove - {flags} {} {against}", option("--rules", "my.rules", rules)),
        &function(before),
    )
}

/// The verdict's first word.
fn verdict(cpu: &str, before: &str, after: &str) -> String {
    let (_, report) = verify(&format!("--samples 200 --mcpu {cpu}"), "", before, Some(after));
    report.strip_prefix("f: ").unwrap_or(&report).chars().take_while(char::is_ascii_alphabetic).collect()
}

/// A function that computes `%r` from `%x`.
fn unary(body: &str) -> String {
    format!("%x:_(s32) = COPY $vgpr0; {body}; $vgpr0 = COPY %r")
}

#[test]
fn a_float_has_the_format_of_its_type() {
    let sum = |ty: &str| {
        let body = format!(
            "%w:_(i32) = COPY $vgpr0; %h:_(i16) = G_TRUNC %w; %x:_({ty}) = G_BITCAST %h; %r:_({ty}) = G_FADD %x, %x; \
             S_NOP 0, implicit %r"
        );
        gisel("run - --mcpu gfx900 --reg vgpr0=0x3f80 --as float", &function(&body)).1
    };
    assert_eq!([sum("bf16"), sum("f16")], ["S_NOP use 0 = 2.0\n", "S_NOP use 0 = 3.75\n"]);
}

#[test]
fn later_opcodes_and_wide_constants_have_their_values() {
    let run = |flags: &str, body: &str| gisel(&format!("run - {flags}"), &function(body)).1;
    let signs = "%x:_(i32) = COPY $vgpr0; %r:_(i32) = G_CTLS %x; $vgpr0 = COPY %r";
    for (input, count) in [("0", 31), ("-1", 31), ("1", 30), ("-256", 23), ("0x40000000", 0)] {
        assert_eq!(run(&format!("--reg vgpr0={input} --as signed"), signs), format!("$vgpr0 = {count}\n"));
    }
    let fill = "%p:_(p1) = COPY $vgpr0_vgpr1; %b:_(i8) = G_CONSTANT i8 7; %n:_(i64) = G_CONSTANT i64 3; \
                G_MEMSET_INLINE %p, %b, %n :: (store (s8), addrspace 1)";
    assert_eq!(run("--reg vgpr0=16", fill), "memory 1:0x10 = 07 07 07\n");
    let one = "%r:_(s128) = G_FCONSTANT fp128 0xL00000000000000003FFF000000000000; S_NOP 0, implicit %r";
    assert_eq!(run("", one), format!("S_NOP use 0 = 0x3fff{}\n", "0".repeat(28)));
}

#[test]
fn fixed_point_numbers_round_down_and_saturate() {
    for (opcode, x, y, result) in [
        ("G_SMULFIX", -3, 2, -2),
        ("G_UMULFIX", 6, 6, 9),
        ("G_SDIVFIX", -1, 12, -1),
        ("G_UDIVFIX", 6, 8, 3),
        ("G_SMULFIXSAT", i32::MAX, -8, i32::MIN),
        ("G_UDIVFIXSAT", -1, 1, -1),
    ] {
        let body = unary(&format!("%y:_(s32) = COPY $vgpr1; %r:_(s32) = {opcode} %x, %y, 2"));
        let printed =
            gisel(&format!("run - --reg vgpr0={x} --reg vgpr1={y} --as signed"), &function(&body)).1;
        assert_eq!(printed, format!("$vgpr0 = {result}\n"), "{opcode}");
    }
}

#[test]
fn waves_and_instructions_are_the_subtargets() {
    let call =
        |call: &str| unary(&format!("%r:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.{call}"));
    let (swap, same) = (call("permlane64), %x"), unary("%r:_(s32) = COPY %x"));
    assert_eq!(verdict("gfx1100", &same, &swap), "tested");
    assert_eq!(verdict("gfx1100 --mattr +wavefrontsize64", &same, &swap), "refuted");
    let broadcast = call("update.dpp), %x, %x, 322, 15, 15, 0");
    assert_eq!(
        ["tahiti", "gfx900", "gfx1010"].map(|cpu| verdict(cpu, &broadcast, &broadcast)),
        ["refuted", "tested", "refuted"]
    );
}

#[test]
fn the_mode_must_be_restored() {
    let same = unary("%r:_(s32) = COPY %x");
    let switched = |last: u32| format!("S_DENORM_MODE 12; S_DENORM_MODE {last}; {same}");
    assert_eq!([15, 12].map(|last| verdict("gfx1010", &same, &switched(last))), ["tested", "refuted"]);
}

#[test]
fn calls_ids_and_buffers_give_both_functions_the_same_values() {
    let call = |argument: &str| {
        format!(
            "%x:_(s32) = COPY $vgpr0; %y:_(s32) = COPY $vgpr1; %f:_(p0) = COPY $sgpr0_sgpr1; $vgpr0 = COPY {argument}; \
             $sgpr30_sgpr31 = G_SI_CALL %f, 0, implicit $vgpr0, implicit-def $vgpr0; SI_RETURN implicit $vgpr0"
        )
    };
    assert_eq!(["%x", "%y"].map(|it| verdict("gfx900", &call("%x"), &call(it))), ["tested", "refuted"]);

    let id = "%r:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.y); $vgpr0 = COPY %r";
    assert!(verify("--mcpu gfx900", "", id, None).1.starts_with("f: tested"));
    assert_eq!(verdict("gfx900", id, &id.replace("id.y", "id.x")), "refuted");

    let load = |step: u32| {
        unary(&format!(
            "%d:_(<4 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3; %k:_(s32) = G_CONSTANT i32 {step}; %o:_(s32) = G_ADD %x, %k; \
             %r:_(s32) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.raw.buffer.load), %d, %o, %k, 0 :: (load (s32), addrspace 8)"
        ))
    };
    assert!(verify("--mcpu gfx900", "", &load(5000), None).1.starts_with("f: tested"));
    assert_eq!(verdict("gfx900", &load(4), &load(8)), "refuted");
}

#[test]
fn the_packing_of_an_image_access_is_checked() {
    let inputs = "%d:_(<8 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7; %w:_(s32) = COPY $vgpr0; \
                  %x:_(s16), %y:_(s16) = G_UNMERGE_VALUES %w";
    let (name, rest) =
        ("intrinsic(@llvm.amdgcn.image.load.2d)", ":: (load (<2 x s16>), addrspace 8); $vgpr0 = COPY %r");
    let before =
        format!("{inputs}; %r:_(<2 x s16>) = G_INTRINSIC_W_SIDE_EFFECTS {name}, 3, %x, %y, %d, 0, 0 {rest}");
    let after = format!(
        "{inputs}; %a:_(<2 x s16>) = G_BUILD_VECTOR %x, %y; \
         %r:_(<2 x s16>) = G_AMDGPU_INTRIN_IMAGE_LOAD_D16 {name}, 3, %a, $noreg, %d, 0, 0, 1 {rest}"
    );
    assert_eq!(verdict("gfx1030", &before, &after), "tested");
    for (right, wrong) in
        [("VECTOR %x, %y", "VECTOR %y, %x"), ("_D16", ""), (", 3,", ", 5,"), ("0, 0, 1", "0, 1, 1")]
    {
        assert_eq!(verdict("gfx1030", &before, &after.replace(right, wrong)), "refuted", "{wrong}");
    }
    // There, the second channel is in a word of its own.
    assert_eq!(verdict("fiji", &before, &after), "refuted");
}

#[test]
fn an_image_atomic_of_halves_is_no_d16_instruction() {
    let atomic = |opcode: &str, widths: &str| {
        format!(
            "%d:_(<8 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7; %x:_(s32) = COPY $vgpr0; \
             %h:_(<2 x s16>) = COPY $vgpr1; %r:_(<2 x s16>) = {opcode} intrinsic(@llvm.amdgcn.image.atomic.pk.add.f16.1d), \
             %h, %x, %d, 0, 0{widths} :: (volatile load store (<2 x s16>), addrspace 8); $vgpr0 = COPY %r"
        )
    };
    let before = atomic("G_INTRINSIC_W_SIDE_EFFECTS", "");
    let opcodes = ["G_AMDGPU_INTRIN_IMAGE_LOAD", "G_AMDGPU_INTRIN_IMAGE_LOAD_D16"];
    assert_eq!(opcodes.map(|it| verdict("gfx1200", &before, &atomic(it, ", 0"))), ["tested", "refuted"]);
}

#[test]
fn a_buffer_access_keeps_its_format_halves_and_status() {
    let inputs = "%d:_(<4 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3; %x:_(s32) = COPY $vgpr0; \
                  %h:_(<2 x s16>) = COPY $vgpr1; %zero:_(s32) = G_CONSTANT i32 0";
    let call = "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.raw";
    let store = |how: &str| format!("{inputs}; {how} :: (store (<2 x s16>), addrspace 8)");
    let before = store(&format!("{call}.tbuffer.store), %h, %d, %x, %x, 78, 0"));
    let after = store("G_AMDGPU_TBUFFER_STORE_FORMAT_D16 %h, %d, %zero, %x, %x, 0, 78, 0, 0");
    assert_eq!(["gfx900", "fiji"].map(|cpu| verdict(cpu, &before, &after)), ["tested", "refuted"]);
    assert_eq!(verdict("gfx900", &before, &after.replace("78", "77")), "refuted");

    let byte = format!(
        "{inputs}; %b:_(s8) = G_TRUNC %x; {call}.tbuffer.store), %b, %d, %x, %x, 78, 0 :: (store (s8), addrspace 8)"
    );
    assert!(verify("--samples 20 --mcpu gfx900", "", &byte, None).1.starts_with("f: tested"));

    let (memory, outputs) = (":: (load (s32), addrspace 8)", "$vgpr0 = COPY %r; $vgpr1 = COPY %s");
    let before =
        format!("{inputs}; %r:_(s32), %s:_(s32) = {call}.buffer.load), %d, %x, %x, 0 {memory}; {outputs}");
    let after = |parts: &str| {
        format!(
            "{inputs}; %both:_(<2 x s32>) = G_AMDGPU_BUFFER_LOAD_TFE %d, %zero, %x, %x, 0, 0, 0 {memory}; \
             {parts} = G_UNMERGE_VALUES %both; {outputs}"
        )
    };
    let orders = ["%r:_(s32), %s:_(s32)", "%s:_(s32), %r:_(s32)"];
    assert_eq!(orders.map(|parts| verdict("gfx900", &before, &after(parts))), ["tested", "refuted"]);
}

#[test]
fn a_rule_file_gives_an_opcode_its_meaning() {
    let rules = |shift: &str| {
        format!(
            "opcode G_HALVE \"0 = 0\" generic\nmeaning G_HALVE with halve\n\
             expand halve(%d, %x) {{\n %two:s32 = G_CONSTANT 2\n %d = G_UDIV %x, %two\n}}\n\
             rules G_HALVE {{ lower() with shift }}\n\
             expand shift(%d, %x) {{\n %one:s32 = G_CONSTANT 1\n %d = {shift} %x, %one\n}}\n"
        )
    };
    let [right, wrong] =
        ["G_LSHR", "G_ASHR"].map(|it| verify("--strict", &rules(it), &unary("%r:_(s32) = G_HALVE %x"), None));
    assert!(right.0 == 0 && wrong.0 == 1 && wrong.1.contains("lower with shift"), "{right:?} {wrong:?}");
}

#[test]
fn inherited_flags_that_allow_more_than_the_original_are_reported_apart() {
    let root = unary("%r:_(s32) = ninf G_FSQRT %x");
    let run = |flags: &str| verify(&format!("--samples 500 --mcpu gfx900 {flags}"), "", &root, None);
    let (status, report) = run("");
    assert!(status == 1 && report.contains("0 refuted, 0 unchecked, 1 overpromised"), "{report}");
    let (status, report) = run("--allow-overpromises");
    assert!(status == 0 && report.contains("; its flags overpromise"), "{report}");
    assert_eq!(run("--rules sound").0, 0);
}

#[test]
fn a_refutation_shows_a_simple_example() {
    let rules = "rules G_FEXP10 { custom() with wrong }\nexpand wrong(%d, %x) {\n %d = G_FEXP %x\n}";
    let (_, report) = verify("--mcpu gfx900", rules, &unary("%r:_(s32) = G_FEXP10 %x"), None);
    assert!(
        report.starts_with("f: refuted: for 1.0, it gives 2.71828") && report.contains("not 10.0\n"),
        "{report}"
    );
}

#[test]
fn ill_formed_output_is_refuted() {
    let (status, report) =
        verify("", "", &unary("%r:_(s32) = COPY %x"), Some(&unary("%r:_(s32) = G_TRUNC %x")));
    assert!(status == 1 && report.contains("1 refuted") && report.contains("after.mir:5:"), "{report}");
}
