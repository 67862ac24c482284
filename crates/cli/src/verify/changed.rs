//! `gisel verify --sweep --changed`: leaves out what the last overlay has no part in.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_mir::Function;
use gisel_simulator::Subtarget;
use gisel_workbench::is_changed;
use gisel_workbench::verification::{Report, Verifier};

use super::{Args, Outcome};
use crate::io::{Io, Result};

/// The rules before the last overlay, if `--changed` is given.
#[derive(Default)]
pub struct Baseline {
    before: Option<Arc<Subtarget>>,
    /// How many probes were wrong at the same built-in step before.
    known: AtomicUsize,
}

impl Baseline {
    pub fn new(args: &Args) -> Result<Baseline> {
        let before = args.changed.then(|| args.subtarget.before_last_rules().simulator()?.subtarget());
        Ok(Baseline { before: before.transpose()?, known: AtomicUsize::new(0) })
    }

    pub fn subtarget(&self) -> Option<&Subtarget> {
        self.before.as_deref()
    }

    /// Whether `function` needs checking under `subtarget`.
    pub fn changes(&self, function: &Function, subtarget: &Subtarget) -> bool {
        self.before
            .as_ref()
            .is_none_or(|before| is_changed(&mut before.legalizer(), &mut subtarget.legalizer(), function))
    }

    /// Whether `outcome` blames a step that is to blame without the overlay too. Those are counted.
    pub fn is_known(&self, function: &Function, outcome: &Outcome, verifier: &Verifier) -> bool {
        let culprit =
            |report: &Report| report.blame.as_ref().map(|it| (it.opcode, it.rule.clone(), it.expansion));
        let is_known =
            self.before.as_ref().zip(outcome.as_ref().ok().and_then(culprit)).is_some_and(|(before, now)| {
                verifier.verify(function, before).is_ok_and(|report| culprit(&report) == Some(now))
            });
        self.known.fetch_add(is_known.into(), Ordering::Relaxed);
        is_known
    }

    /// Says how many were counted, and gives that number.
    pub fn report(&self, io: &mut Io) -> Result<usize> {
        let count = self.known.load(Ordering::Relaxed);
        if count > 0 {
            writeln!(
                io.stdout,
                "not checked: {count} more changed, but go wrong at the same step without the overlay; \
                 `--rules sound` before it lets them be checked"
            )?;
        }
        Ok(count)
    }
}
