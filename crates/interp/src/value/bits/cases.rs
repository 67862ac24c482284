//! Takes a condition apart, so that each of its cases can be ruled out by itself, or by what is assumed.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Bits;
use super::simplify::split_constant;
use crate::term::{Atom, BinaryOp, Head, Operator, Term};

#[doc(hidden)]
impl Bits {
    /// Conditions of which one holds just where this one does.
    pub fn cases(&self) -> IndexSet<Bits, FxBuildHasher> {
        let (mut seen, mut cases) = (IndexSet::<_, FxBuildHasher>::default(), IndexSet::default());
        // Each condition comes with whether it is negated.
        let mut pending = vec![(self.clone(), false)];
        while let Some((condition, is_negated)) = pending.pop() {
            if !seen.insert((condition.clone(), is_negated)) {
                continue;
            }
            let either = Operator::Binary(if is_negated { BinaryOp::And } else { BinaryOp::Or });
            if let Some([opposite, _]) = split_constant(&condition, BinaryOp::Xor) {
                pending.push((opposite, !is_negated));
            } else if let Some([first, second]) = condition.operands_of(either) {
                pending.extend([(second, is_negated), (first, is_negated)]);
            } else {
                cases.extend(Some(condition.xor(&is_negated.into())).filter(|it| !it.is_zero()));
            }
        }
        cases
    }

    /// These bits, simplified for where the condition `excluded` does not hold.
    pub fn unless(&self, excluded: &Bits) -> Bits {
        let Some((formula, root)) = self.formula().zip(self.atom().index()) else { return self.clone() };
        let truth = |case: Bits| match split_constant(&case, BinaryOp::Xor) {
            Some([opposite, _]) => Some((opposite.atom().index()?, Bits::from(true))),
            None => Some((case.atom().index()?, Bits::from(false))),
        };
        let mut changed: FxHashMap<u32, Bits> = excluded.cases().into_iter().filter_map(truth).collect();
        // What is known of a float belongs to its term, so calls stay as they are.
        let needed = formula.contents().needed_above_calls([self.atom()]);
        for index in needed {
            let Term { head, operands, .. } = formula.contents().terms[index as usize].clone();
            let new = |atom: &Atom| changed.get(&atom.index()?);
            if let Head::Operator(operator) = head
                && !changed.contains_key(&index)
                && operands.iter().any(|it| new(it).is_some())
            {
                let operand =
                    |at: usize| new(&operands[at]).cloned().unwrap_or_else(|| formula.bits_of(&operands[at]));
                changed.insert(index, Bits::apply(operator, operand));
            }
        }
        changed.remove(&root).unwrap_or_else(|| self.clone())
    }
}
