//! The geometry of equal, box-shaped cells.

use crate::physics::{Shift, Vector};
use crate::space::Extent;
use crate::state::{Scales, State};
use std::array::from_fn;

/// A cell's place along each axis.
pub type Place = [i32; 3];

const MAX_AN_AXIS: f64 = (1 << 20) as f64;

#[derive(Default)]
pub struct Lattice {
    pub cells: Place,
    /// How many cells apart two balls can be and touch: 1, unless the cells are narrower than a ball.
    pub reach: Place,
    pub periodic: [bool; 3],
    pub width: Vector,
    overshoot: f64,
}

/// How far a ball goes past a border before it is filed again, so that rounding leaves no doubt about its side.
pub fn overshoot(state: &State) -> f64 {
    Scales::spacing(&state.dynamics.domain, state.balls.len()) / 65_536.0
}

/// How far apart the cells of two touching balls can be.
pub fn range(state: &State) -> f64 {
    let largest = state.balls.iter().map(|ball| ball.radius).fold(0.0, f64::max);
    2.0 * state.dynamics.fully_grown(largest) + 4.0 * overshoot(state)
}

impl Lattice {
    /// Adjacent cells hold every pair whose gap is under `skin`.
    pub fn new(state: &State, cells: [usize; 3], skin: f64) -> Lattice {
        let (domain, range) = (&state.dynamics.domain, range(state) + skin);
        let width: Vector = from_fn(|d| domain.size[d] / cells[d] as f64);
        let reach = width.map(|width| (libm::ceil(range / width * (1.0 - 1e-14)) as i32).clamp(1, 1 << 20));
        Lattice { cells: cells.map(|n| n as i32), reach, periodic: domain.periodic, width, overshoot: overshoot(state) }
    }

    /// The most cells along each axis that leave each as wide as a ball and `skin`.
    pub fn finest(state: &State, skin: f64) -> [usize; 3] {
        let (domain, range) = (&state.dynamics.domain, range(state) + skin);
        from_fn(|d| if d < domain.dim { (domain.size[d] / range).clamp(1.0, MAX_AN_AXIS) as usize } else { 1 })
    }

    /// The fewest cells. With three along a periodic axis every ball is adjacent to every other through just one image,
    /// where with one it would be through three.
    pub fn coarsest(state: &State) -> [usize; 3] {
        let finest = Lattice::finest(state, 0.0);
        from_fn(|d| if state.dynamics.domain.periodic[d] { finest[d].min(3) } else { 1 })
    }

    pub fn count(&self) -> usize {
        self.cells.iter().map(|&count| count as usize).product()
    }

    #[inline(always)]
    pub fn place(&self, x: Vector) -> Place {
        from_fn(|d| ((x[d] / self.width[d]) as i32).clamp(0, self.cells[d] - 1))
    }

    #[inline(always)]
    pub fn index(&self, place: Place) -> usize {
        ((place[2] * self.cells[1] + place[1]) * self.cells[0] + place[0]) as usize
    }

    /// The time for a ball to leave the cells from `low` to `high` inclusive. A wall is no way out.
    #[inline(always)]
    pub fn exit(&self, [low, high]: [Place; 2], x: Vector, v: Vector, acceleration: Vector) -> f64 {
        let plane = |d: usize, at: i32, beyond: f64| {
            let is_wall = !self.periodic[d] && (at == 0 || at == self.cells[d]);
            if is_wall { beyond } else { f64::from(at) * self.width[d] }
        };
        let low = from_fn(|d| plane(d, low[d], f64::NEG_INFINITY));
        let high = from_fn(|d| plane(d, high[d] + 1, f64::INFINITY));
        Extent { low, high }.exit(x, v, acceleration, self.overshoot)
    }

    /// Visits the index of each cell within reach of `place`, with the image of it that is.
    #[inline(always)]
    pub fn around(&self, place: Place, mut visit: impl FnMut(usize, Shift)) {
        for (z, image_z) in self.row(2, place[2]) {
            for (y, image_y) in self.row(1, place[1]) {
                for (x, image_x) in self.row(0, place[0]) {
                    visit(self.index([x, y, z]), [image_x, image_y, image_z]);
                }
            }
        }
    }

    #[inline(always)]
    fn row(&self, axis: usize, middle: i32) -> impl Iterator<Item = (i32, f64)> {
        let (count, from, to) = (self.cells[axis], middle - self.reach[axis], middle + self.reach[axis] + 1);
        let span = if self.periodic[axis] { from..to } else { from.max(0)..to.min(count) };
        span.map(
            move |at| {
                if (0..count).contains(&at) { (at, 0.0) } else { (at.rem_euclid(count), at.div_euclid(count).into()) }
            },
        )
    }
}
