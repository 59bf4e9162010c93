//! Exact, event-driven hard spheres and disks, in parallel by Time Warp.

pub mod formats;
pub mod warp;

mod error;

pub use error::{Error, Result};
