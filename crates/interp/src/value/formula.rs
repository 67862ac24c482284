//! The terms that symbolic [`Bits`] stand for.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gisel_mir::ApInt;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::Bits;
use crate::columns::FloatCall;

/// A growing set of bit-vector terms, in which equal terms are one. It displays as their SMT-LIB
/// definitions. Clones share the set.
#[derive(Clone, Default)]
pub struct Formula(Arc<Mutex<Terms>>);

/// A function's name, argument widths and result width.
type Declaration = (String, Vec<u32>, u32);

#[derive(Default)]
struct Terms {
    /// The text has only a function's number, so no name from the user's input reaches the solver.
    /// For columns, floats say how they are computed.
    functions: IndexMap<Declaration, Option<Arc<FloatCall>>, FxBuildHasher>,
    /// Each term with its width. It refers only to earlier ones.
    definitions: IndexSet<(u32, Term), FxBuildHasher>,
    is_for_columns: bool,
}

/// An operation on atoms, or on whatever stands for them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Term<A = Atom> {
    /// By its name in SMT-LIB.
    Binary(&'static str, [A; 2]),
    Equals([A; 2]),
    Less([A; 2]),
    Select([A; 3]),
    /// From this bit up.
    Extract(u32, [A; 1]),
    /// The low part, then the high.
    Concat([A; 2]),
    /// Of the function with this number.
    Call(usize, Vec<A>),
}

/// An operand of a term, with its width. Unlike [`Bits`], it does not keep its formula alive.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Number(ApInt),
    Term(u32, u32),
}

impl Formula {
    /// A formula that is to become a [`Tape`](crate::Tape), and so remembers how floats are computed.
    pub fn for_columns() -> Formula {
        Formula(Arc::new(Mutex::new(Terms { is_for_columns: true, ..Terms::default() })))
    }

    /// The result of a function about which only its name is known. With no arguments, a variable.
    pub fn unknown(&self, name: &str, arguments: &[&Bits], width: u32) -> Bits {
        self.call(name, arguments, width, None)
    }

