//! A kind of body: its shape, mass and inertia.

use super::hull::{Hull, furthest};
use super::{Rotation, Vector};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// A shape as it is described.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Sphere {
        diameter: f64,
    },
    Box {
        sides: [f64; 3],
    },
    /// Equilateral and of no thickness, in the plane z = 0, with a corner on the x axis.
    Triangle {
        side: f64,
    },
    /// The convex hull of these points.
    Hull {
        points: Vec<[f64; 3]>,
    },
}

/// A convex set about its centre of mass, along its principal axes.
#[derive(Clone, Debug)]
pub enum Core {
    Point,
    /// Half of each side.
    Box(Vector),
    Triangle([Vector; 3]),
    Hull(Hull),
}

/// A uniform body: all points within `rounding` of a core.
#[derive(Clone, Debug)]
pub struct Solid {
    pub form: Form,
    pub mass: f64,
    pub core: Core,
    pub rounding: f64,
    /// From the centre of mass to the core's furthest point.
    pub arm: f64,
    /// For each principal axis, a bound on how far from it the core reaches.
    pub girth: Vector,
    pub volume: f64,
    /// The principal moments.
    pub inertia: Vector,
    /// Turns the principal axes into those in which the form is described.
    pub frame: Rotation,
}

impl Core {
    /// The corner that lies furthest along `direction`.
    #[inline]
    pub fn support(&self, direction: Vector) -> Vector {
        match self {
            Core::Point => Vector::ZERO,
            Core::Box(half) => half.copysign(direction),
            Core::Triangle(corners) => furthest(corners, direction),
            Core::Hull(hull) => hull.support(direction),
        }
    }
}

impl Solid {
    /// Fails only for points that enclose no volume.
    pub fn new(form: Form, mass: f64) -> Option<Solid> {
        let (mut rounding, mut frame) = (0.0, Rotation::IDENTITY);
        let (core, arm, volume, per_mass) = match &form {
            &Form::Sphere { diameter: d } => {
                rounding = 0.5 * d;
                (Core::Point, 0.0, PI / 6.0 * d * d * d, Vector::splat(0.1 * d * d))
            }
            &Form::Box { sides } => {
                let (sides, [x, y, z]) = (Vector::from(sides), sides.map(|side| side * side));
                let per_mass = Vector::new(y + z, x + z, x + y) / 12.0;
                (Core::Box(0.5 * sides), 0.5 * sides.length(), sides.element_product(), per_mass)
            }
            &Form::Triangle { side } => {
                let arm = side / 3f64.sqrt();
                let corners = [[arm, 0.0, 0.0], [-0.5 * arm, 0.5 * side, 0.0], [-0.5 * arm, -0.5 * side, 0.0]];
                (Core::Triangle(corners.map(Vector::from)), arm, 0.0, Vector::new(1.0, 1.0, 2.0) * (side * side / 24.0))
            }
            Form::Hull { points } => {
                let (hull, moments) = Hull::of(points)?;
                let arm = hull.corners.iter().map(|corner| corner.length()).fold(0.0, f64::max);
                frame = moments.frame;
                (Core::Hull(hull), arm, moments.volume, moments.per_mass)
            }
        };
        let [x, y, z] = Vector::AXES.map(|axis| core.support(axis).dot(axis).max(-core.support(-axis).dot(axis)));
        let girth = Vector::new(y * y + z * z, x * x + z * z, x * x + y * y).map(f64::sqrt).min(Vector::splat(arm));
        Some(Solid { form, mass, core, rounding, arm, girth, volume, inertia: per_mass * mass, frame })
    }

    /// Of the least sphere about the centre of mass that holds the body.
    pub fn radius(&self) -> f64 {
        self.arm + self.rounding
    }

    /// A smooth sphere: no collision changes its spin.
    pub fn is_round(&self) -> bool {
        matches!(self.core, Core::Point)
    }

    /// The surface in the form's own axes, about the centre of mass, counter-clockwise from outside.
    pub fn surface(&self) -> (Vec<Vector>, Vec<[u32; 3]>) {
        match &self.core {
            Core::Point => {
                // A Fibonacci spiral, whose hull has 320 faces.
                let point = |index: u32| {
                    let (z, angle) =
                        (f64::from(2 * index + 1) / 162.0 - 1.0, f64::from(index) * PI * (3.0 - 5f64.sqrt()));
                    let (across, (sin, cos)) = ((1.0 - z * z).sqrt(), libm::sincos(angle));
                    Vector::new(across * cos, across * sin, z)
                };
                let (corners, faces) = super::quickhull::wrap(&Vec::from_iter((0..162).map(point))).unwrap_or_default();
                (corners.into_iter().map(|corner| corner * self.rounding).collect(), faces)
            }
            Core::Box(half) => parry3d_f64::shape::Cuboid::new(*half).to_trimesh(),
            Core::Triangle(corners) => (corners.to_vec(), vec![[0, 1, 2], [0, 2, 1]]),
            Core::Hull(hull) => (hull.corners.iter().map(|&corner| self.frame * corner).collect(), hull.faces.clone()),
        }
    }
}
