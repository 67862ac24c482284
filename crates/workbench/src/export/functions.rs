//! The built-in functions and facts, one row each.

use gisel_mir::Symbol;
use gisel_rules::view::{self, Binary, Expression, Kind};

use super::code::Binding::{self, And, Atom, Comparison, Or, Prefix};
use super::code::Sort::{self, Bool, Count, Int, Mutation, Pattern, Type};
use super::code::{Code, WIDTH};
use super::collection::Value;
use super::expression::{Scope, type_of};
use super::{Exporter, Result, operators, refusal};

/// A name, its result, and its C++. `$n` is the n-th argument, or the type of a type index; `#n` is that
/// index itself.
type Row = (&'static str, Sort, Binding, &'static str);

/// What LLVM has as a predicate or a mutation of the same name. The C++ serves where that will not do.
const COMBINATORS: &[Row] = &[
    ("isScalar", Bool, Atom, "$0.isScalar()"),
    ("isVector", Bool, Atom, "$0.isVector()"),
    ("isPointer", Bool, Atom, "$0.isPointer()"),
    ("isPointer", Bool, And, "$0.isPointer() && $0.getAddressSpace() == $1"),
    ("isPointerVector", Bool, Atom, "$0.isPointerVector()"),
    ("typeIs", Bool, Comparison, "$0 == $1"),
    ("elementTypeIs", Bool, And, "$0.isVector() && $0.getElementType() == $1"),
    ("sizeIs", Bool, Comparison, "$0.getSizeInBits() == uint64_t($1)"),
    ("scalarNarrowerThan", Bool, And, "$0.isScalar() && $0.getScalarSizeInBits() < $1"),
    ("scalarWiderThan", Bool, And, "$0.isScalar() && $0.getScalarSizeInBits() > $1"),
    ("scalarOrEltNarrowerThan", Bool, Comparison, "$0.getScalarSizeInBits() < $1"),
    ("scalarOrEltWiderThan", Bool, Comparison, "$0.getScalarSizeInBits() > $1"),
    ("sizeNotPow2", Bool, And, "$0.isScalar() && !isPowerOf2_32($0.getSizeInBits())"),
    ("sizeNotMultipleOf", Bool, And, "$0.isScalar() && $0.getScalarSizeInBits() % $1 != 0"),
    ("scalarOrEltSizeNotPow2", Bool, Prefix, "!isPowerOf2_32($0.getScalarSizeInBits())"),
    ("numElementsNotPow2", Bool, Prefix, "!isPowerOf2_32(lanesOf($0))"),
    ("vectorElementCountIsGreaterThan", Bool, And, "$0.isVector() && $0.getNumElements() > $1"),
    ("vectorElementCountIsLessThanOrEqualTo", Bool, And, "$0.isVector() && $0.getNumElements() <= $1"),
    ("changeTo", Mutation, Atom, "std::pair<unsigned, LLT>(#0, $1)"),
    (
        "changeElementTo",
        Mutation,
        Atom,
        "std::pair<unsigned, LLT>(#0, $0.changeElementType($1.getScalarType()))",
    ),
    ("scalarize", Mutation, Atom, "std::pair<unsigned, LLT>(#0, $0.getScalarType())"),
    (
        "widenScalarOrEltToNextPow2",
        Mutation,
        Atom,
        "LegalizeMutations::widenScalarOrEltToNextPow2(#0)(Query)",
    ),
    (
        "widenScalarOrEltToNextPow2",
        Mutation,
        Atom,
        "LegalizeMutations::widenScalarOrEltToNextPow2(#0, $1)(Query)",
    ),
    (
        "widenScalarOrEltToNextMultipleOf",
        Mutation,
        Atom,
        "LegalizeMutations::widenScalarOrEltToNextMultipleOf(#0, $1)(Query)",
    ),
    ("moreElementsToNextPow2", Mutation, Atom, "LegalizeMutations::moreElementsToNextPow2(#0)(Query)"),
    ("moreElementsToNextPow2", Mutation, Atom, "LegalizeMutations::moreElementsToNextPow2(#0, $1)(Query)"),
];

