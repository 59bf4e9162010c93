//! The statistics that outlive the processes, and the summing of everything into a profile.

use super::effort::divide;
use super::log::{Epoch, Log, Phase};
use super::trace::Trace;
use super::{Profile, SectorProfile, TimeSplit, WindowProfile, WorkerProfile, WorkerRecord};
use crate::ranks::World;
use crate::warp::{Projection, Settings, own_cores};
use std::collections::VecDeque;
use std::time::Instant;

/// A kernel that ends leaves it as its legacy, for the next to go on with.
#[derive(Default)]
pub(crate) struct Archive {
    pub origin: f64,
    pub projection: Projection,
    world: World,
    epoch: Epoch,
    /// The least lateness that is told from none.
    time_unit: f64,
    /// The sum of the records that have no successor.
    retired: WorkerRecord,
    /// The start of the first run and the end of the last.
    span: Option<(Instant, Instant)>,
    /// Under the present kernel.
    running_seconds: f64,
    earlier: Earlier,
}

/// What is left of the kernels that had the archive before.
#[derive(Default)]
struct Earlier {
    kernels: u64,
    wall_seconds: f64,
    levelled_seconds: f64,
    /// The logs of the workers that the present kernel does without, in order.
    resting: VecDeque<Log>,
    /// The settings of the last kernel that had several workers, and so a window to speak of.
    parallel: Option<Settings>,
}

impl Archive {
    pub fn new(settings: &Settings, world: World) -> Archive {
        let time_unit = time_unit(settings.widest_window);
        Archive { world, time_unit, retired: WorkerRecord::new(time_unit), ..Archive::default() }
    }

    /// Fits lateness to the model's scale of time, unless some has been recorded. There must be no live records.
    pub fn rescale(&mut self, widest_window: f64) {
        if self.span.is_none() {
            self.time_unit = time_unit(widest_window);
            self.retired = WorkerRecord::new(self.time_unit);
        }
    }

    /// The log of the first worker that has none: the one that it had under an earlier kernel, or a new one.
    pub fn next_log(&mut self, settings: &Settings) -> Log {
        let trace = || Trace::new(settings.threads * self.world.size());
        self.earlier.resting.pop_front().unwrap_or_else(|| Log::new(self.epoch, settings.trace.then(trace)))
    }

    /// Closes the accounts of a kernel whose workers had these logs. There must be no live records.
    pub fn bequeath(mut self, settings: &Settings, logs: Vec<Log>) -> Archive {
        let splits: Vec<_> = logs.iter().map(|log| self.time_split(log)).collect();
        self.earlier.levelled_seconds += levelled(&splits);
        for (mut log, spent) in logs.into_iter().zip(splits).rev() {
            log.close(spent);
            self.earlier.resting.push_front(log);
        }
        if settings.threads > 1 {
            self.earlier.parallel = Some(settings.clone());
        }
        self.earlier.kernels += 1;
        (self.earlier.wall_seconds, self.running_seconds) = (self.wall_seconds(), 0.0);
        self
    }

    /// Records for `count` new processes. Each goes on from its predecessor's, if there are as many as before.
    pub fn carry_over(&mut self, records: Vec<WorkerRecord>, count: usize) -> Vec<WorkerRecord> {
        if records.len() == count {
            return records;
        }
        records.iter().for_each(|record| self.retired.merge(record));
        vec![WorkerRecord::new(self.time_unit); count]
    }

    /// Notes a run that has just ended.
    pub fn ran(&mut self, began: Instant) {
        let now = Instant::now();
        self.running_seconds += (now - began).as_secs_f64();
        self.span = Some((self.span.map_or(began, |(first, _)| first), now));
    }

