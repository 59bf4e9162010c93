//! How rough the balls and the walls are.

use super::Scenario;
use crate::physics::Roughness;

/// Either key alone makes a surface rough: with friction alone it grips and returns no slip, and with a restitution alone
/// it never slides.
fn roughness(restitution: Option<f64>, friction: Option<f64>) -> Option<Roughness> {
    let is_rough = restitution.or(friction).is_some() && restitution != Some(-1.0) && friction != Some(0.0);
    is_rough.then(|| Roughness { restitution: restitution.unwrap_or(0.0), friction: friction.unwrap_or(f64::INFINITY) })
}

impl Scenario {
    pub(crate) fn roughness(&self) -> Option<Roughness> {
        roughness(self.tangential_restitution, self.friction)
    }

    pub(crate) fn wall_roughness(&self) -> Option<Roughness> {
        roughness(
            self.wall_tangential_restitution.or(self.tangential_restitution),
            self.wall_friction.or(self.friction),
        )
    }
}
