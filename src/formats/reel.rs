//! A trajectory whose frames are read in any order.
//!
//! GSD has an index, and a table makes one when it is opened. In the other formats a thread finds where each frame begins,
//! while the first are already being read.

use super::fault::Parsed;
use super::read::{Input, LineReader, checked, line_reader, of_balls, open};
use super::roster::Roster;
use super::text::{Bookmark, Lines};
use super::{Format, Frame, Want, csv, gsd};
use crate::Result;
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

pub(crate) struct Reel {
    path: PathBuf,
    input: Input,
    access: Access,
    /// The frame that reading on would give, unless a fault has left that in doubt.
    next: Option<usize>,
    /// It grows as frames are read, so a species keeps its place.
    roster: Option<Roster>,
}

enum Access {
    Gsd(gsd::Reader),
    Table(csv::Reader),
    Text(LineReader, Lines, Arc<Mutex<Starts>>),
    Single,
}

#[derive(Default)]
struct Starts {
    of_frames: Vec<Bookmark>,
    is_whole: bool,
}

/// It ends early if nobody holds `starts` any more. A fault is left for whoever comes to its frame.
fn find_starts(input: Parsed<Input>, starts: &Weak<Mutex<Starts>>) -> Option<()> {
    let input = input.ok()?;
    let (read, mut lines) = (line_reader(&input)?, Lines::new(input.source.text().ok()?));
    loop {
        let start = lines.bookmark();
        read(&mut lines, Want::Skip).ok()??;
        starts.upgrade()?.lock().of_frames.push(start);
    }
}

impl Reel {
    /// `path` must be a file, and no pipe.
    pub fn open(path: &Path, format: Option<Format>, columns: &[String]) -> Result<Reel> {
        let opened = Input::open(path, format, columns).and_then(|input| Ok((Access::to(&input, path)?, input)));
        let (access, input) = opened.map_err(|fault| fault.in_file(path))?;
        Ok(Reel { path: path.into(), input, access, next: Some(0), roster: None })
    }

    /// The frames that are known so far, and whether they are all.
    pub fn count(&self) -> (usize, bool) {
        match &self.access {
            Access::Gsd(reader) => (reader.count(), true),
            Access::Table(reader) => (reader.count(), true),
            Access::Text(_, _, starts) => {
                let starts = starts.lock();
                (starts.of_frames.len(), starts.is_whole)
            }
            Access::Single => (1, true),
        }
    }

    /// A frame that has been counted, or the one after the last that was read. `None` if there is no such frame.
    pub fn read(&mut self, index: usize) -> Result<Option<Frame>> {
        let frame = self.parse(index).and_then(|frame| frame.map(|frame| checked(of_balls(frame)?)).transpose());
        let Some(frame) = frame.map_err(|fault| fault.in_file(&self.path))? else { return Ok(None) };
        self.next = Some(index + 1);
        let roster = self.roster.get_or_insert_with(|| Roster::of(self.input.format, [frame.clone()].into_iter()));
        Ok(Some(roster.apply(frame)))
    }

    fn parse(&mut self, index: usize) -> Parsed<Option<Frame>> {
        let (is_next, source) = (self.next.take() == Some(index), &self.input.source);
        match &mut self.access {
            Access::Gsd(reader) => reader.at(index).next(Want::Parse),
            Access::Table(reader) if is_next => reader.next(Want::Parse),
            Access::Table(reader) => reader.at(index, source)?.next(Want::Parse),
            Access::Text(read, lines, starts) => {
                if !is_next {
                    let Some(start) = starts.lock().of_frames.get(index).copied() else { return Ok(None) };
                    *lines = Lines::from(source, start)?;
                }
                read(lines, Want::Parse)
            }
            Access::Single if index == 0 => open(&self.input)?(Want::Parse),
            Access::Single => Ok(None),
        }
    }
}

impl Access {
    fn to(input: &Input, path: &Path) -> Parsed<Access> {
        Ok(match (input.format, line_reader(input)) {
            (Format::Gsd, _) => Access::Gsd(gsd::Reader::open(input.source.seekable()?)?),
            (Format::Csv, _) => Access::Table(csv::Reader::open(&input.source, &input.naming, None)?),
            (format, Some(read)) if format.holds_many_frames() => {
                let starts = Arc::<Mutex<Starts>>::default();
                let (path, shared) = (path.to_owned(), Arc::downgrade(&starts));
                std::thread::Builder::new().name("frames".into()).spawn(move || {
                    find_starts(Input::open(&path, Some(format), &[]), &shared);
                    shared.upgrade().inspect(|starts| starts.lock().is_whole = true);
                })?;
                Access::Text(read, Lines::new(input.source.text()?), starts)
            }
            _ => Access::Single,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::resaved;
    use super::super::{TrajectoryWriter, read_all};
    use super::*;

    fn assert_any_order_gives_the_frames_of_one_pass(path: &Path) {
        let wanted: Vec<_> = read_all(path, None).unwrap().map(Result::unwrap).collect();
        let mut reel = Reel::open(path, None, &[]).unwrap();
        while !reel.count().1 {
            std::thread::yield_now();
        }
        assert_eq!((reel.count().0, wanted.len()), (5, 5));
        for index in [3, 4, 5, 0, 2, 2, 1, 9, 4] {
            assert_eq!(reel.read(index).unwrap().as_ref(), wanted.get(index), "frame {index} of {path:?}");
        }
    }

    #[test]
    fn frames_come_in_any_order_from_every_format_however_it_is_saved() {
        let folder = temp_dir::TempDir::new().unwrap();
        for name in ["t.xyz", "t.csv", "t.dump", "t.sph", "t.gsd", "t.xyz.gz", "t.csv.zst"] {
            let path = folder.child(name);
            let mut writer = TrajectoryWriter::create(&path, Format::from_extension(&path).unwrap()).unwrap();
            for time in [0.0, 0.5, 1.0, 1.5, 2.0] {
                let (positions, radii) = (vec![[1.0 + time, 1.0, 1.0], [5.0, 5.0, 4.0 + time]], Some(vec![0.5; 2]));
                let frame =
                    Frame { dim: 3, lengths: Some([8.0; 3]), time: Some(time), positions, radii, ..Frame::default() };
                writer.append(&frame).unwrap();
            }
            writer.sync().unwrap();
            assert_any_order_gives_the_frames_of_one_pass(&path);
            for bytes in std::fs::read_to_string(&path).iter().flat_map(|text| resaved(text)) {
                std::fs::write(&path, bytes).unwrap();
                assert_any_order_gives_the_frames_of_one_pass(&path);
            }
        }
    }
}
