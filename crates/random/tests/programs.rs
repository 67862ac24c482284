//! The generator's own promises.

use std::collections::BTreeSet;

use gisel_mir::{Dialect, parse_functions};
use gisel_random::{Generator, pointer};

#[test]
fn programs_pass_the_verifier_and_cover_every_operation() {
    let generator = Generator::new(1);
    let mut dialect = Dialect::default();
    for space in 0..=9 {
        dialect.set_address_space(Some(space), pointer(space).bits(), space < 7);
    }
    let mut unseen: BTreeSet<&str> = generator.operations().collect();
    for program in (0..2000).map(|index| generator.program(index)) {
        if let Err(error) = parse_functions(&program.name, &program.text, &dialect) {
            panic!("{error}\n{}", program.text);
        }
        for operation in program.operations {
            assert!(program.text.contains(operation), "no {operation} in\n{}", program.text);
            unseen.remove(operation);
        }
    }
    assert_eq!(unseen, BTreeSet::new());
}

#[test]
fn a_seed_fixes_the_programs() {
    let text = |seed| (0..20).map(|index| Generator::new(seed).program(index).text).collect::<String>();
    assert_eq!(text(5), text(5));
    assert_ne!(text(5), text(6));
}

#[test]
fn operations_can_be_chosen() {
    let generator = Generator::new(1).only(&["fsqrt"]).unwrap();
    assert_eq!(generator.operations().collect::<Vec<_>>(), ["G_FSQRT"]);
    let generator = Generator::new(1).only(&["g_ctl*"]).unwrap();
    assert_eq!(generator.operations().collect::<Vec<_>>(), ["G_CTLZ", "G_CTLZ_ZERO_UNDEF"]);
    assert!(Generator::new(1).only(&["G_NOTHING"]).is_err());
}
