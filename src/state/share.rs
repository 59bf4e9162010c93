//! Totals over balls that may be spread over ranks.

use super::{State, Sum};
use crate::physics::Ball;
use crate::ranks::World;
use rayon::prelude::*;

/// Some balls, of which this rank may hold only a share. The totals are over all ranks, and are collective.
pub trait Balls {
    /// Those that this rank holds.
    fn here(&self) -> &[Ball];

    fn world(&self) -> World {
        World::ALONE
    }

    fn count(&self) -> usize {
        self.world().sum(self.here().len() as u64) as usize
    }

    /// Exact, like any `Sum`.
    fn sum(&self, term: impl Fn(&Ball) -> f64 + Sync) -> f64 {
        Sum::totals(self.world(), vec![Sum::of(self.here(), term)])[0]
    }

    /// The least and the most of a value, or infinity and minus infinity.
    fn range(&self, value: impl Fn(&Ball) -> f64 + Sync + Send) -> (f64, f64) {
        let part =
            |balls: &[Ball]| balls.iter().map(&value).fold(NO_RANGE, |range, value| wider(range, (value, value)));
        range_in_chunks(self.world(), self.here(), &part)
    }
}

type Range = (f64, f64);
const NO_RANGE: Range = (f64::INFINITY, f64::NEG_INFINITY);

fn wider(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

/// Not generic, so that the parallel machinery is compiled once.
fn range_in_chunks(world: World, balls: &[Ball], part: &(dyn Fn(&[Ball]) -> Range + Sync)) -> Range {
    world.reduce(balls.par_chunks(1 << 13).map(part).reduce(|| NO_RANGE, wider), wider)
}

/// One rank's balls, before they are a state.
pub struct Share<'a>(pub World, pub &'a [Ball]);

impl Balls for Share<'_> {
    fn here(&self) -> &[Ball] {
        self.1
    }

    fn world(&self) -> World {
        self.0
    }
}

impl Balls for State {
    fn here(&self) -> &[Ball] {
        &self.balls
    }

    fn world(&self) -> World {
        self.world
    }
}

impl Balls for [Ball] {
    fn here(&self) -> &[Ball] {
        self
    }
}

impl Balls for Vec<Ball> {
    fn here(&self) -> &[Ball] {
        self
    }
}
