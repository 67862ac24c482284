//! A run reads only the built-in rules that it uses. So they are all checked here, as a user's files are in each run.

use std::collections::BTreeSet;

use gisel::Target;
use gisel::rules::Table;
use gisel_simulator::Simulator;
use rayon::prelude::*;

/// Each built-in target that has tables, under each release.
fn targets() -> Vec<Simulator> {
    let targets =
        ["amdgpu", "riscv32", "riscv64"].map(|name| Simulator::new(Target::built_in(name).unwrap().into()));
    let releases =
        |target: Simulator| target.releases().unwrap().into_iter().map(move |it| target.clone().llvm(it));
    targets.into_iter().flat_map(releases).collect()
}

/// Reads all of `table`, and describes it.
fn contents(table: &Table) -> Vec<String> {
    let rule = |id| format!("{:?} in layer {}", table.rule(id), table.rule(id).layer());
    let list =
        |opcode| format!("{opcode}: {:?}", Vec::from_iter(table.rules(opcode).iter().map(|&id| rule(id))));
    let definitions = table.outline().into_iter().map(|it| format!("{} {:?}", it.text(), it.parameters));
    let lists = table.opcodes().into_iter().map(list);
    let rules = table.all_rules().map(|id| format!("{:?}", table.rule(id)));
    lists.chain(rules).chain(definitions).chain(table.intrinsic_names().iter().cloned()).collect()
}

#[test]
fn each_is_sound_and_the_same_when_it_is_read_bit_by_bit() {
    for target in targets() {
        let processors = target.subtarget().unwrap().table().processors().to_vec();
        assert!(!processors.is_empty());
        processors.par_iter().for_each(|processor| {
            let chosen = target.clone().cpu(processor.names[0]);
            match (chosen.subtarget(), chosen.clone().reading_all_rules().subtarget()) {
                (Ok(deferred), Ok(whole)) => assert_eq!(contents(deferred.table()), contents(whole.table())),
                // A processor may be of another architecture.
                (Err(error), Err(_)) if error.location().is_none() => {}
                (_, whole) => panic!("{}: {:?}", processor.names[0], whole.err().map(|it| it.to_string())),
            }
        });
    }
}

#[test]
fn each_stays_sound_when_a_feature_chooses_another_branch() {
    for target in targets() {
        let mut processors = target.target().info.default_processors.to_vec();
        processors.push("");
        processors.par_iter().for_each(|processor| {
            let chosen = target.clone().cpu(processor).reading_all_rules();
            let plain = chosen.subtarget().unwrap();
            let lines = plain.table().files().flat_map(|(_, text, _)| text.lines());
            let conditions = lines.filter(|line| line.trim_start_matches([' ', '}']).starts_with("if "));
            let tested =
                conditions.flat_map(|line| line.split("has(").skip(1)).filter_map(|it| it.split(')').next());
            for feature in BTreeSet::from_iter(tested) {
                let switch =
                    format!("{}{feature}", if plain.table().has_feature(feature) { '-' } else { '+' });
                // An error without a place is the refusal of that switch.
                let error = chosen.clone().features(&switch).subtarget().err();
                assert!(
                    error.as_ref().is_none_or(|it| it.location().is_none()),
                    "{switch}: {}",
                    error.unwrap()
                );
            }
        });
    }
}

#[test]
fn amdgpu_is_sound_on_each_operating_system() {
    for (os, release) in ["amdhsa", "amdpal", "mesa3d"].into_iter().flat_map(|os| [(os, 22), (os, 23)]) {
        let simulator = Simulator::new(Target::amdgpu().into()).triple(&format!("amdgcn-amd-{os}"));
        for processor in ["", "gfx900"] {
            simulator.clone().llvm(release).cpu(processor).reading_all_rules().subtarget().unwrap();
        }
    }
}

#[test]
fn an_overlay_that_breaks_a_built_in_rule_is_refused_though_nothing_uses_that() {
    let overlays = [
        "let isRegisterType = true",
        "let isRegisterType(t) = size(t)",
        "let isRegisterType(t) = flag(nsw)",
        "let elementSize(a, b) = 1",
        "let G_XOR = 1",
        "expand step_if(%a) = unchanged",
        "if true {\n  expand step_if(%a) = unchanged\n}",
        "opcode G_AMDGPU_FFBH_U32 \"0 = 1 1 1\" generic",
    ];
    for overlay in overlays {
        let simulator = Simulator::new(Target::amdgpu().into()).cpu("gfx900").rules("edit.rules", overlay);
        let error = simulator.subtarget().err().expect(overlay);
        assert_eq!(Some(error), simulator.reading_all_rules().subtarget().err());
    }
}
