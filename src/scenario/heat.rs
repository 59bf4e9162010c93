//! Thermal walls and thermostats.

use crate::Result;
use crate::error::refuse;
use crate::keys::{Heading, choices, flag, key, table};

table! {
    /// The kT of each thermal wall, which returns a ball with a fresh thermal velocity.
    pub struct WallTemperatures {
        /// The kT of the fresh velocities with which walls return balls, for every wall that has no key of its own.
        pub all: Option<f64> => flag(Heading::Laws, "KT").long("wall-temperature").positive(),
        /// The wall at x = 0.
        pub x_low: Option<f64> => key().positive(),
        /// The wall at x = L.
        pub x_high: Option<f64> => key().positive(),
        /// The wall at y = 0.
        pub y_low: Option<f64> => key().positive(),
        /// The wall at y = L.
        pub y_high: Option<f64> => key().positive(),
        /// The wall at z = 0.
        pub z_low: Option<f64> => key().positive(),
        /// The wall at z = L.
        pub z_high: Option<f64> => key().positive(),
    }
}

table! {
    /// Holds the temperature.
    pub struct Thermostat {
        /// Holds the temperature. Andersen's by default, or rescaling if `thermostat.every` is given.
        pub kind: Option<ThermostatKind> => flag(Heading::Laws, "KIND").long("thermostat").one_of(ThermostatKind::choices),
        /// The kT that the thermostat holds. That of the start by default.
        pub temperature: Option<f64> => flag(Heading::Laws, "KT").long("thermostat-temperature").positive(),
        /// For Andersen's thermostat: fresh velocities per ball and unit of time.
        pub rate: Option<f64> => flag(Heading::Laws, "RATE").long("thermostat-rate").positive(),
        /// For the rescaling thermostat: the time between two rescalings.
        pub every: Option<f64> => flag(Heading::Laws, "T").long("thermostat-every").interval(),
    }
}

choices! {
    /// How a thermostat works.
    pub enum ThermostatKind {
        /// Each ball is given a fresh Maxwell velocity at random times.
        Andersen,
        /// All velocities are multiplied by one factor at fixed times.
        Rescale,
    }
}

impl WallTemperatures {
    /// Each wall's own key and value, by `Wall::index`.
    pub(crate) fn by_wall(&self) -> [(&'static str, Option<f64>); 6] {
        let values = [self.x_low, self.x_high, self.y_low, self.y_high, self.z_low, self.z_high];
        std::array::from_fn(|wall| (Self::KEYS[1 + wall].name, values[wall]))
    }
}

impl Thermostat {
    pub(crate) fn chosen_kind(&self) -> ThermostatKind {
        self.kind.unwrap_or(if self.every.is_some() { ThermostatKind::Rescale } else { ThermostatKind::Andersen })
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.chosen_kind() {
            ThermostatKind::Andersen if self.every.is_some() => {
                refuse!("«thermostat.every» is for a rescaling thermostat: give Andersen's a «thermostat.rate»")
            }
            ThermostatKind::Rescale if self.rate.is_some() => {
                refuse!("«thermostat.rate» is for Andersen's thermostat: give a rescaling one «thermostat.every»")
            }
            _ => Ok(()),
        }
    }
}
