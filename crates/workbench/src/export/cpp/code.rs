//! C++ expressions, with what is known of them.

use std::fmt;
use std::rc::Rc;

use gisel_mir::{Opcode, Type};

use super::range::Range;
use super::syntax::{conditional, uses};
use crate::export::error::{Result, refusal};

/// What a function may assume of a parameter that is [small](Parameter::is_small).
const SMALL: Range = Range(-(1 << 31), 1 << 31);
/// What a caller may pass for it. The rest is room for a template that calls itself with a little more each time.
const PASSED: Range = Range(-(1 << 30), 1 << 30);
const PASSED_AGAIN: Range = Range(SMALL.0 - (1 << 16), SMALL.1 + (1 << 16));

/// The C++ type of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// An unsigned number of 32 bits or more, such as a size.
    Unsigned,
    Int32,
    Int64,
    /// An integer that 64 bits may not hold.
    Wide,
    Float,
    /// A `double` for what is an integer on one branch, and a float on the other.
    Number,
    FloatBits,
    Type,
    /// A type that was passed in the place of its type index or register, and serves only as a type.
    Indexed,
    Register,
    /// A template's result that has yet to be built: a type or a register.
    Destination,
    /// An operand of the replaced instruction, which may be of any kind.
    Operand,
    Opcode,
    Predicate,
    Intrinsic,
    Mutation,
}

impl Sort {
    pub fn is_integer(self) -> bool {
        matches!(self, Sort::Unsigned | Sort::Int32 | Sort::Int64 | Sort::Wide)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Sort::Float | Sort::Number)
    }

    /// How a variable of this sort is declared, up to its name.
    pub fn declaration(self) -> &'static str {
        match self {
            Sort::Bool => "bool ",
            Sort::Unsigned | Sort::Opcode => "unsigned ",
            Sort::Int32 | Sort::Int64 => "int64_t ",
            Sort::Wide => "WideInt ",
            Sort::Float | Sort::Number => "double ",
            Sort::FloatBits => "APInt ",
            Sort::Type | Sort::Indexed => "LLT ",
            Sort::Register => "Register ",
            Sort::Destination => "const DstOp &",
            Sort::Operand => "const MachineOperand &",
            Sort::Predicate => "CmpInst::Predicate ",
            Sort::Intrinsic => "Intrinsic::ID ",
            Sort::Mutation => "std::pair<unsigned, LLT> ",
        }
    }
}

/// How tightly an expression holds together. Bit operators rank last, so that they get parentheses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Choice,
    Bits,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// A value that is the same everywhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Fixed {
    Bool(bool),
    Int(i128),
    Type(Type),
    Opcode(Opcode),
}

/// The functions of the rule language for which `APInt` has one of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mask {
    Bit,
    LowBits,
    HighBits,
    SplatByte,
}

#[derive(Clone)]
pub struct Code {
    pub text: String,
    pub sort: Sort,
    pub binding: Binding,
    pub fixed: Option<Fixed>,
    /// When it has a value, if not always.
    pub known: Option<Rc<Code>>,
    /// The values of an integer. `None` if it may be a pattern, which wraps at the width of its constant.
    pub range: Option<Range>,
    /// The function that gives this integer, and its argument.
    pub mask: Option<(Mask, Rc<Code>)>,
    /// The same condition or mutation as one of LLVM's own, such as `isVector(0)`.
    pub combinator: Option<String>,
    /// The operands of a chain of `&&`.
    pub conjuncts: Vec<Rc<Code>>,
    /// The type of a register.
    pub ty: Option<Rc<Code>>,
    /// The variable that holds the `constantValue` of a register.
    pub constant_value: Option<String>,
}

/// How a value is held in a variable, or passed to a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub sort: Sort,
    /// Whether it is an integer of about 32 bits, which leaves `int64_t` room to compute with it.
    pub is_small: bool,
    pub is_optional: bool,
}

impl Parameter {
    pub fn of(sort: Sort) -> Parameter {
        Parameter { sort, is_small: false, is_optional: false }
    }

