//! Times at which to stop. They depend on nothing that happens later, the end time included.

use crate::state::{Scales, State};
use serde::{Deserialize, Serialize};

/// What the intervals that the user did not set follow.
#[derive(Clone, Copy, Debug)]
pub struct Tempo {
    /// A mean free time if anything can happen, and never 0 or infinity.
    pub free_time: f64,
    /// After this many samples, rows or windows, their interval doubles.
    pub even: u64,
    /// Whether anything can happen.
    pub is_alive: bool,
    /// The time in which a ball at the thermal speed flies its diameter, which is the unit of most runs.
    pub unit: f64,
    /// Whether a wall vibrates.
    vibrates: bool,
}

impl Tempo {
    pub fn of(first: &State) -> Tempo {
        let (scales, usable) = (Scales::of(first), |time: &f64| (1e-290..1e290).contains(time));
        let free_time = [scales.free_time, scales.spacing / scales.speed].into_iter().find(usable).unwrap_or(1.0);
        // Where nothing can happen, stops are all that a run costs.
        let is_alive = scales.free_time.is_finite();
        let unit = 2.0 * scales.radius * (first.dynamics.domain.dim as f64).sqrt() / scales.speed;
        let vibrates = first.dynamics.wall_motions().any(|(_, motion)| motion.amplitude > 0.0);
        Tempo { free_time, even: if is_alive { 4096 } else { 16 }, is_alive, unit, vibrates }
    }

    /// Sources that act this often bring an empty box to life.
    pub fn with_stops_every(self, every: Option<f64>) -> Tempo {
        let Some(every) = every.filter(|_| !self.is_alive) else { return self };
        // No tick then falls on one of their stops, where rounding would decide which block counts it.
        Tempo { free_time: std::f64::consts::SQRT_2 * every, even: 4096, is_alive: true, unit: 0.0, ..self }
    }

    /// Keeps to the interval that the user gave, or else starts from at most `free_times`.
    pub fn clock(self, start: f64, given: Option<f64>, free_times: f64) -> Clock {
        // A round interval would meet a round frequency at one phase only. The golden ratio is the farthest from that.
        let share = if self.vibrates { 0.618_033_988_749_895 } else { 1.0 };
        let usual = Clock::doubling(start, share * round_down(free_times * self.free_time), self.even);
        given.map_or(usual, |step| Clock::linear(start, step))
    }
}

/// Ticks one `step` apart, until after `even` of them the interval doubles, and again after each `even / 2` more. The
/// number of stops then grows only as the logarithm of the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub start: f64,
    pub step: f64,
    even: Option<u64>,
    /// Those that have passed.
    pub ticks: u64,
}

impl Clock {
    pub fn linear(start: f64, step: f64) -> Clock {
        Clock { start, step, even: None, ticks: 0 }
    }

    /// `even` is a power of two.
    pub fn doubling(start: f64, step: f64, even: u64) -> Clock {
        Clock { even: Some(even), ..Clock::linear(start, step) }
    }

    /// One tick to each of the `Blocks` that it fills.
    pub fn of_blocks(start: f64, step: f64) -> Clock {
        Clock::doubling(start, step, super::blocks::MAX_BLOCKS as u64)
    }

    /// Four ticks to each doubling.
    pub fn logarithmic(start: f64, step: f64) -> Clock {
        Clock::doubling(start, step, 8)
    }

    /// How many steps after the start a tick falls.
    pub fn steps(&self, tick: u64) -> f64 {
        match self.even {
            Some(even) if tick > even => {
                let half = (even / 2).max(1);
                libm::scalbn((half + tick % half) as f64, (tick / half - 1) as i32)
            }
            _ => tick as f64,
        }
    }

    pub fn time(&self, tick: u64) -> f64 {
        self.start + self.step * self.steps(tick)
    }

    /// A time at least `steps` after the start, with few digits, for a message.
    pub fn rounded_up(&self, steps: f64) -> f64 {
        let (span, scaled) =
            (self.step * steps, |x: f64, power: f64| x * libm::exp10(power.max(0.0)) / libm::exp10(-power.min(0.0)));
        let place = libm::floor(libm::log10(span / 3.0));
        scaled(libm::ceil(scaled(self.start + span, -place)), place)
    }

    pub fn last(&self) -> f64 {
        self.time(self.ticks)
    }

    pub fn next(&self) -> f64 {
        self.time(self.ticks + 1)
    }

    /// Passes the next tick, and returns the number of steps since the one before.
    pub fn tick(&mut self) -> f64 {
        self.ticks += 1;
        self.steps(self.ticks) - self.steps(self.ticks - 1)
    }
}

/// The largest power of two that is not above `time`. Its multiples are exact, and short in decimal.
pub fn round_down(time: f64) -> f64 {
    f64::from_bits(time.to_bits() >> 52 << 52)
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn a_logarithmic_clock_ticks_four_times_to_each_doubling() {
        let times: Vec<_> = (7..18).map(|tick| Clock::logarithmic(1.0, 0.5).time(tick)).collect();
        assert_eq!(times, [7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40].map(|steps| 1.0 + 0.5 * f64::from(steps)));
    }
}
