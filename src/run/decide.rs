//! The timed operations of a run, and the decisions that an operator adds to its script while it runs.

use super::Run;
use crate::Result;
use crate::state::{Balls, State};

impl Run {
    /// Does what the scenario has for `time`, which is the present stop.
    pub(super) fn operate(&mut self, time: f64) -> Result<()> {
        let Run { engine, operations, record, notes, .. } = self;
        let mut measured = Ok(());
        engine.edit(|state| {
            operations.apply(time, state);
            if operations.decides_at(time) {
                let energy = |state: &State| state.kinetic_energy() + state.potential_energy();
                let before = energy(state);
                notes.extend(operations.decide(time, state, &record.species, &mut record.next_id));
                // The drift is a check on the engine, so what the operator brings is not part of it.
                record.first_energy += energy(state) - before;
                record.balls = state.count();
                measured =
                    record.measurements.restart(time, operations.plan(&record.scenario, &state.dynamics.domain), state);
            }
        })?;
        measured.and_then(|()| self.observe())
    }
}
