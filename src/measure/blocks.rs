//! Totals over successive blocks of time, and the errors that their scatter gives.

use super::clock::Clock;
use serde::{Deserialize, Serialize};

/// At this many blocks, neighbours merge.
pub const MAX_BLOCKS: usize = 64;
/// The scatter of fewer blocks is no error bar at all.
const LEAST_BLOCKS: usize = 4;
/// The scatter of fewer blocks is a rough error bar, and cannot show a drift.
pub const ENOUGH_BLOCKS: usize = 16;

/// A measured mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean from the end of the warm-up to the end of the run.
    pub value: f64,
    /// One standard error, or `None` if the run is too short to give one.
    pub error: Option<f64>,
}

impl Estimate {
    pub(crate) fn new(value: f64, error: Option<f64>) -> Option<Estimate> {
        value.is_finite().then_some(Estimate { value, error: error.filter(|error| error.is_finite()) })
    }
}

/// JSON has no infinity, and a checkpoint must stay readable whatever the balls do.
pub fn storable(x: f64) -> f64 {
    if x.is_finite() { x } else { f64::MAX }
}

/// Each block is a row of totals, added in order of time. The first column is the block's length in a clock's steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocks {
    /// The steps in a full block.
    length: f64,
    full: Vec<Vec<f64>>,
    open: Vec<f64>,
}

fn add(totals: &mut [f64], row: &[f64]) {
    totals.iter_mut().zip(row).for_each(|(total, x)| *total = storable(*total + x));
}

impl Blocks {
    pub fn new(columns: usize) -> Blocks {
        Blocks { length: 1.0, full: Vec::new(), open: vec![0.0; columns] }
    }

    pub fn full(&self) -> &[Vec<f64>] {
        &self.full
    }

    /// Whether this many more steps end a block.
    pub fn ends_after(&self, steps: f64) -> bool {
        self.open[0] + steps >= self.length
    }

    /// Adds to the open block without ending it.
    pub fn add(&mut self, row: &[f64]) {
        add(&mut self.open, row);
    }

    pub fn push(&mut self, row: &[f64]) {
        self.add(row);
        if self.ends_after(0.0) {
            let empty = vec![0.0; self.open.len()];
            self.full.push(std::mem::replace(&mut self.open, empty));
        }
        if self.full.len() == MAX_BLOCKS {
            self.full = self.full.chunks(2).map(|two| Blocks::sum(&two[0], &two[1..])).collect();
            self.length = storable(2.0 * self.length);
        }
    }

    /// Pushes values that stand for `steps` of time.
    pub fn sample(&mut self, steps: f64, values: impl IntoIterator<Item = f64>) {
        self.push(&[1.0].into_iter().chain(values).map(|value| value * steps).collect::<Vec<_>>());
    }

    /// Of blocks that are histograms: joins each two bins, which leaves the upper half empty.
    pub fn halve_resolution(&mut self) {
        for row in self.full.iter_mut().chain([&mut self.open]) {
            let joined: Vec<f64> = row[1..].chunks(2).map(|two| storable(two.iter().sum())).collect();
            row[1..].fill(0.0);
            row[1..=joined.len()].copy_from_slice(&joined);
        }
    }

    fn sum(first: &[f64], rest: &[Vec<f64>]) -> Vec<f64> {
        let mut totals = first.to_vec();
        rest.iter().for_each(|row| add(&mut totals, row));
        totals
    }

    pub fn totals(&self) -> Vec<f64> {
        Blocks::sum(&self.open, &self.full)
    }

    /// The quotient of two totals, each a linear function of a row.
    pub fn ratio(&self, above: impl Fn(&[f64]) -> f64, below: impl Fn(&[f64]) -> f64) -> Ratio {
        let total = |of: &dyn Fn(&[f64]) -> f64| self.full.iter().map(|row| of(row)).sum::<f64>() + of(&self.open);
        let (value, steps) = (total(&above) / total(&below), total(&|row| row[0]));
        let weight = total(&below) * (self.length / steps);
        let deviations = self.full.iter().map(|row| (above(row) - value * below(row)) / weight).collect();
        Ratio { value, deviations, length: self.length, covered: self.full.len() as f64 * self.length / steps }
    }

    /// The mean over time of a linear function of a row.
    pub fn mean(&self, of: impl Fn(&[f64]) -> f64) -> Ratio {
        self.ratio(of, |row| row[0])
    }
}

/// A quotient of totals, and how far each full block pulls it, to first order.
pub struct Ratio {
    value: f64,
    deviations: Vec<f64>,
    /// The steps in a block.
    length: f64,
    /// The share of the time that lies in full blocks.
    covered: f64,
}

impl Ratio {
    pub fn estimate(&self) -> Option<Estimate> {
        // Counting only what is positive of the correlation's noise would widen the bars of independent blocks.
        let error = standard_error(&self.deviations, -0.1);
        Estimate::new(self.value, error.map(|error| error * self.covered.sqrt()))
    }

