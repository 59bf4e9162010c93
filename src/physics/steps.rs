//! When a pair reaches a step of its potential or the end of its bond, and what happens there.
//!
//! A rounding must never carry a pair over a step, so a step has a thickness. A pair meets it at the face that it comes
//! to, and either turns back or is noted in both balls' `Crossings` as it goes in. Within the step that note tells its
//! shell, and anywhere else its distance does, with room to spare. The step lies just outside its stated edge, so that
//! balls that are put exactly there are inside.

use super::contact::{GRAZE, Pair, wait};
use super::dynamics::record_impact;
use super::vector::{Vector, add_scaled, cross, dot, scale, square, sub, taxicab};
use super::{Ball, Dynamics, Effect, Extra, Interactions, Potential, Shift, after};

/// A pair that a wall turns back inward leaves it at no less than this angle. At none it would follow the wall by
/// endless bounces.
const LEAST_ANGLE: f64 = 1e-4;

/// A potential in lengths, for one pair.
#[derive(Clone, Copy)]
struct Shells<'a> {
    potential: &'a Potential,
    radii: f64,
    slack: f64,
}

impl Shells<'_> {
    fn middle(&self, edge: usize) -> f64 {
        self.potential.edges[edge] * self.radii + 3.0 * self.slack
    }

    fn inner_face(&self, shell: usize) -> f64 {
        if shell == 0 { self.potential.core() * self.radii } else { self.middle(shell) + self.slack }
    }

    fn outer_face(&self, shell: usize) -> Option<f64> {
        let edge = self.potential.edges.get(shell + 1)?;
        Some(if self.potential.is_bond { edge * self.radii } else { self.middle(shell + 1) - self.slack })
    }

    /// Of a pair at this squared distance. `noted` is asked only if it is in a step.
    #[inline]
    fn shell(&self, squared: f64, noted: impl FnOnce() -> Option<usize>) -> usize {
        if self.potential.is_bond {
            return 0;
        }
        for edge in (1..self.potential.edges.len()).rev() {
            let middle = self.middle(edge);
            let beyond = squared - middle * middle;
            if beyond.abs() < 4.0 * self.slack * middle {
                return noted()
                    .filter(|&shell| shell == edge || shell + 1 == edge)
                    .unwrap_or(edge - usize::from(beyond < 0.0));
            } else if beyond > 0.0 {
                return edge;
            }
        }
        0
    }
}

/// The shell that either ball has noted for the pair.
pub fn noted_shell([a, b]: [&Ball; 2], [own, other]: [&Extra; 2]) -> Option<usize> {
    own.crossings.shell_with(b.id).or_else(|| other.crossings.shell_with(a.id))
}

/// The wait until a pair that is within `distance` leaves it. One that is a little outside already leaves as soon as it
/// parts.
#[inline]
fn wait_inside(r: Vector, u: Vector, distance: f64) -> f64 {
    let (a, b, c) = (square(u), dot(r, u), square(r) - distance * distance);
    let root = (a * (distance * distance) - square(cross(r, u))).max(0.0).sqrt();
    if a == 0.0 {
        f64::INFINITY
    } else if b > 0.0 {
        (-c / (b + root)).max(0.0)
    } else {
        (root - b) / a
    }
}

impl Interactions {
    fn shells(&self, a: &Ball, b: &Ball) -> Shells<'_> {
        Shells { potential: self.between(a, b), radii: a.radius + b.radius, slack: self.slack }
    }

    /// Of two balls at this separation.
    pub fn energy(&self, [a, b]: [&Ball; 2], separation: Vector, noted: impl FnOnce() -> Option<usize>) -> f64 {
        let shells = self.shells(a, b);
        shells.potential.energy(shells.shell(square(separation), noted))
    }
}

impl Dynamics {
    /// `contact_of` under these interactions: the time of the pair's next event, at a core, a step or the end of a bond. It
    /// is a symmetric function of the two segments and their crossings.
    #[inline]
    pub fn meeting(
        &self,
        (all, [a, b]): (&Interactions, [&Ball; 2]),
        pair: &Pair,
        shift: Shift,
        noted: impl FnOnce() -> Option<usize>,
    ) -> f64 {
        let (shells, r) = (all.shells(a, b), self.domain.shifted(pair.r, shift));
        let shell = shells.shell(square(r), noted);
        let (inner, outer) = (shells.inner_face(shell), shells.outer_face(shell));
        // A bond holds through one image only.
        if shells.potential.is_bond && outer.is_some_and(|outer| square(r) > 1.01 * outer * outer) {
            return f64::INFINITY;
        }
        let inward = wait(r, pair.u, inner, GRAZE * inner * pair.speeds);
        after(pair.start, outer.map_or(inward, |outer| inward.min(wait_inside(r, pair.u, outer))))
    }

    /// The event of a pair that is at a step or the end of its bond. If it is at its core instead, nothing is done.
    pub(super) fn meet_step(
        &self,
        all: &Interactions,
        [a, b]: [&mut Ball; 2],
        extras: &mut [Extra; 2],
        time: f64,
    ) -> Option<Effect> {
        let (shells, began) = (all.shells(a, b), [a.t0, b.t0]);
        let restarted = [self.restarted(a, time), self.restarted(b, time)];
        let r = self.domain.nearest_separation(restarted[0].x, restarted[1].x);
        let (distance, shell) = (square(r).sqrt(), shells.shell(square(r), || noted_shell([a, b], extras.each_ref())));
        let is_leaving =
            shells.outer_face(shell).is_some_and(|outer| outer - distance < distance - shells.inner_face(shell));
        if shell == 0 && !is_leaving {
            return None;
        }
        [*a, *b] = restarted;
        let (u, normal, mass) = (sub(a.v, b.v), scale(r, 1.0 / distance), a.mass * b.mass / (a.mass + b.mass));
        let (beyond, outward) = if is_leaving { (shell + 1, 1.0) } else { (shell - 1, -1.0) };
        let (speed, rise) = (dot(u, normal), shells.potential.energy(beyond) - shells.potential.energy(shell));
        let left = speed * speed - 2.0 * rise / mass;
        let mut crosses = left > 0.0 && !shells.potential.is_bond;
        if crosses {
            // A ball that has no room to note another crossing bounces. That takes eight at one instant.
            for (extra, began) in extras.iter_mut().zip(began) {
                extra.crossings.burst *= u8::from((time - began) * left.sqrt() < 4096.0 * all.slack);
                crosses &= !extra.crossings.is_full();
            }
        }
        let change = if crosses {
            extras[0].crossings.note(b.id, beyond);
            extras[1].crossings.note(a.id, beyond);
            scale(normal, outward * left.sqrt() - speed)
        } else if is_leaving && speed * speed < LEAST_ANGLE * LEAST_ANGLE * square(u) {
            let (along, whole) = (add_scaled(u, normal, -speed), square(u));
            let kept = (whole * (1.0 - LEAST_ANGLE * LEAST_ANGLE) / square(along)).sqrt();
            sub(add_scaled(scale(along, kept), normal, -LEAST_ANGLE * whole.sqrt()), u)
        } else {
            scale(normal, -outward * speed.abs() - speed)
        };
        let impulse = scale(change, mass);
        (a.v, b.v) = (add_scaled(a.v, impulse, 1.0 / a.mass), add_scaled(b.v, impulse, -1.0 / b.mass));
        record_impact(began[0], a, taxicab(u));
        record_impact(began[1], b, taxicab(u));
        Some(Effect::Collision { separation: r, impulse })
    }
}
