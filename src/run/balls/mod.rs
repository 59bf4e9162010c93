//! Balls as a system: their engine, with the operations and measurements that go with it.

mod crush;
mod resting;

pub(super) use resting::{first, restore};

use super::output::{self, Job, Streams};
use super::record::WorkDone;
use super::system::{Committed, Resting, System, Working};
use crate::balls::{Engine, Work};
use crate::formats::{self, Frame};
use crate::measure::Measurements;
use crate::scenario::{Decision, Scenario};
use crate::setup::Operations;
use crate::state::{Balls, State, Sum};
use crate::{Error, Result};
use crush::CrushWatch;
use resting::RestingBalls;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::Instant;

/// What a checkpoint carries besides the state. A field that is added needs `#[serde(default)]`, for old checkpoints.
#[derive(Clone, Serialize, Deserialize)]
struct Books {
    species: Vec<String>,
    balls: usize,
    /// Above the id of every ball that a decision has removed, so that no id is used twice.
    #[serde(default)]
    next_id: u32,
    /// Kinetic and potential, at time 0, with what decisions have brought or taken since.
    first_energy: f64,
    #[serde(default)]
    wall_work: Sum,
    measurements: Measurements,
    /// Whether the measurements make rows for a log, which is settled at the start.
    keeps_log: bool,
}

pub struct BallSystem {
    books: Books,
    engine: Engine,
    operations: Operations,
    crush: Option<CrushWatch>,
    dim: usize,
    notes: Vec<String>,
}

fn energy(state: &State) -> f64 {
    state.kinetic_energy() + state.potential_energy() + state.rotational_energy() + crate::measure::pair_energy(state)
}

impl BallSystem {
    pub fn state(&self) -> State {
        self.engine.state()
    }

    pub fn species(&self) -> &[String] {
        &self.books.species
    }
}

impl System for BallSystem {
    fn advance(&mut self, until: f64, deadline: Instant) -> Result<Committed> {
        let harvest = self.engine.advance(until, Some(deadline))?;
        self.books.measurements.add(&harvest.tally);
        self.books.wall_work.merge(&harvest.tally.wall_work);
        CrushWatch::check(&mut self.crush, &harvest.tally, self.books.balls, || self.engine.state())?;
        // The engine's time is a rounded sum, which must not seem to have reached a stop that is still to come.
        let time = if harvest.finished { until } else { self.engine.time().min(until.next_down()) };
        Ok(Committed { time, tally: harvest.tally, events: harvest.events, contacts: Vec::new() })
    }

    fn next_sample(&self) -> f64 {
        self.books.measurements.next_stop()
    }

    fn sample(&mut self) -> Option<String> {
        self.books.measurements.observe(|| self.engine.state())
    }

    fn log_header(&self) -> String {
        self.books.measurements.log_header()
    }

    fn next_edit(&self, _: &Scenario, now: f64) -> f64 {
        self.operations.next_time(now)
    }

    fn edit(&mut self, scenario: &Scenario, now: f64) -> Result<()> {
        let BallSystem { books, engine, operations, notes, .. } = self;
        let mut measured = Ok(());
        engine.edit(|state| {
            books.measurements.before_edit(state);
            operations.apply(now, state);
            if operations.decides_at(now) {
                let before = energy(state);
                notes.extend(operations.decide(now, state, &books.species, &mut books.next_id));
                // The drift is a check on the engine, so what the operator brings is not part of it.
                books.first_energy += energy(state) - before;
                books.balls = state.count();
                measured = books.measurements.restart(now, operations.plan(scenario, &state.dynamics.domain), state);
            }
            books.measurements.after_edit(state);
        })?;
        measured
    }

    /// The present will not do as a decision's time: a deadline may have put it between two times that a script can name,
    /// and a replay would make the decision together with whatever has been done there already.
    fn decide(&mut self, scenario: &mut Scenario, now: f64, mut decision: Decision) -> Result<f64> {
        decision.time = decision.time.filter(|&time| time > now || time.is_nan()).or(Some(Decision::time_after(now)));
        let due = decision.due();
        if now >= scenario.time() || (due > scenario.time() && due == Decision::time_after(now)) {
            return Err(Error::setting("the run has ended"));
        }
        decision.check("decision", false)?;
        decision.check_fit("decision", &self.engine.state(), &self.books.species)?;
        scenario.decision.push(decision);
        self.operations = Operations::of(scenario);
        Ok(due)
    }

    fn count(&self) -> usize {
        self.books.balls
    }

    fn dim(&self) -> usize {
        self.dim
    }

    fn frame(&self, now: f64) -> Frame {
        output::frame_of(self.engine.state(), now, &self.books.species)
    }

    fn write_frame(&self, path: &Path, now: f64, streams: &mut Streams) -> Result<()> {
        let in_parts = output::trajectory_format(path).is_ok_and(|format| formats::takes_parts(path, format));
        output::write_frame(self.engine.state(), now, &self.books.species, in_parts, &mut |parts| {
            parts.map(Box::new).map(Job::Frame).try_for_each(|job| streams.send(job))
        })
    }

    fn work(&self) -> WorkDone {
        let Work { sector_crossings, cell_crossings, pair_tests, .. } = self.engine.work();
        WorkDone { sector_crossings, cell_crossings, pair_tests, probes: 0 }
    }

    fn working(&self) -> Working {
        let (engine, search) = (&self.engine, self.engine.search().map(|search| search.name()));
        Working { simd: engine.simd().name(), search, borders: engine.borders(), warp: engine.profile() }
    }

    fn take_notes(&mut self) -> Vec<String> {
        self.notes.drain(..).chain(self.engine.take_notes()).collect()
    }

    fn copy(&self) -> Box<dyn Resting> {
        Box::new(RestingBalls { books: self.books.clone(), state: self.engine.state() })
    }

    fn retire(&mut self) -> Box<dyn Resting> {
        Box::new(RestingBalls { state: self.engine.final_state(), books: self.books.clone() })
    }
}
