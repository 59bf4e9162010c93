//! When sectors and their search no longer fit the balls, and where borders should go instead.
//!
//! Rebuilding from the state at a stop never changes a trajectory, so all of this may depend on the wall clock.

use crate::balls::sector::Load;
use crate::physics::Domain;
use crate::state::State;
use std::time::{Duration, Instant};

/// Sums the time that the present layout wastes, and calls for a new one when that would have paid for it.
pub struct Balancer {
    /// The seconds that the last rebuild took, and how many times that must be wasted before the next.
    cost: f64,
    patience: f64,
    wasted: f64,
    /// The share of time that was being wasted just before the last rebuild, until the first review after it.
    before_rebuild: Option<f64>,
    /// The seconds between reviews, and the seconds run since the last.
    interval: f64,
    running: f64,
    /// Each sector's totals at the last review.
    loads: Vec<Load>,
    /// The share of the work that is collisions rather than bookkeeping.
    pub collision_share: f64,
}

impl Balancer {
    pub fn new() -> Balancer {
        let (loads, before_rebuild) = (Vec::new(), None);
        Balancer {
            cost: 0.0,
            patience: 1.0,
            wasted: 0.0,
            before_rebuild,
            interval: 0.0,
            running: 0.0,
            loads,
            collision_share: 0.0,
        }
    }

    pub fn rebuilt(&mut self, cost: Duration, loads: Vec<Load>) {
        (self.cost, self.wasted, self.running, self.loads) = (cost.as_secs_f64(), 0.0, 0.0, loads);
        self.interval = self.shortest_interval();
    }

    fn shortest_interval(&self) -> f64 {
        self.cost.max(0.02)
    }

    pub fn next_review(&self) -> Instant {
        Instant::now() + Duration::from_secs_f64((self.interval - self.running).max(0.0))
    }

    /// Notes that the sectors ran for `span`, and says whether a review is due.
    pub fn ran(&mut self, span: Duration) -> bool {
        self.running += span.as_secs_f64();
        self.running >= self.interval
    }

    /// What each sector has done since the last review, given its totals now.
    pub fn recent(&self, loads: &[Load]) -> Vec<Load> {
        loads.iter().zip(&self.loads).map(|(now, then)| now.since(then)).collect()
    }

    /// Whether to rebuild. Each of `threads` runs an equal, contiguous share of the sectors; give 1 to ignore imbalance.
    /// `misfit` is the share of the time that the search has wasted.
    pub fn review(&mut self, loads: Vec<Load>, threads: usize, misfit: f64) -> bool {
        let recent = self.recent(&loads);
        let total = Load::total(&recent);
        let predictions = (total.predictions() as f64).max(1.0);
        let mut by_thread = vec![0; threads];
        for (index, load) in recent.iter().enumerate() {
            by_thread[index * threads / recent.len()] += load.predictions();
        }
        let idle = 1.0 - predictions / threads as f64 / (by_thread.into_iter().max().unwrap_or(0) as f64).max(1.0);
        let share = (idle - 0.02).max(misfit);

        if let Some(before) = self.before_rebuild.take() {
            self.patience = if share > 0.7 * before { 2.0 * self.patience } else { (self.patience / 2.0).max(1.0) };
        }
        self.wasted += share * std::mem::take(&mut self.running);
        self.interval = if share > 0.0 {
            self.shortest_interval()
        } else {
            (2.0 * self.interval).min(8.0 * self.shortest_interval())
        };
        (self.collision_share, self.loads) = ((2.6 * total.events as f64 / predictions).min(1.0), loads);
        let due = self.wasted > self.patience * self.cost;
        self.before_rebuild = due.then_some(share);
        due
    }
}

/// Borders that cut each axis into equal slabs.
pub fn even_borders(domain: &Domain, shape: [usize; 3]) -> [Vec<f64>; 3] {
    std::array::from_fn(|d| {
        let first = usize::from(!domain.periodic[d] || shape[d] == 1);
        (first..shape[d]).map(|slab| domain.size[d] * slab as f64 / shape[d] as f64).collect()
    })
}

