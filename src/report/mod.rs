//! Pages that open offline: one HTML file, with its plots as inline SVG and no scripts.

mod axis;
mod diagnosis;
mod heat_map;
mod page;
mod physics;
mod plot;
mod profile;
mod tables;

pub(crate) use axis::Axis;
pub(crate) use diagnosis::{Workload, diagnose};
pub(crate) use heat_map::HeatMap;
pub(crate) use page::{COMMAND, Page, Provenance};
#[cfg(feature = "bodies")]
pub(crate) use physics::add_body_physics;
pub(crate) use physics::add_physics;
pub(crate) use plot::{Plot, Series};
pub(crate) use profile::add_profile;
pub(crate) use tables::{PROFILE_TABLES, profile_tables};
