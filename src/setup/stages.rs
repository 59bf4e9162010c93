//! The start of a stage: its laws take the place of those before.

use super::operations::rescale_heat;
use super::piston::{Goal, Piston};
use super::{flow, laws, velocities};
use crate::Result;
use crate::measure::{Measurements, Plan};
use crate::physics::{Dynamics, Rule, mix};
use crate::scenario::Scenario;
use crate::state::{Balls, State};

/// A stage that has begun.
pub(crate) struct Begun {
    /// A scenario with no stages, and with the defaults that suit the balls as they are now.
    pub laws: Scenario,
    pub piston: Option<Piston>,
}

/// The state's segments must all start now, which is `now`.
pub(crate) fn begin_stage(scenario: &Scenario, index: usize, now: f64, state: &mut State) -> Result<Begun> {
    let begun = change_laws(scenario, index, state).and_then(|laws| {
        let piston = goal(scenario, index, &laws).map(|goal| Piston::new(goal, &laws, now, state)).transpose()?;
        Ok(Begun { laws, piston })
    });
    scenario.in_stage(index, begun)
}

fn goal(scenario: &Scenario, index: usize, laws: &Scenario) -> Option<Goal> {
    let packing = scenario.stage[index].own().density;
    packing
        .map(|packing| Goal::Packing { packing, end: scenario.stage_end(index) })
        .or(laws.pressure.map(Goal::Pressure))
}

fn change_laws(scenario: &Scenario, index: usize, state: &mut State) -> Result<Scenario> {
    let (mut laws, temperature) = (scenario.at_stage(index)?, scenario.stage[index].own().temperature);
    let Dynamics { domain, seed, .. } = state.dynamics;
    laws.check_dimensions(domain.dim)?;
    temperature.into_iter().for_each(|temperature| draw(temperature, index, state));
    let Dynamics { obstacles, interactions, roughness, wall_roughness, moving_walls, .. } = state.dynamics.clone();
    state.dynamics =
        Dynamics { obstacles, interactions, roughness, wall_roughness, moving_walls, ..Dynamics::new(domain, seed) };
    laws::enforce(&mut laws, state)?;
    // Only the laws tell which momenta are no heat.
    temperature.into_iter().for_each(|temperature| rescale_heat(state, temperature));
    Ok(laws)
}

fn draw(temperature: f64, index: usize, state: &mut State) {
    // Growth draws with the word 1.
    let (dim, seed) = (state.dynamics.domain.dim, mix(state.dynamics.seed, 2 + index as u64));
    velocities::maxwell(state.world, &mut state.balls, dim, temperature, seed, |_| true);
    if state.dynamics.has_spin() {
        let dynamics = Dynamics { seed, ..state.dynamics.clone() };
        state.set_spins(|ball| dynamics.thermal_spin(ball, temperature));
    }
}

/// Begins every stage on a copy of the first state, so that none is refused after hours of running.
pub(super) fn rehearse(scenario: &Scenario, first: &State, species: &[String]) -> Result<()> {
    let mut state = first.clone();
    // Whether the number of balls, their box and their kT are still those of the copy.
    let mut is_known = scenario.decision.is_empty();
    for index in 0..scenario.stage.len() {
        let laws = if is_known {
            begin_stage(scenario, index, scenario.stage_start(index), &mut state)?.laws
        } else {
            scenario.in_stage(index, change_laws(scenario, index, &mut state))?
        };
        scenario.in_stage(index, flow::check(&laws, &state, species, scenario.stage[index].duration.unwrap_or(0.0)))?;
        if is_known {
            scenario.in_stage(index, Measurements::new(&scenario.measure, Plan::default(), &state))?;
        }
        if matches!(state.dynamics.rule, Rule::Swap) {
            let mut early = scenario.decisions().filter(|(_, decision)| decision.due() <= scenario.stage_end(index));
            early.try_for_each(|(key, decision)| decision.check_fit(&key, &state, species))?;
        }
        let (held, goal) = (laws.thermostat.as_ref().and_then(|table| table.temperature), goal(scenario, index, &laws));
        held.into_iter().for_each(|temperature| draw(temperature, index, &mut state));
        if let Some(goal) = goal.filter(|_| state.count() > 0) {
            scenario.in_stage(index, goal.check(held.unwrap_or(0.0), &state))?;
        }
        if let Some(Goal::Packing { packing, .. }) = goal.filter(|_| state.packing_fraction() > 0.0) {
            state = state.at_packing(packing);
        }
        let keeps_heat = held.is_some() || (!laws.has_heat_bath() && laws.pull() == 0.0);
        is_known &= keeps_heat && !laws.has_flow() && laws.pressure.is_none();
    }
    Ok(())
}
