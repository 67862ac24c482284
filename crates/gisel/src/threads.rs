//! Starts threads for work that lasts only milliseconds.

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::thread;

/// As much as a main thread usually has, so that the number of threads changes no outcome.
const STACK_BYTES: usize = 8 << 20;

/// How many threads to use: those `wanted`, or else one for each core, as far as memory allows.
pub fn count(wanted: Option<NonZeroUsize>) -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    wanted.map_or_else(|| *CORES, usize::from).min(affordable())
}

/// glibc reserves up to 128 MB for each thread, which counts against `ulimit -v` although it is not used.
#[cfg(target_os = "linux")]
fn affordable() -> usize {
    const BYTES_PER_THREAD: u64 = 256 << 20;
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    limit.map_or(usize::MAX, |bytes| (bytes / BYTES_PER_THREAD).max(1) as usize)
}

#[cfg(not(target_os = "linux"))]
fn affordable() -> usize {
    usize::MAX
}

/// Runs `own` on this thread, and `other` on as many more, up to `count`, as the system grants.
pub fn alongside<A, B: Send>(
    own: impl FnOnce() -> A,
    count: usize,
    other: impl Fn() -> B + Sync,
) -> (A, Vec<B>) {
    thread::scope(|scope| {
        let (other, parent) = (&other, Core::current());
        let spawn = |_| {
            let run = move || {
                parent.leave();
                other()
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).ok()
        };
        let others: Vec<_> = (0..count).map_while(spawn).collect();
        if !others.is_empty() {
            // A thread that waits for this core must run in order to leave it.
            thread::yield_now();
        }
        let own = own();
        let join = |other: thread::ScopedJoinHandle<B>| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        (own, others.into_iter().map(join).collect())
    })
}

/// Where a thread runs. Linux may put a new thread on its parent's core, above all in a virtual
/// machine, and take longer to move it than a whole run lasts.
#[derive(Clone, Copy)]
struct Core(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Core {
    fn current() -> Core {
        Core(rustix::thread::sched_getcpu())
    }

    /// Moves this thread to another core if it is on this one. It is free to come back.
    fn leave(self) {
        use rustix::thread::{sched_getaffinity, sched_setaffinity};
        if Core::current().0 == self.0
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Core {
    fn current() -> Core {
        Core()
    }

    fn leave(self) {}
}
