//! Intrinsics that move values between the lanes of a wave.
//!
//! This is a model of the hardware. It has not been compared with a GPU. A DPP *row* is 16 lanes, and a *bank* 4.

use gisel_interp::{Bits, Execution, Meaning, Operation, Stop, Value, Wave};
use gisel_mir::{Function, Inst};

use super::hardware::name_of;

pub(super) fn operation(name: &str) -> Option<Operation> {
    Some(match name.strip_prefix("llvm.amdgcn.")? {
        "readlane" => each_lane(|wave, lane| {
            let source = wave.lane(lane).number(1)? as usize;
            argument(wave, source, 0)
        }),
        "readfirstlane" => each_lane(|wave, _| argument(wave, wave.mask().trailing_zeros() as usize, 0)),
        "writelane" => each_lane(|wave, lane| {
            let is_target = wave.lane(lane).number(1)? as usize % wave.lanes() == lane;
            argument(wave, lane, if is_target { 0 } else { 2 })
        }),
        "ds.swizzle" => each_lane(swizzle),
        "update.dpp" => each_lane(dpp),
        "permlane16" => each_lane(|wave, lane| permute_rows(wave, lane, 0)),
        "permlanex16" => each_lane(|wave, lane| permute_rows(wave, lane, 16)),
        // In a wave of 32, where lane numbers wrap, it does nothing.
        "permlane64" => each_lane(|wave, lane| argument(wave, lane ^ 32, 0)),
        "mbcnt.lo" => each_lane(|wave, lane| count_below(&wave.lane(lane), lane)),
        "mbcnt.hi" => each_lane(|wave, lane| count_below(&wave.lane(lane), lane.saturating_sub(32))),
        "set.inactive" => Operation::wave(set_inactive).starts_whole_wave(),
        "strict.wwm" | "wwm" => each_lane(|wave, lane| argument(wave, lane, 0)).ends_whole_wave(),
        _ => return None,
    })
}

/// A ballot alone does not make a function run as a wave. With one lane, it is an uninterpreted function.
pub(super) fn meaning(function: &Function, inst: Inst) -> Option<Meaning> {
    (name_of(function, inst) == "llvm.amdgcn.ballot").then(|| Meaning::Operation(each_lane(ballot)))
}

fn ballot(wave: &mut Wave, lane: usize) -> Result<Value, Stop> {
    let width = wave.lane(lane).result_type(0).bits();
    if wave.lanes() == 1 {
        let own = argument(wave, lane, 0)?;
        return Ok(wave.lane(lane).uninterpreted("ballot", &[own], false, width));
    }
    let vote = |voter| match wave.is_active(voter) {
        true => Ok(argument(wave, voter, 0)?.zext(1)),
        false => Ok(Bits::zero(1).into()),
    };
    (0..width as usize).map(vote).collect()
}

/// An operation that gives each active lane what `result` says.
fn each_lane(result: fn(&mut Wave, usize) -> Result<Value, Stop>) -> Operation {
    Operation::wave(move |wave| {
        for lane in 0..wave.lanes() {
            if wave.is_active(lane) {
                let value = result(wave, lane)?;
                wave.lane(lane).set(0, value)?;
            }
        }
        Ok(())
    })
}

fn argument(wave: &mut Wave, lane: usize, index: usize) -> Result<Value, Stop> {
    wave.lane(lane).arg(index).cloned()
}

fn zero(wave: &mut Wave) -> Value {
    Bits::zero(wave.lane(0).result_type(0).bits()).into()
}

/// The inactive lanes get the second argument. They did not compute it, so it is read from an active lane.
fn set_inactive(wave: &mut Wave) -> Result<(), Stop> {
    let padding = argument(wave, wave.mask().trailing_zeros() as usize, 1)?;
    for lane in 0..wave.lanes() {
        let value = if wave.is_active(lane) { argument(wave, lane, 0)? } else { padding.clone() };
        wave.lane(lane).set(0, value)?;
    }
    Ok(())
}

/// The second argument, plus the number of set bits among the lowest `bits` of the first.
fn count_below(step: &Execution, bits: usize) -> Result<Value, Stop> {
    let count = (step.number(0)? & ((1 << bits.min(32)) - 1)).count_ones();
    step.apply(gisel_mir::op::G_ADD, step.arg_type(1), &[step.arg(1)?, &Bits::new(32, count.into()).into()])
}

/// The lane of the same quad that a list of four 2-bit numbers names.
fn in_quad(lane: usize, list: usize) -> usize {
    lane & !3 | list >> (2 * (lane & 3)) & 3
}

/// An inactive source gives zero.
fn swizzle(wave: &mut Wave, lane: usize) -> Result<Value, Stop> {
    let pattern = wave.lane(lane).number(1)? as usize & 0xffff;
    let field = |index: usize| pattern >> (5 * index) & 31;
    let source = match pattern {
        0..0x8000 => lane & 32 | (lane & field(0) | field(1)) ^ field(2),
        0x8000..0xc000 => in_quad(lane, pattern),
        _ => return Err(wave.lane(lane).unsupported("in rotate or FFT mode")),
    };
    if wave.is_active(source) { argument(wave, source, 0) } else { Ok(zero(wave)) }
}

/// The arguments are the old value, the source, the pattern, the rows and banks to write, and
/// whether a lane with no active source gets zero in place of the old value.
fn dpp(wave: &mut Wave, lane: usize) -> Result<Value, Stop> {
    let (lanes, step) = (wave.lanes(), wave.lane(lane));
    let (pattern, rows, banks, zero_fill) =
        (step.number(2)?, step.number(3)?, step.number(4)?, step.number(5)?);
    let (row, column, count) = (lane & !15, lane & 15, pattern as usize & 15);
    let source = match pattern {
        0..=0xff => Some(in_quad(lane, pattern as usize)),
        0x101..=0x10f => (column + count < 16).then_some(lane + count),
        0x111..=0x11f => column.checked_sub(count).map(|column| row + column),
        0x121..=0x12f => Some(row + (column + 16 - count) % 16),
        0x130 => Some(lane + 1),
        0x134 => Some((lane + 1) % lanes),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + lanes - 1) % lanes),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row + count),
        0x160..=0x16f => Some(lane ^ count),
        _ => return Err(step.malformed()),
    };
    let is_written = (rows >> (lane / 16)) & (banks >> (column / 4)) & 1 == 1;
    match source.filter(|&source| wave.is_active(source)) {
        Some(source) if is_written => argument(wave, source, 1),
        None if is_written && zero_fill != 0 => Ok(zero(wave)),
        _ => argument(wave, lane, 0),
    }
}

/// Reads from the row whose first lane is this one's, flipped by `flip`. The arguments are the old
/// value, the source, two words of 4-bit lane numbers, whether inactive lanes may be read, and
/// whether a lane with no source gets zero.
fn permute_rows(wave: &mut Wave, lane: usize, flip: usize) -> Result<Value, Stop> {
    let step = wave.lane(lane);
    let column = step.number(2 + lane / 8 % 2)? as usize >> (4 * (lane % 8)) & 15;
    let (reads_inactive, zero_fill) = (step.number(4)? != 0, step.number(5)? != 0);
    let source = (lane & !15 ^ flip) + column;
    match (reads_inactive || wave.is_active(source), zero_fill) {
        (true, _) => argument(wave, source, 1),
        (false, true) => Ok(zero(wave)),
        (false, false) => argument(wave, lane, 0),
    }
}
