//! Asks a solver about each path through two functions, and only about what their terms leave open.

use gisel_interp::{Bits, Environment, Inputs, OwnFloats, Stop, Unit};
use gisel_mir::ApInt;
use indexmap::IndexSet;

use crate::Unproved;
use crate::symbols::Symbols;

/// How much is asked of a solver.
struct Limits {
    paths: usize,
    /// The bytes of all scripts together.
    size: usize,
    /// How many different questions about single floats.
    differences: usize,
    /// The bytes of one script with IEEE's floats.
    float_size: usize,
}

const THOROUGH: Limits = Limits { paths: 64, size: usize::MAX, differences: 64, float_size: usize::MAX };
const ON_A_BUDGET: Limits = Limits { paths: 16, size: 1 << 18, differences: 4, float_size: 1 << 14 };

/// An SMT solver.
pub trait Solver {
    /// Runs an SMT-LIB script that ends in one `check-sat` and one `get-value`.
    fn run(&self, script: &str) -> Reply;

    /// Whether it gives up early, so that large questions and many paths are not worth asking about.
    fn is_on_a_budget(&self) -> bool {
        false
    }
}

/// What a [`Solver`] made of a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The assertions cannot all hold.
    Unsat,
    /// They can. These are the bit vectors that `get-value` asked for, in order.
    Sat(Vec<ApInt>),
    /// It gave up, or was stopped at its time limit.
    OutOfTime,
    /// It reached its memory limit.
    OutOfMemory,
    /// It could not be started, died, or gave no answer that can be read. This is the cause, in words.
    BrokeDown(String),
}

/// What is looked for on one path.
pub(crate) struct Goal {
    pub wanted: Bits,
    /// The condition under which an input does not count.
    pub excluded: Bits,
}

/// Inputs that meet the goal which `goal` gives for their path; `None` if there are none. With `given` inputs, only
/// what a run makes with [`Symbols::variable`] varies.
pub(crate) fn satisfy(
    given: Option<&dyn Environment>,
    implicit: &[Unit],
    solver: Option<&dyn Solver>,
    goal: &dyn Fn(&Symbols) -> Result<Goal, Stop>,
) -> Result<Option<Inputs>, Unproved> {
    let is_on_a_budget = solver.is_none_or(Solver::is_on_a_budget);
    let limits = if is_on_a_budget { ON_A_BUDGET } else { THOROUGH };
    let mut inquiry = Inquiry { solver, is_on_a_budget, limits, settled: IndexSet::new() };
    // A proof needs every path, but a counterexample only one. So those that can be run are asked about in any case.
    let (mut pending, mut obstacle) = (vec![Vec::new()], None);
    for _ in 0..inquiry.limits.paths {
        let Some(forced) = pending.pop() else { break };
        let symbols = Symbols::new(given, implicit, forced);
        match goal(&symbols) {
            Ok(goal) if let Some(inputs) = inquiry.on_path(&symbols, &goal)? => return Ok(Some(inputs)),
            Ok(_) => {}
            // The other paths most likely lead into the same loop.
            Err(stop @ Stop::StepLimit(_)) if is_on_a_budget => return Err(Unproved::Stopped(stop)),
            Err(stop) => obstacle = obstacle.or(Some(Unproved::Stopped(stop))),
        }
        pending.extend(symbols.other_paths());
    }
    let too_many = (!pending.is_empty()).then_some(Unproved::TooManyPaths(inquiry.limits.paths));
    obstacle.or(too_many).map_or(Ok(None), Err)
}

struct Inquiry<'s> {
    solver: Option<&'s dyn Solver>,
    is_on_a_budget: bool,
    /// What is left of them.
    limits: Limits,
    /// The questions about single floats that cannot be satisfied.
    settled: IndexSet<String>,
}

