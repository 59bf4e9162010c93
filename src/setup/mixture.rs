//! How many balls there are of each species, and their radii and masses.

use super::{each, fit};
use crate::Result;
use crate::error::refuse;
use crate::formats::Frame;
use crate::physics::{Ball, Domain, Random, Stream, mix};
use crate::ranks::World;
use crate::scenario::{Distribution, Scenario, Species, Start};
use crate::state::{Balls, Share};
use rayon::prelude::*;

/// The species of a scenario: one with all the defaults, if it names none.
pub(super) struct Mixture<'a> {
    scenario: &'a Scenario,
    kinds: Vec<Species>,
    /// Measured balls, whose sizes stand in for drawn ones.
    list: Option<Frame>,
}

impl Mixture<'_> {
    pub fn of(scenario: &Scenario) -> Mixture<'_> {
        let kinds = if scenario.species.is_empty() { vec![Species::default()] } else { scenario.species.clone() };
        Mixture { scenario, kinds, list: None }
    }

    /// The `list` has radii and at least one ball, and `kinds` are its species.
    pub fn listed(scenario: &Scenario, list: Frame, kinds: Vec<Species>) -> Mixture<'_> {
        Mixture { scenario, kinds, list: Some(list) }
    }

    pub fn into_kinds(self) -> Vec<Species> {
        self.kinds
    }

    /// The number of balls whose volumes add up to `filled`, on average. `unit` is the volume at radius 1.
    pub fn count_that_fills(&self, filled: f64, dim: usize, unit: f64) -> Result<u64> {
        let volume = |kind: &Species| {
            let variance = kind.polydispersity.map_or(0.0, |width| width * width);
            let spread = match (dim, kind.distribution) {
                (2, _) => 1.0 + variance,
                (_, Some(Distribution::Lognormal)) => libm::pow(1.0 + variance, 3.0),
                _ => 1.0 + 3.0 * variance,
            };
            unit * libm::pow(self.mean_radius(kind), dim as f64) * spread
        };
        let total = |term: &dyn Fn(&Species) -> f64| self.kinds.iter().map(term).sum::<f64>();
        let counted = total(&|kind| kind.count.unwrap_or(0) as f64 * volume(kind));
        let each = total(&|kind| weight(kind) * volume(kind)) / total(&weight);
        if each == 0.0 || each.is_nan() {
            refuse!("balls of radius 0 or share 0 cannot fill a box to «density»: give «balls» and «box» alone");
        }
        if counted > filled {
            refuse!("the species that give a count already exceed «density» in this «box»: raise one of the two");
        }
        Ok(self.counted().saturating_add(libm::round((filled - counted) / each) as u64))
    }

    /// This rank's part of `count` balls of these species, shuffled, at rest at the origin.
    pub fn balls(&self, world: World, count: u64) -> Result<Vec<Ball>> {
        if let Some(list) = &self.list {
            return Ok(self.listed_balls(list, count));
        }
        let (ends, seed) = (self.ends(count)?, self.scenario.seed());
        let ball = |id: u32| {
            let rank = if ends.len() == 1 { 0 } else { shuffled(id.into(), count, seed) };
            let species = ends.partition_point(|&end| end <= rank);
            let kind = &self.kinds[species];
            let radius = kind.spread_radius(self.mean_radius(kind), seed, id);
            let mass = kind.mass.unwrap_or(self.scenario.mass());
            Ball { species: species as u16, ..Ball::new(id, [0.0; 3], [0.0; 3], radius, mass) }
        };
        let ids = world.part_of(count);
        Ok((ids.start as u32..ids.end as u32).into_par_iter().with_min_len(super::GRAIN).map(ball).collect())
    }

    /// Balls at even steps through the list in order of size, so that any count has its distribution.
    fn listed_balls(&self, list: &Frame, count: u64) -> Vec<Ball> {
        let (scenario, listed) = (self.scenario, list.count() as u64);
        let radii = list.radii.as_deref().unwrap_or_default();
        // The other starts place balls by their ids, and would keep a sorted list sorted in space.
        let keeps_order =
            count == listed && matches!(scenario.start, Some(Start::Jammed | Start::Random | Start::Sediment));
        let mut by_size: Vec<usize> = (0..list.count()).collect();
        by_size.sort_by(|&a, &b| radii[a].total_cmp(&radii[b]));
        let ball = |id: u32| {
            let step = || (2 * shuffled(id.into(), count, scenario.seed()) + 1) * listed / (2 * count);
            let row = if keeps_order { id as usize } else { by_size[step() as usize] };
            let species = list.species.as_ref().map_or(0, |species| species.index[row] as u16);
            let fixed = Some(list.mass(row)).filter(|&mass| mass == f64::INFINITY);
            let mass = self.kinds[usize::from(species)].mass.or(fixed).or(scenario.mass).unwrap_or(list.mass(row));
            Ball { species, ..Ball::new(id, [0.0; 3], [0.0; 3], radii[row], mass) }
        };
        (0..count as u32).into_par_iter().with_min_len(super::GRAIN).map(ball).collect()
    }

    /// Makes balls whose sizes were drawn meet a packing fraction exactly: first by their number, then by scaling the
    /// drawn radii. Sizes that were given stay, and so meet it to within one ball.
    pub fn fill(&self, world: World, domain: &Domain, packing: f64, mut balls: Vec<Ball>) -> Result<Vec<Ball>> {
        const RECOUNTS: usize = 8;
        /// A miss that moves radii by far less than a sample's mean is uncertain.
        const CLOSE: f64 = 1e-3;
        let is_drawn =
            |ball: &Ball| self.kinds[usize::from(ball.species)].polydispersity.is_some_and(|width| width > 0.0);
        let filled = |balls: &[Ball], drawn: bool| {
            let volume = |ball: &Ball| if is_drawn(ball) == drawn { domain.ball_volume(ball.radius) } else { 0.0 };
            Share(world, balls).sum(volume) / domain.volume()
        };
        // What the drawn volumes must be multiplied by.
        let shortfall = |balls: &[Ball]| (packing - filled(balls, false)) / filled(balls, true);
        let miss = |factor: f64| if factor > 0.0 { libm::log(factor).abs() } else { f64::INFINITY };
        if filled(&balls, true) == 0.0 {
            return Ok(balls);
        }
        for step in (0..RECOUNTS).map(|attempt| 1.0 / f64::from(1 << (attempt / 2))) {
            let (count, factor) = (Share(world, &balls).count() as u64, shortfall(&balls));
            let ratio = (packing / (filled(&balls, false) + filled(&balls, true))).min(2.0);
            let change = libm::round(step * (ratio - 1.0) * (count - self.counted()) as f64) as i64;
            if miss(factor) < CLOSE || change == 0 {
                break;
            }
            let other = self.balls(world, count.saturating_add_signed(change))?;
            if miss(shortfall(&other)) < miss(factor) {
                balls = other;
            }
        }
        let factor = fit::root(shortfall(&balls), domain.dim);
        if !(factor.is_normal() && factor > 0.0) {
            refuse!("the species that give a count already exceed «density» in this «box»: raise one of the two");
        }
        each(&mut balls, |ball| ball.radius *= if is_drawn(ball) { factor } else { 1.0 });
        Ok(balls)
    }

    fn mean_radius(&self, kind: &Species) -> f64 {
        kind.radius.unwrap_or(self.scenario.radius())
    }

    fn counted(&self) -> u64 {
        self.kinds.iter().filter_map(|kind| kind.count).fold(0, u64::saturating_add)
    }

    /// The running total of the species' counts. Rounding it, and not each count, makes it end at exactly `count`.
    fn ends(&self, count: u64) -> Result<Vec<u64>> {
        let (counted, weights) = (self.counted(), self.kinds.iter().map(weight).sum::<f64>());
        if counted > count || (counted < count && weights == 0.0) {
            refuse!("the species' counts add up to {counted}, but «balls» is {count}: change one, or give a share");
        }
        let (mut fixed, mut share) = (0, 0.0);
        let end = |kind: &Species| {
            fixed += kind.count.unwrap_or(0);
            share += weight(kind);
            fixed + if share > 0.0 { libm::round((count - counted) as f64 * (share / weights)) as u64 } else { 0 }
        };
        Ok(self.kinds.iter().map(end).collect())
    }
}

