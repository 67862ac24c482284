//! Integers, which the rules compute exactly.
//!
//! Each operation gets a C++ type that holds all its results. Past `int64_t`, that is the support's `WideInt`.

use gisel_rules::view::Binary;

use super::code::{Binding, Code, Mask, Sort};
use super::range::{Range, exactly};
use crate::export::error::{Result, refusal};

/// `code` as an integer.
pub fn of(code: Code) -> Result<Code> {
    let (text, sort, range) = match (code.sort, code.truth()) {
        (sort, _) if sort.is_integer() => return Ok(code),
        (_, Some(value)) => return Ok(Code::int(value.into())),
        (Sort::Bool, _) => (format!("int({code})"), Sort::Int32, Range(0, 1)),
        (Sort::Operand, _) => (format!("{}.getImm()", code.within(Binding::Atom)), Sort::Int64, Range::INT64),
        _ => return Err(refusal("this value as an integer")),
    };
    Ok(Code { range: Some(range), ..Code::atom(sort, text) }.if_known(&code))
}

/// The lowest 64 bits of `code`, for a function that takes no value outside `domain`.
pub fn narrowed(code: Code, domain: Range) -> Result<Code> {
    let code = of(code)?;
    let range = Some(code.range.unwrap_or(Range::ALL).clamped(domain));
    Ok(match (code.sort, code.number()) {
        (Sort::Wide, Some(value)) => Code::int((value as i64).into()),
        (Sort::Wide, _) => {
            let text = format!("{}.toInt64()", code.within(Binding::Atom));
            Code { range, ..Code::atom(Sort::Int64, text) }.if_known(&code)
        }
        (_, Some(_)) => code,
        _ => Code { range, ..code },
    })
}

/// An integer in a sort that is at least as large as its own.
pub fn converted(code: Code, sort: Sort) -> Code {
    let text = match (code.sort, sort) {
        (Sort::Unsigned, Sort::Wide) => format!("WideInt(int64_t({code}))"),
        (Sort::Int32 | Sort::Int64, Sort::Wide) => format!("WideInt({code})"),
        (Sort::Int32 | Sort::Unsigned, Sort::Int64) => format!("int64_t({code})"),
        _ => return code,
    };
    Code { text, sort, binding: Binding::Atom, ..code }
}

/// Two integers in a form in which C++ computes with them in the sort that comes third, and that holds `results`.
pub fn alike(left: Code, right: Code, results: Option<Range>) -> (Code, Code, Sort) {
    let has = |sort| left.sort == sort || right.sort == sort;
    let fits = |range| results.is_some_and(|results| results.is_in(range));
    let is_natural = |it: &Code| it.sort == Sort::Unsigned || it.fixed.is_some() && it.is_in(Range::NATURAL);
    let signed = |it: Code| if it.sort == Sort::Unsigned { converted(it, Sort::Int64) } else { it };
    if has(Sort::Wide) || !fits(Range::INT64) {
        (converted(left, Sort::Wide), signed(right), Sort::Wide)
    } else if has(Sort::Unsigned) && is_natural(&left) && is_natural(&right) && fits(Range::NATURAL) {
        (left, right, Sort::Unsigned)
    } else if has(Sort::Unsigned) || has(Sort::Int64) {
        (signed(left), signed(right), Sort::Int64)
    } else if fits(Range::INT32) {
        (left, right, Sort::Int32)
    } else {
        (converted(left, Sort::Int64), right, Sort::Int64)
    }
}

/// `left operator right` in C++, which has the same operators.
pub fn infix(left: &Code, operator: Binary, right: &Code, sort: Sort) -> Code {
    use Binary::*;
    let (binding, first, second) = match operator {
        BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight => (Binding::Bits, Binding::Prefix, Binding::Prefix),
        Add | Subtract => (Binding::Sum, Binding::Sum, Binding::Product),
        Multiply | Divide | Remainder => (Binding::Product, Binding::Product, Binding::Prefix),
        _ => (Binding::Comparison, Binding::Sum, Binding::Sum),
    };
    Code::new(sort, binding, format!("{} {operator} {}", left.within(first), right.within(second)))
}

