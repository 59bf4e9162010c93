//! Mergeable tallies, and observers of committed states.

mod settings;
mod tally;

pub use settings::Settings;
pub use tally::Tally;
