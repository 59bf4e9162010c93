//! From a scenario to the first state of its cage.

mod input;
pub mod kinds;
pub mod place;

use crate::bodies::{Body, Cage, Flight, Solid, State, Vector};
use crate::digits::figure;
use crate::scenario::{PerAxis, Scenario, Start, VERSION};
use crate::setup::Progress;
use crate::state::Sum;
use crate::{Error, Result};
pub use input::with_kinds;

use place::{Obstruction, Room};
use std::sync::Arc;

/// The share of the cage that the bodies' bounding spheres would fill, when nothing else sizes it.
const ROOMINESS: f64 = 0.3;
/// Tolerances, as shares of a body's size. Below the least, the rounding of a normal outweighs the gap along it.
const USUAL_TOLERANCE: f64 = 1e-5;
const LEAST_TOLERANCE: f64 = 1e-7;
const MOST_TOLERANCE: f64 = 1e-2;

/// The first state, and the scenario with its defaults written out.
pub fn prepare(given: &Scenario, notes: &mut Vec<String>, progress: Progress) -> Result<(State, Scenario)> {
    given.check_settings()?;
    let mut scenario = given.clone();
    (scenario.version, scenario.time, scenario.seed) = (Some(VERSION), Some(given.time()), Some(given.seed()));
    if given.warmup_time() > 0.0 && given.warmup_time() >= given.time() {
        return Err(Error::setting("«warmup» leaves no time to measure in: make it less than «time»"));
    }
    let mass = given.mass();
    let resolve = |table| kinds::resolve(table, 1.0, mass, notes).map(Arc::new);
    let solids = scenario.body.iter_mut().map(resolve).collect::<Result<Vec<_>>>()?;
    let kinds = (0..).zip(&scenario.body).flat_map(|(kind, table)| std::iter::repeat_n(kind, table.count() as usize));
    let mut bodies: Vec<Body> = match &given.input {
        Some(path) => {
            let file = crate::formats::poses::read(path, given.read_options(), &given.columns, notes)?;
            input::bodies(given, &file, &solids).map_err(|error| error.at(path.display()))?
        }
        None => (0..).zip(kinds).map(|(id, kind)| Body::new(id, kind, 0.0)).collect(),
    };
    if given.input.is_some() && given.lengths.is_none() {
        return Err(Error::setting("«input» does not hold the size of its cage: give «box»"));
    }

    let size = lengths(given, &bodies, &solids)?;
    let sizes = || scenario.body.iter().map(kinds::size_of);
    let usual = sizes().fold(f64::INFINITY, f64::min) * USUAL_TOLERANCE;
    let tolerance = given.tolerance.unwrap_or(sizes().map(|side| least_tolerance(side, size)).fold(usual, f64::max));
    let cage = Cage::new(size, tolerance, solids, bodies.len());
    sizes().enumerate().try_for_each(|(kind, side)| check_tolerance(&cage, side, &format!("body.{kind}")))?;
    scenario.tolerance = Some(tolerance);

    match &mut scenario.input {
        Some(path) => *path = std::path::absolute(&path).unwrap_or(path.clone()),
        None => scenario.start = Some(place(&cage, &mut bodies, &scenario, notes, progress)?),
    }
    if given.input.is_none() || given.temperature.is_some() {
        heat(&cage, &mut bodies, &scenario);
        notes.extend(given.input.as_ref().map(|_| "the file's velocities are replaced by drawn ones".into()));
    }
    let state = State { cage, time: 0.0, bodies };
    given.input.iter().try_for_each(|_| input::check_clear(&state))?;
    check_clock(&state, scenario.time())?;
    Ok((state, scenario))
}

fn lengths(scenario: &Scenario, bodies: &[Body], solids: &[Arc<Solid>]) -> Result<Vector> {
    let three = |key: &str, values: &PerAxis<f64>| match values.0[..] {
        [side] => Ok(Vector::splat(side)),
        [x, y, z] => Ok(Vector::new(x, y, z)),
        _ => Err(Error::setting(format!("{key} has 2 values, but a cage has three dimensions: give 1 or 3"))),
    };
    let total = |of: fn(&Solid) -> f64| Sum::over(bodies, |body| of(&solids[body.kind as usize]));
    let filled = total(|solid| solid.volume);
    if let Some(lengths) = &scenario.lengths {
        let size = three("«box»", lengths)?;
        return match scenario.density.filter(|density| (filled / size.element_product() / density - 1.0).abs() > 1e-6) {
            Some(density) => Err(Error::setting(format!(
                "the bodies fill {} of this «box», not the «density={density}»: give only one of the two",
                figure(filled / size.element_product())
            ))),
            None => Ok(size),
        };
    }
    let sphere = |solid: &Solid| 4.0 / 3.0 * std::f64::consts::PI * solid.radius() * solid.radius() * solid.radius();
    let volume = scenario.density.map_or(total(sphere) / ROOMINESS, |density| filled / density);
    if volume == 0.0 {
        return Err(Error::setting("these bodies have no volume, so a density cannot size their cage: give «box»"));
    }
    let aspect = scenario.aspect.as_ref().map_or(Ok(Vector::ONE), |aspect| three("«aspect»", aspect))?;
    Ok(aspect * libm::cbrt(volume / aspect.element_product()))
}

