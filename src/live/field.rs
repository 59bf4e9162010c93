//! The number density of the entities that are too small to be sent one by one.

use crate::physics::{Domain, Vector};
use crate::state::Scales;
use serde::Serialize;

const MOST_CELLS: usize = 1 << 16;
/// Every graphics card takes a texture with this side.
const LONGEST: f64 = 256.0;
/// With fewer entities in a cell, the picture is mostly noise.
const IN_A_CELL: usize = 24;

pub struct Field {
    domain: Domain,
    shape: [usize; 3],
    /// With x running fastest.
    counts: Vec<u32>,
}

/// What the page needs to read a field's bytes.
#[derive(Serialize)]
pub struct Legend {
    shape: [usize; 3],
    /// The entities in it.
    count: u64,
    /// The count in a cell whose byte is 255.
    top: u32,
}

impl Field {
    /// An empty one, with cells that suit `count` entities.
    pub fn new(domain: &Domain, count: usize) -> Field {
        let side = Scales::spacing(domain, (count / IN_A_CELL).clamp(64, MOST_CELLS));
        let cells = |d: usize| if d < domain.dim { (domain.size[d] / side).round().clamp(1.0, LONGEST) } else { 1.0 };
        let shape = std::array::from_fn(|d| cells(d) as usize);
        Field { domain: *domain, shape, counts: vec![0; shape.iter().product()] }
    }

    pub fn add(&mut self, position: Vector) {
        let along =
            |d: usize| ((position[d] / self.domain.size[d] * self.shape[d] as f64) as usize).min(self.shape[d] - 1);
        let cell = along(0) + self.shape[0] * (along(1) + self.shape[1] * along(2));
        self.counts[cell] += 1;
    }

    /// Appends one byte for each cell.
    pub fn encode(&self, out: &mut Vec<u8>) -> Legend {
        let top = self.counts.iter().copied().max().unwrap_or(0).max(255);
        out.extend(self.counts.iter().map(|&count| (255.0 * f64::from(count) / f64::from(top)).round() as u8));
        Legend { shape: self.shape, count: self.counts.iter().copied().map(u64::from).sum(), top }
    }
}
