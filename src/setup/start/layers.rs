//! The balls that random placement has put down so far, by class of size and by cell.

use crate::physics::vector::{by_axis, square};
use crate::physics::{Domain, Vector};
use crate::setup::{GRAIN, fit};
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

const NONE: u32 = u32::MAX;

/// Equal boxes that fill the domain.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub counts: [usize; 3],
    pub per_length: Vector,
}

impl Grid {
    /// At most about `most` boxes, none narrower than `least` unless the domain is. Each count is 1 or a multiple of `step`.
    pub fn new(domain: &Domain, most: usize, least: f64, step: usize) -> Grid {
        let mut side = fit::root(domain.volume() / most.max(1) as f64, domain.dim).max(least);
        loop {
            let counts =
                from_fn(|d| if d < domain.dim { ((domain.size[d] / side) as usize / step * step).max(1) } else { 1 });
            if counts.iter().map(|&count| count as f64).product::<f64>() <= 2.0 * most.max(1) as f64 {
                return Grid { counts, per_length: from_fn(|d| counts[d] as f64 / domain.size[d]) };
            }
            side *= 1.2;
        }
    }

    pub fn index(&self, x: Vector) -> usize {
        let [i, j, k] = from_fn(|d| ((x[d] * self.per_length[d]) as usize).min(self.counts[d] - 1));
        i + self.counts[0] * (j + self.counts[1] * k)
    }

    pub fn place_of(&self, index: usize) -> [usize; 3] {
        [index % self.counts[0], index / self.counts[0] % self.counts[1], index / (self.counts[0] * self.counts[1])]
    }

    pub fn len(&self) -> usize {
        self.counts.iter().product()
    }

    /// Tries `test`, until it holds, on runs of successive indices that cover the boxes within `reach` of `x`.
    #[inline(always)]
    fn any_run(&self, domain: &Domain, x: Vector, reach: f64, mut test: impl FnMut(Range<usize>) -> bool) -> bool {
        let Grid { counts, per_length } = *self;
        // Boxes are counted from one domain below, so that none is negative.
        let [xs, ys, zs] = by_axis(|d| {
            let (count, place) = (counts[d], |x: f64| (x * per_length[d] + counts[d] as f64) as usize);
            let (low, high) = (place(x[d] - reach), place(x[d] + reach).saturating_add(1));
            if domain.periodic[d] { low..high.min(low + count) } else { low.max(count)..high.min(2 * count) }
        });
        let wrapped =
            |d: usize, at: usize| at - counts[d] * (usize::from(at >= counts[d]) + usize::from(at >= 2 * counts[d]));
        let first = wrapped(0, xs.start);
        let end = (first + xs.len()).min(counts[0]);
        let beyond = first + xs.len() - end;
        for k in zs {
            for j in ys.clone() {
                let row = counts[0] * (wrapped(1, j) + counts[1] * wrapped(2, k));
                if test(row + first..row + end) || (beyond > 0 && test(row..row + beyond)) {
                    return true;
                }
            }
        }
        false
    }
}

/// A place in the domain at which a ball is tried.
pub(super) struct Probe<'a> {
    domain: &'a Domain,
    x: Vector,
    radius: f64,
    /// Infinite between walls.
    periods: Vector,
}

impl Probe<'_> {
    pub fn new(domain: &Domain, x: Vector, radius: f64) -> Probe<'_> {
        let periods = by_axis(|d| if domain.periodic[d] { domain.size[d] } else { f64::INFINITY });
        Probe { domain, x, radius, periods }
    }

    /// For two centres in the domain this rounds as `Domain::nearest_separation` does, and needs no division.
    #[inline(always)]
    fn overlaps(&self, x: Vector, radius: f64) -> bool {
        let apart = |d: usize| {
            let direct = (self.x[d] - x[d]).abs();
            let round = self.periods[d] - direct;
            if round < direct { round } else { direct }
        };
        square(by_axis(apart)) < (self.radius + radius) * (self.radius + radius)
    }
}

pub(super) struct Slot {
    x: [AtomicU64; 3],
    pub radius: f64,
    next: AtomicU32,
    pub ball: u32,
}

impl Slot {
    pub fn new(ball: u32, radius: f64) -> Slot {
        Slot { x: Default::default(), radius, next: AtomicU32::new(NONE), ball }
    }

    pub fn x(&self) -> Vector {
        from_fn(|d| f64::from_bits(self.x[d].load(Relaxed)))
    }
}

/// The class of balls that is being placed, with those placed so far chained by cell.
pub(super) struct Layer {
    cells: Grid,
    largest: f64,
    heads: Vec<AtomicU32>,
    pub slots: Vec<Slot>,
}

impl Layer {
    /// No slot has a radius above `largest`, and none is placed yet.
    pub fn new(domain: &Domain, slots: Vec<Slot>, largest: f64) -> Layer {
        let cells = Grid::new(domain, slots.len(), 2.0 * largest, 1);
        Layer { cells, largest, heads: (0..cells.len()).map(|_| AtomicU32::new(NONE)).collect(), slots }
    }

    pub fn insert(&self, index: usize, x: Vector) {
        let slot = &self.slots[index];
        (0..3).for_each(|d| slot.x[d].store(x[d].to_bits(), Relaxed));
        self.heads[self.cells.index(x)].update(Release, Acquire, |head| {
            slot.next.store(head, Relaxed);
            index as u32
        });
    }

