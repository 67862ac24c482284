//! Recognizes the faults of llc that are known already.

use super::symptom::Sides;
use super::{Harm, Symptom};
use crate::without_ir;

/// Why this finding is a known one, if it is. `release` is the one whose spelling the llc has.
pub(super) fn reason(
    pass: &str,
    cause: &str,
    symptom: &Symptom,
    sides: &Sides,
    release: Option<u32>,
) -> Option<String> {
    listed(pass, cause, symptom.harm(), release).or_else(|| simulated(sides).filter(|_| pass == "legalizer"))
}

fn listed(pass: &str, cause: &str, harm: Harm, release: Option<u32>) -> Option<String> {
    entries().find_map(|[passes, releases, own_harm, own_cause, title]| {
        let has_release = releases.split(", ").any(|it| it.parse().ok() == release);
        (pass.ends_with(passes) && has_release && own_harm == harm.name() && own_cause == cause)
            .then(|| title.to_owned())
    })
}

fn entries() -> impl Iterator<Item = [&'static str; 5]> {
    gisel_generic::KNOWN_FAULTS.lines().filter_map(|line| Vec::from_iter(line.split(" ;; ")).try_into().ok())
}

/// The built-in tables copy the faults of llc's legalizer, so code that equals theirs is no news.
fn simulated(Sides { before, after, .. }: &Sides) -> Option<String> {
    let ((before, subtarget), after) = (before.as_ref()?, after.as_ref()?);
    let mut legal = before.clone();
    (!subtarget.has_users_rules() && subtarget.legalize(&mut legal).is_ok()).then_some(())?;
    let [expected, actual] = [&legal, after].map(|function| without_ir(function).display_renumbered());
    (expected == actual).then(|| format!("gisel's copy of the legalizer ({subtarget}) gives the same code"))
}

#[test]
fn each_line_of_the_list_is_an_entry() {
    let lines = gisel_generic::KNOWN_FAULTS.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    assert_eq!(lines.count(), entries().count());
    for [_, releases, harm, ..] in entries() {
        assert!(Harm::from_name(harm).is_some() && releases.split(", ").all(|it| it.parse::<u32>().is_ok()));
    }
}
