//! The language server, as an editor meets it.

mod editor;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use gisel_rules::outline;
use serde_json::{Value, json};

use crate::editor::Editor;

const NAIVE: &str = include_str!("../../../../docs/tutorial/naive.rules");
const BYTES: &str = include_str!("../../../../docs/tutorial/bytes.rules");
const FILE: &str = "my.rules";

fn on_gfx9() -> Editor {
    Editor::start(&["--mcpu=gfx9"])
}

/// `line:column message`, counted from 0.
fn brief(diagnostics: &[Value]) -> Vec<String> {
    let brief = |it: &Value| {
        let start = &it["range"]["start"];
        format!("{}:{} {}", start["line"], start["character"], it["message"].as_str().unwrap())
    };
    diagnostics.iter().map(brief).collect()
}

#[track_caller]
fn assert_has(diagnostics: &[Value], start: &str, part: &str) {
    let all = brief(diagnostics);
    assert!(all.iter().any(|it| it.starts_with(start) && it.contains(part)), "{all:#?}");
}

/// The file and the line that a location points at.
fn follow(location: &Value) -> (PathBuf, String) {
    let path = location["uri"].as_str().unwrap().replace("%20", " ").replace("%C3%A9", "é");
    let (path, line) =
        (PathBuf::from(&path["file://".len()..]), location["range"]["start"]["line"].as_u64().unwrap());
    (path.clone(), fs::read_to_string(path).unwrap().lines().nth(line as usize).unwrap().to_owned())
}

#[test]
fn errors_come_and_go_with_the_edits() {
    let mut editor = Editor::start(&[]);
    let errors =
        editor.write(FILE, "rules G_ADD {\r\n  legalFr(s32)\r\n  legal() allow(hidden, \"😀\") x\r\n}");
    assert_has(&errors, "1:2 unknown rule `legalFr`", "did you mean `legalFor`?");
    assert_has(&errors, "2:30 ", "");
    assert_eq!(errors.len(), 2);
    assert_has(&editor.write(FILE, "\u{feff}rules G_NOTHING {}"), "0:7 ", "`G_NOTHING`");
    let errors =
        editor.write(FILE, "if has(vop3p) {\n  let Mine = s32\n}\nrules G_ADD {\n  legalFor(Mine)\n}");
    assert!(brief(&errors)[0].ends_with("\non si, vi"), "{errors:#?}");
    assert_eq!(editor.write(FILE, "rules G_ADD {\n  inherited\n}"), [] as [Value; 0]);
}

#[test]
fn a_refutation_stands_at_its_rule_with_its_witness_until_the_rule_is_right() {
    let mut editor = on_gfx9();
    editor.write(FILE, NAIVE);
    assert!(!editor.verdict(FILE).contains(" 0 refuted"));
    assert_has(&editor.diagnostics(FILE), "1:2 G_ADD <4 x s8>: refuted", "inputs: $vgpr");
    editor.write(FILE, BYTES);
    let verdict = editor.verdict(FILE);
    assert!(
        verdict.contains("0 errors") && verdict.contains(" 0 refuted") && !verdict.contains(" 0 tested"),
        "{verdict}"
    );
    assert_eq!(brief(&editor.diagnostics(FILE)), [""; 0]);
}

#[test]
fn a_fault_that_a_built_in_rule_meets_stands_at_the_users_template() {
    let mut editor = on_gfx9();
    editor.write(FILE, "\nexpand mine(%r, %x) {\n  %r = COPY %x\n}\nlower G_INTRINSIC_ROUND with mine\n");
    editor.verdict(FILE);
    let diagnostics = editor.diagnostics(FILE);
    assert_has(&diagnostics, "1:7 G_INTRINSIC_ROUND", "refuted");
    assert!(follow(&diagnostics[0]["relatedInformation"][0]["location"]).0.starts_with(editor.path("")));
}

#[test]
fn a_glance_refutes_before_the_complete_check_does() {
    let mut editor = on_gfx9();
    editor.write(FILE, NAIVE);
    assert_eq!(editor.next_diagnostics(FILE), [] as [Value; 0]);
    assert_has(&editor.next_diagnostics(FILE), "1:2 G_ADD <4 x s8>: refuted", "inputs: $vgpr");
    assert!(!editor.verdict(FILE).contains("glance"));
    assert_eq!(editor.diagnostics(FILE).len(), 1);
}

