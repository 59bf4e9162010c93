//! A run of rigid bodies, as a source.

use super::reckoning::rotated;
use super::source::{Entity, Gauges, Scene, Snapshot, Source, Spin, WorkerGauge, usable};
use crate::cage::{Pose, Run};
use crate::physics::Domain;
use crate::physics::vector::{scale, square};
use crate::scenario::Decision;
use crate::{Error, Result};
use std::time::Instant;

impl Source for Run {
    fn time(&self) -> f64 {
        Run::time(self)
    }

    fn end_time(&self) -> f64 {
        Run::end_time(self)
    }

    fn advance(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool> {
        self.step_toward(goal, deadline)
    }

    fn count(&self) -> usize {
        self.poses().len()
    }

    fn scene(&self) -> Scene {
        let (surfaces, poses) = (self.surfaces(), self.poses());
        let shapes = surfaces.iter().map(|surface| {
            let corner = |vertex: u32| scale(surface.vertices[vertex as usize], 1.0 / surface.radius);
            surface.triangles.iter().filter(|_| !surface.is_sphere).map(|triangle| triangle.map(corner)).collect()
        });
        let radius = usable(surfaces.iter().map(|surface| surface.radius));
        let speed = usable([(poses.iter().map(|pose| square(pose.velocity)).sum::<f64>() / poses.len() as f64).sqrt()]);
        Scene {
            noun: "bodies",
            domain: Domain::new(3, self.lengths(), [false; 3]),
            shapes: shapes.collect(),
            obstacles: Vec::new(),
            species: surfaces.iter().map(|surface| surface.name.clone()).collect(),
            radius,
            speed,
            pace: usable([2.0 * radius / speed]),
            actions: &["kick", "remove"],
            addable: &["triangle", "sphere", "box"],
        }
    }

    fn scene_version(&self) -> u64 {
        self.radii().len() as u64
    }

    fn snapshot(&self) -> Snapshot {
        let radii = self.radii();
        let entity = |Pose { id, kind, position, velocity, orientation: [x, y, z, w], spin, spin_rate, .. }| {
            let own = |vector| rotated([w, -x, -y, -z], vector);
            let spin = Spin { orientation: [w, x, y, z], velocity: own(spin), acceleration: own(spin_rate) };
            let (shape, radius, spin) = (kind as u16, radii[kind as usize], Some(Box::new(spin)));
            Entity { id, shape, species: shape, radius, position, velocity, acceleration: [0.0; 3], spin }
        };
        Snapshot { time: Run::time(self), entities: self.poses().into_iter().map(entity).collect() }
    }

    fn gauges(&self) -> Gauges {
        Gauges { collisions: self.collisions(), borders: self.borders(), workers: WorkerGauge::all(self.profile()) }
    }

    fn decide(&mut self, order: serde_json::Value) -> Result<String> {
        let order: Decision = serde_json::from_value(order).map_err(|error| Error::Input(error.to_string()))?;
        Run::decide(self, Decision { time: None, ball: None, body: order.body.or(order.ball), ..order })?;
        Ok(format!("recorded at time {}", crate::run::figure(Run::time(self))))
    }

    fn script(&self) -> Result<String> {
        self.scenario().up_to(Run::time(self)).to_toml()
    }
}
