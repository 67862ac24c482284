//! Finding the constant behind a register, and constant folding of instructions as they are requested.

use std::cmp::{max_by, min_by};

use gisel_mir::op::*;
use gisel_mir::{
    ApInt, Dst, Flags, Float, FloatFormat, Function, Inst, Opcode, Operand, Reg, Type, WideFormat,
};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use smallvec::{SmallVec, smallvec};

use super::Rewriter;
use crate::{changes, condition_extension, quirks};

type Lanes = SmallVec<[ApInt; 2]>;

/// Whether `opcode` on constants can give a constant.
pub(super) fn folds(opcode: Opcode) -> bool {
    integer_operation(opcode).is_some()
        || matches!(opcode, G_ICMP | G_SEXT_INREG | G_CTLZ | G_CTTZ | G_SITOFP | G_UITOFP | G_FCOPYSIGN)
        || matches!(opcode, G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM)
        || matches!(opcode, G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM)
}

impl Rewriter<'_> {
    /// The value of `reg`, if it is a `G_CONSTANT` seen through copies and exact casts.
    pub fn traced_constant(&self, mut reg: Reg) -> Option<ApInt> {
        let mut casts: SmallVec<[_; 4]> = SmallVec::new();
        let constant = loop {
            let def = self.def(reg).filter(|_| self.ty(reg).is_valid())?;
            match self.opcode(def) {
                cast @ (COPY | G_TRUNC | G_ZEXT | G_SEXT | G_INTTOPTR) => {
                    casts.push((cast, self.ty(reg).bits()))
                }
                _ => break self.function.constant(reg)?,
            }
            reg = self.source_regs(def).next()?;
        };
        let apply =
            |value: ApInt, &(cast, bits)| if cast == G_SEXT { value.sext(bits) } else { value.zext(bits) };
        Some(casts.iter().rev().fold(constant, apply))
    }

    /// Builds the constant that the requested instruction would compute, if its sources are constants.
    #[inline]
    pub(super) fn fold(&mut self, opcode: Opcode, result: Dst, sources: &[Operand]) -> Option<Inst> {
        let is_constant = |reg| {
            self.def(reg).is_some_and(|def| {
                matches!(self.opcode(def), G_CONSTANT | G_FCONSTANT | G_BUILD_VECTOR | G_BITCAST)
            })
        };
        let (&[Operand::Reg(first), ..] | &[_, Operand::Reg(first), ..]) = sources else { return None };
        if is_constant(first) { self.fold_constants(opcode, result, sources) } else { None }
    }

    #[inline(never)]
    fn fold_constants(&mut self, opcode: Opcode, result: Dst, sources: &[Operand]) -> Option<Inst> {
        let ty = result.ty(self);
        let by_lane = ty.is_vector() && self.is_switched_on(quirks::FOLDS_CONVERSIONS_BY_LANE);
        if let Some(value) =
            fold_float(self.function, opcode, if by_lane { ty.element() } else { ty }, sources)
        {
            return Some(self.splat_of(G_FCONSTANT, result, value));
        }
        if opcode == G_PTR_ADD && !self.table.dialect().is_integral(ty.address_space()) {
            return None;
        }
        let sources = self.behind_folded_bitcasts(sources);
        let mut lanes = fold_integer(self, opcode, ty.element_bits(), &sources)?;
        if opcode == G_ICMP && condition_extension(self.table, ty) == G_SEXT {
            lanes.iter_mut().for_each(|truth| *truth = truth.zext(1).sext(truth.width()));
        }
        if !ty.is_vector() {
            let value = self.function.make_int(lanes.first()?);
            return Some(self.splat_of(G_CONSTANT, result, value));
        }
        let lanes: Vec<Operand> =
            lanes.iter().map(|lane| self.constant_of(ty.element(), lane).into()).collect();
        Some(self.emit(G_BUILD_VECTOR, &[result], &lanes, Flags::empty()))
    }

    /// The two sources of an operation, each without a bitcast between vectors of one length.
    fn behind_folded_bitcasts(&mut self, sources: &[Operand]) -> SmallVec<[Operand; 4]> {
        let behind = |rw: &mut Self, source: Operand| {
            let cast = rw.def_with(source.as_reg()?, G_BITCAST)?;
            let (to, from) = (rw.operand_type(cast, 0), rw.operand_type(cast, 1));
            let keeps_lanes = sources.len() == 2 && to.is_vector() && to.lanes() == from.lanes();
            (keeps_lanes && rw.is_switched_on(changes::FOLDS_THROUGH_BITCASTS))
                .then(|| rw.reg(cast, 1).into())
        };
        sources.iter().map(|&source| behind(self, source).unwrap_or(source)).collect()
    }
}

