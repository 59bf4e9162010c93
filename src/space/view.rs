//! The cells of one level that one sector sees, and those that a ball must scan.

use super::{Extent, Grid, Layout};
use crate::physics::vector::{add, nearest};
use crate::physics::{Domain, Vector};
use std::array::from_fn;

/// A cell's index along each axis of the whole box.
pub type Cell = [u16; 3];

/// Cells that the sector sees are numbered densely; such a number is a *place*. Each axis has one more row, always
/// empty, that stands for everything unseen or beyond a wall.
#[derive(Debug)]
pub struct View {
    pub width: Vector,
    /// 0 along an axis of one cell.
    per_width: Vector,
    cells: [usize; 3],
    /// The box's length along a periodic axis and its inverse, else 0.
    period: (Vector, Vector),
    /// Infinity along an axis of one cell, which is never left; else 0.
    endless: Vector,
    /// What each row adds to a place, from `pad` rows before the box to `pad` after it.
    offsets: [Vec<u32>; 3],
    unseen: [u32; 3],
    pad: [usize; 3],
    pub places: usize,
    /// By the level of the ball that scans.
    stencils: Vec<Stencil>,
    /// The longest diagonal of any region.
    pub span: f64,
}

/// How a ball of some level scans this one.
#[derive(Debug)]
struct Stencil {
    rows: [usize; 3],
    /// Half of `rows`.
    half: Vector,
    /// Where a ball may be, from the low corner of the cells that it scans.
    valid: Extent,
}

/// The block of cells that holds all that a ball can touch while it stays within `valid`.
pub struct Region<'a> {
    /// Summing one entry of each axis gives a place.
    pub rows: [&'a [u32]; 3],
    /// The low corner of the first cell.
    pub corner: Vector,
    pub valid: Extent,
}

impl View {
    pub fn new(domain: &Domain, grid: &Grid, level: usize, layout: &Layout, slabs: [usize; 3]) -> View {
        let cells = grid.levels[level].cells;
        let width: Vector = from_fn(|d| domain.size[d] / cells[d] as f64);
        let stencil = |other: &super::Level| {
            Stencil::new(other.reach + grid.levels[level].reach + 4.0 * grid.overshoot, width, cells)
        };
        let stencils: Vec<_> = grid.levels.iter().map(stencil).collect();
        let pad = from_fn(|d| stencils[0].rows[d] + 1);

        let (mut places, mut unseen, margin) = (1, [0; 3], 4.0 * grid.overshoot);
        let offsets = from_fn(|d| {
            let seen = |row: usize| {
                layout.reaches(d, slabs[d], row as f64 * width[d] - margin, (row + 1) as f64 * width[d] + margin)
            };
            let mut numbers = (0..).map(|row| row * places);
            let rows: Vec<_> = (0..cells[d]).map(|row| if seen(row) { numbers.next() } else { None }).collect();
            unseen[d] = numbers.next().unwrap_or(0);
            // An axis of one cell needs no empty row.
            places = if cells[d] == 1 { places } else { unseen[d] + places };
            let offset = |row: isize| {
                let row = if domain.periodic[d] { row.rem_euclid(cells[d] as isize) } else { row };
                rows.get(row as usize).copied().flatten().unwrap_or(unseen[d])
            };
            (-(pad[d] as isize)..(cells[d] + pad[d]) as isize)
                .map(|row| if cells[d] == 1 { 0 } else { offset(row) })
                .collect()
        });
        let periodic = |value: Vector| from_fn(|d| if domain.periodic[d] { value[d] } else { 0.0 });
        View {
            width,
            per_width: from_fn(|d| if cells[d] == 1 { 0.0 } else { 1.0 / width[d] }),
            cells,
            period: (periodic(domain.size), periodic(domain.size.map(f64::recip))),
            endless: from_fn(|d| if cells[d] == 1 { f64::INFINITY } else { 0.0 }),
            offsets,
            unseen,
            pad,
            places: places as usize,
            span: (0..domain.dim).map(|d| (stencils[0].rows[d] as f64 * width[d]).powi(2)).sum::<f64>().sqrt(),
            stencils,
        }
    }

    /// The cell of a position inside the box, or the nearest cell.
    #[inline(always)]
    pub fn cell(&self, x: Vector) -> Cell {
        from_fn(|d| whole(x[d] * self.per_width[d] - 0.5).1.clamp(0, self.cells[d] as i32 - 1) as u16)
    }

    #[inline(always)]
    fn offset(&self, cell: Cell) -> [u32; 3] {
        from_fn(|d| self.offsets[d][usize::from(cell[d]) + self.pad[d]])
    }

