//! Writes rules from Rust. The result is text, so it is checked and explained like any other.

use std::fmt::{self, Display};
use std::ops::{BitAnd, BitOr, Not};

use gisel_mir::{Opcode, Type};

/// `rules` blocks, built a call at a time. Each method is the rule of the same name.
///
/// ```
/// use gisel_mir::{Type, op};
/// use gisel_rules::{Condition, Rules};
///
/// let rules = Rules::of([op::G_ADD])
///     .legal_for([Type::S16, Type::S32])
///     .scalarize_if(!Condition::size_is(0, 32), 0)
///     .inherited();
/// let text = "rules G_ADD {\n  legalFor(s16, s32)\n  scalarizeIf(!sizeIs(0, 32), 0)\n  inherited\n}\n";
/// assert_eq!(rules.to_string(), text);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Rules(String);

/// A condition on a query. Conditions combine with `&`, `|` and `!`.
#[derive(Clone, Debug)]
pub struct Condition(String);

/// A type index with its new type.
#[derive(Clone, Debug)]
pub struct Mutation(String);

/// A list of types, or of pairs of types for the indices 0 and 1. An array of either converts to it.
#[derive(Clone, Debug)]
pub struct Types(String);

/// Each row is a method, its parameters, and its name in the language.
macro_rules! rules {
    ($($method:ident($($parameter:ident: $kind:ty),*) $name:literal;)+) => {$(
        #[doc = concat!("`", $name, "(", stringify!($($parameter),*), ")`")]
        pub fn $method(self, $($parameter: $kind),*) -> Rules {
            self.line(&call($name, &[$($parameter.argument()),*]))
        }
    )+};
}

macro_rules! functions {
    ($($method:ident($($parameter:ident: $kind:ty),*) $name:literal;)+) => {$(
        #[doc = concat!("`", $name, "(", stringify!($($parameter),*), ")`")]
        pub fn $method($($parameter: $kind),*) -> Self {
            Self(call($name, &[$($parameter.argument()),*]))
        }
    )+};
}

impl Rules {
    /// Starts the list of `opcodes`.
    pub fn of(opcodes: impl IntoIterator<Item = Opcode>) -> Rules {
        Rules(format!("rules {} {{", joined(opcodes)))
    }

    /// Ends this list, and starts that of `opcodes`.
    pub fn and_of(self, opcodes: impl IntoIterator<Item = Opcode>) -> Rules {
        Rules(format!("{self}{}", Rules::of(opcodes).0))
    }

    /// Splices in the list that the opcodes had before.
    pub fn inherited(self) -> Rules {
        self.line("inherited")
    }

    /// Names the template or recipe that the last rule runs.
    pub fn with(self, name: &str) -> Rules {
        Rules(format!("{} with {name}", self.0))
    }

    /// Adds a rule in the language's own words, for what the other methods cannot say.
    pub fn line(self, rule: &str) -> Rules {
        Rules(format!("{}\n  {rule}", self.0))
    }

    rules! {
        legal() "legal";
        legal_for(types: impl Into<Types>) "legalFor";
        legal_if(condition: Condition) "legalIf";
        lower() "lower";
        lower_for(types: impl Into<Types>) "lowerFor";
        lower_if(condition: Condition) "lowerIf";
        custom() "custom";
        custom_for(types: impl Into<Types>) "customFor";
        custom_if(condition: Condition) "customIf";
        unsupported() "unsupported";
        unsupported_for(types: impl Into<Types>) "unsupportedFor";
        unsupported_if(condition: Condition) "unsupportedIf";

        min_scalar(index: u32, least: Type) "minScalar";
        max_scalar(index: u32, most: Type) "maxScalar";
        clamp_scalar(index: u32, least: Type, most: Type) "clampScalar";
        min_scalar_or_elt(index: u32, least: Type) "minScalarOrElt";
        max_scalar_or_elt(index: u32, most: Type) "maxScalarOrElt";
        clamp_scalar_or_elt(index: u32, least: Type, most: Type) "clampScalarOrElt";
        widen_scalar_to_next_pow2(index: u32, least_bits: u32) "widenScalarToNextPow2";
        widen_scalar_to_next_multiple_of(index: u32, bits: u32) "widenScalarToNextMultipleOf";
        scalar_same_size_as(index: u32, other: u32) "scalarSameSizeAs";

        scalarize(index: u32) "scalarize";
        scalarize_if(condition: Condition, index: u32) "scalarizeIf";
        clamp_min_num_elements(index: u32, element: Type, lanes: u32) "clampMinNumElements";
        clamp_max_num_elements(index: u32, element: Type, lanes: u32) "clampMaxNumElements";
        clamp_max_num_elements_strict(index: u32, element: Type, lanes: u32) "clampMaxNumElementsStrict";
        clamp_num_elements(index: u32, least: Type, most: Type) "clampNumElements";
        more_elements_to_next_pow2(index: u32) "moreElementsToNextPow2";

        widen_scalar_if(condition: Condition, mutation: Mutation) "widenScalarIf";
        narrow_scalar_if(condition: Condition, mutation: Mutation) "narrowScalarIf";
        fewer_elements_if(condition: Condition, mutation: Mutation) "fewerElementsIf";
        more_elements_if(condition: Condition, mutation: Mutation) "moreElementsIf";
        bitcast_if(condition: Condition, mutation: Mutation) "bitcastIf";
    }
}

