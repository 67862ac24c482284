//! `G_SHUFFLE_VECTOR`.

use gisel_mir::op::*;
use gisel_mir::{Dst, Flags, Inst, Operand, Reg, Type};
use gisel_rules::Action;
use rustc_hash::FxHashMap;

use crate::actions::{TypeChange, require_same_lanes};
use crate::{Outcome, Regs, Rewriter, Unable, require};

/// For each lane of the result, a lane of the two sources laid end to end, or `None` for any value.
type Mask = Vec<Option<u32>>;

struct Shuffle {
    result: Reg,
    sources: [Reg; 2],
    mask: Mask,
}

impl Shuffle {
    fn of(rw: &Rewriter<'_>, inst: Inst) -> Outcome<Shuffle> {
        match *rw.operands(inst) {
            [Operand::Reg(result), Operand::Reg(left), Operand::Reg(right), Operand::ShuffleMask(mask)] => {
                Ok(Shuffle { result, sources: [left, right], mask: rw.shuffle_mask(mask).to_vec() })
            }
            _ => Err(Unable::because("the recipe is for G_SHUFFLE_VECTOR")),
        }
    }
}

pub(super) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    let TypeChange { inst, action, index, to, .. } = change;
    let shuffle = Shuffle::of(rw, inst)?;
    let (ty, source) = (rw.ty(shuffle.result), rw.ty(shuffle.sources[0]));
    require(ty.is_vector() && source.is_vector(), "the shuffle has a scalar operand")?;
    let require_one_length = || require(ty.matches(source), "the sources are not as long as the result");
    match (action, index) {
        (Action::WidenScalar, _) => {
            require_one_length()?;
            require_same_lanes(change)?;
            rw.compute_in(inst, to, &[1, 2], G_ANYEXT);
            return Ok(());
        }
        (Action::MoreElements, _) if ty.lanes() < source.lanes() => {
            let long = build(rw, source, shuffle.sources, &shuffle.mask);
            rw.drop_lanes(shuffle.result, long);
        }
        (Action::MoreElements, _) if ty.lanes() > source.lanes() => lengthen_sources(rw, &shuffle)?,
        (Action::MoreElements, 0) => {
            let mask = with_longer_sources(&shuffle.mask, source, to);
            let mask = mask_operand(rw, &mask, to);
            rw.edit(inst, |rw| {
                rw.pad_source(inst, 1, to);
                rw.pad_source(inst, 2, to);
                rw.pad_result(inst, 0, to);
                rw.set_operand(inst, 3, mask);
            });
            return Ok(());
        }
        (Action::FewerElements, 0) => {
            require_one_length()?;
            require(ty.lanes().is_power_of_two(), "the number of lanes is not a power of two")?;
            halve(rw, &shuffle)?;
        }
        (Action::Bitcast, 0) => {
            require_same_lanes(change)?;
            let sources = shuffle.sources.map(|vector| rw.cast(source.with_element(to.element()), vector));
            let shuffled = build(rw, to, sources, &shuffle.mask);
            rw.cast(shuffle.result, shuffled);
        }
        _ => return Err(Unable::NO_RECIPE),
    }
    rw.erase(inst);
    Ok(())
}

/// Extracts each lane that the mask names, once, and builds the result from them.
pub(super) fn lower(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let Shuffle { result, sources, mask } = Shuffle::of(rw, inst)?;
    let index_type = rw.lane_index_type()?;
    let mut extracted = FxHashMap::default();
    let lane = |choice| *extracted.entry(choice).or_insert_with(|| pick(rw, &sources, choice, index_type));
    let lanes: Regs = mask.into_iter().map(lane).collect();
    rw.op(G_BUILD_VECTOR, result, &lanes);
    Ok(())
}

/// Puts a scalar in the first lane of a vector, and shuffles it into all.
pub(super) fn splat(rw: &mut Rewriter<'_>, results: &[Dst], arguments: &[Operand]) -> Outcome<Regs> {
    let (&[result], &[Operand::Reg(lane)]) = (results, arguments) else {
        return Err(Unable::because("splat_by_shuffle takes one register and gives one"));
    };
    let ty = result.ty(rw);
    require(ty.is_vector() && ty.element().matches(rw.ty(lane)), "the result is no vector of this element")?;
    let undefined = rw.undef(ty);
    let zero = rw.constant(Type::I64, 0);
    let first = rw.op(G_INSERT_VECTOR_ELT, ty, &[undefined, lane, zero]);
    Ok(Regs::from_slice(&[build(rw, result, [first, undefined], &vec![Some(0); ty.lanes() as usize])]))
}

