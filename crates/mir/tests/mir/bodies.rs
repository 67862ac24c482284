use gisel_mir::{Builder, Function, Opcode, Style, Type, op};

use crate::{parse, trimmed_lines, with_values};

/// Each case is a line as written and, after `=>`, as printed if that differs.
#[track_caller]
fn reprints(cases: &str) {
    for case in trimmed_lines(cases) {
        let (written, printed) = case.split_once(" => ").unwrap_or((case, case));
        let function = parse(&with_values(written));
        assert_eq!(function.display_inst(function.insts().last().unwrap()), printed);
    }
}

#[test]
fn a_type_shows_once_for_each_index_unless_the_opcode_is_variadic() {
    reprints(
        "%9:_(s32) = G_ADD %0(s32), %0:_(s32) => %9:_(s32) = G_ADD %0, %0
         %9:_(s64) = G_SHL %1, %0 => %9:_(s64) = G_SHL %1, %0(s32)
         %9:_(s1) = G_ICMP intpred(eq), %0, %0 => %9:_(s1) = G_ICMP intpred(eq), %0(s32), %0
         %9:_(s64) = G_MERGE_VALUES %0, %0 => %9:_(s64) = G_MERGE_VALUES %0(s32), %0(s32)
         %9:_(<2 x s16>) = G_SHUFFLE_VECTOR %5, %5, shufflemask(3,-1) => %9:_(<2 x s16>) = G_SHUFFLE_VECTOR %5(<2 x s16>), %5, shufflemask(3, undef)
         %9:_(s32), %10:_ = G_SDIVREM %0, %0
         $r = COPY %4, => $r = COPY %4(p3)
         NOP implicit %20:_(s8) => NOP implicit %20:_(s8)",
    );
}

#[test]
fn flags_and_spacing_are_put_in_order() {
    reprints(
        "%sum:bank(s32)=nsw  nuw G_ADD\t%0 ,/* why */%0 ; why => %sum:bank(s32) = nuw nsw G_ADD %0, %0
         %9:_( < 2 x s16 > ) = afn nnan G_FNEG %5 => %9:_(<2 x s16>) = nnan afn G_FNEG %5",
    );
}

/// The parser has shortcuts for short numbers, for common types, and for what is far from the end.
#[test]
fn numbers_and_types_of_every_length_are_read() {
    let numbers = (2..10).flat_map(|length| ["123456789", "900000009"].map(|digits| &digits[..length]));
    let types = ["s7", "p5", "p255", "p256", "<128 x s128>", "<129 x s8>", "<2 x s129>", "<2 x p1>"];
    for (number, ty) in numbers.zip(types.iter().cycle()) {
        reprints(&format!("%{number}:_({ty}) = COPY $r\nNOP implicit %{number}:_({ty})"));
    }
}

#[test]
fn constants() {
    let cases = [
        ("s32", "i32 4294967295", "i32 -1"),
        ("s1", "i1 1", "i1 true"),
        ("p3", "i32 0", "i32 0"),
        ("s128", "i128 -18446744073709551617", "i128 -18446744073709551617"),
        ("s16", "half 1.5", "half 0xH3E00"),
        ("s16", "bfloat 1.0", "bfloat 0xR3F80"),
        ("s32", "float 1.0e10", "float 1.000000e+10"),
        ("s32", "float -0.0", "float -0.000000e+00"),
        ("s32", "float 0x7FF4000000000000", "float 0x7FF4000000000000"),
        ("s32", "float 0x3FE0000000000000", "float 5.000000e-01"),
        ("s64", "double 0.1", "double 1.000000e-01"),
        ("s64", "double 1.0e-6", "double 0x3EB0C6F7A0B5ED8D"),
        ("s64", "double 1234567.0", "double 0x4132D68700000000"),
        ("s64", "double 1.0e100", "double 1.000000e+100"),
    ];
    for (ty, written, printed) in cases {
        let start =
            format!("%9:_({ty}) = {}", if written.starts_with('i') { "G_CONSTANT" } else { "G_FCONSTANT" });
        reprints(&format!("{start} {written} => {start} {printed}"));
    }
}

#[test]
fn memory_operands() {
    let cases = [
        ("(load 4, addrspace 1, align 4)", "(load (s32), addrspace 1)"),
        ("(invariant volatile load (s24))", "(volatile invariant load (s24), align 4)"),
        (
            "(load (s32) from %ir.p + 4, basealign 16)",
            "(load (s32) from %ir.p + 4, basealign 16, addrspace 1)",
        ),
        ("(load (s8) from unknown-address - 2, align 2)", "(load (s8) from unknown-address - 2, align 2)"),
        ("(load (s32), !range !1, !noalias !3, !tbaa !2)", "(load (s32), !tbaa !2, !noalias !3, !range !1)"),
        ("(\"x\" load syncscope(\"a b\") acquire (s32))", "(\"x\" load syncscope(\"a b\") acquire (s32))"),
    ];
    for (written, printed) in cases {
        reprints(&format!("%9:_(s32) = G_LOAD %3 :: {written} => %9:_(s32) = G_LOAD %3(p1) :: {printed}"));
    }
}

