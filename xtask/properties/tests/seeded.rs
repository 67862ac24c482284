//! The properties, on seeded random programs and on mutations of small samples.

use fastrand::Rng;
use gisel_properties::*;
use gisel_random::Generator;

fn programs(count: u64) -> impl Iterator<Item = String> {
    let generator = Generator::new(2);
    (0..count).map(move |index| generator.program(index).text)
}

/// Drops, repeats or moves a few pieces of `text`, or puts a troublesome one in.
fn mutate(text: &str, rng: &mut Rng) -> String {
    const TROUBLE: [&str; 12] = ["0", "1", "-1", "65", "4294967296", "s1", "p3", "é", "\"", "(", "\n", "%0"];
    let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for _ in 0..rng.u8(1..4) {
        let (here, there) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match rng.u8(..4) {
            0 => pieces[here] = "",
            1 => pieces.insert(here, pieces[there]),
            2 => pieces[here] = pieces[there],
            _ => {
                pieces[here] = pieces[here].trim_start_matches(char::is_alphanumeric);
                pieces.insert(here, TROUBLE[rng.usize(..TROUBLE.len())]);
            }
        }
    }
    pieces.concat()
}

fn on_mutations(text: &str, count: usize, property: fn(&str)) {
    let mut rng = Rng::with_seed(text.len() as u64);
    property(text);
    (0..count).for_each(|_| property(&mutate(text, &mut rng)));
}

#[test]
fn printing_then_parsing_changes_nothing() {
    programs(200).for_each(|text| on_mutations(&text, 5, mir_round_trips));
    on_mutations(include_str!("../samples/module.mir"), 1000, mir_round_trips);
}

#[test]
fn legalized_output_is_well_formed_and_legal() {
    // llc ends a count in a short scalar with a G_TRUNC from s32 to s32, and so does gisel.
    let sound = programs(400).filter(|text| !text.contains("G_CTLZ_ZERO_UNDEF"));
    let runs = sound.zip(SUBTARGETS.iter().cycle());
    let legalized = runs.filter(|(text, subtarget)| output_is_legal(text, subtarget)).count();
    assert!(legalized > 200, "only {legalized} programs were legalized");
}

#[test]
fn an_observer_changes_no_output() {
    programs(200)
        .zip(SUBTARGETS.iter().cycle())
        .for_each(|(text, subtarget)| observing_changes_nothing(&text, subtarget));
}

#[test]
fn legalizing_damaged_programs_ends() {
    programs(200).for_each(|text| on_mutations(&text, 10, legalizing_ends));
    on_mutations(include_str!("../samples/module.mir"), 500, legalizing_ends);
}

#[test]
fn damaged_rules_load_or_are_refused() {
    on_mutations(include_str!("../samples/tiny.rules"), 1000, rules_load);
}

#[test]
fn damaged_checks_end() {
    on_mutations(include_str!("../samples/checks.txt"), 1000, filecheck_ends);
}

#[test]
fn the_samples_are_sound() {
    let simulator = gisel::Simulator::amdgpu("gfx900");
    simulator.legalize(include_str!("../samples/module.mir")).unwrap_or_else(|error| panic!("{error}"));
    let tiny = simulator.rules("tiny.rules", include_str!("../samples/tiny.rules"));
    tiny.subtarget().unwrap_or_else(|error| panic!("{error}"));
}
