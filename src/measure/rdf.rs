//! The radial distribution function g(r), of all balls and of each two species.

use super::Settings;
use super::blocks::Blocks;
use super::census::Census;
use super::neighbourhood::Neighbourhood;
use super::table::{Table, cells};
use super::theory::Fluid;
use crate::physics::Domain;
use crate::space::pairs::{Pair, Reach};
use crate::state::{Balls, State};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rdf {
    /// The least contact distance, where the first bin begins.
    start: f64,
    width: f64,
    bins: usize,
    /// The species with columns of their own.
    species: usize,
    /// Pairs in each bin, for each pair of species in the order of `kinds`.
    pub blocks: Blocks,
}

/// The pairs of species, or one pair that stands for all balls.
fn kinds(species: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..species.max(1)).flat_map(|high| (0..=high).map(move |low| (low, high)))
}

impl Rdf {
    pub fn new(settings: &Settings, first: &State, census: &Census) -> Result<Rdf> {
        let (domain, start) = (&first.dynamics.domain, census.least_diameter);
        let longest = domain.size[..domain.dim].iter().copied().fold(1.5 * start, f64::max);
        let usual = (4.0 * census.mean_diameter).min(longest / 2.0).max(1.5 * start);
        let end = settings.max_distance.unwrap_or(usual);
        if end <= start || end > longest {
            return Err(Error::setting(format!(
                "«measure.max_distance» is {end}: it must be above the least contact distance, {start}, \
                 and at most the box's longest side, {longest}"
            )));
        }
        let (bins, species) = (settings.bins.unwrap_or(150), census.listed_species());
        let blocks = Blocks::new(1 + bins * kinds(species).count());
        Ok(Rdf { start, width: (end - start) / bins as f64, bins, species, blocks })
    }

    fn edge(&self, bin: usize) -> f64 {
        self.start + self.width * bin as f64
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let reach = Reach::centres(self.edge(self.bins));
        let near = Neighbourhood::of(state, reach);
        let species = |index: usize| usize::from(near.ball(index).species).min(self.species - 1);
        let count = |counts: &mut [u64], pair: Pair| {
            let (a, b) = if self.species == 0 { (0, 0) } else { (species(pair.a), species(pair.b)) };
            let kind = a.max(b) * (a.max(b) + 1) / 2 + a.min(b);
            counts[kind * self.bins + (((pair.distance() - self.start) / self.width) as usize).min(self.bins - 1)] += 1;
        };
        let counts = near.count(reach, self.bins * kinds(self.species).count(), count);
        self.blocks.sample(steps, counts.into_iter().map(|pairs| pairs as f64));
    }

    pub fn table(&self, end: &State) -> Table {
        let (census, fluid) = (Census::of(end), Fluid::of(end));
        let partials: Vec<_> = kinds(self.species).filter(|_| self.species > 0).collect();
        let theory = fluid.as_ref().and_then(Fluid::radial_distribution);
        let mut columns = ["r", "g", "g_error"].map(String::from).to_vec();
        columns.extend(partials.iter().flat_map(|(a, b)| [format!("g_{a}_{b}"), format!("g_{a}_{b}_error")]));
        columns.extend(theory.iter().map(|_| "percus_yevick".to_owned()));

        let mut table = Table::new("rdf", &columns);
        let (room, balls) = (room_for_centres(&end.dynamics.domain, census.mean_diameter), end.count() as f64);
        let free_share = end.dynamics.free_volume_at(end.clock) / end.dynamics.domain.volume();
        let members = |kind: usize| census.species.get(kind).map_or(0.0, |&balls| balls as f64);
        for bin in 0..self.bins {
            let r = self.edge(bin) + self.width / 2.0;
            let shell = room.ball_volume(self.edge(bin + 1)) - room.ball_volume(self.edge(bin));
            let chance = shell * share_inside(&room, r) / (room.volume() * free_share);
            let all = |row: &[f64]| row[1 + bin..].iter().step_by(self.bins).sum::<f64>();
            let mut row = vec![r];
            row.extend(cells(self.blocks.mean(|row| all(row) / (0.5 * balls * balls * chance)).estimate()));
            for (kind, &(a, b)) in partials.iter().enumerate() {
                let pairs = members(a) * members(b) * if a == b { 0.5 } else { 1.0 };
                row.extend(cells(
                    self.blocks.mean(|row| row[1 + kind * self.bins + bin] / (pairs * chance)).estimate(),
                ));
            }
            table.push(row.into_iter().chain(theory.iter().map(|g| g(r))));
        }
        table
    }
}

/// Centres keep a radius from each wall.
fn room_for_centres(domain: &Domain, diameter: f64) -> Domain {
    let side = |d: usize| (domain.size[d] - diameter).max(0.05 * domain.size[d]);
    Domain { size: from_fn(|d| if domain.is_walled(d) { side(d) } else { domain.size[d] }), ..*domain }
}

/// The chance that a step of length `r`, from anywhere and in any direction, crosses no wall.
fn share_inside(room: &Domain, r: f64) -> f64 {
    const NODES: u32 = 128;
    if !room.has_walls() {
        return 1.0;
    }
    let nodes = || (0..NODES).map(|node| (f64::from(node) + 0.5) / f64::from(NODES));
    let inside = |d: usize, part: f64| if room.is_walled(d) { (1.0 - r * part / room.size[d]).max(0.0) } else { 1.0 };
    let turns: Vec<_> = nodes().map(|turn| libm::sincos(FRAC_PI_2 * turn)).collect();
    let ring = |radius: f64| {
        turns.iter().map(|(sin, cos)| inside(0, radius * cos) * inside(1, radius * sin)).sum::<f64>() / f64::from(NODES)
    };
    if room.dim == 2 {
        return ring(1.0);
    }
    nodes().map(|z| inside(2, z) * ring((1.0 - z * z).sqrt())).sum::<f64>() / f64::from(NODES)
}
