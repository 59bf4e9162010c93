//! Density, velocity and temperature along one axis.

use super::Settings;
use super::blocks::{Blocks, Estimate};
use super::census::Census;
use super::table::{Table, cells};
use crate::physics::vector::{dot, scale, square};
use crate::state::{Heat, State, Sum};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

// A slab's columns, which those of the species follow.
const BALLS: usize = 0;
const TEMPERATURES: usize = 1;
const SPECIES: usize = 2;
// After those of all slabs come each slab's columns of flow: a mass and a momentum, of all balls and of those that were alone
// in it, and the number of balls whose degrees of freedom are no heat.
const ALL: usize = 0;
const LONE: usize = 4;
const TAKEN: usize = 8;
const FLOW_COLUMNS: usize = 9;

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
        let blocks = Blocks::new(1 + bins * (SPECIES + species + FLOW_COLUMNS));
        Profile { axis: settings.axis.map_or(usual, |axis| axis as usize), bins, species, blocks }
    }

    /// Where a slab's columns of flow begin in a row.
    fn flow_of(&self, bin: usize) -> usize {
        1 + self.bins * (SPECIES + self.species) + bin * FLOW_COLUMNS
    }

    /// Makes room for the columns of flow. Blocks that had none keep their temperatures, and have no say in the velocities.
    pub fn widen(&mut self) {
        self.blocks.widen(self.flow_of(self.bins));
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let (domain, columns) = (&state.dynamics.domain, SPECIES + self.species);
        // By slab: the mass, the momentum, and twice the kinetic energy.
        let (mut counts, mut sums) = (vec![0; self.bins * columns], vec![Sum::default(); 5 * self.bins]);
        for ball in state.balls.iter().map(|ball| state.present(ball)) {
            let bin = ((ball.x[self.axis] / domain.size[self.axis] * self.bins as f64) as usize).min(self.bins - 1);
            let slab = &mut counts[bin * columns..][..columns];
            slab[BALLS] += 1;
            let terms = [1.0, ball.v[0], ball.v[1], ball.v[2], square(ball.v)];
            sums[5 * bin..].iter_mut().zip(terms).for_each(|(sum, term)| sum.add(ball.mass * term));
            if let Some(balls) = slab.get_mut(SPECIES + usize::from(ball.species)) {
                *balls += 1;
            }
        }
        let mut totals: Vec<f64> = state.world.sum_each(counts).into_iter().map(|count| count as f64).collect();
        let (sums, heat, dim) = (Sum::totals(state.world, sums), Heat::of(state), domain.dim as f64);
        let mut flows = vec![[0.0; FLOW_COLUMNS]; self.bins];
        for ((slab, flow), &[mass, x, y, z, energy]) in
            totals.chunks_mut(columns).zip(&mut flows).zip(sums.as_chunks().0)
        {
            flow[ALL..][..4].copy_from_slice(&[mass, x, y, z]);
            if slab[BALLS] > 1.0 {
                (slab[TEMPERATURES], flow[TAKEN]) = ((energy - square([x, y, z]) / mass).max(0.0) / dim, 1.0);
            } else if slab[BALLS] == 1.0 {
                flow[LONE..][..4].copy_from_slice(&[mass, x, y, z]);
                (slab[TEMPERATURES], flow[TAKEN]) = (energy / dim, 1.0 - heat.freedom(state, 1, mass) / dim);
            }
        }
        self.blocks.sample(steps, totals.into_iter().chain(flows.into_iter().flatten()));
    }

    /// Balls are seen from their slab's centre of mass in each sample, which takes one ball's degrees of freedom. That would
    /// leave nothing of a lone ball, which is seen from the slab's mean flow instead.
    fn temperature(&self, bin: usize, dim: usize, totals: &[f64]) -> Option<Estimate> {
        let (at, flow) = (1 + bin * (SPECIES + self.species), self.flow_of(bin));
        let momentum = |row: &[f64], first: usize| from_fn(|d| row[flow + first + 1 + d]);
        let mass = totals[flow + ALL];
        let mean = scale(momentum(totals, ALL), if mass > 0.0 { 1.0 / mass } else { 0.0 });
        let shift = |row: &[f64]| (row[flow + LONE] * square(mean) - 2.0 * dot(momentum(row, LONE), mean)) / dim as f64;
        let taken = |row: &[f64]| row[flow + TAKEN] + if mass > 0.0 { row[flow + LONE] / mass } else { 0.0 };
        let freedom = |row: &[f64]| row[at + BALLS] - taken(row);
        self.blocks
            .ratio(|row| row[at + TEMPERATURES] + shift(row), freedom)
            .estimate()
            .filter(|_| freedom(totals) > 0.5)
    }

    pub fn table(&self, end: &State, temperature: f64) -> Table {
        let domain = &end.dynamics.domain;
        let (width, volume) = (domain.size[self.axis] / self.bins as f64, domain.volume() / self.bins as f64);
        let below = barometric(end, temperature).filter(|_| self.axis == domain.dim - 1);
        let mut columns =
            ["position", "density", "density_error", "temperature", "temperature_error"].map(String::from).to_vec();
        columns.extend((0..self.species).flat_map(|kind| [format!("density_{kind}"), format!("density_{kind}_error")]));
        let axes = &["x", "y", "z"][..domain.dim];
        columns.extend(axes.iter().flat_map(|axis| [format!("velocity_{axis}"), format!("velocity_{axis}_error")]));
        columns.extend(below.iter().map(|_| "barometric".to_owned()));

        let (mut table, totals) = (Table::new("profile", &columns), self.blocks.totals());
        for bin in 0..self.bins {
            let (at, low) = (1 + bin * (SPECIES + self.species), bin as f64 * width);
            let density = |column: usize| cells(self.blocks.mean(|row| row[at + column] / volume).estimate());
            let mut row = vec![low + width / 2.0];
            row.extend(density(BALLS));
            row.extend(cells(self.temperature(bin, domain.dim, &totals)));
            row.extend((0..self.species).flat_map(|kind| density(SPECIES + kind)));
            let mass = self.flow_of(bin) + ALL;
            let velocity = |d: usize| cells(self.blocks.ratio(|row| row[mass + 1 + d], |row| row[mass]).estimate());
            row.extend((0..domain.dim).flat_map(velocity));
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
