//! Bond order: psi6 over the 6 nearest neighbours of disks, and Steinhardt's Q6 over the 12 nearest of spheres.
//!
//! A bond's direction maps to a unit vector of harmonics. An order parameter is the length of their mean: over one
//! ball's bonds for the local one, over all bonds for the global one.

use super::census::spread_indices;
use super::pairs_of;
use super::table::Table;
use crate::physics::Vector;
use crate::physics::vector::{scale, square};
use crate::space::pairs::{Pairs, Reach};
use crate::state::State;
use rayon::prelude::*;

/// Sums run through chunks of this many balls in order, whatever the thread count.
const CHUNK: usize = 256;

/// Disks use the last two only.
type Harmonics = [f64; 13];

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

fn length(harmonics: &Harmonics) -> f64 {
    harmonics.iter().map(|part| part * part).sum::<f64>().sqrt()
}

fn neighbours(state: &State) -> usize {
    6 * (state.dynamics.domain.dim - 1)
}

/// The mean harmonics of each of some balls.
fn harmonics_of(state: &State, pairs: &Pairs<impl Fn(usize) -> (Vector, f64) + Sync>, of: &[usize]) -> Vec<Harmonics> {
    let (wanted, mut bonds, mut range) = (neighbours(state), Vec::new(), 0.0f64);
    let of_ball = |&index: &usize| {
        let ball = state.present(&state.balls[index]);
        // The last ball's neighbourhood is the best guess at this one's.
        range = range.max(2.0 * ball.radius).max(f64::MIN_POSITIVE);
        bonds.clear();
        while bonds.len() < wanted && range.is_finite() {
            range *= 1.25;
            bonds.clear();
            pairs.around(ball.x, 0.0, Reach::centres(range), |_, bond| {
                bonds.extend((square(bond) > 0.0).then_some((square(bond), bond)));
            });
        }
        bonds.sort_unstable_by_key(|&(distance, bond)| (distance.to_bits(), bond.map(f64::to_bits)));
        let mut sum = Harmonics::default();
        for &(distance, bond) in bonds.iter().take(wanted) {
            add_bond(state.dynamics.domain.dim, bond, &mut sum);
            range = distance.sqrt();
        }
        normalised(state.dynamics.domain.dim, sum, wanted)
    };
    of.iter().map(of_ball).collect()
}

/// Maps the harmonics of at most `most` balls, a chunk at a time. There are none if the balls are too few to have
/// neighbours all round.
fn by_chunks<T: Send>(state: &State, most: usize, map: impl Fn(&[usize], Vec<Harmonics>) -> T + Sync) -> Vec<T> {
    if state.balls.len() <= neighbours(state) {
        return Vec::new();
    }
    let (pairs, indices) = (pairs_of(state), spread_indices(state.balls.len(), most));
    indices.par_chunks(CHUNK).map(|chunk| map(chunk, harmonics_of(state, &pairs, chunk))).collect()
}

/// The global and the mean local order of at most `most` balls.
pub fn bond_order(state: &State, most: usize) -> Option<[f64; 2]> {
    let add = |(sum, local): (Harmonics, f64), (more, order): (Harmonics, f64)| {
        (std::array::from_fn(|part| sum[part] + more[part]), local + order)
    };
    let parts = by_chunks(state, most, |_, balls| balls.into_iter().map(|ball| (ball, length(&ball))).reduce(add));
    let (sum, local) = parts.into_iter().flatten().reduce(add)?;
    Some([length(&sum), local].map(|total| total / state.balls.len().min(most) as f64))
}

/// Each ball's own order.
pub fn table(state: &State) -> Table {
    let disks = state.dynamics.domain.dim == 2;
    let columns = if disks { &["id", "x", "y", "psi6", "psi6_phase"] } else { &["id", "x", "y", "z", "q6"] };
    let row = |(&index, harmonics): (&usize, Harmonics)| {
        let ball = state.present(&state.balls[index]);
        let (id, [x, y, z], order) = (f64::from(ball.id), ball.x, length(&harmonics));
        if disks { [id, x, y, order, libm::atan2(harmonics[12], harmonics[11])] } else { [id, x, y, z, order] }
    };
    let mut table = Table::new("order", columns);
    let chunks = by_chunks(state, usize::MAX, |chunk, balls| chunk.iter().zip(balls).map(row).collect::<Vec<_>>());
    chunks.into_iter().flatten().for_each(|row| table.push(row));
    table
}
