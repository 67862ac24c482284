//! The errors of an export.

use std::fmt::Display;

use gisel_mir::Diagnostic;
use gisel_rules::view::Place;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The error that `what` has no counterpart in C++.
pub fn refusal(what: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot export {what}"))
}

/// Points an error that has no place yet at `place`.
pub fn locate(place: Place<'_>) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| if error.location().is_some() { error } else { place.error(error.message()) }
}
