//! Which files can hold rigid bodies.

use crate::files::{Staged, is_stream};
use crate::formats::Format;
use crate::formats::poses::{Poses, header};
use crate::scenario::Output;
use crate::{Error, Result};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// Refuses formats that have no place for an orientation.
pub fn check(output: &Output) -> Result<()> {
    output.state.as_deref().map(|path| state_format(path, output)).transpose()?;
    output.trajectory.as_deref().map(trajectory_format).transpose().map(drop)
}

fn state_format(path: &Path, output: &Output) -> Result<Format> {
    format_of("«output.state»", path, output.format, Format::Csv)
}

pub fn trajectory_format(path: &Path) -> Result<Format> {
    format_of("«output.trajectory»", path, None, Format::Xyz)
}

fn format_of(key: &str, path: &Path, chosen: Option<Format>, for_stream: Format) -> Result<Format> {
    let end = path.extension().map(|end| end.to_string_lossy().to_ascii_lowercase());
    match (chosen, end.as_deref()) {
        (_, Some("gz" | "bz2" | "zst")) => None,
        (Some(format), _) => Some(format),
        (None, None) => is_stream(path).then_some(for_stream),
        (None, Some(_)) => Format::from_extension(path),
    }
    .filter(|format| matches!(format, Format::Csv | Format::Xyz))
    .ok_or_else(|| {
        Error::output(format!("{key} {}: rigid bodies are written only as plain .csv or .xyz", path.display()))
    })
}

/// Whether a trajectory was begun by version 0.1.0, whose columns end at the mass.
pub fn lacks_shapes(path: &Path) -> bool {
    let lines = std::fs::File::open(path).into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.take(2).flatten().any(|line| line.ends_with(",wz,mass") || line.contains(":mass:R:1 "))
}

/// A frame cut to the columns of such a file, so that it stays one table.
pub fn without_shapes(frame: &str) -> String {
    let cut = |line: &str| match line.contains(',') {
        true => line.split(',').take(17).collect::<Vec<_>>().join(","),
        false if line.starts_with("Lattice=") => line.replace(":shape:S:1:size:R:3", ""),
        false => line.split(' ').take(16).collect::<Vec<_>>().join(" "),
    };
    frame.lines().map(|line| cut(line) + "\n").collect()
}

pub fn stage(poses: &Poses, path: &Path, output: &Output) -> Result<Staged> {
    let format = state_format(path, output)?;
    Staged::text(path, |out| write!(out, "{}{}", header(format), poses.text(format)))
}
