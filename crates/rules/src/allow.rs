//! The kinds of finding that lint reports, and the marks that accept them.

/// An `allow(lint, "reason")` mark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allow {
    /// The kind of finding that is accepted.
    pub lint: Lint,
    /// Why.
    pub reason: String,
}

/// A kind of fault in a rule set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Lint {
    /// Earlier rules take every query that this one matches.
    Hidden,
    /// The rules lead back to a query that they started from.
    Cycle,
    /// The new type is not what the action needs, such as a widening to a narrower type.
    NoProgress,
    /// Nothing implements the action for these types.
    NoRecipe,
    /// The result does not pass the verifier.
    IllTyped,
    /// The rule cannot be evaluated, as with a division by zero.
    Invalid,
    /// Some types cannot be legalized.
    Unsupported,
    /// No rule looks at a type index.
    Unchecked,
    /// gisel carries the action out, but llc cannot.
    LlcCannot,
    /// Some types can be legalized without the overlays, but not with them.
    Regression,
}

impl Lint {
    /// Every kind, errors first.
    pub const ALL: &[Lint] = {
        use Lint::*;
        &[
            Hidden,
            Cycle,
            NoProgress,
            NoRecipe,
            IllTyped,
            Invalid,
            Regression,
            Unsupported,
            Unchecked,
            LlcCannot,
        ]
    };

    /// Whether this is an error, not a warning.
    pub fn is_error(self) -> bool {
        !matches!(self, Lint::Unsupported | Lint::Unchecked | Lint::LlcCannot)
    }

    /// The name in `allow(...)`.
    pub fn name(self) -> &'static str {
        match self {
            Lint::Hidden => "hidden",
            Lint::Cycle => "cycle",
            Lint::NoProgress => "no-progress",
            Lint::NoRecipe => "no-recipe",
            Lint::IllTyped => "ill-typed",
            Lint::Invalid => "invalid",
            Lint::Unsupported => "unsupported",
            Lint::Unchecked => "unchecked",
            Lint::Regression => "regression",
            Lint::LlcCannot => "llc-cannot",
        }
    }
}
