//! Builds functions in code.

use smallvec::SmallVec;

use crate::{
    ApInt, Flags, Function, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Position, Reg, Type, op,
};

/// Where a result goes: into a new register of some type, or into a given register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dst {
    /// A new register of this type.
    Type(Type),
    /// This register.
    Reg(Reg),
}

impl From<Type> for Dst {
    #[inline]
    fn from(ty: Type) -> Dst {
        Dst::Type(ty)
    }
}

impl From<Reg> for Dst {
    #[inline]
    fn from(reg: Reg) -> Dst {
        Dst::Reg(reg)
    }
}

impl Dst {
    /// The type that the result will have.
    #[inline]
    pub fn ty(self, function: &Function) -> Type {
        match self {
            Dst::Type(ty) => ty,
            Dst::Reg(reg) => function.ty(reg),
        }
    }
}

/// Inserts instructions one after another, exactly as they are asked for.
pub struct Builder<'f> {
    /// The function that is being built.
    pub function: &'f mut Function,
    /// Where the next instruction goes.
    pub position: Position,
}

impl<'f> Builder<'f> {
    /// A builder at the end of a new block of `function`.
    pub fn in_new_block(function: &'f mut Function) -> Builder<'f> {
        let position = Position::End(function.add_block());
        Builder { function, position }
    }

    /// Inserts an instruction with any number of results.
    pub fn inst(&mut self, opcode: Opcode, results: &[Dst], sources: &[Operand]) -> Inst {
        self.function.insert_new(self.position, opcode, results.iter().copied(), sources, Flags::empty())
    }

    /// Inserts an instruction that computes one value from registers.
    pub fn value(&mut self, opcode: Opcode, result: impl Into<Dst>, sources: &[Reg]) -> Reg {
        let sources: SmallVec<[Operand; 4]> = sources.iter().map(|&reg| reg.into()).collect();
        let inst = self.inst(opcode, &[result.into()], &sources);
        self.function.reg(inst, 0)
    }

    /// Inserts a scalar or pointer `G_CONSTANT`.
    pub fn constant(&mut self, ty: Type, value: i128) -> Reg {
        let value = self.function.make_int(&ApInt::from_signed(ty.bits(), value));
        let inst = self.inst(op::G_CONSTANT, &[ty.into()], &[value]);
        self.function.reg(inst, 0)
    }

    /// Copies the physical register called `name` into a new register of type `ty`, and lists it as
    /// live into the block.
    pub fn input(&mut self, ty: Type, name: &str) -> Reg {
        let physical = self.function.physical_reg(name);
        let block = self.function.block_at(self.position);
        let live_ins = &mut self.function.block_mut(block).live_ins;
        if !live_ins.contains(&(physical, None)) {
            live_ins.push((physical, None));
        }
        self.value(op::COPY, ty, &[physical])
    }

    /// Inserts an instruction that only keeps `values` alive, as implicit uses.
    pub fn keep(&mut self, opcode: Opcode, explicit: &[Operand], values: &[Reg]) -> Inst {
        let operands = explicit.iter().copied().chain(values.iter().map(|&reg| reg.into()));
        let inst = self.function.create_inst(opcode, 0, operands);
        for index in explicit.len()..explicit.len() + values.len() {
            self.function.set_operand_attrs(inst, index, OperandAttrs::new(OperandFlags::IMPLICIT, None));
        }
        self.function.insert(inst, self.position);
        inst
    }
}
