//! Which balls count as a ball's neighbours, for bond order.

use super::census::Census;
use super::{Neighbours, Settings};
use crate::physics::vector::{add_scaled, cross, dot, scale, square, sub};
use crate::physics::{Domain, Vector};
use crate::space::pairs::{Nearest, Neighbour, Pairs};
use crate::state::State;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::f64::consts::PI;

/// No rule looks beyond this many of the nearest balls, so that one at the edge of a void costs no more than the others.
const MOST: usize = 64;
/// In mean diameters: between the first two shells of a dense fluid or a crystal.
const CUTOFF: f64 = 1.4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Bonding {
    #[default]
    Nearest,
    Within(f64),
    SolidAngle,
    Voronoi,
}

/// The neighbours that a ball has in a close packing.
pub fn kissing_number(dim: usize) -> usize {
    6 * (dim - 1)
}

impl Bonding {
    pub fn new(settings: &Settings, first: &State) -> Bonding {
        match (settings.neighbours, settings.cutoff) {
            (_, Some(cutoff)) => Bonding::Within(cutoff),
            (Some(Neighbours::Cutoff), _) => Bonding::Within(CUTOFF * Census::of(first).mean_diameter),
            (Some(Neighbours::Sann), _) => Bonding::SolidAngle,
            (Some(Neighbours::Voronoi), _) => Bonding::Voronoi,
            (Some(Neighbours::Nearest) | None, _) => Bonding::Nearest,
        }
    }

    pub fn search<'a, F>(self, domain: &'a Domain, pairs: &'a Pairs<F>) -> Search<'a, F> {
        let usual = kissing_number(domain.dim);
        let few = match self {
            Bonding::Nearest => usual,
            Bonding::Voronoi => 3 * usual,
            _ => 3 * usual / 2,
        };
        Search { bonding: self, domain, tries: [few, MOST].map(|count| pairs.nearest(count)), bonds: Vec::new() }
    }

    /// Picks the neighbours of the ball at `x` from its nearest, and says whether further balls would change nothing.
    fn pick(self, domain: &Domain, x: Vector, nearest: &[Neighbour], bonds: &mut Vec<Neighbour>) -> bool {
        let count = match self {
            Bonding::Voronoi => return voronoi(domain, x, nearest, bonds),
            Bonding::Nearest => Some(nearest.len()),
            Bonding::Within(cutoff) => nearest.iter().position(|other| other.distance_squared > cutoff * cutoff),
            Bonding::SolidAngle => (3..nearest.len()).find(|&count| surround(domain.dim, &nearest[..=count])),
        };
        bonds.extend(&nearest[..count.unwrap_or(nearest.len())]);
        count.is_some()
    }
}

pub struct Search<'a, F> {
    bonding: Bonding,
    domain: &'a Domain,
    /// For as many balls as nearly always suffice, and then for the most.
    tries: [Nearest<'a, F>; 2],
    bonds: Vec<Neighbour>,
}

impl<F: Fn(usize) -> (Vector, f64) + Sync> Search<'_, F> {
    /// The neighbours of the ball at `x`, nearest first, and the distance beyond which no ball has had a say.
    pub fn of(&mut self, x: Vector) -> (&[Neighbour], f64) {
        let mut furthest = f64::INFINITY;
        for search in &mut self.tries {
            self.bonds.clear();
            let (wanted, nearest) = (search.wanted(), search.to(x));
            furthest = nearest.get(wanted - 1).map_or(f64::INFINITY, |last| last.distance_squared.sqrt());
            if self.bonding.pick(self.domain, x, nearest, &mut self.bonds) {
                break;
            }
        }
        (&self.bonds, furthest)
    }
}

