//! When a ball touches a triangle.
//!
//! Under gravity the time to an edge or a corner is the first root of a quartic. It is found without writing the quartic
//! down. A triangle is convex, so it lies behind the plane through its point nearest the ball, and the ball can safely be
//! moved on until it meets that plane. For a face one such step is the answer; for an edge or a corner the steps converge
//! from below as Newton's do. No step passes through the triangle, so there is no seam between its face, edges and corners
//! for rounding to open.

use super::time_to_cover;
use super::vector::{Vector, add_scaled, by_axis, cross, dot, scale, square, sub, taxicab};

pub type Triangle = [Vector; 3];

/// A gap of this share of the coordinates is lost in their rounding.
const TOUCH: f64 = 1.0 / (1u64 << 51) as f64;
/// An approach slower than this share of the speed is lost in the rounding of a normal.
const GRAZE: f64 = 1.0 / (1u64 << 44) as f64;

/// A ball's flight, with times counted from the start of its segment.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub x: Vector,
    pub v: Vector,
    pub acceleration: Vector,
    pub radius: f64,
    /// The speed at which the radius grows.
    pub growth: f64,
}

impl Path {
    /// The wait until the ball touches the triangle and presses on it, and the unit normal there, toward the ball.
    ///
    /// `limit` only ends the search early: what is found does not depend on it.
    pub fn touch(&self, triangle: &Triangle, limit: f64) -> Option<(f64, Vector)> {
        let facet = Facet::new(triangle);
        self.touch_convex(limit, |x| facet.seen_from(x))
    }

    /// The same for any convex shape. `seen_from` gives a point's distance from it, and the direction away from it.
    #[inline(always)]
    pub fn touch_convex(
        &self,
        limit: f64,
        seen_from: impl Fn(Vector) -> Option<(f64, Vector)>,
    ) -> Option<(f64, Vector)> {
        let mut time = 0.0;
        loop {
            let x = add_scaled(self.x, add_scaled(self.v, self.acceleration, 0.5 * time), time);
            let v = add_scaled(self.v, self.acceleration, time);
            let (distance, normal) = seen_from(x)?;
            let gap = distance - (self.radius + self.growth * time);
            let (closing, pull) = (self.growth - dot(v, normal), -dot(self.acceleration, normal));
            let (speed, travel) = (taxicab(v), (taxicab(self.v) + taxicab(v)) * time);
            let touches = gap <= TOUCH * (taxicab(x) + travel + distance);
            let presses = closing > GRAZE * speed || (pull > 0.0 && closing >= -GRAZE * speed);
            if touches && presses {
                return Some((time, normal));
            }
            if touches && pull <= 0.0 {
                return None;
            }
            time = super::after(time, time_to_cover(gap, closing, pull));
            if !(time <= limit && time.is_finite()) {
                return None;
            }
        }
    }
}

/// The distance from a point to a triangle.
pub fn distance(triangle: &Triangle, x: Vector) -> f64 {
    Facet::new(triangle).seen_from(x).map_or(0.0, |(distance, _)| distance)
}

struct Facet<'a> {
    corners: &'a Triangle,
    /// From each corner to the next.
    edges: [Vector; 3],
    /// Of any length. It is zero if the corners are in a line, and the triangle is then only its edges.
    normal: Vector,
}

impl Facet<'_> {
    fn new(corners: &Triangle) -> Facet<'_> {
        let edges = by_axis(|i| sub(corners[(i + 1) % 3], corners[i]));
        let longer = |a: Vector, b: Vector| if square(a) >= square(b) { a } else { b };
        // A sliver's normal is poorly known. Squared to the longest edge, it tilts the plane only across the narrow way.
        let normal = across(cross(edges[0], edges[1]), longer(longer(edges[0], edges[1]), edges[2]));
        Facet { corners, edges, normal }
    }

    /// The distance to the nearest point, and the direction from there to `x`, unless `x` is on the triangle.
    fn seen_from(&self, x: Vector) -> Option<(f64, Vector)> {
        let (mut least, mut nearest) = (f64::INFINITY, [0.0; 3]);
        for (&corner, &edge) in self.corners.iter().zip(&self.edges) {
            let offset = sub(x, corner);
            if dot(cross(edge, offset), self.normal) > 0.0 {
                continue;
            }
            let offset = match dot(offset, edge) {
                ..=0.0 => offset,
                along if along >= square(edge) => sub(offset, edge),
                // The second pass takes out the rounding of the first, which a long edge would magnify.
                _ => across(across(offset, edge), edge),
            };
            if square(offset) < least {
                (least, nearest) = (square(offset), offset);
            }
        }
        if least < f64::INFINITY {
            return (least > 0.0).then(|| (least.sqrt(), scale(nearest, 1.0 / least.sqrt())));
        }
        let normal = scale(self.normal, 1.0 / square(self.normal).sqrt());
        let height = dot(sub(x, self.corners[0]), normal);
        (height.abs() > 0.0).then(|| (height.abs(), scale(normal, height.signum())))
    }
}

