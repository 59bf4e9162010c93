//! What some laws keep of each ball, at a stop.

use super::{Balls, State};
use crate::physics::vector::square;
use crate::physics::{BallId, Crossings, Extra, Vector, mix};
use crate::ranks::{World, wire_fields};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tagged {
    pub id: BallId,
    pub extra: Extra,
}

wire_fields!(Crossings { partners, shells, burst });
wire_fields!(Extra { spin, crossings });
wire_fields!(Tagged { id, extra });

/// By id, so that balls can be added, removed and sorted without regard to it. A ball that is not listed has the default,
/// and it may list balls that are gone or are held by another rank.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras(Arc<Vec<Tagged>>);

impl FromIterator<Tagged> for Extras {
    fn from_iter<I: IntoIterator<Item = Tagged>>(all: I) -> Extras {
        let mut all: Vec<_> = all.into_iter().filter(|tagged| tagged.extra != Extra::default()).collect();
        all.par_sort_unstable_by_key(|tagged| tagged.id);
        Extras(Arc::new(all))
    }
}

impl Extras {
    pub fn into_vec(self) -> Vec<Tagged> {
        Arc::unwrap_or_clone(self.0)
    }

    pub fn of(&self, id: BallId) -> Extra {
        self.0
            .binary_search_by_key(&id, |tagged| tagged.id)
            .map_or_else(|_| Extra::default(), |place| self.0[place].extra)
    }
}

impl State {
    /// Of the balls that this rank holds.
    pub fn tagged(&self) -> impl Iterator<Item = Tagged> {
        let balls = self.balls.iter().take_while(|_| !self.extras.0.is_empty());
        balls.map(|ball| Tagged { id: ball.id, extra: self.extras.of(ball.id) })
    }

    /// Those of all ranks on the root, and none elsewhere. It is collective.
    pub fn extras_at_root(&self) -> Extras {
        let world = if self.dynamics.has_extras() { self.world } else { World::ALONE };
        world.pool_at_root(self.tagged().collect()).into_iter().collect()
    }

    pub fn set_spins(&mut self, spin: impl Fn(&crate::physics::Ball) -> Vector) {
        let tagged = |ball| Tagged { extra: Extra { spin: spin(ball), ..self.extras.of(ball.id) }, id: ball.id };
        self.extras = self.balls.iter().map(tagged).collect();
    }

    pub fn rotational_energy(&self) -> f64 {
        if !self.dynamics.has_spin() {
            return 0.0;
        }
        self.sum(|ball| 0.5 * self.dynamics.inertia(ball) * square(self.extras.of(ball.id).spin))
    }

    /// What the spins of this rank's balls add to the digest.
    pub(super) fn spin_digest(&self) -> u64 {
        let hash = |Tagged { id, extra }| extra.spin.map(f64::to_bits).into_iter().fold(mix(1, id.into()), mix);
        self.tagged().filter(|tagged| tagged.extra.spin != [0.0; 3]).map(hash).fold(0, u64::wrapping_add)
    }
}
