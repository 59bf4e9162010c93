//! The checks that come before a run, so that it never ends with nowhere to write and never replaces a file unasked.

use super::Lock;
use super::paths::{folder, same_file};
use crate::formats::{is_stream, partial_path};
use crate::{Error, Result};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// A file that a run will write.
pub struct Claim {
    /// The flag that names it.
    pub flag: &'static str,
    pub path: PathBuf,
    /// Whether a file that is already there may be changed.
    pub may_exist: bool,
    /// Whether the run makes the folder that holds it.
    pub makes_folder: bool,
}

/// Changes nothing on disk.
pub fn check(claims: &[Claim], inputs: &[&Path]) -> Result<()> {
    for (index, claim) in claims.iter().enumerate() {
        if claim.path == Path::new("/dev/null") {
            continue;
        }
        if !is_stream(&claim.path) && inputs.iter().any(|input| same_file(input, &claim.path)) {
            return Err(claim.refused("that is the input, which a run never replaces. Choose another name"));
        }
        if let Some(other) = claims[..index].iter().find(|other| same_file(&other.path, &claim.path)) {
            return Err(claim.refused(&format!("{} writes the same file. Choose another name", other.flag)));
        }
        if is_stream(&claim.path) { claim.check_stream()? } else { claim.check_file()? }
    }
    Ok(())
}

impl Claim {
    fn refused(&self, why: &str) -> Error {
        Error::Input(format!("{} {}: {why}", self.flag, self.path.display()))
    }

    fn unwritable(&self, error: std::io::Error) -> Error {
        self.refused(&format!("cannot write there: {error}. Choose another place"))
    }

    fn check_stream(&self) -> Result<()> {
        // Opening a named pipe would wait for its reader, and closing it would end the reader's input.
        #[cfg(unix)]
        if self.path.metadata().is_ok_and(|file| std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type())) {
            return Ok(());
        }
        let mut device = File::options().append(true).open(&self.path).map_err(|error| self.unwritable(error))?;
        device.write(&[]).map(drop).map_err(|error| Error::write(&self.path, error))
    }

    fn check_file(&self) -> Result<()> {
        let missing = self.path.ancestors().find(|path| self.makes_folder && folder(path).exists());
        let path = missing.unwrap_or(&self.path);
        let partial = partial_path(path);
        let folder = folder(&partial);
        if path.is_dir() || path.file_name().is_none() || self.path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(self.refused("that is a folder. Give the name of a file"));
        }
        if !folder.is_dir() {
            return Err(self.refused(&format!("there is no folder {}. Create it first", folder.display())));
        }
        let unwritable = |error| self.unwritable(error);
        if Lock::take(path).is_err() {
            return Err(self.refused("another run is writing it. Wait for that run, or choose another name"));
        }
        match path.symlink_metadata() {
            Ok(_) if !self.may_exist => {
                return Err(self.refused("the file exists. Choose another name, or add --force to replace it"));
            }
            Ok(_) if path.exists() => drop(File::options().append(true).open(path).map_err(unwritable)?),
            _ => {}
        }
        if let Some(error) = partial.symlink_metadata().err().filter(|error| error.kind() != ErrorKind::NotFound) {
            return Err(unwritable(error));
        }
        // Under another name, so that a kill at this moment leaves nothing in the next attempt's way.
        let probe = folder.join(format!(".warpball-{}-{:?}", std::process::id(), std::thread::current().id()));
        let written = fs::write(&probe, b"\n");
        let _ = fs::remove_file(&probe);
        written.map_err(unwritable)
    }
}
