//! Sets and tuples. They have no counterpart in C++, and are taken apart where they are used.

use gisel_rules::view::Binary;

use super::code::{Code, Sort};
use super::operators;
use super::range::Range;
use crate::export::error::{Result, refusal};

/// How many rows a tuple of sets may become, before it is tested set by set.
const ROWS: usize = 256;

#[derive(Clone)]
pub enum Value {
    One(Box<Code>),
    Tuple(Vec<Value>),
    Set(Vec<Member>),
}

#[derive(Clone)]
pub struct Member {
    /// When the set has it.
    pub when: Code,
    pub value: Value,
}

impl From<Code> for Value {
    fn from(code: Code) -> Value {
        Value::One(code.into())
    }
}

impl Member {
    pub fn only_if(self, condition: &Code) -> Member {
        Member { when: condition.clone().and(self.when), ..self }
    }

    /// A tuple of sets as a tuple for each choice from them. `None` if those are too many.
    pub fn rows(&self) -> Option<Vec<Member>> {
        let Value::Tuple(parts) = &self.value else { return Some(vec![self.clone()]) };
        let mut rows = vec![(self.when.clone(), Vec::new())];
        for choices in parts.iter().map(Value::choices) {
            if rows.len() * choices.len() > ROWS {
                return None;
            }
            let longer = |(when, row): &(Code, Vec<Value>), it: &Member| {
                (when.clone().and(it.when.clone()), [&row[..], std::slice::from_ref(&it.value)].concat())
            };
            rows = rows.iter().flat_map(|row| choices.iter().map(|it| longer(row, it))).collect();
        }
        Some(rows.into_iter().map(|(when, row)| Member { when, value: Value::Tuple(row) }).collect())
    }
}

impl Value {
    pub fn single(self) -> Result<Code> {
        if let Value::One(code) = self { Ok(*code) } else { Err(refusal("a set or a tuple here")) }
    }

    /// What this adds to a list: a set its members, anything else itself.
    pub fn spliced(&self) -> Vec<Member> {
        match self {
            Value::Set(members) => members.clone(),
            _ => vec![Member { when: Code::bool(true), value: self.clone() }],
        }
    }

    /// What a single value is compared with, to see whether it is in this.
    pub fn choices(&self) -> Vec<Member> {
        self.parts().iter().flat_map(Value::spliced).collect()
    }

