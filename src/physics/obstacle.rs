//! Hits on fixed triangles and fixed balls: a physical event of one ball.
//!
//! A hit is the least `(time, part, periodic image)` over all of them, and so a function of the segment alone. Engines
//! look for it only as far as they have predicted, through a tree; neither can change what is found.

use super::dynamics::record_impact;
use super::triangle::{Path, Triangle};
use super::vector::{Vector, add_scaled, by_axis, dot, scale, square, taxicab};
use super::{Ball, Domain, Dynamics, Effect, FixedBall, Key, Kind, after};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A ball leaves at no less than this share of its speed, or the rounding of the next triangle's normal could stop it
/// again at once. The energy that this adds is below rounding.
const PARTING: f64 = 1.0 / (1u64 << 30) as f64;

/// The obstacles of a run, numbered in the scenario's order. Any fixed balls are one more, the last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacles {
    #[serde(with = "shared")]
    pub surfaces: Arc<Surfaces>,
    pub restitution: Vec<f64>,
    /// Without one, every part is tried.
    #[serde(skip)]
    pub search: Option<Arc<dyn Search>>,
}

/// Triangles in their places. Both sides of each are solid. Among disks they stand upright on the plane z = 0, so that
/// their first edges are the outline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Surfaces {
    pub triangles: Vec<Triangle>,
    /// In id order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub balls: Vec<FixedBall>,
    /// Where each obstacle's triangles end.
    pub ends: Vec<u32>,
    /// Whether the balls are inside each.
    pub inside: Vec<bool>,
    /// The lowest and the highest coordinates.
    pub bounds: [Vector; 2],
    /// Of each obstacle, what faces the free part of the box.
    pub areas: Vec<f64>,
    /// The part of the box that is not solid.
    pub free_volume: f64,
}

/// Finds the triangles and the fixed balls near a path.
pub trait Search: std::fmt::Debug + Send + Sync {
    /// Visits every triangle that the path, which does not grow, may touch from the time `from` until the earliest of
    /// `limit` and what `visit` has returned.
    fn along(&self, path: &Path, from: f64, limit: f64, visit: &mut dyn FnMut(u32, &Triangle) -> f64);

    /// The same for fixed balls, by their indices.
    fn balls_along(&self, path: &Path, from: f64, limit: f64, visit: &mut dyn FnMut(u32) -> f64);
}

impl Search for Surfaces {
    fn along(&self, _: &Path, _: f64, _: f64, visit: &mut dyn FnMut(u32, &Triangle) -> f64) {
        for (index, triangle) in (0..).zip(&self.triangles) {
            visit(index, triangle);
        }
    }

    fn balls_along(&self, _: &Path, _: f64, _: f64, visit: &mut dyn FnMut(u32) -> f64) {
        for index in 0..self.balls.len() as u32 {
            visit(index);
        }
    }
}

impl Obstacles {
    /// Any meshes, and then some fixed balls, which are elastic and not yet counted in the areas or the volume.
    pub fn with_fixed(meshes: Option<Obstacles>, domain: &Domain, balls: Vec<FixedBall>) -> Obstacles {
        let bounds = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
        let none = (Surfaces { bounds, free_volume: domain.volume(), ..Surfaces::default() }, Vec::new());
        let (mut surfaces, mut restitution) =
            meshes.map_or(none, |meshes| (Arc::unwrap_or_clone(meshes.surfaces), meshes.restitution));
        for ball in &balls {
            let [low, high] = surfaces.bounds;
            surfaces.bounds =
                [by_axis(|d| low[d].min(ball.x[d] - ball.radius)), by_axis(|d| high[d].max(ball.x[d] + ball.radius))];
        }
        surfaces.ends.push(surfaces.triangles.len() as u32);
        surfaces.inside.push(false);
        surfaces.areas.push(0.0);
        restitution.push(1.0);
        Obstacles { surfaces: Arc::new(Surfaces { balls, ..surfaces }), restitution, search: None }
    }
}

