//! `let`s. Each becomes a function for each sort of arguments that it is used with.

use gisel_mir::Symbol;
use gisel_rules::view;

use super::{Expressions, Scope, Subject};
use crate::export::cpp::code::{Code, Parameter, Sort};
use crate::export::cpp::collection::Value;
use crate::export::cpp::names::{Names, camel_case};
use crate::export::cpp::range::Range;
use crate::export::cpp::syntax::{comment, function, uses};
use crate::export::cpp::unit::UNNAMED;
use crate::export::error::{Result, refusal};

/// What a function may need besides its arguments, and how it is declared.
const SURROUNDINGS: [(&str, &str); 8] = [
    ("Helper", "LegalizerHelper &Helper"),
    ("MI", "const MachineInstr &MI"),
    ("MRI", "const MachineRegisterInfo &MRI"),
    ("VT", "GISelValueTracking &VT"),
    ("ST", "const TargetSubtargetInfo &ST"),
    ("Query", "const LegalityQuery &Query"),
    ("TypeIdx", "unsigned TypeIdx"),
    ("NewTy", "LLT NewTy"),
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    name: Symbol,
    /// How many definitions of the name count.
    definitions: usize,
    parameters: Vec<Parameter>,
    subject: Subject,
}

#[derive(Clone)]
pub struct Function {
    name: String,
    surroundings: Vec<&'static str>,
    result: Sort,
    range: Option<Range>,
}

