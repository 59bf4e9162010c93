//! The Time Warp kernel. It knows nothing about balls.
//!
//! A model is a set of [`Process`]es that exchange timestamped messages and undo their own mistakes. A [`Kernel`]
//! runs them on worker threads, carries their mail, computes global virtual time (GVT) without stopping anybody,
//! limits optimism and history, and keeps a [`Profile`] of where the time went.

mod agenda;
mod error;
mod gvt;
mod hostile;
mod kernel;
mod lead;
mod phold;
mod pool;
mod process;
mod replay;
mod saving;
mod settings;
mod slot;
mod statistics;
#[cfg(test)]
mod tests;
mod throttle;
mod topology;
mod transport;
mod worker;

pub use error::KernelError;
pub use kernel::{Kernel, Outcome};
pub(crate) use phold::Phold;
pub use pool::available_threads;
pub(crate) use pool::own_cores;
pub use process::{Counters, Envelope, Outbox, Process, ProcessId};
pub use replay::{Costs, Projection};
pub(crate) use saving::simulate_across;
pub use saving::{Context, Finish, Model, simulate, simulate_serial};
pub(crate) use settings::MAX_THREADS;
pub use settings::{Settings, Synchronisation};
pub use statistics::{Activity, Distribution, Profile, SectorProfile, TimeSplit, WindowProfile, WorkerProfile};
pub(crate) use statistics::{Archive as Legacy, Effort, Sample};
