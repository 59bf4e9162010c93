//! The log: every state that a ball has left since GVT, in a ring in order of logging.
//!
//! Writing and freeing are both sequential, and touch nothing else. An undone entry stays as a hole.

use super::{BallRecord, Slot};
use crate::balls::sector::memory::{large_vec, prefetch};
use crate::physics::Key;
use crate::warp::ProcessId;

/// Counts entries ever logged, wrapping.
pub type Position = u32;

/// What ended a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// With this ball, and computed here.
    Collision(Slot),
    Solo,
    NewZone,
    /// A message from this sector.
    Letter(ProcessId),
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Entry {
    pub record: BallRecord,
    /// `Key::START` in a hole.
    pub until: Key,
    pub cause: Cause,
    pub slot: Slot,
}

const _: () = assert!(size_of::<Entry>() == 160);

#[derive(Default)]
pub struct Log {
    /// Its length is a power of two.
    ring: Vec<Entry>,
    tail: Position,
    head: Position,
    /// Rising in both: no entry before the position ended after the time.
    marks: std::collections::VecDeque<(Position, f64)>,
    /// The length at which the ring is next checked for holes.
    patience: usize,
}

impl Log {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.head.wrapping_sub(self.tail) as usize
    }

    #[inline(always)]
    fn index(&self, position: Position) -> usize {
        position as usize & self.ring.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn entry(&self, position: Position) -> &Entry {
        &self.ring[self.index(position)]
    }

    /// The entry of the state before `record`, unless it has been freed.
    #[inline(always)]
    pub fn before(&self, slot: Slot, record: &BallRecord) -> Option<&Entry> {
        let entry = ((record.older.wrapping_sub(self.tail) as usize) < self.len()).then(|| self.entry(record.older))?;
        // A link that has dangled since the positions last wrapped leads to another's entry, or to a newer one.
        (entry.slot == slot && entry.record.stamp < record.stamp).then_some(entry)
    }

    /// Logs states that end together, and gives the position of the first.
    #[inline(always)]
    pub fn push<const COUNT: usize>(&mut self, states: [(Slot, &BallRecord, Cause); COUNT], until: Key) -> Position {
        if self.len() + COUNT > self.ring.len() {
            self.grow(states[0].1);
        }
        let (first, ring) = (self.head, &mut self.ring[..]);
        let mask = ring.len() - 1;
        for (step, (slot, record, cause)) in (0..).zip(states) {
            // Field by field, or the entry is first built on the stack.
            let entry = &mut ring[first.wrapping_add(step) as usize & mask];
            entry.record = *record;
            (entry.until, entry.cause, entry.slot) = (until, cause, slot);
        }
        // A store that misses holds up all that follow it.
        let coming = ring.as_ptr().wrapping_add(first.wrapping_add(8) as usize & mask).cast::<u8>();
        (0..(COUNT * size_of::<Entry>()).div_ceil(64)).for_each(|line| prefetch(coming.wrapping_add(64 * line)));
        self.head = first.wrapping_add(COUNT as Position);
        first
    }

    #[cold]
    fn grow(&mut self, record: &BallRecord) {
        let filler = Entry { record: *record, until: Key::START, cause: Cause::Solo, slot: 0 };
        let mut ring = large_vec((2 * self.ring.len()).max(16));
        ring.resize((2 * self.ring.len()).max(16), filler);
        let mask = ring.len() - 1;
        for position in self.positions_from(self.tail) {
            ring[position as usize & mask] = *self.entry(position);
        }
        self.ring = ring;
    }

    fn positions_from(&self, first: Position) -> impl DoubleEndedIterator<Item = Position> + use<> {
        (0..self.head.wrapping_sub(first)).map(move |step| first.wrapping_add(step))
    }

    pub fn each_state(&mut self, mut change: impl FnMut(&mut BallRecord)) {
        for position in self.positions_from(self.tail) {
            let index = self.index(position);
            change(&mut self.ring[index].record);
        }
    }

    /// Leaves a hole.
    pub fn take(&mut self, position: Position) -> Entry {
        let index = self.index(position);
        let entry = self.ring[index];
        self.ring[index].until = Key::START;
        entry
    }

    /// Notes that no entry so far ended after `clock`, so that they can be freed without being read.
    pub fn mark(&mut self, clock: f64) {
        if self.marks.back().map_or(self.tail, |mark| mark.0) != self.head {
            self.marks.push_back((self.head, clock));
        }
    }

    /// The ball of each state that began after `key`, and when, latest logged first.
    pub fn all_since(&self, key: Key) -> Vec<(Slot, Key)> {
        let older = self.marks.partition_point(|mark| mark.1 < key.time());
        let first = older.checked_sub(1).map_or(self.tail, |index| self.marks[index].0);
        let recent = self.positions_from(first).rev().map(|position| self.entry(position));
        recent.filter(|entry| entry.until > key).map(|entry| (entry.slot, entry.until)).collect()
    }

    /// Frees what ended strictly before `gvt`: more events may yet come at the time of GVT itself. If entries have to be
    /// moved, `relink` is told each one's ball, and its old and new position.
    pub fn commit(&mut self, gvt: f64, relink: impl FnMut(Slot, Position, Position)) {
        while let Some(mark) = self.marks.pop_front_if(|mark| mark.1 < gvt) {
            self.tail = mark.0;
        }
        while self.len() > 0 && self.entry(self.tail).until.time() < gvt {
            self.tail = self.tail.wrapping_add(1);
            self.marks.pop_front_if(|mark| mark.0 == self.tail);
        }
        if self.len() > self.patience.max(256) {
            self.compact(gvt, relink);
            self.patience = 2 * self.len();
        } else if self.len() < self.patience / 4 {
            self.patience -= self.patience / 16;
        }
    }

    /// One entry far ahead of GVT holds up all behind it. If those are mostly dead, the living are logged afresh.
    #[cold]
    fn compact(&mut self, gvt: f64, mut relink: impl FnMut(Slot, Position, Position)) {
        let is_living = |entry: &Entry| entry.until.time() >= gvt && entry.until != Key::START;
        let living: Vec<_> =
            self.positions_from(self.tail).filter(|&position| is_living(self.entry(position))).collect();
        if 4 * living.len() > self.len() {
            return;
        }
        let (old_tail, old_head) = (self.tail, self.head);
        for &old in &living {
            let Entry { mut record, until, cause, slot } = *self.entry(old);
            let age = |position: &Position| position.wrapping_sub(old_tail);
            if let Ok(rank) = living.binary_search_by_key(&age(&record.older), age) {
                record.older = old_head.wrapping_add(rank as Position);
            }
            relink(slot, old, self.push([(slot, &record, cause)], until));
        }
        self.tail = old_head;
        self.marks.clear();
    }
}
