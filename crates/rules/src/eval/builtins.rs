//! The built-in functions, one row each. Checking and evaluation read the rows, and whoever else must know
//! each function matches on [`Function`].

use std::sync::{Arc, LazyLock};

use gisel_mir::{AtomicOrdering, Diagnostic, Operand, ScalarKind, Type};
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::forms::is_listed_access;
use super::operators::arithmetic;
use crate::expr::Kind::{Any, Bool, Float, Index, Int, Mutation, Opcode, Set};
use crate::expr::{Binary, BuiltinId, Kind, Parameters, Pattern, Value};
use crate::{Action, Answer, MemDesc, Query, Result};

const TYPE: Kind = Kind::Type;

/// Rules may compute types this many times as large as the largest in the input.
const HEADROOM: u32 = 8;

pub(crate) struct Builtin {
    pub function: Function,
    pub name: &'static str,
    pub parameters: Parameters,
    pub result: Kind,
    /// The value at which an argument decides the result, so that later ones are not evaluated.
    pub stops_at: Option<bool>,
    pub run: fn(&mut Evaluator, Arguments) -> Result<Value>,
}

/// Arguments that were already converted to the kinds of their parameters.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a>(pub &'a [Value]);

impl Arguments<'_> {
    /// A type, or the type of a type index.
    pub fn ty(self, at: usize) -> Type {
        if let Value::Type(ty) | Value::Mutation(_, ty) = self.0[at] { ty } else { Type::NONE }
    }

    pub fn index(self, at: usize) -> u8 {
        if let Value::Mutation(index, _) = self.0[at] { index } else { 0 }
    }

    /// An integer; 0 if it was left out.
    pub fn int(self, at: usize) -> i128 {
        if let Some(&Value::Int(value)) = self.0.get(at) { value } else { 0 }
    }

    /// An integer that must be above zero.
    pub fn positive(self, at: usize) -> Result<u32> {
        let value = self.int(at);
        let error = || Diagnostic::new(format!("expected a positive 31-bit integer, found {value}"));
        i32::try_from(value).ok().filter(|&value| value > 0).map(|value| value as u32).ok_or_else(error)
    }

    pub fn size(self, at: usize) -> i128 {
        self.ty(at).bits().into()
    }

    pub fn element_size(self, at: usize) -> i128 {
        self.ty(at).element_bits().into()
    }

    /// The mutation of the first argument's type index to `ty`.
    fn change(self, ty: Type) -> Value {
        Value::Mutation(self.index(0), ty)
    }

    /// The first type, with an element that is a power of two and at least the second argument.
    pub fn element_to_next_pow2(self) -> Result<Type> {
        let ty = self.ty(0);
        resized(ty, self.int(1).max(ty.element_bits().next_power_of_two().into()))
    }

    /// The first type, with an element that is a multiple of the second argument.
    pub fn element_to_next_multiple(self) -> Result<Type> {
        resized(self.ty(0), self.ty(0).element_bits().next_multiple_of(self.positive(1)?))
    }

    /// The first type, with a lane count that is a power of two and at least the second argument.
    pub fn lanes_to_next_pow2(self) -> Result<Type> {
        vector(self.int(1).max(self.ty(0).lanes().next_power_of_two().into()), self.ty(0))
    }
}

pub(crate) fn scalar(bits: impl Into<i128>) -> Result<Type> {
    let (bits, limit) = (bits.into(), Type::MAX_BITS * HEADROOM);
    match (1..=limit.into()).contains(&bits) {
        true => Ok(Type::scalar(bits as u32)),
        false => {
            Err(Diagnostic::new(format!("there is no scalar of {bits} bits: the limits are 1 and {limit}")))
        }
    }
}

/// The lanes of `ty`, each grown or shrunk to `bits`.
pub(crate) fn resized(ty: Type, bits: impl Into<i128>) -> Result<Type> {
    vector(ty.lanes(), ty.resized(scalar(bits)?.bits()))
}

