//! One opcode's row of the report, as the data that `page.js` reads.
//!
//! A *form* is one query. A *cell* holds the forms that have one type for the opcode's value,
//! the usual one first. An *outcome* is what a subtarget makes of a form; equal ones are stored once.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use gisel_mir::{AtomicOrdering, Opcode, Type, op};
use gisel_rules::{Action, Answer, Edit, Query, Table};
use gisel_simulator::Subtarget;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::likeness::Likeness;
use crate::{
    Frame, Link, Plan, PlannedProbe, Probe, ProbeOutcome, Scope, Universe, Variant, is_broken_by_users_rules,
};

#[derive(Serialize)]
pub(super) struct Sheet {
    /// The columns in which the row has a cell.
    #[serde(skip)]
    pub(super) types: Vec<Type>,
    /// How many probes fail because of the user's own rules.
    #[serde(skip)]
    pub(super) broken: usize,
    name: &'static str,
    /// A packed [`Summary`].
    summary: String,
    /// Packed [`Details`].
    details: String,
}

/// What the matrix needs.
#[derive(Serialize)]
struct Summary<'a> {
    cells: BTreeMap<String, Vec<Form>>,
    outcomes: Vec<&'a Outcome>,
}

/// What a click unpacks.
#[derive(Serialize)]
struct Details<'a> {
    rules: Vec<&'a String>,
    /// One for each outcome.
    chains: Vec<&'a [ChainLink]>,
    codes: Vec<&'a String>,
}

