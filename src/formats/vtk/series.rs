//! A trajectory for ParaView: the index `NAME.pvd`, which gives each frame's time and its file in `NAME.pvd.frames`.
//!
//! The index is whole after every frame, and names a frame only once that is on the disk.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::Result;
use crate::files::{replace, sync_name};
use crate::formats::Frame;

const OPENING: &str = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n";
pub const CLOSING: &str = "</Collection>\n</VTKFile>\n";

fn folder(index: &Path) -> PathBuf {
    index.with_added_extension("frames")
}

fn name(number: u64) -> String {
    format!("{number:06}.vtp")
}

/// Ends an index that lists so many `frames` up to the cursor, and removes the files of any later ones.
pub fn end_at(file: &mut File, index: &Path, frames: u64) -> io::Result<()> {
    write!(file, "{}{CLOSING}", if frames == 0 { OPENING } else { "" })?;
    let folder = folder(index);
    fs::create_dir_all(&folder).and_then(|()| sync_name(&folder))?;
    for number in frames.. {
        match fs::remove_file(folder.join(name(number))) {
            Err(error) if error.kind() == ErrorKind::NotFound => break,
            other => other?,
        }
    }
    Ok(())
}

pub fn write_frame(index: &Path, frame: &Frame, number: u64) -> Result<()> {
    replace(&folder(index).join(name(number)), |out| super::write_xml(out, frame))
}

/// A frame with no time is placed at its number.
pub fn list_frame(file: &mut File, index: &Path, frame: &Frame, number: u64) -> io::Result<()> {
    let (folder, time) = (folder(index), frame.time.unwrap_or(number as f64));
    let folder = quick_xml::escape::escape(folder.file_name().unwrap_or_default().to_string_lossy());
    file.seek(SeekFrom::End(-(CLOSING.len() as i64)))?;
    file.write_all(format!("<DataSet timestep=\"{time:?}\" file=\"{folder}/{}\"/>\n{CLOSING}", name(number)).as_bytes())
}
