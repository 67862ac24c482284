//! Terms are simplified as they are built. They must still compute what numbers do.

use fastrand::Rng;
use gisel_interp::{Bits, Columns, Formula, Tape};

const WIDTHS: [u32; 9] = [1, 3, 8, 16, 24, 32, 64, 96, 160];

/// Values that are computed from `inputs` by the operations that `seed` picks, whatever the inputs are.
fn expressions(seed: u64, inputs: &[Bits]) -> Vec<Bits> {
    let (mut rng, mut values) = (Rng::with_seed(seed), inputs.to_vec());
    for _ in 0..24 {
        let width = WIDTHS[rng.usize(..WIDTHS.len())];
        let mut pick =
            || values[values.len() - 1 - rng.usize(..values.len()).min(rng.usize(..values.len()))].clone();
        let [a, b, c] = [pick(), pick(), pick()];
        let (place, size) = (rng.u32(..a.width()), a.width());
        let b = match rng.u32(..8) {
            0 => a.like(place.into()),
            1 => Bits::ones(rng.u32(1..=size)).zext(size).shl(&a.like(place.into())),
            2 => a.like(1).shl(&a.like(place.into())),
            3 => a.like(rng.u64(..)),
            _ => b.zext(size),
        };
        let binary =
            [Bits::add, Bits::sub, Bits::mul, Bits::udiv, Bits::urem, Bits::and, Bits::or, Bits::xor];
        let others = [Bits::shl, Bits::lshr, Bits::ashr, Bits::equals, Bits::differs, Bits::ult, Bits::slt];
        values.push(match rng.u32(..12) {
            0..4 => binary[rng.usize(..binary.len())](&a, &b),
            4..6 => others[rng.usize(..others.len())](&a, &b),
            6 => a.extract(place, rng.u32(1..=size - place)),
            7 => a.zext(place).concat(&b.extract(place, size - place)),
            8 => a.concat(&c).zext(width),
            9 => c.bit(0).select(&a, &b),
            10 => c.sign().select(&b, &a.like(rng.u64(..3))),
            _ => a.sext(width),
        });
    }
    let words = |it: &Bits| {
        Vec::from_iter((0..it.width()).step_by(64).map(|at| it.extract(at, (it.width() - at).min(64))))
    };
    let any_case = |it: &Bits| Bits::any_of(it.any().cases());
    values.iter().flat_map(|it| words(it).into_iter().chain([any_case(it)])).collect()
}

#[test]
fn simplified_terms_compute_what_numbers_do() {
    for seed in 0..1500 {
        let (formula, mut rng) = (Formula::for_columns(), Rng::with_seed(seed));
        let variables = ["a", "b"].map(|name| formula.uninterpreted(name, &[], 64));
        let tape = Tape::new(&formula, &variables, &expressions(seed, &variables)).unwrap();
        let mut columns = tape.columns();
        let mut draw = || [rng.u64(..), rng.u64(..) >> rng.u32(..64), !rng.u64(..4), 0][rng.usize(..4)];
        let rows = [(); 6].map(|()| [draw(), draw()]);
        for row in 0..Columns::ROWS {
            (0..2).for_each(|index| columns.variable(index)[row] = rows[row % rows.len()][index]);
        }
        columns.run().unwrap();
        for (row, inputs) in rows.iter().enumerate() {
            for (index, expected) in expressions(seed, &inputs.map(|it| Bits::new(64, it))).iter().enumerate()
            {
                assert_eq!(
                    Some(columns.result(index)[row]),
                    expected.to_u64(),
                    "seed {seed}, result {index}"
                );
            }
        }
    }
}

#[test]
fn a_lane_that_is_widened_and_packed_is_the_same_term() {
    let formula = Formula::default();
    let [a, b, noise] = ["a", "b", "noise"].map(|name| formula.uninterpreted(name, &[], 32));
    let lanes = [0, 16].map(|at| a.extract(at, 16).add(&b.extract(at, 16)));
    let high = a.lshr(&a.like(16)).add(&b.extract(16, 16).concat(&noise.zext(16)));
    assert_eq!(a.add(&b).and(&a.like(0xffff)).or(&high.shl(&a.like(16))), Bits::from_iter(lanes));
}
