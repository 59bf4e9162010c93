//! A crystal for any number of balls in a periodic box.
//!
//! Near close packing one vacancy in a thousand sites raises the pressure by 2%, and few counts fill a lattice that lies
//! along the box. But the edges of the box may be any three vectors of the lattice that are nearly at right angles. Their
//! determinant is the number of sites, and among so many some come near the count with next to no strain.
//!
//! As in `sites`, the lattice is the points of a grid whose indices have an even sum.

use crate::physics::vector::{add_scaled, cross, dot, scale, square};
use crate::physics::{Domain, Random, Stream, Vector};
use crate::setup::fit;
use std::array::from_fn;

type Point = [i64; 3];

/// Tilted lattices that are tried, unless one is good enough first.
const TRIES: usize = 400_000;
/// Shares of the pressure that are worth less than a box twice as long as it is wide, and than a tilt.
const STRETCH_COST: f64 = 1e-4;
const TILT_COST: f64 = 2e-4;
const MOST_STRETCH: f64 = 2.0;

/// The bonds of a site, one of each opposite pair. Those of a plane come first.
const BONDS: [&[Point]; 2] =
    [&[[2, 0, 0], [1, 1, 0], [-1, 1, 0]], &[[1, 1, 0], [1, -1, 0], [1, 0, 1], [1, 0, -1], [0, 1, 1], [0, 1, -1]]];
/// Directions of the lattice that are at right angles.
const FRAMES: [&[[Point; 3]]; 2] = [
    &[[[2, 0, 0], [0, 2, 0], [0, 0, 1]], [[0, 2, 0], [-2, 0, 0], [0, 0, 1]]],
    &[
        [[2, 0, 0], [0, 2, 0], [0, 0, 2]],
        [[1, 1, 0], [-1, 1, 0], [0, 0, 2]],
        [[0, 0, 2], [1, 1, 0], [-1, 1, 0]],
        [[-1, 1, 0], [0, 0, 2], [1, 1, 0]],
    ],
];

pub(super) struct Crystal {
    pub domain: Domain,
    /// The share by which vacancies and strain raise its pressure, roughly.
    pub excess: f64,
    /// Coordinates are counted in this part of a side.
    parts: i128,
    /// The step to the next site, the next row and the next plane. None has a component along a later axis.
    steps: [[i128; 3]; 3],
}

impl Crystal {
    /// The one with at least `count` sites whose pressure is nearest to a perfect crystal's, in this box or, if it
    /// `is_free`, in any of its volume.
    pub fn best(domain: &Domain, is_free: bool, count: u64, diameter: f64) -> Option<Crystal> {
        let grid = if domain.dim == 2 { [0.5, 0.75f64.sqrt(), 1.0] } else { [0.5f64.sqrt(); 3] };
        let volume = 2.0 * count as f64 * grid.iter().product::<f64>();
        let spacing = fit::root(domain.volume() / volume, domain.dim);
        let mut search = Search { domain: *domain, is_free, count, diameter, grid, volume, spacing, best: None };
        FRAMES[domain.dim - 2].iter().for_each(|frame| search.try_aligned(frame));
        let mut random = Random::new(0, Stream::Position, 0, 0);
        for _ in 0..TRIES {
            if search.cost() < 2.0 * TILT_COST {
                break;
            }
            search.consider(search.tilted(&mut random), TILT_COST);
        }
        search.best.map(|(cost, edges, domain)| Crystal::new(domain, edges, cost))
    }

    /// Euclid's algorithm turns the bonds, as fractions of the box, into steps.
    fn new(domain: Domain, edges: [Point; 3], excess: f64) -> Crystal {
        let (duals, parts) = duals(edges);
        let parts = i128::from(parts);
        let fractions = |&bond: &Point| duals.map(|dual| i128::from(inner(bond, dual)).rem_euclid(parts));
        let mut rows: Vec<[i128; 3]> = BONDS[domain.dim - 2].iter().map(fractions).collect();
        let mut steps: [[i128; 3]; 3] = from_fn(|axis| from_fn(|d| if d == axis { parts } else { 0 }));
        for (axis, step) in steps.iter_mut().enumerate().rev() {
            for row in &mut rows {
                while row[axis] != 0 {
                    let times = step[axis] / row[axis];
                    (*step, *row) = (*row, from_fn(|d| (step[d] - times * row[d]).rem_euclid(parts)));
                }
            }
        }
        Crystal { domain, excess, parts, steps }
    }

    fn counts(&self) -> [u64; 3] {
        from_fn(|d| (self.parts / self.steps[d][d]) as u64)
    }

    pub fn count(&self) -> u64 {
        self.counts().iter().product()
    }

    /// Sites are numbered in order of their last coordinate.
    pub fn position(&self, site: u64) -> Vector {
        let [nx, ny, _] = self.counts();
        let place = [site % nx, site / nx % ny, site / (nx * ny)].map(i128::from);
        let part = |d: usize| (0..3).map(|axis| place[axis] * self.steps[axis][d]).sum::<i128>() % self.parts;
        from_fn(|d| {
            if d < self.domain.dim { (part(d) as f64 + 0.5) / self.parts as f64 * self.domain.size[d] } else { 0.0 }
        })
    }
}

fn inner(a: Point, b: Point) -> i64 {
    (0..3).map(|d| a[d] * b[d]).sum()
}

