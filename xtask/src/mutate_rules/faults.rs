//! The faults that can be planted in the text of one clause.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

/// Words that can stand in one another's place.
const OPCODES: &[&str] = &[
    "G_ADD G_SUB G_MUL",
    "G_AND G_OR G_XOR",
    "G_SHL G_LSHR G_ASHR",
    "G_ZEXT G_SEXT G_ANYEXT",
    "G_SMIN G_SMAX G_UMIN G_UMAX",
    "G_UDIV G_SDIV G_UREM G_SREM",
    "G_UMULH G_SMULH",
    "G_FSHL G_FSHR",
    "G_ROTL G_ROTR",
    "G_UADDO G_USUBO G_SADDO G_SSUBO",
    "G_UADDE G_USUBE",
    "G_CTLZ G_CTTZ G_CTPOP",
    "G_FADD G_FSUB G_FMUL",
    "G_FNEG G_FABS",
    "G_UITOFP G_SITOFP",
    "G_FPTOUI G_FPTOSI",
    "G_FMINNUM G_FMAXNUM",
    "G_FMINNUM_IEEE G_FMAXNUM_IEEE",
    "G_FFLOOR G_FCEIL G_INTRINSIC_TRUNC G_INTRINSIC_ROUNDEVEN",
];
const PREDICATES: &[&str] = &[
    "intpred(eq) intpred(ne)",
    "intpred(slt) intpred(sle) intpred(sgt) intpred(sge) intpred(ult) intpred(ule) intpred(ugt) intpred(uge)",
    "floatpred(oeq) floatpred(one) floatpred(ueq) floatpred(une) floatpred(ord) floatpred(uno)",
    "floatpred(olt) floatpred(ole) floatpred(ogt) floatpred(oge) floatpred(ult) floatpred(ule) floatpred(ugt) floatpred(uge)",
    "== !=",
    "< <= > >=",
    "&& ||",
];

static WORD: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(int|float)pred\(\w+\)|<\d+ x \w+>|[%@]?[\w.]+(?:p?[+-]\d+)?|[<>=!&|]+"));
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)^ +(?:%\w+(?::[^=\n]+)? = (?<value>[^%\n]+(?<source>%\w+).*)|(?<call>call .*))$")
});
static DEFINED: LazyLock<Regex> = LazyLock::new(|| regex(r"(%\w+)(?::(\w+(?:\([^=]*?\))?))?"));

/// What becomes of a range of the text.
pub type Fault = (Range<usize>, String);
type Kind = fn(&str, &mut Rng) -> Vec<Fault>;

/// Each kind of fault, and its places in a clause.
pub const KINDS: [(&str, Kind); 5] = [
    ("opcode", |clause, rng| swaps(clause, OPCODES, rng)),
    ("operand", operands),
    ("number", numbers),
    ("predicate", |clause, rng| swaps(clause, PREDICATES, rng)),
    ("statement", statements),
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

/// The words after the list of parameters.
fn words(clause: &str) -> impl Iterator<Item = regex::Match<'_>> {
    let start = clause.find(')').unwrap_or(0);
    WORD.find_iter(clause).filter(move |word| word.start() > start)
}

fn swaps(clause: &str, groups: &[&str], rng: &mut Rng) -> Vec<Fault> {
    let swap = |word: regex::Match| {
        let group = groups.iter().find(|group| group.split(' ').any(|it| it == word.as_str()))?;
        let others = Vec::from_iter(group.split(' ').filter(|&it| it != word.as_str()));
        Some((word.range(), rng.choice(others)?.to_owned()))
    };
    words(clause).filter_map(swap).collect()
}

/// Another register in the place of a source, if possible one whose type is written alike.
fn operands(clause: &str, rng: &mut Rng) -> Vec<Fault> {
    let swap = |word: regex::Match| {
        let start = clause[..word.start()].rfind('\n').map_or(0, |end| end + 1);
        let line = &clause[start..word.start()];
        let is_source = word.as_str().starts_with('%') && (line.contains(" = ") || line.contains(" if "));
        let mut earlier = Vec::new();
        for found in DEFINED.captures_iter(&clause[..start.max(clause.find(')')?)]).skip(1) {
            let (name, ty) = (found.get(1)?.as_str(), found.get(2).map(|ty| ty.as_str()));
            if name != "%_" && earlier.iter().all(|&(known, _)| known != name) {
                earlier.push((name, ty));
            }
        }
        let own = earlier.iter().position(|it| it.0 == word.as_str()).filter(|_| is_source)?;
        let (_, ty) = earlier.remove(own);
        let alike = Vec::from_iter(earlier.iter().copied().filter(|it| it.1 == ty));
        Some((word.range(), rng.choice(if alike.is_empty() { earlier } else { alike })?.0.to_owned()))
    };
    words(clause).filter_map(swap).collect()
}

/// A constant or a threshold that is off by one.
fn numbers(clause: &str, rng: &mut Rng) -> Vec<Fault> {
    let change = |word: regex::Match| {
        let (text, step) = (word.as_str(), if rng.bool() { 1 } else { -1 });
        let new = match (text.strip_prefix("0x"), text.parse::<i128>()) {
            (Some(digits), _) => format!("{:#x}", (i128::from_str_radix(digits, 16).ok()? + step).abs()),
            (None, Ok(number)) => (number + step).abs().to_string(),
            (None, Err(_)) => format!("{:?}", text.parse::<f64>().ok().filter(|it| it.is_finite())? + 1.0),
        };
        Some((word.range(), new))
    };
    words(clause).filter_map(change).collect()
}

/// A statement is dropped. Its first source stands for its result.
fn statements(clause: &str, _: &mut Rng) -> Vec<Fault> {
    let drop = |found: regex::Captures| match found.name("call") {
        Some(call) => Some((call.range(), String::new())),
        None => Some((found.name("value")?.range(), found["source"].to_owned())),
    };
    STATEMENT.captures_iter(clause).filter_map(drop).collect()
}
