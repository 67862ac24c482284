//! `let`s. Each becomes a function for each sort of arguments that it is used with.

use gisel_mir::Symbol;

use super::code::{self, Code, Sort, comment, uses};
use super::collection::Value;
use super::expression::Scope;
use super::{Exporter, Result, names, refusal};

/// What a function may need besides its arguments, and how it is declared.
const SURROUNDINGS: [(&str, &str); 5] = [
    ("Helper", "LegalizerHelper &Helper"),
    ("MI", "const MachineInstr &MI"),
    ("MRI", "const MachineRegisterInfo &MRI"),
    ("ST", "const TargetSubtargetInfo &ST"),
    ("Query", "const LegalityQuery &Query"),
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    name: Symbol,
    /// How many definitions of the name count.
    definitions: usize,
    parameters: Vec<Sort>,
    is_in_template: bool,
}

#[derive(Clone)]
pub struct Function {
    name: String,
    surroundings: Vec<&'static str>,
    result: Sort,
}

impl Exporter<'_> {
    /// How many definitions of `name` are in sight.
    pub(super) fn definitions(&self, name: Symbol, scope: &Scope) -> usize {
        let all = self.catalog.lets.get(&name).map_or(&[][..], Vec::as_slice);
        all.iter().filter(|it| scope.horizon.is_none_or(|horizon| it.order < horizon)).count()
    }

    /// The value of `name` for `arguments`, by the first `definitions` of it.
    pub(super) fn apply(
        &mut self,
        name: Symbol,
        definitions: usize,
        arguments: Vec<Value>,
        scope: &Scope,
    ) -> Result<Value> {
        let passed = |argument: &Value| match argument {
            Value::One(code) if !code.is_wide() => Some(code.as_argument()),
            _ => None,
        };
        let passed = arguments.iter().map(passed).collect::<Option<Vec<_>>>();
        if let Some(passed) = passed.filter(|_| scope.horizon.is_none() && scope.opcode.is_none()) {
            let (parameters, texts): (Vec<Sort>, Vec<String>) = passed.into_iter().unzip();
            let instance = Instance { name, definitions, parameters, is_in_template: scope.is_template };
            if let Some(Function { name, surroundings, result }) = self.function_for(instance)? {
                let all: Vec<&str> =
                    surroundings.into_iter().chain(texts.iter().map(String::as_str)).collect();
                return Ok(Value::One(Code::atom(result, format!("{name}({})", all.join(", ")))));
            }
        }
        self.substitute(name, definitions, arguments, scope)
    }

    /// The body of `name` with `arguments` in it. A definition under an `if` gives way to the one before.
    fn substitute(
        &mut self,
        name: Symbol,
        definitions: usize,
        arguments: Vec<Value>,
        scope: &Scope,
    ) -> Result<Value> {
        let place = definitions
            .checked_sub(1)
            .ok_or_else(|| refusal(format!("`{name}`, which has no definition")))?;
        let definition = &self.catalog.lets[&name][place];
        if definition.heading.parameters != arguments.len() {
            return Err(refusal(format!("`{name}` with this number of arguments")));
        }
        let holds = self.all_hold(&definition.conditions)?;
        let locals = arguments.iter().cloned().map(Some).collect();
        let value =
            self.value(definition.value, &Scope { locals, definition: Some((name, place)), ..*scope })?;
        if holds.constant == Some(1) || place == 0 {
            return Ok(value);
        }
        Value::choose(holds, value, self.substitute(name, place, arguments, scope)?)
    }

    /// `None` if the value is better written out: a set, a bit pattern, a constant or another name.
    fn function_for(&mut self, instance: Instance) -> Result<Option<Function>> {
        let Instance { name, definitions, .. } = instance;
        if definitions == 0 || self.lets.contains_key(&instance) {
            return Ok(self.lets.get(&instance).cloned());
        }
        let heading = self.catalog.lets[&name][definitions - 1].heading;
        let parameters: Vec<_> =
            instance.parameters.iter().zip(names::variables(&heading.locals, &[])).collect();
        if parameters.len() != instance.parameters.len() {
            return Ok(None);
        }
        let arguments =
            parameters.iter().map(|(sort, name)| Value::One(Code::variable(**sort, name))).collect();
        let scope = Scope { is_template: instance.is_in_template, ..Scope::default() };
        let Value::One(code) = self.substitute(name, definitions, arguments, &scope)? else {
            return Ok(None);
        };
        if code.is_wide() || code.known.is_some() || code.constant.is_some() || uses(&code.text, &code.text) {
            return Ok(None);
        }
        let body = self.names.declare_constants(&format!("return {code};\n"));
        let (surroundings, mut declared): (Vec<&str>, Vec<String>) =
            SURROUNDINGS.iter().filter(|it| uses(&body, it.0)).map(|it| (it.0, it.1.to_owned())).unzip();
        declared.extend(parameters.iter().map(|(sort, name)| format!("{}{name}", sort.declaration())));
        let verb = if code.sort == Sort::Bool { "check" } else { "get" };
        let function =
            Function { name: self.names.function(verb, name.as_str()), surroundings, result: code.sort };
        let head = format!("{}{}", code.sort.declaration(), function.name);
        self.functions
            .push(comment("///", &heading.place.comment()) + &code::function(&head, &declared, &body));
        self.lets.insert(instance, function.clone());
        Ok(Some(function))
    }
}
