//! Three-vectors, with one order of summation.

use std::array::from_fn;

/// A position, velocity or impulse. In two dimensions the last component is zero.
pub type Vector = [f64; 3];

#[inline(always)]
pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub fn square(a: Vector) -> f64 {
    dot(a, a)
}

#[inline(always)]
pub fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
pub fn add(a: Vector, b: Vector) -> Vector {
    from_fn(|d| a[d] + b[d])
}

#[inline(always)]
pub fn sub(a: Vector, b: Vector) -> Vector {
    from_fn(|d| a[d] - b[d])
}

#[inline(always)]
pub fn scale(a: Vector, by: f64) -> Vector {
    from_fn(|d| a[d] * by)
}

/// `a + b * by`.
#[inline(always)]
pub fn add_scaled(a: Vector, b: Vector, by: f64) -> Vector {
    from_fn(|d| a[d] + b[d] * by)
}

/// The sum of the components' sizes: a bound on the length that needs no square root.
#[inline(always)]
pub fn taxicab(a: Vector) -> f64 {
    a[0].abs() + a[1].abs() + a[2].abs()
}

/// The nearest whole number, for sizes under 2^51. `f64::round` is a library call on baseline x86-64.
#[inline(always)]
pub fn nearest(x: f64) -> f64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (x + SHIFT) - SHIFT
}
