//! The intersecting triangles of two meshes: all of them by tree, or as many as a search finds within a budget.
//!
//! It is public for the sake of bench/contacts, and is no part of the library's stable interface.

mod exact;
mod search;
mod space;
mod swarm;
#[cfg(test)]
mod tests;

pub use exact::{Exact, TreeKind};
pub use search::{Budget, Found, Sample};
pub use swarm::{Method, Swarm, SwarmSettings};

pub use crate::space::mesh::{Cost, Mesh, Obb, Pair, Pose, Sweep, Tree, intersect, normal, shapes};
