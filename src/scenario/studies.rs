//! The settings of the serial studies: cells, and fixed steps.

use super::{BroadPhase, Cells, Engine, EngineName, Parts, refuse, table};
use crate::Result;
use crate::baselines::MAX_CELLS;
use serde::{Deserialize, Serialize};

table! {
    /// When adaptive cells split and merge.
    pub struct Adaptive {
        /// What the thresholds measure. A count by default.
        pub by: Option<Load>,
        /// A cell with more than this is halved.
        pub split: Option<f64>,
        /// Two halves that together have less than this are joined. Half of `split` by default.
        pub merge: Option<f64>,
    }
}

/// How full a cell is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Load {
    /// Its balls.
    Count,
    /// Its packing fraction, every ball counted at the mean volume.
    Density,
}

impl Parts {
    fn total(self) -> usize {
        match self {
            Parts::Count(count) => count,
            Parts::Grid(grid) => grid.into_iter().fold(1, usize::saturating_mul),
        }
    }
}

impl Engine {
    /// The engine that runs. The studies of searches are serial.
    pub(crate) fn name(&self) -> EngineName {
        let is_study = self.studies_cells() || self.broad_phase == Some(BroadPhase::Sweep);
        self.kind.unwrap_or(if is_study { EngineName::Serial } else { EngineName::Warp })
    }

    pub(crate) fn studies_cells(&self) -> bool {
        self.cells.is_some_and(|cells| cells != Cells::Auto)
    }

    /// The first flag given that means nothing to a serial engine.
    pub(crate) fn time_warp_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--sectors", self.sectors.is_some()),
            ("--window", self.window.is_some()),
            ("--history-memory", self.history_memory.is_some()),
            ("--sync", self.sync.is_some()),
            ("--rollback", self.rollback.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    pub(crate) fn check_studies(&self) -> Result<()> {
        match (self.dt, self.kind == Some(EngineName::Stepped)) {
            (Some(_), false) => {
                refuse!("--dt is the step of --engine stepped, and the exact engines have none: leave it out")
            }
            (None, true) => refuse!("--engine stepped needs a step: add --dt, such as 0.001"),
            (Some(_), true) => self.check_one_thread("--engine stepped")?,
            (None, false) => {}
        }
        if self.search.is_some()
            && (self.studies_cells() || !matches!(self.name(), EngineName::Warp | EngineName::Serial))
        {
            refuse!("--search is for --engine warp or serial, with no --cells: leave one of them out");
        }
        if self.studies_cells() {
            if self.name() != EngineName::Serial {
                let name = format!("{:?}", self.name()).to_lowercase();
                refuse!("--cells is a study on the serial engine, and --engine is {name}: leave one of them out");
            }
            self.check_one_thread("--cells")?;
        }
        if matches!(self.cells, Some(Cells::Fixed(parts)) if parts.total() > MAX_CELLS) {
            refuse!("--cells asks for over {MAX_CELLS} cells, which is the limit: ask for fewer");
        }
        self.check_thresholds()
    }

    fn check_one_thread(&self, study: &str) -> Result<()> {
        for (flag, count) in [("--threads", self.threads), ("--sectors", self.sectors.map(Parts::total))] {
            if let Some(count @ 2..) = count {
                refuse!("{study} runs on one thread and one sector, and {flag} is {count}: leave one of them out");
            }
        }
        Ok(())
    }

    fn check_thresholds(&self) -> Result<()> {
        let Adaptive { split, merge, .. } = self.adaptive;
        if self.adaptive != Adaptive::default() && self.cells != Some(Cells::Adaptive) {
            refuse!("engine.adaptive holds the thresholds of --cells adaptive: add that, or leave them out");
        }
        if let Some(bad) = split.into_iter().chain(merge).find(|value| !(0.0..f64::INFINITY).contains(value)) {
            refuse!("a threshold in engine.adaptive is {bad}: it must be a number, 0 or more");
        }
        if split.zip(merge).is_some_and(|(split, merge)| merge > split) {
            refuse!("engine.adaptive.merge is above split, so cells would split and merge by turns: lower it");
        }
        Ok(())
    }
}
