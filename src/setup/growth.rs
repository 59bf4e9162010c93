//! Growth by the method of Lubachevsky and Stillinger: balls swell while they collide.
//!
//! It runs on the engine of the scenario, in stages whose lengths follow from committed counts alone, so every engine
//! grows the same packing.

use super::context::Setup;
use super::obstacles::Site;
use super::operations::rescale;
use super::{each, fit, velocities};
use crate::balls::{Engine, EngineOptions};
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::{Ball, Domain, Dynamics, Growth, mix};
use crate::ranks::World;
use crate::state::{Balls, Scales, Share, State, Tally};
use crate::{Error, Result};
use std::time::{Duration, Instant};

/// The collisions of each ball between two rescalings of the temperature.
const LEG_COLLISIONS: f64 = 40.0;
/// The most that radii grow in a harvest, as a share of themselves and of the gap that is left, which is about 1 / Z.
const LEG_GROWTH: f64 = 0.05;
const LEG_SHARE_OF_GAP: f64 = 0.2;

/// The collisions of each disk and each sphere that a fluid is left to settle for, over the square of its Z, and at most.
const SETTLING: [f64; 2] = [0.5, 1.0];
const MOST_SETTLING: f64 = 200.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    FullSize,
    /// The same, and then as many collisions as the fluid needs to forget its compression.
    Fluid,
    Jam,
}

/// What the latest stage showed.
#[derive(Clone, Copy)]
struct Load {
    /// The compressibility factor Z.
    pressure: f64,
    /// Collisions per ball and unit of time.
    frequency: f64,
}

/// Moves the balls, which must have no overlaps at `size` times their radii, by growing them from there. Only their
/// positions change. Returns the multiple of their radii that they reached. Each rank has its `World::part_of` the balls.
pub(super) fn grow(setup: &mut Setup, domain: Domain, balls: &mut [Ball], mut size: f64, goal: Goal) -> Result<f64> {
    let (world, share) = (setup.world, Share(setup.world, balls));
    let (first, jam, diameter, count) =
        (size, setup.scenario.growth.pressure(), fit::mean_diameter(&share), share.count());
    let narrowest = domain.size[fit::shortest_axis(&domain)];
    let end = if goal == Goal::Jam { narrowest / (2.0 * fit::largest_radius(&share)) } else { 1.0 };
    let packing = fit::packing(&domain, &share) / setup.site.as_ref().map_or(1.0, Site::free_share);
    let fastest = setup.scenario.growth.rate.unwrap_or(default_rate(goal, packing, domain.dim));

    let mut state = agitated(world, domain, balls, setup.scenario.seed());
    state.dynamics.obstacles = setup.site.as_ref().map(|site| site.obstacles.clone());
    resize(&mut state, balls, size);
    let mut load = Load { pressure: 1.0, frequency: 1.0 / Scales::of(&state).free_time };
    let per_ball = LEG_COLLISIONS.max(2000.0 / count as f64);
    let budget = (10.0 * per_ball * count as f64) as u64;
    while size < end && load.pressure < jam {
        let left = end / size - 1.0;
        if goal != Goal::Jam && load.pressure > 1e3 && left > 5.0 / load.pressure {
            break;
        }
        let rate = rate_at(load.pressure, fastest) / (diameter * size);
        let step = (rate * per_ball / load.frequency).min(LEG_GROWTH).min(LEG_SHARE_OF_GAP / load.pressure).min(left);
        state.dynamics.growth = Some(Growth { rate, until: step / rate });
        let done = match goal {
            Goal::FullSize | Goal::Fluid => (size - first) / (end - first),
            Goal::Jam => libm::log(load.pressure) / libm::log(jam),
        };
        let Some((next, tally)) = stage(setup, &state, step / rate, budget, done)? else {
            load = Load { pressure: 4.0 * load.pressure.max(LEG_SHARE_OF_GAP / step), frequency: load.frequency };
            continue;
        };
        (state, size) = (next, if step == left { end } else { size * (1.0 + step) });
        load = Load::of(&state, &tally);
        resize(&mut state, balls, size);
    }

    let reached = packing * libm::pow(size * (1.0 + 1.0 / load.pressure), domain.dim as f64);
    match goal {
        Goal::Jam if size >= end => refuse!("these balls span the box before they jam: give more «balls»"),
        Goal::FullSize | Goal::Fluid if size < end => refuse!(
            "the balls jam at packing fraction {}, short of {}: lower «density», give «start=lattice» or «start» \
             jammed, or give a growth.rate below {fastest}",
            rounded(reached.min(packing)),
            rounded(packing)
        ),
        Goal::Fluid => {
            let collisions = (SETTLING[domain.dim - 2] * load.pressure * load.pressure).min(MOST_SETTLING);
            state.dynamics.growth = None;
            let until = Some(collisions / load.frequency).filter(|time| time.is_normal()).unwrap_or(0.0);
            if let Some((settled, _)) = stage(setup, &state, until, 10 * budget, 1.0)? {
                state = settled;
                resize(&mut state, balls, size);
            }
        }
        _ => {}
    }
    for (ball, grown) in balls.iter_mut().zip(&state.balls) {
        ball.x = grown.x;
    }
    Ok(size)
}

