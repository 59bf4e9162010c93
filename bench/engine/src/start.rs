//! A melted fluid, made without the scenario code.

use crate::balls::{Engine, EngineKind, EngineOptions};
use crate::physics::{Ball, Domain, Dynamics, Growth, Random, Stream};
use crate::ranks::World;
use crate::state::{Scales, State, decode_ball, encode_ball};
use crate::{Error, Result};
use std::array::from_fn;
use std::path::Path;

#[derive(Debug)]
pub struct Fluid {
    pub balls: usize,
    pub packing: f64,
    pub dim: usize,
    /// The standard deviation of the diameters, which are uniform about 1.
    pub polydispersity: f64,
    pub walls: bool,
    /// In collisions a ball, roughly.
    pub warmup: f64,
}

/// The fluid at time 0. It has the same bits whether it was made now or read from `file`.
pub fn melted(fluid: &Fluid, file: Option<&Path>) -> Result<State> {
    if fluid.balls < 2 || !(2..=3).contains(&fluid.dim) || !(0.0..0.5).contains(&fluid.polydispersity) {
        return Err(Error::Input("give 2 balls or more, 2 or 3 dimensions, and a polydispersity below 0.5".into()));
    }
    let (domain, balls) = sized(fluid);
    let heading = format!("{fluid:?}\n");
    let kept = file.and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
    let records = kept.strip_prefix(heading.as_bytes()).map(|rest| rest.as_chunks().0);
    if let Some(records) = records.filter(|records| records.len() == fluid.balls) {
        return Ok(State::shared(World::ALONE, Dynamics::new(domain, 1), records.iter().map(decode_ball).collect()));
    }
    let balls = melt(domain, balls, fluid.warmup)?;
    if let Some(file) = file {
        let bytes: Vec<u8> = heading.bytes().chain(balls.iter().flat_map(encode_ball)).collect();
        std::fs::write(file, bytes).map_err(|error| Error::write(file, error))?;
    }
    Ok(State::shared(World::ALONE, Dynamics::new(domain, 1), balls))
}

/// The box, and balls with their sizes but no places.
fn sized(fluid: &Fluid) -> (Domain, Vec<Ball>) {
    let ball = |id| {
        let spread = 3f64.sqrt() * (Random::new(1, Stream::Size, id, 0).uniform() - 0.5);
        Ball::new(id, [0.0; 3], [0.0; 3], 0.5 + fluid.polydispersity * spread, 1.0)
    };
    let balls: Vec<Ball> = (0..fluid.balls as u32).map(ball).collect();
    let cube = |side| Domain::new(fluid.dim, [side; 3], [!fluid.walls; 3]);
    let volume = balls.iter().map(|ball| cube(1.0).ball_volume(ball.radius)).sum::<f64>() / fluid.packing;
    (cube(libm::pow(volume, 1.0 / fluid.dim as f64)), balls)
}

/// Puts the balls on the black squares of a chessboard, which in space is FCC. Gives the largest radius that fits.
fn place(domain: &Domain, balls: &mut [Ball]) -> f64 {
    let (dim, count) = (domain.dim, balls.len());
    let side = (2..).step_by(2).find(|side: &usize| side.pow(dim as u32) >= 2 * count).expect("sides have no end");
    let (pitch, sites) = (domain.size[0] / side as f64, side.pow(dim as u32) / 2);
    for (index, ball) in balls.iter_mut().enumerate() {
        let square = 2 * (index * sites / count);
        let mut at: [usize; 3] = from_fn(|d| square / side.pow(d as u32) % side);
        at[0] += (at[1] + at[2]) % 2;
        ball.x = from_fn(|d| if d < dim { (at[d] as f64 + 0.5) * pitch } else { 0.0 });
        ball.v = Random::new(1, Stream::Velocity, ball.id, 0).maxwell(dim, 1.0);
    }
    0.999 * pitch * if domain.has_walls() { 0.5 } else { 0.5f64.sqrt() }
}

/// Balls that do not fit their lattice start small, and grow by a hundredth at a time.
fn melt(domain: Domain, mut balls: Vec<Ball>, warmup: f64) -> Result<Vec<Ball>> {
    let room = place(&domain, &mut balls);
    let mut scale = (room / balls.iter().map(|ball| ball.radius).fold(0.0, f64::max)).min(1.0);
    balls.iter_mut().for_each(|ball| ball.radius *= scale);
    let mut state = State::shared(World::ALONE, Dynamics::new(domain, 1), balls);
    while scale < 1.0 {
        let (next, until) = ((1.01 * scale).min(1.0), 0.25);
        state.dynamics.growth = Some(Growth { rate: (next / scale - 1.0) / until, until });
        (state, scale) = (after(state, until)?, next);
    }
    let time = warmup * Scales::of(&state).free_time;
    Ok(after(state, time)?.balls)
}

/// The state after `time`, as a new start at kT = 1 with no growth.
fn after(state: State, time: f64) -> Result<State> {
    let mut engine = Engine::new(state, EngineOptions { kind: EngineKind::Serial, ..EngineOptions::default() })?;
    engine.advance(time, None)?;
    let mut state = engine.final_state();
    state.rebase();
    let domain = state.dynamics.domain;
    let cooling = (0.5 * (domain.dim * state.balls.len()) as f64 / state.kinetic_energy()).sqrt();
    let fresh = |ball: &Ball| Ball::new(ball.id, ball.x, ball.v.map(|v| cooling * v), ball.radius, ball.mass);
    Ok(State::shared(World::ALONE, Dynamics::new(domain, 1), state.balls.iter().map(fresh).collect()))
}
