//! The flags that commands share. They make a scenario, which is then laid over the input's.

mod keys;
#[cfg(feature = "viewer")]
mod watch;

pub use keys::{as_flag, choice, of_argument};
#[cfg(feature = "viewer")]
pub use watch::WatchFlags;

use super::print::shell_word;
use crate::Result;
use crate::error::refuse;
use crate::keys::Heading;
use crate::run::is_checkpoint;
use crate::scenario::{Obstacle, Output, Scenario};
use clap::Args;
use keys::KeyFlags;
use std::path::PathBuf;

pub type EngineFlags = KeyFlags<{ Heading::Engine as u8 }, { Heading::Engine as u8 }>;
pub type OutputFlags = KeyFlags<{ Heading::Output as u8 }, { Heading::Checkpoints as u8 }>;

const BALLS_HEADING: &str = "Balls and box";

/// What to simulate.
#[derive(Args)]
pub struct ScenarioFlags {
    /// A scenario (.toml), a run's summary (.json), or a state file. Options override it
    pub input: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyFlags<{ Heading::General as u8 }, { Heading::Engine as u8 }>,
    /// Set any key of a scenario file, such as thermostat.rate=0.1. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// An OBJ, STL, VTK or .tri mesh that the balls bounce off, fitted to the box unless it lies in --box. May be repeated
    #[arg(long, value_name = "MESH", help_heading = BALLS_HEADING)]
    obstacle: Vec<PathBuf>,
    /// The same, with the balls inside the mesh, which must be closed
    #[arg(long, value_name = "MESH", help_heading = BALLS_HEADING)]
    inside: Vec<PathBuf>,
}

/// How the result is shown.
#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub struct PrintFlags {
    /// Print the result as one JSON object, and nothing else, on stdout
    #[arg(long)]
    pub json: bool,
    /// Show no progress
    #[arg(long, short)]
    pub quiet: bool,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("give KEY=VALUE, such as thermostat.rate=0.1")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl ScenarioFlags {
    /// The input's scenario under these flags and `output`, and then under each `--set`.
    pub fn scenario(self, output: Output) -> Result<Scenario> {
        if let Some(name) = self.input.as_deref().filter(|path| is_checkpoint(path)).map(shell_word) {
            refuse!("{name} is a checkpoint: go on with `warpball resume {name}`, whose --output gives a state file");
        }
        let containers = self.inside.into_iter().map(|file| Obstacle { inside: true, ..Obstacle::from_file(file) });
        let obstacle = self.obstacle.into_iter().map(Obstacle::from_file).chain(containers).collect();
        let mut scenario = self.input.map_or(Ok(Scenario::default()), Scenario::from_input)?;
        scenario.overlay(&Scenario { obstacle, output, ..self.keys.0 })?;
        self.set.iter().try_for_each(|(key, value)| scenario.set(key, value))?;
        scenario.output.dashes_to_stdout();
        Ok(scenario)
    }
}
