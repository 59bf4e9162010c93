//! What a run needs of balls and of rigid bodies. The two undo differently, but at a stop they are one thing.

use super::output::Streams;
use super::record::{Record, WorkDone};
use super::summary::Summary;
use crate::Result;
use crate::files::Staged;
use crate::formats::Frame;
use crate::measure::Findings;
use crate::physics::{Ball, Vector};
use crate::report::Page;
use crate::scenario::{Decision, Scenario};
use crate::state::{Contact, Event, Pose, Tally};
use crate::warp::Profile;
use std::path::Path;
use std::time::Instant;

/// What was committed between two stops. It is the same on every engine.
#[derive(Default)]
pub struct Committed {
    /// The time of the stop.
    pub time: f64,
    pub tally: Tally,
    /// In order, if they are recorded.
    pub events: Vec<Event>,
    /// One for each event of rigid bodies.
    pub contacts: Vec<Contact>,
}

/// How the engine is working.
pub struct Working {
    pub simd: &'static str,
    pub search: Option<&'static str>,
    /// The planes between sectors along each axis.
    pub borders: [Vec<f64>; 3],
    pub warp: Option<Profile>,
}

/// A system on an engine, which rests at a stop between calls. `now` is the time of that stop, as the schedule names it.
pub trait System: std::any::Any + Send {
    /// Commits every event before `until`, or stops soon after `deadline`.
    fn advance(&mut self, until: f64, deadline: Instant) -> Result<Committed>;

    fn next_sample(&self) -> f64;

    /// Takes the sample that is due. Gives the rows that it adds to the log.
    fn sample(&mut self) -> Option<String>;

    /// The first line of the log, with its line feed.
    fn log_header(&self) -> String {
        String::new()
    }

    /// When the scenario next changes the state.
    fn next_edit(&self, scenario: &Scenario, now: f64) -> f64;

    fn edit(&mut self, scenario: &Scenario, now: f64) -> Result<()>;

    /// Adds a decision to the scenario, for its own time if that is still to come and otherwise for as soon as can be.
    /// Gives the time that it got. `Error::Input` is a refusal that changed nothing.
    fn decide(&mut self, scenario: &mut Scenario, now: f64, decision: Decision) -> Result<f64>;

    fn count(&self) -> usize;

    fn dim(&self) -> usize;

    fn frame(&self, now: f64) -> Frame;

    /// A vector of each ball as it is now, if that is quicker than by a frame.
    fn vectors(&self, _: fn(&Ball) -> Vector) -> Option<Vec<Vector>> {
        None
    }

    fn poses(&self) -> Vec<Pose> {
        Vec::new()
    }

    /// Sends a frame of the trajectory at `path`.
    fn write_frame(&self, path: &Path, now: f64, streams: &mut Streams) -> Result<()>;

    fn work(&self) -> WorkDone;

    fn working(&self) -> Working;

    fn take_notes(&mut self) -> Vec<String>;

    fn copy(&self) -> Box<dyn Resting>;

    /// As `copy`, but in the memory that the engine had. Only `take_notes` may follow.
    fn retire(&mut self) -> Box<dyn Resting> {
        self.copy()
    }
}

/// A system with no engine: a first state, the state in a checkpoint, or a last state.
pub trait Resting {
    /// Refuses a scenario that cannot go on from here, and otherwise notes what its files will lose.
    fn admit(&mut self, scenario: &Scenario, notes: &mut Vec<String>) -> Result<()>;

    fn launch(self: Box<Self>, scenario: &Scenario, records_events: bool) -> Result<Box<dyn System>>;

    fn digest(&self) -> u64;

    fn save(&self, path: &Path, record: &Record) -> Result<()>;

    /// Fills in what a summary says of the state, and gives what was measured.
    fn summarise(&self, summary: &mut Summary) -> Findings;

    fn plot(&self, page: &mut Page, findings: &Findings);

    fn what_if(&self, _: &Scenario) -> Result<super::WhatIf> {
        Err(crate::Error::setting("only balls are replayed"))
    }

    /// Writes the final state under a temporary name, on the root. If this `is_last_use`, the state may be used up.
    fn stage(
        &mut self,
        path: &Path,
        record: &Record,
        is_last_use: bool,
        notes: &mut Vec<String>,
    ) -> Option<Result<Staged>>;
}
