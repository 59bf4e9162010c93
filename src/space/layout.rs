//! Which sector owns a ball, and which others must see it.
//!
//! Borders cut each axis into slabs, and a sector is one slab of each axis. Further planes, one reach either side of each
//! border, cut the axis into *zones*: within a zone, a ball's owner and its watchers do not change.

use super::Extent;
use crate::physics::vector::by_axis;
use crate::physics::vector::nearest;
use crate::physics::{Domain, Vector};
use crate::warp::ProcessId;
use smallvec::SmallVec;

/// A zone's index along each axis.
pub type Zone = [u16; 3];

pub type Watchers = SmallVec<[ProcessId; 16]>;

/// Zones are numbered in 16 bits, three to a slab.
pub const MAX_SLABS: usize = 1 << 14;

#[derive(Debug)]
pub struct Layout {
    axes: [Axis; 3],
}

#[derive(Debug)]
struct Axis {
    /// The box's length if the axis is periodic and cut, else 0.
    period: f64,
    /// Slab `i` runs from `edges[i]` to `edges[i + 1]`. The last edge may lie past the end of a periodic box.
    edges: Vec<f64>,
    /// What one slab adds to a sector's number.
    stride: ProcessId,
    reach: f64,
    zones: Vec<Strip>,
}

/// A zone of one axis. Its slabs are already multiplied by the stride.
#[derive(Debug)]
struct Strip {
    low: f64,
    high: f64,
    owner: ProcessId,
    watchers: SmallVec<[ProcessId; 4]>,
}

impl Layout {
    /// `borders` rise along each axis and lie inside the box. A walled axis has one more slab than borders; a periodic
    /// axis has as many, or one if it has no borders. A sector sees every ball within `reach` of it.
    pub fn new(domain: &Domain, borders: &[Vec<f64>; 3], reach: f64) -> Layout {
        let mut stride = 1;
        let axes = by_axis(|d| {
            let axis = Axis::new(domain.periodic[d].then_some(domain.size[d]), &borders[d], reach, stride);
            stride *= axis.slabs() as ProcessId;
            axis
        });
        Layout { axes }
    }

    pub fn shape(&self) -> [usize; 3] {
        by_axis(|d| self.axes[d].slabs())
    }

    pub fn sectors(&self) -> usize {
        self.shape().iter().product()
    }

    /// The zone of a position inside the box.
    #[inline]
    pub fn zone(&self, x: Vector) -> Zone {
        by_axis(|d| {
            let zones = &self.axes[d].zones;
            // Below the first plane of a periodic axis lies the end of the last zone.
            zones.partition_point(|zone| zone.low <= x[d]).checked_sub(1).unwrap_or(zones.len() - 1) as u16
        })
    }

    #[inline(always)]
    fn strips(&self, zone: Zone) -> [&Strip; 3] {
        by_axis(|d| &self.axes[d].zones[usize::from(zone[d])])
    }

    #[inline(always)]
    pub fn owner(&self, zone: Zone) -> ProcessId {
        self.strips(zone).iter().map(|strip| strip.owner).sum()
    }

    /// Whether any sector but the owner sees the zone.
    #[inline(always)]
    pub fn is_shared(&self, zone: Zone) -> bool {
        self.strips(zone).iter().any(|strip| strip.watchers.len() > 1)
    }

    /// Calls `visit` once for each sector that sees the zone, the owner included.
    #[inline(always)]
    pub fn each_watcher(&self, zone: Zone, mut visit: impl FnMut(ProcessId)) {
        let [x, y, z] = self.strips(zone);
        for z in &z.watchers {
            for y in &y.watchers {
                x.watchers.iter().for_each(|x| visit(x + y + z));
            }
        }
    }

    /// A sector's slab along each axis.
    pub fn slabs(&self, sector: ProcessId) -> [usize; 3] {
        by_axis(|d| (sector / self.axes[d].stride) as usize % self.axes[d].slabs())
    }

