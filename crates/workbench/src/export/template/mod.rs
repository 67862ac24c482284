//! Templates, as functions on a `MachineIRBuilder`.
//!
//! Where a template would only do what LLVM's own code does, the function leaves the instruction to that code.

mod builder;
mod lines;
mod operands;
mod shape;
mod statement;

use gisel_mir::{Opcode, Symbol};
use gisel_rules::Action;
use gisel_rules::view::{Binary, Body, Expression, Form};
use indexmap::{IndexMap, IndexSet};

use self::lines::Lines;
use self::operands::{Inputs, Source};
pub use self::shape::{Exit, Shape};
use super::catalog::Clause;
use super::cpp::code::{Code, Parameter, Sort};
use super::cpp::collection::Value;
use super::cpp::names::camel_case;
use super::cpp::range::Range;
use super::cpp::syntax::comment;
use super::edits::{Edits, in_body, in_guard};
use super::error::{Result, locate, refusal};
use super::expression::{Expressions, Scope, Subject};

/// How many functions the templates of one export may become, and how deeply they may call one another.
const FUNCTIONS: usize = 20_000;
const DEPTH: usize = 50;

/// Translates templates.
pub struct Templates<'a> {
    pub expressions: Expressions<'a>,
    pub edits: &'a Edits,
    functions: IndexMap<Instance, Function>,
    /// The templates that are being translated, the outermost first.
    stack: Vec<Symbol>,
    written: usize,
}

/// How an instruction comes to be expanded.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    pub shape: Shape,
    /// The names that LLVM's own code stands for on this instruction, each with the action that runs it.
    pub own: Vec<(Symbol, Action)>,
    /// Whether even those are written out, if they are text.
    pub is_literal: bool,
}

/// A template becomes a function for each way in which it is used.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Instance {
    name: Symbol,
    /// How many of the files that define the name count.
    level: usize,
    parameters: Vec<Parameter>,
    source: Source,
    route: Route,
    /// The action under which LLVM's own code would come to its own definition of the name, if it would.
    path: Option<Action>,
}

#[derive(Clone, Default, PartialEq)]
struct Function {
    /// Empty until it is written, or calls itself.
    name: String,
    /// What it takes before its operands.
    context: Vec<&'static str>,
    can_fail: bool,
    can_defer: bool,
}

impl Function {
    fn call(&self, arguments: &[String]) -> String {
        let all = self.context.iter().copied().chain(arguments.iter().map(String::as_str));
        format!("{}({})", self.name, Vec::from_iter(all).join(", "))
    }
}

