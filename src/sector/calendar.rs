//! The event list: one event for each ball, in a ring of time buckets that are sorted as their turn comes.
//!
//! Scheduling is O(1), and a key in the past is allowed. A replaced event is never searched for: a bucket holds only
//! slots, and a slot whose event is no longer in that bucket is dropped when the bucket is poured.

use super::Slot;
use super::memory::{large_vec, prefetch};
use super::sorter::Sorter;
use crate::physics::Key;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Buckets in the ring. Their ends stay in cache however many balls there are, so filing an event never waits.
const RING: usize = 2048;

/// The fewest live events in a bucket that pay for pouring it.
const LEAST_BUCKET: usize = 32;

/// The next bucket is poured when this few entries are left, so that what is coming is always known.
pub const FORESIGHT: usize = 16;

/// Words in a chunk of a bucket: a link to the chunk before, then slots.
const CHUNK: usize = 64;

/// A ball's scheduled event.
#[derive(Clone, Copy, Debug)]
pub struct Next {
    pub key: Key,
    /// The other ball of a collision, or `Next::OWN` or `Next::RECHECK`.
    pub partner: Slot,
    /// The partner's stamp when the collision was predicted.
    pub stamp: u32,
}

impl Next {
    pub const OWN: Slot = Slot::MAX - 1;
    pub const RECHECK: Slot = Slot::MAX;

    /// The one-ball event that the key names.
    #[inline(always)]
    pub fn own(key: Key) -> Next {
        Next { key, partner: Next::OWN, stamp: 0 }
    }

    /// Applies the ghost's message with this key, if there is one, and predicts.
    #[inline(always)]
    pub fn recheck(key: Key) -> Next {
        Next { key, partner: Next::RECHECK, stamp: 0 }
    }
}

pub struct Calendar {
    next: Vec<Next>,
    /// The buckets that have been poured, in order, and how many of their entries are spent.
    run: Vec<(Slot, Next)>,
    spent: usize,
    /// The entries spent before those.
    passed: usize,
    /// Events scheduled into or before those buckets since they were poured.
    late: BinaryHeap<Reverse<(Key, Slot)>>,
    /// For each bucket of the ring, the next free word of its newest chunk, or 0.
    tails: Vec<u32>,
    chunks: Vec<u32>,
    free_chunks: Vec<u32>,
    /// The number of the last bucket poured.
    current: u64,
    per_time: f64,
    /// Since the last review: events taken, events that went to `late`, and the steps left until the next one.
    taken: usize,
    were_late: usize,
    patience: isize,
    sorter: Sorter,
}

impl Calendar {
    pub fn new(capacity: usize) -> Calendar {
        Calendar {
            next: large_vec(capacity),
            run: Vec::new(),
            spent: 0,
            passed: 0,
            late: BinaryHeap::new(),
            tails: vec![0],
            chunks: large_vec(2 * capacity),
            free_chunks: Vec::new(),
            current: 0,
            per_time: 0.0,
            taken: 0,
            were_late: 0,
            patience: 0,
            sorter: Sorter::default(),
        }
    }

    /// Adds the next slot, with no event.
    pub fn add_slot(&mut self) {
        self.next.push(Next::recheck(Key::NEVER));
    }

    #[inline(always)]
    pub fn next(&self, slot: Slot) -> &Next {
        &self.next[slot as usize]
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        prefetch(self.next.as_ptr().wrapping_add(slot as usize));
    }

    /// Sets an event without filing it: a first one, before `start`, or none at all.
    #[inline(always)]
    pub fn preset(&mut self, slot: Slot, next: Next) {
        self.next[slot as usize] = next;
    }

    pub fn start(&mut self) {
        self.rebuild(self.fitting_rate());
    }

    /// Replaces the slot's event.
    #[inline(always)]
    pub fn schedule(&mut self, slot: Slot, next: Next) {
        self.next[slot as usize] = next;
        self.file(slot, next.key);
    }

    #[inline(always)]
    fn bucket(&self, key: Key) -> u64 {
        (key.time() * self.per_time) as i64 as u64
    }

    #[inline(always)]
    fn file(&mut self, slot: Slot, key: Key) {
        if key >= Key::NEVER {
            return;
        }
        let bucket = self.bucket(key);
        if bucket <= self.current {
            self.were_late += 1;
            return self.late.push(Reverse((key, slot)));
        }
        let index = bucket as usize & (self.tails.len() - 1);
        let mut tail = self.tails[index];
        if (tail as usize).is_multiple_of(CHUNK) {
            tail = self.new_chunk(tail);
        }
        self.chunks[tail as usize] = slot;
        self.tails[index] = tail + 1;
    }