    /// Whether the sector in `slabs` sees the zone.
    #[inline(always)]
    pub fn sees(&self, slabs: [usize; 3], zone: Zone) -> bool {
        let strips = self.strips(zone);
        (0..3).all(|d| strips[d].watchers.contains(&(slabs[d] as ProcessId * self.axes[d].stride)))
    }

    /// Whether any of the stretch from `low` to `high` along `axis` is within reach of `slab`.
    pub fn reaches(&self, axis: usize, slab: usize, low: f64, high: f64) -> bool {
        let axis = &self.axes[axis];
        axis.distance(slab, 0.5 * (low + high)) <= axis.reach + 0.5 * (high - low)
    }

    /// The zone that the sector in `slabs` has to itself, if it has one, and that zone's bounds.
    pub fn interior(&self, slabs: [usize; 3]) -> Option<(Zone, Extent)> {
        let find = |d: usize| {
            let alone = [slabs[d] as ProcessId * self.axes[d].stride];
            self.axes[d].zones.iter().position(|strip| *strip.watchers == alone).map(|index| index as u16)
        };
        let zone = [find(0)?, find(1)?, find(2)?];
        let strips = self.strips(zone);
        Some((zone, Extent { low: strips.map(|strip| strip.low), high: strips.map(|strip| strip.high) }))
    }

    /// The zone's bounds, in the periodic image nearest to `x`.
    #[inline(always)]
    pub fn extent(&self, zone: Zone, x: Vector) -> Extent {
        let strips = self.strips(zone);
        let shift: Vector = by_axis(|d| {
            let (period, strip) = (self.axes[d].period, strips[d]);
            if period == 0.0 { 0.0 } else { period * nearest((x[d] - 0.5 * (strip.low + strip.high)) / period) }
        });
        Extent { low: by_axis(|d| strips[d].low + shift[d]), high: by_axis(|d| strips[d].high + shift[d]) }
    }
}

impl Axis {
    fn new(period: Option<f64>, borders: &[f64], reach: f64, stride: ProcessId) -> Axis {
        let period = period.filter(|_| !borders.is_empty());
        let enclose = |planes: &[f64]| match period {
            Some(period) => [planes, &[planes[0] + period]].concat(),
            None => [&[f64::NEG_INFINITY], planes, &[f64::INFINITY]].concat(),
        };
        let around = borders.iter().flat_map(|&border| [border - reach, border, border + reach]);
        let mut planes: Vec<f64> =
            around.map(|plane| period.map_or(plane, |period| plane.rem_euclid(period))).collect();
        planes.sort_by(f64::total_cmp);
        planes.dedup();
        let mut axis =
            Axis { period: period.unwrap_or(0.0), edges: enclose(borders), stride, reach, zones: Vec::new() };
        axis.zones = enclose(&planes).windows(2).map(|ends| axis.strip(ends[0], ends[1])).collect();
        axis
    }

    fn slabs(&self) -> usize {
        self.edges.len() - 1
    }

    fn strip(&self, low: f64, high: f64) -> Strip {
        let middle = match (low.is_finite(), high.is_finite()) {
            (true, true) => 0.5 * (low + high),
            (true, false) => low + self.reach,
            (false, true) => high - self.reach,
            (false, false) => 0.0,
        };
        let distance = |&slab: &usize| self.distance(slab, middle);
        let near: Vec<usize> = (0..self.slabs()).filter(|slab| distance(slab) < self.reach).collect();
        let owner = near.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("the slabs cover the axis");
        let number = |&slab: &usize| slab as ProcessId * self.stride;
        Strip { low, high, owner: number(owner), watchers: near.iter().map(number).collect() }
    }

    /// From `x` to a slab; negative inside it.
    fn distance(&self, slab: usize, x: f64) -> f64 {
        let (low, high) = (self.edges[slab], self.edges[slab + 1]);
        let x = if self.period == 0.0 { x } else { x - self.period * nearest((x - 0.5 * (low + high)) / self.period) };
        (low - x).max(x - high)
    }
}
