//! Tests a candidate on many inputs, one at a time.

use crate::checker::{Finding, worst};
use crate::inputs::Sampler;
use crate::{Case, Checker, Evidence, Mismatch, TestOptions, Unchecked, Verdict, flags};

/// However large a function is, it is tried on this many inputs.
const MIN_SAMPLES: u64 = 24;

impl Checker<'_> {
    /// Tries edge values and seeded random ones. The verdict is never [`Verdict::Proved`].
    pub fn test(&self, options: &TestOptions) -> Verdict {
        if let Some(reason) = flags::unjustified_flag(self.original.function(), self.candidate.function()) {
            return Verdict::invalid(reason);
        }
        let max_values = options.exhaustive_work / (self.candidate_size + 1);
        let (mut sampler, mut overpromise) = (Sampler::new(self, options.seed, max_values), None);
        let verdict = match self.test_singly(&mut sampler, options, &mut overpromise) {
            Verdict::Tested(evidence) if !evidence.is_vacuous => {
                self.test_in_bulk(&mut sampler, options, evidence)
            }
            verdict => verdict,
        };
        match (verdict, overpromise) {
            (Verdict::Tested(evidence), Some(_)) if options.allows_overpromises => {
                Verdict::Tested(Evidence { overpromises: true, ..evidence })
            }
            (Verdict::Tested(_), Some((case, mismatch))) => {
                Verdict::Overpromised(self.shrink(case, mismatch, options))
            }
            (verdict, _) => verdict,
        }
    }

    /// Runs one input at a time. `overpromise` gets the first input on which the candidate is right, but
    /// goes wrong when the fast-math flags that it inherited from the original are exploited.
    fn test_singly(
        &self,
        sampler: &mut Sampler,
        options: &TestOptions,
        overpromise: &mut Option<(Case, Mismatch)>,
    ) -> Verdict {
        let exhaustive = sampler.exhaustive_count();
        let mut evidence = Evidence { exhaustive: exhaustive.is_some(), ..Evidence::default() };
        let (mut tried, mut work, mut inconclusive, mut vacuous, mut stopped) = (0, 0, 0, 0, None);
        // An input on which the original defines nothing is made up for, with up to four times the samples.
        let is_enough = |tried: u64, useful: u64, work: u64| match exhaustive {
            Some(count) if work / 4 < options.exhaustive_work => tried >= count,
            _ => useful >= options.samples || tried >= 4 * options.samples || work >= options.work,
        };
        let (added, inherited) =
            flags::added_and_inherited(self.original.function(), self.candidate.function());
        let agrees = |finding: &Finding| matches!(finding, Finding::Agrees { .. } | Finding::Inconclusive);
        while tried < MIN_SAMPLES || !is_enough(tried, evidence.inputs, work) {
            let mut case = sampler.case(tried);
            let mut trial = self.trial(&case);
            if !added.is_empty() && agrees(&trial.finding) {
                case.exploited_flags = flags::to_exploit(added, tried);
                trial.finding = self.replay(&case).map_or(trial.finding, Finding::Differs);
            }
            if !inherited.is_empty() && overpromise.is_none() && agrees(&trial.finding) {
                case.exploited_flags = flags::to_exploit(inherited, tried);
                *overpromise = self.replay(&case).map(|mismatch| (case.clone(), mismatch));
            }
            (tried, work) = (tried + 1, work + trial.work);
            match trial.finding {
                Finding::Differs(mismatch) => return Verdict::Refuted(self.shrink(case, mismatch, options)),
                Finding::CannotRun(stop) => return Verdict::Unchecked(Unchecked::Stopped(stop)),
                Finding::Vacuous(None) => vacuous += 1,
                Finding::Vacuous(stop) => stopped = stop,
                Finding::Inconclusive => inconclusive += 1,
                Finding::Agrees { worst_ulps } => {
                    evidence.inputs += 1;
                    evidence.worst_ulps = worst(evidence.worst_ulps, worst_ulps);
                }
            }
        }
        // Each value has been tried under only one approximation.
        evidence.exhaustive &=
            Some(tried) >= exhaustive && inconclusive == 0 && self.approximations().len() == 1;
        match (evidence.inputs, stopped) {
            _ if inconclusive > tried / 8 => Verdict::Unchecked(Unchecked::UsesApproximation),
            // The model leaves more floats undefined than LLVM does, so this one may have defined outputs.
            (0, _) if vacuous > 0 && self.original.has_floats() => {
                Verdict::Unchecked(Unchecked::NoDefinedOutput)
            }
            (0, _) if vacuous > 0 => {
                Verdict::Tested(Evidence { inputs: vacuous, is_vacuous: true, ..evidence })
            }
            (0, Some(stop)) => Verdict::Unchecked(Unchecked::AlwaysStops(stop)),
            _ => Verdict::Tested(Evidence { inconclusive, ..evidence }),
        }
    }
}
