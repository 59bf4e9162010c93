//! The balls at a stop.

use super::{Balls, Extras, Scales};
use crate::physics::vector::square;
use crate::physics::{Ball, Dynamics, mix};
use crate::ranks::World;
use rayon::prelude::*;

/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 14;

/// All that a trajectory's future depends on. Every event strictly before `clock` has happened, and none from it on.
///
/// Across ranks each holds some of the balls, and whatever is said of all of them is collective.
#[derive(Clone, Debug)]
pub struct State {
    pub dynamics: Dynamics,
    /// The time since the start of the run at which the clock read 0.
    pub origin: f64,
    /// The present, from the origin.
    pub clock: f64,
    /// When the clock reaches this the origin moves up to it, so that late times keep their precision. A power of two
    /// fixed by the first state and again whenever it is reached, or infinity.
    pub period: f64,
    /// In id order. These are segments: `present` says where a ball is now.
    pub balls: Vec<Ball>,
    pub extras: Extras,
    /// The ranks that hold the other balls.
    pub world: World,
}

impl State {
    #[cfg(test)]
    pub fn new(dynamics: Dynamics, balls: Vec<Ball>) -> State {
        State::shared(World::ALONE, dynamics, balls)
    }

    /// The start of a run, from this rank's share of the balls. They must have distinct ids, segments from time 0 and no
    /// overlaps.
    pub fn shared(world: World, dynamics: Dynamics, mut balls: Vec<Ball>) -> State {
        if !balls.is_sorted_by_key(|ball| ball.id) {
            balls.par_sort_unstable_by_key(|ball| ball.id);
        }
        balls.iter_mut().for_each(|ball| dynamics.domain.wrap(&mut ball.x, &mut ball.images));
        let extras = Extras::default();
        let mut state = State { dynamics, origin: 0.0, clock: 0.0, period: f64::INFINITY, balls, extras, world };
        state.period = Scales::of(&state).period();
        state
    }

    /// The time since the start of the run.
    pub fn time(&self) -> f64 {
        self.origin + self.clock
    }

    /// A ball as it is now: position wrapped and images counted, velocity and radius brought up to date.
    #[inline]
    pub fn present(&self, ball: &Ball) -> Ball {
        Ball { radius: self.dynamics.grown(ball.radius, self.clock).0, ..self.dynamics.restarted(ball, self.clock) }
    }

    /// Moves the origin to the present, so that every segment starts at 0 and can be edited as plain values.
    ///
    /// This rounds, and so changes the trajectory: do it only at a time that the scenario or committed state fixes.
    pub fn rebase(&mut self) {
        let mut balls = std::mem::take(&mut self.balls);
        let rebase = |ball: &mut Ball| {
            *ball = Ball { t0: 0.0, last_collision: ball.last_collision - self.clock, ..self.present(ball) }
        };
        if balls.len() < GRAIN {
            balls.iter_mut().for_each(rebase);
        } else {
            balls.par_iter_mut().for_each(rebase);
        }
        if let Some(growth) = &mut self.dynamics.growth {
            growth.rate /= 1.0 + growth.rate * self.clock;
            growth.until -= self.clock;
        }
        for motion in self.dynamics.moving_walls.iter_mut().flat_map(|walls| walls.iter_mut().flatten()) {
            motion.rebase(self.clock);
        }
        (self.balls, self.origin, self.clock) = (balls, self.time(), 0.0);
    }

    /// The same with other balls.
    pub fn with_balls(&self, balls: Vec<Ball>) -> State {
        State { balls, dynamics: self.dynamics.clone(), extras: self.extras.clone(), ..*self }
    }

    /// A wrapping sum of one hash per ball, so that parts can be added up in any order.
    pub fn digest(&self) -> u64 {
        let hash = |ball: &Ball| {
            let words = [ball.t0].into_iter().chain(ball.x).chain(ball.v).map(f64::to_bits);
            words.fold(mix(0, u64::from(ball.id)), mix)
        };
        let segments = self.balls.par_iter().with_min_len(GRAIN).map(hash).reduce(|| 0, u64::wrapping_add);
        self.world.sum(segments.wrapping_add(self.spin_digest()))
    }

    pub fn kinetic_energy(&self) -> f64 {
        self.sum(|ball| 0.5 * ball.mass * square(self.dynamics.flight(ball, self.clock).1))
    }

    /// In gravity's field, from the floor.
    pub fn potential_energy(&self) -> f64 {
        let (gravity, up) = (self.dynamics.gravity, self.dynamics.domain.dim - 1);
        if gravity == 0.0 {
            return 0.0;
        }
        self.sum(|ball| ball.mass * gravity * self.dynamics.flight(ball, self.clock).0[up])
    }

    /// Of the volume that the obstacles and moving walls leave.
    pub fn packing_fraction(&self) -> f64 {
        let domain = &self.dynamics.domain;
        self.sum(|ball| domain.ball_volume(self.dynamics.grown(ball.radius, self.clock).0))
            / self.dynamics.free_volume_at(self.clock)
    }
}
