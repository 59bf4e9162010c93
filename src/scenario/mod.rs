//! What to simulate: the settings, their validation, and the first state.

mod bodies;
mod check;
mod decisions;
mod defaults;
mod dissipation;
mod file;
mod fit;
mod growth;
mod input;
mod keys;
mod laws;
mod memory;
mod mixture;
mod newcomers;
mod obstacles;
mod operations;
mod operator;
mod prepare;
mod ranks;
mod start;
mod studies;
mod tables;
mod thermostat;
mod values;
mod velocities;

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
pub(crate) use operations::Operations;
#[cfg(test)]
pub(crate) use prepare::prepare;
pub(crate) use prepare::{Prepared, Progress};
pub(crate) use ranks::prepare_across;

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
use refuse;

/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 13;

/// Changes every ball, on all cores if there are many.
fn each(balls: &mut [crate::physics::Ball], change: impl Fn(&mut crate::physics::Ball) + std::marker::Sync + Send) {
    use rayon::prelude::*;
    balls.par_iter_mut().with_min_len(GRAIN).for_each(change);
}

/// Four significant digits, for a message.
fn rounded(value: f64) -> String {
    let value: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}
