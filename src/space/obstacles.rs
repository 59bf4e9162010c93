//! The trees through which balls find the triangles of obstacles, and fixed balls.

use super::mesh::{Mesh, Obb, Sweep, Tree};
use crate::physics::triangle::{Path, Triangle};
use crate::physics::{FixedBall, Obstacles, Search};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug)]
struct Trees {
    triangles: Tree<Obb>,
    classes: Vec<SizeClass>,
}

/// Fixed balls whose radii are within a factor of two. The tree holds their centres, and a path is widened by the largest.
#[derive(Debug)]
struct SizeClass {
    members: Vec<u32>,
    radius: f64,
    centres: Tree<Obb>,
}

impl SizeClass {
    fn all(balls: &[FixedBall]) -> Vec<SizeClass> {
        let mut by_exponent: BTreeMap<u64, Vec<u32>> = BTreeMap::new();
        for (index, ball) in (0..).zip(balls) {
            by_exponent.entry(ball.radius.to_bits() >> 52).or_default().push(index);
        }
        let class = |members: Vec<u32>| {
            let each = || members.iter().map(|&index| &balls[index as usize]);
            let triangles = (0..members.len() as u32).map(|vertex| [vertex; 3]).collect();
            let centres = Tree::new(&Mesh { vertices: each().map(|ball| ball.x).collect(), triangles });
            SizeClass { radius: each().map(|ball| ball.radius).fold(0.0, f64::max), centres, members }
        };
        by_exponent.into_values().rev().map(class).collect()
    }
}

fn sweep(path: &Path, radius: f64) -> Sweep {
    Sweep { position: path.x, velocity: path.v, acceleration: path.acceleration, radius }
}

impl Search for Trees {
    fn along(&self, path: &Path, from: f64, limit: f64, visit: &mut dyn FnMut(u32, &Triangle) -> f64) {
        self.triangles.sweep(&sweep(path, path.radius), from, limit, visit);
    }

    fn balls_along(&self, path: &Path, from: f64, mut limit: f64, visit: &mut dyn FnMut(u32) -> f64) {
        for class in &self.classes {
            class.centres.sweep(&sweep(path, path.radius + class.radius), from, limit, |member, _| {
                limit = limit.min(visit(class.members[member as usize]));
                limit
            });
        }
    }
}

impl Obstacles {
    /// Builds the trees, unless there are some.
    pub fn index(&mut self) {
        self.search.get_or_insert_with(|| {
            let triangles = Tree::new(&Mesh::from_triangles(&self.surfaces.triangles));
            Arc::new(Trees { triangles, classes: SizeClass::all(&self.surfaces.balls) })
        });
    }
}
