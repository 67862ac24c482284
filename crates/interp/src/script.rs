//! Questions about terms, in SMT-LIB.
//!
//! A script holds only the terms that its goal needs, and numbers them anew. So questions that differ only in where
//! they arose have the same text.

use std::fmt::Write;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formula::Contents;
use crate::term::{Atom, Head, Operator, Sort, Term, literal};
use crate::{Bits, Formula};

/// Turning floats straight into clauses takes z3 about a third of the time of its own strategy.
const CHECK_FLOATS: &str =
    "check-sat-using (then simplify solve-eqs fpa2bv simplify ackermannize_bv bit-blast sat)";

/// The floating-point operations in a condition that one function uses and the other never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OwnFloats {
    /// There are none.
    None,
    /// A solver knows them all.
    Exact,
    /// Some are fused multiply-adds, which take a solver long, or estimates, which it does not know.
    Hard,
}

impl Formula {
    /// An SMT-LIB script that asks whether the condition `goal` can hold, and what `wanted` then are.
    pub fn script(&self, goal: &Bits, wanted: &[Bits]) -> String {
        without_floats(&self.contents(), &goal.atom(), &atoms(wanted), &|_| false)
    }

    /// The same, where floats are IEEE's. `None` if `goal` has no floats, or one that is not the result of an exact
    /// operation.
    pub fn script_with_floats(&self, goal: &Bits, wanted: &[Bits]) -> Option<String> {
        with_floats(&self.contents(), &goal.atom(), &atoms(wanted), &|_| false)
    }
}

#[doc(hidden)]
impl Formula {
    /// The same, where the inputs and the floats that both functions compute are mere variables. If that cannot hold,
    /// nor can `goal`. The lanes of a vector mostly give one such script.
    pub fn script_of_difference(&self, goal: &Bits) -> Option<String> {
        let contents = self.contents();
        with_floats(&contents, &goal.atom(), &[], &|index| {
            contents.floats.get(&index).map_or(contents.is_call(index), |float| float.is_common())
        })
    }

    /// A script that asks whether `goal` can hold but none of `excluded`, where all that is loaded or uninterpreted is a
    /// mere variable. It leaves out the conditions that are about other variables.
    pub fn script_of_arithmetic(&self, goal: &Bits, excluded: &[Bits]) -> String {
        let calls = |bits: &Bits| {
            let contents = self.contents();
            Vec::from_iter(
                contents.needed_above_calls([bits.atom()]).into_iter().filter(|&it| contents.is_call(it)),
            )
        };
        let own = calls(goal);
        let related =
            excluded.iter().filter(|it| calls(it).iter().all(|call| own.binary_search(call).is_ok()));
        let goal = goal.and(&Bits::any_of(related.cloned()).not());
        let contents = self.contents();
        without_floats(&contents, &goal.atom(), &[], &|index| contents.is_call(index))
    }

    /// Tells of a term whether `goal` depends on it.
    pub fn parts_of(&self, goal: &Bits) -> impl Fn(&Bits) -> bool + use<> {
        let needed = self.contents().needed_by([goal.atom()], |_| false);
        move |term| term.atom().index().is_some_and(|index| needed.binary_search(&index).is_ok())
    }

    /// Those of each of `conditions`.
    pub fn own_floats(&self, conditions: &[Bits]) -> Vec<OwnFloats> {
        let contents = self.contents();
        let mut sides = FxHashMap::<Head, u8>::default();
        for (&index, float) in &contents.floats {
            *sides.entry(contents.terms[index as usize].head).or_default() |= float.sides;
        }
        let mut found = Vec::with_capacity(contents.terms.len());
        let of =
            |found: &[OwnFloats], atom: &Atom| atom.index().map_or(OwnFloats::None, |it| found[it as usize]);
        for (index, term) in (0..).zip(&contents.terms) {
            let own = match contents.floats.get(&index).filter(|_| sides[&term.head].count_ones() == 1) {
                Some(float) if float.definition.as_ref().is_some_and(|it| !it.is_costly) => OwnFloats::Exact,
                Some(_) => OwnFloats::Hard,
                None => OwnFloats::None,
            };
            found.push(term.operands.iter().map(|it| of(&found, it)).fold(own, Ord::max));
        }
        atoms(conditions).iter().map(|it| of(&found, it)).collect()
    }
}

fn atoms(bits: &[Bits]) -> Vec<Atom> {
    bits.iter().map(Bits::atom).collect()
}

fn without_floats(
    contents: &Contents,
    goal: &Atom,
    wanted: &[Atom],
    is_variable: &dyn Fn(u32) -> bool,
) -> String {
    let script = Script::new(contents, wanted.iter().chain([goal]), is_variable);
    format!("(set-logic QF_UFBV)\n{}{}", script.definitions(&[]), script.question("check-sat", goal, wanted))
}

