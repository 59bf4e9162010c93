//! Means over time, from samples at even times after the warm-up: the pressure, and kT in each degree of freedom.

use crate::bodies::{Harvest, State, Vector};
use crate::measure::{Blocks, Estimate, Estimates, Findings, Table, longest_transient};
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

#[derive(Clone, Serialize, Deserialize)]
pub struct Averages {
    warmup: f64,
    every: f64,
    /// The stops so far, of which the first is the end of the warm-up.
    stops: u64,
    /// Since the last stop.
    wall_impulse: Sum,
    blocks: Blocks,
}

impl Averages {
    pub fn new(scenario: &Scenario, state: &State) -> Averages {
        // A power of two, so that the usual end times fall on a sample.
        let apart = Some(libm::exp2(libm::ceil(libm::log2(2.0 * state.free_time())))).filter(|time| time.is_normal());
        let (warmup, every) = (scenario.warmup_time(), scenario.measure.every.or(apart).unwrap_or(1.0));
        let stops = u64::from(warmup == 0.0);
        Averages { warmup, every, stops, wall_impulse: Sum::default(), blocks: Blocks::new(COLUMNS) }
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

    /// With the kT along each axis, and then about each.
    pub fn findings(&self, volume: f64, finds_warmup: bool) -> (Findings, [[Option<Estimate>; 3]; 2]) {
        let watched = [PRESSURE].into_iter().chain(TRANSLATION..COLUMNS).filter(|_| finds_warmup);
        let (transient, mut blocks) =
            (longest_transient(watched.map(|column| self.blocks.mean(|row| row[column]))), self.blocks.clone());
        blocks.discard(transient);
        let each = |first: usize, count: usize| {
            [0, 1, 2].map(|axis| blocks.ratio(|row| row[first + axis], |row| row[count]).estimate())
        };
        let ideal = |row: &[f64]| row[TRANSLATION..ROTATION].iter().sum::<f64>() / 3.0;
        let estimates = Estimates {
            pressure: blocks.mean(|row| row[PRESSURE]).estimate(),
            compressibility: blocks.ratio(|row| row[PRESSURE] * volume, ideal).estimate(),
            ..Estimates::default()
        };
        let warmup = self.warmup + transient * self.every;
        let findings = Findings { warmup, estimates, warnings: Vec::new(), tables: vec![self.table()] };
        (findings, [each(TRANSLATION, BODIES), each(ROTATION, ROTORS)])
    }

    /// The means of each block, at the time of its middle.
    fn table(&self) -> Table {
        let columns = ["time", "pressure", "translational_temperature", "rotational_temperature"];
        let (mut table, mut begins) = (Table::new("blocks", &columns), self.warmup);
        for row in self.blocks.full() {
            let (length, kt) = (row[0] * self.every, |first: usize| row[first..first + 3].iter().sum::<f64>() / 3.0);
            let means = [row[PRESSURE] / row[0], kt(TRANSLATION) / row[BODIES], kt(ROTATION) / row[ROTORS]];
            table.push([begins + length / 2.0].into_iter().chain(means));
            begins += length;
        }
        table
    }
}
