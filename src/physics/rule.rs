//! The choice of collision rule, and the trait for a user's own.

use super::{Ball, Random};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// An impulse along the line of centres, with `Dynamics::restitution`.
    Elastic,
    /// Whole velocities are exchanged, as in Paulo and Malone. It keeps energy only between equal masses.
    Swap,
    /// Elastic directions, with speeds drawn afresh from Maxwell's distribution.
    Random { temperature: f64 },
    #[serde(skip)]
    Custom(Arc<dyn CollisionRule>),
}

impl std::fmt::Debug for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Rule::Elastic => f.write_str("elastic"),
            Rule::Swap => f.write_str("swap"),
            Rule::Random { temperature } => write!(f, "random at kT {temperature}"),
            Rule::Custom(_) => f.write_str("custom"),
        }
    }
}

/// A user's own answer to "what happens when two balls touch?".
///
/// A rule must be a pure function of its [`Collision`]: it is called speculatively, more than once for one collision and
/// on several threads, sometimes for a collision that turns out never to happen. It must not panic on odd input.
/// Anything that it wants to remember goes in [`Collider::data`], and any chance comes from [`Collision::random`]. Then
/// the run has the same bits on any number of threads.
///
/// If the balls still approach afterwards they bounce elastically, so they can never overlap. A velocity that is not
/// finite is ignored.
pub trait CollisionRule: Send + Sync {
    /// Changes the two balls' velocities and data.
    fn collide(&self, collision: &mut Collision);
}

/// Two balls at the moment that they touch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Collision {
    /// The lower id comes first.
    pub balls: [Collider; 2],
    /// The unit vector from the second ball's centre to the first's.
    pub normal: [f64; 3],
    /// This collision's own random numbers.
    pub random: Random,
}

/// One ball of a [`Collision`]. Changes to `velocity` and `data` are kept; changes to the rest are ignored.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Collider {
    /// The velocity. In two dimensions the last component is zero.
    pub velocity: [f64; 3],
    /// The rule's own memory, zero at the start.
    pub data: u32,
    /// The ball's id.
    pub id: u32,
    /// The index of its species in the scenario.
    pub species: u16,
    /// The position of its centre, inside the box.
    pub position: [f64; 3],
    /// Its radius.
    pub radius: f64,
    /// Its mass.
    pub mass: f64,
    /// The time since its last collision with a ball or a wall; infinite before the first.
    pub free_time: f64,
}

impl Collider {
    pub(super) fn of(ball: &Ball) -> Collider {
        let Ball { v: velocity, data, id, species, x: position, radius, mass, .. } = *ball;
        Collider { velocity, data, id, species, position, radius, mass, free_time: ball.t0 - ball.last_collision }
    }

    pub(super) fn apply(&self, ball: &mut Ball, dim: usize) {
        ball.data = self.data;
        if self.velocity[..dim].iter().all(|v| v.is_finite()) {
            ball.v[..dim].copy_from_slice(&self.velocity[..dim]);
        }
    }
}
