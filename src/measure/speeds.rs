//! The distribution of speeds.

use super::blocks::{Blocks, storable};
use super::census::spread_ids;
use super::table::{Table, cells};
use super::{Settings, theory};
use crate::physics::Ball;
use crate::physics::vector::square;
use crate::state::{Balls, Heat, State};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speeds {
    bins: usize,
    /// The end of the last bin, or 0 until a ball has moved. It doubles when a ball is faster, so none is left out.
    top: f64,
    /// The share of the balls in each bin.
    pub blocks: Blocks,
}

impl Speeds {
    pub fn new(settings: &Settings) -> Speeds {
        let bins = settings.bins.unwrap_or(80);
        Speeds { bins, top: 0.0, blocks: Blocks::new(1 + bins) }
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let heat = Heat::of(state);
        let speed = |ball: &Ball| square(heat.velocity(state, ball)).sqrt();
        let (fastest, count) = (state.range(speed).1.max(0.0), state.count() as f64);
        if self.top == 0.0 {
            self.top = storable((1.5 * fastest).max(4.0 * state.sum(speed) / count));
        }
        while storable(fastest) > self.top {
            self.top = storable(2.0 * self.top);
            self.blocks.halve_resolution();
        }
        let mut counts = vec![0u64; self.bins];
        for ball in &state.balls {
            counts[((speed(ball) / self.top * self.bins as f64) as usize).min(self.bins - 1)] += 1;
        }
        self.blocks.sample(steps, state.world.sum_each(counts).into_iter().map(|balls| balls as f64 / count));
    }

    pub fn table(&self, end: &State, temperature: f64) -> Table {
        let mut table = Table::new("speeds", &["speed", "density", "density_error", "maxwell"]);
        let masses: Vec<_> = end.fetch(spread_ids(end, 4096)).iter().map(|ball| ball.mass).collect();
        let (width, dim) = (self.top / self.bins as f64, end.dynamics.domain.dim);
        for bin in (0..self.bins).filter(|_| width > 0.0) {
            let speed = (bin as f64 + 0.5) * width;
            let [density, error] = cells(self.blocks.mean(|row| row[1 + bin] / width).estimate());
            let maxwell = masses.iter().map(|mass| theory::maxwell(dim, temperature / mass, speed)).sum::<f64>();
            table.push([speed, density, error, maxwell / masses.len() as f64]);
        }
        table
    }
}
