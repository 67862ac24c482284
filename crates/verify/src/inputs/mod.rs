//! Chooses the inputs on which two functions are compared.

mod columns;
mod fields;
mod numbers;
mod ties;

pub(crate) use columns::{ColumnSampler, Placement};
use fastrand::Rng;
use fields::{Field, Kind};
use gisel_interp::{Approximation, Bits, Encoding, Inputs, Unit};
use gisel_mir::{ApInt, FloatFormat, Function, Operand, op};
use ties::Tie;

use crate::{Case, Checker};

/// Up to this many input bits, every value is tried.
const EXHAUSTIVE_BITS: usize = 16;

/// A seeded stream of cases.
pub(crate) struct Sampler {
    rng: Rng,
    pub units: Vec<Unit>,
    fields: Vec<Field>,
    ties: Vec<Tie>,
    /// The input bits that the original reads; `None` if it reads more than the registers of one lane.
    pub read: Option<Vec<u32>>,
    /// Whether the cases count through the values of those.
    enumerates: bool,
    approximations: &'static [Approximation],
    /// The constants of both functions. Their behaviour is likely to change near these.
    constants: Vec<Bits>,
    alignment: u64,
    /// The number of lanes, if a wave runs.
    lanes: Option<usize>,
}

impl Sampler {
    /// Every value is tried only if there are no more than `max_values`.
    pub fn new(checker: &Checker, seed: u64, max_values: u64) -> Sampler {
        let Checker { original, candidate, implicit, .. } = checker;
        let mut units: Vec<Unit> = original.units().collect();
        units.extend(candidate.units().filter(|unit| {
            !implicit.contains(unit) && original.units().all(|known| known.name != unit.name)
        }));
        let (fields, ties) = fields::fields(original, &units);
        let mut read: Vec<u32> = fields.iter().flat_map(|field| field.bits.iter().copied()).collect();
        read.sort_unstable();
        read.dedup();
        let function = original.function();
        let accesses = || function.insts().flat_map(|inst| function.memory(inst));
        let is_wave = original.is_cross_lane() || candidate.is_cross_lane();
        let is_closed =
            !is_wave && accesses().next().is_none() && original.opaque_instructions().next().is_none();
        Sampler {
            rng: Rng::with_seed(seed),
            units,
            fields,
            ties,
            enumerates: is_closed && read.len() <= EXHAUSTIVE_BITS && 1 << read.len() <= max_values,
            read: is_closed.then_some(read),
            approximations: checker.approximations(),
            constants: constants(function).chain(constants(candidate.function())).collect(),
            alignment: accesses().map(|access| access.base_align).max().unwrap_or(1),
            lanes: is_wave.then(|| original.wave_lanes()),
        }
    }

    /// After how many cases every value has been tried, if that ever happens.
    pub fn exhaustive_count(&self) -> Option<u64> {
        self.read.as_ref().filter(|_| self.enumerates).map(|bits| 1 << bits.len())
    }

    pub fn case(&mut self, index: u64) -> Case {
        self.case_with(index, self.enumerates.then_some(index))
    }

    /// A case in which the bits that the original reads are those of `value`.
    pub fn case_of_value(&mut self, value: u64) -> Case {
        self.case_with(value, Some(value))
    }

    /// The floats that the original reads in the first lane of `case`.
    pub fn floats_of(&self, case: &Case) -> Vec<(FloatFormat, f64)> {
        let words = self.words_of(case);
        let bits = |field: &Field| {
            field.bits.iter().rfold(0, |all, &at| all << 1 | words[at as usize / 64] >> (at % 64) & 1)
        };
        let float = |field: &Field| {
            if let Kind::Float(it) = field.kind { Some((it, it.decode(bits(field)))) } else { None }
        };
        self.fields.iter().filter_map(float).collect()
    }

