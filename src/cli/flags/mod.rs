//! The flags that commands share. Each group fills in its part of a scenario, which is then laid over the input's.

mod output;
mod watch;

pub use output::{OutputFlags, PrintFlags};
pub use watch::{ServeFlags, WatchFlags};

use super::print::shell_word;
use super::values;
use crate::formats::Format;
use crate::measure::{Quantity, Settings};
use crate::run::is_checkpoint;
use crate::scenario::{
    Boundary, Bytes, Cells, CollisionKind, Engine, EngineName, Obstacle, Output, Parts, PerAxis, Rollback, Scenario,
    Search, Simd, Start, Sync, Thermostat, ThermostatKind, WallTemperatures,
};
use crate::{Error, Result};
use clap::Args;
use std::path::PathBuf;

/// What to simulate.
#[derive(Args)]
pub struct ScenarioFlags {
    /// A scenario (.toml), a run's summary (.json), or a state file. Options override it
    pub input: Option<PathBuf>,
    /// The end time [default: 10]
    #[arg(long, value_name = "T")]
    time: Option<f64>,
    /// The seed of all random numbers [default: 1]
    #[arg(long, value_name = "S", value_parser = values::count)]
    seed: Option<u64>,
    /// Set any key of a scenario file, such as thermostat.rate=0.1. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::assignment)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    balls: BallFlags,
    #[command(flatten)]
    file: FileFlags,
    #[command(flatten)]
    laws: LawFlags,
    #[command(flatten)]
    measure: MeasureFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Balls and box")]
struct BallFlags {
    /// Exactly this many balls [default: 10000]
    #[arg(long, value_name = "N", value_parser = values::count)]
    balls: Option<u64>,
    /// 2 for disks, 3 for spheres [default: 3]
    #[arg(long, value_name = "2|3")]
    dim: Option<usize>,
    /// The radius of a ball [default: 0.5]
    #[arg(long, value_name = "R")]
    radius: Option<f64>,
    /// The mass of a ball [default: 1]
    #[arg(long, value_name = "M")]
    mass: Option<f64>,
    /// The packing fraction [default: 0.3]
    #[arg(long, value_name = "PHI")]
    density: Option<f64>,
    /// The sides of the box, which runs from 0 to L
    #[arg(long = "box", value_name = "L[,L,L]")]
    lengths: Option<PerAxis<f64>>,
    /// The box's shape, when --density sets its size
    #[arg(long, value_name = "A:B[:C]")]
    aspect: Option<PerAxis<f64>>,
    /// periodic or wall: one for all axes, or one for each [default: periodic]
    #[arg(long, value_name = "KIND[,..]")]
    boundary: Option<PerAxis<Boundary>>,
    /// How the balls are placed [default: by density]
    #[arg(long, value_name = "HOW", ignore_case = true)]
    start: Option<Start>,
    /// Draw Maxwell velocities with no total momentum and exactly this kT [default: 1]
    #[arg(long, value_name = "KT")]
    temperature: Option<f64>,
    /// Give every ball this speed, in a random direction
    #[arg(long, value_name = "V")]
    speed: Option<f64>,
    /// An OBJ, STL, VTK or .tri mesh that the balls bounce off, fitted to the box unless it lies in --box. May be repeated
    #[arg(long, value_name = "MESH")]
    obstacle: Vec<PathBuf>,
    /// The same, with the balls inside the mesh, which must be closed
    #[arg(long, value_name = "MESH")]
    inside: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Starting from a state file")]
struct FileFlags {
    /// The input's format [default: told from its content]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Which frame, from 0, or from the end if negative [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<i64>,
    /// The columns of a table, in place of any header, such as x,y,z,radius. _ leaves one out
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = clap::ArgAction::Set)]
    columns: Vec<String>,
    /// Move the balls apart until none overlap, by short moves if there is room
    #[arg(long)]
    regrow: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Collisions, gravity and heat")]
struct LawFlags {
    /// What a collision does [default: elastic]
    #[arg(long, value_name = "RULE", ignore_case = true)]
    collision: Option<CollisionKind>,
    /// The share of two balls' normal speed that a collision returns [default: 1]
    #[arg(long, value_name = "E")]
    restitution: Option<f64>,
    /// The same for a ball and a wall [default: that of --restitution]
    #[arg(long, value_name = "E")]
    wall_restitution: Option<f64>,
    /// The acceleration down the last axis
    #[arg(long, value_name = "G")]
    gravity: Option<f64>,
    /// Hold the temperature
    #[arg(long, value_name = "KIND", ignore_case = true)]
    thermostat: Option<ThermostatKind>,
    /// The kT that the thermostat holds [default: that of the start]
    #[arg(long, value_name = "KT")]
    thermostat_temperature: Option<f64>,
    /// Andersen's thermostat: fresh velocities per ball and unit of time
    #[arg(long, value_name = "RATE")]
    thermostat_rate: Option<f64>,
    /// The rescaling thermostat: the time between two rescalings
    #[arg(long, value_name = "T")]
    thermostat_every: Option<f64>,
    /// Walls return balls with fresh velocities of this kT
    #[arg(long, value_name = "KT")]
    wall_temperature: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Measurements")]
struct MeasureFlags {
    /// Measurements start at this time [default: where the run finds its transient to end]
    #[arg(long, value_name = "T")]
    warmup: Option<f64>,
    /// Besides pressure and rates: all, or some of tensor, species, speeds, rdf, sk, order, msd, vacf, profile
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    measure: Vec<Quantity>,
    /// The time between two samples [default: from the mean free time]
    #[arg(long, value_name = "T")]
    sample_every: Option<f64>,
    /// The time between two rows of --log [default: from the mean free time]
    #[arg(long, value_name = "T")]
    log_every: Option<f64>,
}

/// How to run.
#[derive(Args)]
#[command(next_help_heading = "Engine (only `stepped` changes the trajectory)")]
pub struct EngineFlags {
    /// What advances the balls [default: warp]
    #[arg(long, ignore_case = true)]
    engine: Option<EngineName>,
    /// Worker threads [default: one for each 4,000 balls, up to the allowed cores; fewer while that is faster]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Logical processes [default: from the problem]
    #[arg(long, value_name = "N|AxBxC")]
    sectors: Option<Parts>,
    /// How far a sector may run ahead, in simulation time [default: tuned while running]
    #[arg(long, value_name = "T")]
    window: Option<f64>,
    /// The budget for rollback history over the whole run, such as 64MB
    #[arg(long, value_name = "SIZE")]
    history_memory: Option<Bytes>,
    /// Bind each worker to a core
    #[arg(long)]
    pin: bool,
    /// Whether load is balanced while running [default: on]
    #[arg(long, value_name = "on|off", value_parser = values::switch)]
    balance: Option<bool>,
    /// What a straggler undoes [default: ball]
    #[arg(long, value_name = "UNIT", ignore_case = true)]
    rollback: Option<Rollback>,
    /// Whether sectors speculate [default: optimistic]
    #[arg(long, value_name = "MODE", ignore_case = true)]
    sync: Option<Sync>,
    /// How balls find their neighbours [default: chosen while running]
    #[arg(long, value_name = "METHOD", ignore_case = true)]
    search: Option<Search>,
    /// The instruction set [default: the widest that the processor has]
    #[arg(long, value_name = "SET", ignore_case = true)]
    simd: Option<Simd>,
    /// A serial study of the collision search: a fixed grid of N or AxBxC cells, none, adaptive or shells [default: auto]
    #[arg(long, value_name = "CELLS")]
    cells: Option<Cells>,
    /// The collision search of rigid bodies [default: grid]
    #[arg(long, value_name = "METHOD", ignore_case = true)]
    broad_phase: Option<crate::scenario::BroadPhase>,
    /// The time step of --engine stepped, whose trajectory is inexact
    #[arg(long, value_name = "T")]
    dt: Option<f64>,
}

impl ScenarioFlags {
    /// The input's scenario under these flags and `output`, and then under each `--set`.
    pub fn scenario(self, output: Output) -> Result<Scenario> {
        let ScenarioFlags { input, time, seed, set, balls, file, laws, measure, engine } = self;
        if let Some(name) = input.as_deref().filter(|path| is_checkpoint(path)).map(shell_word) {
            return Err(Error::Input(format!(
                "{name} is a checkpoint: go on with `warpball resume {name}`, whose --output gives a state file"
            )));
        }
        let FileFlags { format, frame, columns, regrow } = file;
        let flags = Scenario {
            time,
            seed,
            format,
            frame,
            columns,
            regrow,
            engine: engine.table(),
            output,
            ..Scenario::default()
        };
        let mut scenario = input.map_or(Ok(Scenario::default()), Scenario::from_input)?;
        scenario.overlay(&balls.over(laws.over(measure.over(flags))))?;
        set.iter().try_for_each(|(key, value)| scenario.set(key, value))?;
        scenario.output.dashes_to_stdout();
        Ok(scenario)
    }
}

impl BallFlags {
    fn over(self, rest: Scenario) -> Scenario {
        let BallFlags {
            balls, dim, radius, mass, density, lengths, aspect, boundary, start, temperature, speed, ..
        } = self;
        let containers = self.inside.into_iter().map(|file| Obstacle { inside: true, ..Obstacle::from_file(file) });
        let obstacle = self.obstacle.into_iter().map(Obstacle::from_file).chain(containers).collect();
        let rest = Scenario { obstacle, ..rest };
        Scenario { balls, dim, radius, mass, density, lengths, aspect, boundary, start, temperature, speed, ..rest }
    }
}

impl LawFlags {
    fn over(self, rest: Scenario) -> Scenario {
        let LawFlags { collision, restitution, wall_restitution, gravity, .. } = self;
        let thermostat = Thermostat {
            kind: self.thermostat,
            temperature: self.thermostat_temperature,
            rate: self.thermostat_rate,
            every: self.thermostat_every,
        };
        let thermostat = Some(thermostat).filter(|table| *table != Thermostat::default());
        let wall_temperature = WallTemperatures { all: self.wall_temperature, ..WallTemperatures::default() };
        Scenario { collision, restitution, wall_restitution, gravity, thermostat, wall_temperature, ..rest }
    }
}

impl MeasureFlags {
    fn over(self, rest: Scenario) -> Scenario {
        let MeasureFlags { warmup, measure: quantities, sample_every: every, log_every } = self;
        Scenario { warmup, measure: Settings { quantities, every, log_every, ..Settings::default() }, ..rest }
    }
}

impl EngineFlags {
    pub fn table(self) -> Engine {
        Engine {
            kind: self.engine,
            threads: self.threads,
            sectors: self.sectors,
            window: self.window,
            history_memory: self.history_memory,
            pin: self.pin,
            balance: self.balance,
            rollback: self.rollback,
            sync: self.sync,
            search: self.search,
            simd: self.simd,
            cells: self.cells,
            broad_phase: self.broad_phase,
            dt: self.dt,
            ..Engine::default()
        }
    }
}
