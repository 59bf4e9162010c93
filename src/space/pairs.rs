//! Finds the balls that are near each other in one configuration: for set-up and analysis, not for the engines.

use super::tree::{Bounds, LEAF, Node, Tree};
use crate::physics::vector::{scale, square};
use crate::physics::{Domain, Shift, Vector};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::array::from_fn;

/// Two balls are near if their distance is at most `stretch` times the sum of their radii, plus `margin`.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub stretch: f64,
    pub margin: f64,
}

impl Reach {
    /// A multiple of the contact distance: 1 finds the pairs that touch or overlap.
    pub fn contacts(stretch: f64) -> Reach {
        Reach { stretch, margin: 0.0 }
    }

    /// A distance between centres, whatever the radii.
    pub fn centres(margin: f64) -> Reach {
        Reach { stretch: 0.0, margin }
    }

    #[inline(always)]
    fn of(self, contact: f64) -> f64 {
        self.stretch * contact + self.margin
    }
}

/// Two different balls, through one periodic image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The lower index.
    pub a: usize,
    pub b: usize,
    /// From `b` to `a`.
    pub separation: Vector,
    /// The sum of the radii.
    pub contact: f64,
}

impl Pair {
    #[inline(always)]
    pub fn distance(&self) -> f64 {
        square(self.separation).sqrt()
    }

    /// Distance / contact distance - 1: negative for an overlap.
    pub fn gap(&self) -> f64 {
        self.distance() / self.contact - 1.0
    }

    #[inline(always)]
    fn new(a: &Item, b: &Item, separation: Vector) -> Pair {
        let separation = if a.index < b.index { separation } else { scale(separation, -1.0) };
        Pair { a: a.index.min(b.index), b: a.index.max(b.index), separation, contact: a.radius + b.radius }
    }
}

#[derive(Clone, Copy)]
struct Item {
    index: usize,
    x: Vector,
    radius: f64,
}

/// An index of balls that stay where they are. It keeps about 10 bytes a ball, and no copy of the balls.
pub struct Pairs<F> {
    domain: Domain,
    ball: F,
    tree: Tree,
}

impl<F: Fn(usize) -> (Vector, f64) + Sync> Pairs<F> {
    /// `ball` gives the finite centre and radius of each index below `count`. A centre may lie outside the box.
    pub fn new(domain: &Domain, count: usize, ball: F) -> Pairs<F> {
        let tree = Tree::new(domain.dim, count, &|index| wrapped(domain, ball(index)));
        Pairs { domain: *domain, ball, tree }
    }

    /// Folds every pair within reach, once for each image that is, on all cores. The order and the grouping vary from
    /// call to call, so `visit` and `merge` must not depend on them.
    pub fn fold<T: Send>(
        &self,
        reach: Reach,
        empty: impl Fn() -> T + Sync + Send,
        visit: impl Fn(&mut T, Pair) + Sync,
        merge: impl Fn(T, T) -> T + Sync + Send,
    ) -> T {
        let each = |mut total, leaf| {
            self.pairs_from(leaf, reach, f64::INFINITY, &mut |pair| visit(&mut total, pair));
            total
        };
        self.leaves().fold(&empty, each).reduce(&empty, merge)
    }

    /// Every pair within reach, in order of indices. If all balls might overlap, ask `closest` first.
    pub fn within(&self, reach: Reach) -> Vec<Pair> {
        let mut pairs = self.fold(reach, Vec::new, Vec::push, |mut pairs, more| {
            pairs.extend(more);
            pairs
        });
        pairs.par_sort_unstable_by_key(|pair| (pair.a, pair.b, pair.separation.map(f64::to_bits)));
        pairs
    }

