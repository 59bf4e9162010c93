//! The log: every state that a ball has left since GVT, chained by ball and by cell.
//!
//! It is a ring in order of logging, so that both writing and freeing are sequential. An undone entry stays as a hole.

use super::memory::prefetch;
use super::{Record, Slot};
use crate::physics::Key;
use crate::space::Zone;

/// Counts entries ever logged, wrapping.
type Position = u32;

pub const NO_PARTNER: Slot = Slot::MAX;

/// What history needs to know of a ball's present state.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Span {
    pub from: Key,
    /// The state before. It dangles once `from` is behind GVT, where no walk goes.
    older: Position,
    /// The ball's tray in the inbox.
    pub mail: u32,
    pub zone: Zone,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Entry {
    pub from: Key,
    /// `Key::START` in a hole.
    pub until: Key,
    /// No less than `until` of this entry and of all before it, so that a walk knows when to stop.
    horizon: f64,
    pub slot: Slot,
    /// The other ball, if a collision computed here ended this state.
    pub partner: Slot,
    older: Position,
    /// The entry logged before this one from the same cell.
    earlier: Position,
    pub zone: Zone,
    /// A logged state has no lane: that field holds its place.
    pub record: Record,
}

const _: () = assert!(size_of::<Entry>() == 192);

#[derive(Default)]
pub struct Past {
    spans: Vec<Span>,
    /// Its length is a power of two.
    ring: Vec<Entry>,
    tail: Position,
    head: Position,
    /// By place, the newest entry from that cell.
    cells: Vec<Position>,
    /// The latest key at which any state here began.
    pub latest: Key,
    /// The length at which the ring is next checked for holes.
    patience: usize,
}

impl Past {
    pub fn new(spans: Vec<Span>, places: usize, start: Key) -> Past {
        Past { spans, cells: vec![0; places], tail: 1, head: 1, latest: start, ..Past::default() }
    }

    pub fn bytes(&self) -> usize {
        self.len() * size_of::<Entry>()
    }

    fn len(&self) -> usize {
        self.head.wrapping_sub(self.tail) as usize
    }

    #[inline(always)]
    pub fn span(&self, slot: Slot) -> &Span {
        &self.spans[slot as usize]
    }

    #[inline(always)]
    pub fn span_mut(&mut self, slot: Slot) -> &mut Span {
        &mut self.spans[slot as usize]
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        prefetch(self.spans.as_ptr().wrapping_add(slot as usize));
    }

    #[inline(always)]
    pub fn prefetch_cell(&self, place: usize) {
        prefetch(self.cells.as_ptr().wrapping_add(place));
    }

    /// Gives a new or reused slot its first state.
    pub fn begin(&mut self, slot: Slot, from: Key, zone: Zone) {
        let span = Span { from, older: 0, mail: super::inbox::NO_MAIL, zone };
        match self.spans.get_mut(slot as usize) {
            Some(old) => *old = span,
            None => self.spans.push(span),
        }
    }

    #[inline(always)]
    fn index(&self, position: Position) -> usize {
        position as usize & (self.ring.len() - 1)
    }

    #[inline(always)]
    fn entry(&self, position: Position) -> &Entry {
        &self.ring[self.index(position)]
    }

    /// Logs the ball's present state, which is in the cell `place` and ends at `until`, when one in `zone` begins.
    #[inline(always)]
    pub fn push(&mut self, slot: Slot, record: &Record, place: usize, until: Key, partner: Slot, zone: Zone) {
        self.latest = self.latest.later(until);
        let (position, earlier) = self.append(record, place);
        let (index, span) = (self.index(position), &mut self.spans[slot as usize]);
        // Field by field, or the entry is first built on the stack.
        let entry = &mut self.ring[index];
        entry.record = *record;
        entry.record.lane = place as u32;
        (entry.from, entry.until, entry.horizon) = (span.from, until, self.latest.time());
        (entry.slot, entry.partner, entry.older, entry.earlier, entry.zone) =
            (slot, partner, span.older, earlier, span.zone);
        (span.from, span.older, span.zone) = (until, position, zone);
    }

    /// Makes room for one more entry of the cell `place`. Gives its position, and that of the cell's entry before it.
    #[inline(always)]
    fn append(&mut self, record: &Record, place: usize) -> (Position, Position) {
        if self.len() == self.ring.len() {
            self.grow(record);
        }
        let position = self.head;
        self.head = position.wrapping_add(1);
        let coming = self.ring.as_ptr().wrapping_add(self.index(position.wrapping_add(8))).cast::<u8>();
        for offset in [0, 64, 128] {
            prefetch(coming.wrapping_add(offset));
        }
        (position, if record.is_listed() { std::mem::replace(&mut self.cells[place], position) } else { 0 })
    }

