//! What every run knows besides its system: what a checkpoint carries from one job to the next.

use super::output::{Known, Marks};
use super::system::{Committed, Resting};
use crate::files::{Fingerprint, paths};
use crate::scenario::Scenario;
use crate::warp::Chains;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// What an older checkpoint lacks takes its default.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Resolved, with this job's end time, engine and outputs.
    #[serde(with = "crate::scenario::as_table")]
    pub scenario: Scenario,
    pub origin: Origin,
    /// The time reached, as the schedule of stops names it. Every scheduled stop up to it has been attended to.
    pub time: f64,
    pub collisions: u64,
    pub wall_hits: u64,
    pub thermostat_hits: u64,
    pub obstacle_hits: u64,
    pub work: WorkDone,
    pub setup_seconds: f64,
    pub run_seconds: f64,
    pub marks: Marks,
    pub known: Known,
    /// What the first state does to the results.
    pub warnings: Vec<String>,
    /// For the critical path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chains: Option<Chains>,
}

/// What was asked for, by which `--continue` knows its own checkpoint.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The settings that decide the trajectory and the measurements, as they were given.
    #[serde(with = "crate::scenario::as_table")]
    pub settings: Scenario,
    /// The CRC-32 of the input file, if it could be read.
    pub input_checksum: Option<u32>,
    /// The same for each obstacle's mesh.
    #[serde(default)]
    pub mesh_checksums: Vec<Option<u32>>,
}

/// Work that depends on the engine and its layout, over all jobs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkDone {
    pub sector_crossings: u64,
    pub cell_crossings: u64,
    pub pair_tests: u64,
    pub probes: u64,
}

impl WorkDone {
    pub fn plus(self, work: WorkDone) -> WorkDone {
        WorkDone {
            sector_crossings: self.sector_crossings + work.sector_crossings,
            cell_crossings: self.cell_crossings + work.cell_crossings,
            pair_tests: self.pair_tests + work.pair_tests,
            probes: self.probes + work.probes,
        }
    }
}

impl Record {
    pub fn count(&mut self, Committed { time, tally, events, .. }: &Committed) {
        if let Some(chains) = &mut self.chains {
            events
                .iter()
                .for_each(|event| _ = chains.add([event.a].into_iter().chain(event.b).map(|party| party.id), 0));
        }
        self.time = self.time.max(*time);
        self.collisions += tally.collisions;
        self.wall_hits += tally.wall_hits;
        self.thermostat_hits += tally.thermostat_hits;
        self.obstacle_hits += tally.obstacle_hits;
    }

    /// Writes a checkpoint, which names the outputs as they are seen from its own folder. The record is left as it was.
    pub fn save(&mut self, path: &Path, state: &dyn Resting) -> Result<()> {
        let output = self.scenario.output.clone();
        self.scenario.output.paths_mut().for_each(|file| *file = paths::seen_from(path, file));
        let saved = state.save(path, self);
        self.scenario.output = output;
        saved
    }
}

impl Origin {
    pub fn of(given: &Scenario) -> Origin {
        let input_checksum = given.input.as_deref().and_then(checksum);
        // The input is known by its content, since a job may be resubmitted from another folder.
        let input = given.input.as_ref().map(|_| "input".into());
        let (output, engine) = Default::default();
        let mut settings = Scenario {
            version: None,
            input,
            time: None,
            output,
            engine,
            rule: None,
            given_balls: None,
            ..given.clone()
        };
        let mesh_checksums = given.mesh_files().map(checksum).collect();
        settings.obstacle.iter_mut().for_each(|obstacle| obstacle.file.clear());
        settings.body.iter_mut().filter_map(|body| body.mesh.as_mut()).for_each(|file| file.clear());
        Origin { settings, input_checksum, mesh_checksums }
    }

    /// The refusal of another run's checkpoint, or with `force` the note that it is replaced.
    pub fn supersede(path: &Path, difference: &str, force: bool) -> Result<String> {
        let other = format!("the checkpoint {} is of another run: {difference}", path.display());
        if !force {
            return Err(Error::setting(format!(
                "{other}. Name another «output.checkpoint», or add «output.force» to start again"
            )));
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

fn checksum(path: &Path) -> Option<u32> {
    Fingerprint::of(path).map(|Fingerprint(_, checksum)| checksum)
}
