//! The heat that each thermal wall gives to the balls.

use super::Findings;
use super::blocks::Blocks;
use super::clock::{Clock, Tempo};
use super::estimates::Walls;
use super::series::longest_transient;
use super::table::Table;
use crate::state::{State, Sum, Tally};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// The most mean free times in the first blocks.
const FIRST_BLOCK: f64 = 4.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeatFlux {
    pub clock: Clock,
    /// By `Wall::index`, since the last tick.
    open: Vec<Sum>,
    /// The heat from each wall.
    blocks: Blocks,
}

impl HeatFlux {
    pub fn new(start: f64, tempo: Tempo) -> HeatFlux {
        let clock = Clock::of_blocks(start, super::clock::round_down(FIRST_BLOCK * tempo.free_time));
        HeatFlux { clock, open: vec![Sum::default(); 6], blocks: Blocks::new(7) }
    }

    pub fn add(&mut self, tally: &Tally) {
        self.open.iter_mut().zip(&tally.wall_heat).for_each(|(sum, more)| sum.merge(more));
    }

    fn row(&self, steps: f64) -> Vec<f64> {
        [steps].into_iter().chain(self.open.iter().map(Sum::value)).collect()
    }

    pub fn tick(&mut self) {
        let steps = self.clock.tick();
        self.blocks.push(&self.row(steps));
        self.open.fill(Sum::default());
    }

    /// The time by which the heat from every wall has become steady, if it ever does.
    pub fn settled_at(&self) -> f64 {
        let means = (1..=6).map(|column| self.blocks.mean(|row| row[column]));
        self.clock.start + self.clock.step * longest_transient(means)
    }

    pub fn report(&self, end: &State, warmup: f64, into: &mut Findings) {
        let (domain, is_thermal) = (&end.dynamics.domain, end.dynamics.wall_temperature.map(|kt| kt.is_some()));
        let flux =
            |row: &[f64], wall: usize| row[1 + wall] * domain.size[wall / 2] / (domain.volume() * self.clock.step);
        let walls = || (0..6).filter(|&wall| is_thermal[wall] && domain.is_walled(wall / 2));
        let columns: Vec<_> = walls().map(|wall| Walls::NAMES[wall]).collect();
        let each = |row: &[f64]| walls().map(|wall| flux(row, wall) / row[0]).collect();
        into.tables.push(Table::over_time("heat_flux", &columns, &self.clock, &self.blocks, each));

        let mut blocks = self.blocks.clone();
        blocks.add(&self.row((end.time() - self.clock.last()).max(0.0) / self.clock.step));
        blocks.discard((warmup - self.clock.start) / self.clock.step - 1e-6);
        let mean = |wall: usize| blocks.mean(|row| flux(row, wall));
        let estimates = from_fn(|wall| mean(wall).estimate().filter(|_| walls().any(|thermal| thermal == wall)));
        into.estimates.heat_flux = (end.time() > self.clock.start).then(|| Walls::from(estimates));
        into.warnings.extend(walls().find_map(|wall| mean(wall).drift_warning("heat flux", &self.clock, false)));
    }
}
