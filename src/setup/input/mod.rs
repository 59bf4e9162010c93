//! Admits the balls of a state file, filling in what the file does not say.

mod brought;
mod enclose;
mod fixed;
mod limits;
mod overlaps;
mod plane;
mod relax;
pub(super) mod sizes;

use super::context::{Placed, Setup};
use super::growth::{self, Goal};
use super::obstacles::{self, Site};
use super::{each, fit, interactions, laws, memory};
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::formats::{self, Frame};
use crate::physics::{Ball, Domain, MAX_BALLS};
use crate::ranks::World;
use crate::scenario::{Scenario, Species, Start};
use rayon::prelude::*;
use std::path::Path;

pub(super) fn admit(setup: &mut Setup, path: &Path) -> Result<Placed> {
    let frame = match setup.scenario.given_balls.take() {
        Some(given) => Frame::clone(&given),
        None => formats::read_named(path, setup.scenario.read_options(), &setup.scenario.columns)?,
    };
    admit_frame(setup, frame).map_err(|error| error.at(path.display()))
}

fn admit_frame(setup: &mut Setup, mut frame: Frame) -> Result<Placed> {
    setup.notes.append(&mut frame.notes);
    check_count(&setup.scenario, &frame)?;
    let kinds = kinds(&setup.scenario, &frame)?;
    plane::choose_dimensions(setup, &mut frame)?;
    setup.scenario.check_dimensions(frame.dim)?;
    brought::adopt(setup, &mut frame)?;
    let mut balls = balls(setup, &frame, &kinds);
    let moving = keeps_velocities(setup, &frame);
    let sized = frame.radii.is_some() || setup.scenario.states_radius();
    // What is left of the frame names balls and tells their precision.
    (frame.positions, frame.velocities, frame.radii, frame.images) = Default::default();

    let mut domain = enclose::choose_box(setup, &frame, &mut balls);
    let mut fixed = fixed::set_aside(&setup.scenario, &mut frame, &mut balls, moving)?;
    frame.masses = None;
    let compressed = meet_density(setup, &mut domain, &mut balls)?;
    fit::check_magnitudes(&domain, &balls)?;
    laws::check(&setup.scenario, domain, &balls)?;
    let jams = setup.scenario.start == Some(Start::Jammed);
    let interactions = interactions::of(&setup.scenario, &kinds, &domain, &balls)?;
    if let Some(all) = interactions.filter(|all| all.potentials.iter().any(|it| it.is_bond || it.core() != 1.0)) {
        let may_move = compressed || setup.scenario.regrow;
        limits::repair(setup, &overlaps::Source { frame: &frame, sized, domain }, &all, &mut balls, may_move)?;
    } else if compressed || setup.scenario.regrow {
        fit::check_room(&domain, 1.0, &balls, false)?;
        regrow(setup, domain, &mut balls)?;
    } else {
        overlaps::repair(setup, &overlaps::Source { frame: &frame, sized, domain }, &mut balls)?;
        fit::check_width(&domain, &balls, false)?;
    }
    setup.site = Site::new(&setup.scenario, &obstacles::read(&setup.scenario, &mut setup.notes)?, domain, None)?;
    if let Some(site) = &setup.site {
        site.check_radii(&balls)?;
        site.check_clear(&balls)?;
    }
    if jams {
        let keep_radii = setup.scenario.lengths.is_none();
        growth::jam(setup, &mut domain, &mut balls, 1.0, keep_radii)?;
    }
    balls.append(&mut fixed);
    Ok(Placed { domain, balls, kinds, moving, cloud: 0 })
}

/// Removes overlaps of any depth: by short moves if `--regrow` asks and there is room, and otherwise by growth.
fn regrow(setup: &mut Setup, domain: Domain, balls: &mut [Ball]) -> Result<()> {
    let before: Vec<_> = balls.iter().map(|ball| ball.x).collect();
    let size = overlaps::shrink(&domain, balls, setup.scenario.seed());
    let keeps_places = setup.scenario.regrow && !setup.scenario.is_version_one();
    let done = if size >= 1.0 {
        "the balls were moved clear of the walls and each other".into()
    } else if keeps_places && relax::part(setup, &domain, balls)? {
        "the balls were pushed apart until none overlap".into()
    } else {
        growth::grow(setup, domain, balls, size, Goal::FullSize)?;
        let cause = if keeps_places { "had no room to part where they were, so they " } else { "" };
        format!("the balls {cause}were shrunk to {} of their size and grown back", rounded(size))
    };
    setup.notes.extend(relax::describe_moves(&domain, &before, balls).map(|moves| format!("{done}: {moves}")));
    Ok(())
}

fn check_count(scenario: &Scenario, frame: &Frame) -> Result<()> {
    let count = frame.count() as u64;
    if let Some(balls) = scenario.balls.filter(|&balls| balls != count) {
        refuse!("it holds {count} balls, but «balls» is {balls}: leave out «balls»");
    }
    if let Some(row) = frame.ids.iter().flatten().position(|&id| id >= MAX_BALLS) {
        refuse!("{} has too large an id: number the balls below {MAX_BALLS}", frame.name_ball(row));
    }
    memory::check(World::ALONE, scenario, count)
}