/// The part of `vector` that is square to `line`.
#[inline(always)]
fn across(vector: Vector, line: Vector) -> Vector {
    if square(line) > 0.0 { add_scaled(vector, line, -dot(vector, line) / square(line)) } else { vector }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    const FLAT: Triangle = [[0.0; 3], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];

    fn wait(x: Vector, v: Vector, gravity: f64) -> Option<f64> {
        let path = Path { x, v, acceleration: [0.0, 0.0, -gravity], radius: 0.5, growth: 0.0 };
        path.touch(&FLAT, f64::INFINITY).map(|(wait, _)| wait)
    }

    #[test]
    fn faces_edges_and_corners_are_met_when_their_closed_forms_say() {
        let (down, still) = ([0.0, 0.0, -1.0], [0.0; 3]);
        // Beside an edge by 0.3, or a corner by (0.18, 0.24), the centre stops 0.4 above the plane.
        for (x, drop) in [([1.0, 1.0, 3.0], 2.5), ([1.0, -0.3, 3.0], 2.6), ([-0.18, -0.24, 3.0], 2.6)] {
            assert!((wait(x, down, 0.0).unwrap() - drop).abs() < 1e-14);
            assert!((wait(x, still, 2.0).unwrap() - f64::sqrt(drop)).abs() < 1e-14);
            assert!((wait([x[0], x[1], -3.0], [0.0, 0.0, 1.0], 0.0).unwrap() - drop).abs() < 1e-14);
        }
        assert_eq!(wait([1.0, -0.500_001, 3.0], down, 1.0), None);
    }

    #[test]
    fn a_touching_ball_hits_only_if_it_presses() {
        let on = [1.0, 1.0, 0.5];
        assert_eq!(wait(on, [1.0, 0.0, 0.0], 0.0), None);
        assert_eq!(wait(on, [0.0; 3], 1.0), Some(0.0));
        assert!((wait(on, [0.0, 0.0, 0.25], 1.0).unwrap() - 0.5).abs() < 1e-15);
    }

    /// By projection onto the three sides and the plane, sharing no code with `Facet`.
    fn plain_distance(&[a, b, c]: &Triangle, x: Vector) -> f64 {
        let side = |p: Vector, q: Vector| {
            let share = (dot(sub(x, p), sub(q, p)) / square(sub(q, p))).clamp(0.0, 1.0);
            square(sub(x, add_scaled(p, sub(q, p), share))).sqrt()
        };
        let (e, f, r) = (sub(b, a), sub(c, a), sub(x, a));
        let gram = square(e) * square(f) - dot(e, f) * dot(e, f);
        let s = (dot(r, e) * square(f) - dot(r, f) * dot(e, f)) / gram;
        let t = (dot(r, f) * square(e) - dot(r, e) * dot(e, f)) / gram;
        if s >= 0.0 && t >= 0.0 && s + t <= 1.0 {
            return square(add_scaled(add_scaled(r, e, -s), f, -t)).sqrt();
        }
        side(a, b).min(side(b, c)).min(side(c, a))
    }

    #[test]
    fn the_first_touch_is_the_one_that_fine_steps_find() {
        let (mut random, mut hits) = (Random::new(1, Stream::Position, 0, 0), 0);
        for case in 0..3000 {
            let triangle = by_axis(|_| random.maxwell(3, 1.0));
            let (x, acceleration) = (random.maxwell(3, 3.0), [0.0, 0.0, -f64::from(case % 3)]);
            let v = sub(add_scaled(random.maxwell(3, 0.3), x, -1.0), scale(acceleration, 0.5));
            let path = Path { x, v, acceleration, radius: 0.3, growth: 0.05 * f64::from(case % 2) };
            let gap = |t: f64| {
                let x = add_scaled(add_scaled(x, v, t), acceleration, 0.5 * t * t);
                plain_distance(&triangle, x) - path.radius - path.growth * t
            };
            if gap(0.0) > 0.0 {
                let touch = path.touch(&triangle, 4.0).map(|(wait, _)| wait);
                let end = touch.unwrap_or(4.0);
                assert!((0..400).all(|step| gap(end * f64::from(step) / 400.0) > 0.0), "case {case} touches sooner");
                assert!(touch.is_none() || gap(end).abs() < 1e-13, "case {case} is {:e} away", gap(end));
                hits += u32::from(touch.is_some());
            }
        }
        assert!((1000..2500).contains(&hits), "{hits}");
    }
}