    #[inline(always)]
    fn chain(&self, cell: usize) -> impl Iterator<Item = &Slot> {
        let slot = |index: u32| self.slots.get(index as usize);
        std::iter::successors(slot(self.heads[cell].load(Acquire)), move |last| slot(last.next.load(Relaxed)))
    }

    pub fn blocks(&self, probe: &Probe) -> bool {
        self.cells.any_run(probe.domain, probe.x, probe.radius + self.largest, |mut run| {
            run.any(|cell| self.chain(cell).any(|slot| probe.overlaps(slot.x(), slot.radius)))
        })
    }

    /// Every slot must have been placed.
    pub fn settle(&self) -> Settled {
        let cell_of = |(index, slot): (usize, &Slot)| (self.cells.index(slot.x()) as u32, index as u32);
        let mut order: Vec<_> = self.slots.par_iter().enumerate().with_min_len(GRAIN).map(cell_of).collect();
        order.par_sort_unstable();
        let mut starts = vec![0; self.cells.len() + 1];
        order.iter().for_each(|&(cell, _)| starts[cell as usize + 1] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let slots = || order.par_iter().with_min_len(GRAIN).map(|&(_, index)| &self.slots[index as usize]);
        let (spheres, balls) = (slots().map(|slot| (slot.x(), slot.radius)), slots().map(|slot| slot.ball));
        Settled { cells: self.cells, largest: self.largest, starts, spheres: spheres.collect(), balls: balls.collect() }
    }
}

/// A class that is all placed. Every try of every smaller ball searches it, so a row of its cells is one stretch of
/// memory: along chains each ball would miss the cache.
pub(super) struct Settled {
    cells: Grid,
    largest: f64,
    /// Where each cell begins in `spheres`, and where the last ends.
    starts: Vec<u32>,
    spheres: Vec<(Vector, f64)>,
    balls: Vec<u32>,
}

impl Settled {
    pub fn blocks(&self, probe: &Probe) -> bool {
        self.any_row(probe, |row| row.iter().any(|&(x, radius)| probe.overlaps(x, radius)))
    }

    #[inline(always)]
    fn any_row(&self, probe: &Probe, mut test: impl FnMut(&[(Vector, f64)]) -> bool) -> bool {
        self.cells.any_run(probe.domain, probe.x, probe.radius + self.largest, |run| {
            test(&self.spheres[self.starts[run.start] as usize..self.starts[run.end] as usize])
        })
    }

    /// Each ball's index and centre.
    pub fn centres(&self) -> impl Iterator<Item = (u32, Vector)> {
        self.balls.iter().zip(&self.spheres).map(|(&ball, &(x, _))| (ball, x))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    fn anywhere(domain: &Domain, random: &mut Random) -> Vector {
        by_axis(|d| if d < domain.dim { random.uniform() * domain.size[d] } else { 0.0 })
    }

    /// Balls with radii from 0.25 to 0.5, which may overlap.
    fn filled(domain: &Domain, count: u32, random: &mut Random) -> Layer {
        let slots = (0..count).map(|ball| Slot::new(ball, 0.25 + 0.25 * random.uniform())).collect();
        let layer = Layer::new(domain, slots, 0.5);
        (0..count as usize).for_each(|index| layer.insert(index, anywhere(domain, random)));
        layer
    }

    #[test]
    fn a_layer_blocks_exactly_the_places_that_overlap_one_of_its_balls_before_and_after_it_settles() {
        let mut blocked = 0;
        for seed in 0..60 {
            let mut random = Random::new(seed, Stream::Position, 0, 0);
            let size = by_axis(|_| [1.1, 2.3, 3.2, 9.0][random.bits() as usize % 4]);
            let domain = Domain::new(2 + seed as usize % 2, size, by_axis(|_| random.uniform() < 0.6));
            let layer = filled(&domain, (domain.volume() * random.uniform()) as u32, &mut random);
            let settled = layer.settle();
            assert!(settled.centres().all(|(ball, x)| layer.slots[ball as usize].x() == x));
            assert_eq!(settled.centres().count(), layer.slots.len());
            for _ in 0..500 {
                let (x, radius) = (anywhere(&domain, &mut random), 0.5 * random.uniform().powi(4));
                let overlaps =
                    |slot: &Slot| square(domain.nearest_separation(x, slot.x())).sqrt() < radius + slot.radius;
                let (probe, expected) = (Probe::new(&domain, x, radius), layer.slots.iter().any(overlaps));
                assert_eq!([layer.blocks(&probe), settled.blocks(&probe)], [expected; 2], "seed {seed}");
                blocked += usize::from(expected);
            }
        }
        assert!((3000..27_000).contains(&blocked), "{blocked}");
    }

    #[test]
    fn a_small_ball_reads_a_few_short_rows_of_a_settled_layer() {
        let (domain, mut random) = (Domain::new(3, [40.0; 3], [true; 3]), Random::new(1, Stream::Position, 0, 0));
        let (settled, mut rows, mut balls) = (filled(&domain, 50_000, &mut random).settle(), 0, 0);
        for _ in 0..1000 {
            settled.any_row(&Probe::new(&domain, anywhere(&domain, &mut random), 0.01), |row| {
                (rows, balls) = (rows + 1, balls + row.len());
                false
            });
        }
        assert!(rows < 5000 && balls < 10_000, "{rows} rows, {balls} balls");
    }
}
