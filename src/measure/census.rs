//! What kinds of ball a state has: what decides the ranges of tables and which theory applies.

use crate::physics::{Dynamics, Rule, mix};
use crate::state::{State, Sum};

/// With more species than this, tables have no column for each.
const MOST_LISTED: usize = 4;

pub struct Census {
    /// How many balls each species has.
    pub species: Vec<usize>,
    pub mean_diameter: f64,
    pub least_diameter: f64,
    pub one_size: bool,
    pub one_mass: bool,
}

impl Census {
    pub fn of(state: &State) -> Census {
        let (balls, mut species) = (&state.balls, Vec::new());
        for ball in balls {
            species.resize(species.len().max(usize::from(ball.species) + 1), 0);
            species[usize::from(ball.species)] += 1;
        }
        let mean = 2.0 * Sum::over(balls, |ball| ball.radius) / balls.len() as f64;
        Census {
            species,
            mean_diameter: if mean > 0.0 { mean } else { 1.0 },
            least_diameter: 2.0 * balls.iter().map(|ball| ball.radius).reduce(f64::min).unwrap_or(0.0),
            one_size: balls.iter().all(|ball| ball.radius == balls[0].radius),
            one_mass: balls.iter().all(|ball| ball.mass == balls[0].mass),
        }
    }

    /// How many species get columns of their own in tables.
    pub fn listed_species(&self) -> usize {
        if (2..=MOST_LISTED).contains(&self.species.len()) { self.species.len() } else { 0 }
    }
}

/// Whether every impact keeps the energy, and only impacts change a velocity but for gravity.
pub fn conserves_energy(dynamics: &Dynamics) -> bool {
    matches!(dynamics.rule, Rule::Elastic | Rule::Swap)
        && (dynamics.restitution, dynamics.wall_restitution) == (1.0, 1.0)
        && dynamics.wall_temperature.iter().all(Option::is_none)
        && dynamics.obstacles.iter().flat_map(|obstacles| &obstacles.restitution).all(|&share| share == 1.0)
        && dynamics.andersen.is_none()
        && dynamics.growth.is_none()
}

/// At most `most` of the indices below `count`, in order: one from each equal stretch, at a place that no lattice shares.
pub fn spread_indices(count: usize, most: usize) -> Vec<usize> {
    let (count, taken) = (count as u64, count.min(most) as u64);
    let pick = |stretch: u64| {
        let (start, end) = (stretch * count / taken, (stretch + 1) * count / taken);
        (start + mix(0, stretch) % (end - start)) as usize
    };
    (0..taken).map(pick).collect()
}
