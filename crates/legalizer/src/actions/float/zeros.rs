//! Whether a float can be a zero. The answers are llc's, which knows less than it could.

use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Operand, Reg};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::Rewriter;

/// How many instructions up the search looks.
const MAX_DEPTH: usize = 6;

/// One lane of a register. A scalar has only lane 0.
type Lane = (Reg, u32);

/// `neverFloatZero(%x)`: whether every lane of `%x` has the magnitude of a constant other than zero.
pub(super) fn is_never_zero(rw: &mut Rewriter<'_>, reg: Reg) -> bool {
    let mut open: IndexSet<Lane, FxBuildHasher> = all_lanes(rw, reg).into_iter().collect();
    for _ in 0..=MAX_DEPTH {
        for (reg, lane) in std::mem::take(&mut open) {
            if rw.float_constant(reg).is_some_and(|value| value.to_f64() != 0.0) {
                continue;
            }
            match rw.def(reg).and_then(|def| origins(rw, def, lane)) {
                Some(origins) => open.extend(origins),
                None => return false,
            }
        }
    }
    open.is_empty()
}

/// The lanes that `lane` of the result may take its magnitude from.
fn origins(function: &Function, def: Inst, lane: u32) -> Option<Vec<Lane>> {
    let sources: Vec<Reg> = function.source_regs(def).collect();
    let index = |reg, vector| {
        let index = u32::try_from(function.constant(reg)?.to_u64()?).ok()?;
        (index < function.ty(vector).lanes()).then_some(index)
    };
    Some(match (function.opcode(def), &sources[..]) {
        (COPY | G_FNEG | G_FABS | G_FCOPYSIGN | G_FCANONICALIZE, &[x, ..]) => vec![(x, lane)],
        (G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE, &[x, y])
        | (G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM | G_FMAXIMUMNUM, &[x, y])
        | (G_SELECT, &[_, x, y]) => vec![(x, lane), (y, lane)],
        // llc judges a vector of constants as a whole.
        (G_BUILD_VECTOR, lanes) if lanes.iter().all(|&lane| function.float_constant(lane).is_some()) => {
            lanes.iter().map(|&lane| (lane, 0)).collect()
        }
        (G_BUILD_VECTOR, lanes) => vec![(*lanes.get(lane as usize)?, 0)],
        (G_EXTRACT_VECTOR_ELT, &[vector, at]) => {
            index(at, vector).map_or_else(|| all_lanes(function, vector), |at| vec![(vector, at)])
        }
        (G_INSERT_VECTOR_ELT, &[vector, value, at]) => match index(at, vector) {
            Some(at) if at == lane => vec![(value, 0)],
            Some(_) => vec![(vector, lane)],
            None => vec![(value, 0), (vector, lane)],
        },
        (G_SHUFFLE_VECTOR, &[first, second]) => {
            let &Operand::ShuffleMask(mask) = function.sources(def).last()? else { return None };
            let picked = (*function.shuffle_mask(mask).get(lane as usize)?)?;
            vec![picked.checked_sub(function.ty(first).lanes()).map_or((first, picked), |at| (second, at))]
        }
        _ => return None,
    })
}

fn all_lanes(function: &Function, reg: Reg) -> Vec<Lane> {
    (0..function.ty(reg).lanes()).map(|lane| (reg, lane)).collect()
}
