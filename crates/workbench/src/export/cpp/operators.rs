//! The operators, on values of any sort.

use gisel_mir::Opcode;
use gisel_rules::view::{Binary, Unary};

use super::code::{Binding, Code, Sort};
use super::integer::{self, infix};
use crate::export::error::{Result, refusal};

pub fn unary(operator: Unary, operand: Code) -> Result<Code> {
    let prefixed =
        |it: &Code, sort| Code::new(sort, Binding::Prefix, format!("{operator}{}", it.within(Binding::Atom)));
    let left = match operator {
        Unary::Not => return Ok(operand.condition()?.not()),
        Unary::Negate if operand.sort == Sort::Float => {
            return Ok(prefixed(&operand, Sort::Float).if_known(&operand));
        }
        Unary::Negate => 0,
        _ => -1,
    };
    let code = integer::arithmetic(Code::int(left), Binary::Subtract, operand.clone())?;
    Ok(match operand.sort == code.sort && code.sort != Sort::Unsigned && code.fixed.is_none() {
        true => Code { range: code.range, known: code.known, ..prefixed(&operand, code.sort) },
        false => code,
    })
}

/// Any operator but `&&`, `||`, `!=` and `in`.
pub fn binary(left: Code, operator: Binary, right: Code) -> Result<Code> {
    use Binary::*;
    let has = |sort| left.sort == sort || right.sort == sort;
    let has_float = left.sort.is_float() || right.sort.is_float();
    if matches!(operator, Equal | Less | LessEqual | Greater | GreaterEqual) {
        let known = left.is_known().and(right.is_known());
        return Ok(known.and(match (left.sort, right.sort) {
            _ if has_float => infix(&float(left)?, operator, &float(right)?, Sort::Bool),
            _ if operator == Equal && has(Sort::Type) => same_type(left.ty()?, right.ty()?),
            (Sort::Predicate, Sort::Predicate)
            | (Sort::Intrinsic, Sort::Intrinsic)
            | (Sort::Opcode, Sort::Opcode)
            | (Sort::Register, Sort::Register) => match left.fixed.zip(right.fixed) {
                Some((left, right)) => Code::bool(left == right),
                None if left.text == right.text => Code::bool(true),
                None => infix(&left, operator, &right, Sort::Bool),
            },
            _ => integer::compare(left, operator, right)?,
        }));
    }
    let sort = if has(Sort::Float) { Sort::Float } else { Sort::Number };
    match operator {
        _ if !has_float => integer::arithmetic(left, operator, right),
        Add | Subtract | Multiply | Divide if sort == Sort::Float => {
            Ok(infix(&float(left.clone())?, operator, &float(right.clone())?, sort)
                .if_known(&left)
                .if_known(&right))
        }
        _ => Err(refusal(format!("`{operator}` on what may be a float"))),
    }
}

fn same_type(left: Code, right: Code) -> Code {
    if let Some((left, right)) = left.fixed_type().zip(right.fixed_type()) {
        return Code::bool(left.matches(right));
    }
    let index = left.type_index().filter(|_| !right.uses("Query"));
    let combinator = index.map(|index| format!("typeIs({index}, {right})"));
    Code { combinator, ..infix(&left, Binary::Equal, &right, Sort::Bool) }
}

/// A number as a `double`.
pub fn float(code: Code) -> Result<Code> {
    if code.sort.is_float() {
        return Ok(code);
    }
    let code = integer::of(code)?;
    let text = match (code.sort, code.number()) {
        (_, Some(value)) => format!("{:?}", value as f64),
        (Sort::Wide, _) => format!("{}.toDouble()", code.within(Binding::Atom)),
        _ => format!("double({code})"),
    };
    let binding = if text.starts_with('-') { Binding::Prefix } else { Binding::Atom };
    Ok(Code::new(Sort::Float, binding, text).if_known(&code))
}

/// `if condition then first else second`.
pub fn choose(condition: Code, first: Code, second: Code) -> Result<Code> {
    if (first.sort, &first.text, first.is_known().text) == (second.sort, &second.text, second.is_known().text)
    {
        return Ok(first);
    }
    let known = match first.known.is_some() || second.known.is_some() {
        true => Some(choose(condition.clone(), first.is_known(), second.is_known())?.into()),
        false => None,
    };
    let has = |sort| first.sort == sort || second.sort == sort;
    let register = |it: Code| it.register().map(|text| Code::new(Sort::Register, it.binding, text));
    let mut range = None;
    let (sort, first, second) = match (first.sort, second.sort) {
        _ if has(Sort::Type) => (Sort::Type, first.ty()?, second.ty()?),
        _ if has(Sort::Register) || has(Sort::Destination) => {
            (Sort::Register, register(first)?, register(second)?)
        }
        (Sort::Opcode, Sort::Opcode) if !is_generic_enumerator(&first) || !is_generic_enumerator(&second) => {
            (Sort::Opcode, as_unsigned(first), as_unsigned(second))
        }
        (a, b) if a == b && !a.is_integer() => (a, first, second),
        (a, b) if a.is_float() || b.is_float() => (Sort::Number, float(first)?, float(second)?),
        _ => {
            let (first, second) = (integer::of(first)?, integer::of(second)?);
            range = first.range.zip(second.range).map(|(a, b)| a.union(b));
            let (first, second, sort) = integer::alike(first, second, range);
            (sort, first, if sort == Sort::Wide { integer::converted(second, sort) } else { second })
        }
    };
    let text = format!("{} ? {} : {second}", condition.within(Binding::Or), first.within(Binding::Or));
    Ok(Code { range, known, ..Code::new(sort, Binding::Choice, text) })
}

/// Whether an opcode, or a choice among some, has the type of LLVM's own enumerators.
fn is_generic_enumerator(opcode: &Code) -> bool {
    opcode
        .text
        .rsplit(' ')
        .next()
        .is_some_and(|last| last.starts_with("G_") || Opcode::builtin(last).is_some())
}

/// An opcode in a type that mixes with all others.
fn as_unsigned(opcode: Code) -> Code {
    let is_enumerator =
        is_generic_enumerator(&opcode) || opcode.fixed.is_some() && opcode.text.contains("::");
    if is_enumerator { Code::atom(Sort::Opcode, format!("unsigned({opcode})")) } else { opcode }
}
