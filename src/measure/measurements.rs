//! All the measurements of one run, and the stops that they need.

use super::table::Table;
use super::thermo::Thermo;
use super::{Estimates, Quantity, Settings, Tally};
use crate::Result;
use crate::state::{Scales, State};
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;

/// The first line of the log, with its line feed.
pub const LOG_HEADER: &str = "time,pressure,compressibility,temperature,collision_rate,bond_order,local_bond_order\n";

/// What the measurements must know of a run, beyond their settings and its first state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The time at which means begin.
    pub warmup: f64,
    /// Whether the run changes the velocities at stops.
    pub rescaled: bool,
    /// Whether `Measurements::observe` gives the rows of a log.
    pub log: bool,
}

/// The results at the end of a run.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub estimates: Estimates,
    pub warnings: Vec<String>,
    pub tables: Vec<Table>,
}

/// The run gives every leg's tally to `add`, never lets a leg pass `next_stop`, and calls `observe` on reaching it. Legs
/// may also end anywhere else, and this may be stored and restored there, without changing a bit of the findings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurements {
    warmup: f64,
    warm: bool,
    tensor: bool,
    thermo: Thermo,
}

impl Measurements {
    /// `settings` have passed `Settings::validate`, and `first` is the state at time 0.
    pub fn new(settings: &Settings, plan: Plan, first: &State) -> Result<Measurements> {
        let scales = Scales::of(first);
        let usable = |time: &f64| (1e-290..1e290).contains(time);
        let free_time = [scales.free_time, scales.spacing / scales.speed].into_iter().find(usable).unwrap_or(1.0);
        Ok(Measurements {
            warmup: plan.warmup,
            warm: plan.warmup <= 0.0,
            tensor: settings.wants(Quantity::Tensor),
            thermo: Thermo::new(settings, plan.warmup, free_time, plan.rescaled, first),
        })
    }

    /// What `EngineOptions::virial_tensor` must be.
    pub fn needs_virial_tensor(&self) -> bool {
        self.tensor
    }

    /// The time since the start of the run at which `observe` is due. It may be infinity.
    pub fn next_stop(&self) -> f64 {
        if self.warm { self.thermo.next_stop() } else { self.warmup }
    }

    pub fn add(&mut self, tally: &Tally) {
        if self.warm {
            self.thermo.add(tally);
        }
    }

    /// Does what is due at `next_stop`, and returns the log's next line if one is. A plain elastic run never calls
    /// `state`, which copies every ball.
    pub fn observe(&mut self, state: impl FnOnce() -> State) -> Option<String> {
        let state = LazyCell::new(state);
        if self.warm {
            self.thermo.tick(self.thermo.needs_state().then(|| &*state));
        } else if self.thermo.needs_state() {
            self.thermo.begin(&state);
        }
        self.warm = true;
        None
    }

    /// The results so far, given the state at the present stop. The run can go on afterwards.
    pub fn findings(&self, end: &State) -> Findings {
        let mut findings = Findings::default();
        if end.time() <= self.warmup {
            return findings;
        }
        let thermo = self.thermo.ended(end);
        thermo.estimate(&mut findings.estimates);
        findings.warnings.extend(thermo.warning());
        findings.tables.push(thermo.table());
        findings
    }
}
