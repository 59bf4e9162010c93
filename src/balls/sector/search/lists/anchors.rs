//! The anchors in each cell, a byte an axis, from which lists are built.

use super::lattice::Visit;
use crate::balls::sector::isa::{Isa, Words};
use crate::balls::sector::memory::{large_vec, prefetch};

/// Marks in the two free bits of an entry.
pub const GHOST: u32 = 1;
pub const LINGERING: u32 = 2;
pub const MARKS: u32 = GHOST | LINGERING;

/// The lane of a block that holds no anchor. Among the points it has a bit for each present anchor, and above those a bit
/// for each lane in use; among the tags, the cell's next block or 0.
const HEAD: usize = 15;
const FULL: u32 = (1 << HEAD) - 1;
const PRESENT: u32 = 1;
const USED: u32 = 1 << 16;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Block {
    /// An anchor's three bytes, and its reach in points.
    points: Words,
    /// Its ball's entry, with marks.
    tags: Words,
}

/// Where an anchor is stored.
#[derive(Clone, Copy)]
pub struct Berth {
    block: u32,
    lane: u32,
}

/// Anchors found near another: how far each is from it, and its tag. There is always room for a block after them.
pub struct Found {
    pub apart: Vec<u32>,
    pub tags: Vec<u32>,
    pub count: usize,
}

impl Found {
    pub fn new() -> Found {
        Found { apart: vec![0; 128], tags: vec![0; 128], count: 0 }
    }

    /// Takes those of `near` that are out of range of a point that is `step` from theirs; with no step, all of them.
    #[inline(always)]
    pub fn keep_beyond(&mut self, isa: impl Isa, near: &Found, step: Option<u32>) {
        while self.tags.len() < near.tags.len() {
            self.grow();
        }
        let Some(step) = step else {
            self.count = near.count;
            return self.tags[..near.count].copy_from_slice(&near.tags[..near.count]);
        };
        let (lines, mut count) = (near.apart.as_chunks().0.iter().zip(near.tags.as_chunks().0), 0);
        for (left, (apart, tags)) in (1..=near.count).rev().step_by(16).zip(lines) {
            let room = (self.apart[count..].first_chunk_mut(), self.tags[count..].first_chunk_mut());
            let (Some(kept_apart), Some(kept_tags)) = room else { unreachable!("there is room for all of `near`") };
            count += isa.sift::<false>([apart, tags], step, (1 << left.min(16)) - 1, [kept_apart, kept_tags]);
        }
        self.count = count;
    }

    /// False only if the tag is not among the first sixteen.
    #[inline(always)]
    pub fn may_hold(&self, tag: u32) -> bool {
        self.tags[..16].iter().fold(false, |holds, &held| holds | (held == tag))
    }

    #[cold]
    fn grow(&mut self) {
        self.apart.resize(2 * self.apart.len(), 0);
        self.tags.resize(2 * self.tags.len(), 0);
    }

    /// Keeps those whose tags are `wanted`.
    #[inline(always)]
    pub fn retain(&mut self, wanted: impl Fn(u32) -> bool) {
        let (apart, tags, mut count) = (&mut self.apart[..self.count], &mut self.tags[..self.count], 0);
        for index in 0..tags.len() {
            let tag = tags[index];
            (apart[count], tags[count]) = (apart[index], tag);
            count += usize::from(wanted(tag));
        }
        self.count = count;
    }
}

pub struct Anchors {
    /// The first block of each cell, by place; then those that have overflowed.
    blocks: Vec<Block>,
    spare: Vec<u32>,
}

impl Anchors {
    pub fn new(places: usize) -> Anchors {
        let mut blocks = large_vec(places + places / 2);
        blocks.resize(places, Block::default());
        Anchors { blocks, spare: Vec::new() }
    }

    #[inline(always)]
    pub fn prefetch(&self, visit: Visit) {
        let block = self.blocks.as_ptr().wrapping_add(visit as u32 as usize).cast::<Words>();
        prefetch(block);
        prefetch(block.wrapping_add(1));
    }

    #[inline(always)]
    pub fn insert(&mut self, place: u32, point: u32, tag: u32) {
        let mut index = place as usize;
        if self.blocks[index].points[HEAD] / USED == FULL || self.blocks[index].tags[HEAD] != 0 {
            index = self.block_with_room(index);
        }
        let block = &mut self.blocks[index];
        let lane = (block.points[HEAD] / USED).trailing_ones() as usize % 16;
        block.points[HEAD] |= (PRESENT | USED) << lane;
        (block.points[lane], block.tags[lane]) = (point, tag);
    }

