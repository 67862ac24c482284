//! Taking values apart and putting them together again, for all actions that split.

use std::iter::repeat_n;

use gisel_mir::op::*;
use gisel_mir::{Dst, Flags, Opcode, Reg, Type};

use super::shapes::{common_piece, common_whole};
use super::{Regs, Rewriter};

#[doc(hidden)]
impl Rewriter<'_> {
    /// Unmerges `source` into new registers of type `part`. Unlike [`unmerge`](Self::unmerge),
    /// this always builds an instruction, and hides it from CSE.
    pub fn split_evenly(&mut self, source: Reg, part: Type) -> Regs {
        let count = self.ty(source).bits() / part.bits().max(1);
        let unmerge = self.build(
            G_UNMERGE_VALUES,
            repeat_n(part.into(), count as usize),
            &[source.into()],
            Flags::empty(),
            self.state.notes.marks_of(G_UNMERGE_VALUES),
        );
        self.result_regs(unmerge)
    }

    /// Splits `source` into as many `part`s as fit, from the low end up, and a smaller last one for the rest.
    pub(crate) fn split(&mut self, source: Reg, part: Type) -> Regs {
        let ty = self.ty(source);
        let (count, rest) = (ty.bits() / part.bits(), ty.bits() % part.bits());
        if rest == 0 {
            return self.split_evenly(source, part);
        }
        if part.is_vector() {
            let rest = ty.lanes() % part.lanes();
            if rest > 1 && part.lanes().is_multiple_of(rest) && ty.element_bits() == part.element_bits() {
                let pieces = self.split_evenly(source, ty.with_lanes(rest));
                self.regroup(&pieces, (part.lanes() / rest) as usize)
            } else {
                self.split_lanes(source, part.lanes())
            }
        } else {
            let extract = |index| {
                let piece = self.new_reg(if index < count { part } else { Type::integer(rest) });
                self.extract(piece, source, index * part.bits())
            };
            (0..=count).map(extract).collect()
        }
    }

    /// Splits the vector `source` into pieces of `lanes` lanes. The last may be shorter.
    pub(crate) fn split_lanes(&mut self, source: Reg, lanes: u32) -> Regs {
        let ty = self.ty(source);
        if ty.lanes().is_multiple_of(lanes) {
            return self.split_evenly(source, ty.with_lanes(lanes));
        }
        let elements = self.split_evenly(source, ty.element());
        self.regroup(&elements, lanes as usize)
    }

    /// Merges each run of `count` equal pieces into a vector. A last piece on its own stays as it is.
    fn regroup(&mut self, pieces: &[Reg], count: usize) -> Regs {
        let merge = |group: &[Reg]| match *group {
            [single] => single,
            _ => {
                let piece = self.ty(group[0]);
                self.merge(piece.with_lanes(piece.lanes() * group.len() as u32), group)
            }
        };
        pieces.chunks(count).map(merge).collect()
    }

    /// Unmerges `source` into `piece`s, unless it is one already.
    pub fn pieces(&mut self, source: Reg, piece: Type) -> Regs {
        if self.ty(source).matches(piece) { Regs::from_slice(&[source]) } else { self.unmerge(piece, source) }
    }

    /// Defines `result` from `parts`, which are all of one type but perhaps the last: the inverse
    /// of [`split`](Self::split) and of [`split_lanes`](Self::split_lanes).
    pub(crate) fn join(&mut self, result: Reg, parts: &[Reg]) {
        let (ty, part, last) = (self.ty(result), self.ty(parts[0]), self.ty(parts[parts.len() - 1]));
        if part.matches(last) {
            self.merge(result, parts);
        } else if ty.is_vector() {
            let mut lanes = Regs::new();
            for &part in parts {
                match self.ty(part) {
                    ty if ty.is_vector() => lanes.extend(self.split_evenly(part, ty.element())),
                    _ => lanes.push(part),
                }
            }
            self.merge(result, &lanes);
        } else {
            let piece = common_piece(common_piece(ty, last), part);
            let pieces: Regs = parts.iter().flat_map(|&part| self.pieces(part, piece)).collect();
            let parts = self.regroup_padded(&pieces, ty, last, G_ANYEXT);
            self.join_padded(result, &parts);
        }
    }

    /// Merges equal `pieces` into `part`s, padded as `extension` would pad them until they make up
    /// a whole number of both `part` and `whole`.
    pub(crate) fn regroup_padded(
        &mut self,
        pieces: &[Reg],
        whole: Type,
        part: Type,
        extension: Opcode,
    ) -> Regs {
        let piece = common_piece(common_piece(self.ty(pieces[0]), part), whole);
        let top = pieces[pieces.len() - 1];
        let count = (common_whole(whole, part).bits() / part.bits()) as usize;
        let per_part = (part.bits() / piece.bits()) as usize;
        let mut pieces = Regs::from_slice(pieces);
        let given = pieces.len();
        if given < count * per_part {
            let padding = self.padding(piece, extension).unwrap_or_else(|| {
                let sign_position = self.constant(Type::I64, piece.bits() - 1);
                self.op(G_ASHR, piece, &[top, sign_position])
            });
            pieces.resize(count * per_part, padding);
        }
        let mut parts = Regs::new();
        for (index, group) in pieces.chunks(per_part).take(count).enumerate() {
            let is_padding = index * per_part >= given;
            let merged = is_padding.then(|| self.padding(part, extension)).flatten();
            let merged =
                merged.unwrap_or_else(|| if per_part == 1 { group[0] } else { self.merge(part, group) });
            parts.push(merged);
            if is_padding {
                parts.resize(count, merged);
                break;
            }
        }
        parts
    }

    /// What `extension` fills in, unless that depends on the value.
    fn padding(&mut self, ty: Type, extension: Opcode) -> Option<Reg> {
        match extension {
            G_ZEXT => Some(self.constant(ty, 0)),
            G_SEXT => None,
            _ => Some(self.undef(ty)),
        }
    }

    /// Defines `result` as the low end of `parts`, which come from [`regroup_padded`](Self::regroup_padded).
    pub(crate) fn join_padded(&mut self, result: Reg, parts: &[Reg]) {
        let ty = self.ty(result);
        let whole = common_whole(ty, self.ty(parts[0]));
        if whole.matches(ty) {
            self.merge(result, parts);
            return;
        }
        let merged = self.merge(whole, parts);
        if whole.is_vector() {
            self.unmerge_low(&[result], merged);
        } else {
            self.op(G_TRUNC, result, &[merged]);
        }
    }

    /// Unmerges `source` into the registers `low`, and into unused ones for what remains.
    pub(crate) fn unmerge_low(&mut self, low: &[Reg], source: Reg) -> Regs {
        let (part, mut parts) = (self.ty(low[0]), Regs::from_slice(low));
        parts.resize_with((self.ty(source).bits() / part.bits()) as usize, || self.new_reg(part));
        self.unmerge_into(&parts, source);
        parts
    }

    /// The lanes of `source`, followed by undefined ones.
    pub fn pad_lanes(&mut self, result: impl Into<Dst>, source: Reg) -> Reg {
        let (result, element) = (result.into(), self.ty(source).element());
        let mut lanes = self.pieces(source, element);
        let padding = self.undef(element);
        lanes.resize(result.ty(self).lanes() as usize, padding);
        self.merge(result, &lanes)
    }

    /// The first lanes of `source`.
    pub fn drop_lanes(&mut self, result: impl Into<Dst>, source: Reg) -> Reg {
        let result = result.into();
        let mut lanes = self.unmerge(self.ty(source).element(), source);
        lanes.truncate(result.ty(self).lanes() as usize);
        if let [lane] = lanes[..] { self.copy(result, lane) } else { self.merge(result, &lanes) }
    }
}
