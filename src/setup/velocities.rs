//! Drawn velocities.

use super::each;
use crate::physics::vector::{add_scaled, scale, square, sub};
use crate::physics::{Ball, Domain, Random, Stream, Vector};
use crate::ranks::World;
use crate::scenario::{Scenario, Species, Start};
use crate::state::{Balls, Share, State, Sum};
use std::array::from_fn;

/// A blast's core is this much hotter than the gas round it.
const BLAST_HEAT: f64 = 100.0;
/// A drifting cloud moves this much faster than it spreads.
const DRIFT_SPEED: f64 = 10.0;

/// Gives the balls their velocities. The first `cloud` of them are the cloud of an uneven start.
pub(super) fn draw(
    world: World,
    scenario: &Scenario,
    kinds: &[Species],
    domain: &Domain,
    balls: &mut [Ball],
    cloud: usize,
) {
    let (seed, start, dim) = (scenario.seed(), scenario.start, domain.dim);
    // In equilibrium a momentum that is kept, and is zero, takes no share of the energy.
    let count = Share(world, balls).count();
    let kept = if count > 1 && matches!(start, Some(Start::Fluid | Start::Crystal)) {
        scenario.kept_momenta(domain)
    } else {
        0
    };
    let free = 1.0 - kept as f64 / (dim * count.max(1)) as f64;
    let heat = if start == Some(Start::Blast) { BLAST_HEAT } else { 1.0 };
    let (inside, outside) = balls.split_at_mut(cloud);
    let draw_part = |balls: &mut [Ball], heat: f64| match scenario.speed {
        Some(speed) => each(balls, |ball| {
            ball.v = scale(Random::new(seed, Stream::Velocity, ball.id, 0).direction(dim), speed * heat.sqrt());
        }),
        None => {
            let own = |ball: &Ball| kinds.get(usize::from(ball.species)).and_then(|kind| kind.temperature);
            maxwell(world, balls, dim, free * heat * scenario.temperature(), seed, |ball| own(ball).is_none());
            for (index, kind) in kinds.iter().enumerate() {
                if let Some(temperature) = kind.temperature {
                    maxwell(world, balls, dim, free * heat * temperature, seed, |ball| {
                        usize::from(ball.species) == index
                    });
                }
            }
        }
    };
    draw_part(outside, 1.0);
    match scenario.cloud.temperature {
        Some(temperature) => maxwell(world, inside, dim, free * temperature, seed, |_| true),
        None => draw_part(inside, heat),
    }

    let drift = match &scenario.cloud.velocity {
        Some(velocity) if velocity.0.len() == 1 => [velocity.0[0], 0.0, 0.0],
        Some(velocity) => from_fn(|d| velocity.0.get(d).copied().unwrap_or(0.0)),
        None if start == Some(Start::Drift) => {
            let thermal = Sum::over(inside, |ball| square(ball.v)) / (dim * cloud.max(1)) as f64;
            [DRIFT_SPEED * thermal.sqrt(), 0.0, 0.0]
        }
        None => return,
    };
    each(inside, |ball| ball.v = add_scaled(ball.v, drift, 1.0));
}

/// Gives the chosen balls Maxwell velocities with exactly this kT in every component and, unless there is only one, no total momentum.
pub(super) fn maxwell(
    world: World,
    balls: &mut [Ball],
    dim: usize,
    temperature: f64,
    seed: u64,
    chosen: impl Fn(&Ball) -> bool + Sync + Send,
) {
    let set = |balls: &mut [Ball], velocity: &(dyn Fn(&Ball) -> Vector + Sync)| {
        each(balls, |ball| {
            if chosen(ball) {
                ball.v = velocity(ball);
            }
        });
    };
    let total = |balls: &[Ball], term: &(dyn Fn(&Ball) -> f64 + Sync)| {
        Share(world, balls).sum(|ball| if chosen(ball) { term(ball) } else { 0.0 })
    };
    set(balls, &|ball| Random::new(seed, Stream::Velocity, ball.id, 0).maxwell(dim, 1.0 / ball.mass));
    let (count, mass) = (total(balls, &|_| 1.0), total(balls, &|ball| ball.mass));
    let mean: Vector = from_fn(|d| if count > 1.0 { total(balls, &|ball| ball.mass * ball.v[d]) / mass } else { 0.0 });
    let twice_energy = total(balls, &|ball| ball.mass * square(sub(ball.v, mean)));
    let factor = (dim as f64 * count * temperature / twice_energy).sqrt();
    set(balls, &|ball| if factor > 0.0 { scale(sub(ball.v, mean), factor) } else { [0.0; 3] });
}

/// Gives the balls Maxwell spins at the kT of their velocities, so that rough balls start in equilibrium. Balls that are
/// given a `speed` have no kT, and start with no spin.
pub(super) fn draw_spins(scenario: &Scenario, kinds: &[Species], state: &mut State) {
    let (dynamics, usual) =
        (state.dynamics.clone(), if scenario.speed.is_some() { 0.0 } else { scenario.temperature() });
    let temperature =
        |ball: &Ball| kinds.get(usize::from(ball.species)).and_then(|kind| kind.temperature).unwrap_or(usual);
    let drawn = |ball: &Ball| dynamics.thermal_spin(ball, temperature(ball));
    let wanted =
        state.sum(|ball| if ball.radius > 0.0 { dynamics.spin_axes() as f64 * temperature(ball) } else { 0.0 });
    let factor = (wanted / state.sum(|ball| dynamics.inertia(ball) * square(drawn(ball)))).sqrt();
    if factor.is_normal() {
        state.set_spins(|ball| scale(drawn(ball), factor));
    }
}
