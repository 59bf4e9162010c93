//! The tree through which balls find the triangles of obstacles.

use super::mesh::{Mesh, Obb, Sweep, Tree};
use crate::physics::triangle::{Path, Triangle};
use crate::physics::{Obstacles, Search};
use std::sync::Arc;

impl Search for Tree<Obb> {
    fn along(&self, path: &Path, from: f64, limit: f64, visit: &mut dyn FnMut(u32, &Triangle) -> f64) {
        let ball = Sweep { position: path.x, velocity: path.v, acceleration: path.acceleration, radius: path.radius };
        self.sweep(&ball, from, limit, visit);
    }
}

impl Obstacles {
    /// Builds the tree, unless there is one.
    pub fn index(&mut self) {
        self.search.get_or_insert_with(|| Arc::new(Tree::<Obb>::new(&Mesh::from_triangles(&self.surfaces.triangles))));
    }
}