    /// `case`, with the first value in the first half of those floats and the second in the rest.
    pub fn with_floats(&self, case: &Case, values: [f64; 2]) -> Case {
        let (mut words, mut case) = (self.words_of(case), case.clone());
        for (index, field) in self.fields.iter().enumerate() {
            if let Kind::Float(format) = field.kind {
                let value = values[usize::from(2 * index >= self.fields.len())];
                write_bits(&mut words, &field.bits, &Bits::new(format.bits(), format.encode(value)));
            }
        }
        for (unit, start) in laid_out(&self.units) {
            case.inputs.registers.insert(unit.name, vec![read_bits(&words, start, unit.width)]);
        }
        case
    }

    fn words_of(&self, case: &Case) -> Vec<u64> {
        let read = |unit: &Unit| gisel_interp::Environment::register(&case.inputs, *unit, 0);
        let all = Bits::from_iter(self.units.iter().map(read));
        let all = all.zext(all.width().next_multiple_of(64));
        (0..all.width()).step_by(64).filter_map(|at| all.extract(at, 64).to_u64()).collect()
    }

    fn case_with(&mut self, index: u64, value: Option<u64>) -> Case {
        let mut inputs = Inputs::default();
        for _ in 0..self.lanes.unwrap_or(1) {
            let words = self.draw_lane(index, value);
            for (unit, start) in laid_out(&self.units) {
                let lanes = inputs.registers.entry(unit.name).or_default();
                if lanes.is_empty() || !unit.uniform {
                    lanes.push(read_bits(&words, start, unit.width));
                }
            }
        }
        inputs.memory_seed = Some(self.rng.u64(..));
        inputs.opaque_seed = Some(self.rng.u32(..).into());
        let approximation = self.approximations[self.rng.usize(..self.approximations.len())];
        inputs.undef_bits = match self.rng.u32(..8) {
            0 => Vec::new(),
            1 => vec![ApInt::ones(64)],
            _ => (0..3).map(|_| ApInt::new(64, self.rng.u64(..).into())).collect(),
        };
        let mask = self.lanes.map(|lanes| self.mask(index, lanes as u32));
        Case { inputs, mask, approximation, ..Case::default() }
    }

    fn mask(&mut self, index: u64, lanes: u32) -> u64 {
        let (one, noise) = (1 << self.rng.u32(..lanes), self.rng.u64(..));
        let all = u64::MAX >> (64 - lanes);
        all & match index % 6 {
            0 => u64::MAX,
            1 => one,
            2 => 0x5555_5555_5555_5555 << (noise & 1),
            3 => noise | one,
            4 => noise & self.rng.u64(..) & self.rng.u64(..) | one,
            _ => (u64::MAX >> (noise % 64)).rotate_left(one.trailing_zeros()),
        }
    }

    /// All the input bits of one lane: noise, with the fields laid over it.
    fn draw_lane(&mut self, index: u64, value: Option<u64>) -> Vec<u64> {
        let width: u32 = self.units.iter().map(|unit| unit.width).sum();
        let mut words: Vec<u64> = (0..width.div_ceil(64)).map(|_| self.rng.u64(..)).collect();
        if let Some((bits, value)) = self.read.as_ref().zip(value) {
            write_bits(&mut words, bits, &Bits::new(bits.len() as u32, value));
            return words;
        }
        for (value, field) in self.draw_fields(index).iter().zip(&self.fields) {
            write_bits(&mut words, &field.bits, value);
        }
        for tie in self.ties.iter().filter(|_| index % 3 == 2) {
            for (bits, operand) in tie.operands.iter().zip(tie.draw(&mut self.rng)) {
                write_bits(&mut words, bits, &Bits::new(64, operand));
            }
        }
        words
    }