    pub fn sees(&self, cell: Cell) -> bool {
        self.offset(cell).iter().zip(self.unseen).all(|(&offset, unseen)| offset != unseen)
    }

    #[inline(always)]
    pub fn place(&self, cell: Cell) -> usize {
        self.offset(cell).iter().sum::<u32>() as usize
    }

    #[inline(always)]
    pub fn corner(&self, cell: Cell) -> Vector {
        from_fn(|d| f64::from(cell[d]) * self.width[d])
    }

    #[inline(always)]
    pub fn extent(&self, cell: Cell) -> Extent {
        let corner = self.corner(cell);
        Extent {
            low: from_fn(|d| corner[d] - self.endless[d]),
            high: from_fn(|d| corner[d] + self.width[d] + self.endless[d]),
        }
    }

    /// The periodic image of `x` that lies in or beside `cell`.
    #[inline(always)]
    pub fn beside(&self, x: Vector, cell: Cell) -> Vector {
        let centre: Vector = from_fn(|d| (f64::from(cell[d]) + 0.5) * self.width[d]);
        let shift = self.shift(from_fn(|d| x[d] - centre[d]));
        from_fn(|d| x[d] - shift[d] * self.period.0[d])
    }

    /// The whole number of boxes nearest to a difference.
    #[inline(always)]
    pub fn shift(&self, difference: Vector) -> Vector {
        from_fn(|d| nearest(difference[d] * self.period.1[d]))
    }

    /// The cells for a ball of `level` at `x` to scan.
    #[inline(always)]
    pub fn region(&self, level: u8, x: Vector) -> Region<'_> {
        let stencil = &self.stencils[usize::from(level)];
        let (mut corner, mut rows) = ([0.0; 3], [&[][..]; 3]);
        for d in 0..3 {
            let first = whole(x[d] * self.per_width[d] - stencil.half[d]);
            corner[d] = first.0 * self.width[d];
            // Only a speculative ball can be so far out that the limit applies.
            let start = ((first.1 as isize + self.pad[d] as isize) as usize).min(self.offsets[d].len() - stencil.rows[d]);
            rows[d] = &self.offsets[d][start..][..stencil.rows[d]];
        }
        let Extent { low, high } = stencil.valid;
        Region { rows, corner, valid: Extent { low: add(corner, low), high: add(corner, high) } }
    }
}

impl Stencil {
    /// `reach` is the longest contact distance, with the overshoot of both balls.
    fn new(reach: f64, width: Vector, cells: [usize; 3]) -> Stencil {
        /// The least room to move, in cells.
        const ROOM: f64 = 0.02;
        let rows: [usize; 3] = from_fn(|d| if cells[d] == 1 { 1 } else { (2.0 * reach / width[d] + ROOM) as usize + 2 });
        let inset: Vector = from_fn(|d| if cells[d] == 1 { f64::NEG_INFINITY } else { reach });
        let valid = Extent { low: inset, high: from_fn(|d| rows[d] as f64 * width[d] - inset[d]) };
        Stencil { rows, half: from_fn(|d| if cells[d] == 1 { 0.0 } else { rows[d] as f64 / 2.0 }), valid }
    }
}

impl Region<'_> {
    /// The places, first axis fastest, if there are two rows an axis as is nearly always so. Four count if flat.
    #[inline(always)]
    pub fn usual_places(&self) -> Option<([u32; 8], usize)> {
        let [&[x0, x1], &[y0, y1], zs @ (&[z0] | &[z0, _])] = self.rows else { return None };
        let z1 = zs[zs.len() - 1];
        let [a, b, c, d] = [x0 + y0, x1 + y0, x0 + y1, x1 + y1];
        Some(([a + z0, b + z0, c + z0, d + z0, a + z1, b + z1, c + z1, d + z1], 4 * zs.len()))
    }

    /// Calls `visit` with each cell's place, and its row along each axis from the first.
    #[inline(always)]
    pub fn each_cell(&self, mut visit: impl FnMut(usize, [usize; 3])) {
        for (k, z) in self.rows[2].iter().enumerate() {
            for (j, y) in self.rows[1].iter().enumerate() {
                for (i, x) in self.rows[0].iter().enumerate() {
                    visit((x + y + z) as usize, [i, j, k]);
                }
            }
        }
    }
}

/// The nearest whole number, as a float and as an integer, without a conversion.
#[inline(always)]
fn whole(x: f64) -> (f64, i32) {
    const SHIFT: f64 = (3u64 << 51) as f64;
    let shifted = x + SHIFT;
    (shifted - SHIFT, shifted.to_bits() as i32)
}
