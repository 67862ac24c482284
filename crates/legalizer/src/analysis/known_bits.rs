//! The known bits of each opcode's result.

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Function, Inst, Operand, Reg, Type};
use smallvec::SmallVec;

use super::{Analysis, KnownBits};
use crate::condition_extension;

/// Registers, each with the lanes of it that matter.
pub(super) type Demands = SmallVec<[(Reg, ApInt); 4]>;

impl Analysis<'_> {
    /// The bits that are known in each of the `lanes` of `reg`.
    pub(super) fn known_in(self, reg: Reg, lanes: &ApInt) -> KnownBits {
        let width = self.function.ty(reg).element_bits();
        let reg = self.behind_copies(reg);
        let def = self.function.def(reg).filter(|_| self.reach > 0 && width > 0 && !lanes.is_zero());
        let known = def.and_then(|def| self.deeper().known_result(def, reg, lanes));
        known.filter(|known| known.width() == width).unwrap_or_else(|| KnownBits::unknown(width))
    }

    /// A copy costs no depth.
    pub(super) fn behind_copies(self, mut reg: Reg) -> Reg {
        let f = self.function;
        while let Some(copy) = f.def_with(reg, COPY)
            && let Some(source) = f.source_regs(copy).next()
            && f.ty(source).without_kind() == f.ty(reg).without_kind()
            && f.ty(source).is_valid()
        {
            reg = source;
        }
        reg
    }

    fn known_result(self, def: Inst, reg: Reg, lanes: &ApInt) -> Option<KnownBits> {
        let f = self.function;
        let (opcode, ty) = (f.opcode(def), f.ty(reg));
        let width = ty.element_bits();
        let source = |index| self.known_in(f.reg(def, index), lanes);
        if let Some(demands) = lane_sources(f, def, reg, lanes) {
            let mut known = demands.iter().map(|(reg, lanes)| self.known_in(*reg, lanes).anyext(width));
            let first = known.next()?;
            return known
                .try_fold(first, |all, next| Some(all.either(&next)).filter(|all| !all.is_unknown()));
        }
        Some(match opcode {
            G_CONSTANT => KnownBits::constant(f.constant(reg)?),
            G_AND => source(1).and(&source(2)),
            G_OR => source(1).or(&source(2)),
            G_XOR => source(1).xor(&source(2)),
            G_ADD => source(1).add(&source(2)),
            G_PTR_ADD if ty.is_pointer() && self.table.dialect().is_integral(ty.address_space()) => {
                source(1).add(&source(2).sext(width))
            }
            G_SUB if f.flags(def).contains(Flags::NUW) && self.knows_more() => {
                let (left, right) = (source(1), source(2));
                let greatest =
                    if left.max().ucmp(&right.ones).is_ge() { &left.max() - &right.ones } else { left.max() };
                let top = KnownBits::fitting(width, width - greatest.leading_zeros());
                let difference = left.sub(&right);
                KnownBits { zeros: &difference.zeros | &top.zeros, ones: &difference.ones & &top.max() }
            }
            G_SUB => source(1).sub(&source(2)),
            G_MUL => source(1).mul(&source(2)),
            G_UMULH | G_SMULH => {
                let extend = if opcode == G_UMULH { KnownBits::zext } else { KnownBits::sext };
                let product = extend(&source(1), 2 * width).mul(&extend(&source(2), 2 * width));
                product.map(|mask| mask.extract(width, width))
            }
            G_UMAX => source(1).umax(&source(2)),
            G_UMIN => source(1).umin(&source(2)),
            G_SMAX => source(1).flip_sign().umax(&source(2).flip_sign()).flip_sign(),
            G_SMIN => source(1).flip_sign().umin(&source(2).flip_sign()).flip_sign(),
            G_ABS => {
                let magnitude_bits = width + 1 - self.sign_bits_in(f.reg(def, 1), lanes);
                source(1).abs().both(&KnownBits::fitting(width, magnitude_bits))
            }
            G_SHL => source(1).shift(&source(2), KnownBits::shl),
            G_LSHR => source(1).shift(&source(2), KnownBits::lshr),
            G_ASHR => source(1).shift(&source(2), KnownBits::ashr),
            G_UBFX | G_SBFX => {
                let size = source(3);
                let field = unsigned_field(&source(1), &source(2), &size);
                if opcode == G_UBFX {
                    return Some(field);
                }
                let spare = KnownBits::constant(ApInt::new(width, width.into())).sub(&size.zext(width));
                field.shift(&spare, KnownBits::shl).shift(&spare, KnownBits::ashr)
            }
            G_BSWAP => source(1).map(|mask| mask.reverse(8)),
            G_BITREVERSE => source(1).map(|mask| mask.reverse(1)),
            G_CTPOP => KnownBits::at_most(width, source(1).max().count_ones().into()),
            G_CTLZ | G_CTLZ_ZERO_UNDEF => KnownBits::at_most(width, source(1).ones.leading_zeros().into()),
            G_CTTZ | G_CTTZ_ZERO_UNDEF if self.knows_more() => {
                KnownBits::at_most(width, source(1).ones.trailing_zeros().into())
            }
            G_FSHL | G_FSHR if self.knows_more() => {
                let amount = f.constant(f.reg(def, 3))?;
                let amount = (amount.low_u128() % u128::from(width)) as u32;
                let down = if opcode == G_FSHR { amount } else { width - amount };
                let both = source(1).zext(2 * width).shl(width).or(&source(2).zext(2 * width));
                both.map(|mask| mask.extract(down, width))
            }
            G_UADDSAT if self.knows_more() => source(1).uadd_sat(&source(2)),
            G_USUBSAT if self.knows_more() => source(1).not().uadd_sat(&source(2)).not(),
            G_SADDSAT if self.knows_more() => source(1).sadd_sat(&source(2)),

            G_ICMP | G_FCMP if !ty.is_vector() => self.condition(ty),
            G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO | G_UADDE | G_SADDE | G_USUBE
            | G_SSUBE
                if f.reg(def, 1) == reg =>
            {
                self.condition(ty)
            }
            G_UADDO | G_SADDO => source(2).add(&source(3)),
            G_UADDE | G_SADDE => source(2).add_with_carry(&source(3), &source(4).anyext(1)),

            G_ANYEXT => source(1).anyext(width),
            G_SEXT => source(1).sext(width),
            G_ZEXT | G_TRUNC => source(1).zext(width),
            G_INTTOPTR | G_PTRTOINT if !ty.is_vector() => source(1).zext(width),
            G_SEXT_INREG | G_ASSERT_SEXT => source(1).anyext(f.imm(def, 2) as u32).sext(width),
            G_ASSERT_ZEXT => source(1).anyext(f.imm(def, 2) as u32).zext(width),
            G_ASSERT_ALIGN => KnownBits::aligned(width, f.imm(def, 2).trailing_zeros()),
            G_MERGE_VALUES => f.source_regs(def).rfold(KnownBits::unknown(width), |high, part| {
                let part = self.known_in(part, lanes);
                high.map(|mask| mask.shl(part.width())).both(&part.anyext(width))
            }),
            G_UNMERGE_VALUES => {
                let (whole, index) = (f.source_regs(def).next()?, f.def_site(reg)?.1 as u32);
                match f.ty(whole) {
                    vector if vector.is_vector() && vector.element().matches(ty.element()) => {
                        self.known_in(whole, &lanes.zext(vector.lanes()).shl(index * ty.lanes()))
                    }
                    vector if vector.is_vector() => return None,
                    _ => self.known_bits(whole).map(|mask| mask.extract(index * width, width)),
                }
            }

            G_LOAD => self.known_in_memory(def)?.anyext(width),
            G_ZEXTLOAD if !ty.is_vector() => self.known_in_memory(def)?.zext(width),
            G_SEXTLOAD if !ty.is_vector() => self.known_in_memory(def)?.sext(width),
            _ => self.target?.known_bits(self, def, reg)?,
        })
    }

    fn condition(self, ty: Type) -> KnownBits {
        let width = ty.element_bits();
        KnownBits::fitting(
            width,
            if width > 1 && condition_extension(self.table, ty) == G_ZEXT { 1 } else { width },
        )
    }

    /// The top bits that all values in the load's `!range` share.
    fn known_in_memory(self, load: Inst) -> Option<KnownBits> {
        let access = self.function.memory(load).first()?;
        let width = access.ty.element_bits();
        let known_in_range = |(least, greatest): (ApInt, ApInt)| {
            let shared = if least.ucmp(&greatest).is_le() { (&least ^ &greatest).leading_zeros() } else { 0 };
            let mask = ApInt::high_ones(least.width(), shared);
            KnownBits::constant(least).map(|bits| bits & &mask).anyext(width)
        };
        let known = self.loaded_ranges(load).map(known_in_range).reduce(|a, b| a.either(&b));
        Some(known.unwrap_or_else(|| KnownBits::unknown(width)))
    }

    /// The first and last value of each interval in the load's `!range`.
    pub(super) fn loaded_ranges(self, load: Inst) -> impl Iterator<Item = (ApInt, ApInt)> {
        let node = self.function.memory(load).first().and_then(|access| access.range);
        let ranges = node.and_then(|node| self.function.header.module().range(node));
        ranges.into_iter().flatten().map(|(first, end)| (first, &end + &ApInt::ones(end.width())))
    }
}

