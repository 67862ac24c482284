//! C++ expressions, with what is known of them.

use std::fmt;

use super::{Result, refusal};

/// Stands for a constant's width in the text of a pattern, until the constant is built.
pub const WIDTH: &str = "$width";

/// The C++ type of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// An unsigned size or number of lanes.
    Count,
    Int,
    /// An integer that a fact may not know.
    MaybeInt,
    /// An `APInt` of the width [`WIDTH`].
    Pattern,
    Float,
    FloatBits,
    Type,
    Register,
    /// A template's result: a type until it is defined, or else a register.
    Result,
    Opcode,
    Predicate,
    Intrinsic,
    Mutation,
}

impl Sort {
    /// How a variable of this sort is declared, up to its name.
    pub fn declaration(self) -> &'static str {
        match self {
            Sort::Bool => "bool ",
            Sort::Count | Sort::Opcode => "unsigned ",
            Sort::Int => "int64_t ",
            Sort::MaybeInt => "std::optional<int64_t> ",
            Sort::Pattern => "function_ref<APInt(unsigned)> ",
            Sort::Float => "double ",
            Sort::FloatBits => "uint64_t ",
            Sort::Type => "LLT ",
            Sort::Register => "Register ",
            Sort::Result => "DstOp &",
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

#[derive(Clone)]
pub struct Code {
    pub text: String,
    pub sort: Sort,
    pub binding: Binding,
    /// The value, if it is the same everywhere. An opcode's is its index.
    pub constant: Option<i128>,
    /// The same condition or mutation as one of LLVM's own, such as `isVector(0)`.
    pub combinator: Option<String>,
    /// The same integer as a pattern, if 64 bits may not hold it.
    pub wide: Option<String>,
    /// When it has a value, if not always.
    pub known: Option<Box<Code>>,
}

impl Code {
    pub fn new(sort: Sort, binding: Binding, text: impl Into<String>) -> Code {
        Code { text: text.into(), sort, binding, constant: None, combinator: None, wide: None, known: None }
    }

    pub fn atom(sort: Sort, text: impl Into<String>) -> Code {
        Code::new(sort, Binding::Atom, text)
    }

    pub fn bool(value: bool) -> Code {
        Code { constant: Some(value.into()), ..Code::atom(Sort::Bool, value.to_string()) }
    }

    pub fn int(value: i128) -> Code {
        let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
        let text = match size {
            0..=128 => value.to_string(),
            129..=0x7fff_ffff => format!("{sign}{size:#x}"),
            _ => format!("int64_t({:#x})", value as u64),
        };
        let binding = if text.starts_with('-') { Binding::Prefix } else { Binding::Atom };
        let wide = || format!("APInt(129, \"{value}\", 10).sextOrTrunc({WIDTH})");
        let wide = i64::try_from(value).is_err().then(wide);
        Code { constant: Some(value), wide, ..Code::new(Sort::Int, binding, text) }
    }

    /// One of LLVM's predicates, applied to the query.
    pub fn asked(predicate: &str) -> Code {
        Code {
            combinator: Some(predicate.to_owned()),
            ..Code::atom(Sort::Bool, format!("{predicate}(Query)"))
        }
    }

    /// The variable `name`, which was declared by [`Sort::declaration`].
    pub fn variable(sort: Sort, name: &str) -> Code {
        match sort {
            Sort::Pattern => Code::atom(sort, format!("{name}({WIDTH})")),
            Sort::MaybeInt => Code::maybe(name),
            _ => Code::atom(sort, name),
        }
    }

    /// The value of the `std::optional` that `text` gives.
    pub fn maybe(text: &str) -> Code {
        let known = Code::atom(Sort::Bool, format!("{text}.has_value()"));
        Code { known: Some(known.into()), ..Code::new(Sort::Int, Binding::Prefix, format!("*{text}")) }
    }

    /// The sort and the text with which this is passed to a function.
    pub fn as_argument(&self) -> (Sort, String) {
        match (&self.known, self.sort) {
            (Some(known), _) => {
                (Sort::MaybeInt, format!("{known} ? std::optional<int64_t>({self}) : std::nullopt"))
            }
            _ if self.is_wide() => {
                (Sort::Pattern, format!("[&](unsigned Width) {{ return {}; }}", self.at_width("Width")))
            }
            (_, Sort::Count) => (Sort::Int, self.text.clone()),
            (_, Sort::Result) => (Sort::Register, format!("{self}.getReg()")),
            (_, sort) => (sort, self.text.clone()),
        }
    }

    pub fn is_wide(&self) -> bool {
        self.sort == Sort::Pattern || self.wide.is_some()
    }

    /// This integer as an `APInt` of `width` bits.
    pub fn at_width(&self, width: &str) -> String {
        let narrow = || format!("APInt(64, {self}, true).sextOrTrunc({WIDTH})");
        let pattern = if self.sort == Sort::Pattern { Some(&self.text) } else { self.wide.as_ref() };
        pattern.cloned().unwrap_or_else(narrow).replace(WIDTH, width)
    }

    /// The text, in parentheses unless it binds as tightly as `least`.
    pub fn within(&self, least: Binding) -> String {
        if self.binding < least { format!("({self})") } else { self.text.clone() }
    }

    /// Whether it is an unsigned number, or a constant that mixes with one.
    pub fn is_unsigned(&self) -> bool {
        self.sort == Sort::Count
            || self.sort == Sort::Int && self.constant.is_some_and(|it| (0..1 << 31).contains(&it))
    }

    /// This as a signed integer.
    pub fn signed(self) -> Result<Code> {
        match self.sort {
            Sort::Int => Ok(self),
            Sort::Count | Sort::Bool => {
                Ok(Code { text: format!("int64_t({self})"), sort: Sort::Int, binding: Binding::Atom, ..self })
            }
            _ => Err(refusal("this value as an integer")),
        }
    }

    /// This as a condition. An integer is true unless it is zero or has no value.
    pub fn condition(self) -> Result<Code> {
        match (self.sort, self.constant) {
            (Sort::Bool, _) => Ok(self),
            (Sort::Int, Some(value)) => Ok(Code::bool(value != 0)),
            (Sort::Int | Sort::Count, _) => {
                let text = format!("{} != 0", self.within(Binding::Sum));
                Ok(self.is_known().and(Code::new(Sort::Bool, Binding::Comparison, text)))
            }
            _ => Err(refusal("this value as a condition")),
        }
    }

    pub fn is_known(&self) -> Code {
        self.known.as_deref().cloned().unwrap_or(Code::bool(true))
    }

    pub fn and(self, other: Code) -> Code {
        self.join(other, false)
    }

    pub fn or(self, other: Code) -> Code {
        self.join(other, true)
    }

    /// Two conditions, of which either settles the whole by being `decisive`.
    fn join(self, other: Code, decisive: bool) -> Code {
        match (self.constant, other.constant) {
            (Some(value), _) => return if (value != 0) == decisive { self } else { other },
            (_, Some(value)) => return if (value != 0) == decisive { other } else { self },
            _ => {}
        }
        let (binding, operator, name) =
            if decisive { (Binding::Or, "||", "any") } else { (Binding::And, "&&", "all") };
        let side = |it: &Code| it.within(if it.binding == binding { binding } else { Binding::Comparison });
        let both = self.combinator.as_ref().zip(other.combinator.as_ref());
        Code {
            combinator: both.map(|(left, right)| format!("{name}({left}, {right})")),
            ..Code::new(Sort::Bool, binding, format!("{} {operator} {}", side(&self), side(&other)))
        }
    }

    pub fn not(self) -> Code {
        match self.constant {
            Some(value) => Code::bool(value == 0),
            None => Code::new(Sort::Bool, Binding::Prefix, format!("!{}", self.within(Binding::Prefix))),
        }
    }

    /// Whether the C++ name `name` occurs in it.
    pub fn uses(&self, name: &str) -> bool {
        uses(&self.text, name)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Whether the C++ name `name` occurs in `text`, outside comments.
pub fn uses(text: &str, name: &str) -> bool {
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .any(|word| word == name)
}

/// Each line of `text`, one level deeper.
pub fn indent(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") }).collect()
}

/// A rule file's comment as C++, where a backslash at the end of a line would swallow the next.
pub fn comment(marker: &str, lines: &[&str]) -> String {
    let clean =
        |line: &str| line.replace(char::is_control, " ").trim_end_matches(['\\', ' ']).replace("??/", "?");
    lines.iter().map(|line| format!("{}\n", format!("{marker} {}", clean(line)).trim_end())).collect()
}

/// `if (condition) { then } else { otherwise }`, without the parts that are empty or settled.
pub fn branch(condition: &Code, then: &str, otherwise: &str) -> String {
    match (condition.constant, then, otherwise) {
        (Some(0), _, taken) | (Some(_), taken, _) => taken.to_owned(),
        (_, "", "") => String::new(),
        (_, "", _) => branch(&condition.clone().not(), otherwise, ""),
        (_, _, "") if then.lines().count() == 1 && then.starts_with("return") => {
            format!("if ({condition})\n  {then}")
        }
        (_, _, "") => format!("if ({condition}) {{\n{}}}\n", indent(then)),
        _ => format!("if ({condition}) {{\n{}}} else {{\n{}}}\n", indent(then), indent(otherwise)),
    }
}

/// A function's definition. Each parameter ends in its name, which becomes a comment if it is unused.
pub fn function(head: &str, parameters: &[impl AsRef<str>], body: &str) -> String {
    let declare =
        |parameter: &str| match parameter.split_at(parameter.rfind([' ', '&']).map_or(0, |at| at + 1)) {
            (_, name) if uses(body, name) => parameter.to_owned(),
            (ty, name) => format!("{} /*{name}*/", ty.trim_end()),
        };
    let parameters: Vec<String> = parameters.iter().map(|it| declare(it.as_ref())).collect();
    format!("static {head}({}) {{\n{}}}\n", parameters.join(", "), indent(body))
}
