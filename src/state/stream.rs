//! All the balls of a state in id order, a few at a time, on the root: how files are written without gathering them.

use super::State;
use crate::Result;
use crate::physics::Ball;
use crate::ranks::{Wire, pack, unpack};
use std::collections::VecDeque;

/// The balls that the root holds of other ranks, if there are at most 64.
const BUFFERED: usize = 1 << 15;

/// Merges the ranks' balls, which each has in id order.
pub struct InOrder<'a> {
    state: &'a State,
    /// By rank: the balls that have come and wait for their turn, and how many more it has.
    sources: Vec<(VecDeque<Ball>, usize)>,
    merged: Vec<Ball>,
    count: usize,
}

impl State {
    /// Calls `write` on the root, while the other ranks serve it. It is collective, and all get its outcome.
    pub fn in_order(&self, write: impl FnOnce(&mut InOrder) -> Result<()>) -> Result<()> {
        let (world, counts) = (self.world, self.world.all_gather(self.balls.len()));
        if !world.is_root() {
            let mut unsent = &self.balls[..];
            while let wanted @ 1.. = u64::take(&mut &world.receive(0)[..]) {
                world.send(0, pack(unsent.split_off(..wanted as usize).unwrap_or_default()));
            }
            return world.agree(Ok(()));
        }
        let sources = counts.iter().map(|&count| (VecDeque::new(), count)).collect();
        let written = write(&mut InOrder { state: self, sources, merged: Vec::new(), count: counts.iter().sum() });
        (1..world.size()).for_each(|rank| world.send(rank, pack(&[0_u64])));
        world.agree(written)
    }
}

impl InOrder<'_> {
    /// Of all the balls.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The next balls, until there are none.
    pub fn more(&mut self) -> Option<&[Ball]> {
        let (world, own) = (self.state.world, &self.state.balls);
        if world.is_alone() {
            return (std::mem::take(&mut self.sources[0].1) > 0).then_some(own);
        }
        let room = (BUFFERED / world.size()).max(512);
        let wanted = |(waiting, left): &(VecDeque<Ball>, usize)| (room - waiting.len()).min(*left);
        for (rank, source) in self.sources.iter().enumerate().skip(1).filter(|(_, source)| wanted(source) > 0) {
            world.send(rank, pack(&[wanted(source) as u64]));
        }
        for (rank, source) in self.sources.iter_mut().enumerate().filter(|(_, source)| wanted(source) > 0) {
            let count = wanted(source);
            match rank {
                0 => source.0.extend(&own[own.len() - source.1..][..count]),
                _ => source.0.extend(unpack::<Ball>(&world.receive(rank))),
            }
            source.1 -= count;
        }
        // No ball that is still to come has an id as low as this.
        let unfinished = self.sources.iter().filter(|(_, left)| *left > 0);
        let last = unfinished.filter_map(|(waiting, _)| Some(waiting.back()?.id)).min().unwrap_or(u32::MAX);
        self.merged.clear();
        for (waiting, _) in &mut self.sources {
            self.merged.extend(waiting.drain(..waiting.partition_point(|ball| ball.id <= last)));
        }
        self.merged.sort_by_key(|ball| ball.id);
        (!self.merged.is_empty()).then_some(&self.merged)
    }
}
