//! Finds the variants of one query that take its rule each way.
//!
//! Each variant gets one step. What the template asks on the way decides which variants of it are tried next, and one
//! is kept if it shows something new. So a guard is passed condition by condition.

use std::collections::VecDeque;

use gisel_legalizer::Legalizer;
use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Opcode, Properties, Type};
use gisel_rules::{Action, Remark};
use gisel_simulator::{FunctionMode, Subtarget};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::look::{Look, hash};
use super::values;
use crate::Variant;
use crate::shapes::{has_floats, roles};
use crate::source::Source;
use crate::variant::{flags, is_block_operation};

/// How many variants of one query get a step.
const MOST_LOOKS: usize = 6000;
/// How many sources of a long list are varied.
const MOST_SOURCES: usize = 5;
const BLOCK_LENGTHS: [u128; 10] = [0, 1, 3, 7, 8, 15, 20, 32, 33, 100];
const SMALL_CODE: FunctionMode =
    FunctionMode { title: "optsize", convention: "", attributes: &["optsize"], cleared_keys: &[] };

/// Something that a variant can be the first to show. Each but the first is that of one path through the branches.
#[derive(PartialEq, Eq, Hash)]
enum Novelty {
    /// The conditions came out in this way, and these facts had values.
    Route(u64),
    /// On a route, the sides of the comparison with this number differ by this little.
    Threshold(u64, usize, i128),
    Shape(u64, u64),
    /// The source at this place comes from this opcode.
    Maker(u64, usize, Opcode),
    /// The fact with this number has this value.
    Value(u64, usize, i128),
}

pub struct Explorer<'a, 's> {
    subtarget: &'s Subtarget,
    legalizer: &'a mut Legalizer<'s>,
    /// Those in the conditions of the user's rules.
    numbers: &'a [i128],
    /// Whether each value of a fact counts as new, since the template may compute with it.
    keeps_values: bool,
    tried: FxHashSet<Variant>,
    seen: FxHashSet<Novelty>,
    pending: VecDeque<(Variant, Look)>,
    kept: IndexSet<Variant>,
}

impl<'a, 's> Explorer<'a, 's> {
    pub fn new(
        subtarget: &'s Subtarget,
        legalizer: &'a mut Legalizer<'s>,
        numbers: &'a [i128],
        keeps_values: bool,
    ) -> Self {
        let (tried, seen, pending, kept) = Default::default();
        Explorer { subtarget, legalizer, numbers, keeps_values, tried, seen, pending, kept }
    }

    /// `plain`, and then its variants.
    pub fn run(mut self, plain: &Variant) -> Vec<Variant> {
        self.consider(plain.clone(), true);
        self.kept.extend(in_context(plain, self.subtarget, &[G_FREEZE, G_LOAD, G_XOR]));
        if plain.call.is_none() && self.subtarget.table().answer(&plain.query).action == Action::Legal {
            self.pending.clear();
        }
        let mut paths = FxHashSet::default();
        while let Some((parent, look)) = self.pending.pop_front() {
            let numbers = self.numbers_of(&look);
            if paths.insert(look.path) {
                self.left_open(&parent, &look, &numbers).into_iter().for_each(|it| self.consider(it, true));
            }
            self.answers(&parent, &look, &numbers).into_iter().for_each(|it| self.consider(it, false));
        }
        self.kept.into_iter().collect()
    }