    pub fn declare(self, name: &str) -> String {
        match self.is_optional {
            true => format!("std::optional<{}> {name}", self.sort.declaration().trim_end()),
            false => format!("{}{name}", self.sort.declaration()),
        }
    }

    /// The value of the variable, or the call, that `text` is.
    pub fn read(self, text: &str) -> Code {
        let range = (self.sort == Sort::Int64).then_some(if self.is_small { SMALL } else { Range::INT64 });
        let code = Code { range, ..Code::atom(self.sort, text) };
        if !self.is_optional {
            return code;
        }
        let known = Some(Code::atom(Sort::Bool, format!("{text}.has_value()")).into());
        Code { text: format!("*{text}"), binding: Binding::Prefix, known, ..code }
    }
}

impl Code {
    pub fn new(sort: Sort, binding: Binding, text: impl Into<String>) -> Code {
        Code {
            text: text.into(),
            sort,
            binding,
            fixed: None,
            known: None,
            range: None,
            mask: None,
            combinator: None,
            conjuncts: Vec::new(),
            ty: None,
            constant_value: None,
        }
    }

    pub fn atom(sort: Sort, text: impl Into<String>) -> Code {
        Code::new(sort, Binding::Atom, text)
    }

    pub fn bool(value: bool) -> Code {
        Code { fixed: Some(Fixed::Bool(value)), ..Code::atom(Sort::Bool, value.to_string()) }
    }

    pub fn int(value: i128) -> Code {
        let (sign, size, range) =
            (if value < 0 { "-" } else { "" }, value.unsigned_abs(), Range(value, value));
        let (sort, text) = match size {
            0..=4096 => (Sort::Int32, value.to_string()),
            _ if range.is_in(Range::INT32) => (Sort::Int32, format!("{sign}{size:#x}")),
            _ if value == Range::INT64.0 => (Sort::Int64, "INT64_MIN".to_owned()),
            _ if range.is_in(Range::INT64) => (Sort::Int64, format!("{sign}INT64_C({size:#x})")),
            _ => (Sort::Wide, format!("WideInt::fromHex(\"{value:x}\")")),
        };
        let binding = if text.starts_with('-') { Binding::Prefix } else { Binding::Atom };
        Code { fixed: Some(Fixed::Int(value)), range: Some(range), ..Code::new(sort, binding, text) }
    }

    pub fn unsigned(text: impl Into<String>, range: Range) -> Code {
        Code { range: Some(range), ..Code::atom(Sort::Unsigned, text) }
    }

    /// One of LLVM's predicates, applied to the query.
    pub fn asked(predicate: &str) -> Code {
        Code {
            combinator: Some(predicate.to_owned()),
            ..Code::atom(Sort::Bool, format!("{predicate}(Query)"))
        }
    }

    pub fn truth(&self) -> Option<bool> {
        if let Some(Fixed::Bool(value)) = self.fixed { Some(value) } else { None }
    }

    pub fn number(&self) -> Option<i128> {
        if let Some(Fixed::Int(value)) = self.fixed { Some(value) } else { None }
    }

    pub fn fixed_type(&self) -> Option<Type> {
        if let Some(Fixed::Type(ty)) = self.fixed { Some(ty) } else { None }
    }

    pub fn opcode(&self) -> Option<Opcode> {
        if let Some(Fixed::Opcode(opcode)) = self.fixed { Some(opcode) } else { None }
    }

    /// Whether it is an integer that always lies in `range`.
    pub fn is_in(&self, range: Range) -> bool {
        self.range.is_some_and(|own| own.is_in(range))
    }

    /// The type index, if this is the query's type at a fixed one.
    pub fn type_index(&self) -> Option<usize> {
        self.text.strip_prefix("Query.Types[")?.strip_suffix(']')?.parse().ok()
    }

