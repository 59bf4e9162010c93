//! From a frame to a file.

use std::io::{self, Write};
use std::path::Path;

use super::compression::Compression;
use super::lammps::{data, dump};
use super::{Format, Frame, algs4, csv, gsd, losses, sph, xyz};
use crate::files::{Staged, buffered, is_stream};
use crate::{Error, Result};

/// The format in which `path` will be written: `chosen`, or else the one that its name suggests.
pub fn output_format(path: &Path, chosen: Option<Format>) -> Result<Format> {
    chosen.or_else(|| Format::from_extension(path)).filter(|format| format.is_written()).ok_or_else(|| {
        Error::output(format!(
            "{} is not named for a format that warpball writes; end the name in one of {}",
            path.display(),
            Format::extensions(Format::is_written)
        ))
    })
}

/// The bytes of a file of one frame.
#[cfg(any(test, fuzzing))]
pub fn to_bytes(format: Format, frame: &Frame) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(&mut bytes, format, frame, None, None).expect("memory takes any write");
    bytes
}

/// Writes a file of one frame, compressed if its name ends in `.gz`, `.bz2` or `.zst`.
/// An old file at `path` is replaced only once the new one is whole.
pub fn write(path: &Path, format: Format, frame: &Frame) -> Result<()> {
    stage(path, format, frame)?.commit()
}

/// Refuses the format that holds only trajectories.
pub(crate) fn check_single(path: &Path, format: Format) -> Result<()> {
    if format == Format::Pvd {
        let remedy = "name one state .vtp, or write it with «output.trajectory» or --all-frames";
        return Err(Error::output(format!("{} would be the index of a trajectory; {remedy}", path.display())));
    }
    Ok(())
}

pub(crate) fn stage(path: &Path, format: Format, frame: &Frame) -> Result<Staged> {
    check_single(path, format)?;
    losses::check_holds(format, frame)?;
    Staged::text(path, |out| encode(out, format, frame, None, Compression::from_extension(path)))
}

/// Whether a frame can be written to this file a part at a time.
pub(crate) fn takes_parts(path: &Path, format: Format) -> bool {
    match format {
        Format::Csv | Format::Xyz | Format::LammpsDump => true,
        Format::Gsd => !is_stream(path) && Compression::from_extension(path).is_none(),
        _ => false,
    }
}

/// As `stage`, from one whole frame, or from the parts of one if the file `takes_parts`.
pub(crate) fn stage_parts(path: &Path, format: Format, parts: &mut dyn Iterator<Item = Frame>) -> Result<Staged> {
    let mut parts = parts.peekable();
    if let Some(whole) = parts.next_if(|frame| frame.part.is_none()) {
        return stage(path, format, &whole);
    }
    Staged::file(path, |file| {
        let mut index = (format == Format::Gsd).then(|| gsd::Index::start(file)).transpose()?;
        parts.try_for_each(|part| {
            losses::check_holds(format, &part).map_err(io::Error::other)?;
            match &mut index {
                Some(index) => index.append(file, &part, 0),
                None => buffered(file, |out| encode(out, format, &part, None, Compression::from_extension(path))),
            }
        })
    })
}

/// Writes a whole file, or one frame of a text trajectory: its `place` is its index, and what a table has stated so far.
/// With a compression, that is one whole stream.
pub(super) fn encode(
    out: &mut dyn Write,
    format: Format,
    frame: &Frame,
    place: Option<(u64, Option<csv::Stated>)>,
    compression: Option<Compression>,
) -> io::Result<()> {
    if let Some(compression) = compression {
        let mut plain = Vec::new();
        return encode(&mut plain, format, frame, place, None).and_then(|()| compression.encode(&plain, out));
    }
    let (index, stated) = place.unzip();
    match format {
        Format::Csv => csv::write(out, frame, index, stated.flatten()),
        Format::Xyz => xyz::write(out, frame),
        Format::Gsd => gsd::write(out, frame),
        Format::LammpsDump => dump::write(out, frame, index.unwrap_or(0)),
        Format::LammpsData => data::write(out, frame),
        Format::Sph => sph::write(out, frame),
        Format::Algs4 => algs4::write(out, frame),
        Format::Vtk => super::vtk::write_legacy(out, frame),
        Format::Vtp | Format::Pvd => super::vtk::write_xml(out, frame),
        Format::Dynamo | Format::Xyzd => Err(io::Error::new(io::ErrorKind::Unsupported, "this format is only read")),
    }
}
