//! C++ names in LLVM's style.

use rustc_hash::FxHashMap;

use super::syntax::uses;

/// What the exported code calls its surroundings, and the names of LLVM's that it needs.
const TAKEN: &str = "APFloat APInt ArrayRef AtomicOrdering B CmpInst ConstantInt DstOp ElementCount Helper \
    InstructionQuery Intrinsic LI LegalizeActions Legalized LegalizerHelper MI MIRBuilder MachineInstr \
    MachineOperand NewTy Query Register Routine ST TypeIdx UnableToLegalize VT WideInt";

/// The names that are in use in one scope, each with the last number that was put after it.
#[derive(Clone, Default)]
pub struct Names(FxHashMap<String, u32>);

impl Names {
    /// `name`, with a number if it is in use.
    pub fn fresh(&mut self, name: &str) -> String {
        let mut fresh = name.to_owned();
        while self.0.contains_key(&fresh) {
            let number = self.0.entry(name.to_owned()).or_default();
            *number += 1;
            fresh = format!("{name}{}{number}", if name.ends_with(char::is_numeric) { "_" } else { "" });
        }
        self.0.insert(fresh.clone(), 1);
        fresh
    }

    /// A fresh name for what a rule file calls `local`.
    pub fn variable(&mut self, local: &str) -> String {
        let mut name = camel_case(local);
        if !name.starts_with(char::is_alphabetic) {
            name.insert_str(0, if name.is_empty() { "Unused" } else { "Reg" });
        }
        let may_be_macro = name.len() > 2 && name.chars().all(char::is_uppercase);
        if uses(TAKEN, &name) || may_be_macro || is_like_a_constant(&name) {
            name.push_str("Val");
        }
        std::iter::repeat_with(|| self.fresh(&name)).find(|it| !is_like_a_constant(it)).unwrap_or_default()
    }
}

/// Whether a type or a feature may come to be called `name`.
fn is_like_a_constant(name: &str) -> bool {
    let is_type = |prefix| {
        let rest = name.strip_prefix(prefix).unwrap_or_default();
        rest.starts_with(char::is_numeric) && !rest.contains(|c: char| c.is_lowercase() || c == '_')
    };
    name.starts_with("Feature") && !name.contains("Val")
        || ["S", "I", "F", "BF", "P", "V"].into_iter().any(is_type)
}

/// `%is_nan` as `IsNan`.
pub fn camel_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// `llvm.amdgcn.rcp` as `Intrinsic::amdgcn_rcp`. Only `llvm.va_copy` and its like lose an underscore.
pub fn intrinsic(name: &str) -> String {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let name = name.strip_prefix("va_").map_or(name.to_owned(), |rest| format!("va{rest}"));
    format!("Intrinsic::{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// `text` as a string literal.
pub fn quoted(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(byte)))
}
