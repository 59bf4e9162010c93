//! What a run measures, and the results.
//!
//! Every result comes from committed events and from states at stops, through exact sums or sums in a fixed order, so
//! it has the same bits on every engine, thread count and restart.

mod blocks;
mod census;
mod clock;
mod contact;
mod estimates;
mod log;
mod measurements;
mod motion;
mod order;
mod profile;
mod rdf;
mod samples;
mod settings;
mod speeds;
mod structure;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod theory;
mod thermo;

pub use blocks::Estimate;
pub use estimates::{Estimates, Tensor, Walls};
pub(crate) use log::LOG_HEADER;
pub(crate) use measurements::{Findings, Measurements, Plan, glance};
pub use settings::{Axis, Quantity, Settings, Spacing};
pub(crate) use table::Table;
pub(crate) use tally::Tally;
pub(crate) use theory::Fluid;

use crate::physics::Vector;
use crate::space::pairs::Pairs;
use crate::state::State;

/// An index of the balls where they are now.
fn pairs_of(state: &State) -> Pairs<impl Fn(usize) -> (Vector, f64) + Sync> {
    let (dynamics, now) = (&state.dynamics, state.clock);
    Pairs::new(&dynamics.domain, state.balls.len(), move |index| {
        let ball = &state.balls[index];
        (dynamics.flight(ball, now).0, dynamics.grown(ball.radius, now).0)
    })
}

fn add_counts(mut counts: Vec<u64>, more: Vec<u64>) -> Vec<u64> {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
    counts
}

/// The least distance / contact distance - 1 of any two balls, if there are two.
pub(crate) fn min_gap(state: &State) -> Option<f64> {
    pairs_of(state).closest().map(|pair| pair.gap()).filter(|gap| gap.is_finite())
}
