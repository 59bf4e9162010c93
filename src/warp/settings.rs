//! How a kernel runs. No setting changes what a model computes.

use super::{Costs, KernelError, available_threads};

/// More threads than any machine has cores.
pub const MAX_THREADS: usize = 4096;

/// A process's history budget when none is given. It only stops a runaway: the window keeps history far smaller.
const AUTOMATIC_HISTORY: usize = 256 << 20;

/// Whether processes may run ahead of what is certain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Synchronisation {
    /// Run ahead of GVT, and roll back on stragglers.
    #[default]
    Optimistic,
    /// Run no further ahead of GVT than the model's lookahead.
    Conservative,
}

/// How a kernel runs. Start from `Settings::default()`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Worker threads; by default [`available_threads`]. A single worker runs on the caller's thread.
    pub threads: usize,
    /// How far past GVT a process may run, unless much of its work would then be undone. When absent, each worker tunes
    /// its own window.
    pub window: Option<f64>,
    /// The most that a tuned window may grow to.
    pub widest_window: f64,
    /// The share of saved states that a tuned window may lose to undoing; 0.04 by default.
    pub tolerated_undo: f64,
    /// The time that a process covers in one turn when its worker has others; by default, the whole window.
    /// With at most half the window, a process reads its mail and goes on in one turn, and workers can drift apart.
    pub stride: f64,
    /// The least time between an event and any message that it sends.
    pub lookahead: f64,
    /// Optimistic or conservative.
    pub sync: Synchronisation,
    /// The bytes of history for the whole run, shared equally among the processes.
    pub history_bytes: Option<usize>,
    /// Binds each worker to one of the cores that this program may use.
    pub pin: bool,
    /// Keeps a timeline for [`Profile::write_trace`](super::Profile::write_trace).
    pub trace: bool,
    /// Replaces the threads by a single-threaded scheduler that plays the worst machine it can, from this seed.
    pub hostile: Option<u64>,
    /// Replaces the threads by as many virtual cores with these costs, for [`Profile::projection`](super::Profile).
    /// Such a run never pauses.
    pub replay: Option<Costs>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            threads: available_threads(),
            window: None,
            widest_window: f64::INFINITY,
            tolerated_undo: 0.04,
            stride: f64::INFINITY,
            lookahead: 0.0,
            sync: Synchronisation::Optimistic,
            history_bytes: None,
            pin: false,
            trace: false,
            hostile: None,
            replay: None,
        }
    }
}

impl Settings {
    pub(super) fn validate(&self) -> Result<(), KernelError> {
        if !(1..=MAX_THREADS).contains(&self.threads) {
            let threads = self.threads;
            return Err(KernelError::Settings(format!("threads is {threads}; give from 1 to {MAX_THREADS}")));
        }
        if self.replay.is_some_and(|costs| !costs.are_valid()) {
            return Err(KernelError::Settings("every cost of a replay must be from 0 to a million seconds".into()));
        }
        let amounts = [
            ("window", self.window.unwrap_or(0.0)),
            ("widest window", self.widest_window),
            ("tolerated undo", self.tolerated_undo),
            ("stride", self.stride),
            ("lookahead", self.lookahead),
        ];
        match amounts.iter().find(|(_, value)| value.is_nan() || *value < 0.0) {
            Some((name, value)) => Err(KernelError::Settings(format!("the {name} is {value}; give 0 or more"))),
            None => Ok(()),
        }
    }

    /// The window that is given, if any. This is all that tells the conservative method from the optimistic one.
    pub(super) fn fixed_window(&self) -> Option<f64> {
        match self.sync {
            Synchronisation::Conservative => Some(self.lookahead),
            Synchronisation::Optimistic => self.window,
        }
    }

    /// The history budget of one of `count` processes.
    pub(super) fn history_share(&self, count: usize) -> usize {
        self.history_bytes.map_or(AUTOMATIC_HISTORY, |bytes| bytes / count.max(1))
    }
}
