//! A file of many frames, which a resumed run continues with the very bytes of an unbroken one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::compression::Compression;
use super::vtk::series;
use super::write::encode;
use super::{Format, Frame, csv, gsd, losses};
use crate::files::{buffered, is_stream, open_stream, sync_name};
use crate::{Error, Result};

const TAIL_BYTES: u64 = 1 << 16;

/// A place between two frames of a trajectory, to which the file can be cut back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    /// The number of frames before the mark.
    pub frames: u64,
    bytes: u64,
    /// The CRC-32 of the bytes just before the mark, so that another run's file is not cut.
    tail: u32,
    gsd_index: Option<gsd::Index>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stated: Option<csv::Stated>,
}

/// Appends frames to a file. A compressed text trajectory gets one whole stream a frame.
#[derive(Debug)]
pub struct TrajectoryWriter {
    path: PathBuf,
    format: Format,
    file: File,
    /// The end of the last frame. Its `bytes` and `tail` are only found by `sync`.
    end: Mark,
}

impl TrajectoryWriter {
    /// Refuses a file that cannot hold a trajectory, without touching it.
    pub fn check(path: &Path, format: Format) -> Result<()> {
        let reason = if !format.holds_many_frames() {
            format!("{format} holds one frame; use one of {}", Format::extensions(Format::holds_many_frames))
        } else if format == Format::Gsd && Compression::from_extension(path).is_some() {
            "GSD cannot be compressed while it grows; name it .gsd".into()
        } else if format == Format::Gsd && is_stream(path) {
            "GSD updates its index in place, which a pipe or a device cannot do; use a file, or extended XYZ".into()
        } else if format == Format::Pvd && (is_stream(path) || Compression::from_extension(path).is_some()) {
            "it is the index of a folder of frames, and so must be a plain file; name it .pvd".into()
        } else {
            return Ok(());
        };
        Err(Error::output(format!("{} cannot be a trajectory: {reason}", path.display())))
    }

    /// Starts an empty trajectory, replacing any file at `path`. Refuses a format of one frame.
    pub fn create(path: &Path, format: Format) -> Result<TrajectoryWriter> {
        TrajectoryWriter::check(path, format)?;
        let start = || {
            let mut file = if is_stream(path) {
                open_stream(path)?
            } else {
                let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
                sync_name(path).map(|()| file)?
            };
            let gsd_index = (format == Format::Gsd).then(|| gsd::Index::start(&mut file)).transpose()?;
            (format == Format::Pvd).then(|| series::end_at(&mut file, path, 0)).transpose()?;
            Ok(TrajectoryWriter { path: path.to_owned(), format, file, end: Mark { gsd_index, ..Mark::default() } })
        };
        start().map_err(|error| Error::write(path, error))
    }

    /// Cuts the file back to `mark`, whatever was written or half written after it.
    pub fn reopen(path: &Path, format: Format, mark: Mark) -> Result<TrajectoryWriter> {
        if mark.frames == 0 {
            return TrajectoryWriter::create(path, format);
        }
        let refuse = |cause: &str| {
            let (path, frames) = (path.display(), mark.frames);
            Error::output(format!("cannot continue the trajectory {path} after its {frames} frames: {cause}"))
        };
        let file = File::options().read(true).write(true).open(path);
        let mut file = file.map_err(|error| refuse(&format!("{error}; put the file back")))?;
        let same_format = mark.gsd_index.is_some() == (format == Format::Gsd);
        if !same_format || tail(&mut file, mark.bytes, mark.gsd_index).ok() != Some(mark.tail) {
            return Err(refuse("it is shorter than it was, or another run has written it; put the original back"));
        }
        let mut cut = || {
            mark.gsd_index.map(|index| index.restore(&mut file)).transpose()?;
            file.set_len(mark.bytes)?;
            file.seek(SeekFrom::End(0))?;
            (format == Format::Pvd).then(|| series::end_at(&mut file, path, mark.frames)).transpose()
        };
        cut().map_err(|error| Error::write(path, error))?;
        Ok(TrajectoryWriter { path: path.to_owned(), format, file, end: mark })
    }

    /// What the user should know if `frame` comes next.
    pub fn note(&self, frame: &Frame) -> Option<String> {
        let changes = self.end.stated?.has_other_columns(csv::Stated::after(self.end.stated, frame));
        changes.then(|| "the frames differ in their columns, so the table has a new header where they change".into())
    }

    /// Adds a frame, and hands it to the operating system so that other programs can read it.
    pub fn append(&mut self, frame: &Frame) -> Result<()> {
        losses::check_holds(self.format, frame)?;
        let written = match &mut self.end.gsd_index {
            Some(index) => index.append(&mut self.file, frame, self.end.frames),
            None if self.format == Format::Pvd => {
                series::write_frame(&self.path, frame, self.end.frames)?;
                series::list_frame(&mut self.file, &self.path, frame, self.end.frames)
            }
            None => {
                let after = (self.format == Format::Csv).then(|| csv::Stated::after(self.end.stated, frame));
                let place = Some((self.end.frames, std::mem::replace(&mut self.end.stated, after)));
                let compression = Compression::from_extension(&self.path);
                buffered(&mut self.file, |out| encode(out, self.format, frame, place, compression))
            }
        };
        written.map_err(|error| Error::write(&self.path, error))?;
        self.end.frames += u64::from(frame.is_last_part());
        Ok(())
    }

    /// Makes every frame so far durable, and returns the mark to store in a checkpoint.
    pub fn sync(&mut self) -> Result<Mark> {
        let mut sync = || {
            let mut mark = self.end;
            // A pipe or a device has nothing to make durable, and no place to return to.
            if !is_stream(&self.path) {
                self.file.sync_data()?;
                let closing = if self.format == Format::Pvd { series::CLOSING.len() } else { 0 };
                mark.bytes = self.file.seek(SeekFrom::End(-(closing as i64)))?;
                mark.tail = tail(&mut self.file, mark.bytes, self.end.gsd_index)?;
            }
            Ok(mark)
        };
        sync().map_err(|error| Error::write(&self.path, error))
    }
}

/// The checksum of the bytes just before `end`, where it leaves the cursor. A GSD index is left out, as it changes.
fn tail(file: &mut File, end: u64, gsd_index: Option<gsd::Index>) -> io::Result<u32> {
    let fixed_from = gsd_index.map_or(Some(0), |index| index.end()).filter(|&from| from <= end);
    let start = fixed_from.ok_or(io::ErrorKind::InvalidData)?.max(end.saturating_sub(TAIL_BYTES));
    let mut bytes = vec![0; (end - start) as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(crc32fast::hash(&bytes))
}
