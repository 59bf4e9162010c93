//! A uniform grid, with each box listed in the cell of its lowest corner.

use super::Bounds;
use crate::bodies::{Cage, Vector};

/// Up to this many of the largest bodies may be left out when the cells are sized.
const OUTLIERS: usize = 32;

pub struct Grid {
    origin: Vector,
    per_length: Vector,
    shape: [usize; 3],
    /// The longest side of a box in a cell.
    widest: f64,
    cells: Vec<Vec<(Bounds, u32)>>,
    /// Boxes that are too large for the cells. Every search tries them all.
    large: Vec<(Bounds, u32)>,
}

impl Grid {
    /// For the segments of bodies with these bounding radii, in the whole cage.
    pub fn for_cage(cage: &Cage, radii: Vec<f64>) -> Grid {
        Grid::new(cage, Bounds { low: Vector::ZERO, high: cage.size }, radii)
    }

    /// Boxes outside `region` are found too, but more slowly.
    pub fn new(cage: &Cage, region: Bounds, mut radii: Vec<f64>) -> Grid {
        radii.sort_unstable_by(|a, b| b.total_cmp(a));
        let usual = radii.get(OUTLIERS.min(radii.len() / 8)).copied().unwrap_or(0.0);
        let radius = radii.iter().copied().find(|&radius| radius <= 1.5 * usual).unwrap_or(0.0);
        let widest = 1.001 * (2.0 * (radius + cage.tolerance) + cage.leash);
        let (size, mut room) = (region.high - region.low, 8 * radii.len() + 64);
        let shape = [0, 1, 2].map(|d| {
            let cells = ((size[d] / widest) as usize).clamp(1, room);
            room /= cells;
            cells
        });
        let per_length = Vector::from(shape.map(|cells| cells as f64)) / size;
        let cells = vec![Vec::new(); shape.iter().product()];
        Grid { origin: region.low, per_length, shape, widest, cells, large: Vec::new() }
    }

    #[inline]
    fn cell(&self, point: Vector) -> [usize; 3] {
        let scaled = (point - self.origin) * self.per_length;
        [0, 1, 2].map(|d| (scaled[d] as usize).min(self.shape[d] - 1))
    }

    fn list(&mut self, bounds: &Bounds) -> &mut Vec<(Bounds, u32)> {
        if (bounds.high - bounds.low).max_element() >= self.widest {
            return &mut self.large;
        }
        let [x, y, z] = self.cell(bounds.low);
        &mut self.cells[(z * self.shape[1] + y) * self.shape[0] + x]
    }

    pub fn insert(&mut self, slot: u32, bounds: Bounds) {
        self.list(&bounds).push((bounds, slot));
    }

    pub fn remove(&mut self, slot: u32, bounds: &Bounds) {
        let list = self.list(bounds);
        list.swap_remove(list.iter().position(|&(_, listed)| listed == slot).expect("the box was inserted"));
    }

    #[inline]
    pub fn each_overlap(&self, bounds: &Bounds, mut visit: impl FnMut(u32)) {
        let mut scan = |list: &[(Bounds, u32)]| {
            list.iter().filter(|(other, _)| other.overlaps(bounds)).for_each(|&(_, slot)| visit(slot));
        };
        let (from, to) = (self.cell(bounds.low - self.widest), self.cell(bounds.high));
        for z in from[2]..=to[2] {
            for y in from[1]..=to[1] {
                let row = (z * self.shape[1] + y) * self.shape[0];
                self.cells[row + from[0]..=row + to[0]].iter().for_each(|cell| scan(cell));
            }
        }
        scan(&self.large);
    }
}