pub(crate) fn vector(lanes: impl Into<i128>, element: Type) -> Result<Type> {
    let limit = (Type::MAX_LANES * HEADROOM).min(Type::MAX_BITS * HEADROOM / element.element_bits().max(1));
    let (lanes, element) = (lanes.into(), element.element());
    match (1..=limit.into()).contains(&lanes) && element.is_valid() {
        true => Ok(Type::vector(lanes as u32, element)),
        false => Err(Diagnostic::new(format!(
            "there is no vector of {lanes} {element}: the limits are 1 and {limit} lanes"
        ))),
    }
}

macro_rules! builtins {
    ($($function:ident $name:literal $arity:ident($($kind:expr),*) -> $result:ident $(until $stop:literal)?: |$e:pat_param, $a:pat_param| $body:expr;)+) => {
        /// A built-in function of the rule language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function {
            $(#[doc = concat!("`", $name, "`")] $function),+
        }

        static BUILTINS: &[Builtin] = &[$(Builtin {
            function: Function::$function,
            name: $name,
            parameters: Parameters::$arity(&[$($kind),*]),
            result: $result,
            stops_at: builtins!(@stop $($stop)?),
            run: |$e, $a| Ok(Value::from($body)),
        }),+];
    };
    (@stop) => { None };
    (@stop $stop:literal) => { Some($stop) };
}