    /// What to tell the user if this mean, of blocks that `clock` times, is not steady.
    pub fn drift_warning(&self, name: &str, clock: &Clock) -> Option<String> {
        if !self.drifts(0) {
            return None;
        }
        let count = self.deviations.len();
        let settled = (1..=count / 4).find(|&cut| count - cut >= ENOUGH_BLOCKS && !self.drifts(cut));
        Some(match settled {
            // The tail of a transient hides in the noise of single blocks, but still moves the mean.
            Some(cut) => format!(
                "the {name} is still drifting at the start, which biases the means: give --warmup {} or more",
                clock.rounded_up(2.0 * cut as f64 * self.length)
            ),
            None => format!(
                "the {name} is still drifting, so means and error bars describe no steady state: \
                 raise --warmup and --time (--log shows by how much)"
            ),
        })
    }

    /// Whether, from the block `first` on, the start or the first half differs from the second half by far more than
    /// neighbouring blocks do.
    fn drifts(&self, first: usize) -> bool {
        const SIGMAS: f64 = 5.0;
        const ROUNDING: f64 = 1e-9;
        let mut blocks = self.deviations[first..].to_vec();
        while blocks.len() >= 2 * ENOUGH_BLOCKS {
            blocks = coarsened(&blocks);
        }
        let count = blocks.len();
        if count < ENOUGH_BLOCKS {
            return false;
        }
        let jumps: Vec<_> = blocks[count / 8..].windows(2).map(|two| (two[1] - two[0]) * (two[1] - two[0])).collect();
        let (variance, late) = (mean(&jumps) / 2.0, &blocks[count / 2..]);
        [count / 8, count / 2].into_iter().any(|early| {
            let noise = (variance * (1.0 / early as f64 + 1.0 / late.len() as f64)).sqrt();
            (mean(&blocks[..early]) - mean(late)).abs() > SIGMAS * noise + ROUNDING * self.value.abs()
        })
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn coarsened(blocks: &[f64]) -> Vec<f64> {
    blocks.chunks_exact(2).map(mean).collect()
}

/// Flyvbjerg and Petersen's blocking: merges neighbours until they are no longer visibly correlated, and allows for the
/// correlation that is left.
fn standard_error(blocks: &[f64], least_correlation: f64) -> Option<f64> {
    if blocks.len() < LEAST_BLOCKS {
        return None;
    }
    let (count, centre) = (blocks.len() as f64, mean(blocks));
    let product = |lag: usize| blocks.iter().zip(&blocks[lag..]).map(|(a, b)| (a - centre) * (b - centre)).sum::<f64>();
    // Independent blocks give -1 / count on average.
    let correlation = (product(1) / product(0) + 1.0 / count).max(least_correlation);
    if correlation * count.sqrt() > 1.0 && blocks.len() >= ENOUGH_BLOCKS {
        // Merging weakens a positive correlation, but cannot reverse it.
        return standard_error(&coarsened(blocks), 0.0);
    }
    Some((product(0) / (count * (count - 1.0)) * (1.0 + 2.0 * correlation)).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    /// Noise of mean 0 that keeps `memory` of its last value, plus a trend.
    fn series(seed: u64, samples: u32, memory: f64, trend: impl Fn(f64) -> f64) -> Ratio {
        let (mut random, mut blocks) = (Random::new(seed, Stream::Size, 0, 0), Blocks::new(2));
        let mut noise = random.normal();
        for sample in 0..samples {
            noise = memory * noise + (1.0 - memory * memory).sqrt() * random.normal();
            blocks.push(&[1.0, noise + trend(f64::from(sample) / f64::from(samples))]);
        }
        blocks.mean(|row| row[1])
    }

    #[test]
    fn one_standard_error_covers_the_mean_two_times_in_three_even_if_samples_are_correlated() {
        for (samples, memory) in [(20, 0.0), (45, 0.0), (60, 0.5), (1000, 0.9)] {
            let estimates = (0..1000).map(|seed| series(seed, samples, memory, |_| 0.0).estimate().unwrap());
            let covered = estimates.filter(|mean| mean.value.abs() < mean.error.unwrap()).count();
            assert!((620..740).contains(&covered), "{covered} of 1000 with {samples} samples and memory {memory}");
        }
    }

    #[test]
    fn a_trend_or_a_transient_is_a_drift_and_noise_is_not() {
        let drifting = |trend: fn(f64) -> f64| (0..500).filter(|&seed| series(seed, 200, 0.3, trend).drifts(0)).count();
        assert!(drifting(|_| 0.0) < 10);
        assert!(drifting(|t| 4.0 * t) > 490);
        assert!(drifting(|t| 12.0 * libm::exp(-30.0 * t)) > 490);
    }
}
