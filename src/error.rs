//! What can go wrong. Every message names the cause, the place and the remedy.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run could not start or finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an input file is wrong.
    #[error("{0}")]
    Input(InputError),
    /// An output could not be written.
    #[error("cannot write {}: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
    /// The run began and cannot go on.
    #[error("{0}")]
    Failed(String),
}

/// What an [`InputError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputKind {
    /// A key is unknown, out of range, or at odds with another key or with the balls.
    Setting,
    /// A state file, a mesh or a checkpoint cannot be read.
    File,
    /// An output cannot be used: it exists, another job has it, or its format cannot hold the state.
    Output,
}

/// A refusal of what the caller gave. It displays as its message, and dereferences to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    kind: InputKind,
    /// Text and keys by turns. A key may be followed by `=` and a value.
    pieces: Vec<String>,
    key: Option<String>,
    message: String,
}

impl InputError {
    /// What it is about.
    pub fn kind(&self) -> InputKind {
        self.kind
    }

    /// The scenario key to look at first, such as `density` or `species.0.radius`, if the message names any.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The message, with `word` for each key and perhaps its value. Where that gives nothing, the key stands in backticks.
    pub fn worded(&self, word: impl Fn(&str, Option<&str>) -> Option<String>) -> String {
        let key = |piece: &str| match piece.split_once('=') {
            Some((key, value)) => word(key, Some(value)).unwrap_or_else(|| format!("`{key} = {value}`")),
            None => word(piece, None).unwrap_or_else(|| format!("`{piece}`")),
        };
        self.pieces.iter().enumerate().map(|(place, it)| if place % 2 == 0 { it.clone() } else { key(it) }).collect()
    }

    /// In `marked` a key stands as `«key»` or `«key=value»`.
    fn new(kind: InputKind, marked: &str) -> InputError {
        let is_key = |inner: &str| {
            let name = inner.split('=').next().unwrap_or_default();
            !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.'))
        };
        let mut parts = marked.split('«');
        let mut pieces = vec![parts.next().unwrap_or_default().to_owned()];
        for part in parts {
            match part.split_once('»').filter(|(inner, _)| is_key(inner)) {
                Some((key, text)) => pieces.extend([key.to_owned(), text.to_owned()]),
                None => pieces.last_mut().into_iter().for_each(|text| text.extend(["«", part])),
            }
        }
        let key = pieces.get(1).and_then(|piece| piece.split('=').next()).map(str::to_owned);
        let error = InputError { kind, pieces, key, message: String::new() };
        InputError { message: error.worded(|_, _| None), ..error }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::ops::Deref for InputError {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl<T: AsRef<str> + Into<String>> From<T> for InputError {
    fn from(message: T) -> InputError {
        InputError::new(InputKind::Setting, message.as_ref())
    }
}

impl Error {
    /// The scenario key that an [`Error::Input`] is about, if it names any.
    pub fn key(&self) -> Option<&str> {
        if let Error::Input(input) = self { input.key() } else { None }
    }

    pub(crate) fn setting(marked: impl AsRef<str>) -> Error {
        Error::Input(InputError::new(InputKind::Setting, marked.as_ref()))
    }

    pub(crate) fn file(marked: impl AsRef<str>) -> Error {
        Error::Input(InputError::new(InputKind::File, marked.as_ref()))
    }

    pub(crate) fn output(marked: impl AsRef<str>) -> Error {
        Error::Input(InputError::new(InputKind::Output, marked.as_ref()))
    }

    pub(crate) fn write(path: &Path, source: std::io::Error) -> Error {
        Error::Write { path: path.to_owned(), source }
    }

    /// Begins a refusal with the place that it is about.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Error {
        if let Error::Input(InputError { pieces, message, .. }) = &mut self {
            [&mut pieces[0], message].into_iter().for_each(|text| *text = format!("{place}: {text}"));
        }
        self
    }

    /// Gives a refusal the key that it is about, whatever its message names.
    pub(crate) fn about(mut self, key: String) -> Error {
        if let Error::Input(input) = &mut self {
            input.key = Some(key);
        }
        self
    }
}

/// Returns a refusal of a setting. Its message marks each key as `«key»` or `«key=value»`.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::setting(format!($($message)*)))
    };
}
pub(crate) use refuse;
