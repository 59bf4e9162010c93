//! From a scenario to its first state.

use super::{Boundary, Operations, Scenario, VERSION, operations, refuse};
use crate::Result;
use crate::formats::{self, Frame};
use crate::physics::{Ball, Domain, Dynamics, Random, Stream};
use crate::state::State;

/// Called now and then during a long set-up, with what is being done and the share of it that is done. An error, as
/// after a signal, ends the set-up.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(&str, f64) -> Result<()>;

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
    pub operations: Operations,
}

pub(crate) fn prepare(scenario: &Scenario, _progress: Progress) -> Result<Prepared> {
    if scenario.input.is_some() {
        refuse!("a run cannot start from a state file yet");
    }
    let (count, dim) = (scenario.balls.unwrap_or(10_000), scenario.dim.unwrap_or(3));
    let (radius, seed) = (scenario.radius.unwrap_or(0.5), scenario.random_seed());
    let boundary = |d: usize| scenario.boundary.as_ref().map_or(Boundary::Periodic, |axes| axes.0[d % axes.0.len()]);
    let periodic = std::array::from_fn(|d| boundary(d) == Boundary::Periodic);
    let filled = count.max(1) as f64 * Domain::new(dim, [1.0; 3], periodic).ball_volume(radius);
    let side = libm::pow(filled / scenario.density.unwrap_or(0.3), 1.0 / dim as f64);
    let rows = (1..).find(|rows: &u64| rows.pow(dim as u32) >= count).unwrap_or(1);
    let ball = |id: u64| {
        let place = |d: usize| ((id / rows.pow(d as u32) % rows) as f64 + 0.5) * side / rows as f64;
        let v = Random::new(seed, Stream::Velocity, id as u32, 0).maxwell(dim, 1.0);
        Ball::new(id as u32, std::array::from_fn(|d| if d < dim { place(d) } else { 0.0 }), v, radius, 1.0)
    };
    let dynamics = Dynamics::new(Domain::new(dim, [side; 3], periodic), seed);
    let mut state = State::new(dynamics, (0..count).map(ball).collect());
    operations::rescale(&mut state, scenario.temperature.unwrap_or(1.0));
    let resolved =
        Scenario { version: Some(VERSION), time: Some(scenario.end_time()), seed: Some(seed), ..scenario.clone() };
    Ok(Prepared {
        state,
        operations: Operations::of(&resolved),
        resolved,
        species: vec!["A".into()],
        notes: Vec::new(),
    })
}

/// The balls as they are now, for the writers.
pub(crate) fn frame_of(state: &State, species: &[String]) -> Frame {
    use rayon::prelude::*;
    fn column<T: Send>(state: &State, value: impl Fn(&Ball) -> T + Sync + Send) -> Vec<T> {
        state.balls.par_iter().with_min_len(1 << 13).map(value).collect()
    }
    let domain = &state.dynamics.domain;
    let (positions, images) = state
        .balls
        .par_iter()
        .with_min_len(1 << 13)
        .map(|ball| state.present(ball))
        .map(|ball| (ball.x, ball.images))
        .unzip();
    Frame {
        dim: domain.dim,
        lengths: Some(std::array::from_fn(|d| if d < domain.dim { domain.size[d] } else { 0.0 })),
        periodic: Some(domain.periodic),
        time: Some(state.time()),
        positions,
        velocities: Some(column(state, |ball| state.dynamics.flight(ball, state.clock).1)),
        radii: Some(column(state, |ball| ball.radius)),
        masses: Some(column(state, |ball| ball.mass)),
        ids: Some(column(state, |ball| ball.id)),
        species: Some(formats::Species { index: column(state, |ball| ball.species.into()), names: species.to_vec() }),
        images: Some(images),
        ..Frame::default()
    }
}
