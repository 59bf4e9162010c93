//! Walls that move as prescribed: a piston, a vibration, and a slide in the wall's own plane.
//!
//! The box never changes. A wall stands inside it, at an offset from its face that is a function of time alone, so a hit
//! is a function of the ball's segment, as for a wall at rest.

use super::vector::{Vector, add, by_axis, dot, sub, taxicab};
use super::{Ball, Domain, Dynamics, Effect, Wall, after, time_to_cover};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

/// A ball leaves a vibrating wall at no less than these shares of the wall's top speed, or the wall could catch it again
/// and again in no time. A ball that is being carried then hops about once in twice this share of a radian.
const ELASTIC_HOP: f64 = 1e-3;
const INELASTIC_HOP: f64 = 1e-2;
/// A ball that touches the wall and parts more slowly than this share of that speed is not getting away.
const GRAZE: f64 = 1e-6;
/// A ball leaves a piston faster by this share of its speed, or rounding could leave the two closing.
const PARTING: f64 = 1.0 / (1u64 << 30) as f64;
/// A gap of this share of the box is lost in rounding.
const TOUCH: f64 = 2.0 * f64::EPSILON;
/// After so many cycles a time no longer tells the phase. The clock's origin moves long before.
const MOST_CYCLES: f64 = (1u64 << 44) as f64;

/// The motion of one wall, with times from the clock's origin and lengths from its face inward. It either vibrates or is a
/// piston. The default is a wall at rest on its face.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WallMotion {
    /// The offset at which a piston stops, and from which a vibration rises.
    pub rest: f64,
    /// A piston has this speed up to and at the time `until`.
    pub speed: f64,
    pub until: f64,
    /// A vibration adds `amplitude * (1 - cos(2 pi (phase + frequency * t)))`.
    pub amplitude: f64,
    pub frequency: f64,
    pub phase: f64,
    /// The velocity of the surface within its plane.
    pub slide: Vector,
}

impl WallMotion {
    /// The offset, and the speed at which it rises.
    pub fn at(&self, time: f64) -> (f64, f64) {
        if self.amplitude == 0.0 {
            return (self.mean_offset(time), if time <= self.until { self.speed } else { 0.0 });
        }
        let (sin, cos) = libm::sincos(TAU * self.phase_at(time));
        (self.rest + self.amplitude * (1.0 - cos), self.vibration_speed() * sin)
    }

    fn phase_at(&self, time: f64) -> f64 {
        let cycles = self.phase + self.frequency * time;
        cycles - libm::floor(cycles)
    }

    /// The offset, with a vibration at the middle of its stroke.
    pub fn mean_offset(&self, time: f64) -> f64 {
        self.rest + self.amplitude - self.speed * (self.until - time).max(0.0)
    }

    /// The largest offset from `time` on.
    pub fn deepest(&self, time: f64) -> f64 {
        self.mean_offset(time).max(self.rest) + self.amplitude
    }

    /// The top speed of the vibration.
    pub fn vibration_speed(&self) -> f64 {
        TAU * self.frequency * self.amplitude
    }

    /// A bound on the speed of the surface.
    pub fn top_speed(&self) -> f64 {
        self.speed.abs() + self.vibration_speed() + taxicab(self.slide)
    }

    /// Counts its times from `time`.
    pub fn rebase(&mut self, time: f64) {
        self.phase = self.phase_at(time);
        (self.speed, self.until) = if time < self.until { (self.speed, self.until - time) } else { (0.0, 0.0) };
    }

    /// Whether its numbers are possible, as they might not be in a file.
    pub fn is_sound(&self) -> bool {
        [self.rest, self.until, self.amplitude, self.frequency, self.phase].iter().all(|&x| x.is_finite() && x >= 0.0)
            && self.top_speed().is_finite()
            && (self.amplitude > 0.0) == (self.frequency > 0.0)
    }
}

impl Dynamics {
    /// Each wall that is not at rest on its face.
    pub fn wall_motions(&self) -> impl Iterator<Item = (Wall, &WallMotion)> {
        (0..6).filter_map(|index| Some((Wall(index), self.motion_of(Wall(index))?)))
    }

    #[inline(always)]
    pub fn motion_of(&self, wall: Wall) -> Option<&WallMotion> {
        self.moving_walls.as_ref()?[wall.index()].as_ref()
    }

    /// The velocity of a wall's surface at an impact at `time`.
    pub fn wall_velocity(&self, wall: Wall, time: f64) -> Vector {
        let Some(motion) = self.motion_of(wall) else { return [0.0; 3] };
        by_axis(|d| if d == wall.axis() { -wall.outward() * motion.at(time).1 } else { motion.slide[d] })
    }

    /// How far a wall is from its face at `time`.
    pub fn wall_offset(&self, wall: Wall, time: f64) -> f64 {
        self.motion_of(wall).map_or(0.0, |motion| motion.at(time).0)
    }

