//! The built-in functions.

use gisel_mir::Type;
use gisel_rules::view::{Binary, Function as F, Kind};

use super::{Expressions, Scope, Subject};
use crate::export::cpp::code::Binding::{Atom, Comparison};
use crate::export::cpp::code::{Code, Mask, Sort};
use crate::export::cpp::collection::{ACCESS_ROW, Value, lists_access, spelled};
use crate::export::cpp::integer;
use crate::export::cpp::operators::binary;
use crate::export::cpp::range::Range;
use crate::export::error::{Result, refusal};

/// The functions that LLVM has under the same name, with a type index for the first type.
#[rustfmt::skip]
const COMBINATORS: &[F] = &[
    F::IsScalar, F::IsVector, F::IsPointer, F::IsPointerVector, F::TypeIs, F::TypeIsNot, F::ElementTypeIs, F::SizeIs,
    F::ScalarNarrowerThan, F::ScalarWiderThan, F::ScalarOrEltNarrowerThan, F::ScalarOrEltWiderThan, F::SizeNotPow2,
    F::SizeNotMultipleOf, F::ScalarOrEltSizeNotPow2, F::NumElementsNotPow2, F::VectorElementCountIsGreaterThan,
    F::VectorElementCountIsLessThanOrEqualTo, F::ChangeTo, F::Scalarize, F::WidenScalarOrEltToNextPow2,
    F::WidenScalarOrEltToNextMultipleOf, F::MoreElementsToNextPow2,
];
/// Those that it has with a type index for the second type too.
const ON_TWO_INDICES: &[F] = &[F::SameSize, F::SmallerThan, F::LargerThan, F::ChangeTo];

