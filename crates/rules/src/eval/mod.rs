//! Evaluates expressions. Every fault is a diagnostic, and the work is bounded.

mod builtins;
mod operators;
mod pattern;
mod value;

use gisel_mir::{Diagnostic, Opcode, Operand, Type};
use smallvec::SmallVec;

pub(crate) use builtins::{Arguments, Builtin, scalar, vector};
pub(crate) use operators::float;
pub(crate) use pattern::Pattern;
pub(crate) use value::{Kind, Parameters, Value};

use crate::audit::Audit;
use crate::syntax::{Binary, Code, Expr, List, NodeId, Target};
use crate::{Host, MemDesc, Query, Result, Table, limits};

pub(crate) type Values = SmallVec<[Value; 4]>;

/// What an expression is about.
pub(crate) enum Subject<'a> {
    /// Only the subtarget, as in a top-level `if`.
    Subtarget,
    /// One opcode, as in an `if` inside a `rules` block.
    Opcode(Opcode),
    Query(&'a Query),
    /// The instruction that a template replaces, and its operands.
    Instruction(&'a mut dyn Host, &'a [Operand]),
}

pub(crate) struct Evaluator<'a> {
    pub table: &'a Table,
    /// What ids refer to at present.
    pub code: &'a Code,
    /// The type indices that were looked at, as a bit each.
    pub indices: u8,
    pub audit: Audit,
    subject: Subject<'a>,
    /// Whether the subject was looked at. A `let` that does not look is a constant.
    looked: bool,
    steps: u32,
    depth: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(table: &'a Table, subject: Subject<'a>) -> Evaluator<'a> {
        let (code, audit) = (&table.program.code, Audit::default());
        Evaluator { table, code, indices: 0, audit, subject, looked: false, steps: 0, depth: 0 }
    }

    #[inline(always)]
    pub fn eval(&mut self, id: NodeId, frame: &[Value]) -> Result<Value> {
        match &self.code[id].expr {
            Expr::Constant(value) => Ok(value.clone()),
            &Expr::Local(slot) => Ok(frame.get(slot as usize).cloned().unwrap_or(Value::Nothing)),
            expr => self.descend(id, expr, frame),
        }
    }

    /// Kept out of line, so that a leaf costs no call.
    #[inline(never)]
    fn descend(&mut self, id: NodeId, expr: &Expr, frame: &[Value]) -> Result<Value> {
        self.nested(1, |this| this.compound(expr, frame)).map_err(|error| self.locate(id, error))
    }

    /// Evaluates an expression, and converts its value.
    #[inline]
    pub fn eval_as<T>(
        &mut self,
        id: NodeId,
        frame: &[Value],
        convert: impl FnOnce(&mut Self, Value) -> Result<T>,
    ) -> Result<T> {
        let value = self.eval(id, frame)?;
        convert(self, value).map_err(|error| self.locate(id, error))
    }

    pub fn condition(&mut self, id: NodeId, frame: &[Value]) -> Result<bool> {
        self.eval_as(id, frame, |_, value| value.bool())
    }

    pub fn eval_all(&mut self, list: List, frame: &[Value]) -> Result<Values> {
        let mut values = Values::new();
        for &id in &self.code[list] {
            values.push(self.eval(id, frame)?);
        }
        Ok(values)
    }

    /// Runs `work` on the expressions of `code`, or else on the table's.
    #[inline]
    pub fn within<T>(&mut self, code: Option<&'a Code>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.code, code.unwrap_or(&self.table.program.code));
        let result = work(self);
        self.code = outer;
        result
    }

    /// Runs `work` some levels deeper, within the limits.
    #[inline]
    pub fn nested<T>(&mut self, levels: u32, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth >= limits::CALL_DEPTH {
            return Err(Diagnostic::new(format!(
                "calls nest deeper than the limit of {} levels",
                limits::CALL_DEPTH
            )));
        }
        self.depth += levels;
        let result = work(self);
        self.depth -= levels;
        result
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps as u32);
        if self.steps > limits::EVALUATION_STEPS {
            let limit = limits::EVALUATION_STEPS;
            return Err(Diagnostic::new(format!("evaluation takes more than the limit of {limit} steps")));
        }
        Ok(())
    }

    #[cold]
    fn locate(&self, id: NodeId, error: Diagnostic) -> Diagnostic {
        self.table.program.locate(self.code[id].span, error)
    }

    fn compound(&mut self, expr: &Expr, frame: &[Value]) -> Result<Value> {
        match *expr {
            Expr::Constant(_) | Expr::Local(_) => unreachable!("`eval` deals with leaves"),
            Expr::Pointer(space) => Ok(self.table.dialect().pointer(space).into()),
            Expr::Vector(lanes, element) => {
                let lanes = self.eval(lanes, frame)?.int()?;
                vector(lanes, self.eval_as(element, frame, |this, value| this.ty(&value))?).map(Value::Type)
            }
            Expr::Physical(name) => Ok(Value::Reg(self.host()?.function().physical_reg(name))),
            Expr::Has(feature) => Ok(self.table.enabled.contains(&feature).into()),
            Expr::Flag(flags) => Ok(self.host()?.flags().contains(flags).into()),
            Expr::Call(_, arguments, Target::Let(id)) => self.call(id, arguments, frame),
            Expr::Call(_, arguments, Target::Builtin(builtin)) => self.builtin(builtin, arguments, frame),
            Expr::Call(_, _, Target::Opcode(opcode)) => Ok(opcode.into()),
            Expr::Call(_, _, Target::Predicate(index)) => {
                Ok((self.table.predicates[index as usize].1)(&self.query()?).into())
            }
            Expr::Call(name, arguments, Target::Fact) => {
                let operands = self.operands(arguments, frame)?;
                Ok(self.host()?.fact(name, &operands)?.map_or(Value::Nothing, Value::Int))
            }
            Expr::Call(name, _, Target::Unresolved) => Err(Diagnostic::new(format!("unknown name `{name}`"))),
            Expr::Inherited(id, arguments) => match self.table.program.lets[id as usize].previous {
                Some(previous) => self.call(previous, arguments, frame),
                None => Err(Diagnostic::new("there is nothing to inherit")),
            },
            Expr::Unary(operator, operand) => operators::unary(operator, self.eval(operand, frame)?),
            Expr::Binary(operator, left, right) => self.binary(operator, left, right, frame),
            Expr::If(condition, then, otherwise) => {
                let arm = if self.condition(condition, frame)? { then } else { otherwise };
                self.eval(arm, frame)
            }
            Expr::Tuple(members) => self.collection(members, frame, false),
            Expr::Set(members) => self.collection(members, frame, true),
        }
    }

    fn collection(&mut self, members: List, frame: &[Value], is_set: bool) -> Result<Value> {
        let (values, mut size) = (self.eval_all(members, frame)?, 0);
        for value in &values {
            size += value.size();
            if size > limits::VALUE_SIZE || value.depth() > 3 {
                let limit = limits::VALUE_SIZE;
                return Err(Diagnostic::new(format!(
                    "this exceeds the limit of {limit} members, nested 4 deep"
                )));
            }
        }
        self.spend(size)?;
        Ok(match is_set {
            true => Value::Set(values.iter().flat_map(Value::spliced).cloned().collect()),
            false => Value::Tuple(values.into_iter().collect()),
        })
    }

    fn call(&mut self, id: u32, arguments: List, frame: &[Value]) -> Result<Value> {
        let definition = &self.table.program.lets[id as usize];
        if definition.parameters > 0 {
            let frame = self.eval_all(arguments, frame)?;
            return self.within(None, |this| this.eval(definition.body, &frame));
        }
        if let Some(value) = definition.constant.get() {
            return Ok(value.clone());
        }
        let looked = std::mem::replace(&mut self.looked, false);
        let value = self.within(None, |this| this.eval(definition.body, &[]))?;
        if !self.looked {
            definition.constant.get_or_init(|| value.clone());
        }
        self.looked |= looked;
        Ok(value)
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: List, frame: &[Value]) -> Result<Value> {
        let mut values = Values::new();
        for (index, &id) in self.code[arguments].iter().enumerate() {
            let value = self.argument(id, frame, builtin.parameters.kind(index))?;
            if builtin.stops_at.is_some_and(|decisive| value == Value::Bool(decisive)) {
                return Ok(value);
            }
            values.push(value);
        }
        (builtin.run)(self, Arguments(&values))
    }

    /// Evaluates an expression for a parameter of the kind `kind`.
    #[inline]
    pub fn argument(&mut self, id: NodeId, frame: &[Value], kind: Kind) -> Result<Value> {
        self.eval_as(id, frame, |this, value| match kind {
            Kind::Type => this.ty(&value).map(Value::Type),
            Kind::Bool => value.bool().map(Value::Bool),
            Kind::Int => value.int().map(Value::Int),
            Kind::Index => {
                let index = value.int()?;
                Ok(Value::Mutation(index as u8, this.type_at(index)?))
            }
            Kind::Opcode | Kind::Mutation if value.kind() != kind => Err(value.mismatch(kind.name())),
            _ => Ok(value),
        })
    }

    pub fn operands(&mut self, list: List, frame: &[Value]) -> Result<SmallVec<[Operand; 4]>> {
        let mut operands = SmallVec::new();
        for &id in &self.code[list] {
            operands.push(self.eval_as(id, frame, |_, value| value.operand())?);
        }
        Ok(operands)
    }

    fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId, frame: &[Value]) -> Result<Value> {
        use Binary::*;
        if let And | Or = operator {
            let decided = self.condition(left, frame)? == (operator == Or);
            return Ok(if decided { operator == Or } else { self.condition(right, frame)? }.into());
        }
        let (left, right) = (self.eval(left, frame)?, self.eval(right, frame)?);
        Ok(Value::Bool(match operator {
            Equal => self.equal(&left, &right)?,
            NotEqual => !self.equal(&left, &right)?,
            In => self.contains(&right, &left)?,
            Less | LessEqual | Greater | GreaterEqual => operators::compare(operator, &left, &right)?,
            _ => return operators::arithmetic(operator, left, right),
        }))
    }

    fn equal(&mut self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match (left, right) {
            (Value::Nothing, _) | (_, Value::Nothing) => false,
            (&Value::Type(ty), other) | (other, &Value::Type(ty)) => self.ty(other)? == ty,
            (Value::Float(_), _) | (_, Value::Float(_)) => float(left)? == float(right)?,
            (Value::Int(_) | Value::Bool(_) | Value::Pattern(_), _) => left.int()? == right.int()?,
            (Value::Tuple(lefts), Value::Tuple(rights)) if lefts.len() == rights.len() => {
                for (left, right) in lefts.iter().zip(rights.iter()) {
                    if !self.contains(right, left)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ if left.kind() == right.kind() => left == right,
            _ => return Err(Diagnostic::new(format!("cannot compare {left} with {right}"))),
        })
    }

    /// Whether `value` is in `set`. A tuple lists members, unless `value` is to be compared with it.
    pub fn contains(&mut self, set: &Value, value: &Value) -> Result<bool> {
        let is_tuple = |value: &Value| matches!(value, Value::Tuple(_));
        let members = if is_tuple(value) && !set.members().iter().any(is_tuple) {
            set.spliced()
        } else {
            set.members()
        };
        self.spend(members.len())?;
        for member in members.iter().flat_map(Value::spliced) {
            if self.equal(value, member)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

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

    pub fn type_at(&mut self, index: i128) -> Result<Type> {
        let indices = self.indices;
        let Query { opcode, types, .. } = self.query()?;
        let ty = usize::try_from(index).ok().and_then(|index| types.get(index)).filter(|ty| ty.is_valid());
        let ty = *ty.ok_or_else(|| Diagnostic::new(format!("{opcode} has no type index {index}")))?;
        self.indices = indices | 1 << index;
        Ok(ty)
    }

    pub fn opcode(&mut self) -> Result<Opcode> {
        self.looked = true;
        match &self.subject {
            Subject::Subtarget => Err(Diagnostic::new("a top-level `if` may depend only on the subtarget")),
            Subject::Opcode(opcode) => Ok(*opcode),
            Subject::Query(query) => Ok(query.opcode),
            Subject::Instruction(host, _) => Ok(host.opcode()),
        }
    }

    /// A query without an access reads as one of no size and no alignment.
    pub fn memory(&mut self) -> Result<MemDesc> {
        let indices = self.indices;
        let memory = self.query()?.memory;
        self.indices = indices;
        Ok(memory.unwrap_or(MemDesc { ty: Type::NONE, align_bits: 0, ordering: Default::default() }))
    }

    /// The whole query, which counts as a look at every type index.
    fn query(&mut self) -> Result<Query> {
        let opcode = self.opcode()?;
        self.indices = u8::MAX;
        match &mut self.subject {
            Subject::Query(query) => Ok(**query),
            Subject::Instruction(host, operands) => {
                let memory = host.memory().as_ref().map(MemDesc::from);
                let register = |index| operands.get(opcode.signature().first_operand(index)?)?.as_reg();
                let types = std::array::from_fn(|index| {
                    register(index).map_or(Type::NONE, |reg| host.function().ty(reg))
                });
                Ok(Query { opcode, types, memory })
            }
            _ => Err(Diagnostic::new("an `if` block cannot depend on types; use a rule such as `legalIf`")),
        }
    }

    #[inline]
    pub fn host(&mut self) -> Result<&mut dyn Host> {
        self.looked = true;
        match &mut self.subject {
            Subject::Instruction(host, _) => Ok(*host),
            _ => Err(Diagnostic::new("only a template can look at the instruction")),
        }
    }
}
