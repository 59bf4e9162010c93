//! The native half of the Python package. It passes values on, and has no physics and no defaults.

mod arrays;
mod run;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use warpball::Error;
use warpball::cli::embed::argument;

pyo3::import_exception!(warpball._errors, InputError);
pyo3::import_exception!(warpball._errors, RunError);

/// Names and the TOML text of their values.
type Arguments = Vec<(String, String)>;

fn raised(error: Error) -> PyErr {
    match &error {
        Error::Input(input) => {
            let word = |key: &str, value: Option<&str>| {
                Some(format!("`{}{}`", argument(key), value.map_or(String::new(), |value| format!("={value}"))))
            };
            InputError::new_err((input.worded(word), input.key().map(argument)))
        }
        Error::Write { source, .. } => PyOSError::new_err((source.raw_os_error(), error.to_string())),
        _ => RunError::new_err(error.to_string()),
    }
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use super::arrays::{Reader, read, write};
    #[pymodule_export]
    use super::run::Run;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The command. Returns its exit status.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| warpball::cli::main(words))
    }
}
