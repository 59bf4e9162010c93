//! A process as a scheduler holds it: with its waiting mail, its last known state and its statistics.

use super::lead::Lead;
use super::statistics::{Timed, WorkerRecord};
use super::{Counters, Envelope, KernelError, Outbox, Process, ProcessId};
use std::time::Instant;

pub(super) struct Slot<P: Process> {
    pub id: ProcessId,
    pub process: P,
    pub record: WorkerRecord,
    /// Mail waits here for the process's turn, when its state is about to be in cache anyway.
    queue: Vec<Envelope<P::Message>>,
    least_queued: f64,
    pub earliest: f64,
    pub history_bytes: usize,
    pub lead: Lead,
    counters: Counters,
    /// The time and the count of saved states at the last commit.
    committed: (f64, u64),
    /// The limit of its last turn.
    pub limit: f64,
}

impl<P: Process> Slot<P> {
    pub fn new(id: ProcessId, process: P, record: WorkerRecord) -> Self {
        Slot {
            id,
            counters: process.counters(),
            process,
            record,
            queue: Vec::new(),
            least_queued: f64::INFINITY,
            earliest: f64::INFINITY,
            history_bytes: 0,
            lead: Lead::default(),
            committed: (0.0, 0),
            limit: 0.0,
        }
    }

    /// The time of the first thing that it has to do. Mail counts as no later than `latest`, so that GVT cannot
    /// reach the end of a run while any is unread.
    pub fn due(&self, latest: f64) -> f64 {
        if self.has_mail() { self.earliest.min(self.least_queued).min(latest) } else { self.earliest }
    }

    pub fn has_mail(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Says whether this is the earliest mail waiting.
    #[inline(always)]
    pub fn enqueue(&mut self, mail: Envelope<P::Message>) -> bool {
        let earliest = mail.time < self.least_queued;
        if earliest {
            self.least_queued = mail.time;
        }
        self.queue.push(mail);
        earliest
    }

    pub fn mail(&self) -> &[Envelope<P::Message>] {
        &self.queue
    }

    /// Hands the process its mail, and says how much there was.
    pub fn read_mail(&mut self, out: &mut Outbox<P::Message>) -> usize {
        let count = self.queue.len();
        out.from = self.id;
        self.process.receive_all(&self.queue, out);
        self.queue.clear();
        self.least_queued = f64::INFINITY;
        count
    }

    pub fn advance(&mut self, before: f64, quota: u32, out: &mut Outbox<P::Message>) -> u32 {
        (out.from, out.sender) = (self.id, self.id);
        self.process.advance(before, quota, out)
    }

    /// The same, a step at a time and with a stopwatch.
    #[inline(never)]
    pub fn advance_timed(&mut self, before: f64, quota: u32, out: &mut Outbox<P::Message>, timed: &mut Timed) -> u32 {
        let mut executed = 0;
        while executed < quota {
            let (duplicated, idle, began) = (self.process.counters().duplicated, Instant::now(), Instant::now());
            let (steps, ended) = (self.advance(before, 1, out), Instant::now());
            if steps == 0 {
                break;
            }
            // Reading the clock takes some of the time.
            let seconds = (ended - began).saturating_sub(began - idle).as_secs_f64();
            timed.add(seconds, self.process.counters().duplicated > duplicated);
            executed += steps;
        }
        executed
    }

    /// Reads the process's state after it has run, and adds its work to `totals`.
    pub fn refresh(&mut self, gvt: f64, totals: &mut Counters) -> Result<(), KernelError> {
        let counters = self.process.counters();
        totals.add_change(&self.counters, &counters);
        self.record.counters.add_change(&self.counters, &counters);
        self.counters = counters;
        self.history_bytes = self.process.history_bytes();
        self.record.peak_history_bytes = self.record.peak_history_bytes.max(self.history_bytes);
        self.earliest = self.process.earliest();
        if self.earliest >= gvt {
            return Ok(());
        }
        let (id, time) = (self.id, self.earliest);
        Err(KernelError::Contract(format!("process {id} has an event at time {time}, but GVT is already {gvt}")))
    }

    /// The states that the process has undone since the last `refresh`.
    pub fn newly_undone(&self) -> u64 {
        self.process.counters().undone - self.counters.undone
    }

    /// The time by which `gvt` is past the last commit, and the states saved since that commit.
    pub fn uncommitted(&self, gvt: f64) -> (f64, u64) {
        (gvt - self.committed.0, self.counters.saved.saturating_sub(self.committed.1))
    }

    pub fn commit(&mut self, gvt: f64) -> Result<(), KernelError> {
        self.committed = (gvt, self.counters.saved);
        self.process.commit(gvt).map_err(KernelError::Model)?;
        self.history_bytes = self.process.history_bytes();
        Ok(())
    }
}

/// Refuses mail that no correct process sends.
#[inline]
pub(super) fn check_mail<M>(mail: &Envelope<M>, gvt: f64, processes: usize) -> Result<(), KernelError> {
    if mail.time >= gvt && mail.time < f64::INFINITY && (mail.to as usize) < processes {
        return Ok(());
    }
    let Envelope { from, to, time, .. } = mail;
    Err(KernelError::Contract(format!(
        "process {from} sent a message to process {to} for time {time}; \
         there are {processes} processes, and a time must be finite and not before GVT, which is {gvt}"
    )))
}
