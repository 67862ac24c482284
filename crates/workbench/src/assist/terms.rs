//! The names that can stand at a place, each with what is known about it.

use gisel_legalizer::Combine;
use gisel_mir::{Opcode, Symbol};
use gisel_rules::Lint;
use gisel_rules::outline::{self, Defined, Definition};
use indexmap::{IndexMap, IndexSet};

use super::manual::{self, Article, Topic};
use super::site::{Site, Slot, tokens};
use super::{Assistant, Term, TermKind};

const COMMON_TYPES: [&str; 8] = ["s1", "s8", "s16", "s32", "s64", "s128", "p0", "p1"];

impl Assistant<'_> {
    /// The terms of `slot`. Of two that share a name, the first counts.
    pub(super) fn terms(&self, slot: Slot, site: &Site) -> Vec<Term> {
        let hooks = self.subtargets.first().map(|subtarget| subtarget.hooks());
        let in_rust = |what: &str, names: &mut dyn Iterator<Item = Symbol>| {
            let term = |name: Symbol| {
                Term::new(TermKind::Function, name.as_str(), format!("{what}, written in Rust."))
            };
            Vec::from_iter(names.map(term))
        };
        let terms = match slot {
            Slot::Nothing | Slot::File => vec![],
            Slot::Declaration => vec![documented(TermKind::Keyword, Topic::Declaration, outline::keywords())],
            Slot::Rule => vec![
                documented(TermKind::Rule, Topic::Rule, outline::rule_forms()),
                keywords(&["inherited", "if"]),
            ],
            Slot::Statement => vec![keywords(&["let", "call"]), self.opcodes()],
            Slot::Opcodes => vec![self.opcodes(), self.defined(Defined::Let)],
            Slot::Expansion => {
                let recipes = in_rust("A recipe", &mut hooks.into_iter().flat_map(|it| it.recipe_names()));
                vec![self.defined(Defined::Template), recipes]
            }
            Slot::Callee => {
                let steps = in_rust("A step", &mut hooks.into_iter().flat_map(|it| it.step_names()));
                vec![self.defined(Defined::Template), steps]
            }
            Slot::Feature if site.heading.first() == Some(&"processor") => {
                vec![self.features(), self.defined(Defined::Processor)]
            }
            Slot::Feature => vec![self.features()],
            Slot::Combine => vec![Vec::from_iter(
                Combine::ALL.iter().map(|it| Term::new(TermKind::Value, it.name(), it.meaning())),
            )],
            Slot::Lint => vec![Vec::from_iter(
                Lint::ALL.iter().map(|it| Term::new(TermKind::Value, it.name(), it.meaning())),
            )],
            Slot::Intrinsic => {
                let names = self.subtargets.iter().take(1).flat_map(|it| it.table().intrinsic_names());
                vec![names.map(|name| Term::new(TermKind::Opcode, name, "")).collect()]
            }
            Slot::Register => vec![self.locals(site, true)],
            Slot::Value => vec![
                self.locals(site, false),
                self.defined(Defined::Let),
                documented(TermKind::Function, Topic::Expression, outline::functions()),
                in_rust("A fact", &mut hooks.into_iter().flat_map(|it| it.fact_names())),
                self.opcodes(),
                COMMON_TYPES.map(|name| Term::new(TermKind::Type, name, "")).into(),
                keywords(&[
                    "true",
                    "false",
                    "if",
                    "then",
                    "else",
                    "in",
                    "with",
                    "inherited",
                    "inherit",
                    "call",
                ]),
            ],
        };
        let mut seen = IndexSet::new();
        terms.into_iter().flatten().filter(|term| seen.insert(term.name.clone())).collect()
    }

    /// What counts for each name of this kind, on any of the subtargets, if `own` is all of this file.
    pub(super) fn definitions(&self, kind: Defined, own: &str) -> IndexMap<Symbol, Vec<Definition>> {
        let own = outline::of_text(self.file, own);
        let mut all = IndexMap::<Symbol, Vec<Definition>>::new();
        for subtarget in self.subtargets {
            let others = subtarget.table().outline().into_iter().filter(|it| it.file() != self.file);
            let mut last = IndexMap::<Symbol, Vec<Definition>>::new();
            for definition in others.chain(own.iter().cloned()).filter(|it| it.kind == kind) {
                // The clauses of one file add up.
                let earlier = last.entry(definition.name).or_default();
                earlier.retain(|it| kind == Defined::Template && it.file() == definition.file());
                earlier.push(definition);
            }
            for definition in last.into_values().flatten() {
                let known = all.entry(definition.name).or_default();
                if known.iter().all(|it| (it.file(), it.text()) != (definition.file(), definition.text())) {
                    known.push(definition);
                }
            }
        }
        all
    }

    fn defined(&self, kind: Defined) -> Vec<Term> {
        let term = |(name, definitions): (Symbol, Vec<Definition>)| {
            let (name, parameters) = (name.as_str(), definitions[0].parameters.join(", "));
            let (kind, spelling) = match parameters.is_empty() {
                true => (TermKind::Value, name.to_owned()),
                false => (TermKind::Function, format!("{name}({parameters})")),
            };
            Term { spelling, definitions, ..Term::new(kind, name, "") }
        };
        self.definitions(kind, self.text).into_iter().map(term).collect()
    }

    fn features(&self) -> Vec<Term> {
        let mut definitions = self.definitions(Defined::Feature, self.text);
        let known = self
            .subtargets
            .iter()
            .take(1)
            .flat_map(|it| it.table().features())
            .map(|it| Symbol::new(it.name));
        let names: IndexSet<Symbol> = known.chain(definitions.keys().copied()).collect();
        let term = |name: Symbol| {
            let states = self.subtargets.iter().map(|subtarget| {
                let state = if subtarget.table().has_feature(name.as_str()) { "on" } else { "off" };
                format!("`{}`: {state}", subtarget.processor())
            });
            let term = Term::new(TermKind::Value, name.as_str(), Vec::from_iter(states).join(", "));
            Term { definitions: definitions.swap_remove(&name).unwrap_or_default(), ..term }
        };
        names.into_iter().map(term).collect()
    }

    fn opcodes(&self) -> Vec<Term> {
        let mut definitions = self.definitions(Defined::Opcode, self.text);
        let known = self.subtargets.iter().take(1).flat_map(|it| it.dialect().opcodes());
        let mut terms = Vec::from_iter(known.map(opcode_term));
        terms.iter_mut().for_each(|it| {
            it.definitions = definitions.swap_remove(&Symbol::new(&it.name)).unwrap_or_default()
        });
        let new = |(name, definitions): (Symbol, _)| Term {
            definitions,
            ..Term::new(TermKind::Opcode, name.as_str(), "")
        };
        terms.into_iter().chain(definitions.into_iter().map(new)).collect()
    }

    /// The registers that the enclosing declaration has mentioned so far, or else its other parameters and names.
    fn locals(&self, site: &Site, registers: bool) -> Vec<Term> {
        let is_name = |name: &&str| name.starts_with(char::is_alphabetic) && !registers;
        let is_register = |name: &&str| name.starts_with('%') && !["%", "%_"].contains(name) && registers;
        let parameters = match site.heading[..] {
            ["let" | "expand", _, "(", ref rest @ ..] => {
                rest.split(|&it| it == ")").next().unwrap_or_default()
            }
            _ => &[],
        };
        let words = Vec::from_iter(self.words_before(site).map(|(_, word)| word));
        let lets = words.windows(2).skip(1).filter(|pair| pair[0] == "let").map(|pair| pair[1]);
        let names = parameters
            .iter()
            .copied()
            .chain(lets)
            .filter(is_name)
            .chain(words.iter().copied().filter(is_register));
        names.map(|name| Term::new(TermKind::Local, name, "")).collect()
    }

    /// The tokens of the enclosing declaration up to `site`, with their offsets.
    pub(super) fn words_before(&self, site: &Site) -> impl Iterator<Item = (usize, &str)> {
        let text = self.text.get(site.heading_start..site.word.start).unwrap_or_default();
        let lines = text
            .split_inclusive('\n')
            .scan(site.heading_start, |next, line| Some((std::mem::replace(next, *next + line.len()), line)));
        lines.flat_map(|(start, line)| {
            tokens(line).take_while(|it| it.1 != "#").map(move |(at, it)| (start + at, it))
        })
    }
}

