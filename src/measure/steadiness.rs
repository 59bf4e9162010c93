//! What is known to be slower than the scatter of a run's blocks can show, and what that does to its error bars.

use super::Estimates;
use super::blocks::Blocks;
use super::census::Census;
use super::series::Ratio;
use crate::physics::Vector;
use crate::physics::vector::square;
use crate::state::{Balls, Scales, State};
use serde::{Deserialize, Serialize};

/// Balls that sink against a thermostat's drag have a level pressure long before they have arrived. So under a pull their
/// mean height is watched, plus their mean distance from the attractor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settling {
    attractor: Option<Vector>,
    pub blocks: Blocks,
}

impl Settling {
    pub fn of(attractor: Option<Vector>, first: &State) -> Option<Settling> {
        (attractor.is_some() || first.dynamics.gravity != 0.0).then(|| Settling { attractor, blocks: Blocks::new(2) })
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let (dynamics, up) = (&state.dynamics, state.dynamics.domain.dim - 1);
        let total = state.sum(|ball| {
            let x = dynamics.flight(ball, state.clock).0;
            let distance =
                self.attractor.map_or(0.0, |point| square(dynamics.domain.nearest_separation(point, x)).sqrt());
            distance + if dynamics.gravity == 0.0 { 0.0 } else { dynamics.gravity.signum() * x[up] }
        });
        self.blocks.sample(steps, [total / state.count().max(1) as f64]);
    }

    pub fn height(&self) -> Ratio {
        self.blocks.mean(|row| row[1])
    }
}

/// The least error of kT over `duration`, as a share of it. A heat bath lets the energy wander as an Ornstein-Uhlenbeck
/// process, which a run of a few of its relaxation times sees only a part of.
pub fn energy_wander(end: &State, duration: f64) -> f64 {
    let (dynamics, domain) = (&end.dynamics, &end.dynamics.domain);
    let speed = Scales::of(end).speed / (domain.dim as f64).sqrt();
    // Half of the balls, with a mean speed of 0.8 of that, fly toward a wall. They bring more than the mean energy.
    let wall = |wall: usize| dynamics.wall_temperature[wall].map_or(0.0, |_| 0.55 * speed / domain.size[wall / 2]);
    let times = duration * (dynamics.andersen.map_or(0.0, |bath| bath.rate) + (0..6).map(wall).sum::<f64>());
    // Where collisions take energy they set its pace, and not the bath.
    if times < 1e-6 || dynamics.restitution < 1.0 {
        return 0.0;
    }
    let variance = 2.0 / (domain.dim * end.count()) as f64;
    (variance * 2.0 / times * (1.0 + libm::expm1(-times) / times)).sqrt()
}

/// Equal disks near melting take thousands of time units to find their pressure, and are level long before.
pub fn melting_warning(end: &State, temperature: f64) -> Option<String> {
    const RELAXATION: f64 = 1000.0;
    if end.dynamics.domain.dim != 2
        || end.dynamics.interactions.is_some()
        || !(0.695..0.72).contains(&end.packing_fraction())
    {
        return None;
    }
    let census = Census::of(end);
    let enough = RELAXATION * census.mean_diameter * (census.least_mass / temperature).sqrt();
    (census.one_size && end.time() < enough && enough.is_finite()).then(|| {
        format!("disks near melting are slow to find their equilibrium, so no mean has an error bar before --time {enough:.1e}")
    })
}

impl Estimates {
    /// Makes the errors of what goes as kT at least `share` of their values, and of what goes as its root half of that.
    pub(super) fn widen(&mut self, share: f64) {
        let walls = self.wall_pressure.iter_mut().flat_map(|walls| walls.each_mut());
        let tensor = self.pressure_tensor.iter_mut().flat_map(|tensor| tensor.each_mut());
        let others = self.species_temperature.iter_mut().chain(&mut self.obstacle_pressure);
        let whole =
            [&mut self.pressure, &mut self.mean_temperature].into_iter().chain(walls).chain(tensor).chain(others);
        let roots = [&mut self.collision_rate, &mut self.mean_free_time].map(|estimate| (estimate, share / 2.0));
        // At a constant pressure the volume follows kT, the less so the stiffer the balls are.
        let yielding =
            self.compressibility.filter(|_| self.mean_balls.is_none()).map_or(0.0, |z| 3.0 / (2.0 + z.value));
        let packing = (&mut self.mean_packing_fraction, share * yielding);
        for (estimate, share) in whole.map(|estimate| (estimate, share)).chain(roots).chain([packing]) {
            estimate.iter_mut().for_each(|it| it.error = it.error.map(|error| error.max(share * it.value.abs())));
        }
    }

    pub(super) fn withhold_errors(&mut self) {
        let walls = self.wall_pressure.iter_mut().chain(&mut self.heat_flux).flat_map(|walls| walls.each_mut());
        let tensor = self.pressure_tensor.iter_mut().flat_map(|tensor| tensor.each_mut());
        let lists = [&mut self.obstacle_pressure, &mut self.species_temperature, &mut self.species_chemical_potential]
            .into_iter()
            .chain(&mut self.obstacle_force);
        let lists = lists.chain([&mut self.sink_flow_rate]);
        let plain = [
            &mut self.pressure,
            &mut self.compressibility,
            &mut self.potential_energy,
            &mut self.gyration_radius,
            &mut self.rotational_temperature,
            &mut self.mean_temperature,
            &mut self.collision_rate,
            &mut self.mean_free_time,
            &mut self.mean_packing_fraction,
            &mut self.mean_balls,
            &mut self.flow_rate,
            &mut self.inflow_rate,
            &mut self.contact_value,
            &mut self.contact_compressibility,
            &mut self.bond_order,
            &mut self.local_bond_order,
            &mut self.crystalline_fraction,
            &mut self.chemical_potential,
            &mut self.viscosity,
            &mut self.conductivity,
        ];
        plain.into_iter().chain(walls).chain(tensor).chain(lists.flatten()).flatten().for_each(|it| it.error = None);
    }
}
