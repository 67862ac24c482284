//! Finds the numbers that a function reads: out of its registers, out of memory, and out of what calls return.
//!
//! A register of 32 bits may be two halves, one byte, or the top of a double. Edge values are only
//! of use at the width at which the function computes.

use std::ops::Range;

use gisel_interp::{Program, Unit};
use gisel_mir::op::*;
use gisel_mir::{FloatFormat, Function, Inst, Properties, Reg, Symbol, Type};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::laid_out;
use super::pointers::{self, Reach};
use super::ties::Tie;
use crate::slices;

/// Beyond so many input bits, what a function loads is only noise and edge words.
const MAX_BITS: u32 = 1 << 14;

/// All the input bits of a function in one row: those of the units in order, and then those that instructions take.
#[derive(Default)]
pub(crate) struct Layout {
    pub width: u32,
    /// The bits that each load or opaque instruction gets.
    pub taken: FxHashMap<Inst, Range<u32>>,
    pub(super) fields: Vec<Field>,
    pub(super) ties: Vec<Tie>,
}

/// One number.
pub(super) struct Field {
    pub bits: Vec<u32>,
    pub kind: Kind,
    /// Whether the calling convention passes it unnamed.
    pub is_hidden: bool,
    /// Whether a branch depends on it, and whether an address or the argument of an uninterpreted function does.
    pub steers_branch: bool,
    pub steers_address: bool,
    /// The accesses through it, if it is a pointer.
    pub reaches: Vec<Reach>,
}

impl Field {
    pub fn steers(&self) -> bool {
        self.steers_branch || self.steers_address
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Float(FloatFormat),
    /// A float of 128 bits.
    Quad,
    /// With at least this alignment.
    Pointer(u64),
    /// One of so many lanes of a divisor. A zero in any of them is undefined behaviour.
    Divisor(u32),
    /// The register whose upper half says where flat addresses lead into a segment.
    Aperture,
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

/// Goes through a function from the top, and follows its input bits to their uses.
struct Tracer<'p> {
    program: &'p Program<'p>,
    starts: FxHashMap<Symbol, u32>,
    origins: FxHashMap<Reg, Origins>,
    fields: IndexMap<Vec<u32>, Field, FxBuildHasher>,
    /// The registers that branches depend on, and those that addresses do.
    steering: [FxHashSet<Reg>; 2],
    layout: Layout,
}

impl Layout {
    pub fn new(program: &Program, units: &[Unit]) -> Layout {
        let function = program.function();
        let opaque: FxHashSet<Inst> = program.opaque_instructions().map(|(inst, ..)| inst).collect();
        let mut tracer = Tracer {
            program,
            starts: laid_out(units).map(|(unit, start)| (unit.name, start)).collect(),
            origins: FxHashMap::default(),
            fields: IndexMap::default(),
            steering: steering(function, &opaque),
            layout: Layout { width: units.iter().map(|unit| unit.width).sum(), ..Layout::default() },
        };
        tracer.add_hidden_inputs();
        for inst in function.reverse_post_order().into_iter().flat_map(|block| function.block_insts(block)) {
            let sources: Vec<Origins> =
                function.source_regs(inst).map(|reg| tracer.origins_of(reg)).collect();
            if let Some(moved) = moved(function, inst, &sources) {
                tracer.origins.extend(function.defs(inst).zip(moved));
                continue;
            }
            tracer.add_uses(inst, &sources);
            tracer.add_results(inst, opaque.contains(&inst));
        }
        for (root, reach) in pointers::reaches(function, &|reg| tracer.origins.contains_key(&reg)) {
            let bits: Vec<u32> = tracer.origins_of(root).into_iter().flatten().collect();
            tracer.fields.get_mut(&bits).into_iter().for_each(|field| field.reaches.push(reach));
        }
        Layout { fields: tracer.fields.into_values().collect(), ..tracer.layout }
    }
}

impl Tracer<'_> {
    fn bits_of(&self, units: impl Iterator<Item = Unit>) -> impl Iterator<Item = u32> {
        units.flat_map(|unit| self.starts[&unit.name]..self.starts[&unit.name] + unit.width)
    }

    fn origins_of(&self, reg: Reg) -> Origins {
        let function = self.program.function();
        match self.origins.get(&reg) {
            Some(known) => known.clone(),
            None if function.is_physical(reg) => self.bits_of(self.program.units_of(reg)).map(Some).collect(),
            None => vec![None; function.ty(reg).bits() as usize],
        }
    }

    /// The first use that says more than that it is an integer decides the kind of a field.
    fn field(&mut self, bits: Vec<u32>, kind: Kind) -> &mut Field {
        let new = |bits: &Vec<u32>| Field {
            bits: bits.clone(),
            kind,
            is_hidden: false,
            steers_branch: false,
            steers_address: false,
            reaches: Vec::new(),
        };
        let field = self.fields.entry(bits).or_insert_with_key(new);
        field.kind = if field.kind == Kind::Integer { kind } else { field.kind };
        field
    }

    fn add_hidden_inputs(&mut self) {
        for (units, alignment) in self.program.hidden_inputs().iter().filter(|it| !it.0.is_empty()) {
            let is_aperture =
                self.program.apertures().iter().any(|it| it.input.register == units[0].name.as_str());
            let kind =
                alignment.map_or(if is_aperture { Kind::Aperture } else { Kind::Integer }, Kind::Pointer);
            let field = self.field(self.bits_of(units.iter().copied()).collect(), kind);
            // Its uses are not traced, so it may steer anything.
            (field.is_hidden, field.steers_address) = (true, true);
        }
    }

