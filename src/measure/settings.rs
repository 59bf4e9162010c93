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
        /// Everything below that has a meaning in the run.
        All,
        /// The pressure tensor.
        #[serde(alias = "pressure_tensor")]
        Tensor,
        /// The temperature of each species.
        #[serde(alias = "species_temperature")]
        Species,
        /// The distribution of speeds.
        Speeds,
        /// The radial distribution function g(r), with its value at contact.
        #[serde(alias = "contact_value", alias = "contact_compressibility")]
        Rdf,
        /// The static structure factor S(k).
        Sk,
        /// Bond order: psi6 of disks or Q6 of spheres, global and per ball.
        #[serde(alias = "bond_order", alias = "local_bond_order")]
        Order,
        /// The mean squared displacement and the self-diffusion coefficient.
        #[serde(alias = "diffusion", alias = "species_diffusion")]
        Msd,
        /// The velocity autocorrelation function.
        Vacf,
        /// Density, velocity and temperature along an axis.
        Profile,
        /// The shear viscosity.
        Viscosity,
        /// The thermal conductivity.
        Conductivity,
        /// The excess chemical potential, by insertion.
        #[serde(rename = "chemical_potential", alias = "species_chemical_potential")]
        ChemicalPotential,
        /// The heat that flows in through each thermal wall.
        #[serde(rename = "heat_flux")]
        HeatFlux,
        /// The self-intermediate scattering function and its relaxation time.
        #[serde(alias = "relaxation_time", alias = "species_relaxation_time")]
        Scattering,
        /// The share of the balls that are in a crystal.
        #[serde(rename = "crystalline_fraction")]
        CrystallineFraction,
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
    /// Which balls are a ball's neighbours, for bond order and the crystalline fraction.
    pub enum Neighbours {
        /// The 6 nearest of a disk, or the 12 nearest of a sphere.
        Nearest,
        /// Those within `measure.cutoff`.
        Cutoff,
        /// The fewest nearest that subtend all directions.
        Sann,
        /// Those whose Voronoi cells share a face with its own.
        Voronoi,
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
        /// The time between samples of the speeds, g(r), S(k), bond order, profiles and insertions. By default it follows from the mean free time.
        pub every: Option<f64> => flag(Heading::Measure, "T").long("sample-every").interval(),
        /// The number of rows in the tables of speeds, g(r), S(k) and profiles.
        pub bins: Option<usize> => key().within(1.0, 10_000.0),
        /// The largest distance in g(r).
        pub max_distance: Option<f64> => key().positive(),
        /// The largest wavenumber in S(k).
        pub max_wavenumber: Option<f64> => key().positive(),
        /// The most wavevectors in each row of S(k).
        pub wavevectors: Option<usize> => key().within(1.0, f64::INFINITY),
        /// Which balls are neighbours, for bond order and the crystalline fraction. By default the 6 or 12 nearest.
        pub neighbours: Option<Neighbours> => flag(Heading::Measure, "RULE").one_of(Neighbours::choices),
        /// The distance between centres within which balls are neighbours. It implies the rule `cutoff`.
        pub cutoff: Option<f64> => key().positive(),
        /// The places that each sample of the chemical potential tries.
        pub insertions: Option<usize> => key().within(1.0, 1e7),
        /// The wavenumber of the self-intermediate scattering function.
        pub wavenumber: Option<f64> => key().positive(),
        /// The direction of the profiles.
        pub axis: Option<Axis>,
        /// The longest lag of the mean squared displacement, the velocity autocorrelation and the scattering function.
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

    /// Each once, and with `All` spelled out.
    pub(crate) fn wanted(&self) -> impl Iterator<Item = Quantity> {
        Quantity::ALL.iter().copied().filter(|&quantity| quantity != Quantity::All && self.wants(quantity))
    }

    /// The names of the tables that a run with these settings may give.
    pub(crate) fn table_names(&self) -> Vec<String> {
        let wanted = self.wanted().map(|quantity| quantity.to_string());
        ["blocks".to_owned()].into_iter().chain(wanted).collect()
    }

    /// Refuses values that make no sense for a run in `dim` dimensions that ends at `end`.
    pub(crate) fn validate(&self, dim: usize, end: f64) -> Result<()> {
        check_interval("measure.log_every", self.log_every.filter(|_| self.log_spacing != Some(Spacing::Log)), end)?;
        if self.axis == Some(Axis::Z) && dim == 2 {
            refuse!("«measure.axis» is z, but disks have no z: use x or y");
        }
        if let Some(rule) = self.neighbours.filter(|&rule| rule != Neighbours::Cutoff && self.cutoff.is_some()) {
            refuse!("«measure.cutoff» is of no use to «measure.neighbours={rule}»: leave one of them out");
        }
        Ok(())
    }
}
