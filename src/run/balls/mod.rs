//! Balls as a system: their engine, with the operations and measurements that go with it.

mod course;
mod crush;
mod resting;
mod what_if;

pub use course::StageSummary;
pub(super) use resting::{first, restore};
pub use what_if::{Projected, WhatIf};

use super::output::{self, Job, Streams};
use super::record::WorkDone;
use super::system::{Committed, Resting, System, Working};
use crate::balls::{Engine, Work};
use crate::formats::{self, Frame};
use crate::measure::Measurements;
use crate::physics::{Ball, Vector};
use crate::scenario::{Decision, Scenario};
use crate::setup::{Flows, Operations};
use crate::state::{Balls, State, Sum};
use crate::{Error, Result};
use course::Course;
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    course: Option<Course>,
}

pub struct BallSystem {
    books: Books,
    engine: Engine,
    operations: Operations,
    crush: Option<CrushWatch>,
    flows: Option<Flows>,
    /// How often the box or the laws may have changed on this engine.
    pub changes: u64,
    dim: usize,
    notes: Vec<String>,
}

fn energy(state: &State) -> f64 {
    state.kinetic_energy() + state.potential_energy() + state.rotational_energy() + crate::measure::pair_energy(state)
}

impl BallSystem {
    pub fn state(&self) -> State {
        self.engine.state().seen()
    }

    /// Reads the laws that hold now.
    fn follow(&mut self, scenario: &Scenario) {
        let laws = course::laws(self.books.course.as_ref(), scenario);
        (self.operations, self.flows) = (Operations::of(&laws), Flows::of(&laws));
    }

    pub fn species(&self) -> &[String] {
        &self.books.species
    }
}

impl System for BallSystem {
    fn advance(&mut self, until: f64, deadline: Instant) -> Result<Committed> {
        let harvest = self.engine.advance(until, Some(deadline))?;
        self.books.measurements.add(&harvest.tally);
        self.books.course.iter_mut().for_each(|course| course.add(&harvest.tally));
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
        let row = self.books.measurements.observe(|| self.engine.state().seen())?;
        let Some(course) = &self.books.course else { return Some(row) };
        Some(course.extend_row(row, self.books.balls, || self.state().packing_fraction()))
    }

    fn log_header(&self) -> String {
        let measured = self.books.measurements.log_header();
        match &self.books.course {
            Some(course) => course.extend_header(&measured),
            None => measured,
        }
    }

    fn next_edit(&self, scenario: &Scenario, now: f64) -> f64 {
        self.books.course.iter().map(|course| course.next_time(scenario)).fold(self.operations.next_time(now), f64::min)
    }

    fn edit(&mut self, scenario: &Scenario, now: f64) -> Result<()> {
        let BallSystem { books, engine, operations, flows, notes, changes, .. } = self;
        *changes += u64::from(books.course.as_ref().is_some_and(|course| course.next_time(scenario) == now));
        let mut change = |state: &mut State| {
            state.turn_growth_into_box();
            books.measurements.before_edit(state);
            operations.apply(now, state);
            books.turn_piston(now, state)?;
            flows
                .iter_mut()
                .filter(|_| operations.flows_at(now))
                .try_for_each(|flows| books.let_flow(flows, now, state))?;
            if operations.decides_at(now) {
                let before = energy(state);
                notes.extend(operations.decide(now, state, &books.species, &mut books.next_id));
                // The drift is a check on the engine, so what the operator brings is not part of it.
                books.first_energy += energy(state) - before;
                books.balls = state.count();
                books.measurements.restart(now, course::plan(books.course.as_ref(), scenario, state), state)?;
            }
            let has_new_laws = books.change_stage(scenario, now, state)?;
            books.measurements.after_edit(state);
            Ok::<_, Error>(has_new_laws)
        };
        let mut has_new_laws = Ok(false);
        engine.edit(|state| has_new_laws = change(state))?;
        if has_new_laws? {
            self.follow(scenario);
        }
        Ok(())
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
        decision.check_fit("decision", &self.state(), &self.books.species)?;
        scenario.decision.push(decision);
        self.follow(scenario);
        Ok(due)
    }

    fn count(&self) -> usize {
        self.books.balls
    }

    fn dim(&self) -> usize {
        self.dim
    }

    fn frame(&self, now: f64) -> Frame {
        output::frame_of(self.state(), now, &self.books.species)
    }

    fn vectors(&self, part: fn(&Ball) -> Vector) -> Option<Vec<Vector>> {
        self.engine.vectors(self.books.balls, part)
    }

    fn write_frame(&self, path: &Path, now: f64, streams: &mut Streams) -> Result<()> {
        let in_parts = output::trajectory_format(path).is_ok_and(|format| formats::takes_parts(path, format));
        output::write_frame(self.state(), now, &self.books.species, in_parts, &mut |parts| {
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
