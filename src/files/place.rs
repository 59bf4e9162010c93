//! How bytes get to a path: a file is filled under another name and then renamed, and a stream is written in place.

use crate::{Error, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// A file that is whole and durable, but not yet in its place. Dropping it removes it.
#[must_use]
pub struct Staged {
    pub path: PathBuf,
    /// A stream has been written already, and has none.
    pub partial: Option<PathBuf>,
}

impl Staged {
    /// Fills a new file beside `path`, or writes to it if it is a stream.
    pub fn file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Staged> {
        let staged = Staged { path: path.to_owned(), partial: (!is_stream(path)).then(|| partial_path(path)) };
        let write = || match &staged.partial {
            None => fill(&mut open_stream(path)?),
            Some(partial) => {
                let _ = fs::remove_file(partial);
                let mut file = File::create_new(partial)?;
                fill(&mut file).and_then(|()| file.sync_data())
            }
        };
        write().map_err(|error| Error::write(path, error)).map(|()| staged)
    }

    pub fn text(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Staged> {
        Staged::file(path, |file| buffered(file, fill))
    }

    /// Renames it into place, so that the path is never half written.
    pub fn commit(mut self) -> Result<()> {
        let Some(partial) = &self.partial else { return Ok(()) };
        fs::rename(partial, through_links(&self.path)).map_err(|error| Error::write(&self.path, error))?;
        self.partial = None;
        sync_name(&self.path).map_err(|error| Error::write(&self.path, error))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = self.partial.take().map(fs::remove_file);
    }
}

/// Replaces an old file at `path` once the new one is whole.
pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Staged::text(path, fill)?.commit()
}

pub fn buffered(file: &mut File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    fill(&mut out).and_then(|()| out.flush())
}

/// Makes a file's name durable, which is its folder's business. Some systems cannot open or flush a folder.
pub fn sync_name(path: &Path) -> io::Result<()> {
    match File::open(folder(&through_links(path))).map(|folder| folder.sync_all()) {
        Ok(Err(error)) if !matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Err(error),
        _ => Ok(()),
    }
}

/// Whether `path` is written in place and never replaced: a device, a pipe, or a descriptor that the shell has opened.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root))
        || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// A descriptor that this process was given is shared. Opened again it would have an offset of its own, and whatever else
/// is written to the first would land on top.
pub fn open_stream(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    if let Some(number) = descriptor(path).filter(|_| path.exists()) {
        // SAFETY: the path exists, so the descriptor is open, and it is only duplicated.
        return unsafe { std::os::fd::BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from);
    }
    File::options().append(true).open(path)
}

#[cfg(unix)]
fn descriptor(path: &Path) -> Option<std::os::fd::RawFd> {
    match path.to_str()? {
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        other => other.strip_prefix("/dev/fd/").or(other.strip_prefix("/proc/self/fd/"))?.parse().ok(),
    }
}

/// The folder that holds `path`.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where a file is staged. The name is fixed, so that killed writers leave one stray file between them, which the next
/// removes.
pub fn partial_path(path: &Path) -> PathBuf {
    through_links(path).with_added_extension("partial")
}

/// The file that a symbolic link names, whether or not it exists yet.
pub fn through_links(path: &Path) -> PathBuf {
    let dangling = || Some(path.parent()?.join(fs::read_link(path).ok()?));
    fs::canonicalize(path).ok().or_else(dangling).unwrap_or_else(|| path.to_owned())
}
