//! The probes to come. Only those of the present bucket of time are kept in order, so the heap stays in cache, and
//! most stale probes are dropped without ever being sorted.
//!
//! The balls' calendar will not do: it holds one event for each ball, and a segment has a probe for each neighbour.

use super::Handle;
use crate::physics::Key;
use rustc_hash::FxHashMap;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

/// A probe of two segments, or with `a` twice a probe of a wall or a renewal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    pub key: Key,
    pub a: Handle,
    pub b: Handle,
}

/// The earliest is the greatest.
impl Ord for Probe {
    #[inline]
    fn cmp(&self, other: &Probe) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl PartialOrd for Probe {
    #[inline]
    fn partial_cmp(&self, other: &Probe) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Default)]
pub struct Queue {
    per_time: f64,
    /// The probes of the buckets up to `current`, which may be in the past.
    near: BinaryHeap<Probe>,
    current: u64,
    later: FxHashMap<u64, Vec<Probe>>,
    numbers: BinaryHeap<Reverse<u64>>,
}

impl Queue {
    /// Any width of a bucket gives the same order.
    pub fn new(width: f64) -> Queue {
        Queue { per_time: 1.0 / width, ..Queue::default() }
    }

    #[inline]
    pub fn push(&mut self, probe: Probe) {
        let number = (probe.key.time() * self.per_time) as u64;
        if number <= self.current {
            return self.near.push(probe);
        }
        let bucket = self.later.entry(number).or_default();
        if bucket.is_empty() {
            self.numbers.push(Reverse(number));
        }
        bucket.push(probe);
    }

    /// The time of the earliest probe, or infinity. Probes that are not `wanted` may be dropped.
    #[inline]
    pub fn earliest(&mut self, wanted: impl Fn(&Probe) -> bool) -> f64 {
        while self.near.is_empty() {
            let Some(Reverse(number)) = self.numbers.pop() else { break };
            let mut bucket = self.later.remove(&number).unwrap_or_default();
            bucket.retain(&wanted);
            (self.current, self.near) = (number, bucket.into());
        }
        self.near.peek().map_or(f64::INFINITY, |probe| probe.key.time())
    }

    /// The probe whose time `earliest` has just given.
    #[inline]
    pub fn pop(&mut self) -> Probe {
        self.near.pop().expect("there is an earliest probe")
    }
}

impl Extend<Probe> for Queue {
    #[inline]
    fn extend<I: IntoIterator<Item = Probe>>(&mut self, probes: I) {
        probes.into_iter().for_each(|probe| self.push(probe));
    }
}