    /// The results of float operations that lie whole within `bits`, each with its offset.
    pub fn floats_in(&self, bits: &Bits) -> Vec<(u32, Bits)> {
        match self.term_of(bits) {
            Some(Term::Call(function, _)) if self.float_call(function).is_some() => vec![(0, bits.clone())],
            Some(Term::Concat(parts)) => {
                let [low, high] = parts.map(|part| self.bits(&part));
                let above = self.floats_in(&high).into_iter().map(|(offset, it)| (offset + low.width(), it));
                self.floats_in(&low).into_iter().chain(above).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_for_columns(&self) -> bool {
        self.terms().is_for_columns
    }

    pub(crate) fn float(
        &self,
        name: &str,
        arguments: &[&Bits],
        width: u32,
        call: impl FnOnce() -> Arc<FloatCall>,
    ) -> Bits {
        self.call(name, arguments, width, self.is_for_columns().then(call))
    }

    pub(crate) fn float_call(&self, function: usize) -> Option<Arc<FloatCall>> {
        self.terms().functions[function].clone()
    }

    /// All terms, each with its width.
    pub(crate) fn definitions(&self) -> Vec<(u32, Term)> {
        self.terms().definitions.iter().cloned().collect()
    }

    /// Looks through the joining and cutting that registers and vectors cause.
    pub(super) fn extract(&self, whole: &Bits, offset: u32, width: u32) -> Bits {
        match self.term_of(whole) {
            Some(Term::Extract(start, [source])) => return self.bits(&source).extract(start + offset, width),
            Some(Term::Concat([low, _])) if offset + width <= low.width() => {
                return self.bits(&low).extract(offset, width);
            }
            Some(Term::Concat([low, high])) if offset >= low.width() => {
                return self.bits(&high).extract(offset - low.width(), width);
            }
            _ => {}
        }
        self.define(width, Term::Extract(offset, [whole.atom()]))
    }

    pub(super) fn define(&self, width: u32, term: Term) -> Bits {
        let (number, _) = self.terms().definitions.insert_full((width, term));
        Bits::term(width, self.clone(), number as u32)
    }

    fn call(&self, name: &str, arguments: &[&Bits], width: u32, call: Option<Arc<FloatCall>>) -> Bits {
        let widths = arguments.iter().map(|argument| argument.width()).collect();
        let (number, _) = self.terms().functions.insert_full((name.to_owned(), widths, width), call);
        self.define(width, Term::Call(number, arguments.iter().map(|argument| argument.atom()).collect()))
    }

    fn term_of(&self, bits: &Bits) -> Option<Term> {
        let Atom::Term(_, number) = bits.atom() else { return None };
        Some(self.terms().definitions[number as usize].1.clone())
    }

    fn bits(&self, atom: &Atom) -> Bits {
        match atom {
            Atom::Number(number) => number.clone().into(),
            &Atom::Term(width, number) => Bits::term(width, self.clone(), number),
        }
    }

    fn terms(&self) -> MutexGuard<'_, Terms> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A> Term<A> {
    pub fn operands(&self) -> &[A] {
        match self {
            Term::Binary(_, pair) | Term::Equals(pair) | Term::Less(pair) | Term::Concat(pair) => pair,
            Term::Select(three) => three,
            Term::Extract(_, one) => one,
            Term::Call(_, all) => all,
        }
    }

    pub fn map<B>(&self, f: impl FnMut(&A) -> B) -> Term<B> {
        match self {
            Term::Binary(name, pair) => Term::Binary(name, pair.each_ref().map(f)),
            Term::Equals(pair) => Term::Equals(pair.each_ref().map(f)),
            Term::Less(pair) => Term::Less(pair.each_ref().map(f)),
            Term::Select(three) => Term::Select(three.each_ref().map(f)),
            Term::Extract(offset, one) => Term::Extract(*offset, one.each_ref().map(f)),
            Term::Concat(pair) => Term::Concat(pair.each_ref().map(f)),
            Term::Call(function, all) => Term::Call(*function, all.iter().map(f).collect()),
        }
    }
}

impl Atom {
    pub fn width(&self) -> u32 {
        match self {
            Atom::Number(number) => number.width(),
            Atom::Term(width, _) => *width,
        }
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

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Atom::Number(number) => write!(f, "(_ bv{} {})", number.zext(number.width() + 1), number.width()),
            Atom::Term(_, number) => write!(f, "t{number}"),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.terms();
        for (number, (_, arguments, width)) in terms.functions.keys().enumerate() {
            let arguments: Vec<String> =
                arguments.iter().map(|width| format!("(_ BitVec {width})")).collect();
            writeln!(f, "(declare-fun f{number} ({}) (_ BitVec {width}))", arguments.join(" "))?;
        }
        for (number, (width, term)) in terms.definitions.iter().enumerate() {
            let text = match term {
                Term::Binary(name, [a, b]) => format!("({name} {a} {b})"),
                Term::Equals([a, b]) => format!("(ite (= {a} {b}) #b1 #b0)"),
                Term::Less([a, b]) => format!("(ite (bvult {a} {b}) #b1 #b0)"),
                Term::Select([condition, a, b]) => format!("(ite (= {condition} #b1) {a} {b})"),
                Term::Extract(offset, [whole]) => {
                    format!("((_ extract {} {offset}) {whole})", offset + width - 1)
                }
                Term::Concat([low, high]) => format!("(concat {high} {low})"),
                Term::Call(function, arguments) if arguments.is_empty() => format!("f{function}"),
                Term::Call(function, arguments) => {
                    format!(
                        "(f{function}{})",
                        arguments.iter().map(|it| format!(" {it}")).collect::<String>()
                    )
                }
            };
            writeln!(f, "(declare-const t{number} (_ BitVec {width}))(assert (= t{number} {text}))")?;
        }
        Ok(())
    }
}
