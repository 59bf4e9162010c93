//! Triangle meshes, and trees of bounding volumes over them.

mod inside;
mod obb;
pub mod shapes;
mod surface;
mod sweep;
mod tree;

pub use obb::Obb;
pub use surface::{Mesh, Triangle, normal};
pub use sweep::Sweep;
pub use tree::{Tree, Volume};
