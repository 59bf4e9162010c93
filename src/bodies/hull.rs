//! A convex polyhedron whose furthest corner is found in nearly constant time, however many it has.

use super::{Rotation, Vector};
use parry3d_f64::mass_properties::MassProperties;
use parry3d_f64::transformation::try_convex_hull;

/// Directions are binned on the faces of a cube, with this many bins along an edge.
const BINS: usize = 12;
/// Moments that agree this well differ only by the rounding of a file's digits.
const SAME_MOMENT: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Hull {
    /// About the centre of mass, along the principal axes.
    pub corners: Vec<Vector>,
    pub faces: Vec<[u32; 3]>,
    neighbours: Vec<Vec<u32>>,
    /// For each bin of directions, the corner furthest along its middle.
    starts: Vec<u32>,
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
        let (corners, faces) = try_convex_hull(&scaled).ok().filter(|(corners, _)| corners.len() >= 4)?;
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
        let corners = corners.iter().map(|&corner| frame.inverse() * (corner - found.local_com) * unit).collect();
        Some((Hull::linked(corners, faces), Moments { volume: volume * unit * unit * unit, per_mass, frame }))
    }

    fn linked(corners: Vec<Vector>, faces: Vec<[u32; 3]>) -> Hull {
        let mut neighbours = vec![Vec::new(); corners.len()];
        for &[a, b, c] in &faces {
            [(a, b), (b, c), (c, a)].into_iter().for_each(|(from, to)| neighbours[from as usize].push(to));
        }
        let furthest = |bin: usize| {
            let (face, mut middle) = (bin / (BINS * BINS), Vector::ZERO);
            let across = |index: usize| (2 * (index % BINS) + 1) as f64 / BINS as f64 - 1.0;
            middle[face / 2] = if face % 2 == 1 { 1.0 } else { -1.0 };
            (middle[(face / 2 + 1) % 3], middle[(face / 2 + 2) % 3]) = (across(bin / BINS), across(bin));
            let height = |corner: &u32| corners[*corner as usize].dot(middle);
            (0..corners.len() as u32).max_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or(0)
        };
        Hull { starts: (0..6 * BINS * BINS).map(furthest).collect(), corners, faces, neighbours }
    }

    /// Climbs from corner to corner. On a convex surface the first summit is the highest.
    pub fn support(&self, direction: Vector) -> Vector {
        let axis = direction.abs().max_position();
        let half = 0.5 * BINS as f64;
        let across = |d: usize| (((direction[d % 3] / direction[axis].abs() + 1.0) * half) as usize).min(BINS - 1);
        let face = 2 * axis + usize::from(direction[axis] > 0.0);
        let mut best = self.starts[(face * BINS + across(axis + 1)) * BINS + across(axis + 2)] as usize;
        let mut top = self.corners[best].dot(direction);
        loop {
            let from = best;
            for &next in &self.neighbours[from] {
                let height = self.corners[next as usize].dot(direction);
                if height > top {
                    (best, top) = (next as usize, height);
                }
            }
            if best == from {
                return self.corners[best];
            }
        }
    }
}
