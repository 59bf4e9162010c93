//! Exact, event-driven hard spheres and disks, in parallel by Time Warp.
//!
//! A [`Scenario`] says what to simulate, a [`Run`] simulates it, and a [`Summary`] holds the results. The same scenario
//! gives the same bits on every engine, thread count, instruction set and restart.
//!
//! ```
//! let scenario = warpball::Scenario::from_toml("balls = 500\ndensity = 0.3\nwarmup = 1\ntime = 5")?;
//! let summary = warpball::Run::start(&scenario)?.finish()?;
//! let z = summary.estimates.compressibility.expect("there were collisions");
//! assert!((z.value - 3.98).abs() < 0.2);
//! # Ok::<(), warpball::Error>(())
//! ```

// What only a feature uses is left for the linker to drop when that is off.
#![cfg_attr(not(all(feature = "viewer", feature = "bodies", feature = "parquet")), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod formats;
pub mod measure;
pub mod scenario;
pub mod warp;

mod balls;
#[doc(hidden)] // For bench/contacts.
mod baselines;
#[cfg(feature = "bodies")]
mod bodies;
mod digits;
mod error;
mod files;
mod keys;
#[cfg(feature = "viewer")]
mod live;
mod physics;
mod ranks;
mod report;
mod run;
mod setup;
#[doc(hidden)] // `contacts` passes on some of its items.
mod space;
mod state;
#[cfg(feature = "cli")]
mod sweep;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use baselines::contacts;
pub use error::{Error, InputError, InputKind, Result};
pub use physics::{Collider, Collision, CollisionRule, Random};
pub use run::{BodySummary, Projected, Run, StageSummary, Summary, WhatIf};
pub use scenario::Scenario;
pub use setup::FlowCounts;
pub use state::{Event, EventKind, Party, Pose};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
