//! The static structure factor S(k), summed directly at wavevectors that fit the box.

use super::Settings;
use super::blocks::Blocks;
use super::census::Census;
use super::table::{Table, cells};
use super::theory::Fluid;
use crate::physics::vector::square;
use crate::physics::{Ball, Domain, Random, Stream};
use crate::state::{Balls, State};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::sync::LazyLock;

const MAX_WAVEVECTORS: usize = 1_000_000;
/// Phases are looked up to this many bits, which adds under 1e-6 to S.
const PHASE_BITS: u32 = 11;
const AMPLITUDE: f64 = (1 << 20) as f64;

/// Integers, so that sums over balls are exact.
static WAVE: LazyLock<[[i32; 2]; 1 << PHASE_BITS]> = LazyLock::new(|| {
    from_fn(|phase| {
        let (sin, cos) = libm::sincos(TAU * (phase as f64 + 0.5) / f64::from(1 << PHASE_BITS));
        [cos, sin].map(|part| libm::round(part * AMPLITUDE) as i32)
    })
});

/// Whole waves along each side of the box.
type Waves = [i64; 3];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    /// The wavevectors of each bin that has any.
    shells: Vec<Vec<Waves>>,
    pub blocks: Blocks,
}

fn wavenumber(domain: &Domain, waves: &Waves) -> f64 {
    TAU * square(from_fn(|d| waves[d] as f64 / domain.size[d])).sqrt()
}

/// Up to `most` wavevectors with lengths from `low` to `high`, one of each opposite pair. They lie along the periodic
/// axes if there are any, since across walls the density's profile would swamp its fluctuations.
fn shell(domain: &Domain, low: f64, high: f64, most: usize, random: &mut Random) -> Vec<Waves> {
    let used = |d: usize| if domain.periodic.contains(&true) { domain.periodic[d] } else { d < domain.dim };
    let mut found = BTreeSet::new();
    for _ in 0..16 * most {
        let direction = from_fn(|d| if used(d) { random.normal() } else { 0.0 });
        let stretch = (low + (high - low) * random.uniform()) / (TAU * square(direction).sqrt());
        let waves: Waves = from_fn(|d| libm::round(direction[d] * stretch * domain.size[d]) as i64);
        if found.len() < most && waves != [0; 3] && (low..high).contains(&wavenumber(domain, &waves)) {
            found.insert(waves.max(waves.map(i64::saturating_neg)));
        }
    }
    found.into_iter().collect()
}

impl Structure {
    pub fn new(settings: &Settings, first: &State, census: &Census) -> Result<Structure> {
        let (bins, most) = (settings.bins.unwrap_or(80), settings.wavevectors.unwrap_or(16));
        if bins.saturating_mul(most) > MAX_WAVEVECTORS {
            return Err(Error::setting(format!(
                "measure.wavevectors is {most} in each of {bins} bins: lower one, to {MAX_WAVEVECTORS} in all"
            )));
        }
        let width = settings.max_wavenumber.unwrap_or(20.0 / census.mean_diameter) / bins as f64;
        let shell_of = |bin: usize| {
            let mut random = Random::new(0, Stream::Position, bin as u32, 0);
            shell(&first.dynamics.domain, bin as f64 * width, (bin + 1) as f64 * width, most, &mut random)
        };
        let shells: Vec<_> = (0..bins).map(shell_of).filter(|shell| !shell.is_empty()).collect();
        Ok(Structure { blocks: Blocks::new(1 + shells.len()), shells })
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let all = self.shells.concat();
        let merged = |mut sums: Vec<[i64; 2]>, more: Vec<[i64; 2]>| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum = [sum[0] + more[0], sum[1] + more[1]]);
            sums
        };
        let parts = state.balls.par_chunks(512).map(|balls| densities(state, balls, &all));
        let sums = state.world.reduce(parts.reduce(|| vec![[0; 2]; all.len()], merged), merged);
        let mut powers = sums.into_iter().map(|[cos, sin]| square([cos as f64, sin as f64, 0.0]));
        let unit = state.count() as f64 * AMPLITUDE * AMPLITUDE;
        let mean = |shell: &Vec<Waves>| powers.by_ref().take(shell.len()).sum::<f64>() / (shell.len() as f64 * unit);
        self.blocks.sample(steps, self.shells.iter().map(mean));
    }

    pub fn table(&self, end: &State) -> Table {
        let fluid = Fluid::of(end);
        let theory = |k: f64| fluid.and_then(|fluid| fluid.structure_factor(k));
        let columns = ["k", "s", "s_error", "wavevectors", "percus_yevick"];
        let mut table = Table::new("sk", &columns[..4 + usize::from(theory(1.0).is_some())]);
        for (index, shell) in self.shells.iter().enumerate() {
            let count = shell.len() as f64;
            let k = shell.iter().map(|waves| wavenumber(&end.dynamics.domain, waves)).sum::<f64>() / count;
            let [s, error] = cells(self.blocks.mean(|row| row[1 + index]).estimate());
            table.push([k, s, error, count].into_iter().chain(theory(k)));
        }
        table
    }
}

/// The Fourier components of some balls' density. Positions become 64-bit fractions of the box, so phases wrap for free.
fn densities(state: &State, balls: &[Ball], wavevectors: &[Waves]) -> Vec<[i64; 2]> {
    let (size, wave) = (state.dynamics.domain.size, &*WAVE);
    let fraction = |x: f64, size: f64| ((x / size * (1u64 << 62) as f64) as i64) << 2;
    let places: Vec<Waves> =
        balls.iter().map(|ball| state.present(ball).x).map(|x| from_fn(|d| fraction(x[d], size[d]))).collect();
    let density = |waves: &Waves| {
        places.iter().fold([0; 2], |[cos, sin], place| {
            let phase = (0..3).fold(0i64, |phase, d| phase.wrapping_add(waves[d].wrapping_mul(place[d])));
            let term = wave[(phase as u64 >> (64 - PHASE_BITS)) as usize];
            [cos + i64::from(term[0]), sin + i64::from(term[1])]
        })
    };
    wavevectors.iter().map(density).collect()
}
