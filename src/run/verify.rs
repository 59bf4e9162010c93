//! Runs two engines in lock step and compares every event that they commit.

use super::system::{Resting, System};
use super::{open, pace};
use crate::ranks::World;
use crate::scenario::{Engine, EngineName, Parts, Scenario};
use crate::setup::Progress;
use crate::state::{Contact, Event, Tally};
use crate::warp::{Profile, available_threads};
use crate::{Error, Result};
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
    system: Box<dyn System>,
    time: f64,
    /// Committed, and not yet compared: at most one step's worth.
    pending: VecDeque<(Event, Option<Contact>)>,
    at_stop: bool,
    tally: Tally,
}

pub(crate) struct Comparison {
    pub scenario: Scenario,
    /// The reference, then the parallel run.
    sides: [Side; 2],
    /// The latest stop that both have reached.
    stop: f64,
    pub agreed: u64,
    pub difference: Option<Difference>,
    /// The digest of both, once they have agreed to the end.
    pub digest: Option<u64>,
}

/// The scenario of the reference, and of a run that really is parallel even where one sector would be faster.
fn scenarios(scenario: &Scenario) -> [Scenario; 2] {
    let given = &scenario.engine;
    let reference = match given.kind {
        Some(EngineName::Oracle) => Engine { kind: given.kind, ..Engine::default() },
        _ => {
            let (cells, adaptive, broad_phase) = (given.cells, given.adaptive.clone(), given.broad_phase);
            Engine { kind: Some(EngineName::Serial), cells, adaptive, broad_phase, ..Engine::default() }
        }
    };
    let threads = given.threads.unwrap_or_else(|| available_threads().max(2));
    let sectors = given.sectors.or(Some(Parts::Count(threads.max(if scenario.has_bodies() { 8 } else { 2 }))));
    let (kind, threads) = (Some(EngineName::Warp), Some(threads));
    let parallel = Engine { kind, threads, sectors, cells: None, broad_phase: None, ..given.clone() };
    [reference, parallel].map(|engine| Scenario { engine, ..scenario.clone() })
}

impl Comparison {
    pub fn start(given: &Scenario, notes: &mut Vec<String>, progress: Progress) -> Result<Comparison> {
        if given.engine.kind == Some(EngineName::Stepped) {
            let why = "«engine.kind=stepped» is inexact, so it would differ at the first event: verify an exact engine";
            return Err(Error::setting(why));
        }
        let given = Scenario { output: Default::default(), ..open::completed(given)?.into_owned() };
        let (record, state) = open::first(World::ALONE, &given, notes, progress)?;
        Comparison::of(record.scenario, state, |reference| reference.copy())
    }

    /// `twin` gives the first state of the parallel run.
    fn of(
        scenario: Scenario,
        state: Box<dyn Resting>,
        twin: impl FnOnce(&dyn System) -> Box<dyn Resting>,
    ) -> Result<Comparison> {
        let [serial, parallel] = scenarios(&scenario);
        let reference = state.launch(&serial, true)?;
        let parallel = twin(&*reference).launch(&parallel, true)?;
        let side =
            |system| Side { system, time: 0.0, pending: VecDeque::new(), at_stop: false, tally: Tally::default() };
        let sides = [reference, parallel].map(side);
        Ok(Comparison { scenario, sides, stop: 0.0, agreed: 0, difference: None, digest: None })
    }

    /// Advances the side that is behind for a fraction of a second. Returns false once there is a verdict.
    pub fn step(&mut self) -> Result<bool> {
        let (edit, end) = (self.sides[0].system.next_edit(&self.scenario, self.stop), self.scenario.time());
        let until = edit.min(end);
        if let Some(side) = self.sides.iter_mut().find(|side| side.pending.is_empty() && !side.at_stop) {
            let committed = side.system.advance(until, pace::deadline(side.system.count(), true))?;
            side.tally.merge(&committed.tally);
            let mut contacts = committed.contacts.into_iter();
            side.pending = committed.events.into_iter().map(|event| (event, contacts.next())).collect();
            (side.time, side.at_stop) = (committed.time, committed.time == until);
        }
        self.difference = self.compare();
        if self.difference.is_none() && self.sides.iter().all(|side| side.at_stop) {
            self.stop = until;
            for side in &mut self.sides {
                side.at_stop = false;
                if until == edit {
                    side.system.edit(&self.scenario, until)?;
                }
            }
            if until == end {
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
                pair => return Some(Difference::Event(Box::new(pair.map(|next| next.map(|(event, _)| event))))),
            }
        }
        None
    }

