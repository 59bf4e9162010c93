//! The Time Warp kernel. It knows nothing about balls.
//!
//! A model is a set of [`Process`]es that exchange timestamped messages and undo their own mistakes. A [`Kernel`]
//! runs them on worker threads, carries their mail, computes global virtual time (GVT) without stopping anybody,
//! limits optimism and history, and keeps a [`Profile`] of where the time went.

mod agenda;
mod critical;
mod error;
mod gvt;
mod hostile;
mod kernel;
mod lead;
mod model;
mod phold;
mod pool;
mod process;
mod replay;
mod settings;
mod slot;
mod statistics;
#[cfg(test)]
mod tests;
mod throttle;
mod topology;
mod transport;
mod worker;

pub(crate) use critical::Chains;
pub use critical::CriticalPath;
pub use error::KernelError;
pub use kernel::{Kernel, Outcome};
pub use model::{Committed, Context, Finish, Model, Ranks, Simulation, Ticket, simulate, simulate_serial};
pub(crate) use phold::Phold;
pub use pool::available_threads;
pub(crate) use pool::own_cores;
pub(crate) use process::Cause;
pub use process::{Counters, Envelope, Outbox, Process, ProcessId};
pub use replay::{Costs, Projection};
pub(crate) use settings::MAX_THREADS;
pub use settings::{Settings, Synchronisation};
pub use statistics::{
    Activity, Cascade, Distribution, Profile, SectorProfile, TimeSplit, WindowProfile, WorkerProfile,
};
pub(crate) use statistics::{Archive as Legacy, Effort, Sample};
