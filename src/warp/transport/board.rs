//! A wave in shared memory. Reports are summed up a tree by whoever reaches each node last, and sleepers are woken
//! down one, so a wave takes a time logarithmic in the number of workers and no thread is in charge of it.

use super::super::gvt::{Bulletin, Report};
use super::parker::Parker;
use super::sync::{AtomicI64, AtomicU64, AtomicUsize, CachePadded, Ordering};

/// Times are never negative, so their bits are in the same order as they are.
const NEVER: u64 = f64::INFINITY.to_bits();

struct Node {
    children: usize,
    arrived: AtomicUsize,
    least: AtomicU64,
    in_flight: AtomicI64,
}

impl Node {
    fn new(children: usize) -> Node {
        Node { children, arrived: AtomicUsize::new(0), least: AtomicU64::new(NEVER), in_flight: AtomicI64::new(0) }
    }

    /// The last to arrive takes the sum, and leaves the node ready for the next wave.
    fn add(&self, report: Report) -> Option<Report> {
        self.least.fetch_min(report.least.abs().to_bits(), Ordering::Relaxed);
        self.in_flight.fetch_add(report.in_flight, Ordering::Relaxed);
        if self.arrived.fetch_add(1, Ordering::AcqRel) + 1 < self.children {
            return None;
        }
        self.arrived.store(0, Ordering::Relaxed);
        let least = f64::from_bits(self.least.swap(NEVER, Ordering::Relaxed));
        Some(Report { least, in_flight: self.in_flight.swap(0, Ordering::Relaxed) })
    }
}

/// The bulletin. It cannot change under a reader, since the next one needs that reader's report.
struct Notice {
    wave_and_colour: AtomicU64,
    gvt: AtomicU64,
}

pub(super) struct Board {
    fan: usize,
    /// From the leaves to the root.
    levels: Vec<Vec<CachePadded<Node>>>,
    notice: CachePadded<Notice>,
    parkers: Vec<CachePadded<Parker>>,
}

impl Board {
    /// `fan` is the number of children of a node, in both trees.
    pub fn new(workers: usize, fan: usize) -> Board {
        let (mut levels, mut width) = (Vec::new(), workers);
        while width > 1 {
            let node = |first: usize| CachePadded::new(Node::new(fan.min(width - first)));
            levels.push((0..width).step_by(fan).map(node).collect());
            width = width.div_ceil(fan);
        }
        let notice = CachePadded::new(Notice { wave_and_colour: AtomicU64::new(0), gvt: AtomicU64::new(0) });
        Board { fan, levels, notice, parkers: (0..workers).map(|_| CachePadded::new(Parker::new())).collect() }
    }

    /// Forgets any unfinished wave and opens the first. No worker may be running.
    pub fn restart(&mut self, gvt: f64) {
        self.levels.iter_mut().flatten().for_each(|node| **node = Node::new(node.children));
        self.publish(Bulletin::first(gvt));
    }

    /// Gives the sum of the wave to the one worker that completes it.
    pub fn report(&self, worker: usize, report: Report) -> Option<Report> {
        let mut index = worker;
        self.levels.iter().try_fold(report, |sum, level| {
            index /= self.fan;
            level[index].add(sum)
        })
    }

    pub fn publish(&self, bulletin: Bulletin) {
        self.notice.gvt.store(bulletin.gvt.to_bits(), Ordering::Relaxed);
        self.notice.wave_and_colour.store(bulletin.wave << 1 | u64::from(bulletin.colour), Ordering::Release);
        self.ring_from(0);
    }

    pub fn wave(&self) -> u64 {
        self.notice.wave_and_colour.load(Ordering::Acquire) >> 1
    }

    /// Brings a worker's copy of the bulletin up to date, and passes any news on to the sleepers below it.
    pub fn read(&self, worker: usize, known: &mut Bulletin) {
        let word = self.notice.wave_and_colour.load(Ordering::Acquire);
        if word >> 1 != known.wave {
            let gvt = f64::from_bits(self.notice.gvt.load(Ordering::Relaxed));
            *known = Bulletin { wave: word >> 1, colour: word & 1 == 1, gvt };
            self.ring_from(self.fan * (worker + 1));
        }
    }

    pub fn parker(&self, worker: usize) -> &Parker {
        &self.parkers[worker]
    }

    pub fn ring_all(&self) {
        self.parkers.iter().for_each(|parker| parker.unpark());
    }

    fn ring_from(&self, first: usize) {
        self.parkers.iter().skip(first).take(self.fan).for_each(|parker| parker.unpark());
    }
}
