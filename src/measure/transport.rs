//! The shear viscosity and the thermal conductivity, from how fast the squares of Helfand's moments grow.
//!
//! Time is cut into windows, and each two of those make a window of the next *level*. If a moment moves by `a` and then by
//! `b` in two windows of the length `L`, then `b² + 2ab` is on average what its square gains from the lag `L` to `2L`. That
//! slope is level once `L` outlasts the current's memory.

use super::blocks::{Blocks, Estimate, storable};
use super::clock::{Clock, Tempo, round_down};
use super::moments::Moments;
use super::series::ENOUGH_BLOCKS;
use super::table::{Table, cells};
use super::theory::Fluid;
use super::{Findings, Quantity};
use crate::physics::vector::dot;
use crate::state::State;
use crate::state::currents::{Currents, ENERGY};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// The most mean free times in the shortest window, which is at least half of this.
const WINDOW: f64 = 4.0;
/// The first level that may count as having no memory left. A dilute gas forgets its stress in 1.25 mean free times, and its
/// heat current in 1.9.
const FIRST_LEVEL: usize = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Level {
    windows: u64,
    /// How far the moments moved in the latest window.
    last: Currents,
    /// A step is one pair of windows. The columns are `b² + 2ab` of the shear stress and of the heat current.
    blocks: Blocks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transport {
    /// The viscosity, the conductivity or both.
    quantities: Vec<Quantity>,
    pub clock: Clock,
    pub moments: Moments,
    levels: Vec<Level>,
}

/// The products of the stress less its trace, and of the heat current, summed over their components.
fn products(dim: usize, a: &Currents, b: &Currents) -> [f64; 2] {
    let part = |of: &Currents, first: usize| from_fn(|index| of[first + index]);
    let sheared = |of: &Currents| from_fn(|d| if d < dim { of[d] - (of[0] + of[1] + of[2]) / dim as f64 } else { 0.0 });
    [dot(sheared(a), sheared(b)) + 2.0 * dot(part(a, 3), part(b, 3)), dot(part(a, ENERGY), part(b, ENERGY))]
}

impl Transport {
    pub fn new(quantities: Vec<Quantity>, start: f64, tempo: Tempo, first: &State) -> Transport {
        let clock = Clock::linear(start, round_down(WINDOW * tempo.free_time));
        Transport { quantities, clock, moments: Moments::new(first), levels: Vec::new() }
    }

    pub fn tick(&mut self, state: &State) {
        self.clock.tick();
        let mut moved = self.moments.take(state);
        for level in &mut self.levels {
            let before = std::mem::replace(&mut level.last, moved);
            let weighted = from_fn(|part| moved[part] + 2.0 * before[part]);
            level.blocks.sample(1.0, products(state.dynamics.domain.dim, &weighted, &moved));
            level.windows += 1;
            if level.windows % 2 == 1 {
                return;
            }
            moved = from_fn(|part| storable(before[part] + moved[part]));
        }
        self.levels.push(Level { windows: 1, last: moved, blocks: Blocks::new(3) });
    }

    fn window(&self, level: usize) -> f64 {
        libm::scalbn(self.clock.step, level as i32)
    }

    /// For each level that has any, its pairs of windows since `warmup`, and a column's mean slope over `unit`.
    fn slopes(&self, column: usize, warmup: f64, unit: f64) -> Vec<(f64, Estimate)> {
        let slope = |(index, level): (usize, &Level)| {
            let (mut blocks, window) = (level.blocks.clone(), self.window(index));
            let early = (warmup - self.clock.start) / window;
            blocks.discard(early);
            let slope = blocks.mean(|row| row[column] / (unit * window)).estimate()?;
            (level.windows as f64 >= early + 2.0).then(|| (blocks.totals()[0], slope))
        };
        self.levels.iter().enumerate().map_while(slope).collect()
    }

    pub fn report(&self, end: &State, warmup: f64, temperature: f64, is_steady: bool, into: &mut Findings) {
        let (domain, fluid) = (&end.dynamics.domain, Fluid::of(end));
        let (dim, energy) = (domain.dim as f64, 2.0 * domain.volume() * temperature);
        for &quantity in &self.quantities {
            let (name, column, unit, estimate) = match quantity {
                Quantity::Viscosity => {
                    ("viscosity", 1, (dim * dim + dim - 2.0) * energy, &mut into.estimates.viscosity)
                }
                _ => ("conductivity", 2, dim * energy * temperature, &mut into.estimates.conductivity),
            };
            let enskog = fluid.map(|fluid| fluid.enskog_transport(temperature)[column - 1]);
            let (slopes, columns) =
                (self.slopes(column, warmup, unit), ["lag", name, &format!("{name}_error"), "enskog"]);
            let mut table = Table::new(name, &columns[..3 + usize::from(enskog.is_some())]);
            for (level, &(_, slope)) in slopes.iter().enumerate() {
                table.push([self.window(level)].into_iter().chain(cells(Some(slope))).chain(enskog));
            }
            into.tables.push(table);
            let (found, warning) = self.choose(name, &slopes, warmup, is_steady);
            *estimate = found;
            into.warnings.extend(warning);
        }
    }

    /// The coefficient, and what is wrong with it.
    fn choose(
        &self,
        name: &str,
        slopes: &[(f64, Estimate)],
        warmup: f64,
        is_steady: bool,
    ) -> (Option<Estimate>, Option<String>) {
        let reliable = slopes.iter().take_while(|(pairs, _)| *pairs >= ENOUGH_BLOCKS as f64).count();
        if !is_steady {
            (None, Some(format!("there is no {name}, since the run never became steady")))
        } else if reliable <= FIRST_LEVEL + 1 {
            let rough = slopes.iter().take(FIRST_LEVEL + 1).next_back();
            let steps =
                (warmup - self.clock.start) / self.clock.step + ((ENOUGH_BLOCKS + 2) << (FIRST_LEVEL + 1)) as f64;
            let enough = self.clock.rounded_up(steps);
            let warning =
                format!("the run is too short for the {name} to have an error bar: run to --time {enough} or more");
            (rough.and_then(|(_, slope)| Estimate::new(slope.value, None)), Some(warning))
        } else if let Some(slope) = plateau(&slopes[..reliable].iter().map(|&(_, slope)| slope).collect::<Vec<_>>()) {
            (Some(slope), None)
        } else {
            let lag = self.window(reliable - 1);
            (None, Some(format!("there is no {name}: it is still growing with the lag at {lag}, so raise --time")))
        }
    }
}

/// The slope one level after the first that no longer one is clearly above. What that first one lacks may be as large as the
/// noise of the next, and it is the next that has no such bias.
fn plateau(slopes: &[Estimate]) -> Option<Estimate> {
    let holds = |&level: &usize| {
        let is_near = |(further, later): (usize, &Estimate)| {
            let sigmas = if further < 2 { 2.0 } else { 3.0 };
            later.error.is_none_or(|error| later.value - slopes[level].value <= sigmas * error)
        };
        slopes[level + 1].error.is_some() && slopes[level + 1..].iter().enumerate().all(is_near)
    };
    (FIRST_LEVEL..slopes.len() - 1).find(holds).map(|level| slopes[level + 1])
}
