//! Balls that never move. No engine holds them: together they are the last obstacle, so that a hit on one is an event of
//! one ball, and gravity need not act alike on both.

use super::triangle::Path;
use super::vector::{Vector, scale, square, sub};
use super::{Ball, BallId, Dynamics};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FixedBall {
    pub id: BallId,
    pub species: u16,
    pub x: Vector,
    pub images: [i32; 3],
    pub radius: f64,
}

impl FixedBall {
    pub fn of(&Ball { id, species, x, images, radius, .. }: &Ball) -> FixedBall {
        FixedBall { id, species, x, images, radius }
    }

    /// As files list it: at rest at the time `t0`, with infinite mass.
    pub fn listed(&self, t0: f64) -> Ball {
        let FixedBall { id, species, x, images, radius } = *self;
        Ball { t0, species, images, ..Ball::new(id, x, [0.0; 3], radius, f64::INFINITY) }
    }

    /// The distance from its surface to a point, which is negative inside it.
    pub fn distance(&self, x: Vector) -> f64 {
        square(sub(x, self.x)).sqrt() - self.radius
    }

    /// As `Path::touch`.
    pub fn touch(&self, path: &Path, limit: f64) -> Option<(f64, Vector)> {
        path.touch_convex(limit, |x| {
            let (offset, length) = (sub(x, self.x), square(sub(x, self.x)).sqrt());
            (length > 0.0).then(|| (length - self.radius, scale(offset, 1.0 / length)))
        })
    }
}

impl Ball {
    /// Only a set-up and a frame have such balls.
    pub fn is_fixed(&self) -> bool {
        self.mass == f64::INFINITY
    }
}

impl Dynamics {
    /// In id order.
    pub fn fixed_balls(&self) -> &[FixedBall] {
        self.obstacles.as_ref().map_or(&[], |obstacles| &obstacles.surfaces.balls)
    }
}
