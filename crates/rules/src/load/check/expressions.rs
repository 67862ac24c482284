//! Infers the kind of each expression, and binds its names.

use gisel_mir::{Diagnostic, Opcode, Symbol};

use super::{Checker, Summary};
use crate::eval::{Builtin, vector};
use crate::resolved::{Expr, Kind, Parameters, Target, Value};
use crate::source::{Span, counted};
use crate::syntax::{Binary, List, NodeId, Unary};
use crate::{NameKind, Result, limits};

impl Checker<'_> {
    pub(super) fn expect(&mut self, id: NodeId, wanted: Kind) -> Result<()> {
        match self.kind(id)? {
            kind if wanted.accepts(kind) => Ok(()),
            kind => Err(self.error(
                self.table.program[id].span,
                format!("expected {}, found {}", wanted.name(), kind.name()),
            )),
        }
    }

    pub(super) fn expect_all(&mut self, list: List, wanted: impl Fn(usize) -> Kind) -> Result<()> {
        (0..list.len as usize)
            .try_for_each(|index| self.expect(self.table.program[list][index], wanted(index)))
    }

    pub(super) fn arguments(
        &mut self,
        name: &str,
        span: Span,
        parameters: Parameters,
        arguments: List,
    ) -> Result<()> {
        if !parameters.allows(arguments.len as usize) {
            let error = self.error(
                span,
                format!("`{name}` does not take {}", counted(arguments.len as usize, "argument")),
            );
            return Err(error.with_help(format!("it takes {parameters}")));
        }
        self.expect_all(arguments, |index| parameters.kind(index))
    }

    fn kind(&mut self, id: NodeId) -> Result<Kind> {
        let span = self.table.program[id].span;
        if self.depth == limits::CALL_DEPTH {
            return Err(self
                .error(span, format!("calls nest deeper than the limit of {} levels", limits::CALL_DEPTH)));
        }
        self.depth += 1;
        let kind = self.infer(id, span);
        self.depth -= 1;
        kind
    }

    fn infer(&mut self, id: NodeId, span: Span) -> Result<Kind> {
        match self.table.program[id].expr {
            Expr::Constant(ref value) => Ok(value.kind()),
            Expr::Local(_) => Ok(Kind::Any),
            Expr::Pointer(_) => Ok(Kind::Type),
            Expr::Vector(lanes, element) => self.vector(id, lanes, element),
            Expr::Physical(_) => Ok(self.for_templates(span, Kind::Any)),
            Expr::Flag(_) => Ok(self.for_templates(span, Kind::Bool)),
            Expr::Has(feature) => self.feature(feature, span),
            Expr::Call(name, arguments, _) => self.call(id, name, arguments),
            Expr::Inherited(definition, arguments) => {
                match self.table.program.lets[definition as usize].previous {
                    Some(previous) => self.call_definition(previous, span, arguments),
                    None => Err(self.error(span, "there is no earlier definition to inherit")),
                }
            }
            Expr::Unary(Unary::Not, operand) => self.expect(operand, Kind::Bool).map(|()| Kind::Bool),
            Expr::Unary(_, operand) => self.number(operand),
            Expr::Binary(operator, left, right) => self.binary(operator, left, right, span),
            Expr::If(condition, then, otherwise) => {
                self.condition(condition)?;
                let (then, otherwise) = (self.kind(then)?, self.kind(otherwise)?);
                Ok(if then == otherwise { then } else { Kind::Any })
            }
            Expr::Tuple(members) | Expr::Set(members) => {
                self.expect_all(members, |_| Kind::Any).map(|()| Kind::Set)
            }
        }
    }

    fn for_templates(&mut self, span: Span, kind: Kind) -> Kind {
        self.template_only = Some(span);
        kind
    }

    fn vector(&mut self, id: NodeId, lanes: NodeId, element: NodeId) -> Result<Kind> {
        self.expect(lanes, Kind::Int)?;
        self.expect(element, Kind::Type)?;
        let program = &mut self.table.program;
        if let (&Expr::Constant(Value::Int(lanes)), &Expr::Constant(Value::Type(element))) =
            (&program[lanes].expr, &program[element].expr)
        {
            let ty =
                vector(lanes, element).map_err(|error| program.sources.locate(program[id].span, error))?;
            program.code.nodes[id.0 as usize].expr = Expr::Constant(ty.into());
        }
        Ok(Kind::Type)
    }

    fn feature(&self, name: Symbol, span: Span) -> Result<Kind> {
        let declared = || self.table.features.iter().map(|feature| feature.name);
        if self.table.enabled.contains(&name) || declared().any(|feature| feature == name.as_str()) {
            return Ok(Kind::Bool);
        }
        let offset = self.table.program.sources.source(span).text(span).rfind(name.as_str()).unwrap_or(0);
        let start = span.start + offset as u32;
        Err(self.table.program.sources.unknown(
            Span { start, end: start + name.as_str().len() as u32, ..span },
            "feature",
            declared(),
        ))
    }

    fn number(&mut self, id: NodeId) -> Result<Kind> {
        match self.kind(id)? {
            kind @ (Kind::Any | Kind::Int | Kind::Float) => Ok(kind),
            kind => {
                Err(self
                    .error(self.table.program[id].span, format!("expected a number, found {}", kind.name())))
            }
        }
    }

    fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId, span: Span) -> Result<Kind> {
        use Binary::*;
        match operator {
            And | Or => self.condition(left).and_then(|()| self.condition(right))?,
            In => self.expect(left, Kind::Any).and_then(|()| self.expect(right, Kind::Any))?,
            Less | LessEqual | Greater | GreaterEqual => _ = (self.number(left)?, self.number(right)?),
            Equal | NotEqual => match (self.kind(left)?, self.kind(right)?) {
                (Kind::Any, _) | (_, Kind::Any) | (Kind::Int | Kind::Float, Kind::Int | Kind::Float) => {}
                (left, right) if left == right => {}
                (left, right) => {
                    return Err(
                        self.error(span, format!("cannot compare {} with {}", left.name(), right.name()))
                    );
                }
            },
            _ => {
                let kinds = [self.number(left)?, self.number(right)?];
                return Ok([Kind::Float, Kind::Any]
                    .into_iter()
                    .find(|kind| kinds.contains(kind))
                    .unwrap_or(Kind::Int));
            }
        }
        Ok(Kind::Bool)
    }

    fn call(&mut self, id: NodeId, name: Symbol, arguments: List) -> Result<Kind> {
        let (span, text) = (self.table.program[id].span, name.as_str());
        if let Some(ty) = self.typed_scalar(name, span).filter(|_| arguments.len == 0) {
            self.table.program.code.nodes[id.0 as usize].expr = Expr::Constant(ty.into());
            return Ok(Kind::Type);
        }
        let target = self.resolve(name, span)?;
        self.table.program.code.nodes[id.0 as usize].expr = Expr::Call(name, arguments, target);
        match target {
            Target::Let(definition) => self.call_definition(definition, span, arguments),
            Target::Builtin(builtin) => {
                let builtin = builtin.get();
                self.arguments(text, span, builtin.parameters, arguments)?;
                Ok(if builtin.needs_host() {
                    self.for_templates(span, builtin.result)
                } else {
                    builtin.result
                })
            }
            Target::Opcode(opcode) => {
                self.table.program.code.nodes[id.0 as usize].expr = Expr::Constant(opcode.into());
                self.arguments(text, span, Parameters::exactly(&[]), arguments).map(|()| Kind::Opcode)
            }
            Target::Predicate(_) => {
                self.arguments(text, span, Parameters::exactly(&[]), arguments).map(|()| Kind::Bool)
            }
            Target::Fact => {
                self.expect_all(arguments, |_| Kind::Operand).map(|()| self.for_templates(span, Kind::Any))
            }
            Target::Unresolved => {
                Err(self.unknown(text, Span { end: span.start + text.len() as u32, ..span }))
            }
        }
    }

    fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let opcodes = self.table.dialect.opcodes().into_iter().map(Opcode::name);
        if let Some(bits) = name.strip_prefix(['S', 'i', 'f']).filter(|bits| bits.parse::<u32>().is_ok()) {
            return self
                .error(span, format!("unknown name `{name}`"))
                .with_help(format!("for a scalar, write `s{bits}`"));
        }
        if name.starts_with("G_") {
            return self.table.program.sources.unknown(span, "opcode", opcodes);
        }
        let defined =
            self.table.definitions.keys().chain(self.table.predicates.iter().map(|predicate| &predicate.0));
        let known = defined.map(|name| name.as_str()).chain(Builtin::names()).chain(opcodes);
        self.table.program.sources.unknown(span, "name", known.chain(self.loader.known(NameKind::Fact)))
    }

    fn call_definition(&mut self, id: u32, span: Span, arguments: List) -> Result<Kind> {
        let definition = &self.table.program.lets[id as usize];
        let (name, parameters) = (definition.name.symbol, definition.parameters);
        if arguments.len as usize != parameters {
            return Err(self.error(
                span,
                format!("`{name}` takes {}, not {}", counted(parameters, "argument"), arguments.len),
            ));
        }
        self.expect_all(arguments, |_| Kind::Any)?;
        match self.definition(id)? {
            Some(summary) => {
                self.template_only = self.template_only.or(summary.template_only);
                Ok(summary.kind)
            }
            None if parameters > 0 => Ok(Kind::Any),
            None => Err(self
                .error(span, format!("`{name}` is defined by itself"))
                .with_help("the definition before this one is called `inherited`")),
        }
    }

    pub(super) fn definition(&mut self, id: u32) -> Result<Option<Summary>> {
        if let Some(&summary) = self.summaries.get(&id) {
            return Ok(summary);
        }
        self.summaries.insert(id, None);
        let outer = self.template_only.take();
        let kind = self.kind(self.table.program.lets[id as usize].body)?;
        let summary =
            Some(Summary { kind, template_only: std::mem::replace(&mut self.template_only, outer) });
        self.summaries.insert(id, summary);
        Ok(summary)
    }

    pub(super) fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.table.program.sources.error(span, message)
    }
}
