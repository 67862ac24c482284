//! The rules themselves, under LLVM's names, one row each.
//!
//! A rule's conditions are evaluated before its row runs, in order, and a false one ends the
//! attempt. So a mutation is evaluated only for queries that its condition accepts.

use std::sync::LazyLock;

use gisel_mir::Type;
use rustc_hash::FxHashMap;

use super::{Arguments, Evaluator, resized, scalar, vector};
use crate::Action::{self, *};
use crate::expr::Kind::{Bool, Index, Int, Mutation, Set};
use crate::expr::{FormId, Kind, Parameters, Value};
use crate::{Answer, Result};

const TYPE: Kind = Kind::Type;

type Outcome = Result<Option<Answer>>;

pub(crate) struct RuleForm {
    pub name: &'static str,
    pub parameters: Parameters,
    /// What it matches. `$n` stands for the n-th argument after the conditions.
    pub matches: &'static str,
    /// Gets the arguments other than conditions.
    pub run: fn(&mut Evaluator, Arguments) -> Outcome,
}

macro_rules! forms {
    (
        plain { $($plain:literal $action:ident,)+ }
        $($name:literal $arity:ident($($kind:expr),*) $matches:literal: $run:expr;)+
    ) => {
        static FORMS: &[RuleForm] = &[
            $(
                forms!(@row $plain, exactly(), "anything", |_, _| when(true, $action)),
                forms!(@row concat!($plain, "If"), optional(Bool, Mutation), "anything", |_, a| mutate($action, a)),
                forms!(@row concat!($plain, "For"), repeated(Set), "$*", |e, a| when(is_listed(e, a.0)?, $action)),
                forms!(@row concat!($plain, "ForCartesianProduct"), repeated(Set), "one type from each of $*",
                    |e, a| when(is_in_product(e, a.0)?, $action)),
            )+
            $(forms!(@row $name, $arity($($kind),*), $matches, $run),)+
        ];
    };
    (@row $name:expr, $arity:ident($($kind:expr),*), $matches:literal, $run:expr) => {
        RuleForm { name: $name, parameters: Parameters::$arity(&[$($kind),*]), matches: $matches, run: $run }
    };
}

