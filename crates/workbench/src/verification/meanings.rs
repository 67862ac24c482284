//! Replaces each instruction that has a `meaning` line by that template. The legalizer has no part in it.

use std::borrow::Cow;

use gisel_mir::op::*;
use gisel_mir::{
    Builder, Diagnostic, Dst, Flags, Function, Inst, MemOperand, Opcode, Operand, Position, Reg, Symbol,
};
use gisel_rules::{Answer, Expanded, Host, Query, Table};
use smallvec::SmallVec;

/// How deep meanings may rest on other meanings, and how large they may make a function.
const MAX_DEPTH: usize = 16;
const MAX_ADDED_INSTRUCTIONS: usize = 1 << 20;

pub(super) fn spell_out<'f>(original: &'f Function, table: &Table) -> Result<Cow<'f, Function>, String> {
    let mut function = Cow::Borrowed(original);
    for depth in 0.. {
        let defined: Vec<_> =
            function.insts().filter_map(|it| Some((it, table.meaning(function.opcode(it))?))).collect();
        if defined.is_empty() {
            break;
        }
        for (inst, template) in defined {
            let opcode = function.opcode(inst);
            if depth == MAX_DEPTH
                || function.num_inst_indices() > original.num_inst_indices() + MAX_ADDED_INSTRUCTIONS
            {
                return Err(format!("the meaning of {opcode} does not end"));
            }
            let builder = Builder { function: function.to_mut(), position: Position::Before(inst) };
            match table.expand(template, inst, &mut Speller { builder, table }) {
                Ok(Expanded::Replaced) => function.to_mut().remove(inst),
                Ok(_) => {
                    return Err(format!("no clause of `{}` gives this {opcode} a meaning", template.name()));
                }
                Err(error) => return Err(format!("in the meaning of {opcode}: {}", error.message())),
            }
        }
    }
    Ok(function)
}

/// Builds just what a template says, in front of the instruction.
struct Speller<'a> {
    builder: Builder<'a>,
    table: &'a Table,
}

impl Host for Speller<'_> {
    fn function(&mut self) -> &mut Function {
        self.builder.function
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        sources: &[Operand],
        flags: Flags,
        memory: Option<MemOperand>,
    ) -> SmallVec<[Reg; 2]> {
        let inst = self.builder.inst(opcode, results, sources);
        self.builder.function.set_flags(inst, flags);
        self.builder.function.set_memory(inst, memory.as_slice());
        self.builder.function.defs(inst).collect()
    }

    fn insert(&mut self, inst: Inst) {
        self.builder.function.insert(inst, self.builder.position);
    }

    fn constant(&mut self, opcode: Opcode, result: Dst, value: Operand) -> Reg {
        let ty = result.ty(self.builder.function);
        let scalar =
            self.builder.inst(opcode, &[if ty.is_vector() { ty.element().into() } else { result }], &[value]);
        let scalar = self.builder.function.reg(scalar, 0);
        if ty.is_vector() { self.builder.value(G_SPLAT_VECTOR, result, &[scalar]) } else { scalar }
    }

    fn answer(&mut self, query: &Query) -> Answer {
        self.table.answer(query)
    }

    /// What an instruction means cannot depend on what is known of its operands.
    fn fact(&mut self, _: Symbol, _: &[Operand]) -> Result<Option<i128>, Diagnostic> {
        Ok(None)
    }

    fn call(&mut self, name: Symbol, _: &[Dst], _: &[Operand]) -> Result<SmallVec<[Reg; 2]>, Diagnostic> {
        Err(Diagnostic::new(format!("a meaning cannot call `{name}`, which is written in Rust")))
    }
}
