//! A whole run of rigid bodies: its first state, stops, decisions, outputs and checkpoints.
//!
//! As for balls, only scheduled stops (a sample, a frame, a decision, the end) may show in what the user gets.

mod checkpoint;
mod decide;
mod files;
mod kinds;
mod meter;
mod open;
mod options;
mod place;
mod setup;
mod sight;
mod summary;
#[cfg(test)]
mod tests;
pub mod verify;

pub use checkpoint::is_checkpoint;
pub use sight::Pose;
pub use summary::Summary;

use crate::bodies::{Engine, Work};
use crate::files::{Claims, Staged};
use crate::report::{Page, Workload, add_profile};
use crate::run::{Known, Origin, Whole, next_frame};
use crate::scenario::Scenario;
use crate::{Error, Result};
use files::{Marks, Streams};
use meter::Meter;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

const LEG: Duration = Duration::from_millis(200);

/// All that a run knows besides its state. A field that is added needs `#[serde(default)]`, for old checkpoints.
#[derive(Serialize, Deserialize)]
struct Record {
    /// Resolved, with this sitting's end time, engine and outputs.
    scenario: Scenario,
    origin: Origin,
    /// By kind.
    names: Vec<String>,
    /// Ids are never used again.
    next_id: u32,
    /// How many of the scenario's decisions, which are in order of time, have been made.
    decided: usize,
    /// At time 0, plus what decisions have brought.
    energy: f64,
    collisions: u64,
    wall_hits: u64,
    /// Of earlier sittings, while running.
    work: Work,
    setup_seconds: f64,
    run_seconds: f64,
    meter: Meter,
    marks: Marks,
    #[serde(default)]
    known: Known,
}

/// Rigid bodies in motion, with the outputs that their scenario asks for.
pub struct Run {
    record: Record,
    engine: Engine,
    streams: Streams,
    notes: Vec<String>,
    /// Up to when `Record::run_seconds` has been counted.
    timed_to: Instant,
    last_checkpoint: Instant,
    claims: Claims,
    wall_limit: Option<Instant>,
    /// A run that has failed may have lost output, so it must not go on and be saved as if it were whole.
    failed: bool,
}

impl Run {
    /// Runs for a fraction of a second, no further than `goal` and no longer than to `deadline`. Returns false once the
    /// end time or the wall limit is reached.
    pub fn step_toward(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool> {
        let deadline = self.wall_limit.into_iter().chain(deadline).fold(Instant::now() + LEG, Instant::min);
        self.advance(goal, deadline)?;
        Ok(self.time() < self.end_time() && self.wall_limit.is_none_or(|limit| Instant::now() < limit))
    }

    /// Runs to `time` or the end time, or to a stop soon after the deadline. It always gets somewhere.
    pub fn advance(&mut self, time: f64, deadline: Instant) -> Result<()> {
        let goal = time.min(self.end_time());
        while self.time() < goal {
            self.guarded(|run| run.leg(goal, deadline))?;
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    pub fn time(&self) -> f64 {
        self.engine.time()
    }

    pub fn end_time(&self) -> f64 {
        self.record.scenario.end_time()
    }

    pub fn collisions(&self) -> u64 {
        self.record.collisions
    }

    /// With its defaults written out, and the decisions that were made while running. It gives the same run again.
    pub fn scenario(&self) -> &Scenario {
        &self.record.scenario
    }

    /// What the user should be told. Each note is given once.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Run) -> Result<()>) -> Result<()> {
        if self.failed {
            return Err(Error::Failed("this run has failed already: resume its last checkpoint".into()));
        }
        work(self).inspect_err(|_| self.failed = true)
    }

    /// The time of the first frame after `time`.
    fn frame_after(&self, time: f64) -> f64 {
        let output = &self.scenario().output;
        output.every.filter(|_| output.trajectory.is_some()).map_or(f64::INFINITY, |every| next_frame(every, time))
    }

    /// Advances to the next scheduled stop and attends to it, unless `goal` or `deadline` comes first.
    fn leg(&mut self, goal: f64, deadline: Instant) -> Result<()> {
        let (frame, sample) = (self.frame_after(self.time()), self.record.meter.next_stop());
        let decision = self.record.next_decision();
        let harvest = self.engine.advance(goal.min(frame).min(sample).min(decision), Some(deadline))?;
        self.record.collisions += harvest.collisions;
        self.record.wall_hits += harvest.wall_hits;
        self.record.meter.add(&harvest);
        self.streams.write_events(self.engine.cage(), &harvest.events)?;
        if self.time() == sample {
            self.record.meter.observe(&self.engine.state());
        }
        if self.time() == frame {
            self.write_frame()?;
        }
        if self.time() == decision {
            let mut state = self.engine.state();
            self.record.make_due_decisions(&mut state, &mut self.notes);
            self.engine.load(&state)?;
        }
        if self.last_checkpoint.elapsed() >= self.scenario().output.checkpoint_interval() {
            self.save()?;
        }
        Ok(())
    }

    fn write_frame(&mut self) -> Result<()> {
        let poses = self.poses();
        let frame = files::Frame { time: self.time(), size: self.lengths(), names: &self.record.names, poses: &poses };
        self.streams.write_frame(&frame)
    }

    /// Writes the checkpoint, if there is one, after the outputs that it vouches for are on the disk.
    fn save(&mut self) -> Result<()> {
        let now = Instant::now();
        self.record.run_seconds += (now - std::mem::replace(&mut self.timed_to, now)).as_secs_f64();
        if let Some(path) = self.scenario().output.checkpoint.clone() {
            self.record.marks = self.streams.sync()?;
            checkpoint::write(&path, &mut self.record, &self.engine)?;
        }
        self.last_checkpoint = Instant::now();
        Ok(())
    }

    /// Ends here. The summary comes with the outcome of writing, so that a full disk does not take it too.
    pub fn conclude(mut self) -> Result<(Summary, Result<()>)> {
        self.guarded(|_| Ok(()))?;
        let saved = self.save();
        let summary = Summary::of(&self.record, &self.engine);
        let (output, poses) = (&summary.scenario.output, self.poses());
        let frame = files::Frame { time: self.time(), size: self.lengths(), names: &self.record.names, poses: &poses };
        // A file called the final state must not pass for it while the run can still get there.
        let is_last = summary.finished || output.checkpoint.is_none() || saved.is_err();
        let trace = output.trace.as_deref().zip(summary.warp.as_ref());
        let mut whole = Whole::default();
        whole.add(output.state.as_deref().filter(|_| is_last).map(|path| files::stage_state(path, output, &frame)));
        let report = |path| Staged::text(path, |out| out.write_all(page(&summary).as_bytes()));
        whole.add(output.report.as_deref().map(report));
        whole.add(trace.map(|(path, warp)| Staged::text(path, |out| warp.write_trace(out))));
        if output.checkpoint.is_some() {
            whole.make_known(&mut self.record.known);
        }
        let written = saved.and_then(|()| self.save()).and(self.streams.close()).and(whole.commit(&self.claims));
        Ok((summary, written))
    }
}

fn page(summary: &Summary) -> String {
    let mut page = Page::new("warpball run");
    page.table(&["", ""], summary.rows().into_iter().map(|(label, value)| vec![label.to_owned(), value]));
    if let Some(warp) = &summary.warp {
        add_profile(&mut page, warp, Workload::Bodies);
    }
    page.html()
}
