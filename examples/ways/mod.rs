//! What the examples of models share: their random numbers, and a command line with every way to run one.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::error::Error;
use std::fmt::Debug;
use std::time::Duration;
use warpball::warp::{Finish, Model, Ranks, Settings, Simulation};

const USAGE: &str = "give any of: --serial, --threads N, --hostile SEED, --mpi, --output FILE, --checkpoint FILE";
/// These runs are short. A real one would save every few minutes.
const CHECKPOINT_EVERY: Duration = Duration::from_millis(3);

/// An entity keeps it in its state, so that it rolls back with the rest.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dice(SplitMix64);

impl Dice {
    pub fn new(entity: u32) -> Dice {
        Dice(SplitMix64::seed_from_u64(SplitMix64::seed_from_u64(entity.into()).next_u64()))
    }

    pub fn below(&mut self, count: u32) -> u32 {
        (((self.0.next_u64() >> 32) * u64::from(count)) >> 32) as u32
    }

    /// The wait for something that happens at this rate.
    pub fn wait(&mut self, rate: f64) -> f64 {
        -libm::log(((self.0.next_u64() >> 11) + 1) as f64 / (1_u64 << 53) as f64) / rate
    }
}

/// Runs a model as the command line says, and prints a checksum of its states. Of several ranks only the first gets them.
pub fn run<M: Model + Debug>(model: &M, until: f64) -> Result<Option<Vec<M::State>>, Box<dyn Error>>
where
    M::State: Serialize + DeserializeOwned,
    M::Event: Serialize + DeserializeOwned,
{
    let (mut settings, mut is_serial, mut ranks, mut output, mut checkpoint) =
        (Settings::default(), false, None, None, None);
    let mut words = std::env::args().skip(1);
    while let Some(flag) = words.next() {
        let mut value = || words.next().ok_or(USAGE);
        match flag.as_str() {
            "--serial" => is_serial = true,
            "--threads" => settings.threads = value()?.parse()?,
            "--hostile" => settings.hostile = Some(value()?.parse()?),
            "--mpi" => ranks = Some(Ranks::join()?),
            "--output" => output = Some(value()?),
            "--checkpoint" => checkpoint = Some(value()?),
            _ => return Err(USAGE.into()),
        }
    }
    settings.widest_window = 1.0;
    let mut simulation = if is_serial { Simulation::serial(model) } else { Simulation::new(model, settings) };
    if let Some(path) = output {
        simulation = simulation.output(path);
    }
    if let Some(path) = checkpoint {
        simulation = simulation.checkpoint(path, CHECKPOINT_EVERY, format!("{model:?}"));
    }
    if let Some(ranks) = &ranks {
        simulation = simulation.across(ranks);
    }
    let Finish { states, committed, critical_path, .. } = simulation.critical_path().run(until)?;
    let Some(path) = critical_path else { return Ok(None) };
    println!("checksum {:08x} after {committed} events", crc32fast::hash(&serde_json::to_vec(&states)?));
    println!("critical path {path}");
    Ok(Some(states))
}
