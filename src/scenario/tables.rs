//! The tables of a scenario file.

use super::{Adaptive, Bytes, Cells, Parts, PerAxis, Seconds, table};
use crate::formats::Format;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

table! {
    /// One kind of ball in a mixture.
    pub struct Species {
        /// For outputs and measurements. A, B, C... by default.
        pub name: Option<String>,
        /// The number of these balls.
        #[serde(deserialize_with = "super::values::whole")]
        pub count: Option<u64>,
        /// Their weight, by number, among the species that give no count. 1 by default.
        pub share: Option<f64>,
        /// The radius, or the mean radius.
        pub radius: Option<f64>,
        /// The standard deviation of the radius, over its mean.
        pub polydispersity: Option<f64>,
        /// The shape of the spread of radii.
        pub distribution: Option<Distribution>,
        /// The mass of each ball.
        pub mass: Option<f64>,
        /// Mass per volume, in place of `mass`.
        pub mass_density: Option<f64>,
        /// The kT at which this species starts, if not that of the rest.
        pub temperature: Option<f64>,
    }
}

/// The shape of a spread of radii.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Distribution {
    /// Gaussian, cut off at three standard deviations.
    #[default]
    Normal,
    /// Gaussian in the logarithm, cut off at three standard deviations.
    Lognormal,
    /// Even between two radii.
    Uniform,
}

table! {
    /// The kT of each thermal wall, which returns a ball with a fresh thermal velocity.
    pub struct WallTemperatures {
        /// Every wall that has no key of its own.
        pub all: Option<f64>,
        /// The wall at x = 0.
        pub x_low: Option<f64>,
        /// The wall at x = L.
        pub x_high: Option<f64>,
        /// The wall at y = 0.
        pub y_low: Option<f64>,
        /// The wall at y = L.
        pub y_high: Option<f64>,
        /// The wall at z = 0.
        pub z_low: Option<f64>,
        /// The wall at z = L.
        pub z_high: Option<f64>,
    }
}

table! {
    /// Holds the temperature.
    pub struct Thermostat {
        /// Andersen's by default, or rescaling if `every` is given.
        pub kind: Option<ThermostatKind>,
        /// The kT to hold. That of the start by default.
        pub temperature: Option<f64>,
        /// Andersen's: fresh velocities per ball and unit of time.
        pub rate: Option<f64>,
        /// Rescaling: the time between two rescalings.
        pub every: Option<f64>,
    }
}

/// How a thermostat works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ThermostatKind {
    /// Each ball is given a fresh Maxwell velocity at random times
    Andersen,
    /// All velocities are multiplied by one factor at fixed times
    Rescale,
}

table! {
    /// Kicks every ball toward a point at fixed times. Flight between kicks stays straight and exact.
    pub struct Attractor {
        /// The point. The middle of the box by default.
        #[serde(alias = "centre")]
        pub center: Option<PerAxis<f64>>,
        /// The mean acceleration: a kick changes a velocity by `strength * every`. 1 by default.
        pub strength: Option<f64>,
        /// The time between two kicks.
        pub every: Option<f64>,
    }
}

table! {
    /// Growth by the method of Lubachevsky and Stillinger.
    pub struct Growth {
        /// The speed at which a mean diameter grows, over the thermal speed `sqrt(kT / m)`.
        pub rate: Option<f64>,
        /// The compressibility factor Z at which balls count as jammed.
        pub pressure: Option<f64>,
    }
}

table! {
    /// The dense part of an uneven start.
    pub struct Cloud {
        /// The share of the balls that are in it. The others are spread over the rest of the box.
        pub share: Option<f64>,
        /// The share of the box's volume that it takes.
        pub volume: Option<f64>,
        /// The number of clusters among which it is divided.
        pub count: Option<u32>,
        /// Its kT, if not that of the rest.
        pub temperature: Option<f64>,
        /// A velocity added to each of its balls.
        pub velocity: Option<PerAxis<f64>>,
    }
}

