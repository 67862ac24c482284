//! What must hold for any input. Each function panics if its property fails.
//!
//! The fuzzers in `fuzz/` call these on bytes of their own choosing, and this crate's tests on
//! seeded random programs and their mutations.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use gisel::legalizer::{Legalizer, Task, TaskResult};
use gisel::rules::Action;
use gisel::{Event, Failure, Function, Query, Simulator, Subtarget, Target, Type};
use gisel_filecheck::{CheckOptions, Checks, Script, Source};
use gisel_mir::{Dialect, Inst, Operand, Properties, parse_functions, verify};

/// One subtarget of each kind of table and triple.
pub static SUBTARGETS: LazyLock<[Arc<Subtarget>; 4]> = LazyLock::new(|| {
    [("tahiti", "amdhsa"), ("fiji", "amdpal"), ("gfx900", "amdhsa"), ("gfx1100", "")]
        .map(|(cpu, os)| Simulator::amdgpu(cpu).triple(&format!("amdgcn-amd-{os}")).subtarget().unwrap())
});

/// MIR is refused with a message, or else printing and parsing it again changes nothing.
pub fn mir_round_trips(text: &str) {
    let dialect = SUBTARGETS[0].dialect();
    for function in parsed(text, dialect) {
        read_ir(&function, dialect);
        let printed = function.to_string();
        let again =
            parse_functions("printed.mir", &(function.header.module().text().to_owned() + &printed), dialect);
        let again = again.unwrap_or_else(|error| panic!("{error}\n{printed}"));
        // As in llc, each reading turns the fixed stack objects round.
        if !printed.contains("fixedStack") {
            assert_eq!(without_probabilities(&again[0].to_string()), without_probabilities(&printed));
        }
    }
}

/// Any MIR that parses is legalized or refused, as [`ends_well`] demands, whether or not it is observed.
pub fn legalizing_ends(text: &str) {
    let subtarget = &SUBTARGETS[text.len() % SUBTARGETS.len()];
    parsed(text, subtarget.dialect()).into_iter().for_each(|function| ends_well(function, subtarget));
    observing_changes_nothing(text, subtarget);
}

/// A run gives the same text, and the same failure, with an observer as without.
pub fn observing_changes_nothing(text: &str, subtarget: &Subtarget) {
    let functions = || parsed(text, subtarget.dialect()).into_iter();
    let describe = |failure: Failure| format!("{failure}: {}", failure.reason());
    for (mut plain, mut watched) in functions().zip(functions()) {
        let outcome = subtarget.legalize(&mut plain).map_err(describe);
        let observed = subtarget.observe(&mut watched, &mut |_: &Function, _: Event| {}).map_err(describe);
        assert_eq!((outcome, plain.to_string()), (observed, watched.to_string()), "{text}");
    }
}

/// A failure is marked in the header, and blames an instruction of the input. After a success, no
/// result has two definitions, and nothing that can be reached still needs another type or has no rule.
fn ends_well(mut function: Function, subtarget: &Subtarget) {
    let input: HashSet<Inst> = function.insts().collect();
    let has_failed = |function: &Function| function.header.flag("failedISel") == Some(true);
    let is_skipped = has_failed(&function);
    match subtarget.legalize(&mut function) {
        Err(failure) => {
            assert!(has_failed(&function) && input.contains(&failure.origin()), "{failure}\n{function}");
            assert_eq!(failure.query().opcode, function.opcode(failure.inst()));
        }
        Ok(()) if is_skipped => assert!(function.insts().all(|inst| input.contains(&inst))),
        Ok(()) => {
            assert!(!has_failed(&function) && function.header.get("legalized") == Some("true"), "{function}");
            let reached =
                function.reverse_post_order().into_iter().flat_map(|block| function.block_insts(block));
            for inst in reached.filter(|&inst| function.is(inst, Properties::GENERIC)) {
                let query = Legalizer::query(&function, inst);
                let action = subtarget.table().answer(&query).action;
                let may_stay = matches!(action, Action::Legal | Action::Custom | Action::Lower);
                let is_settled = may_stay || query.opcode.is_intrinsic();
                assert!(is_settled, "{}\n{function}", function.display_inst(inst));
                assert!(!function.defs(inst).any(|reg| function.has_many_defs(reg)), "{function}");
            }
        }
    }
}

