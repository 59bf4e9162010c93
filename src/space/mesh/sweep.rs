//! The triangles that a ball in flight may touch.
//!
//! The boxes are oriented and the test uses the ball's true distance from them. Upright boxes stand proud of a sloping
//! surface by a triangle's width, so a ball that touches it would be within reach of ever more of them as the mesh
//! is refined.

use super::obb::SKEW;
use super::tree::{Below, MAX_DEPTH};
use super::{Obb, Tree, Triangle};
use crate::physics::vector::{Vector, add_scaled, by_axis, dot, square, sub, taxicab};
use crate::space::tree::larger;

/// The margin for rounding, here and in the caller's exact test, as a share of the lengths involved.
const MARGIN: f64 = 1e-9;
/// How often the ball is advanced towards a box before it is taken to touch it.
const ADVANCES: usize = 4;

/// A ball whose centre at time `t` is `position + velocity t + acceleration t² / 2`.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub position: Vector,
    pub velocity: Vector,
    pub acceleration: Vector,
    pub radius: f64,
}

impl Tree<Obb> {
    /// Visits each triangle that the ball may touch at a time in `from..=limit`, nearer boxes first.
    ///
    /// `visit` returns a time after which nothing is of interest; one before `from` ends the search.
    #[inline]
    pub fn sweep(&self, ball: &Sweep, from: f64, mut limit: f64, mut visit: impl FnMut(u32, &Triangle) -> f64) {
        let Some(root) = self.nodes.first() else { return };
        let probe = Probe::new(self, ball);
        let mut stack = [(0, 0.0); MAX_DEPTH + 1];
        stack[0].1 = probe.arrival(&root.volume, from, limit).0;
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let (node, time) = stack[height];
            if time > limit || time == f64::INFINITY {
                continue;
            }
            match self.nodes[node as usize].below() {
                Below::Triangle(triangle) => limit = limit.min(visit(triangle, self.corners(triangle))),
                Below::Children([a, b]) => {
                    let at_a = probe.arrival(&self.nodes[a as usize].volume, time, limit);
                    let at_b = probe.arrival(&self.nodes[b as usize].volume, time, limit);
                    let last_first = if at_a <= at_b { [(b, at_b.0), (a, at_a.0)] } else { [(a, at_a.0), (b, at_b.0)] };
                    stack[height..height + 2].copy_from_slice(&last_first);
                    height += 2;
                }
            }
        }
    }
}

/// A ball as seen from the tree's origin. Its radius holds the margin, which grows along the path.
struct Probe {
    ball: Sweep,
    growth: f64,
    growth_rate: f64,
}

impl Probe {
    fn new(tree: &Tree<Obb>, ball: &Sweep) -> Probe {
        let radius = ball.radius * (1.0 + SKEW) + MARGIN * (tree.magnitude + taxicab(ball.position));
        Probe {
            ball: Sweep { position: sub(ball.position, tree.origin), radius, ..*ball },
            growth: MARGIN * taxicab(ball.velocity),
            growth_rate: MARGIN * taxicab(ball.acceleration),
        }
    }

    /// A time, from `time` on, before which the ball cannot touch the box, and a squared distance to break ties.
    ///
    /// The box lies behind the plane through its nearest point, so the ball is advanced until it meets that plane.
    fn arrival(&self, volume: &Obb, mut time: f64, limit: f64) -> (f64, f64) {
        const NEVER: (f64, f64) = (f64::INFINITY, 0.0);
        let (axes, half) = (volume.axes(), volume.half());
        let turned = |x: Vector| by_axis(|d| dot(axes[d], x));
        let start = sub(turned(self.ball.position), volume.middle());
        let (velocity, acceleration) = (turned(self.ball.velocity), turned(self.ball.acceleration));
        let mut squared = 0.0;
        for _ in 0..ADVANCES {
            let centre = add_scaled(start, add_scaled(velocity, acceleration, 0.5 * time), time);
            let beyond = by_axis(|d| centre[d] + larger(-half[d], -larger(-half[d], centre[d])));
            let radius = self.ball.radius + time * (self.growth + 0.5 * time * self.growth_rate);
            squared = square(beyond);
            if squared <= radius * radius * (1.0 + SKEW) {
                break;
            }
            // The gap to the plane and the rates at which it closes, each times the distance.
            let distance = squared.sqrt();
            let gap = distance * (distance - radius);
            let growth = self.growth + time * self.growth_rate;
            let closing = distance * growth - dot(beyond, add_scaled(velocity, acceleration, time));
            let pull = distance * self.growth_rate - dot(beyond, acceleration);
            let discriminant = closing * closing + 2.0 * pull * gap;
            time += if closing > 0.0 && discriminant >= 0.0 {
                2.0 * gap / (closing + discriminant.sqrt())
            } else if pull > 0.0 {
                (discriminant.sqrt() - closing) / pull
            } else {
                return NEVER;
            };
            if time > limit {
                return NEVER;
            }
        }
        (time, squared)
    }
}
