//! What to simulate: the keys of a scenario, and their checks.

mod bodies;
pub(crate) mod check;
pub(crate) mod decisions;
pub(crate) mod defaults;
mod file;
mod keys;
mod obstacles;
mod studies;
mod tables;
mod values;

pub use crate::measure::Settings as Measure;
pub use bodies::{Body, BodyShape, BroadPhase};
pub use decisions::{Action, Decision};
pub use keys::{Scenario, VERSION};
pub use obstacles::{Obstacle, Region};
pub use studies::{Adaptive, Load};
pub use tables::{
    Attractor, Cloud, Distribution, Engine, EngineName, Growth, Output, Rollback, Search, Simd, Species, Sync,
    Thermostat, ThermostatKind, WallTemperatures,
};
pub use values::{Boundary, Bytes, Cells, CollisionKind, Parts, PerAxis, Seconds, Start};

pub(crate) use file::{parse_toml, read_text};

/// Declares a table of the file: every key may be left out, an unknown key is an error, and only what was given is
/// written.
macro_rules! table {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$key_meta:meta])* $vis:vis $key:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$key_meta])* #[serde(skip_serializing_if = "crate::scenario::is_default")] $vis $key: $type,)*
        }
    };
}
use table;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Returns an `Error::Input` with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;
