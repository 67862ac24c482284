//! One probe of a plan, before it is built.

use std::fmt;

use gisel_mir::Function;
use gisel_rules::Branch;
use gisel_simulator::Subtarget;

use crate::{Probe, Variant};

/// One function of a [`Plan`](crate::Plan). It displays as its title.
#[derive(Clone, Debug)]
pub struct PlannedProbe<'a> {
    subject: Subject<'a>,
    /// Whether a sweep has it whatever the rules say.
    pub(crate) is_standard: bool,
    /// The user's branches that its legalization takes.
    pub(crate) branches: Vec<Branch>,
}

#[derive(Clone, Debug)]
pub(super) enum Subject<'a> {
    Variant(Variant),
    Given(&'a Function),
}

impl<'a> PlannedProbe<'a> {
    pub(super) fn new(subject: Subject<'a>, is_standard: bool) -> PlannedProbe<'a> {
        PlannedProbe { subject, is_standard, branches: Vec::new() }
    }

    /// What its probe is built from, unless it is one of the scope's functions.
    pub fn variant(&self) -> Option<&Variant> {
        if let Subject::Variant(variant) = &self.subject { Some(variant) } else { None }
    }

    /// Its probe, if the verifier accepts that.
    pub fn build(&self, subtarget: &Subtarget) -> Option<Probe> {
        match &self.subject {
            Subject::Variant(variant) => Probe::of(subtarget, variant).ok(),
            Subject::Given(function) => Probe::around(function),
        }
    }

    /// Whether it calls an intrinsic on types that are only a guess, so that the rules may well refuse them.
    pub fn is_guess(&self) -> bool {
        self.variant().is_some_and(|variant| variant.call.is_some())
    }

    /// Whether a query alone gives it.
    pub(crate) fn is_plain(&self) -> bool {
        self.variant().is_some_and(Variant::is_plain)
    }
}

impl fmt::Display for PlannedProbe<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Subject::Variant(variant) => variant.fmt(f),
            Subject::Given(function) => f.write_str(&function.name),
        }
    }
}
