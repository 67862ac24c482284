//! Operators. Integers are `int64_t` in C++, and `APInt` on their way into a constant.

use gisel_rules::view::{Binary, Unary};

use super::code::{Binding, Code, Sort, WIDTH};
use super::expression::type_of;
use super::{Result, refusal};

pub fn unary(operator: Unary, operand: Code) -> Result<Code> {
    let prefixed = |sign: &str, it: Code| {
        let wide = it.is_wide().then(|| format!("({sign}{})", it.at_width(WIDTH)));
        let text = format!("{sign}{}", it.within(Binding::Atom));
        match it.sort {
            Sort::Pattern => Code::atom(it.sort, wide.unwrap_or(text)),
            _ => Code { text, binding: Binding::Prefix, constant: None, wide, ..it },
        }
    };
    let sign = if operator == Unary::Negate { "-" } else { "~" };
    Ok(match (operator, operand.sort, operand.constant) {
        (Unary::Not, ..) => operand.condition()?.not(),
        (Unary::Negate, Sort::Int, Some(value)) => Code::int(value.wrapping_neg()),
        (_, Sort::Int, Some(value)) => Code::int(!value),
        (_, Sort::Float | Sort::Pattern, _) => prefixed(sign, operand),
        _ => prefixed(sign, operand.signed()?),
    })
}

/// Any operator but `&&`, `||`, `!=` and `in`.
pub fn binary(operator: Binary, left: Code, right: Code) -> Result<Code> {
    use Binary::*;
    let (sign, binding) = spelling(operator)?;
    if let Some(folded) =
        left.constant.zip(right.constant).and_then(|(left, right)| fold(operator, left, right))
        && left.sort == right.sort
    {
        return Ok(folded);
    }
    let pattern = pattern(operator, &left, &right);
    if left.sort == Sort::Pattern || right.sort == Sort::Pattern {
        return pattern
            .map(|text| Code::atom(Sort::Pattern, text))
            .ok_or_else(|| refusal("this use of a bit pattern"));
    }
    let known = left.is_known().and(right.is_known());
    let may_be_wide = operator == ShiftLeft || operator != ShiftRight && (left.is_wide() || right.is_wide());
    let (mut left, right) = match operator {
        Subtract | ShiftLeft | ShiftRight if left.sort != Sort::Float && right.sort != Sort::Float => {
            (left.signed()?, right.signed()?)
        }
        _ => alike(left, right)?,
    };
    if operator == ShiftLeft && !left.text.starts_with("int64_t(") {
        left = Code::atom(Sort::Int, format!("int64_t({left})"));
    }
    let (first, second) = match binding {
        Binding::Bits => (Binding::Prefix, Binding::Prefix),
        Binding::Comparison => (Binding::Sum, Binding::Sum),
        Binding::Sum => (Binding::Sum, Binding::Product),
        _ => (Binding::Product, Binding::Prefix),
    };
    let text = format!("{} {sign} {}", left.within(first), right.within(second));
    if binding == Binding::Comparison {
        return Ok(known.and(Code::new(Sort::Bool, binding, text)));
    }
    let sort = [Sort::Float, Sort::Count].into_iter().find(|&it| it == left.sort || it == right.sort);
    Ok(Code {
        wide: pattern.filter(|_| may_be_wide && sort != Some(Sort::Float)),
        known: known.constant.is_none().then(|| known.into()),
        ..Code::new(sort.unwrap_or(Sort::Int), binding, text)
    })
}

/// `if condition then first else second`.
pub fn choose(condition: Code, first: Code, second: Code) -> Result<Code> {
    let choice =
        |first: &str, second: &str| format!("{} ? {first} : {second}", condition.within(Binding::Or));
    let is_wide = first.is_wide() || second.is_wide();
    let wide = is_wide.then(|| format!("({})", choice(&first.at_width(WIDTH), &second.at_width(WIDTH))));
    if first.sort == Sort::Pattern || second.sort == Sort::Pattern {
        return Ok(Code::atom(Sort::Pattern, wide.unwrap_or_default()));
    }
    let known = match first.known.is_some() || second.known.is_some() {
        true => Some(choose(condition.clone(), first.is_known(), second.is_known())?.into()),
        false => None,
    };
    let plain = |it: Code| match it.sort {
        Sort::Count => it.signed(),
        Sort::Result => Ok(Code::atom(Sort::Register, it.as_argument().1)),
        _ => Ok(it),
    };
    let (first, second) = alike(plain(first)?, plain(second)?)?;
    let sort = if second.sort == Sort::Float { second.sort } else { first.sort };
    let text = choice(&first.within(Binding::Or), &second.text);
    Ok(Code { wide, known, ..Code::new(sort, Binding::Choice, text) })
}

/// Both in a form in which C++ computes with them as gisel does.
fn alike(left: Code, right: Code) -> Result<(Code, Code)> {
    let is_number = |it: &Code| matches!(it.sort, Sort::Int | Sort::Count | Sort::Float);
    let has = |sort| left.sort == sort || right.sort == sort;
    if has(Sort::Type) {
        Ok((type_of(left)?, type_of(right)?))
    } else if left.sort == right.sort && left.sort != Sort::Result
        || left.is_unsigned() && right.is_unsigned()
        || has(Sort::Float) && is_number(&left) && is_number(&right)
    {
        Ok((left, right))
    } else {
        Ok((left.signed()?, right.signed()?))
    }
}

fn spelling(operator: Binary) -> Result<(&'static str, Binding)> {
    use Binary::*;
    Ok(match operator {
        Equal => ("==", Binding::Comparison),
        Less => ("<", Binding::Comparison),
        LessEqual => ("<=", Binding::Comparison),
        Greater => (">", Binding::Comparison),
        GreaterEqual => (">=", Binding::Comparison),
        BitOr => ("|", Binding::Bits),
        BitXor => ("^", Binding::Bits),
        BitAnd => ("&", Binding::Bits),
        ShiftLeft => ("<<", Binding::Bits),
        ShiftRight => (">>", Binding::Bits),
        Add => ("+", Binding::Sum),
        Subtract => ("-", Binding::Sum),
        Multiply => ("*", Binding::Product),
        Divide => ("/", Binding::Product),
        Remainder => ("%", Binding::Product),
        _ => return Err(refusal("this operator")),
    })
}

/// Settles what C++ would compute in too few bits, and comparisons of opcodes.
fn fold(operator: Binary, left: i128, right: i128) -> Option<Code> {
    use Binary::*;
    let exact = match operator {
        Equal => return Some(Code::bool(left == right)),
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        ShiftLeft if (0..127).contains(&right) => left.checked_mul(1 << right),
        ShiftRight if (0..127).contains(&right) => Some(left >> right),
        _ => None,
    };
    exact.map(Code::int)
}

/// The operation on `APInt`s, if the low bits of its result depend only on the low bits of its operands.
fn pattern(operator: Binary, left: &Code, right: &Code) -> Option<String> {
    use Binary::*;
    let first = left.at_width(WIDTH);
    match operator {
        ShiftLeft | ShiftRight if right.sort == Sort::Pattern => None,
        ShiftLeft => Some(format!("{first}.shl(APInt(64, {right}))")),
        ShiftRight => Some(format!("{first}.lshr(APInt(64, {right}))")),
        Add | Subtract | Multiply | BitOr | BitXor | BitAnd => {
            Some(format!("({first} {} {})", spelling(operator).ok()?.0, right.at_width(WIDTH)))
        }
        _ => None,
    }
}
