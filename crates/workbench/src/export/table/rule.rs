//! One rule, as calls on a `LegalizeRuleSet`.

use gisel_mir::{Diagnostic, Opcode, op};
use gisel_rules::view::{Binary, Expression, Kind};
use gisel_rules::{Action, Rule};

use crate::export::cpp::code::{Binding, Code, Sort};
use crate::export::cpp::collection::{ACCESS_ROW, Member, Value, braced, is_each_in, lists_access, spelled};
use crate::export::cpp::range::Range;
use crate::export::cpp::{integer, operators};
use crate::export::error::{Result, refusal};
use crate::export::expression::{Expressions, Scope, Subject, access_size_and_align};

/// The actions that have the forms `legal()`, `legalIf`, `legalFor` and `legalForCartesianProduct`.
const PLAIN: [Action; 5] =
    [Action::Legal, Action::Lower, Action::Custom, Action::Libcall, Action::Unsupported];

/// A rule as it stands in a file.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub rule: &'a Rule,
    pub form: &'static str,
    pub arguments: &'a [(Kind, Expression<'a>)],
    pub is_llvms: bool,
}

/// A rule in C++.
pub struct Translated {
    /// Which queries it takes.
    pub condition: Code,
    /// The type index that it changes, and the new type.
    pub mutation: Option<Code>,
    listing: Listing,
}

/// How LLVM can say a rule more shortly than by its condition.
enum Listing {
    Types(Vec<Member>),
    Product(Vec<Value>),
    /// The call of a form that has one action only.
    Call(String),
    None,
}

impl Written<'_> {
    /// Its action, unless that changes a type.
    pub fn action(&self) -> Option<Action> {
        let form = if self.form == "alwaysLegal" { "legal" } else { self.form };
        PLAIN.into_iter().find(|action| form.starts_with(action.name()))
    }

    /// Points an error that has no place yet at this rule.
    pub fn locate(&self, error: Diagnostic) -> Diagnostic {
        if error.location().is_some() { error } else { self.rule.diagnostic(error.message()) }
    }

    pub fn translate(&self, opcode: Opcode, expressions: &mut Expressions<'_>) -> Result<Translated> {
        let has_access = matches!(opcode, op::G_LOAD | op::G_SEXTLOAD | op::G_ZEXTLOAD | op::G_STORE);
        let subject = if has_access { Subject::Access } else { Subject::Query };
        let (kinds, written): (Vec<Kind>, Vec<Expression>) = self.arguments.iter().copied().unzip();
        let mut translate = |opcode| {
            let scope = Scope { subject, opcode, ..Scope::default() };
            let values = expressions.values(&written, &scope)?;
            match self.action() {
                Some(action) => plain(
                    self.form,
                    self.form.strip_prefix(action.name()).unwrap_or_default(),
                    &values,
                    &scope,
                ),
                None => changing(self.form, &kinds, &values),
            }
        };
        // Opcodes can share a rule that asks the query for the opcode, but not every form can ask.
        translate(None).or_else(|_| translate(Some(opcode))).map_err(|error| self.locate(error))
    }
}

/// A rule whose `form` is the name of an action, and a `suffix`.
fn plain(form: &str, suffix: &str, values: &[Value], scope: &Scope) -> Result<Translated> {
    let mut mutation = None;
    let (condition, listing) = match (suffix, values) {
        ("If", [condition, rest @ ..]) => {
            mutation = rest.first().cloned().map(Value::single).transpose()?;
            (condition.clone().single()?.condition()?, Listing::None)
        }
        ("IfMemSizeNotPow2", _) => (Code::asked("memSizeInBytesNotPow2(0)"), Listing::Call(call(form, &[]))),
        ("IfMemSizeNotByteSizePow2", _) => {
            (Code::asked("memSizeNotByteSizePow2(0)"), Listing::Call(call(form, &[])))
        }
        ("For", _) => (is_listed(&listed(values))?, Listing::Types(listed(values))),
        ("ForTypeWithAnyImm", _) => {
            let short =
                spelled(&listed(values), &[Sort::Type]).map(|types| Listing::Call(call(form, &[types])));
            (is_listed(&listed(values))?, short.unwrap_or(Listing::Types(listed(values))))
        }
        ("ForCartesianProduct", [first, rest @ ..]) => {
            let sets = if rest.is_empty() { vec![first.clone(); 2] } else { values.to_vec() };
            (is_each_in(&Value::query_types(sets.len()), &sets)?, Listing::Product(sets))
        }
        ("ForTypesWithMemDesc", _) => {
            let rows = Vec::from_iter(values.iter().flat_map(Value::spliced));
            let short = spelled(&rows, &ACCESS_ROW).map(|rows| Listing::Call(call(form, &[rows])));
            let condition = lists_access(&rows, Value::query_types, access_size_and_align(scope).each_ref())?;
            (condition, short.unwrap_or(Listing::None))
        }
        _ => (Code::bool(true), Listing::None),
    };
    Ok(Translated { condition, mutation, listing })
}

