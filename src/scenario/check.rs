//! Refuses settings that are out of range or at odds, before any ball is made.

use super::file::check_version;
use super::{CollisionKind, Distribution, EngineName, PerAxis, Scenario, Species, Start, ThermostatKind, refuse};
use crate::Result;
use crate::formats::MAX_NAME;
use crate::measure::MAX_STOPS;
use crate::warp::MAX_THREADS;

/// A contact time multiplies the squares of a length and a speed, and a kT over a mass is such a square. Between these
/// limits, which hold atoms and stars in SI units, no product overflows or underflows.
pub(crate) const LEAST: f64 = 1e-40;
pub(crate) const MOST: f64 = 1e40;

const MAX_SPECIES: usize = 1000;
const MAX_CLUSTERS: u32 = 1000;

pub(crate) fn within(key: &str, value: Option<f64>, least: f64, most: f64) -> Result<()> {
    match value {
        Some(value) if !(least..=most).contains(&value) => {
            refuse!("{key} is {value:?}: it must be a number from {least:?} to {most:?}")
        }
        _ => Ok(()),
    }
}

pub(crate) fn positive(key: &str, value: Option<f64>) -> Result<()> {
    match value {
        Some(value) if value <= 0.0 || value.is_nan() => refuse!("{key} is {value:?}: it must be a number above 0"),
        Some(value) if !(LEAST..=MOST).contains(&value) => {
            refuse!("{key} is {value:?}: it must be between {LEAST:e} and {MOST:e}, so change the units")
        }
        _ => Ok(()),
    }
}

pub(crate) fn not_negative(key: &str, value: Option<f64>) -> Result<()> {
    match value {
        Some(value) if value < 0.0 || value.is_nan() => refuse!("{key} is {value:?}: it must be a number, 0 or more"),
        _ => positive(key, value.filter(|&value| value != 0.0)),
    }
}

pub(crate) fn signed(key: &str, value: Option<f64>) -> Result<()> {
    not_negative(key, value.map(f64::abs))
}

pub(crate) fn each_axis(
    key: &str,
    values: Option<&PerAxis<f64>>,
    check: fn(&str, Option<f64>) -> Result<()>,
) -> Result<()> {
    values.iter().flat_map(|values| &values.0).try_for_each(|&value| check(key, Some(value)))
}

impl Scenario {
    /// Checks all that can be checked without the balls.
    pub(crate) fn check_settings(&self) -> Result<()> {
        if let Some(found) = self.with_sizes_found() {
            return found.check_settings();
        }
        check_version(self.version.map(i64::from))?;
        self.check_sizes()?;
        self.check_bodies()?;
        self.check_system()?;
        self.check_species()?;
        self.check_start()?;
        self.check_obstacles()?;
        self.check_rules()?;
        self.decisions().filter(|_| !self.has_bodies()).try_for_each(|(key, decision)| decision.check(&key, false))?;
        self.check_run()
    }

