//! What the scatter of a mean's blocks says: its error, whether it is steady, and how long its transient is.

use super::Estimate;
use super::clock::Clock;

/// The scatter of fewer blocks is no error bar at all.
const LEAST_BLOCKS: usize = 4;
/// Fewer cannot show even a clean trend.
const BLOCKS_OF_A_TREND: usize = 7;
/// The scatter of fewer blocks is a rough error bar.
pub const ENOUGH_BLOCKS: usize = 16;
/// The share of a mean that may be rounding.
const ROUNDING: f64 = 1e-9;

/// A quotient of totals, and how far each full block pulls it, to first order.
pub struct Ratio {
    pub(super) value: f64,
    pub(super) deviations: Vec<f64>,
    /// The steps in a block.
    pub(super) length: f64,
    /// The share of the time that lies in full blocks.
    pub(super) covered: f64,
}

impl Ratio {
    /// A mean that drifts is of no one state, and has no error.
    pub fn estimate(&self) -> Option<Estimate> {
        let error = standard_error(&self.deviations).filter(|_| !self.drifts(0));
        Estimate::new(self.value, error.map(|error| error * self.covered.sqrt()))
    }

    pub fn is_drifting(&self) -> bool {
        self.drifts(0)
    }

    /// The steps to leave out at the start, or `None` if no half of the blocks is steady.
    pub fn transient(&self) -> Option<f64> {
        let count = self.deviations.len();
        let visible = (0..=count / 2).find(|&cut| !self.drifts(cut) && !self.stands_out(cut))?;
        // The tail of a transient hides in the noise of single blocks, but still moves the mean.
        let cut = (visible..=(2 * visible).min(count / 2)).rfind(|&cut| !self.drifts(cut));
        cut.map(|cut| cut as f64 * self.length)
    }

    /// What to tell the user if this mean, of blocks that `clock` times, is not steady.
    pub fn drift_warning(&self, name: &str, clock: &Clock, is_warmup_given: bool) -> Option<String> {
        self.drifts(0).then(|| match self.transient().filter(|_| is_warmup_given) {
            Some(steps) => format!(
                "the {name} is still drifting when the warm-up ends, so it has no error bar: leave out --warmup, or give \
                 --warmup {} or more",
                clock.rounded_up(steps)
            ),
            None => format!(
                "the {name} is still drifting, so it has no error bar. If the system has a steady state, raise --time \
                 (--log shows by how much)"
            ),
        })
    }

    /// Whether some stretch that begins at the block `first` is visibly off the second half. A false alarm costs only
    /// those blocks, so it takes little.
    fn stands_out(&self, first: usize) -> bool {
        const SIGMAS: f64 = 2.5;
        let (early, late) = self.deviations.split_at(self.deviations.len() / 2);
        let Some(error) = standard_error(late) else { return false };
        let lengths = std::iter::successors(Some(1), |length| Some(2 * length));
        lengths.map_while(|length| early.get(first..first + length)).any(|stretch| {
            let noise = error * (1.0 + late.len() as f64 / stretch.len() as f64).sqrt();
            (mean(stretch) - mean(late)).abs() > SIGMAS * noise + ROUNDING * self.value.abs()
        })
    }

    /// Whether, from the block `first` on, the start or the first half differs from the second half by far more than
    /// nearby blocks do.
    fn drifts(&self, first: usize) -> bool {
        const SIGMAS: f64 = 5.0;
        let mut blocks = self.deviations[first..].to_vec();
        while blocks.len() >= 2 * ENOUGH_BLOCKS {
            blocks = coarsened(&blocks);
        }
        let count = blocks.len();
        if count < BLOCKS_OF_A_TREND {
            // What is too short to judge is not steady either, if the whole was long enough.
            return self.deviations.len() >= BLOCKS_OF_A_TREND;
        }
        let start = count.div_ceil(8);
        // Neighbours may be correlated, so where blocks are plenty the noise is that between every other one.
        let apart = if count < 2 * BLOCKS_OF_A_TREND { 1 } else { 2 };
        let jumps: Vec<_> =
            blocks[start..].windows(apart + 1).map(|run| run[apart] - run[0]).map(|jump| jump * jump).collect();
        let (variance, late) = (mean(&jumps) / 2.0, &blocks[count / 2..]);
        [start, count / 2].into_iter().any(|early| {
            let noise = (variance * (1.0 / early as f64 + 1.0 / late.len() as f64)).sqrt();
            (mean(&blocks[..early]) - mean(late)).abs() > SIGMAS * noise + ROUNDING * self.value.abs()
        })
    }
}

/// The steps that the slowest of these means needs to become steady. One that never does has no say.
pub fn longest_transient(means: impl IntoIterator<Item = Ratio>) -> f64 {
    means.into_iter().filter_map(|mean| mean.transient()).fold(0.0, f64::max)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn coarsened(blocks: &[f64]) -> Vec<f64> {
    blocks.chunks_exact(2).map(mean).collect()
}

fn standard_error(blocks: &[f64]) -> Option<f64> {
    // Counting only what is positive of the correlation's noise would widen the bars of independent blocks.
    blocked_error(blocks, -0.1)
}

/// Flyvbjerg and Petersen's blocking: merges neighbours until they are no longer visibly correlated, and allows for the
/// correlation that is left.
fn blocked_error(blocks: &[f64], least_correlation: f64) -> Option<f64> {
    if blocks.len() < LEAST_BLOCKS {
        return None;
    }
    let (count, centre) = (blocks.len() as f64, mean(blocks));
    let product = |lag: usize| blocks.iter().zip(&blocks[lag..]).map(|(a, b)| (a - centre) * (b - centre)).sum::<f64>();
    // Independent blocks give -1 / count on average.
    let correlation = (product(1) / product(0) + 1.0 / count).max(least_correlation);
    if correlation * count.sqrt() > 1.0 && blocks.len() >= ENOUGH_BLOCKS {
        // Merging weakens a positive correlation, but cannot reverse it.
        return blocked_error(&coarsened(blocks), 0.0);
    }
    Some((product(0) / (count * (count - 1.0)) * (1.0 + 2.0 * correlation)).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Blocks;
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
            let covered = estimates.filter(|mean| mean.error.is_some_and(|error| mean.value.abs() < error)).count();
            assert!((620..740).contains(&covered), "{covered} of 1000 with {samples} samples and memory {memory}");
        }
    }

    #[test]
    fn a_transient_is_cut_off_with_its_tail_and_noise_seldom_is() {
        let cuts = |trend: fn(f64) -> f64| (0..200).map(move |seed| series(seed, 200, 0.3, trend).transient());
        // By a fifth of the run it is a thirtieth of the noise.
        assert!(cuts(|t| 12.0 * libm::exp(-30.0 * t)).all(|cut| (16.0..=100.0).contains(&cut.unwrap())));
        assert!(cuts(|_| 0.0).filter(|cut| *cut != Some(0.0)).count() < 40);
        assert!(cuts(|t| 40.0 * t).all(|cut| cut.is_none()));
    }

    #[test]
    fn a_trend_or_a_transient_is_a_drift_and_noise_is_not() {
        let drifting = |trend: fn(f64) -> f64| (0..500).filter(|&seed| series(seed, 200, 0.3, trend).drifts(0)).count();
        assert!(drifting(|_| 0.0) < 10);
        assert!(drifting(|t| 4.0 * t) > 490);
        assert!(drifting(|t| 12.0 * libm::exp(-30.0 * t)) > 490);
    }
}
