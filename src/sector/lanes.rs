//! Each cell's balls side by side in single precision, so that one vector instruction tests them all.
//!
//! A lane holds where its ball would have been at the *epoch*, from its cell's corner, and its velocity then. Lanes only
//! ever rule contacts out: what they cannot rule out is decided by the physics, in double precision.

use super::Slot;
use super::memory::large_vec;
use crate::physics::Vector;
use crate::physics::vector::{add_scaled, taxicab};
use crate::space::LANES;

/// A block's number times `LANES`, plus the position in it.
pub type Lane = u32;

/// Set in a link if the block that it names has a successor.
pub const MORE: u32 = 1 << 31;

/// Set beside the slot in a ghost's lane.
pub const GHOST: Slot = 1 << 31;

/// A vacant lane fails every comparison.
const VACANT: f32 = f32::NAN;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Block {
    pub x: [[f32; LANES]; 3],
    pub v: [[f32; LANES]; 3],
    pub slot: [Slot; LANES],
    pub radius: [f32; LANES],
}

impl Block {
    #[inline(always)]
    pub fn occupant(&self, lane: usize) -> Slot {
        self.slot[lane] & !GHOST
    }
}

const EMPTY: Block = Block { x: [[VACANT; LANES]; 3], v: [[0.0; LANES]; 3], slot: [0; LANES], radius: [0.0; LANES] };

/// Lengths, speeds and times are scaled to be near 1, whatever the user's units.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub epoch: f64,
    pub length: f64,
    pub per_length: f64,
    pub per_speed: f64,
    pub time: f64,
    pub per_time: f64,
}

impl Units {
    pub fn new(epoch: f64, length: f64, speed: f64) -> Units {
        let speed = if speed.is_normal() { speed } else { 1.0 };
        Units {
            epoch,
            length,
            per_length: 1.0 / length,
            per_speed: 1.0 / speed,
            time: length / speed,
            per_time: speed / length,
        }
    }
}

pub struct Lanes {
    /// Block 0 is always empty, and stands for every empty cell.
    pub blocks: Vec<Block>,
    /// By place, a link to the cell's first block.
    pub heads: Vec<u32>,
    /// By block, a link to the next block of its cell, or 0.
    pub links: Vec<u32>,
    /// By block, a bit for each lane in use.
    used: Vec<u16>,
    spare: Vec<u32>,
    pub units: Units,
    /// A bound on the speed in any lane written since the epoch was set.
    pub fastest: f64,
    /// Whether radii differ within a level, so that lanes must hold them. If not, they hold 0.
    pub mixed: bool,
}

impl Lanes {
    pub fn new(places: usize, balls: usize, units: Units, mixed: bool) -> Lanes {
        let mut blocks = large_vec(places.min(balls) + balls / 32 + 2);
        blocks.push(EMPTY);
        let mut heads = large_vec(places);
        heads.resize(places, 0);
        Lanes { blocks, heads, links: vec![0], used: vec![u16::MAX], spare: Vec::new(), units, fastest: 0.0, mixed }
    }

    pub fn blocks_in_use(&self) -> usize {
        self.blocks.len() - self.spare.len()
    }

    /// Finds a lane in a cell for a ball. `write` must follow.
    #[inline]
    pub fn insert(&mut self, place: usize, slot: Slot, radius: f64) -> Lane {
        let mut block = (self.heads[place] & !MORE) as usize;
        if self.used[block] == u16::MAX {
            block = self.new_block(place);
        }
        let lane = self.used[block].trailing_ones() as usize % LANES;
        self.used[block] |= 1 << lane;
        self.blocks[block].slot[lane] = slot;
        if self.mixed {
            self.blocks[block].radius[lane] = (radius * self.units.per_length) as f32;
        }
        (block * LANES + lane) as Lane
    }

    fn new_block(&mut self, place: usize) -> usize {
        let block = self.spare.pop().unwrap_or_else(|| {
            self.blocks.push(EMPTY);
            self.links.push(0);
            self.used.push(0);
            self.blocks.len() as u32 - 1
        });
        let next = self.heads[place];
        self.links[block as usize] = next;
        self.heads[place] = if next == 0 { block } else { block | MORE };
        block as usize
    }

    /// Frees a lane. If another ball moves into it, that ball's slot is returned.
    #[inline]
    pub fn remove(&mut self, place: usize, lane: Lane) -> Option<Slot> {
        let (block, index) = (lane as usize / LANES, lane as usize % LANES);
        // Only a cell's first block has vacancies, so holes elsewhere are filled from it.
        let first = (self.heads[place] & !MORE) as usize;
        let (mut vacated, mut moved) = (index, None);
        if block != first {
            vacated = self.used[first].trailing_zeros() as usize % LANES;
            let [from, to] = self.blocks.get_disjoint_mut([first, block]).expect("two blocks of one cell");
            for d in 0..3 {
                (to.x[d][index], to.v[d][index]) = (from.x[d][vacated], from.v[d][vacated]);
            }
            (to.slot[index], to.radius[index]) = (from.slot[vacated], from.radius[vacated]);
            moved = Some(from.slot[vacated] & !GHOST);
        }
        self.blocks[first].x[0][vacated] = VACANT;
        self.used[first] &= !(1 << vacated);
        if self.used[first] == 0 {
            self.heads[place] = self.links[first];
            self.spare.push(first as u32);
        }
        moved
    }

    pub fn set_ghost(&mut self, lane: Lane, ghost: bool) {
        let slot = &mut self.blocks[lane as usize / LANES].slot[lane as usize % LANES];
        *slot = *slot & !GHOST | if ghost { GHOST } else { 0 };
    }

    /// Records a flight that at `time` is at `x` from the cell's corner with velocity `v`.
    #[inline(always)]
    pub fn write(&mut self, lane: Lane, x: Vector, v: Vector, acceleration: Vector, time: f64) {
        let age = time - self.units.epoch;
        let v = add_scaled(v, acceleration, -age);
        let x = add_scaled(add_scaled(x, v, -age), acceleration, -0.5 * age * age);
        let (block, index) = (&mut self.blocks[lane as usize / LANES], lane as usize % LANES);
        for d in 0..3 {
            block.x[d][index] = (x[d] * self.units.per_length) as f32;
            block.v[d][index] = (v[d] * self.units.per_speed) as f32;
        }
        let speed = taxicab(v);
        if speed > self.fastest {
            self.fastest = speed;
        }
    }
}
