//! All that a run knows besides its state: what a checkpoint carries from one sitting to the next.

use super::output::{Known, Marks};
use crate::engine::Work;
use crate::files::Fingerprint;
use crate::measure::{Measurements, Tally};
use crate::scenario::Scenario;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// Old checkpoints must stay readable: a field that is added here needs `#[serde(default)]`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// Resolved, with this sitting's end time, engine and outputs.
    pub scenario: Scenario,
    pub origin: Origin,
    pub species: Vec<String>,
    pub balls: usize,
    /// Above the id of every ball that a decision has removed, so that no id is used twice.
    #[serde(default)]
    pub next_id: u32,
    /// The time reached, as the schedule of stops names it. Every scheduled stop up to it has been attended to.
    pub time: f64,
    /// Kinetic and potential, at time 0, with what decisions have brought or taken since.
    pub first_energy: f64,
    pub collisions: u64,
    pub wall_hits: u64,
    pub thermostat_hits: u64,
    #[serde(default)]
    pub obstacle_hits: u64,
    pub work: WorkDone,
    pub setup_seconds: f64,
    pub run_seconds: f64,
    pub measurements: Measurements,
    /// Whether the measurements make rows for a log, which is settled at the start.
    pub keeps_log: bool,
    pub marks: Marks,
    #[serde(default)]
    pub known: Known,
    /// What the first state does to the results.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// What was asked for, by which `--continue` knows its own checkpoint.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The settings that decide the trajectory and the measurements, as they were given.
    pub settings: Scenario,
    /// The CRC-32 of the input file, if it could be read.
    pub input_checksum: Option<u32>,
    /// The same for each obstacle's mesh.
    #[serde(default)]
    pub mesh_checksums: Vec<Option<u32>>,
}

/// Work that depends on the engine and its layout, over all sittings.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkDone {
    pub sector_crossings: u64,
    pub cell_crossings: u64,
    pub pair_tests: u64,
}

impl WorkDone {
    pub fn plus(self, work: Work) -> WorkDone {
        WorkDone {
            sector_crossings: self.sector_crossings + work.sector_crossings,
            cell_crossings: self.cell_crossings + work.cell_crossings,
            pair_tests: self.pair_tests + work.pair_tests,
        }
    }
}

impl Record {
    pub fn count(&mut self, tally: &Tally) {
        self.measurements.add(tally);
        self.collisions += tally.collisions;
        self.wall_hits += tally.wall_hits;
        self.thermostat_hits += tally.thermostat_hits;
        self.obstacle_hits += tally.obstacle_hits;
    }
}

impl Origin {
    pub fn of(given: &Scenario) -> Origin {
        let input_checksum = given.input.as_deref().and_then(checksum);
        // The input is known by its content, since a job may be resubmitted from another folder.
        let input = given.input.as_ref().map(|_| "input".into());
        let (output, engine) = Default::default();
        let mut settings = Scenario { version: None, input, time: None, output, engine, rule: None, ..given.clone() };
        let mesh_checksums = given.mesh_files().map(checksum).collect();
        settings.obstacle.iter_mut().for_each(|obstacle| obstacle.file.clear());
        settings.body.iter_mut().filter_map(|body| body.mesh.as_mut()).for_each(|file| file.clear());
        Origin { settings, input_checksum, mesh_checksums }
    }

    /// The refusal of another run's checkpoint, or with `force` the note that it is replaced.
    pub fn supersede(path: &std::path::Path, difference: &str, force: bool) -> Result<String> {
        let other = format!("the checkpoint {} is of another run: {difference}", path.display());
        if !force {
            return Err(Error::Input(format!("{other}. Name another --checkpoint, or add --force to start again")));
        }
        Ok(format!("{other}. Starting again"))
    }

    /// Names the first setting in which `self` is not the run that `saved` was.
    pub fn mismatch(&self, saved: &Origin) -> Option<String> {
        if self.input_checksum.zip(saved.input_checksum).is_some_and(|(now, then)| now != then) {
            return Some("the input file has changed".into());
        }
        let differs = |(now, then): (&Option<u32>, &Option<u32>)| now.zip(*then).is_some_and(|(now, then)| now != then);
        if let Some(index) = self.mesh_checksums.iter().zip(&saved.mesh_checksums).position(differs) {
            let owner = if self.settings.has_bodies() { "a body".into() } else { format!("obstacle {index}") };
            return Some(format!("the mesh of {owner} has changed"));
        }
        let [now, then] = [self, saved].map(|origin| toml::Table::try_from(&origin.settings).unwrap_or_default());
        let key = now.keys().chain(then.keys()).find(|&key| now.get(key) != then.get(key))?;
        let [now, then] = [&now, &then].map(|keys| keys.get(key).map_or("not given".into(), toml::Value::to_string));
        Some(format!("`{key}` was {then} and is now {now}"))
    }
}

fn checksum(path: &std::path::Path) -> Option<u32> {
    Fingerprint::of(path).map(|Fingerprint(_, checksum)| checksum)
}
