//! The z3 solver, as an external program.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use gisel_mir::{ApInt, Diagnostic};
use gisel_verify::{Reply, Solver};

use crate::process::{Exit, Server};

const MEMORY_LIMIT_MEGABYTES: u32 = 2048;
/// How long after its own limit z3 is stopped.
const GRACE: Duration = Duration::from_secs(2);

/// About a third of a second. z3 counts its own steps, so the answer does not depend on the machine or its load.
const BUDGET: u32 = 1_000_000;
/// Only a z3 that fails to count reaches this.
const SECONDS_ON_A_BUDGET: u32 = 60;

/// z3 is told to print this after each answer.
const END: &str = "answered";
/// How many bytes of questions are remembered with their answers.
const MAX_REMEMBERED_BYTES: usize = 64 << 20;

/// An installed z3. One process serves each thread that asks, and a question that recurs is asked once.
#[derive(Clone)]
pub struct Z3 {
    program: PathBuf,
    seconds: u32,
    /// How many of its own steps it may take over one question.
    budget: Option<u32>,
    /// Whether it marks the end of an answer. If not, only its exit does.
    marks_end: bool,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    idle: Vec<Server>,
    replies: HashMap<String, Reply>,
    remembered_bytes: usize,
}

impl Z3 {
    /// The z3 that `program` starts, which gets `seconds` for each question. It must answer a trivial one.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Result<Z3, Diagnostic> {
        let z3 =
            Z3 { program: program.into(), seconds, budget: None, marks_end: false, shared: Arc::default() };
        let cause = match z3.ask("(assert false)(check-sat)") {
            (Reply::Unsat, marks_end) => return Ok(Z3 { marks_end, ..z3 }),
            (Reply::BrokeDown(cause), _) => cause,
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

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The reply, and whether z3 has marked its end.
    fn ask(&self, script: &str) -> (Reply, bool) {
        let program = self.program.display();
        match self.exchange(script) {
            Err(cause) => (Reply::BrokeDown(format!("cannot run `{program}`: {cause}")), false),
            Ok((_, Some(Exit::Hung))) => (Reply::OutOfTime, false),
            Ok((_, Some(Exit::Crashed))) => (Reply::BrokeDown(format!("`{program}` died")), false),
            Ok((text, exit)) => (read_reply(&text), exit.is_none()),
        }
    }

    fn exchange(&self, script: &str) -> io::Result<(String, Option<Exit>)> {
        let idle = self.shared().idle.pop();
        let mut server = idle.map_or_else(|| self.start(), Ok)?;
        server.send(format!("{script}(echo \"{END}\")(reset)\n"), !self.marks_end);
        let (text, exit) = server.receive(END, Duration::from_secs(self.seconds.into()) + GRACE)?;
        // After `(reset)` z3 takes the very steps of a new process, unless it was interrupted.
        if self.marks_end && exit.is_none() && matches!(read_reply(&text), Reply::Sat(_) | Reply::Unsat) {
            self.shared().idle.push(server);
        }
        Ok((text, exit))
    }

    fn start(&self) -> io::Result<Server> {
        let limits = [
            format!("-t:{}", 1000 * u64::from(self.seconds)),
            format!("-memory:{MEMORY_LIMIT_MEGABYTES}"),
            format!("rlimit={}", self.budget.unwrap_or(0)),
        ];
        let options = limits.iter().map(String::as_str).chain(["-smt2", "-in"]).map(AsRef::as_ref);
        Server::start(&Vec::from_iter([self.program.as_os_str()].into_iter().chain(options)))
    }
}

impl Solver for Z3 {
    fn run(&self, script: &str) -> Reply {
        if let Some(known) = self.shared().replies.get(script) {
            return known.clone();
        }
        let (reply, _) = self.ask(script);
        let mut shared = self.shared();
        if !matches!(reply, Reply::BrokeDown(_)) && shared.remembered_bytes < MAX_REMEMBERED_BYTES {
            shared.remembered_bytes += script.len();
            shared.replies.insert(script.to_owned(), reply.clone());
        }
        reply
    }

    fn is_on_a_budget(&self) -> bool {
        self.budget.is_some()
    }
}

impl fmt::Debug for Z3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Z3").field("program", &self.program).finish_non_exhaustive()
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