fn unsigned_field(value: &KnownBits, offset: &KnownBits, size: &KnownBits) -> KnownBits {
    let width = value.width();
    let mask = KnownBits {
        zeros: !&ApInt::low_ones(width, size.max().at_most(width)),
        ones: ApInt::low_ones(width, size.ones.at_most(width)),
    };
    value.shift(offset, KnownBits::lshr).and(&mask)
}

/// For an instruction that only picks among values: where the wanted `lanes` of `reg` can come from.
#[inline]
pub(super) fn lane_sources(f: &Function, def: Inst, reg: Reg, lanes: &ApInt) -> Option<Demands> {
    let mut demands: Demands = match f.opcode(def) {
        G_SELECT => f.source_regs(def).skip(1).map(|arm| (arm, lanes.clone())).collect(),
        G_PHI | PHI => f.source_regs(def).map(|incoming| (incoming, lanes.clone())).collect(),
        G_SPLAT_VECTOR => f.source_regs(def).map(|lane| (lane, ApInt::ones(1))).collect(),
        G_BUILD_VECTOR => {
            let wanted = f.source_regs(def).zip(0..).filter(|&(_, lane)| lanes.bit(lane));
            wanted.map(|(source, _)| (source, ApInt::ones(1))).collect()
        }
        G_CONCAT_VECTORS => {
            let per_source = f.operand_type(def, 1).lanes();
            let wanted = |index: u32| lanes.extract(index * per_source, per_source);
            f.source_regs(def).zip(0..).map(|(source, index)| (source, wanted(index))).collect()
        }
        G_EXTRACT_VECTOR_ELT => {
            let count = f.operand_type(def, 1).lanes();
            let index =
                f.constant(f.reg(def, 2)).map(|index| index.at_most(count)).filter(|&index| index < count);
            let wanted = index.map_or(ApInt::ones(count), |index| ApInt::new(count, 1).shl(index));
            Demands::from_iter([(f.reg(def, 1), wanted)])
        }
        G_SHUFFLE_VECTOR => {
            let Operand::ShuffleMask(mask) = f.operands(def)[3] else { return None };
            let count = f.operand_type(def, 1).lanes();
            let mut wanted = ApInt::zero(2 * count);
            for lane in (0..f.ty(reg).lanes()).filter(|&lane| lanes.bit(lane)) {
                let Some(&Some(picked)) = f.shuffle_mask(mask).get(lane as usize) else {
                    return Some(Demands::new());
                };
                wanted = wanted.insert(picked, &ApInt::ones(1));
            }
            f.source_regs(def)
                .zip(0..)
                .map(|(source, half)| (source, wanted.extract(half * count, count)))
                .collect()
        }
        _ => return None,
    };
    demands.retain(|(_, lanes)| !lanes.is_zero());
    Some(demands)
}
