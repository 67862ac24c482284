//! Which probes a sweep tries.
//!
//! The *standard* probes are those of the [`Universe`], with their usual variants. Where the user's rules have a say,
//! `derive` adds queries at their thresholds, and `explore` the variants that take each branch.

mod calls;
mod coverage;
mod derive;
mod explore;
mod look;
mod planned;
mod values;

use std::collections::BTreeSet;

pub use coverage::Coverage;
use coverage::Gap;
use derive::{Derived, Deriver};
use gisel_legalizer::Legalizer;
use gisel_mir::{Opcode, Symbol};
use gisel_rules::{Branch, Edit, Query};
use gisel_simulator::Subtarget;
use indexmap::{IndexMap, IndexSet};
use look::Remarks;
pub use planned::PlannedProbe;
use planned::Subject;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::changed::Legalized;
use crate::footprints::Record;
use crate::parallel::sweep;
use crate::{Frame, Probe, Progress, Scope, Universe, Variant};

/// How many ways through the user's rules are told apart, to test each harder once.
const MOST_WAYS: usize = 24;

/// The probes that `lint`, `verify --sweep`, `diff` and `report` try.
///
/// ```
/// use gisel::workbench::{Plan, Scope};
/// use gisel::{Simulator, op};
///
/// let rules = "rules G_MUL {\n  customFor(s32) with double\n  inherited\n}\n\
///              expand double(%dst, %x, %y) if constantValue(%y) == 2 {\n  %dst = G_ADD %x, %x\n}\n\
///              expand double(%dst, %x, %y) = unchanged";
/// let subtarget = Simulator::amdgpu("gfx900").rules("double.rules", rules).subtarget()?;
/// let mut scope = Scope::from(&[op::G_MUL]);
/// scope.only_changed = true;
/// let plan = Plan::new(&subtarget, scope, &|_, _| {});
/// assert_eq!(plan.examples()[0].to_string(), "G_MUL s32 with source 1 = 2");
/// # Ok::<(), gisel::Diagnostic>(())
/// ```
pub struct Plan<'a> {
    pub(crate) subtarget: &'a Subtarget,
    /// The subtarget without the rules that the sweep is about.
    pub(crate) before: Option<&'a Subtarget>,
    /// Those rules: the last overlay if only what it changes is tried, and otherwise all of the user's.
    pub(crate) edit: Edit<'a>,
    pub(crate) opcodes: Vec<Opcode>,
    /// The probes of each query, of each intrinsic, and of each given function.
    pub(crate) families: Vec<Vec<PlannedProbe<'a>>>,
    /// The queries that come from the user's rules, each with whether it was explored.
    pub(crate) derived: IndexMap<Query, bool>,
    /// How many queries the edit cannot reach, and how many of those are legalized.
    pub(crate) unreached: [usize; 2],
    due: BTreeSet<Branch>,
    /// The branches of the probes that were left out because their code is as before.
    harmless: FxHashSet<Branch>,
}

