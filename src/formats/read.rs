//! From a path to the frame that was asked for.

use std::path::Path;

use super::detect::detect;
use super::fault::{Fault, Parsed};
use super::lammps::{data, dump};
use super::roster::Roster;
use super::source::Source;
use super::text::Lines;
use super::{Format, Frame, Want, algs4, check, csv, dynamo, gsd, sph, xyz, xyzd};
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
    read_named(path, options, &[])
}

/// The same, with the titles of a table's `columns` if there are any.
pub(crate) fn read_named(path: &Path, options: ReadOptions, columns: &[String]) -> Result<Frame> {
    let input = Input::open(path, options.format, columns);
    input.and_then(|input| input.frame(options.frame)).and_then(of_balls).map_err(|fault| fault.in_file(path))
}

/// The same, but a table need have no positions. Its balls then have `dim` dimensions, and lie at the origin.
pub(crate) fn read_sizes(path: &Path, options: ReadOptions, columns: &[String], dim: usize) -> Result<Frame> {
    let input = Input::open(path, options.format, columns).map(|input| Input { sizes_in: Some(dim), ..input });
    input.and_then(|input| input.frame(options.frame)).and_then(of_balls).map_err(|fault| fault.in_file(path))
}

/// Whether a file is a table of sizes with no positions. A pipe is not looked at, as it can be read only once.
pub(crate) fn lists_sizes(path: &Path, format: Option<Format>, columns: &[String]) -> bool {
    let lists = |input: Input| Ok(input.format == Format::Csv && csv::lists_sizes(&input.source, &input.naming)?);
    path.is_file() && Input::open(path, format, columns).and_then(lists).unwrap_or(false)
}

/// Reads one frame from the content of a file called `name`.
#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: &[u8], name: &str, options: ReadOptions) -> Result<Frame> {
    let input = Input::new(Source::Memory(bytes.into()), name.as_ref(), options.format, &[]);
    input.and_then(|input| input.frame(options.frame)).and_then(of_balls).map_err(|fault| fault.in_file(name.as_ref()))
}

/// Every frame of a file, one at a time. Each lists the species of the whole file, which is read twice for that.
pub fn read_all(path: &Path, format: Option<Format>) -> Result<impl Iterator<Item = Result<Frame>> + use<>> {
    read_all_named(path, format, &[])
}

/// The same, with the titles of a table's `columns` if there are any.
pub(crate) fn read_all_named(
    path: &Path,
    format: Option<Format>,
    columns: &[String],
) -> Result<impl Iterator<Item = Result<Frame>> + use<>> {
    let (frames, mut roster) = Input::open(path, format, columns).and_then(open_all).map_err(|it| it.in_file(path))?;
    let mut frames = Some(frames);
    let path = path.to_owned();
    Ok(std::iter::from_fn(move || {
        let next =
            frames.as_mut()?(Want::Parse).and_then(|frame| frame.map(of_balls).transpose()?.map(checked).transpose());
        frames.take_if(|_| next.is_err());
        next.map(|frame| frame.map(|frame| roster.apply(frame))).map_err(|fault| fault.in_file(&path)).transpose()
    }))
}

pub(super) fn of_balls(frame: Frame) -> Parsed<Frame> {
    let message = "it holds rigid bodies, not balls; only `run` and `verify` read them, and not from a pipe. \
                   To take a table's rows as balls, leave out their shapes and orientations with «columns»";
    if frame.of_bodies.is_some() { Err(Fault::new(message)) } else { Ok(frame) }
}

fn open_all(mut input: Input) -> Parsed<(Frames, Roster)> {
    // A fault ends the list early, and is reported when its frame's turn comes.
    let list = |format, mut ahead: Frames| Roster::of(format, std::iter::from_fn(|| ahead(Want::Parse).ok().flatten()));
    let mut roster = list(input.format, open(&input)?);
    if input.format == Format::LammpsDump && roster.mixes_numbers_and_names() {
        // Some frame has two types of one element, so all are named by type.
        input.species = &["type"];
        roster = list(input.format, open(&input)?);
    }
    Ok((open(&input)?, roster))
}

/// A file, and how it is to be read.
pub(super) struct Input {
    pub source: Source,
    pub format: Format,
    pub naming: csv::Naming,
    /// If only sizes are wanted, the dimensions of their balls.
    sizes_in: Option<usize>,
    /// The columns of a dump that are preferred for the names of species.
    species: &'static [&'static str],
}

impl Input {
    pub fn open(path: &Path, chosen: Option<Format>, columns: &[String]) -> Parsed<Input> {
        Input::new(Source::new(path)?, path, chosen, columns)
    }

