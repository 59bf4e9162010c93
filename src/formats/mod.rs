//! State files: one module a format, all of which read into and write from a [`Frame`].
//!
//! Readers stream their input and allocate for the balls that they find, never for a count that a header claims.
//! They refuse what is wrong in the file itself; whether the balls fit their box is the scenario's question.

#![forbid(unsafe_code)]
// Only the viewer seeks.
#![cfg_attr(not(feature = "viewer"), allow(dead_code))]

mod algs4;
mod csv;
mod dynamo;
mod gsd;
mod lammps;
pub(crate) mod mesh;
pub(crate) mod poses;
mod sph;
mod vtk;
mod xyz;
mod xyzd;

mod bonds;
mod check;
mod compression;
mod detect;
mod fault;
mod format;
mod frame;
mod geometry;
mod laws;
mod losses;
mod read;
#[cfg(feature = "viewer")]
mod reel;
mod roster;
mod source;
mod species;
mod spins;
#[cfg(test)]
mod tests;
mod text;
mod trajectory;
mod twins;
mod write;

pub use bonds::Bonds;
pub use format::Format;
pub use frame::{Frame, Species};
pub use losses::losses;
pub use read::{ReadOptions, read, read_all};
pub use write::write;

pub(crate) use frame::Part;
pub(crate) use laws::{Laws, Steps};
pub(crate) use losses::{filled_in, lost_images};
pub(crate) use read::{lists_sizes, read_all_named, read_named, read_sizes};
#[cfg(feature = "viewer")]
pub(crate) use reel::Reel;
pub(crate) use species::MAX_NAME;
pub(crate) use trajectory::{Mark, TrajectoryWriter};
pub(crate) use write::check_single;
pub(crate) use write::{output_format, stage, stage_parts, takes_parts};
#[cfg(any(test, fuzzing))]
pub(crate) use {read::read_bytes, write::to_bytes};

/// Whether a reader is to parse the next frame, or only find its end and return an empty one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Parse,
    Skip,
}
