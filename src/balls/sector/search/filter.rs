//! The vector code of both searches: for each lane, a time before which that ball cannot touch a given one.
//!
//! The bound is for a slightly larger ball, so it holds whatever the rounding. Instruction sets may round it differently,
//! and fuse; that changes which pairs reach the exact test, never the result.

use crate::balls::sector::isa::{Isa, Words};

/// The most lanes in one scan. A lane's number among them replaces the last bits of its time.
pub const MOST_LANES: usize = 256;

/// In place of a squared gap that is none. The wait that it gives is far below `Bound::LEAST`.
const TOUCHING: f32 = 1e-30;

#[repr(C, align(64))]
struct Numbers(Words);
const NUMBERS: Numbers = Numbers([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// The numbers of a vector's lanes, from `first`.
#[inline(always)]
pub fn numbers<I: Isa>(isa: I, first: usize) -> I::u32s {
    isa.add_u32s(I::as_simd_u32s(&NUMBERS.0).0[0], isa.splat_u32s(first as u32))
}

/// The bits of a lane's wait, with its number in the last ones. A lane that cannot be touched has a wait that is negative,
/// infinite or no number, and as whole numbers those all sort last.
#[derive(Clone, Copy, Debug)]
pub struct Bound(pub u32);

impl Bound {
    const NEVER: u32 = f32::INFINITY.to_bits();

    /// A wait shorter than this is none: the two may touch already.
    pub const LEAST: f64 = 1e-11;

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % MOST_LANES
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        self.0 < Bound::NEVER
    }
}

/// `a t² + 2 b t + c`, whose first root is when a lane comes within a distance.
#[derive(Clone, Copy)]
pub struct Quadratic<I: Isa> {
    isa: I,
    b: I::f32s,
    c: I::f32s,
    discriminant: I::f32s,
}

impl<I: Isa> Quadratic<I> {
    /// From relative positions and velocities along `AXES` axes. `closing` is taken off their product.
    #[inline(always)]
    pub fn new<const AXES: usize>(isa: I, [r, u]: [[I::f32s; 3]; 2], distance: I::f32s, closing: f32) -> Self {
        let (mut a, mut b) = (isa.mul_f32s(u[0], u[0]), mul_add(isa, r[0], u[0], isa.splat_f32s(-closing)));
        let mut c = mul_add(isa, r[0], r[0], negated(isa, isa.mul_f32s(distance, distance)));
        for d in 1..AXES {
            (a, b, c) = (mul_add(isa, u[d], u[d], a), mul_add(isa, r[d], u[d], b), mul_add(isa, r[d], r[d], c));
        }
        // With `c` positive, a pair that parts has no positive root. If `c` is no number, `b` is none either.
        let c = isa.max_f32s(c, isa.splat_f32s(TOUCHING));
        Quadratic { isa, b, c, discriminant: mul_add(isa, negated(isa, a), c, isa.mul_f32s(b, b)) }
    }

    /// Takes every lane that is within the distance to be closing, as it may be along an axis that was left out, or to
    /// be nearing a step.
    #[inline(always)]
    pub fn closing_if_within(self) -> Self {
        let Quadratic { isa, b, c, discriminant } = self;
        let within = isa.and_m32s(isa.equal_f32s(c, isa.splat_f32s(TOUCHING)), isa.equal_f32s(b, b));
        let (b, one) = (isa.select_f32s(within, isa.splat_f32s(-1.0), b), isa.splat_f32s(1.0));
        Quadratic { b, discriminant: isa.select_f32s(within, one, discriminant), ..self }
    }

    /// The bound of each lane. One whose number has the highest bit set is left out.
    #[inline(always)]
    pub fn bounds(&self, numbers: I::u32s) -> I::u32s {
        let Quadratic { isa, b, c, discriminant } = *self;
        let root = isa.transmute_u32s_f32s(isa.roughly_divide(c, isa.sub_f32s(isa.sqrt_f32s(discriminant), b)));
        isa.or_u32s(isa.and_u32s(root, isa.splat_u32s(!(MOST_LANES as u32 - 1))), numbers)
    }
}

/// Sets the highest bit of each of `numbers` where `words` has it.
#[inline(always)]
pub fn leaving_out<I: Isa>(isa: I, numbers: I::u32s, words: I::u32s) -> I::u32s {
    isa.or_u32s(numbers, isa.and_u32s(words, isa.splat_u32s(1 << 31)))
}

/// Visits each finite bound of a vector.
#[inline(always)]
pub fn each_finite<I: Isa>(isa: I, bounds: I::u32s, mut visit: impl FnMut(Bound)) {
    if Bound(isa.least(bounds)).is_finite() {
        for &bound in pulp::bytemuck::cast_slice(&[bounds]) {
            if Bound(bound).is_finite() {
                visit(Bound(bound));
            }
        }
    }
}

/// The least and the second least that each position of a vector has seen.
pub struct Least<I: Isa> {
    isa: I,
    first: I::u32s,
    second: I::u32s,
}

impl<I: Isa> Least<I> {
    #[inline(always)]
    pub fn new(isa: I) -> Self {
        Least { isa, first: isa.splat_u32s(Bound::NEVER), second: isa.splat_u32s(Bound::NEVER) }
    }

    #[inline(always)]
    pub fn add(&mut self, bounds: I::u32s) {
        self.second = self.isa.min_u32s(self.second, self.isa.max_u32s(self.first, bounds));
        self.first = self.isa.min_u32s(self.first, bounds);
    }

    /// Each is finite, or exactly infinity.
    #[inline(always)]
    pub fn two(self) -> [Bound; 2] {
        let Least { isa, first, second } = self;
        let least = isa.least(first);
        let others = isa.select_u32s(isa.equal_u32s(first, isa.splat_u32s(least)), second, first);
        [Bound(least), Bound(isa.least(others))]
    }
}

/// The compiler folds this form into a fused operation.
#[inline(always)]
fn negated<I: Isa>(isa: I, a: I::f32s) -> I::f32s {
    isa.sub_f32s(isa.splat_f32s(-0.0), a)
}

#[inline(always)]
pub fn mul_add<I: Isa>(isa: I, a: I::f32s, b: I::f32s, c: I::f32s) -> I::f32s {
    if I::FUSES { isa.mul_add_f32s(a, b, c) } else { isa.add_f32s(isa.mul_f32s(a, b), c) }
}
