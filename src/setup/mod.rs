//! From a scenario to a first state and an engine, and what the scenario does to the state at later stops.

#[cfg(feature = "bodies")]
pub mod bodies;
mod context;
mod dissipation;
mod engine;
mod fit;
mod growth;
mod input;
mod laws;
mod memory;
mod mixture;
mod newcomers;
mod obstacles;
mod operations;
mod operator;
mod prepare;
mod ranks;
mod start;
mod thermostat;
mod velocities;

pub use context::Progress;
pub(crate) use operations::Operations;
pub(crate) use prepare::Prepared;
#[cfg(test)]
pub(crate) use prepare::prepare;
pub(crate) use ranks::prepare_across;

/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 13;

/// Changes every ball, on all cores if there are many.
fn each(balls: &mut [crate::physics::Ball], change: impl Fn(&mut crate::physics::Ball) + std::marker::Sync + Send) {
    use rayon::prelude::*;
    balls.par_iter_mut().with_min_len(GRAIN).for_each(change);
}
