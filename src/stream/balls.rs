//! A run of balls, as a source.

use super::source::{Entity, Gauges, Scene, Snapshot, Source, WorkerGauge, usable};
use crate::scenario::Decision;
use crate::state::{Scales, Sum};
use crate::{Error, Result, Run};
use rayon::prelude::*;
use std::time::Instant;

/// Points are drawn with this share of their spacing as a radius.
pub const POINT: f64 = 0.05;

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
        self.ball_count()
    }

    fn scene(&self) -> Scene {
        let state = self.engine().state();
        let (scales, domain) = (Scales::of(&state), state.dynamics.domain);
        let radius = Sum::over(&state.balls, |ball| ball.radius) / state.balls.len() as f64;
        Scene {
            noun: if domain.dim == 2 { "disks" } else { "spheres" },
            domain,
            shapes: vec![Vec::new()],
            obstacles: state.dynamics.obstacles.as_ref().map_or(Vec::new(), |all| all.surfaces.triangles.clone()),
            species: self.species().to_vec(),
            radius: usable([radius, POINT * scales.spacing]),
            speed: usable([scales.speed]),
            pace: usable([(2.0 * scales.spacing / scales.speed).min(20.0 * scales.free_time)]),
            actions: &["add", "kick", "remove"],
            addable: &[],
        }
    }

    fn snapshot(&self) -> Snapshot {
        let state = self.engine().state();
        let point = POINT * Scales::spacing(&state.dynamics.domain, state.balls.len());
        let entities = state.balls.par_iter().with_min_len(1 << 14).map(|ball| {
            let ball = state.present(ball);
            Entity {
                id: ball.id,
                species: ball.species,
                radius: if ball.radius > 0.0 { ball.radius } else { point },
                position: ball.x,
                velocity: ball.v,
                acceleration: state.dynamics.acceleration(),
                ..Entity::default()
            }
        });
        Snapshot { time: Run::time(self), entities: entities.collect() }
    }

    fn gauges(&self) -> Gauges {
        let workers = WorkerGauge::all(self.engine().profile());
        Gauges { collisions: self.collisions(), borders: self.engine().borders(), workers }
    }

    fn decide(&mut self, order: serde_json::Value) -> Result<String> {
        let decision: Decision = serde_json::from_value(order).map_err(|error| Error::Input(error.to_string()))?;
        self.decide_now(decision)
    }

    fn script(&self) -> Result<String> {
        self.scenario().up_to(Run::time(self)).to_toml()
    }
}