impl Surfaces {
    /// The triangles of each obstacle.
    pub fn each(&self) -> impl Iterator<Item = &[Triangle]> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.triangles[start as usize..end as usize])
    }

    /// Whether the parts agree, as they might not in a file.
    pub fn is_sound(&self, obstacles: usize) -> bool {
        let numbers = self.triangles.as_flattened().iter().chain(&self.bounds).flatten();
        [self.ends.len(), self.inside.len(), self.areas.len()] == [obstacles; 3]
            && obstacles <= super::MAX_OBSTACLES + usize::from(!self.balls.is_empty())
            && self.balls.iter().all(|ball| ball.radius >= 0.0 && (taxicab(ball.x) + ball.radius).is_finite())
            && self.ends.last().is_some_and(|&end| end as usize == self.triangles.len())
            && self.ends.is_sorted()
            && numbers.chain([&self.free_volume]).all(|x| x.is_finite())
    }
}

impl Domain {
    /// Visits the shift, in lengths, of each periodic image of the box `bounds` that meets the box `reach`.
    #[inline]
    pub fn each_image(&self, bounds: &[Vector; 2], reach: &[Vector; 2], mut visit: impl FnMut(Vector)) {
        let floor = |x: f64| x as i64 - i64::from(((x as i64) as f64) > x);
        let [xs, ys, zs] = by_axis(|d| {
            let (least, most) = (reach[0][d] - bounds[1][d], reach[1][d] - bounds[0][d]);
            if self.periodic[d] {
                -floor(-least / self.size[d])..floor(most / self.size[d]) + 1
            } else {
                0..i64::from(least <= 0.0 && most >= 0.0)
            }
        });
        for x in xs {
            for y in ys.clone() {
                for z in zs.clone() {
                    visit(by_axis(|d| [x, y, z][d] as f64 * self.size[d]));
                }
            }
        }
    }
}

struct Hit {
    time: f64,
    /// The fixed balls are numbered after the triangles.
    part: u32,
    normal: Vector,
}

impl Dynamics {
    /// The volume that the obstacles leave of the box.
    pub fn free_volume(&self) -> f64 {
        self.obstacles.as_ref().map_or(self.domain.volume(), |obstacles| obstacles.surfaces.free_volume)
    }

    /// The earlier of `first` and the segment's obstacle hit, which is known not to be before `now`.
    ///
    /// Unless the ball is at rest `first` must be at a finite time, since periodic images have no end.
    #[inline(never)]
    pub fn or_obstacle_hit(&self, ball: &Ball, now: f64, first: Key) -> Key {
        let Some(obstacles) = &self.obstacles else { return first };
        let until = self.growth.map_or(first.time(), |growth| growth.until.min(first.time()));
        self.first_hit(obstacles, ball, now, until).map_or(first, |hit| {
            let ends = &obstacles.surfaces.ends;
            let obstacle = ends.partition_point(|&end| end <= hit.part).min(ends.len() - 1);
            first.earlier(Key::solo(hit.time, ball.id, Kind::Obstacle(obstacle as u8)))
        })
    }

