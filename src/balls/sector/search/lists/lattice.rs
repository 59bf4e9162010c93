//! Coordinates for neighbour lists: positions as 32-bit fractions, anchors on a lattice, and cells of anchors.
//!
//! A fraction is of the box along a periodic axis, so that differences wrap by themselves and keep their precision
//! anywhere. Along a walled axis it is of somewhat more than the box.

use super::Skin;
use crate::physics::vector::by_axis;
use crate::physics::{Domain, Vector};
use crate::space::Layout;

pub type Fixed = [u32; 3];

const TURN: f64 = (1_u64 << 32) as f64;

/// Added to a float, it leaves the nearest whole number in the last bits.
const WHOLE: f64 = (3_u64 << 51) as f64;

/// A cell to scan: its place, and above that three bytes for the position that is scanned from.
pub type Visit = u64;
pub type Visits = [Visit; 32];

pub struct Lattice {
    to_fixed: Vector,
    origin: Vector,
    /// The length of one step of a fraction.
    pub grain: Vector,
    /// The points of the lattice in a whole turn, and the steps of a fraction between two.
    points: [u32; 3],
    pitch: Vector,
    /// The rows of cells in a whole turn, and the longest range of a list as a fraction.
    rows: [u32; 3],
    range: [u32; 3],
    /// For each row from one before the first to four after the last: what it adds to a place, and in its axis's byte what a
    /// position must be moved by to lie beside it. Each axis has one row, always empty, that stands for all that is unseen.
    offsets: [Vec<Visit>; 3],
    unseen: [u32; 3],
    pub places: usize,
    /// The first fraction at which a whole skin is in the sector's interior, and how many more are.
    interior: [Fixed; 2],
}

impl Lattice {
    /// For the sector in `slabs`, which holds about `balls`. A ghost may be `overshoot` beyond its sight.
    pub fn new(
        domain: &Domain,
        skin: &Skin,
        (layout, slabs): (&Layout, [usize; 3]),
        overshoot: f64,
        balls: usize,
    ) -> Lattice {
        let pad = by_axis(|d| if domain.is_walled(d) { 2.0 * skin.thickness } else { 0.0 });
        let turn = by_axis(|d| skin.least_box().max(if d < domain.dim { domain.size[d] + 2.0 * pad[d] } else { 0.0 }));
        let rows = by_axis(|d| if d < domain.dim { ((turn[d] / skin.cell) as u32).max(1) } else { 1 });
        let seen: [Vec<bool>; 3] = by_axis(|d| {
            let (width, spare) = (turn[d] / f64::from(rows[d]), 1.1 * skin.thickness + 2.0 * overshoot);
            let start = |row: u32| f64::from(row) * width - pad[d];
            (0..rows[d]).map(|row| layout.reaches(d, slabs[d], start(row) - spare, start(row + 1) + spare)).collect()
        });
        let fold = folded(by_axis(|d| seen[d].iter().filter(|&&seen| seen).count()), balls + 512);
        let points = by_axis(|d| (turn[d] / skin.unit) as u32);
        let (mut places, mut unseen) = (1, [0; 3]);
        let offsets = by_axis(|d| {
            let mut numbers = (0..fold[d] as u32).cycle().map(|row| row * places);
            unseen[d] = fold[d] as u32 * places;
            let own: Vec<u32> =
                seen[d].iter().map(|&seen| if seen { numbers.next() } else { None }.unwrap_or(unseen[d])).collect();
            places = if d < domain.dim { unseen[d] + places } else { places };
            let beyond = |row: usize, shift: u32| {
                u64::from(if domain.periodic[d] { own[row] } else { unseen[d] })
                    | u64::from(shift as u8) << (32 + 8 * d)
            };
            let (before, after) = (beyond(own.len() - 1, points[d]), beyond(0, points[d].wrapping_neg()));
            [before].into_iter().chain(own.iter().map(|&offset| offset.into())).chain([after; 4]).collect()
        });
        let interior = layout.interior(slabs).widened(-1.01 * skin.thickness);
        let [low, high] = [interior.low, interior.high]
            .map(|x| by_axis(|d| (x[d] + pad[d]).clamp(0.0, 3.0 * turn[d]) * TURN / turn[d]));
        let count = |d: usize| if domain.periodic[d] { high[d] - low[d] } else { high[d].min(TURN) - low[d] };
        Lattice {
            interior: [low.map(|low| low as u64 as u32), by_axis(|d| count(d) as u32)],
            to_fixed: by_axis(|d| TURN / turn[d]),
            origin: by_axis(|d| WHOLE + pad[d] * TURN / turn[d]),
            grain: by_axis(|d| turn[d] / TURN),
            points,
            pitch: by_axis(|d| TURN / f64::from(points[d])),
            rows,
            range: by_axis(|d| if d < domain.dim { (skin.range() * TURN / turn[d]) as u32 } else { 0 }),
            offsets,
            unseen,
            places: places as usize,
        }
    }