impl<'a> Templates<'a> {
    pub fn new(expressions: Expressions<'a>, edits: &'a Edits) -> Templates<'a> {
        Templates { expressions, edits, functions: IndexMap::new(), stack: Vec::new(), written: 0 }
    }

    /// The statements that replace an instruction by the template or recipe `name`, and return. Without an `opcode`,
    /// the instruction calls an intrinsic.
    pub fn run(&mut self, opcode: Option<Opcode>, name: Symbol, route: &Route) -> Result<String> {
        let catalog = self.expressions.catalog;
        let levels = catalog.levels(name);
        let counts: IndexSet<usize> = match opcode.map(Opcode::signature).filter(|it| !it.is_variadic()) {
            Some(signature) => [signature.num_operands()].into(),
            None => levels.last().into_iter().flatten().map(|clause| clause.it.0.parameters).collect(),
        };
        let mut runs = Vec::new();
        for &count in counts.iter().chain(counts.is_empty().then_some(&0)) {
            let (source, parameters) = operands::of(catalog, opcode, name, count);
            let instance =
                Instance { name, level: levels.len(), parameters, source, route: route.clone(), path: None };
            runs.push((
                count + usize::from(opcode.is_none()),
                self.hand_over(instance, &[], &mut Function::default())?,
            ));
        }
        let (_, last) = runs.pop().expect("there is a count");
        let test = |(count, run): (usize, String)| {
            Code::atom(Sort::Bool, format!("MI.getNumExplicitOperands() == {count}")).branch(&run, "")
        };
        Ok(String::from_iter(runs.into_iter().map(test)) + &last)
    }

    /// The statement by which `caller` returns what `instance` makes of its own `arguments`.
    fn hand_over(
        &mut self,
        mut instance: Instance,
        arguments: &[Code],
        caller: &mut Function,
    ) -> Result<String> {
        let Instance { name, level, ref route, .. } = instance;
        let levels = self.expressions.catalog.levels(name);
        instance.path = route.own.iter().find(|own| own.0 == name).map(|own| own.1).or(instance.path);
        if let Some(action) = instance.path
            && (level == 0 || !route.is_literal && self.is_llvms(&levels[..level]))
        {
            return Ok(route.shape.exit(Exit::Defer(action), caller));
        }
        if level == 0 {
            return self.hand_to_rust(&instance, arguments, caller);
        }
        let function = self.function(instance)?;
        caller.can_fail |= function.can_fail;
        caller.can_defer |= function.can_defer;
        Ok(format!(
            "return {};\n",
            function.call(&Vec::from_iter(arguments.iter().map(|it| it.text.clone())))
        ))
    }

    fn hand_to_rust(
        &mut self,
        instance: &Instance,
        arguments: &[Code],
        caller: &mut Function,
    ) -> Result<String> {
        let (name, shape) = (instance.name, instance.route.shape);
        caller.can_fail = true;
        if let Shape::Part { results } = shape {
            let call = self.foreign_step(name, &arguments[..results], &arguments[results..])?;
            return Ok(format!("return {call};\n"));
        }
        let function = format!("legalize{}", camel_case(name.as_str()));
        let context = [("LegalizerHelper &Helper", "Helper"), ("MachineInstr &MI", "MI")];
        Ok(shape.return_whether(&self.expressions.foreign(
            name.as_str(),
            ("bool", function),
            &context,
            &[],
        )?))
    }

    /// Whether the last of `levels` is LLVM's, and does what it does there.
    fn is_llvms(&self, levels: &[Vec<Clause<'_>>]) -> bool {
        let is_untouched =
            |clause: &Clause<'_>| self.is_guard_llvms(clause) && self.is_body_llvms(clause, levels);
        levels.last().is_none_or(|clauses| clauses.iter().all(is_untouched))
    }

    fn is_guard_llvms(&self, clause: &Clause<'_>) -> bool {
        clause.is_llvms && !self.edits.touch(in_guard(clause))
    }

    fn is_body_llvms(&self, clause: &Clause<'_>, levels: &[Vec<Clause<'_>>]) -> bool {
        let inherits = matches!(clause.it.2, Body::Inherited) || !clause.conditions.is_empty();
        clause.is_llvms
            && !self.edits.touch(in_body(clause.it.2))
            && (!inherits || self.is_llvms(&levels[..levels.len() - 1]))
    }

    /// The function for `instance`, which is written if it is new.
    fn function(&mut self, instance: Instance) -> Result<Function> {
        let is_inherited = instance.level < self.expressions.catalog.levels(instance.name).len();
        let noun =
            format!("{}{}", if is_inherited { "Inherited" } else { "" }, camel_case(instance.name.as_str()));
        let wanted = |can_defer| format!("{}{noun}", instance.route.shape.verb(can_defer));
        if let Some(function) = self.functions.get_mut(&instance) {
            if function.name.is_empty() && !matches!(instance.route.shape, Shape::Part { .. }) {
                return Err(refusal(format!("`{}`, which hands over to itself", instance.name)));
            } else if function.name.is_empty() {
                function.name = self.expressions.unit.reserve(&wanted(false));
            }
            return Ok(function.clone());
        }
        let clauses = &self.expressions.catalog.levels(instance.name)[instance.level - 1];
        let fitting =
            Vec::from_iter(clauses.iter().filter(|it| it.it.0.parameters == instance.parameters.len()));
        let first = fitting
            .first()
            .ok_or_else(|| refusal(format!("`{}` with this number of operands", instance.name)))?;
        let inputs = Inputs::new(&instance.parameters, instance.source, first.it.0);
        let (place, _) = self.functions.insert_full(instance.clone(), Function::default());
        // A function that calls itself is written again, until it needs no more than those calls gave it.
        let (mut function, body) = loop {
            self.written += 1;
            if self.written > FUNCTIONS || self.stack.len() > DEPTH {
                return Err(first
                    .place
                    .error("cannot export templates that are this many, or nest this deeply"));
            }
            let mut function = self.functions[place].clone();
            self.stack.push(instance.name);
            let body = self.clauses(&instance, &fitting, &inputs, &mut function);
            self.stack.pop();
            let body = inputs.declare(&body?);
            let body =
                instance.route.shape.complete(&self.expressions.unit.declare_constants(&body), &mut function);
            function.name = self.functions[place].name.clone();
            if function.name.is_empty() || function == self.functions[place] {
                break (function, body);
            }
            if self.expressions.unit.is_called(&function.name) {
                self.functions.truncate(place + 1);
            }
            self.functions[place] = function;
        };
        let purpose = comment("///", &first.place.comment().join(" "));
        let (declaration, definition) = instance.route.shape.define(&function, &inputs.parameters, &body);
        let unit = &mut self.expressions.unit;
        if function.name.is_empty() {
            function.name = unit.define(&wanted(function.can_defer), &(purpose + &definition), None);
        } else {
            unit.add_recursive(&function.name, &declaration, &(purpose + &definition));
        }
        self.functions[place] = function.clone();
        Ok(function)
    }

    fn clauses(
        &mut self,
        instance: &Instance,
        clauses: &[&Clause<'_>],
        inputs: &Inputs,
        function: &mut Function,
    ) -> Result<String> {
        let (shape, mut path) = (instance.route.shape, instance.path);
        let levels = &self.expressions.catalog.levels(instance.name)[..instance.level];
        let passed = if instance.source == Source::Arguments { &inputs.values[..] } else { &[] };
        let before = |path| Instance { level: instance.level - 1, path, ..instance.clone() };
        let mut text = String::new();

        // A file's clauses replace the earlier ones only where one of them takes effect.
        let each = levels[levels.len() - 1].iter().map(|it| self.expressions.all_hold(&it.conditions));
        let mut each = each.collect::<Result<Vec<Code>>>()?;
        each.dedup_by(|a, b| a.text == b.text);
        let mut settled = String::new();
        if let (replaces, 2..) = (Code::any(each), levels.len())
            && replaces.truth() != Some(true)
        {
            text += &replaces.clone().not().branch(&self.hand_over(before(path), passed, function)?, "");
            settled = replaces.text;
        }
        let is_untouched = |it: &&Clause<'_>| self.is_guard_llvms(it) && self.is_body_llvms(it, levels);
        let touched = clauses.iter().rposition(|it| !is_untouched(it)).map_or(0, |last| last + 1);
        for (index, &clause) in clauses.iter().enumerate() {
            let (heading, guard, body) = clause.it;
            path = path.filter(|_| !clause.is_llvms || self.is_guard_llvms(clause));
            let deferral = path.filter(|_| !instance.route.is_literal && self.is_body_llvms(clause, levels));
            if let (Some(action), true) = (deferral, index >= touched) {
                return Ok(text + &shape.exit(Exit::Defer(action), function));
            }
            let locals = inputs.values.iter().map(|it| Some(it.clone().into())).collect();
            let mut scope = Scope { locals, subject: Subject::Instruction, ..Scope::default() };
            let applies =
                Some(self.expressions.all_hold(&clause.conditions)?).filter(|it| it.text != settled);
            let guarded = guard.map(|guard| self.expressions.condition(guard, &scope)).transpose()?;
            let holds = Code::all(applies.into_iter().chain(guarded));
            if holds.truth() == Some(false) {
                continue;
            }
            guard.into_iter().for_each(|guard| narrow_by_guard(guard, &mut scope));
            let statements = match (body, deferral) {
                (_, Some(action)) => Ok(shape.exit(Exit::Defer(action), function)),
                (Body::Statements(statements), _) => {
                    let mut lines = Lines::new(inputs.names.clone(), holds.clone(), shape.failure());
                    let hints = Vec::from_iter(heading.locals.iter().map(|&local| local.to_owned()));
                    self.statements(statements, &hints, &mut scope, &mut lines)?;
                    lines.push(shape.finish(&scope.locals).map_err(locate(clause.place))?);
                    function.can_fail |= lines.can_fail;
                    Ok(lines.finish())
                }
                (Body::Inherited, _) => self.hand_over(before(path), passed, function),
                (&Body::Forward(name), _) => {
                    let (level, path) =
                        (self.expressions.catalog.levels(name).len(), path.filter(|_| clause.is_llvms));
                    self.hand_over(Instance { name, level, path, ..instance.clone() }, passed, function)
                }
                _ => Ok(shape.exit(Exit::Unchanged, function)),
            };
            self.expressions.unit.locate(locate(clause.place));
            let statements = statements.map_err(locate(clause.place))?;
            text += &if index > 0 { comment("//", &clause.place.comment().join(" ")) } else { String::new() };
            text += &holds.branch(&statements, "");
            if holds.truth().is_some() {
                return Ok(text);
            }
            text += if statements.lines().count() > 1 { "\n" } else { "" };
        }
        Ok(text + &shape.exit(Exit::Fail, function))
    }
}

/// Takes note of the bounds that a guard such as `steps > 1` puts on a parameter.
fn narrow_by_guard(guard: Expression<'_>, scope: &mut Scope) {
    let Form::Binary(operator, left, right) = guard.form() else { return };
    if operator == Binary::And {
        return [left, right].into_iter().for_each(|side| narrow_by_guard(side, scope));
    }
    let (Form::Local(slot), Form::Int(bound)) = (left.form(), right.form()) else { return };
    let bounds = match operator {
        Binary::Greater | Binary::GreaterEqual => Range(bound, i128::MAX),
        Binary::Less | Binary::LessEqual => Range(i128::MIN, bound),
        _ => return,
    };
    if let Some(Some(Value::One(code))) = scope.locals.get_mut(slot) {
        code.range = code.range.map(|range| range.clamped(bounds));
    }
}
