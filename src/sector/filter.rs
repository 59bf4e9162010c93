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
    /// `GHOST` for a ghost, whose contacts with other ghosts do not count; else 0.
    pub shunned: u32,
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
pub fn scan<S: Simd, const GHOSTS: bool>(
    simd: S,
    blocks: &[Block],
    probes: &[Probe],
    query: &Query,
    bounds: &mut Bounds,
) -> [Bound; 2] {
    let mut least = Least::new(simd);
    for (row, (probe, bounds)) in probes.iter().zip(&mut bounds.0).enumerate() {
        let own = query.lane.wrapping_sub(probe.block * LANES as u32);
        for (part, stored) in S::as_mut_simd_f32s(bounds).0.iter_mut().enumerate() {
            let quadratic = Quadratic::new::<true, GHOSTS>(simd, &blocks[probe.block as usize], part, probe.x, query);
            *stored = quadratic.bound(row, part, Some(own));
            least.add(*stored);
        }
    }
    least.two()
}

/// The least two bounds of a square or a cube of cells, the ball's own first. Along each axis the ball is at `x[0]` from
/// the corner of its own cell and at `x[1]` from the other's.
///
/// All blocks go through each step together: one block's chain of steps is too long for the processor to overlap.
#[inline(always)]
pub fn scan_around<S: Simd, const MIXED: bool, const GHOSTS: bool, const CELLS: usize>(
    simd: S,
    blocks: [&Block; CELLS],
    x: [[f32; 3]; 2],
    query: &Query,
) -> [Bound; 2] {
    let mut least = Least::new(simd);
    for part in 0..S::as_simd_u32s(&NUMBERS.0).0.len() {
        let mut quadratics = [Quadratic { simd, b: least.first, c: least.first, discriminant: least.first }; CELLS];
        for (row, quadratic) in quadratics.iter_mut().enumerate() {
            *quadratic = Quadratic::new::<MIXED, GHOSTS>(
                simd,
                blocks[row],
                part,
                [x[row & 1][0], x[row >> 1 & 1][1], x[row >> 2][2]],
                query,
            );
        }
        for (row, quadratic) in quadratics.iter().enumerate() {
            least.add(quadratic.bound(row, part, (row == 0).then_some(query.lane % LANES as u32)));
        }
    }
    least.two()
}

/// `a t² + 2 b t + c`, whose first root is when a lane comes within the query's distance.
#[derive(Clone, Copy)]
struct Quadratic<S: Simd> {
    simd: S,
    b: S::f32s,
    c: S::f32s,
    discriminant: S::f32s,
}

impl<S: Simd> Quadratic<S> {
    /// For one vector's worth of a block.
    #[inline(always)]
    fn new<const MIXED: bool, const GHOSTS: bool>(
        simd: S,
        block: &Block,
        part: usize,
        x: [f32; 3],
        query: &Query,
    ) -> Self {
        let mut distance = simd.splat_f32s(query.distance);
        if MIXED {
            distance = mul_add(simd, load::<S>(&block.radius, part), simd.splat_f32s(query.swelling), distance);
        }
        let (mut r, mut u) = ([distance; 3], [distance; 3]);
        for d in 0..3 {
            let v = load::<S>(&block.v[d], part);
            r[d] = simd.sub_f32s(
                mul_add(simd, v, simd.splat_f32s(query.age), load::<S>(&block.x[d], part)),
                simd.splat_f32s(x[d]),
            );
            u[d] = simd.sub_f32s(v, simd.splat_f32s(query.v[d]));
        }
        let a = dot(simd, u, u, simd.splat_f32s(-0.0));
        let mut b = dot(simd, r, u, simd.splat_f32s(-query.closing));
        if GHOSTS {
            let shunned = simd.and_u32s(S::as_simd_u32s(&block.slot).0[part], simd.splat_u32s(query.shunned));
            b = simd.select_f32s(simd.equal_u32s(shunned, simd.splat_u32s(0)), b, simd.splat_f32s(0.0));
        }
        let c = dot(simd, r, r, simd.neg_f32s(simd.mul_f32s(distance, distance)));
        Quadratic { simd, b, c, discriminant: mul_add(simd, simd.neg_f32s(a), c, simd.mul_f32s(b, b)) }
    }

    /// The root with the lane's number, or `NEVER` if there is none ahead or the lane is the ball's `own`.
    #[inline(always)]
    fn bound(&self, row: usize, part: usize, own: Option<u32>) -> S::f32s {
        let Quadratic { simd, b, c, discriminant } = *self;
        let (zero, never, number) = (simd.splat_f32s(0.0), simd.splat_f32s(NEVER), S::as_simd_u32s(&NUMBERS.0).0[part]);
        let meets = simd.and_m32s(simd.less_than_f32s(b, zero), simd.greater_than_or_equal_f32s(discriminant, zero));
        let mut time = simd.select_f32s(meets, simd.div_f32s(c, simd.sub_f32s(simd.sqrt_f32s(discriminant), b)), never);
        if let Some(own) = own {
            time = simd.select_f32s(simd.equal_u32s(number, simd.splat_u32s(own)), never, time);
        }
        let digits = simd.and_u32s(simd.transmute_u32s_f32s(time), simd.splat_u32s(!NUMBER));
        simd.transmute_f32s_u32s(simd.or_u32s(digits, simd.or_u32s(number, simd.splat_u32s((row * LANES) as u32))))
    }
}

/// The least and the second least that each position of a vector has seen.
struct Least<S: Simd> {
    simd: S,
    first: S::f32s,
    second: S::f32s,
}

impl<S: Simd> Least<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Least { simd, first: simd.splat_f32s(f32::INFINITY), second: simd.splat_f32s(f32::INFINITY) }
    }

    #[inline(always)]
    fn add(&mut self, bound: S::f32s) {
        self.second = self.simd.min_f32s(self.second, self.simd.max_f32s(self.first, bound));
        self.first = self.simd.min_f32s(self.first, bound);
    }

    #[inline(always)]
    fn two(self) -> [Bound; 2] {
        let Least { simd, first, second } = self;
        let least = simd.reduce_min_f32s(first);
        let others = simd.select_f32s(simd.equal_f32s(first, simd.splat_f32s(least)), second, first);
        [Bound(least), Bound(simd.reduce_min_f32s(others))]
    }
}

#[inline(always)]
fn load<S: Simd>(lanes: &[f32; LANES], part: usize) -> S::f32s {
    S::as_simd_f32s(lanes).0[part]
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