/// The lane `choice` of `vectors` laid end to end.
fn pick(rw: &mut Rewriter<'_>, vectors: &[Reg], choice: Option<u32>, index_type: Type) -> Reg {
    let ty = rw.ty(vectors[0]);
    let Some(lane) = choice else { return rw.undef(ty.element()) };
    let index = rw.constant(index_type, lane % ty.lanes());
    rw.op(G_EXTRACT_VECTOR_ELT, ty.element(), &[vectors[(lane / ty.lanes()) as usize], index])
}

/// `mask`, with undefined lanes up to the length of `result`.
fn mask_operand(rw: &mut Rewriter<'_>, mask: &[Option<u32>], result: Type) -> Operand {
    let mut mask = mask.to_vec();
    mask.resize(result.lanes() as usize, None);
    rw.function_mut().make_shuffle_mask(&mask)
}

fn build(rw: &mut Rewriter<'_>, result: impl Into<Dst>, sources: [Reg; 2], mask: &[Option<u32>]) -> Reg {
    let result = result.into();
    let mask = mask_operand(rw, mask, result.ty(rw));
    rw.value(G_SHUFFLE_VECTOR, result, &[sources[0].into(), sources[1].into(), mask], Flags::empty())
}

/// The mask that picks the same lanes once both sources have grown from `short` to `long`.
fn with_longer_sources(mask: &[Option<u32>], short: Type, long: Type) -> Mask {
    let moved = |lane| lane / short.lanes() * long.lanes() + lane % short.lanes();
    mask.iter().map(|choice| choice.map(moved)).collect()
}

/// Pads the sources with undefined vectors until they are at least as long as the result.
fn lengthen_sources(rw: &mut Rewriter<'_>, Shuffle { result, sources, mask }: &Shuffle) -> Outcome {
    let (ty, short, index_type) = (rw.ty(*result), rw.ty(sources[0]), rw.lane_index_type()?);
    let count = ty.lanes().div_ceil(short.lanes());
    let (long, padding) = (ty.with_lanes(count * short.lanes()), rw.undef(short));
    let sources = sources.map(|source| {
        let mut parts = Regs::from_slice(&[source]);
        parts.resize(count as usize, padding);
        rw.merge(long, &parts)
    });
    let mask = with_longer_sources(mask, short, long);
    if long.matches(ty) {
        build(rw, *result, sources, &mask);
    } else {
        let shuffled = build(rw, long, sources, &mask);
        let lanes: Regs = (0..ty.lanes()).map(|lane| pick(rw, &[shuffled], Some(lane), index_type)).collect();
        rw.merge(*result, &lanes);
    }
    Ok(())
}

/// Makes each half of the result from the four halves of the sources, whatever type the rule names.
fn halve(rw: &mut Rewriter<'_>, Shuffle { result, sources, mask }: &Shuffle) -> Outcome {
    let (half, index_type) = (rw.ty(*result).with_lanes(mask.len() as u32 / 2), rw.lane_index_type()?);
    let inputs: Regs = sources.iter().flat_map(|&source| rw.split_evenly(source, half)).collect();
    let input_of = |lane: u32| inputs[(lane / half.lanes()) as usize];
    let mut halves = Regs::new();
    for mask in mask.chunks(half.lanes() as usize) {
        let mut used = Regs::new();
        for input in mask.iter().flatten().map(|&lane| input_of(lane)) {
            if !used.contains(&input) {
                used.push(input);
            }
        }
        halves.push(match used[..] {
            [] => rw.undef(half),
            [only] if !half.is_vector() => rw.copy(half, only),
            [first] | [first, _] => {
                let second = used.get(1).copied().unwrap_or_else(|| rw.undef(half));
                let moved = |lane| u32::from(input_of(lane) != first) * half.lanes() + lane % half.lanes();
                let mask: Mask = mask.iter().map(|choice| choice.map(moved)).collect();
                build(rw, half, [first, second], &mask)
            }
            _ => {
                let lanes: Regs = mask.iter().map(|&choice| pick(rw, &inputs, choice, index_type)).collect();
                rw.merge(half, &lanes)
            }
        });
    }
    rw.merge(*result, &halves);
    Ok(())
}
