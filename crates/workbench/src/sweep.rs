//! Runs many probes in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// How many queries share one legalizer, and so its cache of answers.
const CHUNK: usize = 64;

/// Is told how many queries of how many are done. It is called from several threads.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Collects what `work` makes of each query, in order. Each run of queries gets its own `state`.
pub(crate) fn sweep<Q: Sync, S, T: Send>(
    queries: &[Q],
    progress: Progress,
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &Q) -> Option<T> + Sync,
) -> Vec<T> {
    let done = AtomicUsize::new(0);
    let chunks = queries.par_chunks(CHUNK).with_max_len(1).flat_map_iter(|chunk| {
        let mut state = state();
        let results: Vec<T> = chunk.iter().filter_map(|query| work(&mut state, query)).collect();
        progress(done.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len(), queries.len());
        results
    });
    chunks.collect()
}
