//! From the table `engine` to the options of an engine.

use crate::balls::{self, EngineKind, EngineOptions, Split};
use crate::baselines::{self, Geometry, Thresholds};
use crate::scenario::{Adaptive, Cells, Engine, EngineName, Load, Parts, Rollback, Scenario, Search, Simd, Sync};

impl Scenario {
    pub(crate) fn engine_options(&self) -> EngineOptions {
        let table = &self.engine;
        EngineOptions {
            kind: match table.kind() {
                EngineName::Warp => EngineKind::Warp,
                EngineName::Serial | EngineName::Stepped => EngineKind::Serial,
                EngineName::Oracle => EngineKind::Oracle,
            },
            threads: table.threads,
            sectors: table.sectors.map(Parts::split),
            baseline: table.dt.map(baselines::stepped).or(table.geometry().map(baselines::with_cells)),
            window: table.window,
            history_bytes: table.history_memory.map(|bytes| usize::try_from(bytes.0).unwrap_or(usize::MAX)),
            pin: table.pin,
            replay: table.replay,
            hostile: table.hostile,
            fixed_borders: !table.balance(),
            rollback: match table.rollback() {
                Rollback::Sector => balls::Rollback::Sector,
                Rollback::Ball => balls::Rollback::Ball,
            },
            conservative: table.sync() == Sync::Conservative,
            search: table.search.map(|search| match search {
                Search::Lists => balls::Search::Lists,
                Search::Cells => balls::Search::Cells,
            }),
            simd: table.simd.map(|simd| match simd {
                Simd::Portable => balls::Simd::Portable,
                Simd::Avx2 => balls::Simd::Avx2,
                Simd::Avx512 => balls::Simd::Avx512,
                Simd::Neon => balls::Simd::Neon,
            }),
            trace: self.output.trace.is_some(),
            record_events: self.output.events.is_some(),
            ..EngineOptions::default()
        }
    }
}

impl Parts {
    fn split(self) -> Split {
        match self {
            Parts::Count(count) => Split::Count(count),
            Parts::Grid(grid) => Split::Grid(grid),
        }
    }
}

impl Engine {
    fn geometry(&self) -> Option<Geometry> {
        let Adaptive { split, merge, .. } = self.adaptive;
        Some(match self.cells? {
            Cells::Auto => return None,
            Cells::None => Geometry::Fixed(Split::Count(1)),
            Cells::Fixed(parts) => Geometry::Fixed(parts.split()),
            Cells::Adaptive => {
                Geometry::Adaptive(Thresholds { by_density: self.adaptive.by() == Load::Density, split, merge })
            }
            Cells::Shells => Geometry::Shells,
        })
    }
}
