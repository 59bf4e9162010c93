//! From a scenario to a first state and an engine, and what the scenario does to the state at later stops.

#[cfg(feature = "bodies")]
pub mod bodies;
mod brought;
mod context;
mod dissipation;
mod engine;
mod fit;
mod flow;
mod growth;
mod input;
mod interactions;
mod laws;
mod memory;
mod mixture;
mod moving_walls;
mod newcomers;
mod obstacles;
mod operations;
mod operator;
mod piston;
mod prepare;
mod ranks;
mod stages;
mod start;
mod tangle;
mod thermostat;
mod velocities;

pub use context::Progress;
pub use flow::FlowCounts;
pub(crate) use flow::{Flows, Ledger};
pub(crate) use operations::Operations;
pub(crate) use piston::Piston;
pub(crate) use prepare::Prepared;
#[cfg(test)]
pub(crate) use prepare::prepare;
pub(crate) use ranks::prepare_across;
pub(crate) use stages::{Begun, begin_stage};

use crate::physics::Ball;
use rayon::prelude::*;

/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 13;

/// Changes every ball, on all cores if there are many.
fn each(balls: &mut [Ball], change: impl Fn(&mut Ball) + Sync) {
    // Not generic, so that the parallel machinery is compiled once.
    fn in_chunks(balls: &mut [Ball], change: &(dyn Fn(&mut [Ball]) + Sync)) {
        balls.par_chunks_mut(GRAIN).for_each(change);
    }
    in_chunks(balls, &|balls| balls.iter_mut().for_each(&change));
}