    fn conclude(&mut self) {
        let digests = self.sides.each_ref().map(|side| side.system.copy().digest());
        if digests[0] != digests[1] {
            self.difference = Some(Difference::Digests(digests));
        } else if self.sides[0].tally != self.sides[1].tally {
            self.difference = Some(Difference::Tallies);
        } else {
            self.digest = Some(digests[0]);
        }
    }

    pub fn time(&self) -> f64 {
        self.sides[0].time.min(self.sides[1].time)
    }

    pub fn tally(&self) -> &Tally {
        &self.sides[0].tally
    }

    /// Of the parallel run.
    pub fn profile(&self) -> Option<Profile> {
        self.sides[1].system.working().warp
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        self.sides[1].system.take_notes()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::{Collision, CollisionRule};
    use std::time::{Duration, Instant};

    /// Leaves collisions elastic, but first nudges one ball whenever it is the lower id.
    struct Fault(Option<u32>);

    impl CollisionRule for Fault {
        fn collide(&self, collision: &mut Collision) {
            if Some(collision.balls[0].id) == self.0 {
                collision.balls[0].velocity[0] += 1e-13;
            }
        }
    }

    /// Compares a serial run of `sound` with a parallel run of a spoiled copy. Gives the true events as well.
    fn compared(sound: &Scenario, spoil: impl FnOnce(&mut Scenario)) -> (Comparison, Vec<Event>) {
        let first = |scenario| open::first(World::ALONE, scenario, &mut Vec::new(), &mut |_, _| Ok(())).unwrap();
        let (mut spoiled, (record, state)) = (sound.clone(), first(sound));
        spoil(&mut spoiled);
        let mut serial = first(sound).1.launch(&scenarios(sound)[0], true).unwrap();
        let truth = serial.advance(sound.time(), Instant::now() + Duration::from_secs(3600)).unwrap().events;
        let mut comparison = Comparison::of(record.scenario, state, |_| first(&spoiled).1).unwrap();
        while comparison.step().unwrap() {}
        (comparison, truth)
    }

    fn disks() -> Scenario {
        let mut scenario = Scenario::from_toml("balls = 300\ndim = 2\ndensity = 0.4\ntime = 3").unwrap();
        scenario.set_collision_rule(Fault(None));
        scenario
    }

    /// A comparison in which ball 40's collisions go wrong on the parallel side, and the true events.
    pub fn with_fault() -> (Comparison, Vec<Event>) {
        compared(&disks(), |scenario| scenario.set_collision_rule(Fault(Some(40))))
    }

    #[test]
    fn sound_engines_agree_on_every_event() {
        let (comparison, truth) = compared(&disks(), |_| {});
        assert!(comparison.difference.is_none() && comparison.digest.is_some());
        assert_eq!(comparison.agreed, truth.len() as u64);
    }

    fn assert_found_at_the_first_event_of(id: u32, (comparison, truth): (Comparison, Vec<Event>)) {
        let first = truth.iter().position(|event| event.a.id == id).unwrap();
        let Some(Difference::Event(pair)) = comparison.difference else { panic!("the fault went unseen") };
        let [Some(serial), Some(parallel)] = *pair else { panic!("both sides have the event") };
        assert_eq!((comparison.agreed, serial, comparison.digest), (first as u64, truth[first], None));
        assert_eq!(parallel.a.id, id);
        assert_ne!(parallel.a.velocity, serial.a.velocity);
    }

    #[test]
    fn an_injected_fault_is_found_at_the_first_event_that_it_touches() {
        assert_found_at_the_first_event_of(40, with_fault());
    }

    #[test]
    #[cfg(feature = "bodies")]
    fn a_nudged_rigid_body_is_found_at_its_first_event() {
        let text = "box = 7\ntime = 4\n[[body]]\nvelocity = [1, 0.5, 0.2]\n[[body]]\ncount = 25";
        let nudge = |scenario: &mut Scenario| scenario.body[0].velocity = Some([1.0 + 1e-12, 0.5, 0.2]);
        assert_found_at_the_first_event_of(0, compared(&Scenario::from_toml(text).unwrap(), nudge));
    }

    #[test]
    fn events_that_one_side_lacks_are_a_difference() {
        let (comparison, truth) = compared(&disks(), |scenario| scenario.temperature = Some(0.0));
        let Some(Difference::Event(pair)) = comparison.difference else { panic!("the fault went unseen") };
        assert_eq!(*pair, [Some(truth[0]), None]);
    }
}