/// Borders that give each slab of an axis the same work, with no slab thinner than `reach`.
///
/// A ball's work is its bookkeeping, taken to be the same for all, and its collisions: the balls that collided last are
/// a fair sample of where collisions are happening.
pub fn balanced_borders(state: &State, shape: [usize; 3], reach: f64, collision_share: f64) -> [Vec<f64>; 3] {
    const SAMPLE: usize = 1 << 17;
    let domain = &state.dynamics.domain;
    let mut sample: Vec<_> = state
        .balls
        .iter()
        .step_by((state.balls.len() / SAMPLE) | 1)
        .map(|ball| (ball.t0, state.present(ball).x))
        .collect();
    let busiest = sample.len() / 5;
    let mut borders = even_borders(domain, shape);
    if busiest == 0 {
        return borders;
    }
    sample.select_nth_unstable_by(busiest, |a, b| b.0.total_cmp(&a.0));
    let (lately, recent) = (sample[busiest].0, collision_share * 5.0);
    for d in (0..3).filter(|&d| shape[d] > 1) {
        let work =
            |&(t0, x): &(f64, [f64; 3])| (x[d], 1.001 - collision_share + if t0 > lately { recent } else { 0.0 });
        let cuts = equal_shares(sample.iter().map(work), domain.size[d], shape[d], reach);
        let first = borders[d].len() - cuts.len();
        borders[d][first..].copy_from_slice(&cuts);
    }
    borders
}

/// The `slabs - 1` cuts of the line from 0 to `size` that share out weighted points equally.
fn equal_shares(points: impl Iterator<Item = (f64, f64)>, size: f64, slabs: usize, thinnest: f64) -> Vec<f64> {
    let bins = 256 * slabs;
    let mut below = vec![0.0; bins];
    for (x, weight) in points {
        below[((x / size * bins as f64) as usize).min(bins - 1)] += weight;
    }
    (1..bins).for_each(|bin| below[bin] += below[bin - 1]);
    let (total, thinnest, mut last) = (below[bins - 1], thinnest.min(size / slabs as f64), 0.0);
    let cut = |slab: usize| {
        let (share, even) = (total * slab as f64 / slabs as f64, 256 * slab);
        // An even cut that is as good as the sample can tell is kept, since the planes of a lattice would mislead.
        let bin = if (below[even - 1] - share).abs() < 0.01 * total {
            even
        } else {
            below.partition_point(|&sum| sum < share) + 1
        };
        last = (size * bin as f64 / bins as f64).max(last + thinnest).min(size - thinnest * (slabs - slab) as f64);
        last
    };
    (1..slabs).map(cut).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_share_out_the_weight_and_keep_their_distance() {
        let points = || (0..1000).map(|index| (f64::from(index) / 100.0, 1.0));
        let near = |cuts: Vec<f64>, expected: [f64; 3]| {
            cuts.iter().zip(expected).all(|(cut, expected)| (cut - expected).abs() < 0.11)
        };
        assert!(near(equal_shares(points(), 100.0, 4, 1.0), [2.5, 5.0, 7.5]));
        assert!(near(equal_shares(points(), 100.0, 4, 4.0), [4.0, 8.0, 12.0]));
        assert!(near(equal_shares(points(), 10.0, 4, 1.0), [2.5, 5.0, 7.5]));
    }

    #[test]
    fn a_rebuild_is_called_for_once_imbalance_has_cost_as_much() {
        let reviews_until_due = |steps: [u64; 2]| {
            let mut balancer = Balancer::new();
            balancer.rebuilt(Duration::from_secs(1), vec![Load::default(); 2]);
            (1..100).find(|&review| {
                balancer.ran(Duration::from_secs(1));
                balancer.review(steps.map(|steps| Load { steps: review * steps, ..Load::default() }).to_vec(), 2, 0.0)
            })
        };
        assert_eq!(reviews_until_due([1000, 0]), Some(3));
        assert_eq!(reviews_until_due([1000, 990]), None);
    }
}
