//! Mergeable tallies, and observers of committed states.

mod tally;

pub use tally::Tally;
