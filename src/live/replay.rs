//! A saved trajectory, as a source. It shows the file's frames and nothing between them.

use super::balls::POINT;
use super::source::{Entity, Scene, Snapshot, Source, usable};
use crate::error::refuse;
use crate::formats::{self, Frame};
use crate::physics::Domain;
use crate::physics::vector::square;
use crate::state::Scales;
use crate::{Error, Result, Scenario};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The frames played in a second, unless the user says otherwise.
const FRAME_RATE: f64 = 15.0;

/// Holds two frames at a time, so a file may be of any length.
pub struct Replay {
    path: PathBuf,
    /// How to read it, and the radius if it gives none.
    scenario: Scenario,
    frames: Box<dyn Iterator<Item = Result<Frame>>>,
    /// Both have a box and a time, and the times rise.
    shown: Frame,
    next: Option<Frame>,
    /// At or after the time of `shown`.
    clock: f64,
    interval: f64,
    version: u64,
    /// Why the file ended before its last byte.
    pub fault: Option<Error>,
}

impl Replay {
    /// `None` unless the file has more than one frame.
    pub fn open(path: &Path, scenario: &Scenario) -> Result<Option<Replay>> {
        let mut frames = Box::new(formats::read_all_named(path, scenario.format, &scenario.columns)?);
        let Some(first) = frames.next().transpose()? else { return Ok(None) };
        let clock = first.time.unwrap_or(0.0);
        let shown = Frame { time: Some(clock), ..first.enclosed().into_owned() };
        let (path, scenario) = (path.to_owned(), scenario.clone());
        let mut replay =
            Replay { path, scenario, frames, shown, next: None, clock, interval: 1.0, version: 0, fault: None };
        replay.read_next();
        replay.interval = replay.next_step(0.0) - clock;
        Ok(replay.next.is_some().then_some(replay))
    }

    fn read_next(&mut self) {
        let read = self.frames.next().transpose().map_err(|error| self.fault = Some(error));
        self.next = read.ok().flatten().map(|mut frame| {
            let (now, fallback) = (time_of(&self.shown), time_of(&self.shown) + self.interval);
            frame.time = frame.time.filter(|&time| time > now).or(Some(fallback.max(now.next_up())));
            if frame.lengths.is_some() { frame } else { frame.enclosed().into_owned() }
        });
    }

    fn domain(&self) -> Domain {
        Domain::new(self.shown.dim, self.shown.lengths.unwrap_or([1.0; 3]), self.shown.periodic.unwrap_or_default())
    }

    fn species(&self) -> Vec<String> {
        self.shown.species.as_ref().map_or(Vec::new(), |species| species.names.clone())
    }
}

fn time_of(frame: &Frame) -> f64 {
    frame.time.unwrap_or(0.0)
}

impl Source for Replay {
    fn time(&self) -> f64 {
        self.clock
    }

    fn end_time(&self) -> f64 {
        if self.next.is_some() { f64::INFINITY } else { self.clock }
    }

    fn advance(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool> {
        while let Some(frame) = self.next.take_if(|next| time_of(next) <= goal) {
            let before = (self.domain(), self.species());
            (self.clock, self.shown) = (time_of(&frame), frame);
            self.version += u64::from(before != (self.domain(), self.species()));
            self.read_next();
            if self.next.is_none() || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(self.next.is_some());
            }
        }
        if self.next.is_some() {
            self.clock = self.clock.max(goal);
        }
        Ok(self.next.is_some())
    }

    fn next_step(&self, _: f64) -> f64 {
        self.next.as_ref().map_or(self.clock, time_of)
    }

    fn count(&self) -> usize {
        self.shown.count()
    }

    fn scene(&self) -> Scene {
        let (entities, pace) = (self.snapshot().entities, usable([FRAME_RATE * self.interval]));
        let mean = |of: fn(&Entity) -> f64| entities.iter().map(of).sum::<f64>() / entities.len() as f64;
        let (radius, speed) = (mean(|entity| entity.radius), mean(|entity| square(entity.velocity)).sqrt());
        let scales = [usable([radius]), usable([speed]), pace];
        Scene { actions: &["rewind"], ..Scene::of_balls(self.domain(), self.species(), scales) }
    }

    fn scene_version(&self) -> u64 {
        self.version
    }

    fn snapshot(&self) -> Snapshot {
        let (frame, domain) = (&self.shown, self.domain());
        let point = POINT * Scales::spacing(&domain, frame.count());
        let entity = |row: usize| {
            let (mut position, radius) =
                (frame.positions[row], frame.radii.as_ref().map_or(self.scenario.radius(), |all| all[row]));
            domain.wrap(&mut position, &mut [0; 3]);
            Entity {
                id: frame.id(row),
                species: frame.species.as_ref().map_or(0, |species| species.index[row] as u16),
                radius: if radius > 0.0 { radius } else { point },
                position,
                velocity: frame.velocities.as_ref().map_or([0.0; 3], |all| all[row]),
                ..Entity::default()
            }
        };
        let mut entities: Vec<_> = (0..frame.count()).map(entity).collect();
        entities.sort_unstable_by_key(|entity| entity.id);
        Snapshot { time: time_of(frame), entities }
    }

    fn decide(&mut self, order: serde_json::Value) -> Result<String> {
        if order["action"] != "rewind" {
            refuse!("a saved trajectory cannot be changed: add --frame to run from it");
        }
        let again = Replay::open(&self.path, &self.scenario)?;
        let again = again.ok_or_else(|| Error::setting(format!("{} has lost its frames", self.path.display())))?;
        *self = Replay { version: self.version + 1, ..again };
        Ok("back at the first frame".into())
    }
}
