//! Runs two engines in lock step and compares every event that they commit.

use super::pace::leg_deadline;
use crate::Result;
use crate::engine::{Engine, EngineKind, EngineOptions, Split};
use crate::measure::Tally;
use crate::scenario::{Operations, Prepared, Scenario};
use crate::state::Event;
use std::collections::VecDeque;

/// How the two runs disagree.
#[derive(Debug)]
pub(crate) enum Difference {
    /// The next event of the reference and of the parallel run. A side has none if it reached its stop without one.
    Event(Box<[Option<Event>; 2]>),
    /// Every event is the same, but not the last states.
    Digests([u64; 2]),
    /// Every event is the same, but not the sums over them.
    Tallies,
}

/// One of the two runs.
struct Side {
    engine: Engine,
    /// Committed, and not yet compared: at most one leg's worth.
    pending: VecDeque<Event>,
    at_stop: bool,
    tally: Tally,
    next_id: u32,
}

pub(crate) struct Comparison {
    /// The reference, then the parallel run.
    sides: [Side; 2],
    operations: Operations,
    species: Vec<String>,
    balls: usize,
    /// The latest stop that both have reached.
    stop: f64,
    pub end: f64,
    pub agreed: u64,
    pub difference: Option<Difference>,
    /// The digest of both, once they have agreed to the end.
    pub digest: Option<u64>,
}

/// The options of the reference, and of a run that really is parallel even where one sector would be faster.
pub(crate) fn options(scenario: &Scenario) -> [EngineOptions; 2] {
    let given = EngineOptions { record_events: true, ..scenario.engine_options() };
    let kind = if given.kind == EngineKind::Oracle { EngineKind::Oracle } else { EngineKind::Serial };
    let threads = given.threads.unwrap_or_else(|| crate::warp::available_threads().max(2));
    let sectors = given.sectors.or(Some(Split::Count(threads.max(2))));
    [
        EngineOptions { kind, cells: given.cells, record_events: true, ..EngineOptions::default() },
        EngineOptions { kind: EngineKind::Warp, threads: Some(threads), sectors, cells: None, ..given },
    ]
}

impl Comparison {
    pub fn start(prepared: Prepared) -> Result<Comparison> {
        let Prepared { state, resolved, operations, species, .. } = prepared;
        let ([reference, parallel], balls) = (options(&resolved), state.balls.len());
        let engines = [Engine::new(state.clone(), reference)?, Engine::new(state, parallel)?];
        Ok(Comparison { species, ..Comparison::of(engines, balls, operations, resolved.end_time()) })
    }

    fn of(engines: [Engine; 2], balls: usize, operations: Operations, end: f64) -> Comparison {
        let side =
            |engine| Side { engine, pending: VecDeque::new(), at_stop: false, tally: Tally::default(), next_id: 0 };
        let (sides, species) = (engines.map(side), Vec::new());
        Comparison { sides, operations, species, balls, stop: 0.0, end, agreed: 0, difference: None, digest: None }
    }

    /// Advances the side that is behind by one leg. Returns false once there is a verdict.
    pub fn step(&mut self) -> Result<bool> {
        let operation = self.operations.next_time(self.stop);
        let until = operation.min(self.end);
        if let Some(side) = self.sides.iter_mut().find(|side| side.pending.is_empty() && !side.at_stop) {
            let leg = side.engine.advance(until, Some(leg_deadline(self.balls, true)))?;
            side.tally.merge(&leg.tally);
            (side.pending, side.at_stop) = (leg.events.into(), leg.finished);
        }
        self.difference = self.compare();
        if self.difference.is_none() && self.sides.iter().all(|side| side.at_stop) {
            self.stop = until;
            for side in &mut self.sides {
                side.at_stop = false;
                if until == operation {
                    side.engine.edit(|state| {
                        self.operations.apply(until, state);
                        self.operations.decide(until, state, &self.species, &mut side.next_id);
                    })?;
                }
            }
            if until == self.end {
                self.conclude();
            }
        }
        Ok(self.difference.is_none() && self.digest.is_none())
    }

