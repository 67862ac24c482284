//! How values enter and leave a probe.
//!
//! A type that no register holds travels as it would in a call: a scalar in the low bits of a wider
//! one, and a vector lane by lane. The artifact combines remove most of that glue.

use gisel_mir::op::*;
use gisel_mir::{Builder, Dst, Opcode, Reg, Type};
use gisel_simulator::{Convention, Subtarget};

/// Builds the code around a probed instruction.
pub(crate) struct Glue<'f> {
    pub builder: Builder<'f>,
    convention: Convention,
    exit: Opcode,
    next_word: u32,
}

impl<'f> Glue<'f> {
    pub fn new(builder: Builder<'f>, subtarget: &Subtarget) -> Glue<'f> {
        let convention = *subtarget.convention();
        let exit = subtarget
            .dialect()
            .opcode(convention.exit())
            .unwrap_or_else(|| Opcode::machine(convention.exit()));
        Glue { builder, convention, exit, next_word: 0 }
    }

    /// A new value that comes from physical registers.
    pub fn input(&mut self, ty: Type) -> Reg {
        let (word, carrier) = (Type::scalar(self.convention.word_bits()), self.carrier(ty));
        let words = ty.bits().div_ceil(word.bits());
        // Some processors want tuples to start at an even register.
        let first = self.next_word.next_multiple_of(words.min(2));
        let register = self.convention.register(first, ty);
        if let Some(name) = register.or_else(|| (ty == word).then(|| format!("r{first}"))) {
            self.next_word = first + words;
            let physical = self.builder.function.physical_reg(name.as_str());
            let entry = self.builder.function.blocks()[0];
            self.builder.function.block_mut(entry).live_ins.push((physical, None));
            return self.builder.value(COPY, ty, &[physical]);
        }
        let (opcode, part, count) = match ty {
            _ if ty.is_vector() => (G_BUILD_VECTOR, ty.element(), ty.lanes()),
            _ if ty.is_pointer() => (G_INTTOPTR, ty.as_scalar(), 1),
            _ if ty != carrier => (G_TRUNC, carrier, 1),
            _ => (G_MERGE_VALUES, word, words),
        };
        let parts: Vec<Reg> = (0..count).map(|_| self.input(part)).collect();
        self.builder.value(opcode, ty, &parts)
    }

    /// Ends the block with an instruction that uses `results`.
    pub fn exit(&mut self, results: &[Reg]) {
        let mut kept = Vec::new();
        results.iter().for_each(|&result| self.output(result, &mut kept));
        self.builder.keep(self.exit, &[], &kept);
    }

    fn output(&mut self, value: Reg, kept: &mut Vec<Reg>) {
        let (ty, word) = (self.builder.function.ty(value), Type::scalar(self.convention.word_bits()));
        let (opcode, part, count) = match ty {
            _ if self.fits(ty) || ty == word || ty.is_pointer() => return kept.push(value),
            _ if ty.is_vector() => (G_UNMERGE_VALUES, ty.element(), ty.lanes()),
            _ if ty != self.carrier(ty) => (G_ANYEXT, self.carrier(ty), 1),
            _ => (G_UNMERGE_VALUES, word, ty.bits() / word.bits()),
        };
        let inst = self.builder.inst(opcode, &vec![Dst::Type(part); count as usize], &[value.into()]);
        let parts: Vec<Reg> = self.builder.function.defs(inst).collect();
        parts.into_iter().for_each(|part| self.output(part, kept));
    }

    fn fits(&self, ty: Type) -> bool {
        self.convention.register(0, ty).is_some()
    }

    /// The smallest scalar of whole words that holds `ty`.
    fn carrier(&self, ty: Type) -> Type {
        Type::scalar(ty.bits().next_multiple_of(self.convention.word_bits()))
    }
}
