//! The units of a search, and how much larger than life it makes a ball, so that single precision never rules out a true
//! contact.
//!
//! A lane's error is a few roundings of the longest length that went into it: the region scanned, or the way that the
//! fastest ball has gone since the *epoch*. Margins are worked out for somewhat more of both than there is, and last a while.

use super::filter::Bound;
use crate::physics::{Dynamics, Growth};

/// Sixteen roundings of an `f32`.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;

/// Lengths, speeds and times are scaled to be near 1, whatever the user's units.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub epoch: f64,
    pub length: f64,
    pub per_length: f64,
    pub per_speed: f64,
    pub time: f64,
    pub per_time: f64,
}

impl Units {
    fn new(epoch: f64, length: f64, speed: f64) -> Units {
        let speed = if speed.is_normal() { speed } else { 1.0 };
        let (time, per_time) = (length / speed, speed / length);
        Units { epoch, length, per_length: 1.0 / length, per_speed: 1.0 / speed, time, per_time }
    }
}

/// The errors that come from the size of the region that a search scans.
#[derive(Clone, Copy, Debug)]
pub struct Blur {
    /// Of a relative position.
    position: f64,
    /// That, plus what outweighs the cancellation in the filter's discriminant.
    pub margin: f64,
}

impl Blur {
    /// For regions whose diagonal is `span`, positions stored in steps of `grain`, and contact distances of `least` or more.
    pub fn new(span: f64, grain: f64, least: f64) -> Blur {
        let (position, squared) = (ROUNDING * span + 2.0 * grain, ROUNDING * span * span);
        Blur { position, margin: position + squared.sqrt().min(squared / (2.0 * least)) }
    }
}

/// What the filter adds to the lanes, in their units.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    /// The ball's own radius and its margin.
    pub radius: f32,
    /// What the lanes' radii have grown by.
    pub swelling: f32,
    /// Taken off `r·u`: its rounding, and the speed at which surfaces grow toward each other.
    pub closing: f32,
}

pub struct Gauge {
    pub units: Units,
    growth: Option<Growth>,
    gravity: f64,
    /// Whether a pair that is within its distance may have an event as it parts.
    pub is_ranged: bool,
    /// The margins hold while no lane is faster than this, for times strictly nearer the epoch than this.
    pub fastest: f64,
    oldest: f64,
    /// The same as a time and a squared speed, less the speed that a lane may gain by falling after it is written.
    limits: (f64, f64),
    fall: f64,
    /// No prediction starts before this.
    earliest: f64,
    /// The error of a relative position from the balls' travel.
    travel: f64,
    /// A little less than the unit of time, since the digits of a bound are rounded too.
    per_bound: f64,
}

impl Gauge {
    pub fn new(dynamics: &Dynamics, epoch: f64, length: f64, speed: f64, fall: f64) -> Gauge {
        let (units, growth, gravity) = (Units::new(epoch, length, speed), dynamics.growth, dynamics.gravity.abs());
        Gauge {
            units,
            growth,
            gravity,
            is_ranged: dynamics.interactions.is_some(),
            fastest: 0.0,
            oldest: 0.0,
            limits: (0.0, 0.0),
            fall,
            earliest: epoch,
            travel: 0.0,
            per_bound: 0.0,
        }
    }

    /// A time in the lanes' units. Rounding keeps the order of two, or makes them equal.
    #[inline(always)]
    pub fn age(&self, time: f64) -> f32 {
        ((time - self.units.epoch) * self.units.per_time) as f32
    }

    pub fn grows(&self) -> bool {
        self.growth.is_some()
    }

    /// Makes the margins good for a lane with this squared speed, written or read at `time`. Says whether they changed.
    #[inline(always)]
    pub fn admit(&mut self, squared_speed: f64, time: f64) -> bool {
        let outgrown = time >= self.limits.0 || squared_speed > self.limits.1;
        if outgrown {
            self.widen(squared_speed.sqrt(), time - self.units.epoch);
        }
        outgrown
    }

    /// Every time from `earliest` to the epoch is allowed for.
    #[cold]
    fn widen(&mut self, speed: f64, age: f64) {
        let (speed, age) = (self.limits.1.sqrt().max(1.1 * speed), age.max(self.units.epoch - self.earliest));
        (self.fastest, self.oldest) = (speed + self.fall, self.oldest.max(1.1 * age + self.units.time));
        self.limits = (self.units.epoch + self.oldest, speed * speed);
        let travel = (self.fastest + self.gravity * self.oldest) * self.oldest;
        self.per_bound = self.units.time * (1.0 - 1.0 / 2048.0);
        // The last term is for the rounding of the times themselves.
        self.travel = ROUNDING * travel + 16.0 * f64::EPSILON * self.fastest * (self.units.epoch + self.oldest);
    }

    /// Lanes lose precision as the epoch recedes, and more pairs pass the filter.
    pub fn is_worn(&self, time: f64) -> bool {
        const SPACINGS: f64 = 128.0;
        self.fastest * (time - self.units.epoch) > SPACINGS * self.units.length
    }

    /// Every lane must then be written afresh. No prediction will start before `earliest`.
    pub fn move_epoch(&mut self, time: f64, earliest: f64) {
        self.earliest = earliest;
        self.units = Units::new(time, self.units.length, self.fastest);
        (self.fastest, self.oldest, self.limits) = (0.0, 0.0, (0.0, 0.0));
    }

    /// For a ball of `radius` at `time`, among lanes whose radii are up to `largest`.
    #[inline(always)]
    pub fn allowance(&self, blur: &Blur, radius: f64, largest: f64, time: f64) -> Allowance {
        let (mut mine, mut swelling, mut closing) = (radius + self.travel + blur.margin, 1.0, 0.0);
        if let Some(Growth { rate, until }) = self.growth {
            // Squared, the distance grows by a term in the time, which is `closing`, and by one in its square.
            let speed = (radius + largest) * rate;
            let rest = speed * (until - time);
            swelling = 1.0 + rate * time;
            closing = (radius + largest) * swelling * speed * (1.0 + ROUNDING);
            mine += radius * rate * time + rest.min(rest * rest / (2.0 * radius));
        }
        closing += self.fastest * (ROUNDING * (mine + largest * swelling) + 2.0 * (self.travel + blur.position));
        Allowance {
            radius: (mine * self.units.per_length) as f32,
            swelling: swelling as f32,
            closing: ((closing * self.units.per_length * self.units.per_speed) as f32).max(1e-18),
        }
    }

    /// The time before which a lane with this bound from `time` cannot be touched.
    #[inline(always)]
    pub fn time_of(&self, time: f64, bound: Bound) -> f64 {
        time + (f64::from(f32::from_bits(bound.0)) - Bound::LEAST) * self.per_bound
    }
}
