//! Oriented boxes, after Gottschalk, Lin and Manocha, "OBBTree".

use super::tree::spans;
use super::{Pose, Triangle, Volume, normal};
use crate::physics::vector::{Vector, add, add_scaled, by_axis, cross, dot, scale, square, sub};

/// How far from orthonormal the axes may be, once rounded to single precision.
pub(super) const SKEW: f64 = 1e-6;
const IDENTITY: [Vector; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// The points whose product with each axis is within `half` of `middle`. With its link it fills a cache line.
#[derive(Clone, Copy, Debug)]
pub struct Obb {
    axes: [[f32; 3]; 3],
    middle: [f32; 3],
    half: [f32; 3],
}

impl Obb {
    #[inline(always)]
    pub(super) fn axes(&self) -> [Vector; 3] {
        by_axis(|axis| widen(self.axes[axis]))
    }

    /// Along the box's own axes.
    #[inline(always)]
    pub(super) fn middle(&self) -> Vector {
        widen(self.middle)
    }

    #[inline(always)]
    pub(super) fn half(&self) -> Vector {
        widen(self.half)
    }

    fn along(axes: [Vector; 3], triangles: &[Triangle]) -> Obb {
        let axes = axes.map(|axis| axis.map(|x| x as f32));
        let spans = spans(axes.map(widen), triangles);
        Obb { axes, middle: spans.map(|span| span.0), half: spans.map(|span| span.1) }
    }

    fn area(&self) -> f64 {
        let [x, y, z] = self.half();
        x * y + y * z + z * x
    }
}

impl Volume for Obb {
    type Placement = (Pose, f64);

    fn around(triangles: &[Triangle]) -> Obb {
        if let [only] = triangles {
            return Obb::along(axes_of_one(only).unwrap_or(IDENTITY), triangles);
        }
        // A cube or a square has no principal axes, and is usually drawn upright.
        let [turned, upright] = [principal_axes(triangles), IDENTITY].map(|axes| Obb::along(axes, triangles));
        if turned.area() < upright.area() { turned } else { upright }
    }

    fn girth(&self) -> f32 {
        self.half[0] + self.half[1] + self.half[2]
    }

    fn placement(pose: &Pose, margin: f64) -> (Pose, f64) {
        (*pose, margin)
    }

    /// Tries the fifteen axes that can separate two boxes. The margin covers their skew, and edges that are parallel.
    #[inline]
    fn overlaps(&self, posed: &Obb, &(ref pose, margin): &(Pose, f64)) -> bool {
        let (own_axes, its_axes, own, its) = (self.axes(), posed.axes(), self.half(), posed.half());
        let (mut cosines, mut sizes, mut apart) = ([[0.0; 3]; 3], [[0.0; 3]; 3], [0.0; 3]);
        for i in 0..3 {
            let axis = pose.turned_back(own_axes[i]);
            cosines[i] = by_axis(|j| dot(axis, its_axes[j]));
            sizes[i] = by_axis(|j| cosines[i][j].abs());
            apart[i] = dot(cosines[i], posed.middle()) + dot(own_axes[i], pose.translation) - self.middle()[i];
            if apart[i].abs() > own[i] + dot(sizes[i], its) + margin {
                return false;
            }
        }
        let by_its_face = |j: usize| {
            dot(apart, by_axis(|i| cosines[i][j])).abs() > its[j] + dot(own, by_axis(|i| sizes[i][j])) + margin
        };
        if by_axis(by_its_face).contains(&true) {
            return false;
        }
        let mut by_edges = false;
        for (i, p, q) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            for (j, r, s) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                let reach = own[p] * sizes[q][j] + own[q] * sizes[p][j] + its[r] * sizes[i][s] + its[s] * sizes[i][r];
                by_edges |= (apart[q] * cosines[p][j] - apart[p] * cosines[q][j]).abs() > reach + margin;
            }
        }
        !by_edges
    }
}

#[inline(always)]
fn widen(x: [f32; 3]) -> Vector {
    by_axis(|d| f64::from(x[d]))
}

/// Along the longest side and the normal.
fn axes_of_one(triangle: &Triangle) -> Option<[Vector; 3]> {
    let unit = |x: Vector| square(x).is_normal().then(|| scale(x, 1.0 / square(x).sqrt()));
    let sides = by_axis(|i| sub(triangle[(i + 1) % 3], triangle[i]));
    let along = unit(sides.into_iter().max_by(|a, b| square(*a).total_cmp(&square(*b)))?)?;
    let across = unit(cross(normal(triangle), along))?;
    (dot(along, across).abs() < 0.01 * SKEW).then(|| [along, across, cross(along, across)])
}

/// The eigenvectors of the covariance of the surface, taken as a uniform sheet.
fn principal_axes(triangles: &[Triangle]) -> [Vector; 3] {
    let (mut mass, mut first, mut second) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for triangle in triangles {
        let [a, b, c] = by_axis(|corner| sub(triangle[corner], triangles[0][0]));
        let (weight, sum) = (square(normal(triangle)).sqrt(), add(add(a, b), c));
        mass += weight;
        first = add_scaled(first, sum, weight / 3.0);
        for x in [a, b, c, sum] {
            second = by_axis(|d| add_scaled(second[d], x, x[d] * (weight / 12.0)));
        }
    }
    if mass > 0.0 { eigenvectors(by_axis(|d| add_scaled(second[d], first, -first[d] / mass))) } else { IDENTITY }
}

/// By Jacobi's rotations, which leave the vectors orthonormal however far they have converged.
fn eigenvectors(mut matrix: [Vector; 3]) -> [Vector; 3] {
    let mut vectors = IDENTITY;
    let negligible = 1e-6 * (matrix[0][0] + matrix[1][1] + matrix[2][2]).abs();
    for (p, q) in [(0, 1), (1, 2), (0, 2)].into_iter().cycle().take(12) {
        if matrix[p][q].abs() <= negligible {
            continue;
        }
        let ratio = (matrix[q][q] - matrix[p][p]) / (2.0 * matrix[p][q]);
        let tan = ratio.signum() / (ratio.abs() + (ratio * ratio + 1.0).sqrt());
        let cos = 1.0 / (tan * tan + 1.0).sqrt();
        let turn = |a: f64, b: f64| (cos * (a - tan * b), cos * (b + tan * a));
        for d in 0..3 {
            (vectors[p][d], vectors[q][d]) = turn(vectors[p][d], vectors[q][d]);
            (matrix[p][d], matrix[q][d]) = turn(matrix[p][d], matrix[q][d]);
        }
        for row in &mut matrix {
            (row[p], row[q]) = turn(row[p], row[q]);
        }
    }
    vectors
}
