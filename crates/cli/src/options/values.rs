//! Inputs and results, as they are written on the command line.

use gisel_interp::{
    Approximation, Encoding, FAST_MATH, FLUSHES, FloatMode, Inputs, Program, REARRANGING, Semantics, Unit,
    Value, WAVE_LANES,
};
use gisel_mir::{ApInt, Flags, FloatFormat, Type};

use super::each;

/// How to print numbers.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Notation {
    Hex,
    Signed,
    Unsigned,
    Float,
}

/// Reads `NAME=VALUE[,VALUE...]` into `inputs`, and gives the register's units.
pub fn set_register(
    inputs: &mut Inputs,
    text: &str,
    program: &Program,
    semantics: &dyn Semantics,
) -> Result<Vec<Unit>, String> {
    let (name, values) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let name = name.trim().trim_start_matches('$');
    let own = || program.units().find(|unit| unit.name.as_str() == name).map(|unit| vec![unit]);
    let units = semantics.register(name).or_else(own).ok_or_else(|| {
        let known: Vec<&str> = program.units().map(|unit| unit.name.as_str()).collect();
        format!("no register is called `{name}`; the function has: {}", known.join(", "))
    })?;
    let width = units.iter().map(|unit| unit.width).sum();
    let lanes: Vec<ApInt> = match values.trim() {
        "lane" => (0..WAVE_LANES).map(|lane| ApInt::new(width, lane as u128)).collect(),
        _ => each(values, |value| number(value, width))?,
    };
    if lanes.len() > WAVE_LANES || lanes.len() > 1 && units.iter().any(|unit| unit.uniform) {
        return Err(format!("`{name}` cannot hold {} values", lanes.len()));
    }
    let mut offset = 0;
    for unit in &units {
        inputs
            .registers
            .insert(unit.name, lanes.iter().map(|lane| lane.extract(offset, unit.width)).collect());
        offset += unit.width;
    }
    Ok(units)
}

/// Reads `SPACE:ADDRESS=BYTES`.
pub fn memory(text: &str) -> Result<(u32, u64, Vec<u8>), String> {
    let usage =
        "expected SPACE:ADDRESS=BYTES, with two hexadecimal digits for each byte, such as 1:0x100=ff007f";
    let (place, digits) = text.split_once('=').ok_or(usage)?;
    let (space, address) = place.split_once(':').ok_or(usage)?;
    let digits: Vec<u32> =
        digits.trim().chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>().ok_or(usage)?;
    let (pairs @ [_, ..], []) = digits.as_chunks::<2>() else { return Err(usage.to_owned()) };
    let space = space.trim().parse().ok().filter(|&space| space <= Type::MAX_ADDRESS_SPACE).ok_or(usage)?;
    Ok((space, word(address)?, pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect()))
}

/// Reads an integer of 64 bits.
pub fn word(text: &str) -> Result<u64, String> {
    Ok(integer(text.trim(), 64)?.low_u64())
}

/// Reads the bits of an undefined value: as many as a hexadecimal number has digits for, or else 64.
pub fn undef_bits(text: &str) -> Result<ApInt, String> {
    let digits = text.strip_prefix("0x").map_or(16, str::len).min(Type::MAX_BITS as usize / 4);
    integer(text, 4 * digits.max(1) as u32)
}

/// Reads the key of a call, and its result.
pub fn opaque_result(text: &str) -> Result<(u64, ApInt), String> {
    let (key, result) = text.split_once('=').ok_or("expected KEY=VALUE, such as 0x5eed=0x1")?;
    Ok((word(key)?, undef_bits(result.trim())?))
}

/// Reads one of the things that a dynamic denormal mode may flush, as a bit.
pub fn flush(text: &str) -> Result<u8, String> {
    let index = FLUSHES.iter().position(|&name| name == text);
    Ok(1 << index.ok_or_else(|| format!("expected one of {}", FLUSHES.join(", ")))?)
}

/// Reads which result the hardware's approximate instructions give.
pub fn estimates(text: &str) -> Result<Approximation, String> {
    Ok(match text {
        "nearest" => Approximation::Nearest,
        "low" => Approximation::Low,
        "high" => Approximation::High,
        _ => Approximation::Mixed(text.parse().map_err(|_| "expected nearest, low, high or a number")?),
    })
}

/// Reads a fast-math flag.
pub fn flag(text: &str) -> Result<Flags, String> {
    let exploitable = FAST_MATH | REARRANGING;
    let known = || format!("expected one of {}", exploitable.keywords().collect::<Vec<_>>().join(", "));
    Flags::from_keyword(text).filter(|&flag| exploitable.contains(flag)).ok_or_else(known)
}

/// An integer, or a float as wide as the register; with an `h` after it a half, and with `bf` a `bfloat`.
fn number(text: &str, width: u32) -> Result<ApInt, String> {
    let (digits, format) = match (text.strip_suffix('h'), text.strip_suffix("bf")) {
        (Some(digits), _) => (digits, Some(FloatFormat::Half)),
        (_, Some(digits)) => (digits, Some(FloatFormat::BFloat)),
        _ => (text, FloatFormat::of_size(width)),
    };
    let is_integer = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    match (digits.parse::<f64>(), format) {
        (Ok(value), Some(format)) if !is_integer && format.bits() <= width => {
            Ok(ApInt::new(width, format.encode(value).into()))
        }
        _ => integer(text, width),
    }
}

fn integer(text: &str, width: u32) -> Result<ApInt, String> {
    let (is_negative, magnitude) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (digits, radix) = magnitude.strip_prefix("0x").map_or((magnitude, 10), |digits| (digits, 16));
    let is_number = digits.chars().all(|digit| digit.is_digit(radix));
    let exact = ApInt::parse(width + 4 * digits.len() as u32, digits, radix).filter(|_| is_number);
    let exact = exact.ok_or_else(|| format!("`{text}` is not a number of {width} bits"))?;
    let value = if is_negative { -&exact } else { exact };
    let extend = if is_negative { ApInt::sext } else { ApInt::zext };
    let fits = extend(&value.zext(width), value.width()) == value;
    fits.then(|| value.zext(width)).ok_or_else(|| format!("`{text}` does not fit in {width} bits"))
}

/// An element with unknown bits, or of no float's size, stays hexadecimal.
pub fn display(value: &Value, ty: Type, notation: Notation, mode: FloatMode) -> String {
    let ty = if ty.bits() == value.width() { ty } else { Type::scalar(value.width()) };
    let element = |element: &Value| {
        let format = mode.format_of(ty);
        let is_whole_float = matches!(element.tolerances(), [tolerance] if Some(tolerance.format) == format);
        match (element.bits().to_int().filter(|_| element.is_known() || is_whole_float), notation, format) {
            (Some(bits), Notation::Signed, _) => bits.to_string(),
            (Some(bits), Notation::Unsigned, _) => bits.zext(bits.width() + 1).to_string(),
            (Some(bits), Notation::Float, Some(format @ FloatFormat::Double)) => {
                format!("{:?}", format.decode(bits.low_u64()))
            }
            (Some(bits), Notation::Float, Some(format)) => {
                format!("{:?}", format.decode(bits.low_u64()) as f32)
            }
            _ => element.to_string(),
        }
    };
    let elements = value.elements(ty).iter().map(element).collect::<Vec<_>>().join(", ");
    if ty.is_vector() { format!("<{elements}>") } else { elements }
}
