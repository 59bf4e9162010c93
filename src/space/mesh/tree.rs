//! A binary tree of bounding volumes, with one triangle in each leaf.
//!
//! Its shape depends on the mesh alone, so the kinds of volume can be compared on equal terms.

use super::{Mesh, Pose, Triangle};
use crate::physics::vector::{Vector, add, by_axis, dot, scale, sub, taxicab};

/// No leaf is deeper, since each split halves the triangles.
pub(super) const MAX_DEPTH: usize = 32;

/// A convex shape around some triangles.
pub trait Volume: Copy {
    /// What all tests at one pose share.
    type Placement;

    fn around(triangles: &[Triangle]) -> Self;

    /// A measure of size. Of two volumes that overlap, the larger is split.
    fn girth(&self) -> f32;

    /// Volumes that are nearer than `margin` are to count as overlapping.
    fn placement(pose: &Pose, margin: f64) -> Self::Placement;

    /// False only if the two are apart.
    fn overlaps(&self, posed: &Self, placement: &Self::Placement) -> bool;
}

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Node<V> {
    pub volume: V,
    /// A triangle marked with [`LEAF`], or the first of two children that lie side by side.
    link: u32,
}

const LEAF: u32 = 1 << 31;

pub(super) enum Below {
    Triangle(u32),
    Children([u32; 2]),
}

impl<V> Node<V> {
    #[inline(always)]
    pub fn below(&self) -> Below {
        if self.link & LEAF == 0 {
            Below::Children([self.link, self.link + 1])
        } else {
            Below::Triangle(self.link ^ LEAF)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Tree<V> {
    /// The root is the first.
    pub(super) nodes: Vec<Node<V>>,
    /// Volumes are in single precision, and so measured from the middle of the mesh.
    pub(super) origin: Vector,
    /// No coordinate is larger, which bounds what rounding can do.
    pub(super) magnitude: f64,
    /// Nor is any distance within the mesh larger than this.
    pub(super) extent: f64,
    triangles: Vec<Triangle>,
}

impl<V: Volume> Tree<V> {
    pub fn new(mesh: &Mesh) -> Tree<V> {
        let [low, high] = mesh.bounds();
        let (origin, magnitude) = (scale(add(low, high), 0.5), taxicab(low) + taxicab(high));
        let triangles: Vec<_> = mesh.faces().collect();
        let (order, extent) = (compact_order(&triangles), taxicab(sub(high, low)));
        let arranged: Vec<_> = order.iter().map(|&index| triangles[index as usize].map(|x| sub(x, origin))).collect();
        let mut tree = Tree { nodes: Vec::with_capacity(2 * order.len()), origin, magnitude, extent, triangles };
        if !order.is_empty() {
            tree.nodes.push(Node { volume: V::around(&arranged), link: 0 });
            tree.grow(0, &order, &arranged);
        }
        tree
    }

    fn grow(&mut self, node: usize, order: &[u32], triangles: &[Triangle]) {
        if let [only] = order {
            self.nodes[node].link = only | LEAF;
            return;
        }
        let (first, middle) = (self.nodes.len(), order.len() / 2);
        let (left, right) = triangles.split_at(middle);
        self.nodes[node].link = first as u32;
        self.nodes.extend([left, right].map(|half| Node { volume: V::around(half), link: 0 }));
        self.grow(first, &order[..middle], left);
        self.grow(first + 1, &order[middle..], right);
    }
}

impl<V> Tree<V> {
    #[inline(always)]
    pub fn corners(&self, triangle: u32) -> &Triangle {
        &self.triangles[triangle as usize]
    }
}

/// An order of the triangles in which each half, and each half of a half, is compact.
pub fn compact_order(triangles: &[Triangle]) -> Vec<u32> {
    let mut centres: Vec<_> = (0..).zip(triangles).map(|(index, &[a, b, c])| (add(add(a, b), c), index)).collect();
    arrange(&mut centres);
    centres.into_iter().map(|(_, index)| index).collect()
}

/// Cuts at the median, across the axis along which the centres vary most.
fn arrange(centres: &mut [(Vector, u32)]) {
    if centres.len() < 3 {
        return;
    }
    let mean = scale(centres.iter().fold([0.0; 3], |sum, (x, _)| add(sum, *x)), 1.0 / centres.len() as f64);
    let spread = centres.iter().fold([0.0; 3], |sum, (x, _)| by_axis(|d| sum[d] + (x[d] - mean[d]) * (x[d] - mean[d])));
    let axis = (0..3).max_by(|&a, &b| spread[a].total_cmp(&spread[b])).unwrap_or(0);
    let middle = centres.len() / 2;
    centres.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
    let (left, right) = centres.split_at_mut(middle);
    arrange(left);
    arrange(right);
}

/// The intervals that some triangles cover along each of `directions`.
#[inline(always)]
pub(super) fn spans<const N: usize>(directions: [Vector; N], triangles: &[Triangle]) -> [(f32, f32); N] {
    let (mut low, mut high) = ([f64::INFINITY; N], [f64::NEG_INFINITY; N]);
    for &corner in triangles.as_flattened() {
        for i in 0..N {
            let x = dot(directions[i], corner);
            (low[i], high[i]) = (if x < low[i] { x } else { low[i] }, if x > high[i] { x } else { high[i] });
        }
    }
    std::array::from_fn(|i| enclose(low[i], high[i]))
}

/// An interval as its middle and half its width, in single precision and rounded outward.
fn enclose(low: f64, high: f64) -> (f32, f32) {
    let middle = (0.5 * (low + high)) as f32;
    let half = (high - f64::from(middle)).max(f64::from(middle) - low);
    // The floor keeps a flat volume's width from being subnormal, which is slow.
    (middle, (half as f32).next_up().max(f32::MIN_POSITIVE))
}
