//! Applies the lines of a `convention` block. A later line replaces an earlier one of its key.

use gisel_mir::Symbol;

use crate::errors::Errors;
use crate::expr::Name;
use crate::syntax::ConventionLine;
use crate::{MachineLine, RegisterLists, Table};

pub(super) fn apply(table: &mut Table, errors: &Errors, line: &ConventionLine) {
    let Table { convention, dialect, sources, .. } = table;
    let parse = |Name { symbol, span }| {
        let parse = || MachineLine::parse(symbol.as_str(), dialect);
        errors.attempt(span, || parse().map_err(|cause| sources.error(span, cause)))
    };
    match *line {
        ConventionLine::Word(bits) => convention.word_bits = Some(bits),
        ConventionLine::Arguments(float, ref names) => set(&mut convention.arguments, float, names),
        ConventionLine::Results(float, ref names) => set(&mut convention.results, float, names),
        ConventionLine::Inputs(ref names) => convention.inputs.clone_from(names),
        ConventionLine::Aliases(ref pairs) => convention.aliases.clone_from(pairs),
        ConventionLine::StackPointer(name) => convention.stack_pointer = Some(name),
        ConventionLine::BeforeCall(text) => convention.before_call = parse(text),
        ConventionLine::AfterCall(text) => convention.after_call = parse(text),
        ConventionLine::Call(text) => {
            convention.call = parse(text);
            if convention.call.as_ref().is_some_and(|call| !call.names_routine()) {
                errors.report(sources, text.span, "the call needs the operand `&routine`");
            }
        }
        ConventionLine::Return(name) => convention.exit = parse(name).map(|_| name.symbol),
    }
}

fn set(lists: &mut RegisterLists, float: Option<u32>, names: &[Symbol]) {
    match float {
        Some(bits) => lists.floats.push((bits, names.to_vec())),
        None => lists.words = names.to_vec(),
    }
}
