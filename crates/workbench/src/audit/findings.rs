//! Groups suspects by their cause.
//!
//! Where the cause is not evident, it is read off the reduced function. Suspects in which the pass touched the same
//! instructions share one reduction.

use gisel_interp::Program;
use gisel_mir::Properties;
use indexmap::{IndexMap, IndexSet};

use super::batch::Suspect;
use super::symptom::Sides;
use super::{Finding, Session, cause, known};
use crate::in_parallel;
use crate::verification::Model;

impl Session<'_> {
    pub fn findings(&self, suspects: Vec<Suspect>) -> Vec<Finding> {
        let mut alike = IndexMap::<_, Vec<Suspect>>::new();
        for suspect in suspects {
            let Suspect { symptom, sides, .. } = &suspect;
            let likeness = cause::evident(symptom, sides).ok_or_else(|| cause::rewrite(sides));
            alike.entry((suspect.pass().to_owned(), symptom.harm(), likeness)).or_default().push(suspect);
        }
        let groups = Vec::from_iter(alike.into_values());
        let mut findings = IndexMap::<_, (usize, Finding)>::new();
        for (group, finding) in
            groups.iter().zip(in_parallel(&groups, self.auditor.progress, |it| self.finding(it)))
        {
            let key = (
                finding.pass.clone(),
                finding.reproducer.symptom.harm(),
                finding.cause.clone(),
                finding.known.is_some(),
            );
            let Some((_, earlier)) = findings.get_mut(&key) else {
                findings.insert(key, (group[0].place, finding));
                continue;
            };
            earlier.functions.extend(finding.functions);
            if finding.reproducer.text.len() < earlier.reproducer.text.len() {
                earlier.reproducer = finding.reproducer;
            }
        }
        findings.sort_by_cached_key(|key, (place, _)| (*place, key.1));
        findings.into_values().map(|it| it.1).collect()
    }

    fn finding(&self, group: &[Suspect]) -> Finding {
        let size =
            |suspect: &&Suspect| suspect.sides.before.as_ref().map_or(usize::MAX, |it| it.0.insts().count());
        let smallest = group.iter().min_by_key(size).expect("a group has a member");
        let (reproducer, reduced) = self.reduce(smallest);
        let (pass, sides) = (smallest.pass().to_owned(), reduced.as_ref().unwrap_or(&smallest.sides));
        let cause = cause::of(&reproducer.symptom, sides);
        let release =
            smallest.origin.benches.new.simulator.subtarget().ok().and_then(|it| it.table().release());
        let known = known::reason(&pass, &cause, &reproducer.symptom, sides, release);
        let functions = group.iter().map(|it| it.origin.names[&it.name].clone()).collect();
        Finding { pass, cause, known, unmodelled: unmodelled(sides), functions, reproducer }
    }
}

/// The operations without effects whose results a refutation of `sides` has been free to choose.
fn unmodelled(Sides { before, after, .. }: &Sides) -> Vec<&'static str> {
    let Some((before, subtarget)) = before.as_ref().filter(|_| after.is_some()) else { return Vec::new() };
    let model = Model::new(subtarget.simulator().target().semantics(), subtarget);
    let Ok(function) = model.prepare(before) else { return Vec::new() };
    let program = Program::new(&function, model.semantics());
    let pure = program.opaque_instructions().filter(|it| !function.is(it.0, Properties::SIDE_EFFECTS));
    IndexSet::<_>::from_iter(pure.map(|it| it.1)).into_iter().collect()
}

impl Suspect<'_> {
    pub fn pass(&self) -> &str {
        &self.origin.benches.new.pipeline.passes[self.place]
    }
}
