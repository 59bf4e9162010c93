//! How to run, and which ways of running go together.

use super::values::{Bytes, Cells, Parts};
use crate::Result;
use crate::baselines::MAX_CELLS;
use crate::error::refuse;
use crate::keys::{Heading, choices, flag, holding, key, table};
use crate::warp::MAX_THREADS;

table! {
    /// How to run. What is left out is chosen from the problem and the machine.
    pub struct Engine {
        /// What advances the balls.
        pub kind: Option<EngineName> = EngineName::Warp => flag(Heading::Engine, "ENGINE").long("engine").one_of(EngineName::choices),
        /// Worker threads. By default one for each 4,000 balls, up to the allowed cores, and fewer while that is faster.
        pub threads: Option<usize> => flag(Heading::Engine, "N").within(1.0, MAX_THREADS as f64),
        /// Logical processes. By default they follow from the problem.
        pub sectors: Option<Parts> => flag(Heading::Engine, "N|AxBxC"),
        /// How far a sector may run ahead, in simulation time. By default it is tuned while running.
        pub window: Option<f64> => flag(Heading::Engine, "T").positive(),
        /// The budget for rollback history over the whole run, such as 64MB.
        pub history_memory: Option<Bytes> => flag(Heading::Engine, "SIZE"),
        /// Binds each worker to a core.
        pub pin: bool => flag(Heading::Engine, ""),
        /// Whether load is balanced while running.
        #[serde(deserialize_with = "super::values::switch")]
        pub balance: Option<bool> = true => flag(Heading::Engine, "on|off"),
        /// What a straggler undoes.
        pub rollback: Option<Rollback> = Rollback::Ball => flag(Heading::Engine, "UNIT").one_of(Rollback::choices),
        /// Whether sectors speculate.
        pub sync: Option<Sync> = Sync::Optimistic => flag(Heading::Engine, "MODE").one_of(Sync::choices),
        /// A serial study of the collision search: a fixed grid of N or AxBxC cells, none, adaptive or shells.
        pub cells: Option<Cells> = Cells::Auto => flag(Heading::Engine, "CELLS"),
        /// The collision search of rigid bodies.
        pub broad_phase: Option<BroadPhase> = BroadPhase::Grid => flag(Heading::Engine, "METHOD").one_of(BroadPhase::choices),
        /// When adaptive cells split and merge.
        pub adaptive: Adaptive => holding(Adaptive::KEYS),
        /// How balls find their neighbours. By default it is chosen while running.
        pub search: Option<Search> => flag(Heading::Engine, "METHOD").one_of(Search::choices),
        /// The instruction set. By default the widest that the processor has.
        pub simd: Option<Simd> => flag(Heading::Engine, "SET").one_of(Simd::choices),
        /// Replays the run on `threads` virtual cores with these costs, to project its time on a larger machine.
        pub replay: Option<crate::warp::Costs>,
        /// Runs Time Warp on one thread under the worst schedule that this seed can think of, as a test.
        #[serde(with = "super::values::wide_integer")]
        pub hostile: Option<u64>,
        /// The time step of the stepped engine, whose trajectory is inexact.
        pub dt: Option<f64> => flag(Heading::Engine, "T").interval(),
    }
}

table! {
    /// When adaptive cells split and merge.
    pub struct Adaptive {
        /// What the thresholds measure.
        pub by: Option<Load> = Load::Count,
        /// A cell with more than this is halved.
        pub split: Option<f64> => key().within(0.0, f64::MAX),
        /// Two halves that together have less than this are joined. Half of `split` by default.
        pub merge: Option<f64> => key().within(0.0, f64::MAX),
    }
}

choices! {
    /// What advances the balls.
    #[derive(Default)]
    pub enum EngineName {
        /// Exact, in parallel by Time Warp.
        #[default]
        Warp,
        /// Exact, on one thread.
        Serial,
        /// Exact and slow: tries all pairs, as a reference.
        Oracle,
        /// Inexact: fixed time steps, as a baseline.
        Stepped,
    }
}

choices! {
    /// What a straggler undoes.
    pub enum Rollback {
        /// Only the balls that it affects.
        Ball,
        /// The whole sector, as in the textbook.
        Sector,
    }
}

choices! {
    /// Whether sectors speculate.
    pub enum Sync {
        /// Run ahead, and roll back.
        Optimistic,
        /// Execute only what is safe.
        Conservative,
    }
}

