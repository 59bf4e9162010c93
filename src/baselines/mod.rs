//! The methods of published papers, kept for comparison. They may refuse new physics, and nothing else relies on them.

mod cells;
#[cfg(feature = "cli")]
pub mod contacts;
mod ledger;
mod stepped;

pub use cells::{Geometry, MAX_CELLS, Thresholds};

use crate::balls::Baseline;
use std::sync::Arc;

/// The serial engine with cells of some geometry.
pub fn with_cells(geometry: Geometry) -> Baseline {
    Baseline(Arc::new(move |state, options, notes| cells::core(geometry, state, options, notes)))
}

/// Fixed steps of length `dt`. Unlike every other option, this changes the trajectory.
pub fn stepped(dt: f64) -> Baseline {
    Baseline(Arc::new(move |state, options, _| Box::new(stepped::Stepped::new(&state.dynamics, options, dt))))
}
