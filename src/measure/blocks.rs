//! Totals over successive blocks of time.

use super::series::Ratio;
use serde::{Deserialize, Serialize};

/// At this many blocks, neighbours merge.
pub const MAX_BLOCKS: usize = 64;

/// A measured mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean from the end of the warm-up to the end of the run.
    pub value: f64,
    /// One standard error, or `None` if the run is too short to give one or the quantity never became steady.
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

    /// Drops the blocks that begin in the first `steps`, but never all that has been measured.
    pub fn discard(&mut self, steps: f64) {
        let (mut begins, most) = (0.0, self.full.len().saturating_sub(usize::from(self.open[0] == 0.0)));
        let is_early = |row: &&Vec<f64>| {
            begins += row[0];
            begins - row[0] < steps
        };
        self.full.drain(..self.full.iter().take(most).take_while(is_early).count());
    }

    /// Adds to each block as if these values, from the column `first` on, had been part of it all along.
    pub fn shift(&mut self, first: usize, values: &[f64]) {
        for row in self.full.iter_mut().chain([&mut self.open]) {
            let shifts: Vec<f64> = values.iter().map(|value| value * row[0]).collect();
            add(&mut row[first..], &shifts);
        }
    }

    /// Gives every block at least this many columns, with nothing in the new ones.
    pub fn widen(&mut self, columns: usize) {
        self.full.iter_mut().chain([&mut self.open]).for_each(|row| row.resize(columns.max(row.len()), 0.0));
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
