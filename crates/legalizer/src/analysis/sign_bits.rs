//! How many top bits of each opcode's result equal its sign.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Inst, Reg};

use super::known_bits::lane_sources;
use super::{Analysis, KnownBits};
use crate::condition_extension;

/// A count, and whether known bits may improve on it.
enum Count {
    Final(u32),
    AtLeast(u32),
}

impl Analysis<'_> {
    pub(super) fn sign_bits_in(self, reg: Reg, lanes: &ApInt) -> u32 {
        let origin = if self.reach > 0 { self.behind_copies(reg) } else { reg };
        if let Some(value) = self.function.constant(origin) {
            return value.sign_bits();
        }
        let def = self.function.def(origin).filter(|_| self.reach > 0 && self.function.ty(reg).is_valid());
        match def.map(|def| self.deeper().count(def, origin, lanes)) {
            None => 1,
            Some(Count::Final(count)) => count.max(1),
            Some(Count::AtLeast(count)) => count.max(self.known_in(origin, lanes).sign_bits()),
        }
    }

    fn count(self, def: Inst, reg: Reg, lanes: &ApInt) -> Count {
        use Count::{AtLeast, Final};
        let f = self.function;
        let (opcode, ty) = (f.opcode(def), f.ty(reg));
        let width = ty.element_bits();
        let source = |index| self.sign_bits_in(f.reg(def, index), lanes);
        let source_width = || f.operand_type(def, 1).element_bits();
        let fewest = || {
            let demands = lane_sources(f, def, reg, lanes).unwrap_or_default();
            demands.iter().map(|(reg, lanes)| self.sign_bits_in(*reg, lanes)).min().unwrap_or(1)
        };
        let shift_amounts = || {
            // A constant amount is seen at any depth.
            let amount = f.reg(def, 2);
            let amount = f.constant(amount).map_or_else(|| self.known_in(amount, lanes), KnownBits::constant);
            Some((amount.ones.at_most(width), amount.max().at_most(width))).filter(|&(_, most)| most < width)
        };
        match opcode {
            G_SEXT => Final(source(1) + width - source_width()),
            G_SEXT_INREG | G_ASSERT_SEXT => {
                Final(source(1).max((width + 1).saturating_sub(f.imm(def, 2) as u32)))
            }
            G_TRUNC => match source(1).saturating_sub(source_width() - width) {
                0 => AtLeast(1),
                kept => Final(kept),
            },
            G_AND | G_OR | G_XOR => AtLeast(source(1).min(source(2))),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX => Final(source(1).min(source(2))),
            G_ADD | G_SUB => self.count_sum(def, lanes),
            G_ASHR => AtLeast(width.min(source(1) + shift_amounts().map_or(0, |(least, _)| least))),
            G_SHL => match shift_amounts().map(|(_, most)| source(1).saturating_sub(most)) {
                None | Some(0) => AtLeast(1),
                Some(kept) => Final(kept),
            },
            G_ICMP | G_FCMP if width > 1 => match condition_extension(self.table, ty) {
                G_ZEXT => Final(width - 1),
                G_SEXT => Final(width),
                _ => AtLeast(1),
            },
            G_SELECT => Final(fewest()),
            G_BUILD_VECTOR | G_CONCAT_VECTORS | G_SHUFFLE_VECTOR | G_SPLAT_VECTOR => {
                AtLeast(fewest().min(width))
            }
            G_LOAD | G_SEXTLOAD | G_ZEXTLOAD if !ty.is_vector() => {
                let loaded = f.memory(def).first().map_or(width, |access| access.ty.bits()).min(width);
                let in_range = |(first, last): (ApInt, ApInt)| match opcode {
                    G_ZEXTLOAD => first.leading_zeros().min(last.leading_zeros()),
                    _ if first.scmp(&last).is_le() => first.sign_bits().min(last.sign_bits()),
                    _ => 1,
                };
                let top = self.loaded_ranges(def).map(in_range).min();
                match opcode {
                    G_SEXTLOAD => Final(width - loaded + top.unwrap_or(1)),
                    G_ZEXTLOAD => Final(width - loaded + top.unwrap_or(0)),
                    _ => AtLeast(top.filter(|_| loaded == width).unwrap_or(1)),
                }
            }
            _ => AtLeast(self.target.and_then(|target| target.sign_bits(self, def, reg)).unwrap_or(1)),
        }
    }

    /// A carry can cost one sign bit, but not when negating or decrementing a non-negative value.
    fn count_sum(self, def: Inst, lanes: &ApInt) -> Count {
        let f = self.function;
        let (left, right) = (f.reg(def, 1), f.reg(def, 2));
        let least = self.sign_bits_in(left, lanes).min(self.sign_bits_in(right, lanes));
        if least == 1 {
            return Count::AtLeast(1);
        }
        let (left, right) = (self.known_in(left, lanes), self.known_in(right, lanes));
        let varying = match f.opcode(def) {
            G_SUB if left.is_zero() => Some(right),
            G_ADD if right.ones.is_all_ones() => Some(left),
            _ => None,
        };
        match varying {
            Some(value) if value.max().at_most(2) < 2 => Count::Final(value.width()),
            Some(value) if value.zeros.is_negative() => Count::AtLeast(least),
            _ => Count::AtLeast(least - 1),
        }
    }
}
