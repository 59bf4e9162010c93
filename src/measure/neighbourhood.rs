//! The balls of a state as pairs are sought among them: this rank's, and then copies of those near them.

use super::add_counts;
use crate::physics::{Ball, Vector};
use crate::space::pairs::{Pair, Pairs, Reach};
use crate::state::{Balls, State};

pub struct Neighbourhood<'a> {
    state: &'a State,
    halo: Vec<Ball>,
}

impl<'a> Neighbourhood<'a> {
    /// Just this rank's balls.
    pub fn own(state: &'a State) -> Neighbourhood<'a> {
        Neighbourhood { state, halo: Vec::new() }
    }

    /// It holds every ball within `reach` of one of this rank's. It is collective.
    pub fn of(state: &'a State, reach: Reach) -> Neighbourhood<'a> {
        if state.world.is_alone() {
            return Neighbourhood::own(state);
        }
        let largest = state.range(|ball| state.dynamics.grown(ball.radius, state.clock).0).1.max(0.0);
        Neighbourhood { state, halo: state.halo(2.0 * largest * reach.stretch + reach.margin) }
    }

    #[inline]
    pub fn ball(&self, index: usize) -> &Ball {
        self.state.balls.get(index).unwrap_or_else(|| &self.halo[index - self.state.balls.len()])
    }

    /// An index of the balls where they are now.
    pub fn pairs(&self) -> Pairs<impl Fn(usize) -> (Vector, f64) + Sync> {
        let (dynamics, now) = (&self.state.dynamics, self.state.clock);
        Pairs::new(&dynamics.domain, self.state.balls.len() + self.halo.len(), move |index| {
            let ball = self.ball(index);
            (dynamics.flight(ball, now).0, dynamics.grown(ball.radius, now).0)
        })
    }

    /// As `Pairs::fold`, over the pairs whose lower id this rank holds.
    pub fn fold<T: Send>(
        &self,
        reach: Reach,
        empty: impl Fn() -> T + Sync + Send,
        visit: impl Fn(&mut T, Pair) + Sync,
        merge: impl Fn(T, T) -> T + Sync + Send,
    ) -> T {
        let own = self.state.balls.len();
        let visit_own = |total: &mut T, pair: Pair| {
            if pair.b < own || (pair.a < own && self.ball(pair.a).id < self.ball(pair.b).id) {
                visit(total, pair);
            }
        };
        self.pairs().fold(reach, empty, visit_own, merge)
    }

    /// Adds up `columns` counts over the pairs of all ranks.
    pub fn count(&self, reach: Reach, columns: usize, count: impl Fn(&mut [u64], Pair) + Sync) -> Vec<u64> {
        self.state.world.sum_each(self.fold(reach, || vec![0; columns], |counts, pair| count(counts, pair), add_counts))
    }
}

/// The least distance / contact distance - 1 of any two balls, if there are two. Under interactions it is the distance over
/// that of the pair's core, and only pairs within range count.
pub fn min_gap(state: &State) -> Option<f64> {
    if let Some(all) = &state.dynamics.interactions {
        let reach = Reach::contacts(1.5 * all.range());
        let near = Neighbourhood::of(state, reach);
        let visit = |least: &mut f64, pair: Pair| {
            *least = least
                .min(pair.distance() / (pair.contact * all.between(near.ball(pair.a), near.ball(pair.b)).core()) - 1.0);
        };
        return Some(state.world.min(near.fold(reach, || f64::INFINITY, visit, f64::min)))
            .filter(|gap| gap.is_finite());
    }
    let least = |near: Neighbourhood| {
        state.world.min(near.pairs().closest().map_or(f64::INFINITY, |pair| pair.gap()).min(f64::INFINITY))
    };
    let mut gap = least(Neighbourhood::own(state));
    if !state.world.is_alone() {
        // Only a closer pair than the closest within a rank matters.
        gap = least(Neighbourhood::of(state, Reach::contacts((1.0 + gap).min(f64::MAX))));
    }
    Some(gap).filter(|gap| gap.is_finite())
}
