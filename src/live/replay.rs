//! A saved trajectory, as a source. It shows the file's frames and nothing between them.

use super::balls::POINT;
use super::source::{Entity, MOST_BONDS, Place, Scene, Snapshot, Source, usable};
use crate::error::refuse;
use crate::formats::{Frame, Reel};
use crate::physics::Domain;
use crate::physics::vector::square;
use crate::state::Scales;
use crate::{Error, Result, Scenario};
use std::path::Path;
use std::time::Instant;

/// The frames played in a second, unless the user says otherwise.
const FRAME_RATE: f64 = 15.0;

/// Holds two frames at a time, so a file may be of any length.
pub struct Replay {
    reel: Reel,
    /// For a file that gives none.
    radius: f64,
    /// Both have a box and a time, and the times rise.
    shown: Frame,
    next: Option<Frame>,
    /// The number of `shown`, from 0.
    index: usize,
    /// At or after the time of `shown`.
    clock: f64,
    interval: f64,
    version: u64,
    is_damaged: bool,
    /// Why a frame could not be read.
    pub fault: Option<Error>,
}

impl Replay {
    /// `None` unless the file has more than one frame.
    pub fn open(path: &Path, scenario: &Scenario) -> Result<Option<Replay>> {
        let mut reel = Reel::open(path, scenario.format, &scenario.columns)?;
        let Some(first) = reel.read(0)? else { return Ok(None) };
        let (clock, radius) = (first.time.unwrap_or(0.0), scenario.radius());
        let shown = Frame { time: Some(clock), ..boxed(first) };
        let mut replay = Replay {
            reel,
            radius,
            shown,
            next: None,
            index: 0,
            clock,
            interval: 1.0,
            version: 0,
            is_damaged: false,
            fault: None,
        };
        replay.read_next();
        replay.interval = replay.next_step(0.0) - clock;
        Ok(replay.next.is_some().then_some(replay))
    }

    fn read(&mut self, index: usize) -> Option<Frame> {
        let read = self.reel.read(index);
        self.is_damaged = read.is_err();
        read.map_err(|error| self.fault = Some(error)).ok().flatten().map(boxed)
    }

    fn read_next(&mut self) {
        let (now, fallback) = (time_of(&self.shown), time_of(&self.shown) + self.interval);
        let time = |frame: &Frame| frame.time.filter(|&time| time > now).or(Some(fallback.max(now.next_up())));
        self.next = self.read(self.index + 1).map(|frame| Frame { time: time(&frame), ..frame });
    }

    fn show(&mut self, index: usize, frame: Frame) {
        let (domain, before) = (self.domain(), std::mem::replace(&mut self.shown, frame));
        let is_same =
            domain == self.domain() && names(&before) == names(&self.shown) && before.bonds == self.shown.bonds;
        (self.index, self.clock, self.version) = (index, time_of(&self.shown), self.version + u64::from(!is_same));
        self.read_next();
    }

    fn domain(&self) -> Domain {
        Domain::new(self.shown.dim, self.shown.lengths.unwrap_or([1.0; 3]), self.shown.periodic.unwrap_or_default())
    }
}

fn boxed(frame: Frame) -> Frame {
    if frame.lengths.is_some() { frame } else { frame.enclosed().into_owned() }
}

fn names(frame: &Frame) -> &[String] {
    frame.species.as_ref().map_or(&[], |species| &species.names)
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
            self.show(self.index + 1, frame);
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

    fn place(&self) -> Option<Place> {
        let (count, is_counted) = self.reel.count();
        Some(Place { index: self.index, count: count.max(self.index + 1), is_counted, is_damaged: self.is_damaged })
    }

    fn seek(&mut self, index: usize) {
        let index = index.min(self.reel.count().0.saturating_sub(1));
        if let Some(frame) = self.read(index) {
            self.show(index, Frame { time: frame.time.or(Some(index as f64 * self.interval)), ..frame });
        }
    }

    fn count(&self) -> usize {
        self.shown.count()
    }

    fn scene(&self) -> Scene {
        let (entities, pace) = (self.snapshot().entities, usable([FRAME_RATE * self.interval]));
        let mean = |of: fn(&Entity) -> f64| entities.iter().map(of).sum::<f64>() / entities.len() as f64;
        let (radius, speed) = (mean(|entity| entity.radius), mean(|entity| square(entity.velocity)).sqrt());
        let scales = [usable([radius]), usable([speed]), pace];
        let pairs = self.shown.bonds.iter().flat_map(|bonds| &bonds.pairs).take(MOST_BONDS);
        let bonds = pairs.map(|pair| pair.map(|row| self.shown.id(row as usize))).collect();
        Scene { actions: &[], bonds, ..Scene::of_balls(self.domain(), names(&self.shown).to_vec(), scales) }
    }

    fn scene_version(&self) -> u64 {
        self.version
    }

    fn snapshot(&self) -> Snapshot {
        let (frame, domain) = (&self.shown, self.domain());
        let point = POINT * Scales::spacing(&domain, frame.count());
        let entity = |row: usize| {
            let (mut position, radius) =
                (frame.positions[row], frame.radii.as_ref().map_or(self.radius, |all| all[row]));
            domain.wrap(&mut position, &mut [0; 3]);
            Entity {
                id: frame.id(row),
                species: frame.species.as_ref().map_or(0, |species| species.index[row] as u16),
                radius: if radius > 0.0 { radius } else { point },
                position,
                velocity: frame.velocities.as_ref().map_or([0.0; 3], |all| all[row]),
                twirl: frame.spins.as_ref().map(|all| all[row].map(|rate| rate as f32)),
                ..Entity::default()
            }
        };
        let mut entities: Vec<_> = (0..frame.count()).map(entity).collect();
        entities.sort_unstable_by_key(|entity| entity.id);
        Snapshot { time: time_of(frame), entities, ..Snapshot::default() }
    }

    fn decide(&mut self, _: serde_json::Value) -> Result<String> {
        refuse!("a saved trajectory cannot be changed: add --frame to run from it")
    }
}
