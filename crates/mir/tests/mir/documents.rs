use gisel_mir::{Module, StackObject};

use crate::{dialect, parse, trimmed_lines, try_parse};

const FILE: &str = "# A comment, naïvely
--- |
  define void @\"é\"() { ret void }
...
---
name: é
futureKey:  [ a,  b ]   # as it came
registers:
  - { id: 5, class: gpr, preferred-register: '$r1', flags: [ HOT ] }
  - { id: 6, class: _, preferred-register: '' }
liveins:
- { reg: '$r0', virtual-reg: '%2' }
machineFunctionInfo:
  arguments: { id: { reg: '$r0', mask: 1023 } }
  mode:
    ieee: false
body: |
  bb.0:
    %2:_(s32) = COPY $r0 ; ünïcode
    %5 = COPY %2
...
";

fn reprint(text: &str) -> String {
    let module = Module::split("test.mir", text).unwrap();
    let functions = module.documents().iter().map(|document| document.parse(&dialect()).unwrap().to_string());
    module.ir().text().to_owned() + &functions.collect::<String>()
}

#[test]
fn the_module_and_unknown_keys_are_carried_through() {
    let expected = "--- |
  define void @\"é\"() { ret void }
---
name:            'é'
registers:
  - { id: 5, class: gpr, preferred-register: '$r1', flags: [ HOT ] }
  - { id: 2, class: _ }
liveins:
  - { reg: '$r0', virtual-reg: '%2' }
futureKey:  [ a,  b ]   # as it came
machineFunctionInfo:
  arguments: { id: { reg: '$r0', mask: 1023 } }
  mode:
    ieee: false
body:             |
  bb.0:
    %2:_(s32) = COPY $r0
    %5:gpr = COPY %2(s32)
...
";
    assert_eq!(reprint(FILE), expected);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let clean = reprint(FILE);
    let variants = [
        FILE.replace('\n', "\r\n"),
        format!("\u{feff}{FILE}"),
        FILE.replace("...\n", ""),
        FILE.replace("...\n", "").trim_end().to_owned(),
        FILE.replace('\n', "  \n"),
        FILE.replace('\n', "\n\n"),
        FILE.replace("    %", "\t%"),
    ];
    for variant in variants {
        assert_eq!(trimmed_lines(&reprint(&variant)), trimmed_lines(&clean), "{variant:?}");
    }
    assert_eq!(parse(&FILE.replace('\n', " \t\n")).to_string(), parse(FILE).to_string());
}

#[test]
fn a_dash_may_stand_alone_on_its_line() {
    for dash in ["-", "- ", "-\t"] {
        let printed = parse(&format!("name: f\nlist:\n{dash}\n  key: a:\u{c}")).to_string();
        assert_eq!(parse(&printed).header.get("list.0.key"), Some("a:\u{c}"));
    }
}

#[test]
fn a_phi_turns_liveness_on_unless_that_would_make_the_function_invalid() {
    for (operand, is_tracked) in [("%1", true), ("undef %2:gpr", true), ("%2:gpr", false)] {
        let body = "  bb.0:\n    %0:_(s32) = COPY $r\n  bb.1:\n    %1:_(s32) = G_PHI %0, %bb.0";
        let printed = parse(&format!("name: f\nbody: |\n{body}\n    RET implicit {operand}")).to_string();
        assert_eq!(parse(&printed).header.flag("tracksRegLiveness").is_some(), is_tracked, "{printed}");
    }
}

#[test]
fn header_values_are_read_and_set_by_path() {
    let mut function = parse(FILE);
    assert!(function.header.ir().is_some());
    assert_eq!(function.header.get("machineFunctionInfo.arguments.id.mask"), Some("1023"));
    assert_eq!(function.header.get("futureKey.1"), Some("b"));
    assert_eq!(function.header.flag("machineFunctionInfo.mode.ieee"), Some(false));
    assert_eq!(function.header.get("machineFunctionInfo.mode"), None);

    function.header.set("machineFunctionInfo.size", "it's 16");
    function.header.set("legalized", "true");
    let header = parse(&function.to_string()).header;
    assert_eq!(header.get("machineFunctionInfo.size"), Some("it's 16"));
    assert_eq!(header.get("machineFunctionInfo.arguments.id.reg"), Some("$r0"));
    assert_eq!(header.flag("legalized"), Some(true));
}

