//! Fills the columns of a tape with inputs, one [field](super::fields) at a time.

use gisel_interp::{Bits, Columns};

use super::Sampler;

/// How many edge values are drawn for each field. Rows pick among them, and may flip some low bits.
const POOL: usize = 256;

/// Where the bits of one number lie among the variables, which are the words of a row.
pub(crate) struct Placement(Vec<Run>);

struct Run {
    variable: usize,
    /// Where it starts in the variable, and in the number.
    offsets: [u32; 2],
    width: u32,
}

impl Placement {
    /// For at most 64 `bits`.
    pub fn new(bits: &[u32]) -> Placement {
        let mut runs: Vec<Run> = Vec::new();
        for (place, &bit) in (0..).zip(bits) {
            let (variable, offset) = (bit as usize / 64, bit % 64);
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
pub(crate) struct ColumnSampler {
    /// Each piece of at most 64 bits of a number, with its pool.
    numbers: Vec<(Placement, Vec<u64>)>,
}

impl ColumnSampler {
    pub fn new(sampler: &mut Sampler) -> ColumnSampler {
        let rows: Vec<Vec<Bits>> = (0..POOL as u64).map(|index| sampler.draw_fields(index)).collect();
        let mut numbers = Vec::new();
        for (index, field) in sampler.layout.fields.iter().enumerate().filter(|it| !it.1.steers()) {
            for (offset, bits) in (0..).step_by(64).zip(field.bits.chunks(64)) {
                let pool =
                    rows.iter().filter_map(|row| row[index].extract(offset, bits.len() as u32).to_u64());
                numbers.push((Placement::new(bits), pool.collect()));
            }
        }
        ColumnSampler { numbers }
    }

    /// Fills in the inputs of batch number `batch`.
    pub fn fill(&self, sampler: &mut Sampler, columns: &mut Columns, batch: u64) {
        let Sampler { rng, layout, .. } = sampler;
        for index in 0..layout.width.div_ceil(64) as usize {
            columns.variable(index).fill_with(|| rng.u64(..));
        }
        for (placement, pool) in self.numbers.iter().filter(|_| !batch.is_multiple_of(4)) {
            let blur = |rng: &mut fastrand::Rng| {
                if batch % 12 == 9 { 0 } else { rng.u64(..) >> rng.u32(..64) >> rng.u32(..48) }
            };
            placement.write(columns, &std::array::from_fn(|_| pool[rng.usize(..pool.len())] ^ blur(rng)));
        }
        for tie in layout.ties.iter().filter(|_| batch % 4 == 3) {
            let rows: [[u64; 2]; Columns::ROWS] = std::array::from_fn(|_| tie.draw(rng));
            for (index, bits) in tie.operands.iter().enumerate() {
                Placement::new(bits).write(columns, &rows.map(|row| row[index]));
            }
        }
    }
}
