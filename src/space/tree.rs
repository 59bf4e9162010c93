//! A bounding-box tree over balls, built by sorting them along a Z-order curve.
//!
//! Its cost follows the number of balls, never the volume, so one structure serves crystals and uneven clouds alike.

use crate::physics::Vector;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// The most balls in a leaf.
pub const LEAF: usize = 32;
/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 14;

/// The box of some centres, and the largest of their radii.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: Vector,
    pub high: Vector,
    pub radius: f64,
}

/// Unlike `f64::max`, one instruction.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Bounds {
    const EMPTY: Bounds = Bounds { low: [f64::INFINITY; 3], high: [f64::NEG_INFINITY; 3], radius: 0.0 };

    #[inline(always)]
    pub fn of((x, radius): (Vector, f64)) -> Bounds {
        Bounds { low: x, high: x, radius }
    }

    #[inline(always)]
    fn union(self, other: Bounds) -> Bounds {
        Bounds {
            low: from_fn(|d| -larger(-self.low[d], -other.low[d])),
            high: from_fn(|d| larger(self.high[d], other.high[d])),
            radius: larger(self.radius, other.radius),
        }
    }

    #[inline(always)]
    pub fn distance_squared(&self, other: &Bounds) -> f64 {
        let gap = |d: usize| larger(larger(self.low[d] - other.high[d], other.low[d] - self.high[d]), 0.0);
        gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub bounds: Bounds,
    start: u32,
    end: u32,
    /// How many nodes the subtree has. They follow this one, so skipping them needs no stack.
    size: u32,
}

impl Node {
    /// Its balls' places in `Tree::order`.
    pub fn places(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_leaf(&self) -> bool {
        self.size == 1
    }
}

pub struct Tree {
    /// The balls' indices, leaf by leaf.
    pub order: Vec<u32>,
    /// In depth-first order; empty if there are no balls.
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn new(dim: usize, count: usize, ball: &(impl Fn(usize) -> (Vector, f64) + Sync)) -> Tree {
        // The low half of an entry is a ball's index, and the high half its place on the curve.
        let mut entries: Vec<u64> = (0..count as u64).collect();
        let mut nodes = Vec::new();
        if count > 0 {
            split(&mut entries, 0, &mut nodes, &|entries| sort_along_curve(dim, entries, ball));
        }
        nodes.shrink_to_fit();
        let mut tree = Tree { order: entries.into_iter().map(|entry| entry as u32).collect(), nodes };
        tree.fit(ball);
        tree
    }

    fn fit(&mut self, ball: &(impl Fn(usize) -> (Vector, f64) + Sync)) {
        let Tree { order, nodes } = self;
        nodes.par_iter_mut().with_min_len(GRAIN / LEAF).filter(|node| node.is_leaf()).for_each(|leaf| {
            let each = order[leaf.places()].iter().map(|&index| Bounds::of(ball(index as usize)));
            leaf.bounds = each.fold(Bounds::EMPTY, Bounds::union);
        });
        for at in (0..nodes.len()).rev() {
            if !nodes[at].is_leaf() {
                let left = nodes[at + 1];
                nodes[at].bounds = left.bounds.union(nodes[at + 1 + left.size as usize].bounds);
            }
        }
    }

    /// The places in `nodes` of a node's children, unless it is a leaf.
    #[inline(always)]
    pub fn children(&self, at: usize) -> Option<[usize; 2]> {
        (!self.nodes[at].is_leaf()).then(|| [at + 1, at + 1 + self.nodes[at + 1].size as usize])
    }

    /// Whether `test` holds for a leaf that passes `wanted` along with all its ancestors. It stops at the first.
    #[inline(always)]
    pub fn any_leaf(&self, wanted: impl Fn(&Node) -> bool, mut test: impl FnMut(&Node) -> bool) -> bool {
        let mut at = 0;
        while let Some(node) = self.nodes.get(at) {
            if !wanted(node) {
                at += node.size as usize;
                continue;
            }
            if node.is_leaf() && test(node) {
                return true;
            }
            at += 1;
        }
        false
    }
}

/// Appends the subtree of `entries`, cutting where the curve's highest differing bit changes. Balls that the curve does
/// not tell apart, such as a small cloud in a huge box, get a finer curve of their own.
fn split(entries: &mut [u64], start: usize, nodes: &mut Vec<Node>, sort: &dyn Fn(&mut [u64])) {
    let (at, count) = (nodes.len(), entries.len());
    nodes.push(Node { bounds: Bounds::EMPTY, start: start as u32, end: (start + count) as u32, size: 1 });
    if count <= LEAF {
        return;
    }
    if entries[0] >> 32 == entries[count - 1] >> 32 {
        sort(entries);
    }
    // If centres coincide, the bit is one of the index.
    let bit = (entries[0] ^ entries[count - 1]).ilog2();
    let middle = entries.partition_point(|entry| entry >> bit & 1 == 0);
    let (left, right) = entries.split_at_mut(middle);
    split(left, start, nodes, sort);
    split(right, start + middle, nodes, sort);
    nodes[at].size = (nodes.len() - at) as u32;
}

fn sort_along_curve(dim: usize, entries: &mut [u64], ball: &(impl Fn(usize) -> (Vector, f64) + Sync)) {
    let index = |entry: u64| entry as u32 as usize;
    let each = entries.par_iter().with_min_len(GRAIN).map(|&entry| Bounds::of(ball(index(entry))));
    let Bounds { low, high, .. } = each.reduce(|| Bounds::EMPTY, Bounds::union);
    let cells = 1u32 << (32 / dim);
    let scale = f64::from(cells) / (0..3).map(|d| high[d] - low[d]).fold(f64::MIN_POSITIVE, larger);
    entries.par_iter_mut().with_min_len(GRAIN).for_each(|entry| {
        let x = ball(index(*entry)).0;
        let digits = |d: usize| spread(dim, (((x[d] - low[d]) * scale) as u32).min(cells - 1)) << d;
        *entry = u64::from((0..dim).map(digits).sum::<u32>()) << 32 | index(*entry) as u64;
    });
    entries.par_sort_unstable();
}

/// Puts `dim - 1` zeros after each bit.
#[inline(always)]
fn spread(dim: usize, bits: u32) -> u32 {
    let steps = if dim == 2 {
        [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)]
    } else {
        [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
    };
    steps.into_iter().fold(bits, |bits, (by, mask)| (bits | bits << by) & mask)
}
