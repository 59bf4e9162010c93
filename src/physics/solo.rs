//! Physical events of one ball: walls and the thermostat. Obstacles are in `obstacle.rs`, and the motion of
//! walls in `moving_wall.rs`.

use super::contact::after;
use super::dynamics::record_impact;
use super::vector::{scale, square, sub};
use super::{Ball, Dynamics, Effect, Key, Kind, Random, Stream, Wall};
use std::hint::select_unpredictable;

/// The time to go `gap` forward, starting at `speed` with a constant `acceleration`, or infinity. A gap that rounding has
/// made negative counts as none.
#[inline(always)]
pub fn time_to_cover(gap: f64, speed: f64, acceleration: f64) -> f64 {
    let gap = if gap > 0.0 { gap } else { 0.0 };
    if acceleration == 0.0 {
        return if speed > 0.0 { gap / speed } else { f64::INFINITY };
    }
    let discriminant = speed * speed + 2.0 * acceleration * gap;
    if speed > 0.0 && discriminant > 0.0 {
        2.0 * gap / (speed + discriminant.sqrt())
    } else if acceleration > 0.0 {
        (discriminant.sqrt() - speed) / acceleration
    } else {
        f64::INFINITY
    }
}

impl Dynamics {
    /// Whether `solo_event` can ever return an event.
    pub fn has_solo_events(&self) -> bool {
        self.domain.has_walls() || self.andersen.is_some()
    }

    /// The first wall hit or thermostat event of this segment, whatever other balls do.
    #[inline(always)]
    pub fn solo_event(&self, ball: &Ball) -> Key {
        self.or_solo_event(ball, Key::NEVER)
    }

    /// The earlier of `first` and that event. A vibrating wall is sought no further than `first`.
    #[inline(always)]
    pub fn or_solo_event(&self, ball: &Ball, mut first: Key) -> Key {
        if self.moving_walls.is_some() {
            first = self.or_hit_among_moving_walls(ball, first);
        } else {
            for axis in 0..3 {
                // In straight flight only the wall ahead can be hit.
                if self.domain.is_walled(axis) && self.acceleration()[axis] == 0.0 && self.growth.is_none() {
                    first = first.earlier(self.wall_hit(ball, axis, ball.v[axis] > 0.0));
                } else if self.domain.is_walled(axis) {
                    first = first.earlier(self.wall_hit(ball, axis, false)).earlier(self.wall_hit(ball, axis, true));
                }
            }
        }
        if let Some(andersen) = self.andersen {
            // Waiting times have no memory, so drawing afresh for each segment gives one Poisson process.
            let wait =
                Random::new(self.seed, Stream::ThermostatTime, ball.id, ball.events).exponential() / andersen.rate;
            first = first.earlier(Key::solo(after(ball.t0, wait), ball.id, Kind::Thermostat));
        }
        first
    }

    #[inline(never)]
    fn or_hit_among_moving_walls(&self, ball: &Ball, mut first: Key) -> Key {
        for wall in (0..6).map(Wall).filter(|wall| self.domain.is_walled(wall.axis())) {
            first = first.earlier(match self.motion_of(wall) {
                None => self.wall_hit(ball, wall.axis(), wall.outward() > 0.0),
                Some(motion) => {
                    Key::solo(self.moving_wall_hit(ball, wall, motion, first.time()), ball.id, Kind::Wall(wall))
                }
            });
        }
        first
    }

    #[inline(always)]
    fn wall_hit(&self, ball: &Ball, axis: usize, far: bool) -> Key {
        let (wall, (radius, growth)) = (Wall::new(axis, far), self.grown(ball.radius, ball.t0));
        let gap = select_unpredictable(far, self.domain.size[axis] - radius - ball.x[axis], ball.x[axis] - radius);
        let outward = select_unpredictable(far, 1.0, -1.0);
        let wait = time_to_cover(gap, outward * ball.v[axis] + growth, outward * self.acceleration()[axis]);
        Key::solo(after(ball.t0, wait), ball.id, Kind::Wall(wall))
    }

    /// The segment that follows `key`, which came from `solo_event` or `or_obstacle_hit`.
    pub fn apply_solo(&self, ball: &Ball, key: Key) -> (Ball, Effect) {
        let mut next = self.restarted(ball, key.time());
        let effect = match (key.kind(), self.andersen) {
            (Kind::Wall(wall), _) if let Some(motion) = self.motion_of(wall) => {
                self.reflect_moving(ball, &mut next, wall, motion)
            }
            (Kind::Wall(wall), _) => self.reflect(ball, &mut next, wall),
            (Kind::Obstacle(obstacle), _) => self.rebound(ball, &mut next, obstacle),
            (Kind::Thermostat, Some(andersen)) => {
                let mut random = Random::new(self.seed, Stream::ThermostatVelocity, ball.id, ball.events);
                let before = next.v;
                next.v = random.maxwell(self.domain.dim, andersen.temperature / ball.mass);
                Effect::Thermostat { impulse: scale(sub(next.v, before), ball.mass) }
            }
            (kind, _) => unreachable!("{kind:?} is no physical event of one ball"),
        };
        (next, effect)
    }

    #[inline(always)]
    pub(super) fn reflect(&self, before: &Ball, ball: &mut Ball, wall: Wall) -> Effect {
        let (axis, outward) = (wall.axis(), wall.outward());
        let (incoming, growth) = (outward * ball.v[axis], self.grown(ball.radius, ball.t0).1);
        let arrival = ball.v;
        let mut rebound = match self.wall_temperature[wall.index()] {
            None => (incoming + growth).abs() * self.protected(self.wall_restitution, before.last_collision, ball.t0),
            Some(temperature) => {
                let (mut random, variance) =
                    (Random::new(self.seed, Stream::Wall, ball.id, ball.events), temperature / ball.mass);
                ball.v = random.maxwell(self.domain.dim, variance);
                // Balls leave a wall in proportion to their normal speed: Rayleigh's distribution.
                (2.0 * variance * random.exponential()).sqrt()
            }
        };
        if outward * self.acceleration()[axis] > 0.0 {
            rebound = rebound.max(self.least_rebound);
        } else if self.wall_temperature[wall.index()].is_none() {
            rebound =
                rebound.max(self.parting(self.wall_restitution, 2.0 * ball.radius, ball.t0 - before.last_collision));
        }
        ball.v[axis] = -outward * (rebound + growth);
        record_impact(before.t0, ball, incoming.abs());
        let heat =
            self.wall_temperature[wall.index()].map_or(0.0, |_| 0.5 * ball.mass * (square(ball.v) - square(arrival)));
        Effect::Wall { wall, impulse: ball.mass * (incoming + rebound + growth), work: 0.0, heat }
    }
}
