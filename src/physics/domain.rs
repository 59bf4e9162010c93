//! The box and its boundaries.

use super::vector::by_axis;
use super::vector::{Vector, nearest};
use serde::{Deserialize, Serialize};

/// A whole number of boxes along each axis, held as floats.
pub type Shift = Vector;

/// A box from 0 to `size`. In two dimensions the third axis has size 1, is not periodic and has no walls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    pub dim: usize,
    pub size: Vector,
    pub periodic: [bool; 3],
}

/// One face of the box, numbered `2 * axis` at 0 and `2 * axis + 1` at the far end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wall(pub u8);

impl Wall {
    pub fn new(axis: usize, far: bool) -> Wall {
        Wall(2 * axis as u8 + u8::from(far))
    }

    pub fn axis(self) -> usize {
        self.index() / 2
    }

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// The sign of motion toward this wall.
    pub fn outward(self) -> f64 {
        if self.0 % 2 == 1 { 1.0 } else { -1.0 }
    }
}

impl Domain {
    /// Entries past `dim` are ignored.
    pub fn new(dim: usize, size: Vector, periodic: [bool; 3]) -> Domain {
        Domain {
            dim,
            size: by_axis(|d| if d < dim { size[d] } else { 1.0 }),
            periodic: by_axis(|d| d < dim && periodic[d]),
        }
    }

    /// The volume, or in two dimensions the area.
    pub fn volume(&self) -> f64 {
        self.size[0] * self.size[1] * self.size[2]
    }

    /// The volume, or the area, of one ball.
    pub fn ball_volume(&self, radius: f64) -> f64 {
        let disk = std::f64::consts::PI * radius * radius;
        if self.dim == 2 { disk } else { disk * radius * (4.0 / 3.0) }
    }

    #[inline(always)]
    pub fn is_walled(&self, axis: usize) -> bool {
        axis < self.dim && !self.periodic[axis]
    }

    pub fn has_walls(&self) -> bool {
        (0..3).any(|axis| self.is_walled(axis))
    }

    /// Brings a position into the box along periodic axes, counting the faces crossed. The result may equal `size`.
    #[inline(always)]
    pub fn wrap(&self, x: &mut Vector, images: &mut [i32; 3]) {
        for d in 0..3 {
            if (x[d] < 0.0 || x[d] >= self.size[d]) && self.periodic[d] {
                std::hint::cold_path();
                let boxes = libm::floor(x[d] / self.size[d]);
                x[d] = (x[d] - boxes * self.size[d]).clamp(0.0, self.size[d]);
                images[d] = images[d].wrapping_add(boxes as i32);
            }
        }
    }

    /// The shift that brings a difference of positions nearest to zero.
    #[inline(always)]
    pub fn nearest_shift(&self, difference: Vector) -> Shift {
        by_axis(|d| if self.periodic[d] { nearest(difference[d] / self.size[d]) } else { 0.0 })
    }

    /// `a - b`, with `b` moved by `shift` boxes.
    #[inline(always)]
    pub fn separation(&self, a: Vector, b: Vector, shift: Shift) -> Vector {
        self.shifted(super::vector::sub(a, b), shift)
    }

    #[inline(always)]
    pub(super) fn shifted(&self, difference: Vector, shift: Shift) -> Vector {
        by_axis(|d| difference[d] - shift[d] * self.size[d])
    }

    /// `a - b` through the nearest image.
    #[inline(always)]
    pub fn nearest_separation(&self, a: Vector, b: Vector) -> Vector {
        self.separation(a, b, self.nearest_shift(super::vector::sub(a, b)))
    }
}
