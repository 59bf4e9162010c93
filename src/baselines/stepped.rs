//! Fixed time steps: the inexact baseline.
//!
//! At each multiple of `dt` the balls that overlap and approach collide, and those that have reached a wall turn round,
//! where they then are. Pairs come from a Verlet list, which is built from cells when a ball has moved half its skin.
//! Balls stay segments, so a stop between two steps changes nothing.

use super::cells::{Filed, Fixed, Lattice, Search};
use super::ledger::Ledger;
use crate::balls::{Core, EngineOptions, Halt, Harvest, Work};
use crate::physics::vector::{square, sub};
use crate::physics::{Ball, Dynamics, Key, Kind, Vector};
use crate::state::{Scales, State};
use std::time::Instant;

/// In spacings between balls.
const SKIN: f64 = 0.4;

/// Moves of a ball between two readings of the wall clock.
const BATCH: usize = 4096;

pub struct Stepped {
    dt: f64,
    /// The number of the next step, counted from the start of the run.
    step: f64,
    dynamics: Dynamics,
    balls: Vec<Filed>,
    /// When each ball truly meets a wall or the thermostat.
    due: Vec<Key>,
    /// At this step, and when the list was built.
    positions: Vec<Vector>,
    anchors: Vec<Vector>,
    skin: f64,
    cells: Fixed,
    pairs: Vec<Pair>,
    /// What happens at this step, with the indices of its balls.
    agenda: Vec<(Key, usize, usize)>,
    ledger: Ledger,
}

struct Pair {
    balls: [u32; 2],
    image: [i8; 3],
    /// The sum of the radii.
    distance: f64,
}

impl Stepped {
    pub fn new(dynamics: &Dynamics, options: &EngineOptions, dt: f64) -> Stepped {
        Stepped {
            dt,
            step: 0.0,
            dynamics: dynamics.clone(),
            balls: Vec::new(),
            due: Vec::new(),
            positions: Vec::new(),
            anchors: Vec::new(),
            skin: 0.0,
            cells: Fixed::default(),
            pairs: Vec::new(),
            agenda: Vec::new(),
            ledger: Ledger::new(options),
        }
    }

    fn clock(&self) -> f64 {
        self.step * self.dt - self.ledger.origin
    }

    fn list_pairs(&mut self, now: f64) {
        let dynamics = &self.dynamics;
        self.anchors = self.balls.iter_mut().map(|filed| filed.wrap(dynamics, now)).collect();
        self.positions.clone_from(&self.anchors);
        for (index, &x) in (0..).zip(&self.anchors) {
            self.ledger.work.cell_crossings += u64::from(self.cells.file(index, x));
        }
        self.pairs.clear();
        for (a, (low, &x)) in (0..).zip(self.balls.iter().zip(&self.anchors)) {
            self.cells.around(a, |b, image| {
                if a < b {
                    self.ledger.work.pair_tests += 1;
                    let distance = low.ball.radius + self.balls[b as usize].ball.radius;
                    let reach = dynamics.fully_grown(distance) + self.skin;
                    if square(dynamics.domain.separation(x, self.anchors[b as usize], image)) < reach * reach {
                        self.pairs.push(Pair { balls: [a, b], image: image.map(|boxes| boxes as i8), distance });
                    }
                }
            });
        }
    }

    /// Moves every ball to `now`, and notes what may happen there.
    fn scan(&mut self, now: f64) {
        let mut farthest = 0.0;
        for (index, filed) in self.balls.iter().enumerate() {
            self.positions[index] = filed.flight(&self.dynamics, now).0;
            let moved = square(sub(self.positions[index], self.anchors[index]));
            farthest = if moved > farthest { moved } else { farthest };
            if self.due[index].time() <= now {
                self.agenda.push((Key::solo(now, filed.ball.id, Kind::Rescan), index, index));
            }
        }
        if 4.0 * farthest > self.skin * self.skin {
            self.list_pairs(now);
        }
        // With room for rounding: the exact test follows, and must not depend on when the list was built.
        let stretch = self.dynamics.grown(1.0 + 1e-6, now).0;
        for pair in &self.pairs {
            let ([a, b], distance) = (pair.balls.map(|index| index as usize), stretch * pair.distance);
            let r = self.dynamics.domain.separation(self.positions[a], self.positions[b], pair.image.map(f64::from));
            if square(r) < distance * distance {
                self.agenda.push((Key::collision(now, self.balls[a].ball.id, self.balls[b].ball.id), a, b));
            }
        }
        self.ledger.work.pair_tests += self.pairs.len() as u64;
    }

