//! Convex rigid bodies in a walled cage: their physics, and the engines that advance them.
//!
//! A body is a *segment* of free flight, as a ball is, but one that expires: after a short way it is *renewed*. So a
//! segment sweeps a small box that is known from its start, and the broad phase needs no events of its own.
//!
//! Two segments are *probed* at a sequence of times that depends on them alone. A probe either finds them touching, or
//! proves that they stay apart until the next. Probes are the engines' events, so none is made for a future that a
//! collision has already cancelled.

mod broad;
mod contact;
mod distance;
mod engine;
mod flight;
mod hull;
mod impulse;
mod oracle;
mod quickhull;
mod sector;
mod solid;
mod state;
#[cfg(test)]
mod tests;
mod turning;

pub use broad::{Bounds, Grid};
pub use distance::Placed;
pub use engine::{Engine, Method, Options};
pub use flight::{Body, Flight};
pub use parry3d_f64::math::{Rotation, Vector};
pub use solid::{Form, Solid};
pub use state::{Cage, Event, Harvest, State, Work};