choices! {
    /// How balls find their neighbours. Both ways give the same bits.
    pub enum Search {
        /// Each ball keeps a list of its neighbours.
        Lists,
        /// Each ball scans the cells around it.
        Cells,
    }
}

choices! {
    /// An instruction set for predictions. All give the same bits.
    pub enum Simd {
        /// Any processor.
        Portable,
        /// Eight balls at a time.
        Avx2,
        /// Sixteen balls at a time.
        Avx512,
        /// Four balls at a time, on 64-bit ARM.
        Neon,
    }
}

choices! {
    /// How the pairs of bodies that might touch are found. Both give the same trajectory.
    pub enum BroadPhase {
        /// A uniform grid.
        Grid,
        /// Sweep-and-prune, on the serial engine.
        Sweep,
    }
}

choices! {
    /// How full a cell is.
    pub enum Load {
        /// Its balls.
        Count,
        /// Its packing fraction, every ball counted at the mean volume.
        Density,
    }
}

impl Engine {
    /// The engine that runs. The studies of searches are serial.
    pub(crate) fn name(&self) -> EngineName {
        let is_study = self.studies_cells() || self.broad_phase() == BroadPhase::Sweep;
        if is_study && self.kind.is_none() { EngineName::Serial } else { self.kind() }
    }

    pub(crate) fn studies_cells(&self) -> bool {
        self.cells() != Cells::Auto
    }

    /// The first key given that means nothing to a serial engine.
    pub(crate) fn time_warp_key(&self) -> Option<&'static str> {
        let keys = [
            ("engine.sectors", self.sectors.is_some()),
            ("engine.window", self.window.is_some()),
            ("engine.history_memory", self.history_memory.is_some()),
            ("engine.sync", self.sync.is_some()),
            ("engine.rollback", self.rollback.is_some()),
        ];
        keys.into_iter().find_map(|(key, is_given)| is_given.then_some(key))
    }

    pub(super) fn check(&self) -> Result<()> {
        match (self.dt, self.kind() == EngineName::Stepped) {
            (Some(_), false) => {
                refuse!(
                    "«engine.dt» is the step of «engine.kind=stepped», and the exact engines have none: leave it out"
                )
            }
            (None, true) => refuse!("«engine.kind=stepped» needs a step: add «engine.dt», such as 0.001"),
            (Some(_), true) => self.check_one_thread("engine.kind=stepped")?,
            (None, false) => {}
        }
        let name = self.name();
        if self.search.is_some() && (self.studies_cells() || !matches!(name, EngineName::Warp | EngineName::Serial)) {
            refuse!(
                "«engine.search» is for «engine.kind=warp» or serial, with no «engine.cells»: leave one of them out"
            );
        }
        if self.studies_cells() {
            if name != EngineName::Serial {
                refuse!(
                    "«engine.cells» is a study on the serial engine, and «engine.kind» is {name}: leave one of them out"
                );
            }
            self.check_one_thread("engine.cells")?;
        }
        if matches!(self.cells, Some(Cells::Fixed(parts)) if parts.total() > MAX_CELLS) {
            refuse!("«engine.cells» asks for over {MAX_CELLS} cells, which is the limit: ask for fewer");
        }
        if self.adaptive != Adaptive::default() && self.cells() != Cells::Adaptive {
            refuse!("«engine.adaptive» holds the thresholds of «engine.cells=adaptive»: add that, or leave them out");
        }
        if self.adaptive.split.zip(self.adaptive.merge).is_some_and(|(split, merge)| merge > split) {
            refuse!("«engine.adaptive.merge» is above split, so cells would split and merge by turns: lower it");
        }
        Ok(())
    }

    fn check_one_thread(&self, study: &str) -> Result<()> {
        for (key, count) in [("threads", self.threads), ("sectors", self.sectors.map(Parts::total))] {
            if let Some(count @ 2..) = count {
                refuse!(
                    "«{study}» runs on one thread and one sector, and «engine.{key}» is {count}: leave one of them out"
                );
            }
        }
        Ok(())
    }

    /// Refuses what runs in one process only.
    pub(crate) fn check_for_ranks(&self) -> Result<()> {
        let alone = match self.name() {
            _ if self.studies_cells() => "cells",
            _ if self.replay.is_some() => "replay",
            _ if self.hostile.is_some() => "hostile",
            EngineName::Warp => return Ok(()),
            other => &format!("kind={other}"),
        };
        refuse!("«engine.{alone}» runs in one process, and --mpi spreads a run over several: leave one of them out")
    }
}
