//! A mesh as plain data.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::physics::vector::{Vector, by_axis, cross, dot, square, sub};

pub type Triangle = [Vector; 3];

/// Twice the triangle's area, along its normal.
#[inline(always)]
pub fn normal(&[a, b, c]: &Triangle) -> Vector {
    cross(sub(b, a), sub(c, a))
}

/// Triangles that share their vertices. They need be neither closed nor wound alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub vertices: Vec<Vector>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Welds the corners that are equal.
    pub fn from_triangles(triangles: &[Triangle]) -> Mesh {
        let mut vertices = Vec::new();
        let mut known = FxHashMap::default();
        let mut weld = |corner: Vector| {
            // Adding zero turns -0 into 0.
            let corner = corner.map(|x| x + 0.0);
            *known.entry(corner.map(|x| x.to_bits().swap_bytes())).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            })
        };
        let triangles = triangles.iter().map(|triangle| triangle.map(&mut weld)).collect();
        Mesh { vertices, triangles }
    }

    pub fn corners(&self, triangle: usize) -> Triangle {
        self.triangles[triangle].map(|vertex| self.vertices[vertex as usize])
    }

    pub fn faces(&self) -> impl Iterator<Item = Triangle> {
        (0..self.triangles.len()).map(|triangle| self.corners(triangle))
    }

    /// The lowest and the highest corner of the box around the mesh.
    pub fn bounds(&self) -> [Vector; 2] {
        self.vertices.iter().fold([[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]], |[low, high], x| {
            [by_axis(|d| low[d].min(x[d])), by_axis(|d| high[d].max(x[d]))]
        })
    }

    /// The diagonal of that box.
    pub fn size(&self) -> f64 {
        let [low, high] = self.bounds();
        square(sub(high, low)).sqrt()
    }

    /// The edges that belong to an odd number of triangles.
    pub fn open_edges(&self) -> Vec<[u32; 2]> {
        let sides = self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut edges: Vec<_> = sides.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        edges.sort_unstable();
        edges.chunk_by(|a, b| a == b).filter(|same| same.len() % 2 == 1).map(|same| same[0]).collect()
    }

    /// Whether the mesh has an inside.
    pub fn is_closed(&self) -> bool {
        !self.triangles.is_empty() && self.open_edges().is_empty()
    }

    pub fn area(&self) -> f64 {
        self.faces().map(|face| square(normal(&face)).sqrt()).sum::<f64>() / 2.0
    }

    /// The volume of a closed mesh whose triangles are wound alike.
    pub fn volume(&self) -> f64 {
        self.faces().map(|face| dot(sub(face[0], self.vertices[0]), normal(&face))).sum::<f64>().abs() / 6.0
    }
}
