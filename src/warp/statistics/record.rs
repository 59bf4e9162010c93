//! The statistics of one process.

use super::cascades::Cascades;
use super::histogram::Histogram;
use super::profile::Activity;
use crate::warp::process::{Cause, Undoing};
use crate::warp::{Counters, Outbox, ProcessId};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct WorkerRecord {
    pub counters: Counters,
    pub peak_history_bytes: usize,
    messages: u64,
    anti_messages: u64,
    secondary_rollbacks: u64,
    depth: Histogram,
    lateness: Histogram,
    pub(super) cascades: Cascades,
    /// Stragglers received, by sender.
    pub(super) senders: FxHashMap<ProcessId, u64>,
}

impl WorkerRecord {
    pub(super) fn new(time_unit: f64) -> WorkerRecord {
        WorkerRecord { lateness: Histogram::new(time_unit), ..WorkerRecord::default() }
    }

    /// Counts the mail in `out`, and takes its reports.
    #[inline(never)]
    pub fn take_from<M>(&mut self, out: &mut Outbox<M>, origin: f64) {
        let anti = out.mail.iter().filter(|mail| mail.anti).count();
        self.anti_messages += anti as u64;
        self.messages += (out.mail.len() - anti) as u64;
        // A process that overrides `receive_all` may never have named a cause.
        let blamed = out.rollbacks.iter().filter(|undoing| undoing.cause != Cause::default());
        blamed.for_each(|undoing| self.cascades.add(out.from, origin, undoing));
        self.take_reports(&mut out.stragglers, &mut out.rollbacks);
    }

    fn take_reports(&mut self, stragglers: &mut Vec<(ProcessId, f64)>, rollbacks: &mut Vec<Undoing>) {
        for run in stragglers.chunk_by(|a, b| a.0 == b.0) {
            *self.senders.entry(run[0].0).or_default() += run.len() as u64;
        }
        stragglers.drain(..).for_each(|(_, lateness)| self.lateness.record(lateness));
        for Undoing { depth, secondary, .. } in rollbacks.drain(..) {
            self.depth.record(f64::from(depth));
            self.secondary_rollbacks += u64::from(secondary);
        }
    }

    /// Adds what can be summed over processes.
    pub(super) fn merge(&mut self, other: &WorkerRecord) {
        self.counters.add(&other.counters);
        self.messages += other.messages;
        self.anti_messages += other.anti_messages;
        self.secondary_rollbacks += other.secondary_rollbacks;
        self.depth.merge(&other.depth);
        self.lateness.merge(&other.lateness);
        self.cascades.merge(&other.cascades);
    }

    pub(super) fn activity(&self) -> Activity {
        let Counters { processed, rolled_back, steps, duplicated, saved, undone } = self.counters;
        let (rollback_depth, straggler_lateness) = (self.depth.distribution(), self.lateness.distribution());
        let committed = processed.saturating_sub(rolled_back);
        Activity {
            processed,
            committed,
            rolled_back,
            efficiency: (processed > 0).then(|| committed as f64 / processed as f64),
            messages: self.messages,
            stragglers: straggler_lateness.count,
            anti_messages: self.anti_messages,
            primary_rollbacks: rollback_depth.count - self.secondary_rollbacks,
            secondary_rollbacks: self.secondary_rollbacks,
            steps,
            duplicated_steps: duplicated,
            states_saved: saved,
            states_undone: undone,
            peak_history_bytes: self.peak_history_bytes,
            rollback_depth,
            straggler_lateness,
        }
    }
}
