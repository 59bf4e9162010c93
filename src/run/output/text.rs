//! A file that grows with the run, and can be cut back to a checkpoint.

use crate::files::{is_stream, open_stream, sync_name};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const TAIL_BYTES: usize = 4096;

/// The end of the file at a checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextMark {
    pub bytes: u64,
    /// The CRC-32 of the last bytes before the mark, so that another run's file is never cut.
    tail: u32,
}

pub struct TextFile {
    path: PathBuf,
    file: File,
    is_stream: bool,
    bytes: u64,
    tail: Vec<u8>,
}

impl TextFile {
    pub fn create(path: &Path, header: &str) -> Result<TextFile> {
        let is_stream = is_stream(path);
        let file = if is_stream {
            open_stream(path)
        } else {
            File::create(path).and_then(|file| sync_name(path).map(|()| file))
        };
        let file = file.map_err(|error| Error::write(path, error))?;
        let mut text = TextFile { path: path.to_owned(), file, is_stream, bytes: 0, tail: Vec::new() };
        text.append(header)?;
        Ok(text)
    }

    /// Drops whatever follows `mark`, if the file up to there is the one that was marked.
    pub fn reopen(path: &Path, mark: TextMark) -> Result<TextFile> {
        let failed = |error| Error::write(path, error);
        let mut file = File::options().read(true).write(true).open(path).map_err(failed)?;
        let mut tail = vec![0; mark.bytes.min(TAIL_BYTES as u64) as usize];
        file.seek(SeekFrom::Start(mark.bytes - tail.len() as u64)).map_err(failed)?;
        if file.read_exact(&mut tail).is_err() || crc32fast::hash(&tail) != mark.tail {
            return Err(Error::output(format!(
                "{} has been shortened or replaced since the checkpoint was written. Put the original back, or move it \
                 away to start a new file at the checkpoint's time",
                path.display()
            )));
        }
        file.set_len(mark.bytes).map_err(failed)?;
        Ok(TextFile { path: path.to_owned(), file, is_stream: false, bytes: mark.bytes, tail })
    }

    pub fn append(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        self.file.write_all(text).map_err(|error| self.failed(error))?;
        self.bytes += text.len() as u64;
        self.tail.extend(&text[text.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        Ok(())
    }

    /// Makes everything so far durable.
    pub fn sync(&mut self) -> Result<TextMark> {
        if !self.is_stream {
            self.file.sync_data().map_err(|error| self.failed(error))?;
        }
        Ok(TextMark { bytes: self.bytes, tail: crc32fast::hash(&self.tail) })
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::write(&self.path, error)
    }
}
