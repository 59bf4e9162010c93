//! An axis-aligned box that a ball may move in until it must look again.

use crate::physics::vector::by_axis;
use crate::physics::{Vector, time_to_cover};

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub low: Vector,
    pub high: Vector,
}

impl Extent {
    pub const NOWHERE: Extent = Extent { low: [0.0; 3], high: [0.0; 3] };
    pub const EVERYWHERE: Extent = Extent { low: [f64::NEG_INFINITY; 3], high: [f64::INFINITY; 3] };

    #[inline(always)]
    pub fn widened(&self, by: f64) -> Extent {
        Extent { low: by_axis(|d| self.low[d] - by), high: by_axis(|d| self.high[d] + by) }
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
        let along = |d: usize| {
            let gaps = [x[d] - self.low[d] + overshoot, self.high[d] - x[d] + overshoot];
            Extent::exit_along(gaps, v[d], if d == 0 { 0.0 } else { acceleration[d] })
        };
        by_axis(along).into_iter().fold(f64::INFINITY, |first, time| if time < first { time } else { first })
    }

    /// The time to go either `below` down an axis or `above` up it. At rest it may be no number.
    #[inline(always)]
    pub fn exit_along([below, above]: [f64; 2], v: f64, acceleration: f64) -> f64 {
        if acceleration == 0.0 {
            return std::hint::select_unpredictable(v > 0.0, above, below) / v.abs();
        }
        let cover = |gap: f64, sign: f64| {
            if gap.is_finite() { time_to_cover(gap, sign * v, sign * acceleration) } else { f64::INFINITY }
        };
        cover(above, 1.0).min(cover(below, -1.0))
    }
}