fn fold_integer(function: &Function, opcode: Opcode, width: u32, sources: &[Operand]) -> Option<Lanes> {
    let integer = |reg| function.constant(reg);
    let any_bits = |reg| integer(reg).or_else(|| function.float_bits(function.float_constant(reg)?.into()));
    match (opcode, sources) {
        (G_ICMP, &[Operand::Predicate(predicate), Operand::Reg(left), Operand::Reg(right)]) => {
            let (left, right) = (lanes(function, left, integer)?, lanes(function, right, integer)?);
            let order = if predicate.is_signed() { ApInt::scmp } else { ApInt::ucmp };
            let truth = |(a, b)| ApInt::new(width, predicate.holds(Some(order(a, b))).into());
            Some(left.iter().zip(&right).map(truth).collect())
        }
        (G_SEXT_INREG, &[Operand::Reg(source), Operand::Imm(bits)]) => {
            Some(smallvec![integer(source)?.zext(bits as u32).sext(width)])
        }
        (G_CTLZ | G_CTTZ, &[Operand::Reg(source)]) => {
            let count = if opcode == G_CTLZ { ApInt::leading_zeros } else { ApInt::trailing_zeros };
            let lanes = lanes(function, source, integer)?;
            Some(lanes.iter().map(|lane| ApInt::new(width, count(lane).into())).collect())
        }
        (_, &[Operand::Reg(left), Operand::Reg(right)]) => {
            let operation = integer_operation(opcode)?;
            let (left, right) = (lanes(function, left, any_bits)?, lanes(function, right, any_bits)?);
            left.iter().zip(&right).map(|(a, b)| operation(a, b)).collect()
        }
        _ => None,
    }
}

fn lanes(function: &Function, reg: Reg, scalar: impl Fn(Reg) -> Option<ApInt>) -> Option<Lanes> {
    match function.def_with(reg, G_BUILD_VECTOR) {
        Some(vector) => function.source_regs(vector).map(scalar).collect(),
        None => Some(smallvec![scalar(reg)?]),
    }
}

fn integer_operation(opcode: Opcode) -> Option<fn(&ApInt, &ApInt) -> Option<ApInt>> {
    Some(match opcode {
        G_ADD => |a, b| Some(a + b),
        G_PTR_ADD => |a, b| Some(a + &b.sext(a.width())),
        G_SUB => |a, b| Some(a - b),
        G_MUL => |a, b| Some(a * b),
        G_AND => |a, b| Some(a & b),
        G_OR => |a, b| Some(a | b),
        G_XOR => |a, b| Some(a ^ b),
        G_SHL => |a, b| Some(a.shl(b.at_most(a.width()))),
        G_LSHR => |a, b| Some(a.lshr(b.at_most(a.width()))),
        G_ASHR => |a, b| Some(a.ashr(b.at_most(a.width()))),
        G_UDIV => |a, b| Some(a.udivrem(b)?.0),
        G_UREM => |a, b| Some(a.udivrem(b)?.1),
        G_SDIV => |a, b| Some(a.sdivrem(b)?.0),
        G_SREM => |a, b| Some(a.sdivrem(b)?.1),
        G_UMIN => |a, b| Some(min_by(a, b, |a, b| a.ucmp(b)).clone()),
        G_UMAX => |a, b| Some(max_by(a, b, |a, b| a.ucmp(b)).clone()),
        G_SMIN => |a, b| Some(min_by(a, b, |a, b| a.scmp(b)).clone()),
        G_SMAX => |a, b| Some(max_by(a, b, |a, b| a.scmp(b)).clone()),
        _ => return None,
    })
}

