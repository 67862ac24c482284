//! What it means for two results to match.
//!
//! Two bodies match when they are equal after renumbering virtual registers and metadata in order
//! of appearance. A function that llc cannot legalize matches when gisel fails on it too.

use std::fmt;

use gisel::mir::{Dialect, Document};

/// What a tool made of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The body, renumbered.
    Legalized(String),
    Unable,
    /// The tool crashed, hung or reported an error.
    Broke(String),
}

impl Outcome {
    /// The outcome that a function in a tool's output stands for. One that cannot be read is compared as it is.
    pub fn of(document: &Document, dialect: &Dialect) -> Outcome {
        match document.parse_unverified(dialect) {
            _ if document.has_failed() => Outcome::Unable,
            Ok(function) => Outcome::Legalized(function.display_renumbered()),
            Err(_) => Outcome::Legalized(document.body().map_or("", |it| it.1).to_owned()),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Legalized(body) => f.write_str(body),
            Outcome::Unable => writeln!(f, "<unable to legalize>"),
            Outcome::Broke(cause) => writeln!(f, "<{cause}>"),
        }
    }
}

#[test]
fn only_numbering_is_forgiven() {
    let outcome = |header: &str, code: &str| {
        let module =
            gisel::Module::split("", format!("name: f\n{header}body: |\n  bb.0:\n    {code}\n")).unwrap();
        Outcome::of(&module.documents()[0], &Dialect::default())
    };
    let reference = outcome("", "%7:_(s32) = G_SUB %12:_(s32), %x:_(s32), debug-location !4");
    assert_eq!(reference, outcome("", "%1:_(s32) = G_SUB %0:_(s32), %x:_(s32), debug-location !9"));
    assert_ne!(reference, outcome("", "%1:_(s32) = G_SUB %1:_(s32), %x:_(s32), debug-location !9"));
    assert_ne!(reference, outcome("", "%1:_(s32) = G_SUB %0:_(s32), %y:_(s32), debug-location !9"));
    assert_eq!(outcome("failedISel: true\n", ""), Outcome::Unable);
}