/// Fast where that cannot jam the balls early, and otherwise still too fast for spheres to crystallise.
fn default_rate(goal: Goal, packing: f64, dim: usize) -> f64 {
    if goal != Goal::Jam && packing <= if dim == 2 { 0.78 } else { 0.605 } { 0.1 } else { 0.01 }
}

/// Near jamming the balls need time to find their last contacts: at a fifth of the rate they come within about 1% of
/// the isostatic count, and at half of it 2%.
fn rate_at(pressure: f64, fastest: f64) -> f64 {
    fastest * (1e3 / pressure).clamp(0.2, 1.0)
}

/// Elastic balls of unit mass at unit kT, numbered in order, whatever the run itself will have.
fn agitated(world: World, domain: Domain, balls: &[Ball], seed: u64) -> State {
    let plain = |(id, ball): (u32, &Ball)| Ball::new(id, ball.x, [0.0; 3], ball.radius, 1.0);
    let first = world.part_of(Share(world, balls).count() as u64).start as u32;
    let mut copies: Vec<Ball> = (first..).zip(balls).map(plain).collect();
    velocities::maxwell(world, &mut copies, domain.dim, 1.0, mix(seed, 1), |_| true);
    State { period: f64::INFINITY, ..State::shared(world, Dynamics::new(domain, seed), copies) }
}

/// Starts the clock afresh, gives each rank its own balls back, and takes out the heat that growing put in.
fn resize(state: &mut State, full: &[Ball], size: f64) {
    state.rebase();
    state.origin = 0.0;
    let (world, count) = (state.world, state.count() as u64);
    state.balls = world.deal(std::mem::take(&mut state.balls), |_, ball| world.holder_of(ball.id.into(), count));
    state.balls.sort_unstable_by_key(|ball| ball.id);
    state.balls.iter_mut().zip(full).for_each(|(ball, full)| ball.radius = full.radius * size);
    rescale(state, 1.0);
}

/// Runs a harvest, unless it holds more than `budget` events, as it does if some of the balls jam before its end.
///
/// The wall clock only decides how soon that is noticed.
fn stage(setup: &mut Setup, state: &State, until: f64, budget: u64, done: f64) -> Result<Option<(State, Tally)>> {
    let options = EngineOptions { record_events: false, trace: false, ..setup.scenario.engine_options() };
    let (mut engine, mut tally) = (Engine::new(state.clone(), options)?, Tally::default());
    let slice = Duration::from_millis(50) + Duration::from_micros(state.balls.len() as u64);
    loop {
        (setup.progress)("growing the balls", done)?;
        let part = match engine.advance(until, Some(Instant::now() + slice)) {
            Err(Error::Failed(message)) if message.contains("wedged") => return Ok(None),
            other => other?,
        };
        tally.merge(&part.tally);
        if tally.collisions + tally.wall_hits + tally.obstacle_hits > budget {
            return Ok(None);
        }
        if part.finished {
            return Ok(Some((engine.state(), tally)));
        }
    }
}

impl Load {
    /// From the stage that ended at `state`.
    fn of(state: &State, tally: &Tally) -> Load {
        let (domain, count) = (&state.dynamics.domain, state.count() as f64);
        // Twice the mean of the kinetic energy, which began at kT = 1.
        let ideal = (0.5 * count * domain.dim as f64 + state.kinetic_energy()) * state.clock;
        let walls: f64 = (0..6).map(|wall| 0.5 * domain.size[wall / 2] * tally.wall_impulse[wall].value()).sum();
        Load {
            pressure: (1.0 + tally.virial.value() / ideal).max(walls / ideal),
            frequency: (2 * tally.collisions + tally.wall_hits + tally.obstacle_hits) as f64 / (count * state.clock),
        }
    }
}

/// Grows the balls from `size` times their radii until they jam, and then makes that their size: by scaling the box if
/// `keep_radii`, else the radii.
pub(super) fn jam(
    setup: &mut Setup,
    domain: &mut Domain,
    balls: &mut [Ball],
    size: f64,
    keep_radii: bool,
) -> Result<()> {
    if fit::largest_radius(balls) == 0.0 {
        refuse!("«start=jammed» needs balls that have a size: give «balls» and a «radius» above 0");
    }
    let size = grow(setup, *domain, balls, size, Goal::Jam)?;
    if keep_radii {
        *domain = Domain::new(domain.dim, domain.size.map(|side| side / size), domain.periodic);
        each(balls, |ball| ball.x = ball.x.map(|x| x / size));
    } else {
        each(balls, |ball| ball.radius *= size);
    }
    let packing = fit::packing(domain, balls) / setup.site.as_ref().map_or(1.0, Site::free_share);
    setup.notes.push(format!("the balls jammed at packing fraction {}", rounded(packing)));
    Ok(())
}
