//! Which sector owns a ball, and which others must see it.
//!
//! Borders cut each axis into slabs, and a sector is one slab of each axis. Further planes, one reach either side of each
//! border, cut the axis into *zones*: within a zone, a ball's owner and its watchers do not change.
//!
//! For balls, borders are one-sided. Of two sectors, only the lower sees into the other: the lower along the first axis on
//! which they differ. So of any two balls within reach, one's owner sees the other.

use super::Extent;
use crate::physics::vector::by_axis;
use crate::physics::vector::nearest;
use crate::physics::{Domain, Vector};
use crate::warp::ProcessId;
use smallvec::{SmallVec, smallvec};

/// A zone's index along each axis.
pub type Zone = [u16; 3];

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
    /// The other slabs within reach of it, through any periodic image.
    below: SmallVec<[ProcessId; 4]>,
    above: SmallVec<[ProcessId; 4]>,
    /// The bounds of the run of zones that differ from it only in `above`.
    run: [f64; 2],
}

impl Layout {
    /// `borders` rise along each axis and lie inside the box. A walled axis has one more slab than borders; a periodic
    /// axis has as many, or one if it has no borders. `reach` is how far one sector sees into another.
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

    /// Calls `visit` once for each sector within reach of the zone, the owner included.
    pub fn each_within_reach(&self, zone: Zone, mut visit: impl FnMut(ProcessId)) {
        let [xs, ys, zs] = self.strips(zone).map(Strip::all);
        for z in &zs {
            for y in &ys {
                xs.iter().for_each(|x| visit(x + y + z));
            }
        }
    }

    /// Those of them that see the zone across one-sided borders, each once and the owner first.
    #[inline]
    pub fn watchers(&self, zone: Zone) -> SmallVec<[ProcessId; 8]> {
        let [x, y, z] = self.strips(zone);
        let mut watchers = smallvec![x.owner + y.owner + z.owner];
        let mut add = |xs: &[ProcessId], ys: &[ProcessId], zs: &[ProcessId]| {
            for sector in xs.iter().flat_map(|x| ys.iter().flat_map(move |y| zs.iter().map(move |z| x + y + z))) {
                if !watchers.contains(&sector) {
                    watchers.push(sector);
                }
            }
        };
        if !(x.below.is_empty() && y.below.is_empty() && z.below.is_empty()) {
            add(&x.below, &y.all(), &z.all());
            add(&[x.owner], &y.below, &z.all());
            add(&[x.owner], &[y.owner], &z.below);
        }
        watchers
    }

    /// A sector's slab along each axis.
    pub fn slabs(&self, sector: ProcessId) -> [usize; 3] {
        by_axis(|d| (sector / self.axes[d].stride) as usize % self.axes[d].slabs())
    }

    /// Whether any of the stretch from `low` to `high` along `axis` is within reach of `slab`.
    pub fn reaches(&self, axis: usize, slab: usize, low: f64, high: f64) -> bool {
        let axis = &self.axes[axis];
        axis.distance(slab, 0.5 * (low + high)) <= axis.reach + 0.5 * (high - low)
    }

    /// Bounds round the zone within which its owner and its watchers stay the same. Along a periodic axis they may lie past
    /// the end of the box.
    pub fn extent(&self, zone: Zone) -> Extent {
        let strips = self.strips(zone);
        // A slab above counts only for a sector that is below along an earlier axis.
        let bounds = by_axis(|d| {
            if strips[..d].iter().all(|strip| strip.below.is_empty()) {
                strips[d].run
            } else {
                [strips[d].low, strips[d].high]
            }
        });
        Extent { low: bounds.map(|ends| ends[0]), high: bounds.map(|ends| ends[1]) }
    }

    /// The part of the sector in `slabs` that no other sees. It may be empty, or lie past the end of a periodic box.
    pub fn interior(&self, slabs: [usize; 3]) -> Extent {
        let bounds = by_axis(|d| {
            let Axis { zones, stride, .. } = &self.axes[d];
            let is_unseen = |strip: &&Strip| strip.owner == slabs[d] as ProcessId * stride && strip.below.is_empty();
            zones.iter().find(is_unseen).map_or([0.0; 2], |strip| strip.run)
        });
        Extent { low: bounds.map(|ends| ends[0]), high: bounds.map(|ends| ends[1]) }
    }

    /// The box's length along each axis that is periodic and cut, else 0.
    pub fn periods(&self) -> Vector {
        by_axis(|d| self.axes[d].period)
    }
}