    /// `records` has each process's record and worker. The root's profile covers all ranks, and the others' are empty.
    pub fn profile(&self, settings: &Settings, logs: Vec<&Log>, records: Vec<(&WorkerRecord, usize)>) -> Profile {
        type Part = (Vec<Log>, Vec<(WorkerRecord, usize)>, WorkerRecord);
        let others: Vec<Part> = self.world.tell_root(&(&logs, &records, &self.retired));
        let cores = self.world.sum(own_cores(self.world) as u64) as usize;
        if !self.world.is_root() {
            return Profile::default();
        }
        let (mut logs, mut records, mut total) = (logs, records, self.retired.clone());
        for (its_logs, its_records, its_retired) in &others {
            logs.extend(its_logs);
            records.extend(its_records.iter().map(|(record, worker)| (record, *worker)));
            total.merge(its_retired);
        }
        let splits: Vec<_> = logs.iter().map(|log| self.time_split(log)).collect();
        let logs: Vec<_> = logs.iter().copied().chain(&self.earlier.resting).collect();
        let present = |index: usize| splits.get(index).copied().unwrap_or_default();
        let mut workers: Vec<_> =
            logs.iter().enumerate().map(|(index, log)| worker_profile(log, present(index))).collect();
        for &(record, worker) in &records {
            total.merge(record);
            workers[worker].sectors += 1;
        }
        total.peak_history_bytes = logs.iter().map(|log| log.peak_history_bytes).sum();
        let seconds = workers.iter().map(|worker| worker.seconds).fold(TimeSplit::default(), TimeSplit::plus);
        let levelled = self.earlier.levelled_seconds + levelled(&splits);
        let windowed = self.earlier.parallel.as_ref().filter(|_| settings.threads == 1).unwrap_or(settings);
        // Every worker sees every wave.
        let gvt_interval = logs.first().map(|log| log.gvt_interval.distribution()).unwrap_or_default();
        Profile {
            ranks: self.world.size(),
            threads: settings.threads * self.world.size(),
            thread_changes: self.earlier.kernels,
            sectors: records.len(),
            grid: None,
            cores,
            total: total.activity(),
            gvt_rounds: gvt_interval.count,
            gvt_waves: logs.first().map_or(0, |log| log.waves),
            gvt_interval,
            batches: logs.iter().map(|log| log.batches).sum(),
            sync: settings.sync,
            window: window_profile(windowed, &logs),
            history_budget_bytes: settings.history_bytes,
            budget_stalls: logs.iter().map(|log| log.budget_stalls).sum(),
            wall_seconds: self.wall_seconds(),
            seconds,
            imbalance: (levelled > 0.0).then(|| levelled / seconds.working() - 1.0),
            projection: settings.replay.map(|_| self.projection),
            processor_seconds: logs.iter().map(|log| log.processor_seconds).sum(),
            cascades: total.cascades.list(),
            workers,
            per_sector: records.iter().map(|&(record, worker)| sector_profile(record, worker)).collect(),
        }
    }

    /// Where a worker's time has gone under the present kernel.
    fn time_split(&self, log: &Log) -> TimeSplit {
        let counters = log.totals.since(&log.earlier.1);
        let [forward, duplicated, undone] = divide(log.seconds[Phase::Events as usize], &counters, log.timed.share());
        let mut seconds = TimeSplit {
            forward,
            duplicated,
            undo: undone + log.undo_seconds,
            messages: log.seconds[Phase::Mail as usize] - log.undo_seconds,
            gvt: log.seconds[Phase::Gvt as usize],
            commit: log.seconds[Phase::Commit as usize],
            output: (self.wall_seconds() - self.earlier.wall_seconds - self.running_seconds).max(0.0),
            waiting: 0.0,
        };
        // This includes the time to wake for a run, and to wait for the last worker at its end.
        seconds.waiting = (self.running_seconds - seconds.working()).max(0.0);
        seconds
    }

    fn wall_seconds(&self) -> f64 {
        self.span.map_or(0.0, |(first, last)| (last - first).as_secs_f64())
    }
}

/// The working time of all if each had worked as long as the busiest.
fn levelled(splits: &[TimeSplit]) -> f64 {
    splits.len() as f64 * splits.iter().map(TimeSplit::working).fold(0.0, f64::max)
}

fn worker_profile(log: &Log, present: TimeSplit) -> WorkerProfile {
    WorkerProfile {
        sectors: 0,
        processed: log.totals.processed,
        rolled_back: log.totals.rolled_back,
        steps: log.totals.steps,
        seconds: log.earlier.0.plus(present),
        lead: log.lead,
        samples: log.samples.clone(),
        trace: log.trace.clone(),
    }
}

fn time_unit(widest_window: f64) -> f64 {
    Some(widest_window * 1e-6).filter(|unit| unit.is_normal()).unwrap_or(1e-9)
}

fn window_profile(settings: &Settings, logs: &[&Log]) -> WindowProfile {
    let time: f64 = logs.iter().map(|log| log.window_integral.0).sum();
    let integral: f64 = logs.iter().map(|log| log.window_integral.1).sum();
    let finite = |width: f64| width.is_finite().then_some(width);
    let fixed = settings.fixed_window();
    let (mean, widest) = (finite(fixed.unwrap_or(integral / time)), finite(settings.widest_window));
    WindowProfile { tuned: fixed.is_none(), mean, widest }
}

fn sector_profile(record: &WorkerRecord, worker: usize) -> SectorProfile {
    let mut stragglers_from: Vec<_> = record.senders.iter().map(|(&sender, &count)| (sender, count)).collect();
    stragglers_from.sort_unstable();
    SectorProfile { worker, activity: record.activity(), stragglers_from }
}
