//! What a sector has reported since the last stop, less what it has retracted.

use crate::physics::{Ball, Effect, Key};
use crate::state::{Event, Tally};
use crate::warp::{Counters, ProcessId};

pub struct Account {
    origin: f64,
    tally: Tally,
    events: Option<Vec<Event>>,
    /// Whether events are recorded or currents are kept, so that a plain run tests for both at once.
    is_detailed: bool,
    /// Keys of events that left a ball wedged.
    wedges: Vec<Key>,
    pub counters: Counters,
    pub sector_crossings: u64,
}

impl Account {
    pub fn new(origin: f64, record_events: bool, tally: Tally) -> Account {
        let (events, is_detailed) = (record_events.then(Vec::new), record_events || tally.currents.is_some());
        Account {
            origin,
            tally,
            events,
            is_detailed,
            wedges: Vec::new(),
            counters: Counters::default(),
            sector_crossings: 0,
        }
    }

    /// `owner` gives the sector that owns the first ball.
    #[inline(always)]
    pub fn report(&mut self, key: Key, effect: &Effect, a: &Ball, b: Option<&Ball>, owner: impl FnOnce() -> ProcessId) {
        self.tally.add(effect);
        self.counters.processed += 1;
        if self.is_detailed || a.is_wedged() || b.is_some_and(Ball::is_wedged) {
            self.note(key, *effect, a, b, owner());
        }
    }

    #[inline(never)]
    fn note(&mut self, key: Key, effect: Effect, a: &Ball, b: Option<&Ball>, owner: ProcessId) {
        self.tally.carry(1.0, self.origin + key.time(), &effect, a, b);
        if let Some(events) = &mut self.events {
            events.push(Event::new(self.origin, key, &effect, a, b, owner));
        }
        if a.is_wedged() || b.is_some_and(Ball::is_wedged) {
            self.wedges.push(key);
        }
    }

    /// The reverse of `report`. The event has been computed again, to the same bits.
    pub fn retract(&mut self, key: Key, effect: &Effect, a: &Ball, b: Option<&Ball>) {
        self.tally.retract(effect);
        self.tally.carry(-1.0, self.origin + key.time(), effect, a, b);
        self.counters.rolled_back += 1;
        self.wedges.retain(|&wedge| wedge != key);
        if let Some(events) = &mut self.events {
            let index = events.iter().rposition(|event| event.key == key).expect("an undone event was reported");
            events.remove(index);
        }
    }

    /// The time of an event before `gvt` that left a ball wedged.
    pub fn wedged_before(&self, gvt: f64) -> Option<f64> {
        self.wedges.iter().map(|wedge| wedge.time()).find(|&time| time < gvt)
    }

    /// Events are in no order.
    pub fn harvest(&mut self, tally: &mut Tally, events: &mut Vec<Event>) {
        tally.merge(&self.tally.take());
        events.extend(self.events.iter_mut().flat_map(|events| events.drain(..)));
    }
}
