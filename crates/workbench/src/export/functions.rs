//! The built-in functions and facts in C++.

use gisel_mir::{Symbol, parse_type};
use gisel_rules::view::{Binary, Expression, Function as F, Kind};

use super::code::Binding::{self, And, Atom, Comparison, Or, Prefix};
use super::code::Sort::{self, Bool, Count, Int, Mutation, Pattern, Type};
use super::code::{Code, WIDTH};
use super::collection::Value;
use super::expression::{Scope, type_of};
use super::{Exporter, Result, operators, refusal};

/// One call of a built-in function.
struct Call<'a> {
    name: &'a str,
    kinds: &'a [Kind],
    arguments: &'a [Value],
}

impl Exporter<'_> {
    /// A global name with its arguments.
    pub(super) fn call(&mut self, name: Symbol, written: &[Expression<'_>], scope: &Scope) -> Result<Value> {
        let arguments = self.values(written, scope)?;
        if let definitions @ 1.. = self.definitions(name, scope) {
            return self.apply(name, definitions, arguments, scope);
        }
        let (name, dialect) = (name.as_str(), self.table.dialect());
        Ok(Value::One(if let Some(opcode) = dialect.opcode(name) {
            self.opcode(opcode)
        } else if let Some((function, kinds)) = F::called(name, arguments.len()) {
            self.built_in(function, &Call { name, kinds: &kinds, arguments: &arguments }, scope)?
        } else if let (Ok(ty), []) = (parse_type(name, dialect), written) {
            self.names.ty(ty)
        } else {
            fact(name, &arguments)?
        }))
    }

    /// In the C++, `$n` is the n-th argument, or the type of a type index; `#n` is that index itself.
    fn built_in(&mut self, function: F, call: &Call, scope: &Scope) -> Result<Code> {
        let (&Call { name, arguments, .. }, has_kinds) = (call, self.has_kinds());
        let codes = || call.codes();
        let conditions = || codes()?.into_iter().map(Code::condition).collect::<Result<Vec<Code>>>();
        let own = |sort, binding, text: &str| call.filled(sort, binding, text);
        // LLVM has a predicate or a mutation of this name. The text serves where that will not do.
        let llvms = |sort, binding, text: &str| {
            Ok(Code { combinator: call.combinator()?, ..own(sort, binding, text)? })
        };
        let pair = |ty| format!("std::pair<unsigned, LLT>(#0, {ty})");
        let question =
            |binding, text: &str| Ok(Code::new(Bool, binding, text.replace("$0", &call.action()?)));
        let bit = || operators::binary(Binary::ShiftLeft, Code::int(1), codes()?.remove(0));
        let widened = |code: Code, function| {
            let pattern = format!("{function}({WIDTH}, {})", codes()?[0]);
            Ok(Code { wide: code.wide.as_ref().map(|_| pattern), ..code })
        };
        match function {
            F::IsScalar => llvms(Bool, Atom, "$0.isScalar()"),
            F::IsVector => llvms(Bool, Atom, "$0.isVector()"),
            F::IsPointer if arguments.len() == 1 => llvms(Bool, Atom, "$0.isPointer()"),
            F::IsPointer => llvms(Bool, And, "$0.isPointer() && $0.getAddressSpace() == $1"),
            F::IsPointerVector => llvms(Bool, Atom, "$0.isPointerVector()"),
            F::TypeIs => llvms(Bool, Comparison, "$0 == $1"),
            F::ElementTypeIs => llvms(Bool, And, "$0.isVector() && $0.getElementType() == $1"),
            F::SizeIs => llvms(Bool, Comparison, "$0.getSizeInBits() == uint64_t($1)"),
            F::ScalarNarrowerThan => llvms(Bool, And, "$0.isScalar() && $0.getScalarSizeInBits() < $1"),
            F::ScalarWiderThan => llvms(Bool, And, "$0.isScalar() && $0.getScalarSizeInBits() > $1"),
            F::ScalarOrEltNarrowerThan => llvms(Bool, Comparison, "$0.getScalarSizeInBits() < $1"),
            F::ScalarOrEltWiderThan => llvms(Bool, Comparison, "$0.getScalarSizeInBits() > $1"),
            F::SizeNotPow2 => llvms(Bool, And, "$0.isScalar() && !isPowerOf2_32($0.getSizeInBits())"),
            F::SizeNotMultipleOf => llvms(Bool, And, "$0.isScalar() && $0.getScalarSizeInBits() % $1 != 0"),
            F::ScalarOrEltSizeNotPow2 => llvms(Bool, Prefix, "!isPowerOf2_32($0.getScalarSizeInBits())"),
            F::NumElementsNotPow2 => llvms(Bool, Prefix, "!isPowerOf2_32(lanesOf($0))"),
            F::VectorElementCountIsGreaterThan => {
                llvms(Bool, And, "$0.isVector() && $0.getNumElements() > $1")
            }
            F::VectorElementCountIsLessThanOrEqualTo => {
                llvms(Bool, And, "$0.isVector() && $0.getNumElements() <= $1")
            }
            F::ChangeTo => llvms(Mutation, Atom, &pair("$1")),
            F::ChangeElementTo => llvms(Mutation, Atom, &pair("$0.changeElementType($1.getScalarType())")),
            F::Scalarize => llvms(Mutation, Atom, &pair("$0.getScalarType()")),
            F::WidenScalarOrEltToNextPow2
            | F::WidenScalarOrEltToNextMultipleOf
            | F::MoreElementsToNextPow2 => {
                let passed = if arguments.len() == 1 { "#0" } else { "#0, $1" };
                llvms(Mutation, Atom, &format!("LegalizeMutations::{name}({passed})(Query)"))
            }

            F::Type => own(Type, Atom, "$0"),
            F::Size => own(Count, Atom, "$0.getSizeInBits()"),
            F::Lanes => own(Count, Atom, "lanesOf($0)"),
            F::Element => own(Type, Atom, "$0.getScalarType()"),
            F::ElementSize => own(Count, Atom, "$0.getScalarSizeInBits()"),
            F::Addrspace => own(Count, Atom, "addressSpaceOf($0)"),
            F::Scalar => own(Type, Atom, "LLT::scalar($0)"),
            F::Vector => own(Type, Atom, "vectorOf($0, $1)"),
            F::WithElement => own(Type, Atom, "$0.changeElementType($1.getScalarType())"),
            F::WithElementSize => own(Type, Atom, "withElementSize($0, $1)"),
            F::WithLanes => own(Type, Atom, "vectorOf($1, $0)"),
            F::TypeIsNot => own(Bool, Comparison, "$0 != $1"),
            F::SameSize => own(Bool, Comparison, "$0.getSizeInBits() == $1.getSizeInBits()"),
            F::SmallerThan => own(Bool, Comparison, "$0.getSizeInBits() < $1.getSizeInBits()"),
            F::LargerThan => own(Bool, Comparison, "$0.getSizeInBits() > $1.getSizeInBits()"),
            F::ChangeElementSizeTo => {
                own(Mutation, Atom, &pair("withElementSize($0, $1.getScalarSizeInBits())"))
            }
            F::ChangeElementCountTo => own(Mutation, Atom, &pair("vectorOf(lanesOf($1), $0)")),
            F::MemType => own(Type, Atom, "accessOf(Query).MemoryTy"),
            F::MemSize => own(Count, Atom, "accessOf(Query).MemoryTy.getSizeInBits()"),
            F::MemAlign => own(Count, Atom, "accessOf(Query).AlignInBits"),
            F::IsAtomic => own(Bool, Comparison, "accessOf(Query).Ordering != AtomicOrdering::NotAtomic"),
            F::MemSizeInBytesNotPow2 => own(Bool, Atom, "memSizeInBytesNotPow2($0)(Query)"),
            F::MemSizeNotByteSizePow2 => own(Bool, Atom, "memSizeNotByteSizePow2($0)(Query)"),
            F::IsPow2 => own(Bool, And, "$0 > 0 && isPowerOf2_64($0)"),
            F::NextPow2 => own(Int, Atom, "int64_t(PowerOf2Ceil(std::max<int64_t>($0, 1)))"),
            F::PrevPow2 => own(Int, Atom, "int64_t(bit_floor<uint64_t>($0))"),
            F::Log2 => own(Count, Atom, "Log2_64($0)"),
            F::DivCeil => own(Count, Atom, "divideCeil(uint64_t($0), uint64_t($1))"),
            F::AlignTo => own(Count, Atom, "alignTo(uint64_t($0), uint64_t($1))"),
            F::Imm => own(Int, Atom, "$0"),
            F::HighBits => own(Pattern, Atom, "highBits($width, $0)"),
            F::SplatByte => own(Pattern, Atom, "splatByte($width, $0)"),
            F::Bits => own(Sort::FloatBits, Atom, "uint64_t($0)"),

            F::AsInteger | F::AsFloat | F::WithoutKind if !has_kinds => own(Type, Atom, "$0"),
            F::HasIntegerKind | F::HasFloatKind | F::HasBFloatKind if !has_kinds => Ok(Code::bool(false)),
            F::AsInteger => own(Type, Atom, "withKind($0, LLT::integer)"),
            F::AsFloat => own(Type, Atom, "withKind($0, LLT::floatIEEE)"),
            F::WithoutKind => own(Type, Atom, "withKind($0, LLT::scalar)"),
            F::HasIntegerKind => own(Bool, Atom, "$0.getScalarType().isInteger()"),
            F::HasFloatKind => own(Bool, Atom, "$0.getScalarType().isFloat()"),
            F::HasBFloatKind => own(Bool, Atom, "$0.getScalarType().isBFloat16()"),

            F::NewType | F::TypeIndex => Err(refusal("`newType` and `typeIndex`")),
            F::IsLegal => question(Comparison, "$0 == LegalizeActions::Legal"),
            F::IsLegalOrCustom => {
                question(Or, "$0 == LegalizeActions::Legal || $0 == LegalizeActions::Custom")
            }
            F::IsLibcall => question(Comparison, "$0 == LegalizeActions::Libcall"),
            F::IsWidened => question(Comparison, "$0 == LegalizeActions::WidenScalar"),
            F::IsLowered => question(Comparison, "$0 == LegalizeActions::Lower"),
            F::IsSupported => {
                question(And, "$0 != LegalizeActions::Unsupported && $0 != LegalizeActions::NotFound")
            }

            F::All => Ok(conditions()?.into_iter().fold(Code::bool(true), Code::and)),
            F::Any => Ok(conditions()?.into_iter().fold(Code::bool(false), Code::or)),
            F::PredNot => Ok(conditions()?.remove(0).not()),
            F::Known => Ok(codes()?[0].is_known()),
            F::Bit => widened(bit()?, "oneBit"),
            F::LowBits => widened(operators::binary(Binary::Subtract, bit()?, Code::int(1))?, "lowBits"),
            F::Min | F::Max => {
                let all = codes()?.into_iter().map(|it| Ok(it.signed()?.text)).collect::<Result<Vec<_>>>()?;
                Ok(Code::atom(Int, format!("std::{name}<int64_t>({{{}}})", all.join(", "))))
            }
            F::Opcode => Ok(match scope.opcode {
                Some(opcode) => self.opcode(opcode),
                None if scope.is_template => Code::atom(Sort::Opcode, "MI.getOpcode()"),
                None => Code::atom(Sort::Opcode, "Query.Opcode"),
            }),
            F::Pointer => match codes()?[0].constant.and_then(|space| u32::try_from(space).ok()) {
                Some(space) => Ok(self.names.ty(self.table.dialect().pointer(space))),
                None => Err(refusal("a pointer whose address space is computed")),
            },
            F::IsNonIntegral => Err(refusal(format!("`{name}`"))),
            F::TypeInSet => is_in_set(name, arguments, 1),
            F::TypePairInSet => is_in_set(name, arguments, 2),
            F::TypeTupleInSet => is_in_set(name, arguments, 3),
            F::TypePairAndMemDescInSet => {
                let rows = Value::Set(arguments[3..].iter().flat_map(Value::spliced).collect()).spelled();
                let indices: Option<Vec<String>> = arguments[..3].iter().map(Value::spelled).collect();
                let (indices, rows) = indices.zip(rows).ok_or_else(|| refusal("rows that are computed"))?;
                Ok(Code::asked(&format!("{name}({}, {rows})", indices.join(", "))))
            }
            F::AtomicOrderingAtLeastOrStrongerThan => {
                let text = codes()?.remove(1).text;
                let ordering =
                    text.strip_prefix("int64_t(AtomicOrdering").and_then(|it| it.strip_suffix(')'));
                let ordering = ordering.ok_or_else(|| refusal("an ordering that is computed"))?;
                Ok(Code::asked(&format!("{name}(0, AtomicOrdering{ordering})")))
            }
            F::NotAtomic
            | F::Unordered
            | F::Monotonic
            | F::Acquire
            | F::Release
            | F::AcquireRelease
            | F::SequentiallyConsistent => Ok(Code::atom(Int, format!("int64_t(AtomicOrdering::{name})"))),
        }
    }
}

