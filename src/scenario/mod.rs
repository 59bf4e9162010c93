//! What to simulate: the settings, their validation, and the first state.

mod file;
mod keys;
mod operations;
mod prepare;
mod tables;
mod values;

pub use crate::measure::Settings as Measure;
pub use keys::{Scenario, VERSION};
pub use tables::{
    Attractor, Cloud, Distribution, Engine, EngineName, Growth, Output, Rollback, Simd, Species, Sync, Thermostat,
    ThermostatKind, WallTemperatures,
};
pub use values::{Boundary, Bytes, Cells, CollisionKind, Parts, PerAxis, Seconds, Start};

pub(crate) use operations::Operations;
pub(crate) use prepare::{Prepared, Progress, frame_of, prepare};

/// Declares a table of the file: every key may be left out, an unknown key is an error, and only what was given is
/// written.
macro_rules! table {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$key_meta:meta])* $vis:vis $key:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$key_meta])* #[serde(skip_serializing_if = "super::is_default")] $vis $key: $type,)*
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
use refuse;