/// The output for a sensible program passes the verifier, also as text, and is legal: a second run
/// at most removes dead code and combines artifacts. Tells whether `text` could be legalized.
pub fn output_is_legal(text: &str, subtarget: &Subtarget) -> bool {
    let parse = |text: &str| parse_functions("program.mir", text, subtarget.dialect());
    let mut function = parse(text).unwrap_or_else(|error| panic!("{error}")).remove(0);
    if subtarget.legalize(&mut function).is_err() {
        return false;
    }
    verify(&function, subtarget.dialect()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut again = parse(&function.to_string()).unwrap_or_else(|error| panic!("{error}\n{text}")).remove(0);
    let body = without_probabilities(&function.display_body());
    assert_eq!(without_probabilities(&again.display_body()), body);

    // What a combine makes or edits need not be legal, nor what rules then make of that. All else must be.
    let (mut touched, mut must_stay, mut has_changed) = (HashSet::new(), false, false);
    let outcome = subtarget.observe(&mut again, &mut |function: &Function, event| match event {
        Event::Start(inst, task) => {
            must_stay = matches!(task, Task::Legalize(..)) && !touched.contains(&inst)
        }
        Event::Created(inst) | Event::Changed(inst) => _ = touched.insert(inst),
        Event::Finish(inst, result) if result != TaskResult::Unchanged => {
            assert!(!must_stay, "not legal: {}\n{text}", function.display_inst(inst));
            has_changed = true;
        }
        _ => {}
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}\n{text}"));
    if !has_changed {
        assert_eq!(without_probabilities(&again.display_body()), body);
    }
    true
}

/// Rules are refused with a place, or else answer queries and run on a function.
pub fn rules_load(text: &str) {
    const BASE: &str = "feature fast \"\"\nprocessor default: +fast\naddrspace 3: 32\n\
                        rules G_IMPLICIT_DEF, G_CONSTANT, G_TRUNC, G_ANYEXT {\n  alwaysLegal()\n}";
    const MIR: &str = "name: f\nbody: |\n  bb.0:\n    %0:_(s16) = G_IMPLICIT_DEF\n    \
                       %1:_(<3 x s24>) = G_IMPLICIT_DEF\n    %2:_(s16) = G_FSQRT %0\n    \
                       %3:_(<3 x s24>) = G_ADD %1, %1\n    RET %2, %3";
    static TARGET: LazyLock<Target> = LazyLock::new(|| Target::new("tiny", BASE));
    let simulator = Simulator::new(TARGET.clone()).rules("input.rules", text);
    let subtarget = match simulator.subtarget() {
        Ok(subtarget) => subtarget,
        Err(error) => return assert!(error.location().is_some(), "{error}"),
    };
    let (table, types) = (subtarget.table(), [Type::S1, Type::vector(3, Type::S16), Type::pointer(3, 32)]);
    for opcode in table.dialect().opcodes().into_iter().filter(|opcode| opcode.is(Properties::GENERIC)) {
        for query in types.map(|ty| Query::new(opcode, &[ty, Type::S64])) {
            let rule = table.answer(&query).rule;
            assert!(rule.is_none_or(|rule| table.rules(opcode).contains(&rule)));
        }
    }
    parsed(MIR, subtarget.dialect()).into_iter().for_each(|function| ends_well(function, &subtarget));
    observing_changes_nothing(MIR, &subtarget);
}

/// The directives before a line `====` are refused with a message, or else judge what follows it.
/// The kind of line ends does not sway them, and one more directive that nothing matches makes them fail.
pub fn filecheck_ends(text: &str) {
    let (checks, output) = text.split_once("\n====\n").unwrap_or((text, text));
    let source = Source::new("input.mir", checks);
    let script = Script::parse(source, &["llc", "gisel"], "scratch").map(drop);
    let judge = |checks: &str, output: &str| {
        Checks::parse(Source::new("input.mir", checks), &CheckOptions::default())
            .and_then(|checks| checks.verify(output))
    };
    let verdict = judge(checks, output);
    if !output.contains('\r') {
        assert_eq!(judge(checks, &output.replace('\n', "\r\n")).is_ok(), verdict.is_ok(), "{text}");
    }
    let absent = "x".repeat(output.len() + 1);
    assert!(judge(&format!("{checks}\nCHECK: {absent}\n"), output).is_err(), "{text}");
    for error in [script, verdict].into_iter().filter_map(Result::err) {
        assert!(error.render(false).contains("input.mir"));
    }
}

fn parsed(text: &str, dialect: &Dialect) -> Vec<Function> {
    parse_functions("input.mir", text, dialect).unwrap_or_else(|error| {
        assert!(error.location().is_some() && error.to_string().contains("input.mir"), "{error}");
        Vec::new()
    })
}

/// Asks the IR module all that a recipe might.
fn read_ir(function: &Function, dialect: &Dialect) {
    let module = function.header.module();
    let is_written = |word: &str| module.text().contains(word);
    assert!(module.triple().is_none_or(is_written));
    let flag = "amdhsa_code_object_version";
    assert!(module.module_flag(flag).is_none() || is_written(flag));
    for (_, ty) in function.header.ir().into_iter().flat_map(|ir| &ir.arguments) {
        assert!(ty.align(dialect).is_power_of_two());
    }
    for inst in function.insts() {
        let ranges = function.memory(inst).iter().filter_map(|access| module.range(access.range?));
        assert!(ranges.flatten().all(|(first, end)| first.width() == end.width()));
        if let [Operand::Global(name, _)] = function.sources(inst) {
            let global = module.global(name.as_str());
            assert!(global.is_none_or(|global| global.align(dialect).is_power_of_two()));
        }
    }
}

/// As in llc, each reading scales probabilities again, which can change their last bit.
fn without_probabilities(mir: &str) -> String {
    let is_successors = |line: &str| line.starts_with("    successors:");
    let strip = |line: &str| line.split(['(', ')']).step_by(2).collect();
    mir.split_inclusive('\n')
        .map(|line| if is_successors(line) { strip(line) } else { line.to_owned() })
        .collect()
}