/// A point's products with these, over the determinant that comes with them, are its fractions of the edges.
fn duals(edges: [Point; 3]) -> ([Point; 3], i64) {
    let across = |a: Point, b: Point| from_fn(|d| a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3]);
    let duals: [Point; 3] = from_fn(|d| across(edges[(d + 1) % 3], edges[(d + 2) % 3]));
    (duals, inner(edges[0], duals[0]))
}

/// Lengths are in the `spacing` that a perfect crystal would have, but for `domain` and `diameter`.
struct Search {
    domain: Domain,
    is_free: bool,
    count: u64,
    diameter: f64,
    grid: Vector,
    volume: f64,
    spacing: f64,
    best: Option<(f64, [Point; 3], Domain)>,
}

impl Search {
    fn cost(&self) -> f64 {
        self.best.map_or(f64::INFINITY, |(cost, ..)| cost)
    }

    fn vector(&self, point: Point) -> Vector {
        from_fn(|d| point[d] as f64 * self.grid[d])
    }

    fn nearest(&self, vector: Vector) -> Point {
        let exact: Vector = from_fn(|d| vector[d] / self.grid[d]);
        let mut point = exact.map(|x| libm::round(x) as i64);
        if point.iter().sum::<i64>() % 2 != 0 {
            let miss = |d: usize| exact[d] - point[d] as f64;
            let loss = |&d: &usize| (0.5 - miss(d).abs()) * self.grid[d] * self.grid[d];
            let axis = (0..self.domain.dim).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(0);
            point[axis] += if miss(axis) < 0.0 { -1 } else { 1 };
        }
        point
    }

    /// The least and the most that an edge may be.
    fn lengths(&self, axis: usize) -> [f64; 2] {
        let usual = fit::root(self.volume, self.domain.dim);
        if self.is_free { [0.62 * usual, 1.6 * usual] } else { [self.domain.size[axis] / self.spacing; 2] }
    }

    fn try_aligned(&mut self, frame: &[Point; 3]) {
        let last = self.domain.dim - 1;
        let [across, along] = [0, 1].map(|axis| {
            let [least, most] =
                self.lengths(axis).map(|length| (length / square(self.vector(frame[axis])).sqrt()) as i64);
            if axis < last { least.max(1)..=most + 1 } else { 1..=1 }
        });
        for (i, j) in across.flat_map(|i| along.clone().map(move |j| (i, j))) {
            let mut times = [i, j, 1];
            times[last] = (2 * self.count).div_ceil((i * j * duals(*frame).1) as u64) as i64;
            self.consider(from_fn(|d| frame[d].map(|part| part * times[d])), 0.0);
        }
    }

    /// Edges that are at right angles and hold the balls, but for their rounding to the lattice.
    fn tilted(&self, random: &mut Random) -> [Point; 3] {
        let dim = self.domain.dim;
        let mut edge = |axis: usize, normal_to: Option<Vector>| {
            let drawn = from_fn(|d| if d < dim { random.uniform() - 0.5 } else { 0.0 });
            let drawn = normal_to.map_or(drawn, |other| add_scaled(drawn, other, -dot(drawn, other) / square(other)));
            let [least, most] = self.lengths(axis);
            self.nearest(scale(drawn, (least + (most - least) * random.uniform()) / square(drawn).sqrt()))
        };
        let first = edge(0, None);
        let closing = |a: Point, b: Point| {
            let normal = cross(self.vector(a), self.vector(b));
            self.nearest(scale(normal, self.volume / square(normal).max(0.1)))
        };
        if dim == 2 {
            return [first, closing([0, 0, 1], first), [0, 0, 1]];
        }
        let second = edge(1, Some(self.vector(first)).filter(|_| first != [0; 3]));
        [first, second, closing(first, second)]
    }

    /// By free-volume theory, the pressure goes as the mean over bonds of the inverse of their gaps.
    fn consider(&mut self, edges: [Point; 3], penalty: f64) {
        let (dim, (duals, parts)) = (self.domain.dim, duals(edges));
        if parts < 2 * self.count as i64 {
            return;
        }
        let (mut domain, mut stretch) = (self.domain, 1.0);
        if self.is_free {
            let shape = Domain::new(dim, edges.map(|edge| square(self.vector(edge)).sqrt()), domain.periodic);
            let factor = fit::root(domain.volume() / shape.volume(), dim);
            domain = Domain::new(dim, shape.size.map(|side| side * factor), domain.periodic);
            stretch = shape.size[..dim].iter().copied().fold(0.0, f64::max) / shape.size[fit::shortest_axis(&shape)];
        }
        let length =
            |&bond: &Point| square(from_fn(|d| inner(bond, duals[d]) as f64 / parts as f64 * domain.size[d])).sqrt();
        let (bonds, mut pressure, mut shortest, mut longest) = (BONDS[dim - 2], 0.0, f64::INFINITY, 0f64);
        for length in bonds.iter().map(length) {
            pressure += (self.spacing - self.diameter) / (length - self.diameter) / bonds.len() as f64;
            (shortest, longest) = (shortest.min(length), longest.max(length));
        }
        // Under more strain than this, sites that are not neighbours could come nearer than those that are.
        let fits = shortest > self.diameter * (1.0 + 1e-12) && longest < 1.2 * shortest;
        let cost = pressure - 1.0 + STRETCH_COST * (stretch - 1.0) + penalty;
        if fits && stretch <= MOST_STRETCH + 1e-9 && cost < self.cost() - 1e-12 {
            self.best = Some((cost, edges, domain));
        }
    }
}