fn with_floats(
    contents: &Contents,
    goal: &Atom,
    wanted: &[Atom],
    is_variable: &dyn Fn(u32) -> bool,
) -> Option<String> {
    let needed = contents.needed_by([goal.clone()], is_variable).into_iter().filter(|&it| !is_variable(it));
    let floats = needed.filter_map(|index| Some((index, &contents.floats.get(&index)?.definition)));
    let floats: Vec<_> = floats.map(|(index, it)| Some((index, it.as_ref()?))).collect::<Option<_>>()?;
    (!floats.is_empty()).then_some(())?;
    let constraints = floats.iter().map(|(_, definition)| &definition.constraint);
    let script = Script::new(contents, constraints.chain(wanted).chain([goal]), is_variable);
    let mut text = script.definitions(&Vec::from_iter(floats.iter().map(|it| it.0)));
    for (index, definition) in floats {
        let bind =
            |(number, operand): (usize, &Atom)| format!("(x{number} {})", script.as_bit_vector(operand));
        let operands: String = contents.terms[index as usize].operands.iter().enumerate().map(bind).collect();
        let (result, relation) = (script.name(index), &definition.relation);
        let constraint = script.as_bool(&definition.constraint);
        _ = writeln!(text, "(assert (let ((r {result}){operands}) {relation}))(assert {constraint})");
    }
    Some(text + &script.question(CHECK_FLOATS, goal, wanted))
}

/// The terms of one question.
struct Script<'c> {
    contents: &'c Contents,
    /// Their indices in the formula, in order.
    terms: Vec<u32>,
    /// For each that stands as a variable, the start and the end of its bits that are read.
    variables: FxHashMap<u32, (u32, u32)>,
}

impl<'c> Script<'c> {
    fn new<'a>(
        contents: &'c Contents,
        roots: impl Iterator<Item = &'a Atom>,
        is_variable: &dyn Fn(u32) -> bool,
    ) -> Script<'c> {
        let roots = Vec::from_iter(roots.cloned());
        let (terms, mut variables) = (contents.needed_by(roots.clone(), is_variable), FxHashMap::default());
        let users = terms.iter().filter(|&&it| !is_variable(it)).map(|&it| &contents.terms[it as usize]);
        let uses = users.flat_map(|user| user.operands.iter().map(|atom| (atom, Some(user.head))));
        for (atom, user) in uses.chain(roots.iter().map(|root| (root, None))) {
            let Some(index) = atom.index().filter(|&index| is_variable(index)) else { continue };
            let read = match user {
                Some(Head::Operator(Operator::Extract { offset, width })) => (offset, offset + width),
                _ => (0, atom.width()),
            };
            let known: &mut (u32, u32) = variables.entry(index).or_insert(read);
            *known = (known.0.min(read.0), known.1.max(read.1));
        }
        Script { contents, terms, variables }
    }

    /// Declares each function and term. The terms in `open` get no value.
    fn definitions(&self, open: &[u32]) -> String {
        let (mut text, mut functions, open) = (String::new(), IndexSet::new(), FxHashSet::from_iter(open));
        for &index in &self.terms {
            let (Term { head, operands, sort }, name) =
                (&self.contents.terms[index as usize], self.name(index));
            let variable = self.variables.get(&index).map(|(start, end)| Sort::BitVec(end - start));
            _ = write!(text, "(declare-const {name} {})", variable.unwrap_or(*sort));
            if variable.is_some() || open.contains(&index) {
                continue;
            }
            let mut words = Vec::from_iter(operands.iter().map(|it| self.as_bit_vector(it)));
            let head = match *head {
                Head::Function(function) => {
                    let (number, is_new) = functions.insert_full(function);
                    if is_new {
                        let sorts: String =
                            operands.iter().map(|it| Sort::BitVec(it.width()).to_string()).collect();
                        _ = write!(text, "(declare-fun f{number} ({sorts}) {sort})");
                    }
                    format!("f{number}")
                }
                Head::Operator(Operator::Extract { offset, width }) => {
                    let read = operands[0].index().and_then(|whole| self.variables.get(&whole));
                    Operator::Extract { offset: offset - read.map_or(0, |it| it.0), width }.to_string()
                }
                Head::Operator(operator) => {
                    if operator == Operator::IfThenElse {
                        words[0] = self.as_bool(&operands[0]);
                    }
                    operator.to_string()
                }
            };
            let value = if words.is_empty() { head } else { format!("({head} {})", words.join(" ")) };
            _ = writeln!(text, "(assert (= {name} {value}))");
        }
        text
    }

    fn question(&self, check: &str, goal: &Atom, wanted: &[Atom]) -> String {
        let wanted: String = wanted.iter().map(|it| self.as_bit_vector(it) + " ").collect();
        // `true` is there because the list must not be empty.
        format!("(assert {})\n({check})\n(get-value ({wanted}true))\n", self.as_bool(goal))
    }

    fn name(&self, index: u32) -> String {
        format!("t{}", self.terms.partition_point(|&it| it < index))
    }

    /// The text of `atom`, and whether that is a `Bool`.
    fn word(&self, atom: &Atom) -> (String, bool) {
        match *atom {
            Atom::Number(ref number) => (literal(number), false),
            Atom::Term { index, .. } => {
                (self.name(index), self.contents.terms[index as usize].sort == Sort::Bool)
            }
        }
    }

    fn as_bool(&self, atom: &Atom) -> String {
        let (word, is_bool) = self.word(atom);
        if is_bool { word } else { format!("(= {word} #b1)") }
    }

    fn as_bit_vector(&self, atom: &Atom) -> String {
        let (word, is_bool) = self.word(atom);
        if is_bool { format!("(ite {word} #b1 #b0)") } else { word }
    }
}
