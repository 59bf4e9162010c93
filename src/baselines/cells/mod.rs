//! The sectoring of Paulo and Malone and its variants, as one serial, exact engine with a choice of search.
//!
//! Every ball is filed in a cell, and leaving it is an event. After any event a ball is compared with all the balls of
//! its own and the adjacent cells. These are studies: the default search is in `sector`.

mod adaptive;
mod bins;
mod fixed;
mod lattice;
mod queue;
mod shells;

pub use adaptive::Thresholds;
pub(super) use fixed::Fixed;
pub(super) use lattice::Lattice;

use super::ledger::Ledger;
use crate::balls::{Core, EngineKind, EngineOptions, Halt, Harvest, Split, Work};
use crate::physics::vector::{add_scaled, sub};
use crate::physics::{Ball, Dynamics, Key, Kind, Shift, Vector, after};
use crate::state::{Scales, State};
use queue::Queue;
use std::time::Instant;

/// The most cells in a fixed grid. Each takes 4 bytes.
pub const MAX_CELLS: usize = 1 << 28;

/// Events between two readings of the wall clock.
const BATCH: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Geometry {
    /// One cell means all pairs.
    Fixed(Split),
    Adaptive(Thresholds),
    Shells,
}

/// Cells of some shape. Balls are known by their indices, and positions are inside the box.
///
/// Two balls that each stay in their cell can touch only if `around` gives one for the other.
pub(super) trait Search: Default + Send {
    /// Puts the ball in the cell that holds `x`. True if it was in another.
    fn file(&mut self, ball: u32, x: Vector) -> bool;

    /// A time for which the ball, just filed at `x`, is sure to stay in its cell.
    fn stay(&self, ball: u32, x: Vector, v: Vector, acceleration: Vector) -> f64;

    /// Visits each ball of the same and the adjacent cells, with the periodic image that is adjacent.
    fn around(&self, ball: u32, visit: impl FnMut(u32, Shift));

    /// May cut up the ball's cell. Returns the balls whose cells have shrunk.
    fn refine(&mut self, _ball: u32, _position: impl Fn(u32) -> Vector) -> Vec<u32> {
        Vec::new()
    }
}

/// The engine for `geometry`. What was asked for and cannot be had is told in `notes`.
pub(super) fn core(
    geometry: Geometry,
    state: &State,
    options: &EngineOptions,
    notes: &mut Vec<String>,
) -> Box<dyn Core> {
    if options.kind == EngineKind::Warp {
        notes.push("--cells is a study on one thread, so the engine is serial. The default search is faster".into());
    }
    match geometry {
        Geometry::Fixed(split) => {
            let cells = fixed::shape(split, state, notes);
            Celled::boxed(state, options, move |state| Fixed::new(Lattice::new(state, cells, 0.0), state.balls.len()))
        }
        Geometry::Adaptive(limits) => Celled::boxed(state, options, move |state| adaptive::Tree::new(state, limits)),
        Geometry::Shells => Celled::boxed(state, options, shells::Shells::new),
    }
}

/// A segment, and how many boxes its flight had left the box by when it was last filed.
#[derive(Clone, Copy)]
pub(super) struct Filed {
    pub ball: Ball,
    pub laps: Shift,
}

impl Filed {
    pub fn new(ball: &Ball) -> Filed {
        Filed { ball: *ball, laps: [0.0; 3] }
    }

    /// Counts the laps afresh, and gives the position in the box.
    pub fn wrap(&mut self, dynamics: &Dynamics, now: f64) -> Vector {
        let (mut x, mut laps) = (dynamics.flight(&self.ball, now).0, [0; 3]);
        dynamics.domain.wrap(&mut x, &mut laps);
        self.laps = laps.map(f64::from);
        x
    }

    /// Position and velocity. The position runs on smoothly from where the ball was filed.
    #[inline(always)]
    pub fn flight(&self, dynamics: &Dynamics, now: f64) -> (Vector, Vector) {
        let (x, v) = dynamics.flight(&self.ball, now);
        (dynamics.domain.separation(x, [0.0; 3], self.laps), v)
    }
}

/// The other ball of a predicted collision, and its count of events then: if that has changed, the prediction is stale.
#[derive(Clone, Copy, Default)]
struct Partner {
    index: u32,
    events: u32,
}

struct Celled<S> {
    build: Box<dyn Fn(&State) -> S + Send>,
    search: S,
    dynamics: Dynamics,
    balls: Vec<Filed>,
    queue: Queue,
    partners: Vec<Partner>,
    ledger: Ledger,
}

