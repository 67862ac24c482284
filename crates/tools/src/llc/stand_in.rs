//! LLVM IR for a target that llc lacks. llc translates it for another one, and the result is fitted to the rules.

use gisel_mir::op::*;
use gisel_mir::{
    Builder, Diagnostic, Dialect, Function, Inst, Module, Opcode, OpcodeInfo, Operand, Position, Properties,
    Signature, Type,
};
use gisel_simulator::{Simulator, Subtarget};

use super::Llc;

/// These leave out the stand-in's combiner, its tail calls and its jump tables.
pub(super) const OPTIONS: &[&str] = &[
    "-stop-after=irtranslator",
    "-disable-tail-calls",
    "-jump-table-density=101",
    "-optsize-jump-table-density=101",
];

/// A function that shows how the stand-in returns.
pub(super) const EMPTY_FUNCTION: &str = "define void @f() { ret void }";

/// The triple that the rules name as their stand-in, if they do.
pub(super) fn triple(simulator: &Simulator) -> Option<&'static str> {
    Some(simulator.subtarget().ok()?.table().convention().stand_in?.as_str())
}

/// The start of a command line for the stand-in `triple`. Of the user's choices, only the level applies to it.
pub(super) fn command(llc: &Llc, simulator: &Simulator, triple: &str) -> Result<Vec<String>, Diagnostic> {
    let program = llc.find(simulator, simulator.subtarget()?.table().release())?.program;
    let level = simulator.llc_flags().into_iter().filter(|flag| flag.starts_with("-O"));
    Ok([program, format!("-mtriple={triple}")].into_iter().chain(level).collect())
}

/// The stand-in's `module` with the pointers and the return of `subtarget`. `sample` is its [`EMPTY_FUNCTION`].
pub(super) fn fitted(module: &Module, sample: &Module, subtarget: &Subtarget) -> Result<String, Diagnostic> {
    let sample = sample.documents().first().map(|it| it.parse_unverified(&Dialect::default())).transpose()?;
    let exit = sample.and_then(|function| Some(function.opcode(function.insts().last()?)));
    let exit = exit.ok_or_else(|| Diagnostic::new("llc cannot translate a function for the `stand-in`"))?;
    let mut dialect = subtarget.dialect().clone();
    let own_exit = dialect.opcode(subtarget.convention().exit());
    let ends = Properties::SIDE_EFFECTS | Properties::TERMINATOR | Properties::BARRIER;
    let exit = dialect.declare(OpcodeInfo::new(exit.name(), Signature::UNTYPED, ends));

    let is_kept = |line: &&str| !line.trim_start().starts_with("target ");
    let mut text: String = module.ir().text().split_inclusive('\n').filter(is_kept).collect();
    for document in module.documents() {
        // Whoever reads the result says what is wrong with a function.
        text += &document.parse_unverified(&dialect).map_or_else(
            |_| document.print(),
            |mut function| {
                for inst in function.insts().collect::<Vec<_>>() {
                    match own_exit.filter(|_| function.opcode(inst) == exit) {
                        Some(own) => function.set_opcode(inst, own),
                        None => fit_to_pointers(&mut function, inst),
                    }
                }
                function.to_string()
            },
        );
    }
    Ok(text)
}

/// Gives whatever must be as large as a pointer the size that the target's have.
fn fit_to_pointers(function: &mut Function, inst: Inst) {
    let first = function.operands(inst).first().and_then(|operand| operand.as_reg());
    let (opcode, pointer) = (function.opcode(inst), first.map_or(Type::NONE, |reg| function.ty(reg)));
    if !opcode.is(Properties::GENERIC) || !pointer.has_pointers() {
        return;
    }
    match (opcode, function.operands(inst), function.memory(inst)) {
        (G_PTR_ADD | G_PTRMASK, ..) => resize_source(function, inst, 2, pointer, G_SEXT),
        (G_MEMCPY | G_MEMMOVE | G_MEMSET, ..) => resize_source(function, inst, 2, pointer, G_ZEXT),
        (G_DYN_STACKALLOC, ..) => resize_source(function, inst, 1, pointer, G_ZEXT),
        (G_CONSTANT, &[_, Operand::Int(value)], _) => {
            let value = function.make_int(&function.int(value).zext(pointer.bits()));
            function.set_operand(inst, 1, value);
        }
        (G_LOAD | G_STORE, _, &[mut memory]) => {
            memory.ty = pointer;
            function.set_memory(inst, &[memory]);
        }
        _ => {}
    }
}

fn resize_source(function: &mut Function, inst: Inst, index: usize, pointer: Type, extension: Opcode) {
    let (source, bits) = (function.reg(inst, index), pointer.element_bits());
    let ty = function.ty(source);
    if ty.element_bits() != bits {
        let cast = if ty.element_bits() < bits { extension } else { G_TRUNC };
        let mut builder = Builder { function, position: Position::Before(inst) };
        let resized = builder.value(cast, ty.with_element_bits(bits), &[source]);
        function.set_operand(inst, index, resized);
    }
}