    /// For a cell that overflows, or has done. It also gives up the blocks that have emptied, which would slow every scan.
    #[cold]
    fn block_with_room(&mut self, first: usize) -> usize {
        let (mut last, mut found) = (first, None);
        loop {
            found = found.or((self.blocks[last].points[HEAD] / USED != FULL).then_some(last));
            match self.blocks[last].tags[HEAD] {
                0 => break,
                next if self.blocks[next as usize].points[HEAD] == 0 => {
                    self.blocks[last].tags[HEAD] = std::mem::take(&mut self.blocks[next as usize].tags[HEAD]);
                    self.spare.push(next);
                }
                next => last = next as usize,
            }
        }
        found.unwrap_or_else(|| {
            self.blocks[last].tags[HEAD] = self.spare.pop().unwrap_or_else(|| {
                self.blocks.push(Block::default());
                self.blocks.len() as u32 - 1
            });
            self.blocks[last].tags[HEAD] as usize
        })
    }

    /// Takes out the anchor with this tag. Until the next `insert`, `restore` or `linger` can put it back.
    #[inline(always)]
    pub fn remove(&mut self, place: u32, tag: u32) -> Berth {
        let mut index = place;
        loop {
            let block = &mut self.blocks[index as usize];
            let lanes = (0..16).fold(0, |lanes, lane| lanes | u32::from(block.tags[lane] == tag) << lane);
            if lanes & block.points[HEAD] != 0 {
                let berth = Berth { block: index, lane: (lanes & block.points[HEAD]).trailing_zeros() };
                block.points[HEAD] &= !((PRESENT | USED) << berth.lane);
                return berth;
            }
            index = block.tags[HEAD];
            assert!(index != 0, "a ball's anchor is in its cell");
        }
    }

    /// Makes an anchor that has been taken out, or that lingers, a present one.
    #[inline(always)]
    pub fn restore(&mut self, berth: Berth) {
        let block = &mut self.blocks[berth.block as usize];
        block.points[HEAD] |= (PRESENT | USED) << berth.lane;
        block.tags[berth.lane as usize % 16] &= !LINGERING;
    }

    #[inline(always)]
    pub fn linger(&mut self, berth: Berth) {
        let block = &mut self.blocks[berth.block as usize];
        block.points[HEAD] |= USED << berth.lane;
        block.tags[berth.lane as usize % 16] |= LINGERING;
    }

    #[inline(always)]
    pub fn free(&mut self, berth: Berth) {
        self.blocks[berth.block as usize].points[HEAD] &= !(USED << berth.lane);
    }

    /// Finds the anchors of these cells that are nearer than their reach and `reach` together: the present
    /// ones, and those that linger if `with_lingering`.
    #[inline(always)]
    pub fn gather(&self, isa: impl Isa, visits: &[Visit], reach: u8, with_lingering: bool, found: &mut Found) {
        while !self.try_to_gather(isa, visits, reach, 16 * u32::from(with_lingering), found) {
            found.grow();
        }
    }

    /// `which` is the place of the head's bits that count. False if there is too little room.
    #[inline(always)]
    fn try_to_gather(&self, isa: impl Isa, visits: &[Visit], reach: u8, which: u32, found: &mut Found) -> bool {
        let (blocks, tags, mut count) = (&self.blocks[..], &mut found.tags[..], 0);
        let (apart, last) = (&mut found.apart[..tags.len()], tags.len().saturating_sub(32));
        for &visit in visits {
            let (mut index, centre) = (visit as u32, (visit >> 32) as u32 | u32::from(reach.wrapping_neg()) << 24);
            loop {
                if count >= last {
                    return false;
                }
                let block = &blocks[index as usize];
                // SAFETY: both have more than sixteen words after `count`.
                let kept =
                    unsafe { [&mut *apart.as_mut_ptr().add(count).cast(), &mut *tags.as_mut_ptr().add(count).cast()] };
                count += isa.sift::<true>([&block.points, &block.tags], centre, block.points[HEAD] >> which, kept);
                index = block.tags[HEAD];
                if index == 0 {
                    break;
                }
            }
        }
        found.count = count;
        true
    }
}