builtins! {
    // Parts of a type
    Type "type" exactly(TYPE) -> TYPE: |_, a| a.ty(0);
    Size "size" exactly(TYPE) -> Int: |_, a| a.size(0);
    Lanes "lanes" exactly(TYPE) -> Int: |_, a| a.ty(0).lanes();
    Element "element" exactly(TYPE) -> TYPE: |_, a| a.ty(0).element();
    ElementSize "elementSize" exactly(TYPE) -> Int: |_, a| a.element_size(0);
    Addrspace "addrspace" exactly(TYPE) -> Int: |_, a| a.ty(0).address_space();

    // New types
    Scalar "scalar" exactly(Int) -> TYPE: |_, a| scalar(a.int(0))?;
    Vector "vector" exactly(Int, TYPE) -> TYPE: |_, a| vector(a.int(0), a.ty(1))?;
    Pointer "pointer" exactly(Int) -> TYPE: |e, a| e.table.dialect().pointer(count(a.int(0))?);
    WithElement "withElement" exactly(TYPE, TYPE) -> TYPE: |_, a| vector(a.ty(0).lanes(), a.ty(1))?;
    WithElementSize "withElementSize" exactly(TYPE, Int) -> TYPE: |_, a| resized(a.ty(0), a.int(1))?;
    WithLanes "withLanes" exactly(TYPE, Int) -> TYPE: |_, a| vector(a.int(1), a.ty(0))?;

    // Kinds
    AsInteger "asInteger" exactly(TYPE) -> TYPE: |e, a| with_kind(e, a.ty(0), ScalarKind::Integer);
    AsFloat "asFloat" exactly(TYPE) -> TYPE: |e, a| with_kind(e, a.ty(0), ScalarKind::Float);
    WithoutKind "withoutKind" exactly(TYPE) -> TYPE: |_, a| a.ty(0).without_kind();
    HasIntegerKind "hasIntegerKind" exactly(TYPE) -> Bool: |_, a| a.ty(0).kind() == ScalarKind::Integer;
    HasFloatKind "hasFloatKind" exactly(TYPE) -> Bool: |_, a| a.ty(0).has_float_kind();
    HasBFloatKind "hasBFloatKind" exactly(TYPE) -> Bool: |_, a| a.ty(0).kind() == ScalarKind::BFloat;

    // Conditions on types
    IsScalar "isScalar" exactly(TYPE) -> Bool: |_, a| a.ty(0).is_scalar();
    IsVector "isVector" exactly(TYPE) -> Bool: |_, a| a.ty(0).is_vector();
    IsPointer "isPointer" optional(TYPE, Int) -> Bool: |_, a|
        a.ty(0).is_pointer() && (a.0.len() == 1 || a.int(1) == a.ty(0).address_space().into());
    IsPointerVector "isPointerVector" exactly(TYPE) -> Bool: |_, a| a.ty(0).is_vector() && a.ty(0).has_pointers();
    IsNonIntegral "isNonIntegral" exactly(TYPE) -> Bool: |e, a|
        a.ty(0).has_pointers() && !e.table.dialect().is_integral(a.ty(0).address_space());
    TypeIs "typeIs" exactly(TYPE, TYPE) -> Bool: |_, a| a.ty(0).matches(a.ty(1));
    TypeIsNot "typeIsNot" exactly(TYPE, TYPE) -> Bool: |_, a| !a.ty(0).matches(a.ty(1));
    TypeInSet "typeInSet" repeated(TYPE, Set) -> Bool: |e, a| in_any(e, &a.0[0], &a.0[1..])?;
    TypePairInSet "typePairInSet" repeated(TYPE, TYPE, Set) -> Bool: |e, a| in_any(e, &Value::Tuple(a.0[..2].into()), &a.0[2..])?;
    TypeTupleInSet "typeTupleInSet" repeated(TYPE, TYPE, TYPE, Set) -> Bool: |e, a| in_any(e, &Value::Tuple(a.0[..3].into()), &a.0[3..])?;
    ElementTypeIs "elementTypeIs" exactly(TYPE, TYPE) -> Bool: |_, a| a.ty(0).is_vector() && a.ty(0).element().matches(a.ty(1));
    SizeIs "sizeIs" exactly(TYPE, Int) -> Bool: |_, a| a.size(0) == a.int(1);
    SameSize "sameSize" exactly(TYPE, TYPE) -> Bool: |_, a| a.size(0) == a.size(1);
    SmallerThan "smallerThan" exactly(TYPE, TYPE) -> Bool: |_, a| a.size(0) < a.size(1);
    LargerThan "largerThan" exactly(TYPE, TYPE) -> Bool: |_, a| a.size(0) > a.size(1);
    ScalarNarrowerThan "scalarNarrowerThan" exactly(TYPE, Int) -> Bool: |_, a| a.ty(0).is_scalar() && a.size(0) < a.int(1);
    ScalarWiderThan "scalarWiderThan" exactly(TYPE, Int) -> Bool: |_, a| a.ty(0).is_scalar() && a.size(0) > a.int(1);
    ScalarOrEltNarrowerThan "scalarOrEltNarrowerThan" exactly(TYPE, Int) -> Bool: |_, a| a.element_size(0) < a.int(1);
    ScalarOrEltWiderThan "scalarOrEltWiderThan" exactly(TYPE, Int) -> Bool: |_, a| a.element_size(0) > a.int(1);
    SizeNotPow2 "sizeNotPow2" exactly(TYPE) -> Bool: |_, a| a.ty(0).is_scalar() && !a.ty(0).bits().is_power_of_two();
    SizeNotMultipleOf "sizeNotMultipleOf" exactly(TYPE, Int) -> Bool: |_, a| a.ty(0).is_scalar() && a.ty(0).bits() % a.positive(1)? != 0;
    ScalarOrEltSizeNotPow2 "scalarOrEltSizeNotPow2" exactly(TYPE) -> Bool: |_, a| !a.ty(0).element_bits().is_power_of_two();
    NumElementsNotPow2 "numElementsNotPow2" exactly(TYPE) -> Bool: |_, a| !a.ty(0).lanes().is_power_of_two();
    VectorElementCountIsGreaterThan "vectorElementCountIsGreaterThan" exactly(TYPE, Int) -> Bool: |_, a| a.ty(0).is_vector() && a.int(1) < a.ty(0).lanes().into();
    VectorElementCountIsLessThanOrEqualTo "vectorElementCountIsLessThanOrEqualTo" exactly(TYPE, Int) -> Bool: |_, a| a.ty(0).is_vector() && a.int(1) >= a.ty(0).lanes().into();
    PredNot "predNot" exactly(Bool) -> Bool: |_, a| !a.0[0].bool()?;
    All "all" repeated(Bool) -> Bool until false: |_, _| true;
    Any "any" repeated(Bool) -> Bool until true: |_, _| false;

    // The rest of the query
    Opcode "opcode" exactly() -> Opcode: |e, _| e.opcode()?;
    MemType "memType" exactly() -> TYPE: |e, _| e.memory()?.ty;
    MemSize "memSize" exactly() -> Int: |e, _| e.memory()?.ty.bits();
    MemAlign "memAlign" exactly() -> Int: |e, _| e.memory()?.align_bits;
    IsAtomic "isAtomic" exactly() -> Bool: |e, _| e.memory()?.ordering != AtomicOrdering::NotAtomic;
    MemSizeInBytesNotPow2 "memSizeInBytesNotPow2" exactly(Int) -> Bool: |e, a| !access(e, a.int(0))?.ty.bytes().is_power_of_two();
    MemSizeNotByteSizePow2 "memSizeNotByteSizePow2" exactly(Int) -> Bool: |e, a| access(e, a.int(0)).map(|m| m.ty.bits() < 8 || !m.ty.bits().is_power_of_two())?;
    TypePairAndMemDescInSet "typePairAndMemDescInSet" repeated(TYPE, TYPE, Int, Set) -> Bool: |e, a| {
        let pair = Value::Tuple(a.0[..2].into());
        access(e, a.int(2))?;
        is_listed_access(e, &a.0[3..], |e, listed| e.contains(&Value::Set([Value::Tuple(listed.into())].into()), &pair))?
    };
    AtomicOrderingAtLeastOrStrongerThan "atomicOrderingAtLeastOrStrongerThan" exactly(Int, Int) -> Bool: |e, a|
        is_at_least(access(e, a.int(0))?.ordering, a.int(1));
    NotAtomic "NotAtomic" exactly() -> Int: |_, _| AtomicOrdering::NotAtomic as u32;
    Unordered "Unordered" exactly() -> Int: |_, _| AtomicOrdering::Unordered as u32;
    Monotonic "Monotonic" exactly() -> Int: |_, _| AtomicOrdering::Monotonic as u32;
    Acquire "Acquire" exactly() -> Int: |_, _| AtomicOrdering::Acquire as u32;
    Release "Release" exactly() -> Int: |_, _| AtomicOrdering::Release as u32;
    AcquireRelease "AcquireRelease" exactly() -> Int: |_, _| AtomicOrdering::AcqRel as u32;
    SequentiallyConsistent "SequentiallyConsistent" exactly() -> Int: |_, _| AtomicOrdering::SeqCst as u32;

    // Mutations
    ChangeTo "changeTo" exactly(Index, TYPE) -> Mutation: |_, a| a.change(vector(a.ty(1).lanes(), a.ty(1))?);
    ChangeElementTo "changeElementTo" exactly(Index, TYPE) -> Mutation: |_, a| a.change(vector(a.ty(0).lanes(), a.ty(1))?);
    ChangeElementSizeTo "changeElementSizeTo" exactly(Index, TYPE) -> Mutation: |_, a| a.change(resized(a.ty(0), a.element_size(1))?);
    ChangeElementCountTo "changeElementCountTo" exactly(Index, TYPE) -> Mutation: |_, a| a.change(vector(a.ty(1).lanes(), a.ty(0))?);
    Scalarize "scalarize" exactly(Index) -> Mutation: |_, a| a.change(a.ty(0).element());
    WidenScalarOrEltToNextPow2 "widenScalarOrEltToNextPow2" optional(Index, Int) -> Mutation: |_, a| a.change(a.element_to_next_pow2()?);
    WidenScalarOrEltToNextMultipleOf "widenScalarOrEltToNextMultipleOf" exactly(Index, Int) -> Mutation: |_, a| a.change(a.element_to_next_multiple()?);
    MoreElementsToNextPow2 "moreElementsToNextPow2" optional(Index, Int) -> Mutation: |_, a| a.change(a.lanes_to_next_pow2()?);

    // Integers
    Min "min" repeated(Int) -> Int: |_, a| (0..a.0.len()).fold(i128::MAX, |least, at| least.min(a.int(at)));
    Max "max" repeated(Int) -> Int: |_, a| (0..a.0.len()).fold(i128::MIN, |most, at| most.max(a.int(at)));
    IsPow2 "isPow2" exactly(Any) -> Bool: |_, a| a.0[0] != Value::Nothing && a.0[0].int()?.max(0).count_ones() == 1;
    NextPow2 "nextPow2" exactly(Int) -> Int: |_, a| u64::from(count(a.int(0))?).next_power_of_two();
    PrevPow2 "prevPow2" exactly(Int) -> Int: |_, a| 1i128 << log2(a.int(0))?;
    Log2 "log2" exactly(Int) -> Int: |_, a| log2(a.int(0))?;
    DivCeil "divCeil" exactly(Int, Int) -> Int: |_, a| count(a.int(0))?.div_ceil(a.positive(1)?);
    AlignTo "alignTo" exactly(Int, Int) -> Int: |_, a| u64::from(count(a.int(0))?).next_multiple_of(a.positive(1)?.into());
    Known "known" exactly(Any) -> Bool: |_, a| a.0[0] != Value::Nothing;

    // Constants
    Bit "bit" exactly(Int) -> Int: |_, a| bit(a.int(0))?;
    LowBits "lowBits" exactly(Int) -> Int: |_, a| arithmetic(Binary::Subtract, bit(a.int(0))?, Value::Int(1))?;
    HighBits "highBits" exactly(Int) -> Int: |_, a| Value::Pattern(Arc::new(Pattern::HighBits(count(a.int(0))?)));
    SplatByte "splatByte" exactly(Int) -> Int: |_, a| Value::Pattern(Arc::new(Pattern::SplatByte(a.int(0) as u8)));
    Bits "bits" exactly(Int) -> Float: |_, a| Value::FloatBits(a.int(0) as u128);

    // For templates only
    Imm "imm" exactly(Any) -> Int: |e, a| immediate(e, &a.0[0])?;
    NewType "newType" exactly() -> TYPE: |e, _| mutation(e)?.new_type;
    TypeIndex "typeIndex" exactly() -> Int: |e, _| mutation(e)?.type_index as u32;
    IsLegal "isLegal" repeated(Opcode, TYPE) -> Bool: |e, a| action(e, a)? == Action::Legal;
    IsLegalOrCustom "isLegalOrCustom" repeated(Opcode, TYPE) -> Bool: |e, a| matches!(action(e, a)?, Action::Legal | Action::Custom);
    IsLibcall "isLibcall" repeated(Opcode, TYPE) -> Bool: |e, a| action(e, a)? == Action::Libcall;
    IsWidened "isWidened" repeated(Opcode, TYPE) -> Bool: |e, a| action(e, a)? == Action::WidenScalar;
    IsLowered "isLowered" repeated(Opcode, TYPE) -> Bool: |e, a| action(e, a)? == Action::Lower;
    IsSupported "isSupported" repeated(Opcode, TYPE) -> Bool: |e, a| !matches!(action(e, a)?, Action::Unsupported | Action::NotFound);
}

