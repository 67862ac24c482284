//! Puts what a pass did wrong into words, so that suspects with the same words can be one finding.

use std::collections::BTreeSet;

use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Properties, Reg};

use super::symptom::{POISON_FLAGS, Sides};
use super::{Harm, Symptom};

pub(super) const WIDENS: &str = "keeps the flags of an operation that it widens";
pub(super) const OVERPROMISES: &str = "copies fast-math flags to where they do not hold";

/// The cause, if that shows even in a large function.
pub(super) fn evident(symptom: &Symptom, sides: &Sides) -> Option<String> {
    match symptom {
        Symptom::Miscompile(Harm::Overpromise, _) => Some(OVERPROMISES.to_owned()),
        Symptom::Miscompile(..) => {
            let (before, after) = (&sides.before.as_ref()?.0, sides.after.as_ref()?);
            let all = sides.overflagged.iter().all(|&inst| is_widened(before, after, inst));
            (all && !sides.overflagged.is_empty()).then(|| WIDENS.to_owned())
        }
        Symptom::Breakdown(breakdown) if symptom.harm() == Harm::Fallback => Some(summary(&breakdown.cause)),
        Symptom::Breakdown(_) => None,
    }
}

/// The cause. It says most of a function that is reduced.
pub(super) fn of(symptom: &Symptom, sides: &Sides) -> String {
    evident(symptom, sides).unwrap_or_else(|| {
        let mut names = touched(sides);
        let Some(root) = names.pop() else {
            return if let Symptom::Breakdown(it) = symptom {
                summary(&it.cause)
            } else {
                "new code".to_owned()
            };
        };
        match Vec::from_iter(BTreeSet::from_iter(names)).join(", ") {
            others if others.is_empty() => root.to_owned(),
            others => format!("{root} of {others}"),
        }
    })
}

/// The operations that the pass removes, in order; or else those that it edits; or else the glue that it changes.
pub(super) fn touched(sides: &Sides) -> Vec<&'static str> {
    let Some((before, _)) = &sides.before else { return Vec::new() };
    let shapes = |with_sources| {
        BTreeSet::from_iter(
            sides.after.iter().flat_map(|after| after.insts().map(move |it| shape(after, it, with_sources))),
        )
    };
    let pick = |(with_sources, with_glue): (bool, bool)| {
        let kept = shapes(with_sources);
        let is_wanted =
            |&inst: &Inst| before.is(inst, Properties::GENERIC) && with_glue || computes(before, inst);
        let gone =
            before.insts().filter(is_wanted).filter(|&it| !kept.contains(&shape(before, it, with_sources)));
        Vec::from_iter(
            gone.map(|inst| before.intrinsic(inst).map_or(before.opcode(inst).name(), |it| it.as_str())),
        )
    };
    let mut tiers = [(false, false), (true, false), (true, true)].into_iter().map(pick);
    tiers.find(|names| !names.is_empty()).unwrap_or_default()
}

/// What an instruction that a pass leaves alone has in common with its earlier self. Registers keep their numbers.
fn shape(function: &Function, inst: Inst, with_sources: bool) -> String {
    let describe = |reg: Reg, with_name: bool| {
        format!(
            " {}:{}",
            if with_name { function.display_reg(reg) } else { String::new() },
            function.ty(reg).without_kind()
        )
    };
    let results = function.defs(inst).map(|reg| describe(reg, true));
    let sources = function.source_regs(inst).map(|reg| describe(reg, with_sources));
    results.chain(sources).fold(function.opcode(inst).to_string(), |text, word| text + &word)
}

/// Whether `inst` does more than to name a value or to move its bits.
fn computes(function: &Function, inst: Inst) -> bool {
    let opcode = function.opcode(inst);
    let is_glue = opcode.is(Properties::ARTIFACT)
        || matches!(
            opcode,
            G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF | G_INTTOPTR | G_PTRTOINT | G_BITCAST | G_BR
        );
    opcode.name().starts_with("G_") && !opcode.name().starts_with("G_ASSERT") && !is_glue
}

/// Whether the flagged `inst` of `after` is wider than whatever it may have come from.
fn is_widened(before: &Function, after: &Function, inst: Inst) -> bool {
    let width = |function: &Function, inst| {
        let regs = function.defs(inst).chain(function.source_regs(inst).take(1));
        regs.map(|reg| function.ty(reg).element_bits()).max().unwrap_or(0)
    };
    let is_narrower = |earlier: Inst| width(before, earlier) < width(after, inst);
    let is_model = |&earlier: &Inst| {
        before.opcode(earlier) == after.opcode(inst)
            && before.flags(earlier).contains(after.flags(inst) & POISON_FLAGS)
    };
    let mut operations = before.insts().filter(|&earlier| computes(before, earlier)).peekable();
    before.insts().filter(is_model).any(is_narrower)
        || operations.peek().is_some() && operations.all(is_narrower)
}

/// llc's `message` without the registers and types of the instruction that it quotes.
fn summary(message: &str) -> String {
    let Some((reason, quoted)) = message.split_once(": ") else { return message.to_owned() };
    let mut words = quoted.split([' ', '(', ')', ',', '@']);
    match words.clone().find(|it| it.starts_with("llvm.")).or_else(|| words.find(|it| it.starts_with("G_"))) {
        Some(name) => format!("{reason}: {name}"),
        None => format!("{reason}: {}", quoted.split([':', '\'']).next().unwrap_or_default().trim()),
    }
}
