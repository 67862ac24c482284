use gisel_mir::{is_mir_type_with_kind, parse_type};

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
        ("%9:_(i32) = COPY %0", 6, "`i32` is a type of a later release"),
        ("%9:_(<2 x f16>) = COPY %0", 11, "in this release, write `s16`"),
        ("%9:_(v4s16) = COPY %0", 6, "expected a type"),
        ("%9:_(half) = COPY %0", 6, "expected a type"),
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
        ("; ModuleID = 'a'\ndefine void @f() {", 1, "this is LLVM IR, not MIR"),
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
    for bad in ["", "s0", "s32 s32", "<1 x s32>", "<2 x s16", "v4", "v1s8", "4s16", "<s16>", "f24", "ptr 1"] {
        assert!(parse_type(bad, &dialect()).is_err(), "{bad}");
    }
    let mut typed = dialect();
    typed.spelling_mut().typed_scalars = true;
    for (spellings, without_kinds, with_kinds) in [
        ("v4s16,V4S16,<4xs16>,< 4 X S16 >,4xs16", "<4 x s16>", "<4 x s16>"),
        ("v4i16,<4 x i16>", "<4 x s16>", "<4 x i16>"),
        ("v2f16,<2 x half>", "<2 x s16>", "<2 x f16>"),
        ("f32,F32,float", "s32", "f32"),
        ("double", "s64", "f64"),
        ("bf16,bfloat", "s16", "bf16"),
        ("ptr,P0", "p0", "p0"),
        ("v2p3,<2 x ptr addrspace(3)>", "<2 x p3>", "<2 x p3>"),
    ] {
        for text in spellings.split(',') {
            let read = [&dialect(), &typed].map(|dialect| parse_type(text, dialect).unwrap().to_string());
            assert_eq!(read, [without_kinds, with_kinds], "{text}");
            assert_eq!(is_mir_type_with_kind(text), text == with_kinds && text != without_kinds, "{text}");
        }
    }
}

#[test]
fn a_fence_or_an_indent_changes_only_the_place_of_an_error() {
    let file = "--- |\n  define void @f() { ret void }\n\n...\n---\nname: f\nbody: |\n  bb.0:\n    %0:_(s8) = COPY $r\n";
    for clean in [file, "; a comment\n%1:_(s8) = COPY $r\n\n%0:_(s8) = COPY %1\n"] {
        for (open, indent, close) in [
            ("```mir\n", "", "```"),
            ("\n~~~\n\n", "    ", "\n~~~\n\n"),
            ("  ```\r\n", "  ", "  ```\r\n"),
            ("", "\t", ""),
        ] {
            let paste = |text: &str| {
                open.to_owned()
                    + &text.lines().map(|line| format!("{indent}{line}\n")).collect::<String>()
                    + close
            };
            let [pasted, expected] = [&paste(clean), clean].map(|text| try_parse(text).unwrap());
            assert_eq!(pasted.to_string(), expected.to_string());
            assert_eq!(pasted.header.ir().is_some(), expected.header.ir().is_some());

            let error = try_parse(&paste(&clean.replace("%0:_(s8)", "%0:_(q8)"))).unwrap_err();
            let (start, end) = (error.location().unwrap(), error.end().unwrap());
            let line = paste(clean).lines().nth(start.line - 1).unwrap().to_owned();
            assert!(line[..start.column - 1].ends_with("%0:_(") && end.column == start.column + 2, "{error}");
        }
    }
}
