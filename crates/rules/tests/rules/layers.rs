//! How files, processors, features and overlays combine.

use std::path::Path;

use gisel_mir::{Diagnostic, Type, op};
use gisel_rules::{Loader, NameKind, Origin, Table, reachable_files};

use crate::templates::expand_in;
use crate::{answer, load};

const FILES: &[(&str, &str)] = &[
    (
        "root",
        r#"feature half "16-bit operations"
           feature traps
           fix feature wide
           ignore feature (cosmetic,
                           other)
           if has(wide) {
             keep feature other, traps
           }
           processor old, elder: "old" +wide
           processor new: old "new" (+half
                                     -wide)
           processor default: old
           processor default hosted: new
           refuse processor future "it has no table"
           os hosted: +traps -half"#,
    ),
    ("old", "include \"base/add\""),
    ("base/add", "include \"types\"\nrules G_ADD {\n  legalFor(Ints)\n  minScalar(0, s32)\n}"),
    ("base/types", "let Ints = s32"),
    ("new", "include \"old\"\nif has(half) {\n  let Ints = inherited, s16\n}"),
];

fn loader() -> Loader<'static> {
    Loader::new(FILES, "root")
}

fn listing(table: &Table) -> Vec<String> {
    table.rules(op::G_ADD).iter().map(|&id| format!("{:?}", table.rule(id))).collect()
}

#[test]
fn a_later_definition_changes_earlier_rules() {
    assert_eq!(
        answer(&loader().processor("elder").load().unwrap(), "G_ADD s16"),
        "widenScalar type 0 to s32"
    );
    assert_eq!(answer(&loader().processor("new").load().unwrap(), "G_ADD s16"), "legal");
}

#[test]
fn features_apply_in_the_order_processor_system_switches() {
    let hosted = loader().os("hosted").load().unwrap();
    assert_eq!(hosted.processor(), Some("new"));
    assert_eq!(["half", "traps", "wide"].map(|name| hosted.has_feature(name)), [false, true, false]);
    let switched = loader().os("hosted").features("+half, -traps,+cosmetic,-wide").load().unwrap();
    assert_eq!(["half", "traps"].map(|name| switched.has_feature(name)), [true, false]);
    assert_eq!(loader().load().unwrap().processor(), Some("old"));
}

#[test]
fn unknown_subtargets_are_refused_by_name() {
    let error = |loader: Loader| loader.load().unwrap_err().to_string();
    assert!(error(loader().processor("nwe")).contains("did you mean `new`?"));
    assert!(error(loader().processor("future")).contains("`future` is not simulated: it has no table"));
    assert!(error(loader().features("+nothing")).contains("known: half, traps, wide"));
    assert!(error(loader().features("-wide")).contains("`-wide` is not simulated"));
}

#[test]
fn a_kept_feature_cannot_be_switched_off() {
    let error = |loader: Loader| loader.load().unwrap_err().to_string();
    assert!(error(loader().features("-other")).contains("`-other` is not simulated"));
    let hosted = |processor, features| loader().processor(processor).os("hosted").features(features);
    assert!(error(hosted("old", "-traps")).contains("`-traps` is not simulated"));
    assert!(loader().features("+other,+traps").load().unwrap().has_feature("traps"));
    assert!(!hosted("new", "-other,-traps").load().unwrap().has_feature("traps"));
}

#[test]
fn overlays_splice_inherited_rules_and_include_what_lies_beside_them() {
    let more = "rules G_ADD {\n inherited\n if opcode == G_ADD { lower() } else { legal() }\n}";
    let files = |_: &Path| Ok(Some(more.to_owned()));
    let overlay = "rules G_ADD {\n  legalFor(s8, # bytes\n s1)\n  inherited\n}\ninclude \"more\"";
    assert_eq!(
        listing(&loader().overlay_at("my/own", overlay).rule_files(&files).load().unwrap()),
        [
            "my/own:2: legalFor(s8, s1)",
            "base/add:3: legalFor(Ints)",
            "base/add:4: minScalar(0, s32)",
            "my/more:3: lower()"
        ]
    );
}

#[test]
fn an_overlay_may_declare_its_own_processor() {
    let table =
        loader().overlay("mine", "processor mine: new -half +traps").processor("mine").load().unwrap();
    assert_eq!(["half", "traps"].map(|name| table.has_feature(name)), [false, true]);
}

