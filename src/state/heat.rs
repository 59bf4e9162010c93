//! The thermodynamic temperature. A total momentum that nothing can change is no heat, and no degree of freedom.

use super::{Balls, State};
use crate::physics::vector::{square, sub};
use crate::physics::{Ball, Vector};
use std::array::from_fn;

#[derive(Clone, Copy, Debug)]
pub struct Heat {
    /// The axes along which the momentum is left out. A lone ball has none, or it would have no temperature.
    pub kept: [bool; 3],
    /// The velocity of the centre of mass along them.
    pub flow: Vector,
    pub mass: f64,
    /// kT, which is NaN if there is no ball.
    pub temperature: f64,
}

impl Heat {
    pub fn of(state: &State) -> Heat {
        let (count, mass) = (state.count(), state.sum(|ball| ball.mass));
        let kept = state.dynamics.keeps_momentum().map(|kept| kept && count > 1);
        // Gravity acts along a walled axis, so these components are the same all along a segment.
        let flow = from_fn(|d| if kept[d] { state.sum(|ball| ball.mass * ball.v[d]) / mass } else { 0.0 });
        let heat = Heat { kept, flow, mass, temperature: 0.0 };
        let twice_energy = state.sum(|ball| ball.mass * square(heat.velocity(state, ball)));
        Heat { temperature: twice_energy / heat.freedom(state, count, mass), ..heat }
    }

    /// A ball's present velocity, less the flow.
    pub fn velocity(&self, state: &State, ball: &Ball) -> Vector {
        sub(state.dynamics.flight(ball, state.clock).1, self.flow)
    }

    /// The degrees of freedom of `count` balls whose masses add up to `mass`.
    pub fn freedom(&self, state: &State, count: usize, mass: f64) -> f64 {
        let kept = self.kept.iter().filter(|&&kept| kept).count();
        (state.dynamics.domain.dim * count) as f64 - kept as f64 * (mass / self.mass)
    }
}
