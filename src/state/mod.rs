//! Plain data: the balls at a stop, committed events and their tally, the digest, and the exact sum that all totals use.

mod bytes;
pub mod currents;
mod event;
mod extras;
mod fixed;
mod halo;
mod heat;
mod pose;
mod scales;
mod scaling;
mod selection;
mod share;
mod snapshot;
mod stream;
mod sum;
mod tally;

pub use bytes::{BALL_BYTES, decode_ball, encode_ball};
pub use event::{Contact, Event, EventKind, Party};
pub use extras::{Extras, Tagged};
pub use heat::Heat;
pub use pose::Pose;
pub use scales::Scales;
pub use share::{Balls, Share};
pub use snapshot::State;
pub use stream::InOrder;
pub use sum::Sum;
pub use tally::Tally;
