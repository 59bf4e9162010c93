//! Each cell's balls side by side in single precision, so that one vector instruction tests them all.
//!
//! A lane holds where its ball would have been at the *epoch*, from its cell's corner, and its velocity then.

use crate::balls::sector::Slot;
use crate::balls::sector::memory::large_vec;
use crate::space::LANES;

/// A block's number times `LANES`, plus the position in it.
pub type Lane = u32;

/// Set in a link if the block that it names has a successor.
pub const MORE: u32 = 1 << 31;

/// Set beside the slot in a ghost's lane. It is the bit by which the filter leaves a lane out.
pub const GHOST: Slot = 1 << 31;

/// A vacant lane's bound is no number.
pub const VACANT: f32 = f32::NAN;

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

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Times([f32; LANES]);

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
    /// By block, when each lane was written, for predictions from the past. Without history there are none.
    written: Option<Vec<Times>>,
    /// Whether radii differ within a level, so that lanes must hold them. If not, they hold 0.
    pub mixed: bool,
}

impl Lanes {
    pub fn new(places: usize, balls: usize, mixed: bool, is_timed: bool) -> Lanes {
        let mut blocks = large_vec(places.min(balls) + balls / 32 + 2);
        blocks.push(EMPTY);
        let mut heads = large_vec(places);
        heads.resize(places, 0);
        Lanes {
            blocks,
            heads,
            links: vec![0],
            used: vec![u16::MAX],
            spare: Vec::new(),
            written: is_timed.then(|| vec![Times([0.0; LANES])]),
            mixed,
        }
    }

    pub fn blocks_in_use(&self) -> usize {
        self.blocks.len() - self.spare.len()
    }

    /// Finds a lane in a cell for a ball. `write` must follow.
    #[inline]
    pub fn insert(&mut self, place: usize, slot: Slot, radius: f32) -> Lane {
        let mut block = (self.heads[place] & !MORE) as usize;
        if self.used[block] == u16::MAX {
            block = self.new_block(place);
        }
        let lane = self.used[block].trailing_ones() as usize % LANES;
        self.used[block] |= 1 << lane;
        self.blocks[block].slot[lane] = slot;
        if self.mixed {
            self.blocks[block].radius[lane] = radius;
        }
        (block * LANES + lane) as Lane
    }

    fn new_block(&mut self, place: usize) -> usize {
        let block = self.spare.pop().unwrap_or_else(|| {
            self.blocks.push(EMPTY);
            self.links.push(0);
            self.used.push(0);
            self.written.iter_mut().for_each(|written| written.push(Times([0.0; LANES])));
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
            if let Some(written) = &mut self.written {
                written[block].0[index] = written[first].0[vacated];
            }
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

    /// Replaces a lane's first coordinate.
    #[inline(always)]
    pub fn swap_x(&mut self, lane: Lane, x: f32) -> f32 {
        std::mem::replace(&mut self.blocks[lane as usize / LANES].x[0][lane as usize % LANES], x)
    }

    pub fn set_ghost(&mut self, lane: Lane, ghost: bool) {
        let slot = &mut self.blocks[lane as usize / LANES].slot[lane as usize % LANES];
        *slot = *slot & !GHOST | if ghost { GHOST } else { 0 };
    }

    #[inline(always)]
    pub fn note_time(&mut self, lane: Lane, time: f32) {
        if let Some(written) = &mut self.written {
            written[lane as usize / LANES].0[lane as usize % LANES] = time;
        }
    }

    /// Adds the balls of a cell whose lanes were written at `time` or later.
    #[inline(always)]
    pub fn written_since(&self, place: usize, time: f32, slots: &mut Vec<Slot>) {
        let (Some(written), mut link) = (&self.written, self.heads[place]) else { return };
        while link != 0 {
            let block = (link & !MORE) as usize;
            let mut lanes = (0..LANES).fold(0, |lanes, lane| lanes | u16::from(written[block].0[lane] >= time) << lane);
            lanes &= self.used[block];
            while lanes != 0 {
                slots.push(self.blocks[block].occupant(lanes.trailing_zeros() as usize));
                lanes &= lanes - 1;
            }
            link = if link & MORE == 0 { 0 } else { self.links[block] };
        }
    }

    #[inline(always)]
    pub fn write(&mut self, lane: Lane, x: [f32; 3], v: [f32; 3]) {
        let (block, index) = (&mut self.blocks[lane as usize / LANES], lane as usize % LANES);
        for d in 0..3 {
            (block.x[d][index], block.v[d][index]) = (x[d], v[d]);
        }
    }
}
