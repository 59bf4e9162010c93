//! The laws of a run, with the defaults that depend on its balls.

use super::fit::{self, AXES};
use super::{CollisionKind, PerAxis, Scenario, ThermostatKind, refuse};
use crate::Result;
use crate::physics::{Andersen, Ball, Domain, Dynamics, Obstacles, Rule};
use crate::state::{Balls, Scales, State};
use crate::world::World;

/// The contact duration, over the time to fly a diameter. It is too short to affect a gas.
const CONTACT_DURATION: f64 = 1e-5;
/// A bed that has settled collides about once in each contact duration for ever, so under gravity it is longer.
const BED_CONTACT_DURATION: f64 = 1e-2;
/// The least rebound, over the speed of a fall through half a diameter. The energy that it adds to a gas goes as its
/// fourth power, and the cost of a resting ball as its inverse.
const ELASTIC_REBOUND: f64 = 1e-3;
const BED_REBOUND: f64 = 2e-2;

/// Refuses laws that do not suit the box or the masses, so that nobody waits for a long growth first.
pub(super) fn check(scenario: &Scenario, domain: Domain, balls: &(impl Balls + ?Sized)) -> Result<()> {
    rule(scenario, balls, 1.0)?;
    set_walls(scenario, &mut Dynamics::new(domain, 0))
}

/// The first state, with every law in force. Defaults are written into `scenario`.
pub(super) fn impose(
    world: World,
    scenario: &mut Scenario,
    domain: Domain,
    obstacles: Option<Obstacles>,
    balls: Vec<Ball>,
) -> Result<State> {
    let mut state =
        State::shared(world, Dynamics { obstacles, ..Dynamics::new(domain, scenario.random_seed()) }, balls);
    let freedom = (domain.dim * state.count().max(1)) as f64;
    let temperature = scenario.temperature.unwrap_or_else(|| 2.0 * state.kinetic_energy() / freedom);
    state.dynamics.rule = rule(scenario, &state, temperature)?;
    set_walls(scenario, &mut state.dynamics)?;
    set_thermostat(scenario, &mut state, temperature)?;
    set_attractor(scenario, &state)?;
    set_dissipation(scenario, &mut state);
    state.period = Scales::of(&state).period();
    Ok(state)
}

fn rule(scenario: &Scenario, balls: &(impl Balls + ?Sized), temperature: f64) -> Result<Rule> {
    Ok(match (scenario.collision.unwrap_or_default(), &scenario.rule) {
        (CollisionKind::Elastic, _) => Rule::Elastic,
        (CollisionKind::Swap, _) => {
            if let Some((id, mass)) = balls.world().first(balls.here().first().map(|ball| (ball.id, ball.mass)))
                && let Some(other) = balls.here().iter().find(|ball| ball.mass != mass)
            {
                refuse!(
                    "--collision swap needs equal masses, or it would not keep energy, but ball {id} has mass {mass:?} \
                     and ball {} has {:?}: give them one --mass, or use --collision elastic",
                    other.id,
                    other.mass
                );
            }
            Rule::Swap
        }
        (CollisionKind::Random, _) if temperature == 0.0 => {
            refuse!("--collision random draws speeds at the starting kT, which is 0: give a --temperature above 0")
        }
        (CollisionKind::Random, _) => Rule::Random { temperature },
        (CollisionKind::Custom, Some(rule)) => Rule::Custom(rule.0.clone()),
        (CollisionKind::Custom, None) => refuse!(
            "collision \"custom\" is a rule that a program gives to Scenario::set_collision_rule: run that program, or \
             choose another --collision"
        ),
    })
}

fn set_walls(scenario: &Scenario, dynamics: &mut Dynamics) -> Result<()> {
    let (domain, walls) = (dynamics.domain, &scenario.wall_temperature);
    dynamics.gravity = scenario.gravity.unwrap_or(0.0);
    if dynamics.gravity != 0.0 && !domain.is_walled(domain.dim - 1) {
        refuse!(
            "--gravity pulls down {}, which is periodic, so the balls would fall for ever: give --boundary {}wall",
            AXES[domain.dim - 1],
            "periodic,".repeat(domain.dim - 1)
        );
    }
    if walls.all.is_some() && !domain.has_walls() {
        refuse!("wall_temperature.all is given, but the box has no walls: give --boundary wall");
    }
    for (index, (key, own)) in walls.by_wall().into_iter().enumerate() {
        if domain.is_walled(index / 2) {
            dynamics.wall_temperature[index] = own.or(walls.all);
        } else if own.is_some() {
            refuse!("wall_temperature.{key} is given, but the box has no such wall: change --boundary or --dim");
        }
    }
    Ok(())
}

