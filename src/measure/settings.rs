//! What to measure: a scenario's `measure` table.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

const MAX_BINS: usize = 10_000;
/// The most stops that a fixed interval may ask of one run.
pub const MAX_STOPS: f64 = 1e9;

/// A measurement that costs time, and so is made only on request. Pressure, temperature, collision rate and the pressure
/// on each wall are always measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Quantity {
    /// Everything below.
    All,
    /// The pressure tensor.
    Tensor,
    /// The temperature of each species.
    Species,
    /// The distribution of speeds.
    Speeds,
    /// The radial distribution function g(r), with its value at contact.
    Rdf,
    /// The static structure factor S(k).
    Sk,
    /// Bond order: psi6 of disks or Q6 of spheres, global and per ball.
    Order,
    /// The mean squared displacement and the self-diffusion coefficient.
    Msd,
    /// The velocity autocorrelation function.
    Vacf,
    /// Density and temperature along an axis.
    Profile,
}

/// The names of a scenario file, in any letter case.
impl FromStr for Quantity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Quantity> {
        use serde::de::value::{self, StrDeserializer};
        Quantity::deserialize(StrDeserializer::<value::Error>::new(&name.trim().to_lowercase()))
            .map_err(|error| Error::Input(error.to_string().replace("variant", "measurement")))
    }
}

/// How times are spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Spacing {
    /// At equal intervals.
    Linear,
    /// Four to each doubling.
    #[serde(alias = "logarithmic")]
    Log,
}

/// A direction along the box's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Axis {
    /// The first axis.
    X,
    /// The second axis.
    Y,
    /// The third axis.
    Z,
}

/// What to measure, and how finely. Whatever is `None` is chosen from the first state, never from the end time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The measurements wanted beyond those that are always made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quantities: Vec<Quantity>,
    /// The time between samples of the speeds, g(r), S(k), bond order and profiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<f64>,
    /// The number of rows in the tables of speeds, g(r), S(k) and profiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bins: Option<usize>,
    /// The largest distance in g(r).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_distance: Option<f64>,
    /// The largest wavenumber in S(k).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_wavenumber: Option<f64>,
    /// The most wavevectors in each row of S(k).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wavevectors: Option<usize>,
    /// The direction of the profiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axis: Option<Axis>,
    /// The longest lag of the mean squared displacement and the velocity autocorrelation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_lag: Option<f64>,
    /// How the lags are spread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag_spacing: Option<Spacing>,
    /// The most balls whose displacement and velocity are followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracers: Option<usize>,
    /// The time between rows of the log, or with logarithmic spacing between the first rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_every: Option<f64>,
    /// How the rows of the log are spread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_spacing: Option<Spacing>,
}

impl Settings {
    pub(crate) fn wants(&self, quantity: Quantity) -> bool {
        self.quantities.contains(&quantity) || self.quantities.contains(&Quantity::All)
    }

    /// The names of the tables that a run with these settings gives.
    pub(crate) fn table_names(&self) -> Vec<&'static str> {
        use Quantity::{Msd, Order, Profile, Rdf, Sk, Speeds, Vacf};
        let tables = [
            (Speeds, "speeds"),
            (Rdf, "rdf"),
            (Sk, "sk"),
            (Profile, "profile"),
            (Order, "order"),
            (Msd, "msd"),
            (Vacf, "vacf"),
        ];
        let wanted = tables.into_iter().filter(|&(quantity, _)| self.wants(quantity)).map(|(_, name)| name);
        ["blocks"].into_iter().chain(wanted).collect()
    }

    /// Refuses values that make no sense for a run in `dim` dimensions that ends at `end`.
    pub(crate) fn validate(&self, dim: usize, end: f64) -> Result<()> {
        let refuse = |key: &str, why: String| Err(Error::Input(format!("measure.{key} {why}")));
        let linear_log = self.log_spacing != Some(Spacing::Log);
        for (key, value, repeats) in [
            ("every", self.every, true),
            ("max_lag", self.max_lag, true),
            ("log_every", self.log_every, linear_log),
            ("max_distance", self.max_distance, false),
            ("max_wavenumber", self.max_wavenumber, false),
        ] {
            let Some(value) = value else { continue };
            if !(value.is_normal() && value > 0.0) {
                return refuse(key, format!("is {value:?}: it must be a number above 0"));
            }
            if repeats && end / value > MAX_STOPS {
                return refuse(key, format!("is {value:?}, which stops the run over {MAX_STOPS:e} times: raise it"));
            }
        }
        if let Some(bins) = self.bins.filter(|bins| !(1..=MAX_BINS).contains(bins)) {
            return refuse("bins", format!("is {bins}: it must be from 1 to {MAX_BINS}"));
        }
        for (key, count) in [("tracers", self.tracers), ("wavevectors", self.wavevectors)] {
            if count == Some(0) {
                return refuse(key, "is 0: it must be at least 1".into());
            }
        }
        if self.axis == Some(Axis::Z) && dim == 2 {
            return refuse("axis", "is z, but disks have no z: use x or y".into());
        }
        Ok(())
    }
}