    fn new_chunk(&mut self, before: u32) -> u32 {
        let start = self.free_chunks.pop().unwrap_or_else(|| {
            self.chunks.extend([0; CHUNK]);
            (self.chunks.len() - CHUNK) as u32
        });
        self.chunks[start as usize] = before;
        start + 1
    }

    /// The earliest event's key, or `Key::NEVER`.
    pub fn first(&mut self) -> Key {
        loop {
            let Some(((key, slot), late)) = self.head() else { return Key::NEVER };
            if self.next(slot).key == key {
                return key;
            }
            self.drop_head(late);
        }
    }

    /// Takes the earliest event if it is before `limit`. The caller must schedule that slot again.
    #[inline(always)]
    pub fn take_before(&mut self, limit: Key) -> Option<(Slot, Next)> {
        loop {
            let ((key, slot), late) = self.head().filter(|&((key, _), _)| key < limit)?;
            self.drop_head(late);
            let next = *self.next(slot);
            if next.key == key {
                self.taken += 1;
                return Some((slot, next));
            }
        }
    }

    /// Steps `cursor` on to the next poured event, if that is no more than `steps` ahead.
    #[inline(always)]
    pub fn upcoming(&self, cursor: &mut usize, steps: usize) -> Option<&(Slot, Next)> {
        let index = cursor.saturating_sub(self.passed).max(self.spent);
        let event = self.run.get(index).filter(|_| index < self.spent + steps)?;
        // Both balls of a collision often hold it.
        let twin = self.run.get(index + 1).is_some_and(|after| after.1.key == event.1.key);
        *cursor = self.passed + index + 1 + usize::from(twin);
        Some(event)
    }

    /// The earliest entry, live or not, and whether it is in `late`.
    #[inline(always)]
    fn head(&mut self) -> Option<((Key, Slot), bool)> {
        loop {
            match (self.run.get(self.spent).map(|(slot, next)| (next.key, *slot)), self.late.peek().copied()) {
                (Some(run), None) => return Some((run, false)),
                (Some(run), Some(Reverse(late))) if run.0 <= late.0 => return Some((run, false)),
                (_, Some(Reverse(late))) => return Some((late, true)),
                (None, None) if self.refill() => {}
                (None, None) => return None,
            }
        }
    }

    #[inline(always)]
    fn drop_head(&mut self, late: bool) {
        self.patience -= 1;
        if !late {
            self.spent += 1;
            if self.run.len() - self.spent <= FORESIGHT {
                self.pour();
            }
        } else if self.late.pop().is_some() && self.patience < 0 && self.late.len() > 4 * self.bucket_size() {
            // Buckets far too wide never run out, so they are caught here.
            self.review();
        }
    }

    /// Moves on one bucket. False if no event is scheduled at all.
    #[inline(never)]
    fn refill(&mut self) -> bool {
        self.patience -= 1;
        if self.chunks.len() == self.free_chunks.len() * CHUNK {
            return false;
        }
        if self.patience < 0 {
            self.review();
        } else {
            self.pour();
        }
        true
    }

    #[inline(never)]
    fn pour(&mut self) {
        self.passed += self.spent;
        self.run.drain(..std::mem::take(&mut self.spent));
        self.current += 1;
        let (mask, mut sorter) = (self.tails.len() as u64 - 1, std::mem::take(&mut self.sorter));
        let mut tail = std::mem::take(&mut self.tails[(self.current & mask) as usize]) as usize;
        self.fetch_chunk(tail);
        while tail != 0 {
            let start = (tail - 1) / CHUNK * CHUNK;
            let before = self.chunks[start] as usize;
            self.fetch_chunk(before);
            for word in start + 1..tail {
                let slot = self.chunks[word];
                let next = *self.next(slot);
                let bucket = self.bucket(next.key);
                sorter.offer(
                    bucket == self.current,
                    next.key.time() * self.per_time - bucket as i64 as f64,
                    (slot, next),
                );
                if (bucket > self.current) & ((bucket ^ self.current) & mask == 0) {
                    self.file(slot, next.key);
                }
            }
            self.free_chunks.push(start as u32);
            tail = before;
        }
        sorter.drain_into(&mut self.run);
        self.sorter = sorter;
    }

    /// Starts fetching the events of the chunk that ends at `tail`, and the chunk before it.
    fn fetch_chunk(&self, tail: usize) {
        let Some(last) = tail.checked_sub(1) else { return };
        let chunk = &self.chunks[last / CHUNK * CHUNK..tail];
        (1..=CHUNK)
            .step_by(15)
            .for_each(|back| prefetch(self.chunks.as_ptr().wrapping_add(chunk[0] as usize).wrapping_sub(back)));
        chunk[1..].iter().for_each(|&slot| self.prefetch(slot));
    }

