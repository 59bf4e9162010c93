//! Rigid bodies as a system: their engine, with the decisions and averages that go with it.

mod averages;
mod decide;
mod options;
mod resting;
#[cfg(test)]
mod tests;

pub(super) use resting::{first, restore};

use super::output::{self, Job, Streams};
use super::record::WorkDone;
use super::system::{Committed, Resting, System, Working};
use crate::Result;
use crate::bodies::{self, Body, Cage, Engine, Form, State, Work};
use crate::formats::poses::{BodyRow, Poses};
use crate::formats::{Frame, Species};
use crate::scenario::{BodyShape, Decision, Scenario};
use crate::state::{Contact, Event, Party, Pose, Tally};
use averages::Averages;
use resting::RestingBodies;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::Instant;

/// What a checkpoint carries besides the state. A field that is added needs `#[serde(default)]`, for old checkpoints.
#[derive(Clone, Serialize, Deserialize)]
struct Books {
    /// By kind.
    names: Vec<String>,
    /// Ids are never used again.
    next_id: u32,
    /// How many of the scenario's decisions, which are in order of time, have been made.
    decided: usize,
    /// At time 0, plus what decisions have brought.
    energy: f64,
    #[serde(rename = "meter")]
    averages: Averages,
}

pub struct BodySystem {
    books: Books,
    engine: Engine,
    notes: Vec<String>,
}

impl BodySystem {
    pub fn cage(&self) -> &Cage {
        self.engine.cage()
    }

    pub fn names(&self) -> &[String] {
        &self.books.names
    }
}

fn poses(state: &State) -> Vec<Pose> {
    let pose = |segment: &Body| {
        let (body, solid) = (state.present(segment), state.cage.solid(segment));
        Pose {
            id: body.id,
            kind: body.kind,
            position: body.x.into(),
            orientation: (body.orientation * solid.frame.inverse()).to_array(),
            velocity: body.v.into(),
            spin: body.spin(solid).into(),
            spin_rate: body.spin_rate(solid).into(),
            mass: solid.mass,
        }
    };
    state.bodies.iter().map(pose).collect()
}

fn poses_for_file(state: &State, books: &Books) -> Poses {
    let row = |Pose { id, kind, position, orientation, velocity, spin, mass, .. }| {
        let (shape, size) = match state.cage.solids[kind as usize].form {
            Form::Sphere { diameter } => (BodyShape::Sphere, [diameter; 3]),
            Form::Box { sides } => (BodyShape::Box, sides),
            Form::Triangle { side } => (BodyShape::Triangle, [side; 3]),
            Form::Hull { .. } => (BodyShape::Mesh, [0.0; 3]),
        };
        let (name, shape) = (books.names[kind as usize].clone(), Some((shape.to_string(), size)));
        BodyRow { id, name, position, orientation, velocity, spin, mass, shape }
    };
    Poses { time: state.time, cage: Some(state.cage.size.into()), bodies: poses(state).into_iter().map(row).collect() }
}

impl System for BodySystem {
    fn advance(&mut self, until: f64, deadline: Instant) -> Result<Committed> {
        if until <= self.engine.time() {
            return Ok(Committed { time: until, ..Committed::default() });
        }
        let harvest = self.engine.advance(until, Some(deadline))?;
        self.books.averages.add(&harvest);
        let party = |body: Body| Party { id: body.id, position: body.x.into(), velocity: body.v.into() };
        let spin = |body: Body| body.spin(self.cage().solid(&body)).into();
        let split = |&bodies::Event { key, a, b, point, normal, impulse }: &bodies::Event| {
            let event =
                Event { time: key.time(), key, a: party(a), b: b.map(party), impulse, sector: self.engine.owner(&a) };
            (event, Contact { spins: (spin(a), b.map(spin)), point: point.into(), normal: normal.into() })
        };
        let (events, contacts) = harvest.events.iter().map(split).unzip();
        let tally = Tally { collisions: harvest.collisions, wall_hits: harvest.wall_hits, ..Tally::default() };
        Ok(Committed { time: self.engine.time(), tally, events, contacts })
    }

    fn next_sample(&self) -> f64 {
        self.books.averages.next_stop()
    }

    fn sample(&mut self) -> Option<String> {
        self.books.averages.observe(&self.engine.state());
        None
    }

    fn next_edit(&self, scenario: &Scenario, _: f64) -> f64 {
        self.books.next_decision(scenario)
    }

    fn edit(&mut self, scenario: &Scenario, _: f64) -> Result<()> {
        let mut state = self.engine.state();
        self.books.make_due_decisions(scenario, &mut state, &mut self.notes);
        self.engine.load(&state)
    }

    fn decide(&mut self, scenario: &mut Scenario, now: f64, decision: Decision) -> Result<f64> {
        let time = decision.time.filter(|&time| time > now || time.is_nan()).unwrap_or(now);
        let decision = Decision { time: Some(time), ..decision };
        scenario.check_body_decision(&decision, "decision")?;
        if time == now {
            let state = self.books.apply(scenario, &decision, self.engine.state())?;
            self.engine.load(&state)?;
            self.books.decided += 1;
        }
        let place = scenario.decision.partition_point(|other| other.time <= decision.time);
        scenario.decision.insert(place, decision);
        Ok(time)
    }

    fn count(&self) -> usize {
        self.engine.count()
    }

    fn dim(&self) -> usize {
        3
    }

    fn frame(&self, now: f64) -> Frame {
        let (poses, cage) = (self.poses(), self.cage());
        Frame {
            dim: 3,
            lengths: Some(cage.size.into()),
            periodic: Some([false; 3]),
            time: Some(now),
            positions: poses.iter().map(|pose| pose.position).collect(),
            velocities: Some(poses.iter().map(|pose| pose.velocity).collect()),
            radii: Some(poses.iter().map(|pose| cage.solids[pose.kind as usize].radius()).collect()),
            masses: Some(poses.iter().map(|pose| pose.mass).collect()),
            ids: Some(poses.iter().map(|pose| pose.id).collect()),
            species: Some(Species {
                index: poses.iter().map(|pose| pose.kind).collect(),
                names: self.names().to_vec(),
            }),
            ..Frame::default()
        }
    }

    fn poses(&self) -> Vec<Pose> {
        poses(&self.engine.state())
    }

    fn write_frame(&self, path: &Path, _: f64, streams: &mut Streams) -> Result<()> {
        let format = output::poses::trajectory_format(path)?;
        streams.send(Job::Poses(poses_for_file(&self.engine.state(), &self.books).text(format)))
    }

    fn work(&self) -> WorkDone {
        let Work { pair_tests, probes, sector_crossings } = self.engine.work();
        WorkDone { sector_crossings, cell_crossings: 0, pair_tests, probes }
    }

    fn working(&self) -> Working {
        Working { simd: "portable", search: None, borders: self.engine.borders(), warp: self.engine.profile() }
    }

    fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn copy(&self) -> Box<dyn Resting> {
        Box::new(RestingBodies { books: self.books.clone(), state: self.engine.state() })
    }
}
