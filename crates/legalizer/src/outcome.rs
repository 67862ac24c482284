//! How an action ends, and the ways in which it can fail.

use std::borrow::Cow;
use std::fmt;

use gisel_mir::Diagnostic;

/// The result of an action or a recipe.
pub type Outcome<T = ()> = Result<T, Unable>;

/// Why an action or a recipe cannot deal with an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unable {
    pub(crate) kind: FailureKind,
    reason: Cow<'static, str>,
}

impl Unable {
    /// A reason in the recipe's own words.
    pub fn because(reason: impl Into<Cow<'static, str>>) -> Unable {
        Unable::of(FailureKind::Declined, reason)
    }
}

#[doc(hidden)]
impl Unable {
    /// The action does not exist for the opcode.
    pub const NO_RECIPE: Unable = Unable {
        kind: FailureKind::NoRecipe,
        reason: Cow::Borrowed("there is no recipe for this action on this opcode"),
    };

    pub(crate) fn of(kind: FailureKind, reason: impl Into<Cow<'static, str>>) -> Unable {
        Unable { kind, reason: reason.into() }
    }

    pub(crate) fn in_template(error: Diagnostic) -> Unable {
        let place = error.location().map(|location| format!(" at {location}")).unwrap_or_default();
        Unable::of(FailureKind::BadTemplate, format!("{}{place}", error.message()))
    }

    /// Fails unless `condition` holds, saying that the action cannot be carried out on these types.
    #[inline]
    pub fn unless(condition: bool) -> Outcome {
        require(condition, "the action cannot be carried out on these types")
    }

    /// Refuses too many `words` for an expansion that pairs each word with every other.
    pub fn unless_few_words(words: u32) -> Outcome {
        const LIMIT: u32 = 128;
        require(words <= LIMIT, format_args!("a value of {words} words is past the limit of {LIMIT}"))
    }
}

/// Fails for the reason `cause` unless `condition` holds.
#[inline]
pub fn require(condition: bool, cause: impl fmt::Display) -> Outcome {
    if condition { Ok(()) } else { Err(Unable::because(cause.to_string())) }
}

impl fmt::Display for Unable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

/// The ways in which legalization fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// No rule matches.
    NoRule,
    /// The rule says unsupported.
    Unsupported,
    /// The rule asks for a type that does not lie in its action's direction.
    NoProgress,
    /// The action does not exist for the opcode.
    NoRecipe,
    /// The action, template or recipe does not deal with this case.
    Declined,
    /// A template could not be evaluated.
    BadTemplate,
    /// The rules undo or repeat one another's work for ever.
    Cycle,
    /// One instruction expands past the limit.
    TooLarge,
    /// A recipe left a register with two definitions.
    BadRecipe,
}
