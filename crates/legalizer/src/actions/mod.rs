//! How the actions that change types are carried out, one module for each family of opcodes.
//!
//! A family's `apply` fails with [`Unable::NO_RECIPE`] for what is not its own. Whatever no family takes is
//! split or padded lane by lane, if that is what the action asks for.

mod artifact;
mod control;
mod facts;
mod float;
mod integer;
mod jump_table;
mod lanewise;
pub(crate) mod libcall;
mod memory;
mod named_register;
mod reinterpret;
mod vector;

use gisel_mir::{Inst, Opcode, Type};
use gisel_rules::Action;

use crate::{FailureKind, Hooks, Outcome, Rewriter, Unable, changes, choices, parameters, quirks, require};
pub use memory::Access;

/// One action on one instruction. The insertion point is before the instruction.
#[derive(Clone, Copy)]
pub(crate) struct TypeChange {
    pub inst: Inst,
    pub opcode: Opcode,
    /// One of the five that change a type.
    pub action: Action,
    /// The type index to change.
    pub index: usize,
    /// Its present type.
    pub from: Type,
    /// Its new type, which is known to lie in the action's direction.
    pub to: Type,
}

type Family = fn(&mut Rewriter<'_>, TypeChange) -> Outcome;

const FAMILIES: &[Family] = &[
    reinterpret::apply,
    artifact::apply,
    control::apply,
    integer::apply,
    float::apply,
    memory::apply,
    vector::apply,
    lanewise::apply,
];

impl Default for Hooks {
    /// The target-independent recipes, steps and facts.
    fn default() -> Hooks {
        let mut hooks = Hooks::empty();
        hooks.parameters(parameters::ALL).parameters(quirks::ALL).parameters(changes::ALL);
        hooks.parameters(choices::ALL).replacement("jump_through_table", jump_table::lower);
        hooks.replacement("copy_named_register", named_register::lower);
        hooks.recipe("lane_by_lane", |rw, inst| lanewise::split(rw, inst, 1, None));
        artifact::register(&mut hooks);
        facts::register(&mut hooks);
        float::register(&mut hooks);
        integer::register(&mut hooks);
        memory::register(&mut hooks);
        vector::register(&mut hooks);
        hooks
    }
}

pub(crate) fn apply(rw: &mut Rewriter<'_>, change: TypeChange) -> Outcome {
    if !makes_progress(change) {
        let TypeChange { action, from, to, .. } = change;
        return Err(Unable::of(FailureKind::NoProgress, format!("{action} cannot turn {from} into {to}")));
    }
    let is_taken =
        |outcome: &Outcome| !outcome.as_ref().is_err_and(|unable| unable.kind == FailureKind::NoRecipe);
    FAMILIES.iter().map(|family| family(rw, change)).find(is_taken).unwrap_or(Err(Unable::NO_RECIPE))
}

/// Rules are the user's, so they may ask for nonsense such as widening `s32` to `s16`.
fn makes_progress(TypeChange { action, from, to, .. }: TypeChange) -> bool {
    from.is_valid()
        && to.bits() > 0
        && match action {
            Action::WidenScalar | Action::NarrowScalar if to.has_pointers() => false,
            Action::WidenScalar => to.element_bits() > from.element_bits() || to.bits() > from.bits(),
            Action::NarrowScalar => to.bits() < from.bits(),
            Action::FewerElements => to.lanes() < from.lanes() || !from.is_vector(),
            Action::MoreElements => to.lanes() > from.lanes(),
            _ => to != from && to.bits() == from.bits(),
        }
}

/// A rule can name any recipe for any opcode.
fn require_opcode(rw: &Rewriter<'_>, inst: Inst, opcode: Opcode) -> Outcome {
    require(rw.opcode(inst) == opcode, format_args!("the recipe is for {opcode}"))
}

fn require_same_element(from: Type, to: Type) -> Outcome {
    require(to.element().matches(from.element()), "the new type has another element type")
}

fn require_same_lanes(TypeChange { from, to, .. }: TypeChange) -> Outcome {
    require(to.lanes() == from.lanes(), "the new type has another number of lanes")
}