/// Any operator that gives an integer.
pub fn arithmetic(left: Code, operator: Binary, right: Code) -> Result<Code> {
    use Binary::*;
    let (left, right) = (of(left)?, of(right)?);
    let divides = matches!(operator, Divide | Remainder);
    if divides && right.number() == Some(0) {
        return Err(refusal("a division by zero"));
    }
    if let Some(value) = left.number().zip(right.number()).and_then(|(a, b)| exactly(a, operator, b)) {
        return Ok(Code::int(value));
    }
    // A pattern cannot be divided, or be the amount of a shift.
    let shifts = matches!(operator, ShiftLeft | ShiftRight);
    let first = left.range.or(divides.then_some(Range::ALL));
    let second = right.range.or((divides || shifts).then_some(Range::ALL));
    let range = first.zip(second).and_then(|(first, second)| first.apply(operator, second));
    // What C++ leaves undefined, `WideInt` does not.
    let is_defined = match operator {
        ShiftLeft => left.is_in(Range(0, i128::MAX)) && right.is_in(Range(i128::MIN, 62)),
        ShiftRight => right.is_in(Range(i128::MIN, 63)),
        Remainder => left.is_in(Range(Range::INT64.0 + 1, i128::MAX)) || right.is_in(Range(0, i128::MAX)),
        _ => true,
    };
    let (mut first, second, mut sort) = alike(left.clone(), right.clone(), range.filter(|_| is_defined));
    // A shift has the type of its left side, and two `TypeSize`s have no product.
    let is_short_shift = operator == ShiftRight && right.is_in(Range(0, 31));
    if sort != Sort::Wide && shifts && !is_short_shift
        || sort == Sort::Unsigned && operator == Multiply && left.fixed.or(right.fixed).is_none()
    {
        (first, sort) = (converted(first, Sort::Int64), Sort::Int64);
    }
    let second = if sort == Sort::Int64 && !shifts && second.sort == Sort::Unsigned {
        converted(second, sort)
    } else {
        second
    };
    let sort = if shifts { first.sort } else { sort };
    let code = Code { range, ..infix(&first, operator, &second, sort) }.if_known(&left).if_known(&right);
    if code.is_in(Range::INT64) { narrowed(code, Range::INT64) } else { Ok(code) }
}

/// `==`, `<`, `<=`, `>` or `>=`, for operands that have values.
pub fn compare(left: Code, operator: Binary, right: Code) -> Result<Code> {
    let (left, right) = (of(left)?, of(right)?);
    let same = (left.text == right.text).then_some((Range(0, 0), Range(0, 0)));
    if let Some(result) = same.or(left.range.zip(right.range)).and_then(|(a, b)| a.compare(operator, b)) {
        return Ok(Code::bool(result));
    }
    let (left, right, _) = alike(left, right, Some(Range(0, 1)));
    Ok(infix(&left, operator, &right, Sort::Bool))
}

/// `min` or `max`, as `name` says.
pub fn extreme(name: &str, operands: Vec<Code>) -> Result<Code> {
    let operands: Vec<Code> = operands.into_iter().map(of).collect::<Result<_>>()?;
    let pick = if name == "min" { i128::min } else { i128::max };
    let ranges = operands.iter().map(|it| it.range.unwrap_or(Range::ALL));
    let range = ranges.reduce(|a, b| Range(pick(a.0, b.0), pick(a.1, b.1))).unwrap_or(Range::ALL);
    let sort = if operands.iter().any(|it| it.sort == Sort::Wide) { Sort::Wide } else { Sort::Int64 };
    let text = |it: &Code| if it.sort == Sort::Unsigned { format!("int64_t({it})") } else { it.text.clone() };
    let (ty, listed) = (sort.declaration().trim_end(), Vec::from_iter(operands.iter().map(text)).join(", "));
    let code = match operands.len() {
        _ if range.0 == range.1 => Code::int(range.0),
        2 => Code { range: Some(range), ..Code::atom(sort, format!("std::{name}<{ty}>({listed})")) },
        _ => Code { range: Some(range), ..Code::atom(sort, format!("std::{name}<{ty}>({{{listed}}})")) },
    };
    Ok(operands.iter().fold(code, Code::if_known))
}

pub fn is_power_of_two(value: Code) -> Result<Code> {
    let value = of(value)?;
    let test = |text| Code::atom(Sort::Bool, text);
    Ok(value.is_known().and(match (value.sort, value.number()) {
        (_, Some(value)) => Code::bool(value > 0 && value.count_ones() == 1),
        (Sort::Wide, _) => test(format!("{}.isPowerOf2()", value.within(Binding::Atom))),
        _ if value.is_in(Range::UINT32) => test(format!("isPowerOf2_32({value})")),
        _ => compare(value.clone(), Binary::Greater, Code::int(0))?
            .and(test(format!("isPowerOf2_64({value})"))),
    }))
}