    #[cold]
    fn grow(&mut self, record: &Record) {
        let (from, until, record) = (Key::START, Key::START, *record);
        let filler =
            Entry { from, until, horizon: 0.0, slot: 0, partner: 0, older: 0, earlier: 0, zone: [0; 3], record };
        let mut ring = vec![filler; (2 * self.ring.len()).max(16)];
        let mask = ring.len() - 1;
        for position in self.positions() {
            ring[position as usize & mask] = *self.entry(position);
        }
        self.ring = ring;
    }

    fn positions(&self) -> impl DoubleEndedIterator<Item = Position> + use<> {
        let tail = self.tail;
        (0..self.len() as u32).map(move |step| tail.wrapping_add(step))
    }

    /// Takes back the state before the present one.
    pub fn pop(&mut self, slot: Slot) -> Entry {
        let index = self.index(self.span(slot).older);
        let entry = self.ring[index];
        debug_assert!(entry.slot == slot && entry.until == self.span(slot).from, "undid behind GVT");
        self.ring[index].until = Key::START;
        // Undoing mostly takes a cell's newest entries, so this keeps holes out of its chain.
        let newest = &mut self.cells[entry.record.lane as usize];
        if *newest == self.spans[slot as usize].older && entry.record.is_listed() {
            *newest = entry.earlier;
        }
        let span = self.span_mut(slot);
        *span = Span { from: entry.from, older: entry.older, zone: entry.zone, ..*span };
        entry
    }

    /// The state that an event at `key` would replace, unless that is the present one.
    #[inline]
    pub fn before(&self, slot: Slot, key: Key) -> Option<&Entry> {
        let span = self.span(slot);
        if span.from < key {
            return None;
        }
        std::iter::successors(Some(self.entry(span.older)), |entry| Some(self.entry(entry.older)))
            .find(|entry| entry.from < key)
    }

    /// The states of a cell that ended after `key`.
    #[inline]
    pub fn left_since(&self, place: usize, key: Key) -> impl Iterator<Item = &Entry> {
        // Links are never mended, so one is good only if it leads back, and no further than the tail.
        let (mut position, mut age) = (self.cells[place], 0);
        let walk = std::iter::from_fn(move || {
            let younger = std::mem::replace(&mut age, self.head.wrapping_sub(position) as usize);
            let entry = (younger < age && age <= self.len()).then(|| self.entry(position))?;
            position = entry.earlier;
            (entry.horizon >= key.time()).then_some(entry)
        });
        walk.filter(move |entry| entry.until > key)
    }

    /// The ball of each state that began after `key`, and when, latest logged first.
    pub fn all_since(&self, key: Key) -> Vec<(Slot, Key)> {
        let recent =
            self.positions().rev().map(|position| self.entry(position)).take_while(|entry| entry.horizon >= key.time());
        recent.filter(|entry| entry.until > key).map(|entry| (entry.slot, entry.until)).collect()
    }

    /// Frees what ended strictly before `gvt`: more events may yet come at the time of GVT itself.
    pub fn commit(&mut self, gvt: f64) {
        let (mut low, mut high) = (0, self.len() as u32);
        while low < high {
            let middle = low + (high - low) / 2;
            if self.entry(self.tail.wrapping_add(middle)).horizon < gvt { low = middle + 1 } else { high = middle }
        }
        self.tail = self.tail.wrapping_add(low);
        while self.len() > 0 && self.entry(self.tail).until.time() < gvt {
            self.tail = self.tail.wrapping_add(1);
        }
        if self.len() > self.patience.max(256) {
            self.compact(gvt);
            self.patience = 2 * self.len();
        } else if self.len() < self.patience / 4 {
            self.patience -= self.patience / 16;
        }
    }

    /// One entry far ahead of GVT holds up all behind it. If those are mostly dead, the living are logged afresh.
    #[cold]
    fn compact(&mut self, gvt: f64) {
        let living: Vec<_> = self
            .positions()
            .filter(|&position| self.entry(position).until.time() >= gvt && self.entry(position).until != Key::START)
            .collect();
        if 4 * living.len() > self.len() {
            return;
        }
        let old_head = self.head;
        for old in living {
            let entry = *self.entry(old);
            let (new, earlier) = self.append(&entry.record, entry.record.lane as usize);
            let index = self.index(new);
            self.ring[index] = Entry { earlier, horizon: self.latest.time(), ..entry };
            let mut newer = self.span(entry.slot).older;
            if newer == old {
                self.span_mut(entry.slot).older = new;
                continue;
            }
            while self.entry(newer).older != old {
                newer = self.entry(newer).older;
            }
            let index = self.index(newer);
            self.ring[index].older = new;
        }
        self.tail = old_head;
    }
}