#[test]
fn a_pointer_that_is_defined_further_down_gives_its_address_space_too() {
    let function =
        parse(&with_values("%9:_(s32) = G_LOAD %10 :: (load (s32) from %ir.p)\n%10:_(p3) = COPY $r"));
    assert!(function.display_body().contains("from %ir.p, addrspace 3)"), "{function}");
}

#[test]
fn machine_instructions_pass_untouched() {
    reprints(
        r#"dead %9:gpr = MOVE target-flags(lo) @"a b" + 4, undef $r, implicit-def dead $flags, debug-location !7
           INLINEASM &"a ; b, (c", 1 /* sideeffect */, def early-clobber $r, %0.sub0(tied-def 2)(s32), !4
           DBG_VALUE %1(s64), $noreg, !9, !DIExpression(DW_OP_LLVM_fragment, 0, 32), debug-location !7
           %9:_(s0) = CONVERGENCECTRL_ENTRY
           CALL blockaddress(@f, %ir-block.a), preserved_mask, %subreg.sub1 :: (load unknown-size, align 1)"#,
    );
}

#[test]
fn messages_show_the_class_of_every_use() {
    let function = parse(&with_values("%9:_(s64) = G_SHL %1, %0"));
    let shift = function.insts().last().unwrap();
    assert_eq!(function.display_inst_verbose(shift), "%9:_(s64) = G_SHL %1:_, %0:_(s32)");
}

const BRANCHES: &str = "name: f
body: |
  bb.7 (%ir-block.entry, align 4):
    successors: %bb.1(3), %bb.5(4)
    liveins: $b, $a:0x3
    %0:_(s1) = COPY $a
    G_BRCOND %0, %bb.5
  bb.1.loop:
    G_BRCOND %0, %bb.1.loop
  bb.5 (%ir-block.1):
    RETURN
  bb.6:
    successors:
  bb.8:
";

#[test]
fn blocks_are_renumbered_and_get_successors() {
    let expected = "  bb.0.entry (align 4):
    successors: %bb.1(0x36db6db7), %bb.2(0x49249249)
    liveins: $b, $a:0x0000000000000003
  \n    %0:_(s1) = COPY $a
    G_BRCOND %0(s1), %bb.2
  \n  bb.1.loop:
    successors: %bb.1(0x40000000), %bb.2(0x40000000)
  \n    G_BRCOND %0(s1), %bb.1
  \n  bb.2 (%ir-block.1):
    RETURN
  \n  bb.3:
    successors:
  \n  bb.4:
";
    assert_eq!(parse(BRANCHES).display_body(), expected);
}

#[test]
fn the_simplified_style_keeps_only_successors_that_cannot_be_inferred() {
    let text = parse(BRANCHES).print(Style::Simplified);
    let lists: Vec<&str> = trimmed_lines(&text).into_iter().filter(|line| line.starts_with("succ")).collect();
    assert_eq!(lists, ["successors: %bb.1(0x36db6db7), %bb.2(0x49249249)", "successors:"]);
}

#[test]
fn new_registers_take_no_number_of_the_input() {
    let mut function = parse(&with_values("%name:_(s32) = COPY %0\n%1000000:_(s32) = COPY %name"));
    let new = function.new_reg(Type::S32);
    assert_eq!(function.display_reg(new), "%1000002");
}

#[test]
fn a_function_built_in_code_prints_as_a_document() {
    let mut function = Function::new("my sum");
    let mut builder = Builder::in_new_block(&mut function);
    let x = builder.input(Type::S16, "r0");
    let sum = builder.value(op::G_ADD, Type::S16, &[x, x]);
    builder.keep(Opcode::machine("NOP"), &[], &[sum]);
    let expected =
        "---\nname:            'my sum'\nregisters:\n  - { id: 0, class: _ }\n  - { id: 1, class: _ }
body:             |\n  bb.0:\n    liveins: $r0\n  \n    %0:_(s16) = COPY $r0\n    %1:_(s16) = G_ADD %0, %0
    NOP implicit %1(s16)\n...\n";
    assert_eq!(function.to_string(), expected);
    assert_eq!(parse(expected).to_string(), expected);
}
