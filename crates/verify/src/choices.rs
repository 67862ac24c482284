//! Whether the original can give the candidate's result, by some choice of its undef bits.
//!
//! A tracked run marks every bit that such a choice might reach. That is only a bound: `x <= undef` is not any bit
//! if `x` is zero, and `f - f` is zero for a frozen `f`. So a result within the bound is checked by running the
//! original with choices: first likely ones, then all if they are few, and last with variables for a solver.

use std::cell::Cell;

use gisel_interp::{Bits, Environment, Hooks, Outcome, Settings, Stop, Value};
use gisel_mir::Reg;
use gisel_mir::op::*;

use crate::checker::{Effort, Finding, Trial};
use crate::compare::{Findings, Reading, nominal};
use crate::questions::{Goal, satisfy};
use crate::symbols::Symbols;
use crate::{Checker, Mismatch};

/// Every choice of up to so many bits is tried.
const ENUMERATED_BITS: u32 = 8;
/// What a question to the solver costs, in instructions.
const SOLVER_WORK: u64 = 50_000;

/// A way to make all the choices of a run.
#[derive(Clone, Copy)]
pub(crate) enum Guess {
    /// As the candidate made its own, in turn.
    Alike,
    /// The candidate's first output.
    Output,
    Number(i8),
    Least,
    Greatest,
}

impl Guess {
    /// The likeliest first.
    pub const ALL: [Guess; 7] = [
        Guess::Alike,
        Guess::Number(0),
        Guess::Number(-1),
        Guess::Output,
        Guess::Least,
        Guess::Greatest,
        Guess::Number(1),
    ];

    pub fn bits(self, number: usize, width: u32, candidate: &Outcome) -> Bits {
        let resized = |bits: Option<&Bits>| bits.map_or(Bits::zero(width), |bits| bits.zext(width));
        match self {
            Guess::Alike => resized(candidate.choices.get(number).map(|it| &it.bits)),
            Guess::Output => resized(candidate.outputs.first().map(|it| it.value.bits())),
            Guess::Number(value) => Bits::new(8, value as u64).sext(width),
            Guess::Least => Bits::sign_bit(width),
            Guess::Greatest => Bits::sign_bit(width).not(),
        }
    }
}

/// Whether a tracked run may have stopped only because it took a frozen value for undef.
pub(crate) fn has_frozen(outcome: &Outcome) -> bool {
    outcome.choices.iter().any(|choice| choice.is_frozen)
}

/// An output that is undef may differ from use to use, so it does not refine one that is frozen.
pub(crate) fn reading_after(original: &Outcome) -> Reading<'static> {
    let is_frozen = original.choices.iter().all(|choice| choice.is_frozen);
    if is_frozen { &|_: &Value, actual: &Value| actual.clone() } else { &nominal }
}

/// One input, with the candidate's outcome on it.
pub(crate) struct Search<'a> {
    pub checker: &'a Checker<'a>,
    pub candidate: &'a Outcome,
    pub environment: &'a dyn Environment,
    pub settings: Settings,
    pub work: Cell<u64>,
}

