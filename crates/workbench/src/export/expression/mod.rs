//! Expressions.

mod definition;
mod facts;
mod functions;
mod subtarget;

pub use functions::access_size_and_align;
use gisel_legalizer::Hooks;
use gisel_mir::{Flags, Opcode, Operand, Symbol, Type, parse_type};
use gisel_rules::limits;
use gisel_rules::view::{Binary, Expression, Form, Function};
use gisel_simulator::BackEnd;
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Conditions};
use super::cpp::code::{Code, Sort};
use super::cpp::collection::Value;
use super::cpp::unit::Unit;
use super::cpp::{names, operators};
use super::error::{Result, locate, refusal};

/// How deeply expressions, with the definitions and templates that they use, may nest.
const DEPTH: u32 = 150;
/// How long the C++ of one expression may be.
const BYTES: usize = 1 << 20;

/// Each flag by its keyword in MIR, and its name in C++.
#[rustfmt::skip]
const FLAGS: &[(&str, &str)] = &[
    ("frame-setup", "FrameSetup"), ("frame-destroy", "FrameDestroy"), ("nnan", "FmNoNans"), ("ninf", "FmNoInfs"),
    ("nsz", "FmNsz"), ("arcp", "FmArcp"), ("contract", "FmContract"), ("afn", "FmAfn"), ("reassoc", "FmReassoc"),
    ("nuw", "NoUWrap"), ("nsw", "NoSWrap"), ("exact", "IsExact"), ("nofpexcept", "NoFPExcept"), ("nomerge", "NoMerge"),
    ("unpredictable", "Unpredictable"), ("noconvergent", "NoConvergent"), ("nneg", "NonNeg"), ("disjoint", "Disjoint"),
    ("nusw", "NoUSWrap"), ("samesign", "SameSign"), ("inbounds", "InBounds"),
];

/// Translates expressions, and collects the functions that they call.
pub struct Expressions<'a> {
    pub catalog: &'a Catalog<'a>,
    pub hooks: &'a Hooks,
    /// The back end whose own names the code may use. A plugin has none.
    pub back_end: Option<BackEnd>,
    pub unit: Unit,
    lets: FxHashMap<definition::Instance, Option<definition::Function>>,
    /// How deeply the present expression nests, and how much of it has been translated.
    depth: u32,
    steps: u32,
}

/// What an expression can ask about.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Subject {
    #[default]
    Query,
    /// A query that always has a memory access.
    Access,
    Instruction,
}

/// What the names in an expression stand for.
#[derive(Clone, Default)]
pub struct Scope {
    pub locals: Vec<Option<Value>>,
    pub subject: Subject,
    /// The opcode, where it is settled: in an `if` of a `rules` block.
    pub opcode: Option<Opcode>,
    /// How many declarations are visible, if not all: in a top-level `if`.
    pub horizon: Option<usize>,
    /// The `let` that the expression belongs to, and which definition of it.
    pub definition: Option<(Symbol, usize)>,
}

pub fn flag_names(flags: Flags) -> impl Iterator<Item = String> {
    let is_set = move |it: &&(&str, &str)| flags.keywords().any(|keyword| keyword == it.0);
    FLAGS.iter().filter(is_set).map(|it| format!("MachineInstr::{}", it.1))
}

