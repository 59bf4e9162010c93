//! How balls look.

use super::run::Shown;
use super::source::{Entity, MOST_BONDS, Scene, Snapshot, usable};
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
        let pace = (2.0 * scales.spacing / scales.speed).min(20.0 * scales.free_time);
        let scales = [usable([radius, POINT * scales.spacing]), usable([scales.speed]), usable([pace])];
        let obstacles = state.dynamics.obstacles.as_ref().map_or(Vec::new(), |all| all.surfaces.triangles.clone());
        let bonds = state.dynamics.interactions.iter().flat_map(|all| all.bonds.pairs()).take(MOST_BONDS);
        Scene {
            obstacles,
            bonds: bonds.map(|(pair, _)| pair).collect(),
            ..Scene::of_balls(domain, self.species().to_vec(), scales)
        }
    }

    fn scene_version(&self) -> u64 {
        self.changes
    }

    fn snapshot(&self, time: f64) -> Snapshot {
        let state = self.state().with_fixed_balls();
        let spins = state.rotational_energy() > 0.0;
        let point = POINT * Scales::spacing(&state.dynamics.domain, state.balls.len());
        let entities = state.balls.par_iter().with_min_len(1 << 14).map(|ball| {
            let ball = state.present(ball);
            Entity {
                id: ball.id,
                species: ball.species,
                radius: if ball.radius > 0.0 { ball.radius } else { point },
                position: ball.x,
                velocity: ball.v,
                acceleration: if ball.is_fixed() { [0.0; 3] } else { state.dynamics.acceleration() },
                twirl: spins.then(|| state.extras.of(ball.id).spin.map(|rate| rate as f32)),
                ..Entity::default()
            }
        });
        let walls = state.dynamics.wall_motions().map(|(wall, motion)| {
            let (side, inward) = (state.dynamics.domain.size[wall.axis()], motion.at(state.clock).0);
            (wall.axis(), if wall.outward() > 0.0 { side - inward } else { inward })
        });
        Snapshot {
            time,
            entities: entities.collect(),
            walls: walls.collect(),
            width: Some(state.dynamics.domain.size[0]),
        }
    }
}
