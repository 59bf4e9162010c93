//! The cells of one level that one sector sees, and those that a ball must scan.

use super::{Extent, Grid, Layout};
use crate::physics::vector::by_axis;
use crate::physics::vector::nearest;
use crate::physics::{Domain, Vector};

/// The least room to move, in cells.
const ROOM: f64 = 0.02;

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
    /// Whether each row lies in the sector's interior.
    interior: [Vec<bool>; 3],
    pub places: usize,
    /// The most rows of a region, and how near one of its balls the surface of another must be to touch it.
    most_rows: [usize; 3],
    reach: f64,
    sides: [[Side; 2]; 3],
    /// The longest diagonal of any region.
    pub span: f64,
}

/// What holds along one axis for a ball in the lower or the upper half of its cell.
#[derive(Clone, Copy, Debug)]
struct Side {
    middle: f64,
    /// To the nearer cell.
    step: f64,
    /// Where the ball may go, from its cell's corner.
    low: f64,
    high: f64,
}

/// Eight cells, the ball's own first; bit `d` of an index means the other cell along axis `d`.
pub struct Around {
    pub places: [u32; 8],
    /// From its own cell to the other, along each axis.
    pub step: Vector,
    /// From its cell's corner. The ball stays in its cell, and out of reach of all but these.
    pub valid: Extent,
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
        let width: Vector = by_axis(|d| domain.size[d] / cells[d] as f64);
        // Both balls may have overshot.
        let reach = grid.levels[level].reach + 4.0 * grid.overshoot;
        let rows = |d: usize| (2.0 * (grid.levels[0].reach + reach) / width[d] + 2.0 * ROOM) as usize + 3;
        let most_rows = by_axis(|d| if cells[d] == 1 { 1 } else { rows(d) });
        let inset = by_axis(|d| if cells[d] == 1 { f64::NEG_INFINITY } else { grid.levels[level].reach + reach });
        let pad = most_rows.map(|rows| rows + 1);

