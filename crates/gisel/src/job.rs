//! Works through the functions of a file in parallel.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use gisel_legalizer::{Failure, Legalizer, Observer};
use gisel_mir::{Diagnostic, Document, Function, Module};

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
    pub subtarget: &'s Subtarget,
    /// How long it took to parse and verify.
    pub parse_time: Duration,
    /// Its place among the functions of the file.
    pub(crate) place: usize,
    legalizer: &'j mut Legalizer<'s>,
}

impl Job<'_, '_> {
    /// Like [`Subtarget::legalize`], but with the answers that this thread has cached.
    pub fn legalize(&mut self) -> Result<(), Failure> {
        as_pass(self.function, |function| self.legalizer.run(function))
    }

    /// The same, telling `observer` of each step.
    pub fn observe(&mut self, observer: &mut dyn Observer) -> Result<(), Failure> {
        as_pass(self.function, |function| self.legalizer.observe(function, observer))
    }

    /// Puts a failure of this job into words.
    pub fn describe(&self, failure: &Failure) -> Unlegalized {
        let input = self.document.parse(self.subtarget.dialect());
        Unlegalized::new(failure, input.as_ref().unwrap_or(self.function), self.subtarget.table())
    }
}

impl Simulator {
    /// Parses each function of `module` and hands it to `work`, on several threads. The results come
    /// in the file's order, and the error is the first in that order.
    pub fn map_functions<T: Send>(
        &self,
        module: &Module,
        work: impl Fn(Job<'_, '_>) -> T + Sync,
    ) -> Result<Vec<T>, Diagnostic> {
        self.check_choice(module)?;
        let documents = module.documents();
        let subtargets = documents.iter().map(|document| self.subtarget_for(module, document));
        let subtargets: Vec<Arc<Subtarget>> = subtargets.collect::<Result<_, _>>()?;
        // The largest go first, so that no thread is left alone with one at the end, and no arena regrows.
        let mut order: Vec<usize> = (0..documents.len()).collect();
        order.sort_by_key(|&place| Reverse(documents[place].size().max(BYTES_PER_THREAD)));
        let (next, first_error) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
        let worker = || {
            let (mut results, mut function, mut legalizers) = (Vec::new(), Function::new(""), Vec::new());
            while let Some(&place) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                if place > first_error.load(Ordering::Relaxed) {
                    continue;
                }
                let result =
                    Job::parse(place, &documents[place], &subtargets[place], &mut function, &mut legalizers)
                        .map(&work);
                if result.is_err() {
                    first_error.fetch_min(place, Ordering::Relaxed);
                }
                results.push((place, result));
            }
            results
        };
        let (mut results, others) = threads::alongside(worker, self.threads_for(documents) - 1, worker);
        results.extend(others.into_iter().flatten());
        results.sort_unstable_by_key(|&(place, _)| place);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// The most threads that work on one file.
    pub(crate) fn threads(&self) -> usize {
        threads::count(self.jobs)
    }

    fn threads_for(&self, documents: &[Document]) -> usize {
        let size: usize = documents.iter().map(Document::size).sum();
        match documents.len().min(size / BYTES_PER_THREAD) {
            0 | 1 => 1,
            useful => useful.min(self.threads()),
        }
    }
}

impl<'j, 's> Job<'j, 's> {
    fn parse(
        place: usize,
        document: &'s Document,
        subtarget: &'s Subtarget,
        function: &'j mut Function,
        legalizers: &'j mut Vec<(&'s Subtarget, Legalizer<'s>)>,
    ) -> Result<Job<'j, 's>, Diagnostic> {
        let start = Instant::now();
        document.parse_into(function, subtarget.dialect())?;
        let parse_time = start.elapsed();
        let own =
            legalizers.iter().position(|&(known, _)| std::ptr::eq(known, subtarget)).unwrap_or_else(|| {
                legalizers.push((subtarget, subtarget.legalizer()));
                legalizers.len() - 1
            });
        Ok(Job { function, document, subtarget, parse_time, place, legalizer: &mut legalizers[own].1 })
    }
}
