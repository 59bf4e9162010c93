//! What a box that changes its size cannot be combined with.

use super::{Cells, Scenario, Start, WallTemperatures};
use crate::Result;
use crate::error::refuse;
use crate::measure::packing_at;
use crate::physics::Domain;

impl Scenario {
    /// Whether anything but the balls' own collisions holds their temperature.
    pub(crate) fn has_heat_bath(&self) -> bool {
        self.thermostat.is_some()
            || self.wall_temperature != WallTemperatures::default()
            || self.collision == Some(super::CollisionKind::Random)
    }

    /// Whether the box changes at any time of the run.
    pub(crate) fn ever_resizes(&self) -> bool {
        self.ever(|keys| keys.pressure.is_some()) || self.stage.iter().any(|stage| stage.own().density.is_some())
    }

    /// About the packing fraction that equal balls will have at the scenario's pressure, so that they can start there.
    pub(super) fn density_at_pressure(&self, dim: usize) -> Option<f64> {
        // Of disks and of spheres: what is quick to grow, and what any number of them has a lattice for.
        let densest = if matches!(self.start, Some(Start::Fluid | Start::Random)) { [0.7, 0.5] } else { [0.8, 0.65] };
        let is_plain = self.species.is_empty() && !self.sizes_only && self.obstacle.is_empty();
        let held = self.thermostat.as_ref().and_then(|table| table.temperature);
        let volume = Domain::new(dim, [1.0; 3], [true; 3]).ball_volume(self.radius());
        let reduced = self.pressure.filter(|_| is_plain)? * volume / held.or(self.temperature)?;
        let packing = || crate::digits::significant(packing_at(dim, reduced).min(densest[dim - 2]), 3);
        reduced.is_normal().then(packing).filter(|&packing| packing > 1e-12)
    }

    /// `cause` is the key that changes the box.
    pub(super) fn check_resizable(&self, cause: &str) -> Result<()> {
        let is_baseline = self.engine.dt.is_some() || self.engine.cells.is_some_and(|cells| cells != Cells::Auto);
        let conflicts = [
            (self.gravity() != 0.0, "«gravity», under which the pressure depends on the height"),
            (self.attractor.is_some(), "«attractor», round which the pressure depends on the distance"),
            (!self.obstacle.is_empty(), "«obstacle», which keeps its size"),
            (self.has_flow(), "«source» and «sink», which keep their places"),
            (is_baseline, "«engine.cells» or «engine.kind=stepped», which need a fixed box"),
        ];
        if let Some((_, what)) = conflicts.into_iter().find(|&(is_given, _)| is_given) {
            refuse!("{cause} scales the whole box, so it does not work with {what}: leave one of them out");
        }
        let rubs = self.roughness().into_iter().chain(self.wall_roughness()).any(|it| !it.is_perfect());
        if (rubs || self.restitution().min(self.wall_restitution.unwrap_or(1.0)) < 1.0) && !self.has_heat_bath() {
            refuse!("{cause} changes the box at a constant kT, which inelastic balls do not keep: add a «thermostat»");
        }
        Ok(())
    }
}
