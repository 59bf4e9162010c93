//! The lengths of a search by lists, and how long a ball stays in its skin.

use crate::physics::Vector;
use crate::physics::vector::{dot, square};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skin {
    /// How far a ball may go from its anchor.
    pub thickness: f64,
    /// How far ahead of a ball a new anchor is put. A ball with a long free path then crosses its whole skin.
    pub lead: f64,
    /// The largest radius, as stored in a ball and fully grown, and the smallest.
    pub largest: f64,
    pub grown: f64,
    pub smallest: f64,
    /// The least width of a cell of anchors, and the least distance between points of their lattice.
    pub cell: f64,
    pub unit: f64,
    /// The cache lines of a list's row.
    pub lines: usize,
}

impl Skin {
    /// The longest range of a list, in points. Two such distances together still fit in a signed byte.
    pub const POINTS_IN_RANGE: i64 = 62;

    /// The share of the skin that a ball may use. The rest outweighs every rounding.
    const USED: f64 = 0.995;

    /// A squared speed whose products underflow. It is far below any units that are allowed, so no run lasts until such a
    /// ball has moved.
    const AT_REST: f64 = 1e-200;

    /// Anchors further apart than this are in no list.
    pub fn range(&self) -> f64 {
        2.0 * f64::from(self.reach(self.grown)) * self.unit
    }

    /// A ball's part of the range of a list, in points.
    #[inline(always)]
    pub fn reach(&self, grown: f64) -> u8 {
        ((grown + self.thickness) / self.unit) as u8 + 1
    }

    /// In a periodic box any shorter, the nearest image of a neighbour might not be the one that is touched.
    pub fn least_box(&self) -> f64 {
        2.01 * (self.range() + 2.0 * self.thickness)
    }

    /// The wait until a ball that is `off` its anchor may leave its skin.
    #[inline(always)]
    pub fn exit(&self, off: Vector, v: Vector, acceleration: Option<Vector>) -> f64 {
        let (mut a, b, c) = (square(v), dot(off, v), square(off) - (Skin::USED * self.thickness).powi(2));
        let mut longest = f64::INFINITY;
        if let Some(pull) = acceleration {
            // Up to this wait, the higher powers of the time add no more than this to its square.
            longest = (2.0 * self.thickness / a.sqrt()).min((2.0 * self.thickness / square(pull).sqrt()).sqrt());
            a += dot(off, pull).max(0.0) + (dot(v, pull).max(0.0) + 0.25 * square(pull) * longest) * longest;
        }
        let discriminant = b * b - a * c;
        let wait = ((if discriminant > 0.0 { discriminant } else { 0.0 }).sqrt() - b) / a;
        if wait < longest && a > Skin::AT_REST { wait } else { longest }
    }
}