#[test]
fn lists_are_renumbered_with_the_body() {
    let mut function = parse(
        "name: f
fixedStack:
  - { id: 0, offset: 4 }
  - { id: 1, offset: 0 }
stack:
  - { id: 3, name: a, size: 4, alignment: 4, stack-id: default }
jumpTable:
  entries:
    - blocks: [ '%bb.9' ]
body: |
  bb.9:
    %0:_(p5) = G_FRAME_INDEX %stack.3
    %1:_(p5) = G_FRAME_INDEX %fixed-stack.0
    G_STORE %0, %1 :: (store (p5) into %fixed-stack.0)",
    );
    function.stack.push(StackObject::new(16, 8));
    let text = function.to_string();
    for line in [
        "- { id: 0, name: a, size: 4, alignment: 4, stack-id: default }",
        "- { id: 1, size: 16, alignment: 8 }",
        "- { id: 1, offset: 4 }",
        "- { blocks: [ '%bb.0' ] }",
        "%0:_(p5) = G_FRAME_INDEX %stack.0.a",
        "G_STORE %0(p5), %1(p5) :: (store (p5) into %fixed-stack.1, addrspace 5)",
    ] {
        assert!(trimmed_lines(&text).contains(&line), "{line}\n{text}");
    }
}

#[test]
fn keys_of_llc_19_that_llc_22_refuses_are_dropped() {
    let function = parse("name: f\nframeInfo:\n  stackSize: 8\n  savePoint: ''\n  restorePoint: ''");
    assert!(function.to_string().contains("frameInfo:\n  stackSize:       8\nbody:"));
}

#[test]
fn a_stack_object_whose_name_is_no_word_goes_by_its_number() {
    let body = "body: |\n  bb.0:\n    %0:_(p5) = G_FRAME_INDEX %stack.0";
    let text = parse(&format!("name: f\nstack:\n  - {{ id: 0, name: 'a b', size: 4 }}\n{body}")).to_string();
    assert!(text.contains("G_FRAME_INDEX %stack.0\n") && text.contains("a b"), "{text}");
    assert_eq!(parse(&text).to_string(), text);
}

#[test]
fn lists_refuse_names_that_a_body_cannot_hold() {
    for list in [
        "registers: [ { id: 0, class: 'a b' } ]",
        "liveins: [ { reg: '$a b' } ]",
        "liveins: [ { reg: '$r0', virtual-reg: '%a b' } ]",
        "liveins: [ { reg: '$r0', virtual-reg: '%1a' } ]",
    ] {
        let error = try_parse(&format!("name: f\n{list}")).unwrap_err();
        assert!(error.to_string().contains("entry 1 is not like"), "{error}");
    }
}

#[test]
fn a_class_is_quoted_where_yaml_needs_it() {
    let text = parse("name: f\nbody: |\n  bb.0:\n    %0:- = COPY $r0").to_string();
    assert!(text.contains("class: '-' }"), "{text}");
    assert_eq!(parse(&text).to_string(), text);
}

#[test]
fn a_key_is_a_plain_word() {
    for line in ["---: 1", ": 1", "\u{a0}key: 1"] {
        let error = try_parse(&format!("name: f\n{line}")).unwrap_err();
        assert!(error.to_string().contains("expected `key: value`"), "{error}");
    }
}

#[test]
fn an_indented_key_is_printed_at_the_margin() {
    for indent in [" ", "\t "] {
        let text = parse(&format!("{indent}alignment: 4\nname: f")).to_string();
        assert!(text.contains("\nalignment:       4\n"), "{text}");
    }
}
