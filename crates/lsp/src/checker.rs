//! Runs lint and verify in the background, on one file at a time.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};
use gisel_mir::Diagnostic;
use gisel_simulator::Subtarget;
use gisel_workbench::{Check, Depth, Footprints, Review};
use rayon::ThreadPool;

/// How long the typing must pause before a check starts.
const PAUSE: Duration = Duration::from_millis(80);

/// The subtargets of one version of a file. Its check goes on for as long as somebody else holds them.
pub type Subject = Weak<[Arc<Subtarget>]>;

/// The quickest come first.
const STAGES: [(Check, Depth); 4] = [
    (Check::Lint, Depth::Glance),
    (Check::Verify, Depth::Glance),
    (Check::Lint, Depth::Complete),
    (Check::Verify, Depth::Complete),
];

/// One stage has ended.
pub struct Outcome {
    pub subject: Subject,
    pub check: Check,
    pub review: Review,
    pub is_last: bool,
}

/// Starts the thread that checks each subject that is sent to it.
pub fn start(threads: ThreadPool) -> (Sender<Subject>, Receiver<Outcome>) {
    let ((subjects, queue), (outcomes, results)) = (unbounded::<Subject>(), unbounded());
    thread::spawn(move || {
        let footprints = Footprints::default();
        for subject in queue {
            if subject.strong_count() > 0 {
                thread::sleep(PAUSE);
                run_stages(&subject, &footprints, &threads, &outcomes);
            }
        }
    });
    (subjects, results)
}

fn run_stages(subject: &Subject, footprints: &Footprints, threads: &ThreadPool, outcomes: &Sender<Outcome>) {
    // A sweep has no way out but to unwind. Unlike a panic, this prints nothing.
    let stop_if_stale = |_, _| {
        if subject.strong_count() == 0 {
            resume_unwind(Box::new(()));
        }
    };
    for stage @ (check, depth) in STAGES {
        let Some(subtargets) = subject.upgrade().map(|subtargets| subtargets.to_vec()) else { return };
        let run = || threads.install(|| check.run(depth, &subtargets, footprints, &stop_if_stale));
        let review = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
            let cause = Diagnostic::new(format!("not checked: {check} broke down, which is a bug in gisel"));
            Review { remarks: vec![cause.into()], summary: "broke down".to_owned(), ..Review::default() }
        });
        let is_last = STAGES.last() == Some(&stage);
        _ = outcomes.send(Outcome { subject: subject.clone(), check, review, is_last });
    }
}
