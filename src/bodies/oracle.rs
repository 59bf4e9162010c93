//! The reference engine: it tries all pairs, and follows each search to its end at once.

use super::contact::{Finding, Other, Pair};
use super::{Body, Cage, Event, Flight, Harvest, State, Work};
use crate::physics::{Key, Wall};

/// A body's next event, and the row of its partner or else its own. With no event it is a renewal.
#[derive(Clone, Copy)]
struct Next {
    key: Key,
    partner: usize,
    event: Option<Event>,
}

pub struct Oracle {
    cage: Cage,
    flights: Vec<Flight>,
    next: Vec<Next>,
    pub work: Work,
}

impl Oracle {
    pub fn new(state: &State) -> Oracle {
        let flights = state.bodies.iter().map(|&body| Flight::new(&state.cage, body)).collect();
        let mut oracle = Oracle { cage: state.cage.clone(), flights, next: Vec::new(), work: Work::default() };
        oracle.next = (0..state.bodies.len()).map(|row| oracle.predict(row)).collect();
        oracle
    }

    fn predict(&mut self, row: usize) -> Next {
        let (cage, flights) = (&self.cage, &self.flights);
        let mut next = Next { key: flights[row].renewal(), partner: row, event: None };
        let walls = (0..6).map(|wall| (row, Pair { cage, a: &flights[row], b: Other::Wall(Wall(wall)) }));
        let pair = |other: usize| Pair { cage, a: &flights[row.min(other)], b: Other::Body(&flights[row.max(other)]) };
        let others = (0..flights.len()).filter(|&other| other != row).map(|other| (other, pair(other)));
        self.work.pair_tests += flights.len() as u64 - 1;
        for (partner, pair) in walls.chain(others) {
            let mut due = pair.first();
            while let Some(time) = due.take().filter(|&time| pair.key(time) < next.key) {
                self.work.probes += 1;
                match pair.probe(time) {
                    Finding::Touch(touch) => {
                        next = Next { key: pair.key(time), partner, event: Some(pair.collide(time, &touch)) };
                    }
                    Finding::Later(time) => due = Some(time),
                    Finding::Never => {}
                }
            }
        }
        next
    }

    /// Executes the earliest event if it is before `until`, and gives its time.
    pub fn step(&mut self, until: f64, harvest: &mut Harvest, record: bool) -> Result<Option<f64>, String> {
        let earliest = (0..self.next.len()).min_by_key(|&row| self.next[row].key);
        let Some(row) = earliest.filter(|&row| self.next[row].key.time() < until) else { return Ok(None) };
        let Next { key, partner, event } = self.next[row];
        let bodies = match event {
            Some(event) => harvest.count(&event, record).map(|()| [Some(event.a), event.b])?,
            None => [Some(self.flights[row].restarted(key.time())), None],
        };
        let rows = [row.min(partner), row.max(partner)];
        for (row, body) in rows.into_iter().zip(bodies.into_iter().flatten()) {
            self.flights[row] = Flight::new(&self.cage, body);
        }
        for other in 0..self.next.len() {
            if rows.contains(&other) || rows.contains(&self.next[other].partner) {
                self.next[other] = self.predict(other);
            }
        }
        Ok(Some(key.time()))
    }

    pub fn bodies(&self) -> Vec<Body> {
        self.flights.iter().map(|flight| flight.body).collect()
    }
}
