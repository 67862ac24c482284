//! One rule, as calls on a `LegalizeRuleSet`.

use gisel_rules::Action;
use gisel_rules::view::Kind;

use super::code::{Binding, Code, Sort};
use super::collection::{Member, Value, braced};
use super::expression::type_of;
use super::{Result, refusal};

/// The actions that have the forms `legal()`, `legalIf`, `legalFor` and `legalForCartesianProduct`.
const PLAIN: [Action; 5] =
    [Action::Legal, Action::Lower, Action::Custom, Action::Libcall, Action::Unsupported];

/// A call is broken into a line for each argument past this length.
const LINE: usize = 76;

/// Which queries a rule of a plain action takes.
pub struct Selection {
    pub action: Action,
    pub condition: Code,
    shape: Shape,
}

enum Shape {
    Listed(Vec<Member>),
    Product(Vec<Value>),
    Other,
}

/// `None` if the rule changes a type.
pub fn selection(form: &str, values: &[Value]) -> Result<Option<Selection>> {
    let form = match form {
        "alwaysLegal" => "legal",
        "legalForTypeWithAnyImm" => "legalFor",
        form => form,
    };
    let Some((action, suffix)) = PLAIN.into_iter().find_map(|it| Some((it, form.strip_prefix(it.name())?)))
    else {
        return Ok(None);
    };
    let (condition, shape) = match (suffix, values) {
        ("", _) => (Code::bool(true), Shape::Other),
        ("If", [condition, ..]) => (condition.clone().single()?.condition()?, Shape::Other),
        ("IfMemSizeNotPow2", _) => (Code::asked("memSizeInBytesNotPow2(0)"), Shape::Other),
        ("IfMemSizeNotByteSizePow2", _) => (Code::asked("memSizeNotByteSizePow2(0)"), Shape::Other),
        ("For", _) => {
            let members = listed(values);
            (is_listed(&members)?, Shape::Listed(members))
        }
        ("ForCartesianProduct", [first, rest @ ..]) => {
            let sets = if rest.is_empty() { vec![first.clone(); 2] } else { values.to_vec() };
            (Value::has_each_type(&sets)?, Shape::Product(sets))
        }
        _ => return Ok(None),
    };
    Ok(Some(Selection { action, condition, shape }))
}

/// A rule that is no [`Selection`]. LLVM has it under the same name, or has its parts.
pub fn changing_rule(form: &str, kinds: &[Kind], values: &[Value]) -> Result<String> {
    match (form, values) {
        ("widenScalarFor" | "narrowScalarFor", [sets @ .., Value::One(mutation)]) => {
            let condition = is_listed(&listed(sets))?;
            Ok(call(&form.replace("For", "If"), &[functor(&condition), functor(mutation)]))
        }
        ("widenScalarOrEltToNextMultipleOf", [Value::One(index), Value::One(size)]) => {
            let divisor = size.within(Binding::Prefix);
            let text = format!("Query.Types[{index}].getScalarSizeInBits() % {divisor} != 0");
            let mutation = format!("{form}({index}, {})", settled(size)?);
            Ok(call("widenScalarIf", &[functor(&Code::atom(Sort::Bool, text)), mutation]))
        }
        ("legalForTypesWithMemDesc", _) => {
            let rows = Value::Set(values.iter().flat_map(Value::spliced).collect()).spelled();
            Ok(call(form, &[rows.ok_or_else(|| refusal("rows that are computed"))?]))
        }
        _ => {
            let argument = |(kind, value): (&Kind, &Value)| match (kind, value.clone().single()?) {
                (Kind::Bool, code) => Ok(functor(&code.condition()?)),
                (Kind::Mutation, code) => Ok(functor(&code)),
                (Kind::Type, code) => settled(&type_of(code)?),
                (_, code) => settled(&code),
            };
            Ok(call(form, &kinds.iter().zip(values).map(argument).collect::<Result<Vec<_>>>()?))
        }
    }
}

impl Selection {
    /// The calls that answer `action` to these queries.
    pub fn calls(&self, action: Action) -> Vec<String> {
        let name = action.name();
        let short = match &self.shape {
            Shape::Other if self.condition.constant == Some(1) => {
                Some(vec![call(if action == Action::Legal { "alwaysLegal" } else { name }, &[])])
            }
            Shape::Listed(members) if action != Action::Unsupported => {
                let runs = members.chunk_by(|a, b| {
                    a.when.text == b.when.text && a.value.parts().len() == b.value.parts().len()
                });
                runs.map(|run| listing(action, run)).collect()
            }
            Shape::Product(sets) if sets.len() == 2 && action != Action::Unsupported => {
                let is_plain = |it: &Member| it.when.constant == Some(1) && it.value.is_types(1);
                let spelled = |set: &Value| {
                    braced(set.spliced().iter().map(|it| it.value.spelled().filter(|_| is_plain(it))))
                };
                let sets = sets.iter().map(spelled).collect::<Option<Vec<_>>>();
                sets.map(|sets| vec![call(&format!("{name}ForCartesianProduct"), &sets)])
            }
            _ => None,
        };
        short.unwrap_or_else(|| vec![call(&format!("{name}If"), &[functor(&self.condition)])])
    }
}

/// `legalFor({...})` for types or pairs under one condition, if LLVM has such a form.
fn listing(action: Action, run: &[Member]) -> Option<String> {
    let when = &run[0].when;
    let is_plain = |it: &&Member| it.value.is_types(1) || it.value.is_types(2);
    let list = braced(run.iter().map(|it| Some(it).filter(is_plain)?.value.spelled()))?;
    let form = format!("{}For", action.name());
    match when.constant {
        Some(1) => Some(call(&form, &[list])),
        _ => {
            (action != Action::Lower && !when.uses("Query")).then(|| call(&form, &[when.text.clone(), list]))
        }
    }
}

/// The members of a rule's list, in which a condition holds for all after it.
fn listed(arguments: &[Value]) -> Vec<Member> {
    let (mut open, mut members) = (Code::bool(true), Vec::new());
    for member in arguments.iter().flat_map(Value::spliced) {
        match member.value {
            Value::One(code) if code.sort == Sort::Bool => open = open.and(member.when.not().or(code)),
            _ => members.push(member.only_if(&open)),
        }
    }
    members
}

fn is_listed(members: &[Member]) -> Result<Code> {
    let has = |it: &Member| Value::has_each_type(it.value.parts()).map(|each| it.when.clone().and(each));
    members.iter().try_fold(Code::bool(false), |any, member| Ok(any.or(has(member)?)))
}

/// An argument that LLVM takes once, when it builds its table.
fn settled(code: &Code) -> Result<String> {
    if code.uses("Query") {
        return Err(refusal(
            "this form with an argument that depends on the query; use one that ends in `If`",
        ));
    }
    Ok(code.text.clone())
}

/// A condition or a mutation, as a function of the query.
fn functor(code: &Code) -> String {
    let captures = if code.uses("ST") { "=, &ST" } else { "=" };
    let lambda = || format!("[{captures}](const LegalityQuery &Query) {{\n  return {code};\n}}");
    code.combinator.clone().unwrap_or_else(lambda)
}

fn call(form: &str, arguments: &[String]) -> String {
    let short = format!(".{form}({})", arguments.join(", "));
    if arguments.len() < 2 || short.len() <= LINE && !short.contains('\n') {
        return short;
    }
    format!(".{form}(\n{})", arguments.join(",\n")).replace('\n', "\n    ")
}
