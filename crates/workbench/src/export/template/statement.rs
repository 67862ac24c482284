//! The statements of a template.

use gisel_mir::{Symbol, op};
use gisel_rules::view::{Body, Expression, Operation, Statement};

use super::builder::{self, Instruction};
use super::lines::{Effect, Lines};
use super::operands::Source;
use super::{Instance, Route, Shape, Templates};
use crate::export::cpp::code::{Code, Parameter, Sort};
use crate::export::cpp::collection::Value;
use crate::export::cpp::names::camel_case;
use crate::export::cpp::syntax::{comment, uses};
use crate::export::error::{Result, locate, refusal};
use crate::export::expression::{Scope, Subject};

/// A template of at most this many statements is written out where it is called.
const INLINED: usize = 2;

impl Templates<'_> {
    /// `hints` has a name for each local.
    pub(super) fn statements(
        &mut self,
        statements: &[Statement<'_>],
        hints: &[String],
        scope: &mut Scope,
        lines: &mut Lines,
    ) -> Result<()> {
        scope.locals.resize(hints.len(), None);
        for statement in statements {
            lines.push(comment("//", &statement.place.comment().join(" ")));
            let names = Vec::from_iter(statement.results.iter().map(|result| &*hints[result.0]));
            let values = self.statement(statement, &names, scope, lines).map_err(locate(statement.place))?;
            self.expressions.unit.locate(locate(statement.place));
            for (result, value) in statement.results.iter().zip(values) {
                scope.locals[result.0] = Some(value);
            }
        }
        Ok(())
    }

    /// Gives the value of each result. `hints` has a name for each.
    fn statement(
        &mut self,
        statement: &Statement<'_>,
        hints: &[&str],
        scope: &Scope,
        lines: &mut Lines,
    ) -> Result<Vec<Value>> {
        let registers = match statement.operation {
            Operation::Let(value) => {
                return Ok(vec![local(self.expressions.value(value, scope)?, hints[0], lines)?]);
            }
            Operation::Reserve => {
                let results = self.destinations(statement, scope, lines)?;
                let reserve = |(result, hint): (Code, &&str)| {
                    let (ty, name) = (result.ty()?, lines.names.variable(hint));
                    lines.declare(
                        format!("Register {name}"),
                        &name,
                        format!("MRI.createGenericVirtualRegister({ty})"),
                        Effect::None,
                    );
                    Ok(Code { ty: Some(ty.into()), ..Code::atom(Sort::Register, name) })
                };
                results.into_iter().zip(hints).map(reserve).collect::<Result<_>>()?
            }
            Operation::Call(name, ref arguments) => {
                let results = self.destinations(statement, scope, lines)?;
                let arguments = self.expressions.values(arguments, scope)?;
                self.call(name, results, arguments, hints, lines)?
            }
            Operation::Emit {
                opcode, ref operands, flags, inherit, memory, part, ref target_flags, ..
            } => {
                let opcode = self.expressions.code(opcode, scope)?;
                if opcode.sort != Sort::Opcode {
                    let &[(slot, _)] = &statement.results[..] else {
                        return Err(refusal("this value as an opcode"));
                    };
                    return Ok(vec![alias(scope.locals[slot].clone(), opcode, hints[0], lines)?.into()]);
                }
                let results = self.destinations(statement, scope, lines)?;
                let mut known = |expression| self.known(expression, scope, lines);
                let sources: Vec<Code> = operands.iter().map(|&it| known(it)).collect::<Result<_>>()?;
                let part = part.map(|(offset, ty)| Result::Ok((known(offset)?, known(ty)?))).transpose()?;
                let is_constant = matches!(opcode.opcode(), Some(op::G_CONSTANT | op::G_FCONSTANT));
                let instruction = Instruction {
                    opcode,
                    results: &results,
                    sources: &sources,
                    flags: builder::flags(flags, inherit).filter(|_| !memory),
                    target_flags,
                    // LLVM's own expansions pick a constant's format by its size alone.
                    heeds_kind: self.expressions.has_kinds()
                        && !self.expressions.catalog.is_llvms(statement.place),
                };
                let call = instruction.build()? + &builder::access(memory, part)?;
                built(
                    call,
                    &results,
                    hints,
                    if is_constant { Effect::BuildsConstant } else { Effect::Builds },
                    lines,
                )
            }
            _ => return Err(refusal("this statement")),
        };
        Ok(registers.into_iter().map(Value::from).collect())
    }

    /// The value of `expression`. The template fails where that has none.
    fn known(&mut self, expression: Expression<'_>, scope: &Scope, lines: &mut Lines) -> Result<Code> {
        let code = self.expressions.code(expression, scope)?;
        lines.require(code.is_known());
        Ok(Code { known: None, ..code })
    }

    /// For each result, its type if it is new, or else what stands for it already.
    fn destinations(
        &mut self,
        statement: &Statement<'_>,
        scope: &Scope,
        lines: &mut Lines,
    ) -> Result<Vec<Code>> {
        let destination = |&(slot, ty): &(usize, Option<Expression<'_>>)| match ty {
            Some(ty) => self.known(ty, scope, lines)?.ty(),
            None => scope.locals[slot].clone().ok_or_else(|| refusal("a result without a type"))?.single(),
        };
        statement.results.iter().map(destination).collect()
    }

    fn call(
        &mut self,
        name: Symbol,
        results: Vec<Code>,
        arguments: Vec<Value>,
        hints: &[&str],
        lines: &mut Lines,
    ) -> Result<Vec<Code>> {
        let level = self.expressions.catalog.levels(name).len();
        if let Some(registers) = self.inline(name, &results, &arguments, hints, lines)? {
            return Ok(registers);
        }
        let arguments: Vec<Code> = arguments.into_iter().map(Value::single).collect::<Result<_>>()?;
        let (call, can_fail) = if level == 0 {
            // That LLVM lacks this clause is what the export cures.
            if name.as_str() == "llc_cannot" {
                return Ok(Vec::new());
            }
            if let Some(call) = builder::step(name.as_str(), &results, &arguments)? {
                arguments.iter().for_each(|it| lines.require(it.is_known()));
                return Ok(built(call, &results, hints, Effect::Builds, lines));
            }
            (self.foreign_step(name, &results, &arguments)?, true)
        } else {
            let destinations =
                results.iter().map(|it| Ok((Parameter::of(Sort::Destination), it.text.clone())));
            let passed =
                destinations.chain(arguments.iter().map(|it| it.as_argument(self.stack.contains(&name))));
            let (parameters, texts): (_, Vec<String>) =
                passed.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            let route =
                Route { shape: Shape::Part { results: results.len() }, own: Vec::new(), is_literal: false };
            let function = self.function(Instance {
                name,
                level,
                parameters,
                source: Source::Arguments,
                route,
                path: None,
            })?;
            (function.call(&texts), function.can_fail)
        };
        let names = Vec::from_iter(hints.iter().map(|hint| lines.names.variable(hint)));
        let listed = names.join(", ");
        match &names[..] {
            [] if can_fail => lines.fail_if(Code::atom(Sort::Bool, call).not()),
            [] => lines.push(format!("{call};\n")),
            [_] => lines.declare(format!("Register {listed}"), &listed, call, Effect::Builds),
            _ => lines.declare(format!("auto [{listed}]"), &listed, call, Effect::Builds),
        }
        names
            .first()
            .filter(|_| can_fail)
            .into_iter()
            .for_each(|it| lines.fail_if(Code::atom(Sort::Bool, it).not()));
        let register = |(result, name): (Code, String)| match result.sort {
            Sort::Register => result,
            _ => Code::atom(Sort::Register, name),
        };
        Ok(results.into_iter().zip(names).map(register).collect())
    }

    /// Writes out a short template, if it is settled which clause takes the call.
    fn inline(
        &mut self,
        name: Symbol,
        results: &[Code],
        arguments: &[Value],
        hints: &[&str],
        lines: &mut Lines,
    ) -> Result<Option<Vec<Code>>> {
        let Some(clauses) =
            self.expressions.catalog.levels(name).last().filter(|_| !self.stack.contains(&name))
        else {
            return Ok(None);
        };
        let given = results.iter().cloned().map(Value::from).chain(arguments.iter().cloned());
        let mut scope =
            Scope { locals: given.map(Some).collect(), subject: Subject::Instruction, ..Scope::default() };
        for clause in clauses.iter().filter(|it| it.it.0.parameters == results.len() + arguments.len()) {
            let (heading, guard, body) = clause.it;
            let holds =
                guard.map_or(Ok(Code::bool(true)), |guard| self.expressions.condition(guard, &scope))?;
            let statements = match (holds.truth().filter(|_| clause.conditions.is_empty()), body) {
                (Some(false), _) => continue,
                (Some(true), Body::Statements(statements)) if statements.len() <= INLINED => statements,
                _ => break,
            };
            self.written += 1;
            if self.stack.len() > super::DEPTH || self.written > super::FUNCTIONS {
                break;
            }
            let names = hints.iter().chain(&heading.locals[hints.len()..]).map(|&name| name.to_owned());
            self.stack.push(name);
            let done = self.statements(statements, &Vec::from_iter(names), &mut scope, lines);
            self.stack.pop();
            done?;
            return scope
                .locals
                .into_iter()
                .take(results.len())
                .flatten()
                .map(Value::single)
                .collect::<Result<_>>()
                .map(Some);
        }
        Ok(None)
    }

    /// A call of a function that stands for the Rust step `name`.
    pub(super) fn foreign_step(
        &mut self,
        name: Symbol,
        results: &[Code],
        arguments: &[Code],
    ) -> Result<String> {
        let destinations = results.iter().map(|it| ("const DstOp &", &*it.text));
        let context = Vec::from_iter([("MachineIRBuilder &B", "B")].into_iter().chain(destinations));
        let result = Shape::Part { results: results.len() }.result(false);
        self.expressions.foreign(
            name.as_str(),
            (&result, format!("build{}", camel_case(name.as_str()))),
            &context,
            arguments,
        )
    }
}