    /// Whether a ball is on the inner side of every moving wall at `time`.
    pub fn clears_moving_walls(&self, x: Vector, radius: f64, time: f64) -> bool {
        self.wall_motions().all(|(wall, motion)| self.domain.height_above(wall, x) - radius >= motion.at(time).0)
    }

    /// The box that is left with each moving wall at the offset given for it.
    pub fn between_walls(&self, offset: impl Fn(&WallMotion) -> f64) -> Domain {
        let mut room = self.domain;
        self.wall_motions().for_each(|(wall, motion)| room.size[wall.axis()] -= offset(motion));
        room
    }

    /// What the obstacles and the walls leave at `time`. A vibrating wall counts at the middle of its stroke.
    pub fn free_volume_at(&self, time: f64) -> f64 {
        self.free_volume() - (self.domain.volume() - self.between_walls(|motion| motion.mean_offset(time)).volume())
    }

    /// The time at which the segment meets the wall, or infinity. `limit` only ends the search early.
    pub(super) fn moving_wall_hit(&self, ball: &Ball, wall: Wall, motion: &WallMotion, limit: f64) -> f64 {
        let (axis, outward) = (wall.axis(), wall.outward());
        let pull = outward * self.acceleration()[axis];
        // From the ball's surface to the wall's face, and the speed at which that closes.
        let approach = |time: f64| {
            let ((x, v), (radius, growth)) = (self.flight(ball, time), self.grown(ball.radius, time));
            (self.domain.height_above(wall, x) - radius, outward * v[axis] + growth)
        };
        if motion.amplitude > 0.0 {
            let time = motion.first_touch(approach, pull, [ball.t0, limit], TOUCH * self.domain.size[axis]);
            return time.max(after(ball.t0, 0.0));
        }
        let hit_from = |start: f64, speed: f64| {
            let (height, closing) = approach(start);
            after(start, time_to_cover(height - motion.mean_offset(start), closing + speed, pull))
        };
        let under_way = (ball.t0 < motion.until).then(|| hit_from(ball.t0, motion.speed));
        under_way.filter(|&time| time <= motion.until).unwrap_or_else(|| hit_from(ball.t0.max(motion.until), 0.0))
    }

    /// Turns `ball`, which is `before` restarted at its hit, as a wall at rest would in the frame of the surface.
    #[inline(never)]
    pub(super) fn reflect_moving(&self, before: &Ball, ball: &mut Ball, wall: Wall, motion: &WallMotion) -> Effect {
        let (axis, outward, incoming) = (wall.axis(), wall.outward(), ball.v);
        let surface = self.wall_velocity(wall, ball.t0);
        ball.v = sub(incoming, surface);
        let Effect::Wall { heat, .. } = self.reflect(before, ball, wall) else { unreachable!("a wall was hit") };
        let hop = if self.wall_restitution < 1.0 { INELASTIC_HOP } else { ELASTIC_HOP };
        let least = hop * motion.vibration_speed() + PARTING * surface[axis].abs() + self.grown(ball.radius, ball.t0).1;
        ball.v[axis] = -outward * (-outward * ball.v[axis]).max(least);
        ball.v = add(ball.v, surface);
        let change = sub(ball.v, incoming);
        Effect::Wall {
            wall,
            impulse: -outward * ball.mass * change[axis],
            work: ball.mass * dot(surface, change),
            heat,
        }
    }
}

impl WallMotion {
    /// The first root of a parabola less a sine. Each step is one that the ball could take if the wall came at it with its
    /// greatest acceleration, so no root is stepped over, and near one the steps converge from below as Newton's do.
    fn first_touch(
        &self,
        approach: impl Fn(f64) -> (f64, f64),
        pull: f64,
        [start, limit]: [f64; 2],
        touch: f64,
    ) -> f64 {
        let (crest, top_speed) = (self.rest + 2.0 * self.amplitude, self.vibration_speed());
        let (most_pull, limit) = (pull + TAU * self.frequency * top_speed, limit.min(MOST_CYCLES / self.frequency));
        let mut time = start;
        while time <= limit {
            let (height, closing) = approach(time);
            let wait = if height > crest + touch {
                time_to_cover(height - crest, closing, pull)
            } else {
                let (offset, speed) = self.at(time);
                if height - offset <= touch && closing + speed >= -GRAZE * top_speed {
                    return time;
                }
                time_to_cover(height - offset, closing + speed, most_pull)
            };
            time = after(time, wait);
        }
        f64::INFINITY
    }
}

impl Domain {
    /// The distance of a point from a wall's face, inward.
    #[inline(always)]
    pub fn height_above(&self, wall: Wall, x: Vector) -> f64 {
        if wall.outward() > 0.0 { self.size[wall.axis()] - x[wall.axis()] } else { x[wall.axis()] }
    }
}
