//! A command claims its outputs before it does anything else, and holds them to its end. So it never ends with nowhere to
//! write, never shares a file with another, and never replaces one unasked.

use super::lock::release_all;
use super::paths::same_file;
use super::place::{folder, partial_path};
use super::{Lock, Staged, is_stream, open_stream};
use crate::{Error, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file that will be written.
pub struct Claim {
    /// What names it in a message, with a key marked as in `refuse!`.
    pub key: &'static str,
    pub path: PathBuf,
    pub existing: Existing,
    /// Whether the folder that holds it is made if need be.
    pub makes_folder: bool,
}

/// What may be there already.
pub enum Existing {
    Nothing,
    /// A file with one of these contents, which an earlier job left.
    Own(Vec<Fingerprint>),
    Anything,
}

/// A file's length and its CRC-32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(pub u64, pub u32);

impl Fingerprint {
    /// None unless `path` is a file that can be read.
    pub fn of(path: &Path) -> Option<Fingerprint> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(Some(path).filter(|path| path.is_file())?).ok()?);
        let (mut length, mut checksum) = (0, crc32fast::Hasher::new());
        while let bytes @ [_, ..] = file.fill_buf().ok()? {
            let count = bytes.len();
            checksum.update(bytes);
            file.consume(count);
            length += count as u64;
        }
        Some(Fingerprint(length, checksum.finalize()))
    }
}

/// The outputs that a command holds.
#[derive(Default)]
pub struct Claims {
    locks: Vec<(PathBuf, Lock)>,
    /// Each output that must not be replaced if another program writes it meanwhile, and how it looked when claimed.
    guarded: Vec<(PathBuf, Look)>,
    made: Vec<PathBuf>,
}

/// The folders that this process's claims have made, innermost last. One stays only if something is written into it.
static MADE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Ends the process from any thread, as if its claims had been dropped.
pub fn exit(status: i32) -> ! {
    let _no_more = release_all();
    MADE.lock().iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    std::process::exit(status)
}

type Look = Option<(u64, SystemTime)>;

fn look(path: &Path) -> Look {
    path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
}

impl Claims {
    pub fn of(claims: &[Claim], inputs: &[&Path]) -> Result<Claims> {
        let mut held = Claims::default();
        held.take(claims, inputs).map(|()| held)
    }

    /// Once these are dropped, it has changed nothing on disk.
    pub fn take(&mut self, claims: &[Claim], inputs: &[&Path]) -> Result<()> {
        for (index, claim) in claims.iter().enumerate().filter(|(_, claim)| claim.path != Path::new("/dev/null")) {
            if !is_stream(&claim.path) && inputs.iter().any(|input| same_file(input, &claim.path)) {
                return Err(claim.refused("that is the input, which a run never replaces. Choose another name"));
            }
            if let Some(other) = claims[..index].iter().find(|other| other.clashes_with(claim)) {
                return Err(claim.refused(&format!("{} writes the same file. Choose another name", other.key)));
            }
            if is_stream(&claim.path) { claim.check_stream()? } else { self.take_file(claim)? }
        }
        Ok(())
    }

    fn take_file(&mut self, claim: &Claim) -> Result<()> {
        let (path, unwritable) = (&claim.path, |error| claim.unwritable(error));
        if path.as_os_str().is_empty() {
            return Err(Error::output(format!("{} is empty: give the name of a file", claim.key)));
        }
        if path.is_dir() || path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(claim.refused("that is a folder. Give the name of a file"));
        }
        let partial = partial_path(path);
        let folder = folder(&partial);
        if claim.makes_folder {
            let missing = folder.ancestors().take_while(|place| !place.exists() && *place != Path::new(""));
            let missing: Vec<_> = missing.map(Path::to_owned).collect();
            self.made.extend(missing.iter().rev().cloned());
            MADE.lock().extend(missing.into_iter().rev());
            fs::create_dir_all(folder).map_err(unwritable)?;
        }
        if !folder.is_dir() {
            return Err(claim.refused(&format!("there is no folder {}. Create it first", folder.display())));
        }
        if let Some(error) = partial.symlink_metadata().err().filter(|error| error.kind() != ErrorKind::NotFound) {
            return Err(unwritable(error));
        }
        if !self.locks.iter().any(|(held, _)| held == path) {
            let busy = || claim.refused("another run is writing it. Wait for that run, or choose another name");
            self.locks.push((path.clone(), Lock::take(path).map_err(unwritable)?.ok_or_else(busy)?));
        }
        claim.check_existing()?;
        if !matches!(claim.existing, Existing::Anything) {
            self.guarded.push((path.clone(), look(path)));
        }
        Ok(())
    }

    /// Refuses an output that some other program has written since it was claimed.
    pub fn check_untouched(&self, path: &Path) -> Result<()> {
        let is_changed =
            |(held, then): &(PathBuf, Look)| held == path && look(path).is_some_and(|now| Some(now) != *then);
        if self.guarded.iter().any(is_changed) {
            return Err(Error::Failed(format!("another program has written {}, which is left alone", path.display())));
        }
        Ok(())
    }

    /// Puts a claimed output in its place, or if that has been taken, beside it.
    pub fn commit(&self, mut staged: Staged) -> Result<()> {
        let Err(error) = self.check_untouched(&staged.path) else { return staged.commit() };
        let mut names = (1..).map(|number| staged.path.with_added_extension(format!("{number}")));
        let kept = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        staged.path = kept.clone();
        staged.commit().and(Err(Error::Failed(format!("{error}. This command's own is {}", kept.display()))))
    }

    pub fn write(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        self.commit(Staged::text(path, fill)?)
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        self.locks.clear();
        MADE.lock().retain(|folder| !self.made.contains(folder));
        self.made.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

impl Claim {
    /// A file in a folder that exists, which only `force` lets replace another.
    pub fn new(key: &'static str, path: &Path, force: bool) -> Claim {
        let existing = if force { Existing::Anything } else { Existing::Nothing };
        Claim { key, path: path.to_owned(), existing, makes_folder: false }
    }

    fn clashes_with(&self, other: &Claim) -> bool {
        let stages_at = |a: &Claim, b: &Claim| !is_stream(&a.path) && same_file(&partial_path(&a.path), &b.path);
        same_file(&self.path, &other.path) || stages_at(self, other) || stages_at(other, self)
    }

    fn refused(&self, why: &str) -> Error {
        Error::output(format!("{} {}: {why}", self.key, self.path.display()))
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
        let mut device = open_stream(&self.path).map_err(|error| self.unwritable(error))?;
        device.write(&[]).map(drop).map_err(|error| Error::write(&self.path, error))
    }

    fn check_existing(&self) -> Result<()> {
        const REMEDY: &str = "Choose another name, or add «output.force» to replace it";
        match &self.existing {
            Existing::Nothing if self.path.symlink_metadata().is_ok() => {
                Err(self.refused(&format!("the file exists. {REMEDY}")))
            }
            _ if !self.path.exists() => Ok(()),
            Existing::Own(known) if !Fingerprint::of(&self.path).is_some_and(|found| known.contains(&found)) => {
                Err(self.refused(&format!("the file exists, and is not as this run left it. {REMEDY}")))
            }
            _ => File::options().append(true).open(&self.path).map(drop).map_err(|error| self.unwritable(error)),
        }
    }
}