impl Expressions<'_> {
    pub(super) fn built_in(
        &mut self,
        function: F,
        name: &str,
        kinds: &[Kind],
        arguments: &[Value],
        scope: &Scope,
    ) -> Result<Code> {
        let types = |count: usize| -> Result<Value> {
            let types = arguments[..count].iter().map(|it| Ok(it.clone().single()?.ty()?.into()));
            let mut types = types.collect::<Result<Vec<Value>>>()?;
            Ok(if count == 1 { types.remove(0) } else { Value::Tuple(types) })
        };
        let is_in_set = |count: usize| {
            let (types, sets) = (types(count)?, &arguments[count..]);
            let members = |set: &Value| if count == 1 { set.choices() } else { set.spliced() };
            Value::Set(sets.iter().flat_map(members).collect()).contains(&types)
        };
        match function {
            F::TypeInSet => is_in_set(1),
            F::TypePairInSet => is_in_set(2),
            F::TypeTupleInSet => is_in_set(3),
            F::TypePairAndMemDescInSet => {
                let (pair, rows) =
                    (types(2)?, Vec::from_iter(arguments[3..].iter().flat_map(Value::spliced)));
                let index = |it: &Value| it.clone().single().ok()?.type_index();
                let listed =
                    index(&pair.parts()[0]).zip(index(&pair.parts()[1])).zip(spelled(&rows, &ACCESS_ROW));
                match listed {
                    Some(((first, second), rows)) => {
                        Ok(Code::asked(&format!("{name}({first}, {second}, 0, {rows})")))
                    }
                    None => lists_access(&rows, |_| pair.clone(), access_size_and_align(scope).each_ref()),
                }
            }
            _ => {
                let given: Vec<Code> = arguments.iter().cloned().map(Value::single).collect::<Result<_>>()?;
                let convert = |(kind, code): (&Kind, &Code)| match kind {
                    Kind::Type => code.ty(),
                    Kind::Index => integer::narrowed(code.clone(), Range(0, 2))?.ty(),
                    Kind::Bool => code.clone().condition(),
                    Kind::Int => integer::of(code.clone()),
                    _ => Ok(code.clone()),
                };
                let codes: Vec<Code> = kinds.iter().zip(&given).map(convert).collect::<Result<_>>()?;
                let code = self.on_single_values(function, name, &codes, &given, scope)?;
                let code = match code.sort {
                    _ if function == F::Known => code,
                    Sort::Bool => Code::all(codes.iter().map(Code::is_known).chain([code])),
                    _ => codes.iter().fold(code, Code::if_known),
                };
                Ok(match combinator(function, name, &codes) {
                    combinator @ Some(_) if code.fixed.is_none() => {
                        Code { combinator, conjuncts: Vec::new(), ..code }
                    }
                    _ => code,
                })
            }
        }
    }

    /// `a` are the arguments as the function takes them, and `given` as they were written.
    fn on_single_values(
        &mut self,
        function: F,
        name: &str,
        a: &[Code],
        given: &[Code],
        scope: &Scope,
    ) -> Result<Code> {
        use Binary::*;
        let method = |sort, text: &str| Code::atom(sort, format!("{}.{text}", a[0].within(Atom)));
        let is = |text: &str, holds: fn(Type) -> bool| {
            a[0].fixed_type().map_or_else(|| method(Sort::Bool, text), |ty| Code::bool(holds(ty)))
        };
        let (is_scalar, is_vector) =
            (|| is("isScalar()", Type::is_scalar), || is("isVector()", Type::is_vector));
        let to_second = |code: Code, operator| binary(code, operator, a[1].clone());
        let size = |at: usize| integer::narrowed(a[at].clone(), Range(1, Range::SIZE.1));
        let count = || a[0].measure("getNumElements", Type::lanes);
        let change = |ty: Code| {
            Ok(Code::atom(
                Sort::Mutation,
                format!(
                    "std::pair<unsigned, LLT>({}, {ty})",
                    integer::narrowed(given[0].clone(), Range(0, 2))?
                ),
            ))
        };
        let answer =
            |actions: &[&str]| {
                let types = Vec::from_iter(a[1..].iter().map(|it| &*it.text)).join(", ");
                let action = format!("Helper.getLegalizerInfo().getAction({{{}, {{{types}}}}}).Action", a[0]);
                Code::any(actions.iter().map(|it| {
                    Code::new(Sort::Bool, Comparison, format!("{action} == LegalizeActions::{it}"))
                }))
            };
        let asked = || {
            let types = Vec::from_iter(a[1..].iter().map(|it| &*it.text)).join(", ");
            Code::atom(Sort::Bool, format!("Helper.getLegalizerInfo().{name}({{{}, {{{types}}}}})", a[0]))
        };
        Ok(match function {
            F::Type => a[0].clone(),
            F::Size => a[0].size(),
            F::ElementSize => a[0].element_size(),
            F::Lanes => lanes(&a[0]),
            F::Addrspace => of_type("getAddressSpaceOrZero", &a[0], Type::address_space),
            F::Element => self.element(&a[0]),
            F::Scalar => self.scalar(&size(0)?),
            F::Vector => self.with_lanes(&a[1], &size(0)?),
            F::WithLanes => self.with_lanes(&a[0], &size(1)?),
            F::WithElement => self.with_element(&a[0], &a[1]),
            F::WithElementSize => Code::atom(Sort::Type, format!("withElementSize({}, {})", a[0], size(1)?)),
            F::Pointer => {
                let space = a[0].number().and_then(|space| u32::try_from(space).ok());
                let space = space.ok_or_else(|| refusal("a pointer whose address space is computed"))?;
                self.unit.ty(self.catalog.table.dialect().pointer(space))
            }

            F::AsInteger | F::AsFloat | F::WithoutKind if !self.has_kinds() => a[0].clone(),
            F::HasIntegerKind | F::HasFloatKind | F::HasBFloatKind if !self.has_kinds() => Code::bool(false),
            F::AsInteger => Code::atom(Sort::Type, format!("withKind({}, LLT::integer)", a[0])),
            F::AsFloat => Code::atom(Sort::Type, format!("withKind({}, LLT::floatIEEE)", a[0])),
            F::WithoutKind => Code::atom(Sort::Type, format!("withKind({}, LLT::scalar)", a[0])),
            F::HasIntegerKind => method(Sort::Bool, "getScalarType().isInteger()"),
            F::HasFloatKind => method(Sort::Bool, "getScalarType().isFloat()"),
            F::HasBFloatKind => method(Sort::Bool, "getScalarType().isBFloat16()"),

            F::IsScalar => is_scalar(),
            F::IsVector => is_vector(),
            F::IsPointer if a.len() == 1 => is("isPointer()", Type::is_pointer),
            F::IsPointer => is("isPointer()", Type::is_pointer)
                .and(to_second(a[0].measure("getAddressSpace", Type::address_space), Equal)?),
            F::IsPointerVector => is("isPointerVector()", |ty| ty.is_vector() && ty.has_pointers()),
            F::IsNonIntegral => {
                let (dialect, space) = (
                    self.catalog.table.dialect(),
                    self.element(&a[0]).measure("getAddressSpace", Type::address_space),
                );
                let spaces = dialect.address_spaces().filter(|&it| !dialect.is_integral(it));
                let tests = spaces.map(|it| binary(space.clone(), Equal, Code::int(it.into())));
                is("isPointerOrPointerVector()", Type::has_pointers)
                    .and(Code::any(tests.collect::<Result<Vec<_>>>()?))
            }
            F::TypeIs => to_second(a[0].clone(), Equal)?,
            F::TypeIsNot => to_second(a[0].clone(), Equal)?.not(),
            F::ElementTypeIs => is_vector().and(to_second(self.element(&a[0]), Equal)?),
            F::SizeIs => to_second(a[0].size(), Equal)?,
            F::SameSize => binary(a[0].size(), Equal, a[1].size())?,
            F::SmallerThan => binary(a[0].size(), Less, a[1].size())?,
            F::LargerThan => binary(a[0].size(), Greater, a[1].size())?,
            F::ScalarNarrowerThan => is_scalar().and(to_second(a[0].size(), Less)?),
            F::ScalarWiderThan => is_scalar().and(to_second(a[0].size(), Greater)?),
            F::ScalarOrEltNarrowerThan => to_second(a[0].element_size(), Less)?,
            F::ScalarOrEltWiderThan => to_second(a[0].element_size(), Greater)?,
            F::SizeNotPow2 => is_scalar().and(integer::is_power_of_two(a[0].size())?.not()),
            F::SizeNotMultipleOf => is_scalar().and(to_second(a[0].size(), Remainder)?.condition()?),
            F::ScalarOrEltSizeNotPow2 => integer::is_power_of_two(a[0].element_size())?.not(),
            F::NumElementsNotPow2 => is_vector().and(integer::is_power_of_two(count())?.not()),
            F::VectorElementCountIsGreaterThan => is_vector().and(to_second(count(), Greater)?),
            F::VectorElementCountIsLessThanOrEqualTo => is_vector().and(to_second(count(), LessEqual)?),
            F::All => Code::all(a.iter().cloned()),
            F::Any => Code::any(a.iter().cloned()),
            F::PredNot => a[0].clone().not(),

            F::Opcode => match (scope.opcode, scope.subject) {
                (Some(opcode), _) => self.opcode(opcode),
                (_, Subject::Instruction) => Code::atom(Sort::Opcode, "MI.getOpcode()"),
                _ => Code::atom(Sort::Opcode, "Query.Opcode"),
            },
            F::MemType => access(scope, Sort::Type, "MemoryTy"),
            F::MemSize => access_size_and_align(scope)[0].clone(),
            F::MemAlign => access_size_and_align(scope)[1].clone(),
            F::IsAtomic => Code::new(
                Sort::Bool,
                Comparison,
                format!("{} != AtomicOrdering::NotAtomic", access(scope, Sort::Int64, "Ordering")),
            ),
            F::MemSizeInBytesNotPow2 | F::MemSizeNotByteSizePow2 => Code::asked(&format!("{name}(0)")),
            F::AtomicOrderingAtLeastOrStrongerThan => {
                let ordering = a[1].number().and_then(|it| ORDERINGS.get(usize::try_from(it).ok()?));
                let ordering = ordering.ok_or_else(|| refusal("an ordering that is computed"))?;
                Code::asked(&format!("{name}(0, AtomicOrdering::{ordering})"))
            }
            F::NotAtomic
            | F::Unordered
            | F::Monotonic
            | F::Acquire
            | F::Release
            | F::AcquireRelease
            | F::SequentiallyConsistent => {
                Code::int(ORDERINGS.iter().take_while(|&&it| it != name).count() as i128)
            }

            F::ChangeTo => change(a[1].clone())?,
            F::ChangeElementTo => change(self.with_element(&a[0], &a[1]))?,
            F::ChangeElementSizeTo => {
                change(Code::atom(Sort::Type, format!("withElementSize({}, {})", a[0], a[1].element_size())))?
            }
            F::ChangeElementCountTo => change(self.with_lanes(&a[0], &lanes(&a[1])))?,
            F::Scalarize => change(self.element(&a[0]))?,
            F::WidenScalarOrEltToNextPow2
            | F::WidenScalarOrEltToNextMultipleOf
            | F::MoreElementsToNextPow2 => {
                let least =
                    a.get(1).map(|it| integer::extreme("max", vec![it.clone(), Code::int(0)])).transpose()?;
                let least = least.map(|it| integer::narrowed(it, Range::SIZE)).transpose()?;
                let passed = Vec::from_iter([&given[0]].into_iter().chain(&least).map(|it| &*it.text));
                Code::atom(Sort::Mutation, format!("LegalizeMutations::{name}({})(Query)", passed.join(", ")))
            }

            F::Min | F::Max => integer::extreme(name, a.to_vec())?,
            F::IsPow2 => integer::is_power_of_two(a[0].clone())?,
            F::NextPow2 => integer::next_power_of_two(a[0].clone())?,
            F::PrevPow2 => binary(Code::int(1), ShiftLeft, integer::log2(a[0].clone())?)?,
            F::Log2 => integer::log2(a[0].clone())?,
            F::DivCeil => integer::rounded_up("divideCeil", a[0].clone(), a[1].clone())?,
            F::AlignTo => integer::rounded_up("alignTo", a[0].clone(), a[1].clone())?,
            F::Known => a[0].is_known(),
            F::Bit => integer::mask(Mask::Bit, a[0].clone())?,
            F::LowBits => integer::mask(Mask::LowBits, a[0].clone())?,
            F::HighBits => integer::mask(Mask::HighBits, a[0].clone())?,
            F::SplatByte => integer::mask(Mask::SplatByte, a[0].clone())?,
            F::Bits => Code::atom(
                Sort::FloatBits,
                match a[0].number().and_then(|bits| u64::try_from(bits).ok()) {
                    Some(bits) => format!("APInt(64, {bits:#x})"),
                    None => format!(
                        "{}.withWidth(128)",
                        integer::converted(a[0].clone(), Sort::Wide).within(Atom)
                    ),
                },
            ),
            F::NewType => Code::atom(Sort::Type, "NewTy"),
            F::TypeIndex => Code::unsigned("TypeIdx", Range(0, 2)),
            F::Imm if a[0].sort == Sort::Operand => Code {
                range: Some(Range::INT64),
                ..Code::atom(Sort::Int64, format!("getImmediate({})", a[0]))
            },
            F::Imm => integer::of(a[0].clone())?,

            F::IsLegal | F::IsLegalOrCustom => asked(),
            F::IsLibcall => answer(&["Libcall"]),
            F::IsWidened => answer(&["WidenScalar"]),
            F::IsLowered => answer(&["Lower"]),
            F::IsSupported => answer(&["Unsupported", "NotFound"]).not(),
            F::TypeInSet | F::TypePairInSet | F::TypeTupleInSet | F::TypePairAndMemDescInSet => {
                unreachable!("these take sets")
            }
        })
    }

    fn scalar(&mut self, size: &Code) -> Code {
        match size.number() {
            Some(bits @ 1..=0xffff) => self.unit.ty(Type::scalar(bits as u32)),
            _ => Code::atom(Sort::Type, format!("LLT::scalar({size})")),
        }
    }

    fn element(&mut self, ty: &Code) -> Code {
        match ty.fixed_type() {
            Some(ty) => self.unit.ty(ty.element()),
            None => Code::atom(Sort::Type, format!("{}.getScalarType()", ty.within(Atom))),
        }
    }

    fn with_lanes(&mut self, ty: &Code, lanes: &Code) -> Code {
        match (ty.fixed_type(), lanes.number()) {
            (Some(ty), Some(lanes @ 1..=1024)) => self.unit.ty(Type::vector(lanes as u32, ty.element())),
            _ => Code::atom(Sort::Type, format!("withNumLanes({ty}, {lanes})")),
        }
    }

    fn with_element(&mut self, ty: &Code, other: &Code) -> Code {
        match ty.fixed_type() {
            Some(_) => self.with_lanes(other, &lanes(ty)),
            None => Code::atom(
                Sort::Type,
                format!("{}.changeElementType({})", ty.within(Atom), self.element(other)),
            ),
        }
    }
}

