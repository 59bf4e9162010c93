//! The vector code: for every lane of some blocks, a time before which that ball cannot touch a given one.
//!
//! The bound is for a slightly larger ball, so it holds whatever the rounding. Instruction sets may round it differently,
//! and fuse; that changes which pairs reach the exact test, never the result.

use super::lanes::Block;
use crate::space::LANES;
use pulp::Simd;

/// The most blocks in one scan. A lane's number among them replaces the last bits of its time.
pub const BATCH: usize = 16;
const NUMBER: u32 = (BATCH * LANES - 1) as u32;

/// The bound of a lane that cannot be touched. Others are below `FAR`.
const NEVER: f32 = 1e30;
pub const FAR: f32 = 1e29;

/// A block to scan, and where the ball is from the corner of its cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe {
    pub block: u32,
    pub x: [f32; 3],
}

/// The ball that is predicted, in the lanes' units.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// Its velocity at the epoch.
    pub v: [f32; 3],
    /// The time since the epoch.
    pub age: f32,
    /// The contact distance and its margin; less the other's radius, where the lanes hold radii.
    pub distance: f32,
    /// What the lanes' radii have grown by.
    pub swelling: f32,
    /// Taken off `r·u`: its rounding, and the speed at which surfaces grow toward each other.
    pub closing: f32,
    /// The ball's own lane.
    pub lane: u32,
}

/// A lane's bound and its number, in a float that sorts by the bound. It is negative if the two may touch already.
#[derive(Clone, Copy, Debug)]
pub struct Bound(pub f32);

impl Bound {
    /// The probe, and the lane of its block.
    #[inline(always)]
    pub fn source(self) -> (usize, usize) {
        let number = (self.0.to_bits() & NUMBER) as usize;
        (number / LANES, number % LANES)
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Bounds(pub [[f32; LANES]; BATCH]);

#[repr(C, align(64))]
struct Numbers([u32; LANES]);
const NUMBERS: Numbers = Numbers([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// Fills a row of `bounds` for each probe, and returns the least two.
#[inline(always)]
pub fn scan<S: Simd, const MIXED: bool>(
    simd: S,
    blocks: &[Block],
    probes: &[Probe],
    query: &Query,
    bounds: &mut Bounds,
) -> [Bound; 2] {
    let splat = |x: f32| simd.splat_f32s(x);
    let (never, zero, age, closing) = (splat(NEVER), splat(0.0), splat(query.age), splat(-query.closing));
    let (distance, v) = (splat(query.distance), [splat(query.v[0]), splat(query.v[1]), splat(query.v[2])]);
    let numbers = S::as_simd_u32s(&NUMBERS.0).0;
    let (mut first, mut second, mut row_number) = (never, never, simd.splat_u32s(0));
    for (probe, row) in probes.iter().zip(&mut bounds.0) {
        let block = &blocks[probe.block as usize];
        let own = simd.splat_u32s(query.lane.wrapping_sub(probe.block * LANES as u32));
        for (part, &number) in numbers.iter().enumerate() {
            let (r, u) = relative(simd, block, part, probe, v, age);
            let radius = load::<S>(&block.radius, part);
            let distance = if MIXED { mul_add(simd, radius, splat(query.swelling), distance) } else { distance };
            let b = dot(simd, r, u, closing);
            let c = dot(simd, r, r, simd.neg_f32s(simd.mul_f32s(distance, distance)));
            let discriminant = mul_add(simd, simd.neg_f32s(dot(simd, u, u, splat(-0.0))), c, simd.mul_f32s(b, b));
            let meets = simd.and_m32s(simd.less_than_f32s(b, zero), simd.greater_than_or_equal_f32s(discriminant, zero));
            let time = simd.div_f32s(c, simd.sub_f32s(simd.sqrt_f32s(discriminant), b));
            let time = simd.select_f32s(simd.equal_u32s(number, own), never, simd.select_f32s(meets, time, never));
            let digits = simd.and_u32s(simd.transmute_u32s_f32s(time), simd.splat_u32s(!NUMBER));
            let bound = simd.transmute_f32s_u32s(simd.or_u32s(digits, simd.or_u32s(number, row_number)));
            S::as_mut_simd_f32s(row).0[part] = bound;
            second = simd.min_f32s(second, simd.max_f32s(first, bound));
            first = simd.min_f32s(first, bound);
        }
        row_number = simd.add_u32s(row_number, simd.splat_u32s(LANES as u32));
    }
    let least = simd.reduce_min_f32s(first);
    let others = simd.select_f32s(simd.equal_f32s(first, splat(least)), second, first);
    [Bound(least), Bound(simd.reduce_min_f32s(others))]
}

#[inline(always)]
fn load<S: Simd>(lanes: &[f32; LANES], part: usize) -> S::f32s {
    S::as_simd_f32s(lanes).0[part]
}

/// Position and velocity of the lanes' balls, as the predicted ball sees them now.
#[inline(always)]
fn relative<S: Simd>(
    simd: S,
    block: &Block,
    part: usize,
    probe: &Probe,
    v: [S::f32s; 3],
    age: S::f32s,
) -> ([S::f32s; 3], [S::f32s; 3]) {
    let (mut r, mut u) = (v, v);
    for d in 0..3 {
        let theirs = load::<S>(&block.v[d], part);
        r[d] = simd.sub_f32s(mul_add(simd, theirs, age, load::<S>(&block.x[d], part)), simd.splat_f32s(probe.x[d]));
        u[d] = simd.sub_f32s(theirs, v[d]);
    }
    (r, u)
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: [S::f32s; 3], b: [S::f32s; 3], plus: S::f32s) -> S::f32s {
    mul_add(simd, a[2], b[2], mul_add(simd, a[1], b[1], mul_add(simd, a[0], b[0], plus)))
}

/// Fused only with the wide instruction sets: elsewhere that would be a library call.
#[inline(always)]
fn mul_add<S: Simd>(simd: S, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
    if size_of::<S::f32s>() > 16 { simd.mul_add_f32s(a, b, c) } else { simd.add_f32s(simd.mul_f32s(a, b), c) }
}
