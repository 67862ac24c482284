//! The terms that symbolic [`Bits`] stand for, kept as SMT-LIB text.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

use super::Bits;

/// A growing set of bit-vector terms, in which equal terms are one. It displays as their SMT-LIB
/// definitions. Clones share the set.
#[derive(Clone, Debug, Default)]
pub struct Formula(Arc<Mutex<Terms>>);

#[derive(Debug, Default)]
struct Terms {
    /// Each function's name, argument widths and result width. The text has only its number, so
    /// no name from the user's input reaches the solver.
    functions: IndexSet<(String, Vec<u32>, u32)>,
    /// Each term's width and text.
    definitions: IndexSet<(u32, String)>,
}

impl Formula {
    /// The result of a function about which only its name is known. With no arguments, a variable.
    pub fn unknown(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        let widths = arguments.iter().map(|argument| argument.width()).collect();
        let (number, _) = self.terms().functions.insert_full((name.to_owned(), widths, width));
        let arguments: String = arguments.iter().map(|argument| format!(" {argument}")).collect();
        self.define(
            width,
            if arguments.is_empty() { format!("f{number}") } else { format!("(f{number}{arguments})") },
        )
    }

    pub(super) fn define(&self, width: u32, text: String) -> Bits {
        let (number, _) = self.terms().definitions.insert_full((width, text));
        Bits::term(width, self.clone(), number as u32)
    }

    fn terms(&self) -> MutexGuard<'_, Terms> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Formula) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Formula {}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.terms();
        for (number, (_, arguments, width)) in terms.functions.iter().enumerate() {
            let arguments: Vec<String> =
                arguments.iter().map(|width| format!("(_ BitVec {width})")).collect();
            writeln!(f, "(declare-fun f{number} ({}) (_ BitVec {width}))", arguments.join(" "))?;
        }
        for (number, (width, text)) in terms.definitions.iter().enumerate() {
            writeln!(f, "(declare-const t{number} (_ BitVec {width}))(assert (= t{number} {text}))")?;
        }
        Ok(())
    }
}