    pub fn new(source: Source, path: &Path, chosen: Option<Format>, columns: &[String]) -> Parsed<Input> {
        let found = chosen.map_or_else(|| detect(&source, Format::from_extension(path)), Ok);
        let format = match found {
            _ if columns.is_empty() => found?,
            // A count above a list makes it look like one of these two.
            Ok(Format::Xyz | Format::Algs4) if chosen.is_none() => Format::Csv,
            Ok(Format::Csv) | Err(_) => Format::Csv,
            Ok(other) => {
                return Err(Fault::new(format!(
                    "«columns» is for a table, and this file is {other}; leave it out, or give «format=csv»"
                )));
            }
        };
        let species = &["typelabel", "element"];
        Ok(Input { source, format, naming: csv::Naming::new(path, columns), sizes_in: None, species })
    }

    pub fn frame(&self, wanted: Option<i64>) -> Parsed<Frame> {
        checked(match wanted {
            Some(index @ 0..) => nth(self, index.unsigned_abs()),
            from_end => from_the_end(self, from_end),
        }?)
    }
}

pub(super) fn checked(frame: Frame) -> Parsed<Frame> {
    check::frame(&frame).map(|()| frame)
}

/// Gives the next frame each time that it is called, and then `None`.
pub(super) type Frames = Box<dyn FnMut(Want) -> Parsed<Option<Frame>>>;

/// Reads the next frame from lines, and keeps nothing of it.
pub(super) type LineReader = Box<dyn Fn(&mut Lines, Want) -> Parsed<Option<Frame>>>;

pub(super) fn line_reader(&Input { format, species, .. }: &Input) -> Option<LineReader> {
    Some(match format {
        Format::Xyz => Box::new(xyz::read),
        Format::Sph => Box::new(sph::read),
        Format::LammpsDump => Box::new(move |lines, want| dump::read(lines, want, species)),
        Format::LammpsData => Box::new(|lines, _| data::read(lines)),
        Format::Algs4 => Box::new(|lines, _| algs4::read(lines)),
        _ => return None,
    })
}

pub(super) fn open(input: &Input) -> Parsed<Frames> {
    let &Input { ref source, format, ref naming, sizes_in, .. } = input;
    match format {
        _ if let Some(read) = line_reader(input) => {
            let mut lines = Lines::new(source.text()?);
            Ok(Box::new(move |want| read(&mut lines, want)))
        }
        Format::Csv => {
            let mut reader = csv::Reader::open(source, naming, sizes_in)?;
            Ok(Box::new(move |want| reader.next(want)))
        }
        Format::Xyzd => {
            let mut input = Some(source.stream()?);
            Ok(Box::new(move |_| input.take().map(xyzd::read).transpose()))
        }
        Format::Gsd => {
            let mut reader = gsd::Reader::open(source.seekable()?)?;
            Ok(Box::new(move |want| reader.next(want)))
        }
        Format::Dynamo => {
            let mut input = Some(source.text()?);
            Ok(Box::new(move |_| input.take().map(dynamo::read).transpose()))
        }
        _ => Err(Fault::new(
            "this is VTK, in which balls are written for ParaView but not read; write the state as .csv, .xyz or .gsd \
             to start from it, or give a mesh with «obstacle»",
        )),
    }
}

fn no_such_frame(count: u64) -> Fault {
    Fault::new(match count {
        0 => "the file holds no frame".into(),
        1 => "the file holds only one frame; leave out «frame»".into(),
        _ => format!("the file holds {count} frames; give «frame» from 0 to {}, or from -{count} to -1", count - 1),
    })
}

fn nth(input: &Input, index: u64) -> Parsed<Frame> {
    let mut frames = open(input)?;
    for skipped in 0..index {
        frames(Want::Skip)?.ok_or_else(|| no_such_frame(skipped))?;
    }
    frames(Want::Parse)?.ok_or_else(|| no_such_frame(index))
}

/// Most files hold one frame, and are read once. A trajectory is counted first, so that only one frame is ever held.
fn from_the_end(input: &Input, asked: Option<i64>) -> Parsed<Frame> {
    let mut frames = open(input)?;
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
    let mut frame = first.map_or_else(|| nth(input, index), Ok)?;
    if cut_short {
        frame.notes.push(format!("the file ends inside frame {count}, which is left out"));
    }
    if count > 1 && asked.is_none() {
        frame.notes.push(format!("read the last of {count} frames; --frame chooses another"));
    }
    Ok(frame)
}
