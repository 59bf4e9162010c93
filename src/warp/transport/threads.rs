//! The transport between threads: one channel into each worker, and a board for the waves.

use super::board::Board;
use super::{Batch, FAN, Link};
use crate::warp::gvt::{Bulletin, Report};
use crossbeam::channel::{Receiver, Sender, unbounded};
use crossbeam::utils::CachePadded;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Waking a sleeper takes tens of microseconds, so a worker with a core to itself first spins for some such time.
const LONGEST_SPIN: Duration = Duration::from_micros(400);
const SHORTEST_SPIN: Duration = Duration::from_micros(10);

/// A worker that shares its core first gives way this many times. By then the others have usually finished the wave.
const YIELDS: u32 = 4;

type Channel<M> = (Sender<Batch<M>>, Receiver<Batch<M>>);

/// All that the workers share.
pub(in crate::warp) struct Exchange<M> {
    channels: Vec<Channel<M>>,
    board: Board,
    halted: CachePadded<AtomicBool>,
    /// There are more workers than cores.
    crowded: bool,
}

impl<M> Exchange<M> {
    pub fn new(workers: usize, cores: usize) -> Self {
        Exchange {
            channels: (0..workers).map(|_| unbounded()).collect(),
            board: Board::new(workers, FAN),
            halted: CachePadded::default(),
            crowded: workers > cores,
        }
    }

    /// Prepares for a run. The channels must be empty.
    pub fn restart(&mut self, gvt: f64) {
        self.board.restart(gvt);
        *self.halted.get_mut() = false;
    }

    pub fn link(&self, worker: usize) -> ThreadLink<'_, M> {
        ThreadLink { exchange: self, worker, known: Bulletin { wave: 0, colour: false, gvt: 0.0 }, spin: LONGEST_SPIN }
    }

    pub(super) fn deliver(&self, worker: usize, batch: Batch<M>) {
        self.channels[worker].0.send(batch).expect("the exchange holds the receiver");
        // In a crowd this would cost two context switches a batch. The next wave wakes the receiver anyway.
        if !self.crowded {
            self.board.parker(worker).unpark();
        }
    }

    pub(super) fn publish(&self, bulletin: Bulletin) {
        self.board.publish(bulletin);
    }

    /// Asks every worker to return.
    pub fn halt(&self) {
        if !self.halted.swap(true, Ordering::Relaxed) {
            self.board.ring_all();
        }
    }

    pub fn is_halted(&self) -> bool {
        self.halted.load(Ordering::Relaxed)
    }
}

/// One worker's end of an exchange.
pub(in crate::warp) struct ThreadLink<'a, M> {
    exchange: &'a Exchange<M>,
    worker: usize,
    known: Bulletin,
    spin: Duration,
}

impl<M> ThreadLink<'_, M> {
    /// Gives the sum of the workers' reports to the one that completes it.
    pub(super) fn add_report(&self, report: Report) -> Option<Report> {
        self.exchange.board.report(self.worker, report)
    }

    pub(super) fn has_news(&self) -> bool {
        let exchange = self.exchange;
        exchange.board.wave() != self.known.wave || !exchange.channels[self.worker].1.is_empty() || exchange.is_halted()
    }

    /// Waits for mail, a wave or a halt. The worker must have reported to the wave that it knows.
    pub fn wait(&mut self) {
        if self.exchange.crowded {
            for _ in 0..YIELDS {
                std::thread::yield_now();
                if self.has_news() {
                    return;
                }
            }
        } else {
            let began = Instant::now();
            while began.elapsed() < self.spin {
                if self.has_news() {
                    self.spin = (2 * self.spin).min(LONGEST_SPIN);
                    return;
                }
                std::hint::spin_loop();
            }
            // Another program may have the core of the worker that we are waiting for.
            self.spin = (self.spin / 2).max(SHORTEST_SPIN);
        }
        self.exchange.board.parker(self.worker).sleep_unless(|| self.has_news());
    }
}

impl<M> Link<M> for ThreadLink<'_, M> {
    fn send(&mut self, worker: usize, batch: Batch<M>) {
        self.exchange.deliver(worker, batch);
    }

    fn try_receive(&mut self) -> Option<Batch<M>> {
        self.exchange.channels[self.worker].1.try_recv().ok()
    }

    fn bulletin(&mut self) -> Bulletin {
        self.exchange.board.read(self.worker, &mut self.known);
        self.known
    }

    fn report(&mut self, report: Report) {
        if let Some(total) = self.add_report(report) {
            self.exchange.publish(self.known.next(total));
        }
    }
}
