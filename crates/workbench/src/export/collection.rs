//! Sets and tuples. They have no counterpart in C++, and are taken apart where they are used.

use gisel_rules::view::Binary;

use super::code::{Code, Sort};
use super::{Result, operators, refusal};

#[derive(Clone)]
pub enum Value {
    One(Code),
    Tuple(Vec<Value>),
    Set(Vec<Member>),
}

#[derive(Clone)]
pub struct Member {
    /// When the set has it.
    pub when: Code,
    pub value: Value,
}

impl Member {
    pub fn only_if(self, condition: &Code) -> Member {
        Member { when: condition.clone().and(self.when), ..self }
    }
}

impl Value {
    pub fn single(self) -> Result<Code> {
        if let Value::One(code) = self { Ok(code) } else { Err(refusal("a set or a tuple here")) }
    }

    /// What this adds to a list: a set its members, anything else itself.
    pub fn spliced(&self) -> Vec<Member> {
        match self {
            Value::Set(members) => members.clone(),
            _ => vec![Member { when: Code::bool(true), value: self.clone() }],
        }
    }

    /// The parts of a tuple. Anything else is its own only part.
    pub fn parts(&self) -> &[Value] {
        if let Value::Tuple(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// Whether this is a tuple of `count` types, or for a count of one a type.
    pub fn is_types(&self, count: usize) -> bool {
        self.parts().len() == count
            && self.parts().iter().all(|it| matches!(it, Value::One(it) if it.sort == Sort::Type))
    }

    pub fn choose(condition: Code, then: Value, otherwise: Value) -> Result<Value> {
        Ok(match (condition.constant, then, otherwise) {
            (Some(0), _, taken) | (Some(_), taken, _) => taken,
            (_, Value::One(then), Value::One(otherwise)) => {
                Value::One(operators::choose(condition, then, otherwise)?)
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
                operators::binary(Binary::Equal, left.clone(), right.clone())
            }
            (Value::Tuple(lefts), Value::Tuple(rights)) if lefts.len() == rights.len() => {
                (lefts.iter().zip(rights))
                    .try_fold(Code::bool(true), |all, (left, right)| Ok(all.and(right.contains(left)?)))
            }
            _ => Err(refusal("this comparison of sets")),
        }
    }

    /// Whether `value` is in this set. A tuple lists members, unless `value` is to be compared with it.
    pub fn contains(&self, value: &Value) -> Result<Code> {
        let is_tuple = |value: &Value| matches!(value, Value::Tuple(_));
        let members = match self {
            Value::Tuple(parts) if !is_tuple(value) || parts.iter().any(is_tuple) => {
                parts.iter().flat_map(Value::spliced).collect()
            }
            _ => self.spliced(),
        };
        members
            .into_iter()
            .try_fold(Code::bool(false), |any, it| Ok(any.or(it.when.and(value.equals(&it.value)?))))
    }

    /// Whether each of the first type indices is in the set at its position.
    pub fn has_each_type(sets: &[Value]) -> Result<Code> {
        sets.iter().enumerate().try_fold(Code::bool(true), |all, (index, set)| {
            Ok(all.and(set.contains(&Value::One(Code::atom(Sort::Type, format!("Query.Types[{index}]"))))?))
        })
    }

    /// This as C++ lists it, if it is made of types and numbers that do not depend on the query.
    pub fn spelled(&self) -> Option<String> {
        let one = |value: &Value| match value {
            Value::One(code) if matches!(code.sort, Sort::Type | Sort::Int) && !code.uses("Query") => {
                Some(code.text.clone())
            }
            _ => None,
        };
        match self {
            Value::One(_) => one(self),
            Value::Tuple(parts) => braced(parts.iter().map(one)),
            Value::Set(members) => {
                braced(members.iter().map(|it| it.value.spelled().filter(|_| it.when.constant == Some(1))))
            }
        }
    }
}

/// `{a, b}`, if all of them are there.
pub fn braced(items: impl Iterator<Item = Option<String>>) -> Option<String> {
    let items: Vec<String> = items.collect::<Option<_>>()?;
    (!items.is_empty()).then(|| format!("{{{}}}", items.join(", ")))
}
