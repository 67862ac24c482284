//! The address of an image access: packed into words, which stay separate or join in a vector.

use std::ops::Range;

use gisel_legalizer::{Outcome, Regs, Rewriter, Unable, require};
use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Reg, ScalarKind, Type};
use gisel_rules::Table;

use super::Call;
use super::data::{float_as_bits, without_floats};
use super::image::no_register;
use crate::abi;
use crate::parameters::{self, Feature};

/// The operands that make up an address, in their order.
const PARTS: [&str; 6] = ["offset", "bias", "depth", "gradients", "coordinates", "level"];

const FLOAT_HALVES: Type = Type::vector(2, Type::S16.with_kind(ScalarKind::Float));

pub(super) struct Address {
    operands: Range<usize>,
    /// The registers that share words if they have 16 bits, in order.
    groups: Vec<Regs>,
    has_16_bit_coordinates: bool,
    has_16_bit_gradients: bool,
    has_sampler: bool,
}

impl Address {
    pub fn new(rw: &Rewriter<'_>, call: &Call) -> Outcome<Address> {
        let indices: Vec<usize> = PARTS.iter().flat_map(|part| call.named.operands(part)).collect();
        let first = *indices.first().ok_or_else(|| Unable::because("the recipe needs an address"))?;
        let operands = first..first + indices.len();
        require(operands.clone().eq(indices), format_args!("an address is {}, in a row", PARTS.join(", ")))?;

        let [offset, bias, depth, gradients, mut coordinates, level] = {
            let [a, b, c, d, e, f] = PARTS.map(|part| call.regs(rw, part));
            [a?, b?, c?, d?, e?, f?]
        };
        coordinates.extend(level);
        let is_16_bit = |group: &Regs| group.first().is_some_and(|&reg| rw.ty(reg).matches(Type::S16));
        let (a16, has_g16) = (is_16_bit(&coordinates), Feature::G16.is_on(rw.table()));
        // Without g16, one switch sets the width of both.
        let g16 = if gradients.is_empty() { a16 && !has_g16 } else { is_16_bit(&gradients) };
        require(has_g16 || a16 == g16, "without g16, gradients and coordinates need one width")?;
        require(!a16 || Feature::A16.is_on(rw.table()), "16-bit coordinates need the feature a16")?;

        let (along_x, along_y) = gradients.split_at(gradients.len() / 2);
        let groups = vec![offset, bias, depth, along_x.into(), along_y.into(), coordinates];
        for group in &groups {
            let wanted = if is_16_bit(group) && (a16 || g16) { Type::S16 } else { Type::S32 };
            for ty in group.iter().map(|&reg| rw.ty(reg)) {
                require(ty.matches(wanted), format_args!("an address has {ty} in place of {wanted}"))?;
            }
        }
        let has_sampler = call.has("sampler");
        Ok(Address { operands, groups, has_16_bit_coordinates: a16, has_16_bit_gradients: g16, has_sampler })
    }

    /// The immediate that tells later passes how the words are packed.
    pub fn widths(&self) -> Operand {
        Operand::Imm(i64::from(self.has_16_bit_coordinates) + 2 * i64::from(self.has_16_bit_gradients))
    }

    /// Puts the words into the first address operands of `inst`, and `$noreg` into the others.
    pub fn pack(&self, rw: &mut Rewriter<'_>, inst: Inst) {
        let mut words = self.words(rw);
        let joined: Regs = words.drain(self.separate_words(rw, words.len())..).collect();
        if let [first, _, ..] = joined[..] {
            let is_packed = rw.ty(first).is_vector();
            let word = if is_packed { FLOAT_HALVES } else { without_floats(rw.ty(first)) };
            let joined: Regs =
                joined.iter().map(|&it| if is_packed { it } else { float_as_bits(rw, it) }).collect();
            words.push(rw.merge(word.with_lanes(word.lanes() * joined.len() as u32), &joined));
        } else {
            words.extend(joined);
        }
        words.resize(self.operands.len(), no_register(rw));
        self.operands.clone().zip(words).for_each(|(index, word)| rw.set_operand(inst, index, word));
    }

    /// If anything has 16 bits, every word is a pair of halves.
    fn words(&self, rw: &mut Rewriter<'_>) -> Regs {
        let is_packed = self.has_16_bit_coordinates || self.has_16_bit_gradients;
        let mut words = Regs::new();
        for group in self.groups.iter().filter(|group| !group.is_empty()) {
            if !is_packed {
                words.extend_from_slice(group);
            } else if rw.ty(group[0]).matches(Type::S16) {
                words.extend(group.chunks(2).map(|pair| pair_up(rw, pair)));
            } else {
                words.extend(group.iter().map(|&word| rw.op(G_BITCAST, FLOAT_HALVES, &[word])));
            }
        }
        words
    }

    /// How many of `count` words the non-sequential address (NSA) encoding takes one by one.
    fn separate_words(&self, rw: &Rewriter<'_>, count: usize) -> usize {
        let most = max_separate_words(rw.table(), self.has_sampler);
        match count {
            _ if count < nsa_threshold(rw) => 0,
            _ if count <= most => count,
            _ if Feature::PartialNsa.is_on(rw.table()) => most.saturating_sub(1),
            _ => 0,
        }
    }
}

fn pair_up(rw: &mut Rewriter<'_>, halves: &[Reg]) -> Reg {
    let half = rw.ty(halves[0]);
    let high = halves.get(1).copied().unwrap_or_else(|| rw.undef(half));
    rw.merge(half.with_lanes(2), &[halves[0], high])
}

pub(super) fn max_separate_words(table: &Table, has_sampler: bool) -> usize {
    let most = if has_sampler { parameters::MAX_NSA_SAMPLE_WORDS } else { parameters::MAX_NSA_WORDS };
    if Feature::Nsa.is_on(table) { parameters::of_subtarget(table, most) as usize } else { 0 }
}

/// Fewer words than this always join. The option beats the function's attribute.
fn nsa_threshold(rw: &Rewriter<'_>) -> usize {
    const NAME: &str = "amdgpu-nsa-threshold";
    let option = rw.options().settings.get(NAME).map(String::as_str);
    let asked = option.or_else(|| abi::attribute(rw, NAME)).and_then(abi::parse_number);
    let is_heeded = parameters::of_subtarget(rw.table(), parameters::HAS_NSA_THRESHOLD);
    asked.filter(|_| is_heeded).unwrap_or(0) as usize
}
