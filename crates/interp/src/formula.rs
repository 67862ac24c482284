//! A set of terms.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::term::{Atom, Head, Layout, Term};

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
    /// The terms that are results of floating-point operations.
    pub floats: FxHashMap<u32, Float>,
    /// The bit of the function that is being run.
    pub side: u8,
    /// What the low bits of a term have been simplified to, by the term and their number.
    pub narrowed: FxHashMap<(u32, u32), Atom>,
}

/// The result of a floating-point operation.
#[derive(Clone, Default)]
pub(crate) struct Float {
    /// `None` unless the operation is exact.
    pub definition: Option<FloatDefinition>,
    /// Which of the two functions compute it, a bit each.
    pub sides: u8,
}

/// What is known of the result of an uninterpreted function that stands for an exact float operation.
#[derive(Clone)]
pub(crate) struct FloatDefinition {
    /// A condition in SMT-LIB on the result `r` and the operands `x0`, `x1` and so on.
    pub relation: String,
    /// Whether a solver needs long for it, whatever the question.
    pub is_costly: bool,
    /// One more, as a term.
    pub constraint: Atom,
    /// Those of the leading operands, which are floats.
    pub operands: Vec<Layout>,
    /// That of the result, if it is a float.
    pub result: Option<Layout>,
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

    /// Says whether the terms that follow are those of the original or of the candidate.
    #[doc(hidden)]
    pub fn begin(&self, is_original: bool) {
        self.contents().side = 1 << u8::from(is_original);
    }

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Float {
    pub fn is_common(&self) -> bool {
        self.sides == 0b11
    }
}

impl Contents {
    /// Whether the term at `index` is an input, or the result of another uninterpreted function.
    pub fn is_call(&self, index: u32) -> bool {
        matches!(self.terms[index as usize].head, Head::Function(_))
    }

    /// The terms that `atoms` depend on, down to the first such.
    pub fn needed_above_calls(&self, atoms: impl IntoIterator<Item = Atom>) -> Vec<u32> {
        self.needed_by(atoms, |index| self.is_call(index))
    }

    /// The indices of the terms that `atoms` depend on, in order. What `is_leaf` depends on nothing.
    pub fn needed_by(
        &self,
        atoms: impl IntoIterator<Item = Atom>,
        is_leaf: impl Fn(u32) -> bool,
    ) -> Vec<u32> {
        let (mut needed, mut pending) = (FxHashSet::default(), Vec::from_iter(atoms));
        while let Some(atom) = pending.pop() {
            if let Atom::Term { index, .. } = atom
                && needed.insert(index)
                && !is_leaf(index)
            {
                pending.extend_from_slice(&self.terms[index as usize].operands);
            }
        }
        let mut needed = Vec::from_iter(needed);
        needed.sort_unstable();
        needed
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