const FUNCTIONS: &[Row] = &[
    ("type", Type, Atom, "$0"),
    ("size", Count, Atom, "$0.getSizeInBits()"),
    ("lanes", Count, Atom, "lanesOf($0)"),
    ("element", Type, Atom, "$0.getScalarType()"),
    ("elementSize", Count, Atom, "$0.getScalarSizeInBits()"),
    ("addrspace", Count, Atom, "addressSpaceOf($0)"),
    ("scalar", Type, Atom, "LLT::scalar($0)"),
    ("vector", Type, Atom, "vectorOf($0, $1)"),
    ("withElement", Type, Atom, "$0.changeElementType($1.getScalarType())"),
    ("withElementSize", Type, Atom, "withElementSize($0, $1)"),
    ("withLanes", Type, Atom, "vectorOf($1, $0)"),
    ("typeIsNot", Bool, Comparison, "$0 != $1"),
    ("sameSize", Bool, Comparison, "$0.getSizeInBits() == $1.getSizeInBits()"),
    ("smallerThan", Bool, Comparison, "$0.getSizeInBits() < $1.getSizeInBits()"),
    ("largerThan", Bool, Comparison, "$0.getSizeInBits() > $1.getSizeInBits()"),
    (
        "changeElementSizeTo",
        Mutation,
        Atom,
        "std::pair<unsigned, LLT>(#0, withElementSize($0, $1.getScalarSizeInBits()))",
    ),
    ("changeElementCountTo", Mutation, Atom, "std::pair<unsigned, LLT>(#0, vectorOf(lanesOf($1), $0))"),
    ("memType", Type, Atom, "accessOf(Query).MemoryTy"),
    ("memSize", Count, Atom, "accessOf(Query).MemoryTy.getSizeInBits()"),
    ("memAlign", Count, Atom, "accessOf(Query).AlignInBits"),
    ("isAtomic", Bool, Comparison, "accessOf(Query).Ordering != AtomicOrdering::NotAtomic"),
    ("memSizeInBytesNotPow2", Bool, Atom, "memSizeInBytesNotPow2($0)(Query)"),
    ("memSizeNotByteSizePow2", Bool, Atom, "memSizeNotByteSizePow2($0)(Query)"),
    ("isPow2", Bool, And, "$0 > 0 && isPowerOf2_64($0)"),
    ("nextPow2", Int, Atom, "int64_t(PowerOf2Ceil(std::max<int64_t>($0, 1)))"),
    ("prevPow2", Int, Atom, "int64_t(bit_floor<uint64_t>($0))"),
    ("log2", Count, Atom, "Log2_64($0)"),
    ("divCeil", Count, Atom, "divideCeil(uint64_t($0), uint64_t($1))"),
    ("alignTo", Count, Atom, "alignTo(uint64_t($0), uint64_t($1))"),
    ("imm", Int, Atom, "$0"),
    ("highBits", Pattern, Atom, "highBits($width, $0)"),
    ("splatByte", Pattern, Atom, "splatByte($width, $0)"),
    ("bits", Sort::FloatBits, Atom, "uint64_t($0)"),
];

/// Each in a release where scalars have kinds, and in one where they have none.
const KINDS: &[(Row, &str)] = &[
    (("asInteger", Type, Atom, "withKind($0, LLT::integer)"), "$0"),
    (("asFloat", Type, Atom, "withKind($0, LLT::floatIEEE)"), "$0"),
    (("withoutKind", Type, Atom, "withKind($0, LLT::scalar)"), "$0"),
    (("hasIntegerKind", Bool, Atom, "$0.getScalarType().isInteger()"), "false"),
    (("hasFloatKind", Bool, Atom, "$0.getScalarType().isFloat()"), "false"),
    (("hasBFloatKind", Bool, Atom, "$0.getScalarType().isBFloat16()"), "false"),
];

/// The facts that LLVM has a function for. Each takes a register.
const FACTS: &[Row] = &[
    ("constantValue", Sort::MaybeInt, Atom, "constantValue($0, MRI)"),
    ("knownLeadingZeros", Count, Atom, "Helper.getValueTracking()->getKnownBits($0).countMinLeadingZeros()"),
    (
        "knownTrailingZeros",
        Count,
        Atom,
        "Helper.getValueTracking()->getKnownBits($0).countMinTrailingZeros()",
    ),
    ("knownSignBits", Count, Atom, "Helper.getValueTracking()->computeNumSignBits($0)"),
];

/// What the table may answer for each question about another opcode to be true. `$0` is its answer.
const QUESTIONS: &[Row] = &[
    ("isLegal", Bool, Comparison, "$0 == LegalizeActions::Legal"),
    ("isLegalOrCustom", Bool, Or, "$0 == LegalizeActions::Legal || $0 == LegalizeActions::Custom"),
    ("isLibcall", Bool, Comparison, "$0 == LegalizeActions::Libcall"),
    ("isWidened", Bool, Comparison, "$0 == LegalizeActions::WidenScalar"),
    ("isLowered", Bool, Comparison, "$0 == LegalizeActions::Lower"),
    ("isSupported", Bool, And, "$0 != LegalizeActions::Unsupported && $0 != LegalizeActions::NotFound"),
];

