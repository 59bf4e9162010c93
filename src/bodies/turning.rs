//! Rotation free of torque: the solution of Euler's equations, to rounding, for any inertia.

use super::{Rotation, Vector};

/// The terms of a series. With these it holds for about a radian.
const TERMS: usize = 30;
/// The size of the last term at the end of a series' span.
const TRUNCATION: f64 = 2e-17;
/// The most radians that one segment turns through, which bounds the probes that a pair can need.
const LONGEST_TURN: f64 = 8.0;

#[derive(Clone, Debug)]
pub enum Turning {
    /// Three equal moments: a constant angular velocity.
    Steady(Spin),
    /// Two equal moments: the body spins about its own odd axis, which circles the angular momentum.
    Top { precession: Spin, own: Spin },
    /// The Taylor series of the orientation, in powers of `rate` times the time.
    Series { rate: f64, terms: Box<[Rotation; TERMS]> },
}

#[derive(Clone, Copy, Debug)]
pub struct Spin {
    axis: Vector,
    rate: f64,
}

impl Spin {
    fn new(velocity: Vector) -> Spin {
        let (axis, rate) = velocity.normalize_and_length();
        Spin { axis, rate }
    }

    #[inline]
    fn after(self, time: f64) -> Rotation {
        let (sin, cos) = libm::sincos(0.5 * self.rate * time);
        quaternion(self.axis * sin, cos)
    }
}

#[inline]
fn quaternion(vector: Vector, scalar: f64) -> Rotation {
    Rotation::from_xyzw(vector.x, vector.y, vector.z, scalar)
}

impl Turning {
    /// The motion from `start` with the angular momentum `momentum`, and the time for which it may be used. `fastest`
    /// is a bound on the angular speed.
    pub fn new(start: Rotation, momentum: Vector, inertia: Vector, fastest: f64) -> (Turning, f64) {
        let (own, longest) = (start.inverse() * momentum, LONGEST_TURN / fastest);
        let pair = |odd: usize| (inertia[(odd + 1) % 3], inertia[(odd + 2) % 3]);
        if fastest == 0.0 || inertia == Vector::splat(inertia.x) {
            return (Turning::Steady(Spin::new(momentum / inertia.x)), longest);
        }
        if let Some(odd) = (0..3).find(|&odd| pair(odd).0 == pair(odd).1) {
            let across = pair(odd).0;
            let own = Spin { axis: Vector::AXES[odd], rate: own[odd] * (1.0 / inertia[odd] - 1.0 / across) };
            return (Turning::Top { precession: Spin::new(momentum / across), own }, longest);
        }
        let terms = series(start, own / inertia / fastest, inertia);
        let span = |order: usize| libm::pow(TRUNCATION / terms[order].length(), 1.0 / order as f64);
        // Beyond two radians the early terms grow large, and their rounding with them.
        let span = span(TERMS - 1).min(span(TERMS - 2)).min(2.0) / fastest;
        (Turning::Series { rate: fastest, terms }, span)
    }

    #[inline]
    pub fn after(&self, start: Rotation, time: f64) -> Rotation {
        match self {
            Turning::Steady(spin) => spin.after(time) * start,
            Turning::Top { precession, own } => precession.after(time) * start * own.after(time),
            Turning::Series { rate, terms } => {
                let (last, rest) = (terms[TERMS - 1], &terms[..TERMS - 1]);
                rest.iter().rev().fold(last, |sum, &term| sum * (rate * time) + term)
            }
        }
    }
}

#[inline]
pub fn cycled(vector: Vector) -> Vector {
    Vector::new(vector.y, vector.z, vector.x)
}

/// The coefficients of Euler's equations: the rate of each spin, over the product of the other two.
#[inline]
pub fn coupling(inertia: Vector) -> Vector {
    (cycled(inertia) - cycled(cycled(inertia))) / inertia
}

/// Solves `I dw/dt = I w × w` and `dq/dt = q w / 2` term by term, from the angular velocity in the body's own axes.
fn series(start: Rotation, spin: Vector, inertia: Vector) -> Box<[Rotation; TERMS]> {
    let (mut spins, mut terms) = ([spin; TERMS], Box::new([start; TERMS]));
    for order in 1..TERMS {
        let (mut products, mut turn) = (Vector::ZERO, quaternion(Vector::ZERO, 0.0));
        for k in 0..order {
            let other = spins[order - 1 - k];
            products += cycled(spins[k]) * cycled(cycled(other));
            turn += terms[k] * quaternion(other, 0.0);
        }
        (spins[order], terms[order]) = (coupling(inertia) * products / order as f64, turn * (0.5 / order as f64));
    }
    terms
}
