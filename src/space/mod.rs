//! Structures that find what is near what: cells, sectors and their zones, and plain searches for pairs.

mod extent;
mod grid;
mod layout;
pub mod mesh;
mod obstacles;
pub mod pairs;
mod tree;
mod view;

pub use extent::Extent;
pub use grid::{FEWEST_BALLS, Grid, LANES, Level};
pub use layout::{Layout, MAX_SLABS, Zone};
pub use view::{Around, Cell, View};
