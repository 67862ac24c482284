//! Keeps count of the questions that z3 did not answer.

use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_verify::{Reply, Solver};

use crate::Z3;
use crate::io::{Io, Result, Status};
use crate::show::counted;

pub struct WatchedSolver {
    z3: Z3,
    timeouts: AtomicUsize,
    failures: AtomicUsize,
}

impl WatchedSolver {
    pub fn new(z3: Z3) -> WatchedSolver {
        WatchedSolver { z3, timeouts: AtomicUsize::new(0), failures: AtomicUsize::new(0) }
    }

    /// A solver that broke down is always a failure, and one that ran out of time is if `is_strict`.
    pub fn report(&self, is_strict: bool, io: &mut Io) -> Result<Status> {
        let (timeouts, failures) =
            (self.timeouts.load(Ordering::Relaxed), self.failures.load(Ordering::Relaxed));
        if failures > 0 {
            writeln!(io.stderr, "error: z3 broke down on {}", counted(failures, "question"))?;
        }
        if timeouts > 0 && is_strict {
            writeln!(io.stderr, "error: z3 ran out of time on {}", counted(timeouts, "question"))?;
        }
        Ok(if failures > 0 || timeouts > 0 && is_strict { Status::Found } else { Status::Fine })
    }
}

impl Solver for WatchedSolver {
    fn run(&self, script: &str) -> Reply {
        let reply = self.z3.run(script);
        match reply {
            Reply::Unsat | Reply::Sat(_) => return reply,
            Reply::OutOfTime | Reply::OutOfMemory => &self.timeouts,
            Reply::BrokeDown(_) => &self.failures,
        }
        .fetch_add(1, Ordering::Relaxed);
        reply
    }
}
