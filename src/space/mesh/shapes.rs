//! Closed meshes of simple solids, wound anticlockwise as seen from outside.

use std::f64::consts::TAU;

use super::{Mesh, Triangle};
use crate::physics::vector::{Vector, by_axis, scale, square};

pub fn cuboid(low: Vector, high: Vector) -> Mesh {
    cube(1, &|x| by_axis(|d| if x[d] < 0.0 { low[d] } else { high[d] }))
}

/// A sphere about the origin, of about `triangles` triangles.
pub fn sphere(radius: f64, triangles: usize) -> Mesh {
    let cuts = (triangles as f64 / 12.0).sqrt().round().max(1.0);
    cube(cuts as usize, &|x| scale(x, radius / square(x).sqrt()))
}

/// A ring about the z axis, of about `triangles` triangles.
pub fn torus(major: f64, minor: f64, triangles: usize) -> Mesh {
    let across = (triangles as f64 / 2.0 * minor / major).sqrt().round().max(3.0) as usize;
    let along = (triangles / (2 * across)).max(3);
    let turn = |step: usize, steps: usize| libm::sincos(TAU * (step % steps) as f64 / steps as f64);
    Mesh::from_triangles(&sheet(along, across, &|i, j| {
        let ((y, x), (up, out)) = (turn(i, along), turn(j, across));
        [(major + minor * out) * x, (major + minor * out) * y, minor * up]
    }))
}

/// The image of a cube about the origin, with each face cut into `cuts` by `cuts` squares.
fn cube(cuts: usize, image: &dyn Fn(Vector) -> Vector) -> Mesh {
    let face = |face: usize| {
        sheet(cuts, cuts, &|i, j| {
            let steps = if face < 3 { [cuts, i, j] } else { [0, j, i] };
            image(by_axis(|d| 2.0 * steps[(d + face) % 3] as f64 - cuts as f64))
        })
    };
    Mesh::from_triangles(&(0..6).flat_map(face).collect::<Vec<_>>())
}

fn sheet(rows: usize, columns: usize, at: &dyn Fn(usize, usize) -> Vector) -> Vec<Triangle> {
    let halves = |i, j| [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]];
    (0..rows).flat_map(|i| (0..columns).flat_map(move |j| halves(i, j))).collect()
}
