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
    /// A pair already within `distance` is passed over if `r·u` is above this.
    pub parting: f32,
    /// The ball's own lane.
    pub lane: u32,
}

/// A lane's bound and its number, in a float that sorts by the bound.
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
    let (never, tiny, zero) = (splat(NEVER), splat(1e-30), splat(0.0));
    let (age, parting, shrink) = (splat(query.age), splat(query.parting), splat(1.0 - 1.0 / (1 << 20) as f32));
    let (distance, v) = (splat(query.distance), [splat(query.v[0]), splat(query.v[1]), splat(query.v[2])]);
    let numbers = S::as_simd_u32s(&NUMBERS.0).0;
    let (mut first, mut second) = (never, never);
    for (index, (probe, row)) in probes.iter().zip(&mut bounds.0).enumerate() {
        let block = &blocks[probe.block as usize];
        let own = simd.splat_u32s(query.lane.wrapping_sub(probe.block * LANES as u32));
        for (part, &number) in numbers.iter().enumerate() {
            let (r, u) = relative(simd, block, part, probe, v, age);
            let distance = if MIXED { simd.add_f32s(distance, load::<S>(&block.radius, part)) } else { distance };
            let b = dot(simd, r, u);
            // `shrink` outweighs the cancellation in the discriminant.
            let c = mul_add(simd, dot(simd, r, r), shrink, simd.neg_f32s(simd.mul_f32s(distance, distance)));
            let discriminant = mul_add(simd, simd.neg_f32s(dot(simd, u, u)), c, simd.mul_f32s(b, b));
            let meets =
                simd.and_m32s(simd.less_than_f32s(b, parting), simd.greater_than_or_equal_f32s(discriminant, zero));
            let root = simd.sqrt_f32s(simd.max_f32s(discriminant, zero));
            let time = simd.div_f32s(c, simd.max_f32s(simd.sub_f32s(root, b), tiny));
            let time = simd.select_f32s(meets, simd.max_f32s(time, tiny), never);
            let time = simd.select_f32s(simd.equal_u32s(number, own), never, simd.min_f32s(time, never));
            let number = simd.or_u32s(number, simd.splat_u32s((index * LANES) as u32));
            let digits = simd.and_u32s(simd.transmute_u32s_f32s(time), simd.splat_u32s(!NUMBER));
            let bound = simd.transmute_f32s_u32s(simd.or_u32s(digits, number));
            S::as_mut_simd_f32s(row).0[part] = bound;
            second = simd.min_f32s(second, simd.max_f32s(first, bound));
            first = simd.min_f32s(first, bound);
        }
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
fn dot<S: Simd>(simd: S, a: [S::f32s; 3], b: [S::f32s; 3]) -> S::f32s {
    mul_add(simd, a[2], b[2], mul_add(simd, a[1], b[1], simd.mul_f32s(a[0], b[0])))
}

/// Fused only with the wide instruction sets: elsewhere that would be a library call.
#[inline(always)]
fn mul_add<S: Simd>(simd: S, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
    if size_of::<S::f32s>() > 16 { simd.mul_add_f32s(a, b, c) } else { simd.add_f32s(simd.mul_f32s(a, b), c) }
}
