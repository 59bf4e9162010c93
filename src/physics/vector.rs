//! Three-vectors, with one order of summation.

/// A position, velocity or impulse. In two dimensions the last component is zero.
pub type Vector = [f64; 3];

/// One value for each axis. Unlike `std::array::from_fn` it is always inlined, which the event loop is too large for
/// the compiler to do by itself.
#[inline(always)]
pub fn by_axis<T>(mut value: impl FnMut(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

/// In single precision, in units of `1 / per_unit`.
#[inline(always)]
pub fn single(a: Vector, per_unit: f64) -> [f32; 3] {
    by_axis(|d| (a[d] * per_unit) as f32)
}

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
    by_axis(|d| a[d] + b[d])
}

#[inline(always)]
pub fn sub(a: Vector, b: Vector) -> Vector {
    by_axis(|d| a[d] - b[d])
}

#[inline(always)]
pub fn scale(a: Vector, by: f64) -> Vector {
    by_axis(|d| a[d] * by)
}

/// `a + b * by`.
#[inline(always)]
pub fn add_scaled(a: Vector, b: Vector, by: f64) -> Vector {
    by_axis(|d| a[d] + b[d] * by)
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
