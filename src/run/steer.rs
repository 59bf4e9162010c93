//! What a caller does to a run while it goes: watching its events, and making decisions.

use super::Run;
use crate::error::refuse;
use crate::scenario::Decision;
use crate::state::Event;
use crate::{Error, Result};

impl Run {
    /// Calls `observer` with every event from now on, in order, on the thread that drives the run.
    ///
    /// It sees only committed events, so every engine gives it the same ones. They are handed over several times a
    /// second, and none is kept afterwards.
    pub fn observe(&mut self, observer: impl FnMut(&Event) + Send + 'static) -> Result<()> {
        if !self.records_events() {
            self.guarded(|run| {
                run.earlier_work = run.earlier_work.plus(run.system.work());
                run.notes.extend(run.system.take_notes());
                run.system = run.system.retire().launch(&run.record.scenario, true)?;
                // The new engine would repeat what the old one has said.
                run.system.take_notes();
                Ok(())
            })?;
        }
        self.observers.push(Box::new(observer));
        Ok(())
    }

    /// Moves the end time, to the present at the earliest.
    pub fn set_end_time(&mut self, time: f64) -> Result<()> {
        let scenario = crate::Scenario { time: Some(time), ..self.scenario().clone() };
        scenario.check_settings()?;
        if time < self.time() {
            refuse!("«time={time}» has passed, since the run is at time {}: give a later one", self.time());
        }
        self.record.scenario = scenario;
        Ok(())
    }

    /// Adds, removes or kicks, and records that in [`Run::scenario`], which then repeats the run.
    ///
    /// A decision whose `time` is still to come waits for it. Any other is made before this returns, at the time that is
    /// returned: for balls, a few parts in 10⁹ after the present. After an [`Error::Input`] nothing has changed, and the
    /// run can go on. A decision that finds no ball or no room leaves a [note](Run::take_notes).
    pub fn decide(&mut self, decision: Decision) -> Result<f64> {
        let (now, waits) = (self.time(), decision.time > Some(self.time()));
        let outcome = self.guarded(|run| match run.system.decide(&mut run.record.scenario, now, decision) {
            Err(refusal @ Error::Input(_)) => Ok(Err(refusal)),
            outcome => outcome.map(Ok),
        });
        let due = outcome??;
        if !waits {
            // From here on an error is no mere refusal.
            self.advance_to(due).map_err(|error| Error::Failed(error.to_string()))?;
        }
        Ok(due)
    }

    /// As `decide`, for now. Says what came of it.
    pub(crate) fn decide_and_tell(&mut self, decision: Decision) -> Result<String> {
        self.notes.extend(self.system.take_notes());
        let (earlier, time) = (self.notes.len(), self.decide(Decision { time: None, ..decision })?);
        self.notes.extend(self.system.take_notes());
        let time = if time == f64::MIN_POSITIVE { 0.0 } else { time };
        Ok(self
            .notes
            .get(earlier)
            .cloned()
            .unwrap_or_else(|| format!("recorded at time {}", crate::digits::figure(time))))
    }
}
