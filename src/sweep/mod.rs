//! Sweeps: many scenarios from one study file, one row of results each, with regressions and a page of plots.

mod execute;
mod file;
mod fit;
mod page;
mod regression;
mod store;
mod table;

pub(crate) use execute::{Batch, run};
pub(crate) use file::{Case, Study};
pub(crate) use store::{Status, Store};
pub(crate) use table::Table;
