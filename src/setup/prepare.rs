//! From a scenario to its first state.

use super::context::{Placed, Progress, Setup};
use super::{fit, flow, input, interactions, laws, mixture, obstacles, stages, start, velocities};
use crate::Result;
use crate::error::refuse;
use crate::physics::Dynamics;
use crate::ranks::World;
use crate::scenario::{Scenario, Species, Start};
use crate::state::{Scales, Share, State};

/// The collisions of each ball in a jammed run that is given no end time.
const JAMMED_COLLISIONS: f64 = 500.0;

/// A run that is ready to start.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub state: State,
    /// The scenario with its defaults written out. It prepares the same state again.
    pub resolved: Scenario,
    /// The names of the species, by `Ball::species`. There is at least one.
    pub species: Vec<String>,
    /// What the user should be told.
    pub notes: Vec<String>,
    /// What belongs beside the results as well.
    pub warnings: Vec<String>,
}

pub(crate) fn prepare(scenario: &Scenario, progress: Progress) -> Result<Prepared> {
    let mut setup = begin(World::ALONE, scenario, progress)?;
    let placed = match &scenario.input {
        Some(path) if !setup.scenario.sizes_only => input::admit(&mut setup, path)?,
        _ => start::generate(&mut setup)?,
    };
    complete(scenario, setup, placed)
}

/// This rank's share of the first state, if it can be made without the rest. It is collective.
pub(super) fn prepare_in_place(world: World, scenario: &Scenario, progress: Progress) -> Result<Option<Prepared>> {
    let mut setup = begin(world, scenario, progress)?;
    start::in_place(&mut setup)?.map(|placed| complete(scenario, setup, placed)).transpose()
}

fn begin<'a>(world: World, scenario: &Scenario, progress: Progress<'a>) -> Result<Setup<'a>> {
    let found = scenario.with_sizes_found();
    let scenario = found.as_ref().unwrap_or(scenario);
    scenario.check_settings()?;
    scenario.check_returns()?;
    let setup = Setup {
        scenario: scenario.with_defaults(),
        world,
        notes: Vec::new(),
        warnings: Vec::new(),
        progress,
        site: None,
        brought: Default::default(),
    };
    if setup.scenario.time.is_some() {
        check_warmup(&setup.scenario)?;
    }
    Ok(setup)
}

fn complete(scenario: &Scenario, setup: Setup, placed: Placed) -> Result<Prepared> {
    let Placed { domain, mut balls, kinds, moving, cloud } = placed;
    let Setup { scenario: mut resolved, world, mut notes, warnings, site, brought, .. } = setup;
    notes.extend(outranked(scenario, &kinds));
    mixture::weigh(&mut balls, &kinds, |radius| domain.ball_volume(radius));
    let meshes = site.map(|site| {
        notes.extend(site.notes);
        site.obstacles
    });
    fit::check_magnitudes(&domain, &balls)?;
    let cloud = balls[..cloud].iter().filter(|ball| !ball.is_fixed()).count();
    let obstacles = obstacles::take_fixed(&resolved, domain, meshes, &mut balls)?;
    if !moving {
        velocities::draw(world, &resolved, &kinds, &domain, &mut balls, cloud);
        fit::check_magnitudes(&domain, &balls)?;
    }
    let interactions = interactions::of(&resolved, &kinds, &domain, &Share(world, &balls))?.map(Box::new);
    let (roughness, has_surfaces) = (resolved.roughness(), domain.has_walls() || obstacles.is_some());
    let wall_roughness = resolved.wall_roughness().filter(|_| has_surfaces);
    let dynamics =
        Dynamics { obstacles, interactions, roughness, wall_roughness, ..Dynamics::new(domain, resolved.seed()) };
    let mut state = State::shared(world, dynamics, balls);
    interactions::check_fixed(&state.dynamics)?;
    if !moving && state.dynamics.has_spin() {
        velocities::draw_spins(&resolved, &kinds, &mut state);
    }
    notes.extend(brought.hand_over(&mut resolved, &mut state)?);
    let state = laws::impose(&mut resolved, state)?;
    if resolved.start == Some(Start::Jammed) {
        notes.push(time_jammed_run(&mut resolved, &state));
        check_warmup(&resolved)?;
    }
    let species: Vec<_> = kinds.iter().enumerate().map(|(index, kind)| kind.name_at(index)).collect();
    resolved.decisions().try_for_each(|(key, decision)| decision.check_fit(&key, &state, &species))?;
    if resolved.stage.is_empty() {
        flow::check(&resolved, &state, &species, resolved.time())?;
    } else {
        stages::rehearse(&resolved, &state, &species)?;
    }
    Ok(Prepared { state, resolved, species, notes, warnings })
}

/// Notes on the keys that every species overrules.
fn outranked(scenario: &Scenario, kinds: &[Species]) -> impl Iterator<Item = String> {
    let radius = scenario.radius.is_some() && kinds.iter().all(|kind| kind.radius.is_some());
    let mass = scenario.mass.is_some() && kinds.iter().all(|kind| kind.mass.or(kind.mass_density).is_some());
    let keys = [("radius", radius), ("mass", mass)].into_iter().filter(|&(_, unused)| unused);
    keys.map(|(key, _)| {
        format!("--{key} has no effect, since every species has its own: use --set species.0.{key}=...")
    })
}

fn check_warmup(scenario: &Scenario) -> Result<()> {
    let (warmup, time) = (scenario.warmup_time(), scenario.time());
    if warmup > time {
        refuse!("«warmup={warmup:?}» ends after «time={time:?}», which includes it: raise «time», or lower «warmup»");
    }
    Ok(())
}

/// Jammed balls collide so often that the usual end time would never come.
fn time_jammed_run(resolved: &mut Scenario, state: &State) -> String {
    let rate = 2.0 * resolved.growth.pressure() * Scales::of(state).speed / fit::mean_diameter(&state.balls);
    let time = *resolved.time.get_or_insert(if rate > 0.0 { fit::tidy(JAMMED_COLLISIONS / rate) } else { 0.0 });
    format!("each jammed ball collides about {rate:.0e} times in a unit of time, and --time is {time:e}")
}