fn weight(kind: &Species) -> f64 {
    if kind.count.is_some() { 0.0 } else { kind.share() }
}

impl Species {
    /// The radius of one ball, drawn about `mean`.
    pub(super) fn spread_radius(&self, mean: f64, seed: u64, id: u32) -> f64 {
        let Some(width) = self.polydispersity else { return mean };
        let mut random = Random::new(seed, Stream::Size, id, 0);
        let mut normal = || std::iter::repeat_with(|| random.normal()).find(|x| x.abs() < 3.0).unwrap_or(0.0);
        mean * match self.distribution() {
            Distribution::Normal => 1.0 + width * normal(),
            Distribution::Lognormal => {
                let variance = libm::log1p(width * width);
                libm::exp(variance.sqrt() * normal() - 0.5 * variance)
            }
            Distribution::Uniform => 1.0 + width * 12f64.sqrt() * (random.uniform() - 0.5),
        }
    }
}

/// Gives the balls of a species that has a `mass_density` their masses, once their radii are final.
pub(super) fn weigh(balls: &mut [Ball], kinds: &[Species], volume: impl Fn(f64) -> f64 + Sync) {
    if kinds.iter().any(|kind| kind.mass_density.is_some()) {
        each(balls, |ball| {
            if let Some(density) = kinds.get(usize::from(ball.species)).and_then(|kind| kind.mass_density) {
                ball.mass = density * volume(ball.radius);
            }
        });
    }
}

/// A seeded permutation of `0..count` that needs no table: a Feistel network, walked until it lands in range.
fn shuffled(mut index: u64, count: u64, seed: u64) -> u64 {
    let half = (count.next_power_of_two().ilog2() / 2 + 1).max(3);
    let (mask, key) = ((1 << half) - 1, mix(mix(0, seed), Stream::Species as u64));
    loop {
        for round in 0..4 {
            let (left, right) = (index >> half, index & mask);
            index = right << half | (left ^ mix(key, right << 2 | round) & mask);
        }
        if index < count {
            return index;
        }
    }
}
