//! Each case is directives, an output that satisfies them, and outputs that do not.

use gisel_filecheck::{CheckOptions, Checks, Error, ErrorKind, Source};

fn check(flags: &str, directives: &str, output: &str) -> Result<(), Error> {
    let flags: Vec<String> = flags.split_whitespace().map(String::from).collect();
    let (options, _) = CheckOptions::from_args(&flags).unwrap();
    Checks::parse(Source::new("test", directives), &options)?.verify(output)
}

#[track_caller]
fn case_with(flags: &str, directives: &str, good: &str, bad: &[&str]) {
    assert_eq!(check(flags, directives, good), Ok(()));
    for output in bad {
        let kind = check(flags, directives, output).map_err(|error| error.kind());
        assert_eq!(kind, Err(ErrorKind::Failed), "on {output:?}");
    }
}

#[track_caller]
fn case(directives: &str, good: &str, bad: &[&str]) {
    case_with("", directives, good, bad);
}

#[test]
fn order_and_lines() {
    case("CHECK: a\nCHECK: b", "a b", &["b a", "a", ""]);
    case("CHECK: a\nCHECK-NEXT: b", "a\nxb", &["a b", "a\n\nb", "a b\nb"]);
    case("CHECK: a\nCHECK-SAME: b", "a b", &["a\nb"]);
    case("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb", &["a\nb", "a\n \nb", "a\n\n\nb"]);
    case_with("--match-full-lines", "CHECK: a b", "xa b\n  a b \n", &["a b2", "xa b"]);
    case("CHECK-COUNT-3: a\nCHECK-NOT: a", "a a\na", &["a a", "a a a a"]);
    case("CHECK-COUNT-2000000000: {{x*}}\nCHECK: a", "a", &["b"]);
}

#[test]
fn exclusions_reach_from_match_to_match() {
    case("CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x", &["a x b"]);
    case("CHECK-NOT: x", "a", &["a x"]);
    case_with("--implicit-check-not=x", "CHECK: ax\nCHECK: b", "ax b", &["x ax b", "ax x b", "ax b x"]);
}

#[test]
fn dag_matches_do_not_overlap() {
    case("CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "b a c", &["b c a"]);
    case("CHECK-DAG: ab\nCHECK-DAG: b", "ab b", &["ab"]);
    case("CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b\nCHECK-DAG: c", "a c x b", &["b a c", "a x b c"]);
}

#[test]
fn labels_fence_their_blocks() {
    case("CHECK-LABEL: f:\nCHECK: a\nCHECK-LABEL: g:", "f: a g:", &["f: g: a g:"]);
    let scoped = "CHECK: [[X:.]] [[$Y:.]]\nCHECK-LABEL: f\nCHECK: [[$Y]]\nCHECK: [[X]]";
    assert_eq!(check("", scoped, "1 2 f 2 1"), Ok(()));
    let error = check("--enable-var-scope", scoped, "1 2 f 2 1").unwrap_err();
    assert_eq!(error.message(), "the variable `X` is not defined");
}

#[test]
fn variables() {
    case("CHECK: [[R:%[0-9]+]] = x\nCHECK: use [[R]](", "%12 = x use %12(", &["%12 = x use %1("]);
    case("CHECK: [[R:r[0-9]]], [[R]]", "r1, r2, r2", &["r1, r2"]);
    case("CHECK: [[X:a*]]a*b[[X]]c", "aa*bac", &["a*bac"]);
    case("CHECK: [[X:.]]\nCHECK: [[[X]]]", "* [*]", &["* [a]"]);
}

#[test]
fn regexes_are_posix() {
    case("CHECK: {{a|ab}}\nCHECK-NOT: b", "ab", &["abb"]);
    case("CHECK: x{{(ab){2,3}c?}}y", "xababcy", &["xaby", "xababababy"]);
    case("CHECK: a{{[^x]*.}}b", "a12b", &["a1\n2b", "a1\nb"]);
    case("CHECK: a{{[[:space:]]+}}b", "a \n b", &["ab"]);
    case("CHECK: {{^[]\\-]+$}}", "x\n]\\-\ny", &["x]"]);
    case("CHECK: {{(a*)*b}}", "aab", &[&"a".repeat(2000)]);
}

#[test]
fn the_search_limit_is_for_one_attempt_and_not_for_the_whole_output() {
    let directives = "CHECK-NOT: [[A:.*]][[B:.*]]=[[A]]";
    assert_eq!(check("", directives, &"abcdefghij\n".repeat(1000)), Ok(()));
    let error = check("", directives, &"a".repeat(300)).unwrap_err();
    assert!(error.message().contains("limit of 2000000"), "{error}");
}

#[test]
fn spacing_and_line_ends_do_not_matter() {
    case("\u{feff}CHECK:  a \t b  \r\nCHECK-NEXT: {{  $}}\r\n", "a\tb\r\n  \r\n", &["ab\n \n"]);
}

#[test]
fn only_whole_prefixes_count() {
    let directives = "A: a\nXA: no\nA-X: no\nCOM: A: no\nA-B-NEXT: b";
    case_with("--check-prefixes=A,A-B", directives, "a\nb", &["a b"]);
}

#[test]
fn malformed_directives_are_refused_by_name() {
    let deep = format!("CHECK: {{{{{}}}}}", "(".repeat(5000));
    for (directives, cause) in [
        ("OTHER: a", "`CHECK` checks nothing"),
        ("CHECK:", "no pattern"),
        ("CHECK-NEXT: a", "no earlier directive"),
        ("CHECK: a\nCHECK-EMPTY: b", "takes no pattern"),
        ("CHECK-COUNT-0: a", "positive number"),
        ("CHECK: a\nCHECK-COUNT-2 a", "no colon"),
        ("CHECK-DAG-NOT: a", "-NOT combines"),
        ("CHECK_NEXT: a", "not `_`"),
        ("CHECK{LITERAL}: a", "{LITERAL}"),
        ("CHECK: [[#N+1]]", "`[[#N+1]]`"),
        ("CHECK: [[@LINE]]", "`[[@LINE]]`"),
        ("CHECK-LABEL: [[X:a]]", "variable"),
        ("CHECK-NOT: [[X]]", "`X` is not defined"),
        ("CHECK: [[X:a", "no closing"),
        ("CHECK: {{a", "no closing"),
        ("CHECK: {{a**}}", "nothing to repeat"),
        ("CHECK: {{((a{200}){200})}}", "limit of 10000"),
        (&deep, "limit of 100"),
    ] {
        let error = check("", directives, "a").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Malformed, "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_failure_shows_the_directive_and_the_nearest_output() {
    let error =
        check("", "CHECK: [[X:%.]] = load\nCHECK: add [[X]], 1", "%0 = load\nnop\nadd %0, 2\n").unwrap_err();
    assert_eq!(error.line(), 2);
    let report = error.to_string();
    for part in ["CHECK: add [[X]], 1", "3 | add %0, 2", "the nearest line", "[[X]] is `%0`"] {
        assert!(report.contains(part), "{report}");
    }
}
