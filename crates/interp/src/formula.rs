//! A set of terms, and the SMT-LIB script that asks a solver about them.

use std::any::Any;
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::term::{Atom, Head, Operator, Sort, Term};

/// A growing set of hash-consed terms, to which symbolic [`Bits`](crate::Bits) refer. Clones share the set.
#[derive(Clone, Default)]
pub struct Formula(Arc<Mutex<Contents>>);

#[derive(Default)]
pub(crate) struct Contents {
    /// A script calls a function by its index, so no name from the user's input reaches the solver.
    pub functions: IndexMap<Declaration, Option<Evaluator>, FxBuildHasher>,
    /// Each refers only to earlier ones.
    pub terms: IndexSet<Term, FxBuildHasher>,
    pub is_for_columns: bool,
}

/// An uninterpreted function's name, the widths of its arguments, and the width of its result.
type Declaration = (String, Vec<u32>, u32);

/// What computes a function on numbers. A formula only keeps it for the layers above.
pub(crate) type Evaluator = Arc<dyn Any + Send + Sync>;

impl Formula {
    /// A formula that is to become a [`Tape`](crate::Tape), and so remembers how floats are computed.
    pub fn for_columns() -> Formula {
        Formula(Arc::new(Mutex::new(Contents { is_for_columns: true, ..Contents::default() })))
    }

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    /// A script that asks whether `goal` can be true, and for the values that `wanted` then have.
    pub fn script(&self, goal: &Atom, wanted: &[Atom]) -> String {
        let mut script = "(set-logic QF_UFBV)\n".to_owned();
        for (index, (_, arguments, width)) in self.functions.keys().enumerate() {
            let arguments: String = arguments.iter().map(|&width| Sort::BitVec(width).to_string()).collect();
            _ = writeln!(script, "(declare-fun f{index} ({arguments}) {})", Sort::BitVec(*width));
        }
        for (index, Term { head, operands, sort }) in self.terms.iter().enumerate() {
            let value = match (head, &operands[..]) {
                (_, []) => head.to_string(),
                (Head::Operator(Operator::IfThenElse), [condition, arms @ ..]) => {
                    format!("({head} {}{})", self.as_bool(condition), self.as_bit_vectors(arms))
                }
                _ => format!("({head}{})", self.as_bit_vectors(operands)),
            };
            _ = writeln!(script, "(declare-const t{index} {sort})(assert (= t{index} {value}))");
        }
        let (goal, wanted) = (self.as_bool(goal), self.as_bit_vectors(wanted));
        // `true` is there because the list must not be empty.
        script + &format!("(assert {goal})\n(check-sat)\n(get-value ({wanted} true))\n")
    }

    fn is_bool(&self, atom: &Atom) -> bool {
        matches!(*atom, Atom::Term { index, .. } if self.terms[index as usize].sort == Sort::Bool)
    }

    fn as_bool(&self, atom: &Atom) -> String {
        if self.is_bool(atom) { atom.to_string() } else { format!("(= {atom} #b1)") }
    }

    /// Each with a space before it.
    fn as_bit_vectors(&self, atoms: &[Atom]) -> String {
        let text = |atom| match self.is_bool(atom) {
            true => format!(" (ite {atom} (_ bv1 1) (_ bv0 1))"),
            false => format!(" {atom}"),
        };
        atoms.iter().map(text).collect()
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Formula) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Formula {}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Formula").finish_non_exhaustive()
    }
}
