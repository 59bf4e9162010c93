//! A whole run, of balls or of rigid bodies: its stops, outputs and checkpoints.
//!
//! A run stops for two kinds of reason. *Scheduled* stops (a frame, a sample, an edit, the end) fall at times that the
//! scenario fixes. *Deadline* stops fall wherever the wall clock says, and so nothing that the user gets may depend on
//! them: they only hand over what has been committed, and may save a checkpoint.
//!
//! Across ranks all of them run this same loop, and agree on whatever the wall clock decides. Only the root has files.

pub(crate) mod balls;
#[cfg(feature = "bodies")]
pub(crate) mod bodies;
mod checkpoint;
mod finish;
mod look;
mod open;
mod output;
mod pace;
mod record;
mod steer;
mod summary;
mod system;
#[cfg(test)]
mod tests;
pub(crate) mod verify;

pub use balls::{Projected, StageSummary, WhatIf};
pub(crate) use checkpoint::is_checkpoint;
pub(crate) use open::Opening;
pub(crate) use output::{files, format_of};
pub use summary::{BodySummary, Summary};
pub(crate) use system::System;

use crate::files::Claims;
use crate::formats::Frame;
use crate::ranks::World;
use crate::scenario::Scenario;
use crate::state::{Event, Pose};
use crate::{Error, Result};
use output::{Job, Streams};
use record::{Record, WorkDone};
use std::time::{Duration, Instant};
use system::Resting;

type Observer = Box<dyn FnMut(&Event) + Send>;

/// A simulation in progress, with the outputs that its scenario asks for. It can be moved to another thread.
///
/// ```
/// use warpball::{Run, Scenario};
///
/// let scenario = Scenario::from_toml("balls = 256\ndensity = 0.3\ntime = 2")?;
/// let summary = Run::start(&scenario)?.finish()?;
/// assert!(summary.collisions > 1000);
///
/// // Looking at a run on the way never changes it.
/// let mut run = Run::start(&scenario)?;
/// run.advance_to(0.7)?;
/// assert_eq!(run.frame().positions.len(), 256);
/// assert_eq!(run.finish()?.digest, summary.digest);
/// # Ok::<(), warpball::Error>(())
/// ```
pub struct Run {
    world: World,
    record: Record,
    system: Box<dyn System>,
    streams: Streams,
    observers: Vec<Observer>,
    notes: Vec<String>,
    /// What the run's earlier engines did.
    earlier_work: WorkDone,
    /// Up to when `Record::run_seconds` has been counted.
    timed_to: Instant,
    last_checkpoint: Instant,
    /// How long the latest checkpoint took to write.
    checkpoint_seconds: Option<f64>,
    wall_limit: Option<Instant>,
    /// A run that has failed may have lost output, so it must not go on and be saved as if it were whole.
    failed: bool,
    /// Set when the wall limit has ended a step.
    out_of_time: bool,
    /// Last, so that it outlives the writing of the streams.
    claims: Claims,
}

impl Run {
    /// Runs for a fraction of a second. Returns false once the end time or the scenario's wall limit is reached.
    pub fn step(&mut self) -> Result<bool> {
        self.step_toward(f64::INFINITY, None)
    }

    /// Like `step`, but no further than `goal` and no longer than to `deadline`.
    pub(crate) fn step_toward(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool> {
        let (end, own) = (self.end_time(), self.deadline());
        self.guarded(|run| run.go_to_next_stop(goal.min(end), deadline.map_or(own, |deadline| deadline.min(own))))?;
        self.out_of_time = self.wall_limit.is_some_and(|limit| self.has_passed(limit));
        Ok(self.time() < end && !self.out_of_time)
    }

    /// Runs to exactly `time`, or to the end time if that comes first. A time that has passed does nothing.
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        while self.time() < time && self.time() < self.end_time() {
            let (goal, deadline) = (time.min(self.end_time()), self.deadline());
            self.guarded(|run| run.go_to_next_stop(goal, deadline))?;
        }
        Ok(())
    }

    /// The time reached. Every event before it has happened, and none after.
    pub fn time(&self) -> f64 {
        self.record.time
    }

    /// The time at which the run ends.
    pub fn end_time(&self) -> f64 {
        self.record.scenario.time()
    }

    /// The collisions of two balls, or two bodies, so far.
    pub fn collisions(&self) -> u64 {
        self.record.collisions
    }

    /// The balls as they are now, in id order. A rigid body is given as its bounding sphere.
    pub fn frame(&self) -> Frame {
        self.system.frame(self.time())
    }

    /// The rigid bodies as they are now, in id order. A run of balls has none.
    pub fn poses(&self) -> Vec<Pose> {
        self.system.poses()
    }

