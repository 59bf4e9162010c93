//! The balls that a decision has added so far, kept so that a place is tested against them in constant time.

use crate::physics::vector::{by_axis, square};
use crate::physics::{Domain, Vector};
use rustc_hash::FxHashMap;

const NONE: u32 = u32::MAX;
/// Along one axis. With more, rounding a position could move it by a sizeable part of a cell.
const MOST_CELLS: f64 = (1u64 << 31) as f64;
/// A cell's least width in contact distances. Above 2, a place is within contact of only two cells along each axis.
const WIDTH: f64 = 2.01;

type Cell = [u32; 3];

/// Centres of equal balls, chained by cell. Only cells that hold one are stored, so the box may be of any size.
pub(super) struct Newcomers {
    domain: Domain,
    contact: f64,
    counts: Cell,
    heads: FxHashMap<Cell, u32>,
    /// Each centre, and the one before it in its cell.
    centres: Vec<(Vector, u32)>,
}

impl Newcomers {
    /// Centres that are at most `contact` apart touch.
    pub fn new(domain: Domain, contact: f64) -> Newcomers {
        let count = |d: usize| (domain.size[d] / (WIDTH * contact)).clamp(1.0, MOST_CELLS) as u32;
        let counts = by_axis(|d| if d < domain.dim { count(d) } else { 1 });
        Newcomers { domain, contact, counts, heads: FxHashMap::default(), centres: Vec::new() }
    }

    /// `x` is in the box.
    pub fn insert(&mut self, x: Vector) {
        let cell = by_axis(|d| self.cells_along(d, x[d]).0);
        let next = self.heads.insert(cell, self.centres.len() as u32).unwrap_or(NONE);
        self.centres.push((x, next));
    }

    /// Whether a ball at `x`, which is in the box, would touch one of them.
    pub fn touch(&self, x: Vector) -> bool {
        self.any_near(x, |centre| square(self.domain.nearest_separation(centre, x)) <= self.contact * self.contact)
    }

    /// Tries `test` on centres that include all those within contact of `x`, its own cell's first.
    fn any_near(&self, x: Vector, mut test: impl FnMut(Vector) -> bool) -> bool {
        let along = by_axis(|d| self.cells_along(d, x[d]));
        let pick = |corner: usize, d: usize| if corner >> d & 1 == 0 { Some(along[d].0) } else { along[d].1 };
        let mut cells = (0..8).filter_map(|corner| Some([pick(corner, 0)?, pick(corner, 1)?, pick(corner, 2)?]));
        cells.any(|cell| {
            let first = self.heads.get(&cell).map(|&head| &self.centres[head as usize]);
            std::iter::successors(first, |&&(_, next)| self.centres.get(next as usize)).any(|&(centre, _)| test(centre))
        })
    }

    /// The cell of a coordinate, and the neighbour that it is nearer to, if there is one.
    fn cells_along(&self, axis: usize, x: f64) -> (u32, Option<u32>) {
        let count = self.counts[axis];
        let place = x / self.domain.size[axis] * f64::from(count);
        let own = (place as u32).min(count - 1);
        let beside = i64::from(own) + if place - f64::from(own) < 0.5 { -1 } else { 1 };
        let exists = count > 1 && (self.domain.periodic[axis] || (0..i64::from(count)).contains(&beside));
        (own, exists.then(|| beside.rem_euclid(count.into()) as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    /// In the box, and within `spread` of its corner or of an image of that.
    fn near_corner(domain: &Domain, spread: f64, random: &mut Random) -> Vector {
        by_axis(|d| {
            let offset = spread * (2.0 * random.uniform() - 1.0);
            if d < domain.dim { offset.rem_euclid(domain.size[d]) } else { 0.0 }
        })
    }

    #[test]
    fn a_place_touches_the_newcomers_exactly_when_it_touches_one_of_them() {
        for seed in 0..60 {
            let mut random = Random::new(seed, Stream::Position, 0, 0);
            let size = by_axis(|_| [1.1, 4.1, 7.0, 30.0, 1e11][random.bits() as usize % 5]);
            let domain = Domain::new(2 + seed as usize % 2, size, by_axis(|_| random.uniform() < 0.6));
            let (mut newcomers, mut centres) = (Newcomers::new(domain, 1.0), Vec::new());
            for _ in 0..1500 {
                let x = near_corner(&domain, 5.0, &mut random);
                let touches = centres.iter().any(|&centre| square(domain.nearest_separation(centre, x)) <= 1.0);
                assert_eq!(newcomers.touch(x), touches, "seed {seed}");
                if !touches {
                    newcomers.insert(x);
                    centres.push(x);
                }
            }
            assert!((1..1500).contains(&centres.len()), "seed {seed}");
        }
    }

    #[test]
    fn a_place_is_tested_against_a_few_centres_however_many_there_are_and_however_large_the_box() {
        for (side, contact) in [(60.0, 1.0), (1e9, 1.0), (60.0, 0.0)] {
            let domain = Domain::new(3, [side; 3], [true; 3]);
            let (mut newcomers, mut random) = (Newcomers::new(domain, contact), Random::new(1, Stream::Position, 0, 0));
            let (mut places, mut tests) = (0, 0);
            while newcomers.centres.len() < 50_000 {
                let x = near_corner(&domain, 30.0, &mut random);
                places += 1;
                newcomers.any_near(x, |_| {
                    tests += 1;
                    false
                });
                if !newcomers.touch(x) {
                    newcomers.insert(x);
                }
            }
            assert!(tests < 20 * places, "{tests} tests for {places} places in a box of {side}");
        }
    }
}
