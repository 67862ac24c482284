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
use crate::resolved::{Code, Expr, Target};
use crate::syntax::{Binary, List, NodeId};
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
    /// The table's expressions.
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
        match self.leaf(id, frame) {
            Ok(value) => Ok(value.clone()),
            Err(expr) => self.descend(id, expr, frame),
        }
    }

    /// The value of a constant or a local name, which needs no copy; or else the expression.
    #[inline(always)]
    fn leaf<'v>(&self, id: NodeId, frame: &'v [Value]) -> std::result::Result<&'v Value, &'a Expr>
    where
        'a: 'v,
    {
        match &self.code[id].expr {
            Expr::Constant(value) => Ok(value),
            &Expr::Local(slot) => Ok(frame.get(slot as usize).unwrap_or(&Value::Nothing)),
            expr => Err(expr),
        }
    }

    /// Evaluates an expression, and lends its value to `then`.
    #[inline(always)]
    fn with_value<T>(
        &mut self,
        id: NodeId,
        frame: &[Value],
        then: impl FnOnce(&mut Self, &Value) -> Result<T>,
    ) -> Result<T> {
        let computed;
        let value = match self.leaf(id, frame) {
            Ok(value) => value,
            Err(expr) => {
                computed = self.descend(id, expr, frame)?;
                &computed
            }
        };
        then(self, value)
    }

    /// Kept out of line, so that a leaf costs no call.
    #[inline(never)]
    fn descend(&mut self, id: NodeId, expr: &Expr, frame: &[Value]) -> Result<Value> {
        self.nested(1, |this| this.compound(expr, frame)).map_err(|error| self.locate(id, error))
    }

    /// Evaluates an expression, and converts its value.
    #[inline(always)]
    pub fn eval_as<T>(
        &mut self,
        id: NodeId,
        frame: &[Value],
        convert: impl FnOnce(&mut Self, &Value) -> Result<T>,
    ) -> Result<T> {
        self.with_value(
            id,
            frame,
            #[inline(always)]
            |this, value| convert(this, value).map_err(|error| this.locate(id, error)),
        )
    }

    #[inline(always)]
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

    /// Runs `work` some levels deeper, within the limits.
    #[inline]
    pub fn nested<T>(&mut self, levels: u32, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth >= limits::CALL_DEPTH {
            return Err(past_limit("calls nest deeper", limits::CALL_DEPTH, "levels"));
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
            return Err(past_limit("evaluation takes more", limits::EVALUATION_STEPS, "steps"));
        }
        Ok(())
    }

    #[cold]
    fn locate(&self, id: NodeId, error: Diagnostic) -> Diagnostic {
        self.table.program.sources.locate(self.code[id].span, error)
    }

    /// The common kinds of expression. The others would slow every call down with their stack frames.
    #[inline(always)]
    fn compound(&mut self, expr: &Expr, frame: &[Value]) -> Result<Value> {
        match *expr {
            Expr::Call(_, arguments, Target::Let(id)) => self.call(id, arguments, frame),
            Expr::Call(_, arguments, Target::Builtin(builtin)) => self.builtin(builtin, arguments, frame),
            Expr::Binary(operator, left, right) => self.binary(operator, left, right, frame),
            Expr::If(condition, then, otherwise) => {
                let arm = if self.condition(condition, frame)? { then } else { otherwise };
                self.eval(arm, frame)
            }
            _ => self.uncommon(expr, frame),
        }
    }

    #[inline(never)]
    fn uncommon(&mut self, expr: &Expr, frame: &[Value]) -> Result<Value> {
        match *expr {
            Expr::Pointer(space) => Ok(self.table.dialect().pointer(space).into()),
            Expr::Vector(lanes, element) => {
                let lanes = self.eval(lanes, frame)?.int()?;
                vector(lanes, self.eval_as(element, frame, |this, value| this.ty(value))?).map(Value::Type)
            }
            Expr::Physical(name) => Ok(Value::Reg(self.host()?.function().physical_reg(name))),
            Expr::Has(feature) => Ok(self.table.enabled.contains(&feature).into()),
            Expr::Flag(flags) => Ok(self.host()?.flags().contains(flags).into()),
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
            Expr::Tuple(members) => self.collection(members, frame, false),
            Expr::Set(members) => self.collection(members, frame, true),
            _ => unreachable!("`eval` and `compound` deal with the rest"),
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

    #[inline(never)]
    fn call(&mut self, id: u32, arguments: List, frame: &[Value]) -> Result<Value> {
        let definition = &self.table.program.lets[id as usize];
        let apply = |this: &mut Self, frame: &[Value]| this.eval(definition.body, frame);
        match self.code[arguments] {
            _ if definition.parameters == 0 => {}
            [only] => {
                return self.with_value(only, frame, |this, value| apply(this, std::slice::from_ref(value)));
            }
            _ => return self.eval_all(arguments, frame).and_then(|frame| apply(self, &frame)),
        }
        if let Some(value) = definition.constant.get() {
            return Ok(value.clone());
        }
        let looked = std::mem::replace(&mut self.looked, false);
        let value = apply(self, &[])?;
        if !self.looked {
            definition.constant.get_or_init(|| value.clone());
        }
        self.looked |= looked;
        Ok(value)
    }

    #[inline(always)]
    fn builtin(&mut self, builtin: &Builtin, arguments: List, frame: &[Value]) -> Result<Value> {
        match (&self.code[arguments], builtin.parameters.kinds) {
            ([], _) => (builtin.run)(self, Arguments(&[])),
            (&[only], [Kind::Type, ..]) => {
                let ty = self.eval_as(only, frame, |this, value| this.ty(value))?;
                (builtin.run)(self, Arguments(&[ty.into()]))
            }
            _ => self.any_builtin(builtin, arguments, frame),
        }
    }

    #[inline(never)]
    fn any_builtin(&mut self, builtin: &Builtin, arguments: List, frame: &[Value]) -> Result<Value> {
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
            Kind::Type => this.ty(value).map(Value::Type),
            Kind::Bool => value.bool().map(Value::Bool),
            Kind::Int => value.int().map(Value::Int),
            Kind::Index => {
                let index = value.int()?;
                Ok(Value::Mutation(index as u8, this.type_at(index)?))
            }
            Kind::Opcode | Kind::Mutation if value.kind() != kind => Err(value.mismatch(kind.name())),
            _ => Ok(value.clone()),
        })
    }

    #[inline(always)]
    pub fn operands(&mut self, list: List, frame: &[Value]) -> Result<SmallVec<[Operand; 4]>> {
        let mut operands = SmallVec::new();
        for &id in &self.code[list] {
            operands.push(self.eval_as(id, frame, |_, value| value.operand())?);
        }
        Ok(operands)
    }

    #[inline(always)]
    fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId, frame: &[Value]) -> Result<Value> {
        if let Binary::And | Binary::Or = operator {
            let decisive = operator == Binary::Or;
            let is_decided = self.condition(left, frame)? == decisive;
            return Ok(if is_decided { decisive } else { self.condition(right, frame)? }.into());
        }
        self.with_value(
            left,
            frame,
            #[inline(always)]
            |this, left| {
                this.with_value(
                    right,
                    frame,
                    #[inline(always)]
                    |this, right| this.operate(operator, left, right),
                )
            },
        )
    }

    #[inline(never)]
    fn operate(&mut self, operator: Binary, left: &Value, right: &Value) -> Result<Value> {
        use Binary::*;
        Ok(Value::Bool(match operator {
            Equal => self.equal(left, right)?,
            NotEqual => !self.equal(left, right)?,
            In => self.contains(right, left)?,
            Less | LessEqual | Greater | GreaterEqual => operators::compare(operator, left, right)?,
            _ => return operators::arithmetic(operator, left.clone(), right.clone()),
        }))
    }

    #[inline(always)]
    fn equal(&mut self, left: &Value, right: &Value) -> Result<bool> {
        match (left, right) {
            (Value::Type(left), Value::Type(right)) => Ok(left == right),
            (Value::Int(left), Value::Int(right)) => Ok(left == right),
            _ => self.equal_after_conversion(left, right),
        }
    }

    fn equal_after_conversion(&mut self, left: &Value, right: &Value) -> Result<bool> {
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

    /// That counts as a look at every type index, so that lint reports only this fault.
    #[cold]
    fn no_type_index(&mut self, index: i128) -> Diagnostic {
        self.query().map_or_else(
            |error| error,
            |query| Diagnostic::new(format!("{} has no type index {index}", query.opcode)),
        )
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
        let memory = self.quietly_query()?.memory;
        Ok(memory.unwrap_or(MemDesc { ty: Type::NONE, align_bits: 0, ordering: Default::default() }))
    }

    /// The whole query, which counts as a look at every type index.
    fn query(&mut self) -> Result<Query> {
        self.indices = u8::MAX;
        self.quietly_query()
    }

    #[inline(never)]
    fn quietly_query(&mut self) -> Result<Query> {
        let opcode = self.opcode()?;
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

#[cold]
fn past_limit(what: &str, limit: u32, unit: &str) -> Diagnostic {
    Diagnostic::new(format!("{what} than the limit of {limit} {unit}"))
}