const ORDERINGS: [&str; 7] =
    ["NotAtomic", "Unordered", "Monotonic", "Acquire", "Release", "AcquireRelease", "SequentiallyConsistent"];

impl Exporter<'_> {
    /// A global name with its arguments.
    pub(super) fn call(&mut self, name: Symbol, written: &[Expression<'_>], scope: &Scope) -> Result<Value> {
        let arguments = self.values(written, scope)?;
        if let definitions @ 1.. = self.definitions(name, scope) {
            return self.apply(name, definitions, arguments, scope);
        }
        let name = name.as_str();
        let code = match (self.table.dialect().opcode(name), view::built_in_parameters(name, arguments.len()))
        {
            (Some(opcode), _) => self.opcode(opcode),
            (_, Some(kinds)) => match self.irregular(name, &arguments, scope)? {
                Some(code) => code,
                None => self.regular(name, &kinds, arguments)?,
            },
            _ => fact(name, &arguments)?,
        };
        Ok(Value::One(code))
    }

    /// The functions that no row can describe.
    fn irregular(&mut self, name: &str, arguments: &[Value], scope: &Scope) -> Result<Option<Code>> {
        let codes = || arguments.iter().cloned().map(Value::single).collect::<Result<Vec<Code>>>();
        let conditions = || codes()?.into_iter().map(Code::condition).collect::<Result<Vec<Code>>>();
        let bit = || operators::binary(Binary::ShiftLeft, Code::int(1), codes()?.remove(0));
        let widened = |code: Code, function| {
            let pattern = format!("{function}({WIDTH}, {})", codes()?[0]);
            Ok::<_, gisel_mir::Diagnostic>(Code { wide: code.wide.as_ref().map(|_| pattern), ..code })
        };
        Ok(Some(match name {
            "all" => conditions()?.into_iter().fold(Code::bool(true), Code::and),
            "any" => conditions()?.into_iter().fold(Code::bool(false), Code::or),
            "predNot" => conditions()?.remove(0).not(),
            "known" => codes()?[0].is_known(),
            "bit" => widened(bit()?, "oneBit")?,
            "lowBits" => widened(operators::binary(Binary::Subtract, bit()?, Code::int(1))?, "lowBits")?,
            "min" | "max" => {
                let all = codes()?
                    .into_iter()
                    .map(|it| it.signed().map(|it| it.text))
                    .collect::<Result<Vec<_>>>()?;
                Code::atom(Int, format!("std::{name}<int64_t>({{{}}})", all.join(", ")))
            }
            "opcode" => match scope.opcode {
                Some(opcode) => self.opcode(opcode),
                None => Code::atom(
                    Sort::Opcode,
                    if scope.is_template { "MI.getOpcode()" } else { "Query.Opcode" },
                ),
            },
            "pointer" => match codes()?[0].constant.and_then(|space| u32::try_from(space).ok()) {
                Some(space) => self.names.ty(self.table.dialect().pointer(space)),
                None => return Err(refusal("a pointer whose address space is computed")),
            },
            "typeInSet" => is_in_set(name, arguments, 1)?,
            "typePairInSet" => is_in_set(name, arguments, 2)?,
            "typeTupleInSet" => is_in_set(name, arguments, 3)?,
            "typePairAndMemDescInSet" => {
                let rows = Value::Set(arguments[3..].iter().flat_map(Value::spliced).collect()).spelled();
                let indices: Option<Vec<String>> = arguments[..3].iter().map(Value::spelled).collect();
                let (indices, rows) = indices.zip(rows).ok_or_else(|| refusal("rows that are computed"))?;
                asked(format!("{name}({}, {rows})", indices.join(", ")))
            }
            "atomicOrderingAtLeastOrStrongerThan" => {
                let ordering = codes()?.remove(1).text;
                let ordering =
                    ordering.strip_prefix("int64_t(AtomicOrdering").and_then(|it| it.strip_suffix(')'));
                asked(format!(
                    "{name}(0, AtomicOrdering{})",
                    ordering.ok_or_else(|| refusal("an ordering that is computed"))?
                ))
            }
            _ if ORDERINGS.contains(&name) => Code::atom(Int, format!("int64_t(AtomicOrdering::{name})")),
            _ => {
                let Some(row) = QUESTIONS.iter().find(|row| row.0 == name) else { return Ok(None) };
                let mut codes = codes()?.into_iter();
                let opcode = codes.next().map(|it| it.text).unwrap_or_default();
                let types = codes.map(|it| type_of(it).map(|it| it.text)).collect::<Result<Vec<_>>>()?;
                let answer = format!("actionFor(Helper, {opcode}, {{{}}})", types.join(", "));
                Code::new(row.1, row.2, row.3.replace("$0", &answer))
            }
        }))
    }

    fn regular(&self, name: &str, kinds: &[Kind], arguments: Vec<Value>) -> Result<Code> {
        let given = arguments.into_iter().map(Value::single).collect::<Result<Vec<Code>>>()?;
        let takes = |text: &str, count: usize| text.contains(&format!("${count}"));
        let fits = |row: &&Row| row.0 == name && (given.len() < 2 || takes(row.3, given.len() - 1));
        let by_release =
            KINDS.iter().find(|it| it.0.0 == name).map(|&(row, without)| match self.has_kinds() {
                true => row,
                false => (row.0, row.1, row.2, without),
            });
        let row = by_release.or(COMBINATORS.iter().chain(FUNCTIONS).find(fits).copied());
        let (_, sort, binding, template) = row.ok_or_else(|| refusal(format!("`{name}`")))?;
        if template == "false" {
            return Ok(Code::bool(false));
        }
        let (mut text, mut known) = (template.to_owned(), Code::bool(true));
        for (index, (kind, code)) in kinds.iter().zip(&given).enumerate() {
            if code.sort == Pattern {
                return Err(refusal("this use of a bit pattern"));
            }
            let converted =
                if matches!(kind, Kind::Type | Kind::Index) { type_of(code.clone())? } else { code.clone() };
            text = fill(&text, &format!("${index}"), &converted).replace(&format!("#{index}"), &code.text);
            known = known.and(code.is_known());
        }
        let is_settled =
            |(kind, it): (&Kind, &Code)| (*kind == Kind::Type) == (it.sort == Type) && !it.uses("Query");
        let is_combinator = COMBINATORS.iter().any(|row| row.0 == name)
            && given[0].constant.is_some()
            && kinds.iter().zip(&given).skip(1).all(is_settled);
        let texts: Vec<&str> = given.iter().map(|it| &*it.text).collect();
        let code = Code {
            combinator: is_combinator.then(|| format!("{name}({})", texts.join(", "))),
            ..Code::new(sort, binding, text)
        };
        Ok(match sort {
            Bool => known.and(code),
            _ => Code { known: known.constant.is_none().then(|| known.into()), ..code },
        })
    }
}

