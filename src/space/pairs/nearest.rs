//! The few balls nearest to a point. The search's range shrinks as it finds them, so the work does not depend on the
//! density there.

use super::{Pairs, wrapped};
use crate::physics::vector::{by_axis, square};
use crate::physics::{Shift, Vector};
use crate::space::tree::{Bounds, LEAF, larger};

/// Leaves whose centres are kept from one point to the next.
const KEPT: usize = 64;
/// A search begins with this multiple of the squared distance at which the last one ended.
const GUESS: f64 = 1.5;

/// One image of a ball, as seen from a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// From the ball to the point.
    pub separation: Vector,
    pub distance_squared: f64,
    /// Where the ball comes in `Pairs::in_space_order`.
    pub place: usize,
}

impl Neighbour {
    /// Ties are broken by the separation, which unlike an index is the same however the balls are shared out.
    #[inline(always)]
    fn is_before(&self, other: &Neighbour) -> bool {
        let bits = |neighbour: &Neighbour| neighbour.separation.map(f64::to_bits);
        self.distance_squared < other.distance_squared
            || (self.distance_squared == other.distance_squared && bits(self) < bits(other))
    }
}

impl<F> Pairs<F> {
    /// A search for `wanted` neighbours at a time, which is at least 1.
    pub fn nearest(&self, wanted: usize) -> Nearest<'_, F> {
        let kept = vec![(usize::MAX, [[0.0; 3]; LEAF]); KEPT];
        Nearest { pairs: self, wanted, x: [0.0; 3], found: Vec::new(), limit: f64::INFINITY, kept }
    }
}

/// It is quickest if each point is near the last. Its answers do not depend on that.
pub struct Nearest<'a, F> {
    pairs: &'a Pairs<F>,
    wanted: usize,
    x: Vector,
    /// The best so far, in order.
    found: Vec<Neighbour>,
    /// The squared distance beyond which no ball can join `found`.
    limit: f64,
    /// A leaf's place in the tree, and its centres.
    kept: Vec<(usize, [Vector; LEAF])>,
}

impl<F: Fn(usize) -> (Vector, f64) + Sync> Nearest<'_, F> {
    pub fn wanted(&self) -> usize {
        self.wanted
    }

    /// The images nearest to `x`, nearest first, leaving out any that is at `x` itself. There are fewer than wanted
    /// only if no more exist.
    pub fn to(&mut self, x: Vector) -> &[Neighbour] {
        self.x = wrapped(&self.pairs.domain, (x, 0.0)).0;
        for limit in [GUESS * self.limit, f64::INFINITY] {
            self.found.clear();
            self.limit = limit;
            if !self.pairs.tree.nodes.is_empty() {
                self.images(0, [0.0; 3]);
            }
            if self.found.len() == self.wanted {
                break;
            }
        }
        &self.found
    }

    /// Searches the images that agree with `shift` on the axes before `axis`, working outward from the box itself.
    fn images(&mut self, axis: usize, mut shift: Shift) {
        let Pairs { domain, tree, .. } = self.pairs;
        let Some(axis) = (axis..3).find(|&d| domain.periodic[d]) else { return self.descend(0, shift) };
        self.images(axis + 1, shift);
        for boxes in 1_i64.. {
            let mut reached = false;
            for signed in [boxes, -boxes] {
                shift[axis] = signed as f64;
                // The later axes have yet to be shifted, which may close their gaps.
                let gaps = self.gaps(&tree.nodes[0].bounds, shift);
                if square(by_axis(|d| if d <= axis { gaps[d] } else { 0.0 })) <= self.limit {
                    reached = true;
                    self.images(axis + 1, shift);
                }
            }
            if !reached {
                return;
            }
        }
    }

    /// The nearer child goes first, so that the limit has shrunk by the time the other is judged.
    fn descend(&mut self, at: usize, shift: Shift) {
        let tree = &self.pairs.tree;
        let Some([left, right]) = tree.children(at) else { return self.scan(at, shift) };
        let judged = |child: usize| (square(self.gaps(&tree.nodes[child].bounds, shift)), child);
        let (left, right) = (judged(left), judged(right));
        for (least, child) in if left.0 <= right.0 { [left, right] } else { [right, left] } {
            if least <= self.limit {
                self.descend(child, shift);
            }
        }
    }

    fn scan(&mut self, leaf: usize, shift: Shift) {
        let (pairs, slot) = (self.pairs, leaf % KEPT);
        let (places, (kept, centres)) = (pairs.tree.nodes[leaf].places(), &mut self.kept[slot]);
        if std::mem::replace(kept, leaf) != leaf {
            centres.iter_mut().zip(places.clone()).for_each(|(centre, place)| *centre = pairs.item(place).x);
        }
        // Sifting first keeps a branch that cannot be predicted out of the loop over all the balls.
        let (mut within, mut count) = ([0; LEAF], 0);
        for (index, &centre) in centres[..places.len()].iter().enumerate() {
            within[count] = index;
            count += usize::from(square(pairs.domain.separation(self.x, centre, shift)) <= self.limit);
        }
        for &index in &within[..count] {
            let separation = pairs.domain.separation(self.x, self.kept[slot].1[index], shift);
            let distance_squared = square(separation);
            if distance_squared <= self.limit && distance_squared > 0.0 {
                self.offer(Neighbour { separation, distance_squared, place: places.start + index });
            }
        }
    }

    #[inline(always)]
    fn offer(&mut self, neighbour: Neighbour) {
        let mut place = self.found.len();
        self.found.push(neighbour);
        while place > 0 && neighbour.is_before(&self.found[place - 1]) {
            self.found[place] = self.found[place - 1];
            place -= 1;
        }
        self.found[place] = neighbour;
        self.found.truncate(self.wanted);
        if let Some(last) = self.found.get(self.wanted - 1) {
            self.limit = last.distance_squared;
        }
    }

    /// Along each axis, no image of a centre in `bounds` is nearer than this. That holds to the last bit, since a gap
    /// is computed by the same steps as a separation, and rounding keeps order.
    #[inline(always)]
    fn gaps(&self, bounds: &Bounds, shift: Shift) -> Vector {
        let from = |corner: Vector| self.pairs.domain.separation(self.x, corner, shift);
        let (above, below) = (from(bounds.high), from(bounds.low));
        by_axis(|d| larger(larger(above[d], -below[d]), 0.0))
    }
}
