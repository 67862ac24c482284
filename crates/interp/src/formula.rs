//! A set of terms, and the SMT-LIB script that asks a solver about them.

use std::any::Any;
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::term::{Atom, Head, Layout, Operator, Sort, Term};

/// Turning floats straight into clauses takes z3 about a third of the time of its own strategy.
const CHECK_FLOATS: &str =
    "check-sat-using (then simplify solve-eqs fpa2bv simplify ackermannize_bv bit-blast sat)";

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
    /// The terms that are results of floating-point operations, and the definitions of the exact ones.
    pub floats: FxHashMap<u32, Option<FloatDefinition>>,
}

/// What is known of the result of an uninterpreted function that stands for an exact float operation.
#[derive(Clone)]
pub(crate) struct FloatDefinition {
    /// A condition in SMT-LIB on the result `r` and the operands `x0`, `x1` and so on.
    pub relation: String,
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

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    /// A script that asks whether `goal` can be true, and for the values that `wanted` then have.
    pub fn script(&self, goal: &Atom, wanted: &[Atom]) -> String {
        "(set-logic QF_UFBV)\n".to_owned()
            + &self.definitions(false)
            + &self.question("check-sat", goal, wanted)
    }

    /// The same with the definitions of the floats that `goal` needs, if it needs some and all have one.
    pub fn script_with_floats(&self, goal: &Atom, wanted: &[Atom]) -> Option<String> {
        let (mut facts, needed) = (String::new(), self.needed_by([goal.clone()]));
        for (index, term) in (0..).zip(&self.terms).filter(|&(index, _)| needed[index as usize]) {
            let Some(definition) = self.floats.get(&index) else { continue };
            let FloatDefinition { relation, constraint, .. } = definition.as_ref()?;
            let bind = |(number, operand)| format!("(x{number}{})", self.as_bit_vectors(&[operand]));
            let operands: String = term.operands.iter().cloned().enumerate().map(bind).collect();
            let constraint = self.as_bool(constraint);
            _ = writeln!(facts, "(assert (let ((r t{index}){operands}) {relation}))(assert {constraint})");
        }
        (!facts.is_empty())
            .then(|| self.definitions(true) + &facts + &self.question(CHECK_FLOATS, goal, wanted))
    }

    /// For each term, whether any of `atoms` depends on it.
    fn needed_by(&self, atoms: impl IntoIterator<Item = Atom>) -> Vec<bool> {
        let (mut needed, mut pending) = (vec![false; self.terms.len()], Vec::from_iter(atoms));
        while let Some(atom) = pending.pop() {
            if let Atom::Term { index, .. } = atom
                && !std::mem::replace(&mut needed[index as usize], true)
            {
                pending.extend_from_slice(&self.terms[index as usize].operands);
            }
        }
        needed
    }

    /// Declares each function and term. If it `leaves_floats_open`, each result of a float operation is a variable.
    fn definitions(&self, leaves_floats_open: bool) -> String {
        let mut script = String::new();
        for (index, (_, arguments, width)) in self.functions.keys().enumerate() {
            let arguments: String = arguments.iter().map(|&width| Sort::BitVec(width).to_string()).collect();
            _ = writeln!(script, "(declare-fun f{index} ({arguments}) {})", Sort::BitVec(*width));
        }
        for (index, Term { head, operands, sort }) in (0..).zip(&self.terms) {
            let value = match (head, &operands[..]) {
                _ if leaves_floats_open && self.floats.contains_key(&index) => format!("t{index}"),
                (_, []) => head.to_string(),
                (Head::Operator(Operator::IfThenElse), [condition, arms @ ..]) => {
                    format!("({head} {}{})", self.as_bool(condition), self.as_bit_vectors(arms))
                }
                _ => format!("({head}{})", self.as_bit_vectors(operands)),
            };
            _ = writeln!(script, "(declare-const t{index} {sort})(assert (= t{index} {value}))");
        }
        script
    }

    fn question(&self, check: &str, goal: &Atom, wanted: &[Atom]) -> String {
        let (goal, wanted) = (self.as_bool(goal), self.as_bit_vectors(wanted));
        // `true` is there because the list must not be empty.
        format!("(assert {goal})\n({check})\n(get-value ({wanted} true))\n")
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
