//! Bad rule files are refused with a place and a cause.

use gisel_mir::Diagnostic;

use crate::{answer, load, query, rows, try_load};

/// A file with `;` for line breaks, where the caret points, and a part of the report.
const CASES: &str = r#"
rule G_ADD {}                                  | 1:1  | did you mean `rules`?
rules G_AD {}                                  | 1:7  | did you mean `G_ADD` or `G_AND`?
rules G_ADD {; legalfor(s32);}                 | 2:2  | did you mean `legalFor`?
let Ints = s8;rules G_ADD { legalFor(Int) }    | 2:24 | did you mean `Ints`?
rules G_ADD { legalIf(has(fsat)) }             | 1:27 | did you mean `fast`?
rules G_ADD { lower() with byhand }            | 1:28 | did you mean `by_hand`?
disable combine trunc-of-trnc                  | 1:17 | did you mean `trunc-of-trunc`?
processor a: b                                 | 1:14 | unknown processor `b`
expand f(%d, %src) { %d = G_FNEG %scr }        | 1:34 | did you mean `%src`?
expand f(%d) if sevn() { }                     | 1:17 | did you mean `seven`?
expand f(%d) { %d = call freez(%d) }           | 1:26 | did you mean `freeze`?
expand f(%d, %x) { %d = G_ADD %x }             | 1:20 | G_ADD takes 1 result and 2 sources, not 1 and 1
expand f(%d) { %d = call f(%d) }               | 1:26 | no clause of `f` has 2 parameters
expand f(%d, %x) { %y = G_FNEG %x }            | 1:20 | needs a type
expand f(%d, %x) {;%d = %x;%d = %x;}           | 3:1  | `%d` is defined twice
expand f(%d) { %d = G_CONSTANT 1.5 }           | 1:32 | expected an integer, found a float
expand f(%d) = unchanged;expand f(%d) {}       | 2:8  | this clause is never used
rules G_ADD { clampScalar(0, s32) }            | 1:15 | it takes a type index, a type, a type
rules G_ADD { minScalar(s32, 0) }              | 1:25 | expected a type index, found a type
rules G_ADD { minScalar(1, s32) }              | 1:25 | G_ADD has no type index 1
rules G_ADD { legalIf(isVector(1)) }           | 1:32 | G_ADD has no type index 1
rules G_ADD { legalFor((s32, s64)) }           | 1:24 | G_ADD has no type index 1
rules G_ADD { legalIf(size(0)) }               | 1:23 | expected a condition, found an integer
rules G_ADD { legalIf(size(0) == s32) }        | 1:23 | cannot compare an integer with a type
rules G_ADD { legalFor(s0) }                   | 1:24 | a scalar has from 1 to 65536 bits
rules G_ADD { legalFor(<0 x s8>) }             | 1:24 | there is no vector of 0 s8
rules G_ADD { legalFor(s32) with by_hand }     | 1:34 | a legal or unsupported rule runs no
let f = flag(afn);rules G_ADD { legalIf(f) }   | 1:9  | only a template can use this
rules G_ADD { if isVector(0) { lower() } }     | 1:27 | cannot depend on types
rules G_ADD { lower() allow(cycle) }           | 1:28 | then the reason in quotes
rules G_ADD { legalFor(s32;  lower() }         | 2:3  | this `(` is still open
rules G_ADD {;  lower()                        | 1:13 | this `{` is never closed
rules COPY {}                                  | 1:7  | COPY is not generic
let A = B;let B = A                            | 2:9  | `A` is defined by itself
let A = inherited                              | 1:9  | no earlier definition
if has(fast) { feature late }                  | 1:24 | outside any `if`
include "nowhere"                              | 1:10 | unknown rule file `nowhere`
format 2                                       | 1:8  | format 2 is too new
"#;

#[test]
fn each_fault_has_a_place_and_a_cause() {
    for [case, place, part] in rows(CASES) {
        let error = try_load(&case.replace(';', "\n")).expect_err(case);
        assert_eq!(error.location().unwrap().to_string(), format!("test.rules:{place}"), "{error}");
        assert!(error.to_string().contains(part) && error.all().count() == 1, "{case}\n{error}");
    }
}

/// A file, and the text that each of its errors marks. After `<` comes what the second place marks.
const SEVERAL: &str = r#"
rules G_AD {; legalFor(A, B); legalFor(s8 s16); legalfor(s8);};let C = D            | G_AD A B s16<( legalfor D
rules G_ADD {; legalFor(s8; lowerIf(A);};let B = (1;let C = B + D                   | lowerIf<( A let<( D
rules G_ADD {; legalFor(s8 s1,;   s16) # };  with x; lowerFor({s8); lowerIf(A);}    | s1<( )<{ A
rules G_ADD {; lower();rules G_SUB { legalFor(s8 };let A = B                        | {<rules }<( B
rules G_ADD {; if true;  lower(); }; legalIf(A);};};let B = C                       | lower A } C
rules G_ADD {; legalFor(s}8); low{er(); legalIf(A);};let B = C                      | }<( { A C
rules G_ADD G_SUB {; legalFor(s8);};lett A = 1;let B = A + C                        | G_SUB lett C
let A = s0;let A = inherited, s8;let f(a b) = 1;rules A { legalIf(f(1, 2) && B) }   | s0 b<( B
let A = B;let C = A + 1;if A { let D = 1 };rules C { legalIf(D) };let E = F         | B F
expand f(%d) {; %a:s8 = G_ADD %d,,; %b:s8 = G_ADD %a; %d = G_ADD %a, %c;}           | , %b:s8·=·G_ADD·%a %c
expand f(%d, %d) {};expand g(%d) { %d = call f(1, 2) };lower G_ADD with h           | %d<%d h
expand f(%d) {};expand f(%d) {};expand g(%d) = f;expand h() = g                     | f<f g<g
let f(a) = s8;rules G_ADD, G_SUB {; legalIf(f(0)); legalFor(f); minScalar(1, s8);}  | f(0)<f f<f 1
include "nowhere";rules G_NEW { legalIf(A, B, C) }                                  | nowhere legalIf(A,·B,·C)
feature new 1;processor p: +new +old;intrinsic llvm.$V (%a[n]) with x               | 1 old V x
"#;

#[test]
fn every_error_is_reported_once() {
    for [case, expected] in rows(SEVERAL) {
        let text = case.replace(';', "\n");
        let marked = |error: &Diagnostic| {
            let (start, end) = (error.location().unwrap(), error.end().unwrap());
            text.lines().nth(start.line - 1).unwrap()[start.column - 1..end.column - 1].replace(' ', "·")
        };
        let both =
            |it: &Diagnostic| [it].into_iter().chain(it.related()).map(marked).collect::<Vec<_>>().join("<");
        let error = try_load(&text).expect_err(case);
        assert_eq!(error.all().map(both).collect::<Vec<_>>().join(" "), expected, "{error}");
        assert!(error.all().all(|it| error.to_string().contains(it.message())), "{error}");
    }
    for line in ["?\nx\n", "rules G_AD {}\n"] {
        let error = try_load(&line.repeat(100_000)).unwrap_err();
        assert_eq!(error.all().nth(50).unwrap().message(), "there are more errors than the limit of 50");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let chain: String = (0..300).map(|n| format!("let a{n} = a{}\n", n + 1)).collect();
    for text in [
        format!("let a = {}1", "(".repeat(100_000)),
        format!("let a = {}1", "-".repeat(100_000)),
        format!("let a = 1{}", " + 1".repeat(100_000)),
        "if true {\n".repeat(100_000),
        format!("if false {{}} {}", "else if false {} ".repeat(100_000)),
        chain + "let a300 = 1",
        "rules G_ADD {\n inherited\n inherited\n lower()\n}\n".repeat(64),
        " ".repeat(5 << 20),
    ] {
        assert!(try_load(&text).unwrap_err().message().contains("limit of"), "{}", &text[..20]);
    }
    let endless = |_: &std::path::Path| Ok(Some("include \"a/a\"".to_owned()));
    let loader = gisel_rules::Loader::new(&[], "a").file_at("a", "include \"a/a\"").rule_files(&endless);
    assert!(loader.load().unwrap_err().message().contains("limit of 32 files"));
}

#[test]
fn evaluation_is_bounded() {
    for (definition, limit) in [
        ("let f(n) = f(n + 1)", "200 levels"),
        ("let f(n) = n > 30 || f(n + 1) && f(n + 1)", "200000 steps"),
        ("let f(n) = f([n, n])", "4096 members"),
        ("let f(n) = f((n, 1))", "nested 4 deep"),
    ] {
        let table = load(&format!("{definition}\nrules G_ADD {{ legalIf(f(0)) }}"));
        assert_eq!(answer(&table, "G_ADD s8"), "unsupported");
        let query = query(&table, "G_ADD s8");
        let reason = table.why_not(table.rules(query.opcode)[0], &query).unwrap();
        assert!(reason.contains(limit), "{reason}");
    }
}

#[test]
fn no_prefix_or_deletion_of_a_file_panics() {
    let text = crate::reference::examples().join("\n").replace("# ", "# é");
    let mut refused = 0;
    for (at, character) in text.char_indices() {
        refused += usize::from(try_load(&text[..at]).is_err());
        refused +=
            usize::from(try_load(&format!("{}{}", &text[..at], &text[at + character.len_utf8()..])).is_err());
    }
    assert!(refused > text.len());
}
