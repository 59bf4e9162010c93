//! Means over time, from samples at even times after the warm-up: the pressure, and kT in each degree of freedom.

use crate::bodies::{Harvest, State, Vector};
use crate::measure::{Blocks, Estimate, longest_transient};
use crate::scenario::Scenario;
use crate::state::Sum;
use serde::{Deserialize, Serialize};

/// The columns of a block, after its length.
const PRESSURE: usize = 1;
const BODIES: usize = 2;
const ROTORS: usize = 3;
/// Twice the energy, along each axis and then about each.
const TRANSLATION: usize = 4;
const ROTATION: usize = 7;
const COLUMNS: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Meter {
    warmup: f64,
    every: f64,
    /// The stops so far, of which the first is the end of the warm-up.
    stops: u64,
    /// Since the last stop.
    wall_impulse: Sum,
    blocks: Blocks,
}

/// A quantity that cannot be estimated is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct Means {
    /// The time at which they begin.
    pub warmup: f64,
    /// The force on the walls, over their area.
    pub pressure: Option<Estimate>,
    /// PV / NkT, with the kT of translation.
    pub compressibility: Option<Estimate>,
    /// Twice the mean energy along each axis of the cage.
    pub translational_temperature: [Option<Estimate>; 3],
    /// Twice the mean energy about each principal axis, of the bodies that are not spheres.
    pub rotational_temperature: [Option<Estimate>; 3],
}

impl Meter {
    pub fn new(scenario: &Scenario, state: &State) -> Meter {
        // A power of two, so that the usual end times fall on a sample.
        let apart = Some(libm::exp2(libm::ceil(libm::log2(2.0 * state.free_time())))).filter(|time| time.is_normal());
        let (warmup, every) = (scenario.warmup_time(), scenario.measure.every.or(apart).unwrap_or(1.0));
        let stops = u64::from(warmup == 0.0);
        Meter { warmup, every, stops, wall_impulse: Sum::default(), blocks: Blocks::new(COLUMNS) }
    }

    pub fn next_stop(&self) -> f64 {
        self.warmup + self.stops as f64 * self.every
    }

    pub fn add(&mut self, harvest: &Harvest) {
        self.wall_impulse.merge(&harvest.wall_impulse);
    }

    /// At `next_stop`.
    pub fn observe(&mut self, state: &State) {
        let (impulse, size) = (std::mem::take(&mut self.wall_impulse).value(), state.cage.size);
        self.stops += 1;
        if self.stops == 1 {
            return;
        }
        // The bodies are in id order on every engine, so plain sums give the same bits.
        let (mut rotors, mut translation, mut rotation) = (0.0, Vector::ZERO, Vector::ZERO);
        for body in &state.bodies {
            let solid = state.cage.solid(body);
            let precesses = solid.inertia != Vector::splat(solid.inertia.x);
            let [along, about] = if precesses { state.present(body).energies(solid) } else { body.energies(solid) };
            translation += 2.0 * along;
            if !solid.is_round() {
                (rotors, rotation) = (rotors + 1.0, rotation + 2.0 * about);
            }
        }
        let area = 2.0 * (size.x * size.y + size.y * size.z + size.z * size.x);
        let first = [impulse / (area * self.every), state.bodies.len() as f64, rotors];
        self.blocks.sample(1.0, [first, translation.into(), rotation.into()].concat());
    }

    pub fn means(&self, volume: f64, finds_warmup: bool) -> Means {
        let watched = [PRESSURE].into_iter().chain(TRANSLATION..COLUMNS).filter(|_| finds_warmup);
        let (transient, mut blocks) =
            (longest_transient(watched.map(|column| self.blocks.mean(|row| row[column]))), self.blocks.clone());
        blocks.discard(transient);
        let each = |first: usize, count: usize| {
            [0, 1, 2].map(|axis| blocks.ratio(|row| row[first + axis], |row| row[count]).estimate())
        };
        let ideal = |row: &[f64]| row[TRANSLATION..ROTATION].iter().sum::<f64>() / 3.0;
        Means {
            warmup: self.warmup + transient * self.every,
            pressure: blocks.mean(|row| row[PRESSURE]).estimate(),
            compressibility: blocks.ratio(|row| row[PRESSURE] * volume, ideal).estimate(),
            translational_temperature: each(TRANSLATION, BODIES),
            rotational_temperature: each(ROTATION, ROTORS),
        }
    }
}
