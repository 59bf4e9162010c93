//! The excess chemical potential by Widom's insertion: minus the logarithm of the mean Boltzmann weight of a ball that is
//! put at a random place, and never kept.

use super::blocks::{Blocks, Estimate, storable};
use super::census::Census;
use super::clock::Clock;
use super::neighbourhood::Neighbourhood;
use super::table::Table;
use super::theory::Fluid;
use super::{Findings, Settings};
use crate::physics::vector::square;
use crate::physics::{Ball, Random, Stream, Vector};
use crate::space::pairs::{Pairs, Reach};
use crate::state::{Balls, Heat, State, Sum};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// By default a sample tries one place for each ball, within these limits.
const USUAL: (usize, usize) = (256, 1 << 16);
/// With fewer places that had room, the scatter of blocks says little.
const ENOUGH_FITS: u64 = 50;

/// The ball that is tried for a species, or for all balls if they have no listed species.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Probe {
    species: u16,
    radius: f64,
    /// Of all balls, those that it stands for.
    share: f64,
    /// The places so far that had room for it.
    fits: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Insertion {
    places: usize,
    probes: Vec<Probe>,
    /// The mean weight of each probe.
    pub blocks: Blocks,
}

/// The energy of `probe` at its place among the balls of `near`, which is infinite if it has no room.
fn energy(
    state: &State,
    near: &Neighbourhood,
    pairs: &Pairs<impl Fn(usize) -> (Vector, f64) + Sync>,
    probe: &Ball,
) -> f64 {
    let (domain, mut total) = (&state.dynamics.domain, Sum::default());
    let is_inside =
        |d: usize| !domain.is_walled(d) || (probe.radius..=domain.size[d] - probe.radius).contains(&probe.x[d]);
    let overlaps = |index: usize, separation: Vector| {
        let (Some(all), other) = (&state.dynamics.interactions, near.ball(index)) else { return true };
        total.add(all.energy([probe, other], separation, || None));
        square(separation).sqrt() <= all.between(probe, other).core() * (probe.radius + other.radius)
    };
    let fits = (0..3).all(is_inside) && !pairs.any_such(probe.x, probe.radius, range(state), overlaps);
    if fits { total.value() } else { f64::INFINITY }
}

/// No ball beyond this changes a probe's energy.
fn range(state: &State) -> Reach {
    Reach::contacts(state.dynamics.interactions.as_ref().map_or(1.0, |all| all.range()))
}

/// The sum of the weights of `probe` at some places, and how many are above 0. It is collective.
///
/// A place is tried by the lowest rank that holds a ball in range of it, whose halo then has all the others that are.
fn try_places(state: &State, probe: &Ball, places: &[Vector], temperature: f64) -> (f64, u64) {
    let (world, mut is_mine) = (state.world, vec![true; places.len()]);
    if !world.is_alone() {
        let own = Neighbourhood::own(state);
        let (pairs, last) = (own.pairs(), world.size() - 1);
        let claim = |&x: &Vector| if pairs.any_around(x, probe.radius, range(state)) { world.rank() } else { last };
        let ranks = world.reduce_each(places.iter().map(claim).collect(), |rank, other| *rank = other.min(*rank));
        is_mine = ranks.into_iter().map(|rank| rank == world.rank()).collect();
    }
    let near = Neighbourhood::of(state, Reach::contacts(2.0 * range(state).stretch));
    let pairs = near.pairs();
    let at = |(&x, is_mine): (&Vector, bool)| {
        let energy = if is_mine { energy(state, &near, &pairs, &Ball { x, ..*probe }) } else { f64::INFINITY };
        storable(libm::exp(-energy / temperature))
    };
    let weights: Vec<f64> = places.par_iter().zip(is_mine).with_min_len(1024).map(at).collect();
    let fits = world.sum(weights.iter().filter(|&&weight| weight > 0.0).count() as u64);
    (Sum::totals(world, vec![weights.into_iter().collect()])[0], fits)
}

impl Insertion {
    pub fn new(settings: &Settings, first: &State, census: &Census) -> Insertion {
        let listed = census.listed_species();
        let probe = |species: u16| {
            let count = if listed == 0 { census.count } else { census.species[usize::from(species)] } as f64;
            let radii = first.sum(|ball| if listed == 0 || ball.species == species { ball.radius } else { 0.0 });
            Probe { species, radius: radii / count.max(1.0), share: count / census.count.max(1) as f64, fits: 0 }
        };
        let probes: Vec<_> = (0..listed.max(1) as u16).map(probe).collect();
        let places = settings.insertions.unwrap_or(census.count.clamp(USUAL.0, USUAL.1));
        Insertion { places, blocks: Blocks::new(1 + probes.len()), probes }
    }

