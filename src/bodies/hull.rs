//! A convex polyhedron whose furthest corner is found in nearly constant time, however many it has.

use super::quickhull::wrap;
use super::{Rotation, Vector};
use parry3d_f64::mass_properties::MassProperties;

/// Directions are binned on the faces of a cube, with at most this many bins along an edge.
const MOST_BINS: usize = 64;
/// Moments that agree this well differ only by the rounding of a file's digits.
const SAME_MOMENT: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Hull {
    /// About the centre of mass, along the principal axes.
    pub corners: Vec<Vector>,
    pub faces: Vec<[u32; 3]>,
    bins: usize,
    /// For each bin of directions, the points that may be furthest along one of them. Climbing from corner to corner
    /// is not safe: among the slivers that rounding makes of a flat face, it stops short.
    candidates: Vec<Vec<Vector>>,
}

pub struct Moments {
    pub volume: f64,
    /// The principal moments of a unit mass.
    pub per_mass: Vector,
    pub frame: Rotation,
}

impl Hull {
    /// `None` if the points enclose no volume.
    pub fn of(points: &[[f64; 3]]) -> Option<(Hull, Moments)> {
        // The library's thresholds are absolute, so it is given a shape of unit size.
        let first = Vector::from(*points.first()?);
        let unit = points.iter().map(|&point| first.distance(point.into())).fold(0.0, f64::max);
        if points.len() < 4 || !unit.is_normal() {
            return None;
        }
        let scaled: Vec<Vector> = points.iter().map(|&point| (Vector::from(point) - first) / unit).collect();
        let (corners, faces) = wrap(&scaled)?;
        let found = MassProperties::from_convex_polyhedron(1.0, &corners, &faces);
        let (volume, frame) = (found.mass(), found.principal_inertia_local_frame.normalize());
        let mut per_mass = found.principal_inertia() / volume * (unit * unit);
        if !(volume > 1e-9 && per_mass.min_element() > 0.0) {
            return None;
        }
        for (i, j) in [(0, 1), (0, 2), (1, 2)] {
            if (per_mass[i] - per_mass[j]).abs() < SAME_MOMENT * per_mass[i] {
                per_mass[j] = per_mass[i];
            }
        }
        let centred =
            |points: &[Vector]| Vec::from_iter(points.iter().map(|&p| frame.inverse() * (p - found.local_com) * unit));
        let (mut bins, mut candidates) = (1, vec![centred(&scaled); 6]);
        while bins < 8 || (bins < MOST_BINS && 3 * bins * bins < corners.len()) {
            let finer = |bin: usize| {
                let (face, row, column) = (bin / (4 * bins * bins), bin / (2 * bins) % (2 * bins), bin % (2 * bins));
                contenders(&candidates[(face * bins + row / 2) * bins + column / 2], face, [row, column], 2 * bins)
            };
            (bins, candidates) = (2 * bins, (0..24 * bins * bins).map(finer).collect());
        }
        let hull = Hull { corners: centred(&corners), faces, bins, candidates };
        Some((hull, Moments { volume: volume * unit * unit * unit, per_mass, frame }))
    }

    pub fn support(&self, direction: Vector) -> Vector {
        let (axis, bins) = (direction.abs().max_position(), self.bins);
        let slope = |d: usize| direction[d % 3] / direction[axis].abs();
        let across = |d: usize| (((slope(d) + 1.0) * 0.5 * bins as f64) as usize).min(bins - 1);
        let face = 2 * axis + usize::from(direction[axis] > 0.0);
        furthest(&self.candidates[(face * bins + across(axis + 1)) * bins + across(axis + 2)], direction)
    }
}

#[inline]
pub fn furthest(points: &[Vector], direction: Vector) -> Vector {
    let heights = points.iter().map(|&point| (point, point.dot(direction)));
    heights.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(Vector::ZERO, |best| best.0)
}

/// Those of `points` that are not behind the leader along all four edges of a bin, and so throughout it.
fn contenders(points: &[Vector], face: usize, [row, column]: [usize; 2], bins: usize) -> Vec<Vector> {
    let edges = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(down, right)| {
        let (mut edge, slope) = (Vector::ZERO, |line: usize| 2.0 * line as f64 / bins as f64 - 1.0);
        edge[face / 2] = if face % 2 == 1 { 1.0 } else { -1.0 };
        (edge[(face / 2 + 1) % 3], edge[(face / 2 + 2) % 3]) = (slope(row + down), slope(column + right));
        edge
    });
    let leader = furthest(points, edges.iter().sum());
    let rivals = points.iter().copied().filter(|&point| edges.iter().any(|&edge| (point - leader).dot(edge) > 0.0));
    rivals.chain([leader]).collect()
}
