//! How values enter and leave a probe.
//!
//! In registers, a type that none of them holds travels as it would in a call: a scalar in the low bits of a wider
//! one, and a vector lane by lane. The artifact combines remove most of that glue.

use gisel_mir::op::*;
use gisel_mir::{Builder, Dst, Inst, MemFlags, MemOperand, Opcode, Reg, Type};
use gisel_simulator::{Convention, Subtarget};

/// Where a probe's values come from and go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Frame {
    /// Registers. A vector such as `<4 x s8>` takes one for each lane, so nothing has to unpack it.
    #[default]
    Registers,
    /// Memory, where every vector is packed. The loads and stores count as part of the code.
    Memory,
}

impl Frame {
    /// `registers` or `memory`.
    pub fn name(self) -> &'static str {
        match self {
            Frame::Registers => "registers",
            Frame::Memory => "memory",
        }
    }
}

/// Builds the code around a probed instruction.
pub(crate) struct Glue<'f> {
    pub builder: Builder<'f>,
    convention: Convention,
    pub exit: Opcode,
    /// The first word of the registers that no input has taken.
    pub next_word: u32,
    frame: Frame,
    /// The type of the pointers to values in memory.
    pointer: Type,
}

impl<'f> Glue<'f> {
    pub fn new(builder: Builder<'f>, subtarget: &Subtarget, frame: Frame) -> Glue<'f> {
        let convention = *subtarget.convention();
        let exit = subtarget
            .dialect()
            .opcode(convention.exit())
            .unwrap_or_else(|| Opcode::machine(convention.exit()));
        let pointer = subtarget.dialect().pointer(convention.address_space());
        Glue { builder, convention, exit, next_word: 0, frame, pointer }
    }

    pub fn word_bits(&self) -> u32 {
        self.convention.word_bits()
    }

    /// A new value that comes from the frame.
    pub fn input(&mut self, ty: Type) -> Reg {
        if self.frame == Frame::Memory { self.loaded(ty) } else { self.in_registers(ty) }
    }

    /// A new value that comes from memory.
    pub fn loaded(&mut self, ty: Type) -> Reg {
        let address = self.in_registers(self.pointer);
        let load = self.builder.inst(G_LOAD, &[ty.into()], &[address.into()]);
        self.access(load, MemFlags::LOAD, ty);
        self.builder.function.reg(load, 0)
    }

    fn access(&mut self, inst: Inst, flags: MemFlags, ty: Type) {
        let align = ty.bytes().next_power_of_two().into();
        self.builder
            .function
            .set_memory(inst, &[MemOperand::new(flags, ty, align, self.convention.address_space())]);
    }

    fn in_registers(&mut self, ty: Type) -> Reg {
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
        let parts: Vec<Reg> = (0..count).map(|_| self.in_registers(part)).collect();
        self.builder.value(opcode, ty, &parts)
    }

    /// Ends the block with `results` back in the frame.
    pub fn exit(&mut self, results: &[Reg]) {
        let mut kept = Vec::new();
        for &result in results {
            if self.frame == Frame::Registers {
                self.output(result, &mut kept);
                continue;
            }
            let address = self.in_registers(self.pointer);
            let store = self.builder.inst(G_STORE, &[], &[result.into(), address.into()]);
            self.access(store, MemFlags::STORE, self.builder.function.ty(result));
        }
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