    /// The keys that have a value for each axis, and how many values.
    pub(crate) fn axis_keys(&self) -> [(&'static str, Option<usize>); 7] {
        let count = |values: Option<&PerAxis<f64>>| values.map(|values| values.0.len());
        [
            ("--box", count(self.lengths.as_ref())),
            ("--aspect", count(self.aspect.as_ref())),
            ("--boundary", self.boundary.as_ref().map(|values| values.0.len())),
            ("region.low", count(self.region.as_ref().and_then(|region| region.low.as_ref()))),
            ("region.high", count(self.region.as_ref().and_then(|region| region.high.as_ref()))),
            ("cloud.velocity", count(self.cloud.velocity.as_ref())),
            ("attractor.center", count(self.attractor.as_ref().and_then(|attractor| attractor.center.as_ref()))),
        ]
    }

    /// Checks what depends on the number of dimensions, which an input file may decide.
    pub(crate) fn check_dimensions(&self, dim: usize) -> Result<()> {
        for (key, count) in self.axis_keys() {
            if let Some(count) = count.filter(|&count| count != 1 && count != dim) {
                refuse!(
                    "{key} has {count} values, but the run has {dim} dimensions: give {dim} values, or change --dim"
                );
            }
        }
        self.measure.validate(dim, self.end_time())
    }

    fn check_system(&self) -> Result<()> {
        if let Some(dim) = self.dim.filter(|dim| !(2..=3).contains(dim)) {
            refuse!("--dim is {dim}: it must be 2 for disks or 3 for spheres");
        }
        if let Some((key, _)) = self.axis_keys().into_iter().find(|&(_, count)| count == Some(0)) {
            refuse!("{key} is empty: give one value, or one for each axis");
        }
        not_negative("--radius", self.radius)?;
        positive("--mass", self.mass)?;
        positive("--density", self.density)?;
        if let Some(density) = self.density.filter(|&density| density >= 1.0) {
            refuse!(
                "--density {density} is impossible: it is the packing fraction, the share of the box that the balls \
                 fill. Spheres of diameter 1 at number density n have packing fraction 0.5236 n, and disks 0.7854 n"
            );
        }
        each_axis("--box", self.lengths.as_ref(), positive)?;
        each_axis("--aspect", self.aspect.as_ref(), positive)?;
        if self.aspect.is_some() && (self.lengths.is_some() || self.input_places_balls()) {
            refuse!("--aspect shapes a box that --density sizes, not one from --box or a state file: leave it out");
        }
        Ok(())
    }

    fn check_species(&self) -> Result<()> {
        if self.species.len() > MAX_SPECIES {
            refuse!("there are over {MAX_SPECIES} species: give a polydispersity or a state file instead");
        }
        for (index, species) in self.species.iter().enumerate() {
            species.check(&format!("species.{index}"), self.input.is_some())?;
            let name = species.name_at(index);
            if self.species.iter().enumerate().take(index).any(|(index, other)| other.name_at(index) == name) {
                refuse!("two species are named `{name}`: rename species.{index}");
            }
        }
        Ok(())
    }

    fn check_start(&self) -> Result<()> {
        not_negative("--temperature", self.temperature)?;
        not_negative("--speed", self.speed)?;
        let own = self.species.iter().any(|species| species.temperature.is_some());
        if self.speed.is_some() && (self.temperature.is_some() || own) {
            refuse!("--speed and a temperature both set the velocities: give one of them");
        }
        if self.input.is_none() && (self.regrow || self.frame.is_some() || self.format.is_some()) {
            refuse!("--regrow, --frame and --format are about a state file: name one, or leave them out");
        }
        if self.input_places_balls() && self.start.is_some_and(|start| start != Start::Jammed) {
            refuse!("the state file places the balls: leave out --start, or give --start jammed to grow them");
        }
        if self.start == Some(Start::Jammed) && self.density.is_some() {
            refuse!("--start jammed finds its own packing: leave out --density, or give --start random to grow to it");
        }
        within("growth.rate", self.growth.rate, 1e-9, 1.0)?;
        within("growth.pressure", self.growth.pressure, 10.0, 1e12)?;

        if self.cloud != super::Cloud::default() && !self.start.is_some_and(Start::has_cloud) {
            refuse!("the table [cloud] shapes an uneven start: give --start clusters, blast, corner or drift");
        }
        within("cloud.share", self.cloud.share, 1e-9, 1.0)?;
        within("cloud.volume", self.cloud.volume, 1e-18, 1.0)?;
        not_negative("cloud.temperature", self.cloud.temperature)?;
        each_axis("cloud.velocity", self.cloud.velocity.as_ref(), signed)?;
        match self.cloud.count {
            Some(2..) if self.start != Some(Start::Clusters) => refuse!("cloud.count above 1 needs --start clusters"),
            Some(count) if !(1..=MAX_CLUSTERS).contains(&count) => {
                refuse!("cloud.count is {count}: it must be from 1 to {MAX_CLUSTERS}")
            }
            _ => Ok(()),
        }
    }

    fn check_rules(&self) -> Result<()> {
        within("--restitution", self.restitution, 0.0, 1.0)?;
        within("wall_restitution", self.wall_restitution, 0.0, 1.0)?;
        positive("contact_duration", self.contact_duration)?;
        positive("least_parting", self.least_parting)?;
        positive("least_rebound", self.least_rebound)?;
        signed("--gravity", self.gravity)?;
        let collision = self.collision.unwrap_or_default();
        if collision != CollisionKind::Elastic && self.restitution.is_some_and(|restitution| restitution < 1.0) {
            refuse!("--restitution below 1 needs --collision elastic; for walls alone give wall_restitution");
        }
        positive("wall_temperature.all", self.wall_temperature.all)?;
        for (key, temperature) in self.wall_temperature.by_wall() {
            positive(&format!("wall_temperature.{key}"), temperature)?;
        }
        if let Some(thermostat) = &self.thermostat {
            positive("thermostat.temperature", thermostat.temperature)?;
            positive("thermostat.rate", thermostat.rate)?;
            self.check_interval("thermostat.every", thermostat.every)?;
            match thermostat.chosen_kind() {
                ThermostatKind::Andersen if thermostat.every.is_some() => {
                    refuse!("thermostat.every is for kind \"rescale\": give Andersen's thermostat a `rate`")
                }
                ThermostatKind::Rescale if thermostat.rate.is_some() => {
                    refuse!("thermostat.rate is for kind \"andersen\": give a rescaling thermostat only `every`")
                }
                _ => {}
            }
        }
        if let Some(attractor) = &self.attractor {
            each_axis("attractor.center", attractor.center.as_ref(), not_negative)?;
            signed("attractor.strength", attractor.strength)?;
            self.check_interval("attractor.every", attractor.every)?;
        }
        Ok(())
    }

    fn check_run(&self) -> Result<()> {
        not_negative("--time", self.time)?;
        not_negative("--warmup", self.warmup)?;
        self.check_interval("--every", self.output.every)?;
        positive("--window", self.engine.window)?;
        self.check_interval("--dt", self.engine.dt)?;
        self.engine.check_studies()?;
        if let Some(threads) = self.engine.threads.filter(|threads| !(1..=MAX_THREADS).contains(threads)) {
            refuse!("--threads is {threads}: it must be from 1 to {MAX_THREADS}; leave it out to have it chosen");
        }
        Ok(())
    }

    pub(crate) fn check_interval(&self, key: &str, interval: Option<f64>) -> Result<()> {
        positive(key, interval)?;
        match interval {
            Some(interval) if self.end_time() / interval > MAX_STOPS && self.end_time().is_finite() => {
                refuse!("{key} is {interval:?}, which stops the run over {MAX_STOPS:e} times: raise it")
            }
            _ => Ok(()),
        }
    }
}

impl Scenario {
    /// Refuses what runs in one process only.
    pub(crate) fn check_for_ranks(&self) -> Result<()> {
        if self.has_bodies() {
            refuse!("--mpi does not work with rigid bodies: run them on one machine's threads");
        }
        let engine = &self.engine;
        let alone = match engine.name() {
            _ if engine.studies_cells() => "--cells",
            _ if engine.replay.is_some() => "engine.replay",
            _ if engine.hostile.is_some() => "engine.hostile",
            EngineName::Warp => return Ok(()),
            other => &format!("--engine {other:?}").to_lowercase(),
        };
        refuse!("{alone} runs in one process, and --mpi spreads a run over several: leave one of them out")
    }
}

impl Species {
    fn check(&self, key: &str, from_file: bool) -> Result<()> {
        if self.name.as_ref().is_some_and(|name| name.is_empty() || name.contains(|c: char| c.is_whitespace())) {
            refuse!("{key}.name must be one word, since state files hold it in a column");
        }
        if self.name.as_ref().is_some_and(|name| name.len() > MAX_NAME) {
            refuse!("{key}.name is longer than the {MAX_NAME} bytes that state files hold: shorten it");
        }
        not_negative(&format!("{key}.share"), self.share)?;
        not_negative(&format!("{key}.radius"), self.radius)?;
        positive(&format!("{key}.mass"), self.mass)?;
        positive(&format!("{key}.mass_density"), self.mass_density)?;
        not_negative(&format!("{key}.temperature"), self.temperature)?;
        // Beyond these some radii would be negative.
        let widest = match self.distribution.unwrap_or_default() {
            Distribution::Normal => 0.33,
            Distribution::Uniform => 0.57,
            Distribution::Lognormal => 2.0,
        };
        within(&format!("{key}.polydispersity"), self.polydispersity, 0.0, widest)?;
        if self.distribution.is_some() && self.polydispersity.is_none() {
            refuse!("{key}.distribution needs a width: give {key}.polydispersity, such as 0.1");
        }
        if self.count.is_some() && self.share.is_some() {
            refuse!("{key} has both a count and a share: give one of them");
        }
        if self.mass.is_some() && self.mass_density.is_some() {
            refuse!("{key} has both a mass and a mass_density: give one of them");
        }
        if from_file && (self.count.is_some() || self.share.is_some()) {
            refuse!("the state file says which balls are of {key}: leave out its count and share");
        }
        Ok(())
    }
}