#[derive(Serialize)]
struct Form {
    query: String,
    /// One for each subtarget.
    outcomes: Vec<usize>,
    #[serde(flatten)]
    likeness: Likeness,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Outcome {
    action: &'static str,
    /// `None` if legalization fails.
    count: Option<usize>,
    code: usize,
    #[serde(skip)]
    chain: Vec<ChainLink>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct ChainLink {
    depth: usize,
    times: usize,
    query: String,
    action: &'static str,
    answer: String,
    rule: usize,
    /// Whether legalization stops at this step.
    fails: bool,
}

/// The probes of one query.
#[derive(Default)]
struct Family {
    variants: IndexSet<Variant>,
    /// If not, it is shown only where `diff` would list it.
    is_always_shown: bool,
}

#[derive(Default)]
struct Store {
    outcomes: IndexSet<Outcome>,
    /// The final code, or the cause of a failure.
    codes: IndexSet<String>,
    rules: IndexSet<String>,
    broken: usize,
}

impl Sheet {
    pub(super) fn new(opcode: Opcode, subtargets: &[Arc<Subtarget>], overlaid: bool, frame: Frame) -> Sheet {
        let main = Universe::value_index(opcode);
        let mut legalizers: Vec<_> = subtargets.iter().map(|subtarget| subtarget.legalizer()).collect();
        let mut store = Store::default();
        let mut cells: IndexMap<Type, Vec<(Query, Form)>> = IndexMap::new();
        for (query, Family { variants, is_always_shown }) in families(opcode, subtargets, overlaid, frame) {
            let likeness = Likeness::new(&variants, subtargets, &mut legalizers);
            if !is_always_shown && !likeness.has_difference() {
                continue;
            }
            let outcomes = subtargets.iter().zip(&mut legalizers).map(|(subtarget, legalizer)| {
                match Probe::in_frame(subtarget, &query, frame) {
                    Ok(probe) => {
                        let outcome = probe.clone().run(legalizer);
                        let failure = outcome.failure.as_ref();
                        store.broken += usize::from(failure.is_some_and(|it| {
                            is_broken_by_users_rules(&probe.function, subtarget, it.kind())
                        }));
                        store.add(&outcome, subtarget.table())
                    }
                    Err(refusal) => store.intern("", None, refusal.message().to_owned(), Vec::new()),
                }
            });
            let form = Form { query: query.to_string(), outcomes: outcomes.collect(), likeness };
            cells.entry(query.types[main]).or_default().push((query, form));
        }
        for (&value, forms) in &mut cells {
            forms.sort_by_cached_key(|(query, form)| {
                let outcomes = || form.outcomes.iter().map(|&outcome| &store.outcomes[outcome]);
                let failures = outcomes().filter(|it| it.count.is_none()).count();
                let illegal = outcomes().filter(|it| it.action != Action::Legal.name()).count();
                let length: usize = outcomes().filter_map(|it| it.count).sum();
                (oddities(query, value, &subtargets[0]), failures, illegal, length)
            });
        }
        store.sheet(opcode, cells)
    }
}

/// The queries of `opcode`, each with its probes on any of `subtargets`.
fn families(
    opcode: Opcode,
    subtargets: &[Arc<Subtarget>],
    overlaid: bool,
    frame: Frame,
) -> IndexMap<Query, Family> {
    let (opcodes, mut families) = ([opcode], IndexMap::<Query, Family>::new());
    let scope = Scope { all_halves: true, ..Scope::from(&opcodes) };
    let wholes = subtargets.iter().map(|subtarget| Plan::whole(subtarget, scope, frame));
    // `diff` also takes queries from the rules of a built-in overlay.
    let is_edited = |pair: &&[Arc<Subtarget>]| {
        overlaid && Edit::between(pair[0].table(), pair[1].table()).is_some_and(|it| it.may_touch(opcode))
    };
    let pairs = subtargets.chunks_exact(2).filter(is_edited);
    for plan in
        wholes.chain(pairs.map(|pair| Plan::between([&*pair[0], &*pair[1]], scope, frame, &|_, _| {})))
    {
        for probes in &plan.families {
            let Some(plain) = probes[0].variant() else { continue };
            let family = families.entry(plain.query).or_default();
            family.variants.extend(probes.iter().filter_map(PlannedProbe::variant).cloned());
            // Of the queries that come from the user's rules, the explored ones stand for the rest.
            family.is_always_shown |= probes[0].is_standard || plan.derived.get(&plain.query) == Some(&true);
        }
    }
    families
}

/// In how many ways `query` departs from the form in which programs have an operation on `value`.
fn oddities(query: &Query, value: Type, subtarget: &Subtarget) -> usize {
    let convention = subtarget.convention();
    let is_usual = |ty: &Type| match ty.has_pointers() {
        true => ty.address_space() == convention.address_space(),
        false => [1, convention.word_bits(), value.element_bits()].contains(&ty.element_bits()),
    };
    let types = query.types.iter().filter(|&ty| ty.is_valid() && *ty != value && !is_usual(ty));
    let access = query.memory.iter().flat_map(|memory| {
        let natural = u64::from(memory.ty.bits().next_power_of_two().min(4 * convention.word_bits()));
        let extends = matches!(query.opcode, op::G_SEXTLOAD | op::G_ZEXTLOAD);
        let is_odd_size = memory.ty != value && memory.ty.bits() < 8;
        [
            (memory.ty != value) != extends,
            is_odd_size,
            memory.align_bits < natural,
            memory.ordering != AtomicOrdering::NotAtomic,
        ]
    });
    types.count() + access.filter(|&is_odd| is_odd).count()
}

pub(super) fn column_name(ty: Type) -> String {
    if ty.is_valid() { ty.to_string() } else { "no type".into() }
}

impl Store {
    fn add(&mut self, outcome: &ProbeOutcome, table: &Table) -> usize {
        let links = outcome.chain();
        let action = links.first().map_or("combined", |link| link.answer.action.name());
        let failure = outcome.failure.as_ref();
        let code = outcome.cause().unwrap_or_else(|| relative(&outcome.code().join("\n")));
        let mut chain = Vec::new();
        for Link { query, answer, expansion, depth, times, llc_cannot, .. } in links {
            let mut link = self.link(query, Answer { with: answer.with.or(expansion), ..answer }, table);
            link.answer.extend(llc_cannot.map(|_| ", which llc cannot do"));
            let fails = failure.is_some_and(|it| it.query() == query);
            chain.push(ChainLink { depth, times, fails, ..link });
        }
        // The step that fails may be on the code around the probed instruction.
        if let Some(failure) = failure.filter(|_| !chain.iter().any(|link| link.fails)) {
            chain.push(ChainLink { fails: true, ..self.link(failure.query(), failure.answer(), table) });
        }
        self.intern(action, outcome.count(), code, chain)
    }

    fn link(&mut self, query: Query, answer: Answer, table: &Table) -> ChainLink {
        let rule = answer.rule.map(|rule| table.rule(rule));
        let rule =
            rule.map_or_else(String::new, |rule| format!("{}:{}  {}", rule.file(), rule.line(), rule.text()));
        let (rule, action) = (self.rules.insert_full(rule).0, answer.action.name());
        let (query, answer) = (query.to_string(), answer.to_string());
        ChainLink { depth: 0, times: 1, query, action, answer, rule, fails: false }
    }

    fn intern(
        &mut self,
        action: &'static str,
        count: Option<usize>,
        code: String,
        chain: Vec<ChainLink>,
    ) -> usize {
        let code = self.codes.insert_full(code).0;
        self.outcomes.insert_full(Outcome { action, count, code, chain }).0
    }

    fn sheet(&self, opcode: Opcode, cells: IndexMap<Type, Vec<(Query, Form)>>) -> Sheet {
        let types = cells.keys().copied().collect();
        let cells = cells
            .into_iter()
            .map(|(ty, forms)| (column_name(ty), forms.into_iter().map(|(_, form)| form).collect()));
        let chains = self.outcomes.iter().map(|outcome| &outcome.chain[..]).collect();
        let [rules, codes] = [&self.rules, &self.codes].map(Vec::from_iter);
        Sheet {
            types,
            broken: self.broken,
            name: opcode.name(),
            summary: pack(&Summary { cells: cells.collect(), outcomes: Vec::from_iter(&self.outcomes) }),
            details: pack(&Details { rules, chains, codes }),
        }
    }
}

/// Writes each register as `%0` where it is new, and otherwise as how many registers ago it was new.
/// The code for one lane then repeats that for the lane before, and compresses to almost nothing.
fn relative(code: &str) -> String {
    let mut seen = IndexSet::new();
    let mut pieces = code.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        let _ = if number.is_empty() {
            write!(text, "%{rest}")
        } else {
            let (index, is_new) = seen.insert_full(number);
            write!(text, "%{}{rest}", if is_new { 0 } else { seen.len() - index })
        };
    }
    text
}

pub(super) fn to_json(data: &impl Serialize) -> String {
    serde_json::to_string(data).expect("the keys of all maps are text")
}

fn pack(data: &impl Serialize) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(to_json(data).as_bytes(), 9))
}

#[cfg(test)]
mod tests {
    #[test]
    fn registers_become_distances() {
        let code = "%7 = G_ADD %3, %3\n%9 = G_PHI %7, %bb.1";
        assert_eq!(super::relative(code), "%0 = G_ADD %0, %1\n%0 = G_PHI %3, %bb.1");
    }
}
