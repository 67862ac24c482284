//! What must hold for any input. Each function panics if its property fails.
//!
//! The fuzzers in `fuzz/` call these on bytes of their own choosing, and this crate's tests on
//! seeded random programs and their mutations.

use std::sync::{Arc, LazyLock};

use gisel::legalizer::{Task, TaskResult};
use gisel::mir::{Dialect, Operand, Properties, parse_functions, verify};
use gisel::{Event, Function, Query, Simulator, Subtarget, Target, Type};
use gisel_filecheck::{Checks, Options, Script, Source};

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

/// Any MIR that parses is legalized or refused, and can be printed afterwards.
pub fn legalizing_ends(text: &str) {
    let subtarget = &SUBTARGETS[text.len() % SUBTARGETS.len()];
    for mut function in parsed(text, subtarget.dialect()) {
        if let Err(failure) = subtarget.legalize(&mut function) {
            assert!(!gisel::Unlegalized::new(&failure, &function, subtarget.table()).notes.is_empty());
        }
        assert!(function.to_string().contains("\nlegalized:"));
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
    assert_eq!(without_probabilities(&again.display_body()), without_probabilities(&function.display_body()));

    let (mut task, mut has_combined, mut has_erased) = (None, false, false);
    let outcome = subtarget.observe(&mut again, &mut |function: &Function, event| match event {
        Event::Start(_, started) => task = Some(started),
        Event::Finish(_, TaskResult::Combined(_)) => has_combined = true,
        Event::Finish(_, TaskResult::Rewritten) if matches!(task, Some(Task::EraseDead)) => has_erased = true,
        // What a combine makes need not be legal.
        Event::Finish(inst, TaskResult::Rewritten) => {
            assert!(has_combined, "not legal: {}\n{text}", function.display_inst(inst));
        }
        _ => {}
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}\n{text}"));
    if !has_combined && !has_erased {
        assert_eq!(
            without_probabilities(&again.display_body()),
            without_probabilities(&function.display_body())
        );
    }
    true
}

/// Rules are refused with a message, or else answer queries and run on a function.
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
        Err(error) => return assert!(error.to_string().starts_with("error")),
    };
    let (table, types) = (subtarget.table(), [Type::S1, Type::vector(3, Type::S16), Type::pointer(3, 32)]);
    for opcode in table.dialect().opcodes().into_iter().filter(|opcode| opcode.is(Properties::GENERIC)) {
        for query in types.map(|ty| Query::new(opcode, &[ty, Type::S64])) {
            let rule = table.answer(&query).rule;
            assert!(rule.is_none_or(|rule| table.rules(opcode).contains(&rule)));
        }
    }
    assert!(!simulator.legalize(MIR).unwrap_or_else(|error| error.to_string()).is_empty());
}

/// The directives before a line `====` are refused with a message, or else judge what follows it.
pub fn filecheck_ends(text: &str) {
    let (checks, output) = text.split_once("\n====\n").unwrap_or((text, text));
    let source = Source::new("input.mir", checks);
    let script = Script::parse(source, &["llc", "gisel"], "scratch").map(drop);
    let verdict = Checks::parse(source, &Options::default()).and_then(|checks| checks.verify(output));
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
    _ = (module.triple(), module.module_flag("amdhsa_code_object_version"));
    for argument in function.header.ir().into_iter().flat_map(|ir| &ir.arguments) {
        assert!(argument.ty.align(dialect).is_power_of_two());
    }
    for inst in function.insts() {
        function.memory(inst).iter().for_each(|access| _ = access.range.map(|node| module.range(node)));
        if let [Operand::Global(name, _)] = function.sources(inst) {
            assert!(
                module.global(name.as_str()).is_none_or(|global| global.align(dialect).is_power_of_two())
            );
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