forms! {
    plain { "legal" Legal, "lower" Lower, "custom" Custom, "libcall" Libcall, "unsupported" Unsupported, }
    "alwaysLegal" exactly() "anything": |_, _| when(true, Legal);
    "legalForTypeWithAnyImm" repeated(Set) "$*": |e, a| when(is_listed(e, a.0)?, Legal);

    // Any condition, any mutation
    "narrowScalar" exactly(Index, Mutation) "anything": |_, a| mutate(NarrowScalar, Arguments(&a.0[1..]));
    "widenScalarIf" exactly(Bool, Mutation) "anything": |_, a| mutate(WidenScalar, a);
    "narrowScalarIf" exactly(Bool, Mutation) "anything": |_, a| mutate(NarrowScalar, a);
    "fewerElementsIf" exactly(Bool, Mutation) "anything": |_, a| mutate(FewerElements, a);
    "moreElementsIf" exactly(Bool, Mutation) "anything": |_, a| mutate(MoreElements, a);
    "bitcastIf" exactly(Bool, Mutation) "anything": |_, a| mutate(Bitcast, a);
    "widenScalarFor" repeated(Kind::Any, Kind::Any) "$*": |e, a| mutate_listed(e, WidenScalar, a);
    "narrowScalarFor" repeated(Kind::Any, Kind::Any) "$*": |e, a| mutate_listed(e, NarrowScalar, a);

    // Memory
    "legalForTypesWithMemDesc" repeated(Set) "$*": |e, a| when(is_listed_access(e, a.0, is_each_in)?, Legal);
    "lowerIfMemSizeNotPow2" exactly() "an access whose bytes are no power of two":
        |e, _| when(!e.memory()?.ty.bytes().is_power_of_two(), Lower);
    "unsupportedIfMemSizeNotPow2" exactly() "an access whose bytes are no power of two":
        |e, _| when(!e.memory()?.ty.bytes().is_power_of_two(), Unsupported);
    "lowerIfMemSizeNotByteSizePow2" exactly() "an access that is not 1, 2, 4, ... whole bytes":
        |e, _| e.memory().and_then(|m| when(m.ty.bits() < 8 || !m.ty.bits().is_power_of_two(), Lower));

    // Scalars
    "minScalar" exactly(Index, TYPE) "a scalar narrower than $1": |_, a| scalars(a, at_least(a, 1));
    "minScalarIf" exactly(Bool, Index, TYPE) "a scalar narrower than $1": |_, a| scalars(a, at_least(a, 1));
    "maxScalar" exactly(Index, TYPE) "a scalar wider than $1": |_, a| scalars(a, at_most(a, 1));
    "maxScalarIf" exactly(Bool, Index, TYPE) "a scalar wider than $1": |_, a| scalars(a, at_most(a, 1));
    "clampScalar" exactly(Index, TYPE, TYPE) "a scalar narrower than $1 or wider than $2":
        |_, a| scalars(a, either(at_least(a, 1), at_most(a, 2)));
    "widenScalarToNextPow2" optional(Index, Int) "a scalar whose size is no power of two": |_, a| scalars(a, to_pow2(a));
    "widenScalarToNextMultipleOf" exactly(Index, Int) "a scalar whose size is no multiple of $1":
        |_, a| scalars(a, to_multiple(a));
    "minScalarSameAs" exactly(Index, Index) "a type smaller than the element of $1": |_, a| at_least_as(a);
    "maxScalarSameAs" exactly(Index, Index) "a type larger than the element of $1": |_, a| at_most_as(a);
    "scalarSameSizeAs" exactly(Index, Index) "a type of another size than the element of $1":
        |_, a| either(at_least_as(a), at_most_as(a));

    // Scalars or elements
    "minScalarOrElt" exactly(Index, TYPE) "a scalar or element narrower than $1": |_, a| at_least(a, 1);
    "minScalarOrEltIf" exactly(Bool, Index, TYPE) "a scalar or element narrower than $1": |_, a| at_least(a, 1);
    "maxScalarOrElt" exactly(Index, TYPE) "a scalar or element wider than $1": |_, a| at_most(a, 1);
    "clampScalarOrElt" exactly(Index, TYPE, TYPE) "a scalar or element narrower than $1 or wider than $2":
        |_, a| either(at_least(a, 1), at_most(a, 2));
    "widenScalarOrEltToNextPow2" optional(Index, Int) "a scalar or element whose size is no power of two":
        |_, a| to_pow2(a);
    "widenScalarOrEltToNextPow2OrMinSize" optional(Index, Int) "a scalar or element that is too small or no power of two":
        |_, a| either(to_pow2(a), change(a.element_size(0) < a.int(1), WidenScalar, a, a.element_to_next_pow2()));
    "widenScalarOrEltToNextMultipleOf" exactly(Index, Int) "a scalar or element whose size is no multiple of $1":
        |_, a| to_multiple(a);
    "minScalarEltSameAsIf" exactly(Bool, Index, Index) "a scalar or element narrower than that of $1":
        |_, a| change(a.element_size(0) < a.element_size(1), WidenScalar, a, without_pointer_lanes(a.ty(1)));
    "maxScalarEltSameAsIf" exactly(Bool, Index, Index) "a scalar or element wider than that of $1":
        |_, a| change(a.element_size(0) > a.element_size(1), NarrowScalar, a, Ok(a.ty(1)));

    // Vectors
    "widenVectorEltsToVectorMinSize" exactly(Index, Int) "a vector of fewer than $1 bits": |_, a| {
        let widened = scalar(a.positive(1)? / a.ty(0).lanes()).and_then(|element| vector(a.ty(0).lanes(), element));
        change(a.ty(0).is_vector() && a.size(0) < a.int(1), WidenScalar, a, widened)
    };
    "scalarize" exactly(Index) "a vector": |_, a| scalarize(a);
    "scalarizeIf" exactly(Bool, Index) "a vector": |_, a| scalarize(a);
    "clampMinNumElements" exactly(Index, TYPE, Int) "a vector of fewer than $2 $1":
        |_, a| lanes_at_least(a, a.ty(1), a.positive(2)?);
    "clampMaxNumElements" exactly(Index, TYPE, Int) "a vector of more than $2 $1":
        |_, a| lanes_at_most(a, a.ty(1), a.positive(2)?);
    "alignNumElementsTo" exactly(Index, TYPE, Int) "a vector of $1 whose count is no multiple of $2": |_, a| align_lanes(a);
    "clampMaxNumElementsStrict" exactly(Index, TYPE, Int) "a vector of $1 whose count is not $2":
        |_, a| either(align_lanes(a), lanes_at_most(a, a.ty(1), a.positive(2)?));
    "clampNumElements" exactly(Index, TYPE, TYPE) "a vector of that element, shorter than $1 or longer than $2": |_, a| {
        let element = a.ty(1).element();
        either(lanes_at_least(a, element, a.ty(1).lanes()), lanes_at_most(a, element, a.ty(2).lanes()))
    };
    "moreElementsToNextPow2" exactly(Index) "a vector whose count is no power of two":
        |_, a| change(!a.ty(0).lanes().is_power_of_two(), MoreElements, a, a.lanes_to_next_pow2());
}