/// Whether the others subtend all directions, on a shell through the last: the rule of van Meel, Filion, Valeriani and
/// Frenkel, "A parameter-free, solid-angle based, nearest-neighbor algorithm".
fn surround(dim: usize, nearest: &[Neighbour]) -> bool {
    let shell = nearest[nearest.len() - 1].distance_squared;
    let cosines = nearest.iter().map(|other| (other.distance_squared / shell).sqrt());
    if dim == 2 { cosines.map(libm::acos).sum::<f64>() > PI } else { cosines.map(|cos| 1.0 - cos).sum::<f64>() > 2.0 }
}

/// Picks the balls whose cells share a face with this one's, between the walls. Directions are those of the separations,
/// which point toward `x`.
fn voronoi(domain: &Domain, x: Vector, nearest: &[Neighbour], bonds: &mut Vec<Neighbour>) -> bool {
    /// Cells of a perfect lattice also meet at corners, where rounding leaves faces of about no width.
    const LEAST_WIDTH: f64 = 1e-6;
    let Some(reach) = nearest.last().map(|last| last.distance_squared.sqrt()) else { return true };
    let bisectors = nearest.iter().map(|other| (other.separation, 0.5 * other.distance_squared));
    let along = |axis: usize, sign: f64| from_fn(|d| if d == axis { sign } else { 0.0 });
    let walls = (0..3).filter(|&d| domain.is_walled(d));
    let walls = walls.flat_map(|d| [(along(d, 1.0), x[d]), (along(d, -1.0), domain.size[d] - x[d])]);
    let planes: Vec<(Vector, f64)> = bisectors.chain(walls).collect();
    let (mut face, mut spare, mut widest) = (Vec::new(), Vec::new(), 0.0_f64);
    for (index, other) in nearest.iter().enumerate() {
        let normal = scale(other.separation, 1.0 / other.distance_squared.sqrt());
        let across = cross(normal, along(if normal[2].abs() < 0.7 { 2 } else { 0 }, 1.0));
        let across = scale(across, 1.0 / square(across).sqrt());
        let up = scale(cross(normal, across), if domain.dim == 2 { 0.0 } else { 1.0 });
        let corner = |(a, b): (f64, f64)| add_scaled(add_scaled(scale(other.separation, 0.5), across, a), up, b);
        face.clear();
        face.extend([(reach, reach), (-reach, reach), (-reach, -reach), (reach, -reach)].map(corner));
        for (_, &plane) in planes.iter().enumerate().filter(|&(place, _)| place != index) {
            clip(&face, plane, &mut spare);
            std::mem::swap(&mut face, &mut spare);
            if face.is_empty() {
                break;
            }
        }
        let span = face.iter().map(|&corner| square(sub(corner, face[0]))).fold(0.0, f64::max).sqrt();
        let fan = face.windows(2).map(|two| dot(normal, cross(sub(two[0], face[0]), sub(two[1], face[0]))));
        let width = if domain.dim == 2 { span } else { fan.sum::<f64>().abs() / span };
        if span > LEAST_WIDTH * reach && width > LEAST_WIDTH * reach {
            bonds.push(*other);
            widest = face.iter().map(|&corner| square(corner)).fold(widest, f64::max);
        }
    }
    // Beside a wall the cell also has corners that are on no neighbour's face.
    let is_clear = planes[nearest.len()..].iter().all(|wall| 2.0 * wall.1 >= reach);
    is_clear && 4.0 * widest <= reach * reach
}

/// The part of a convex polygon in which `point · normal` is at most `offset`.
fn clip(polygon: &[Vector], (normal, offset): (Vector, f64), kept: &mut Vec<Vector>) {
    kept.clear();
    let Some(mut from) = polygon.last().map(|&last| (last, dot(last, normal) - offset)) else { return };
    for &corner in polygon {
        let height = dot(corner, normal) - offset;
        if (height > 0.0) != (from.1 > 0.0) {
            kept.push(add_scaled(from.0, sub(corner, from.0), from.1 / (from.1 - height)));
        }
        if height <= 0.0 {
            kept.push(corner);
        }
        from = (corner, height);
    }
}