/// The value of a local `let`, in a variable unless it is as short as one.
fn local(value: Value, hint: &str, lines: &mut Lines) -> Result<Value> {
    let code = match value {
        Value::One(code) if code.fixed.is_none() && code.mask.is_none() && !uses(&code.text, &code.text) => {
            code
        }
        value => return Ok(value),
    };
    let ((parameter, text), name) = (code.as_argument(false)?, lines.names.variable(hint));
    let declaration = parameter.declare(&name);
    lines.declare(format!("const {}", declaration.trim_start_matches("const ")), &name, text, Effect::None);
    Ok(Code { range: code.range, ..parameter.read(&name) }.into())
}

/// `%result = %source`, where `result` is what stands for that name so far.
fn alias(result: Option<Value>, source: Code, hint: &str, lines: &mut Lines) -> Result<Code> {
    let register = source.register()?;
    match result.map(Value::single).transpose()? {
        Some(result) if result.sort == Sort::Register => {
            lines.push(format!("B.buildCopy({result}, {});\n", builder::source(&source)?));
            Ok(result)
        }
        Some(result) if result.sort == Sort::Destination => {
            let name = lines.names.variable(hint);
            lines.declare(
                format!("Register {name}"),
                &name,
                format!("defineAs(B, {result}, {register})"),
                Effect::Builds,
            );
            Ok(Code::atom(Sort::Register, name))
        }
        _ if source.sort == Sort::Register => Ok(source),
        _ => Ok(Code::atom(Sort::Register, register)),
    }
}

/// Adds a `call` that gives a `MachineInstrBuilder`, and gives the registers of its `results`.
fn built(call: String, results: &[Code], hints: &[&str], effect: Effect, lines: &mut Lines) -> Vec<Code> {
    let whole = lines.names.variable(if let [only] = hints { only } else { "Parts" });
    lines.declare(format!("auto {whole}"), &whole, call, effect);
    let register = |(index, (result, hint)): (usize, (&Code, &&str))| {
        let mut text = format!("{whole}.getReg({index})");
        if result.sort == Sort::Register {
            return result.clone();
        } else if results.len() > 1 {
            let name = lines.names.variable(hint);
            lines.declare(
                format!("Register {name}"),
                &name,
                std::mem::replace(&mut text, name.clone()),
                Effect::None,
            );
        }
        Code { ty: result.ty().ok().map(Into::into), ..Code::atom(Sort::Register, text) }
    };
    results.iter().zip(hints).enumerate().map(register).collect()
}
