//! Runs many probes in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// Into how many runs a thread's share of the queries is cut. Those of one run share a legalizer, and so its cache of
/// answers.
const RUNS_PER_THREAD: usize = 32;

/// Is told how many items of how many are done. It is called from several threads.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What `work` makes of each of `items`, in order. Each item may take long.
pub fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    progress: Progress,
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let done = AtomicUsize::new(0);
    let count = |_: &T| progress(done.fetch_add(1, Ordering::Relaxed) + 1, items.len());
    items.par_iter().with_max_len(1).map(&work).inspect(count).collect()
}

/// Collects what `work` makes of each query, in order. Each run of queries gets its own `state`.
pub(crate) fn sweep<Q: Sync, S, T: Send>(
    queries: &[Q],
    progress: Progress,
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &Q) -> Option<T> + Sync,
) -> Vec<T> {
    let chunk = |chunk: &&[Q]| {
        let mut state = state();
        chunk.iter().filter_map(|query| work(&mut state, query)).collect::<Vec<T>>()
    };
    let length = queries.len() / (RUNS_PER_THREAD * rayon::current_num_threads()) + 1;
    in_parallel(&Vec::from_iter(queries.chunks(length)), progress, chunk).into_iter().flatten().collect()
}
