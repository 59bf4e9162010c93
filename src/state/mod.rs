//! Plain data: the balls at a stop, committed events, the digest, and the exact sum that all totals use.

mod event;
mod scales;
mod snapshot;
mod sum;

pub use event::{Event, Party};
pub use scales::Scales;
pub use snapshot::State;
pub use sum::Sum;
