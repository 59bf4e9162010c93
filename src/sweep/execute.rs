//! Runs the cases of a study, side by side or one at a time.

use super::store::Outcome;
use super::{Case, Store, Study, table};
use crate::run::Opening;
use crate::scenario::EngineName;
use crate::warp::available_threads;
use crate::{Error, Result, Summary};
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

/// One invocation's share of a study.
pub struct Batch<'a> {
    pub study: &'a Study,
    pub store: &'a Store,
    pub cases: Vec<&'a Case>,
    /// Runs at a time. By default as many as fill the cores.
    pub jobs: Option<usize>,
    /// Whether to give up the runs in progress and start no more.
    pub stopped: &'a (dyn Fn() -> bool + Sync),
}

/// Stores each outcome and then calls `finished` with the case, its notes and its error. Only a failure to store, or an
/// error from `finished`, ends the batch.
pub fn run(batch: &Batch, finished: impl FnMut(&Case, Vec<String>, Option<String>) -> Result<()> + Send) -> Result<()> {
    let (jobs, queue, finished) = (batch.jobs(), Mutex::new(batch.cases.iter()), Mutex::new(finished));
    let next = || queue.lock().next().filter(|_| !(batch.stopped)());
    let work = || {
        while let Some(case) = next() {
            let mut notes = Vec::new();
            let attempt = catch_unwind(AssertUnwindSafe(|| batch.simulate(case, jobs, &mut notes)));
            let attempt = attempt.unwrap_or_else(|_| Err(Error::Failed("the run panicked, which is a bug".into())));
            let Some(result) = attempt.transpose().filter(|result| result.is_ok() || !(batch.stopped)()) else {
                continue;
            };
            let outcome = Outcome::of(result.map(|(summary, pace)| table::columns(&summary, pace)));
            let stored = batch.store.save(case, &outcome).and_then(|()| finished.lock()(case, notes, outcome.error));
            stored.inspect_err(|_| queue.lock().by_ref().for_each(drop))?;
        }
        Ok(())
    };
    if jobs == 1 {
        return work();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
    let pool = pool.map_err(|error| Error::Failed(format!("cannot start {jobs} threads: {error}. Lower --jobs")))?;
    // One loop a thread: as separate tasks, a run that waits in a parallel loop of its own would take up another run.
    pool.broadcast(|_| work()).into_iter().collect()
}

impl Batch<'_> {
    fn jobs(&self) -> usize {
        let widest = self.cases.iter().filter_map(|case| case.scenario.engine.threads).fold(1, usize::max);
        let jobs = if self.study.timed { 1 } else { self.jobs.unwrap_or(available_threads() / widest) };
        jobs.min(self.cases.len()).max(1)
    }

    /// The summary, and the real time that a unit of simulated time took after the first predictions. None if the run
    /// was stopped.
    fn simulate(&self, case: &Case, jobs: usize, notes: &mut Vec<String>) -> Result<Option<(Summary, f64)>> {
        let mut scenario = case.scenario.clone();
        if jobs > 1 && scenario.engine.name() == EngineName::Warp {
            scenario.engine.threads.get_or_insert((available_threads() / jobs).max(1));
        }
        // A study of cells is serial by design, and needs no note to say so.
        scenario.engine.kind = Some(scenario.engine.name());
        let mut progress = |_: &str, _| if (self.stopped)() { Err(Error::Failed("stopped".into())) } else { Ok(()) };
        let opening = Opening::new(&mut progress);
        let resumes = scenario.output.checkpoint.is_some();
        let mut run = if resumes { opening.start_or_resume(&scenario) } else { opening.start(&scenario) }?;

        let (began, from) = (Instant::now(), run.time());
        let is_timed_out = || self.study.seconds.is_some_and(|seconds| began.elapsed().as_secs_f64() >= seconds);
        while run.step()? && !is_timed_out() && !(self.stopped)() {}
        let (pace, timed_out) = (began.elapsed().as_secs_f64() / (run.time() - from), is_timed_out());
        if run.time() < run.end_time() && !timed_out {
            if resumes {
                run.stop()?;
            }
            return Ok(None);
        }
        let mut summary = run.stop()?;
        notes.append(&mut summary.notes);
        Ok(Some((summary, pace)))
    }
}
