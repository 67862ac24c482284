//! What a check found.

use std::fmt;

use crate::{Case, Invalid, Mismatch, NotExhaustive, Unchecked, Unproved};

/// The result of checking one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// A solver found no input on which the candidate is wrong.
    Proved,
    /// The candidate is right on all the inputs that were tried.
    Tested(Evidence),
    /// The candidate is wrong on some input.
    Refuted(Box<Refutation>),
    /// The candidate computes the right values, but copies the original's fast-math flags to an instruction
    /// where they allow more than the original did. A later pass that exploits them may break it on this input.
    Overpromised(Box<Refutation>),
    /// Nothing was learnt, for this reason.
    Unchecked(Unchecked),
}

/// How far a function was tested.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Evidence {
    /// The number of inputs on which the two were compared.
    pub inputs: u64,
    /// Whether every value of the input bits that the original reads was tried.
    pub exhaustive: bool,
    /// Whether the original defines no output bit, so that the candidate only had to run to its end.
    pub is_vacuous: bool,
    /// The largest error in a result that is allowed one, in units in the last place.
    pub worst_ulps: Option<f64>,
    /// The number of further inputs that showed nothing, because the original uses an approximate result as
    /// an operand and its final results could not be bounded.
    pub inconclusive: u64,
    /// The number of further inputs on which the original passed the step limit.
    pub over_step_limit: u64,
    /// On how many of the inputs the candidate's result only lay within a bound on what the original can make of undef.
    pub bounded: u64,
    /// Why not every value was tried, although that was asked for.
    #[doc(hidden)]
    pub not_exhaustive: Option<NotExhaustive>,
    /// Whether the candidate [overpromises](Verdict::Overpromised), and that was allowed.
    pub overpromises: bool,
    /// Why an attempt at a proof gave no answer.
    #[doc(hidden)]
    pub proof_unknown: Option<Unproved>,
}

/// An input on which the candidate is wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refutation {
    /// The input, made as small as a greedy search gets it.
    pub case: Case,
    /// The first thing that is wrong on it.
    pub mismatch: Mismatch,
    /// If a float is wrong, one line with its inputs, its value and the right value, in decimal.
    pub example: Option<String>,
}

impl Verdict {
    /// The refutation of a candidate that is wrong whatever its input.
    #[doc(hidden)]
    pub fn invalid(reason: Invalid) -> Verdict {
        let mismatch = Mismatch::Invalid(reason);
        Verdict::Refuted(Box::new(Refutation { case: Case::default(), mismatch, example: None }))
    }

    /// The input on which the candidate is wrong, or on which exploiting its flags makes it wrong.
    pub fn refutation(&self) -> Option<&Refutation> {
        if let Verdict::Refuted(it) | Verdict::Overpromised(it) = self { Some(it) } else { None }
    }

    /// Whether it is proved or tested.
    pub fn passes(&self) -> bool {
        matches!(self, Verdict::Proved | Verdict::Tested(_))
    }

    /// `proved`, `tested`, `refuted`, `overpromised` or `unchecked`.
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Tested(_) => "tested",
            Verdict::Refuted(_) => "refuted",
            Verdict::Overpromised(_) => "overpromised",
            Verdict::Unchecked(_) => "unchecked",
        }
    }
}

/// One line.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Verdict::Tested(evidence) => write!(f, " {evidence}"),
            Verdict::Unchecked(reason) => write!(f, ": {reason}"),
            Verdict::Proved | Verdict::Refuted(_) | Verdict::Overpromised(_) => Ok(()),
        }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on {} input{}", self.inputs, if self.inputs == 1 { "" } else { "s" })?;
        if self.exhaustive {
            f.write_str(", exhaustively")?;
        }
        if self.is_vacuous {
            f.write_str(", though no output is defined")?;
        }
        if let Some(ulps) = self.worst_ulps {
            write!(f, ", worst error {ulps:.2} ULP")?;
        }
        if self.inconclusive > 0 {
            write!(f, "; {} more were inconclusive", self.inconclusive)?;
        }
        if self.over_step_limit > 0 {
            write!(f, "; {} more passed the step limit", self.over_step_limit)?;
        }
        if self.bounded > 0 {
            write!(f, "; on {}, what the original makes of undef was only bounded", self.bounded)?;
        }
        if self.overpromises {
            f.write_str("; its flags overpromise")?;
        }
        self.not_exhaustive.iter().try_for_each(|reason| write!(f, "; not exhaustive: {reason}"))?;
        self.proof_unknown.iter().try_for_each(|reason| write!(f, "; proof unknown: {reason}"))
    }
}