    /// The type that a type index or a register stands for.
    pub fn ty(&self) -> Result<Code> {
        if let Some(ty) = &self.ty {
            return Ok(Code::clone(ty));
        }
        let text = match self.sort {
            Sort::Type | Sort::Indexed => return Ok(Code { sort: Sort::Type, ..self.clone() }),
            Sort::Unsigned | Sort::Int32 | Sort::Int64 => format!("Query.Types[{self}]"),
            Sort::Register | Sort::Operand => format!("MRI.getType({})", self.register()?),
            Sort::Destination => format!("{self}.getLLTTy(MRI)"),
            _ => return Err(refusal("this value as a type")),
        };
        Ok(Code::atom(Sort::Type, text).if_known(self))
    }

    /// What the method `name` says of this type, or else what `of` does if the type is fixed.
    pub fn measure(&self, name: &str, of: fn(Type) -> u32) -> Code {
        match self.fixed_type() {
            Some(ty) => Code::int(of(ty).into()),
            None => {
                Code::unsigned(format!("{}.{name}()", self.within(Binding::Atom)), Range::SIZE).if_known(self)
            }
        }
    }

    pub fn size(&self) -> Code {
        self.measure("getSizeInBits", Type::bits)
    }

    pub fn element_size(&self) -> Code {
        self.measure("getScalarSizeInBits", Type::element_bits)
    }

    /// The text of this as a `Register`.
    pub fn register(&self) -> Result<String> {
        match self.sort {
            Sort::Register => Ok(self.text.clone()),
            Sort::Destination | Sort::Operand => Ok(format!("{}.getReg()", self.within(Binding::Atom))),
            _ => Err(refusal("this value as a register")),
        }
    }

    /// This as a condition. An integer is true unless it is zero or has no value.
    pub fn condition(self) -> Result<Code> {
        let text = match (self.sort, self.number()) {
            (Sort::Bool, _) => return Ok(self.is_known().and(Code { known: None, ..self })),
            (_, Some(value)) => return Ok(self.is_known().and(Code::bool(value != 0))),
            (Sort::Operand, _) => format!("{}.getImm() != 0", self.within(Binding::Atom)),
            (sort, _) if sort.is_integer() => format!("{} != 0", self.within(Binding::Sum)),
            _ => return Err(refusal("this value as a condition")),
        };
        Ok(self.is_known().and(Code::new(Sort::Bool, Binding::Comparison, text)))
    }

    /// How this is passed to a function, and the text of the argument. `is_recursive` if that function calls itself.
    pub fn as_argument(&self, is_recursive: bool) -> Result<(Parameter, String)> {
        let (sort, mut text) = match self.sort {
            Sort::Unsigned | Sort::Int32 => (Sort::Int64, self.text.clone()),
            Sort::Destination => (Sort::Type, self.ty()?.text),
            sort => (sort, self.text.clone()),
        };
        let is_small = sort == Sort::Int64 && self.is_in(if is_recursive { PASSED_AGAIN } else { PASSED });
        let parameter = Parameter { sort, is_small, is_optional: self.known.is_some() };
        if let Some(known) = &self.known {
            let (whole, ty) = (known.text.strip_suffix(".has_value()"), parameter.declare(""));
            text = match whole.filter(|&whole| text.strip_prefix('*') == Some(whole)) {
                Some(whole) => whole.to_owned(),
                None => format!("{} ? {}({text}) : std::nullopt", known.within(Binding::Or), ty.trim_end()),
            };
        }
        Ok((parameter, text))
    }

    /// The text, in parentheses unless it binds as tightly as `least`.
    pub fn within(&self, least: Binding) -> String {
        if self.binding < least { format!("({self})") } else { self.text.clone() }
    }

    /// Whether the C++ name `name` occurs in it.
    pub fn uses(&self, name: &str) -> bool {
        uses(&self.text, name)
    }

    pub fn is_known(&self) -> Code {
        self.known.as_deref().cloned().unwrap_or(Code::bool(true))
    }

    /// This value, which exists only if `other` does.
    pub fn if_known(self, other: &Code) -> Code {
        match other.known {
            Some(_) => {
                Code { known: Some(self.is_known().and(other.is_known()).into()), fixed: None, ..self }
            }
            None => self,
        }
    }

    /// The conditions that all hold if this one does.
    pub fn terms(self) -> Vec<Rc<Code>> {
        if self.conjuncts.is_empty() { vec![self.into()] } else { self.conjuncts }
    }

