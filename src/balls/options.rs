//! How a state is advanced. Nothing here but an inexact baseline changes a trajectory.

use super::Core;
use crate::state::{State, Tally};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineKind {
    /// Time Warp over sectors. With one sector it is the serial engine.
    #[default]
    Warp,
    /// One sector with no history.
    Serial,
    /// All pairs: slow, and the reference for the others.
    Oracle,
}

/// How many parts to cut the box into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// In all, shared among the axes so that the parts are as compact as can be.
    Count(usize),
    /// Along each axis; the third is 1 in two dimensions.
    Grid([usize; 3]),
}

pub use crate::balls::sector::{Rollback, Search, Simd};

type MakeCore = dyn Fn(&State, &EngineOptions, &mut Vec<String>) -> Box<dyn Core> + Send + Sync;

/// Makes an engine that is kept for comparison. It may add notes for the user.
#[derive(Clone)]
pub struct Baseline(pub Arc<MakeCore>);

impl std::fmt::Debug for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Baseline")
    }
}

/// `None` always means chosen from the problem and the machine.
#[derive(Clone, Debug, Default)]
pub struct EngineOptions {
    pub kind: EngineKind,
    pub threads: Option<usize>,
    pub sectors: Option<Split>,
    pub window: Option<f64>,
    pub history_bytes: Option<usize>,
    pub pin: bool,
    /// Cuts the box into equal slabs for good, whatever the load.
    pub fixed_borders: bool,
    pub rollback: Rollback,
    pub conservative: bool,
    pub simd: Option<Simd>,
    pub search: Option<Search>,
    /// Runs this, whatever `kind` is.
    pub baseline: Option<Baseline>,
    /// Keeps a timeline of the workers.
    pub trace: bool,
    /// Runs Time Warp on the single-threaded hostile scheduler, with this seed.
    pub hostile: Option<u64>,
    /// Runs Time Warp on virtual cores with these costs.
    pub replay: Option<crate::warp::Costs>,
    /// Fills `Harvest::events`.
    pub record_events: bool,
    /// Fills `Tally::virial_tensor`.
    pub virial_tensor: bool,
    /// Fills `Tally::currents`.
    pub currents: bool,
}

impl EngineOptions {
    /// An empty tally of all that is to be kept.
    pub fn tally(&self) -> Tally {
        Tally::new(self.virial_tensor, self.currents)
    }

    /// Whether the engine may change its threads as it runs. Whoever sets how Time Warp runs means it to run.
    pub(super) fn leaves_threads_open(&self) -> bool {
        let is_placed = self.threads.is_some() || self.sectors.is_some() || self.pin || self.fixed_borders;
        let is_limited = self.window.is_some() || self.history_bytes.is_some();
        let is_textbook = self.conservative || self.rollback == Rollback::Sector;
        !(is_placed || is_limited || is_textbook || self.hostile.is_some() || self.replay.is_some())
    }
}
