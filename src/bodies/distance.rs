//! The nearest points of two convex bodies at one instant, by parry's GJK.

use super::solid::Core;
use super::{Cage, Flight, Rotation, Solid, Vector};
use parry3d_f64::math::{Matrix, Pose};
use parry3d_f64::query::gjk::{CsoPoint, GJKResult, VoronoiSimplex, closest_points};
use parry3d_f64::shape::SupportMap;

/// A body at one instant.
pub struct Placed<'a> {
    core: &'a Core,
    axes: Matrix,
    pub rounding: f64,
    pub radius: f64,
    pub x: Vector,
    pub v: Vector,
    /// The angular velocity of the core. A sphere's has none that matters.
    pub spin: Vector,
    /// As in [`Flight`].
    pub whirl: f64,
    pub sway: f64,
}

/// Where two bodies are nearest.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    /// A unit vector from the first body to the second.
    pub normal: Vector,
    /// From each centre of mass to its core's nearest point.
    pub arms: [Vector; 2],
    /// Between the surfaces.
    pub gap: f64,
    /// How the normal is changing. Only the speed of the search depends on it.
    pub veer: Vector,
}

impl<'a> Placed<'a> {
    pub fn at_rest(solid: &'a Solid, x: Vector, orientation: Rotation) -> Placed<'a> {
        let (core, axes) = (&solid.core, Matrix::from_quat(orientation));
        Placed { core, axes, rounding: solid.rounding, radius: solid.radius(), ..Placed::point(x) }
    }

    pub fn point(x: Vector) -> Placed<'a> {
        let (core, axes, still) = (&Core::Point, Matrix::IDENTITY, Vector::ZERO);
        Placed { core, axes, rounding: 0.0, radius: 0.0, x, v: still, spin: still, whirl: 0.0, sway: 0.0 }
    }

    #[inline]
    pub fn in_flight(cage: &'a Cage, flight: &Flight, time: f64) -> Placed<'a> {
        let (solid, x, v) = (cage.solid(&flight.body), flight.position(time), flight.body.v);
        if solid.is_round() {
            return Placed { v, ..Placed::at_rest(solid, x, Rotation::IDENTITY) };
        }
        let still = Placed::at_rest(solid, x, flight.orientation(time));
        let spin = still.axes * (still.axes.mul_transpose_vec3(flight.body.momentum) / solid.inertia);
        Placed { v, spin, whirl: flight.whirl, sway: flight.sway, ..still }
    }

    /// From the centre to the core's furthest corner along `direction`.
    #[inline]
    pub fn support(&self, direction: Vector) -> Vector {
        self.axes * self.core.support(self.axes.mul_transpose_vec3(direction))
    }

    /// How far the surface reaches from the centre along a unit vector.
    pub fn extent(&self, direction: Vector) -> f64 {
        self.support(direction).dot(direction) + self.rounding
    }

    /// Whether the gap to another is wider than `margin`.
    pub fn clears(&self, other: &Placed, margin: f64) -> bool {
        self.x.distance(other.x) > self.radius + other.radius + margin
            || nearest(self, other).is_some_and(|nearest| nearest.gap > margin)
    }

    /// The gap to the nearest wall of a cage of this size; negative through it.
    pub fn clearance(&self, size: Vector) -> f64 {
        let both = |d: usize| {
            (self.x[d] - self.extent(-Vector::AXES[d])).min(size[d] - self.x[d] - self.extent(Vector::AXES[d]))
        };
        both(0).min(both(1)).min(both(2))
    }
}

/// A core as parry sees it: in units of the pair's size, since its thresholds are absolute.
struct Scaled<'a> {
    placed: &'a Placed<'a>,
    offset: Vector,
    scale: f64,
}

impl SupportMap for Scaled<'_> {
    #[inline]
    fn local_support_point(&self, direction: Vector) -> Vector {
        (self.offset + self.placed.support(direction)) * self.scale
    }

    /// The pose is always the identity.
    #[inline]
    fn support_point(&self, _: &Pose, direction: Vector) -> Vector {
        self.local_support_point(direction)
    }
}

/// `None` if the cores overlap.
pub fn nearest(a: &Placed, b: &Placed) -> Option<Nearest> {
    let (apart, unit) = (b.x - a.x, a.radius + b.radius);
    let first = Scaled { placed: a, offset: Vector::ZERO, scale: 1.0 / unit };
    let second = Scaled { placed: b, offset: apart, scale: 1.0 / unit };
    let mut simplex = VoronoiSimplex::new();
    simplex.reset(CsoPoint::from_shapes(&Pose::IDENTITY, &first, &second, apart));
    match closest_points(&Pose::IDENTITY, &first, &second, f64::MAX, true, &mut simplex) {
        GJKResult::ClosestPoints(p, q, normal) => Some(Nearest {
            normal,
            arms: [p * unit, q * unit - apart],
            gap: p.distance(q) * unit - a.rounding - b.rounding,
            veer: veer(&simplex, normal, a.spin, b.spin),
        }),
        GJKResult::Intersection => None,
        // It has not converged. Any direction gives a safe step, and the next probe tries again.
        _ => Some(Nearest { normal: apart.try_normalize()?, arms: [Vector::ZERO; 2], gap: unit, veer: Vector::ZERO }),
    }
}

/// The gap between two bodies; if they overlap, less than 0 by the depth.
pub fn gap(a: &Placed, b: &Placed) -> f64 {
    nearest(a, b).map_or_else(|| -depth(a, b), |nearest| nearest.gap)
}

fn depth(a: &Placed, b: &Placed) -> f64 {
    let scaled = |placed, offset| Scaled { placed, offset, scale: 1.0 / (a.radius + b.radius) };
    let (first, second) = (scaled(a, Vector::ZERO), scaled(b, b.x - a.x));
    let contact = parry3d_f64::query::details::contact_support_map_support_map(&Pose::IDENTITY, &first, &second, 0.0);
    contact.map_or(0.0, |contact| -contact.dist / first.scale).max(0.0) + a.rounding + b.rounding
}

/// The rate of change that keeps the normal at right angles to the nearest edges or face as the bodies turn.
fn veer(simplex: &VoronoiSimplex, normal: Vector, spin_a: Vector, spin_b: Vector) -> Vector {
    let edge = |index: usize| {
        let (from, to) = (simplex.point(0), simplex.point(index));
        let (a, b) = (to.orig1 - from.orig1, to.orig2 - from.orig2);
        (a - b, normal.dot(spin_b.cross(b) - spin_a.cross(a)))
    };
    let veer = match simplex.dimension() {
        1 => edge(1).0 * (edge(1).1 / edge(1).0.length_squared()),
        2 => {
            let ((e, along_e), (f, along_f)) = (edge(1), edge(2));
            (f * along_e - e * along_f).cross(normal) / e.cross(f).dot(normal)
        }
        _ => Vector::ZERO,
    };
    // Nearly parallel edges would have it swing without bound.
    let most = 2.0 * (spin_a.length() + spin_b.length());
    if veer.is_finite() && most > 0.0 {
        veer.reject_from_normalized(normal).clamp_length_max(most)
    } else {
        Vector::ZERO
    }
}