impl FormId {
    pub fn get(self) -> &'static RuleForm {
        &FORMS[usize::from(self.0)]
    }
}

impl RuleForm {
    pub fn named(name: &str) -> Option<FormId> {
        static BY_NAME: LazyLock<FxHashMap<&str, FormId>> =
            LazyLock::new(|| RuleForm::names().zip((0..).map(FormId)).collect());
        BY_NAME.get(name).copied()
    }

    /// Whether a template or recipe can carry out its action.
    pub fn expands(&self) -> bool {
        !["alwaysLegal", Legal.name(), Unsupported.name()].iter().any(|start| self.name.starts_with(start))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        FORMS.iter().map(|form| form.name)
    }
}

fn when(matches: bool, action: Action) -> Outcome {
    Ok(matches.then_some(Answer::new(action)))
}

/// Changes the type index that is the first argument.
fn change(matches: bool, action: Action, a: Arguments, new_type: Result<Type>) -> Outcome {
    if !matches {
        return Ok(None);
    }
    Ok(Some(Answer { type_index: a.index(0).into(), new_type: new_type?, ..Answer::new(action) }))
}

fn mutate(action: Action, a: Arguments) -> Outcome {
    if a.0.is_empty() { when(true, action) } else { change(true, action, a, Ok(a.ty(0))) }
}

fn mutate_listed(evaluator: &mut Evaluator, action: Action, a: Arguments) -> Outcome {
    let (listed, last) = a.0.split_at(a.0.len() - 1);
    if last[0].kind() != Mutation {
        return Err(last[0].mismatch("a mutation as the last argument"));
    }
    if is_listed(evaluator, listed)? { mutate(action, Arguments(last)) } else { Ok(None) }
}

fn either(first: Outcome, second: Outcome) -> Outcome {
    if let Ok(None) = first { second } else { first }
}

fn scalars(a: Arguments, outcome: Outcome) -> Outcome {
    if a.ty(0).is_scalar() { outcome } else { Ok(None) }
}

fn at_least(a: Arguments, bound: usize) -> Outcome {
    change(a.element_size(0) < a.element_size(bound), WidenScalar, a, to_bound(a.ty(0), a.ty(bound)))
}

fn at_most(a: Arguments, bound: usize) -> Outcome {
    change(a.element_size(0) > a.element_size(bound), NarrowScalar, a, to_bound(a.ty(0), a.ty(bound)))
}

