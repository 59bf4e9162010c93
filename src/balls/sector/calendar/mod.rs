//! The event list: one event for each ball, in a ring of time buckets that are sorted as their turn comes.
//!
//! Scheduling is O(1), and a key in the past is allowed. A replaced event is never searched for: a bucket holds only
//! slots, and a slot whose event is no longer in that bucket is dropped when the bucket is poured. Tentative collisions are
//! decided then too, so none is ever taken.

mod next;
mod ring;
mod sorter;

pub use next::Next;

use super::Slot;
use super::isa::{Isa, apart};
use super::memory::{large_vec, prefetch};
use crate::physics::Key;
use ring::Ring;
use sorter::Sorter;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Buckets in the ring. Their ends stay in cache however many balls there are, so filing an event never waits.
const RING: usize = 2048;

/// The fewest live events in a bucket that pay for pouring it.
const LEAST_BUCKET: usize = 64;

/// The next bucket is poured when this few entries are left, so that what is coming is always known.
pub const FORESIGHT: usize = 12;

/// Added to a float, it leaves the nearest whole number in the last bits.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// Decides tentative collisions.
pub trait Judge {
    /// Starts fetching what `decide` will read.
    fn prefetch(&self, slot: Slot, next: &Next);

    /// The ball's event in place of `next`: not tentative, and no earlier.
    fn decide(&self, slot: Slot, next: &Next) -> Next;
}

/// An event as it was when its bucket was poured.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Due {
    pub key: Key,
    pub slot: Slot,
    pub partner: Slot,
}

#[derive(Default)]
pub struct Calendar {
    next: Vec<Next>,
    /// The buckets that have been poured, in order, and how many of their entries are spent.
    run: Vec<Due>,
    spent: usize,
    /// Events scheduled into or before those buckets since they were poured.
    late: BinaryHeap<Reverse<Due>>,
    ring: Ring,
    /// The number of the last bucket poured.
    current: u64,
    per_time: f64,
    /// Since the last review: events poured, events that went to `late`, and the steps left until the next one.
    poured: usize,
    were_late: usize,
    patience: isize,
    /// Room for pouring.
    slots: Vec<Slot>,
    unsorted: Vec<Due>,
    sorter: Sorter,
}

impl Calendar {
    pub fn new(capacity: usize) -> Calendar {
        Calendar { next: large_vec(capacity), ring: Ring::new(capacity), ..Calendar::default() }
    }

    /// Adds the next slot. Before `start` it may have an event.
    pub fn add_slot(&mut self, next: Next) {
        self.next.push(next);
    }

    pub fn start(&mut self) {
        self.rebuild(self.fitting_rate());
    }

    #[inline(always)]
    pub fn next(&self, slot: Slot) -> &Next {
        &self.next[slot as usize]
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        prefetch(self.next.as_ptr().wrapping_add(slot as usize));
    }

    /// Replaces the slot's event.
    #[inline(always)]
    pub fn schedule(&mut self, slot: Slot, next: Next, judge: &impl Judge) {
        self.next[slot as usize] = next;
        let bucket = self.bucket(next.key.time());
        if self.is_ahead(bucket) { self.ring.push(bucket, slot) } else { self.file_late(slot, judge) }
    }

    /// It rises with the time, whatever the time.
    #[inline(always)]
    fn bucket(&self, time: f64) -> u64 {
        (time * self.per_time + WHOLE).to_bits()
    }

    /// Whether the bucket is finite, and still to be poured. That of a finite time is infinite if buckets are far too narrow.
    #[inline(always)]
    fn is_ahead(&self, bucket: u64) -> bool {
        self.current < bucket && bucket < f64::INFINITY.to_bits()
    }

    #[inline(never)]
    fn file_late(&mut self, slot: Slot, judge: &impl Judge) {
        let next = &mut self.next[slot as usize];
        if next.is_tentative() {
            *next = judge.decide(slot, next);
        }
        let Next { key, partner, .. } = *next;
        let bucket = self.bucket(key.time());
        if bucket <= self.current {
            (self.were_late, self.patience) = (self.were_late + 1, self.patience - 1);
            self.late.push(Reverse(Due { key, slot, partner }));
        } else if key < Key::NEVER {
            self.ring.push(bucket, slot);
        }
    }

