//! Exact, event-driven hard spheres and disks, in parallel by Time Warp.

#[doc(hidden)]
pub mod cli;
pub mod formats;
pub mod measure;
pub mod scenario;
pub mod warp;

mod engine;
mod error;
mod physics;
mod report;
mod run;
mod sector;
mod space;
mod state;

pub use error::{Error, Result};
pub use physics::{Collider, Collision, CollisionRule, Random};
pub use run::{Run, Summary};
pub use scenario::Scenario;
