//! What a run measures, and the results.
//!
//! Every result comes from committed events and from states at stops, through exact sums or sums in a fixed order, so
//! it has the same bits on every engine, thread count and restart.
//!
//! Across ranks the sums are merged, and every rank keeps the same results. Whatever takes a state is collective.

mod blocks;
mod bonds;
mod census;
mod clock;
mod contact;
mod crystal;
mod estimates;
mod extent;
mod heat_flux;
mod insertion;
mod internal;
mod log;
mod measurements;
mod moments;
mod motion;
mod named;
mod neighbourhood;
mod order;
mod profile;
mod rdf;
mod samples;
mod scope;
mod series;
mod settings;
mod speeds;
mod steadiness;
mod structure;
mod table;
#[cfg(test)]
mod tests;
mod theory;
mod thermo;
mod transport;

pub(crate) use blocks::Blocks;
pub use blocks::Estimate;
pub use estimates::{Estimates, Tensor, Walls};
pub(crate) use internal::pair_energy;
pub(crate) use measurements::{Findings, FlowPlan, Measurements, Plan, glance};
pub(crate) use neighbourhood::min_gap;
#[cfg(feature = "viewer")]
pub(crate) use order::local_orders;
pub(crate) use series::longest_transient;
pub use settings::{Axis, Neighbours, Quantity, Settings, Spacing};
pub use table::Table;
pub(crate) use theory::{Fluid, packing_at};

fn add_counts(mut counts: Vec<u64>, more: Vec<u64>) -> Vec<u64> {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
    counts
}
