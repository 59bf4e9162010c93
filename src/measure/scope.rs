//! The measurements that have a meaning only in some runs.

use super::census::{Census, is_conservative};
use super::moments::is_isolated;
use super::{Plan, Quantity, Settings};
use crate::physics::Dynamics;
use crate::state::{Scales, State};

/// Why a run that begins with `first` has no such quantity, if it has none.
fn hindrance(quantity: Quantity, plan: Plan, first: &State) -> Option<&'static str> {
    let dynamics = &first.dynamics;
    let unless = |holds: bool, reason: &'static str| (!holds).then_some(reason);
    let of_transport = || {
        let is_open = !dynamics.domain.has_walls() && dynamics.obstacles.is_none();
        unless(is_open, "it needs a periodic box with no walls or obstacles")
            .or(unless(dynamics.andersen.is_none(), "Andersen's thermostat takes momentum and heat: use `rescale`"))
            .or(unless(plan.attractor.is_none(), "the attractor takes momentum and heat"))
            .or(unless(!plan.resizes && plan.flow.is_none(), "it needs a fixed box and a fixed number of balls"))
            .or(unless(is_isolated(dynamics), "it needs collisions that keep the momentum and the energy"))
            .or(unless(Scales::of(first).free_time.is_finite(), "no two balls ever collide"))
    };
    let mut baths =
        dynamics.wall_temperature.iter().flatten().chain(dynamics.andersen.iter().map(|it| &it.temperature));
    match quantity {
        Quantity::Viscosity => of_transport(),
        Quantity::Conductivity => of_transport().or_else(|| {
            let census = Census::of(first);
            let reason =
                "unlike balls also carry energy by diffusing: put them between thermal walls, and measure heat_flux";
            let is_kinetic = !dynamics.has_spin() && dynamics.interactions.iter().all(|all| all.depth() == 0.0);
            let stored = "steps and spin also carry energy: put the balls between thermal walls, and measure heat_flux";
            unless(census.one_size && census.one_mass, reason).or(unless(is_kinetic, stored))
        }),
        Quantity::ChemicalPotential => {
            let unheated = Dynamics { wall_temperature: [None; 6], andersen: None, ..dynamics.clone() };
            let is_level = dynamics.gravity == 0.0 && plan.attractor.is_none() && dynamics.obstacles.is_none();
            let is_balanced = is_conservative(&unheated) && baths.all(|&bath| bath == dynamics.hottest_bath());
            unless(is_level, "insertion allows for walls, but not for gravity, an attractor or obstacles")
                .or(unless(plan.flow.is_none(), "it needs an equilibrium, with no sources or sinks"))
                .or(unless(is_balanced, "it needs an equilibrium, with elastic collisions and baths of one kT"))
                .or(unless(
                    dynamics.interactions.iter().all(|all| all.bonds.is_empty()),
                    "a molecule cannot be inserted",
                ))
        }
        Quantity::HeatFlux => {
            unless(dynamics.wall_temperature.iter().any(Option::is_some), "no wall is thermal: give --wall-temperature")
        }
        _ => None,
    }
}

/// The settings with just the quantities that this run has, and a warning of each other one that was asked for by name.
pub fn within_scope(settings: &Settings, plan: Plan, first: &State) -> (Settings, Vec<String>) {
    let (mut quantities, mut warnings) = (Vec::new(), Vec::new());
    for quantity in settings.wanted() {
        match hindrance(quantity, plan, first) {
            None => quantities.push(quantity),
            Some(reason) if settings.quantities.contains(&quantity) => {
                warnings.push(format!("there is no {quantity} in this run: {reason}"));
            }
            Some(_) => {}
        }
    }
    (Settings { quantities, ..settings.clone() }, warnings)
}