    fn first_hit(&self, obstacles: &Obstacles, ball: &Ball, from: f64, until: f64) -> Option<Hit> {
        if !(from <= until && until.is_finite()) {
            return None;
        }
        // Every wait that rounds to a time is within this of it.
        let slack = 4.0 * f64::EPSILON * until;
        let (start, mut limit) = ((from - ball.t0 - slack).max(0.0), until - ball.t0 + slack);
        let ((radius, growth), widest) = (self.grown(ball.radius, ball.t0), self.grown(ball.radius, until).0);
        let (acceleration, reach) = (self.acceleration(), self.reach(ball, 1.001 * widest, start, limit));
        let search = obstacles.search.as_deref().unwrap_or(&*obstacles.surfaces);
        let (Surfaces { triangles, balls, .. }, mut best) = (&*obstacles.surfaces, None::<Hit>);
        // Returns the limit that is left.
        let mut offer = |part: u32, touch: Option<(f64, Vector)>, limit: f64| {
            let Some((wait, normal)) = touch else { return limit };
            let time = after(ball.t0, wait);
            let leads = best.as_ref().is_none_or(|best| (time, part) < (best.time, best.part));
            if !(leads && (from..=until).contains(&time)) {
                return limit;
            }
            best = Some(Hit { time, part, normal });
            time - ball.t0 + slack
        };
        self.domain.each_image(&obstacles.surfaces.bounds, &reach, |shift| {
            let path = Path { x: add_scaled(ball.x, shift, -1.0), v: ball.v, acceleration, radius, growth };
            let swept = Path { radius: widest, growth: 0.0, ..path };
            search.along(&swept, start, limit, &mut |triangle, corners| {
                limit = offer(triangle, path.touch(corners, limit), limit);
                limit
            });
            if !balls.is_empty() {
                search.balls_along(&swept, start, limit, &mut |index| {
                    limit = offer(triangles.len() as u32 + index, balls[index as usize].touch(&path, limit), limit);
                    limit
                });
            }
        });
        best
    }

    /// A box round all that a ball of this radius sweeps between two waits.
    fn reach(&self, ball: &Ball, radius: f64, start: f64, end: f64) -> [Vector; 2] {
        let acceleration = self.acceleration();
        let [a, b] = [start, end].map(|wait| add_scaled(ball.x, add_scaled(ball.v, acceleration, 0.5 * wait), wait));
        // A parabola strays from its chord by this much.
        let room = by_axis(|d| radius + 0.125 * acceleration[d].abs() * (end - start) * (end - start));
        [by_axis(|d| a[d].min(b[d]) - room[d]), by_axis(|d| a[d].max(b[d]) + room[d])]
    }

    /// Turns `ball`, which is `before` restarted at its hit. A key has no room for the part, so that is found again.
    #[inline(never)]
    pub(super) fn rebound(&self, before: &Ball, ball: &mut Ball, obstacle: u8) -> Effect {
        let found = self.obstacles.as_ref().and_then(|all| Some((all, self.first_hit(all, before, ball.t0, ball.t0)?)));
        let Some((obstacles, Hit { mut normal, part, .. })) = found else {
            unreachable!("a hit is a function of the segment")
        };
        normal[self.domain.dim..].fill(0.0);
        let (incoming, growth) = (-dot(ball.v, normal), self.grown(ball.radius, ball.t0).1);
        let own = obstacles.restitution[usize::from(obstacle)];
        let least = self
            .parting(own, 2.0 * ball.radius, ball.t0 - before.last_collision)
            .max(PARTING * (taxicab(ball.v) + growth));
        let mut rebound = ((incoming + growth).abs() * self.protected(own, before.last_collision, ball.t0)).max(least);
        let pull = -dot(self.acceleration(), normal);
        if pull > 0.0 {
            // A resting ball hops as far off any slope as off the floor.
            rebound = rebound.max(self.least_rebound * (pull / self.gravity.abs()).sqrt());
        }
        // A normal is a rounding off unit length, always the same way on one face, which would drift the energy.
        let change = (incoming + rebound + growth) / square(normal);
        ball.v = add_scaled(ball.v, normal, change);
        record_impact(before.t0, ball, incoming.abs());
        let arm = if part as usize >= obstacles.surfaces.triangles.len() { ball.radius } else { 0.0 };
        let impulse = scale(normal, -ball.mass * change);
        Effect::Obstacle { obstacle, impulse, pressed: square(impulse).sqrt(), lever: scale(normal, -arm) }
    }
}

/// Stores what an `Arc` holds.
pub(super) mod shared {
    use super::{Arc, Deserialize, Serialize};

    pub fn serialize<T: Serialize, S: serde::Serializer>(held: &Arc<T>, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(held, serializer)
    }

    pub fn deserialize<'de, T: Deserialize<'de>, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Arc<T>, D::Error> {
        T::deserialize(deserializer).map(Arc::new)
    }
}
