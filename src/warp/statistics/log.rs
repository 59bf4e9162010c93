//! The statistics of one worker: a stopwatch that is read between bursts, and a thinned history of its progress.

use super::TimeSplit;
use super::histogram::Histogram;
use super::trace::Trace;
use crate::warp::{Counters, Envelope, Outbox, ProcessId};
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// When a worker has this many samples it drops every other one.
const MOST_SAMPLES: usize = 512;

/// What a worker was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Events,
    Mail,
    Gvt,
    Commit,
    Waiting,
}

pub(super) const PHASES: usize = 5;

/// A worker's progress at one advance of GVT.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// Since the kernel was made.
    pub seconds: f64,
    pub gvt: f64,
    /// The clock of the process that had the turn.
    pub clock: f64,
    pub window: f64,
    pub processed: u64,
    pub rolled_back: u64,
    pub history_bytes: usize,
}

/// The moment from which the statistics of a kernel and its successors count.
#[derive(Clone, Copy)]
pub(super) struct Epoch(Instant);

impl Default for Epoch {
    fn default() -> Epoch {
        Epoch(Instant::now())
    }
}

/// A copy on another rank is only for reading.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Log {
    pub totals: Counters,
    /// What time 0 of the processes is on the caller's clock.
    pub origin: f64,
    pub batches: u64,
    pub messages_read: u64,
    pub waves: u64,
    pub budget_stalls: u64,
    pub history_bytes: usize,
    pub(super) peak_history_bytes: usize,
    #[serde(skip)]
    epoch: Epoch,
    /// When the last lap ended, also as seconds since `epoch`.
    #[serde(skip)]
    last: (Option<Instant>, f64),
    /// The time under earlier kernels, and the totals when the last of them ended. A rank has only one kernel.
    #[serde(skip)]
    pub(super) earlier: (TimeSplit, Counters),
    /// The processor time of runs beside other workers.
    pub processor_seconds: f64,
    /// Under the present kernel.
    pub(super) seconds: [f64; PHASES],
    /// The part of `Phase::Mail` that went on undoing.
    pub(super) undo_seconds: f64,
    pub timed: super::effort::Timed,
    last_advance: Option<f64>,
    pub(super) gvt_interval: Histogram,
    /// The time that GVT has covered, and the integral of the window over it.
    pub(super) window_integral: (f64, f64),
    pub(super) samples: Vec<Sample>,
    sample_interval: f64,
    /// A running mean of how far the local clock is ahead of GVT.
    pub(super) lead: f64,
    pub(super) trace: Option<Trace>,
}

impl Log {
    pub(super) fn new(epoch: Epoch, trace: Option<Trace>) -> Log {
        Log { epoch, gvt_interval: Histogram::new(1e-9), sample_interval: 1e-5, trace, ..Log::default() }
    }

    /// Ends the worker's time under one kernel, which went as in `spent`.
    pub(super) fn close(&mut self, spent: TimeSplit) {
        (self.earlier, self.timed) = ((self.earlier.0.plus(spent), self.totals), Default::default());
        (self.seconds, self.undo_seconds, self.history_bytes, self.lead) = ([0.0; PHASES], 0.0, 0, 0.0);
    }

    /// Starts the stopwatch again after a stop.
    pub fn resume(&mut self) {
        let now = Instant::now();
        self.last = (Some(now), (now - self.epoch.0).as_secs_f64());
        self.last_advance = Some(self.last.1);
    }

    #[inline(never)]
    fn lap_of(&mut self, phase: Phase, process: Option<ProcessId>) -> f64 {
        let (now, began) = (Instant::now(), self.last.1);
        self.last = (Some(now), (now - self.epoch.0).as_secs_f64());
        if let Some(trace) = &mut self.trace {
            trace.record(phase, process, began, self.last.1);
        }
        self.seconds[phase as usize] += self.last.1 - began;
        self.last.1 - began
    }

    /// Charges the time since the last lap to a phase of one process, and gives it in seconds.
    pub fn lap(&mut self, phase: Phase, process: ProcessId) -> f64 {
        self.lap_of(phase, Some(process))
    }

    /// A lap that belongs to no process.
    pub fn lap_between(&mut self, phase: Phase) {
        self.lap_of(phase, None);
    }

    /// A lap in which a process read some messages and undid some states, each taken to cost the same.
    pub fn lap_reading(&mut self, process: ProcessId, messages: usize, undone: u64) {
        let seconds = self.lap(Phase::Mail, process);
        self.messages_read += messages as u64;
        self.undo_seconds += seconds * undone as f64 / (undone + messages as u64) as f64;
    }

    /// If a trace is kept, notes when some mail was sent, before it is read.
    pub fn note_mail<M>(&mut self, mail: &[Envelope<M>]) {
        self.trace.iter_mut().for_each(|trace| trace.note_mail(mail));
    }

    /// The same for what a process has done in the last lap: its mail gets the time, and its rollbacks get arrows.
    pub(in crate::warp) fn note_outcome<M>(&mut self, out: &mut Outbox<M>) {
        self.trace.iter_mut().for_each(|trace| trace.note_outcome(out, self.last.1, self.origin));
    }

    /// Whether the last lap ended after the deadline.
    pub fn is_past(&self, deadline: Option<Instant>) -> bool {
        deadline.is_some_and(|deadline| self.last.0 >= Some(deadline))
    }

    pub fn history_changed(&mut self, before: usize, after: usize) {
        self.history_bytes = self.history_bytes + after - before;
        self.peak_history_bytes = self.peak_history_bytes.max(self.history_bytes);
    }

    #[inline(never)]
    pub fn gvt_advanced(&mut self, from: f64, gvt: f64, clock: f64, window: f64) {
        let seconds = self.last.1;
        if let Some(before) = self.last_advance.replace(seconds) {
            self.gvt_interval.record(seconds - before);
        }
        // A model that runs out of events takes GVT to the end of time.
        if gvt >= f64::MAX {
            return;
        }
        if window.is_finite() {
            self.window_integral.0 += gvt - from;
            self.window_integral.1 += (gvt - from) * window;
        }
        self.lead += 0.05 * (if clock.is_finite() { (clock - from).max(0.0) } else { 0.0 } - self.lead);
        if self.samples.last().is_some_and(|last| seconds < last.seconds + self.sample_interval) {
            return;
        }
        if self.samples.len() == MOST_SAMPLES {
            self.samples = self.samples.iter().step_by(2).copied().collect();
            self.sample_interval = 2.0 * (seconds - self.samples[0].seconds) / MOST_SAMPLES as f64;
        }
        self.samples.push(Sample {
            seconds,
            gvt: self.origin + gvt,
            clock: self.origin + if clock.is_finite() { clock.max(gvt) } else { gvt },
            window,
            processed: self.totals.processed,
            rolled_back: self.totals.rolled_back,
            history_bytes: self.history_bytes,
        });
    }
}
