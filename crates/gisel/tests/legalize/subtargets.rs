use std::fs;

use crate::{function, legalize};

/// The type in which each function adds: SI has no 16-bit addition, and VI has.
fn sums(flags: &str, mir: &str) -> Vec<String> {
    let (status, stdout, stderr) = legalize(flags, mir);
    assert_eq!(status, 0, "{stderr}");
    let sums = stdout.lines().filter_map(|line| line.split_once(") = G_ADD")?.0.split_once('('));
    sums.map(|(_, ty)| ty.to_owned()).collect()
}

fn module(triple: &str, attributes: &str) -> String {
    let ir = format!(
        "--- |\n  target triple = \"{triple}\"\n  define void @own() #0 {{ ret void }}\n  \
         define void @plain() {{ ret void }}\n  attributes #0 = {{ {attributes} }}\n"
    );
    ir + &function("own", "G_ADD", 2) + &function("plain", "G_ADD", 2)
}

#[test]
fn a_functions_own_processor_beats_the_option() {
    let mir = module("amdgcn", r#""target-cpu"="fiji""#);
    assert_eq!(sums("-mcpu=tahiti", &mir), ["s16", "s32"]);
    assert_eq!(sums("-mcpu=gfx900", &mir), ["s16", "s16"]);
    assert!(legalize("-mcpu=gfx9000", &mir).2.contains("unknown processor"));
}

/// Its rules are loaded while it is being read, from a guess that may be wrong.
#[test]
fn a_large_file_gives_the_same_as_a_stream() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.mir");
    let padding = "  ; padding\n".repeat(30_000);
    for (cpu, status) in [("fiji", 0), ("gfx9000", 2)] {
        let mir = module("amdgcn", &format!(r#""target-cpu"="{cpu}""#));
        let mir = mir.replace("  attributes", &(padding.clone() + "  attributes"));
        for mir in [mir.replace('\n', "\r\n"), mir.replace("  attributes", "   attributes"), mir] {
            fs::write(&path, &mir).unwrap();
            let from_file = legalize(&format!("-mcpu=tahiti --jobs 2 {}", path.display()), "");
            let errors = from_file.2.replace(path.to_str().unwrap(), "<stdin>");
            assert_eq!(from_file.0, status, "{errors}");
            assert_eq!((status, from_file.1, errors), legalize("-mcpu=tahiti", &mir));
        }
    }
}

#[test]
fn features_and_triples_come_from_the_module_unless_options_say_otherwise() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("probe.rules");
    fs::write(&rules, "feature wide \"\"\ninclude \"beside.rules\"").unwrap();
    let probe = "if has(wide) || has(os-amdpal) {\n rules G_ADD {\n minScalar(0, s32)\n inherited\n }\n}";
    fs::write(folder.path().join("beside.rules"), probe).unwrap();
    let sums = |flags, mir: &str| sums(&format!("-mcpu=fiji --rules {} {flags}", rules.display()), mir);

    let with_feature = module("amdgcn", r#""target-features"="+wide""#);
    assert_eq!(sums("", &with_feature), ["s32", "s16"]);
    assert_eq!(sums("-mattr=-wide", &with_feature), ["s16", "s16"]);
    let with_system = module("amdgcn-amd-amdpal", "nounwind");
    assert_eq!(sums("", &with_system), ["s32", "s32"]);
    assert_eq!(sums("-mtriple=amdgcn--amdhsa", &with_system), ["s16", "s16"]);
}

#[test]
fn the_way_rules_were_saved_changes_nothing() {
    let rules = "# Wider, naïvely\nrules G_ADD {\n  minScalar(0, s32) \n  inherited\n}";
    for text in [rules.replace('\n', "\r\n"), rules.replace('\n', "\r"), format!("\u{feff}{rules}\n")] {
        let legal =
            gisel::Simulator::amdgpu("fiji").rules("saved.rules", text).legalize(&function("f", "G_ADD", 2));
        assert!(legal.unwrap().contains("(s32) = G_ADD"));
    }
}

/// A run reads built-in templates only as it needs them, and unchecked. A definition makes it check all.
#[test]
fn the_templates_of_every_processor_pass_the_checker() {
    let any = gisel::Simulator::amdgpu("").subtarget().unwrap();
    for name in any.table().processors().iter().map(|processor| processor.names[0]) {
        for triple in ["amdgcn", "amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d"] {
            let simulator = gisel::Simulator::amdgpu(name).triple(triple);
            let (lazy, checked) = (simulator.clone(), simulator.rules("unused.rules", "let Unused = 1"));
            let counts = [lazy, checked].map(|simulator| {
                let subtarget = simulator.subtarget().unwrap_or_else(|error| panic!("{name}: {error}"));
                (subtarget.table().templates().count(), subtarget.table().opcodes())
            });
            assert_eq!(counts[0], counts[1], "{name} on {triple}");
        }
    }
}

#[test]
fn a_definition_that_does_not_suit_a_built_in_template_is_refused_at_once() {
    let simulator = gisel::Simulator::amdgpu("fiji").rules("bad.rules", "let mayUseReciprocal = true");
    let error = simulator.subtarget().err().expect("the overlay is refused");
    assert_eq!(error.message(), "`mayUseReciprocal` takes 0 arguments, not 1");
}

#[test]
fn rule_files_can_come_from_elsewhere_than_the_disk() {
    let buffers = |path: &std::path::Path| {
        let files =
            [("unsaved/a.rules", "include \"b.rules\""), ("unsaved/b.rules", "rules G_ADD { legal() }")];
        Ok(files.iter().find(|(name, _)| path == *name).map(|&(_, text)| text.to_owned()))
    };
    let simulator = gisel::Simulator::amdgpu("tahiti").read_rules_from(buffers);
    assert!(simulator.clone().rules_file("Cargo.toml").is_err());
    let subtarget = simulator.rules_file("unsaved/a.rules").unwrap().subtarget().unwrap();
    let table = subtarget.table();
    assert_eq!(table.rule(table.rules(gisel::op::G_ADD)[0]).file(), "unsaved/b.rules");
}
