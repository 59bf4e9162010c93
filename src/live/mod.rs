//! Live observers: the viewer's page, DIS listeners and HLA federates, after Orłowski and Wiszniewski, "Tracing of Dynamic Objects in
//! Distributed Interactive Simulation Systems".
//!
//! The run's thread (`session`) copies committed state from a `Source` into the `hub`, and never waits for anyone. Each
//! observer has a thread that takes the latest copy when it is ready for one, and sends what differs from what the
//! observer can work out by itself (`reckoning`) and could see (`relevance`).

mod balls;
#[cfg(feature = "bodies")]
mod bodies;
mod dis;
mod field;
mod gate;
#[cfg_attr(not(feature = "hla"), allow(dead_code))]
mod hla;
mod hub;
mod observer;
mod reckoning;
mod relevance;
mod replay;
mod run;
mod server;
mod session;
mod source;
#[cfg(test)]
mod tests;
mod viewer;

pub(crate) use dis::Dis;
pub(crate) use hla::Hla;
pub(crate) use replay::Replay;
pub(crate) use session::{Options, Session};
pub(crate) use source::Source;