/// A rule that changes a type. LLVM has it under the same name, or has its parts.
fn changing(form: &str, kinds: &[Kind], values: &[Value]) -> Result<Translated> {
    let by_parts = |form: &str, condition: Code, mutation: Code| {
        let listing = Listing::Call(call(form, &[functor(&condition), functor(&mutation)]));
        Ok(Translated { condition, mutation: Some(mutation), listing })
    };
    match (form, values) {
        ("widenScalarFor" | "narrowScalarFor", [sets @ .., last]) => {
            by_parts(&form.replace("For", "If"), is_listed(&listed(sets))?, last.clone().single()?)
        }
        ("widenScalarOrEltToNextMultipleOf", [Value::One(index), Value::One(size)]) => {
            let rest = operators::binary(index.ty()?.element_size(), Binary::Remainder, Code::clone(size))?;
            let mutation = Code::asked(&format!("{form}({}, {})", settled(index)?, settled(size)?));
            by_parts("widenScalarIf", rest.condition()?, mutation)
        }
        (_, [Value::One(condition), Value::One(mutation)]) if kinds == [Kind::Bool, Kind::Mutation] => {
            by_parts(form, Code::clone(condition).condition()?, Code::clone(mutation))
        }
        _ => {
            let argument = |(kind, value): (&Kind, &Value)| match (kind, value.clone().single()?) {
                (Kind::Bool, code) => Ok(functor(&code.condition()?)),
                (Kind::Mutation, code) => Ok(functor(&code)),
                (Kind::Type, code) => settled(&code.ty()?),
                (_, code) => settled(&integer::narrowed(
                    integer::extreme("max", vec![code, Code::int(0)])?,
                    Range::NATURAL,
                )?),
            };
            let call = call(form, &kinds.iter().zip(values).map(argument).collect::<Result<Vec<_>>>()?);
            let step = format!("LegalizeRuleSet(){call}.apply(Query)");
            Ok(Translated {
                condition: Code::new(
                    Sort::Bool,
                    Binding::Comparison,
                    format!("{step}.Action != LegalizeActions::Unsupported"),
                ),
                mutation: Some(Code::atom(
                    Sort::Mutation,
                    format!("std::pair({step}.TypeIdx, {step}.NewType)"),
                )),
                listing: Listing::Call(call),
            })
        }
    }
}

impl Translated {
    /// The calls that add the rule. It was written with the action `own`, and is to give the `answer`.
    pub fn calls(&self, own: Option<Action>, answer: Option<Action>) -> Vec<String> {
        let action = match (&self.listing, answer) {
            (Listing::Call(call), _) if own == answer => return vec![call.clone()],
            (_, answer) => answer.unwrap_or(Action::Custom),
        };
        let name = action.name();
        let short = match &self.listing {
            _ if self.condition.truth() == Some(true) => {
                Some(vec![call(if action == Action::Legal { "alwaysLegal" } else { name }, &[])])
            }
            Listing::Types(members) => listings(action, members),
            Listing::Product(sets) if sets.len() == 2 && action != Action::Unsupported => {
                let sets: Option<Vec<String>> =
                    sets.iter().map(|set| spelled(&set.choices(), &[Sort::Type])).collect();
                sets.map(|sets| vec![call(&format!("{name}ForCartesianProduct"), &sets)])
            }
            _ => None,
        };
        short.unwrap_or_else(|| vec![call(&format!("{name}If"), &[functor(&self.condition)])])
    }
}

/// A `legalFor({...})` for each run of types or pairs under one condition, if LLVM has such forms.
fn listings(action: Action, members: &[Member]) -> Option<Vec<String>> {
    let rows = members.iter().map(Member::rows).collect::<Option<Vec<_>>>()?.concat();
    let listing = |run: &[Member]| {
        let (when, count) = (&run[0].when, run[0].value.parts().len());
        let most = if action == Action::Unsupported { 1 } else { 2 };
        let list = braced(run.iter().map(|it| it.value.spelled([Sort::Type; 2][..most].get(..count)?)))?;
        let form = format!("{}For", action.name());
        let takes_condition = !matches!(action, Action::Lower | Action::Unsupported) && !when.uses("Query");
        match when.truth() {
            Some(true) => Some(call(&form, &[list])),
            _ => takes_condition.then(|| call(&form, &[when.text.clone(), list])),
        }
    };
    let runs =
        rows.chunk_by(|a, b| a.when.text == b.when.text && a.value.parts().len() == b.value.parts().len());
    runs.map(listing).collect::<Option<Vec<_>>>().filter(|calls| !calls.is_empty())
}

/// The members of a rule's list, in which a condition holds for all after it.
fn listed(arguments: &[Value]) -> Vec<Member> {
    let (mut open, mut members) = (Code::bool(true), Vec::new());
    for member in arguments.iter().flat_map(Value::spliced) {
        match member.value {
            Value::One(code) if code.sort == Sort::Bool => {
                open = open.and(Code::any([member.when.not(), *code]))
            }
            _ => members.push(member.only_if(&open)),
        }
    }
    members
}

fn is_listed(members: &[Member]) -> Result<Code> {
    let runs = members.chunk_by(|a, b| a.value.parts().len() == b.value.parts().len());
    let is_in =
        |run: &[Member]| Value::Set(run.to_vec()).contains(&Value::query_types(run[0].value.parts().len()));
    runs.map(is_in).collect::<Result<Vec<_>>>().map(Code::any)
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
    let query = if code.uses("Query") { "Query" } else { "" };
    code.combinator
        .clone()
        .unwrap_or_else(|| format!("[{captures}](const LegalityQuery &{query}) {{ return {code}; }}"))
}

fn call(form: &str, arguments: &[String]) -> String {
    format!(".{form}({})", arguments.join(", "))
}
