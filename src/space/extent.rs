//! An axis-aligned box that a ball may move in until it must look again.

use crate::physics::vector::by_axis;
use crate::physics::vector::sub;
use crate::physics::{Vector, time_to_cover};

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub low: Vector,
    pub high: Vector,
}

impl Extent {
    pub const NOWHERE: Extent = Extent { low: [0.0; 3], high: [0.0; 3] };

    /// The same box, measured from `corner`.
    #[inline(always)]
    pub fn from(&self, corner: Vector) -> Extent {
        Extent { low: sub(self.low, corner), high: sub(self.high, corner) }
    }

    /// Whether `x` is strictly inside.
    #[inline(always)]
    pub fn contains(&self, x: Vector) -> bool {
        (0..3).fold(true, |inside, d| inside & (self.low[d] < x[d]) & (x[d] < self.high[d]))
    }

    #[inline(always)]
    pub fn narrowed(&self, other: &Extent) -> Extent {
        Extent {
            low: by_axis(|d| if self.low[d] > other.low[d] { self.low[d] } else { other.low[d] }),
            high: by_axis(|d| if self.high[d] < other.high[d] { self.high[d] } else { other.high[d] }),
        }
    }

    /// The time for a ball at `x` to get `overshoot` beyond this extent, or infinity.
    ///
    /// Overshooting leaves no doubt which side of a plane the ball is on when it looks, so that its cell and its zone
    /// are plain functions of its position.
    #[inline(always)]
    pub fn exit(&self, x: Vector, v: Vector, acceleration: Vector, overshoot: f64) -> f64 {
        let below: Vector = by_axis(|d| x[d] - self.low[d] + overshoot);
        let above: Vector = by_axis(|d| self.high[d] - x[d] + overshoot);
        let mut times: Vector =
            by_axis(|d| std::hint::select_unpredictable(v[d] > 0.0, above[d], below[d]) / v[d].abs());
        for d in (1..3).filter(|&d| acceleration[d] != 0.0) {
            let cover = |gap: f64, sign: f64| {
                if gap.is_finite() { time_to_cover(gap, sign * v[d], sign * acceleration[d]) } else { f64::INFINITY }
            };
            times[d] = cover(above[d], 1.0).min(cover(below[d], -1.0));
        }
        times.into_iter().fold(f64::INFINITY, |first, time| if time < first { time } else { first })
    }
}
