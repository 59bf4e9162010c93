//! What a viewer needs of a run.

use super::Run;
use crate::engine::Engine;
use crate::scenario::{Decision, Operations};
use crate::{Error, Result};
use std::time::Instant;

impl Run {
    /// Like `step`, but no further than `goal` and no longer than to `deadline`.
    pub(crate) fn step_toward(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool> {
        let (end, own) = (self.end_time(), self.deadline());
        self.guarded(|run| run.leg(goal.min(end), deadline.map_or(own, |deadline| deadline.min(own))))?;
        self.out_of_time = self.wall_limit.is_some_and(|limit| self.has_passed(limit));
        Ok(self.time() < end && !self.out_of_time)
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn ball_count(&self) -> usize {
        self.record.balls
    }

    pub(crate) fn species(&self) -> &[String] {
        &self.record.species
    }

    /// Adds a decision to the script, for a time just ahead, and runs to it. Returns what came of it.
    ///
    /// The present will not do as its time: a deadline may have put it between two times that a script can name, and a
    /// replay would make the decision together with whatever has been done there already.
    pub(crate) fn decide_now(&mut self, mut decision: Decision) -> Result<String> {
        let time = Decision::time_after(self.time());
        decision.time = Some(time);
        let due = decision.due();
        if due > self.end_time() {
            return Err(Error::Input("the run has ended".into()));
        }
        decision.check("decision")?;
        if decision.body.is_some() || decision.shape.is_some() || decision.size.is_some() {
            return Err(Error::Input("`body`, `shape` and `size` are for rigid bodies, and these are balls".into()));
        }
        decision.check_fit("decision", &self.engine.state(), &self.record.species)?;
        self.record.scenario.decision.push(decision);
        self.operations = Operations::of(&self.record.scenario);
        let notes = self.notes.len();
        // From here on an error is no mere refusal.
        self.advance_to(due).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(self.notes.get(notes).cloned().unwrap_or_else(|| format!("recorded at time {}", super::figure(time))))
    }
}
