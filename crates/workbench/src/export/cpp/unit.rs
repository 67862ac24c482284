//! The constants and functions of one export. Only those that something uses are written out.

use gisel_mir::{Diagnostic, ScalarKind, Type};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::code::{Code, Fixed, Sort};
use super::layout::lay_out;
use super::names::Names;
use super::syntax::{declare, uses, words};

/// Functions and classes with a rule between them. Each stands after those that it uses.
const SUPPORT: &str = include_str!("support.cpp");
const SUPPORT_RULE: &str = "\n//---\n\n";

/// Stands for a function's name until it has one. No comment can hold it.
pub const UNNAMED: &str = "\0";

/// Orders the constants, so that a vector follows its element.
type Rank = (bool, bool, u32, u32);

#[derive(Default)]
pub struct Unit {
    /// The declaration of each named type, feature, opcode and register.
    constants: IndexMap<String, (Rank, String)>,
    /// Each stands after those that it calls, or after their declarations.
    functions: Vec<Function>,
    places: FxHashMap<String, Vec<usize>>,
    /// The name of each function, by its text without that.
    by_text: FxHashMap<String, String>,
    names: Names,
    /// Whether the subtarget must be asked for the size of a pointer.
    has_varying_pointers: bool,
    /// The functions without a body that have yet to be [located](Unit::locate).
    unlocated: Vec<usize>,
}

pub struct Function {
    text: String,
    kind: Kind,
    /// What it stands for, if it has no body.
    pub missing: Option<Diagnostic>,
}

/// In the order in which they are written out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Support,
    Declaration,
    Definition,
}

impl Function {
    pub fn text(&self) -> String {
        if self.kind == Kind::Support { self.text.clone() } else { lay_out(&self.text) }
    }
}

impl Unit {
    /// `own` is the support that only this target has.
    pub fn with_support(own: &str, has_varying_pointers: bool) -> Unit {
        let mut unit = Unit { has_varying_pointers, ..Unit::default() };
        for text in SUPPORT.split(SUPPORT_RULE).chain(own.split_terminator(SUPPORT_RULE)) {
            let name = unit.names.fresh(name_in(text));
            unit.push(&name, text, Kind::Support, None);
        }
        unit
    }

    pub fn ty(&mut self, ty: Type) -> Code {
        let bits = ty.bits();
        let (name, value) = match ty.kind() {
            _ if ty.is_vector() => {
                let (lanes, element) = (ty.lanes(), self.ty(ty.element()));
                (format!("V{lanes}{element}"), format!("LLT::fixed_vector({lanes}, {element})"))
            }
            _ if ty.is_pointer() && self.has_varying_pointers => {
                (format!("P{}", ty.address_space()), format!("getPointerType(ST, {})", ty.address_space()))
            }
            _ if ty.is_pointer() => {
                (format!("P{}", ty.address_space()), format!("LLT::pointer({}, {bits})", ty.address_space()))
            }
            ScalarKind::Integer => (format!("I{bits}"), format!("LLT::integer({bits})")),
            ScalarKind::Float => (format!("F{bits}"), format!("LLT::floatIEEE({bits})")),
            ScalarKind::BFloat => ("BF16".to_owned(), "LLT::bfloat16()".to_owned()),
            _ => (format!("S{bits}"), format!("LLT::scalar({bits})")),
        };
        let code = self.constant(Sort::Type, &name, &value);
        self.constants[&code.text].0 = (ty.is_vector(), ty.has_pointers(), ty.element_bits(), ty.lanes());
        Code { fixed: (!ty.has_pointers() || !self.has_varying_pointers).then_some(Fixed::Type(ty)), ..code }
    }

    /// A variable that each function declares if it uses it. It is called `name`, unless another value is.
    pub fn constant(&mut self, sort: Sort, name: &str, value: &str) -> Code {
        let line = |name: &str| format!("const {}{name} = {value};\n", sort.declaration());
        let mut name = name.to_owned();
        while self.constants.entry(name.clone()).or_insert_with(|| (Rank::default(), line(&name))).1
            != line(&name)
        {
            name.push('_');
        }
        Code::atom(sort, name)
    }