    /// Keeps `variant` if it `is_wanted` or shows something new, and goes on from it if its conditions do.
    fn consider(&mut self, variant: Variant, is_wanted: bool) {
        let is_fresh = self.tried.len() < MOST_LOOKS && self.tried.insert(variant.clone());
        if !is_fresh && !is_wanted {
            return;
        }
        let Some(look) = Look::at(&variant, self.subtarget, self.legalizer) else { return };
        let decision = |&remark: &Remark| match remark {
            Remark::Took(_) | Remark::Decided(_) => Some(remark),
            Remark::AskedFact { value, .. } => Some(Remark::Decided(value.is_some())),
            _ => None,
        };
        let route = hash(Vec::from_iter(look.remarks.iter().filter_map(decision)));
        let (mut leads_on, mut is_new) = (self.seen.insert(Novelty::Route(route)), is_wanted);
        for (number, remark) in look.remarks.iter().enumerate() {
            match *remark {
                Remark::Compared(Some(left), Some(right)) if left.abs_diff(right) <= 1 => {
                    leads_on |= self.seen.insert(Novelty::Threshold(route, number, left - right))
                }
                Remark::AskedFact { value: Some(value), .. } if self.keeps_values => {
                    is_new |= self.seen.insert(Novelty::Value(look.path, number, value))
                }
                _ => {}
            }
        }
        is_new |= self.seen.insert(Novelty::Shape(look.path, look.shape));
        for (place, maker) in variant.sources.iter().filter_map(|it| Some((it.0, it.1.maker()?))) {
            is_new |= self.seen.insert(Novelty::Maker(look.path, place, maker));
        }
        self.kept.extend((is_new || leads_on).then(|| variant.clone()));
        self.pending.extend(leads_on.then_some((variant, look)));
    }

    fn numbers_of(&self, look: &Look) -> Vec<i128> {
        let sides = |remark: &Remark| {
            if let Remark::Compared(left, right) = *remark { [right, left] } else { [None; 2] }
        };
        let compared = look.remarks.iter().flat_map(sides).flatten();
        IndexSet::<i128>::from_iter(self.numbers.iter().copied().chain(compared)).into_iter().collect()
    }

    /// What each path gets, whether or not it asks: all flags, predicates, immediates and modes, and poison.
    fn left_open(&self, parent: &Variant, look: &Look, numbers: &[i128]) -> Vec<Variant> {
        let query = &parent.query;
        let mut variants = Vec::from_iter(flags(query, true).iter().map(|&flags| parent.with_flags(flags)));
        variants.extend(parent.with_usual_immediates());
        variants.extend(query.memory.map(|_| Variant { is_volatile: true, ..parent.clone() }));
        for (place, (ty, typical)) in open_slots(parent) {
            let sources = match ty {
                Some(ty) if is_block_operation(query.opcode) && place == 2 => {
                    let asked = numbers
                        .iter()
                        .filter_map(|&it| u128::try_from(it).ok().filter(|it| (1..4096).contains(it)));
                    let lengths = BLOCK_LENGTHS.into_iter().chain(asked.flat_map(|it| [it, it + 1]));
                    lengths.map(|it| Source::Int(ApInt::new(ty.bits(), it))).chain([Source::Input]).collect()
                }
                Some(_) => vec![Source::Poison],
                None => values::immediates(query, place, &typical, numbers),
            };
            variants.extend(sources.into_iter().map(|source| parent.with_source(place, source)));
        }
        if look.has_floats || has_floats(query.opcode) {
            variants.extend(in_modes(parent, self.subtarget.simulator().target().info.function_modes));
        }
        variants
    }

    /// The variants of `parent` that may get another answer to something that its step asked.
    fn answers(&self, parent: &Variant, look: &Look, numbers: &[i128]) -> Vec<Variant> {
        let (mut variants, mut facts) = (Vec::new(), IndexSet::new());
        for remark in &look.remarks {
            match *remark {
                Remark::AskedFlags(asked) if can_have(parent, asked) => {
                    variants.push(parent.with_flags(asked))
                }
                Remark::AskedFact { name, has_register: true, .. } => _ = facts.insert(name),
                Remark::AskedFact { .. } => {
                    let modes = self.subtarget.simulator().target().info.function_modes;
                    variants.extend(in_modes(parent, modes).chain(in_modes(parent, &[SMALL_CODE])))
                }
                Remark::Compared(Some(left), Some(right)) => variants
                    .extend(right.checked_sub(left).into_iter().flat_map(|distance| moved(parent, distance))),
                Remark::Decided(_)
                    if parent.source(0).is_none() && matches!(parent.query.opcode, G_ICMP | G_FCMP) =>
                {
                    variants.extend(parent.with_usual_immediates())
                }
                _ => {}
            }
        }
        for (place, (ty, typical)) in open_slots(parent) {
            let sources = match ty {
                None if parent.sources.is_empty() && parent.flags.is_empty() => Vec::new(),
                None => values::immediates(&parent.query, place, &typical, numbers),
                Some(ty) if facts.is_empty() && parent.sources.is_empty() => values::few_constants(ty),
                Some(ty) => {
                    let is_float = holds_floats(parent, ty);
                    facts
                        .iter()
                        .flat_map(|fact| values::for_fact(fact.as_str(), ty, is_float, numbers))
                        .collect()
                }
            };
            variants.extend(sources.into_iter().map(|source| parent.with_source(place, source)));
        }
        variants
    }
}