impl Function {
    /// The function called `name`, and what it takes as each of `count` arguments. `None` if there is no such
    /// function, or if it takes another number.
    pub fn called(name: &str, count: usize) -> Option<(Function, Vec<Kind>)> {
        let Builtin { function, parameters, .. } = Builtin::named(name)?.get();
        parameters
            .allows(count)
            .then(|| (*function, (0..count).map(|index| parameters.kind(index)).collect()))
    }
}

impl BuiltinId {
    pub fn get(self) -> &'static Builtin {
        &BUILTINS[usize::from(self.0)]
    }
}

impl Builtin {
    pub fn named(name: &str) -> Option<BuiltinId> {
        static BY_NAME: LazyLock<FxHashMap<&str, BuiltinId>> =
            LazyLock::new(|| BUILTINS.iter().map(|builtin| builtin.name).zip((0..).map(BuiltinId)).collect());
        BY_NAME.get(name).copied()
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILTINS.iter().map(|builtin| builtin.name).chain(["has", "flag"])
    }

    /// Whether this asks the table another question, which rules must not.
    pub fn needs_host(&self) -> bool {
        self.parameters.kinds.first() == Some(&Opcode)
            || matches!(self.function, Function::NewType | Function::TypeIndex)
    }
}

fn with_kind(evaluator: &Evaluator, ty: Type, kind: ScalarKind) -> Type {
    evaluator.table.dialect().spelling().ty(ty.with_kind(kind))
}

