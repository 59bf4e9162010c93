//! Finds the balls that are near each other in one configuration: for set-up and analysis, not for the engines.

mod nearest;
#[cfg(test)]
mod tests;

pub use nearest::{Nearest, Neighbour};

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

    /// Whether any image of any ball is within reach of a ball at `x`. It stops at the first, however many there are.
    pub fn any_around(&self, x: Vector, radius: f64, reach: Reach) -> bool {
        self.any_such(x, radius, reach, |_, _| true)
    }

    /// The same, of those that pass a test of their index and their separation.
    pub fn any_such(&self, x: Vector, radius: f64, reach: Reach, mut test: impl FnMut(usize, Vector) -> bool) -> bool {
        let (x, radius) = wrapped(&self.domain, (x, radius));
        self.any_candidate(&Bounds::of((x, radius)), 0, reach, f64::INFINITY, |_, other, shift| {
            let (range, separation) = (reach.of(radius + other.radius), self.domain.separation(x, other.x, shift));
            square(separation) <= range * range && test(other.index, separation)
        })
    }

    /// Every index, with those of near balls mostly together. Searches made in this order find their balls in cache.
    pub fn in_space_order(&self) -> impl Iterator<Item = usize> {
        self.tree.order.iter().map(|&index| index as usize)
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
        self.any_candidate(&leaf.bounds, first, reach, boxes, |place, b, shift| {
            for a in &items[..items.len().min(place - first)] {
                let (separation, range) = (self.domain.separation(a.x, b.x, shift), reach.of(a.radius + b.radius));
                if square(separation) <= range * range {
                    visit(Pair::new(a, b, separation));
                }
            }
            false
        });
    }

    /// Tries `test`, until it holds, on the images of balls from the place `first` on that may be within reach of a
    /// ball in `bounds`.
    #[inline(always)]
    fn any_candidate(
        &self,
        bounds: &Bounds,
        first: usize,
        reach: Reach,
        boxes: f64,
        mut test: impl FnMut(usize, &Item, Shift) -> bool,
    ) -> bool {
        let Some(root) = self.tree.nodes.first() else { return false };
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
                        leaf.places().any(|place| {
                            let item = self.item(place);
                            near(&Bounds::of((item.x, item.radius))) && test(place, &item, shift)
                        })
                    };
                    if self.tree.any_leaf(|node| node.places().end > first && near(&node.bounds), scan) {
                        return true;
                    }
                }
            }
        }
        false
    }
}

#[inline(always)]
fn wrapped(domain: &Domain, (mut x, radius): (Vector, f64)) -> (Vector, f64) {
    domain.wrap(&mut x, &mut [0; 3]);
    (x, radius)
}