    fn add_uses(&mut self, inst: Inst, sources: &[Origins]) {
        let function = self.program.function();
        for (index, (reg, source)) in function.source_regs(inst).zip(sources).enumerate() {
            let width = source.len().div_ceil(function.ty(reg).lanes() as usize).max(1);
            let [steers_branch, steers_address] = self.steering.each_ref().map(|regs| regs.contains(&reg));
            let elements =
                source.chunks(width).map(|element| Vec::from_iter(element.iter().flatten().copied()));
            for bits in elements.filter(|bits| !bits.is_empty()) {
                let kind = match kind(self.program, inst, index, reg) {
                    Kind::Float(format) if format.bits() as usize != bits.len() => Kind::Integer,
                    kind => kind,
                };
                let field = self.field(bits, kind);
                field.steers_branch |= steers_branch;
                field.steers_address |= steers_address;
            }
        }
        self.layout.ties.extend(ties_of(function, inst, sources));
    }

    /// Gives new input bits to the results of a load, a call or the like.
    fn add_results(&mut self, inst: Inst, is_opaque: bool) {
        let (function, start) = (self.program.function(), self.layout.width);
        let operands =
            function.operands(inst).iter().enumerate().filter(|&(index, _)| function.is_def(inst, index));
        let is_plain_load =
            !is_opaque && function.intrinsic(inst).is_none() && function.is(inst, Properties::GENERIC);
        let access = function.memory(inst).first();
        for (index, reg) in operands.filter_map(|(_, operand)| operand.as_reg()).enumerate() {
            let (width, next) = (self.origins_of(reg).len() as u32, self.layout.width);
            let taken = match access {
                _ if next + width > MAX_BITS => 0,
                Some(_) if is_plain_load && index > 0 => 0,
                Some(access) if is_plain_load => (8 * access.ty.bytes()).min(width.next_multiple_of(8)),
                _ if is_opaque || access.is_some() => width,
                _ => 0,
            };
            if taken > 0 || function.is_physical(reg) {
                self.origins.insert(reg, (0..width).map(|at| (at < taken).then_some(next + at)).collect());
            }
            self.layout.width += taken;
        }
        self.layout.taken.extend((self.layout.width > start).then_some((inst, start..self.layout.width)));
    }
}

fn steering(function: &Function, opaque: &FxHashSet<Inst>) -> [FxHashSet<Reg>; 2] {
    let branches =
        function.insts().filter(|&inst| function.operands(inst).iter().any(|it| it.as_block().is_some()));
    let conditions = branches
        .filter(|&inst| !matches!(function.opcode(inst), G_PHI | PHI))
        .flat_map(|inst| function.source_regs(inst));
    let addresses = function.insts().flat_map(|inst| {
        let is_access = !function.memory(inst).is_empty();
        let is_call = opaque.contains(&inst)
            && function.num_defs(inst) > 0
            && !function.is(inst, Properties::SIDE_EFFECTS);
        let is_block =
            matches!(function.opcode(inst), G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_BZERO);
        function
            .source_regs(inst)
            .filter(move |&reg| is_call || is_block || is_access && function.ty(reg).is_pointer())
    });
    [slices::above(function, conditions), slices::above(function, addresses)]
}

fn ties_of(function: &Function, inst: Inst, sources: &[Origins]) -> impl Iterator<Item = Tie> {
    let opcode = function.opcode(inst);
    let rounds = matches!(opcode, G_FDIV | G_STRICT_FDIV | G_FSQRT | G_STRICT_FSQRT | G_FPTRUNC);
    let [to, ty] = [0, 1].map(|index| if rounds { function.operand_type(inst, index) } else { Type::NONE });
    (0..ty.lanes() as usize).filter_map(move |lane| {
        let [to, format] = [to.float_format()?, ty.float_format()?];
        let bits =
            |source: &Origins| source.chunks(format.bits() as usize).nth(lane)?.iter().copied().collect();
        Some(Tie { format, to, operands: sources.iter().map(bits).collect::<Option<_>>()? })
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
    let constant = || function.constant(function.source_regs(inst).nth(1)?)?.to_u64()?.try_into().ok();
    Some(match function.opcode(inst) {
        // With a flag, the bits that it drops matter too.
        _ if !function.flags(inst).is_empty() => return None,
        G_FREEZE => vec![resize(first, width)],
        G_LSHR if !ty.is_vector() => {
            vec![resize(first.get(constant()?..).filter(|rest| !rest.is_empty())?, width)]
        }
        G_EXTRACT_VECTOR_ELT => vec![first.chunks(width).nth(constant()?)?.to_vec()],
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
        (G_UDIV | G_SDIV | G_UREM | G_SREM | G_UDIVREM | G_SDIVREM, 1)
        | (G_UDIVFIX | G_SDIVFIX | G_UDIVFIXSAT | G_SDIVFIXSAT, 1) => Kind::Divisor(first.lanes()),
        (G_SITOFP | G_UITOFP, _) => Kind::Integer,
        _ if program.is_float(inst) || function.flags(inst).intersects(gisel_interp::FAST_MATH) => {
            let wide = if function.ty(reg).element_bits() == 128 { Kind::Quad } else { Kind::Integer };
            function.ty(reg).float_format().map_or(wide, Kind::Float)
        }
        _ => Kind::Integer,
    }
}