#[test]
fn a_glance_ends_with_the_first_processor_that_has_a_fault() {
    let mut editor = Editor::start(&["--mcpu=vi,gfx9"]);
    let hidden_on_vi = "legalIf(!has(vop3p) && type(0) == s32)\n  legalFor(s32)";
    let ill_typed = "expand bad(%r, %x) {\n  %r = G_ADD %x, 7\n}";
    editor.write(
        FILE,
        &format!(
            "rules G_FNEG {{\n  customFor(s64) with bad\n  {hidden_on_vi}\n  inherited\n}}\n{ill_typed}"
        ),
    );
    let found = brief(&editor.next_diagnostics(FILE));
    assert!(found.len() == 1 && found[0].ends_with("[ill-typed]\non vi"), "{found:#?}");
    editor.verdict(FILE);
    assert_has(&editor.diagnostics(FILE), "1:2 ", "[ill-typed]\non vi, gfx9");
}

#[test]
fn the_progress_line_has_the_counts_of_each_stage() {
    let mut editor = on_gfx9();
    editor.write(FILE, BYTES);
    let lines = [(); 5].map(|()| editor.next_progress());
    assert_eq!(lines[0], "begin ");
    assert!(lines[2].starts_with("report lint: at a glance, 0 errors"), "{lines:#?}");
    assert!(lines[2].contains("verify: at a glance, ") && lines[2].contains(" 0 refuted"), "{lines:#?}");
    assert!(lines[4].starts_with("end lint: 0 errors") && !lines[4].contains("glance"), "{lines:#?}");
}

#[test]
fn a_file_is_checked_though_the_options_lay_others_over_it() {
    let mut editor = on_gfx9();
    fs::write(editor.path(FILE), "").unwrap();
    fs::write(editor.path("later.rules"), "rules G_SUB {\n  inherited\n}").unwrap();
    editor.write(FILE, &format!("# gisel: --mcpu gfx9 --rules {FILE} --rules later.rules\n{NAIVE}"));
    editor.verdict(FILE);
    assert_has(&editor.diagnostics(FILE), "2:2 G_ADD <4 x s8>: refuted", "");
}

#[test]
fn lint_findings_stand_at_their_rules() {
    let mut editor = on_gfx9();
    editor.write(FILE, "let Spare = s32\nrules G_FNEG {\n  inherited\n  lowerFor(s32)\n}");
    editor.verdict(FILE);
    assert_has(&editor.diagnostics(FILE), "3:2 ", "[hidden]");
    assert_has(&editor.diagnostics(FILE), "0:4 ", "nothing uses `Spare`");

    // The probes of other opcodes fail too, and none of them gets a remark of its own.
    editor.write(FILE, "rules G_FNEG {\n  legalFor(s32)\n}");
    assert!(editor.verdict(FILE).contains("not legalized"));
    assert_has(&editor.diagnostics(FILE), "1:2 ", "[regression]");
    assert_eq!(editor.diagnostics(FILE).len(), 1);
}

#[test]
fn completion_offers_what_can_stand_there() {
    let mut editor = on_gfx9();
    for (marked, offered, left_out) in [
        ("ru^", "rules", "legalFor"),
        ("rules G_FS^", "G_FSQRT", "size"),
        ("rules G_ADD {\n  clam^", "clampScalar", "G_ADD"),
        ("let Mine = s32\nrules G_ADD {\n  legalFor(^", "Mine", "clampScalar"),
        ("rules G_ADD {\n  legalFor(Fl^", "FloatTypes", "rules"),
        ("rules G_ADD {\n  legalIf(has(^", "vop3p", "size"),
        ("expand mine(%r, %x) = unchanged\nrules G_ADD {\n  custom() with ^", "mine", "FloatTypes"),
        ("expand mine(%r, %x) {\n  %wide:s32 = G_ANYEXT %x\n  %r = G_TRUNC %^", "%wide", "G_ADD"),
        ("let twice(bits) = 2 * b^", "bits", "legalFor"),
        ("expand mine(%r, %x) {\n  %r = G_INTRINSIC @llvm.^", "llvm.amdgcn.rcp", "size"),
        ("disable combine ext^", "ext-of-ext", "size"),
        ("\u{feff}rules G_ADD, G_S^", "G_SUB", "size"),
        ("rules G_ADD {\n  legalFor(s32,\n  min^\n}", "minScalar", "size"),
        ("rules G_ADD {\n  legalFor(s32,\n    # why\n    Fl^", "FloatTypes", "minScalar"),
        ("rules G_ADD {\n  if true {\n  } else {\n    ^", "legalFor", "expand"),
        ("rules G_ADD { legal() }\n^", "expand", "legalFor"),
        ("rules G_ADD {\n  legal()\nexpand f(%x) {\n  ^", "call", "legalFor"),
        ("rules G_ADD {\n  legal() allow(no-^", "no-progress", "size"),
        ("intrinsic llvm.{a, b} legal\n^", "rules", "size"),
    ] {
        let items = editor.ask("completion", FILE, marked);
        let has = |label| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(offered) && !has(left_out), "{marked}");
    }
}

