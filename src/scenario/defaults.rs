//! The defaults that follow from the settings alone. Those that depend on the balls are in `setup`.

use super::{Boundary, CollisionKind, Obstacle, PerAxis, Scenario, Start, ThermostatKind, VERSION, WallTemperatures};
use crate::physics::Domain;

/// The packing fraction inside the cloud of an uneven start.
const CLOUD_PACKING: f64 = 0.2;

impl Scenario {
    /// The same scenario with its defaults written out. What is derived from other keys stays out, so that the result
    /// can be changed by flags as the original could.
    pub(crate) fn with_defaults(&self) -> Scenario {
        // Every summary says how its balls were placed. A scenario that leaves that open has no digest to keep.
        let is_placed = self.start.is_some() || self.input.is_some() || self.region.is_some();
        let version = self.version.filter(|_| is_placed).or(Some(VERSION));
        let mut full = Scenario { version, seed: Some(self.seed()), ..self.clone() };
        if self.start != Some(Start::Jammed) {
            full.time = Some(self.time());
        }
        for Obstacle { file, .. } in &mut full.obstacle {
            *file = std::path::absolute(&file).unwrap_or(file.clone());
        }
        full.collision = Some(self.collision());
        for path in full.input.iter_mut().filter(|_| self.given_balls.is_none()) {
            *path = std::path::absolute(&path).unwrap_or(path.clone());
        }
        if !self.input_places_balls() {
            full.default_balls();
        }
        full
    }

    /// The dimensions that the settings state, or imply by a value for each axis.
    pub(crate) fn stated_dim(&self) -> Option<usize> {
        self.dim.or(self.axis_keys().into_iter().find_map(|(_, count)| count.filter(|count| (2..=3).contains(count))))
    }

    /// The number of balls, if the settings state it.
    pub(crate) fn stated_count(&self) -> Option<u64> {
        let total = || self.species.iter().try_fold(0u64, |total, species| Some(total.saturating_add(species.count?)));
        self.balls.or(if self.species.is_empty() { None } else { total() })
    }

    pub(crate) fn states_radius(&self) -> bool {
        self.sizes_only || self.radius.is_some() || self.species.iter().any(|species| species.radius.is_some())
    }

    /// Periodic, except where gravity, a thermal wall or a moving one needs a wall.
    pub(crate) fn default_boundary(&self, dim: usize) -> PerAxis<Boundary> {
        let thermal = |wall: usize| self.ever(|keys| keys.wall_temperature.by_wall()[wall].1.is_some());
        let all = self.start == Some(Start::Corner) || self.ever(|keys| keys.wall_temperature.all.is_some());
        let falls = self.ever(|keys| keys.gravity() != 0.0);
        let walled = |d: usize| all || (falls && d == dim - 1) || thermal(2 * d) || thermal(2 * d + 1);
        let walled = |d: usize| walled(d) || self.wall.given().any(|(index, ..)| index / 2 == d);
        let mut axes: Vec<_> = (0..dim).map(|d| if walled(d) { Boundary::Wall } else { Boundary::Periodic }).collect();
        if axes.iter().all(|&axis| axis == axes[0]) {
            axes.truncate(1);
        }
        PerAxis(axes)
    }

    /// How many components of the total momentum its laws will keep: see `Dynamics::keeps_momentum`.
    pub(crate) fn kept_momenta(&self, domain: &Domain) -> usize {
        let has_bath = self.thermostat.as_ref().is_some_and(|table| table.chosen_kind() == ThermostatKind::Andersen)
            || self.wall_temperature != WallTemperatures::default();
        let is_closed = !has_bath && !self.states_obstacles() && self.collision != Some(CollisionKind::Random);
        let is_closed = is_closed && !(self.wall_roughness().is_some() && domain.has_walls());
        (0..domain.dim).filter(|&d| is_closed && domain.periodic[d]).count()
    }

    fn default_balls(&mut self) {
        let dim = self.stated_dim().unwrap_or(self.dim());
        self.dim = Some(dim);
        if self.speed.is_none() {
            // A thermostat that is left to choose its pace is too weak to make up a difference soon.
            let held = self.thermostat.as_ref().filter(|table| table.rate.or(table.every).is_none());
            self.temperature =
                self.temperature.or(held.and_then(|table| table.temperature)).or(Some(self.temperature()));
        }
        let density = self.default_start(dim);
        let sized_twice = self.lengths.is_some() && self.density.is_some();
        if self.stated_count().is_none() && !sized_twice && !self.sizes_only {
            self.balls = Some(self.balls());
        }
        if self.species.is_empty() && !self.sizes_only && !(sized_twice && self.balls.is_some()) {
            self.radius = Some(self.radius());
        }
        if self.lengths.is_none() {
            self.density = self.density.or(density);
        }
        self.boundary = self.boundary.take().or(Some(self.default_boundary(dim)));
    }

    /// Fills in what the kind of start implies, and returns the density that suits it.
    fn default_start(&mut self, dim: usize) -> Option<f64> {
        let (share, volume) = match self.start {
            None | Some(Start::Random | Start::Lattice | Start::Fluid | Start::Crystal) => {
                return self.density_at_pressure(dim).or(Some(self.density()));
            }
            Some(Start::Jammed) => return None,
            Some(Start::Sediment) => {
                self.gravity.get_or_insert(1.0);
                if self.collision == Some(CollisionKind::Elastic) {
                    self.restitution.get_or_insert(0.9);
                }
                if self.lengths.is_none() {
                    self.aspect.get_or_insert(PerAxis([1.0, 1.0, 4.0][3 - dim..].to_vec()));
                }
                return Some(0.1);
            }
            Some(Start::Clusters) => {
                self.cloud.count.get_or_insert(4);
                (0.9, 0.01)
            }
            Some(Start::Blast) => (0.5, 0.02),
            Some(Start::Corner) => (1.0, 0.125),
            Some(Start::Drift) => (1.0, 0.02),
        };
        let (share, volume) = (*self.cloud.share.get_or_insert(share), *self.cloud.volume.get_or_insert(volume));
        Some(CLOUD_PACKING * (volume / share).min(1.0))
    }
}
