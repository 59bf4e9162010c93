//! A whole run: its stops, outputs and checkpoints.
//!
//! A run stops for two kinds of reason. *Scheduled* stops (a frame, a sample, a timed operation, the end) fall at times
//! that the scenario fixes. *Deadline* stops fall wherever the wall clock says, and so nothing that the user gets may
//! depend on them: they only hand over what has been committed, and may save a checkpoint.
//!
//! Across ranks all of them run this same loop, and agree on whatever the wall clock decides. Only the root has files.

mod checkpoint;
mod decide;
mod digits;
mod finish;
mod open;
mod output;
mod pace;
mod record;
mod summary;
#[cfg(test)]
mod tests;
pub(crate) mod verify;
mod watch;

pub(crate) use checkpoint::is_checkpoint;
pub(crate) use digits::{abridged, figure};
pub(crate) use open::Opening;
pub(crate) use output::{EventLog, EventMark, Row, files, format_of};
pub(crate) use output::{Known, TextFile, TextMark, Whole, check_untouched, claim as claim_outputs, claim_checkpoint};
pub(crate) use pace::next_frame;
pub(crate) use record::Origin;
pub use summary::Summary;
pub(crate) use summary::{describe as describe_warp, describe_warmup, peak_memory_bytes};

use crate::engine::Engine;
use crate::files::Claims;
use crate::formats::Frame;
use crate::scenario::{Operations, Scenario};
use crate::state::State;
use crate::world::World;
use crate::{Error, Result, formats};
use output::{Job, Streams};
use record::{Record, WorkDone};
use std::time::{Duration, Instant};

/// A simulation in progress, with the outputs that its scenario asks for.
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
    engine: Engine,
    operations: Operations,
    streams: Streams,
    notes: Vec<String>,
    /// What the engines of earlier sittings did.
    earlier_work: WorkDone,
    /// Up to when `Record::run_seconds` has been counted.
    timed_to: Instant,
    last_checkpoint: Instant,
    /// How long the latest checkpoint took to write.
    checkpoint_seconds: Option<f64>,
    wall_limit: Option<Instant>,
    /// A run that has failed may have lost output, so it must not go on and be saved as if it were whole.
    failed: bool,
    /// Set when the wall limit has ended a leg.
    out_of_time: bool,
    /// Last, so that it outlives the writing of the streams.
    claims: Claims,
}

impl Run {
    /// Runs for a fraction of a second. Returns false once the end time or the scenario's wall limit is reached.
    pub fn step(&mut self) -> Result<bool> {
        self.step_toward(f64::INFINITY, None)
    }