    /// The time of the earliest event, or infinity.
    #[inline(always)]
    pub fn first_time(&mut self, isa: impl Isa, judge: &impl Judge) -> f64 {
        loop {
            if self.spent == self.run.len() && self.late.is_empty() {
                if !apart!(isa, self.refill(judge)) {
                    return f64::INFINITY;
                }
            } else if let Some((due, late)) = self.head() {
                if self.next(due.slot).key == due.key {
                    return due.key.time();
                }
                self.drop_head(late);
            }
        }
    }

    /// Takes the earliest event if it is before `limit`. The caller must schedule that slot again.
    #[inline(always)]
    pub fn take_before(&mut self, isa: impl Isa, limit: f64, judge: &impl Judge) -> Option<(Slot, Next)> {
        loop {
            let more = self.run.len() - self.spent > FORESIGHT || apart!(isa, self.refill(judge));
            let Some((due, late)) = self.head() else { if more { continue } else { return None } };
            if due.key.time() >= limit {
                return None;
            }
            self.drop_head(late);
            let next = *self.next(due.slot);
            if next.key == due.key {
                return Some((due.slot, next));
            }
        }
    }

    /// The poured event that is `steps` after the next one.
    #[inline(always)]
    pub fn upcoming(&self, steps: usize) -> Option<&Due> {
        self.run.get(self.spent + steps)
    }

    /// The earliest entry that has been poured, live or not, and whether it is in `late`.
    #[inline(always)]
    fn head(&self) -> Option<(Due, bool)> {
        match (self.run.get(self.spent), self.late.peek()) {
            (Some(run), None) => Some((*run, false)),
            (Some(run), Some(Reverse(late))) if run.key <= late.key => Some((*run, false)),
            (_, late) => late.map(|late| (late.0, true)),
        }
    }

    #[inline(always)]
    fn drop_head(&mut self, late: bool) {
        if late { self.drop_late() } else { self.spent += 1 }
    }

    #[inline(never)]
    fn drop_late(&mut self) {
        self.late.pop();
        // Buckets far too wide never run out, so they are caught here.
        if self.patience < 0 && self.late.len() > 4 * self.bucket_size() {
            self.review();
        }
    }

    /// Moves on one bucket, if that is of use. False if the ring is empty.
    #[inline(always)]
    fn refill(&mut self, judge: &impl Judge) -> bool {
        if self.patience < 0 {
            self.review();
        }
        if self.ring.is_empty() {
            return false;
        }
        // While late events keep coming, more buckets would only make more of them late.
        if self.late.is_empty() || self.spent < self.run.len() {
            self.pour(judge);
        }
        true
    }

    /// Takes the next bucket in passes, each of which fetches for the one after.
    #[inline(always)]
    fn pour(&mut self, judge: &impl Judge) {
        const AHEAD: usize = 8;
        self.run.drain(..std::mem::take(&mut self.spent));
        self.current += 1;
        let (mut slots, mut unsorted) = (std::mem::take(&mut self.slots), std::mem::take(&mut self.unsorted));
        slots.clear();
        self.ring.drain_into(self.current, &mut slots);
        let live = self.keep_live(&mut slots);
        if unsorted.len() < live.len() {
            unsorted.resize(live.len(), Due::default());
        }
        let mut count = 0;
        live.iter().take(AHEAD).for_each(|&slot| judge.prefetch(slot, self.next(slot)));
        for (index, &slot) in live.iter().enumerate() {
            if let Some(&coming) = live.get(index + AHEAD) {
                judge.prefetch(coming, self.next(coming));
            }
            let next = &mut self.next[slot as usize];
            if next.is_tentative() {
                *next = judge.decide(slot, next);
            }
            let Next { key, partner, .. } = *next;
            let bucket = self.bucket(key.time());
            if bucket <= self.current {
                unsorted[count] = Due { key, slot, partner };
                count += 1;
            } else if key < Key::NEVER {
                self.ring.push(bucket, slot);
            }
        }
        let (per_time, start) = (self.per_time, f64::from_bits(self.current) - WHOLE - 0.5);
        self.sorter.sort_into(&unsorted[..count], |time| time * per_time - start, &mut self.run);
        (self.poured, self.patience) = (self.poured + count, self.patience - count as isize - 1);
        (self.slots, self.unsorted) = (slots, unsorted);
    }