    fn draw_fields(&mut self, index: u64) -> Vec<Bits> {
        // Some inputs have no edge values at all. Otherwise a long vector or a wave would always hold one,
        // such as a NaN, that decides the result and hides the other elements.
        let is_tame = index / 6 % 4 == 3;
        let mut drawn = Vec::with_capacity(self.fields.len());
        for at in 0..self.fields.len() {
            drawn.push(self.draw(self.fields[at].kind, self.fields[at].bits.len() as u32, &drawn, is_tame));
        }
        drawn
    }

    fn draw(&mut self, kind: Kind, width: u32, earlier: &[Bits], is_tame: bool) -> Bits {
        let rng = &mut self.rng;
        // With two vector operands, the same element of the first lies half the fields back.
        let partner = if rng.bool() {
            earlier.len().wrapping_sub(self.fields.len() / 2)
        } else {
            rng.usize(..=earlier.len())
        };
        let (other, constant) =
            (earlier.get(partner), self.constants.get(rng.usize(..=self.constants.len())));
        match (kind, rng.u32(..16), FloatFormat::of_size(width)) {
            (Kind::Pointer(least), 1.., _) => {
                let alignment = Bits::new(width, self.alignment.max(least));
                let base = other
                    .filter(|_| rng.u32(..4) == 0)
                    .map_or_else(|| numbers::noise(rng, width), |p| p.zext(width));
                base.add(&alignment.mul(&base.like(rng.u64(..4)))).and(&alignment.neg())
            }
            (Kind::Extended { bits, signed }, ..) => {
                let value = self.draw(Kind::Integer, bits.min(width), earlier, is_tame);
                if signed { value.sext(width) } else { value.zext(width) }
            }
            (Kind::Below(limit), 4.., _) => Bits::new(width, rng.u64(..u64::from(limit.max(1)))),
            (Kind::Below(limit), 0..2, _) => {
                Bits::new(width, rng.u64(..=u64::from(2 * limit))).negate_if(&rng.bool().into())
            }
            (Kind::Float(format), ..) if is_tame => numbers::moderate_float(rng, format),
            _ if is_tame => numbers::noise(rng, width),
            (_, 0..3, _) if let Some(other) = other => numbers::near(rng, &other.zext(width)),
            (_, 3, _) if let Some(constant) = constant => numbers::near(rng, &constant.sext(width)),
            (Kind::Float(format), ..) | (_, 4, Some(format)) => numbers::float(rng, format),
            _ => numbers::integer(rng, width),
        }
    }
}

/// Each unit, with the number of its first bit among all input bits.
fn laid_out(units: &[Unit]) -> impl Iterator<Item = (&Unit, u32)> {
    units.iter().scan(0, |next, unit| Some((unit, std::mem::replace(next, *next + unit.width))))
}

fn constants(function: &Function) -> impl Iterator<Item = Bits> {
    let constants =
        function.insts().filter(|&inst| matches!(function.opcode(inst), op::G_CONSTANT | op::G_FCONSTANT));
    constants.filter_map(|inst| match *function.sources(inst) {
        [Operand::Int(value)] => Some(function.int(value).into()),
        [Operand::Float(value)] => Some(Bits::new(value.format().bits(), value.to_bits())),
        _ => None,
    })
}

fn write_bits(words: &mut [u64], places: &[u32], value: &Bits) {
    for (chunk, places) in places.chunks(64).enumerate() {
        let digits = value.extract(64 * chunk as u32, places.len() as u32).to_u64().unwrap_or(0);
        for (bit, &place) in places.iter().enumerate() {
            let (word, shift) = (&mut words[place as usize / 64], place % 64);
            *word = *word & !(1 << shift) | (digits >> bit & 1) << shift;
        }
    }
}

fn read_bits(words: &[u64], start: u32, width: u32) -> ApInt {
    let words = words[start as usize / 64..(start + width).div_ceil(64) as usize].iter();
    let whole = Bits::from_iter(words.map(|&word| Bits::new(64, word)));
    whole.extract(start % 64, width).to_int().map_or(ApInt::zero(width), std::borrow::Cow::into_owned)
}