    fn take_step(&mut self, now: f64) {
        self.scan(now);
        let mut agenda = std::mem::take(&mut self.agenda);
        agenda.sort_unstable();
        for (key, a, b) in agenda.drain(..) {
            if a == b { self.turn(a, now) } else { self.collide(key, a, b) }
        }
        self.agenda = agenda;
    }

    /// Applies a ball's overdue walls and thermostat. In a corner there is one wall for each axis.
    fn turn(&mut self, index: usize, now: f64) {
        for _ in 0..self.dynamics.domain.dim {
            if self.due[index].time() <= now.next_up() {
                let ball = &self.balls[index].ball;
                let key = Key::solo(now, ball.id, self.due[index].kind());
                let ball = self.ledger.apply_solo(&self.dynamics, ball, key);
                self.replace(index, ball);
            }
        }
    }

    fn collide(&mut self, key: Key, a: usize, b: usize) {
        let (dynamics, now) = (&self.dynamics, key.time());
        let [low, high] = [a, b].map(|index| dynamics.restarted(&self.balls[index].ball, now));
        // A pair that overlaps and approaches touches at the next instant.
        if dynamics.contact(&low, &high, dynamics.domain.nearest_shift(sub(low.x, high.x))) <= now.next_up() {
            let [low, high] = self.ledger.collide(dynamics, &self.balls[a].ball, &self.balls[b].ball, key);
            self.replace(a, low);
            self.replace(b, high);
        }
    }

    fn replace(&mut self, index: usize, ball: Ball) {
        let filed = &mut self.balls[index];
        (0..3).for_each(|d| filed.laps[d] -= f64::from(ball.images[d].wrapping_sub(filed.ball.images[d])));
        (filed.ball, self.due[index]) = (ball, self.dynamics.solo_event(&ball));
    }
}

impl Core for Stepped {
    fn load(&mut self, state: &mut State) -> Result<(), Halt> {
        let (domain, count) = (&state.dynamics.domain, state.balls.len());
        (self.dynamics, self.ledger.origin) = (state.dynamics.clone(), state.origin);
        self.step = (libm::floor(state.time() / self.dt) - 1.0).max(1.0);
        while self.clock() < state.clock {
            self.step += 1.0;
        }
        self.skin = SKIN * Scales::spacing(domain, count).min(domain.size[0]).min(domain.size[1]);
        let cells = Fixed::compact(8 * count, domain.size, Lattice::finest(state, self.skin));
        self.cells = Fixed::new(Lattice::new(state, cells, self.skin), count);
        self.balls = state.balls.iter().map(Filed::new).collect();
        self.due = state.balls.iter().map(|ball| state.dynamics.solo_event(ball)).collect();
        self.list_pairs(state.clock);
        Ok(())
    }

    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        let mut moves = 0;
        while self.clock() < until {
            self.take_step(self.clock());
            self.step += 1.0;
            moves += 1 + self.balls.len();
            if moves >= BATCH {
                if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    return Ok(self.clock().min(until));
                }
                moves = 0;
            }
        }
        Ok(until)
    }

    fn harvest(&mut self, harvest: &mut Harvest, work: &mut Work) {
        self.ledger.harvest(harvest, work);
    }

    fn balls(&self) -> Vec<Ball> {
        self.balls.iter().map(|filed| filed.ball).collect()
    }
}