    /// The parts of a tuple. Anything else is its own only part.
    pub fn parts(&self) -> &[Value] {
        if let Value::Tuple(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// How long its C++ is.
    pub fn size(&self) -> usize {
        match self {
            Value::One(code) => code.text.len() + code.known.as_ref().map_or(0, |it| it.text.len()),
            Value::Tuple(parts) => parts.iter().map(Value::size).sum(),
            Value::Set(members) => members.iter().map(|it| it.when.text.len() + it.value.size()).sum(),
        }
    }

    pub fn choose(condition: Code, then: Value, otherwise: Value) -> Result<Value> {
        Ok(match (condition.truth(), then, otherwise) {
            (Some(false), _, taken) | (Some(true), taken, _) => taken,
            (_, Value::One(then), Value::One(otherwise)) => {
                operators::choose(condition, *then, *otherwise)?.into()
            }
            (_, then, otherwise) => {
                let branches = [(then, condition.clone()), (otherwise, condition.not())];
                let members =
                    |(set, when): (Value, Code)| set.spliced().into_iter().map(move |it| it.only_if(&when));
                Value::Set(branches.into_iter().flat_map(members).collect())
            }
        })
    }

    pub fn equals(&self, other: &Value) -> Result<Code> {
        match (self, other) {
            (Value::One(left), Value::One(right)) => {
                operators::binary(Code::clone(left), Binary::Equal, Code::clone(right))
            }
            (Value::Tuple(lefts), Value::Tuple(rights)) if lefts.len() == rights.len() => {
                let each = lefts.iter().zip(rights).map(|(left, right)| right.contains(left));
                each.collect::<Result<Vec<_>>>().map(Code::all)
            }
            _ => Err(refusal("this comparison of sets")),
        }
    }

    /// Whether `value` is in this set. A tuple lists members, unless `value` is to be compared with it.
    pub fn contains(&self, value: &Value) -> Result<Code> {
        let is_tuple = |value: &Value| matches!(value, Value::Tuple(_));
        let is_listing = !is_tuple(value) || self.parts().iter().any(is_tuple);
        let members = if is_listing { self.choices() } else { self.spliced() };
        let each = members.iter().map(|it| Ok(it.when.clone().and(value.equals(&it.value)?)));
        let code = each.collect::<Result<Vec<_>>>().map(Code::any)?;
        Ok(match set_predicate(value, &members) {
            Some(predicate) if members.len() > 1 && code.fixed.is_none() => {
                Code { combinator: Some(predicate), ..code }
            }
            _ => code,
        })
    }

    /// The first types of the query.
    pub fn query_types(count: usize) -> Value {
        let ty = |index| Code::atom(Sort::Type, format!("Query.Types[{index}]")).into();
        if count == 1 { ty(0) } else { Value::Tuple((0..count).map(ty).collect()) }
    }

    /// This as C++ lists it, if it is made of values of these `sorts` that do not depend on the query.
    pub fn spelled(&self, sorts: &[Sort]) -> Option<String> {
        let one = |(value, &sort): (&Value, &Sort)| match value {
            Value::One(code) if code.sort == sort && !code.uses("Query") => (sort == Sort::Type
                || code.fixed.is_some() && code.is_in(Range::NATURAL))
            .then(|| code.text.clone()),
            _ => None,
        };
        match self.parts() {
            parts if parts.len() != sorts.len() => None,
            [only] => one((only, &sorts[0])),
            parts => braced(parts.iter().zip(sorts).map(one)),
        }
    }
}

/// `members` as C++ lists them, if they are always there and [can be spelled](Value::spelled).
pub fn spelled(members: &[Member], sorts: &[Sort]) -> Option<String> {
    let rows: Vec<Vec<Member>> = members.iter().map(Member::rows).collect::<Option<_>>()?;
    braced(rows.iter().flatten().map(|it| it.value.spelled(sorts).filter(|_| it.when.truth() == Some(true))))
}

/// `{a, b}`, if all of them are there.
pub fn braced(items: impl Iterator<Item = Option<String>>) -> Option<String> {
    let items: Vec<String> = items.collect::<Option<_>>()?;
    (!items.is_empty()).then(|| format!("{{{}}}", items.join(", ")))
}

/// LLVM's predicate for whether some types of the query are among `members`.
fn set_predicate(types: &Value, members: &[Member]) -> Option<String> {
    let index =
        |it: &Value| if let Value::One(code) = it { Some(code.type_index()?.to_string()) } else { None };
    let indices: Vec<String> = types.parts().iter().map(index).collect::<Option<_>>()?;
    let name = ["typeInSet", "typePairInSet", "typeTupleInSet"].get(indices.len().checked_sub(1)?)?;
    Some(format!("{name}({}, {})", indices.join(", "), spelled(members, &vec![Sort::Type; indices.len()])?))
}

/// Whether the query's access fits one of `rows`: sets for its `types`, a type in memory, and an alignment.
pub fn lists_access(
    rows: &[Member],
    types: impl Fn(usize) -> Value,
    [size, align]: [&Code; 2],
) -> Result<Code> {
    let fits = |row: &Member| {
        let [sets @ .., Value::One(stored), Value::One(least)] = row.value.parts() else {
            return Err(refusal("a row that does not end in a type and an alignment"));
        };
        Ok(Code::all([
            row.when.clone(),
            is_each_in(&types(sets.len()), sets)?,
            operators::binary(size.clone(), Binary::Equal, stored.ty()?.size())?,
            operators::binary(align.clone(), Binary::GreaterEqual, Code::clone(least))?,
        ]))
    };
    rows.iter().map(fits).collect::<Result<Vec<_>>>().map(Code::any)
}

/// Whether each of `types` is in the set at its position.
pub fn is_each_in(types: &Value, sets: &[Value]) -> Result<Code> {
    types
        .parts()
        .iter()
        .zip(sets)
        .map(|(ty, set)| set.contains(ty))
        .collect::<Result<Vec<_>>>()
        .map(Code::all)
}

/// The sorts of a row of `legalForTypesWithMemDesc`.
pub const ACCESS_ROW: [Sort; 4] = [Sort::Type, Sort::Type, Sort::Type, Sort::Int32];
