//! How rigid bodies look.

use super::reckoning::rotated;
use super::run::Shown;
use super::source::{Entity, Scene, Snapshot, Spin, usable};
use crate::physics::Domain;
use crate::physics::vector::{scale, square};
use crate::run::System;
use crate::run::bodies::BodySystem;
use crate::state::Pose;

impl Shown for BodySystem {
    fn scene(&self) -> Scene {
        let (solids, poses) = (&self.cage().solids, self.poses());
        let shapes = solids.iter().map(|solid| {
            let (vertices, triangles) = solid.surface();
            let corner = |vertex: u32| scale(vertices[vertex as usize].into(), 1.0 / solid.radius());
            triangles.iter().filter(|_| !solid.is_round()).map(|triangle| triangle.map(corner)).collect()
        });
        let radius = usable(solids.iter().map(|solid| solid.radius()));
        let speed = usable([(poses.iter().map(|pose| square(pose.velocity)).sum::<f64>() / poses.len() as f64).sqrt()]);
        Scene {
            noun: "bodies",
            domain: Domain::new(3, self.cage().size.into(), [false; 3]),
            shapes: shapes.collect(),
            obstacles: Vec::new(),
            species: self.names().to_vec(),
            bonds: Vec::new(),
            radius,
            speed,
            pace: usable([2.0 * radius / speed]),
            actions: &["kick", "remove"],
            addable: &["triangle", "sphere", "box"],
        }
    }

    fn scene_version(&self) -> u64 {
        self.names().len() as u64
    }

    fn snapshot(&self, time: f64) -> Snapshot {
        let entity = |Pose { id, kind, position, velocity, orientation: [x, y, z, w], spin, spin_rate, .. }| {
            let own = |vector| rotated([w, -x, -y, -z], vector);
            let spin = Spin { orientation: [w, x, y, z], velocity: own(spin), acceleration: own(spin_rate) };
            let (shape, radius, spin) = (kind as u16, self.cage().solids[kind as usize].radius(), Some(Box::new(spin)));
            Entity { id, shape, species: shape, radius, position, velocity, spin, ..Entity::default() }
        };
        Snapshot { time, entities: self.poses().into_iter().map(entity).collect(), ..Snapshot::default() }
    }
}
