//! Every state that each ball of a sector has had since GVT: the present one, and behind it a chain in the log.
//!
//! Invariant: the keys at which a ball's states begin rise strictly, and none is at a time after `clock`. States are made
//! only by `save` and `set`, and unmade only by `undo`. History knows nothing of where balls are.

mod log;
mod record;

pub use log::{Cause, Entry};
pub use record::{BallRecord, Holdings, Site, Slot};

use super::memory::{large_vec, prefetch};
use crate::physics::{Ball, Key};
use log::Log;
use record::Aligned;
use std::ops::Range;

/// With `KEPT` false there are only present states.
pub struct History<const KEPT: bool> {
    records: Vec<Aligned>,
    log: Log,
    /// The last stamp given out, and how many of those went to first states.
    stamp: u64,
    admitted: u64,
    /// The latest time of any step taken.
    pub clock: f64,
    /// GVT at the last commit.
    pub committed: f64,
}

impl<const KEPT: bool> History<KEPT> {
    pub fn new(capacity: usize, clock: f64) -> Self {
        History { records: large_vec(capacity), log: Log::default(), stamp: 0, admitted: 0, clock, committed: clock }
    }

    pub fn slots(&self) -> Range<Slot> {
        0..self.records.len() as Slot
    }

    pub fn holdings(&self) -> Holdings<'_> {
        Holdings(&self.records)
    }

    #[inline(always)]
    pub fn present(&self, slot: Slot) -> &BallRecord {
        &self.records[slot as usize].0
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        let record = self.records.as_ptr().wrapping_add(slot as usize).cast::<u8>();
        prefetch(record);
        prefetch(record.wrapping_add(64));
    }

    #[inline(always)]
    pub fn last_stamp(&self) -> u64 {
        self.stamp
    }

    /// States replaced so far.
    pub fn saved(&self) -> u64 {
        self.stamp - self.admitted
    }

    /// Present and past.
    pub fn states(&self) -> usize {
        self.records.len() + self.log.len()
    }

    pub fn each_state(&mut self, mut change: impl FnMut(&mut BallRecord)) {
        self.records.iter_mut().for_each(|record| change(&mut record.0));
        self.log.each_state(change);
    }

    pub fn bytes(&self) -> usize {
        self.log.len() * size_of::<Entry>()
    }

    /// Whether some state here may have begun at `time` or after it.
    #[inline(always)]
    pub fn has_passed(&self, time: f64) -> bool {
        KEPT && time <= self.clock
    }

    /// Gives a ball its first state, in a slot that is vacant or the next.
    pub fn admit(&mut self, slot: Slot, ball: &Ball, site: Site) {
        (self.stamp, self.admitted) = (self.stamp + 1, self.admitted + 1);
        let record = Aligned(BallRecord { ball: *ball, stamp: self.stamp, older: 0, site });
        match self.records.get_mut(slot as usize) {
            Some(old) => *old = record,
            None => self.records.push(record),
        }
    }

    /// Ends a ball's present state at `key`, and begins a copy of it, for `set` to change.
    #[inline(always)]
    pub fn save(&mut self, slot: Slot, key: Key, cause: Cause) {
        let record = &mut self.records[slot as usize].0;
        if KEPT {
            record.older = self.log.push([(slot, record, cause)], key);
        }
        self.stamp += 1;
        record.stamp = self.stamp;
    }

    /// The same for the two balls of a collision, which are given the lower id first.
    #[inline(always)]
    pub fn save_pair(&mut self, [a, b]: [Slot; 2], key: Key) -> [&mut BallRecord; 2] {
        let is_ordered = self.present(a).ball.id == key.low();
        let (a, b) = std::hint::select_unpredictable(is_ordered, (a, b), (b, a));
        let [first, second] = self.records.get_disjoint_mut([a as usize, b as usize]).expect("two balls collide");
        if KEPT {
            let position =
                self.log.push([(a, &first.0, Cause::Collision(b)), (b, &second.0, Cause::Collision(a))], key);
            (first.0.older, second.0.older) = (position, position.wrapping_add(1));
        }
        (first.0.stamp, second.0.stamp, self.stamp) = (self.stamp + 1, self.stamp + 2, self.stamp + 2);
        [&mut first.0, &mut second.0]
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, ball: &Ball) {
        self.records[slot as usize].0.ball = *ball;
    }

    #[inline(always)]
    pub fn set_site(&mut self, slot: Slot, site: Site) {
        self.records[slot as usize].0.site = site;
    }

    /// The state before the present one, unless that ended before GVT and has been freed.
    #[inline(always)]
    pub fn previous(&self, slot: Slot) -> Option<&Entry> {
        self.log.before(slot, self.present(slot))
    }

    /// When the present state began. If that was before GVT it may say `Key::START`.
    #[inline(always)]
    pub fn began(&self, slot: Slot) -> Key {
        self.previous(slot).map_or(Key::START, |entry| entry.until)
    }

    /// The state that an event at `key` would replace, unless that is the present one.
    #[inline(always)]
    pub fn before(&self, slot: Slot, key: Key) -> Option<&Entry> {
        let (mut found, mut record) = (None, self.present(slot));
        while let Some(entry) = self.log.before(slot, record).filter(|entry| entry.until >= key) {
            (found, record) = (Some(entry), &entry.record);
        }
        found
    }

    /// Each state that holds at `from` or later, with the part of its span from then on, latest first.
    #[inline(always)]
    pub fn since(&self, slot: Slot, from: Key) -> impl Iterator<Item = (&BallRecord, Range<Key>)> {
        let mut coming = Some((self.present(slot), Key::NEVER));
        std::iter::from_fn(move || {
            let (record, end) = coming?;
            let older = self.log.before(slot, record).filter(|entry| entry.until > from);
            coming = older.map(|entry| (&entry.record, entry.until));
            Some((record, older.map_or(from, |entry| entry.until)..end))
        })
    }

    /// The ball of each state that began after `key`, and when, latest logged first.
    pub fn all_since(&self, key: Key) -> Vec<(Slot, Key)> {
        self.log.all_since(key)
    }

    /// Makes the previous state the present one again. Gives its entry, and the state that is undone.
    pub fn undo(&mut self, slot: Slot) -> (Entry, BallRecord) {
        let record = &mut self.records[slot as usize].0;
        let entry = self.log.take(record.older);
        debug_assert!(entry.slot == slot && entry.until != Key::START, "undid behind GVT");
        (entry, std::mem::replace(record, entry.record))
    }

    /// To be called now and then. It lets `commit` skip ahead.
    pub fn mark(&mut self) {
        self.log.mark(self.clock);
    }

    /// Frees the states that ended strictly before `gvt`.
    pub fn commit(&mut self, gvt: f64) {
        self.committed = self.committed.max(gvt);
        self.log.commit(gvt, |slot, old, new| {
            let older = &mut self.records[slot as usize].0.older;
            *older = if *older == old { new } else { *older };
        });
    }

    /// Frees the log's room. All of it must have been committed.
    pub fn retire(&mut self) {
        self.log = Log::default();
    }
}