#[test]
fn a_completion_replaces_all_of_its_word_that_is_typed() {
    let mut editor = on_gfx9();
    for (marked, start) in
        [("let A = has(real-tr^)", 12), ("processor mine: gfx900 -dp^", 24), ("let A = @llvm.am^", 9)]
    {
        assert_eq!(
            editor.ask("completion", FILE, marked)[0]["textEdit"]["range"]["start"]["character"],
            start,
            "{marked}"
        );
    }
    assert_eq!(editor.ask("completion", FILE, "# rules ^"), json!([]));
}

#[test]
fn the_manual_has_a_row_for_every_name_of_the_language() {
    let mut editor = on_gfx9();
    let mut documented = |marked: &str, names: Vec<&str>| {
        let items = editor.ask("completion", FILE, marked);
        let about = |name: &str| {
            let item = items.as_array().unwrap().iter().find(|item| item["label"] == name).expect(name);
            item["documentation"]["value"]
                .as_str()
                .unwrap_or_else(|| panic!("no table has {name}"))
                .to_owned()
        };
        HashMap::<String, String>::from_iter(names.into_iter().map(|name| (name.to_owned(), about(name))))
    };
    documented("^", outline::keywords().collect());
    let rules = documented("rules G_ADD {\n  ^", outline::rule_forms().collect());
    let functions = documented("let A = ^", outline::functions().collect());
    for (about, llvm) in [
        (&rules["customFor"], "`customFor({S32, S64})`"),
        (&rules["lower"], "`lower()`"),
        (&rules["scalarize"], "`LegalizeRuleSet::scalarize`"),
        (&rules["widenScalarOrEltToNextMultipleOf"], "none; this is gisel's own"),
        (&functions["scalarize"], "`LegalizeMutations::scalarize`"),
        (&functions["lanes"], "`getNumElements`"),
        (&functions["sizeIs"], "`LegalityPredicates::sizeIs`"),
    ] {
        assert!(about.ends_with(&format!("In LLVM: {llvm}")), "{about}");
    }
}

#[test]
fn signatures_mark_the_parameter() {
    let mut editor = on_gfx9();
    for (marked, label, parameter) in [
        ("rules G_ADD {\n  clampScalar(0, s16, ^", "clampScalar(i, T, U)", "U"),
        ("rules G_ADD {\n  lowerIf(sizeIs(^", "sizeIs(t, n)", "t"),
        ("let fits(t, bits) = size(t) <= bits\nrules G_ADD {\n  legalIf(fits(0, ^", "fits(t, bits)", "bits"),
        ("expand half(%r, %x, n) = unchanged\nexpand f(%y) {\n  %y = call half(^", "half(%r, %x, n)", "%x"),
        (
            "expand half(%r, %s, %x, n) = unchanged\nexpand f(%y) {\n  %y, %z:s8 = call half(%y, ^",
            "half(%r, %s, %x, n)",
            "n",
        ),
        ("expand f(%r, %x) {\n  %r = G_SHL %x, ^", "type0 = G_SHL type0, type1", "type1"),
    ] {
        let help = editor.ask("signatureHelp", FILE, marked);
        let (signature, active) = (&help["signatures"][0], help["activeParameter"].as_u64().expect(marked));
        let [start, end] =
            [0, 1].map(|at| signature["parameters"][active as usize]["label"][at].as_u64().unwrap() as usize);
        assert_eq!((signature["label"].as_str().unwrap(), &label[start..end]), (label, parameter));
    }
}