/// The file's species, each with what the scenario says of it: by name, or in order if it gives none.
fn kinds(scenario: &Scenario, frame: &Frame) -> Result<Vec<Species>> {
    let names = frame.species.as_ref().map_or(&[][..], |species| &species.names);
    if names.len() > usize::from(u16::MAX) {
        refuse!("it has {} species, and the most is {}: drop that column", names.len(), u16::MAX);
    }
    let mut kinds: Vec<_> =
        names.iter().map(|name| Species { name: Some(name.clone()), ..Species::default() }).collect();
    kinds.resize_with(names.len().max(1), Species::default);
    for (index, given) in scenario.species.iter().enumerate() {
        let named = given.name.as_ref().filter(|_| !names.is_empty());
        let place = named.map_or(Some(index), |name| names.iter().position(|own| own == name));
        let Some(kind) = place.and_then(|place| kinds.get_mut(place)) else {
            let own = if names.is_empty() { "it has only one".into() } else { format!("use {}", names.join(" or ")) };
            refuse!("«species.{index}» is none of the file's species: {own}");
        };
        *kind = Species { name: kind.name.take().or(given.name.clone()), ..given.clone() };
    }
    Ok(kinds)
}

/// In the file's order. What the scenario gives comes first, then the file, then the default.
fn balls(setup: &mut Setup, frame: &Frame, kinds: &[Species]) -> Vec<Ball> {
    let scenario = &setup.scenario;
    for (flag, given, column) in [("radius", scenario.radius, &frame.radii), ("mass", scenario.mass, &frame.masses)] {
        if given.is_some() && column.is_some() {
            setup.notes.push(format!("--{flag} replaces the {flag} that the file gives each ball"));
        }
    }
    if frame.radii.is_none() && !scenario.states_radius() && scenario.lengths.as_ref().and(scenario.density).is_none() {
        setup.notes.push(format!("the file has no radii, so each is {}; --radius sets another", scenario.radius()));
    }
    let ball = |row: usize| {
        let species = frame.species.as_ref().map_or(0, |species| species.index[row] as u16);
        let (kind, id) = (&kinds[usize::from(species)], frame.id(row));
        let read = |column: &Option<Vec<f64>>| column.as_ref().map(|column| column[row]);
        let radius = kind.radius.or(scenario.radius).or(read(&frame.radii)).unwrap_or(scenario.radius());
        let fixed = read(&frame.masses).filter(|&mass| mass == f64::INFINITY);
        let mass = kind.mass.or(fixed).or(scenario.mass).or(read(&frame.masses)).unwrap_or(1.0);
        let v = frame.velocities.as_ref().map_or([0.0; 3], |velocities| velocities[row]);
        let images = frame.images.as_ref().map_or([0; 3], |images| images[row]);
        let radius = kind.spread_radius(radius, scenario.seed(), id);
        Ball { species, images, ..Ball::new(id, frame.positions[row], v, radius, mass) }
    };
    (0..frame.count()).into_par_iter().with_min_len(super::GRAIN).map(ball).collect()
}

fn asks_for_motion(scenario: &Scenario) -> bool {
    scenario.temperature.or(scenario.speed).is_some()
        || scenario.species.iter().any(|species| species.temperature.is_some())
}

fn keeps_velocities(setup: &mut Setup, frame: &Frame) -> bool {
    let asked = asks_for_motion(&setup.scenario);
    match (frame.velocities.is_some(), asked) {
        (true, true) => setup.notes.push("the file's velocities are replaced by drawn ones".into()),
        (false, false) => setup.notes.push("the file has no velocities, so they are drawn at kT = 1".into()),
        _ => {}
    }
    frame.velocities.is_some() && !asked
}

/// Scales the box and the centres to `--density`, or the radii if `--box` is given too. Returns whether that brought
/// the balls closer.
fn meet_density(setup: &mut Setup, domain: &mut Domain, balls: &mut [Ball]) -> Result<bool> {
    let scenario = &setup.scenario;
    let Some(density) = scenario.density else { return Ok(false) };
    let excess = fit::root(fit::packing(domain, balls) / density, domain.dim);
    if !excess.is_normal() {
        refuse!("its balls have no volume that «density» could scale: give «radius»");
    }
    if scenario.lengths.is_none() {
        *domain = Domain::new(domain.dim, domain.size.map(|side| side * excess), domain.periodic);
        each(balls, |ball| ball.x = ball.x.map(|x| x * excess));
        setup.notes.push(format!("--density {density} scales the box to {}", fit::sides(domain)));
    } else if scenario.states_radius() {
        return fit::check_agreement(domain, 1.0, balls, density, false).map(|()| false);
    } else {
        each(balls, |ball| ball.radius /= excess);
        setup
            .notes
            .push(format!("--density {density} in this --box multiplies the radii by {}", rounded(1.0 / excess)));
    }
    Ok(excess < 1.0)
}
