//! The zones that one sector has met, each with all that the sector needs to know of it.

use crate::balls::sector::history::Site;
use crate::physics::Vector;
use crate::physics::vector::nearest;
use crate::space::{Extent, Layout, Zone};
use crate::warp::ProcessId;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub struct Known {
    pub zone: Zone,
    pub owner: ProcessId,
    /// The other sectors that see it.
    pub watchers: Box<[ProcessId]>,
    /// Along each axis that is cut.
    bounds: Box<[Bounds]>,
}

/// The planes either side of a zone along one axis.
#[derive(Clone, Copy)]
struct Bounds {
    axis: usize,
    low: f64,
    high: f64,
    /// Half way between, the box's length and its inverse; or along a walled axis, 0.
    middle: f64,
    period: f64,
    per_period: f64,
}

impl Bounds {
    /// The distances from a position, in any periodic image, down to the lower plane and up to the upper.
    #[inline(always)]
    fn gaps(&self, x: &Vector) -> [f64; 2] {
        let x = x[self.axis] - self.period * nearest((x[self.axis] - self.middle) * self.per_period);
        [x - self.low, self.high - x]
    }
}

impl Known {
    #[inline(always)]
    pub fn holds(&self, x: &Vector) -> bool {
        self.bounds.iter().map(|bounds| bounds.gaps(x)).all(|[below, above]| (below >= 0.0) & (above >= 0.0))
    }

    /// As `Extent::exit`, but no more than `first`.
    #[inline(always)]
    pub fn exit(&self, [x, v, acceleration]: [&Vector; 3], overshoot: f64, mut first: f64) -> f64 {
        for bounds in &self.bounds {
            let [below, above] = bounds.gaps(x);
            let wait =
                Extent::exit_along([below + overshoot, above + overshoot], v[bounds.axis], acceleration[bounds.axis]);
            first = if wait < first { wait } else { first };
        }
        first
    }
}

pub struct Zones {
    layout: Arc<Layout>,
    sector: ProcessId,
    known: Vec<Known>,
    sites: FxHashMap<Zone, Site>,
}

impl Zones {
    /// Where a ball is until its first message is applied.
    pub const NOWHERE: Site = Site::new(0, 0);

    pub fn new(layout: Arc<Layout>, sector: ProcessId) -> Zones {
        let nowhere = Known { zone: [u16::MAX; 3], owner: sector, watchers: Box::new([]), bounds: Box::new([]) };
        Zones { layout, sector, known: vec![nowhere], sites: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn of(&self, site: Site) -> &Known {
        &self.known[site.zone()]
    }

    /// The site of a position inside the box.
    pub fn site_at(&mut self, x: Vector) -> Site {
        self.site(self.layout.zone(x))
    }

    #[inline]
    pub fn site(&mut self, zone: Zone) -> Site {
        self.sites.get(&zone).copied().unwrap_or_else(|| self.meet(zone))
    }

    #[cold]
    fn meet(&mut self, zone: Zone) -> Site {
        let (owner, extent, mut watchers) =
            (self.layout.owner(zone), self.layout.extent(zone), self.layout.watchers(zone).to_vec());
        let seen = watchers.contains(&self.sector);
        watchers.retain(|&sector| sector != self.sector);
        let flags = match (owner == self.sector, watchers.is_empty()) {
            (true, true) => Site::SEEN | Site::OWNED,
            (true, false) => Site::SEEN | Site::OWNED | Site::WATCHED,
            (false, _) => Site::SEEN * u32::from(seen),
        };
        let along = |axis: usize| {
            let (low, high, period) = (extent.low[axis], extent.high[axis], self.layout.periods()[axis]);
            let (middle, per_period) = if period == 0.0 { (0.0, 0.0) } else { (0.5 * (low + high), 1.0 / period) };
            Bounds { axis, low, high, middle, period, per_period }
        };
        let bounds = (0..3).map(along).filter(|bounds| bounds.low.is_finite() || bounds.high.is_finite()).collect();
        let site = Site::new(self.known.len(), flags);
        self.known.push(Known { zone, owner, watchers: watchers.into(), bounds });
        self.sites.insert(zone, site);
        site
    }
}
