//! Where one mesh stands in the frame of another.

use super::Triangle;
use crate::physics::vector::{Vector, by_axis, dot};

/// A rotation about the origin, and then a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The rows of the matrix.
    pub rotation: [Vector; 3],
    pub translation: Vector,
}

impl Pose {
    /// Turns about the fixed x, y and z axes, in that order.
    pub fn new(translation: Vector, degrees: Vector) -> Pose {
        let [(sx, cx), (sy, cy), (sz, cz)] = degrees.map(sin_cos);
        let rotation = [
            [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
            [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
            [-sy, cy * sx, cy * cx],
        ];
        Pose { rotation, translation }
    }

    #[inline(always)]
    pub fn point(&self, x: Vector) -> Vector {
        by_axis(|d| dot(self.rotation[d], x) + self.translation[d])
    }

    #[inline(always)]
    pub fn triangle(&self, triangle: &Triangle) -> Triangle {
        by_axis(|corner| self.point(triangle[corner]))
    }

    /// A direction of the outer frame, as the posed mesh sees it.
    #[inline(always)]
    pub fn turned_back(&self, x: Vector) -> Vector {
        by_axis(|d| dot(by_axis(|row| self.rotation[row][d]), x))
    }
}

/// Exact at right angles, so that faces which are meant to touch do.
fn sin_cos(degrees: f64) -> (f64, f64) {
    let (sin, cos) = libm::sincos((degrees % 360.0).to_radians());
    if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) }
}
