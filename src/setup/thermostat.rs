//! The thermostat, which by default is as weak as it can be and still hold its temperature.

use super::dissipation::{bed_depth, obstacle_restitutions};
use super::fit;
use super::fit::{length, tidy};
use crate::Result;
use crate::error::refuse;
use crate::physics::{Andersen, Roughness, Wall};
use crate::scenario::{CollisionKind, Scenario, ThermostatKind};
use crate::state::{Balls, Heat, Scales, State};

/// The mean free times in which it acts once, where nothing else changes the energy.
const ANDERSEN_FREE_TIMES: f64 = 20.0;
const RESCALING_FREE_TIMES: f64 = 10.0;
/// The share by which kT is meant to be off at most. Rounding the rate and the roughness of the estimate can double it.
const TOLERANCE: f64 = 0.02;

/// `start` is the kT of the first state, with every degree of freedom counted.
pub(super) fn impose(scenario: &mut Scenario, state: &mut State, start: f64) -> Result<()> {
    let Some(mut thermostat) = scenario.thermostat.clone() else { return Ok(()) };
    let kind = *thermostat.kind.insert(thermostat.chosen_kind());
    let is_unstated = kind == ThermostatKind::Rescale && scenario.temperature.is_none() && state.count() > 0;
    let start = if is_unstated { Heat::of(state).temperature } else { start };
    let temperature = *thermostat.temperature.get_or_insert(start);
    if temperature == 0.0 {
        refuse!("the balls start at rest, so the thermostat has no kT to hold: give thermostat.temperature");
    }
    // The free time of a gas at the thermostat's temperature, which a bath of rate 0 gives without adding events.
    state.dynamics.andersen = Some(Andersen { rate: 0.0, temperature });
    let free_time = Some(Scales::of(state).free_time).filter(|time| time.is_normal()).unwrap_or(1.0);
    let needed = Some(disturbance(scenario, state, temperature, start) / TOLERANCE).filter(|rate| rate.is_normal());
    let needed = needed.unwrap_or(0.0);
    state.dynamics.andersen = match kind {
        ThermostatKind::Andersen => {
            let usual = needed.max(1.0 / (ANDERSEN_FREE_TIMES * free_time));
            Some(Andersen { rate: *thermostat.rate.get_or_insert(tidy(usual)), temperature })
        }
        ThermostatKind::Rescale => {
            if start == 0.0 && scenario.gravity.is_none() && scenario.attractor.is_none() && state.count() > 0 {
                refuse!("balls at rest cannot be rescaled: give a «temperature» above 0, or kind \"andersen\"");
            }
            thermostat.every.get_or_insert(tidy((1.5 / needed).min(RESCALING_FREE_TIMES * free_time)));
            None
        }
    };
    scenario.thermostat = Some(thermostat);
    Ok(())
}

/// The rate at which all else would change kT, as a share of it, by kinetic theory.
fn disturbance(scenario: &Scenario, state: &State, temperature: f64, start: f64) -> f64 {
    let (dynamics, count) = (&state.dynamics, state.count() as f64);
    let (domain, dim, pull) = (&dynamics.domain, dynamics.domain.dim as f64, scenario.pull());
    // Along one axis. The mean over a mixture of the speed, and of the mass, both err on the side of a strong thermostat.
    let (speed, mass) =
        ((temperature * state.sum(|ball| 1.0 / ball.mass) / count).sqrt(), state.sum(|ball| ball.mass) / count);
    let scale_height = temperature / (mass * pull);

    let restitution = scenario.restitution();
    let loss = |share: f64| (1.0 - share * share) / dim;
    let mismatch = |bath: f64| (bath / temperature - 1.0).abs();
    let redrawn = if scenario.collision == Some(CollisionKind::Random) { 0.2 + mismatch(start) } else { 0.0 };
    // Friction takes the energy of the slip, or as much of it as sliding can.
    let rubbed = |rough: Option<Roughness>| {
        rough.map_or(0.0, |it| {
            if it.is_perfect() { 0.0 } else { (0.5 * loss(it.restitution) + 0.05).min(it.friction) * (dim - 1.0) }
        })
    };
    let pairs = (loss(restitution) + rubbed(dynamics.roughness) + redrawn)
        * collision_rate(scenario, state, speed, scale_height);

    // Balls strike a unit of area at this rate times their density. Under a pull, what is below bears their weight.
    let (flux, borne) = (0.4 * speed, 0.4 * speed / scale_height);
    let wall_restitution = scenario.wall_restitution.unwrap_or(restitution);
    let contact = 1.0 / (1.0 - state.packing_fraction().min(0.7)).powi(domain.dim as i32);
    let wall = |wall: usize| {
        let change = dynamics.wall_temperature[wall]
            .map_or(2.0 * (loss(wall_restitution) + rubbed(dynamics.wall_roughness)), |bath| 1.5 * mismatch(bath));
        let driven = dynamics.motion_of(Wall(wall as u8)).map_or(0.0, |motion| {
            (5.0 * motion.speed.abs() / speed + 4.0 * (motion.top_speed() / speed).powi(2)) / dim
        });
        (change + driven) * (contact * flux / domain.size[wall / 2] + borne)
    };
    let walls: f64 = (0..6).filter(|wall| domain.is_walled(wall / 2)).map(wall).sum();
    let areas = dynamics.obstacles.iter().flat_map(|obstacles| &obstacles.surfaces.areas);
    let obstacle = |(area, share): (&f64, f64)| {
        2.0 * (loss(share) + rubbed(dynamics.wall_roughness)) * (contact * flux * area / dynamics.free_volume() + borne)
    };
    let obstacles: f64 = areas.zip(obstacle_restitutions(scenario, state)).map(obstacle).sum();

    // Kicks heat for ever. A fall does only while it lasts, and a strong thermostat would make it last.
    let kicks = scenario.attractor.as_ref().and_then(|it| Some(it.strength? * it.strength? * it.every?)).unwrap_or(0.0);
    pairs + walls + obstacles + kicks * mass / (dim * temperature)
}

/// Of one ball. A pull gathers the balls, until they are dense enough to bear their own weight.
fn collision_rate(scenario: &Scenario, state: &State, speed: f64, scale_height: f64) -> f64 {
    let (domain, packing) = (&state.dynamics.domain, state.packing_fraction());
    let (dim, diameter) = (domain.dim as f64, fit::mean_diameter(state));
    let gathered = match scenario.gravity.filter(|&gravity| gravity != 0.0) {
        Some(_) => domain.size[domain.dim - 1] / (2.0 * scale_height),
        None => domain.volume() / domain.ball_volume(3.5 * scale_height),
    };
    let dense = (packing * gathered).min(0.3).max(packing);
    let density = state.count() as f64 / state.dynamics.free_volume() * (dense / packing);
    let free = dim.sqrt() * speed * density * Scales::swept(domain, diameter, dense);
    // Near close packing Z is dim / (the share of the volume that is left), which the fluid's formula falls short of.
    let left = 1.0 - packing / fit::close_packing(domain.dim);
    let caged = if packing > 0.5 && fit::are_equal(state) { dim / left } else { 0.0 };
    let loaded = 0.5 * bed_depth(scenario, state) / scale_height;
    (free.max(0.0)).max(1.13 * dim * caged * speed / length(state)) + 1.13 * dim * loaded * speed / length(state)
}