/// For a body of this size in this cage, whose far corner has the coarsest coordinates.
fn least_tolerance(side: f64, cage: Vector) -> f64 {
    (LEAST_TOLERANCE * side).max(1e-12 * cage.max_element())
}

pub fn check_tolerance(cage: &Cage, side: f64, key: &str) -> Result<()> {
    let (least, most) = (least_tolerance(side, cage.size), MOST_TOLERANCE * side);
    if (least * (1.0 - 1e-9)..=most * (1.0 + 1e-9)).contains(&cage.tolerance) {
        return Ok(());
    }
    let [tolerance, side, least, most] = [cage.tolerance, side, least, most].map(figure);
    Err(Error::setting(format!(
        "the tolerance is {tolerance}, but {key}, of size {side} in this cage, needs one from {least} to {most}: \
         change `tolerance`, or make the sizes less unequal"
    )))
}

/// Refuses an end time at which a body would cross a good part of the tolerance between one float and the next.
pub fn check_clock(state: &State, end: f64) -> Result<()> {
    let speed = |body: &Body| body.v.length() + Flight::new(&state.cage, *body).whirl;
    let fastest = state.bodies.iter().map(speed).fold(0.0, f64::max);
    let latest = (0.01 * state.cage.tolerance / (fastest * f64::EPSILON)).min(f64::MAX);
    if end <= latest {
        return Ok(());
    }
    Err(Error::setting(format!(
        "at these speeds the clock resolves the tolerance only until time {}, and the run ends at {}: \
         lower «time» or the speeds, or raise `tolerance`",
        figure(latest),
        figure(end)
    )))
}

/// Gives the start that was used.
fn place(
    cage: &Cage,
    bodies: &mut [Body],
    scenario: &Scenario,
    notes: &mut Vec<String>,
    progress: Progress,
) -> Result<Start> {
    let (tables, seed, count) = (&scenario.body, scenario.seed(), bodies.len());
    let (mut room, mut spare) = (Room::new(cage, bodies), Room::new(cage, bodies));
    let refused = |met: Obstruction, body: &Body| Error::setting(met.explain(&format!("body.{}", body.kind)));
    let (fixed, mut free): (Vec<_>, Vec<_>) =
        bodies.iter_mut().partition(|body| tables[body.kind as usize].position.is_some());
    for body in fixed {
        room.scatter(body, &tables[body.kind as usize], seed).map_err(|met| refused(met, body))?;
        spare.occupy(body);
    }
    // Small bodies find room among large ones, but not the other way round.
    free.sort_by(|a, b| cage.solid(b).radius().total_cmp(&cage.solid(a).radius()));
    if scenario.start != Some(Start::Lattice) {
        let mut scattered = 0;
        while let Some(body) = free.get_mut(scattered) {
            if scattered % 256 == 0 {
                progress("placing bodies", scattered as f64 / count as f64)?;
            }
            if room.scatter(body, &tables[body.kind as usize], seed).is_err() {
                break;
            }
            scattered += 1;
        }
        let shortfall = format!("only {scattered} of {} bodies found room at random", free.len());
        match scenario.start {
            _ if scattered == free.len() => return Ok(Start::Random),
            Some(_) => return Err(Error::setting(format!("{shortfall}: give «start=lattice», or a lower «density»"))),
            None => notes.push(format!("{shortfall}, so they start on a lattice")),
        }
    }
    if !spare.arrange(&mut free, tables, seed) {
        return Err(Error::setting(Obstruction::Crowd.explain(&format!("{count} bodies, even on a lattice"))));
    }
    Ok(Start::Lattice)
}

/// Draws the motions that the tables leave open, and scales them to exactly the scenario's kT. A sphere's spin is
/// drawn too, but shares no energy, and so is not counted.
fn heat(cage: &Cage, bodies: &mut [Body], scenario: &Scenario) {
    let temperature = scenario.temperature();
    let drawn = |body: &Body| {
        let table = &scenario.body[body.kind as usize];
        [table.velocity.is_none(), table.spin.is_none() && !cage.solid(body).is_round()]
    };
    let (mut energy, mut freedoms) = (Sum::default(), 0.0);
    for body in bodies.iter_mut() {
        let (table, solid) = (&scenario.body[body.kind as usize], cage.solid(body));
        kinds::set_moving(body, table, solid, scenario.seed(), temperature);
        for (part, _) in body.energies(solid).into_iter().zip(drawn(body)).filter(|&(_, is_drawn)| is_drawn) {
            energy.add(part.element_sum());
            freedoms += 3.0;
        }
    }
    let scale = Some((0.5 * freedoms * temperature / energy.value()).sqrt()).filter(|scale| scale.is_finite());
    for body in bodies {
        let [v, momentum] = drawn(body).map(|is_drawn| scale.filter(|_| is_drawn).unwrap_or(1.0));
        (body.v, body.momentum) = (body.v * v, body.momentum * momentum);
    }
}
