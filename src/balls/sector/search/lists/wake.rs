//! The anchors that balls have left. Each *lingers* in its cell until GVT passes its leaving, for the lists that are built
//! from the past, and for its ball to go back to.

use super::anchors::{Anchors, Berth};
use super::rows::Home;
use crate::balls::sector::Slot;
use std::collections::VecDeque;

/// A ball's home, and where its anchor is stored, unless it was absent.
pub type Held = (Home, Option<Berth>);

struct Left {
    slot: Slot,
    /// The number of the ball's anchor before it.
    earlier: u32,
    time: f64,
    /// None once it has been taken back.
    held: Option<Held>,
}

/// The times of one ball's anchors never fall, and none is after the ball was last settled.
#[derive(Default)]
pub struct Wake {
    left: VecDeque<Left>,
    /// The number of the first of them. Numbers wrap.
    first: u32,
    /// By slot, the number of the ball's newest.
    newest: Vec<u32>,
}

impl Wake {
    pub fn add_slot(&mut self) {
        self.newest.push(0);
    }

    pub fn bytes(&self) -> usize {
        self.left.len() * size_of::<Left>()
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        crate::balls::sector::memory::prefetch(self.newest.as_ptr().wrapping_add(slot as usize));
    }

    /// The anchor must have been taken out of its cell.
    #[inline(always)]
    pub fn push(&mut self, anchors: &mut Anchors, slot: Slot, held: Held, time: f64) {
        let number = self.first.wrapping_add(self.left.len() as u32);
        let earlier = std::mem::replace(&mut self.newest[slot as usize], number);
        self.left.push_back(Left { slot, earlier, time, held: Some(held) });
        if let Some(berth) = held.1 {
            anchors.linger(berth);
        }
    }

    /// Frees the anchors that a ball took after `time`, and gives back the one that it had then, unless it still has it.
    #[inline(never)]
    pub fn rewind(&mut self, anchors: &mut Anchors, slot: Slot, time: f64) -> Option<Held> {
        let mut earliest: Option<Held> = None;
        loop {
            // A link may dangle, so one is good only if it leads to the same ball.
            let newest = &mut self.newest[slot as usize];
            let left = self.left.get_mut(newest.wrapping_sub(self.first) as usize);
            let Some(left) = left.filter(|left| left.slot == slot && left.time > time) else { return earliest };
            let Some(held) = left.held.take() else { return earliest };
            *newest = left.earlier;
            if let Some((_, Some(later))) = earliest.replace(held) {
                anchors.free(later);
            }
        }
    }

    pub fn commit(&mut self, anchors: &mut Anchors, gvt: f64) {
        let mut spent = 0;
        'ring: for part in <[_; 2]>::from(self.left.as_slices()) {
            for left in part {
                match left.held {
                    Some(_) if left.time >= gvt => break 'ring,
                    Some((_, Some(berth))) => anchors.free(berth),
                    _ => {}
                }
                spent += 1;
            }
        }
        self.left.drain(..spent);
        self.first = self.first.wrapping_add(spent as u32);
    }
}
