//! `gisel run` and `gisel verify`, from their command lines. The pages in `docs` hold more examples.

mod model;

/// The exit status, and the output followed by the errors.
fn gisel(command: &str, stdin: &str) -> (u8, String) {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let status = gisel::cli::run(shlex::split(command).unwrap(), stdin.as_bytes(), &mut output, &mut errors);
    (status, String::from_utf8([output, errors].concat()).unwrap())
}

fn function(body: &str) -> String {
    format!("name: f\nbody: |\n  bb.0:\n    {}", body.replace("; ", "\n    "))
}

#[test]
fn a_reproducer_prints_the_wrong_result() {
    for source in [
        include_str!("../../../../testdata/faults/poison.mir"),
        include_str!("../../../../testdata/faults/float.mir"),
    ] {
        let (status, report) = gisel("verify --no-prove - --mcpu gfx900", source);
        let after = |prefix| report.lines().filter_map(move |line| line.trim().strip_prefix(prefix));
        assert!(status == 1 && after("reproduce: gisel ").count() >= 3, "{report}");
        for (command, actual) in after("reproduce: gisel ").zip(after("actual   ")) {
            let (_, printed) = gisel(command, source);
            assert!(printed.trim_end().ends_with(&format!(" = {actual}")), "{command}: {printed}");
        }
    }
}

#[test]
fn a_sweep_finds_a_fault_that_sound_lacks() {
    let (status, report) = gisel("verify --no-prove --sweep bitcast --mcpu gfx9 --samples 10 --jobs 1", "");
    assert!(status == 1 && report.contains("G_BITCAST <3 x s16>, <2 x s24>: refuted"), "{report}");
    let (command, probe) =
        report.split_once("reproduce: gisel ").unwrap().1.split_once(" <<'EOF'\n").unwrap();
    assert_eq!(gisel(command, probe.split_once("EOF\n").unwrap().0).0, 0);
    assert_eq!(
        gisel("verify --no-prove --sweep bitcast --mcpu gfx9 --samples 10 --rules sound --strict", "").0,
        0
    );
}

#[test]
fn the_expansions_of_exact_operations_are_exact() {
    for (cpu, opcode) in ["tahiti", "gfx900"]
        .into_iter()
        .flat_map(|cpu| ["G_FDIV %x, %y", "G_FSQRT %x", "G_SDIV %x, %y"].map(|it| (cpu, it)))
    {
        for (ty, x, y) in [("s32", "$vgpr0", "$vgpr1"), ("s64", "$vgpr0_vgpr1", "$vgpr2_vgpr3")] {
            let body =
                format!("%x:_({ty}) = COPY {x}; %y:_({ty}) = COPY {y}; %r:_({ty}) = {opcode}; {x} = COPY %r");
            // llc's root and quotient of doubles are not, next to a tie: see testdata/faults/ties.mir.
            let cure = if opcode.starts_with("G_F") && ty == "s64" { "--rules sound" } else { "" };
            let (status, report) = gisel(
                &format!("verify --no-prove - --strict --samples 400 --mcpu {cpu} {cure}"),
                &function(&body),
            );
            assert_eq!(status, 0, "{report}");
        }
    }
}
