//! Fills the columns of a tape with inputs, one [field](super::fields) at a time.

use gisel_interp::{Bits, Columns, Unit};

use super::{Sampler, laid_out};

/// How many edge values are drawn for each field. Rows pick among them, and may flip some low bits.
const POOL: usize = 256;

/// Where the bits of one number lie among the variables, which are the sampler's units.
pub(crate) struct Placement(Vec<Run>);

struct Run {
    variable: usize,
    /// Where it starts in the variable, and in the number.
    offsets: [u32; 2],
    width: u32,
}

impl Placement {
    /// For at most 64 `bits`.
    pub fn new(units: &[Unit], bits: &[u32]) -> Placement {
        let starts: Vec<u32> = laid_out(units).map(|(_, start)| start).collect();
        let mut runs: Vec<Run> = Vec::new();
        for (place, &bit) in (0..).zip(bits) {
            let variable = starts.partition_point(|&start| start <= bit) - 1;
            let offset = bit - starts[variable];
            match runs.last_mut() {
                Some(run) if run.variable == variable && run.offsets[0] + run.width == offset => {
                    run.width += 1
                }
                _ => runs.push(Run { variable, offsets: [offset, place], width: 1 }),
            }
        }
        Placement(runs)
    }

    /// Sets the number in each row.
    pub fn write(&self, columns: &mut Columns, numbers: &[u64; Columns::ROWS]) {
        for &Run { variable, offsets: [to, from], width } in &self.0 {
            let mask = u64::MAX >> (64 - width) << to;
            for (cell, number) in columns.variable(variable).iter_mut().zip(numbers) {
                *cell = *cell & !mask | number >> from << to & mask;
            }
        }
    }
}

/// Draws whole columns of inputs, from a pool of the values that a [`Sampler`] draws.
pub(crate) struct ColumnSampler<'s> {
    sampler: &'s mut Sampler,
    /// Each piece of at most 64 bits of a number, with its pool.
    numbers: Vec<(Placement, Vec<u64>)>,
}

impl ColumnSampler<'_> {
    pub fn new(sampler: &mut Sampler) -> ColumnSampler<'_> {
        let rows: Vec<Vec<Bits>> = (0..POOL as u64).map(|index| sampler.draw_fields(index)).collect();
        let mut numbers = Vec::new();
        for (index, field) in sampler.fields.iter().enumerate() {
            for (offset, bits) in (0..).step_by(64).zip(field.bits.chunks(64)) {
                let pool =
                    rows.iter().filter_map(|row| row[index].extract(offset, bits.len() as u32).to_u64());
                numbers.push((Placement::new(&sampler.units, bits), pool.collect()));
            }
        }
        ColumnSampler { sampler, numbers }
    }

    /// Fills in the inputs of batch number `batch`.
    pub fn fill(&mut self, columns: &mut Columns, batch: u64) {
        let Sampler { rng, units, ties, .. } = &mut *self.sampler;
        for (index, unit) in units.iter().enumerate() {
            columns.variable(index).fill_with(|| rng.u64(..) >> (64 - unit.width));
        }
        for (placement, pool) in self.numbers.iter().filter(|_| !batch.is_multiple_of(4)) {
            let blur = |rng: &mut fastrand::Rng| {
                if batch % 12 == 9 { 0 } else { rng.u64(..) >> rng.u32(..64) >> rng.u32(..48) }
            };
            placement.write(columns, &std::array::from_fn(|_| pool[rng.usize(..pool.len())] ^ blur(rng)));
        }
        for tie in ties.iter().filter(|_| batch % 4 == 3) {
            let rows: [[u64; 2]; Columns::ROWS] = std::array::from_fn(|_| tie.draw(rng));
            for (index, bits) in tie.operands.iter().enumerate() {
                Placement::new(units, bits).write(columns, &rows.map(|row| row[index]));
            }
        }
    }
}