    #[inline(always)]
    pub fn fixed(&self, x: Vector) -> Fixed {
        by_axis(|d| (x[d] * self.to_fixed[d] + self.origin[d]).to_bits() as u32)
    }

    #[inline(always)]
    pub fn is_interior(&self, anchor: Fixed) -> bool {
        let [first, count] = &self.interior;
        (0..3).all(|d| anchor[d].wrapping_sub(first[d]) < count[d])
    }

    /// `a - b`, through the nearest image.
    #[inline(always)]
    pub fn between(&self, a: Fixed, b: Fixed) -> Vector {
        by_axis(|d| f64::from(a[d].wrapping_sub(b[d]) as i32) * self.grain[d])
    }

    /// The nearest point's number along each axis.
    #[inline(always)]
    fn point(&self, x: Fixed) -> [u32; 3] {
        by_axis(|d| ((u64::from(x[d]) * u64::from(self.points[d]) + (1 << 31)) >> 32) as u32)
    }

    /// The nearest point. A whole turn comes out as 0.
    #[inline(always)]
    pub fn anchor(&self, x: Vector) -> Fixed {
        let point = self.point(self.fixed(x));
        by_axis(|d| (f64::from(point[d]) * self.pitch[d] + WHOLE).to_bits() as u32)
    }

    /// The last byte of each of an anchor's numbers, which is enough to tell its distance from those nearby.
    #[inline(always)]
    pub fn bytes(&self, anchor: Fixed) -> [u8; 3] {
        let point = self.point(anchor);
        by_axis(|d| point[d] as u8)
    }

    /// The points from one anchor to another, if they are within a list's range along each axis.
    #[inline(always)]
    pub fn step(&self, from: Fixed, to: Fixed) -> Option<[u8; 3]> {
        let step =
            by_axis(|d| (i64::from(to[d].wrapping_sub(from[d]) as i32) * i64::from(self.points[d]) + (1 << 31)) >> 32);
        (0..3).all(|d| step[d].abs() <= Skin::POINTS_IN_RANGE).then(|| by_axis(|d| step[d] as u8))
    }

    /// The index in `offsets` of a fraction that has had one turn added.
    #[inline(always)]
    fn row(&self, axis: usize, lifted: u64) -> usize {
        ((lifted * u64::from(self.rows[axis])) >> 32) as usize + 1 - self.rows[axis] as usize
    }

    /// The place of an anchor's cell, if the sector sees that.
    #[inline(always)]
    pub fn place(&self, anchor: Fixed) -> Option<u32> {
        let offsets = by_axis(|d| self.offsets[d][self.row(d, u64::from(anchor[d]) + (1 << 32))] as u32);
        (0..3).all(|d| offsets[d] != self.unseen[d]).then(|| offsets[0] + offsets[1] + offsets[2])
    }

    /// Lists the cells within range of an anchor. There are two or three along each axis, which is no branch.
    #[inline(always)]
    pub fn around<'a>(&self, anchor: Fixed, visits: &'a mut Visits) -> &'a [Visit] {
        let (point, mut along, mut counts) = (self.point(anchor), [[0; 4]; 3], [0; 3]);
        for d in 0..3 {
            let (lifted, range) = (u64::from(anchor[d]) + (1 << 32), u64::from(self.range[d]));
            let first = self.row(d, lifted - range);
            counts[d] = (self.row(d, lifted + range) + 1 - first) % 4;
            let (offsets, byte) = (&self.offsets[d][first..first + 4], 32 + 8 * d);
            let own = u64::from(point[d]) << byte;
            along[d] = std::array::from_fn(|row| offsets[row].wrapping_add(own) & (255 << byte | 0xffff_ffff));
        }
        let mut count = 0;
        for k in 0..3 {
            let each = if k < counts[2] { counts[0] } else { 0 };
            for j in 0..3 {
                let plane = along[1][j] + along[2][k];
                visits[count..count + 4].copy_from_slice(&along[0].map(|visit| visit + plane));
                count += if j < counts[1] { each } else { 0 };
            }
        }
        &visits[..count]
    }
}

/// The rows to store along each axis. Rows that far apart share their storage, so that a small cloud in a vast box can have
/// fine cells. A far anchor may then pass for a near one, which is harmless.
fn folded(mut rows: [usize; 3], most: usize) -> [usize; 3] {
    while rows.iter().fold(1_usize, |cells, &rows| cells.saturating_mul(rows)) > most {
        let longest = (0..3).max_by_key(|&d| rows[d]).unwrap_or(0);
        rows[longest] -= rows[longest].div_ceil(16);
    }
    rows
}