impl Call<'_> {
    fn codes(&self) -> Result<Vec<Code>> {
        self.arguments.iter().cloned().map(Value::single).collect()
    }

    /// `template` with the arguments in their places.
    fn filled(&self, sort: Sort, binding: Binding, template: &str) -> Result<Code> {
        let (mut text, mut known) = (template.to_owned(), Code::bool(true));
        for (index, (kind, code)) in self.kinds.iter().zip(self.codes()?).enumerate() {
            if code.sort == Pattern {
                return Err(refusal("this use of a bit pattern"));
            }
            let converted =
                if matches!(kind, Kind::Type | Kind::Index) { type_of(code.clone())? } else { code.clone() };
            text = fill(&text, &format!("${index}"), &converted).replace(&format!("#{index}"), &code.text);
            known = known.and(code.is_known());
        }
        let code = Code::new(sort, binding, text);
        Ok(match sort {
            Bool => known.and(code),
            _ => Code { known: known.constant.is_none().then(|| known.into()), ..code },
        })
    }

    /// The call as LLVM spells it, if it is about a type index and no other argument depends on the query.
    fn combinator(&self) -> Result<Option<String>> {
        let given = self.codes()?;
        let is_settled = |(kind, it): (&Kind, &Code)| {
            (*kind == Kind::Type) == (it.sort == Type) && !it.uses("Query") && it.known.is_none()
        };
        let fits = given[0].constant.is_some() && self.kinds.iter().zip(&given).skip(1).all(is_settled);
        let texts: Vec<&str> = given.iter().map(|it| &*it.text).collect();
        Ok(fits.then(|| format!("{}({})", self.name, texts.join(", "))))
    }

    /// What the table answers for the opcode and the types that are the arguments.
    fn action(&self) -> Result<String> {
        let mut codes = self.codes()?;
        let opcode = codes.remove(0);
        let types = codes.into_iter().map(|it| Ok(type_of(it)?.text)).collect::<Result<Vec<_>>>()?;
        Ok(format!("actionFor(Helper, {opcode}, {{{}}})", types.join(", ")))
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

/// Whether the first `count` arguments, as one type or a tuple, are in the sets that follow.
fn is_in_set(name: &str, arguments: &[Value], count: usize) -> Result<Code> {
    let (subjects, sets) = arguments.split_at(count);
    let ty = |it: &Value| type_of(it.clone().single()?).map(Value::One);
    let types = subjects.iter().map(ty).collect::<Result<Vec<_>>>()?;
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

/// The facts that LLVM has a function for. Each takes a register.
fn fact(name: &str, arguments: &[Value]) -> Result<Code> {
    let in_rust = || refusal(format!("`{name}`, which is written in Rust"));
    let [Value::One(code)] = arguments else { return Err(in_rust()) };
    let (given, x) = code.as_argument();
    let tracking = "Helper.getValueTracking()";
    let (sort, text) = match name {
        "constantValue" => (Sort::MaybeInt, format!("constantValue({x}, MRI)")),
        "knownLeadingZeros" => (Count, format!("{tracking}->getKnownBits({x}).countMinLeadingZeros()")),
        "knownTrailingZeros" => (Count, format!("{tracking}->getKnownBits({x}).countMinTrailingZeros()")),
        "knownSignBits" => (Count, format!("{tracking}->computeNumSignBits({x})")),
        _ => return Err(in_rust()),
    };
    if given != Sort::Register {
        return Err(refusal(format!("`{name}` of this value")));
    }
    Ok(Code::variable(sort, &text))
}
