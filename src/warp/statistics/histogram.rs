//! Distributions of real quantities, good to 6% at any scale.

use serde::{Deserialize, Serialize};

/// Counts amounts as whole multiples of a unit.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Bins", into = "Bins")]
pub(super) struct Histogram {
    counts: hdrhistogram::Histogram<u64>,
    per_unit: f64,
}

impl Default for Histogram {
    fn default() -> Histogram {
        Histogram::new(1.0)
    }
}

impl Histogram {
    pub fn new(unit: f64) -> Histogram {
        let counts = hdrhistogram::Histogram::new(1).expect("one significant digit is in range");
        Histogram { counts, per_unit: unit.recip() }
    }

    #[inline]
    pub fn record(&mut self, amount: f64) {
        let units = ((amount * self.per_unit) as u64).min(1 << 60);
        self.counts.record(units).expect("the histogram grows to fit");
    }

    /// `other` must have the same unit.
    pub fn merge(&mut self, other: &Histogram) {
        self.counts.add(&other.counts).expect("the histogram grows to fit");
    }

    pub fn distribution(&self) -> Distribution {
        let count = self.counts.len();
        let amount = |units: f64| (count > 0).then_some(units / self.per_unit);
        let quantile = |share: f64| amount(self.counts.value_at_quantile(share) as f64);
        let mut octaves: Vec<(f64, u64)> = Vec::new();
        for bin in self.counts.iter_recorded() {
            let from = (1_u64 << bin.value_iterated_to().max(1).ilog2()) as f64 / self.per_unit;
            match octaves.last_mut() {
                Some((last, count)) if *last == from => *count += bin.count_at_value(),
                _ => octaves.push((from, bin.count_at_value())),
            }
        }
        let (p50, p90, p99, max) = (quantile(0.5), quantile(0.9), quantile(0.99), quantile(1.0));
        Distribution { count, mean: amount(self.counts.mean()), p50, p90, p99, max, octaves }
    }
}

/// `per_unit`, and each recorded value with its count.
type Bins = (f64, Vec<(u64, u64)>);

impl From<Histogram> for Bins {
    fn from(histogram: Histogram) -> Bins {
        let bins = histogram.counts.iter_recorded().map(|bin| (bin.value_iterated_to(), bin.count_at_value()));
        (histogram.per_unit, bins.collect())
    }
}

impl From<Bins> for Histogram {
    fn from((per_unit, bins): Bins) -> Histogram {
        let mut counts = Histogram::new(1.0).counts;
        bins.into_iter().for_each(|(units, count)| counts.record_n(units, count).expect("the histogram grows to fit"));
        Histogram { counts, per_unit }
    }
}

/// The distribution of a quantity. The figures are absent if there were no values.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Distribution {
    /// The number of values.
    pub count: u64,
    /// Their mean.
    pub mean: Option<f64>,
    /// The median.
    pub p50: Option<f64>,
    /// The 90th percentile.
    pub p90: Option<f64>,
    /// The 99th percentile.
    pub p99: Option<f64>,
    /// The largest.
    pub max: Option<f64>,
    /// An amount, and the number of values from there to twice as much.
    #[serde(skip)]
    pub(crate) octaves: Vec<(f64, u64)>,
}
