//! The bytes of an input, which can be opened again and again, decompressed.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::compression::Compression;
use super::fault::{Fault, Parsed};

/// The most that is held in memory of a pipe or of a compressed GSD file. Other inputs are streamed.
const MAX_IN_MEMORY: u64 = 4 << 30;

pub(super) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

pub(super) enum Source {
    File(PathBuf),
    Memory(Rc<[u8]>),
}

impl Source {
    pub fn new(path: &Path) -> Parsed<Source> {
        let kind = std::fs::metadata(path)?.file_type();
        if kind.is_dir() {
            Err(Fault::new("this is a folder; name a file"))
        } else if kind.is_file() {
            Ok(Source::File(path.to_owned()))
        } else {
            Ok(Source::Memory(hold(File::open(path)?)?))
        }
    }

    fn raw(&self) -> Parsed<(Box<dyn Seekable>, Option<Compression>)> {
        let mut raw: Box<dyn Seekable> = match self {
            Source::File(path) => Box::new(File::open(path)?),
            Source::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        };
        let compression = Compression::from_content(&head(&mut raw, 4)?);
        raw.rewind()?;
        Ok((raw, compression))
    }

    pub fn stream(&self) -> Parsed<Box<dyn Read>> {
        Ok(match self.raw()? {
            (raw, Some(compression)) => compression.decoder(raw),
            (raw, None) => raw,
        })
    }

    pub fn seekable(&self) -> Parsed<Box<dyn Seekable>> {
        Ok(match self.raw()? {
            (raw, Some(compression)) => Box::new(Cursor::new(hold(compression.decoder(raw))?)),
            (raw, None) => raw,
        })
    }

    /// The stream as UTF-8 without a byte-order mark, if it was UTF-8 or UTF-16.
    pub fn text(&self) -> Parsed<Box<dyn Read>> {
        let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        Ok(Box::new(builder.utf8_passthru(true).strip_bom(true).build(self.stream()?)))
    }

    /// `text` from one of its bytes on. Only plain UTF-8 need not be read from the top.
    pub fn text_from(&self, offset: u64) -> Parsed<Box<dyn Read>> {
        let (mut raw, compression) = self.raw()?;
        let mark = match (compression, &head(&mut raw, 3)?[..]) {
            (Some(_), _) | (_, [0xfe | 0xff, ..]) => {
                let mut text = self.text()?;
                std::io::copy(&mut text.by_ref().take(offset), &mut std::io::sink())?;
                return Ok(text);
            }
            (None, b"\xef\xbb\xbf") => 3,
            (None, _) => 0,
        };
        raw.seek(std::io::SeekFrom::Start(mark + offset))?;
        Ok(raw)
    }
}

/// The first `most` bytes, or all if there are fewer.
pub(super) fn head(input: impl Read, most: u64) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn hold(input: impl Read) -> Parsed<Rc<[u8]>> {
    let bytes = head(input, MAX_IN_MEMORY + 1)?;
    if bytes.len() as u64 > MAX_IN_MEMORY {
        return Err(Fault::new("a pipe or a compressed GSD file may hold 4 GiB at most; save it as a plain file"));
    }
    Ok(bytes.into())
}
