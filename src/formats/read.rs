//! From a path to the frame that was asked for.

use std::path::Path;

use super::detect::detect;
use super::fault::{Fault, Parsed};
use super::lammps::{data, dump};
use super::source::Source;
use super::text::Lines;
use super::{Format, Frame, Want, algs4, check, csv, dynamo, gsd, sph, xyz};
use crate::Result;

/// How to read a file.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Told from the content when absent.
    pub format: Option<Format>,
    /// Counted from 0, or from the end if negative. When absent, the last, with a note.
    pub frame: Option<i64>,
}

/// Reads one frame of a file, which may be compressed.
pub fn read(path: &Path, options: ReadOptions) -> Result<Frame> {
    Source::new(path).map_err(|fault| fault.in_file(path)).and_then(|source| read_source(&source, path, options))
}

/// Reads one frame from the content of a file called `name`.
#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: &[u8], name: &str, options: ReadOptions) -> Result<Frame> {
    read_source(&Source::Memory(bytes.into()), Path::new(name), options)
}

/// Every frame of a file, one at a time.
pub fn read_all(path: &Path, format: Option<Format>) -> Result<impl Iterator<Item = Result<Frame>> + use<>> {
    let opened = Source::new(path).and_then(|source| open(&source, choose_format(&source, path, format)?));
    let mut frames = Some(opened.map_err(|fault| fault.in_file(path))?);
    let path = path.to_owned();
    Ok(std::iter::from_fn(move || {
        let next = frames.as_mut()?(Want::Parse).and_then(|frame| frame.map(checked).transpose());
        frames.take_if(|_| next.is_err());
        next.map_err(|fault| fault.in_file(&path)).transpose()
    }))
}

fn read_source(source: &Source, path: &Path, options: ReadOptions) -> Result<Frame> {
    let frame = choose_format(source, path, options.format).and_then(|format| match options.frame {
        Some(index @ 0..) => nth(source, format, index.unsigned_abs()),
        from_end => from_the_end(source, format, from_end),
    });
    frame.and_then(checked).map_err(|fault| fault.in_file(path))
}

fn choose_format(source: &Source, path: &Path, chosen: Option<Format>) -> Parsed<Format> {
    chosen.map_or_else(|| detect(source, Format::from_extension(path)), Ok)
}

fn checked(frame: Frame) -> Parsed<Frame> {
    check::frame(&frame).map(|()| frame)
}

/// Gives the next frame each time that it is called, and then `None`.
type Frames = Box<dyn FnMut(Want) -> Parsed<Option<Frame>>>;

fn open(source: &Source, format: Format) -> Parsed<Frames> {
    let by_line = |read: fn(&mut Lines, Want) -> Parsed<Option<Frame>>| -> Parsed<Frames> {
        let mut lines = Lines::new(source.text()?);
        Ok(Box::new(move |want| read(&mut lines, want)))
    };
    match format {
        Format::Xyz => by_line(xyz::read),
        Format::Sph => by_line(sph::read),
        Format::LammpsDump => by_line(dump::read),
        Format::LammpsData => by_line(|lines, _| data::read(lines)),
        Format::Algs4 => by_line(|lines, _| algs4::read(lines)),
        Format::Csv => {
            let mut reader = csv::Reader::open(Lines::new(source.text()?))?;
            Ok(Box::new(move |_| reader.next()))
        }
        Format::Gsd => {
            let mut reader = gsd::Reader::open(source.seekable()?)?;
            Ok(Box::new(move |want| reader.next(want)))
        }
        Format::Vtk | Format::Vtp | Format::Pvd => Err(Fault::new(
            "balls are only written as VTK, not read; start from another format, such as .csv, or give a mesh with --obstacle",
        )),
        Format::Dynamo => {
            let mut input = Some(source.text()?);
            Ok(Box::new(move |_| input.take().map(dynamo::read).transpose()))
        }
    }
}

fn no_such_frame(count: u64) -> Fault {
    Fault::new(match count {
        0 => "the file holds no frame".into(),
        1 => "the file holds only one frame; leave out --frame".into(),
        _ => format!("the file holds {count} frames; give --frame from 0 to {}, or from -{count} to -1", count - 1),
    })
}

fn nth(source: &Source, format: Format, index: u64) -> Parsed<Frame> {
    let mut frames = open(source, format)?;
    for skipped in 0..index {
        frames(Want::Skip)?.ok_or_else(|| no_such_frame(skipped))?;
    }
    frames(Want::Parse)?.ok_or_else(|| no_such_frame(index))
}

/// Most files hold one frame, and are read once. A trajectory is counted first, so that only one frame is ever held.
fn from_the_end(source: &Source, format: Format, asked: Option<i64>) -> Parsed<Frame> {
    let mut frames = open(source, format)?;
    let first = frames(Want::Parse)?.ok_or_else(|| no_such_frame(0))?;
    let mut count: u64 = 1;
    let cut_short = loop {
        match frames(Want::Skip) {
            Ok(Some(_)) => count += 1,
            Ok(None) => break false,
            Err(fault) if fault.cut_short => break true,
            Err(fault) => return Err(fault),
        }
    };
    let index = count.checked_add_signed(asked.unwrap_or(-1)).ok_or_else(|| no_such_frame(count))?;
    let first = Some(first).filter(|_| index == 0);
    let mut frame = first.map_or_else(|| nth(source, format, index), Ok)?;
    if cut_short {
        frame.notes.push(format!("the file ends inside frame {count}, which is left out"));
    }
    if count > 1 && asked.is_none() {
        frame.notes.push(format!("read the last of {count} frames; --frame chooses another"));
    }
    Ok(frame)
}