#[test]
fn a_top_level_if_does_not_freeze_the_names_that_it_reads() {
    let table = load("let N = 8\nlet M = N\nif M == 8 { rules G_ADD { legalIf(size(0) == M) } }\nlet N = 16");
    assert_eq!(answer(&table, "G_ADD s16"), "legal");
}

#[test]
fn a_name_that_reads_the_query_is_not_a_constant() {
    let table = load("let Bits = size(0)\nlet Twice = 2 * Bits\nrules G_ADD { legalIf(Twice == 16) }");
    assert_eq!(["G_ADD s8", "G_ADD s16"].map(|query| answer(&table, query)), ["legal", "notFound"]);
}

#[test]
fn the_last_line_about_an_intrinsic_or_combine_wins() {
    let table = load(
        "intrinsic llvm.image.* unsupported\nintrinsic llvm.image.load with by_hand\n\
         disable combine trunc-of-trunc\nlower G_FSUB with by_hand",
    );
    let answers =
        ["llvm.image.store", "llvm.image.load", "llvm.rcp"].map(|name| table.intrinsic(name.into()));
    assert_eq!(answers.map(|answer| answer.to_string()), ["unsupported", "custom with by_hand", "legal"]);
    assert!(!table.is_combine_enabled("trunc-of-trunc"));
    assert_eq!(table.lowering(op::G_FSUB), Some("by_hand".into()));
}

#[test]
fn line_ends_marks_and_spacing_change_nothing() {
    let clean = load("\nrules G_ADD {\n  legalFor(s32, <2 x s16>)\n}\n");
    let odd = load("\u{feff}# größe\r\n\trules  G_ADD{ \r\n legalFor(s32,\t<2 x s16>) # é\r\n\r\n}");
    assert_eq!(listing(&odd), listing(&clean));
}

#[test]
fn only_a_file_with_a_path_includes_by_path() {
    let files = |_: &Path| Ok(Some("rules G_ADD { lower() }".to_owned()));
    let loader = || Loader::new(&[("add", "rules G_ADD { legal() }")], "disk/root").rule_files(&files);
    let closed = loader().file("disk/root", "include \"add\"", Origin::User).load().unwrap();
    assert_eq!(listing(&closed), ["add:1: legal()"]);
    let open = loader().file_at("disk/root", "include \"add\"").load().unwrap();
    assert_eq!(listing(&open), ["disk/add:1: lower()"]);
}

#[test]
fn the_rules_say_which_release_reads_a_typed_scalar() {
    for (root, is_advised) in [("release 7\nrelease 9", true), ("release 7", false)] {
        let table = Loader::new(&[("root", root)], "root").load().unwrap();
        let error = gisel_mir::parse_functions("f", "%0:_(i8) = COPY $r", table.dialect()).err().unwrap();
        assert_eq!(error.to_string().contains("choose LLVM 9 with `--llvm 9`"), is_advised, "{error}");
    }
}

fn folder(path: &Path) -> Result<Option<String>, Diagnostic> {
    let text = match path.to_str().unwrap() {
        "d/root" => {
            r#"feature f "no file" # include "comment"
               if has(f) { include "sub/a" } else { include"locked" }
               processor p,
                 q: "table" or "fallback" +f
               refuse release 24 "a reason"
               release 23 "layer"
               inclde "typo.rules""#
        }
        "d/sub/a" => "rules {{{ \ninclude \"../root\"\ninclude \"./a\"\ninclude \"b",
        "d/outer" => "include \"inner\"\ninclude \"locked\"\nlet B = Missing",
        "d/inner" => "let A = 1 +* 2\ninclude \"../d/outer\"",
        "d/locked" => return Err(Diagnostic::new("it is locked")),
        _ if path.ends_with("outer") => "",
        _ => return Ok(None),
    };
    Ok(Some(text.to_owned()))
}

#[test]
fn every_file_that_a_broken_file_names_is_listed() {
    let listed = reachable_files(Path::new("d/root"), &folder);
    let expected = ["root", "sub/a", "locked", "table", "fallback", "layer", "typo.rules", "sub/b"];
    assert_eq!(listed, expected.map(|name| Path::new("d").join(name)));
}

