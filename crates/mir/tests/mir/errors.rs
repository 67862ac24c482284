use gisel_mir::parse_type;

use crate::{dialect, try_parse, with_values};

#[test]
fn a_diagnostic_shows_the_place_and_a_likely_cure() {
    let error = try_parse("name: f\nbody: |\n  bb.0:\n    %0:_(s32) = G_FSQTR %0\n").unwrap_err();
    let expected = "error: unknown opcode `G_FSQTR`
 --> test.mir:4:17
  |
4 |     %0:_(s32) = G_FSQTR %0
  |                 ^^^^^^^
  |
  = help: did you mean";
    assert!(error.to_string().starts_with(expected) && error.to_string().contains("`G_FSQRT`"), "{error}");
}

#[test]
fn bad_lines() {
    let cases = [
        ("%9:_(i32) = COPY %0", 6, "`i32` is a type of LLVM 23"),
        ("%9:_(<2 x f16>) = COPY %0", 11, "`f16` is a type of LLVM 23"),
        ("%9:_(s65537) = COPY $r", 6, "limit of 65536 bits"),
        ("%9:_(<1024 x s65>) = COPY $r", 6, "limit of 65536 bits"),
        ("%9:_(<99999999999999999999 x s1>) = COPY $r", 6, "limit of 1024"),
        ("%9:_(<vscale x 2 x s32>) = COPY $r", 7, "scalable vectors are not supported"),
        ("%99999999999:_(s32) = COPY $r", 1, "the highest register is"),
        ("%9:_(s32) = ADD %0, %0", 13, "did you mean `G_ADD`"),
        ("%9:_(s32) = nws G_ADD %0, %0", 13, "`nsw`"),
        ("%9:_(s32) = G_ADD %0 %0", 22, "expected `,` or the end of the line"),
        ("%9:_(s32) G_ADD %0, %0", 11, "expected `=`"),
        ("%9:_(s32) = G_ADD %0(s64), %0", 19, "already has the type s32"),
        ("%9:_(s32) = G_FCONSTANT float 0.1", 31, "the nearest is `float 0x3FB99999A0000000`"),
        ("%9:_(s1) = G_ICMP intpred(olt), %0, %0", 27, "`intpred` takes eq, ne"),
        ("%9:_(s32) = G_LOAD %3 :: (load (s32), align 3)", 39, "power of two"),
        ("%9:_(p5) = G_FRAME_INDEX %stack.0", 26, "`stack:` lists no such object"),
        ("G_BR %bb.4", 6, "there is no such block"),
        ("liveins: $r", 8, "before the block's first instruction"),
        ("CALL &\"name", 7, "this quote does not end"),
        ("BUNDLE {", 8, "bundles are not supported"),
        ("bb.0:", 1, "an earlier block has this number"),
    ];
    for (line, column, cause) in cases {
        let error = try_parse(&with_values(line)).unwrap_err();
        let place = error.location().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((place.line, place.column - 4), (12, column), "{error}");
    }
}

#[test]
fn bad_documents() {
    let [deep, deeper] =
        [40, 400].map(|depth| format!("name: f\nkey: {}{}", "[".repeat(depth), "]".repeat(depth)));
    let cases = [
        ("; ModuleID = 'a'\ndefine void @f() {", 1, "-stop-before=legalizer test.mir"),
        ("body: |\n  bb.0:", 1, "this function has no `name:`"),
        ("name: f\n---\nname: f", 3, "the function `f` is defined twice"),
        ("name: f\nbody: |\n  bb.0:\nname: g", 4, "each function starts with a line `---`"),
        ("name: f\nbody: |\nbb.0:\n  RETURN", 3, "the lines of a body are indented"),
        ("name: f\na:b: c", 2, "expected `key: value`"),
        ("name: f\nBody: |\n  bb.0:", 2, "only `body` can hold a block of text"),
        ("name: f\nbody: |\n  RETURN", 3, "expected a block label"),
        ("name: f\n--- |\n  define", 2, "only the first document can be an IR module"),
        ("name: f\ninfo:\n  é: 1\n  a: { b ]", 4, "bad YAML"),
        ("name: f\nregisters:\n  - { id: x }", 2, "entry 1 is not like"),
        (&deep, 2, "limit of 32"),
        (&deeper, 2, "limit of 32"),
    ];
    for (text, line, cause) in cases {
        let error = try_parse(text).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(error.location().unwrap().line, line, "{error}");
    }
}

#[test]
fn types_parse_on_their_own() {
    assert_eq!(parse_type(" <3 x p3> ", &dialect()).unwrap().bits(), 96);
    for bad in ["", "s0", "s32 s32", "<1 x s32>", "<2 x s16"] {
        assert!(parse_type(bad, &dialect()).is_err(), "{bad}");
    }
}