    /// The places are a function of the seed and of the sample's `number`.
    pub fn sample(&mut self, state: &State, number: u64, steps: f64) {
        let domain = &state.dynamics.domain;
        let mut random = Random::new(state.dynamics.seed, Stream::Insertion, (number >> 32) as u32, number as u32);
        let place = |_| from_fn(|d| if d < domain.dim { random.uniform() * domain.size[d] } else { 0.0 });
        let places: Vec<Vector> = (0..self.places).map(place).collect();
        // With no bath the kT of the moment stands in, which is right to one part in the number of balls.
        let bath = Some(state.dynamics.hottest_bath()).filter(|&bath| bath > 0.0);
        let temperature = bath.unwrap_or_else(|| Heat::of(state).temperature).max(f64::MIN_POSITIVE);
        let mean = |probe: &mut Probe| {
            let ball = Ball { species: probe.species, ..Ball::new(0, [0.0; 3], [0.0; 3], probe.radius, 1.0) };
            let (total, fits) = try_places(state, &ball, &places, temperature);
            probe.fits += fits;
            total / places.len() as f64
        };
        self.blocks.sample(steps, self.probes.iter_mut().map(mean));
    }

    /// The probes that stand for some balls, each with its column.
    fn present(&self) -> impl Iterator<Item = (usize, &Probe)> {
        (1..).zip(&self.probes).filter(|(_, probe)| probe.share > 0.0)
    }

    /// The mean over the balls, from a row of totals.
    fn potential(&self, row: &[f64]) -> f64 {
        self.present().map(|(column, probe)| probe.share * libm::log(row[0] / row[column])).sum()
    }

    pub fn table(&self, clock: &Clock, end: &State) -> Table {
        let (theory, listed) = (Fluid::of(end).map(|fluid| fluid.chemical_potential()), self.probes.len() > 1);
        let species = || (0..self.probes.len()).filter(|_| listed);
        let mut columns = vec!["chemical_potential".to_owned()];
        columns.extend(species().map(|kind| format!("chemical_potential_{kind}")));
        columns.extend(theory.map(|_| "equation_of_state".to_owned()));
        let each = |row: &[f64]| {
            let own =
                |kind: usize| if self.probes[kind].share > 0.0 { libm::log(row[0] / row[1 + kind]) } else { f64::NAN };
            let all = [self.potential(row)].into_iter().chain(species().map(own)).chain(theory);
            all.map(|value| if value.is_finite() { value } else { f64::NAN }).collect()
        };
        Table::over_time("chemical_potential", &columns, clock, &self.blocks, each)
    }

    pub fn estimate(&self, into: &mut Findings) {
        let totals = self.blocks.totals();
        // To first order, the logarithm of a mean moves by the share that the mean does.
        let of = |parts: &[(usize, f64)]| {
            let value = parts.iter().map(|&(column, share)| share * libm::log(totals[0] / totals[column])).sum();
            let pull =
                |row: &[f64]| parts.iter().map(|&(column, share)| share * row[column] / totals[column]).sum::<f64>();
            let error = self.blocks.mean(|row| pull(row) * totals[0]).estimate()?.error;
            Estimate::new(value, error.filter(|_| parts.iter().all(|part| self.probes[part.0 - 1].fits >= ENOUGH_FITS)))
        };
        let Some(fits) = self.present().map(|(_, probe)| probe.fits).min() else { return };
        let all: Vec<_> = self.present().map(|(column, probe)| (column, probe.share)).collect();
        into.estimates.chemical_potential = of(&all);
        if self.probes.len() > 1 {
            let own = |(column, probe): (usize, &Probe)| of(&[(column, 1.0)]).filter(|_| probe.share > 0.0);
            into.estimates.species_chemical_potential = (1..).zip(&self.probes).map(own).collect();
        }
        if fits < ENOUGH_FITS {
            into.warnings.push(format!(
                "only {fits} insertions found room, and the chemical potential needs {ENOUGH_FITS} for an error bar: raise \
                 measure.insertions or --time. In a dense fluid or a crystal none may ever succeed"
            ));
        }
    }
}
