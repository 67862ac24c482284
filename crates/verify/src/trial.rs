//! Runs two functions on one input, and says what that shows.

use std::cell::Cell;

use gisel_interp::{Environment, Outcome, Settings, Stop, UndefinedBehaviour, Unsupported};

use crate::checker::{Effort, Finding, Trial};
use crate::choices::{Search, has_frozen};
use crate::compare::{Findings, nominal};
use crate::unmatched::Unmatched;
use crate::{Case, Checker, Mismatch, flags};

impl Checker<'_> {
    /// What is wrong with the candidate on one input, if anything is.
    pub fn replay(&self, case: &Case) -> Option<Mismatch> {
        let Finding::Differs(mismatch) = self.trial(case, Effort::Search(None)).finding else { return None };
        Some(mismatch)
    }

    /// Whether the candidate is wrong on one input, or reaches an instruction that has no model.
    pub fn fails(&self, case: &Case) -> bool {
        self.trial(case, Effort::Search(None)).finding.is_failure()
    }

    pub(crate) fn trial(&self, case: &Case, effort: Effort) -> Trial {
        self.trial_in(&case.inputs, case.settings(), effort)
    }

    pub(crate) fn trial_in(&self, inputs: &dyn Environment, settings: Settings, effort: Effort) -> Trial {
        self.trial_from(&self.original.run(inputs, settings), inputs, settings, effort)
    }

    /// The same, where the original has been run.
    pub(crate) fn trial_from(
        &self,
        original: &Outcome,
        inputs: &dyn Environment,
        settings: Settings,
        effort: Effort,
    ) -> Trial {
        // Most candidates compute what is written, which is the cheaper and the sharper thing to check.
        let trial = self.trial_with(original, inputs, settings, effort);
        let is_open = matches!(trial.finding, Finding::Differs(_) | Finding::Inconclusive);
        if !is_open || !flags::may_be_rearranged(self.original.function()) {
            return trial;
        }
        let mut rearranging = settings;
        rearranging.rearranges = true;
        let second = self.trial_with(&self.original.run(inputs, rearranging), inputs, rearranging, effort);
        Trial { work: trial.work + second.work, ..second }
    }

    fn trial_with(
        &self,
        original: &Outcome,
        inputs: &dyn Environment,
        settings: Settings,
        effort: Effort,
    ) -> Trial {
        let trial = self.trial_after(original, inputs, settings, effort);
        if !original.uses_approximation || trial.finding.is_failure() {
            return trial;
        }
        let Trial { finding, work, .. } =
            self.trial_after(&self.run_with_witnesses(inputs, settings), inputs, settings, Effort::Bound);
        let finding = if finding.is_failure() { Finding::Inconclusive } else { finding };
        Trial::new(finding, trial.work + 2 * work)
    }

    fn trial_after(
        &self,
        original: &Outcome,
        environment: &dyn Environment,
        settings: Settings,
        effort: Effort,
    ) -> Trial {
        let is_stuck = matches!(original.stop, Some(Stop::Undefined(..))) && has_frozen(original);
        match original.stop {
            None | Some(Stop::Trap | Stop::Unavailable(_)) => {}
            Some(stop @ Stop::Unsupported(_)) => return Trial::new(Finding::CannotRun(stop), original.work),
            _ if is_stuck && matches!(effort, Effort::Search(_)) => {}
            stop => return Trial::new(Finding::Vacuous(stop), original.work),
        }
        let both_settings = [settings, self.candidate_settings(settings, original.work)];
        let candidate = self.candidate.run(environment, both_settings[1]);
        let (work, mut findings) = (original.work + candidate.work, Findings::new(&nominal));
        let finding = match (original.stop, candidate.stop) {
            (_, Some(stop @ (Stop::Unsupported(_) | Stop::StepLimit(_)))) => Finding::CannotRun(stop),
            (_, Some(stop @ Stop::Unavailable(_))) => Finding::Differs(Mismatch::Stopped(stop)),
            (Some(stop @ Stop::Unavailable(_)), _) => Finding::CannotRun(stop),
            (_, Some(stop)) if self.breaks_promise(stop) => Finding::Vacuous(Some(stop)),
            _ if is_stuck => Finding::Bounded,
            _ => match Finding::of(&self.pair(original, &candidate, environment, settings), &mut findings) {
                Finding::Agrees { .. } | Finding::Vacuous(_)
                    if findings.has_open_bits && !original.choices.is_empty() =>
                {
                    Finding::Bounded
                }
                Finding::Differs(mismatch) => match self.beyond_doubt(mismatch, environment, both_settings) {
                    Ok(mismatch) => Finding::Differs(mismatch),
                    Err(name) => Finding::CannotRun(Stop::Unsupported(Unsupported::Instruction(name))),
                },
                finding => finding,
            },
        };
        let may_race =
            || !settings.is_alone && self.pair(original, &candidate, environment, settings).sinks_a_load();
        match (finding, effort) {
            (Finding::Differs(_), _) if may_race() => {
                let mut alone = settings;
                alone.is_alone = true;
                self.trial_with(&self.original.run(environment, alone), environment, alone, effort)
            }
            (Finding::Bounded, Effort::Search(_)) if self.unmatched.iter().all(Unmatched::is_empty) => {
                Search { checker: self, candidate: &candidate, environment, settings, work: Cell::new(work) }
                    .run(effort)
            }
            (finding, _) => Trial::new(finding, work),
        }
    }

    /// Whether the candidate stops at a load that the original calls `dereferenceable`, even where it does not load.
    fn breaks_promise(&self, stop: Stop) -> bool {
        use UndefinedBehaviour::*;
        let Stop::Undefined(inst, Misaligned | PastAddressSpace | PastStack) = stop else { return false };
        let operands = self.candidate.function().memory(inst);
        operands.iter().any(|operand| self.promises.vouches_for(operand))
    }
}
