//! How balls look.

use super::run::Shown;
use super::source::{Entity, Scene, usable};
use crate::run::balls::BallSystem;
use crate::state::{Scales, Sum};
use rayon::prelude::*;

/// Points are drawn with this share of their spacing as a radius.
pub const POINT: f64 = 0.05;

impl Shown for BallSystem {
    fn scene(&self) -> Scene {
        let state = self.state();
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

    fn scene_version(&self) -> u64 {
        self.changes
    }

    fn entities(&self) -> Vec<Entity> {
        let state = self.state();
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
        entities.collect()
    }
}