    /// The pair with the least `gap`, however large or small that is. Quick even if all the balls overlap.
    pub fn closest(&self) -> Option<Pair> {
        let rank = |pair: &Pair| (pair.gap(), pair.a, pair.b);
        let better = |best: Option<Pair>, other: Option<Pair>| match (best, other) {
            (Some(best), Some(other)) if rank(&other) < rank(&best) => Some(other),
            _ => best.or(other.filter(|pair| pair.contact > 0.0)),
        };
        // Neighbours along the curve give a bound, so that the full search has a short reach.
        let successive = |leaf| {
            let items = self.items(leaf);
            let pair = |two: &[Item]| Pair::new(&two[0], &two[1], self.domain.nearest_separation(two[0].x, two[1].x));
            items.windows(2).map(|two| Some(pair(two))).fold(None, better)
        };
        let bound = self.leaves().map(successive).reduce(|| None, better)?;
        if bound.distance() == 0.0 {
            return Some(bound);
        }
        let reach = Reach::contacts(bound.distance() / bound.contact * (1.0 + 1e-12));
        let search = |leaf| {
            let mut best = None;
            self.pairs_from(leaf, reach, 1.0, &mut |pair| best = better(best, Some(pair)));
            best
        };
        better(Some(bound), self.leaves().map(search).reduce(|| None, better))
    }

    /// Visits each image of each ball within reach of a ball at `x`: its index, and the separation from it to `x`. The
    /// order depends on the balls alone.
    pub fn around(&self, x: Vector, radius: f64, reach: Reach, mut visit: impl FnMut(usize, Vector)) {
        let (x, radius) = wrapped(&self.domain, (x, radius));
        self.candidates(&Bounds::of((x, radius)), 0, reach, f64::INFINITY, |_, other, shift| {
            let (separation, range) = (self.domain.separation(x, other.x, shift), reach.of(radius + other.radius));
            if square(separation) <= range * range {
                visit(other.index, separation);
            }
        });
    }

    fn leaves(&self) -> impl ParallelIterator<Item = &Node> {
        self.tree.nodes.par_iter().with_min_len(64).filter(|node| node.is_leaf())
    }

    #[inline(always)]
    fn item(&self, place: usize) -> Item {
        let index = self.tree.order[place] as usize;
        let (x, radius) = wrapped(&self.domain, (self.ball)(index));
        Item { index, x, radius }
    }

    fn items(&self, leaf: &Node) -> SmallVec<[Item; LEAF]> {
        leaf.places().map(|place| self.item(place)).collect()
    }

    /// The pairs of a ball of `leaf` with one that comes later in the tree, up to `boxes` images away.
    fn pairs_from(&self, leaf: &Node, reach: Reach, boxes: f64, visit: &mut impl FnMut(Pair)) {
        let (items, first) = (self.items(leaf), leaf.places().start);
        let items = items.as_slice();
        self.candidates(&leaf.bounds, first, reach, boxes, |place, b, shift| {
            for a in &items[..items.len().min(place - first)] {
                let (separation, range) = (self.domain.separation(a.x, b.x, shift), reach.of(a.radius + b.radius));
                if square(separation) <= range * range {
                    visit(Pair::new(a, b, separation));
                }
            }
        });
    }

    /// The images of balls, from the place `first` on, that may be within reach of a ball in `bounds`.
    #[inline(always)]
    fn candidates(
        &self,
        bounds: &Bounds,
        first: usize,
        reach: Reach,
        boxes: f64,
        mut visit: impl FnMut(usize, &Item, Shift),
    ) {
        let Some(root) = self.tree.nodes.first() else { return };
        let Domain { size, periodic, .. } = self.domain;
        // Shifting a box rounds differently from shifting a separation.
        let slack: Vector = from_fn(|d| if periodic[d] { 8.0 * f64::EPSILON * size[d] } else { 0.0 });
        let range = |other: &Bounds| reach.of(bounds.radius + other.radius) * (1.0 + 8.0 * f64::EPSILON);
        let [xs, ys, zs] = from_fn(|d| {
            let most = |room: f64| ((range(&root.bounds) + slack[d] + room) / size[d]).min(boxes) as i64;
            if periodic[d] { -most(size[d] - bounds.low[d])..=most(bounds.high[d]) } else { 0..=0 }
        });
        for x in xs {
            for y in ys.clone() {
                for z in zs.clone() {
                    let shift = [x as f64, y as f64, z as f64];
                    let moved = Bounds {
                        low: from_fn(|d| bounds.low[d] - shift[d] * size[d] - slack[d]),
                        high: from_fn(|d| bounds.high[d] - shift[d] * size[d] + slack[d]),
                        ..*bounds
                    };
                    let near = |other: &Bounds| moved.distance_squared(other) <= range(other) * range(other);
                    let scan = |leaf: &Node| {
                        for place in leaf.places() {
                            let item = self.item(place);
                            if near(&Bounds::of((item.x, item.radius))) {
                                visit(place, &item, shift);
                            }
                        }
                    };
                    self.tree.leaves(|node| node.places().end > first && near(&node.bounds), scan);
                }
            }
        }
    }
}

