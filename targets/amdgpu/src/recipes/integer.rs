//! Wide multiplication with the 32 x 32 + 64-bit multiply-add.
//!
//! Column `k` of a product is the sum of all `a[i] * b[k - i]`. One chain of multiply-adds sums a
//! column into words `k` and `k + 1`, and its carries go to word `k + 2`. So the even columns tile
//! the result, and the odd columns straddle them.

use std::mem::take;

use gisel_legalizer::{Hooks, Outcome, Regs, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Dst, Opcode, Operand, Reg, Type};

const WORD: Type = Type::I32;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.step("mad_columns", mad_columns);
}

/// `%product = call mad_columns(%a, %b, MadForTopWord, OddColumnsApart)`
fn mad_columns(rw: &mut Rewriter<'_>, results: &[Dst], arguments: &[Operand]) -> Outcome<Regs> {
    let (&[result], &[Operand::Reg(a), Operand::Reg(b), Operand::Imm(mad_for_top), Operand::Imm(odd_apart)]) =
        (results, arguments)
    else {
        return Err(Unable::because("mad_columns has one result, and takes two registers and two numbers"));
    };
    let ty = result.ty(rw);
    Unable::unless(ty.is_scalar() && ty.bits() > 32 && ty.bits().is_multiple_of(32))?;
    Unable::unless(rw.ty(a).matches(ty) && rw.ty(b).matches(ty))?;
    Unable::unless_few_words(ty.bits() / WORD.bits())?;
    let mad = rw.table().dialect().opcode("G_AMDGPU_MAD_U64_U32").ok_or(Unable::NO_RECIPE)?;
    let [a, b] = [a, b].map(|factor| rw.split_evenly(factor, WORD));
    let [a, b] = [a, b].map(|words| {
        words.iter().map(|&word| (!rw.analysis().known_bits(word).is_zero()).then_some(word)).collect()
    });
    let mut product =
        Product { rw, mad, a, b, mad_for_top_word: mad_for_top != 0, zero32: None, zero64: None };
    let words = product.words(odd_apart != 0);
    Ok(Regs::from_slice(&[rw.merge(result, &words)]))
}

/// A 32-bit value, or `None` for zero.
type Word = Option<Reg>;

struct Product<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    mad: Opcode,
    a: Vec<Word>,
    b: Vec<Word>,
    mad_for_top_word: bool,
    zero32: Option<Reg>,
    zero64: Option<Reg>,
}

impl Product<'_, '_> {
    /// Each round sums an even column and the odd one below it, then adds the carries of the round before.
    fn words(&mut self, odd_columns_apart: bool) -> Regs {
        let count = self.a.len();
        let pair_at = |column: usize| column..count.min(column + 2);
        let mut sum: Vec<Word> = vec![None; count];
        let mut even_carries = self.column(&mut sum[pair_at(0)], 0, &mut Regs::new());
        let mut odd_carries = Regs::new();
        let mut joining_carry = None;
        for odd in (1..count).step_by(2) {
            let even = odd + 1;
            let (mut into_odd, mut into_even) = (take(&mut odd_carries), take(&mut even_carries));
            if even < count {
                even_carries = self.column(&mut sum[pair_at(even)], even, &mut into_even);
            }
            if odd_columns_apart {
                let mut apart = vec![None; pair_at(odd).len()];
                odd_carries = self.column(&mut apart, odd, &mut into_odd);
                self.join(&mut sum[pair_at(odd)], &apart, &mut joining_carry);
            } else {
                odd_carries = self.column(&mut sum[pair_at(odd)], odd, &mut into_odd);
            }
            into_even.extend(self.add_carries(&mut sum[odd], &into_odd));
            if even < count {
                odd_carries.extend(self.add_carries(&mut sum[even], &into_even));
            }
        }
        sum.into_iter().map(|word| self.or_zero(word)).collect()
    }