impl<'a> Plan<'a> {
    /// The probes of `scope`.
    pub fn new(subtarget: &'a Subtarget, scope: impl Into<Scope<'a>>, progress: Progress) -> Plan<'a> {
        let scope = scope.into();
        // Where the rules do not load without the last overlay, it has changed everything.
        let before = scope.only_changed.then(|| subtarget.before_last_overlay()).flatten();
        let mut plan = match before {
            Some(before) => Plan::between([before, subtarget], scope, Frame::Registers, progress),
            None => Plan::whole(subtarget, scope, Frame::Registers),
        };
        if before.is_some() || !plan.due.is_empty() {
            plan.follow(before, scope.opcodes.is_empty(), progress);
        }
        plan
    }

    /// Each probe, in order.
    pub fn probes(&self) -> impl Iterator<Item = &PlannedProbe<'a>> {
        self.families.iter().flatten()
    }

    /// Few probes that show much: the first of each standard or explored query that the rules of the sweep change, and
    /// the first that takes each of their branches.
    pub fn examples(&self) -> Vec<&PlannedProbe<'a>> {
        let mut seen = FxHashSet::<Branch>::default();
        let is_leading = |planned: &PlannedProbe| {
            let is_explored = planned.variant().and_then(|variant| self.derived.get(&variant.query));
            is_explored.is_some_and(|&is_explored| is_explored || planned.is_standard)
        };
        let (own, others): (Vec<_>, Vec<_>) = self.families.iter().partition(|family| is_leading(&family[0]));
        let probes = own.into_iter().chain(others).flat_map(|family| family.iter().enumerate());
        let examples = probes.filter(|&(place, planned)| {
            let new = planned.branches.iter().filter(|&&branch| seen.insert(branch)).count();
            new > 0 || place == 0 && is_leading(planned)
        });
        examples.map(|(_, planned)| planned).collect()
    }

    /// Among the explored queries, the first probe for each set of branches, mode and size of element.
    pub(crate) fn first_of_each_way(&self) -> Vec<&Variant> {
        let mut seen = FxHashSet::default();
        let firsts = self.probes().filter_map(|planned| {
            let variant = planned.variant().filter(|it| self.derived.get(&it.query) == Some(&true))?;
            seen.insert((&planned.branches, variant.mode, variant.query.types[0].element_bits()))
                .then_some(variant)
        });
        firsts.take(MOST_WAYS).collect()
    }

    /// All probes of `scope`, whether or not an overlay changes them.
    pub(crate) fn whole(subtarget: &'a Subtarget, scope: Scope<'a>, frame: Frame) -> Plan<'a> {
        let before = subtarget.without_users_overlays();
        let mut plan = Plan::empty(subtarget, before, users_edit(subtarget), scope);
        plan.fill(scope, frame, |_, plain| {
            plain.par_iter().map(|it| Probe::of(subtarget, it).is_ok()).collect()
        });
        plan
    }

    /// The probes on which two sides may differ. If the second only has more overlays, those are the probes that have
    /// used something that the overlays change.
    pub(crate) fn between(
        sides: [&'a Subtarget; 2],
        scope: Scope<'a>,
        frame: Frame,
        progress: Progress,
    ) -> Plan<'a> {
        let [before, after] = sides;
        let is_alike = std::ptr::eq(before.hooks(), after.hooks()) && before.options() == after.options();
        let edit = Edit::between(before.table(), after.table());
        let parameters = after.hooks().declared_parameters().map(|(name, _)| name);
        let is_confined = is_alike && edit.as_ref().is_some_and(|edit| edit.is_confined(parameters));
        let mut plan = Plan::empty(after, Some(before), edit.unwrap_or_else(|| users_edit(after)), scope);
        let mut unreached = [0; 2];
        plan.fill(scope, frame, |edit, plain| {
            if !is_confined {
                return plain.par_iter().map(|it| Probe::of(after, it).is_ok()).collect();
            }
            let records = match scope.footprints {
                Some(footprints) => footprints.records(before, plain, progress),
                None => Record::of_each(before, plain, progress),
            };
            // A failure that the user's earlier rules cause is still to be reported.
            let matters = |record: &Record| {
                record.is_reached_by(edit) || record.has_failure && before.has_users_rules()
            };
            let are_wanted: Vec<bool> =
                records.par_iter().map(|it| it.as_deref().is_some_and(matters)).collect();
            for ((variant, record), &is_wanted) in plain.iter().zip(&records).zip(&are_wanted) {
                let is_compared = is_wanted || variant.call.is_some() || edit.touches(&variant.query);
                if let Some(record) = record.as_ref().filter(|_| !is_compared) {
                    unreached = [unreached[0] + 1, unreached[1] + usize::from(record.works)];
                }
            }
            are_wanted
        });
        Plan { unreached, ..plan }
    }

    /// Adds the standard probes of one more query.
    pub(crate) fn add(&mut self, query: Query) {
        let plain = Variant::new(query, Frame::Registers);
        let variants = [vec![plain.clone()], plain.usual_others()].concat();
        self.families.push(
            variants.into_iter().map(|variant| PlannedProbe::new(Subject::Variant(variant), true)).collect(),
        );
    }

    fn empty(
        subtarget: &'a Subtarget,
        before: Option<&'a Subtarget>,
        edit: Edit<'a>,
        scope: Scope,
    ) -> Plan<'a> {
        let mut opcodes = IndexSet::<Opcode>::from_iter(scope.opcodes.iter().copied());
        if opcodes.is_empty() {
            opcodes.extend(before.into_iter().chain([subtarget]).flat_map(|side| side.table().opcodes()));
        }
        let (opcodes, (families, derived, unreached, due, harmless)) =
            (Vec::from_iter(opcodes), Default::default());
        Plan { subtarget, before, edit, opcodes, families, derived, unreached, due, harmless }
    }

    /// Adds the probes that come from the edit, the given functions, and the standard probes that `are_wanted`.
    fn fill(
        &mut self,
        scope: Scope<'a>,
        frame: Frame,
        are_wanted: impl FnOnce(&Edit, &[&Variant]) -> Vec<bool>,
    ) {
        let deriver = Deriver { subtarget: self.subtarget, edit: &self.edit, frame };
        let mut universes =
            Vec::from_iter(self.before.into_iter().chain([self.subtarget]).map(Universe::new));
        universes.iter_mut().for_each(|universe| universe.all_halves = scope.all_halves);
        let of_opcode = |&opcode: &Opcode| {
            let queries = universes.iter().flat_map(|universe| universe.candidates(opcode));
            let queries = Vec::from_iter(IndexSet::<Query, FxBuildHasher>::from_iter(queries));
            let derived = if self.edit.may_touch(opcode) {
                deriver.opcode(opcode, &queries)
            } else {
                Derived::default()
            };
            (Vec::from_iter(queries.into_iter().map(|query| Variant::new(query, frame))), derived)
        };
        let mut parts: Vec<(Vec<Variant>, Derived)> = self.opcodes.par_iter().map(of_opcode).collect();
        if scope.opcodes.is_empty() {
            let own = self.edit.intrinsics();
            let others =
                calls::expanded(self.subtarget.table()).into_iter().filter(|name| !own.contains(name));
            parts.extend(others.map(|name| (calls::guesses(name, [], false), Derived::default())));
            parts.par_extend(own.par_iter().map(|&name| (Vec::new(), deriver.intrinsic(name))));
        }
        let mut are_wanted =
            are_wanted(&self.edit, &Vec::from_iter(parts.iter().flat_map(|part| &part.0))).into_iter();
        for (standard, Derived { families: own, explored, due }) in parts {
            let key = |plain: &Variant| {
                (plain.query.opcode.is_intrinsic(), plain.call.is_none().then_some(plain.query))
            };
            let own_keys = FxHashSet::from_iter(own.iter().filter_map(|family| family.first()).map(key));
            let mut families =
                IndexMap::<_, IndexMap<Variant, bool, FxBuildHasher>, FxBuildHasher>::default();
            for plain in standard
                .into_iter()
                .filter(|it| are_wanted.next() == Some(true) || own_keys.contains(&key(it)))
            {
                let (family, others) = (families.entry(key(&plain)).or_default(), plain.usual_others());
                family.extend([plain].into_iter().chain(others).map(|variant| (variant, true)));
            }
            for variant in own.into_iter().flatten() {
                if variant.is_plain() {
                    self.derived.insert(variant.query, explored.contains(&variant));
                }
                families.entry(key(&variant)).or_default().entry(variant).or_insert(false);
            }
            let planned = |(variant, is_standard)| PlannedProbe::new(Subject::Variant(variant), is_standard);
            self.families
                .extend(families.into_values().map(|family| family.into_iter().map(planned).collect()));
            self.due.extend(due);
        }
        self.families
            .extend(scope.functions.iter().map(|it| vec![PlannedProbe::new(Subject::Given(it), false)]));
    }

    /// Finds the branches that each probe takes, and leaves out those whose code is the same `before`.
    fn follow(&mut self, before: Option<&Subtarget>, is_whole: bool, progress: Progress) {
        let (subtarget, edit, table) = (self.subtarget, &self.edit, self.subtarget.table());
        let run = |(legalizer, old): &mut (Legalizer, Option<Legalizer>), planned: &PlannedProbe| {
            let (function, mut remarks) = (planned.build(subtarget)?.function, Remarks::default());
            let result = Legalized::new(legalizer, &function, &mut remarks);
            let footprint = legalizer.footprint();
            let asked = footprint.queries.iter().filter(|query| edit.may_touch(query.opcode));
            remarks.0.extend(asked.flat_map(|query| table.remarks(query)));
            let names = function.insts().filter_map(|inst| function.intrinsic(inst));
            let lines =
                names.filter_map(|name| table.intrinsic(name).rule).map(|rule| table.rule(rule).branch());
            let branches = look::branches(&remarks.0).chain(lines).filter(|&branch| edit.has_branch(branch));
            let templates =
                footprint.expansions.iter().copied().filter(|&name| is_whole && edit.changes_template(name));
            let is_changed = old
                .as_mut()
                .is_none_or(|old| Legalized::new(old, &function, &mut Remarks::default()) != result);
            Some((BTreeSet::from_iter(branches), Vec::from_iter(templates), is_changed))
        };
        let legalizers = || (subtarget.legalizer(), before.map(Subtarget::legalizer));
        let runs = sweep(&Vec::from_iter(self.probes()), progress, legalizers, |state, planned| {
            Some(run(state, planned))
        });
        let (mut runs, mut templates) = (runs.into_iter(), FxHashSet::<Symbol>::default());
        for family in &mut self.families {
            family.retain_mut(|planned| {
                let Some((branches, names, is_changed)) = runs.next().flatten() else { return false };
                templates.extend(names);
                self.harmless.extend(branches.iter().filter(|_| !is_changed));
                planned.branches = Vec::from_iter(branches);
                is_changed
            });
        }
        self.families.retain(|family| !family.is_empty());
        // Rust runs a few templates that no rule names.
        templates.retain(|&name| table.opcodes().into_iter().all(|opcode| !table.runs(opcode, name)));
        self.due.extend(templates.into_iter().flat_map(|name| edit.survey_of_template(name).branches));
    }

    /// What is covered, if the branches of `checked` have been checked.
    pub(crate) fn coverage(&self, checked: impl IntoIterator<Item = Branch>) -> Coverage {
        let (checked, mut coverage) = (FxHashSet::from_iter(checked), Coverage::default());
        let reached = FxHashSet::from_iter(self.probes().flat_map(|planned| &planned.branches));
        for &branch in &self.due {
            let gap = match reached.contains(&branch) {
                true => (!checked.contains(&branch)).then_some(Gap::NoVerdict),
                false => (!self.harmless.contains(&branch)).then_some(Gap::NotReached),
            };
            coverage.add(self.subtarget.table(), branch, gap, !self.edit.may_serve_others(branch));
        }
        coverage
    }
}

pub(crate) fn users_edit(subtarget: &Subtarget) -> Edit<'_> {
    let before = subtarget.without_users_overlays().map(Subtarget::table);
    Edit::of_files(subtarget.table(), before, |name, origin| subtarget.is_users_file(name, origin))
}
