//! How workers reach each other: batches of mail, and the waves that compute GVT.

mod board;
mod parker;
mod post;
mod ranks;
mod threads;

pub(super) use post::Post;
pub(super) use ranks::{Gateway, RankLink};
pub(super) use threads::{Exchange, ThreadLink};

use super::Envelope;
use super::gvt::{Bulletin, Report};

/// What the protocols in `parker` and `board` are built from. The model checker puts its own in their place.
mod sync {
    pub use crossbeam::utils::CachePadded;
    pub use parking_lot::{Condvar, Mutex};
    pub use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering, fence};
}

/// The children of a node in the trees that carry a wave.
pub(super) const FAN: usize = 8;

/// Mail from one worker to another.
pub(super) struct Batch<M> {
    pub colour: bool,
    pub mail: Vec<Envelope<M>>,
}

/// One worker's connection to all the others. No call blocks, and batches from one sender arrive in order.
pub(super) trait Link<M> {
    fn send(&mut self, worker: usize, batch: Batch<M>);

    fn try_receive(&mut self) -> Option<Batch<M>>;

    /// The latest wave that this worker can know of.
    fn bulletin(&mut self) -> Bulletin;

    /// Adds this worker's one report to the wave.
    fn report(&mut self, report: Report);
}
