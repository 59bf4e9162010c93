//! Bond order: psi6 of disks, and Steinhardt's Q6 of spheres.
//!
//! A bond's direction maps to a unit vector of harmonics. An order parameter is the length of their mean: over one
//! ball's bonds for the local one, and then over the balls for the global one.

use super::bonds::{Bonding, kissing_number};
use super::census::spread_ids;
use super::neighbourhood::Neighbourhood;
use super::table::Table;
use crate::physics::Vector;
use crate::physics::vector::{scale, square};
use crate::space::pairs::{Neighbour, Pairs, Reach};
use crate::state::{Balls, Scales, State, Sum};
use rayon::prelude::*;

/// Balls that one thread takes at a time.
pub const CHUNK: usize = 256;

/// Disks use the last two only.
pub type Harmonics = [f64; 13];

/// For m from 0 to 6: the m-th derivative of the Legendre polynomial P6, times 16, by falling powers of z².
const LEGENDRE: [&[f64]; 7] = [
    &[231.0, -315.0, 105.0, -5.0],
    &[1386.0, -1260.0, 210.0],
    &[6930.0, -3780.0, 210.0],
    &[27720.0, -7560.0],
    &[83160.0, -7560.0],
    &[166_320.0],
    &[166_320.0],
];
/// (6 + m)! / (6 - m)!, halved where m and -m are folded together.
const NORMS: [f64; 7] = [1.0, 21.0, 840.0, 30_240.0, 907_200.0, 19_958_400.0, 239_500_800.0];

/// Spheres' harmonics are left for `normalised` to scale.
fn add_bond(dim: usize, bond: Vector, sum: &mut Harmonics) {
    let [x, y, z] = scale(bond, 1.0 / square(bond).sqrt());
    let (mut cos, mut sin) = (1.0, 0.0);
    for m in 0..=6 {
        let even = LEGENDRE[m].iter().fold(0.0, |value, term| value * z * z + term);
        let polar = if dim == 2 { f64::from(m == 6) } else { even * if m % 2 == 1 { z } else { 1.0 } };
        sum[(2 * m).max(1) - 1] += polar * cos;
        sum[2 * m] += polar * sin;
        (cos, sin) = (cos * x - sin * y, sin * x + cos * y);
    }
}

/// The mean of `bonds` bonds.
fn normalised(dim: usize, sum: Harmonics, bonds: usize) -> Harmonics {
    let norm = |part: usize| if dim == 2 { 1.0 } else { 16.0 * NORMS[part.div_ceil(2)].sqrt() };
    std::array::from_fn(|part| sum[part] / (norm(part) * bonds as f64))
}

pub fn length(harmonics: &Harmonics) -> f64 {
    harmonics.iter().map(|part| part * part).sum::<f64>().sqrt()
}

/// A ball with no bonds has no order.
pub fn mean_harmonics(dim: usize, bonds: &[Neighbour]) -> Harmonics {
    let mut sum = Harmonics::default();
    bonds.iter().for_each(|bond| add_bond(dim, bond.separation, &mut sum));
    normalised(dim, sum, bonds.len().max(1))
}

/// A distance that is likely to hold every ball's neighbours, or `None` if the balls are too few to have them all round.
pub fn first_reach(state: &State) -> Option<f64> {
    let (domain, count) = (&state.dynamics.domain, state.count());
    (count > kissing_number(domain.dim)).then(|| 2.5 * Scales::spacing(domain, count))
}

/// The mean harmonics of each of some balls, and the distance within which all their neighbours were found.
fn harmonics_of(
    state: &State,
    bonding: Bonding,
    pairs: &Pairs<impl Fn(usize) -> (Vector, f64) + Sync>,
    of: &[usize],
) -> (Vec<Harmonics>, f64) {
    let (mut search, mut furthest) = (bonding.search(&state.dynamics.domain, pairs), 0.0_f64);
    let of_ball = |&index: &usize| {
        let (bonds, reach) = search.of(state.present(&state.balls[index]).x);
        furthest = furthest.max(reach);
        mean_harmonics(state.dynamics.domain.dim, bonds)
    };
    (of.iter().map(of_ball).collect(), furthest)
}