#[test]
fn hover_has_the_manual_llvm_and_what_a_rule_decides() {
    let mut editor = Editor::start(&[]);
    let rules = "rules G_FSQRT {\n  legalFor(FloatTypes)\n  minScalar(0, s32)\n  legalIf(has(vop3p) && lanes(0) == 2)\n}";
    for (word, parts) in [
        ("minScalar", &["minScalar(i, T)", "A scalar narrower than `T`", "LegalizeRuleSet::minScalar"][..]),
        (
            "minScalar",
            &[
                "On si, it decides 1 query",
                "G_FSQRT s16: widenScalar type 0 to s32",
                "On vi, gfx9, it decides no query",
            ],
        ),
        ("lanes", &["getNumElements", "G_FSQRT <2 x s16>: legal"]),
        ("vop3p", &["`vi`: off, `gfx9`: on"]),
        ("FloatTypes", &["let FloatTypes = s32, s64"]),
        ("G_FSQRT", &["type0 = G_FSQRT type0", "TargetOpcode::G_FSQRT"]),
    ] {
        let hover = editor.ask("hover", FILE, &rules.replace(word, &format!("^{word}")));
        let text = hover["contents"]["value"].as_str().expect(word);
        assert!(parts.iter().all(|part| text.contains(part)), "{word}: {text}");
    }
}

#[test]
fn definitions_lead_into_the_built_in_tables_and_on_from_there() {
    let mut editor = on_gfx9();
    let found = editor.ask("definition", FILE, "rules G_ADD {\n  legalFor(Float^Types)\n}");
    let (path, line) = follow(&found[0]);
    assert!(line.contains("let FloatTypes = s16, inherited"), "{line}");

    let (table, text) = (found[0]["uri"].as_str().unwrap(), fs::read_to_string(path).unwrap());
    assert_eq!(editor.write(table, &text), [] as [Value; 0]);
    let number = found[0]["range"]["start"]["line"].as_u64().unwrap() as usize;
    let earlier = editor.ask_at("definition", table, number, line.find("inherited").unwrap());
    assert!(follow(&earlier[0]).1.contains("let FloatTypes = s32"));

    for (marked, line) in
        [("rules G_ADD {\n  inher^ited\n}", "("), ("rules G_ADD {\n  legalIf(has(vop^3p))\n}", "vop3p")]
    {
        assert!(follow(&editor.ask("definition", FILE, marked)[0]).1.contains(line), "{marked}");
    }
    for (marked, line, character) in [
        (NAIVE.replacen("add_as", "add^_as", 1), 5, 7),
        (NAIVE.replace("%x, %y", "%x, %^y"), 7, 2),
        ("let A = s8\nlet A = inherited, s16\nlet B = ^A".to_owned(), 1, 4),
        ("let A = s8\nlet A = ^inherited, s16".to_owned(), 0, 4),
    ] {
        let found = editor.ask("definition", FILE, &marked);
        assert_eq!(
            (&found[0]["uri"], &found[0]["range"]["start"]),
            (&json!(editor.uri(FILE)), &json!({ "line": line, "character": character }))
        );
    }
}

#[test]
fn an_unsaved_edit_of_an_included_file_counts() {
    let mut editor = on_gfx9();
    fs::write(editor.path("types.rules"), "let Mine = s32").unwrap();
    let including = "include \"types.rules\"\nrules G_ADD {\n  legalFor(Mine)\n}";
    assert_eq!(editor.write(FILE, including), [] as [Value; 0]);
    assert_eq!(editor.ask_at("definition", FILE, 0, 12)[0]["uri"], editor.uri("types.rules"));
    editor.write("types.rules", "let Other = s32");
    assert_has(&editor.diagnostics(FILE), "2:11 ", "`Mine`");
    editor.write("types.rules", "\nlet Mine = nothing");
    assert_has(&editor.diagnostics(FILE), "0:", "types.rules:2:12: unknown");
}

#[test]
fn a_file_can_choose_its_target() {
    let mut editor = on_gfx9();
    let rules = "rules G_ADD {\n  legalIf(has(zbb))\n  inherited\n}";
    assert_has(&editor.write(FILE, rules), "1:14 ", "`zbb`");
    assert_eq!(editor.write(FILE, &format!("# gisel: --target riscv32\n{rules}")), [] as [Value; 0]);
    for (options, cause) in [
        ("--mcpu nothing", "unknown processor"),
        ("--what", "--what"),
        ("--rules /dev/stdin", "no file"),
        ("'", "quote"),
    ] {
        assert_has(&editor.write(FILE, &format!("# gisel: {options}\n")), "0:0 ", cause);
    }

    // A root has none of AMDGPU's names, and what it includes can say that it belongs there.
    let root = "convention { word: 32 }\nlet Word = s32\ninclude \"parts/add.rules\"\n";
    fs::create_dir(editor.path("parts")).unwrap();
    fs::write(editor.path("root.rules"), root).unwrap();
    let part = "# gisel: --target ../root.rules\nrules G_ADD {\n  legalFor(Word, FloatTypes)\n}";
    assert_eq!(brief(&editor.write("parts/add.rules", part)).len(), 1);
    assert_has(&editor.diagnostics("parts/add.rules"), "2:17 ", "`FloatTypes`");
    assert_has(&editor.write("root.rules", root), "2:", "`FloatTypes`");
    assert_eq!(editor.write("root.rules", &format!("{root}let FloatTypes = s64")), [] as [Value; 0]);
}

