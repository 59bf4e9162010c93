//! The integration tests, as one binary.

mod binary;
mod bodies;
mod checkpoints;
mod claims;
mod command;
mod contacts;
mod convert;
#[cfg(feature = "parquet")]
mod event_log;
mod layout;
mod library;
mod lists;
mod losses;
mod measurements;
mod obstacles;
mod outputs;
mod phold;
mod profiling;
mod restarts;
mod scale;
mod scenario;
mod steering;
mod sweep;
mod view;
mod wording;
