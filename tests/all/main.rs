//! The integration tests, as one binary.

mod binary;
mod phold;
