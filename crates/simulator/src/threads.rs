//! How many threads to start.

use std::num::NonZeroUsize;
use std::thread;

use gisel_mir::Diagnostic;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// As much as a main thread usually has, so that the number of threads changes no outcome.
const STACK_BYTES: usize = 8 << 20;

/// How many threads to use: those `wanted`, or else one for each core, as far as memory allows.
pub fn count(wanted: Option<NonZeroUsize>) -> usize {
    wanted.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from).min(affordable())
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

/// Starts `count` threads for parallel iterators.
pub fn pool(count: usize) -> Result<ThreadPool, Diagnostic> {
    let pool = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
    pool.map_err(|cause| Diagnostic::new(format!("cannot start threads: {cause}")))
}
