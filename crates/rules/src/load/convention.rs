//! Applies the lines of a `convention` block. A later line replaces an earlier one of its key.

use gisel_mir::{CType, Dialect, OpcodeInfo, Properties, Routine, Signature, Symbol};

use crate::errors::Errors;
use crate::expr::Name;
use crate::source::Sources;
use crate::syntax::ConventionLine;
use crate::{CallingConvention, MachineLine, RegisterLists, Result, Table};

pub(super) fn apply(table: &mut Table, errors: &Errors, line: &ConventionLine) {
    let Table { convention, dialect, sources, .. } = table;
    let parse = |Name { symbol, span }| {
        let parse = || MachineLine::parse(symbol.as_str(), dialect);
        errors.attempt(span, || parse().map_err(|cause| sources.error(span, cause)))
    };
    match *line {
        ConventionLine::Word(bits) => convention.word_bits = Some(bits),
        ConventionLine::WidestAccess(bits) => convention.widest_access_bits = Some(bits),
        ConventionLine::Arguments(size, ref names) => set(&mut convention.arguments, size, names),
        ConventionLine::Results(size, ref names) => set(&mut convention.results, size, names),
        ConventionLine::Inputs(ref names) => convention.inputs.clone_from(names),
        ConventionLine::Aliases(ref pairs) => convention.aliases.clone_from(pairs),
        ConventionLine::Overlap(ref family) => convention.overlaps.push(family.clone()),
        ConventionLine::IsBigEndian(is_big) => convention.is_big_endian = is_big,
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
        ConventionLine::StandIn(triple) => convention.stand_in = Some(triple),
        ConventionLine::Routine(name, meaning, ref types) => {
            let described = || routines(name.symbol.as_str(), meaning, types, dialect, sources);
            convention.own_routines.retain(|earlier| earlier.name != name.symbol.as_str());
            convention.own_routines.splice(..0, errors.attempt(meaning.span, described).unwrap_or_default());
        }
    }
}

/// Makes the convention's return an opcode that no instruction is reached from, however it was declared.
pub(super) fn declare_exit(table: &mut Table) {
    let name = table.convention.exit.map_or(CallingConvention::PLAIN_EXIT, Symbol::as_str);
    let mut info = match table.dialect.opcode(name) {
        Some(opcode) if opcode.is_builtin() => return,
        Some(opcode) => *opcode.info(),
        None => OpcodeInfo::new(name, Signature::UNTYPED, Properties::SIDE_EFFECTS),
    };
    info.properties |= Properties::TERMINATOR | Properties::BARRIER;
    table.dialect.declare(info);
}

/// What a `routine` line declares. One of LLVM's routines may exist for several sizes.
fn routines(
    name: &str,
    Name { symbol, span }: Name,
    types: &[CType],
    dialect: &Dialect,
    sources: &Sources,
) -> Result<Vec<Routine>> {
    if let Some(opcode) = dialect.opcode(symbol.as_str()) {
        let routine = Routine::computing(name, opcode, types).map_err(|cause| sources.error(span, cause))?;
        return Ok(vec![routine]);
    }
    let llvms = Routine::all().iter().filter(|routine| routine.name == symbol.as_str());
    let renamed: Vec<Routine> = llvms.map(|it| Routine { name: name.to_owned(), ..it.clone() }).collect();
    if renamed.is_empty() {
        let opcodes = dialect.opcodes().into_iter().map(|opcode| opcode.name());
        let known = opcodes.chain(Routine::all().iter().map(|routine| routine.name.as_str()));
        return Err(sources.source(span).unknown(span, "opcode or routine", known));
    }
    if !types.is_empty() {
        return Err(sources.error(span, format!("`{symbol}` has its types already")));
    }
    Ok(renamed)
}

fn set(lists: &mut RegisterLists, size: Option<CType>, names: &[Symbol]) {
    let (sized, bits) = match size {
        Some(CType::Float(bits)) => (&mut lists.floats, bits),
        Some(CType::Bits(bits)) => (&mut lists.integers, bits),
        _ => return lists.words = names.to_vec(),
    };
    sized.retain(|&(earlier, _)| earlier != bits);
    sized.push((bits, names.to_vec()));
}
