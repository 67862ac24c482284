//! The z3 solver, as an external program.

use std::path::PathBuf;
use std::time::Duration;

use gisel_mir::{ApInt, Diagnostic};
use gisel_verify::{Reply, Solver};

use crate::process::{self, Exit};

const MEMORY_LIMIT_MEGABYTES: u32 = 2048;
/// How long after its own limit z3 is stopped.
const GRACE: Duration = Duration::from_secs(2);

/// About a third of a second. z3 counts its own steps, so the answer does not depend on the machine or its load.
const BUDGET: u32 = 1_000_000;
/// Only a z3 that fails to count reaches this.
const SECONDS_ON_A_BUDGET: u32 = 60;

/// An installed z3.
#[derive(Clone, Debug)]
pub struct Z3 {
    program: PathBuf,
    seconds: u32,
    /// How many of its own steps it may take over one question.
    budget: Option<u32>,
}

impl Z3 {
    /// The z3 that `program` starts, which gets `seconds` for each question. It must answer a trivial one.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Result<Z3, Diagnostic> {
        let z3 = Z3 { program: program.into(), seconds, budget: None };
        let cause = match z3.run("(assert false)(check-sat)") {
            Reply::Unsat => return Ok(z3),
            Reply::BrokeDown(cause) => cause,
            _ => format!("`{}` does not answer as z3 does", z3.program.display()),
        };
        Err(Diagnostic::new(format!("proofs need the z3 solver: {cause}")).with_help(
            "install it with `apt-get install z3` or `brew install z3`, or give its path with --z3",
        ))
    }

    /// The same, but it gives up early, and at the same point on every run.
    pub fn on_a_budget(program: impl Into<PathBuf>) -> Result<Z3, Diagnostic> {
        Ok(Z3 { budget: Some(BUDGET), ..Z3::new(program, SECONDS_ON_A_BUDGET)? })
    }
}

impl Solver for Z3 {
    fn run(&self, script: &str) -> Reply {
        let program = self.program.display().to_string();
        let (time, memory) = (format!("-T:{}", self.seconds), format!("-memory:{MEMORY_LIMIT_MEGABYTES}"));
        let patience = Duration::from_secs(self.seconds.into()) + GRACE;
        let steps = format!("rlimit={}", self.budget.unwrap_or(0));
        match process::run(&[&*program, &time, &memory, &steps, "-smt2", "-in"], script.as_bytes(), patience)
        {
            Err(cause) => Reply::BrokeDown(format!("cannot run `{program}`: {cause}")),
            Ok(ending) => match ending.exit {
                Exit::Hung => Reply::OutOfTime,
                Exit::Crashed => Reply::BrokeDown(format!("`{program}` died")),
                Exit::Status(_) => read_reply(&(ending.stdout + &ending.stderr)),
            },
        }
    }

    fn is_hasty(&self) -> bool {
        self.budget.is_some()
    }
}

/// Reads what z3 printed. An error before the answer voids it. One after `unsat` is only about `get-value`.
fn read_reply(text: &str) -> Reply {
    // A bit vector is `#x` or `#b`, its digits, and the `)` that closes its pair.
    let value = |rest: &str| match rest.split(')').next()?.split_at_checked(1)? {
        ("x", digits) => ApInt::parse(4 * digits.len() as u32, digits, 16),
        (_, digits) => ApInt::parse(digits.len() as u32, digits, 2),
    };
    match text.split_whitespace().next() {
        Some("unsat") => Reply::Unsat,
        Some("sat") => Reply::Sat(text.split('#').skip(1).map_while(value).collect()),
        Some("timeout" | "unknown") => Reply::OutOfTime,
        _ if text.contains("resource limit") => Reply::OutOfTime,
        _ if text.contains("out of memory") => Reply::OutOfMemory,
        _ => Reply::BrokeDown(format!("the solver said {:?}", text.lines().next().unwrap_or(""))),
    }
}

#[test]
fn only_the_first_word_is_the_answer() {
    let values = vec![ApInt::new(8, 0xf0), ApInt::new(3, 5)];
    assert_eq!(read_reply("sat\n((t0 #xf0)\n ((_ bv5 3) #b101)\n (true true))"), Reply::Sat(values));
    assert_eq!(read_reply("unsat\n(error \"no model\")"), Reply::Unsat);
    assert_eq!(["timeout", "unknown"].map(read_reply), [Reply::OutOfTime, Reply::OutOfTime]);
    assert_eq!(read_reply("(error \"out of memory\")"), Reply::OutOfMemory);
    assert!(matches!(
        ["", "(error \"bad\")\nunsat"].map(read_reply),
        [Reply::BrokeDown(_), Reply::BrokeDown(_)]
    ));
}
