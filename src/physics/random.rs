//! Random numbers that are a function of (seed, purpose, ball, count), and so the same on every engine.

use super::vector::{Vector, scale, square};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// What numbers are drawn for. The values are part of every trajectory: add to them, never change them.
#[derive(Clone, Copy, Debug)]
pub enum Stream {
    Position = 1,
    Velocity = 2,
    Size = 3,
    Species = 4,
    Collision = 5,
    Wall = 6,
    ThermostatTime = 7,
    ThermostatVelocity = 8,
    Spin = 20,
    Chain = 21,
    Insertion = 32,
}

/// Folds a word into a hash, with the finaliser of `SplitMix64`.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let z = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A stream of random numbers that repeats exactly when its event is executed again, here or on another thread.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub(crate) fn new(seed: u64, stream: Stream, ball: u32, count: u32) -> Random {
        let key = mix(mix(mix(0, seed), stream as u64), u64::from(ball) << 32 | u64::from(count));
        Random(Xoshiro256PlusPlus::seed_from_u64(key))
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform between 0 and 1, both excluded.
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) * f64::EPSILON
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(self.uniform())
    }

    /// Normal with mean 0 and variance 1.
    pub fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// A Maxwell velocity in `dim` dimensions, for a ball whose kT / mass is `variance`.
    pub(crate) fn maxwell(&mut self, dim: usize, variance: f64) -> Vector {
        std::array::from_fn(|d| if d < dim { self.normal() * variance.sqrt() } else { 0.0 })
    }

    /// A unit vector in `dim` dimensions.
    pub(crate) fn direction(&mut self, dim: usize) -> Vector {
        let v = self.maxwell(dim, 1.0);
        scale(v, 1.0 / square(v).sqrt())
    }
}