#[test]
fn all_processors_get_the_release_that_one_needs() {
    let mut editor = Editor::start(&["--mcpu=gfx900,gfx1310"]);
    assert_eq!(brief(&editor.write(FILE, "let Mine = s32")), [""; 0]);
    assert_has(&editor.write(FILE, "# gisel: --mcpu gfx1310"), "0:0 ", "--llvm 23");
}

#[test]
fn each_file_of_a_copied_target_is_read_as_a_part_of_it() {
    let mut editor = on_gfx9();
    let originals = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../targets/riscv/rules")).unwrap();
    let paths = originals.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let files =
        Vec::from_iter(paths.map(|path| {
            (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
        }));
    files.iter().for_each(|(name, text)| fs::write(editor.path(name), text).unwrap());
    for (name, text) in &files {
        assert_eq!(brief(&editor.write(name, text)), [""; 0], "{name}");
        editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(name) } }));
    }
    // The root does not include this one, so it is an overlay on AMDGPU.
    assert_has(&editor.write(FILE, "rules G_ADD {\n  legalFor(FloatTypes, XLen)\n}"), "1:23 ", "`XLen`");
}

#[test]
fn an_included_file_takes_the_options_of_the_one_that_includes_it() {
    let mut editor = on_gfx9();
    fs::write(editor.path(FILE), "# gisel: --target riscv32\ninclude \"parts/types.rules\"").unwrap();
    let errors = editor.write("parts/types.rules", "let Mine = XLen, NarrowestFloat");
    assert_has(&errors, "0:17 ", "`NarrowestFloat`");
    assert_eq!(errors.len(), 1);
}

#[test]
fn it_answers_at_every_stage_of_typing() {
    let mut editor = on_gfx9();
    let text = format!("\u{feff}# é😀\nlet f(t) = has(vop3p) && t in (s8, \"\ninclude \"\"\n{NAIVE}}} ) %");
    let mut offers = 0;
    for (end, _) in text.char_indices() {
        let method = ["hover", "signatureHelp", "definition", "completion"][end % 4];
        let answer = editor.ask(method, FILE, &format!("{}^", &text[..end]));
        offers += usize::from(method == "completion" && answer != json!([]));
    }
    assert!(offers > 20);
    assert_eq!(editor.ask_at("hover", FILE, 1000, 1000), Value::Null);
}

#[test]
#[cfg(target_os = "linux")]
fn its_memory_does_not_grow_with_the_edits() {
    let mut editor = on_gfx9();
    let mut kib_after = |edits: std::ops::Range<usize>| -> usize {
        for edit in edits {
            // Every other version loads, and so starts a check.
            editor
                .write(FILE, &format!("{NAIVE}let Name{edit} = {}", if edit % 2 == 0 { "s32" } else { "" }));
        }
        let status = fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        resident.trim().trim_end_matches(" kB").parse().unwrap()
    };
    // One table takes about a megabyte, so to keep those would take 200.
    let (early, late) = (kib_after(0..100), kib_after(100..500));
    assert!(late < early + 20_000, "it grew from {early} to {late} KiB");
}

#[test]
fn it_refuses_what_it_does_not_know_and_leaves_when_told() {
    let mut editor = on_gfx9();
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    editor.notify("textDocument/didChange", json!(7));
    let table = follow(&editor.ask("definition", FILE, "let Mine = ^FloatTypes")[0]).0;
    assert_eq!(editor.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    editor.notify("exit", Value::Null);
    assert_eq!((editor.server.wait().unwrap().code(), table.exists()), (Some(0), false));

    let mut dismissed = on_gfx9();
    dismissed.notify("exit", Value::Null);
    assert_eq!(dismissed.server.wait().unwrap().code(), Some(1));
    let mut deserted = on_gfx9();
    assert_eq!(deserted.server.wait().unwrap().code(), Some(1));
}
