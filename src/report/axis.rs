//! An axis of a plot: its range, its ticks, and where a value falls on it.

use crate::digits::significant;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(super) label: String,
    log: bool,
    included: Vec<f64>,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Axis {
        Axis { label: label.into(), log: false, included: Vec::new() }
    }

    /// Values that are not positive are left out of the plot.
    pub fn log(label: impl Into<String>) -> Axis {
        Axis { log: true, ..Axis::linear(label) }
    }

    /// Stretches the axis to show `value`, whatever the data.
    pub fn including(mut self, value: f64) -> Axis {
        self.included.push(value);
        self
    }

    pub(super) fn can_show(&self, value: f64) -> bool {
        warp(value, self.log).is_finite()
    }

    /// Fits the axis to the data, and lays it from pixel `start` to pixel `end`.
    pub(super) fn fit(&self, values: impl Iterator<Item = f64>, start: f64, end: f64) -> Scale {
        let shown = values.chain(self.included.iter().copied()).map(|value| warp(value, self.log));
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = shown.filter(|value| value.is_finite()).fold((f64::INFINITY, f64::NEG_INFINITY), widen);
        let (low, high) = match high - low {
            span if !span.is_finite() => (0.0, 1.0),
            span if span <= 1e-12 * high.abs() + 1e-300 => {
                let margin = if self.log || high.abs() < 1e-290 { 0.5 } else { 0.1 * high.abs() };
                (low - margin, high + margin)
            }
            span => (if low == 0.0 && !self.log { 0.0 } else { low - 0.03 * span }, high + 0.03 * span),
        };
        Scale { log: self.log, low, high, start, end }
    }
}

fn warp(value: f64, log: bool) -> f64 {
    if log { value.log10() } else { value }
}

/// A fitted axis. On a log axis `low` and `high` are logarithms.
pub(super) struct Scale {
    log: bool,
    low: f64,
    high: f64,
    start: f64,
    end: f64,
}

impl Scale {
    /// Absent for a value that the axis cannot show.
    pub fn pixel(&self, value: f64) -> Option<f64> {
        let share = (warp(value, self.log) - self.low) / (self.high - self.low);
        share.is_finite().then(|| self.start + share.clamp(0.0, 1.0) * (self.end - self.start))
    }

    /// Round values within the range, with their labels.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let span = self.high - self.low;
        let values: Vec<f64> = match self.log {
            false => round_values(self.low, self.high),
            true if span < 1.0 => round_values(10_f64.powf(self.low), 10_f64.powf(self.high)),
            true => {
                let factors: &[f64] = if span < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
                let decades = (self.low.floor() as i32..=self.high as i32).step_by((span / 7.0).ceil() as usize);
                let all = decades.flat_map(|decade| factors.iter().map(move |factor| factor * 10_f64.powi(decade)));
                all.filter(|value| (self.low..=self.high).contains(&value.log10())).collect()
            }
        };
        values.into_iter().map(|value| (value, tick_label(value))).collect()
    }
}

/// Three to seven multiples of 1, 2 or 5 times a power of ten.
fn round_values(low: f64, high: f64) -> Vec<f64> {
    let least = (high - low) / 6.5;
    let power = 10_f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= least);
    let step = step.unwrap_or(10.0 * power);
    let first = (low / step).ceil();
    (0..8).map(|index| (first + f64::from(index)) * step).take_while(|&value| value <= high).collect()
}

fn tick_label(value: f64) -> String {
    // Adding 0 turns -0 into 0.
    let value = significant(value, 13) + 0.0;
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> Vec<String> {
        axis.fit(values.iter().copied(), 0.0, 100.0).ticks().into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_on_any_range() {
        assert_eq!(labels(Axis::linear(""), &[0.0, 0.6]), ["0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6"]);
        assert_eq!(labels(Axis::log(""), &[0.0, 1e-4, 1.0]), ["1e-4", "0.001", "0.01", "0.1", "1"]);
        for values in [&[][..], &[0.0], &[5.0, 5.0], &[f64::NAN], &[1e-200, 1e200], &[1.0, 1.0 + 1e-9]] {
            for axis in [Axis::linear(""), Axis::log("")] {
                let labels = labels(axis, values);
                assert!(labels.len() >= 2 && labels.windows(2).all(|pair| pair[0] != pair[1]), "{values:?}");
            }
        }
    }
}