impl Inquiry<'_> {
    fn on_path(&mut self, symbols: &Symbols, goal: &Goal) -> Result<Option<Inputs>, Unproved> {
        let (formula, excluded) = (&symbols.formula, goal.excluded.or(&symbols.off_path()));
        let exclusions = excluded.cases();
        let mut cases =
            Vec::from_iter(goal.wanted.unless(&excluded).cases().difference(&exclusions).cloned());
        if symbols.is_open() {
            cases = self.without_equal_floats(symbols, cases)?;
        }
        let wanted = Bits::any_of(cases);
        let goal = wanted.and(&excluded.not());
        // Most of what is left needs neither the addresses of loads nor the arguments of floats.
        if goal.is_zero()
            || self.ask(&formula.script_of_arithmetic(&wanted, &Vec::from_iter(exclusions)))?.is_none()
        {
            return Ok(None);
        }
        // Floating-point operations are uninterpreted at first, and then IEEE's. Those mostly give only some of the
        // results that a run may, and then cannot rule out a choice.
        let wanted = symbols.inputs_of(&goal);
        let Some(mut values) = self.ask(&formula.script(&goal, &wanted))? else { return Ok(None) };
        let exact = (symbols.is_open() || symbols.has_exact_floats.get())
            .then(|| formula.script_with_floats(&goal, &wanted));
        match exact.flatten().map(|script| self.ask_about_floats(&script)) {
            Some(Ok(None)) => return Ok(None),
            Some(Ok(Some(better))) => values = better,
            Some(Err(reason @ Unproved::BrokeDown(_))) => return Err(reason),
            Some(Err(_)) | None => {}
        }
        symbols.inputs(values).map(Some).ok_or(Unproved::NoModel)
    }

    /// Rules out the `cases` in which the two functions compute a float by other operations, one at a time.
    fn without_equal_floats(&mut self, symbols: &Symbols, cases: Vec<Bits>) -> Result<Vec<Bits>, Unproved> {
        let own = symbols.formula.own_floats(&cases);
        if self.is_on_a_budget && own.contains(&OwnFloats::Hard) {
            return Err(Unproved::DependsOnFloats);
        }
        let mut open = Vec::new();
        for (case, own) in cases.into_iter().zip(own) {
            let script = (own == OwnFloats::Exact).then(|| symbols.formula.script_of_difference(&case));
            match script.flatten() {
                Some(script) if self.settled.contains(&script) => {}
                Some(script) if self.settled.len() < self.limits.differences => {
                    match self.ask_about_floats(&script) {
                        Ok(None) => _ = self.settled.insert(script),
                        Err(Unproved::OverBudget) => return Err(Unproved::DependsOnFloats),
                        Err(reason @ Unproved::BrokeDown(_)) => return Err(reason),
                        // It takes more of the functions to decide, and then the other cases may as well go with it.
                        _ => {
                            self.limits.differences = 0;
                            open.push(case);
                        }
                    }
                }
                _ => open.push(case),
            }
        }
        Ok(open)
    }

    fn ask_about_floats(&mut self, script: &str) -> Result<Option<Vec<ApInt>>, Unproved> {
        if script.len() <= self.limits.float_size { self.ask(script) } else { Err(Unproved::OverBudget) }
    }

    /// The values that `script` asks for, unless it cannot be satisfied.
    fn ask(&mut self, script: &str) -> Result<Option<Vec<ApInt>>, Unproved> {
        self.limits.size = self.limits.size.checked_sub(script.len()).ok_or(Unproved::OverBudget)?;
        match self.solver.ok_or(Unproved::OverBudget)?.run(script) {
            Reply::Unsat => Ok(None),
            Reply::Sat(values) => Ok(Some(values)),
            Reply::OutOfTime | Reply::OutOfMemory if self.is_on_a_budget => Err(Unproved::OverBudget),
            Reply::OutOfTime => Err(Unproved::OutOfTime),
            Reply::OutOfMemory => Err(Unproved::OutOfMemory),
            Reply::BrokeDown(cause) => Err(Unproved::BrokeDown(cause)),
        }
    }
}
