//! Works through the functions of a file in parallel.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gisel_legalizer::{BeyondLlc, Failure, Legalizer, Observer};
use gisel_mir::{Diagnostic, Document, Function, Module};
use rayon::prelude::*;

use crate::subtarget::as_pass;
use crate::{Simulator, Subtarget, Unlegalized, threads};

/// Less text than this does not pay for starting a thread.
const BYTES_PER_THREAD: usize = 16 << 10;

/// A function that has just been parsed, with the means to legalize it.
#[non_exhaustive]
pub struct Job<'j, 's> {
    /// The function. The thread's next one takes over its memory.
    pub function: &'j mut Function,
    /// Its text.
    pub document: &'s Document,
    /// The subtarget that it is for.
    pub subtarget: &'s Arc<Subtarget>,
    /// How long it took to parse and verify.
    pub parse_time: Duration,
    /// Its place among the functions of the file.
    pub place: usize,
    legalizer: &'j mut Legalizer<'s>,
    /// Whether the legalizer has yet to see this function.
    is_untouched: bool,
}

impl Job<'_, '_> {
    /// Like [`Subtarget::legalize`], but with the answers that this thread has cached.
    pub fn legalize(&mut self) -> Result<(), Failure> {
        as_pass(self.function, |function| {
            self.is_untouched = false;
            self.legalizer.run(function)
        })
    }

    /// The same, telling `observer` of each step.
    pub fn observe(&mut self, observer: &mut dyn Observer) -> Result<(), Failure> {
        as_pass(self.function, |function| {
            self.is_untouched = false;
            self.legalizer.observe(function, observer)
        })
    }

    /// The steps of this job that llc could not have taken.
    pub fn beyond_llc(&self) -> &[BeyondLlc] {
        if self.is_untouched { &[] } else { self.legalizer.beyond_llc() }
    }

    /// The function as it was before legalization. It is parsed again.
    pub fn input(&self) -> Function {
        self.document.parse(self.subtarget.dialect()).unwrap_or_else(|_| self.function.clone())
    }

    /// Puts a failure of this job into words.
    pub fn describe(&self, failure: &Failure) -> Unlegalized {
        Unlegalized::new(failure, &self.input(), self.subtarget.table())
    }
}

impl Simulator {
    /// Parses each function of `module` and hands it to `work`, on several threads. The results come
    /// in the file's order, and the error is the first in that order.
    ///
    /// If the file turns out to need a [later release](Self::reading), the work starts again.
    pub fn map_functions<T: Send>(
        &self,
        module: &Module,
        work: impl Fn(Job<'_, '_>) -> T + Sync,
    ) -> Result<Vec<T>, Diagnostic> {
        self.map_each_function(module, work)?.into_iter().collect()
    }

    /// The same, but a function that cannot be read fails by itself.
    pub fn map_each_function<T: Send>(
        &self,
        module: &Module,
        work: impl Fn(Job<'_, '_>) -> T + Sync,
    ) -> Result<Vec<Result<T, Diagnostic>>, Diagnostic> {
        // Most files are of the oldest release, and asking first would parse them twice.
        if !self.is_release_chosen()
            && let Ok(results) = self.run_jobs(module, &work, true)
            && results.iter().all(Result::is_ok)
        {
            return Ok(results);
        }
        self.reading(module).run_jobs(module, &work, false)
    }

    /// With `stops_early`, the results lack those that come after an unreadable function.
    fn run_jobs<T: Send>(
        &self,
        module: &Module,
        work: &(impl Fn(Job<'_, '_>) -> T + Sync),
        stops_early: bool,
    ) -> Result<Vec<Result<T, Diagnostic>>, Diagnostic> {
        self.check_choice(module)?;
        let documents = module.documents();
        let subtargets = documents.iter().map(|document| self.subtarget_for(module, document));
        let subtargets: Vec<Arc<Subtarget>> = subtargets.collect::<Result<_, _>>()?;
        // The largest go first, so that no thread is left alone with one at the end, and no arena regrows.
        let mut order: Vec<usize> = (0..documents.len()).collect();
        order.sort_by_key(|&place| Reverse(documents[place].size().max(BYTES_PER_THREAD)));
        let is_stopped = AtomicBool::new(false);
        let run = |worker: &mut _, place: usize| {
            (!is_stopped.load(Ordering::Relaxed)).then(|| {
                let result = Worker::job(worker, place, &documents[place], &subtargets[place]).map(work);
                (place, result.inspect_err(|_| is_stopped.store(stops_early, Ordering::Relaxed)))
            })
        };
        let mut results: Vec<_> = match self.threads_for(documents) {
            1 => {
                let mut worker = Worker::new();
                order.into_iter().filter_map(|place| run(&mut worker, place)).collect()
            }
            count => threads::pool(count)?
                .install(|| order.into_iter().par_bridge().map_init(Worker::new, run).flatten().collect()),
        };
        results.sort_unstable_by_key(|&(place, _)| place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn threads_for(&self, documents: &[Document]) -> usize {
        let size: usize = documents.iter().map(Document::size).sum();
        match documents.len().min(size / BYTES_PER_THREAD) {
            0 | 1 => 1,
            useful => useful.min(threads::count(self.jobs)),
        }
    }
}

/// What a thread keeps from one function to the next: the arenas, and each table's answers.
struct Worker<'s> {
    function: Function,
    legalizers: Vec<(&'s Subtarget, Legalizer<'s>)>,
}

impl<'s> Worker<'s> {
    fn new() -> Worker<'s> {
        Worker { function: Function::new(""), legalizers: Vec::new() }
    }

    fn job(
        &mut self,
        place: usize,
        document: &'s Document,
        subtarget: &'s Arc<Subtarget>,
    ) -> Result<Job<'_, 's>, Diagnostic> {
        let Worker { function, legalizers } = self;
        // WebAssembly has no clock.
        let start = (!cfg!(target_family = "wasm")).then(Instant::now);
        document.parse_into(function, subtarget.dialect())?;
        let parse_time = start.map_or(Duration::ZERO, |start| start.elapsed());
        let known = legalizers.iter().position(|&(known, _)| std::ptr::eq(known, &**subtarget));
        let own = known.unwrap_or_else(|| {
            legalizers.push((subtarget, subtarget.legalizer()));
            legalizers.len() - 1
        });
        let legalizer = &mut legalizers[own].1;
        Ok(Job { function, document, subtarget, parse_time, place, legalizer, is_untouched: true })
    }
}