/// The variants in which the combines cannot take an artifact away, and those in which a type that no register holds
/// comes from one of `makers`.
pub fn in_context(plain: &Variant, subtarget: &Subtarget, makers: &[Opcode]) -> Vec<Variant> {
    let slots = plain.slots().into_iter().enumerate();
    let registers =
        Vec::from_iter(slots.filter(|it| it.1.1 == Source::Input).filter_map(|it| Some((it.0, it.1.0?))));
    let with_each = |places: &[(usize, Type)], source: Source| {
        let start = Variant { keeps_results: source == Source::Opaque, ..plain.clone() };
        places.iter().fold(start, |variant, &(place, _)| variant.with_source(place, source.clone()))
    };
    let is_artifact = plain.query.opcode.is(Properties::ARTIFACT);
    let mut variants =
        Vec::from_iter(is_artifact.then(|| with_each(&registers[..registers.len().min(2)], Source::Opaque)));
    let unheld =
        registers.iter().copied().filter(|&(_, ty)| subtarget.convention().register(0, ty).is_none());
    let unheld = Vec::from_iter(unheld.take(2));
    if !unheld.is_empty() {
        variants
            .extend(makers.iter().map(|&maker| with_each(&unheld, Source::Through(maker, Flags::empty()))));
    }
    variants
}

/// The sources that are still the typical ones. Of a long list, the last one and the first few.
fn open_slots(variant: &Variant) -> impl Iterator<Item = (usize, (Option<Type>, Source))> {
    let slots = variant.slots();
    let count = slots.len();
    let is_varied = move |place| count <= MOST_SOURCES || place < 2 || place + 1 == count;
    slots
        .into_iter()
        .enumerate()
        .filter(move |&(place, _)| is_varied(place) && variant.source(place).is_none())
}

fn in_modes(parent: &Variant, modes: &'static [FunctionMode]) -> impl Iterator<Item = Variant> {
    modes.iter().filter(|_| parent.mode.is_none()).map(|mode| Variant { mode: Some(mode), ..parent.clone() })
}

/// `parent` with one of its constants or immediates moved by about `distance`, which may settle a comparison.
fn moved(parent: &Variant, distance: i128) -> Vec<Variant> {
    let steps = [distance, distance.saturating_add(1), distance.saturating_sub(1), distance.saturating_neg()];
    let by = |(place, source): &(usize, Source), step: i128| {
        let source = match source {
            Source::Int(value) => Source::Int(value + &ApInt::from_signed(value.width(), step)),
            Source::Imm(value) if parent.query.opcode != G_FENCE => {
                Source::Imm(value.checked_add(step.try_into().ok()?)?)
            }
            _ => return None,
        };
        Some(parent.with_source(*place, source))
    };
    let sources = parent.sources.iter().filter(|it| !(is_block_operation(parent.query.opcode) && it.0 == 2));
    sources.flat_map(|source| steps.map(|step| by(source, step))).flatten().collect()
}

/// An intrinsic or an opcode that a rule file declares may have any flags.
fn can_have(variant: &Variant, asked: Flags) -> bool {
    let possible = flags(&variant.query, true).iter().fold(Flags::empty(), |all, &more| all | more);
    possible.contains(asked) || variant.call.is_some() || !variant.query.opcode.is_builtin()
}

fn holds_floats(variant: &Variant, ty: Type) -> bool {
    let mut indices = roles(variant.query.opcode).into_iter().zip(variant.query.types);
    let is_float =
        ty.has_float_kind() || variant.call.is_some() || indices.any(|it| it.0.is_float() && it.1 == ty);
    is_float && ty.float_format().is_some()
}
