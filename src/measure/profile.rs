//! Density and temperature along one axis.

use super::Settings;
use super::blocks::Blocks;
use super::census::Census;
use super::table::{Table, cells};
use crate::physics::vector::{square, sub};
use crate::state::{Heat, State, Sum};
use serde::{Deserialize, Serialize};

// A slab's columns, which those of the species follow.
const BALLS: usize = 0;
const TEMPERATURES: usize = 1;
const SPECIES: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    axis: usize,
    bins: usize,
    species: usize,
    pub blocks: Blocks,
}

impl Profile {
    /// The axis is the last one with walls, unless the settings name another.
    pub fn new(settings: &Settings, first: &State, census: &Census) -> Profile {
        let domain = &first.dynamics.domain;
        let usual = (0..domain.dim).rfind(|&axis| domain.is_walled(axis)).unwrap_or(domain.dim - 1);
        let (bins, species) = (settings.bins.unwrap_or(100), census.listed_species());
        let blocks = Blocks::new(1 + bins * (SPECIES + species));
        Profile { axis: settings.axis.map_or(usual, |axis| axis as usize), bins, species, blocks }
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let (domain, columns) = (&state.dynamics.domain, SPECIES + self.species);
        let (mut counts, mut temperatures) = (vec![0; self.bins * columns], vec![Sum::default(); self.bins]);
        let heat = Heat::of(state);
        for ball in state.balls.iter().map(|ball| state.present(ball)) {
            let bin = ((ball.x[self.axis] / domain.size[self.axis] * self.bins as f64) as usize).min(self.bins - 1);
            let slab = &mut counts[bin * columns..][..columns];
            slab[BALLS] += 1;
            temperatures[bin].add(ball.mass * square(sub(ball.v, heat.flow)) / heat.freedom(state, 1, ball.mass));
            if let Some(balls) = slab.get_mut(SPECIES + usize::from(ball.species)) {
                *balls += 1;
            }
        }
        let mut totals: Vec<f64> = state.world.sum_each(counts).into_iter().map(|count| count as f64).collect();
        for (slab, total) in totals.chunks_mut(columns).zip(Sum::totals(state.world, temperatures)) {
            slab[TEMPERATURES] = total;
        }
        self.blocks.sample(steps, totals);
    }

    pub fn table(&self, end: &State, temperature: f64) -> Table {
        let domain = &end.dynamics.domain;
        let (width, volume) = (domain.size[self.axis] / self.bins as f64, domain.volume() / self.bins as f64);
        let below = barometric(end, temperature).filter(|_| self.axis == domain.dim - 1);
        let mut columns =
            ["position", "density", "density_error", "temperature", "temperature_error"].map(String::from).to_vec();
        columns.extend((0..self.species).flat_map(|kind| [format!("density_{kind}"), format!("density_{kind}_error")]));
        columns.extend(below.iter().map(|_| "barometric".to_owned()));

        let mut table = Table::new("profile", &columns);
        for bin in 0..self.bins {
            let (at, low) = (1 + bin * (SPECIES + self.species), bin as f64 * width);
            let density = |column: usize| cells(self.blocks.mean(|row| row[at + column] / volume).estimate());
            let mut row = vec![low + width / 2.0];
            row.extend(density(BALLS));
            row.extend(cells(self.blocks.ratio(|row| row[at + TEMPERATURES], |row| row[at + BALLS]).estimate()));
            row.extend((0..self.species).flat_map(|kind| density(SPECIES + kind)));
            table.push(row.into_iter().chain(below.iter().map(|below| (below(low + width) - below(low)) / volume)));
        }
        table
    }
}

/// How many of an ideal gas of equal balls lie below a height.
fn barometric(state: &State, temperature: f64) -> Option<impl Fn(f64) -> f64> {
    let (dynamics, census) = (&state.dynamics, Census::of(state));
    let Census { count, least_diameter: diameter, least_mass: mass, .. } = census;
    let room = (dynamics.domain.size[dynamics.domain.dim - 1] - diameter).max(0.0);
    let weight = move |height: f64| libm::expm1(-mass * dynamics.gravity * height / temperature);
    let below = move |z: f64| count as f64 * weight((z - diameter / 2.0).clamp(0.0, room)) / weight(room);
    (dynamics.gravity != 0.0 && count > 0 && census.one_size && census.one_mass).then_some(below)
}
