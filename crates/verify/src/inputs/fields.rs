//! Finds the numbers that a function reads out of its input registers.
//!
//! A register of 32 bits may be two halves, one byte, or the top of a double. Edge values are only
//! of use at the width at which the function computes.

use gisel_interp::{Program, Unit};
use gisel_mir::op::*;
use gisel_mir::{FloatFormat, Function, Inst, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::laid_out;
use super::ties::Tie;

/// One number. Input bits are counted through all units, in order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub bits: Vec<u32>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Integer,
    Float(FloatFormat),
    /// With at least this alignment.
    Pointer(u64),
    /// A shift amount or an index, whose most useful values are below this.
    Below(u32),
    /// The function asserts that it is the extension of so many bits.
    Extended {
        bits: u32,
        signed: bool,
    },
}

/// For each bit of a register, the input bit that it is a copy of.
type Origins = Vec<Option<u32>>;

pub(super) fn fields(program: &Program, units: &[Unit]) -> (Vec<Field>, Vec<Tie>) {
    let function = program.function();
    let starts: FxHashMap<_, u32> = laid_out(units).map(|(unit, start)| (unit.name, start)).collect();
    let bits_of = |unit: Unit| starts[&unit.name]..starts[&unit.name] + unit.width;
    let mut origins: FxHashMap<Reg, Origins> = FxHashMap::default();
    let (mut fields, mut ties, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for (units, alignment) in program.hidden_inputs() {
        let bits: Vec<u32> = units.iter().copied().flat_map(bits_of).collect();
        if !bits.is_empty() && seen.insert(bits.clone()) {
            fields.push(Field { bits, kind: alignment.map_or(Kind::Integer, Kind::Pointer) });
        }
    }
    for inst in function.reverse_post_order().into_iter().flat_map(|block| function.block_insts(block)) {
        let origins_of = |reg: Reg| match origins.get(&reg) {
            Some(known) => known.clone(),
            None if function.is_physical(reg) => program.units_of(reg).flat_map(bits_of).map(Some).collect(),
            None => vec![None; function.ty(reg).bits() as usize],
        };
        let sources: Vec<Origins> = function.source_regs(inst).map(origins_of).collect();
        if let Some(moved) = moved(function, inst, &sources) {
            origins.extend(function.defs(inst).zip(moved));
            continue;
        }
        for (index, (reg, source)) in function.source_regs(inst).zip(&sources).enumerate() {
            let width = source.len().div_ceil(function.ty(reg).lanes() as usize).max(1);
            for element in source.chunks(width) {
                let bits: Vec<u32> = element.iter().flatten().copied().collect();
                if !bits.is_empty() && seen.insert(bits.clone()) {
                    let kind = match kind(program, inst, index, reg) {
                        Kind::Float(format) if format.bits() as usize != bits.len() => Kind::Integer,
                        kind => kind,
                    };
                    fields.push(Field { bits, kind });
                }
            }
        }
        ties.extend(ties_of(function, inst, &sources));
        let overwritten = function.defs(inst).filter(|&reg| function.is_physical(reg));
        origins.extend(overwritten.map(|reg| (reg, Vec::new())));
    }
    (fields, ties)
}

fn ties_of(function: &Function, inst: Inst, sources: &[Origins]) -> impl Iterator<Item = Tie> {
    let rounds = matches!(function.opcode(inst), G_FDIV | G_STRICT_FDIV | G_FSQRT | G_STRICT_FSQRT);
    let ty = if rounds { function.operand_type(inst, 0) } else { gisel_mir::Type::NONE };
    (0..ty.lanes() as usize).filter_map(move |lane| {
        let format = ty.float_format()?;
        let bits =
            |source: &Origins| source.chunks(format.bits() as usize).nth(lane)?.iter().copied().collect();
        Some(Tie { format, operands: sources.iter().map(bits).collect::<Option<_>>()? })
    })
}

/// The origins of each result, if `inst` only moves bits into virtual registers.
fn moved(function: &Function, inst: Inst, sources: &[Origins]) -> Option<Vec<Origins>> {
    let ty = function.ty(function.defs(inst).next()?);
    let width = ty.is_valid().then_some(ty.bits() as usize)?;
    let resize = |bits: &[Option<u32>], width: usize| -> Origins {
        bits.iter().copied().chain(std::iter::repeat(None)).take(width).collect()
    };
    let first = sources.first().filter(|first| !first.is_empty())?;
    Some(match function.opcode(inst) {
        COPY | G_BITCAST | G_MERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR => {
            vec![resize(&sources.concat(), width)]
        }
        G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT | G_INTTOPTR | G_PTRTOINT => {
            let elements = first.chunks(first.len().div_ceil(ty.lanes() as usize));
            vec![elements.flat_map(|element| resize(element, ty.element_bits() as usize)).collect()]
        }
        G_UNMERGE_VALUES => first.chunks(width).map(<[_]>::to_vec).collect(),
        G_EXTRACT => vec![resize(first.get(function.sources(inst).get(1)?.as_imm()? as usize..)?, width)],
        _ => return None,
    })
}

/// `reg` is source register number `index` of `inst`.
fn kind(program: &Program, inst: Inst, index: usize, reg: Reg) -> Kind {
    let function = program.function();
    let first = function.source_regs(inst).next().map(|reg| function.ty(reg)).unwrap_or_default();
    match (function.opcode(inst), index) {
        _ if function.ty(reg).has_pointers() => Kind::Pointer(1),
        (G_SHL | G_LSHR | G_ASHR | G_USHLSAT | G_SSHLSAT | G_ROTL | G_ROTR | G_UBFX | G_SBFX, 1..)
        | (G_FSHL | G_FSHR, 2) => Kind::Below(first.element_bits()),
        (G_EXTRACT_VECTOR_ELT, 1) | (G_INSERT_VECTOR_ELT, 2) => Kind::Below(first.lanes()),
        (G_FLDEXP | G_STRICT_FLDEXP | G_FPOWI, 1) => Kind::Below(64),
        (opcode @ (G_ASSERT_ZEXT | G_ASSERT_SEXT), _) => {
            Kind::Extended { bits: function.imm(inst, 2).max(1) as u32, signed: opcode == G_ASSERT_SEXT }
        }
        (G_SITOFP | G_UITOFP, _) => Kind::Integer,
        _ if program.is_float(inst) || function.flags(inst).intersects(gisel_interp::FAST_MATH) => {
            function.ty(reg).float_format().map_or(Kind::Integer, Kind::Float)
        }
        _ => Kind::Integer,
    }
}