fn set_thermostat(scenario: &mut Scenario, state: &mut State, start: f64) -> Result<()> {
    let Some(thermostat) = &mut scenario.thermostat else { return Ok(()) };
    let temperature = *thermostat.temperature.get_or_insert(start);
    if temperature == 0.0 {
        refuse!("the balls start at rest, so the thermostat has no kT to hold: give thermostat.temperature");
    }
    // The free time of a gas at the thermostat's temperature, which a bath of rate 0 gives without adding events.
    state.dynamics.andersen = Some(Andersen { rate: 0.0, temperature });
    let scales = Scales::of(state);
    let free_time = if scales.free_time.is_normal() { scales.free_time } else { 1.0 };
    state.dynamics.andersen = match *thermostat.kind.insert(thermostat.chosen_kind()) {
        ThermostatKind::Andersen => {
            Some(Andersen { rate: *thermostat.rate.get_or_insert(tidy(0.05 / free_time)), temperature })
        }
        ThermostatKind::Rescale => {
            if start == 0.0 && scenario.gravity.is_none() && scenario.attractor.is_none() && !state.balls.is_empty() {
                refuse!("balls at rest cannot be rescaled: give a --temperature above 0, or kind \"andersen\"");
            }
            thermostat.every.get_or_insert(tidy(10.0 * free_time));
            None
        }
    };
    Ok(())
}

fn set_attractor(scenario: &mut Scenario, state: &State) -> Result<()> {
    let Some(attractor) = &mut scenario.attractor else { return Ok(()) };
    let domain = &state.dynamics.domain;
    let center = attractor.center.as_ref().map_or([0.0; 3], PerAxis::spread);
    if let Some(axis) = (0..domain.dim).find(|&d| center[d] > domain.size[d]) {
        refuse!("attractor.center lies outside the box of {} along {}: move it in", fit::sides(domain), AXES[axis]);
    }
    // From rest, one kick carries a ball a quarter of a diameter before the next.
    let strength = *attractor.strength.get_or_insert(1.0);
    let every = 0.5 * (length(state) / strength.abs()).sqrt();
    attractor.every.get_or_insert(if every.is_normal() { tidy(every) } else { 1.0 });
    Ok(())
}

fn set_dissipation(scenario: &mut Scenario, state: &mut State) {
    let restitution = scenario.restitution.unwrap_or(1.0);
    let wall_restitution = scenario.wall_restitution.unwrap_or(restitution);
    (state.dynamics.restitution, state.dynamics.wall_restitution) = (restitution, wall_restitution);
    let shares: Vec<f64> =
        scenario.obstacle.iter().map(|given| given.restitution.unwrap_or(wall_restitution)).collect();
    let least = shares.iter().fold(restitution.min(wall_restitution), |least, share| least.min(*share));
    if let Some(obstacles) = &mut state.dynamics.obstacles {
        obstacles.restitution = shares;
    }
    let (inelastic, gravity) = (least < 1.0, state.dynamics.gravity.abs());
    if !inelastic && gravity == 0.0 {
        return;
    }
    let length = length(state);
    let pull = gravity + scenario.attractor.as_ref().and_then(|attractor| attractor.strength).map_or(0.0, f64::abs);
    if inelastic {
        let share = if pull == 0.0 { CONTACT_DURATION } else { BED_CONTACT_DURATION };
        let duration = share * length / Scales::of(state).speed.max((pull * length).sqrt());
        let duration = if duration.is_normal() { tidy(duration) } else { share };
        state.dynamics.contact_duration = *scenario.contact_duration.get_or_insert(duration);
    }
    if gravity != 0.0 {
        let share = if inelastic { BED_REBOUND } else { ELASTIC_REBOUND };
        state.dynamics.least_rebound = *scenario.least_rebound.get_or_insert(tidy(share * (gravity * length).sqrt()));
    }
}

/// The mean diameter, or for points a small part of the box.
fn length(state: &State) -> f64 {
    let (diameter, domain) = (fit::mean_diameter(state), &state.dynamics.domain);
    if diameter > 0.0 { diameter } else { 1e-6 * domain.size[domain.dim - 1] }
}

/// One significant digit, so that a default reads as a choice and not as a measurement.
pub(super) fn tidy(value: f64) -> f64 {
    format!("{value:.0e}").parse().unwrap_or(value)
}
