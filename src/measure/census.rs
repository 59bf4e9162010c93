//! What kinds of ball a state has: what decides the ranges of tables and which theory applies.

use crate::physics::{BallId, Dynamics, Rule, mix};
use crate::state::{Balls, State};

/// With more species than this, tables have no column for each.
const MOST_LISTED: usize = 4;

pub struct Census {
    /// How many balls each species has.
    pub species: Vec<usize>,
    pub count: usize,
    pub mean_diameter: f64,
    pub least_diameter: f64,
    pub least_mass: f64,
    pub one_size: bool,
    pub one_mass: bool,
}

impl Census {
    pub fn of(state: &State) -> Census {
        let mut species = vec![0; (state.range(|ball| ball.species.into()).1 + 1.0) as usize];
        state.balls.iter().for_each(|ball| species[usize::from(ball.species)] += 1);
        let species = state.world.reduce_each(species, |count, more| *count += more);
        let count: usize = species.iter().sum();
        let mean = 2.0 * state.sum(|ball| ball.radius) / count as f64;
        let (radii, masses) = (state.range(|ball| ball.radius), state.range(|ball| ball.mass));
        Census {
            species,
            count,
            mean_diameter: if mean > 0.0 { mean } else { 1.0 },
            least_diameter: if count > 0 { 2.0 * radii.0 } else { 0.0 },
            least_mass: masses.0,
            one_size: radii.0 >= radii.1,
            one_mass: masses.0 >= masses.1,
        }
    }

    /// How many species get columns of their own in tables.
    pub fn listed_species(&self) -> usize {
        if (2..=MOST_LISTED).contains(&self.species.len()) { self.species.len() } else { 0 }
    }
}

/// Whether every impact keeps the kinetic energy of flight, and only impacts change a velocity but for gravity.
pub fn conserves_energy(dynamics: &Dynamics) -> bool {
    matches!(dynamics.rule, Rule::Elastic | Rule::Swap)
        && (dynamics.restitution, dynamics.wall_restitution) == (1.0, 1.0)
        && dynamics.wall_temperature.iter().all(Option::is_none)
        && dynamics.obstacles.iter().flat_map(|obstacles| &obstacles.restitution).all(|&share| share == 1.0)
        && dynamics.moving_walls.is_none()
        && dynamics.andersen.is_none()
        && dynamics.growth.is_none()
        && !dynamics.has_extras()
}

/// The same for the whole energy, with that of steps and of spin.
pub fn is_conservative(dynamics: &Dynamics) -> bool {
    let smooth = Dynamics { interactions: None, roughness: None, wall_roughness: None, ..dynamics.clone() };
    conserves_energy(&smooth) && dynamics.roughness.iter().chain(&dynamics.wall_roughness).all(|it| it.is_perfect())
}

/// At most `most` of the balls, in order: one from each equal stretch, at a place that no lattice shares.
pub fn spread_ids(state: &State, most: usize) -> Vec<BallId> {
    let count = state.count();
    let (count, taken) = (count as u64, count.min(most) as u64);
    let pick = |stretch: u64| {
        let (start, end) = (stretch * count / taken, (stretch + 1) * count / taken);
        (start + mix(0, stretch) % (end - start)) as usize
    };
    state.ids_at(&(0..taken).map(pick).collect::<Vec<_>>())
}