    /// The slots whose events are in the current bucket. Those for a later round of the ring are put back.
    #[inline(always)]
    fn keep_live<'a>(&mut self, slots: &'a mut [Slot]) -> &'a [Slot] {
        const AHEAD: usize = 24;
        let (mut count, mask) = (0, self.ring.buckets() as u64 - 1);
        slots.iter().take(AHEAD).for_each(|&slot| self.prefetch(slot));
        for index in 0..slots.len() {
            if let Some(&coming) = slots.get(index + AHEAD) {
                self.prefetch(coming);
            }
            let slot = slots[index];
            let time = self.next(slot).key.time();
            let bucket = self.bucket(time);
            slots[count] = slot;
            count += usize::from(bucket == self.current);
            // Only a whole number of rounds leaves no low bit set.
            if bucket.wrapping_sub(self.current).trailing_zeros() % 64 >= mask.count_ones()
                && self.current < bucket
                && time < f64::INFINITY
            {
                self.ring.push(bucket, slot);
            }
        }
        &slots[..count]
    }

    /// Rebuilds the ring if its buckets no longer fit the events, as when a gas cools or jams.
    #[cold]
    fn review(&mut self) {
        let rate = self.fitting_rate();
        let misfit = !(0.6..1.7).contains(&(rate / self.per_time));
        if misfit
            || self.poured <= self.next.len() / 4
            || self.were_late > self.poured
            || self.ring.buckets() < self.buckets() / 2
        {
            self.rebuild(rate);
        }
        (self.poured, self.were_late, self.patience) = (0, 0, 2 * self.next.len() as isize + 1024);
    }

    fn buckets(&self) -> usize {
        (8 * self.next.len() / self.bucket_size()).next_power_of_two().clamp(32, RING)
    }

    /// The ring then spans four mean waits or more, and few events need to go round it twice.
    fn bucket_size(&self) -> usize {
        (4 * self.next.len() / RING).max(LEAST_BUCKET.min(self.next.len().isqrt() + 2))
    }

    /// Buckets per unit of time, from how densely the earliest quarter of a sample of the events lie.
    fn fitting_rate(&self) -> f64 {
        let step = (self.next.len() / 512) | 1;
        let mut times: Vec<f64> =
            self.next.iter().step_by(step).map(|next| next.key.time()).filter(|t| t.is_finite()).collect();
        times.sort_unstable_by(f64::total_cmp);
        // A few stragglers say nothing of the rest.
        let from = times.len() / 32;
        let Some(to) = (times.len() / 4..times.len()).find(|&to| times[to] > times[from]) else {
            return if self.per_time > 0.0 { self.per_time } else { 1.0 };
        };
        (((to - from) * step) as f64 / self.bucket_size() as f64 / (times[to] - times[from])).clamp(1e-300, 1e300)
    }

    fn rebuild(&mut self, rate: f64) {
        let first = self.next.iter().map(|next| next.key).min().unwrap_or(Key::NEVER);
        let start = if first < Key::NEVER { first.time() } else { 0.0 };
        // Bucket numbers must stay exact.
        self.per_time = rate.min(2f64.powi(44) / start);
        self.current = self.bucket(start) - 1;
        self.ring.reset(self.buckets());
        self.run.clear();
        self.spent = 0;
        self.late.clear();
        for slot in 0..self.next.len() as Slot {
            if self.next(slot).key < Key::NEVER {
                self.ring.push(self.bucket(self.next(slot).key.time()), slot);
            }
        }
        (self.poured, self.were_late, self.patience) = (0, 0, self.next.len() as isize + 256);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};
    use pulp::Scalar128b as Portable;

    /// Gives each slot the key that it has here.
    impl Judge for Vec<Key> {
        fn prefetch(&self, _: Slot, _: &Next) {}

        fn decide(&self, slot: Slot, _: &Next) -> Next {
            solo(self[slot as usize])
        }
    }

    fn solo(key: Key) -> Next {
        Next::new(key, Next::SOLO, 0)
    }

    #[test]
    fn events_come_out_in_key_order_through_ties_stragglers_lower_bounds_and_changes_of_pace() {
        const SLOTS: u32 = 300;
        let (mut random, mut calendar) = (Random::new(1, Stream::Position, 0, 0), Calendar::new(0));
        let mut keys: Vec<Key> = (0..SLOTS).map(|slot| Key::collision(random.uniform(), slot, SLOTS)).collect();
        keys.iter().for_each(|&key| calendar.add_slot(solo(key)));
        calendar.start();
        for step in 0..60_000 {
            let (slot, next) = calendar.take_before(Portable, f64::INFINITY, &keys).expect("an event is scheduled");
            assert_eq!(next.key, *keys.iter().min().unwrap());
            let pace = [1.0, 1e-9, 0.0, 1e6, 1e-3][step / 12_000];
            for slot in [slot, (random.bits() % u64::from(SLOTS)) as Slot] {
                let time = (next.key.time() + pace * (random.exponential() - 0.05)).max(0.0);
                keys[slot as usize] = Key::collision(time, slot, SLOTS);
                let tentative = Next::new(Key::first_at((time - 0.1 * pace * random.uniform()).max(0.0)), 0, 0);
                calendar.schedule(slot, if step % 2 == 0 { tentative } else { solo(keys[slot as usize]) }, &keys);
            }
        }
    }

    #[test]
    fn a_ring_tuned_to_two_close_events_reaches_a_far_one_however_few_the_slots() {
        let (mut calendar, judge) = (Calendar::new(0), Vec::new());
        calendar.add_slot(solo(Key::collision(1.0, 0, 2)));
        calendar.add_slot(solo(Key::collision(1.0 + 1e-12, 1, 2)));
        calendar.start();
        calendar.schedule(1, Next::NONE, &judge);
        for step in 1..10 {
            let (slot, next) = calendar.take_before(Portable, f64::INFINITY, &judge).expect("an event is scheduled");
            assert_eq!((slot, next.key.time()), (0, f64::from(step)));
            calendar.schedule(0, solo(Key::collision(f64::from(step + 1), 0, 2)), &judge);
        }
    }

    #[test]
    fn an_event_whose_bucket_overflows_is_kept() {
        let (mut calendar, judge) = (Calendar::new(0), Vec::new());
        (0..40).for_each(|slot| calendar.add_slot(solo(Key::collision(f64::from_bits(slot + 1), 0, 1))));
        calendar.start();
        let mut taken = Vec::new();
        while let Some((slot, next)) = calendar.take_before(Portable, f64::INFINITY, &judge) {
            let later = solo(Key::collision(1e30 * f64::from(slot + 1), 0, 1));
            calendar.schedule(slot, if next.key.time() < 1.0 { later } else { Next::NONE }, &judge);
            taken.push(slot);
        }
        assert_eq!(taken, (0..40).chain(0..40).collect::<Vec<_>>());
    }

    #[test]
    fn a_postponed_event_is_never_after_the_time_that_it_was_given() {
        let mut random = Random::new(2, Stream::Position, 0, 0);
        for _ in 0..10_000 {
            let mut draw = || libm::exp(60.0 * (random.uniform() - 0.7));
            let time = draw();
            let (key, later) = (Key::collision(time, 1, 2), time + draw());
            let next = Next::new(key, 0, 0).until(later, true);
            assert!(key <= next.postponed().key && next.postponed().key.time() <= later);
            assert!(next.later().0 >= later - 1e-5 * (later - time) - f64::EPSILON * later);
        }
    }
}
