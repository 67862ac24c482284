//! Infers the kind of each expression, and binds its names.

use gisel_mir::{Symbol, Type, counted, parse_type};

use super::Checker;
use crate::eval::{Builtin, vector};
use crate::expr::{Binary, Expr, Kind, List, Node, NodeId, Parameters, Summary, Target, Unary, Value};
use crate::source::Span;
use crate::{NameKind, limits};

impl Checker<'_> {
    /// Checks an expression, and tells whether it and all that it uses are free of errors.
    pub fn expect(&mut self, id: NodeId, wanted: Kind) -> bool {
        let (faults, kind) = (self.errors.faults(), self.kind(id));
        if !wanted.accepts(kind) {
            self.mismatch(id, wanted.name(), kind);
        }
        self.errors.faults() == faults
    }

    pub(super) fn expect_all(&mut self, list: List, wanted: impl Fn(usize) -> Kind) {
        for index in 0..list.len as usize {
            self.expect(self.code[list][index], wanted(index));
        }
    }

    /// Checks the arguments of a built-in function or rule, and tells whether they are free of errors.
    pub(super) fn arguments(
        &mut self,
        name: &str,
        span: Span,
        parameters: Parameters,
        arguments: List,
    ) -> bool {
        let (faults, count) = (self.errors.faults(), arguments.len as usize);
        let fits = parameters.allows(count);
        if !fits {
            let error = || self.error(span, format!("`{name}` does not take {}", counted(count, "argument")));
            self.errors.add(span, || error().with_help(format!("it takes {parameters}")));
        }
        self.expect_all(arguments, |index| if fits { parameters.kind(index) } else { Kind::Any });
        self.errors.faults() == faults
    }

    #[cold]
    fn mismatch(&self, id: NodeId, wanted: &str, found: Kind) {
        let (table, message) = (self.table, format!("expected {wanted}, found {found}"));
        match self.code[id] {
            Node { expr: Expr::Call(_, _, Target::Let(definition)), span } => self.errors.contradiction(
                &table.sources,
                span,
                table.lets[definition as usize].name.span,
                message,
            ),
            Node { span, .. } => self.report(span, message),
        }
    }

    fn kind(&mut self, id: NodeId) -> Kind {
        let span = self.code[id].span;
        if self.depth == limits::CALL_DEPTH {
            self.report(span, format!("calls nest deeper than the limit of {} levels", limits::CALL_DEPTH));
            return Kind::Any;
        }
        self.depth += 1;
        let kind = self.infer(id, span);
        self.depth -= 1;
        kind
    }

    fn infer(&mut self, id: NodeId, span: Span) -> Kind {
        match self.code[id].expr {
            Expr::Constant(ref value) => value.kind(),
            Expr::Local(_) => Kind::Any,
            Expr::Pointer(_) => Kind::Type,
            Expr::Vector(lanes, element) => self.vector(id, lanes, element),
            Expr::Physical(_) => self.for_templates(span, Kind::Any),
            Expr::Flag(_) => self.for_templates(span, Kind::Bool),
            Expr::Has(feature) => self.feature(feature, span),
            Expr::Call(name, arguments, _) => self.call(id, name, arguments),
            Expr::Inherited(definition, arguments) => {
                let definition = &self.table.lets[definition as usize];
                match definition.previous {
                    Some(previous) => return self.call_definition(previous, span, arguments),
                    None if self.errors.may_be_lost(definition.name.symbol) => self.errors.follow_up(),
                    None => self.report(span, "there is no earlier definition to inherit"),
                }
                Kind::Any
            }
            Expr::Unary(Unary::Not, operand) => {
                self.expect(operand, Kind::Bool);
                Kind::Bool
            }
            Expr::Unary(_, operand) => self.number(operand),
            Expr::Binary(operator, left, right) => self.binary(operator, left, right, span),
            Expr::If(condition, then, otherwise) => {
                self.expect(condition, Kind::Bool);
                let (then, otherwise) = (self.kind(then), self.kind(otherwise));
                if then == otherwise { then } else { Kind::Any }
            }
            Expr::Tuple(members) | Expr::Set(members) => {
                self.expect_all(members, |_| Kind::Any);
                Kind::Set
            }
        }
    }

    fn for_templates(&mut self, span: Span, kind: Kind) -> Kind {
        self.template_only = Some(span);
        kind
    }

    fn vector(&mut self, id: NodeId, lanes: NodeId, element: NodeId) -> Kind {
        self.expect(lanes, Kind::Int);
        self.expect(element, Kind::Type);
        let code = &self.code;
        if let (&Expr::Constant(Value::Int(lanes)), &Expr::Constant(Value::Type(element))) =
            (&code[lanes].expr, &code[element].expr)
        {
            match vector(lanes, element) {
                Ok(ty) => return self.replace_by_type(id, ty),
                Err(error) => self.report(code[id].span, error.message()),
            }
        }
        Kind::Type
    }

    fn replace_by_type(&mut self, id: NodeId, ty: Type) -> Kind {
        self.code[id].expr = Expr::Constant(ty.into());
        Kind::Type
    }

    fn feature(&self, name: Symbol, span: Span) -> Kind {
        let declared = || self.table.features.iter().map(|feature| feature.name);
        if !self.table.enabled.contains(&name) && declared().all(|feature| feature != name.as_str()) {
            let offset = self.table.sources.text(span).rfind(name.as_str()).unwrap_or(0);
            let start = span.start + offset as u32;
            let span = Span { start, end: start + name.as_str().len() as u32, ..span };
            self.unknown(span, "feature", declared());
        }
        Kind::Bool
    }

    fn number(&mut self, id: NodeId) -> Kind {
        let kind = self.kind(id);
        if matches!(kind, Kind::Any | Kind::Int | Kind::Float) {
            return kind;
        }
        self.mismatch(id, "a number", kind);
        Kind::Any
    }

    fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId, span: Span) -> Kind {
        use Binary::*;
        match operator {
            And | Or => _ = (self.expect(left, Kind::Bool), self.expect(right, Kind::Bool)),
            In => _ = (self.kind(left), self.kind(right)),
            Less | LessEqual | Greater | GreaterEqual => _ = (self.number(left), self.number(right)),
            Equal | NotEqual => match (self.kind(left), self.kind(right)) {
                (Kind::Any, _) | (_, Kind::Any) | (Kind::Int | Kind::Float, Kind::Int | Kind::Float) => {}
                (left, right) if left == right => {}
                (left, right) => self.report(span, format!("cannot compare {left} with {right}")),
            },
            _ => {
                let kinds = [self.number(left), self.number(right)];
                return [Kind::Float, Kind::Any]
                    .into_iter()
                    .find(|kind| kinds.contains(kind))
                    .unwrap_or(Kind::Int);
            }
        }
        Kind::Bool
    }

    fn call(&mut self, id: NodeId, name: Symbol, arguments: List) -> Kind {
        let (span, text) = (self.code[id].span, name.as_str());
        if let Some(ty) = self.typed_scalar(name, span).filter(|_| arguments.len == 0) {
            return self.replace_by_type(id, ty);
        }
        let target = self.resolve(name, span);
        self.code[id].expr = Expr::Call(name, arguments, target);
        let (parameters, kind) = match target {
            Target::Let(definition) => return self.call_definition(definition, span, arguments),
            Target::Builtin(builtin) if builtin.get().needs_host() => {
                (builtin.get().parameters, self.for_templates(span, builtin.get().result))
            }
            Target::Builtin(builtin) => (builtin.get().parameters, builtin.get().result),
            Target::Opcode(opcode) => {
                self.code[id].expr = Expr::Constant(opcode.into());
                (Parameters::exactly(&[]), Kind::Opcode)
            }
            Target::Predicate(_) => (Parameters::exactly(&[]), Kind::Bool),
            Target::Fact => {
                self.expect_all(arguments, |_| Kind::Operand);
                return self.for_templates(span, Kind::Any);
            }
            Target::Unresolved => {
                // A spelling such as `V4S16` or `half` is a type only where nothing else has that name.
                let may_be_type = arguments.len == 0 && !self.errors.is_lost(name);
                if let Some(ty) = parse_type(text, &self.table.dialect).ok().filter(|_| may_be_type) {
                    return self.replace_by_type(id, ty);
                }
                self.unknown_name(text, Span { end: span.start + text.len() as u32, ..span });
                self.expect_all(arguments, |_| Kind::Any);
                return Kind::Any;
            }
        };
        self.arguments(text, span, parameters, arguments);
        kind
    }

    fn unknown_name(&self, name: &str, span: Span) {
        if is_scalable_type(name) && !self.errors.may_be_lost(name.into()) {
            return self.report(span, "scalable vectors are not simulated");
        }
        if name.starts_with("G_") {
            return self.unknown(span, "opcode", self.table.opcode_names());
        }
        let defined =
            self.table.definitions.keys().chain(self.table.predicates.iter().map(|predicate| &predicate.0));
        let known = defined.map(|name| name.as_str()).chain(self.table.opcode_names());
        let in_rust = Builtin::names().chain(self.table.known(NameKind::Fact));
        self.unknown(span, "name", known.chain(in_rust.map(|name| name as &str)));
    }

    fn call_definition(&mut self, id: u32, span: Span, arguments: List) -> Kind {
        self.expect_all(arguments, |_| Kind::Any);
        let definition = &self.table.lets[id as usize];
        let (name, defined, parameters) =
            (definition.name.symbol, definition.name.span, definition.parameters);
        if self.errors.is_lost(name) {
            self.errors.follow_up();
        } else if arguments.len as usize != parameters {
            let message =
                format!("`{name}` takes {}, not {}", counted(parameters, "argument"), arguments.len);
            self.errors.contradiction(&self.table.sources, span, defined, message);
        } else if let Some(summary) = self.definition(id) {
            self.template_only = self.template_only.or(summary.template_only);
            if summary.is_sound {
                return summary.kind;
            }
            self.errors.follow_up();
        } else if parameters == 0 {
            let error = || self.error(span, format!("`{name}` is defined by itself"));
            let help = "the definition before this one is called `inherited`";
            self.errors.add(span, || {
                error().with_help(help).with_related(self.error(defined, "its definition starts here"))
            });
        }
        Kind::Any
    }

    /// Checks a `let`, unless that is done. `None` while its own body is being checked.
    pub fn definition(&mut self, id: u32) -> Option<Summary> {
        if let Some(&summary) = self.table.summaries.get(&id).or_else(|| self.summaries.get(&id)) {
            return summary;
        }
        self.summaries.insert(id, None);
        let (outer, faults) = (self.template_only.take(), self.errors.faults());
        let kind = self.kind(self.table.lets[id as usize].body);
        let template_only = std::mem::replace(&mut self.template_only, outer);
        let summary = Some(Summary { kind, template_only, is_sound: self.errors.faults() == faults });
        self.summaries.insert(id, summary);
        summary
    }
}

/// Whether `name` is like `nxv4s32`, as LLVM's C++ spells a scalable vector.
fn is_scalable_type(name: &str) -> bool {
    name.to_ascii_lowercase()
        .strip_prefix("nxv")
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
