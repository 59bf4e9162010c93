//! All pairs: no cells, no trees, no vectors, no history. It shares only the physics with the other engines.

use super::{Core, EngineOptions, Halt, Harvest};
use crate::balls::sector::Work;
use crate::physics::vector::sub;
use crate::physics::{Ball, Dynamics, Extra, Key, Kind, noted_shell};
use crate::state::{Event, Extras, Scales, State, Tagged, Tally};
use std::time::Instant;

pub struct Oracle {
    dynamics: Dynamics,
    origin: f64,
    balls: Vec<Ball>,
    extras: Vec<Extra>,
    /// Each ball's first event, and the index of its partner, or its own.
    next: Vec<(Key, usize)>,
    /// How far ahead a prediction looks for periodic images.
    span: f64,
    tally: Tally,
    events: Option<Vec<Event>>,
    pair_tests: u64,
}

impl Oracle {
    pub fn new(dynamics: &Dynamics, options: &EngineOptions) -> Oracle {
        Oracle {
            dynamics: dynamics.clone(),
            origin: 0.0,
            balls: Vec::new(),
            extras: Vec::new(),
            next: Vec::new(),
            span: f64::INFINITY,
            tally: options.tally(),
            events: options.record_events.then(Vec::new),
            pair_tests: 0,
        }
    }

    /// Tries every image that a pair's path nears before a horizon, and looks again there.
    fn predict(&mut self, index: usize, now: f64) -> (Key, usize) {
        if self.span.is_infinite() {
            return (Key::NEVER, index);
        }
        let (dynamics, a) = (&self.dynamics, &self.balls[index]);
        let (domain, (xa, va)) = (&dynamics.domain, dynamics.flight(a, now));
        let horizon = Key::solo((now + self.span).next_up(), a.id, Kind::Rescan);
        let mut best = (dynamics.or_obstacle_hit(a, now, dynamics.solo_event(a).min(horizon)), index);
        let influence = dynamics.influence();
        'pairs: for (other, b) in self.balls.iter().enumerate().filter(|&(other, _)| other != index) {
            let (xb, vb) = dynamics.flight(b, now);
            let (r, u, reach) =
                (sub(xa, xb), sub(va, vb), 1.01 * dynamics.fully_grown(influence.radius(a.radius + b.radius)));
            let mut images = [0..=0, 0..=0, 0..=0];
            for d in (0..3).filter(|&d| domain.periodic[d]) {
                let (travel, size) = (u[d] * self.span, domain.size[d]);
                let (least, most) = ((r[d] + travel.min(0.0) - reach) / size, (r[d] + travel.max(0.0) + reach) / size);
                images[d] = -floor(-least)..=floor(most);
                if images[d].is_empty() {
                    continue 'pairs;
                }
            }
            for x in images[0].clone() {
                for y in images[1].clone() {
                    for z in images[2].clone() {
                        self.pair_tests += 1;
                        let shift = [x, y, z].map(|boxes| boxes as f64);
                        let noted = || noted_shell([a, b], [&self.extras[index], &self.extras[other]]);
                        let time = match &dynamics.interactions {
                            None => dynamics.contact(a, b, shift),
                            Some(all) => dynamics.meeting((all, [a, b]), &dynamics.pair(a, b), shift, noted),
                        };
                        best = best.min((Key::collision(time, a.id, b.id), other));
                    }
                }
            }
        }
        best
    }

    fn execute(&mut self, key: Key, a: usize, b: usize) {
        let (low, high) = (a.min(b), a.max(b));
        let effect = if a == b {
            let (ball, effect) = self.dynamics.meet_solo(&self.balls[a], &mut self.extras[a], key);
            self.balls[a] = ball;
            effect
        } else {
            let balls = self.balls.get_disjoint_mut([low, high]).expect("two balls collide");
            let mut extras = [self.extras[low], self.extras[high]];
            let effect = self.dynamics.meet(balls, &mut extras, key.time());
            [self.extras[low], self.extras[high]] = extras;
            effect
        };
        self.tally.add(&effect);
        self.tally.carry(1.0, self.origin + key.time(), &effect, &self.balls[low], Some(&self.balls[high]));
        if let Some(events) = &mut self.events {
            events.push(Event::new(
                self.origin,
                key,
                &effect,
                &self.balls[low],
                (a != b).then_some(&self.balls[high]),
                0,
            ));
        }
        for index in 0..self.balls.len() {
            if [index, self.next[index].1].iter().any(|&party| party == a || party == b) {
                self.next[index] = self.predict(index, key.time());
            }
        }
    }
}

fn floor(x: f64) -> i64 {
    x as i64 - i64::from(((x as i64) as f64) > x)
}

impl Core for Oracle {
    fn load(&mut self, state: &mut State) -> Result<(), Halt> {
        let scales = Scales::of(state);
        self.span = if scales.free_time.is_finite() { 4.0 * scales.spacing / scales.speed } else { f64::INFINITY };
        (self.dynamics, self.origin, self.balls) = (state.dynamics.clone(), state.origin, state.balls.clone());
        self.extras = self.balls.iter().map(|ball| state.extras.of(ball.id)).collect();
        self.dynamics.obstacles.iter_mut().for_each(|obstacles| obstacles.search = None);
        self.next = (0..self.balls.len()).map(|index| self.predict(index, state.clock)).collect();
        Ok(())
    }

    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        let mut until = until;
        while let Some(a) = (0..self.balls.len()).min_by_key(|&index| self.next[index].0) {
            let (key, b) = self.next[a];
            if key.time() >= until {
                break;
            }
            if key.kind() == Kind::Rescan {
                self.next[a] = self.predict(a, key.time());
            } else {
                self.execute(key, a, b);
            }
            if self.balls[a].is_wedged() || self.balls[b].is_wedged() {
                return Err(Halt::Wedged(key.time()));
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                until = until.min(key.time().next_up());
            }
        }
        Ok(until)
    }

    fn harvest(&mut self, harvest: &mut Harvest, work: &mut Work) {
        harvest.tally.merge(&self.tally.take());
        harvest.events.extend(self.events.iter_mut().flat_map(|events| events.drain(..)));
        work.pair_tests += std::mem::take(&mut self.pair_tests);
    }

    fn balls(&self) -> Vec<Ball> {
        self.balls.clone()
    }

    fn extras(&self) -> Extras {
        self.balls.iter().zip(&self.extras).map(|(ball, &extra)| Tagged { id: ball.id, extra }).collect()
    }
}