/// Folds the harmonics of those of at most `most` balls that this rank holds, a chunk at a time. There are
/// none if the balls are too few to have neighbours all round.
fn fold<T: Send>(
    state: &State,
    bonding: Bonding,
    most: usize,
    map: impl Fn(&[usize], Vec<Harmonics>) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    let (count, mut reach) = (state.count(), first_reach(state)?);
    loop {
        let near = Neighbourhood::of(state, Reach::centres(reach));
        let pairs = near.pairs();
        let indices: Vec<usize> = if most < count {
            state.indices_of(spread_ids(state, most)).collect()
        } else {
            pairs.in_space_order().filter(|&index| index < state.balls.len()).collect()
        };
        let parts = indices.par_chunks(CHUNK).map(|chunk| {
            let (harmonics, furthest) = harmonics_of(state, bonding, &pairs, chunk);
            (map(chunk, harmonics), furthest)
        });
        let (all, furthest) = parts.reduce_with(|a, b| (merge(a.0, b.0), a.1.max(b.1))).unzip();
        // A neighbour beyond the reach may have hidden a nearer one on another rank.
        let furthest = state.world.max(furthest.unwrap_or(0.0));
        if state.world.is_alone() || furthest <= reach {
            return all;
        }
        reach = furthest;
    }
}

/// The global and the mean local order of at most `most` balls.
pub fn bond_order(state: &State, bonding: Bonding, most: usize) -> Option<[f64; 2]> {
    const LOCAL: usize = size_of::<Harmonics>() / size_of::<f64>();
    let count = Some(state.count()).filter(|&count| count > kissing_number(state.dynamics.domain.dim))?;
    let sums_of = |_: &[usize], balls: Vec<Harmonics>| -> Vec<Sum> {
        let part =
            |part: usize| balls.iter().map(|ball| ball.get(part).copied().unwrap_or_else(|| length(ball))).collect();
        (0..=LOCAL).map(part).collect()
    };
    let merge = |mut sums: Vec<Sum>, more: Vec<Sum>| {
        sums.iter_mut().zip(&more).for_each(|(sum, more)| sum.merge(more));
        sums
    };
    let sums = fold(state, bonding, most, sums_of, merge).unwrap_or_else(|| sums_of(&[], Vec::new()));
    let totals = Sum::totals(state.world, sums);
    Some([length(&std::array::from_fn(|part| totals[part])), totals[LOCAL]].map(|total| total / count.min(most) as f64))
}

/// The local order at each of these centres, by its nearest neighbours. There are none if they are too few.
#[cfg(feature = "viewer")]
pub(crate) fn local_orders(domain: &crate::physics::Domain, centres: impl Iterator<Item = Vector>) -> Vec<f64> {
    use crate::physics::{Ball, Dynamics};
    let inside =
        |x: Vector| std::array::from_fn(|d| if d < domain.dim { x[d].clamp(0.0, domain.size[d]) } else { 0.0 });
    let balls = centres.zip(0..).map(|(x, id)| Ball::new(id, inside(x), [0.0; 3], 0.0, 1.0)).collect();
    let state = State::shared(crate::ranks::World::ALONE, Dynamics::new(*domain, 0), balls);
    table(&state, Bonding::Nearest).column(if domain.dim == 2 { "psi6" } else { "q6" })
}

/// Each ball's own order. The root has the rows of all ranks.
pub fn table(state: &State, bonding: Bonding) -> Table {
    let disks = state.dynamics.domain.dim == 2;
    let columns = if disks { &["id", "x", "y", "psi6", "psi6_phase"] } else { &["id", "x", "y", "z", "q6"] };
    let row = |(&index, harmonics): (&usize, Harmonics)| {
        let ball = state.present(&state.balls[index]);
        let (id, [x, y, z], order) = (f64::from(ball.id), ball.x, length(&harmonics));
        if disks { [id, x, y, order, libm::atan2(harmonics[12], harmonics[11])] } else { [id, x, y, z, order] }
    };
    let mut table = Table::new("order", columns);
    let rows_of = |chunk: &[usize], balls| vec![chunk.iter().zip(balls).map(row).collect::<Vec<_>>()];
    let chunks = fold(state, bonding, usize::MAX, rows_of, |chunks, more| chunks.into_iter().chain(more).collect());
    let mut rows = state.world.pool_at_root(chunks.into_iter().flatten().flatten().collect());
    rows.sort_unstable_by_key(|row| row[0] as u32);
    rows.into_iter().for_each(|row| table.push(row));
    table
}
