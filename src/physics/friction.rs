//! Spin and friction: the impulse along the surfaces of an impact, after Walton's "Numerical simulation of inelastic,
//! frictional particle-particle interactions".

use super::vector::{add, add_scaled, cross, dot, scale, square, sub};
use super::{Ball, Dynamics, Effect, Extra, Random, Stream, Vector};
use serde::{Deserialize, Serialize};

/// Two surfaces grip, unless that would take more than Coulomb's share of the normal impulse. Then they slide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roughness {
    /// The share of their slip that gripping surfaces return, reversed: from -1, which is smooth, to 1.
    pub restitution: f64,
    /// Coulomb's coefficient, which may be infinity.
    pub friction: f64,
}

impl Roughness {
    /// On a body whose surface slips at this velocity. `mass` is what the point of contact seems to have.
    fn impulse(self, slip: Vector, normal: Vector, mass: f64, pressed: f64) -> Vector {
        let slip = add_scaled(slip, normal, -dot(slip, normal));
        let (grip, speed) = ((1.0 + self.restitution) * mass, square(slip).sqrt());
        let slides = self.friction * pressed < grip * speed;
        scale(slip, if slides { -self.friction * pressed / speed } else { -grip })
    }

    /// Whether it keeps the energy.
    pub fn is_perfect(self) -> bool {
        self.restitution == 1.0 && self.friction == f64::INFINITY
    }
}

impl Dynamics {
    pub fn has_spin(&self) -> bool {
        self.roughness.is_some() || self.wall_roughness.is_some()
    }

    /// The moment of inertia of a solid sphere or disk, over its mass times its radius squared.
    fn inertia_share(&self) -> f64 {
        if self.domain.dim == 2 { 0.5 } else { 0.4 }
    }

    pub fn inertia(&self, ball: &Ball) -> f64 {
        self.inertia_share() * ball.mass * ball.radius * ball.radius
    }

    /// The axes that a ball can turn about.
    pub fn spin_axes(&self) -> usize {
        if self.domain.dim == 2 { 1 } else { 3 }
    }

    /// A spin from Maxwell's distribution, for the ball's present segment.
    pub fn thermal_spin(&self, ball: &Ball, temperature: f64) -> Vector {
        let variance = if ball.radius > 0.0 { temperature / self.inertia(ball) } else { 0.0 };
        let mut spin = Random::new(self.seed, Stream::Spin, ball.id, ball.events).maxwell(self.spin_axes(), variance);
        spin.rotate_right(3 - self.spin_axes());
        spin
    }

    /// Gives a ball an impulse at `lever` times its radius from its centre, against `normal`.
    fn twist(&self, ball: &mut Ball, spin: &mut Vector, (normal, lever): (Vector, f64), impulse: Vector) {
        ball.v = add_scaled(ball.v, impulse, 1.0 / ball.mass);
        if ball.radius > 0.0 {
            *spin = add_scaled(*spin, cross(normal, impulse), -lever * ball.radius / self.inertia(ball));
        }
    }

    /// Adds friction to a collision that has just had its normal impulse. Both balls are rubbed at one point, so that
    /// their angular momentum is kept.
    pub(super) fn rub_pair(&self, [a, b]: [&mut Ball; 2], [own, other]: &mut [Extra; 2], effect: Effect) -> Effect {
        let (Some(roughness), Effect::Collision { separation, impulse }) = (self.roughness, effect) else {
            return effect;
        };
        let (distance, pressed) = (square(separation).sqrt(), square(impulse).sqrt());
        if pressed == 0.0 {
            return effect;
        }
        let (normal, lever) = (scale(separation, 1.0 / distance), distance / (a.radius + b.radius));
        let turning = add_scaled(scale(own.spin, lever * a.radius), other.spin, lever * b.radius);
        let yielding = |ball: &Ball| {
            (1.0 + if ball.radius > 0.0 { lever * lever / self.inertia_share() } else { 0.0 }) / ball.mass
        };
        let slip = sub(sub(a.v, b.v), cross(turning, normal));
        let drag = roughness.impulse(slip, normal, 1.0 / (yielding(a) + yielding(b)), pressed);
        self.twist(a, &mut own.spin, (normal, lever), drag);
        self.twist(b, &mut other.spin, (scale(normal, -1.0), lever), scale(drag, -1.0));
        Effect::Collision { separation, impulse: add(impulse, drag) }
    }

    /// The same for an event of one ball. A heat bath draws the spin afresh, as it did the velocity.
    pub(super) fn rub_solo(&self, ball: &mut Ball, spin: &mut Vector, mut effect: Effect) -> Effect {
        let (bath, pressed) = match effect {
            Effect::Wall { wall, impulse, .. } => {
                let mut pressed = [0.0; 3];
                pressed[wall.axis()] = -wall.outward() * impulse;
                (self.wall_temperature[wall.index()], pressed)
            }
            Effect::Obstacle { impulse, .. } => (None, scale(impulse, -1.0)),
            _ => (self.andersen.map(|bath| bath.temperature), [0.0; 3]),
        };
        let size = square(pressed).sqrt();
        if let Some(temperature) = bath {
            let before = std::mem::replace(spin, self.thermal_spin(ball, temperature));
            if let Effect::Wall { heat, .. } = &mut effect {
                *heat += 0.5 * self.inertia(ball) * (square(*spin) - square(before));
            }
        } else if let Some(roughness) = self.wall_roughness.filter(|_| size > 0.0) {
            let normal = scale(pressed, 1.0 / size);
            let surface =
                if let Effect::Wall { wall, .. } = effect { self.wall_velocity(wall, ball.t0) } else { [0.0; 3] };
            let slip = sub(sub(ball.v, surface), cross(scale(*spin, ball.radius), normal));
            let mass = ball.mass / (1.0 + if ball.radius > 0.0 { 1.0 / self.inertia_share() } else { 0.0 });
            let drag = roughness.impulse(slip, normal, mass, size);
            self.twist(ball, spin, (normal, 1.0), drag);
            match &mut effect {
                Effect::Wall { work, .. } => *work += dot(surface, drag),
                Effect::Obstacle { impulse, .. } => *impulse = sub(*impulse, drag),
                _ => {}
            }
        }
        effect
    }
}