    /// What the user should be told, such as that an input was repaired. Each note is given once.
    pub fn take_notes(&mut self) -> Vec<String> {
        self.notes.extend(self.system.take_notes());
        std::mem::take(&mut self.notes)
    }

    /// The scenario with its defaults written out, and with the decisions that were made while running.
    pub fn scenario(&self) -> &Scenario {
        &self.record.scenario
    }

    pub(crate) fn system(&self) -> &dyn System {
        &*self.system
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Run) -> Result<T>) -> Result<T> {
        if self.failed {
            return Err(Error::Failed("this run has failed already: resume its last checkpoint".into()));
        }
        work(self).inspect_err(|_| self.failed = true)
    }

    fn has_passed(&self, moment: Instant) -> bool {
        self.world.any(Instant::now() >= moment)
    }

    fn records_events(&self) -> bool {
        self.scenario().output.events.is_some() || self.record.chains.is_some() || !self.observers.is_empty()
    }

    fn deadline(&self) -> Instant {
        let usual = pace::deadline(self.system.count() / self.world.size(), self.records_events());
        let timers = [self.wall_limit.filter(|_| !self.out_of_time), self.checkpoint_due()];
        // Even a run whose set-up has used all its time gets somewhere, so that resubmitting it comes to an end.
        timers.into_iter().flatten().fold(usual, Instant::min).max(Instant::now() + Duration::from_millis(5))
    }

    fn checkpoint_due(&self) -> Option<Instant> {
        let output = &self.scenario().output;
        output.checkpoint.as_ref().map(|_| self.last_checkpoint + output.checkpoint_interval())
    }

    /// Advances to the next scheduled stop and attends to it, unless `goal` or `deadline` comes first.
    fn go_to_next_stop(&mut self, goal: f64, deadline: Instant) -> Result<()> {
        let frame = pace::frame_after(&self.scenario().output, self.time());
        let edit = self.system.next_edit(self.scenario(), self.time());
        let until = goal.min(frame).min(edit).min(self.system.next_sample());

        let committed = self.system.advance(until, deadline)?;
        self.record.count(&committed);
        for observer in &mut self.observers {
            committed.events.iter().for_each(observer);
        }
        if !committed.events.is_empty() && self.scenario().output.events.is_some() {
            self.streams.send(Job::Events(committed.events, committed.contacts))?;
        }
        self.take_samples()?;
        if self.time() == frame {
            self.write_frame()?;
        }
        if self.time() == edit {
            self.system.edit(&self.record.scenario, edit)?;
            self.take_samples()?;
        }
        if self.time() < self.end_time() && self.checkpoint_due().is_some_and(|due| self.has_passed(due)) {
            self.update_totals();
            self.wait_for_frame()?;
            self.save(&*self.system.copy())?;
        }
        self.streams.check()
    }

    fn take_samples(&mut self) -> Result<()> {
        while self.system.next_sample() <= self.time() {
            if let Some(rows) = self.system.sample() {
                self.streams.send(Job::LogRows(rows))?;
            }
        }
        Ok(())
    }

    fn write_frame(&mut self) -> Result<()> {
        self.wait_for_frame()?;
        let Record { scenario, time, .. } = &self.record;
        scenario.output.trajectory.iter().try_for_each(|path| self.system.write_frame(path, *time, &mut self.streams))
    }

    /// Waits for the last frame to be written and freed, so that the balls are never held three times over.
    fn wait_for_frame(&mut self) -> Result<()> {
        self.streams.send(Job::Wait)
    }

    fn update_totals(&mut self) {
        let now = Instant::now();
        self.record.work = self.earlier_work.plus(self.system.work());
        self.record.run_seconds += (now - std::mem::replace(&mut self.timed_to, now)).as_secs_f64();
    }

    /// Writes the checkpoint, if there is one, after the outputs that it vouches for are on the disk.
    fn save(&mut self, state: &dyn Resting) -> Result<()> {
        let Some(path) = self.scenario().output.checkpoint.clone() else { return Ok(()) };
        self.save_to(&path, state)
    }

    fn save_to(&mut self, path: &std::path::Path, state: &dyn Resting) -> Result<()> {
        self.world.agree(self.streams.sync().map(|marks| self.record.marks = marks))?;
        let began = Instant::now();
        self.record.save(path, state)?;
        self.checkpoint_seconds = Some(began.elapsed().as_secs_f64());
        self.last_checkpoint = Instant::now();
        Ok(())
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run").field("time", &self.time()).field("scenario", self.scenario()).finish_non_exhaustive()
    }
}