#[inline(always)]
fn wrapped(domain: &Domain, (mut x, radius): (Vector, f64)) -> (Vector, f64) {
    domain.wrap(&mut x, &mut [0; 3]);
    (x, radius)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    fn all_pairs(domain: &Domain, balls: &[(Vector, f64)], reach: Reach) -> Vec<Pair> {
        let images = |d: usize| if domain.periodic[d] { -3..=3 } else { 0..=0 };
        let shifts: Vec<Shift> = images(0)
            .flat_map(|x| images(1).flat_map(move |y| images(2).map(move |z| [x, y, z].map(f64::from))))
            .collect();
        let mut pairs = Vec::new();
        for (a, b) in (0..balls.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let separations = shifts.iter().map(|&shift| domain.separation(balls[a].0, balls[b].0, shift));
            let each = separations.map(|separation| Pair { a, b, separation, contact: balls[a].1 + balls[b].1 });
            pairs.extend(each.filter(|pair| pair.distance() <= reach.of(pair.contact)));
        }
        pairs
    }

    #[test]
    fn the_pairs_are_those_that_trying_all_images_of_all_pairs_finds() {
        for seed in 0..40 {
            let mut random = Random::new(seed, Stream::Position, 0, 0);
            let size = from_fn(|_| 1.5 + 12.0 * random.uniform());
            let domain = Domain::new(2 + seed as usize % 2, size, from_fn(|_| random.uniform() < 0.7));
            let mut ball = |_| {
                let x = from_fn(|d| if d < domain.dim { random.uniform() * size[d] } else { 0.0 });
                (x, if random.uniform() < 0.05 { 0.8 } else { 0.02 })
            };
            let balls: Vec<_> = (0..2 + 5 * seed).map(&mut ball).collect();
            let (pairs, reach) = (Pairs::new(&domain, balls.len(), |i| balls[i]), Reach { stretch: 1.2, margin: 1.0 });
            let (found, expected) = (pairs.within(reach), all_pairs(&domain, &balls, reach));
            assert_eq!(found.len(), expected.len(), "seed {seed}");
            assert!(expected.iter().all(|pair| found.contains(pair)), "seed {seed}");

            let mut around = 0;
            pairs.around(balls[0].0, balls[0].1, reach, |other, _| around += usize::from(other != 0));
            assert_eq!(around, expected.iter().filter(|pair| pair.a == 0).count(), "seed {seed}");

            let far = Reach::centres(if seed < 4 { 99.0 } else { 5.0 });
            let least = all_pairs(&domain, &balls, far).iter().map(Pair::gap).fold(f64::INFINITY, f64::min);
            assert_eq!(pairs.closest().unwrap().gap(), least, "seed {seed}");
        }
    }

    #[test]
    fn clouds_in_a_huge_box_and_heaps_of_overlaps_take_linear_work() {
        const COUNT: usize = 20_000;
        for (spread, radius) in [(40.0, 0.5), (1.0, 50.0), (0.0, 0.5)] {
            let mut random = Random::new(1, Stream::Position, 0, 0);
            let mut centre = |i: usize| from_fn(|_| (i % 3) as f64 * 3e9 + spread * random.uniform());
            let (centres, reads): (Vec<Vector>, _) = ((0..COUNT).map(&mut centre).collect(), AtomicUsize::new(0));
            let ball = |i: usize| {
                reads.fetch_add(1, Relaxed);
                (centres[i], radius)
            };
            let closest = Pairs::new(&Domain::new(3, [1e10; 3], [true; 3]), COUNT, ball).closest().unwrap();
            assert!(closest.gap() < 0.0);
            assert!(reads.into_inner() < 60 * COUNT);
        }
    }

    #[test]
    fn fewer_than_two_balls_have_no_closest_pair() {
        for count in 0..2 {
            assert!(Pairs::new(&Domain::new(3, [2.0; 3], [true; 3]), count, |_| ([1.0; 3], 0.5)).closest().is_none());
        }
    }
}
