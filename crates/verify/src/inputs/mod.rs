//! Chooses the inputs on which two functions are compared.

mod columns;
mod fields;
mod numbers;
mod planter;
mod pointers;
mod ties;

use std::ops::Range;

pub(crate) use columns::{ColumnSampler, Placement};
use fastrand::Rng;
pub(crate) use fields::Layout;
use fields::{Field, Kind};
use gisel_interp::{Approximation, Bits, Encoding, Inputs, Outcome, Program, Unit};
use gisel_mir::{ApInt, FloatFormat, Function, Operand, op};
pub(crate) use planter::Planter;

use crate::{Case, Checker};

/// Up to this many input bits, every value is tried.
const EXHAUSTIVE_BITS: usize = 16;
/// A load in a loop gets so many different values in turn.
const ROUNDS_OF_A_LOOP: usize = 3;

/// One value for all the bits of a [`Layout`], 64 to a word.
pub(crate) type Row = Vec<u64>;

/// A case whose bits are drawn, but not yet in their places.
pub(crate) struct Draft {
    pub case: Case,
    /// One for each lane. An instruction that runs several times takes its bits from each in turn.
    pub rows: Vec<Row>,
}

/// How often loops are to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trips {
    Any,
    /// The integers that branches depend on are small.
    Few,
    /// Some of them lie just above 2^16.
    Many,
}

/// A seeded stream of cases.
pub(crate) struct Sampler<'c> {
    original: &'c Program<'c>,
    rng: Rng,
    pub units: Vec<Unit>,
    pub layout: Layout,
    /// The input bits that the original reads; `None` if it reads more than the registers of one lane.
    pub read: Option<Vec<u32>>,
    /// Whether the cases count through the values of those.
    enumerates: bool,
    pub trips: Trips,
    approximations: &'static [Approximation],
    /// The constants of both functions. Their behaviour is likely to change near these.
    constants: Vec<Bits>,
    /// The greatest of any access.
    alignment: u64,
    /// The number of lanes, if a wave runs.
    pub lanes: Option<usize>,
}

