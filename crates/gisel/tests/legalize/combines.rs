//! Each artifact combine has a name that the trace shows, a rule file switches and the manual lists.

use std::fs;
use std::path::Path;

use gisel::legalizer::{Combine, TaskResult};
use gisel::mir::parse_functions;
use gisel::{Event, Function, Simulator};

fn project_file(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// Whether `combine` applies in the function that is named after it.
fn applies(combine: Combine, rules: &str) -> bool {
    let subtarget = Simulator::amdgpu("fiji").rules("switch.rules", rules).subtarget().unwrap();
    let text = project_file("testdata/artifact/combines.mir");
    let functions = parse_functions("combines.mir", &text, subtarget.dialect()).unwrap();
    let mut function = functions.into_iter().find(|function| function.name == combine.name()).unwrap();
    let mut applied = false;
    let mut watch = |_: &Function, event| {
        applied |= matches!(event, Event::Finish(_, TaskResult::Combined(seen)) if seen == combine);
    };
    subtarget.observe(&mut function, &mut watch).unwrap();
    applied
}

#[test]
fn each_combine_applies_until_it_is_switched_off() {
    for &combine in Combine::ALL {
        assert!(applies(combine, ""), "{combine}");
        assert!(!applies(combine, &format!("disable combine {combine}")), "{combine}");
    }
}

#[test]
fn the_manual_lists_each_combine() {
    let page = project_file("docs/architecture.md");
    for combine in Combine::ALL {
        assert!(page.contains(&format!("| `{combine}` |")), "{combine}");
    }
}
