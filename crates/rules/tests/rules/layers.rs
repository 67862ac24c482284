//! How files, processors, features and overlays combine.

use gisel_mir::{Type, op};
use gisel_rules::{Loader, NameKind, Origin, Table};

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
    assert!(
        error(loader().processor("old").os("hosted").features("-traps"))
            .contains("`-traps` is not simulated")
    );
    assert!(loader().features("+other,+traps").load().unwrap().has_feature("traps"));
    assert!(
        !loader()
            .processor("new")
            .os("hosted")
            .features("-other,-traps")
            .load()
            .unwrap()
            .has_feature("traps")
    );
}

#[test]
fn overlays_splice_inherited_rules_and_include_through_the_resolver() {
    let resolver = |from: &str, name: &str| {
        let text = "rules G_ADD {\n inherited\n if opcode == G_ADD { lower() } else { legal() }\n}";
        Ok(Some((format!("{from}+{name}"), text.to_owned())))
    };
    let overlay = "rules G_ADD {\n  legalFor(s8, # bytes\n s1)\n  inherited\n}\ninclude \"more\"";
    assert_eq!(
        listing(&loader().overlay("mine", overlay).resolver(&resolver).load().unwrap()),
        [
            "mine:2: legalFor(s8, s1)",
            "base/add:3: legalFor(Ints)",
            "base/add:4: minScalar(0, s32)",
            "mine+more:3: lower()"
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
fn a_target_asks_the_resolver_only_if_it_says_so() {
    let resolver =
        |_: &str, name: &str| Ok(Some((format!("disk/{name}"), "rules G_ADD { lower() }".to_owned())));
    let loader = || Loader::new(&[("add", "rules G_ADD { legal() }")], "root").resolver(&resolver);
    let closed = loader().file("root", "include \"add\"", Origin::User).load().unwrap();
    assert_eq!(listing(&closed), ["add:1: legal()"]);
    let open = loader().resolving_file("root", "include \"add\"").load().unwrap();
    assert_eq!(listing(&open), ["disk/add:1: lower()"]);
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