    /// `body`, after the declarations of the constants that it uses.
    pub fn declare_constants(&self, body: &str) -> String {
        let mut places: Vec<usize> =
            words(body).filter_map(|word| self.constants.get_index_of(word)).collect();
        let elements = places.iter().flat_map(|&place| words(&self.constants[place].1));
        places.extend(Vec::from_iter(elements.filter_map(|word| self.constants.get_index_of(word))));
        places.sort_unstable_by_key(|&place| (self.constants[place].0, place));
        places.dedup();
        let used = places.into_iter().filter_map(|place| self.constants.get_index(place));
        declare(used.map(|(name, line)| (&**name, &*line.1)), body)
    }

    /// Whether the support has a function called `name`.
    pub fn supports(&self, name: &str) -> bool {
        self.places.get(name).is_some_and(|places| self.functions[places[0]].kind == Kind::Support)
    }

    /// A name that no function has.
    pub fn reserve(&mut self, name: &str) -> String {
        self.names.fresh(name)
    }

    /// Whether any function so far calls the one that has reserved `name`.
    pub fn is_called(&self, name: &str) -> bool {
        self.functions.iter().any(|it| it.text.contains(name) && uses(&it.text, name))
    }

    /// Adds a function that has [reserved](Unit::reserve) `name`. It is declared ahead if an earlier one calls it.
    pub fn add_recursive(&mut self, name: &str, declaration: &str, definition: &str) {
        if self.is_called(name) {
            self.push(name, declaration, Kind::Declaration, None);
        }
        self.push(name, definition, Kind::Definition, None);
    }

    /// Adds a function that is called [`UNNAMED`] in `text`, unless it is there already. Its name is `wanted` or like it.
    pub fn define(&mut self, wanted: &str, text: &str, missing: Option<Diagnostic>) -> String {
        let key = format!("{wanted} {text}");
        if let Some(name) = self.by_text.get(&key) {
            return name.clone();
        }
        let name = self.reserve(wanted);
        self.push(&name, text, if missing.is_some() { Kind::Declaration } else { Kind::Definition }, missing);
        self.by_text.insert(key, name.clone());
        name
    }

    fn push(&mut self, name: &str, text: &str, kind: Kind, missing: Option<Diagnostic>) {
        self.places.entry(name.to_owned()).or_default().push(self.functions.len());
        self.unlocated.extend(missing.is_some().then_some(self.functions.len()));
        self.functions.push(Function { text: text.replace(UNNAMED, name), kind, missing });
    }

    /// Gives a place to what has gone missing since the last call.
    pub fn locate(&mut self, locate: impl Fn(Diagnostic) -> Diagnostic) {
        for place in self.unlocated.drain(..) {
            self.functions[place].missing = self.functions[place].missing.take().map(&locate);
        }
    }

    /// The functions that `text` needs, in order, each with its place among all.
    pub fn needed_by(&self, text: &str) -> IndexMap<usize, &Function> {
        let (mut needed, mut pending) = (IndexMap::new(), vec![text]);
        while let Some(text) = pending.pop() {
            for &place in words(text).filter_map(|word| self.places.get(word)).flatten() {
                if needed.insert(place, &self.functions[place]).is_none() {
                    pending.push(&self.functions[place].text);
                }
            }
        }
        needed.sort_unstable_by(|a, first, b, second| (first.kind, a).cmp(&(second.kind, b)));
        needed
    }

    /// Whether `text`, or a function that it needs, has a name that `is_wanted`.
    pub fn reaches(&self, text: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
        let needed = self.needed_by(text);
        needed.values().map(|it| &*it.text).chain([text]).flat_map(words).any(is_wanted)
    }
}

/// The name that a piece of the support defines.
fn name_in(definition: &str) -> &str {
    let mut code = words(definition).skip_while(|&word| word == "namespace");
    match code.next() {
        Some("class" | "struct") => code.next(),
        _ => {
            let start = definition.find("static ").unwrap_or_default();
            definition[start..].split('(').next().and_then(|head| words(head).last())
        }
    }
    .unwrap_or_default()
}
