//! Reads a `rules` block or a clause of a built-in table when it is first used.
//!
//! A run needs few of them, and they are most of the text. They go through the same parser and checker as all
//! else. That cannot fail: tests load each built-in table in full, and nothing is deferred under an overlay that
//! changes what these parts may rely on.

use std::cell::Cell;
use std::iter::successors;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use gisel_mir::{Diagnostic, Opcode, parse_type};
use smallvec::SmallVec;

use super::check::{Checker, Summaries};
use super::{NameKind, bind_form};
use crate::errors::Errors;
use crate::eval::{Evaluator, Subject};
use crate::expr::{DeferredId, Name, Target};
use crate::source::Role;
use crate::syntax::{Clause, Contents, Entry, Expand, Item, Skipped, sound};
use crate::{Result, Rule, RuleId, Table, Template};

thread_local! {
    static TIME_READING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The contents of a `rules` block or of a clause.
pub(crate) struct Deferred {
    text: Skipped,
    /// For a block, what [`Rule::layer`] is to give.
    pub layer: u32,
    block: OnceLock<Box<Block>>,
    clause: OnceLock<Arc<Clause>>,
}

struct Block {
    entries: Vec<Entry>,
    rules: Vec<Rule>,
}

/// The rules of one opcode.
#[derive(Clone, Default)]
pub(crate) struct RuleList {
    base: Vec<RuleId>,
    /// The deferred blocks that are laid over those, in order.
    blocks: SmallVec<[DeferredId; 4]>,
    flattened: OnceLock<Vec<RuleId>>,
}

/// How long this thread has spent on reading deferred rules.
#[doc(hidden)]
pub fn time_reading_rules() -> Duration {
    TIME_READING.get()
}

impl Deferred {
    pub fn new(text: Skipped) -> Deferred {
        Deferred { text, layer: 0, block: OnceLock::new(), clause: OnceLock::new() }
    }
}

impl RuleList {
    pub fn new(base: Vec<RuleId>) -> RuleList {
        RuleList { base, ..RuleList::default() }
    }

    pub fn lay_over(&mut self, block: DeferredId) {
        self.blocks.push(block);
        self.flattened.take();
    }
}

impl Table {
    #[inline]
    pub(crate) fn clause<'t>(&'t self, expand: &'t Expand) -> &'t Clause {
        match expand.clause {
            Contents::Read(ref clause) => clause,
            Contents::Deferred(id) => {
                self.deferred[id.index()].clause.get_or_init(|| self.read_clause(id, expand))
            }
        }
    }

    pub(crate) fn entries<'t>(&'t self, contents: &'t Contents<Vec<Entry>>) -> &'t [Entry] {
        match *contents {
            Contents::Read(ref entries) => entries,
            Contents::Deferred(id) => &self.block(id).entries,
        }
    }

    #[inline]
    pub(crate) fn rules_of_block(&self, id: DeferredId) -> &[Rule] {
        &self.block(id).rules
    }

    #[inline]
    pub(crate) fn flattened<'t>(&self, opcode: Opcode, list: &'t RuleList) -> &'t [RuleId] {
        if list.blocks.is_empty() {
            return &list.base;
        }
        list.flattened.get_or_init(|| {
            let mut rules = Vec::new();
            self.add_layers(opcode, &list.base, &list.blocks, &mut rules);
            rules
        })
    }

    /// Starts from the top, so that a block is read only if those above it inherit from it.
    fn add_layers(&self, opcode: Opcode, base: &[RuleId], blocks: &[DeferredId], rules: &mut Vec<RuleId>) {
        let Some((&top, below)) = blocks.split_last() else { return rules.extend(base) };
        let mut pending = Vec::from_iter(self.block(top).entries.iter().rev());
        while let Some(entry) = pending.pop() {
            match entry {
                &Entry::Rule(id) => rules.push(id),
                Entry::Inherited => self.add_layers(opcode, base, below, rules),
                Entry::If(condition, then, otherwise) => {
                    let holds =
                        sound(|_| Evaluator::new(self, Subject::Opcode(opcode)).condition(*condition, &[]));
                    pending.extend(if holds { then } else { otherwise }.iter().rev());
                }
            }
        }
    }

    #[inline]
    fn block(&self, id: DeferredId) -> &Block {
        self.deferred[id.index()].block.get_or_init(|| self.read_block(id))
    }

    #[cold]
    fn read_block(&self, id: DeferredId) -> Box<Block> {
        let Deferred { text, layer, .. } = self.deferred[id.index()];
        read(|errors| {
            let (mut syntax, entries) = text.entries(&self.sources, errors)?;
            for rule in &mut syntax.rules {
                bind_form(rule, errors);
                rule.layer = layer;
            }
            Checker::new(self, &mut syntax.code, &mut Summaries::default(), errors)
                .block(&entries, &syntax.rules);
            self.code.deferred[id.index()].get_or_init(|| syntax.code.into());
            Ok(Block { entries, rules: syntax.rules }.into())
        })
    }

    #[cold]
    fn read_clause(&self, id: DeferredId, expand: &Expand) -> Arc<Clause> {
        read(|errors| {
            let (mut syntax, clause) = self.deferred[id.index()].text.clause(&self.sources, errors)?;
            Checker::new(self, &mut syntax.code, &mut Summaries::default(), errors).clause(expand, &clause);
            self.code.deferred[id.index()].get_or_init(|| syntax.code.into());
            Ok(clause)
        })
    }

    /// Fails if an overlay gives a name another meaning than the deferred parts were tested with.
    pub(super) fn refuse_redefinitions(&self) -> Result<()> {
        let is_overlays = |name: Name| self.sources.source(name.span).role == Role::Overlay;
        let is_new_let = |id: u32| {
            let mut lineage = successors(Some(id), |&id| self.lets[id as usize].previous);
            let name = self.lets[id as usize].name.symbol;
            lineage.all(|id| is_overlays(self.lets[id as usize].name))
                && matches!(self.undefined(name), Target::Unresolved)
                && parse_type(name.as_str(), &self.dialect).is_err()
        };
        let suits_callers = |template: &Template| {
            let mut lineage = successors(Some(template), |it| it.previous.as_deref());
            match lineage.find(|it| !is_overlays(it.clauses[0].name)) {
                Some(built_in) => built_in.clauses.iter().all(|it| template.takes(it.parameters)),
                None => ![NameKind::Recipe, NameKind::Step].iter().any(|&it| self.knows(it, template.name())),
            }
        };
        let mut lets =
            self.definitions.values().copied().filter(|&id| is_overlays(self.lets[id as usize].name));
        let mut templates = self.templates.values().filter(|it| is_overlays(it.clauses[0].name));
        require_all_text_unless(lets.all(is_new_let) && templates.all(suits_callers))
    }
}

/// Fails if `overlays` declare more than rules, templates and values, such as an opcode or a processor.
pub(super) fn refuse_other_declarations(overlays: &[Item]) -> Result<()> {
    overlays.iter().try_for_each(|item| match item {
        Item::If(_, then, otherwise) => {
            refuse_other_declarations(then).and(refuse_other_declarations(otherwise))
        }
        _ => require_all_text_unless(item.is_code() || matches!(item, Item::Combine(..))),
    })
}

/// No user sees this error, since the loader then starts again.
fn require_all_text_unless(is_harmless: bool) -> Result<()> {
    is_harmless.then_some(()).ok_or_else(|| Diagnostic::new("an overlay may not suit the deferred rules"))
}

fn read<T>(parse_and_check: impl FnOnce(&Errors) -> Result<T>) -> T {
    // WebAssembly has no clock.
    let start = (!cfg!(target_family = "wasm")).then(Instant::now);
    let contents = sound(parse_and_check);
    TIME_READING.set(TIME_READING.get() + start.map_or(Duration::ZERO, |start| start.elapsed()));
    contents
}
