//! `explain`, `query`, `rules`, `diff` and `legalize --stats`, on rules small enough to follow by hand.

use serde_json::json;

use crate::{Ran, gisel};

const RULES: &str = "rules G_AND {
  legalFor(s32)
  unsupportedFor(s1)
  scalarize(0)
}
rules G_UNMERGE_VALUES, G_BUILD_VECTOR { legal() }";

const MIR: &str = "name: f
body: |
  bb.0:
    %0:_(<2 x s32>) = COPY $vgpr0_vgpr1
    %1:_(<2 x s32>) = G_AND %0, %0
    $vgpr0_vgpr1 = COPY %1";

#[test]
fn explain_gives_a_tree_with_the_rule_of_each_step() {
    let Ran(status, text, _) = gisel("explain - --rules RULES --why", RULES, MIR);
    assert_eq!(status, 0);
    for line in [
        "%1:_(<2 x s32>) = G_AND %0, %0",
        "└─ fewerElements type 0 to s32 by scalarize(0) at my.rules:4",
        "   ├─ not unsupportedFor(s1) at my.rules:3: matches only s1",
    ] {
        assert!(text.lines().any(|found| found == line), "{line} is not in\n{text}");
    }
    assert_eq!(text.matches("; legal by legalFor(s32) at my.rules:2").count(), 2);
    assert!(!text.contains('\x1b'));

    let json = gisel("explain - --rules RULES --json", RULES, MIR).json();
    let step = &json["functions"][0]["instructions"][0]["steps"][0];
    assert_eq!(step["answer"]["rule"], json!({ "text": "scalarize(0)", "file": "my.rules", "line": 4 }));
    assert!(
        step["made"].as_array().unwrap().last().unwrap()["text"].as_str().unwrap().contains("G_BUILD_VECTOR")
    );
}

#[test]
fn explain_ends_on_rules_that_loop() {
    let rules = "rules G_AND { custom() with again }\nexpand again(%d, %a, %b) { %d = nsw G_OR %a, %b }\n\
                 rules G_OR { custom() with back }\nexpand back(%d, %a, %b) { %d = G_AND %a, %b }";
    let Ran(status, text, _) = gisel("explain - --rules RULES", rules, MIR);
    assert!(status == 1 && text.contains("and so on") && text.contains("the rules loop"), "{text}");
}

#[test]
fn a_failure_names_the_query_the_rules_tried_and_the_input() {
    let rules = RULES.replace("legalFor(s32)", "legalFor(s64)");
    let Ran(status, _, errors) = gisel("legalize --rules RULES", &rules, MIR);
    let expected = [
        "  cause: no rule matches",
        "  input: %1:_(<2 x s32>) = G_AND %0, %0",
        "  query: G_AND s32",
        "  tried: my.rules:2: legalFor(s64): matches only s64",
        "  tried: my.rules:3: unsupportedFor(s1): matches only s1",
        "  tried: my.rules:4: scalarize(0): type 0 is s32, not a vector",
    ];
    assert_eq!((status, errors.lines().skip(1).collect::<Vec<_>>()), (1, expected.to_vec()));
}

#[test]
fn query_counts_only_what_the_instruction_became() {
    let json = gisel("query fsqrt '<3 x s16>' --json", "", "").json();
    let counts: Vec<_> = json["results"].as_array().unwrap().iter().map(|result| &result["count"]).collect();
    // SI extends, takes the root and truncates in each lane.
    assert_eq!(counts, [9, 3, 3]);
    assert_eq!(json["results"][1]["chain"][1]["times"], 3);
}

#[test]
fn query_takes_the_size_and_alignment_of_an_access() {
    let action = |options: &str| {
        let json = gisel(&format!("query G_LOAD s32 p1 --mcpu si --json {options}"), "", "").json();
        json["results"][0]["chain"][0]["answer"]["action"].clone()
    };
    assert_eq!(["", "--align 1", "--memory s8 --align 1"].map(action), ["legal", "lower", "legal"]);
}

#[test]
fn rules_lists_an_overlay_before_what_it_inherits() {
    let Ran(_, text, _) =
        gisel("rules G_FSQRT --mcpu si --rules RULES", "rules G_FSQRT {\n legalFor(s16)\n inherited\n}", "");
    let origins: Vec<_> = text.lines().filter_map(|line| line.split_once("# ")?.1.split_once(':')).collect();
    assert_eq!(origins[0], ("my.rules", "2"));
    assert!(origins.len() > 1 && origins[1..].iter().all(|origin| origin.0 == "base/float.rules"));
}

#[test]
fn diff_reports_changed_actions_and_counts() {
    let rules = "rules G_FSQRT {\n legalFor(<2 x s64>)\n inherited\n}";
    let json = gisel("diff --mcpu gfx9 --rules RULES --opcode G_FSQRT,G_FNEG --json", rules, "").json();
    let [change] = &json["changes"].as_array().unwrap()[..] else { panic!("{json:#}") };
    assert_eq!((&change["query"]["types"], &change["counts"][1]), (&json!(["<2 x s64>"]), &json!(1)));

    // Two ANDs between an unmerge and a build, against one.
    let json = gisel("diff - --mcpu vi --rules RULES --json", RULES, MIR).json();
    assert_eq!(json["functions"][0]["counts"][0], 1);
    assert!(json["functions"][0]["counts"][1].as_u64() >= Some(4));
    assert_eq!(json["actions"][0]["answers"][1]["action"], "fewerElements");
}

#[test]
fn stats_count_steps_and_show_unused_rules() {
    let Ran(_, output, errors) = gisel("legalize --rules RULES --stats", RULES, MIR);
    let rows: Vec<String> =
        errors.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in
        ["2 my.rules:2 legalFor(s32)", "1 my.rules:4 scalarize(0)", "never my.rules:3 unsupportedFor(s1)"]
    {
        assert!(rows.iter().any(|found| found == row), "{row} is not in\n{errors}");
    }
    assert_eq!(output, gisel("legalize --rules RULES", RULES, MIR).1);
}

#[test]
fn the_help_of_a_command_begins_with_what_it_does() {
    let help = |words: &[&str]| {
        let mut output = Vec::new();
        assert_eq!(gisel::cli::run(words, b"", &mut output, &mut Vec::new()), 0);
        String::from_utf8(output).unwrap()
    };
    let overview = help(&["--help"]);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.trim().split_once(' ')).collect();
    assert!(commands.len() > 10, "{overview}");
    for (name, summary) in commands.into_iter().filter(|&(name, _)| name != "help") {
        assert_eq!(help(&[name, "--help"]).lines().next(), Some(summary.trim()), "{name}");
    }
}

#[test]
fn in_memory_a_vector_of_bytes_pays_for_its_packing() {
    let count = |options: &str| {
        let result = gisel(&format!("query G_XOR {options} --mcpu gfx9 --json"), "", "").json();
        (result["frame"].as_str().unwrap().to_owned(), result["results"][0]["count"].as_u64().unwrap())
    };
    // Two loads, the operation and a store.
    assert_eq!(count("s32 --frame memory"), ("memory".to_owned(), 4));
    assert_eq!(count("s32"), ("registers".to_owned(), 1));
    let code = gisel("query G_XOR '<4 x s8>' --mcpu gfx9 --frame memory", "", "").1;
    assert!(code.contains("G_LSHR") && code.contains("G_SHL") && code.contains("frame: memory"), "{code}");
}
