//! The laws of a run, with the defaults that depend on its balls.

use super::fit::{self, AXES, length, tidy};
use super::{dissipation, flow, moving_walls, thermostat};
use crate::Result;
use crate::error::refuse;
use crate::physics::{Domain, Dynamics, Rule};
use crate::scenario::{CollisionKind, PerAxis, Scenario, Start};
use crate::state::{Balls, Scales, State};

/// Refuses laws that do not suit the box or the masses, so that nobody waits for a long growth first.
pub(super) fn check(scenario: &Scenario, domain: Domain, balls: &(impl Balls + ?Sized)) -> Result<()> {
    rule(scenario, balls, 1.0)?;
    let mut dynamics = Dynamics::new(domain, 0);
    set_walls(scenario, &mut dynamics)?;
    // A jammed start has yet to find its sizes.
    if scenario.start == Some(Start::Jammed) { Ok(()) } else { moving_walls::check_room(&dynamics, balls) }
}

/// The first state, with every law in force. Defaults are written into `scenario`.
pub(super) fn impose(scenario: &mut Scenario, mut state: State) -> Result<State> {
    // Each stage chooses its own defaults as it begins.
    if scenario.stage.is_empty() {
        enforce(scenario, &mut state)?;
    }
    Ok(state)
}

/// Puts every law in force in a state that has none, at time 0 or as a stage begins. Defaults are written into `scenario`.
pub(super) fn enforce(scenario: &mut Scenario, state: &mut State) -> Result<()> {
    flow::with_samples(scenario, state, enforce_each)
}

fn enforce_each(scenario: &mut Scenario, state: &mut State) -> Result<()> {
    let freedom = (state.dynamics.domain.dim * state.count().max(1)) as f64;
    let temperature = scenario.temperature.unwrap_or_else(|| 2.0 * state.kinetic_energy() / freedom);
    state.dynamics.rule = rule(scenario, state, temperature)?;
    set_walls(scenario, &mut state.dynamics)?;
    moving_walls::check_start(state)?;
    set_attractor(scenario, state)?;
    thermostat::impose(scenario, state, temperature)?;
    dissipation::impose(scenario, state);
    flow::impose(scenario, state, temperature);
    state.period = Scales::of(state).period();
    Ok(())
}

fn rule(scenario: &Scenario, balls: &(impl Balls + ?Sized), temperature: f64) -> Result<Rule> {
    Ok(match (scenario.collision(), &scenario.rule) {
        (CollisionKind::Elastic, _) => Rule::Elastic,
        (CollisionKind::Swap, _) => {
            let mut moving = balls.here().iter().filter(|ball| !ball.is_fixed());
            if let Some((id, mass)) = balls.world().first(moving.clone().next().map(|ball| (ball.id, ball.mass)))
                && let Some(other) = moving.find(|ball| ball.mass != mass)
            {
                refuse!(
                    "«collision=swap» needs equal masses, or it would not keep energy, but ball {id} has mass {mass:?} \
                     and ball {} has {:?}: give them one «mass», or use «collision=elastic»",
                    other.id,
                    other.mass
                );
            }
            Rule::Swap
        }
        (CollisionKind::Random, _) if temperature == 0.0 => {
            refuse!("«collision=random» draws speeds at the starting kT, which is 0: give a «temperature» above 0")
        }
        (CollisionKind::Random, _) => Rule::Random { temperature },
        (CollisionKind::Custom, Some(rule)) => Rule::Custom(rule.0.clone()),
        (CollisionKind::Custom, None) => refuse!(
            "collision \"custom\" is a rule that a program gives to Scenario::set_collision_rule: run that program, or \
             choose another «collision»"
        ),
    })
}

fn set_walls(scenario: &Scenario, dynamics: &mut Dynamics) -> Result<()> {
    let (domain, walls) = (dynamics.domain, &scenario.wall_temperature);
    dynamics.gravity = scenario.gravity();
    if dynamics.gravity != 0.0 && !domain.is_walled(domain.dim - 1) {
        refuse!(
            "«gravity» pulls down {}, which is periodic, so the balls would fall for ever: give «boundary={}wall»",
            AXES[domain.dim - 1],
            "periodic,".repeat(domain.dim - 1)
        );
    }
    if walls.all.is_some() && !domain.has_walls() {
        refuse!("«wall_temperature.all» is given, but the box has no walls: give «boundary=wall»");
    }
    for (index, (key, own)) in walls.by_wall().into_iter().enumerate() {
        if domain.is_walled(index / 2) {
            dynamics.wall_temperature[index] = own.or(walls.all);
        } else if own.is_some() {
            refuse!("«wall_temperature.{key}» is given, but the box has no such wall: change «boundary» or «dim»");
        }
    }
    // They keep their course from one stage to the next.
    if dynamics.moving_walls.is_some() { Ok(()) } else { moving_walls::set(scenario, dynamics) }
}

fn set_attractor(scenario: &mut Scenario, state: &State) -> Result<()> {
    let Some(attractor) = &mut scenario.attractor else { return Ok(()) };
    let domain = &state.dynamics.domain;
    let center = attractor.center.as_ref().map_or([0.0; 3], PerAxis::spread);
    if let Some(axis) = (0..domain.dim).find(|&d| center[d] > domain.size[d]) {
        refuse!("«attractor.center» lies outside the box of {} along {}: move it in", fit::sides(domain), AXES[axis]);
    }
    // From rest, one kick carries a ball a quarter of a diameter before the next.
    let strength = *attractor.strength.insert(attractor.strength());
    let every = 0.5 * (length(state) / strength.abs()).sqrt();
    attractor.every.get_or_insert(if every.is_normal() { tidy(every) } else { 1.0 });
    Ok(())
}