impl Expressions<'_> {
    /// How many definitions of `name` are in sight of a use with this many `arguments`.
    pub(super) fn definitions(&self, name: Symbol, arguments: usize, scope: &Scope) -> usize {
        let all = self.catalog.lets.get(&name).map_or(&[][..], Vec::as_slice);
        let visible =
            &all[..all.partition_point(|it| scope.horizon.is_none_or(|horizon| it.order < horizon))];
        // The prelude keeps its own definition if a target uses the name for something else.
        let fitting = visible.iter().rposition(|it| it.it.0.parameters == arguments);
        fitting.map_or(visible.len(), |place| place + 1)
    }

    /// The value of `name` for `arguments`, by the first `definitions` of it.
    pub(super) fn apply(
        &mut self,
        name: Symbol,
        definitions: usize,
        arguments: Vec<Value>,
        scope: &Scope,
    ) -> Result<Value> {
        let codes: Option<Vec<Code>> = arguments.iter().map(|it| it.clone().single().ok()).collect();
        let Some(codes) = codes.filter(|_| scope.horizon.is_none() && scope.opcode.is_none()) else {
            return self.substitute(name, definitions, arguments, scope);
        };
        // A function on types reads better than one on type indices or registers, and is tried first.
        let is_index = |it: &Code| match scope.subject {
            Subject::Instruction => it.sort == Sort::Register,
            _ => it.is_in(Range(0, 2)) && it.fixed.is_some(),
        };
        let indexed =
            |it: &Code| Ok(if is_index(it) { Code { sort: Sort::Indexed, ..it.ty()? } } else { it.clone() });
        if codes.iter().any(is_index) {
            let types = codes.iter().map(indexed).collect::<Result<Vec<_>>>()?;
            if let Ok(Some(call)) = self.call_function(name, definitions, &types, scope) {
                return Ok(call.into());
            }
        }
        let is_settled = !codes.is_empty() && codes.iter().all(|it| it.fixed.is_some());
        let settled =
            is_settled.then(|| self.substitute(name, definitions, arguments.clone(), scope)).transpose()?;
        match settled.filter(|it| matches!(it, Value::One(code) if code.fixed.is_some())) {
            Some(value) => Ok(value),
            None => match self.call_function(name, definitions, &codes, scope)? {
                Some(call) => Ok(call.into()),
                None => self.substitute(name, definitions, arguments, scope),
            },
        }
    }

    fn call_function(
        &mut self,
        name: Symbol,
        definitions: usize,
        arguments: &[Code],
        scope: &Scope,
    ) -> Result<Option<Code>> {
        let passed = arguments.iter().map(|it| it.as_argument(false)).collect::<Result<Vec<_>>>()?;
        let (parameters, texts): (Vec<Parameter>, Vec<String>) = passed.into_iter().unzip();
        let instance = Instance { name, definitions, parameters, subject: scope.subject };
        if !self.lets.contains_key(&instance) {
            let function = self.function_for(&instance);
            self.lets.insert(instance.clone(), function.clone().ok().flatten());
            function?;
        }
        Ok(self.lets[&instance].as_ref().map(|function| {
            let all =
                Vec::from_iter(function.surroundings.iter().copied().chain(texts.iter().map(String::as_str)));
            Code {
                range: function.range,
                ..Code::atom(function.result, format!("{}({})", function.name, all.join(", ")))
            }
        }))
    }

    /// The body of `name` with `arguments` in it. A definition under an `if` gives way to the one before.
    fn substitute(
        &mut self,
        name: Symbol,
        definitions: usize,
        arguments: Vec<Value>,
        scope: &Scope,
    ) -> Result<Value> {
        let (mut branches, all) = (Vec::new(), &self.catalog.lets[&name]);
        for (place, definition) in all[..definitions].iter().enumerate().rev() {
            let (heading, body) = definition.it;
            if heading.parameters != arguments.len() {
                return Err(refusal(format!("`{name}` with this number of arguments")));
            }
            let holds = self.all_hold(&definition.conditions)?;
            if holds.truth() == Some(false) {
                continue;
            }
            let locals = arguments.iter().cloned().map(Some).collect();
            let value = self.value(body, &Scope { locals, definition: Some((name, place)), ..*scope })?;
            let is_last = holds.truth().is_some();
            branches.push((holds, value));
            if is_last {
                break;
            }
        }
        let (_, last) =
            branches.pop().ok_or_else(|| refusal(format!("`{name}`, which has no definition")))?;
        branches.into_iter().try_rfold(last, |otherwise, (holds, then)| Value::choose(holds, then, otherwise))
    }

    /// `None` if the value is better written out: a set, a bit pattern, a constant or another name.
    fn function_for(&mut self, instance: &Instance) -> Result<Option<Function>> {
        let &Instance { name, definitions, subject, .. } = instance;
        let Some(last) = definitions.checked_sub(1) else { return Ok(None) };
        let (heading, mut variables) = (self.catalog.lets[&name][last].it.0, Names::default());
        let named = heading.locals.iter().map(|local| variables.variable(local));
        let parameters = Vec::from_iter(instance.parameters.iter().zip(named));
        if parameters.len() != instance.parameters.len() {
            return Ok(None);
        }
        let arguments = parameters.iter().map(|(parameter, name)| parameter.read(name).into()).collect();
        let Value::One(code) =
            self.substitute(name, definitions, arguments, &Scope { subject, ..Scope::default() })?
        else {
            return Ok(None);
        };
        // The query may lack a type that the body would not have looked at.
        let is_too_eager = code.uses("Query") && parameters.iter().any(|it| it.0.sort == Sort::Indexed);
        let is_plain = code.fixed.is_some() || code.mask.is_some() || uses(&code.text, &code.text);
        if is_too_eager
            || is_plain
            || code.known.is_some()
            || matches!(code.sort, Sort::Indexed | Sort::Operand)
        {
            return Ok(None);
        }
        let body = self.unit.declare_constants(&format!("return {code};\n"));
        let (surroundings, mut declared): (Vec<&str>, Vec<String>) =
            SURROUNDINGS.iter().filter(|it| uses(&body, it.0)).map(|it| (it.0, it.1.to_owned())).unzip();
        declared.extend(parameters.iter().map(|(parameter, name)| parameter.declare(name)));
        let result = code.as_argument(false)?.0.sort;
        let head = format!("static {}{UNNAMED}", result.declaration());
        let text =
            comment("///", &heading.place.comment().join(" ")) + &function(&head, &declared, "", &body);
        let name = self.unit.define(&function_name(name.as_str(), parameters.len(), result), &text, None);
        Ok(Some(Function { name, surroundings, result, range: code.range }))
    }
}

/// A question keeps its name. Anything else gets a verb, which also sets it apart from the names of C++ and LLVM.
pub(super) fn function_name(name: &str, parameters: usize, result: Sort) -> String {
    let camel = camel_case(name);
    let starts_with =
        |verb: &str| camel.strip_prefix(verb).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let is_question = ["Is", "Has", "Needs", "Lacks", "May", "Can"].into_iter().any(starts_with);
    match result {
        Sort::Bool if is_question && view::Function::called(name, parameters).is_none() => {
            camel[..1].to_lowercase() + &camel[1..]
        }
        Sort::Bool => format!("check{camel}"),
        _ => format!("get{camel}"),
    }
}