pub fn log2(value: Code) -> Result<Code> {
    let value = of(value)?;
    let Range(least, most) = value.range.unwrap_or(Range::ALL).clamped(Range(1, i128::MAX));
    let range = Range(least.ilog2().into(), most.ilog2().into());
    let code = match value.sort {
        _ if range.0 == range.1 => Code::int(range.0),
        Sort::Wide => Code::unsigned(format!("{}.logBase2()", value.within(Binding::Atom)), range),
        _ => Code::unsigned(format!("Log2_64({value})"), range),
    };
    Ok(code.if_known(&value))
}

pub fn next_power_of_two(value: Code) -> Result<Code> {
    let value = extreme("max", vec![narrowed(value, Range::UINT32)?, Code::int(1)])?;
    let Range(least, most) = value.range.unwrap_or(Range::UINT32).clamped(Range::UINT32);
    let [least, most] = [least, most].map(|end| (end as u64).next_power_of_two().into());
    let code = if least == most {
        Code::int(least)
    } else {
        Code::unsigned(format!("PowerOf2Ceil({value})"), Range(least, most))
    };
    Ok(code.if_known(&value))
}

/// LLVM's `divideCeil` or `alignTo`, as `name` says.
pub fn rounded_up(name: &str, value: Code, step: Code) -> Result<Code> {
    let (value, step) = (narrowed(value, Range::UINT32)?, narrowed(step, Range(1, i32::MAX.into()))?);
    let most = |it: &Code| it.range.map_or(0, |range| range.1.clamp(0, u32::MAX.into()));
    let code = match (value.number(), step.number()) {
        (Some(value @ 0..), Some(step @ 1..)) => {
            Code::int((value + step - 1) / step * if name == "alignTo" { step } else { 1 })
        }
        _ => Code::unsigned(format!("{name}({value}, {step})"), Range(0, most(&value) + most(&step))),
    };
    Ok(code.if_known(&value).if_known(&step))
}

/// `bit`, `lowBits`, `highBits` or `splatByte`.
pub fn mask(mask: Mask, argument: Code) -> Result<Code> {
    let argument = of(argument)?;
    let bit = || arithmetic(Code::int(1), Binary::ShiftLeft, argument.clone());
    let pattern = |name, domain| {
        let argument = narrowed(argument.clone(), domain)?;
        Result::Ok(Code::atom(Sort::Wide, format!("WideInt::{name}({argument})")).if_known(&argument))
    };
    let code = match mask {
        Mask::Bit => bit()?,
        Mask::LowBits => arithmetic(bit()?, Binary::Subtract, Code::int(1))?,
        Mask::HighBits => pattern("highBits", Range::UINT32)?,
        Mask::SplatByte => pattern("splatByte", Range::INT64)?,
    };
    Ok(Code { mask: (argument.sort != Sort::Wide).then(|| (mask, argument.into())), ..code })
}

/// What `buildConstant` takes to make `value` in `width` bits.
pub fn constant(value: Code, width: &Code) -> Result<String> {
    let value = of(value)?;
    match (value.number(), &value.mask) {
        (Some(number @ 0x8000_0000..=0xffff_ffff_ffff_ffff), _)
            if value.sort != Sort::Wide || width.is_in(Range(0, 64)) =>
        {
            Ok(format!("{number:#x}"))
        }
        _ if value.sort != Sort::Wide => Ok(value.text),
        (_, Some((mask, byte))) if *mask == Mask::SplatByte && byte.is_in(Range(0, 255)) => {
            Ok(match width.number() {
                Some(bits) if bits % 8 == 0 => format!("APInt::getSplat({width}, APInt(8, {byte}))"),
                _ => format!("APInt::getSplat(alignTo({width}, 8), APInt(8, {byte})).trunc({width})"),
            })
        }
        (_, Some((mask, count))) if *mask != Mask::SplatByte => {
            let is_less = count.text == format!("int64_t({width}) - 1")
                || compare(Code::clone(count), Binary::Less, width.clone())?.truth() == Some(true);
            let fits = is_less || count.text == width.text;
            let count =
                if fits { count.text.clone() } else { format!("std::min<uint64_t>({count}, {width})") };
            Ok(match mask {
                Mask::LowBits => format!("APInt::getLowBitsSet({width}, {count})"),
                Mask::HighBits => format!("APInt::getHighBitsSet({width}, {count})"),
                _ if is_less => format!("APInt::getOneBitSet({width}, {count})"),
                _ => format!("APInt({width}, 1).shl({count})"),
            })
        }
        _ => Ok(format!("{}.withWidth({width})", value.within(Binding::Atom))),
    }
}
