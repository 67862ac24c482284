//! Evaluates expressions. Every fault is a diagnostic, and the work is bounded.

mod audit;
mod builtins;
mod compare;
mod expand;
mod forms;
mod operators;
mod pattern;
mod subject;

use gisel_mir::{Diagnostic, Operand};
use smallvec::SmallVec;

pub use builtins::Function;
pub(crate) use builtins::{Arguments, Builtin, resized, scalar, vector};
pub(crate) use expand::check_counts;
pub use expand::{Expanded, Host, Template};
pub(crate) use forms::RuleForm;
pub(crate) use subject::Subject;

use self::audit::Audit;
use crate::expr::{Binary, Code, Expr, Kind, List, NodeId, Target, Value};
use crate::{Branch, BranchKind, Remark, Result, Table, limits};

pub(crate) type Values = SmallVec<[Value; 4]>;

pub(crate) struct Evaluator<'a> {
    pub table: &'a Table,
    /// The table's expressions.
    pub code: &'a Code,
    /// The type indices that were looked at, as a bit each.
    pub indices: u8,
    /// What it has done so far, if anyone wants to know.
    pub remarks: Option<Vec<Remark>>,
    audit: Audit,
    subject: Subject<'a>,
    /// Whether the subject was looked at. A `let` that does not look is a constant.
    looked: bool,
    steps: u32,
    depth: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(table: &'a Table, subject: Subject<'a>) -> Evaluator<'a> {
        let (code, audit) = (&table.code, Audit::default());
        Evaluator {
            table,
            code,
            indices: 0,
            remarks: None,
            audit,
            subject,
            looked: false,
            steps: 0,
            depth: 0,
        }
    }

    #[inline]
    fn remark(&mut self, remark: impl FnOnce() -> Remark) {
        if let Some(remarks) = &mut self.remarks {
            std::hint::cold_path();
            remarks.push(remark());
        }
    }

    #[inline]
    pub fn eval(&mut self, id: NodeId, frame: &[Value]) -> Result<Value> {
        match self.leaf(id, frame) {
            Ok(value) => Ok(value.clone()),
            Err(expr) => self.descend(id, expr, frame),
        }
    }

    /// The value of a constant or a local name, which needs no copy; or else the expression.
    #[inline]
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
    #[inline]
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
    #[inline]
    pub fn eval_as<T>(
        &mut self,
        id: NodeId,
        frame: &[Value],
        convert: impl FnOnce(&mut Self, &Value) -> Result<T>,
    ) -> Result<T> {
        self.with_value(id, frame, |this, value| convert(this, value).map_err(|error| this.locate(id, error)))
    }

    #[inline]
    pub fn condition(&mut self, id: NodeId, frame: &[Value]) -> Result<bool> {
        self.eval_as(id, frame, |_, value| value.bool()).inspect(|&it| self.remark(|| Remark::Decided(it)))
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
        self.table.sources.locate(self.code[id].span, error)
    }

    /// The common kinds of expression. The others would slow every call down with their stack frames.
    #[inline]
    fn compound(&mut self, expr: &Expr, frame: &[Value]) -> Result<Value> {
        match *expr {
            Expr::Call(_, arguments, Target::Let(id)) => self.call(id, arguments, frame),
            Expr::Call(_, arguments, Target::Builtin(builtin)) => {
                self.builtin(builtin.get(), arguments, frame)
            }
            Expr::Binary(operator, left, right) => self.binary(operator, left, right, frame),
            Expr::If(condition, then, otherwise) => {
                let arm = if self.condition(condition, frame)? { then } else { otherwise };
                let code = self.code;
                self.remark(|| Remark::Took(Branch { span: code[arm].span, kind: BranchKind::Arm }));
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
            Expr::Flag(flags) => {
                self.remark(|| Remark::AskedFlags(flags));
                Ok(self.of_instruction(gisel_mir::Function::flags)?.contains(flags).into())
            }
            Expr::Call(_, _, Target::Opcode(opcode)) => Ok(opcode.into()),
            Expr::Call(_, _, Target::Predicate(index)) => {
                Ok((self.table.predicates[index as usize].1)(&self.query()?).into())
            }
            Expr::Call(name, arguments, Target::Fact) => {
                let operands = self.operands(arguments, frame)?;
                let value = self.host()?.fact(name, &operands)?;
                let has_register = || operands.iter().any(|operand| operand.as_reg().is_some());
                self.remark(|| Remark::AskedFact { name, has_register: has_register(), value });
                Ok(value.map_or(Value::Nothing, Value::Int))
            }
            Expr::Call(name, _, Target::Unresolved) => Err(Diagnostic::new(format!("unknown name `{name}`"))),
            Expr::Inherited(id, arguments) => match self.table.lets[id as usize].previous {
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
        let definition = &self.table.lets[id as usize];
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

    #[inline]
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

    #[inline]
    pub fn operands(&mut self, list: List, frame: &[Value]) -> Result<SmallVec<[Operand; 4]>> {
        let mut operands = SmallVec::new();
        for &id in &self.code[list] {
            operands.push(self.eval_as(id, frame, |_, value| value.operand())?);
        }
        Ok(operands)
    }

    #[inline]
    fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId, frame: &[Value]) -> Result<Value> {
        if let Binary::And | Binary::Or = operator {
            let decisive = operator == Binary::Or;
            let is_decided = self.condition(left, frame)? == decisive;
            return Ok(if is_decided { decisive } else { self.condition(right, frame)? }.into());
        }
        self.with_value(left, frame, |this, left| {
            this.with_value(right, frame, |this, right| this.operate(operator, left, right))
        })
    }
}

#[cold]
fn past_limit(what: &str, limit: u32, unit: &str) -> Diagnostic {
    Diagnostic::new(format!("{what} than the limit of {limit} {unit}"))
}