impl<'a> Expressions<'a> {
    pub fn new(
        catalog: &'a Catalog<'a>,
        hooks: &'a Hooks,
        back_end: Option<BackEnd>,
        support: &str,
    ) -> Expressions<'a> {
        Expressions {
            catalog,
            hooks,
            back_end,
            unit: Unit::with_support(support, catalog.has_varying_pointers),
            lets: FxHashMap::default(),
            depth: 0,
            steps: 0,
        }
    }

    /// Whether scalars have kinds in this release.
    pub fn has_kinds(&self) -> bool {
        self.catalog.table.dialect().spelling().typed_scalars
    }

    pub fn value(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Value> {
        let too_large =
            || expression.place().error("cannot export a definition that is recursive, or this large");
        self.steps = if self.depth == 0 { 0 } else { self.steps.saturating_add(1) };
        if self.depth >= DEPTH || self.steps > limits::EVALUATION_STEPS {
            return Err(too_large());
        }
        self.depth += 1;
        let value = self.translate(expression, scope).map_err(locate(expression.place()));
        self.depth -= 1;
        self.unit.locate(locate(expression.place()));
        value.and_then(|value| if value.size() > BYTES { Err(too_large()) } else { Ok(value) })
    }

    /// An expression that is no set or tuple.
    pub fn code(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Code> {
        self.value(expression, scope)?.single().map_err(locate(expression.place()))
    }

    pub fn condition(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Code> {
        self.code(expression, scope)?.condition().map_err(locate(expression.place()))
    }

    pub fn values(&mut self, expressions: &[Expression<'_>], scope: &Scope) -> Result<Vec<Value>> {
        expressions.iter().map(|&expression| self.value(expression, scope)).collect()
    }

    /// When a declaration under these top-level `if`s takes effect.
    pub fn all_hold(&mut self, conditions: &Conditions<'_>) -> Result<Code> {
        conditions.iter().try_fold(Code::bool(true), |all, &(condition, holds, order)| {
            let code = self.condition(condition, &Scope { horizon: Some(order), ..Scope::default() })?;
            Ok(all.and(if holds { code } else { code.not() }))
        })
    }

    /// The value of a global name for `arguments`.
    pub fn call(&mut self, name: Symbol, arguments: Vec<Value>, scope: &Scope) -> Result<Value> {
        if let definitions @ 1.. = self.definitions(name, arguments.len(), scope) {
            return self.apply(name, definitions, arguments, scope);
        }
        let (name, dialect) = (name.as_str(), self.catalog.table.dialect());
        Ok(Value::from(if let Some(opcode) = dialect.opcode(name) {
            self.opcode(opcode)
        } else if let Some((function, kinds)) = Function::called(name, arguments.len()) {
            self.built_in(function, name, &kinds, &arguments, scope)?
        } else if let (Ok(ty), []) = (parse_type(name, dialect), &arguments[..]) {
            self.named_type(ty)
        } else {
            self.fact(name, arguments, scope)?
        }))
    }

    fn named_type(&mut self, ty: Type) -> Code {
        self.unit.ty(self.catalog.table.dialect().spelling().ty(ty))
    }

    fn translate(&mut self, expression: Expression<'_>, scope: &Scope) -> Result<Value> {
        Ok(Value::from(match expression.form() {
            Form::Bool(value) => Code::bool(value),
            Form::Int(value @ 0..=0x7fff_ffff) => {
                let is_hex = expression.text().starts_with("0x");
                Code {
                    text: if is_hex { format!("{value:#x}") } else { value.to_string() },
                    ..Code::int(value)
                }
            }
            Form::Int(value) => Code::int(value),
            Form::Float(value) => Code::atom(Sort::Float, float(value, expression.text())),
            Form::Type(ty) => self.named_type(ty),
            Form::Opcode(opcode) => self.opcode(opcode),
            Form::Operand(Operand::Predicate(predicate)) => {
                let family = if predicate.is_float() { "FCMP" } else { "ICMP" };
                Code::atom(Sort::Predicate, format!("CmpInst::{family}_{}", predicate.name().to_uppercase()))
            }
            Form::Operand(Operand::Intrinsic(name)) => {
                Code::atom(Sort::Intrinsic, names::intrinsic(name.as_str()))
            }
            Form::Vector(lanes, element) => {
                let arguments = self.values(&[lanes, element], scope)?;
                let (function, kinds) = Function::called("vector", 2).expect("it is built in");
                self.built_in(function, "vector", &kinds, &arguments, scope)?
            }
            Form::Local(slot) => {
                let value = scope.locals.get(slot).cloned().flatten();
                return value.ok_or_else(|| refusal("a name without a value"));
            }
            Form::Physical(name) => self.register(name.as_str()),
            Form::Has(feature) => self.feature(feature.as_str())?,
            Form::Flag(flags) if scope.subject == Subject::Instruction => {
                Code::all(flag_names(flags).map(|flag| Code::atom(Sort::Bool, format!("MI.getFlag({flag})"))))
            }
            Form::Call(name, arguments) => {
                let arguments = self.values(&arguments, scope)?;
                return self.call(name, arguments, scope);
            }
            Form::Inherited(arguments) => {
                let (name, place) = scope.definition.ok_or_else(|| refusal("`inherited` here"))?;
                let arguments = self.values(&arguments, scope)?;
                return self.apply(name, place, arguments, scope);
            }
            Form::Unary(operator, operand) => operators::unary(operator, self.code(operand, scope)?)?,
            Form::Binary(operator @ (Binary::And | Binary::Or), left, right) => {
                let left = self.condition(left, scope)?;
                match operator == Binary::Or {
                    decisive if left.truth() == Some(decisive) => left,
                    true => Code::any([left, self.condition(right, scope)?]),
                    false => left.and(self.condition(right, scope)?),
                }
            }
            Form::Binary(operator, left, right) => {
                let (left, right) = (self.value(left, scope)?, self.value(right, scope)?);
                match operator {
                    Binary::Equal => left.equals(&right)?,
                    Binary::NotEqual => left.equals(&right)?.not(),
                    Binary::In => right.contains(&left)?,
                    _ => operators::binary(left.single()?, operator, right.single()?)?,
                }
            }
            Form::If(condition, then, otherwise) => {
                let condition = self.condition(condition, scope)?;
                return match condition.truth() {
                    Some(holds) => self.value(if holds { then } else { otherwise }, scope),
                    None => Value::choose(condition, self.value(then, scope)?, self.value(otherwise, scope)?),
                };
            }
            Form::Tuple(members) => return self.values(&members, scope).map(Value::Tuple),
            Form::Set(members) => {
                let members = Vec::from_iter(self.values(&members, scope)?.iter().flat_map(Value::spliced));
                self.steps = self.steps.saturating_add(members.len() as u32);
                return Ok(Value::Set(members));
            }
            _ => return Err(refusal(format!("`{}`", expression.text()))),
        }))
    }
}

/// A float that was `written` in hexadecimal stays so, if C++ reads it in the same way.
fn float(value: f64, written: &str) -> String {
    let digits = written.strip_prefix("0x").and_then(|rest| rest.split_once('p')).map(|parts| parts.0);
    let is_exact = digits.is_some_and(|it| it.len() <= 15 && it.starts_with('1') && !written.contains('_'));
    match value {
        f64::INFINITY => "std::numeric_limits<double>::infinity()".to_owned(),
        _ if value.is_nan() => "std::numeric_limits<double>::quiet_NaN()".to_owned(),
        _ if is_exact && value.is_normal() => written.to_owned(),
        _ => format!("{value:?}"),
    }
}
