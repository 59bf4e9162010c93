//! A fixed grid: the method of Paulo and Malone.

use super::Search;
use super::bins::Bins;
use super::lattice::{Lattice, Place};
use crate::balls::Split;
use crate::physics::{Shift, Vector};
use crate::state::State;
use std::array::from_fn;

#[derive(Default)]
pub struct Fixed {
    lattice: Lattice,
    bins: Bins,
    places: Vec<Place>,
}

impl Fixed {
    pub fn new(lattice: Lattice, balls: usize) -> Fixed {
        Fixed { bins: Bins::new(lattice.count(), balls), lattice, places: vec![[0; 3]; balls] }
    }

    /// As many cells as `count` and `finest` allow, as near to cubes as can be.
    pub fn compact(count: usize, size: Vector, finest: [usize; 3]) -> [usize; 3] {
        let mut cells = [1; 3];
        loop {
            let total: usize = cells.iter().product();
            let open = (0..3).rev().filter(|&d| cells[d] < finest[d]);
            match open.max_by(|&a, &b| (size[a] / cells[a] as f64).total_cmp(&(size[b] / cells[b] as f64))) {
                Some(widest) if total + total / cells[widest] <= count => cells[widest] += 1,
                _ => return cells,
            }
        }
    }
}

/// The cells along each axis for what the user asked.
pub fn shape(split: Split, state: &State, notes: &mut Vec<String>) -> [usize; 3] {
    let (domain, finest, coarsest) = (&state.dynamics.domain, Lattice::finest(state, 0.0), Lattice::coarsest(state));
    let (wanted, fitted) = match split {
        Split::Count(count) => (count, Fixed::compact(count, domain.size, finest)),
        Split::Grid(asked) => (asked.iter().product(), from_fn(|d| asked[d].min(finest[d]))),
    };
    let cells: [usize; 3] = from_fn(|d| fitted[d].max(coarsest[d]));
    if wanted > 1 && (cells != fitted || wanted != cells.iter().product::<usize>()) {
        let sides: Vec<_> = cells[..domain.dim].iter().map(usize::to_string).collect();
        let why = match split {
            _ if cells != fitted => "a periodic axis has at least 3",
            Split::Count(_) if cells != finest => "it is the nearest grid of compact cells; AxBxC gives any other",
            _ => "none may be thinner than the largest ball",
        };
        notes.push(format!("using {} cells, not {wanted}: {why}", sides.join("x")));
    }
    cells
}

impl Search for Fixed {
    fn file(&mut self, ball: u32, x: Vector) -> bool {
        let place = self.lattice.place(x);
        self.places[ball as usize] = place;
        self.bins.put(ball, self.lattice.index(place))
    }

    fn stay(&self, ball: u32, x: Vector, v: Vector, acceleration: Vector) -> f64 {
        self.lattice.exit([self.places[ball as usize]; 2], x, v, acceleration)
    }

    #[inline(always)]
    fn around(&self, ball: u32, mut visit: impl FnMut(u32, Shift)) {
        self.lattice.around(self.places[ball as usize], |cell, image| {
            self.bins.members(cell).for_each(|other| visit(other, image));
        });
    }
}
