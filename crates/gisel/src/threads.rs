//! Starts threads for work that lasts only milliseconds.

use std::sync::{LazyLock, mpsc};
use std::thread;

/// As much as a main thread usually has, so that the number of threads changes no outcome.
const STACK_BYTES: usize = 8 << 20;

/// How many threads can run at once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs `own` on this thread, and `other` on as many more, up to `count`, as the system grants.
pub fn alongside<A, B: Send>(
    own: impl FnOnce() -> A,
    count: usize,
    other: impl Fn() -> B + Sync,
) -> (A, Vec<B>) {
    thread::scope(|scope| {
        let ((not_started, all_started), other) = (mpsc::channel::<()>(), &other);
        let spawn = |not_started| {
            let run = move || {
                drop(not_started);
                other()
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).ok()
        };
        let others: Vec<_> = std::iter::repeat_n(not_started, count).map_while(spawn).collect();
        // Linux may queue a new thread on its parent's core, and leave it there for several
        // milliseconds. If the parent sleeps instead, it wakes on a core that is free.
        _ = all_started.recv();
        let own = own();
        let join = |other: thread::ScopedJoinHandle<B>| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        (own, others.into_iter().map(join).collect())
    })
}