impl Term {
    fn new(kind: TermKind, name: &str, prose: impl Into<String>) -> Term {
        Term {
            kind,
            name: name.to_owned(),
            spelling: name.to_owned(),
            prose: prose.into(),
            definitions: Vec::new(),
        }
    }
}

fn documented(kind: TermKind, topic: Topic, names: impl Iterator<Item = &'static str>) -> Vec<Term> {
    let term = |name| match manual::article(topic, name) {
        Some(Article { spelling, prose }) => Term { spelling, ..Term::new(kind, name, prose) },
        None => Term::new(kind, name, ""),
    };
    names.map(term).collect()
}

fn keywords(names: &[&str]) -> Vec<Term> {
    names.iter().map(|name| Term::new(TermKind::Keyword, name, "")).collect()
}

/// It is spelled as a statement is, such as `type0 = G_SHL type0, type1`.
fn opcode_term(opcode: Opcode) -> Term {
    let signature = opcode.signature();
    let operand = |at| signature.type_index(at).map_or("_".to_owned(), |index| format!("type{index}"));
    let mut operands = Vec::from_iter((0..signature.num_operands()).map(operand));
    operands.extend(signature.is_variadic().then(|| "...".to_owned()));
    let (results, sources) = operands.split_at(signature.num_defs());
    let results = if results.is_empty() { String::new() } else { format!("{} = ", results.join(", ")) };
    let spelling = format!("{results}{opcode} {}", sources.join(", ")).trim_end().to_owned();
    let prose =
        if opcode.is_builtin() { format!("In LLVM: `TargetOpcode::{opcode}`") } else { String::new() };
    Term { spelling, ..Term::new(TermKind::Opcode, opcode.name(), prose) }
}