fn count(value: i128) -> Result<u32> {
    u32::try_from(value).map_err(|_| Value::Int(value).mismatch("an unsigned 32-bit integer"))
}

fn log2(value: i128) -> Result<u32> {
    value.checked_ilog2().ok_or_else(|| Value::Int(value).mismatch("a positive integer"))
}

fn bit(index: i128) -> Result<Value> {
    arithmetic(Binary::ShiftLeft, Value::Int(1), Value::Int(index))
}

fn in_any(evaluator: &mut Evaluator, value: &Value, sets: &[Value]) -> Result<bool> {
    for set in sets {
        if evaluator.contains(set, value)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// LLVM's predicates take the index of an access, but a query has only the first.
fn access(evaluator: &mut Evaluator, index: i128) -> Result<MemDesc> {
    if index == 0 {
        evaluator.memory()
    } else {
        Err(Value::Int(index).mismatch("0, the only access of a query"))
    }
}

/// Orderings grow stronger in the order of their numbers, but a release does not acquire.
fn is_at_least(ordering: AtomicOrdering, least: i128) -> bool {
    let is_apart = ordering == AtomicOrdering::Release && least == AtomicOrdering::Acquire as i128;
    ordering as i128 >= least && !is_apart
}

fn immediate(evaluator: &mut Evaluator, value: &Value) -> Result<i128> {
    let Value::Operand(Operand::Int(constant)) = *value else { return value.int() };
    let constant = evaluator.host()?.function().int(constant).to_i64();
    constant.map(i128::from).ok_or_else(|| Diagnostic::new("this constant has more than 64 bits"))
}

/// The answer that the template carries out, which must change a type.
fn mutation(evaluator: &mut Evaluator) -> Result<Answer> {
    let answer = evaluator.host()?.decision().filter(|answer| answer.new_type.is_valid());
    answer.ok_or_else(|| Diagnostic::new("the rule that runs this template changes no type"))
}

fn action(evaluator: &mut Evaluator, arguments: Arguments) -> Result<Action> {
    let Value::Opcode(opcode) = arguments.0[0] else { return Err(arguments.0[0].mismatch(Opcode.name())) };
    let (given, wanted) = (arguments.0.len() - 1, opcode.signature().num_types());
    if given < wanted {
        return Err(Diagnostic::new(format!(
            "{opcode} has {wanted} type indices, but {given} types are given"
        )));
    }
    let types =
        std::array::from_fn(|index| if index < wanted { arguments.ty(index + 1) } else { Type::NONE });
    Ok(evaluator.host()?.answer(&Query { opcode, types, memory: None }).action)
}