        let (mut places, mut unseen, margin) = (1, [0; 3], 4.0 * grid.overshoot);
        let offsets = by_axis(|d| {
            let seen = |row: usize| {
                layout.reaches(d, slabs[d], row as f64 * width[d] - margin, (row + 1) as f64 * width[d] + margin)
            };
            let fold = grid.levels[level].fold[d];
            let mut numbers = (0..fold as u32).cycle().map(|row| row * places);
            let rows: Vec<_> = (0..cells[d]).map(|row| if seen(row) { numbers.next() } else { None }).collect();
            unseen[d] = rows.iter().flatten().count().min(fold) as u32 * places;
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
        let periodic = |value: Vector| by_axis(|d| if domain.periodic[d] { value[d] } else { 0.0 });
        let (inner, periods) = (layout.interior(slabs).widened(-margin), layout.periods());
        let is_interior = |d: usize, row: usize| {
            let holds = |low: f64| inner.low[d] <= low && low + width[d] <= inner.high[d];
            holds(row as f64 * width[d]) || holds(row as f64 * width[d] + periods[d])
        };
        View {
            interior: by_axis(|d| (0..cells[d]).map(|row| is_interior(d, row)).collect()),
            width,
            per_width: by_axis(|d| if cells[d] == 1 { 0.0 } else { 1.0 / width[d] }),
            cells,
            period: (periodic(domain.size), periodic(domain.size.map(f64::recip))),
            endless: by_axis(|d| if cells[d] == 1 { f64::INFINITY } else { 0.0 }),
            offsets,
            unseen,
            pad,
            places: places as usize,
            span: (0..domain.dim).map(|d| (most_rows[d] as f64 * width[d]).powi(2)).sum::<f64>().sqrt(),
            sides: by_axis(|d| Side::both(width[d], inset[d])),
            most_rows,
            reach,
        }
    }

    /// The cell of a position inside the box, or the nearest cell.
    #[inline(always)]
    pub fn cell(&self, x: Vector) -> Cell {
        by_axis(|d| whole(x[d] * self.per_width[d] - 0.5).1.clamp(0, self.cells[d] as i32 - 1) as u16)
    }

    #[inline(always)]
    fn offset(&self, cell: Cell) -> [u32; 3] {
        by_axis(|d| self.offsets[d][usize::from(cell[d]) + self.pad[d]])
    }

    #[inline(always)]
    pub fn is_interior(&self, cell: Cell) -> bool {
        (0..3).all(|d| self.interior[d][usize::from(cell[d])])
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
        by_axis(|d| f64::from(cell[d]) * self.width[d])
    }

    #[inline(always)]
    pub fn extent(&self, cell: Cell) -> Extent {
        let corner = self.corner(cell);
        Extent {
            low: by_axis(|d| corner[d] - self.endless[d]),
            high: by_axis(|d| corner[d] + self.width[d] + self.endless[d]),
        }
    }

    /// The periodic image of `x` that lies in or beside `cell`.
    #[inline(always)]
    pub fn beside(&self, x: Vector, cell: Cell) -> Vector {
        let centre: Vector = by_axis(|d| (f64::from(cell[d]) + 0.5) * self.width[d]);
        let shift = self.shift(by_axis(|d| x[d] - centre[d]));
        by_axis(|d| x[d] - shift[d] * self.period.0[d])
    }

    /// The whole number of boxes nearest to a difference.
    #[inline(always)]
    pub fn shift(&self, difference: Vector) -> Vector {
        by_axis(|d| nearest(difference[d] * self.period.1[d]))
    }

    /// The cells for a ball of this level to scan, if it is at `x` from the corner of `cell`: its own, and the nearer
    /// one along each axis. This is enough only if `has_room_around`.
    #[inline(always)]
    pub fn around(&self, cell: Cell, x: Vector) -> Around {
        let mut around = Around { places: [0; 8], step: [0.0; 3], valid: Extent::NOWHERE };
        let mut rows = [[0; 2]; 3];
        for d in 0..3 {
            let upper = usize::from(x[d] > self.sides[d][0].middle);
            let side = &self.sides[d][upper];
            let row = &self.offsets[d][usize::from(cell[d]) + self.pad[d] - 1..][..3];
            rows[d] = [row[1], row[2 * upper]];
            (around.step[d], around.valid.low[d], around.valid.high[d]) = (side.step, side.low, side.high);
        }
        for (index, place) in around.places.iter_mut().enumerate() {
            *place = rows[0][index & 1] + rows[1][index >> 1 & 1] + rows[2][index >> 2];
        }
        around
    }

    /// Whether `around` covers all that a ball of this level can touch, in a box so wide that these are its nearest images.
    pub fn has_room_around(&self) -> bool {
        let fewest = |d: usize| {
            if self.period.0[d] != 0.0 {
                4
            } else if d < 2 {
                2
            } else {
                1
            }
        };
        (0..3).all(|d| 2.0 * self.sides[d][1].low < (1.0 - ROOM) * self.width[d] && self.cells[d] >= fewest(d))
    }

    /// Whether the third axis has one cell, so that the first four places of `around` are all.
    pub fn is_flat(&self) -> bool {
        self.cells[2] == 1
    }

    /// The cells for a ball at `x` to scan, whose fully grown radius is `radius`. They leave it room for its `travel`, or for
    /// one cell's width of that.
    #[inline(always)]
    pub fn region(&self, x: Vector, radius: f64, travel: Vector) -> Region<'_> {
        let (mut region, reach) =
            (Region { rows: [&[]; 3], corner: [0.0; 3], valid: Extent::NOWHERE }, radius + self.reach);
        for (d, x) in x.into_iter().enumerate() {
            let (width, offsets) = (self.width[d], &self.offsets[d]);
            let (step, spare) = (travel[d].clamp(-width, width), reach + ROOM * width);
            let [first, last] = [0.5 * (step - step.abs()) - spare, 0.5 * (step + step.abs()) + spare]
                .map(|end| whole((x + end) * self.per_width[d] - 0.5));
            // Only a speculative ball can be so far out that the limits apply.
            let rows = (last.1.wrapping_sub(first.1) as usize).min(self.most_rows[d] - 1) + 1;
            let start = ((first.1 as isize + self.pad[d] as isize) as usize).min(offsets.len() - rows);
            let inset = reach - self.endless[d];
            (region.rows[d], region.corner[d]) = (&offsets[start..][..rows], first.0 * width);
            region.valid.low[d] = region.corner[d] + inset;
            region.valid.high[d] = region.corner[d] + rows as i32 as f64 * width - inset;
        }
        region
    }
}

impl Side {
    fn both(width: f64, inset: f64) -> [Side; 2] {
        let (low, high) = if inset.is_finite() { (0.0, width) } else { (inset, -inset) };
        let middle = width / 2.0;
        [Side { middle, step: -width, low, high: width - inset }, Side { middle, step: width, low: inset, high }]
    }
}

impl Region<'_> {
    /// Calls `visit` with each cell's place, and a position measured from its corner, given that from the first cell's.
    #[inline(always)]
    pub fn each_cell(&self, from_first: [f32; 3], width: [f32; 3], mut visit: impl FnMut(usize, [f32; 3])) {
        let along = |d: usize| {
            (0..).zip(self.rows[d]).map(move |(row, offset)| (offset, from_first[d] - row as f32 * width[d]))
        };
        for (k, z) in along(2) {
            for (j, y) in along(1) {
                for (i, x) in along(0) {
                    visit((i + j + k) as usize, [x, y, z]);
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
