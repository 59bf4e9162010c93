//! The integration tests, as one binary.

mod binary;
mod checkpoints;
mod command;
mod library;
mod outputs;
mod phold;