#[test]
fn errors_of_included_files_come_in_the_order_of_the_files() {
    let outer = folder(Path::new("d/outer")).unwrap().unwrap();
    let error = loader().overlay_at("d/outer", &outer).rule_files(&folder).load().unwrap_err();
    let line = |it: &Diagnostic| format!("{}: {}", it.location().unwrap(), it.message());
    assert_eq!(
        error.all().flat_map(|it| [it].into_iter().chain(it.related())).map(line).collect::<Vec<_>>(),
        [
            "d/outer:2:10: it is locked",
            "d/inner:1:12: expected a value, found `*`",
            "d/outer:1:10: the file is included here",
            "d/inner:2:10: `../d/outer` includes itself",
        ]
    );
}

#[test]
fn a_trailing_comma_or_another_spelling_of_a_type_changes_nothing() {
    // `¸` is a trailing comma, and `;` a line break.
    for text in [
        "rules G_ADD, G_SUB¸ { legalFor(s8, [s16¸], (s32¸), {s64¸}¸) allow(hidden, \"why\"¸) }",
        "let A = s8, s16¸;let f(a, b¸) = A¸ # why;;if true { let B = A,;  s1¸ };let C = s8,;if true then s1 else s8¸",
        "lower G_ADD, G_SUB¸ with by_hand;opcode G_A, G_B¸ \"0 = 0\" generic;disable combine trunc-of-trunc¸",
        "addrspace 1, 2¸: 32;processor a, b¸: +fast¸;os x¸: -fast;architecture y¸: a¸ +fast;fix feature c¸;keep feature (d¸)",
        "intrinsic llvm.a, llvm.{b, c¸}¸ legal;intrinsic llvm.d¸ (%a = %b¸) with by_hand(n: 1¸)",
        "expand f(%d, %x¸) if flag(afn¸) {; %a:s8, %b:s8¸ = G_UNMERGE_VALUES %x¸; G_STORE %a, %b¸ :: inherit; let n = 1, 2¸; %d = inherit(nsw¸) G_ADD %a,;  %b¸;}",
        "convention {; arguments: $a, $b¸; aliases: sp $c¸; word: 32;}",
    ] {
        let [with, without] = [",", ""].map(|comma| load(&text.replace('¸', comma).replace(';', "\n")));
        assert_eq!(with.declarations().len(), without.declarations().len(), "{text}");
        assert_eq!(answer(&with, "G_ADD s64"), answer(&without, "G_ADD s64"), "{text}");
    }
    for (spelling, ty) in [
        ("v4s16", "<4 x s16>"),
        ("V4S16", "<4 x s16>"),
        ("<4xs16>", "<4 x s16>"),
        ("<2 x half>", "<2 x s16>"),
        ("S64", "s64"),
        ("V2P3", "<2 x p3>"),
        ("S8", "s16"),
    ] {
        let table = load(&format!("let S8 = s16\nrules G_FREEZE {{ legalFor({spelling}) }}"));
        assert_eq!([ty, "s8"].map(|ty| answer(&table, &format!("G_FREEZE {ty}"))), ["legal", "notFound"]);
    }
}

#[test]
fn a_users_target_may_reuse_the_names_of_the_prelude() {
    let prelude = "let Step = 1\nlet twice(n) = 2 * n\nlet isOdd = false\nexpand g(%d) { %d = G_CONSTANT 0 }
        expand h(%d) { %d = call g() }\nexpand by_hand(%d) = unchanged
        expand f(%d, %x) { %d = G_CONSTANT twice(Step) + size(%x) }";
    let load = |root: &'static str| {
        let loader = Loader::new(&[("root", root)], "root").file("prelude", prelude, Origin::BuiltIn);
        loader
            .prelude("prelude")
            .names(NameKind::Recipe, ["by_hand"])
            .predicate("isOdd", |_| true)
            .load()
            .unwrap()
    };
    assert!(expand_in(&load("let Step = 5"), Type::S8).ends_with("i8 18"));
    let table = load(
        "let Step = s8\nlet twice = true\nlet size = true\nexpand g(%d, %x) = unchanged
         rules G_ADD { legalIf(type(0) == Step && twice && size && isOdd) }",
    );
    assert!(expand_in(&table, Type::S8).ends_with("i8 10"));
    assert_eq!(answer(&table, "G_ADD s8"), "legal");
    assert!(table.template("by_hand".into()).is_none());
}