impl<'c> Sampler<'c> {
    /// Every value is tried only if there are no more than `max_values`.
    pub fn new(checker: &'c Checker, seed: u64, max_values: u64) -> Sampler<'c> {
        let Checker { original, candidate, implicit, .. } = checker;
        let mut units: Vec<Unit> = original.units().collect();
        units.extend(candidate.units().filter(|unit| {
            !implicit.contains(unit) && original.units().all(|known| known.name != unit.name)
        }));
        let layout = Layout::new(original, &units);
        let mut read: Vec<u32> = layout.fields.iter().flat_map(|field| field.bits.iter().copied()).collect();
        read.sort_unstable();
        read.dedup();
        let function = original.function();
        let accesses = || function.insts().flat_map(|inst| function.memory(inst));
        let is_wave = original.is_cross_lane() || candidate.is_cross_lane();
        let is_closed = !is_wave
            && accesses().next().is_none()
            && original.opaque_instructions().next().is_none()
            && original.dynamic_modes() == 0;
        Sampler {
            original,
            rng: Rng::with_seed(seed),
            units,
            layout,
            enumerates: is_closed && read.len() <= EXHAUSTIVE_BITS && 1 << read.len() <= max_values,
            read: is_closed.then_some(read),
            trips: Trips::Any,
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
        let draft = self.draft(index);
        self.plant(draft).0
    }

    /// Case number `index`, but for what the original takes from memory and from calls.
    pub fn draft(&mut self, index: u64) -> Draft {
        // An odd factor visits every value, and makes the first few differ in all their bits.
        let is_counting =
            self.trips == Trips::Any && self.exhaustive_count().is_some_and(|count| index < count);
        let value = is_counting.then_some(index.wrapping_mul(0x9e37));
        self.draft_with(index, value)
    }

    /// A case in which the bits that the original reads are those of `value`.
    pub fn case_of_value(&mut self, value: u64) -> Case {
        let draft = self.draft_with(value, Some(value));
        self.plant(draft).0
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
        self.fields_in_registers().filter_map(float).collect()
    }

    /// `case`, with the first value in the first half of those floats and the second in the rest.
    pub fn with_floats(&self, case: &Case, values: [f64; 2]) -> Case {
        let (mut words, mut case) = (self.words_of(case), case.clone());
        let count = self.fields_in_registers().count();
        for (index, field) in self.fields_in_registers().enumerate() {
            if let Kind::Float(format) = field.kind {
                let value = values[usize::from(2 * index >= count)];
                write_bits(&mut words, &field.bits, &Bits::new(format.bits(), format.encode(value)));
            }
        }
        for (unit, start) in laid_out(&self.units) {
            case.inputs.registers.insert(unit.name, vec![read_bits(&words, start, unit.width)]);
        }
        case
    }

    fn fields_in_registers(&self) -> impl Iterator<Item = &Field> {
        let end: u32 = self.units.iter().map(|unit| unit.width).sum();
        self.layout.fields.iter().filter(move |field| field.bits.iter().all(|&bit| bit < end))
    }

    fn words_of(&self, case: &Case) -> Row {
        let read = |unit: &Unit| gisel_interp::Environment::register(&case.inputs, *unit, 0);
        let all = Bits::from_iter(self.units.iter().map(read));
        let all = all.zext(all.width().next_multiple_of(64));
        (0..all.width()).step_by(64).filter_map(|at| all.extract(at, 64).to_u64()).collect()
    }

    fn draft_with(&mut self, index: u64, value: Option<u64>) -> Draft {
        let may_loop = self.original.function().blocks().len() > 1 && !self.layout.taken.is_empty();
        let count = self.lanes.unwrap_or(if may_loop { ROUNDS_OF_A_LOOP } else { 1 });
        let rows: Vec<Row> = (0..count).map(|_| self.draw_row(index, value)).collect();
        Draft { case: self.surroundings(index), rows }
    }

    /// A case with all but the bits of the layout.
    pub fn surroundings(&mut self, index: u64) -> Case {
        let mut inputs = Inputs::default();
        inputs.memory_seed = Some(self.rng.u64(..));
        inputs.opaque_seed = Some(self.rng.u32(..).into());
        let approximation = self.approximations[self.rng.usize(..self.approximations.len())];
        inputs.undef_bits = match self.rng.u32(..8) {
            0 => Vec::new(),
            1 => vec![ApInt::ones(64)],
            2 => vec![ApInt::ones(64), ApInt::zero(64)],
            _ => (0..3).map(|_| ApInt::new(64, self.rng.u64(..).into())).collect(),
        };
        let mask = self.lanes.map(|lanes| self.mask(index, lanes as u32));
        let flushes = self.rng.u8(..) & self.original.dynamic_modes();
        Case { inputs, mask, approximation, flushes, ..Case::default() }
    }

    /// The whole case. If it took a run of the original to find the places of its bits, that comes with it.
    pub fn plant(&self, Draft { mut case, rows }: Draft) -> (Case, Option<Outcome>) {
        for (unit, start) in laid_out(&self.units) {
            let lanes = rows.iter().take(self.lanes.filter(|_| !unit.uniform).unwrap_or(1));
            case.inputs
                .registers
                .insert(unit.name, lanes.map(|row| read_bits(row, start, unit.width)).collect());
        }
        if self.layout.taken.is_empty() {
            return (case, None);
        }
        let source = |round: usize, bits: Range<u32>| bits_in(&rows[round % rows.len()], bits);
        let planter = Planter::new(&self.layout, &source, &case.inputs);
        let outcome = planter.run(self.original, case.settings());
        planter.harvest()(&mut case.inputs);
        (case, Some(outcome))
    }

    /// Whether one lane runs, and every input takes it the same way.
    pub fn has_one_path(&self) -> bool {
        self.lanes.is_none() && !self.layout.fields.iter().any(|field| field.steers_branch)
    }

    /// The bits on which a branch or an address depends, as a mask; `None` if all fields are such.
    pub fn steering_bits(&self) -> Option<Row> {
        let (mut mask, fields) = (vec![0; self.layout.width.div_ceil(64) as usize], &self.layout.fields);
        for field in fields.iter().filter(|field| field.steers()) {
            write_bits(&mut mask, &field.bits, &Bits::ones(field.bits.len() as u32));
        }
        (fields.is_empty() || !fields.iter().all(Field::steers)).then_some(mask)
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
    pub fn draw_row(&mut self, index: u64, value: Option<u64>) -> Row {
        let mut words: Row = (0..self.layout.width.div_ceil(64)).map(|_| self.rng.u64(..)).collect();
        if let Some((bits, value)) = self.read.as_ref().zip(value) {
            write_bits(&mut words, bits, &Bits::new(bits.len() as u32, value));
            return words;
        }
        for (value, field) in self.draw_fields(index).iter().zip(&self.layout.fields) {
            write_bits(&mut words, &field.bits, value);
        }
        for tie in self.layout.ties.iter().filter(|_| index % 3 == 2) {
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
        let mut drawn = Vec::with_capacity(self.layout.fields.len());
        for at in 0..self.layout.fields.len() {
            let Field { kind, steers_branch, ref bits, .. } = self.layout.fields[at];
            let width = bits.len() as u32;
            drawn.push(match (kind, self.trips) {
                (Kind::Pointer(least), _) if self.rng.u32(..16) > 0 => self.pointer(least, &drawn),
                (Kind::Integer | Kind::Below(_) | Kind::Extended { .. }, Trips::Few | Trips::Many)
                    if steers_branch =>
                {
                    let many = u64::from(self.trips == Trips::Many && self.rng.u32(..4) > 0) << 16;
                    Bits::new(width, many + (self.rng.u64(..128) >> self.rng.u32(..4)))
                }
                _ => self.draw(kind, width, &drawn, is_tame),
            });
        }
        drawn
    }

    /// The field after the `earlier` ones, which is a pointer with at least the alignment `least`.
    fn pointer(&mut self, least: u64, earlier: &[Bits]) -> Bits {
        let (rng, fields) = (&mut self.rng, &self.layout.fields);
        let (own, width) = (&fields[earlier.len()], fields[earlier.len()].bits.len() as u32);
        let those = |is_wanted: fn(&Field) -> bool| {
            Vec::from_iter(fields.iter().zip(earlier).filter(|it| is_wanted(it.0)))
        };
        let mut address = numbers::noise(rng, width);
        let others = those(|field| matches!(field.kind, Kind::Pointer(_)) && !field.is_hidden);
        if let Some((other, value)) = rng.choice(others).filter(|_| !own.is_hidden && rng.u32(..3) == 0) {
            address = pointers::overlapping(rng, &value.zext(width), &other.reaches, &own.reaches);
        }
        if let Some((_, aperture)) =
            rng.choice(those(|field| field.kind == Kind::Aperture)).filter(|_| width == 64 && rng.bool())
        {
            address = address.extract(0, 32).concat(&aperture.zext(64).extract(32, 32));
        }
        // An access that could not be traced to its pointer may go through this one.
        let is_cautious = own.reaches.is_empty() || rng.u32(..4) == 0;
        pointers::aligned(&address, &own.reaches, if is_cautious { self.alignment.max(least) } else { least })
    }

    fn draw(&mut self, kind: Kind, width: u32, earlier: &[Bits], is_tame: bool) -> Bits {
        let rng = &mut self.rng;
        // With two vector operands, the same element of the first lies half the fields back.
        let partner = if rng.bool() {
            earlier.len().wrapping_sub(self.layout.fields.len() / 2)
        } else {
            rng.usize(..=earlier.len())
        };
        let other = earlier.get(partner);
        match (kind, rng.u32(..16), FloatFormat::of_size(width)) {
            (Kind::Aperture, ..) => numbers::noise(rng, width),
            (Kind::Extended { bits, signed }, ..) => {
                let value = self.draw(Kind::Integer, bits.min(width), earlier, is_tame);
                if signed { value.sext(width) } else { value.zext(width) }
            }
            (Kind::Divisor(lanes), ..) => {
                let value = self.draw(Kind::Integer, width, earlier, is_tame);
                if value.is_zero() && self.rng.u32(..2 * lanes) > 0 { value.like(1) } else { value }
            }
            (Kind::Below(limit), 4.., _) => Bits::new(width, rng.u64(..u64::from(limit.max(1)))),
            (Kind::Below(limit), 0..2, _) => {
                Bits::new(width, rng.u64(..=u64::from(2 * limit))).negate_if(&rng.bool().into())
            }
            (Kind::Float(format), ..) if is_tame => numbers::moderate_float(rng, format),
            (Kind::Quad, 5.., _) if width == 128 => numbers::quad(rng, is_tame),
            _ if is_tame => numbers::noise(rng, width),
            (_, 0..3, _) if let Some(other) = other => numbers::near(rng, &other.zext(width)),
            (_, 3, _) | (Kind::Integer, 5, _)
                if let Some(constant) = numbers::from_constants(rng, &self.constants, width) =>
            {
                numbers::near(rng, &constant)
            }
            (Kind::Float(format), ..) | (_, 4, Some(format)) => numbers::float(rng, format),
            _ => numbers::integer(rng, width),
        }
    }
}

/// Each unit, with the number of its first bit among all input bits.
pub(crate) fn laid_out(units: &[Unit]) -> impl Iterator<Item = (&Unit, u32)> {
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
        let mut rest = value.extract(64 * chunk as u32, places.len() as u32).to_u64().unwrap_or(0);
        for run in places.chunk_by(|a, b| a + 1 == *b && b % 64 != 0) {
            let (word, shift) = (&mut words[run[0] as usize / 64], run[0] % 64);
            let mask = u64::MAX >> (64 - run.len()) << shift;
            (*word, rest) = (*word & !mask | rest << shift & mask, rest.unbounded_shr(run.len() as u32));
        }
    }
}

pub(crate) fn bits_in(words: &[u64], bits: Range<u32>) -> Bits {
    let words = words[bits.start as usize / 64..bits.end.div_ceil(64) as usize].iter();
    Bits::from_iter(words.map(|&word| Bits::new(64, word))).extract(bits.start % 64, bits.len() as u32)
}

fn read_bits(words: &[u64], start: u32, width: u32) -> ApInt {
    bits_in(words, start..start + width).to_int().map_or(ApInt::zero(width), std::borrow::Cow::into_owned)
}
