//! What an expression can learn about the query or the instruction.

use gisel_mir::{Diagnostic, Function, Inst, Opcode, Operand, Type};

use super::{Evaluator, Host};
use crate::expr::{Kind, Value};
use crate::{MemDesc, Query, Result};

/// What an expression is about.
pub(crate) enum Subject<'a> {
    /// Only the subtarget, as in a top-level `if`.
    Subtarget,
    /// One opcode, as in an `if` inside a `rules` block.
    Opcode(Opcode),
    Query(&'a Query),
    /// The instruction that a template replaces, and its operands.
    Instruction(&'a mut dyn Host, Inst, &'a [Operand]),
}

impl Evaluator<'_> {
    /// The type that a value stands for.
    #[inline]
    pub fn ty(&mut self, value: &Value) -> Result<Type> {
        match *value {
            Value::Type(ty) => Ok(ty),
            Value::Reg(reg) => Ok(self.host()?.function().ty(reg)),
            Value::Int(index) => self.type_at(index),
            _ => Err(value.mismatch(Kind::Type.name())),
        }
    }

    #[inline]
    pub fn type_at(&mut self, index: i128) -> Result<Type> {
        let place = usize::try_from(index).unwrap_or(usize::MAX);
        let ty = match self.subject {
            Subject::Query(query) => query.types.get(place).copied(),
            _ => self.quietly_query()?.types.get(place).copied(),
        };
        let Some(ty) = ty.filter(|ty| ty.is_valid()) else { return Err(self.no_type_index(index)) };
        self.looked = true;
        self.indices |= 1 << place;
        Ok(ty)
    }

    /// This marks every type index as looked at, so that lint does not also report an unchecked one.
    #[cold]
    fn no_type_index(&mut self, index: i128) -> Diagnostic {
        self.query().map_or_else(
            |error| error,
            |query| Diagnostic::new(format!("{} has no type index {index}", query.opcode)),
        )
    }

    pub fn opcode(&mut self) -> Result<Opcode> {
        self.looked = true;
        match &mut self.subject {
            Subject::Subtarget => Err(Diagnostic::new("a top-level `if` may depend only on the subtarget")),
            Subject::Opcode(opcode) => Ok(*opcode),
            Subject::Query(query) => Ok(query.opcode),
            Subject::Instruction(host, inst, _) => Ok(host.function().opcode(*inst)),
        }
    }

    /// A query without an access reads as one of no size and no alignment.
    pub fn memory(&mut self) -> Result<MemDesc> {
        let memory = self.quietly_query()?.memory;
        Ok(memory.unwrap_or(MemDesc { ty: Type::NONE, align_bits: 0, ordering: Default::default() }))
    }

    /// The whole query, which counts as a look at every type index.
    pub(super) fn query(&mut self) -> Result<Query> {
        self.indices = u8::MAX;
        self.quietly_query()
    }

    #[inline(never)]
    fn quietly_query(&mut self) -> Result<Query> {
        let opcode = self.opcode()?;
        match &mut self.subject {
            Subject::Query(query) => Ok(**query),
            Subject::Instruction(host, inst, operands) => {
                let function = host.function();
                let memory = function.memory(*inst).first().map(MemDesc::from);
                let register = |index| operands.get(opcode.signature().first_operand(index)?)?.as_reg();
                let types =
                    std::array::from_fn(|index| register(index).map_or(Type::NONE, |reg| function.ty(reg)));
                Ok(Query { opcode, types, memory })
            }
            _ => Err(Diagnostic::new("an `if` block cannot depend on types; use a rule such as `legalIf`")),
        }
    }

    #[inline]
    pub fn host(&mut self) -> Result<&mut dyn Host> {
        Ok(self.instruction()?.0)
    }

    /// Something about the instruction that a template replaces.
    #[inline]
    pub fn of_instruction<T>(&mut self, read: impl FnOnce(&Function, Inst) -> T) -> Result<T> {
        self.instruction().map(|(host, inst)| read(host.function(), inst))
    }

    #[inline]
    fn instruction(&mut self) -> Result<(&mut dyn Host, Inst)> {
        self.looked = true;
        match &mut self.subject {
            Subject::Instruction(host, inst, _) => Ok((*host, *inst)),
            _ => Err(Diagnostic::new("only a template can look at the instruction")),
        }
    }
}
