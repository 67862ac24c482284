//! The language of legalization rules and expansion templates.