impl Strip {
    fn all(&self) -> SmallVec<[ProcessId; 8]> {
        let mut all: SmallVec<_> = self.below.iter().chain(&self.above).copied().chain([self.owner]).collect();
        all.sort_unstable();
        all.dedup();
        all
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
        for run in axis.zones.chunk_by_mut(|a, b| (a.owner, &a.below) == (b.owner, &b.below)) {
            let ends = [run[0].low, run[run.len() - 1].high];
            run.iter_mut().for_each(|strip| strip.run = ends);
        }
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
        let owner = (0..self.slabs()).min_by(|&a, &b| self.distance(a, middle).total_cmp(&self.distance(b, middle)));
        let owner = owner.expect("the slabs cover the axis");
        let (x, slabs) = (self.beside(owner, middle), self.slabs());
        // Going outward from the owner, each slab begins where the last one ended.
        let within_reach = |mut gap: f64, next: &dyn Fn(usize) -> Option<usize>| {
            let (mut near, mut slab) = (SmallVec::new(), owner);
            while let Some(further) = next(slab).filter(|_| gap < self.reach && near.len() < slabs) {
                near.push(further as ProcessId * self.stride);
                (slab, gap) = (further, gap + (self.edges[further + 1] - self.edges[further]));
            }
            near
        };
        let wraps = self.period != 0.0;
        let below = within_reach(x - self.edges[owner], &|slab| slab.checked_sub(1).or(wraps.then_some(slabs - 1)));
        let above =
            within_reach(self.edges[owner + 1] - x, &|slab| (wraps || slab + 1 < slabs).then_some((slab + 1) % slabs));
        Strip { low, high, owner: owner as ProcessId * self.stride, below, above, run: [low, high] }
    }

    /// The periodic image of `x` that is nearest to a slab.
    fn beside(&self, slab: usize, x: f64) -> f64 {
        let middle = 0.5 * (self.edges[slab] + self.edges[slab + 1]);
        if self.period == 0.0 { x } else { x - self.period * nearest((x - middle) / self.period) }
    }

    /// From `x` to a slab; negative inside it.
    fn distance(&self, slab: usize, x: f64) -> f64 {
        let x = self.beside(slab, x);
        (self.edges[slab] - x).max(x - self.edges[slab + 1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    #[test]
    fn of_two_points_within_reach_one_owner_sees_the_other_and_mostly_only_one() {
        let (mut random, mut one_sided, mut two_sided) = (Random::new(3, Stream::Position, 0, 0), 0, 0);
        let mut interior = 0;
        for _ in 0..300 {
            let domain = Domain::new(3, [8.0; 3], by_axis(|_| random.uniform() < 0.5));
            let borders = by_axis(|d| {
                let slabs = 1 + random.bits() % 5;
                let first = u64::from(!domain.periodic[d] || slabs == 1);
                (first..slabs).map(|slab| 8.0 * (slab as f64 + 0.6 * random.uniform()) / slabs as f64).collect()
            });
            let layout = Layout::new(&domain, &borders, 1.0);
            for _ in 0..200 {
                let a = by_axis(|_| 1.0 + 6.0 * random.uniform() + if domain.has_walls() { 0.0 } else { 1.0 });
                let mut b = by_axis(|d| a[d] + 2.0 * random.uniform() - 1.0);
                domain.wrap(&mut b, &mut [0; 3]);
                let [of_a, of_b] = [a, b].map(|x| layout.watchers(layout.zone(x)));
                let sides = usize::from(of_a.contains(&of_b[0])) + usize::from(of_b.contains(&of_a[0]));
                assert!(sides > 0, "{a:?} and {b:?} in {layout:?}");
                (one_sided, two_sided) =
                    (one_sided + usize::from(sides == 1), two_sided + usize::from(sides == 2 && of_a[0] != of_b[0]));
                let Extent { low, high } = layout.interior(layout.slabs(of_a[0]));
                let is_interior =
                    (0..3).all(|d| [a[d], a[d] + layout.periods()[d]].iter().any(|x| (low[d]..high[d]).contains(x)));
                assert!(!is_interior || of_a.len() == 1, "{a:?} in {layout:?}");
                interior += usize::from(is_interior);
                let Extent { low, high } = layout.extent(layout.zone(a));
                if (0..3).all(|d| (low[d]..high[d]).contains(&b[d])) {
                    assert_eq!(of_a, of_b);
                }
            }
        }
        assert!(interior > 10_000, "{interior}");
        assert!(one_sided > 10 * two_sided, "{one_sided} against {two_sided}");
    }
}
