//! Structures that find what is near what.

pub mod pairs;
mod tree;
