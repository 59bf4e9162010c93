//! A host's pending letters: a ring of buckets of time, each sorted as its turn comes. Letters come and go in any order here,
//! and a heap would spend a third of a light event's time on that. The serial run keeps a plain heap, and so checks this.

use super::letter::Letter;
use std::collections::BinaryHeap;

/// The letters that pass while the ring turns once, over those that are pending.
const TURN: f64 = 8.0;
const BUCKETS: (usize, usize) = (64, 4096);
/// The fewest letters between two tunings.
const TUNING: usize = 1024;
/// An empty bucket keeps room for no more.
const SPARE: usize = 64;

pub(super) struct Queue<E> {
    /// What is left of the present bucket, with the earliest last.
    present: Vec<Letter<E>>,
    /// Those that came for the present bucket or an earlier one.
    late: BinaryHeap<Letter<E>>,
    ring: Vec<Vec<Letter<E>>>,
    in_ring: usize,
    /// Those beyond the ring.
    far: BinaryHeap<Letter<E>>,
    /// Buckets in a unit of time. Until the first tuning it is 0, and all letters are `late`.
    scale: f64,
    bucket: u64,
    /// The letters taken since the last tuning, how many the next is after, and the time of the last.
    taken: usize,
    period: usize,
    tuned_at: f64,
}

impl<E> Queue<E> {
    pub fn new() -> Self {
        let (present, late, ring, far) = Default::default();
        Queue { present, late, ring, in_ring: 0, far, scale: 0.0, bucket: 0, taken: 0, period: TUNING, tuned_at: 0.0 }
    }

    #[inline]
    fn bucket_of(&self, time: f64) -> u64 {
        (time * self.scale) as i64 as u64
    }

    #[inline(always)]
    pub fn push(&mut self, letter: Letter<E>) {
        let (bucket, buckets) = (self.bucket_of(letter.label.time), self.ring.len());
        if bucket <= self.bucket {
            self.late.push(letter);
        } else if bucket - self.bucket < buckets as u64 {
            self.ring[bucket as usize & (buckets - 1)].push(letter);
            self.in_ring += 1;
        } else {
            self.far.push(letter);
        }
    }

    #[inline]
    fn is_late_first(&self) -> bool {
        self.late.peek().is_some_and(|late| self.present.last().is_none_or(|first| first <= late))
    }

    #[inline]
    pub fn peek(&mut self) -> Option<&Letter<E>> {
        if self.taken >= self.period {
            self.tune();
        }
        self.first()
    }

    #[inline]
    fn first(&mut self) -> Option<&Letter<E>> {
        if self.present.is_empty() && self.late.is_empty() {
            self.turn();
        }
        if self.is_late_first() { self.late.peek() } else { self.present.last() }
    }

    /// Takes the letter that `peek` has just shown.
    #[inline]
    pub fn pop(&mut self) -> Option<Letter<E>> {
        self.taken += 1;
        if self.is_late_first() { self.late.pop() } else { self.present.pop() }
    }

    /// Goes on to the next bucket that has letters.
    fn turn(&mut self) {
        let first_far = self.far.peek().map(|letter| self.bucket_of(letter.label.time));
        while self.present.is_empty() && self.in_ring > 0 && Some(self.bucket) != first_far {
            self.bucket += 1;
            let place = self.bucket as usize & (self.ring.len() - 1);
            self.present.shrink_to(SPARE);
            std::mem::swap(&mut self.present, &mut self.ring[place]);
            self.in_ring -= self.present.len();
        }
        self.bucket = first_far.filter(|_| self.present.is_empty()).unwrap_or(self.bucket);
        while self.far.peek().is_some_and(|letter| self.bucket_of(letter.label.time) == self.bucket) {
            self.present.extend(self.far.pop());
        }
        self.present.sort_unstable();
    }

    #[cold]
    fn tune(&mut self) {
        let Some(now) = self.first().map(|letter| letter.label.time) else { return };
        let pending = self.present.len() + self.late.len() + self.in_ring + self.far.len();
        let buckets = pending.next_power_of_two().clamp(BUCKETS.0, BUCKETS.1);
        let rate = self.taken as f64 / (now - self.tuned_at);
        let scale = rate * buckets as f64 / (TURN * pending.max(BUCKETS.0) as f64);
        (self.taken, self.period, self.tuned_at) = (0, pending.max(TUNING), now);
        // An idle host looks ahead to its next letter, however far off that is.
        let has_run_ahead = self.bucket.saturating_sub(self.bucket_of(now)) > buckets as u64;
        let is_near = |ratio: f64| (0.4..2.5).contains(&ratio);
        let fits = is_near(scale / self.scale) && is_near(buckets as f64 / self.ring.len() as f64) && !has_run_ahead;
        if fits || !(scale.is_finite() && scale > 0.0) {
            return;
        }
        let ring = (0..buckets).map(|_| Vec::new()).collect();
        let old = std::mem::replace(self, Queue { ring, scale, period: self.period, tuned_at: now, ..Queue::new() });
        self.bucket = self.bucket_of(now);
        let all = old.present.into_iter().chain(old.late).chain(old.ring.into_iter().flatten()).chain(old.far);
        all.for_each(|letter| self.push(letter));
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = &Letter<E>> {
        self.present.iter().chain(&self.late).chain(self.ring.iter().flatten()).chain(&self.far)
    }
}

#[cfg(test)]
mod tests {
    use super::super::letter::Label;
    use super::*;
    use crate::warp::phold::hash;

    #[test]
    fn it_gives_letters_in_the_order_of_a_heap_whatever_their_delays() {
        let mut turns = 0;
        for seed in 0..24 {
            let (mut queue, mut heap, mut now) = (Queue::new(), BinaryHeap::new(), 0.0_f64);
            for order in 0..12_000 {
                let dice = hash(seed << 32 | order);
                // The scale of time changes, and there are ties, stragglers, bursts and letters at the end of time.
                let usual = (dice >> 40) as f64 * [1e-7, 1e-12, 1e3][(seed + order / 4000) as usize % 3];
                let delay = [0.0, -usual, 1e3 * usual, f64::MAX].get(dice as usize % 61).copied().unwrap_or(usual);
                let label = Label { time: (now + delay).clamp(0.0, f64::MAX), order, sender: 0, to: 0, serial: 0 };
                queue.push(Letter { label, event: Some(()) });
                heap.push(Letter { label, event: Some(()) });
                let takes = if order < 40 * seed { 0 } else { (dice >> 8) % 3 };
                for _ in 0..takes {
                    assert!(queue.peek() == heap.peek());
                    if heap.peek().is_some_and(|letter| letter.label.time < 1e300) {
                        now = heap.pop().filter(|letter| queue.pop().as_ref() == Some(letter)).unwrap().label.time;
                    }
                }
                turns += usize::from(queue.in_ring > 0);
            }
            assert_eq!(queue.iter().count(), heap.len());
        }
        assert!(turns > 50_000, "{turns}");
    }
}
