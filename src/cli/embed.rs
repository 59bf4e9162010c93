//! What the Python package takes from the command: its names for keys, and a run that can be interrupted.

use super::flags::{as_flag, of_argument};
use crate::files::{Claim, Claims};
use crate::formats::{self, Format, Frame, ReadOptions};
use crate::run::{Opening, format_of};
use crate::setup::Progress;
use crate::{Error, Result, Run, Scenario};
use std::path::Path;
use toml::Value;

/// The scenario of `input` under some arguments. Each is a key or a flag's name, and the TOML text of its value.
pub fn scenario(input: Option<&Path>, arguments: &[(String, String)]) -> Result<Scenario> {
    let read = |(name, text): &(String, String)| match text.parse::<Value>() {
        Ok(value) => Ok(of_argument(name, value)),
        Err(_) => Err(Error::setting(format!("`{name}` cannot be {text}")).about(name.clone())),
    };
    let given = Scenario::of_keys(arguments.iter().map(read).collect::<Result<_>>()?);
    let given =
        given.map_err(|error| match error.key().map(argument).filter(|name| !error.to_string().contains(name)) {
            Some(name) => error.at(format!("`{name}`")),
            None => error,
        })?;
    let mut scenario = input.map_or(Ok(Scenario::default()), Scenario::from_input)?;
    scenario.overlay(&given).map(|()| scenario)
}

/// The shortest name of a key.
pub fn argument(key: &str) -> String {
    as_flag(key, None).map_or_else(|| key.to_owned(), |flag| flag[2..].replace('-', "_"))
}

/// Where a run's first state comes from.
pub enum Source<'a> {
    Scenario,
    Balls(Box<Frame>),
    Checkpoint(&'a Path),
    /// As with `--continue`.
    Either,
}

pub fn open(scenario: &Scenario, source: Source, input: Option<&Path>, progress: Progress) -> Result<Run> {
    let mut opening = Opening::new(progress);
    opening.source = input.map(Path::to_owned);
    match source {
        Source::Scenario => opening.start(scenario),
        Source::Balls(balls) => opening.start(&scenario.with_balls(*balls)?),
        Source::Checkpoint(path) => opening.resume(path, scenario),
        Source::Either => opening.start_or_resume(scenario),
    }
}

/// Runs toward `goal` for a fraction of a second. Returns false once it, the end time or the wall limit is reached.
pub fn step(run: &mut Run, goal: f64) -> Result<bool> {
    Ok(run.time() < goal && run.step_toward(goal, None)? && run.time() < goal)
}

/// Reads the file that `keys` names as its input, as its other keys say.
pub fn read(keys: &Scenario) -> Result<Frame> {
    let options = ReadOptions { format: keys.format, frame: keys.frame };
    formats::read_named(keys.input.as_deref().unwrap_or(Path::new("")), options, &keys.columns)
}

pub fn read_all(keys: &Scenario) -> Result<impl Iterator<Item = Result<Frame>> + use<>> {
    formats::read_all_named(keys.input.as_deref().unwrap_or(Path::new("")), keys.format, &keys.columns)
}

/// Returns notes on what the format could not hold.
pub fn write(path: &Path, format: Option<Format>, frame: &Frame, force: bool) -> Result<Vec<String>> {
    frame.check()?;
    let (format, claims) = (format_of(path, format)?, Claims::of(&[Claim::new("path", path, force)], &[])?);
    let notes = formats::losses(format, frame)?;
    claims.commit(formats::stage(path, format, frame)?).map(|()| notes)
}
