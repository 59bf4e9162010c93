//! How much larger than life a ball is made in the filter, so that single precision never rules out a true contact.
//!
//! A lane's error is a few roundings of the longest length that went into it: the region scanned, or the way that the
//! fastest ball has gone since the epoch. Margins are worked out for somewhat more of both than there is, and last a while.

use super::filter::Query;
use super::lanes::GHOST;
use super::{Level, Record, Sector};
use crate::physics::Vector;
use crate::physics::vector::{add_scaled, single};

/// Sixteen roundings of an `f32`.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Margins {
    /// They hold while no lane is faster than this, for times strictly nearer the epoch than this.
    fastest: f64,
    oldest: f64,
    /// The error of a relative position from the ball's travel, and of a relative velocity.
    travel: f64,
    speed: f64,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// Makes the margins good for a prediction from `time`.
    #[inline(always)]
    pub(super) fn refresh_margins(&mut self, time: f64) {
        let epoch = self.lanes.units.epoch;
        let age = (time - epoch).abs() + if HISTORY { (self.past.latest.time() - epoch).abs() } else { 0.0 };
        if age >= self.margins.oldest || self.lanes.fastest > self.margins.fastest {
            self.widen_margins(age);
        }
    }

    #[cold]
    fn widen_margins(&mut self, age: f64) {
        let units = &self.lanes.units;
        let (fastest, oldest) = (1.1 * self.lanes.fastest, 1.1 * age + units.time);
        let travel = (fastest + self.dynamics.gravity.abs() * oldest) * oldest;
        // The last term is for the rounding of the times themselves.
        let travel = ROUNDING * travel + 16.0 * f64::EPSILON * fastest * (units.epoch + oldest);
        self.margins = Margins { fastest, oldest, travel, speed: ROUNDING * fastest };
    }

    /// The filter's view of a ball whose velocity at `time` is `v`.
    #[inline(always)]
    pub(super) fn query(&self, level: &Level, record: &Record, time: f64, v: Vector) -> Query {
        let (units, margins) = (&self.lanes.units, &self.margins);
        let age = time - units.epoch;
        let mut mine = record.ball.radius + margins.travel + level.margin;
        if HISTORY && time < self.past.latest.time() {
            // Traced back to `time`, a lane's ball may be far outside the region.
            mine += for_regions(2.0 * margins.fastest * (self.past.latest.time() - time), level.smallest).1;
        }
        let (mut swelling, mut closing) = (1.0, 0.0);
        if let Some(growth) = self.dynamics.growth {
            // Squared, the distance grows by a term in the time, which is `closing`, and by one in its square.
            let (distance, speed) = self.dynamics.grown(record.ball.radius + level.radius, time);
            let (smallest, rest) = (record.ball.radius, speed * (growth.until - time));
            (swelling, closing) = (1.0 + growth.rate * time, distance * speed * (1.0 + ROUNDING));
            mine += smallest * growth.rate * time + rest.min(rest * rest / (2.0 * smallest));
        }
        closing += margins.speed * (mine + level.radius * swelling)
            + 2.0 * margins.fastest * (margins.travel + level.rounding);
        Query {
            v: single(add_scaled(v, self.acceleration, -age), units.per_speed),
            age: (age * units.per_time) as f32,
            distance: ((if self.lanes.mixed { mine } else { mine + level.radius * swelling }) * units.per_length)
                as f32,
            swelling: swelling as f32,
            closing: ((closing * units.per_length * units.per_speed) as f32).max(1e-18),
            lane: record.lane,
            shunned: if record.is_owned() { 0 } else { GHOST },
        }
    }
}

/// For regions whose diagonal is `span` and contact distances of `least` or more: the error of a relative position, and
/// that plus what outweighs the cancellation in the filter's discriminant.
pub fn for_regions(span: f64, least: f64) -> (f64, f64) {
    let (rounding, squared) = (ROUNDING * span, ROUNDING * span * span);
    (rounding, rounding + squared.sqrt().min(squared / (2.0 * least)))
}
