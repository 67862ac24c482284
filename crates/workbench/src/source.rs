//! Where a source operand of a probe comes from.

use std::fmt;

use gisel_mir::op::*;
use gisel_mir::{
    ApInt, Flags, Float, FloatFormat, Function, Opcode, Operand, Position, Predicate, Reg, ScalarKind,
    StackObject, Type, WideFormat,
};

use crate::glue::Glue;

/// The value of one source operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A register of which nothing is known.
    Input,
    /// An input that no combine can look behind.
    Opaque,
    /// An input that may be poison.
    Poison,
    /// An integer constant, in each lane.
    Int(ApInt),
    /// A vector of this constant, of the next integer, and so on.
    Rising(ApInt),
    /// A float constant, as the bits of a double.
    Float(u64),
    /// The result of an instruction on an input and a constant.
    With(Opcode, ApInt),
    /// An input of so many bits, extended.
    Extended(Opcode, u32),
    /// The result of an instruction, all of whose sources are one input.
    Through(Opcode, Flags),
    Imm(i64),
    Predicate(Predicate),
    ShuffleMask(Vec<Option<u32>>),
    Stack,
}

impl Source {
    pub fn float(value: f64) -> Source {
        Source::Float(value.to_bits())
    }

    /// The instruction that makes the value, where several could make one that is as well known.
    pub fn maker(&self) -> Option<Opcode> {
        match *self {
            Source::With(opcode, _) | Source::Extended(opcode, _) | Source::Through(opcode, _) => {
                Some(opcode)
            }
            Source::Rising(_) => Some(G_BUILD_VECTOR),
            _ => None,
        }
    }
}

