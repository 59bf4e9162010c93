//! Restitution, and the guards that keep inelastic balls from colliding without end.

use super::fit;
use super::fit::{length, tidy};
use crate::scenario::Scenario;
use crate::state::{Balls, Scales, State};

/// The contact duration, over the time to fly a diameter. It is too short to affect a gas.
const CONTACT_DURATION: f64 = 1e-5;
/// The least rebound, over the speed of a fall through half a diameter. The energy that it adds to a gas goes as its
/// fourth power, and the cost of a resting ball as its inverse.
const ELASTIC_REBOUND: f64 = 1e-3;
const BED_REBOUND: f64 = 2e-2;
/// The least parting speed in the same unit, for each layer of a bed and at most. A ball bears the weight above it in
/// impulses of this size, so that up to the most its collisions are as frequent in a deep bed as in a shallow one.
const PARTING_A_LAYER: f64 = 5e-3;
const MOST_PARTING: f64 = 0.1;
/// The most that it may be of the thermal speed of a heat bath.
const PARTING_IN_A_BATH: f64 = 0.2;

pub(super) fn impose(scenario: &mut Scenario, state: &mut State) {
    let restitution = scenario.restitution();
    let wall_restitution = scenario.wall_restitution.unwrap_or(restitution);
    (state.dynamics.restitution, state.dynamics.wall_restitution) = (restitution, wall_restitution);
    let shares = obstacle_restitutions(scenario, state);
    let is_inelastic = shares.iter().chain([&restitution, &wall_restitution]).any(|&share| share < 1.0);
    if let Some(obstacles) = &mut state.dynamics.obstacles {
        obstacles.restitution = shares;
    }
    if is_inelastic {
        guard(scenario, state);
    }
    if state.dynamics.gravity != 0.0 {
        let share = if is_inelastic { BED_REBOUND } else { ELASTIC_REBOUND };
        let parting = Some(state.dynamics.least_parting).filter(|&speed| speed > 0.0);
        let usual = parting.unwrap_or(tidy(share * (state.dynamics.gravity.abs() * length(state)).sqrt()));
        state.dynamics.least_rebound = *scenario.least_rebound.get_or_insert(usual);
    }
}

/// A fixed ball is hit as any other ball is.
pub(super) fn obstacle_restitutions(scenario: &Scenario, state: &State) -> Vec<f64> {
    let of_walls = scenario.wall_restitution.unwrap_or(scenario.restitution());
    let meshes = scenario.obstacle.iter().map(|given| given.restitution.unwrap_or(of_walls));
    meshes.chain(state.dynamics.fixed_balls().first().map(|_| scenario.restitution())).collect()
}

/// A free gas cools without limit, and a least speed would stop that. Under a pull a contact duration cannot be both too
/// short to matter to a gas and long enough to bound the cost of a bed.
fn guard(scenario: &mut Scenario, state: &mut State) {
    if scenario.contact_duration.is_none() && scenario.least_parting.is_none() {
        if scenario.pull() > 0.0 {
            scenario.least_parting = Some(tidy(parting_speed(scenario, state)));
        } else {
            let duration = CONTACT_DURATION * length(state) / Scales::of(state).speed;
            scenario.contact_duration = Some(if duration.is_normal() { tidy(duration) } else { CONTACT_DURATION });
        }
    }
    state.dynamics.contact_duration = scenario.contact_duration.unwrap_or(0.0);
    state.dynamics.least_parting = scenario.least_parting.unwrap_or(0.0);
}

fn parting_speed(scenario: &Scenario, state: &State) -> f64 {
    let (length, bath) = (length(state), state.dynamics.hottest_bath());
    let share = (PARTING_A_LAYER * bed_depth(scenario, state) / length).clamp(BED_REBOUND, MOST_PARTING);
    let thermal = (bath * state.count() as f64 / state.sum(|ball| ball.mass)).sqrt();
    let most = if thermal > 0.0 { PARTING_IN_A_BATH * thermal } else { f64::INFINITY };
    (share * (scenario.pull() * length).sqrt()).min(most)
}

/// Of the heap that the balls would make at rest: on the floor, or else round the attractor.
pub(super) fn bed_depth(scenario: &Scenario, state: &State) -> f64 {
    let domain = &state.dynamics.domain;
    let share = fit::packing(domain, state) / if domain.dim == 2 { 0.8 } else { 0.6 };
    // A source of new balls may pile them as high as it likes.
    let share = if scenario.source.iter().any(|source| source.rate.is_some()) { share.max(0.5) } else { share };
    if scenario.gravity.is_some_and(|gravity| gravity != 0.0) {
        share * domain.size[domain.dim - 1]
    } else {
        fit::root(share * domain.volume() / domain.ball_volume(1.0), domain.dim)
    }
}

impl Scenario {
    /// The acceleration that gravity and the attractor can give together.
    pub(super) fn pull(&self) -> f64 {
        let attraction = self.attractor.as_ref().and_then(|attractor| attractor.strength);
        self.gravity.map_or(0.0, f64::abs) + attraction.map_or(0.0, f64::abs)
    }
}
