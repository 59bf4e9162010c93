//! The files of a run: which they are, whether they can be written, and writing them.

mod events;
mod frame;
#[cfg(feature = "parquet")]
mod parquet;
pub mod poses;
mod streams;
mod text;
mod whole;

pub use frame::{frame_of, write_frame};
pub use streams::{Job, Marks, Streams};
pub use whole::{Known, Whole};

use crate::files::{Claim, Claims, Existing, is_stream, paths};
use crate::formats::{self, Format, TrajectoryWriter};
use crate::report::PROFILE_TABLES;
use crate::scenario::{EngineName, Output, Scenario};
use crate::state::State;
use crate::{Error, Result};

use std::path::{Path, PathBuf};

const TABLES: &str = "«output.tables»";
const PROFILE: &str = "«output.profile»";

/// A key, and a file that it names.
pub type Target = (&'static str, PathBuf);

/// Each file that the scenario writes.
pub fn files(scenario: &Scenario) -> Vec<Target> {
    let Output { state, trajectory, events, log, tables, checkpoint, report, trace, profile, .. } = &scenario.output;
    let keys = [
        "«output.state»",
        "«output.trajectory»",
        "«output.events»",
        "«output.log»",
        "«output.checkpoint»",
        "«output.report»",
        "«output.trace»",
    ];
    let paths = [state, trajectory, events, log, checkpoint, report, trace];
    let tables = tables
        .iter()
        .flat_map(|folder| scenario.measure.table_names().into_iter().map(|name| (TABLES, table_path(folder, &name))));
    let of_profile = |folder: &PathBuf| PROFILE_TABLES.map(|name| (PROFILE, table_path(folder, name)));
    let tables = tables.chain(profile.iter().flat_map(of_profile));
    keys.into_iter().zip(paths).filter_map(|(key, path)| Some((key, path.clone()?))).chain(tables).collect()
}

pub fn is_among((key, path): &Target, targets: &[Target]) -> bool {
    targets.iter().any(|(its_key, its_path)| its_key == key && paths::same_file(its_path, path))
}

pub fn table_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(name).with_extension("csv")
}

/// Whether an output is written whole at the end of a job.
fn is_whole(key: &str) -> bool {
    matches!(key, "«output.state»" | "«output.report»" | "«output.trace»" | TABLES | PROFILE)
}

/// Claims a run's files, and refuses a run that could not write them. Those in `own` are its own, from an earlier job.
pub fn claim(claims: &mut Claims, scenario: &Scenario, own: &[Target], known: &Known, inputs: &[&Path]) -> Result<()> {
    let output = &scenario.output;
    let claim = |target: Target| {
        let existing = match (output.force, is_among(&target, own), &known.0) {
            (false, false, _) => Existing::Nothing,
            (false, true, Some(known)) if is_whole(target.0) => Existing::Own(known.clone()),
            _ => Existing::Anything,
        };
        Claim { key: target.0, path: target.1, existing, makes_folder: matches!(target.0, TABLES | PROFILE) }
    };
    claims.take(&files(scenario).into_iter().map(claim).collect::<Vec<_>>(), inputs)?;
    check_options(scenario)?;
    if scenario.has_bodies() { poses::check(output) } else { state_formats(output).map(drop) }
}

/// Claims a checkpoint before it is read, or its last writer could still be changing it.
pub fn claim_checkpoint(claims: &mut Claims, path: &Path) -> Result<()> {
    claims.take(&[Claim::new("«output.checkpoint»", path, true)], &[])
}

/// To be called just before a run first writes its checkpoint and its growing files.
pub fn check_untouched(claims: &Claims, scenario: &Scenario) -> Result<()> {
    files(scenario).iter().try_for_each(|(_, path)| claims.check_untouched(path))
}

/// Refuses options that would silently not do what they say.
fn check_options(scenario: &Scenario) -> Result<()> {
    let output = &scenario.output;
    let refuse = |message: &str| Err(Error::output(message));
    if output.checkpoint_every.is_some() && output.checkpoint.is_none() {
        return refuse("«output.checkpoint_every» needs a file to save to: add «output.checkpoint=FILE»");
    }
    let of_warp = output.trace.as_ref().map(|_| "«output.trace»").or(output.profile.as_ref().map(|_| PROFILE));
    if let Some(key) = of_warp.filter(|_| scenario.engine.name() != EngineName::Warp) {
        return refuse(&format!(
            "{key} shows the workers of Time Warp, which this «engine.kind» has not: leave one of them out"
        ));
    }
    if output.what_if && scenario.engine.name() == EngineName::Stepped {
        return refuse("«output.what_if» needs the balls of an exact engine: leave it out, or «engine.kind=stepped»");
    }
    let is_packed =
        |path: &&PathBuf| path.extension().is_some_and(|end| ["gz", "bz2", "zst"].iter().any(|packed| end == *packed));
    events::check_names(output.events.as_deref(), output.log.as_deref())?;
    if let Some(path) = output.events.iter().chain(&output.log).find(is_packed) {
        return Err(Error::output(format!(
            "{} would be plain CSV whatever its name. Name it .csv, or give a pipe such as >(zstd -o FILE)",
            path.display()
        )));
    }
    Ok(())
}

/// Notes on what the formats of the state files cannot hold, or an error if one cannot hold this state at all.
pub fn losses(output: &Output, state: &State, species: &[String]) -> Result<Vec<String>> {
    let mut formats = state_formats(output)?;
    formats.dedup();
    if formats.is_empty() {
        return Ok(Vec::new());
    }
    let frame = frame_of(state.clone(), state.time(), species);
    let notes = formats.into_iter().map(|format| formats::losses(format, &frame));
    Ok(notes.collect::<Result<Vec<_>>>()?.concat())
}

fn state_formats(output: &Output) -> Result<Vec<Format>> {
    let last = output.state.as_deref().map(|path| {
        format_of(path, output.format).and_then(|format| formats::check_single(path, format).map(|()| format))
    });
    last.into_iter().chain(output.trajectory.as_deref().map(trajectory_format)).collect()
}

/// A stream has no extension to go by, and gets CSV.
pub fn format_of(path: &Path, chosen: Option<Format>) -> Result<Format> {
    formats::output_format(path, chosen.or(is_bare_stream(path).then_some(Format::Csv)))
}

/// A stream has no extension to go by, and gets extended XYZ.
pub fn trajectory_format(path: &Path) -> Result<Format> {
    let format = formats::output_format(path, is_bare_stream(path).then_some(Format::Xyz))?;
    TrajectoryWriter::check(path, format).map(|()| format)
}

fn is_bare_stream(path: &Path) -> bool {
    path.extension().is_none() && is_stream(path)
}
