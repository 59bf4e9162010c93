//! The Time Warp kernel. It knows nothing about balls.

mod process;

pub use process::{Counters, Envelope, Outbox, Process, ProcessId};
