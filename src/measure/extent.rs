//! The number of balls and the volume, where they change all through a run, and the flow that changes the number.
//!
//! Its columns are the last of a block of `Thermo`.

use super::blocks::{Blocks, storable};
use super::series::Ratio;
use super::{Estimates, Plan};
use crate::state::{Balls, State};
use serde::{Deserialize, Serialize};

// Integrals of a reading over steps.
const BALLS: usize = 0;
const VOLUME: usize = 1;
const PACKING: usize = 2;
/// The balls that sources added. Those that each sink took follow.
const ADDED: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// At the last tick.
    reading: [f64; ADDED],
    /// The columns from `ADDED` on, since the last tick. There are none if only the box changes.
    counts: Vec<u64>,
}

fn read(state: &State) -> [f64; ADDED] {
    [state.count() as f64, state.dynamics.free_volume(), state.packing_fraction()].map(storable)
}

impl Extent {
    /// `None` if the balls and their box stay as they are.
    pub fn new(plan: Plan, state: &State) -> Option<Extent> {
        let counts = vec![0; plan.flow.map_or(0, |flow| 1 + flow.sinks)];
        (plan.resizes || plan.flow.is_some()).then(|| Extent { reading: read(state), counts })
    }

    pub fn width(&self) -> usize {
        ADDED + self.counts.len()
    }

    pub fn has_flow(&self) -> bool {
        !self.counts.is_empty()
    }

    pub fn begin(&mut self, state: &State) {
        self.reading = read(state);
    }

    /// What the sources added, and then what each sink took.
    pub fn count(&mut self, counts: &[u64]) {
        self.counts.iter_mut().zip(counts).for_each(|(count, more)| *count += more);
    }

    /// What the last `steps` add to a block.
    pub fn row(&mut self, steps: f64, state: &State) -> Vec<f64> {
        let before = std::mem::replace(&mut self.reading, read(state));
        let integrals = before.into_iter().zip(self.reading).map(|(before, now)| 0.5 * (before + now) * steps);
        integrals.chain(self.counts.iter_mut().map(|count| std::mem::take(count) as f64)).collect()
    }

    fn own<'a>(&self, row: &'a [f64]) -> &'a [f64] {
        &row[row.len() - self.width()..]
    }

    /// A block's mean number of balls, if it had any.
    pub fn balls(&self, row: &[f64]) -> Option<f64> {
        Some(self.own(row)[BALLS] / row[0]).filter(|&balls| balls > 0.0)
    }

    /// A block's mean volume, if it has lasted at all.
    pub fn volume(&self, row: &[f64]) -> Option<f64> {
        Some(self.own(row)[VOLUME] / row[0]).filter(|&volume| volume > 0.0)
    }

    fn removed(&self, row: &[f64]) -> f64 {
        self.own(row).iter().skip(ADDED + 1).sum()
    }

    /// What must be steady for the run to be.
    pub fn means(&self, blocks: &Blocks) -> [Ratio; 2] {
        [self.packing(blocks), blocks.mean(|row| self.removed(row))]
    }

    pub fn packing(&self, blocks: &Blocks) -> Ratio {
        blocks.mean(|row| self.own(row)[PACKING])
    }

    /// `step` is the time in one step.
    pub fn estimate(&self, blocks: &Blocks, step: f64, into: &mut Estimates) {
        let rate = |column: usize| blocks.mean(|row| self.own(row)[column] / step).estimate();
        into.mean_packing_fraction = self.packing(blocks).estimate();
        if self.has_flow() {
            into.mean_balls = blocks.mean(|row| self.own(row)[BALLS]).estimate();
            into.inflow_rate = rate(ADDED);
            into.flow_rate = blocks.mean(|row| self.removed(row) / step).estimate();
            into.sink_flow_rate = (ADDED + 1..self.width()).map(rate).collect();
        }
    }
}