    /// Rebuilds the ring if its buckets no longer fit the events, as when a gas cools or jams.
    #[cold]
    fn review(&mut self) {
        let rate = self.fitting_rate();
        let misfit = !(0.6..1.7).contains(&(rate / self.per_time));
        if misfit
            || self.taken <= self.next.len() / 4
            || self.were_late > self.taken / 2
            || self.tails.len() < self.ring() / 2
        {
            self.rebuild(rate);
        }
        (self.taken, self.were_late, self.patience) = (0, 0, 2 * self.next.len() as isize + 256);
    }

    fn ring(&self) -> usize {
        (4 * self.next.len() / self.bucket_size()).next_power_of_two().clamp(8, RING)
    }

    /// The ring then spans four mean waits, and few events need to go round it twice.
    fn bucket_size(&self) -> usize {
        (4 * self.next.len() / RING).max(LEAST_BUCKET)
    }

    /// Buckets per unit of time, from how densely the earliest quarter of a sample of the events lie.
    fn fitting_rate(&self) -> f64 {
        let step = (self.next.len() / 1024) | 1;
        let mut times: Vec<f64> =
            self.next.iter().step_by(step).map(|next| next.key.time()).filter(|t| t.is_finite()).collect();
        times.sort_unstable_by(f64::total_cmp);
        // A few stragglers say nothing of the rest.
        let from = times.len() / 32;
        let Some(to) = (times.len() / 4..times.len()).find(|&to| times[to] > times[from]) else {
            return if self.per_time > 0.0 { self.per_time } else { 1.0 };
        };
        (((to - from) * step) as f64 / self.bucket_size() as f64 / (times[to] - times[from])).min(1e300)
    }

    fn rebuild(&mut self, rate: f64) {
        let first = self.next.iter().map(|next| next.key).min().unwrap_or(Key::NEVER);
        let start = if first < Key::NEVER { first.time() } else { 0.0 };
        // Bucket numbers must stay exact.
        self.per_time = rate.min(2f64.powi(44) / start);
        self.current = self.bucket(Key::first_at(start));
        self.tails = vec![0; self.ring()];
        self.passed += self.run.len();
        self.run.clear();
        self.spent = 0;
        self.late.clear();
        self.chunks.clear();
        self.free_chunks.clear();
        for slot in 0..self.next.len() as Slot {
            self.file(slot, self.next(slot).key);
        }
        (self.taken, self.were_late, self.patience) = (0, 0, self.next.len() as isize + 256);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    #[test]
    fn events_come_out_in_key_order_through_ties_stragglers_and_changes_of_pace() {
        const SLOTS: u32 = 300;
        let (mut random, mut calendar) = (Random::new(1, Stream::Position, 0, 0), Calendar::new(0));
        let mut keys: Vec<Key> = (0..SLOTS).map(|slot| Key::collision(random.uniform(), slot, SLOTS)).collect();
        for (slot, &key) in (0..).zip(&keys) {
            calendar.add_slot();
            calendar.preset(slot, Next::own(key));
        }
        calendar.start();
        for step in 0..60_000 {
            let (slot, next) = calendar.take_before(Key::NEVER).expect("an event is scheduled");
            assert_eq!(next.key, *keys.iter().min().unwrap());
            let pace = [1.0, 1e-9, 0.0, 1e6, 1e-3][step / 12_000];
            for slot in [slot, (random.bits() % u64::from(SLOTS)) as Slot] {
                let time = (next.key.time() + pace * (random.exponential() - 0.05)).max(0.0);
                keys[slot as usize] = Key::collision(time, slot, SLOTS);
                calendar.schedule(slot, Next::own(keys[slot as usize]));
            }
        }
    }

    #[test]
    fn a_ring_tuned_to_two_close_events_reaches_a_far_one_however_few_the_slots() {
        let mut calendar = Calendar::new(0);
        for (slot, time) in [(0, 1.0), (1, 1.0 + 1e-12)] {
            calendar.add_slot();
            calendar.preset(slot, Next::own(Key::collision(time, slot, 2)));
        }
        calendar.start();
        calendar.schedule(1, Next::own(Key::NEVER));
        for step in 1..10 {
            let (slot, next) = calendar.take_before(Key::NEVER).expect("an event is scheduled");
            assert_eq!((slot, next.key.time()), (0, f64::from(step)));
            calendar.schedule(0, Next::own(Key::collision(f64::from(step + 1), 0, 2)));
        }
    }
}
