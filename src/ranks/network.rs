//! What a world needs of whatever carries its bytes.

use std::time::{Duration, Instant};

/// Traffic that is kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The kernel's batches.
    Mail,
    /// All that happens at stops.
    Talk,
}

/// A rank's part in a reduction, or the result of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// Each is the least over all ranks.
    pub least: [i64; 2],
    pub sum: i64,
}

/// No call waits for another rank. Things move only while `try_receive`, `is_flushed` or `try_reduction` is called.
pub trait Network: Send {
    /// This rank, the number of ranks, and the name of its machine.
    #[cfg(any(test, feature = "mpi"))]
    fn place(&self) -> (usize, usize, String);

    /// A message may have any length. Those from one rank on one lane arrive in order.
    fn send(&mut self, to: usize, lane: Lane, bytes: Vec<u8>);

    /// A message, and its sender.
    fn try_receive(&mut self, lane: Lane) -> Option<(usize, Vec<u8>)>;

    /// Whether all that was sent will arrive with no more help from this rank.
    fn is_flushed(&mut self) -> bool;

    /// Every rank begins the same number of reductions, each after it has seen the last one end.
    fn begin_reduction(&mut self, part: Reduction);

    /// The result, once.
    fn try_reduction(&mut self) -> Option<Reduction>;

    /// Nothing may be under way.
    fn close(&mut self);
}

/// Fills the time between polls. A blocking call of MPI would spin for ever, and starve any rank that shares its core.
pub struct Patience(Instant);

impl Patience {
    pub fn new() -> Patience {
        Patience(Instant::now())
    }

    /// A nap is a small share of the wait so far, so it adds little to any.
    pub fn pause(&self) {
        const SPIN: Duration = Duration::from_micros(100);
        const LONGEST_NAP: Duration = Duration::from_millis(1);
        match self.0.elapsed() {
            waited if waited < SPIN => std::hint::spin_loop(),
            waited => std::thread::sleep((waited / 16).min(LONGEST_NAP)),
        }
    }
}
