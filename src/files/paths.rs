//! What a path stands for: a file or a stream, and which one.

use super::is_stream;
use super::place::folder;
use std::path::{Component, Path, PathBuf};

pub const STDOUT: &str = "/dev/stdout";

/// An output named `-` is stdout.
pub fn output(path: PathBuf) -> PathBuf {
    if path.as_os_str() == "-" { STDOUT.into() } else { path }
}

/// An absolute path with no links among its folders. The file need not exist.
fn resolved(path: &Path) -> PathBuf {
    match (folder(path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned()),
    }
}

/// Whether two paths lead to one file, however they are spelled and whether or not it exists yet.
pub fn same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (a.metadata(), b.metadata()) {
        use std::os::unix::fs::MetadataExt;
        return (a.dev(), a.ino()) == (b.dev(), b.ino());
    }
    resolved(a) == resolved(b)
}

/// How the checkpoint at `checkpoint` names `path`. Names are relative to its own folder where that makes sense, so that
/// a copy of a run's folder goes on in the copy, and never cuts the original's files.
pub fn seen_from(checkpoint: &Path, path: &Path) -> PathBuf {
    let (base, target) = (resolved(checkpoint), resolved(path));
    let base = folder(&base);
    if path.is_absolute() && (is_stream(path) || !target.starts_with(base)) {
        return path.to_owned();
    }
    let shared = base.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(target.components().skip(shared)).collect()
}

/// The inverse of `seen_from`.
pub fn beside(checkpoint: &Path, stored: &Path) -> PathBuf {
    let path = checkpoint.parent().unwrap_or(Path::new("")).join(stored);
    // The tables may be in the checkpoint's own folder.
    if path == Path::new("") { ".".into() } else { path }
}
