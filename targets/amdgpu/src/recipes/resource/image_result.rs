//! What an image load returns: only the wanted channels, in whole words, and then the status.

use gisel_legalizer::{Outcome, Regs, Rewriter, require};
use gisel_mir::op::*;
use gisel_mir::{Reg, Type};

use super::Call;
use super::data::{HALVES, define_by_bits, words};
use crate::parameters::Feature;

const MAX_CHANNELS: u32 = 4;

pub(super) struct Loaded {
    /// What the instruction defines from now on.
    pub register: Reg,
    texel: Reg,
    status: Option<Reg>,
    /// Whether two lanes of 16 bits share a word.
    is_packed: bool,
}

impl Loaded {
    /// `None` if the call's result can stay as it is.
    pub fn new(rw: &mut Rewriter<'_>, call: &Call, channels: u32) -> Outcome<Option<Loaded>> {
        let (texel, status) = (call.result(rw, "texel")?, call.regs(rw, "status")?.first().copied());
        let ty = rw.ty(texel);
        require(ty.lanes() <= MAX_CHANNELS, format_args!("a texel has at most {MAX_CHANNELS} channels"))?;
        require(channels <= ty.lanes(), format_args!("{channels} channels do not fit in {ty}"))?;
        if status.is_none() && !ty.is_vector() {
            return Ok(None);
        }
        let has_halves = ty.element().matches(Type::S16);
        let is_packed = has_halves && !Feature::UnpackedD16.is_on(rw.table());
        let count = if is_packed { channels.div_ceil(2) } else { channels };
        let loaded = match status {
            Some(_) => words(count + 1),
            None if is_packed => ty.with_lanes(2 * count),
            None if has_halves => words(count),
            None => ty.with_lanes(count),
        };
        if status.is_none() && loaded.matches(ty) {
            return Ok(None);
        }
        require(
            has_halves || ty.element().matches(Type::S32),
            format_args!("the loaded words cannot become {ty}"),
        )?;
        require(status.is_none_or(|status| rw.ty(status).matches(Type::S32)), "the status must be an s32")?;
        Ok(Some(Loaded { register: rw.new_reg(loaded), texel, status, is_packed }))
    }

    /// Defines the call's old results. Channels that were not loaded are undefined.
    pub fn unpack(self, rw: &mut Rewriter<'_>) {
        let (texel, ty) = (self.texel, rw.ty(self.texel));
        if let (Some(status), Type::S32) = (self.status, ty.without_kind()) {
            if !rw.spelling().typed_scalars {
                return rw.unmerge_into(&[texel, status], self.register);
            }
            let words = rw.unmerge(Type::I32, self.register);
            rw.op(G_BITCAST, texel, &words[..1]);
            rw.copy(status, words[1]);
            return;
        }
        let mut parts = self.words(rw);
        if ty.matches(Type::S16) {
            rw.op(G_TRUNC, texel, &parts);
            return;
        }
        if ty.without_kind().matches(HALVES) && self.is_packed {
            rw.op(G_BITCAST, texel, &parts);
            return;
        }
        let (part, cast) = match self.is_packed {
            true => (HALVES, G_BITCAST),
            false => (Type::integer(ty.element_bits()), G_TRUNC),
        };
        for word in &mut parts {
            if rw.ty(*word).without_kind() != part.without_kind() {
                *word = rw.op(cast, part, &[*word]);
            }
        }
        if ty.lanes().is_multiple_of(part.lanes()) {
            let count = (ty.lanes() / part.lanes()) as usize;
            if parts.len() < count {
                parts.resize(count, rw.undef(rw.ty(parts[0])));
            }
            rw.merge(texel, &parts);
        } else if self.status.is_some() {
            define_by_bits(rw, texel, |rw, texel| self.define_three_halves(rw, texel, &parts));
        } else {
            self.define_three_halves(rw, texel, &parts);
        }
    }

    fn define_three_halves(&self, rw: &mut Rewriter<'_>, texel: Reg, pairs: &[Reg]) {
        match *pairs {
            [pair] => rw.pad_lanes(texel, pair),
            _ if self.status.is_none() => rw.drop_lanes(texel, self.register),
            _ => {
                let four = rw.merge(HALVES.with_lanes(MAX_CHANNELS), pairs);
                rw.drop_lanes(texel, four)
            }
        };
    }

    /// Takes the result apart, defines the status, and gives the other words.
    fn words(&self, rw: &mut Rewriter<'_>) -> Regs {
        let count = rw.ty(self.register).bits() / 32;
        if count == 1 {
            return Regs::from_slice(&[self.register]);
        }
        let word = if self.is_packed && self.status.is_none() { HALVES } else { Type::I32 };
        let parts: Regs = (u32::from(self.status.is_some())..count).map(|_| rw.new_reg(word)).collect();
        rw.unmerge_into(&[&parts[..], self.status.as_slice()].concat(), self.register);
        parts
    }
}