/// A bound gives only its size, so `f16` grows to `f32` whatever kind the rule names.
fn to_bound(ty: Type, bound: Type) -> Result<Type> {
    if bound.has_pointers() { vector(ty.lanes(), bound) } else { resized(ty, bound.element_bits()) }
}

fn at_least_as(a: Arguments) -> Outcome {
    change(a.size(0) < a.element_size(1), WidenScalar, a, resized(a.ty(0), a.element_size(1)))
}

fn at_most_as(a: Arguments) -> Outcome {
    change(a.size(0) > a.element_size(1), NarrowScalar, a, resized(a.ty(0), a.element_size(1)))
}

fn to_pow2(a: Arguments) -> Outcome {
    change(!a.ty(0).element_bits().is_power_of_two(), WidenScalar, a, a.element_to_next_pow2())
}

fn to_multiple(a: Arguments) -> Outcome {
    let is_multiple = a.ty(0).element_bits().is_multiple_of(a.positive(1)?);
    change(!is_multiple, WidenScalar, a, a.element_to_next_multiple())
}

fn without_pointer_lanes(ty: Type) -> Result<Type> {
    if ty.is_vector() { vector(ty.lanes(), scalar(ty.element_bits())?) } else { Ok(ty) }
}

fn scalarize(a: Arguments) -> Outcome {
    change(a.ty(0).is_vector(), FewerElements, a, Ok(a.ty(0).element()))
}

fn lanes_at_least(a: Arguments, element: Type, lanes: u32) -> Outcome {
    let ty = a.ty(0);
    let is_short = ty.is_vector() && ty.element().matches(element) && ty.lanes() < lanes;
    change(is_short, MoreElements, a, vector(lanes, ty))
}

fn lanes_at_most(a: Arguments, element: Type, lanes: u32) -> Outcome {
    let ty = a.ty(0);
    change(ty.element().matches(element) && ty.lanes() > lanes, FewerElements, a, Ok(ty.with_lanes(lanes)))
}

fn align_lanes(a: Arguments) -> Outcome {
    lanes_at_least(a, a.ty(1), a.ty(0).lanes().next_multiple_of(a.positive(2)?))
}

/// Whether type index 0 is listed, or the first type indices are as a tuple. A false condition among
/// the arguments turns off those after it.
fn is_listed(evaluator: &mut Evaluator, arguments: &[Value]) -> Result<bool> {
    for listed in arguments.iter().flat_map(Value::spliced) {
        match listed {
            Value::Bool(true) => {}
            Value::Bool(false) => break,
            _ if is_each_in(evaluator, listed.members())? => return Ok(true),
            _ => {}
        }
    }
    Ok(false)
}

fn is_in_product(evaluator: &mut Evaluator, sets: &[Value]) -> Result<bool> {
    match sets {
        [both] => is_each_in(evaluator, &[both.clone(), both.clone()]),
        _ => is_each_in(evaluator, sets),
    }
}

/// Whether each type index is in the set at its position.
fn is_each_in(evaluator: &mut Evaluator, sets: &[Value]) -> Result<bool> {
    for (index, set) in (0..).zip(sets) {
        let ty = evaluator.type_at(index)?;
        if !evaluator.contains(set, &ty.into())? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a row fits the access, and has types that `accepts` takes.
pub(super) fn is_listed_access(
    evaluator: &mut Evaluator,
    arguments: &[Value],
    accepts: impl Fn(&mut Evaluator, &[Value]) -> Result<bool>,
) -> Result<bool> {
    let memory = evaluator.memory()?;
    for row in arguments.iter().flat_map(Value::spliced) {
        let [types @ .., Value::Type(stored), Value::Int(align)] = row.members() else {
            return Err(row.mismatch("(type, pointer type, memory type, alignment in bits)"));
        };
        if stored.bits() == memory.ty.bits()
            && *align <= memory.align_bits.into()
            && accepts(evaluator, types)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
