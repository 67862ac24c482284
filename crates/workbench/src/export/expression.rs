//! Expressions.

use gisel_mir::{Opcode, Operand, Symbol, Type};
use gisel_rules::limits;
use gisel_rules::view::{Binary, Expression, Form};

use super::catalog::Conditions;
use super::code::{Binding, Code, Sort};
use super::collection::{Member, Value};
use super::{Exporter, Result, instruction, locate, operators, refusal};

/// How deeply expressions and the definitions in them may nest.
const DEPTH: u32 = 100;

/// What the names in an expression stand for.
#[derive(Clone, Default)]
pub struct Scope {
    pub locals: Vec<Option<Value>>,
    /// The opcode, where it is settled: in an `if` of a `rules` block.
    pub opcode: Option<Opcode>,
    /// Whether there is an instruction, and not only a query.
    pub is_template: bool,
    /// How many declarations are visible, if not all: in a top-level `if`.
    pub horizon: Option<usize>,
    /// The `let` that the expression belongs to, and which definition of it.
    pub definition: Option<(Symbol, usize)>,
}

impl Exporter<'_> {
    pub(super) fn value(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Value> {
        self.steps += 1;
        if self.depth >= DEPTH || self.steps > limits::EVALUATION_STEPS {
            let message = "cannot export a definition that is recursive, or this large";
            return Err(expression.place().error(message));
        }
        self.depth += 1;
        let value = self.translate(expression, scope).map_err(locate(expression.place()));
        self.depth -= 1;
        value
    }

    /// An expression that is no set or tuple.
    pub(super) fn code(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Code> {
        self.value(expression, scope)?.single().map_err(locate(expression.place()))
    }

    pub(super) fn condition(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Code> {
        self.code(expression, scope)?.condition().map_err(locate(expression.place()))
    }

    pub(super) fn ty(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Code> {
        type_of(self.code(expression, scope)?).map_err(locate(expression.place()))
    }

    pub(super) fn values(&mut self, expressions: &[Expression<'_>], scope: &Scope) -> Result<Vec<Value>> {
        expressions.iter().map(|&expression| self.value(expression, scope)).collect()
    }

    /// When a declaration under these top-level `if`s takes effect.
    pub(super) fn all_hold(&mut self, conditions: &Conditions<'_>) -> Result<Code> {
        conditions.iter().try_fold(Code::bool(true), |all, &(condition, holds, order)| {
            let code = self.condition(condition, &Scope { horizon: Some(order), ..Scope::default() })?;
            Ok(all.and(if holds { code } else { code.not() }))
        })
    }

    pub(super) fn opcode(&mut self, opcode: Opcode) -> Code {
        let name = self.table.dialect().spelling().name(opcode).to_owned();
        // The headers that LLVM installs have no numbers for a target's own opcodes.
        let code = match Opcode::builtin(opcode.name()) {
            Some(_) => Code::atom(Sort::Opcode, name),
            None => self.names.constant(Sort::Opcode, name.clone(), &format!("opcodeNamed(ST, \"{name}\")")),
        };
        Code { constant: Some(opcode.index() as i128), ..code }
    }

    /// The opcode that `code` stands for, if it is the same everywhere.
    pub(super) fn settled_opcode(&self, code: &Code) -> Option<Opcode> {
        self.table.dialect().opcodes().into_iter().find(|it| code.constant == Some(it.index() as i128))
    }

    fn named_type(&mut self, ty: Type) -> Code {
        self.names.ty(self.table.dialect().spelling().ty(ty))
    }

    fn translate(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Value> {
        Ok(Value::One(match expression.form() {
            Form::Bool(value) => Code::bool(value),
            Form::Int(value @ ..=0x7fff_ffff) if expression.text().starts_with("0x") => {
                Code { text: format!("{value:#x}"), ..Code::int(value) }
            }
            Form::Int(value) => Code::int(value),
            Form::Float(value) => Code::atom(Sort::Float, float(value)),
            Form::Type(ty) => self.named_type(ty),
            Form::Opcode(opcode) => self.opcode(opcode),
            Form::Operand(Operand::Predicate(predicate)) => {
                let family = if predicate.is_float() { "FCMP" } else { "ICMP" };
                Code::atom(Sort::Predicate, format!("CmpInst::{family}_{}", predicate.name().to_uppercase()))
            }
            Form::Operand(Operand::Intrinsic(name)) => {
                let name = name.as_str().trim_start_matches("llvm.").replace(['.', '-'], "_");
                Code::atom(Sort::Intrinsic, format!("Intrinsic::{name}"))
            }
            Form::Vector(lanes, element) => match (lanes.form(), element.form()) {
                (Form::Int(lanes @ 1..=1024), Form::Type(ty)) => {
                    self.named_type(Type::vector(lanes as u32, ty))
                }
                _ => return self.call("vector".into(), &[lanes, element], scope),
            },
            Form::Local(slot) => {
                let value = scope.locals.get(slot).cloned().flatten();
                return value.ok_or_else(|| refusal("a name without a value"));
            }
            Form::Has(feature) if self.table.features().iter().any(|it| it.name == feature.as_str()) => {
                self.names.feature(feature.as_str())
            }
            Form::Flag(flags) if scope.is_template => instruction::flag_names(flags)
                .map(|flag| Code::atom(Sort::Bool, format!("MI.getFlag({flag})")))
                .fold(Code::bool(true), Code::and),
            Form::Call(name, arguments) => return self.call(name, &arguments, scope),
            Form::Inherited(arguments) => {
                let (name, place) = scope.definition.ok_or_else(|| refusal("`inherited` here"))?;
                let arguments = self.values(&arguments, scope)?;
                return self.apply(name, place, arguments, scope);
            }
            Form::Unary(operator, operand) => operators::unary(operator, self.code(operand, scope)?)?,
            Form::Binary(Binary::And, left, right) => {
                self.condition(left, scope)?.and(self.condition(right, scope)?)
            }
            Form::Binary(Binary::Or, left, right) => {
                self.condition(left, scope)?.or(self.condition(right, scope)?)
            }
            Form::Binary(operator, left, right) => {
                let (left, right) = (self.value(left, scope)?, self.value(right, scope)?);
                match operator {
                    Binary::Equal => left.equals(&right)?,
                    Binary::NotEqual => left.equals(&right)?.not(),
                    Binary::In => right.contains(&left)?,
                    _ => operators::binary(operator, left.single()?, right.single()?)?,
                }
            }
            Form::If(condition, then, otherwise) => {
                let condition = self.condition(condition, scope)?;
                return match condition.constant {
                    Some(value) => self.value(if value != 0 { then } else { otherwise }, scope),
                    None => Value::choose(condition, self.value(then, scope)?, self.value(otherwise, scope)?),
                };
            }
            Form::Tuple(members) => return self.values(&members, scope).map(Value::Tuple),
            Form::Set(members) => {
                let members: Vec<Member> =
                    self.values(&members, scope)?.iter().flat_map(Value::spliced).collect();
                self.steps = self.steps.saturating_add(members.len() as u32);
                return Ok(Value::Set(members));
            }
            _ => return Err(refusal(format!("`{}`", expression.text()))),
        }))
    }
}

/// The type that a type index or a register stands for.
pub fn type_of(code: Code) -> Result<Code> {
    let text = match code.sort {
        Sort::Type => return Ok(code),
        Sort::Int | Sort::Count => format!("Query.Types[{code}]"),
        Sort::Register => format!("MRI.getType({code})"),
        Sort::Result => format!("{}.getLLTTy(MRI)", code.within(Binding::Atom)),
        _ => return Err(refusal("this value as a type")),
    };
    Ok(Code::atom(Sort::Type, text))
}

fn float(value: f64) -> String {
    match value {
        f64::INFINITY => "std::numeric_limits<double>::infinity()".to_owned(),
        _ if value.is_nan() => "std::numeric_limits<double>::quiet_NaN()".to_owned(),
        _ => format!("{value:?}"),
    }
}