impl<S: Search + 'static> Celled<S> {
    fn boxed(state: &State, options: &EngineOptions, build: impl Fn(&State) -> S + Send + 'static) -> Box<dyn Core> {
        Box::new(Celled {
            build: Box::new(build),
            search: S::default(),
            dynamics: state.dynamics.clone(),
            balls: Vec::new(),
            queue: Queue::new(0),
            partners: Vec::new(),
            ledger: Ledger::new(options),
        })
    }

    fn file(&mut self, index: u32, now: f64) {
        let x = self.balls[index as usize].wrap(&self.dynamics, now);
        self.ledger.work.cell_crossings += u64::from(self.search.file(index, x));
    }

    /// Schedules the first event of a ball that has just been filed.
    fn predict(&mut self, index: u32, now: f64) {
        let (dynamics, balls) = (&self.dynamics, &self.balls);
        for other in self.search.refine(index, |other| balls[other as usize].flight(dynamics, now).0) {
            let rescan = Key::solo(now, balls[other as usize].ball.id, Kind::Rescan);
            self.queue.set(other, rescan.min(self.queue.key(other)));
        }
        let a = balls[index as usize];
        let (x, v) = a.flight(dynamics, now);
        let leaves = after(now, self.search.stay(index, x, v, dynamics.acceleration()));
        let mut first = dynamics.solo_event(&a.ball).min(Key::solo(leaves, a.ball.id, Kind::Rescan));
        let (mut partner, mut tests) = (Partner::default(), 0);
        self.search.around(index, |other, image| {
            if other == index {
                return;
            }
            let b = &balls[other as usize];
            let time = dynamics.contact(&a.ball, &b.ball, add_scaled(sub(a.laps, b.laps), image, 1.0));
            tests += 1;
            if time <= first.time() && Key::collision(time, a.ball.id, b.ball.id) < first {
                first = Key::collision(time, a.ball.id, b.ball.id);
                partner = Partner { index: other, events: b.ball.events };
            }
        });
        self.ledger.work.pair_tests += tests;
        self.partners[index as usize] = partner;
        self.queue.set(index, dynamics.or_obstacle_hit(&a.ball, now, first));
    }

    fn execute(&mut self, index: u32, key: Key) -> Result<(), Halt> {
        let (partner, now) = (self.partners[index as usize], key.time());
        let pair = [index.min(partner.index), index.max(partner.index)];
        let changed: &[u32] = match key.kind() {
            Kind::Collision if self.balls[partner.index as usize].ball.events == partner.events => {
                let [low, high] = pair.map(|index| &self.balls[index as usize].ball);
                let balls = self.ledger.collide(&self.dynamics, low, high, key);
                pair.iter().zip(balls).for_each(|(&index, ball)| self.balls[index as usize].ball = ball);
                &pair
            }
            Kind::Wall(_) | Kind::Thermostat | Kind::Obstacle(_) => {
                let ball = &mut self.balls[index as usize].ball;
                *ball = self.ledger.apply_solo(&self.dynamics, ball, key);
                &[index]
            }
            _ => &[index],
        };
        changed.iter().for_each(|&index| self.file(index, now));
        changed.iter().for_each(|&index| self.predict(index, now));
        let wedged = changed.iter().any(|&index| self.balls[index as usize].ball.is_wedged());
        if wedged { Err(Halt::Wedged(now)) } else { Ok(()) }
    }
}

impl<S: Search + 'static> Core for Celled<S> {
    fn load(&mut self, state: &mut State) -> Result<(), Halt> {
        let count = state.balls.len();
        (self.dynamics, self.ledger.origin) = (state.dynamics.clone(), state.origin);
        (self.search, self.queue) = ((self.build)(state), Queue::new(count));
        self.balls = state.balls.iter().map(Filed::new).collect();
        self.partners = vec![Partner::default(); count];
        // Where nothing can ever happen, not even crossings are followed.
        if Scales::of(state).free_time.is_finite() {
            (0..count as u32).for_each(|index| self.file(index, state.clock));
            (0..count as u32).for_each(|index| self.predict(index, state.clock));
        }
        Ok(())
    }

    fn advance(&mut self, mut until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        let mut events = 0_u32;
        while let Some((index, key)) = self.queue.first().filter(|(_, key)| key.time() < until) {
            self.execute(index, key)?;
            events = events.wrapping_add(1);
            if events.is_multiple_of(BATCH) && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                until = until.min(key.time().next_up());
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
