//! Cells that split and merge while running: the leaves of a binary tree, each a block of the finest lattice.
//!
//! Every leaf keeps a list of the leaves adjacent to it, which a split or a merge patches.

use super::Search;
use super::bins::Bins;
use super::lattice::{Lattice, Place};
use crate::physics::{Shift, Vector};
use crate::state::State;

/// A cell is halved when its load is above `split`, and two halves are joined when their load is below `merge`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thresholds {
    /// Whether the load is a packing fraction, as Paulo and Malone propose, or a count of balls, as in Harless's work.
    pub by_density: bool,
    pub split: Option<f64>,
    /// Not above `split`.
    pub merge: Option<f64>,
}

const SPLIT_COUNT: f64 = 3.0;
/// Of the mean packing fraction. Above it the first cell, which is the box, would never split.
const SPLIT_DENSITY: f64 = 0.9;
/// Of the threshold for a split: the gap keeps a cell from splitting and merging by turns.
const MERGE: f64 = 0.5;

/// The lowest and the highest place.
type Block = [Place; 2];
type Image = [i8; 3];

#[derive(Default)]
struct Node {
    block: Block,
    parent: Option<usize>,
    /// The first of the two, which are stored side by side.
    children: Option<usize>,
    /// For a leaf: its balls, and the adjacent leaves, itself included.
    balls: usize,
    adjacent: Vec<(u32, Image)>,
}

#[derive(Default)]
pub struct Tree {
    lattice: Lattice,
    nodes: Vec<Node>,
    /// Pairs of nodes that merges have freed.
    spare: Vec<usize>,
    bins: Bins,
    /// If the load is a density: the packing fraction of one mean ball in one cell of the lattice.
    packing: Option<f64>,
    split: f64,
    merge: f64,
}

fn contains([low, high]: Block, place: Place) -> bool {
    (0..3).fold(true, |inside, d| inside & (low[d] <= place[d]) & (place[d] <= high[d]))
}

impl Tree {
    pub fn new(state: &State, thresholds: Thresholds) -> Tree {
        let (lattice, balls) = (Lattice::new(state, Lattice::finest(state, 0.0), 0.0), state.balls.len());
        let density = state.packing_fraction();
        let ball_volume = density * state.dynamics.free_volume() / balls.max(1) as f64;
        let default = if thresholds.by_density { SPLIT_DENSITY * density } else { SPLIT_COUNT };
        let split = thresholds.split.or(thresholds.merge.map(|merge| merge / MERGE)).unwrap_or(default);
        let images = |d: usize| {
            let most = if lattice.periodic[d] { lattice.reach[d].min(i8::MAX.into()) as i8 } else { 0 };
            -most..=most
        };
        let adjacent = images(0).flat_map(|x| images(1).flat_map(move |y| images(2).map(move |z| (0, [x, y, z]))));
        let block = [[0; 3], lattice.cells.map(|count| count - 1)];
        Tree {
            nodes: vec![Node { block, adjacent: adjacent.collect(), ..Node::default() }],
            spare: Vec::new(),
            bins: Bins::new(1, balls),
            packing: thresholds.by_density.then(|| ball_volume / lattice.width.iter().product::<f64>()),
            split,
            merge: thresholds.merge.unwrap_or(MERGE * split),
            lattice,
        }
    }

    fn load(&self, node: usize, balls: usize) -> f64 {
        let [low, high] = self.nodes[node].block;
        let cells = || (0..3).map(|d| f64::from(high[d] - low[d] + 1)).product::<f64>();
        balls as f64 * self.packing.map_or(1.0, |packing| packing / cells())
    }

    fn home(&self, ball: u32) -> usize {
        self.bins.home(ball).unwrap_or(0)
    }

    /// The leaf that holds `place`, looked for from a node near it.
    fn leaf(&self, mut node: usize, place: Place) -> usize {
        while let Some(parent) = self.nodes[node].parent.filter(|_| !contains(self.nodes[node].block, place)) {
            node = parent;
        }
        while let Some(first) = self.nodes[node].children {
            node = first + usize::from(!contains(self.nodes[first].block, place));
        }
        node
    }

    /// The axis across which a leaf with so many balls should be halved, if it should.
    fn cut(&self, node: usize, balls: usize) -> Option<usize> {
        if balls < 2 || self.load(node, balls) <= self.split {
            return None;
        }
        let [low, high] = self.nodes[node].block;
        let length = |d: usize| f64::from(high[d] - low[d] + 1) * self.lattice.width[d];
        (0..3).filter(|&d| low[d] < high[d]).max_by(|&a, &b| length(a).total_cmp(&length(b)))
    }

    /// Files `balls` in an empty leaf, or in its halves if they are too many.
    fn fill(&mut self, node: usize, balls: &mut [(u32, Place)]) {
        let Some(axis) = self.cut(node, balls.len()) else {
            self.nodes[node].balls = balls.len();
            return balls.iter().for_each(|&(ball, _)| _ = self.bins.put(ball, node));
        };
        let first = self.spare.pop().unwrap_or_else(|| {
            self.nodes.extend([Node::default(), Node::default()]);
            (0..2).for_each(|_| self.bins.add_cell());
            self.nodes.len() - 2
        });
        let [mut lower, mut upper] = [self.nodes[node].block; 2];
        let middle = lower[0][axis].midpoint(lower[1][axis]);
        (lower[1][axis], upper[0][axis]) = (middle, middle + 1);
        for (child, block) in [(first, lower), (first + 1, upper)] {
            self.nodes[child] = Node { block, parent: Some(node), ..Node::default() };
        }
        self.nodes[node].children = Some(first);
        self.relink(&[node], &[first, first + 1]);

        balls.sort_unstable_by_key(|(_, place)| place[axis] > middle);
        let (below, above) = balls.split_at_mut(balls.partition_point(|(_, place)| place[axis] <= middle));
        self.fill(first, below);
        self.fill(first + 1, above);
    }

