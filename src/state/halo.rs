//! Copies of other ranks' balls that lie near this rank's, for measurements of pairs.
//!
//! It assumes nothing of how the balls are shared out. Each axis is cut into slices, and a rank's *region* is the
//! product of the slices that hold its balls, which for a rank that has a box of space is that box.

use super::State;
use crate::physics::{Ball, Domain};
use std::array::from_fn;

const SLICES: usize = 1024;

/// By axis, whether each slice is in it.
type Region = [Vec<bool>; 3];

impl State {
    /// Every ball held elsewhere that is now within `reach` of one held here, and some others. It is collective.
    pub fn halo(&self, reach: f64) -> Vec<Ball> {
        if self.world.is_alone() {
            return Vec::new();
        }
        let domain = &self.dynamics.domain;
        let slices = |ball: &Ball| -> [usize; 3] {
            let x = self.present(ball).x;
            from_fn(|d| ((x[d] / domain.size[d] * SLICES as f64) as usize).min(SLICES - 1))
        };
        let mut own: Region = from_fn(|_| vec![false; SLICES]);
        for place in self.balls.iter().map(slices) {
            (0..3).for_each(|d| own[d][place[d]] = true);
        }
        let wanted: Vec<bool> = self.world.pool((0..3).flat_map(|d| widened(&own[d], domain, d, reach)).collect());
        let regions = wanted.as_chunks::<SLICES>().0.as_chunks::<3>().0;
        let meets = |rank: &usize| (0..3).all(|d| own[d].iter().zip(&regions[*rank][d]).any(|(&a, &b)| a && b));
        let neighbours: Vec<usize> = (0..self.world.size()).filter(meets).collect();
        self.world.copy(&self.balls, |ball, readers| {
            let place = slices(ball);
            readers.extend(neighbours.iter().filter(|&&rank| (0..3).all(|d| regions[rank][d][place[d]])));
        })
    }
}

/// The slices of an axis that are within `reach` of those given, with one more for rounding.
fn widened(slices: &[bool], domain: &Domain, axis: usize, reach: f64) -> Vec<bool> {
    let steps = (reach / domain.size[axis] * SLICES as f64 + 2.0).min(SLICES as f64) as isize;
    let holds = |slice: isize| {
        let slice = if domain.periodic[axis] { slice.rem_euclid(SLICES as isize) } else { slice };
        slices.get(slice as usize) == Some(&true)
    };
    (0..SLICES as isize).map(|slice| (slice - steps..=slice + steps).any(holds)).collect()
}
