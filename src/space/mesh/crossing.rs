//! Whether two triangles share a point. Only signs of determinants decide, and Shewchuk's predicates give those exactly.

use robust::{Coord, Coord3D, orient2d, orient3d};

use super::{Triangle, normal};
use crate::physics::vector::{Vector, by_axis};

/// To touch is to intersect. `a` must have an area; `b` may have lost its own to the rounding of a pose.
pub fn intersect(a: &Triangle, b: &Triangle) -> bool {
    let b_over_a = heights(a, b);
    if all_on_one_side(b_over_a) {
        return false;
    }
    let a_over_b = heights(b, a);
    if all_on_one_side(a_over_b) {
        return false;
    }
    if a_over_b == [0.0; 3] && b_over_a == [0.0; 3] {
        return intersect_in_plane(a, b);
    }
    // The common part is a segment, and each of its ends is on a side that does not lie in the other's plane.
    a_side_pierces(a, a_over_b, b) || a_side_pierces(b, b_over_a, a)
}

#[inline(always)]
fn orientation(points: [Vector; 4]) -> f64 {
    let at = |i: usize| Coord3D { x: points[i][0], y: points[i][1], z: points[i][2] };
    orient3d(at(0), at(1), at(2), at(3))
}

fn heights(&[a, b, c]: &Triangle, other: &Triangle) -> Vector {
    by_axis(|corner| orientation([a, b, c, other[corner]]))
}

fn all_on_one_side(signs: Vector) -> bool {
    signs.iter().all(|&sign| sign > 0.0) || signs.iter().all(|&sign| sign < 0.0)
}

fn a_side_pierces(triangle: &Triangle, heights: Vector, other: &Triangle) -> bool {
    [(0, 1), (1, 2), (2, 0)].into_iter().any(|(from, to)| {
        heights[from].partial_cmp(&0.0) != heights[to].partial_cmp(&0.0) && {
            let turns = by_axis(|i| orientation([triangle[from], triangle[to], other[i], other[(i + 1) % 3]]));
            turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0)
        }
    })
}

/// Two triangles in one plane are apart just if one lies wholly beyond a side of the other.
fn intersect_in_plane(a: &Triangle, b: &Triangle) -> bool {
    let up = normal(a);
    let dropped = (0..3).max_by(|&i, &j| up[i].abs().total_cmp(&up[j].abs())).unwrap_or(0);
    let [a, b] = [a, b].map(|triangle| triangle.map(|x| Coord { x: x[(dropped + 1) % 3], y: x[(dropped + 2) % 3] }));
    let is_beyond = |own: [Coord<f64>; 3], other: [Coord<f64>; 3]| {
        let inward = orient2d(own[0], own[1], own[2]).signum();
        (0..3).any(|i| other.iter().all(|&x| inward * orient2d(own[i], own[(i + 1) % 3], x) < 0.0))
    };
    !is_beyond(a, b) && !is_beyond(b, a)
}
