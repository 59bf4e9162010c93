//! The broad phase: which segments' boxes overlap. Both methods give exactly the same pairs.

mod grid;
mod sweep;

pub use grid::Grid;
pub use sweep::Sweep;

use super::Vector;

/// A box along the cage's axes.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: Vector,
    pub high: Vector,
}

impl Bounds {
    #[inline]
    pub fn overlaps(&self, other: &Bounds) -> bool {
        (self.low.cmplt(other.high) & other.low.cmplt(self.high)).all()
    }
}

pub enum Broad {
    Grid(Grid),
    Sweep(Sweep),
}

impl Broad {
    /// With sweep-and-prune, `slot` must be one that was just removed.
    pub fn insert(&mut self, slot: u32, bounds: Bounds) {
        match self {
            Broad::Grid(grid) => grid.insert(slot, bounds),
            Broad::Sweep(sweep) => sweep.shift(slot, bounds),
        }
    }

    /// Sweep-and-prune leaves the box where it is, to be moved the short way to its successor's place.
    pub fn remove(&mut self, slot: u32, bounds: &Bounds) {
        if let Broad::Grid(grid) = self {
            grid.remove(slot, bounds);
        }
    }

    /// Fills `found` with the other slots whose boxes overlap that of `slot`.
    pub fn neighbours(&self, slot: u32, bounds: &Bounds, found: &mut Vec<u32>) {
        found.clear();
        match self {
            Broad::Grid(grid) => grid.each_overlap(bounds, |other| found.extend(Some(other).filter(|_| other != slot))),
            Broad::Sweep(sweep) => found.extend(sweep.partners(slot)),
        }
    }
}