    /// Runs to exactly `time`, or to the end time if that comes first. A time that has passed does nothing.
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        while self.time() < time && self.time() < self.end_time() {
            let (goal, deadline) = (time.min(self.end_time()), self.deadline());
            self.guarded(|run| run.leg(goal, deadline))?;
        }
        Ok(())
    }

    /// The time reached. Every event before it has happened, and none after.
    pub fn time(&self) -> f64 {
        self.record.time
    }

    /// The time at which the run ends.
    pub fn end_time(&self) -> f64 {
        self.record.scenario.end_time()
    }

    /// The collisions of two balls so far.
    pub fn collisions(&self) -> u64 {
        self.record.collisions
    }

    /// The balls as they are now, in id order.
    pub fn frame(&self) -> Frame {
        output::frame_of(self.engine.state(), self.time(), &self.record.species)
    }

    /// What the user should be told, such as that an input was repaired. Each note is given once.
    pub fn take_notes(&mut self) -> Vec<String> {
        self.notes.extend(self.engine.take_notes());
        std::mem::take(&mut self.notes)
    }

    /// The scenario with its defaults written out.
    pub fn scenario(&self) -> &Scenario {
        &self.record.scenario
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Run) -> Result<()>) -> Result<()> {
        if self.failed {
            return Err(Error::Failed("this run has failed already: resume its last checkpoint".into()));
        }
        work(self).inspect_err(|_| self.failed = true)
    }

    fn has_passed(&self, moment: Instant) -> bool {
        self.world.any(Instant::now() >= moment)
    }

    fn deadline(&self) -> Instant {
        let leg = pace::leg_deadline(self.record.balls / self.world.size(), self.scenario().output.events.is_some());
        let timers = [self.wall_limit.filter(|_| !self.out_of_time), self.checkpoint_due()];
        // Even a run whose set-up has used all its time gets somewhere, so that resubmitting it comes to an end.
        timers.into_iter().flatten().fold(leg, Instant::min).max(Instant::now() + Duration::from_millis(5))
    }

    fn checkpoint_due(&self) -> Option<Instant> {
        let output = &self.scenario().output;
        output.checkpoint.as_ref().map(|_| self.last_checkpoint + output.checkpoint_interval())
    }

    /// Advances to the next scheduled stop and attends to it, unless `goal` or `deadline` comes first.
    fn leg(&mut self, goal: f64, deadline: Instant) -> Result<()> {
        let output = &self.scenario().output;
        let every = output.every.filter(|_| output.trajectory.is_some());
        let frame = every.map_or(f64::INFINITY, |every| pace::next_frame(every, self.time()));
        let operation = self.operations.next_time(self.time());
        let sample = self.record.measurements.next_stop();
        let until = goal.min(frame).min(operation).min(sample);

        let leg = self.engine.advance(until, Some(deadline))?;
        self.record.count(&leg.tally);
        // The engine's time is a rounded sum, which must not seem to have reached a stop that is still to come.
        let reached = if leg.finished { until } else { self.engine.time().min(until.next_down()) };
        self.record.time = self.time().max(reached);
        if !leg.events.is_empty() {
            self.streams.send(Job::Events(leg.events))?;
        }
        self.observe()?;
        if self.time() == frame {
            self.write_frame()?;
        }
        if self.time() == operation {
            self.operate(operation)?;
        }
        if self.time() < self.end_time() && self.checkpoint_due().is_some_and(|due| self.has_passed(due)) {
            self.update_totals();
            let state = self.copy_state()?;
            self.save(&state)?;
        }
        self.streams.check()
    }

    /// Takes the samples that are due.
    fn observe(&mut self) -> Result<()> {
        while self.record.measurements.next_stop() <= self.time() {
            if let Some(row) = self.record.measurements.observe(|| self.engine.state()) {
                self.streams.send(Job::LogRows(row))?;
            }
        }
        Ok(())
    }

    fn write_frame(&mut self) -> Result<()> {
        let takes_parts = |path| output::trajectory_format(path).is_ok_and(|format| formats::takes_parts(path, format));
        let in_parts = self.scenario().output.trajectory.as_deref().is_some_and(takes_parts);
        output::write_frame(self.copy_state()?, self.time(), &self.record.species, in_parts, &mut |parts| {
            parts.map(Box::new).map(Job::Frame).try_for_each(|job| self.streams.send(job))
        })
    }

    /// Waits for the last frame to be written and freed, so that the balls are never held three times over.
    fn copy_state(&mut self) -> Result<State> {
        self.streams.send(Job::Wait)?;
        Ok(self.engine.state())
    }

    fn update_totals(&mut self) {
        let now = Instant::now();
        self.record.work = self.earlier_work.plus(self.engine.work());
        self.record.run_seconds += (now - std::mem::replace(&mut self.timed_to, now)).as_secs_f64();
    }

    /// Writes the checkpoint, if there is one, after the outputs that it vouches for are on the disk.
    fn save(&mut self, state: &State) -> Result<()> {
        let Some(path) = self.scenario().output.checkpoint.clone() else { return Ok(()) };
        self.world.agree(self.streams.sync().map(|marks| self.record.marks = marks))?;
        let began = Instant::now();
        checkpoint::write(&path, &mut self.record, state)?;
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