    pub fn and(self, other: Code) -> Code {
        if self.truth() == Some(true) || other.truth() == Some(false) {
            return other;
        }
        if self.truth().is_some() || other.truth().is_some() {
            return self;
        }
        let mut terms = self.terms();
        for mut term in other.terms() {
            // Behind this test, LLVM's own method counts the lanes.
            let firsts = terms
                .iter()
                .filter(|it| matches!(it.binding, Binding::And | Binding::Atom))
                .filter_map(|it| it.text.split(" && ").next());
            for ty in firsts.filter_map(|first| first.strip_suffix(".isVector()")) {
                let text =
                    term.text.replace(&format!("getNumLanes({ty})"), &format!("{ty}.getNumElements()"));
                term = Rc::new(Code { text, ..Code::clone(&term) });
            }
            terms.extend(terms.iter().all(|it| it.text != term.text).then_some(term));
        }
        match &terms[..] {
            [only] => Code::clone(only),
            _ => {
                let joined = Code::joined(terms.iter().map(|it| &**it), Binding::And, "&&", "all");
                Code { conjuncts: terms, ..joined }
            }
        }
    }

    pub fn all(conditions: impl IntoIterator<Item = Code>) -> Code {
        conditions.into_iter().fold(Code::bool(true), Code::and)
    }

    pub fn any(conditions: impl IntoIterator<Item = Code>) -> Code {
        let mut terms = Vec::from_iter(conditions.into_iter().filter(|it| it.truth() != Some(false)));
        match terms.len() {
            _ if terms.iter().any(|it| it.truth().is_some()) => Code::bool(true),
            0 | 1 => terms.pop().unwrap_or(Code::bool(false)),
            _ => Code::joined(terms.iter(), Binding::Or, "||", "any"),
        }
    }

    fn joined<'a>(
        terms: impl Iterator<Item = &'a Code> + Clone,
        binding: Binding,
        sign: &str,
        name: &str,
    ) -> Code {
        let side = |it: &Code| it.within(if it.binding == binding { binding } else { Binding::Comparison });
        let combinators: Option<Vec<&str>> = terms.clone().map(|it| it.combinator.as_deref()).collect();
        Code {
            combinator: combinators.map(|all| format!("{name}({})", all.join(", "))),
            ..Code::new(Sort::Bool, binding, Vec::from_iter(terms.map(side)).join(&format!(" {sign} ")))
        }
    }

    pub fn not(self) -> Code {
        let combinator = self.combinator.as_ref().map(|it| format!("predNot({it})"));
        let code = match (self.truth(), self.binding, self.text.split_once(" == ")) {
            (Some(value), ..) => return Code::bool(!value),
            (_, Binding::Prefix, _) if self.text.starts_with('!') => Code::atom(Sort::Bool, &self.text[1..]),
            (_, Binding::Comparison, Some((left, right)))
                if left.matches(['(', '[', '{']).count() == left.matches([')', ']', '}']).count() =>
            {
                Code::new(Sort::Bool, Binding::Comparison, format!("{left} != {right}"))
            }
            _ => Code::new(Sort::Bool, Binding::Prefix, format!("!{}", self.within(Binding::Atom))),
        };
        Code { combinator, ..code }
    }

    /// The statements `then`, which return, if this holds, and after that those for `otherwise`.
    pub fn guard(&self, then: String, otherwise: String) -> String {
        if self.truth() == Some(true) || then == otherwise {
            then
        } else {
            self.branch(&then, "") + &otherwise
        }
    }

    /// The statements `then` if this holds and `otherwise` if not, without the parts that are empty or settled.
    pub fn branch(&self, then: &str, otherwise: &str) -> String {
        match (self.truth(), then, otherwise) {
            (Some(false), _, taken) | (Some(true), taken, _) => taken.to_owned(),
            _ if then == otherwise => then.to_owned(),
            (_, "", _) => conditional(&self.clone().not().text, otherwise, ""),
            _ => conditional(&self.text, then, otherwise),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
