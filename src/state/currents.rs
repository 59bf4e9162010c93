//! The flows of momentum and of energy, whose integrals over time are Helfand's moments.
//!
//! What the balls carry in flight, `F`, changes only in collisions. By parts, its integral up to a time `T` is therefore
//! `F(T) T` less the sum of `ΔF t` over the collisions, which is a sum that a tally can keep and undo.

use super::Tally;
use crate::physics::vector::{add, add_scaled, dot, square};
use crate::physics::{Ball, Vector};
use std::array::from_fn;

/// The flow of momentum in the order of `Tally::TENSOR`, and from `ENERGY` on that of energy along each axis.
pub type Currents = [f64; 9];
pub const ENERGY: usize = Tally::TENSOR.len();

/// What a ball carries with it at the velocity `v`.
pub fn in_flight(ball: &Ball, v: Vector) -> Currents {
    let energy = 0.5 * ball.mass * square(v);
    from_fn(|part| Tally::TENSOR.get(part).map_or_else(|| energy * v[part - ENERGY], |&(i, j)| ball.mass * v[i] * v[j]))
}

/// The energy that a collision moves from `b` to `a`: half of what `a` gains less what `b` gains. The balls are as they
/// leave it, and `impulse` is the momentum that `a` was given.
fn energy_carried(impulse: Vector, a: &Ball, b: &Ball) -> f64 {
    let midway = add(add_scaled(a.v, impulse, -0.5 / a.mass), add_scaled(b.v, impulse, 0.5 / b.mass));
    0.5 * dot(impulse, midway)
}

/// What a collision at `time` adds to the integrals, but for the momentum that crosses the separation, which is the virial.
pub(super) fn of_collision(time: f64, separation: Vector, impulse: Vector, a: &Ball, b: &Ball) -> Currents {
    let before =
        [(a, -1.0), (b, 1.0)].map(|(ball, sign)| in_flight(ball, add_scaled(ball.v, impulse, sign / ball.mass)));
    let (after, energy) = ([a, b].map(|ball| in_flight(ball, ball.v)), energy_carried(impulse, a, b));
    from_fn(|part| {
        let change = (after[0][part] - before[0][part]) + (after[1][part] - before[1][part]);
        part.checked_sub(ENERGY).map_or(0.0, |axis| separation[axis] * energy) - change * time
    })
}
