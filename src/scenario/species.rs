//! The kinds of ball in a mixture.

use crate::Result;
use crate::error::refuse;
use crate::formats::MAX_NAME;
use crate::keys::{choices, key, table};

const MAX_SPECIES: usize = 1000;

table! {
    /// One kind of ball in a mixture.
    pub struct Species {
        /// For outputs and measurements. A, B, C... by default.
        pub name: Option<String>,
        /// The number of these balls.
        #[serde(deserialize_with = "super::values::whole")]
        pub count: Option<u64>,
        /// Their weight, by number, among the species that give no count.
        pub share: Option<f64> = 1.0 => key().not_negative(),
        /// The radius, or the mean radius.
        pub radius: Option<f64> => key().not_negative(),
        /// The standard deviation of the radius, over its mean.
        pub polydispersity: Option<f64> => key().within(0.0, 2.0),
        /// The shape of the spread of radii.
        pub distribution: Option<Distribution> = Distribution::Normal,
        /// The mass of each ball. `inf` fixes them where the start puts them.
        #[serde(with = "super::values::maybe_infinite")]
        pub mass: Option<f64> => key().positive(),
        /// Mass per volume, in place of `mass`.
        pub mass_density: Option<f64> => key().positive(),
        /// The kT at which this species starts, if not that of the rest.
        pub temperature: Option<f64> => key().not_negative(),
    }
}

choices! {
    /// The shape of a spread of radii.
    #[derive(Default)]
    pub enum Distribution {
        /// Gaussian, cut off at three standard deviations.
        #[default]
        Normal,
        /// Gaussian in the logarithm, cut off at three standard deviations.
        Lognormal,
        /// Even between two radii.
        Uniform,
    }
}

pub(super) fn check_all(all: &[Species], from_file: bool) -> Result<()> {
    if all.len() > MAX_SPECIES {
        refuse!("there are over {MAX_SPECIES} «species»: give a polydispersity or a state file instead");
    }
    for (index, species) in all.iter().enumerate() {
        species.check(&format!("species.{index}"), from_file)?;
        let name = species.name_at(index);
        if all.iter().enumerate().take(index).any(|(index, other)| other.name_at(index) == name) {
            refuse!("two species are named `{name}`: rename «species.{index}»");
        }
    }
    Ok(())
}

impl Species {
    pub(crate) fn name_at(&self, index: usize) -> String {
        let letter = ('A'..='Z').nth(index).map_or_else(|| format!("S{index}"), String::from);
        self.name.clone().unwrap_or(letter)
    }

    fn check(&self, key: &str, from_file: bool) -> Result<()> {
        if self.name.as_ref().is_some_and(|name| name.is_empty() || name.contains(|c: char| c.is_whitespace())) {
            refuse!("«{key}.name» must be one word, since state files hold it in a column");
        }
        if self.name.as_ref().is_some_and(|name| name.len() > MAX_NAME) {
            refuse!("«{key}.name» is longer than the {MAX_NAME} bytes that state files hold: shorten it");
        }
        let widest = match self.distribution() {
            Distribution::Normal => 0.33,
            Distribution::Uniform => 0.57,
            Distribution::Lognormal => f64::INFINITY,
        };
        if let Some(width) = self.polydispersity.filter(|&width| width > widest) {
            refuse!("«{key}.polydispersity» is {width}: give at most {widest}, or some radii would be negative");
        }
        if self.distribution.is_some() && self.polydispersity.is_none() {
            refuse!("«{key}.distribution» needs a width: give «{key}.polydispersity», such as 0.1");
        }
        if self.count.is_some() && self.share.is_some() {
            refuse!("«{key}» has both a count and a share: give one of them");
        }
        if self.mass.is_some() && self.mass_density.is_some() {
            refuse!("«{key}» has both a mass and a mass_density: give one of them");
        }
        if from_file && (self.count.is_some() || self.share.is_some()) {
            refuse!("the state file says which balls are of «{key}»: leave out its count and share");
        }
        Ok(())
    }
}