    /// Adds column `column` to the one or two words of `sum`, and returns the carries out of them.
    /// The top word uses up `carries_in` on the way, since its additions can take them for free.
    fn column(&mut self, sum: &mut [Word], column: usize, carries_in: &mut Regs) -> Regs {
        let mut row = 0;
        while sum.len() == 1 && row <= column && !(self.mad_for_top_word && carries_in.is_empty()) {
            if let (Some(a), Some(b)) = (self.a[row], self.b[column - row]) {
                let term = self.rw.op(G_MUL, WORD, &[a, b]);
                let so_far = sum[0].filter(|&word| !self.rw.analysis().known_bits(word).is_zero());
                sum[0] = Some(so_far.map_or(term, |sum| match carries_in.pop() {
                    Some(carry) => self.add_with_carry(sum, term, carry).0,
                    None => self.rw.op(G_ADD, WORD, &[sum, term]),
                }));
            }
            row += 1;
        }
        let mut carries = Regs::new();
        if row > column {
            return carries;
        }
        // The first multiply-add onto a single word cannot carry.
        let (mut wide, mut may_carry) = match *sum {
            [Some(low), Some(high)] => (self.rw.merge(Type::I64, &[low, high]), true),
            [Some(low), None] => (self.rw.op(G_ZEXT, Type::I64, &[low]), false),
            [Some(top)] => (self.rw.op(G_ANYEXT, Type::I64, &[top]), false),
            _ => (*self.zero64.get_or_insert_with(|| self.rw.constant(Type::I64, 0)), false),
        };
        for row in row..=column {
            if let (Some(a), Some(b)) = (self.a[row], self.b[column - row]) {
                let (next, carry) = self.rw.op2(self.mad, Type::I64, Type::S1, &[a, b, wide]);
                carries.extend(may_carry.then_some(carry));
                (wide, may_carry) = (next, true);
            }
        }
        for (word, half) in sum.iter_mut().zip(self.rw.unmerge(WORD, wide)) {
            *word = Some(half);
        }
        carries
    }

    /// Adds an odd column that was summed apart. `carry` runs through all such additions.
    fn join(&mut self, sum: &mut [Word], column: &[Word], carry: &mut Option<Reg>) {
        for (word, &addend) in sum.iter_mut().zip(column) {
            let (a, b) = (self.or_zero(*word), self.or_zero(addend));
            let (total, carry_out) = match *carry {
                Some(carry) => self.add_with_carry(a, b, carry),
                None if column.len() == 2 => self.rw.op2(G_UADDO, WORD, Type::S1, &[a, b]),
                None => return *word = Some(self.rw.op(G_ADD, WORD, &[a, b])),
            };
            (*word, *carry) = (Some(total), Some(carry_out));
        }
    }

    /// Adds one-bit `carries` to `word`, and returns the carry out of it, if there can be one.
    fn add_carries(&mut self, word: &mut Word, carries: &[Reg]) -> Option<Reg> {
        let (&last, others) = carries.split_last()?;
        let mut count: Word = None;
        for &carry in others {
            count = Some(match count {
                None => self.rw.op(G_ZEXT, WORD, &[carry]),
                Some(count) => {
                    let zero = self.or_zero(None);
                    self.add_with_carry(count, zero, carry).0
                }
            });
        }
        if count.is_none() && word.is_none() {
            *word = Some(self.rw.op(G_ZEXT, WORD, &[last]));
            return None;
        }
        let (count, addend) = (self.or_zero(count), self.or_zero(*word));
        let (total, carry) = self.add_with_carry(count, addend, last);
        word.replace(total).map(|_| carry)
    }

    fn add_with_carry(&mut self, a: Reg, b: Reg, carry: Reg) -> (Reg, Reg) {
        self.rw.op2(G_UADDE, WORD, Type::S1, &[a, b, carry])
    }

    fn or_zero(&mut self, word: Word) -> Reg {
        word.unwrap_or_else(|| *self.zero32.get_or_insert_with(|| self.rw.constant(WORD, 0)))
    }
}
