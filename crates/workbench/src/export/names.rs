//! C++ names in LLVM's style, and the constants that a function declares before it uses them.

use gisel_mir::{ScalarKind, Type};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::code::{Code, Sort, uses};

/// What the exported code calls its surroundings, and the names of LLVM's that it needs.
const TAKEN: &str = "APFloat APInt B CmpInst DstOp ElementCount Helper Intrinsic LI LLT MI MRI MachineInstr \
    NULL EOF NAN INFINITY Query Register ST Width";

#[derive(Default)]
pub struct Names {
    /// The declaration of each named type, feature and opcode. Each stands after those that it uses.
    constants: IndexMap<String, String>,
    functions: FxHashSet<String>,
}

impl Names {
    pub fn ty(&mut self, ty: Type) -> Code {
        let bits = ty.bits();
        let (name, value) = match ty.kind() {
            _ if ty.is_vector() => {
                let (lanes, element) = (ty.lanes(), self.ty(ty.element()));
                (format!("V{lanes}{element}"), format!("LLT::fixed_vector({lanes}, {element})"))
            }
            _ if ty.is_pointer() => {
                (format!("P{}", ty.address_space()), format!("LLT::pointer({}, {bits})", ty.address_space()))
            }
            ScalarKind::Integer => (format!("I{bits}"), format!("LLT::integer({bits})")),
            ScalarKind::Float => (format!("F{bits}"), format!("LLT::floatIEEE({bits})")),
            ScalarKind::BFloat => ("BF16".to_owned(), "LLT::bfloat16()".to_owned()),
            _ => (format!("S{bits}"), format!("LLT::scalar({bits})")),
        };
        self.constant(Sort::Type, name, &value)
    }

    /// A feature called `os-NAME` stands for the triple's operating system.
    pub fn feature(&mut self, feature: &str) -> Code {
        let test = match feature.strip_prefix("os-") {
            Some(os) => format!("ST.getTargetTriple().getOSName() == \"{os}\""),
            None => format!("ST.checkFeatures(\"+{feature}\")"),
        };
        self.constant(Sort::Bool, format!("Has{}", camel_case(feature)), &test)
    }

    pub fn constant(&mut self, sort: Sort, name: String, value: &str) -> Code {
        self.constants.insert(name.clone(), format!("const {}{name} = {value};\n", sort.declaration()));
        Code::atom(sort, name)
    }

    /// `body`, after the declarations of the constants that it uses.
    pub fn declare_constants(&self, body: &str) -> String {
        declare(self.constants.iter().map(|(name, line)| (&**name, &**line)), body)
    }

    /// A name that no other function has, from the rule file's `name`.
    pub fn function(&mut self, prefix: &str, name: &str) -> String {
        let name = format!("{prefix}{}", camel_case(name));
        let fresh = numbered(&name).find(|name| !self.functions.contains(name)).unwrap_or_default();
        self.functions.insert(fresh.clone());
        fresh
    }
}

/// `body`, after each declaration whose name it uses, directly or through a later one.
pub fn declare<'a>(declarations: impl DoubleEndedIterator<Item = (&'a str, &'a str)>, body: &str) -> String {
    let prepend = |text: String, (name, line)| if uses(&text, name) { format!("{line}{text}") } else { text };
    declarations.rfold(body.to_owned(), prepend)
}

/// A name for each local of a clause or `let`, apart from the others and from those that are `given`.
pub fn variables(locals: &[&str], given: &[String]) -> Vec<String> {
    let mut names = given.to_vec();
    for local in locals.iter().skip(given.len()) {
        let mut name = camel_case(local);
        if !name.starts_with(char::is_alphabetic) {
            name.insert_str(0, if name.is_empty() { "Unused" } else { "Reg" });
        }
        if uses(TAKEN, &name) || is_like_a_constant(&name) {
            name.push_str("Val");
        }
        names.extend(numbered(&name).find(|name| !names.contains(name)));
    }
    names
}

/// Whether a type or a feature may come to be called `name`.
fn is_like_a_constant(name: &str) -> bool {
    let after =
        |prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    name.starts_with("Has") || ["S", "I", "F", "BF", "P", "V"].into_iter().any(after)
}

fn numbered(name: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { name.to_owned() } else { format!("{name}_{number}") })
}

/// `%is_nan` as `IsNan`.
fn camel_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}
