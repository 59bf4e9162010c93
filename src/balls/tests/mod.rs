//! The engines against the oracle, closed forms and each other.

mod agreement;
mod cases;
mod draw;
mod governed;
mod laws;
mod moving_walls;
mod obstacles;
mod progress;
mod studies;

use super::{Engine, EngineKind, EngineOptions, Split};
use crate::baselines::Geometry;
use crate::state::{Event, State, Tally};

/// All that a run commits.
struct Outcome {
    state: State,
    tally: Tally,
    events: Vec<Event>,
    engine: Engine,
}

fn options(kind: EngineKind) -> EngineOptions {
    EngineOptions { kind, record_events: true, virial_tensor: true, currents: true, ..EngineOptions::default() }
}

fn warp(threads: usize, sectors: Split) -> EngineOptions {
    EngineOptions { threads: Some(threads), sectors: Some(sectors), ..options(EngineKind::Warp) }
}

fn with_cells(geometry: Geometry) -> EngineOptions {
    EngineOptions { baseline: Some(crate::baselines::with_cells(geometry)), ..options(EngineKind::Serial) }
}

fn run(state: &State, options: EngineOptions, until: f64) -> crate::Result<Outcome> {
    let mut engine = Engine::new(state.clone(), options)?;
    let harvest = engine.advance(until, None)?;
    Ok(Outcome { state: engine.state(), tally: harvest.tally, events: harvest.events, engine })
}

impl Outcome {
    #[track_caller]
    fn assert_same(&self, reference: &Outcome, what: &str) {
        let differs = |&index: &usize| self.events.get(index) != reference.events.get(index);
        if let Some(index) = (0..self.events.len().max(reference.events.len())).find(differs) {
            panic!("{what}: event {index} is\n{:?}, not\n{:?}", self.events.get(index), reference.events.get(index));
        }
        assert_eq!(self.state.balls, reference.state.balls, "{what}");
        assert_eq!(self.state.extras, reference.state.extras, "{what}");
        assert_eq!(self.state.digest(), reference.state.digest(), "{what}");
        assert_eq!(self.tally, reference.tally, "{what}");
    }
}
