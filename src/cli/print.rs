//! Results, on stdout.

use crate::files::paths::{STDOUT, same_file};
use crate::{Error, Result};
use std::io::Write;
use std::path::Path;

/// Writes to stdout. Unlike `print!`, it makes a closed pipe or a full disk an error and not a panic.
pub fn result(text: &str) -> Result<()> {
    if super::progress::is_muted() {
        return Ok(());
    }
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|error| Error::write(Path::new(STDOUT), error))
}

/// A command's summary, which goes to stderr if an output has stdout.
pub fn summary(text: &str, is_stdout_taken: bool) -> Result<()> {
    if !is_stdout_taken {
        return result(text);
    }
    super::progress::say(text);
    Ok(())
}

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new(STDOUT) || (same_file(path, Path::new(STDOUT)) && !same_file(path, Path::new("/dev/null")))
}

pub fn is_closed_stdout(error: &Error) -> bool {
    matches!(error, Error::Write { source, path } if source.kind() == std::io::ErrorKind::BrokenPipe && is_stdout(path))
}

/// One object on one line, so that the summaries of many runs can be appended to one file.
pub fn json(value: &impl serde::Serialize) -> Result<String> {
    let text = serde_json::to_string(value).map_err(|error| Error::Failed(format!("cannot write JSON: {error}")))?;
    Ok(text + "\n")
}

/// A path as it must be typed in a shell.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "._-/+,@".contains(c));
    if is_plain { text.into_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
