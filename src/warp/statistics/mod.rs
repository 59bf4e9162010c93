//! What the kernel measures about itself. It is always on, so all of it is done per burst or per message, by the
//! worker concerned, in bounded memory. Its entry points are never inlined, so that a profiler can show their cost.

mod archive;
mod cascades;
mod effort;
mod histogram;
mod log;
mod profile;
mod record;
mod trace;

pub(crate) use archive::Archive;
pub use cascades::Cascade;
pub(crate) use effort::Effort;
pub(super) use effort::{Timed, thread_seconds};
pub use histogram::Distribution;
pub(crate) use log::Sample;
pub(super) use log::{Log, Phase};
pub use profile::{Activity, Profile, SectorProfile, TimeSplit, WindowProfile, WorkerProfile};
pub(super) use record::WorkerRecord;
