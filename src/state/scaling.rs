//! A box that changes its size.
//!
//! An engine's box is fixed. A box that shrinks evenly is therefore run as balls that grow, which is the same motion in
//! another unit of length, and exact. Whoever looks at such a state or edits it first goes back to the true unit.

use super::State;
use crate::physics::{Domain, Growth};

impl State {
    /// Multiplies the box and every centre by `factor`. All segments must start now.
    pub fn scale_box(&mut self, factor: f64) {
        let Domain { dim, size, periodic } = self.dynamics.domain;
        self.dynamics.domain = Domain::new(dim, size.map(|side| side * factor), periodic);
        self.balls.iter_mut().for_each(|ball| ball.x = ball.x.map(|x| x * factor));
    }

    /// A copy whose box is scaled to a packing fraction, however its balls then overlap. Points keep their box.
    pub fn at_packing(&self, packing: f64) -> State {
        let (mut copy, power) = (self.clone(), 1.0 / self.dynamics.domain.dim as f64);
        copy.rebase();
        copy.scale_box(if packing > 0.0 { libm::pow(self.packing_fraction() / packing, power) } else { 1.0 });
        copy
    }

    /// If the balls are growing: rebases, with a smaller box in place of larger balls, whose radii keep their bits.
    pub fn turn_growth_into_box(&mut self) {
        let Some(Growth { rate, until }) = self.dynamics.growth.take() else { return };
        let (swelling, until) = (1.0 + rate * self.clock, until - self.clock);
        self.rebase();
        self.scale_box(1.0 / swelling);
        self.dynamics.growth = Some(Growth { rate: rate / swelling, until });
    }

    /// The state of a run as its user sees it. A run cannot go on from it.
    pub fn seen(mut self) -> State {
        self.turn_growth_into_box();
        self.dynamics.growth = None;
        self
    }
}
