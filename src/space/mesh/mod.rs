//! Triangle meshes, and trees of bounding volumes over them: against a ball in flight, and against each other.

mod crossing;
mod dop;
mod inside;
mod obb;
mod pose;
pub mod shapes;
mod surface;
mod sweep;
#[cfg(test)]
mod tests;
mod traversal;
mod tree;

pub use crossing::intersect;
pub use dop::Dop;
pub use obb::Obb;
pub use pose::Pose;
pub use surface::{Mesh, Triangle, normal};
pub use sweep::Sweep;
pub use traversal::{Cost, Pair, Track};
pub use tree::{Tree, Volume, compact_order};