    fn compare(&mut self) -> Option<Difference> {
        // A side with nothing pending has a known next event, none, only if it is at the stop.
        while self.sides.iter().all(|side| side.at_stop || !side.pending.is_empty()) {
            match self.sides.each_mut().map(|side| side.pending.pop_front()) {
                [None, None] => break,
                [a, b] if a == b => self.agreed += 1,
                pair => return Some(Difference::Event(Box::new(pair))),
            }
        }
        None
    }

    fn conclude(&mut self) {
        let digests = self.sides.each_ref().map(|side| side.engine.state().digest());
        if digests[0] != digests[1] {
            self.difference = Some(Difference::Digests(digests));
        } else if self.sides[0].tally != self.sides[1].tally {
            self.difference = Some(Difference::Tallies);
        } else {
            self.digest = Some(digests[0]);
        }
    }

    pub fn time(&self) -> f64 {
        self.sides[0].engine.time().min(self.sides[1].engine.time())
    }

    pub fn tally(&self) -> &Tally {
        &self.sides[0].tally
    }

    pub fn parallel(&mut self) -> &mut Engine {
        &mut self.sides[1].engine
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::physics::Rule;
    use crate::state::State;
    use crate::{Collision, CollisionRule};
    use std::sync::Arc;

    /// Leaves collisions elastic, but first nudges one ball whenever it is the lower id.
    struct Fault(Option<u32>);

    impl CollisionRule for Fault {
        fn collide(&self, collision: &mut Collision) {
            if Some(collision.balls[0].id) == self.0 {
                collision.balls[0].velocity[0] += 1e-13;
            }
        }
    }

    /// Compares a sound serial run with a parallel one whose first state has been changed by `spoil`.
    fn compared(spoil: impl FnOnce(&mut State)) -> (Comparison, Vec<Event>) {
        let scenario = Scenario::from_toml("balls = 300\ndim = 2\ndensity = 0.4\ntime = 3").unwrap();
        let mut sound = crate::scenario::prepare(&scenario, &mut |_, _| Ok(())).unwrap().state;
        sound.dynamics.rule = Rule::Custom(Arc::new(Fault(None)));
        let mut spoiled = sound.clone();
        spoil(&mut spoiled);
        let [serial, parallel] = options(&scenario);
        let truth = Engine::new(sound.clone(), serial.clone()).unwrap().advance(3.0, None).unwrap().events;
        let engines = [Engine::new(sound, serial).unwrap(), Engine::new(spoiled, parallel).unwrap()];
        let mut comparison = Comparison::of(engines, 300, Operations::default(), 3.0);
        while comparison.step().unwrap() {}
        (comparison, truth)
    }

    /// A comparison in which ball 40's collisions go wrong on the parallel side, and the true events.
    pub fn with_fault() -> (Comparison, Vec<Event>) {
        compared(|state| state.dynamics.rule = Rule::Custom(Arc::new(Fault(Some(40)))))
    }

    #[test]
    fn sound_engines_agree_on_every_event() {
        let (comparison, truth) = compared(|_| {});
        assert!(comparison.difference.is_none() && comparison.digest.is_some());
        assert_eq!(comparison.agreed, truth.len() as u64);
    }

    #[test]
    fn an_injected_fault_is_found_at_the_first_event_that_it_touches() {
        let (comparison, truth) = with_fault();
        let first = truth.iter().position(|event| event.a.id == 40).unwrap();
        let Some(Difference::Event(pair)) = comparison.difference else { panic!("the fault went unseen") };
        let [Some(serial), Some(parallel)] = *pair else { panic!("both sides have the event") };
        assert_eq!((comparison.agreed, serial), (first as u64, truth[first]));
        assert_eq!(parallel.key, serial.key);
        assert_ne!(parallel.a.v, serial.a.v);
    }

    #[test]
    fn events_that_one_side_lacks_are_a_difference() {
        let (comparison, truth) = compared(|state| state.balls.iter_mut().for_each(|ball| ball.v = [0.0; 3]));
        let Some(Difference::Event(pair)) = comparison.difference else { panic!("the fault went unseen") };
        assert_eq!(*pair, [Some(truth[0]), None]);
    }
}
