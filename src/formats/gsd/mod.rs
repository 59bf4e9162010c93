//! GSD: a container of named arrays (`container`), and the HOOMD schema on top of it (`read`, `write`).
//!
//! The `hoomd-gsd` crate is not used: it panics on a truncated file, reads only from a path, and cannot cut a
//! trajectory back to an earlier frame.

mod container;
mod read;
mod spin;
mod write;

pub(super) use container::MAGIC;
pub(super) use read::Reader;
pub(super) use write::{Index, fits_single_precision, write};

// What the schema has no chunk for goes under `log/`, where other programs show it as a logged quantity.
const TIME: &str = "log/warpball/time";
const EXACT_BOX: &str = "log/warpball/box";
const PERIODIC: &str = "log/warpball/periodic";
const IDS: &str = "log/particles/warpball/id";
