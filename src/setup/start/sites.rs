//! The sites of a lattice that fills a box.
//!
//! They are the points of a rectangular grid whose indices have an even sum. With equal steps that is the face-centred
//! cubic lattice; in a plane, with steps as 1 to the root of 3, the hexagonal one. A box of any shape strains them a
//! little, and a slit leaves a single layer, or a few.

use crate::physics::{Domain, Vector};
use crate::setup::fit;
use std::array::from_fn;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sites {
    /// Of the grid, along each axis. Even on a periodic axis, unless there is only one.
    pub planes: [u64; 3],
    first: Vector,
    step: Vector,
    /// The least distance between two sites.
    spacing: f64,
}

impl Sites {
    /// The lattice of at least `count` sites on which balls of this diameter have most room, if they have any.
    pub fn best(domain: &Domain, count: u64, diameter: f64) -> Option<Sites> {
        let mut axes = [0, 1, 2];
        axes[..domain.dim].sort_by(|&a, &b| domain.size[a].total_cmp(&domain.size[b]));
        let (long, [short, middle]) =
            if domain.dim == 2 { (axes[1], [axes[0], 2]) } else { (axes[2], [axes[0], axes[1]]) };
        let mean = fit::root(domain.volume() / count.max(1) as f64, domain.dim);
        let choices = |d: usize| {
            let most = if d < domain.dim { ((3.0 * domain.size[d] / mean) as u64).min(2 * count) + 2 } else { 1 };
            (1..=most).filter(move |&planes| is_allowed(domain, d, planes))
        };
        let lattice = |(across, along): (u64, u64)| {
            let mut planes = [1; 3];
            (planes[short], planes[middle]) = (across, along);
            planes[long] = (2 * count).saturating_sub(1).div_ceil(across * along).max(1);
            planes[long] += u64::from(!is_allowed(domain, long, planes[long]));
            Sites::new(domain, planes, diameter)
        };
        let all = choices(short).flat_map(|across| choices(middle).map(move |along| (across, along))).map(lattice);
        all.reduce(Sites::better)?.clear_of_walls(domain, diameter)
    }

    pub fn count(&self) -> u64 {
        self.planes.iter().product::<u64>().div_ceil(2)
    }

    /// Sites are numbered along x, then y, then z.
    pub fn position(&self, site: u64) -> Vector {
        // Of two successive planes or rows, the one that starts with a site has the odd one over.
        let ([nx, ny, _], split) = (self.planes, |site: u64, pair: u64, first: u64| {
            let (pairs, rest) = (site / pair, site % pair);
            if rest < first { (2 * pairs, rest) } else { (2 * pairs + 1, rest - first) }
        });
        let (k, in_plane) = split(site, nx * ny, (nx * ny).div_ceil(2));
        let (j, in_row) = split(in_plane, nx, (nx + 1 - k % 2) / 2);
        let place = [2 * in_row + (j + k) % 2, j, k];
        from_fn(|d| self.first[d] + place[d] as f64 * self.step[d])
    }

    /// With the outer planes half of `inset` from the walls.
    fn new(domain: &Domain, planes: [u64; 3], inset: f64) -> Sites {
        let axis = |d: usize| match (domain.size[d], planes[d] as f64) {
            _ if d >= domain.dim => (0.0, 0.0),
            (size, count) if domain.periodic[d] || planes[d] == 1 => (0.5 * size / count, size / count),
            (size, count) => (0.5 * inset, (size - inset) / (count - 1.0)),
        };
        let (first, step): (Vector, Vector) = (from_fn(|d| axis(d).0), from_fn(|d| axis(d).1));
        let squared = |d: usize, least: u64| if planes[d] >= least { step[d] * step[d] } else { f64::INFINITY };
        let nearest = (0..3).map(|d| (4.0 * squared(d, 3)).min(squared(d, 2) + squared((d + 1) % 3, 2)));
        Sites { planes, first, step, spacing: nearest.fold(f64::INFINITY, f64::min).sqrt() }
    }

    /// The roomier, or of two that differ only by rounding the one with fewer sites.
    fn better(self, other: Sites) -> Sites {
        let wins = other.spacing > self.spacing * (1.0 + 1e-9)
            || (other.spacing > self.spacing * (1.0 - 1e-9) && other.count() < self.count());
        if wins { other } else { self }
    }

    /// Moves the outer planes off the walls, by about the gap that the balls have between them.
    fn clear_of_walls(self, domain: &Domain, diameter: f64) -> Option<Sites> {
        let layered = (0..domain.dim).filter(|&d| domain.is_walled(d) && self.planes[d] > 1);
        let widest = layered.map(|d| 0.5 * (domain.size[d] - diameter)).fold(self.spacing - diameter, f64::min);
        let gaps = std::iter::successors(Some(widest.min(f64::MAX)), |gap| Some(0.5 * gap));
        gaps.take_while(|&gap| gap > 1e-12 * diameter)
            .map(|gap| (gap, Sites::new(domain, self.planes, diameter + gap)))
            .find_map(|(gap, sites)| (sites.spacing - diameter >= 0.5 * gap).then_some(sites))
    }
}

fn is_allowed(domain: &Domain, axis: usize, planes: u64) -> bool {
    planes == 1 || planes.is_multiple_of(2) || !domain.periodic[axis]
}

/// The box of this volume, with sides within a factor of two, in which an unstrained lattice has most room.
pub(super) fn best_shape(domain: &Domain, count: u64, diameter: f64) -> Option<Domain> {
    let dim = domain.dim;
    let steps = if dim == 2 { [0.5, 0.75f64.sqrt(), 1.0] } else { [0.5f64.sqrt(); 3] };
    let side = fit::root(2.0 * count as f64 * steps.iter().product::<f64>(), dim);
    let choices = |d: usize| {
        let planes = if d < dim { (0.6 * side / steps[d]) as u64..=(1.5 * side / steps[d]) as u64 + 1 } else { 1..=1 };
        planes.filter(move |&planes| planes > 0 && is_allowed(domain, d, planes))
    };
    let shape = |(ny, nz): (u64, u64)| {
        let nx = (2 * count).div_ceil(ny * nz);
        let planes = [nx + u64::from(!is_allowed(domain, 0, nx)), ny, nz];
        let sides: Vector =
            from_fn(|d| planes[d] as f64 * steps[d] + if domain.periodic[d] { 0.0 } else { 1.0 - steps[d] });
        let unit = Domain::new(dim, sides, domain.periodic);
        let shaped =
            Domain::new(dim, sides.map(|side| side * fit::root(domain.volume() / unit.volume(), dim)), domain.periodic);
        let longest = sides[..dim].iter().copied().fold(0.0, f64::max);
        let stretch = longest / sides[fit::shortest_axis(&unit)];
        (stretch <= 2.0).then(|| (Sites::new(&shaped, planes, diameter).spacing * (1.0 - 1e-9 * stretch), shaped))
    };
    let all = choices(1).flat_map(|ny| choices(2).map(move |nz| (ny, nz))).filter_map(shape);
    all.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shaped)| shaped)
}
