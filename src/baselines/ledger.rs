//! Executes physical events and keeps their account, for the engines that never undo one.

use crate::balls::{EngineOptions, Harvest, Work};
use crate::physics::{Ball, Dynamics, Effect, Key};
use crate::state::{Event, Tally};

pub struct Ledger {
    /// That of the state being advanced.
    pub origin: f64,
    pub work: Work,
    tally: Tally,
    events: Option<Vec<Event>>,
}

impl Ledger {
    pub fn new(options: &EngineOptions) -> Ledger {
        let (tally, events) = (options.tally(), options.record_events.then(Vec::new));
        Ledger { origin: 0.0, work: Work::default(), tally, events }
    }

    pub fn collide(&mut self, dynamics: &Dynamics, low: &Ball, high: &Ball, key: Key) -> [Ball; 2] {
        let (balls, effect) = dynamics.collide(low, high, key.time());
        self.enter(key, &effect, &balls[0], Some(&balls[1]));
        balls
    }

    pub fn apply_solo(&mut self, dynamics: &Dynamics, ball: &Ball, key: Key) -> Ball {
        let (ball, effect) = dynamics.apply_solo(ball, key);
        self.enter(key, &effect, &ball, None);
        ball
    }

    fn enter(&mut self, key: Key, effect: &Effect, a: &Ball, b: Option<&Ball>) {
        self.tally.add(effect);
        self.tally.carry(1.0, self.origin + key.time(), effect, a, b);
        if let Some(events) = &mut self.events {
            events.push(Event::new(self.origin, key, effect, a, b, 0));
        }
    }

    pub fn harvest(&mut self, harvest: &mut Harvest, work: &mut Work) {
        harvest.tally.merge(&self.tally.take());
        harvest.events.extend(self.events.iter_mut().flat_map(|events| events.drain(..)));
        work.pair_tests += std::mem::take(&mut self.work.pair_tests);
        work.cell_crossings += std::mem::take(&mut self.work.cell_crossings);
    }
}
