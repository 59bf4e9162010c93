//! The kernel's own source files, compiled against loom's atomics and locks, and run in every interleaving.
#![cfg(test)]

#[path = "../../../src/warp/gvt.rs"]
mod gvt;
mod transport;