impl Condition {
    /// A condition in the language's own words, such as the name of a `let` or of a Rust predicate.
    pub fn new(text: &str) -> Condition {
        Condition(format!("({text})"))
    }

    /// `has(feature)`
    pub fn has(feature: &str) -> Condition {
        Condition(format!("has({feature})"))
    }

    functions! {
        type_is(index: u32, ty: Type) "typeIs";
        type_in_set(index: u32, types: impl Into<Types>) "typeInSet";
        element_type_is(index: u32, element: Type) "elementTypeIs";
        is_scalar(index: u32) "isScalar";
        is_vector(index: u32) "isVector";
        is_pointer(index: u32) "isPointer";
        is_pointer_into(index: u32, space: u32) "isPointer";
        size_is(index: u32, bits: u32) "sizeIs";
        size_not_pow2(index: u32) "sizeNotPow2";
        same_size(index: u32, other: u32) "sameSize";
        scalar_narrower_than(index: u32, bits: u32) "scalarNarrowerThan";
        scalar_wider_than(index: u32, bits: u32) "scalarWiderThan";
        is_atomic() "isAtomic";
    }
}

impl Mutation {
    functions! {
        change_to(index: u32, ty: Type) "changeTo";
        change_to_type_of(index: u32, other: u32) "changeTo";
        change_element_to(index: u32, element: Type) "changeElementTo";
        scalarize(index: u32) "scalarize";
    }
}

/// What can stand between a rule's parentheses.
trait Argument {
    fn argument(self) -> String;
}

macro_rules! arguments {
    ($($kind:ty: |$it:ident| $text:expr;)+) => {$(
        impl Argument for $kind {
            fn argument(self) -> String {
                let $it = self;
                $text
            }
        }
    )+};
}

arguments! {
    u32: |it| it.to_string();
    Type: |it| it.to_string();
    Condition: |it| it.0;
    Mutation: |it| it.0;
}

impl<T: Into<Types>> Argument for T {
    fn argument(self) -> String {
        self.into().0
    }
}

fn call(name: &str, arguments: &[String]) -> String {
    format!("{name}({})", arguments.join(", "))
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl<const N: usize> From<[Type; N]> for Types {
    fn from(types: [Type; N]) -> Types {
        Types(joined(types))
    }
}

impl From<Vec<Type>> for Types {
    fn from(types: Vec<Type>) -> Types {
        Types(format!("[{}]", joined(types)))
    }
}

impl<const N: usize> From<[(Type, Type); N]> for Types {
    fn from(pairs: [(Type, Type); N]) -> Types {
        Types(joined(pairs.map(|(first, second)| format!("({first}, {second})"))))
    }
}

impl BitAnd for Condition {
    type Output = Condition;

    fn bitand(self, other: Condition) -> Condition {
        Condition(call("all", &[self.0, other.0]))
    }
}

impl BitOr for Condition {
    type Output = Condition;

    fn bitor(self, other: Condition) -> Condition {
        Condition(call("any", &[self.0, other.0]))
    }
}

impl Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition(format!("!{}", self.0))
    }
}

impl Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n}}", self.0)
    }
}

impl From<Rules> for String {
    fn from(rules: Rules) -> String {
        rules.to_string()
    }
}