/// Puts `code` wherever `mark` stands in `text`, in parentheses unless it stands alone as an argument.
fn fill(text: &str, mark: &str, code: &Code) -> String {
    let mut pieces = text.split(mark);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |before, after| {
        let is_alone = (before.ends_with('(') || before.ends_with(", ")) && after.starts_with([')', ',']);
        format!("{before}{}{after}", code.within(if is_alone { Binding::Choice } else { Atom }))
    })
}

/// One of LLVM's predicates, applied to the query.
fn asked(predicate: String) -> Code {
    Code { combinator: Some(predicate.clone()), ..Code::atom(Bool, format!("{predicate}(Query)")) }
}

/// Whether the first `count` arguments, as one type or a tuple, are in the sets that follow.
fn is_in_set(name: &str, arguments: &[Value], count: usize) -> Result<Code> {
    let (subjects, sets) = arguments.split_at(count);
    let types = subjects
        .iter()
        .map(|it| type_of(it.clone().single()?).map(Value::One))
        .collect::<Result<Vec<_>>>()?;
    let subject = if count == 1 { types[0].clone() } else { Value::Tuple(types) };
    let code =
        sets.iter().try_fold(Code::bool(false), |any, set| set.contains(&subject).map(|it| any.or(it)))?;
    let members: Vec<_> = sets.iter().flat_map(Value::spliced).collect();
    let is_index = |it: &Value| matches!(it, Value::One(code) if code.constant.is_some());
    let is_plain = subjects.iter().all(is_index) && members.iter().all(|it| it.value.is_types(count));
    let indices: Vec<String> = subjects.iter().filter_map(Value::spelled).collect();
    let set = Value::Set(members).spelled().filter(|_| is_plain);
    Ok(Code { combinator: set.map(|set| format!("{name}({}, {set})", indices.join(", "))), ..code })
}

fn fact(name: &str, arguments: &[Value]) -> Result<Code> {
    let (Some(&(_, sort, _, template)), [Value::One(code)]) =
        (FACTS.iter().find(|row| row.0 == name), arguments)
    else {
        return Err(refusal(format!("`{name}`, which is written in Rust")));
    };
    let (Sort::Register, register) = code.as_argument() else {
        return Err(refusal(format!("`{name}` of this value")));
    };
    Ok(Code::variable(sort, &template.replace("$0", &register)))
}