table! {
    /// The files to write.
    pub struct Output {
        /// The final state: the flag `--output`.
        pub state: Option<PathBuf>,
        /// The format of `state`, which otherwise follows from its extension.
        pub format: Option<Format>,
        /// Frames at exact times.
        pub trajectory: Option<PathBuf>,
        /// The time between two frames.
        pub every: Option<f64>,
        /// Committed physical events, as CSV.
        pub events: Option<PathBuf>,
        /// A time series of pressure, temperature and order, as CSV.
        pub log: Option<PathBuf>,
        /// A folder for the measurements, one CSV file each.
        pub tables: Option<PathBuf>,
        /// Where to keep a checkpoint.
        pub checkpoint: Option<PathBuf>,
        /// The real time between two checkpoints.
        pub checkpoint_every: Option<Seconds>,
        /// The real time after which the run saves itself and stops.
        pub wall_limit: Option<Seconds>,
        /// A page of plots.
        pub report: Option<PathBuf>,
        /// A Perfetto timeline of the workers.
        pub trace: Option<PathBuf>,
        /// Allows existing files to be replaced.
        pub force: bool,
    }
}

impl Output {
    pub(crate) fn checkpoint_interval(&self) -> std::time::Duration {
        std::time::Duration::from_secs_f64(self.checkpoint_every.map_or(600.0, |every| every.0))
    }

    pub(crate) fn dashes_to_stdout(&mut self) {
        self.paths_mut().for_each(|path| *path = crate::files::paths::output(std::mem::take(path)));
    }

    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Output { state, trajectory, events, log, tables, checkpoint, report, trace, .. } = self;
        [state, trajectory, events, log, tables, checkpoint, report, trace].into_iter().flatten()
    }
}

table! {
    /// How to run. What is left out is chosen from the problem and the machine.
    pub struct Engine {
        /// The flag `--engine`.
        pub kind: Option<EngineName>,
        /// Worker threads.
        pub threads: Option<usize>,
        /// Logical processes.
        pub sectors: Option<Parts>,
        /// How far a sector may run ahead of global virtual time.
        pub window: Option<f64>,
        /// The budget for history, over the whole run.
        pub history_memory: Option<Bytes>,
        /// Pins each worker to a core.
        pub pin: bool,
        /// Whether load is balanced while running. True by default.
        #[serde(deserialize_with = "super::values::switch")]
        pub balance: Option<bool>,
        /// What a straggler undoes.
        pub rollback: Option<Rollback>,
        /// Whether sectors speculate.
        pub sync: Option<Sync>,
        /// The collision search.
        pub cells: Option<Cells>,
        /// The same for rigid bodies.
        pub broad_phase: Option<super::BroadPhase>,
        /// When adaptive cells split and merge.
        pub adaptive: Adaptive,
        /// How balls find their neighbours.
        pub search: Option<Search>,
        /// The instruction set.
        pub simd: Option<Simd>,
        /// Replays the run on `threads` virtual cores with these costs, to project its time on a larger machine.
        pub replay: Option<crate::warp::Costs>,
        /// Runs Time Warp on one thread under the worst schedule that this seed can think of, as a test.
        pub hostile: Option<u64>,
        /// The step of the stepped engine.
        pub dt: Option<f64>,
    }
}

/// What advances the balls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EngineName {
    /// Exact, in parallel by Time Warp
    #[default]
    Warp,
    /// Exact, on one thread
    Serial,
    /// Exact and slow: tries all pairs, as a reference
    Oracle,
    /// Inexact: fixed time steps, as a baseline
    Stepped,
}

/// What a straggler undoes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rollback {
    /// Only the balls that it affects
    Ball,
    /// The whole sector, as in the textbook
    Sector,
}

/// Whether sectors speculate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Sync {
    /// Run ahead, and roll back
    Optimistic,
    /// Execute only what is safe
    Conservative,
}

/// How balls find their neighbours. Both ways give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Search {
    /// Each ball keeps a list of its neighbours
    Lists,
    /// Each ball scans the cells around it
    Cells,
}

/// An instruction set for predictions. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Simd {
    /// Any processor
    Portable,
    /// Eight balls at a time
    Avx2,
    /// Sixteen balls at a time
    Avx512,
}
