//! The kinds of finding that lint reports, and the marks that accept them.

/// An `allow(lint, "reason")` mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allow {
    /// The kind of finding that is accepted.
    pub lint: Lint,
    /// Why.
    pub reason: String,
}

gisel_mir::named_enum! {
    /// A kind of fault in a rule set. Its name is the one in `allow(...)`.
    pub enum Lint {
        Hidden "hidden" "Earlier rules take every query that this one matches.",
        Cycle "cycle" "The rules lead back to a query that they started from.",
        NoProgress "no-progress" "The new type is not what the action needs, such as a widening to a narrower type.",
        NoRecipe "no-recipe" "Nothing implements the action for these types.",
        IllTyped "ill-typed" "The result does not pass the verifier.",
        Invalid "invalid" "The rule cannot be evaluated, as with a division by zero.",
        Unsupported "unsupported" "Some types cannot be legalized.",
        Unchecked "unchecked" "No rule looks at a type index.",
        LlcCannot "llc-cannot" "gisel carries the action out, but llc cannot.",
        Regression "regression" "Some types can be legalized without the overlays, but not with them.",
    }
}

impl Lint {
    /// Whether this is an error, not a warning.
    pub fn is_error(self) -> bool {
        !matches!(self, Lint::Unsupported | Lint::Unchecked | Lint::LlcCannot)
    }
}