/// LLVM's names of the orderings, by the numbers that the rules give them.
const ORDERINGS: [&str; 7] =
    ["NotAtomic", "Unordered", "Monotonic", "Acquire", "Release", "AcquireRelease", "SequentiallyConsistent"];

fn lanes(ty: &Code) -> Code {
    of_type("getNumLanes", ty, Type::lanes)
}

fn of_type(function: &str, ty: &Code, of: fn(Type) -> u32) -> Code {
    ty.fixed_type().map_or_else(
        || Code::unsigned(format!("{function}({ty})"), Range::SIZE),
        |ty| Code::int(of(ty).into()),
    )
}

fn access(scope: &Scope, sort: Sort, field: &str) -> Code {
    let access = if scope.subject == Subject::Access { "Query.MMODescrs[0]" } else { "getAccess(Query)" };
    Code::atom(sort, format!("{access}.{field}"))
}

/// Those of the query's access, in bits.
pub fn access_size_and_align(scope: &Scope) -> [Code; 2] {
    let align = Code { range: Some(Range(0, 1 << 40)), ..access(scope, Sort::Unsigned, "AlignInBits") };
    [access(scope, Sort::Type, "MemoryTy").size(), align]
}

/// The call as LLVM spells it, if it is about a type index and no other argument depends on the query.
fn combinator(function: F, name: &str, arguments: &[Code]) -> Option<String> {
    let (first, rest) = arguments.split_first()?;
    let other = |it: &Code| match it.type_index() {
        Some(index) => ON_TWO_INDICES.contains(&function).then(|| index.to_string()),
        None => {
            let is_settled = !it.uses("Query")
                && it.known.is_none()
                && (it.sort == Sort::Type || it.is_in(Range::NATURAL));
            (is_settled && COMBINATORS.contains(&function)).then(|| it.text.clone())
        }
    };
    let all: Vec<String> = [first.type_index().map(|it| it.to_string())]
        .into_iter()
        .chain(rest.iter().map(other))
        .collect::<Option<_>>()?;
    (!rest.is_empty() || COMBINATORS.contains(&function)).then(|| format!("{name}({})", all.join(", ")))
}
