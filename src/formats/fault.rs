//! What is wrong with a file, before its name is attached.

use std::path::Path;

use crate::Error;

pub(super) type Parsed<T> = Result<T, Fault>;

#[derive(Debug)]
pub(super) struct Fault {
    line: Option<u32>,
    message: String,
    /// The file ends inside a frame, as when its writer was killed. Earlier frames are sound.
    pub cut_short: bool,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { line: None, message: message.into(), cut_short: false }
    }

    pub fn cut_short(message: impl Into<String>) -> Fault {
        Fault { cut_short: true, ..Fault::new(message) }
    }

    /// A feature that would change the physics if it were dropped.
    pub fn unmodelled(feature: impl std::fmt::Display, remedy: &str) -> Fault {
        Fault::new(format!("warpball does not model {feature}; {remedy}"))
    }

    pub fn triclinic() -> Fault {
        Fault::unmodelled("a triclinic (tilted) box", "save the state in a box with its edges along the axes")
    }

    /// Places the fault on a line, unless it has one.
    pub fn at(mut self, line: u32) -> Fault {
        self.line.get_or_insert(line);
        self
    }

    /// Says in which part of a line or file the fault lies.
    pub fn within(self, part: &str) -> Fault {
        Fault { message: format!("{part}: {}", self.message), ..self }
    }

    pub fn in_file(self, path: &Path) -> Error {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        Error::file(format!("{}{line}: {}", path.display(), self.message))
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Fault {
        Fault::new(format!("cannot read the file: {error}"))
    }
}

/// Text from a file, made short and safe to print.
pub(super) fn quote(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown: String = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{}{}`", shown.trim(), if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
