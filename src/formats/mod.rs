//! State files: one module a format, all of which read into and write from a [`Frame`].

mod format;
mod frame;

use std::io::Write;
use std::path::Path;

pub use format::Format;
pub use frame::{Frame, MAX_BALLS, Precision, Species};

use crate::{Error, Result};

/// How to read a file.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions {
    /// Told from the content when absent.
    pub format: Option<Format>,
    /// Counted from 0, or from the end if negative. When absent, the last, with a note.
    pub frame: Option<i64>,
}

fn pending<T>() -> Result<T> {
    Err(Error::Failed("this format is not implemented yet".into()))
}

/// Reads one frame of a file, which may be compressed.
pub fn read(_path: &Path, _options: ReadOptions) -> Result<Frame> {
    pending()
}

/// The format in which `path` will be written: `chosen`, or else the one that its name suggests.
pub fn output_format(path: &Path, chosen: Option<Format>) -> Result<Format> {
    chosen.or(Format::from_extension(path)).map_or_else(pending, Ok)
}

/// Notes on what `format` would lose of `frame`, or an error if it cannot hold the frame at all.
/// Call it on the first state, so that a run that cannot be saved never starts.
pub fn losses(_format: Format, _frame: &Frame) -> Result<Vec<String>> {
    Ok(Vec::new())
}

/// Writes a file of one frame to a stream.
pub fn write_to(_out: &mut dyn Write, _format: Format, _frame: &Frame) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Writes a file of one frame. An old file at `path` is replaced only once the new one is whole.
pub fn write(_path: &Path, _format: Format, _frame: &Frame) -> Result<()> {
    pending()
}

/// A place between two frames of a trajectory, to which the file can be cut back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    /// The number of frames before the mark.
    pub frames: u64,
}

/// Appends frames to a file.
#[derive(Debug)]
pub struct TrajectoryWriter {}

impl TrajectoryWriter {
    /// Starts an empty trajectory, replacing any file at `path`. Refuses a format of one frame.
    pub fn create(_path: &Path, _format: Format) -> Result<TrajectoryWriter> {
        pending()
    }

    /// Cuts the file back to `mark`, whatever was written or half written after it.
    pub fn reopen(_path: &Path, _format: Format, _mark: Mark) -> Result<TrajectoryWriter> {
        pending()
    }

    /// Adds a frame, and hands it to the operating system so that other programs can read it.
    pub fn append(&mut self, _frame: &Frame) -> Result<()> {
        pending()
    }

    /// Makes every frame so far durable, and returns the mark to store in a checkpoint.
    pub fn sync(&mut self) -> Result<Mark> {
        pending()
    }
}
