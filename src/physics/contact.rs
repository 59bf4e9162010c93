//! When two balls touch.

use super::vector::{Vector, add_scaled, cross, dot, scale, square, sub, taxicab};
use super::{Ball, Dynamics, Shift};

/// An approach slower than this share of the speeds is lost in their rounding. No impulse could turn it round, so the
/// pair would collide for ever.
pub(super) const GRAZE: f64 = 1.0 / (1u64 << 48) as f64;

/// Two segments, from the later of their starts. All balls fall alike, so they close in a straight line.
#[derive(Clone, Copy)]
pub struct Pair {
    pub(super) start: f64,
    /// The first's position and velocity less the second's.
    pub(super) r: Vector,
    pub u: Vector,
    radii: f64,
    pub(super) speeds: f64,
}

impl Pair {
    /// To within a few roundings, and through no periodic image.
    #[inline(always)]
    pub fn separation_at(&self, time: f64) -> Vector {
        add_scaled(self.r, self.u, time - self.start)
    }
}

impl Dynamics {
    /// The time at which `a` touches `b` moved by `shift` boxes, or infinity.
    ///
    /// It depends on the two segments alone, never on the present, and swapping them (with the shift's sign) gives the
    /// same bits. It is strictly later than both segments' starts, so every effect comes after its cause.
    #[inline(always)]
    pub fn contact(&self, a: &Ball, b: &Ball, shift: Shift) -> f64 {
        self.contact_of(&self.pair(a, b), shift)
    }

    #[inline(always)]
    pub fn pair(&self, a: &Ball, b: &Ball) -> Pair {
        let start = if a.t0 > b.t0 { a.t0 } else { b.t0 };
        let ((xa, va), (xb, vb)) = (self.flight(a, start), self.flight(b, start));
        Pair { start, r: sub(xa, xb), u: sub(va, vb), radii: a.radius + b.radius, speeds: taxicab(va) + taxicab(vb) }
    }

    #[inline(always)]
    pub fn contact_of(&self, pair: &Pair, shift: Shift) -> f64 {
        let Pair { start, u, radii, speeds, .. } = *pair;
        let r = self.domain.shifted(pair.r, shift);
        let (distance, growth) = self.grown(radii, start);
        let graze = GRAZE * distance * speeds;
        let wait =
            if growth == 0.0 { wait(r, u, distance, graze) } else { wait_growing(r, u, distance, growth, graze) };
        after(start, wait)
    }
}

/// `start + wait`, but strictly after `start`, which is not negative.
#[inline(always)]
pub fn after(start: f64, wait: f64) -> f64 {
    let (time, next) = (start + wait, f64::from_bits(start.to_bits() + 1));
    if time > next { time } else { next }
}

#[inline(always)]
pub(super) fn wait(r: Vector, u: Vector, distance: f64, graze: f64) -> f64 {
    // The usual b² - (u·u) c loses five digits after a long flight.
    let discriminant = square(u) * (distance * distance) - square(cross(r, u));
    first_root(dot(r, u), square(r) - distance * distance, discriminant, graze)
}

fn wait_growing(r: Vector, u: Vector, distance: f64, growth: f64, graze: f64) -> f64 {
    let (a, b) = (square(u) - growth * growth, dot(r, u) - distance * growth);
    let discriminant = square(sub(scale(u, distance), scale(r, growth))) - square(cross(r, u));
    if b >= -graze && a < 0.0 {
        // They part for now, but more slowly than they grow.
        return (b + discriminant.max(0.0).sqrt()) / -a;
    }
    first_root(b, square(r) - distance * distance, discriminant, graze)
}

/// Of `a t² + 2 b t + c`. With `c <= 0` rounding has left the pair overlapping.
#[inline(always)]
fn first_root(b: f64, c: f64, discriminant: f64, graze: f64) -> f64 {
    if b >= -graze {
        f64::INFINITY
    } else if c <= 0.0 {
        0.0
    } else if discriminant > 0.0 {
        c / (discriminant.sqrt() - b)
    } else {
        f64::INFINITY
    }
}
