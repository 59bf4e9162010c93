//! Concentric shells about the middle of the box. Each has two neighbours, where a cube has 26.
//!
//! In a periodic box the distance from the middle is continuous across the faces, so the same shells are adjacent.
//! They are cut by the coarsest lattice, only to tell which image of a ball is near.

use super::Search;
use super::bins::Bins;
use super::lattice::{self, Lattice, Place};
use crate::physics::vector::{dot, square, sub};
use crate::physics::{Shift, Vector};
use crate::state::{Scales, State};

#[derive(Default)]
pub struct Shells {
    middle: Vector,
    thickness: f64,
    count: usize,
    overshoot: f64,
    /// A falling ball meets a sphere at the root of a quartic. It is taken to fly straight instead, for no longer than
    /// this, and the shells are thicker by what it sags.
    straight_for: f64,
    lattice: Lattice,
    bins: Bins,
    homes: Vec<(usize, Place)>,
}

impl Shells {
    pub fn new(state: &State) -> Shells {
        let (domain, gravity, balls) = (&state.dynamics.domain, state.dynamics.gravity.abs(), state.balls.len());
        let middle = std::array::from_fn(|d| if d < domain.dim { 0.5 * domain.size[d] } else { 0.0 });
        let sag = if gravity == 0.0 { 0.0 } else { Scales::spacing(domain, balls) / 16.0 };
        let corner = square(middle).sqrt();
        // As thin as the balls allow, but no more shells than balls.
        let thickness = (lattice::range(state) + 2.0 * sag).max(corner / balls.max(1) as f64);
        let (count, lattice) = ((corner / thickness) as usize + 1, Lattice::new(state, Lattice::coarsest(state), 0.0));
        Shells {
            middle,
            thickness,
            count,
            overshoot: lattice::overshoot(state),
            straight_for: if gravity == 0.0 { f64::INFINITY } else { (2.0 * sag / gravity).sqrt() },
            bins: Bins::new(count * lattice.count(), balls),
            lattice,
            homes: vec![(0, [0; 3]); balls],
        }
    }

    /// The time for a ball at `r` from the middle to leave its shell in a straight line.
    fn exit(&self, shell: usize, r: Vector, v: Vector) -> f64 {
        let (speed_squared, outward) = (square(v), dot(r, v));
        let discriminant = |radius: f64| outward * outward - speed_squared * (square(r) - radius * radius);
        let inner = discriminant(shell as f64 * self.thickness - self.overshoot);
        let outer = discriminant((shell + 1) as f64 * self.thickness + self.overshoot);
        if speed_squared == 0.0 {
            f64::INFINITY
        } else if shell > 0 && outward < 0.0 && inner > 0.0 {
            (-outward - inner.sqrt()) / speed_squared
        } else {
            (-outward + outer.max(0.0).sqrt()) / speed_squared
        }
    }
}

impl Search for Shells {
    fn file(&mut self, ball: u32, x: Vector) -> bool {
        let shell = ((square(sub(x, self.middle)).sqrt() / self.thickness) as usize).min(self.count - 1);
        let place = self.lattice.place(x);
        self.homes[ball as usize] = (shell, place);
        self.bins.put(ball, self.lattice.index(place) * self.count + shell)
    }

    fn stay(&self, ball: u32, x: Vector, v: Vector, acceleration: Vector) -> f64 {
        let (shell, place) = self.homes[ball as usize];
        let radial = self.exit(shell, sub(x, self.middle), v).min(self.straight_for);
        radial.min(self.lattice.exit([place; 2], x, v, acceleration))
    }

    #[inline(always)]
    fn around(&self, ball: u32, mut visit: impl FnMut(u32, Shift)) {
        let (middle, place) = self.homes[ball as usize];
        self.lattice.around(place, |cell, image| {
            for shell in middle.saturating_sub(1)..self.count.min(middle + 2) {
                self.bins.members(cell * self.count + shell).for_each(|other| visit(other, image));
            }
        });
    }
}