    /// Joins a leaf with its other half, and so on upward, while they are too empty.
    fn coarsen(&mut self, mut leaf: usize) {
        while let Some((parent, first)) = self.nodes[leaf].parent.and_then(|up| Some((up, self.nodes[up].children?))) {
            let halves = &self.nodes[first..first + 2];
            let balls = halves[0].balls + halves[1].balls;
            if halves.iter().any(|half| half.children.is_some()) || self.load(parent, balls) >= self.merge {
                return;
            }
            for ball in [first, first + 1].map(|half| self.bins.take(half)).into_iter().flatten() {
                self.bins.put(ball, parent);
            }
            (self.nodes[parent].children, self.nodes[parent].balls) = (None, balls);
            self.relink(&[first, first + 1], &[parent]);
            self.spare.push(first);
            leaf = parent;
        }
    }

    /// Patches the lists of adjacent leaves when the leaves `new` take the place of the leaves `old`.
    fn relink(&mut self, old: &[usize], new: &[usize]) {
        let is_old = |leaf: u32| old.contains(&(leaf as usize));
        let mut near = Vec::with_capacity(64);
        for (leaf, image) in old.iter().flat_map(|&leaf| std::mem::take(&mut self.nodes[leaf].adjacent)) {
            if is_old(leaf) {
                near.extend(new.iter().map(|&leaf| (leaf as u32, image)));
            } else {
                near.push((leaf, image));
            }
        }
        if old.len() > 1 {
            near.sort_unstable();
            near.dedup();
        }
        near.iter().for_each(|&(other, _)| self.nodes[other as usize].adjacent.retain(|&(leaf, _)| !is_old(leaf)));
        for &leaf in new {
            self.nodes[leaf].adjacent.reserve(near.len());
            for &(other, image) in &near {
                if self.are_adjacent(leaf, other as usize, image) {
                    self.nodes[leaf].adjacent.push((other, image));
                    if !new.contains(&(other as usize)) {
                        self.nodes[other as usize].adjacent.push((leaf as u32, image.map(|boxes| -boxes)));
                    }
                }
            }
        }
    }

    fn are_adjacent(&self, leaf: usize, other: usize, image: Image) -> bool {
        let ([low, high], [its_low, its_high]) = (self.nodes[leaf].block, self.nodes[other].block);
        (0..3).fold(true, |near, d| {
            let (shift, reach) = (i32::from(image[d]) * self.lattice.cells[d], self.lattice.reach[d]);
            near & (its_low[d] + shift <= high[d] + reach) & (low[d] - reach <= its_high[d] + shift)
        })
    }
}

impl Search for Tree {
    fn file(&mut self, ball: u32, x: Vector) -> bool {
        let old = self.bins.home(ball);
        let leaf = self.leaf(old.unwrap_or(0), self.lattice.place(x));
        if old == Some(leaf) {
            return false;
        }
        self.bins.put(ball, leaf);
        self.nodes[leaf].balls += 1;
        // A merge only widens cells, so what their balls have scheduled stays good.
        if let Some(old) = old {
            self.nodes[old].balls -= 1;
            self.coarsen(old);
        }
        old.is_some()
    }

    fn stay(&self, ball: u32, x: Vector, v: Vector, acceleration: Vector) -> f64 {
        self.lattice.exit(self.nodes[self.home(ball)].block, x, v, acceleration)
    }

    #[inline(always)]
    fn around(&self, ball: u32, mut visit: impl FnMut(u32, Shift)) {
        for &(leaf, image) in &self.nodes[self.home(ball)].adjacent {
            self.bins.members(leaf as usize).for_each(|other| visit(other, image.map(f64::from)));
        }
    }

    fn refine(&mut self, ball: u32, position: impl Fn(u32) -> Vector) -> Vec<u32> {
        let leaf = self.home(ball);
        if self.cut(leaf, self.nodes[leaf].balls).is_none() {
            return Vec::new();
        }
        let members = self.bins.take(leaf);
        let mut placed: Vec<_> = members.iter().map(|&ball| (ball, self.lattice.place(position(ball)))).collect();
        self.fill(leaf, &mut placed);
        members
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Ball, Domain, Dynamics};

    #[test]
    fn cells_split_round_a_crowd_and_merge_when_it_has_gone() {
        let row = |ball: u32, y: f64| [0.6 + 1.1 * f64::from(ball), y, 0.0];
        let balls = (0..16).map(|id| Ball::new(id, row(id, 1.0), [0.0; 3], 0.5, 1.0)).collect();
        let state = State::new(Dynamics::new(Domain::new(2, [200.0; 3], [false; 3]), 1), balls);
        for by_density in [false, true] {
            let mut tree = Tree::new(&state, Thresholds { by_density, ..Thresholds::default() });
            let width_at = |tree: &Tree, y: f64| {
                let [low, high] = tree.nodes[tree.leaf(0, tree.lattice.place(row(0, y)))].block;
                high[0] - low[0] + 1
            };
            for (here, there) in [(1.0, 199.0), (199.0, 1.0)] {
                (0..16).for_each(|ball| _ = tree.file(ball, row(ball, here)));
                (0..16).for_each(|ball| _ = tree.refine(ball, |ball| row(ball, here)));
                assert!(width_at(&tree, here) <= 8 && width_at(&tree, there) == 199, "by density: {by_density}");
            }
        }
    }
}
