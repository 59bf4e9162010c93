//! Whether a point is inside a closed mesh, by counting the triangles that a ray crosses.

use super::{Obb, Sweep, Tree, normal};
use crate::physics::vector::{Vector, by_axis, cross, dot, sub, taxicab};

/// Directions that no drawn edge is likely to follow.
pub(super) const RAYS: [Vector; 4] =
    [[0.5377, 0.8339, 0.1259], [-0.8622, 0.3188, 0.3937], [0.2077, -0.4336, 0.8769], [-0.3426, -0.5784, -0.7403]];

impl Tree<Obb> {
    /// Whether the point is inside, however the triangles are wound. On the surface, either answer may come.
    pub fn contains(&self, point: Vector) -> bool {
        RAYS.into_iter().find_map(|ray| self.crosses_oddly(point, ray)).unwrap_or(false)
    }

    /// `None` if the ray passes so near an edge that rounding could change the count.
    fn crosses_oddly(&self, point: Vector, ray: Vector) -> Option<bool> {
        let mut odd = Some(false);
        let sweep = Sweep { position: point, velocity: ray, acceleration: [0.0; 3], radius: 0.0 };
        self.sweep(&sweep, 0.0, f64::INFINITY, |_, triangle| {
            let to = triangle.map(|corner| sub(corner, point));
            let sides = by_axis(|i| {
                let edge = sub(triangle[(i + 1) % 3], triangle[i]);
                let side = dot(ray, cross(to[i], edge));
                if side.abs() > 1e-13 * taxicab(to[i]) * taxicab(edge) { side.signum() } else { 0.0 }
            });
            if sides.contains(&1.0) && sides.contains(&-1.0) {
                // The ray's line passes outside the triangle.
            } else if sides.contains(&0.0) {
                odd = None;
            } else if dot(to[0], normal(triangle)) * sides[0] > 0.0 {
                odd = odd.map(|odd| !odd);
            }
            f64::INFINITY
        });
        odd
    }
}
