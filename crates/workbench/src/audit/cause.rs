//! Puts what a pass did wrong into words, so that suspects with the same words can be one finding.

use std::collections::BTreeSet;

use gisel_interp::POISON_FLAGS;
use gisel_mir::op::*;
use gisel_mir::{Function, Inst, Properties, Reg};

use super::symptom::Sides;
use super::{Harm, Symptom};
use crate::verification::{Invalid, Mismatch, Verdict};

const WIDENS: &str = "keeps the flags of an operation that it widens";
const OVERPROMISES: &str = "copies fast-math flags to where they do not hold";
/// How many copies are looked through. Ill-formed code can have a cycle of them.
const MAX_COPIES: usize = 8;

/// The cause, if that shows even in a large function.
pub(super) fn evident(symptom: &Symptom, sides: &Sides) -> Option<String> {
    match symptom {
        Symptom::Miscompile(Harm::Overpromise, _) if is_legalization(sides) => Some(OVERPROMISES.to_owned()),
        Symptom::Miscompile(Harm::IllFormed, Verdict::Refuted(it))
            if let Mismatch::Invalid(Invalid::IllFormed(fault)) = &it.mismatch
                && !is_legalization(sides) =>
        {
            Some(fault.message.clone())
        }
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
        let (mut names, replacement) = rewrite(sides);
        let Some(root) = names.pop() else {
            return if let Symptom::Breakdown(it) = symptom {
                summary(&it.cause)
            } else {
                "new code".to_owned()
            };
        };
        let others = Vec::from_iter(BTreeSet::from_iter(names)).join(", ");
        let others = if others.is_empty() { others } else { format!(" of {others}") };
        format!("{root}{others}{replacement}")
    })
}

/// The names of the operations that the pass has touched, and the words for what has become of the last of them.
/// The legalizer's choice of that says little, since it goes by the type.
pub(super) fn rewrite(sides: &Sides) -> (Vec<&'static str>, String) {
    let Some((before, _)) = &sides.before else { return Default::default() };
    let insts = touched(before, sides);
    let after = sides.after.as_ref().filter(|_| !is_legalization(sides));
    let replacement = after.zip(insts.last()).and_then(|(after, &root)| replacement(before, root, after));
    (insts.into_iter().map(|inst| name(before, inst)).collect(), replacement.unwrap_or_default())
}

/// Names the opcode that now defines the result of `root`. If that is unchanged or gone, it names one that the pass
/// has added.
fn replacement(before: &Function, root: Inst, after: &Function) -> Option<String> {
    let result = before.defs(root).next().map(|reg| before.display_reg(reg));
    let defines = |&inst: &Inst| after.defs(inst).any(|reg| Some(after.display_reg(reg)) == result);
    let heir = after.insts().find(defines).map(|inst| name(after, inst));
    let old = BTreeSet::from_iter(before.insts().map(|inst| name(before, inst)));
    let operations = after.insts().filter(|&inst| computes(after, inst)).map(|inst| name(after, inst));
    match operations.filter(|it| !old.contains(it)).last() {
        Some(new) if heir.is_none_or(|it| it == name(before, root)) => Some(format!(" brings in {new}")),
        _ => heir.map(|it| format!(" becomes {it}")),
    }
}

fn name(function: &Function, inst: Inst) -> &'static str {
    function.intrinsic(inst).map_or(function.opcode(inst).name(), |it| it.as_str())
}

fn is_legalization(Sides { before, after, .. }: &Sides) -> bool {
    let is_legal = |function: &Function| function.header.flag("legalized") == Some(true);
    after.as_ref().is_some_and(is_legal) && !before.as_ref().is_some_and(|it| is_legal(&it.0))
}

/// The operations that the pass removes or edits, in order; or else the glue that it changes.
fn touched(before: &Function, sides: &Sides) -> Vec<Inst> {
    // The legalizer renames the operands of much that it leaves alone.
    let with_sources = !is_legalization(sides);
    let shape = |function: &Function, inst| shape(function, inst, with_sources);
    let mut kept = BTreeSet::new();
    sides.after.iter().for_each(|after| kept.extend(after.insts().map(|inst| shape(after, inst))));
    let gone = before.insts().filter(|&inst| !kept.contains(&shape(before, inst)));
    let (operations, mut glue): (Vec<_>, Vec<_>) = gone.partition(|&inst| computes(before, inst));
    glue.retain(|&inst| before.is(inst, Properties::GENERIC));
    if operations.is_empty() { glue } else { operations }
}

/// What an instruction that a pass leaves alone has in common with its earlier self. Registers keep their numbers.
fn shape(function: &Function, inst: Inst, with_sources: bool) -> String {
    let describe = |reg: Reg| format!(" {}:{}", function.display_reg(reg), function.ty(reg).without_kind());
    let sources = function.source_regs(inst).filter(|_| with_sources).map(|reg| behind_copy(function, reg));
    let registers = function.defs(inst).chain(sources).map(describe);
    registers.fold(function.opcode(inst).to_string(), |text, word| text + &word)
}

/// An operand that is only moved to another register bank is the same operand.
fn behind_copy(function: &Function, reg: Reg) -> Reg {
    let source = |&reg: &Reg| {
        let copy = function.def(reg).filter(|&def| function.opcode(def) == COPY)?;
        function.source_regs(copy).next().filter(|&source| !function.is_physical(source))
    };
    std::iter::successors(Some(reg), source).take(MAX_COPIES).last().unwrap_or(reg)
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
    let mut words = quoted.split([' ', '(', ')', ',', '@', ':']);
    match words.clone().find(|it| it.starts_with("llvm.")).or_else(|| words.find(|it| it.starts_with("G_"))) {
        Some(name) => format!("{reason}: {name}"),
        None => {
            let after_results = quoted.split_once(" = ").map_or(quoted, |it| it.1);
            format!(
                "{reason}: {}",
                after_results.split([':', '\'', '%', '(']).next().unwrap_or_default().trim()
            )
        }
    }
}
