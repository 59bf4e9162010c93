//! What to simulate: the keys of a scenario, and their checks.

mod attractor;
mod bodies;
mod check;
pub(crate) mod decisions;
mod defaults;
mod engine;
mod file;
mod flow;
mod friction;
mod heat;
mod obstacles;
mod output;
mod pairs;
mod resizing;
mod species;
mod stages;
mod start;
mod top;
pub(crate) mod values;
mod walls;

pub use crate::measure::Settings as Measure;
pub use attractor::Attractor;
pub use bodies::{Body, BodyShape};
pub use decisions::{Action, Decision};
pub use engine::{Adaptive, BroadPhase, Engine, EngineName, Load, Rollback, Search, Simd, Sync};
pub use flow::{Flow, Sink, Source};
pub use heat::{Thermostat, ThermostatKind, WallTemperatures};
pub use obstacles::{Obstacle, Region};
pub use output::Output;
pub use pairs::{Bond, Pair};
pub use species::{Distribution, Species};
pub use stages::Stage;
pub use start::{Cloud, Growth, Start};
pub use top::{CollisionKind, Scenario, VERSION};
pub use values::{Boundary, Bytes, Cells, Parts, PerAxis, Seconds};
pub use walls::{MovingWall, MovingWalls};

pub(crate) use file::{as_table, parse_toml, read_text};
pub(crate) use pairs::MAX_RANGE;