impl Search<'_> {
    pub fn run(&self, effort: Effort) -> Trial {
        let mut first = None;
        for guess in Guess::ALL {
            match self.attempt(&|number, mask| guess.bits(number, mask.width(), self.candidate)) {
                Finding::Differs(mismatch) => _ = first.get_or_insert(mismatch),
                Finding::Bounded => {}
                finding => return Trial::new(finding, self.work.get()),
            }
        }
        let finding = match (first, self.enumerate()) {
            (Some(one), Some(Finding::Differs(_))) => {
                Finding::Differs(Mismatch::UnderEveryChoice(one.into()))
            }
            (Some(one), None) if self.is_impossible(effort) => {
                Finding::Differs(Mismatch::UnderEveryChoice(one.into()))
            }
            (_, Some(Finding::Differs(_)) | None) => Finding::Bounded,
            (_, Some(finding)) => finding,
        };
        Trial { was_hard: true, ..Trial::new(finding, self.work.get()) }
    }

    fn run_original(&self, environment: &dyn Environment, choose: &dyn Fn(usize, &Bits) -> Bits) -> Outcome {
        let hooks = Hooks { choose: Some(choose), ..Hooks::default() };
        let original = self.checker.original.run_with_hooks(environment, self.settings, hooks);
        self.work.update(|work| work + original.work);
        original
    }

    /// A run that shares a choice among uses is not all that the original can do, so it cannot show a difference.
    fn attempt(&self, choose: &dyn Fn(usize, &Bits) -> Bits) -> Finding {
        let original = self.run_original(self.environment, choose);
        let pair = self.checker.pair(&original, self.candidate, self.environment, self.settings);
        match original.stop {
            None | Some(Stop::Trap) => match Finding::of(&pair, &mut Findings::new(reading_after(&original)))
            {
                Finding::Differs(_) if original.shares_choice || original.uses_approximation => {
                    Finding::Bounded
                }
                finding => finding,
            },
            stop @ Some(Stop::Undefined(..)) => Finding::Vacuous(stop),
            Some(_) => Finding::Bounded,
        }
    }

    /// The first finding that is no difference, or else the last; `None` if there are too many choices.
    fn enumerate(&self) -> Option<Finding> {
        let (mut value, mut most_taken) = (0u64, 0);
        loop {
            let taken = Cell::new(0u32);
            let next_bit =
                |is_open: bool| is_open && value.unbounded_shr(taken.replace(taken.get() + 1)) & 1 == 1;
            let finding = self.attempt(&|_, mask| {
                (0..mask.width()).map(|at| next_bit(!mask.bit(at).is_zero()).into()).collect()
            });
            (value, most_taken) = (value + 1, most_taken.max(taken.get()));
            match finding {
                Finding::Differs(_) if most_taken > ENUMERATED_BITS => return None,
                Finding::Differs(_) if value < 1 << most_taken => {}
                finding => return Some(finding),
            }
        }
    }

    /// Whether it is certain that no choice makes the original agree. Without a solver, the terms must show that.
    fn is_impossible(&self, effort: Effort) -> bool {
        let agrees = |symbols: &Symbols| {
            symbols.has_exact_floats.set(self.checker.has_exact_floats());
            let original = self.run_original(symbols, &|number, mask| {
                symbols.variable(&format!("choice {number}"), mask.width())
            });
            let mut findings = Findings::new(reading_after(&original));
            let compared =
                self.checker.pair(&original, self.candidate, symbols, self.settings).compare(&mut findings);
            let wanted = match original.stop {
                Some(Stop::Undefined(..)) => true.into(),
                Some(stop) if stop != Stop::Trap => return Err(stop),
                _ if original.shares_choice || findings.is_unsure => true.into(),
                _ => {
                    original.undefined.or(&if compared.is_ok() { findings.wrong.not() } else { false.into() })
                }
            };
            Ok(Goal { wanted, excluded: false.into() })
        };
        let solver = if let Effort::Search(solver) = effort { solver } else { None };
        self.work.update(|work| work + if solver.is_some() { SOLVER_WORK } else { 0 });
        !self.checker.has_loose_floats()
            && matches!(satisfy(Some(self.environment), &[], solver, &agrees), Ok(None))
    }
}

impl Checker<'_> {
    /// Whether each operation of the original has one result, or else is a NaN that goes straight to an output.
    fn has_exact_floats(&self) -> bool {
        let function = self.original.function();
        let is_output = |reg: Reg| {
            let mut users = function.insts().filter(|&inst| function.source_regs(inst).any(|it| it == reg));
            users.all(|inst| function.defs(inst).all(|result| function.is_physical(result)))
        };
        function.insts().filter(|&inst| self.original.is_float(inst)).all(|inst| {
            match function.opcode(inst) {
                G_SITOFP | G_UITOFP | G_FPTOSI | G_FPTOUI | G_FCMP => true,
                G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FPEXT | G_FPTRUNC => function.defs(inst).all(is_output),
                _ => false,
            }
        })
    }

    /// Whether the original has a float that may be something other than its term: one with an error, or flushed.
    fn has_loose_floats(&self) -> bool {
        let function = self.original.function();
        let is_loose = |inst| self.original.is_float(inst) && !function.flags(inst).is_empty();
        let may_flush = || [32, 64].into_iter().any(|bits| function.denormals(bits) != Default::default());
        function.insts().any(is_loose) || self.original.has_floats() && may_flush()
    }
}
