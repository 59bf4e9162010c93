//! What to measure: a scenario's `measure` table.

use crate::error::refuse;
use crate::keys::{Heading, check_interval, choices, flag, key, table};
use crate::{Error, Result};
use serde::Deserialize;
use std::str::FromStr;

choices! {
    /// A measurement that costs time, and so is made only on request. Pressure, temperature, collision rate and the pressure
    /// on each wall are always measured.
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
}

/// The names of a scenario file, in any letter case.
impl FromStr for Quantity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Quantity> {
        use serde::de::value::{self, StrDeserializer};
        Quantity::deserialize(StrDeserializer::<value::Error>::new(&name.trim().to_lowercase()))
            .map_err(|error| Error::setting(error.to_string().replace("variant", "measurement")))
    }
}

choices! {
    /// How times are spread.
    pub enum Spacing {
        /// At equal intervals.
        Linear,
        /// Four to each doubling.
        #[serde(alias = "logarithmic")]
        Log,
    }
}

choices! {
    /// A direction along the box's edges.
    pub enum Axis {
        /// The first axis.
        X,
        /// The second axis.
        Y,
        /// The third axis.
        Z,
    }
}

table! {
    /// What to measure, and how finely. Whatever is `None` is chosen from the first state, never from the end time.
    pub struct Settings {
        /// The measurements wanted besides the pressure and the rates.
        pub quantities: Vec<Quantity> => flag(Heading::Measure, "LIST").long("measure").list().one_of(Quantity::choices),
        /// The time between samples of the speeds, g(r), S(k), bond order and profiles. By default it follows from the mean free time.
        pub every: Option<f64> => flag(Heading::Measure, "T").long("sample-every").interval(),
        /// The number of rows in the tables of speeds, g(r), S(k) and profiles.
        pub bins: Option<usize> => key().within(1.0, 10_000.0),
        /// The largest distance in g(r).
        pub max_distance: Option<f64> => key().positive(),
        /// The largest wavenumber in S(k).
        pub max_wavenumber: Option<f64> => key().positive(),
        /// The most wavevectors in each row of S(k).
        pub wavevectors: Option<usize> => key().within(1.0, f64::INFINITY),
        /// The direction of the profiles.
        pub axis: Option<Axis>,
        /// The longest lag of the mean squared displacement and the velocity autocorrelation.
        pub max_lag: Option<f64> => key().interval(),
        /// How the lags are spread.
        pub lag_spacing: Option<Spacing>,
        /// The most balls whose displacement and velocity are followed.
        pub tracers: Option<usize> => key().within(1.0, f64::INFINITY),
        /// The time between rows of the log, or with logarithmic spacing between the first rows. By default it follows from the mean free time.
        pub log_every: Option<f64> => flag(Heading::Measure, "T").positive(),
        /// How the rows of the log are spread.
        pub log_spacing: Option<Spacing>,
    }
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
        check_interval("measure.log_every", self.log_every.filter(|_| self.log_spacing != Some(Spacing::Log)), end)?;
        if self.axis == Some(Axis::Z) && dim == 2 {
            refuse!("«measure.axis» is z, but disks have no z: use x or y");
        }
        Ok(())
    }
}