impl Glue<'_> {
    /// Builds `source` as a register of type `ty`, or without one as the operand itself. `result` is the type of index 0.
    pub fn source(&mut self, source: &Source, ty: Option<Type>, result: Type) -> Operand {
        let function = &mut *self.builder.function;
        match (source, ty) {
            (&Source::Imm(value), _) => Operand::Imm(value),
            (&Source::Predicate(predicate), _) => predicate.into(),
            (Source::ShuffleMask(mask), _) => function.make_shuffle_mask(mask),
            (_, Some(ty)) => self.register(source, ty).into(),
            (Source::Int(value), None) => function.make_int(value),
            (&Source::Float(bits), None) => float(function, result, bits),
            (_, None) => function.stack.push(StackObject::new(4, 4)).into(),
        }
    }

    fn register(&mut self, source: &Source, ty: Type) -> Reg {
        match *source {
            Source::Opaque => self.opaque(ty),
            Source::Poison => self.poison(ty),
            Source::Int(ref value) => self.integers(ty, value, 0),
            Source::Rising(ref value) => self.integers(ty, value, 1),
            Source::Float(bits) => {
                let value = float(self.builder.function, ty, bits);
                self.lanes(ty, |glue, _| glue.define(G_FCONSTANT, ty.element(), &[value]))
            }
            Source::With(G_SEXT_INREG, ref bits) => {
                let input = self.input(ty);
                self.define(G_SEXT_INREG, ty, &[input.into(), Operand::Imm(bits.low_u64() as i64)])
            }
            Source::With(opcode, ref value) => {
                let sources = [self.input(ty), self.integers(ty, value, 0)];
                self.builder.value(opcode, ty, &sources)
            }
            Source::Extended(opcode, bits) => {
                let narrow = self.input(ty.resized(bits));
                self.builder.value(opcode, ty, &[narrow])
            }
            Source::Through(G_LOAD, _) => self.loaded(ty),
            Source::Through(opcode, flags) => {
                let count = opcode.signature().num_operands() - 1;
                let input = self.input(ty);
                let inst = self.builder.inst(opcode, &[ty.into()], &vec![input.into(); count]);
                self.builder.function.set_flags(inst, flags);
                self.builder.function.reg(inst, 0)
            }
            Source::Stack => {
                let object = self.source(source, None, ty);
                self.define(G_FRAME_INDEX, ty, &[object])
            }
            _ => self.input(ty),
        }
    }

    /// The `PHI` of machine code is not legalized, and so stays between the input and its user.
    fn opaque(&mut self, ty: Type) -> Reg {
        let input = self.input(ty);
        let builder = &mut self.builder;
        let (above, below) = (builder.function.block_at(builder.position), builder.function.add_block());
        builder.function.block_mut(above).successors = vec![(below, None)];
        builder.function.header.set("tracksRegLiveness", "true");
        builder.position = Position::End(below);
        self.define(PHI, ty, &[input.into(), above.into()])
    }

    /// Each lane comes from a shift of a word, which is poison if the amount is too large.
    fn poison(&mut self, ty: Type) -> Reg {
        let word = Type::scalar(Some(self.word_bits()).filter(|&bits| bits <= 64).unwrap_or(32));
        let (opcode, from) = match ty {
            _ if ty.is_vector() => return self.lanes(ty, |glue, _| glue.poison(ty.element())),
            _ if ty.is_pointer() => (G_INTTOPTR, ty.as_scalar()),
            _ if ty.has_float_kind() => (G_BITCAST, ty.with_kind(ScalarKind::Integer)),
            _ if ty.bits() < word.bits() => (G_TRUNC, word),
            _ if ty.bits() > word.bits() => (G_SEXT, word),
            _ => {
                let sources = [self.input(ty), self.input(ty)];
                return self.builder.value(G_SHL, ty, &sources);
            }
        };
        let source = self.poison(from);
        self.builder.value(opcode, ty, &[source])
    }

    fn integers(&mut self, ty: Type, first: &ApInt, step: u32) -> Reg {
        self.lanes(ty, |glue, lane| {
            let value =
                glue.builder.function.make_int(&(first + &ApInt::new(first.width(), (step * lane).into())));
            glue.define(G_CONSTANT, ty.element(), &[value])
        })
    }

    fn lanes(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u32) -> Reg) -> Reg {
        let lanes = Vec::from_iter((0..ty.lanes()).map(|index| lane(self, index)));
        if ty.is_vector() { self.builder.value(G_BUILD_VECTOR, ty, &lanes) } else { lanes[0] }
    }

    fn define(&mut self, opcode: Opcode, ty: Type, sources: &[Operand]) -> Reg {
        let inst = self.builder.inst(opcode, &[ty.into()], sources);
        self.builder.function.reg(inst, 0)
    }
}

fn float(function: &mut Function, ty: Type, bits: u64) -> Operand {
    match (ty.element_bits(), f64::from_bits(bits)) {
        (128, value) => function.make_wide_float(WideFormat::Quad, WideFormat::quad_of_f64(value)),
        (_, value) => Float::from_f64(ty.float_format().unwrap_or(FloatFormat::Double), value).into(),
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::Input => f.write_str("a register"),
            Source::Opaque => f.write_str("a PHI"),
            Source::Poison => f.write_str("poison"),
            Source::Int(value) => write!(f, "{value}"),
            Source::Rising(value) => write!(f, "{value} and up"),
            &Source::Float(bits) => write!(f, "{}", f64::from_bits(bits)),
            Source::With(opcode, value) => write!(f, "{opcode} by {value}"),
            Source::Extended(opcode, bits) => write!(f, "{opcode} of {bits} bits"),
            Source::Through(opcode, flags) => {
                flags.keywords().try_for_each(|flag| write!(f, "{flag} "))?;
                write!(f, "{opcode}")
            }
            Source::Imm(value) => write!(f, "{value}"),
            Source::Predicate(predicate) => write!(f, "{predicate}"),
            Source::ShuffleMask(mask) => {
                let lane = |lane: &Option<u32>| lane.map_or("undef".to_owned(), |it| it.to_string());
                write!(f, "mask {}", Vec::from_iter(mask.iter().map(lane)).join(" "))
            }
            Source::Stack => f.write_str("a stack object"),
        }
    }
}
