//! From a frame to a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::compression::Compression;
use super::lammps::{data, dump};
use super::{Format, Frame, algs4, csv, gsd, losses, sph, xyz};
use crate::{Error, Result};

/// The format in which `path` will be written: `chosen`, or else the one that its name suggests.
pub fn output_format(path: &Path, chosen: Option<Format>) -> Result<Format> {
    chosen.or_else(|| Format::from_extension(path)).filter(|&format| format != Format::Dynamo).ok_or_else(|| {
        Error::Input(format!(
            "{} is not named for a format that warpball writes; end the name in one of {}",
            path.display(),
            Format::extensions(|format| format != Format::Dynamo)
        ))
    })
}

/// Writes a file of one frame to a stream.
#[cfg(any(test, fuzzing))]
pub fn write_to(out: &mut dyn Write, format: Format, frame: &Frame) -> io::Result<()> {
    encode(out, format, frame, None, None)
}

/// Writes a file of one frame, compressed if its name ends in `.gz`, `.bz2` or `.zst`.
/// An old file at `path` is replaced only once the new one is whole.
pub fn write(path: &Path, format: Format, frame: &Frame) -> Result<()> {
    losses::check_holds(format, frame)?;
    replace(path, |out| encode(out, format, frame, None, Compression::from_extension(path)))
}

/// Whether a frame can be written to this file a part at a time.
pub(crate) fn takes_parts(path: &Path, format: Format) -> bool {
    match format {
        Format::Csv | Format::Xyz | Format::LammpsDump => true,
        Format::Gsd => !is_stream(path) && Compression::from_extension(path).is_none(),
        _ => false,
    }
}

/// As `write`, from one whole frame, or from the parts of one if the file `takes_parts`.
pub(crate) fn write_parts(path: &Path, format: Format, parts: &mut dyn Iterator<Item = Frame>) -> Result<()> {
    let mut parts = parts.peekable();
    if let Some(whole) = parts.next_if(|frame| frame.part.is_none()) {
        return write(path, format, &whole);
    }
    replace_file(path, |file| {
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

/// Writes a whole file, or with `index` that frame of a text trajectory.
pub(super) fn encode(
    out: &mut dyn Write,
    format: Format,
    frame: &Frame,
    index: Option<u64>,
    compression: Option<Compression>,
) -> io::Result<()> {
    if let Some(compression) = compression {
        let mut plain = Vec::new();
        encode(&mut plain, format, frame, index, None)?;
        return compression.encode(&plain, out);
    }
    match format {
        Format::Csv => csv::write(out, frame, index),
        Format::Xyz => xyz::write(out, frame),
        Format::Gsd => gsd::write(out, frame),
        Format::LammpsDump => dump::write(out, frame, index.unwrap_or(0)),
        Format::LammpsData => data::write(out, frame),
        Format::Sph => sph::write(out, frame),
        Format::Algs4 => algs4::write(out, frame),
        Format::Dynamo => Err(io::Error::new(io::ErrorKind::Unsupported, "DynamO files are only read")),
    }
}

/// Fills a new file beside `path`, makes it durable and renames it into place, so that `path` is never
/// half written. A device, a pipe or an open descriptor such as `/dev/stdout` is appended to instead.
pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace_file(path, |file| buffered(file, fill))
}

fn buffered(file: &mut File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    fill(&mut out).and_then(|()| out.flush())
}

fn replace_file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let write = |mut file: File| fill(&mut file).map(|()| file);
    let outcome = if is_stream(path) {
        File::options().append(true).open(path).and_then(write).map(drop)
    } else {
        let (target, partial) = (through_links(path), partial_path(path));
        let _ = fs::remove_file(&partial);
        (File::create_new(&partial).and_then(write).and_then(|file| file.sync_data()))
            .and_then(|()| fs::rename(&partial, &target))
            .inspect_err(|_| drop(fs::remove_file(&partial)))
    };
    outcome.map_err(|error| Error::write(path, error))
}

/// Whether `path` is written in place and never replaced: a device, a pipe, or a descriptor that the shell has opened.
pub(crate) fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root))
        || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// Where `replace` fills the new file. The name is fixed, so that killed writers leave one stray file between them,
/// which the next removes.
pub(crate) fn partial_path(path: &Path) -> PathBuf {
    through_links(path).with_added_extension("partial")
}

/// The file that a symbolic link names, whether or not it exists yet.
fn through_links(path: &Path) -> PathBuf {
    let dangling = || Some(path.parent()?.join(fs::read_link(path).ok()?));
    fs::canonicalize(path).ok().or_else(dangling).unwrap_or_else(|| path.to_owned())
}
