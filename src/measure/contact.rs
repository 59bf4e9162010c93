//! The density of pairs at contact, which gives the pressure from positions alone.
//!
//! With `n(x)` pairs a ball per unit of the gap `x = distance / contact distance - 1`, `Z = 1 + n(0) / dim`. A parabola is
//! fitted to `n` over the smallest gaps. How small they must be depends on the pressure, so each octave of gaps keeps its
//! own moments, and the range is chosen at the end.

use super::blocks::Blocks;
use super::census::Census;
use super::neighbourhood::Neighbourhood;
use super::{Estimate, Estimates};
use crate::space::pairs::{Pair, Reach};
use crate::state::{Balls, State};
use serde::{Deserialize, Serialize};

const OCTAVES: usize = 32;
const WIDEST_GAP: f64 = 0.25;
/// Gaps are counted in this part of their octave's top, so that their sums are integers.
const GRAIN: f64 = (1 << 14) as f64;
/// The pairs a ball and dimension within the fitted range: about a quarter of the nearest neighbours, over which `n` is
/// a parabola to 0.1%.
const FITTED_PAIRS: f64 = 0.4;

/// For each octave, widest first: the sums of 1, `x` and `x²` over its pairs, per ball.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contact(pub Blocks);

fn top(octave: usize) -> f64 {
    WIDEST_GAP / (1u64 << octave) as f64
}

impl Contact {
    pub fn new() -> Contact {
        Contact(Blocks::new(1 + 3 * OCTAVES))
    }

    pub fn sample(&mut self, state: &State, steps: f64) {
        let count = |sums: &mut [u64], pair: Pair| {
            let gap = pair.gap().max(0.0);
            let octave = ((WIDEST_GAP / gap) as u64).max(1).ilog2().min(OCTAVES as u32 - 1) as usize;
            let grains = (gap / top(octave) * GRAIN + 0.5) as u64;
            sums[3 * octave..].iter_mut().zip([1, grains, grains * grains]).for_each(|(sum, term)| *sum += term);
        };
        let reach = Reach::contacts(1.0 + WIDEST_GAP);
        let sums = Neighbourhood::of(state, reach).count(reach, 3 * OCTAVES, count);
        let unit = |column: usize| (0..column % 3).fold(1.0, |unit, _| unit * top(column / 3) / GRAIN);
        let balls = state.count() as f64;
        self.0.sample(steps, sums.iter().enumerate().map(|(column, &sum)| sum as f64 * unit(column) / balls));
    }

    pub fn estimate(&self, end: &State, into: &mut Estimates) {
        let dim = end.dynamics.domain.dim as f64;
        let moment = |row: &[f64], octave: usize, power: usize| row[1 + 3 * octave + power..].iter().step_by(3).sum();
        let totals = self.0.totals();
        let pairs = |octave: usize| -> f64 { moment(&totals, octave, 0) };
        let narrow = (0..OCTAVES).find(|&octave| pairs(octave) <= FITTED_PAIRS * dim * totals[0]);
        let Some(octave) = narrow.filter(|&octave| pairs(octave) > 0.0) else { return };
        let range = top(octave);
        let excess = |row: &[f64]| {
            let [m0, m1, m2]: [f64; 3] = [0, 1, 2].map(|power| moment(row, octave, power));
            (9.0 * m0 - 36.0 * m1 / range + 30.0 * m2 / (range * range)) / (range * dim)
        };
        let Some(excess) = self.0.mean(excess).estimate() else { return };
        into.contact_compressibility = Estimate::new(1.0 + excess.value, excess.error);
        if Census::of(end).one_size {
            let excluded = 2.0 * (dim - 1.0) * end.packing_fraction();
            into.contact_value = Estimate::new(excess.value / excluded, excess.error.map(|error| error / excluded));
        }
    }
}