enum FloatSources {
    /// Two encodings, and whether the second has its sign bit. It may be of another format.
    Floats(u128, u128, bool),
    Integer(ApInt),
}

fn fold_float(function: &mut Function, opcode: Opcode, ty: Type, sources: &[Operand]) -> Option<Operand> {
    let (format, sources) = match (opcode, sources) {
        (G_SITOFP | G_UITOFP, &[Operand::Reg(source)]) => {
            let integer = FloatSources::Integer(function.constant(source)?);
            if ty.bits() == 128 {
                return Some(function.make_wide_float(WideFormat::Quad, compute::<Quad>(opcode, integer)?));
            }
            (FloatFormat::of_size(ty.bits()).or(FloatFormat::of_size(ty.element_bits()))?, integer)
        }
        (_, &[Operand::Reg(left), Operand::Reg(right)]) => {
            let constant = |reg| function.sources(function.def_with(reg, G_FCONSTANT)?).first().copied();
            let (left, right) = (constant(left)?, function.float_bits(constant(right)?)?);
            let sources = FloatSources::Floats(
                function.float_bits(left)?.low_u128(),
                right.low_u128(),
                right.is_negative(),
            );
            match left {
                Operand::Float(value) => (value.format(), sources),
                Operand::WideFloat(WideFormat::Quad, _) => {
                    return Some(
                        function.make_wide_float(WideFormat::Quad, compute::<Quad>(opcode, sources)?),
                    );
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let bits = match format {
        FloatFormat::Half => compute::<Half>(opcode, sources),
        FloatFormat::BFloat => compute::<BFloat>(opcode, sources),
        FloatFormat::Single => compute::<Single>(opcode, sources),
        _ => compute::<Double>(opcode, sources),
    };
    Some(Float::from_bits(format, bits? as u64).into())
}

fn compute<F: rustc_apfloat::Float>(opcode: Opcode, sources: FloatSources) -> Option<u128> {
    let result = match sources {
        FloatSources::Integer(value) => {
            let negative = opcode == G_SITOFP && value.is_negative();
            let magnitude = if negative { value.abs() } else { value };
            // Bits beyond 128 only matter to rounding, as one sticky bit.
            let excess = (magnitude.width() - magnitude.leading_zeros()).saturating_sub(128);
            let top = magnitude.lshr(excess).low_u128() | u128::from(magnitude.trailing_zeros() < excess);
            let rounded = F::from_u128(top).value.scalbn(excess as i32);
            if negative { -rounded } else { rounded }
        }
        FloatSources::Floats(left, right, is_negative) => {
            let (a, b) = (F::from_bits(left), F::from_bits(right));
            match opcode {
                G_FADD => (a + b).value,
                G_FSUB => (a - b).value,
                G_FMUL => (a * b).value,
                G_FDIV => (a / b).value,
                G_FREM => a.c_fmod(b).value,
                G_FCOPYSIGN if a.is_negative() == is_negative => a,
                G_FCOPYSIGN => -a,
                G_FMINNUM | G_FMAXNUM if a.is_signaling() || b.is_signaling() => return None,
                G_FMINNUM | G_FMAXNUM if a.is_nan() => b,
                G_FMINNUM | G_FMAXNUM if b.is_nan() => a,
                G_FMINNUM | G_FMINIMUM => a.minimum(b),
                G_FMAXNUM | G_FMAXIMUM => a.maximum(b),
                _ => return None,
            }
        }
    };
    Some(result.to_bits())
}
