//! The profile of a run, as plain data. Its JSON calls processes "sectors".

use super::Distribution;
use super::log::Sample;
use super::trace::Trace;
use crate::warp::{ProcessId, Projection, Synchronisation};
use serde::Serialize;

/// What a kernel has done, and where its time went.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The MPI ranks that shared the run, or 1.
    pub ranks: usize,
    /// Worker threads now, on all ranks together.
    pub threads: usize,
    /// How often their number has changed.
    pub thread_changes: u64,
    /// Processes.
    pub sectors: usize,
    /// For the model to fill in: its processes along each axis of a grid, with ids running fastest along the first.
    pub grid: Option<[usize; 3]>,
    /// The cores that the program could use.
    pub cores: usize,
    /// The sum over all processes. Its peak history is the sum of the workers' peaks.
    #[serde(flatten)]
    pub total: Activity,
    /// How often GVT advanced.
    pub gvt_rounds: u64,
    /// The reductions among workers that this took.
    pub gvt_waves: u64,
    /// The seconds between advances of GVT.
    pub gvt_interval: Distribution,
    /// Batches of mail between workers.
    pub batches: u64,
    /// Optimistic or conservative.
    pub sync: Synchronisation,
    /// The optimism window.
    pub window: WindowProfile,
    /// The history budget, if one was given.
    pub history_budget_bytes: Option<usize>,
    /// How often a process was held at GVT by its history budget.
    pub budget_stalls: u64,
    /// From the start of the first run to the end of the last.
    pub wall_seconds: f64,
    /// The sum over workers, which comes to the mean number of threads times `wall_seconds`.
    pub seconds: TimeSplit,
    /// The busiest worker's working time over the mean, less 1.
    pub imbalance: Option<f64>,
    /// The result of a replay on virtual cores. The other times then say nothing of any machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projection: Option<Projection>,
    /// The processor time that several workers had while they ran, or 0 where the system does not tell.
    pub processor_seconds: f64,
    /// The stragglers that undid most, the costliest first.
    pub cascades: Vec<super::Cascade>,
    /// Each worker that there has been. Those past `threads` have no process now.
    pub workers: Vec<WorkerProfile>,
    /// Each process, since their number last changed.
    pub per_sector: Vec<SectorProfile>,
}

/// The work of one process, or of all.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// Events executed.
    pub processed: u64,
    /// Those not undone.
    pub committed: u64,
    /// Those undone.
    pub rolled_back: u64,
    /// `committed` over `processed`.
    pub efficiency: Option<f64>,
    /// Messages sent, without anti-messages.
    pub messages: u64,
    /// Messages that arrived in their receiver's past.
    pub stragglers: u64,
    /// Anti-messages sent.
    pub anti_messages: u64,
    /// Rollbacks caused by a straggler.
    pub primary_rollbacks: u64,
    /// Rollbacks caused by an anti-message.
    pub secondary_rollbacks: u64,
    /// Everything executed, bookkeeping and rechecks included.
    pub steps: u64,
    /// Steps that kept up a ghost or repeated another process's work.
    pub duplicated_steps: u64,
    /// States put into history.
    pub states_saved: u64,
    /// States restored from it.
    pub states_undone: u64,
    /// The most history held.
    pub peak_history_bytes: usize,
    /// States undone by one rollback.
    pub rollback_depth: Distribution,
    /// How far a straggler was behind its receiver's clock, in simulated time.
    pub straggler_lateness: Distribution,
}

/// Seconds by purpose. The first three are timed together, and divided by a sample of steps and by the count of undone states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimeSplit {
    /// Events that were kept, and their bookkeeping.
    pub forward: f64,
    /// Ghosts, and work that another process did too.
    pub duplicated: f64,
    /// Work that was later undone, and undoing it.
    pub undo: f64,
    /// Sending and reading mail.
    pub messages: f64,
    /// Reporting to GVT.
    pub gvt: f64,
    /// Committing history and freeing it.
    pub commit: f64,
    /// Stops between runs, where the caller measures and writes.
    pub output: f64,
    /// Waiting for other workers.
    pub waiting: f64,
}

impl TimeSplit {
    /// All but `output` and `waiting`.
    pub(crate) fn working(&self) -> f64 {
        self.forward + self.duplicated + self.undo + self.messages + self.gvt + self.commit
    }

    /// All of it.
    pub fn total(&self) -> f64 {
        self.working() + self.output + self.waiting
    }

    pub(super) fn plus(self, other: TimeSplit) -> TimeSplit {
        TimeSplit {
            forward: self.forward + other.forward,
            duplicated: self.duplicated + other.duplicated,
            undo: self.undo + other.undo,
            messages: self.messages + other.messages,
            gvt: self.gvt + other.gvt,
            commit: self.commit + other.commit,
            output: self.output + other.output,
            waiting: self.waiting + other.waiting,
        }
    }
}

/// How far past GVT processes could run. A width is absent if it is unbounded or unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WindowProfile {
    /// Whether the workers tuned it.
    pub tuned: bool,
    /// Its mean over simulated time and workers.
    pub mean: Option<f64>,
    /// The most that the model would let it be tuned to.
    pub widest: Option<f64>,
}

/// One worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WorkerProfile {
    /// The number of its processes.
    pub sectors: usize,
    /// Events executed.
    pub processed: u64,
    /// Events undone.
    pub rolled_back: u64,
    /// Everything executed.
    pub steps: u64,
    /// Where its time went.
    pub seconds: TimeSplit,
    #[serde(skip)]
    pub(crate) samples: Vec<Sample>,
    #[serde(skip)]
    pub(crate) lead: f64,
    #[serde(skip)]
    pub(super) trace: Option<Trace>,
}

/// One process.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SectorProfile {
    /// The worker that has it now.
    pub worker: usize,
    /// Its work.
    #[serde(flatten)]
    pub activity: Activity,
    /// Each process that sent it stragglers, and how many.
    pub stragglers_from: Vec<(ProcessId, u64)>,
}
