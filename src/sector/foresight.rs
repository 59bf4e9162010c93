//! Fetching what the next few events will need. It is what keeps a million balls nearly as fast as ten thousand.

use super::calendar::FORESIGHT;
use super::inbox::Message;
use super::lanes::{Block, MORE};
use super::memory::prefetch;
use super::{Record, Sector, Slot};
use crate::physics::vector::sub;
use crate::physics::{Ball, Key};
use crate::space::Cell;
use crate::warp::Envelope;

const LINE: usize = 64;

/// With fewer balls than this, lanes stay near enough in cache that fetching them ahead costs more than it saves.
const CACHED: usize = 20_000;

/// Regions wait this long between the fetching of their cells' heads and of their blocks.
const WAITING: usize = 4;

/// A pipeline of three stages, each of which needs what the one before fetched: records, cells' heads, blocks.
#[derive(Default)]
pub struct Foresight {
    far_lanes: bool,
    /// How far the first two stages have come in the calendar.
    cursors: [usize; 2],
    regions: [[u32; 8]; WAITING],
    oldest: usize,
}

impl Foresight {
    pub fn new(balls: usize) -> Foresight {
        Foresight { far_lanes: balls > CACHED, ..Foresight::default() }
    }
}

impl<const HISTORY: bool> Sector<HISTORY> {
    #[inline(always)]
    pub(super) fn look_ahead(&mut self) {
        // Taking two at a time, now and then, lets a stage that has fallen behind catch up.
        for steps in [FORESIGHT, FORESIGHT - 4] {
            let Some(&(slot, next)) = self.calendar.upcoming(&mut self.foresight.cursors[0], steps) else { break };
            self.fetch_ball(slot);
            self.fetch_ball(if (next.partner as usize) < self.records.len() { next.partner } else { slot });
        }
        if !self.foresight.far_lanes {
            return;
        }
        for steps in [FORESIGHT / 2 + 2, FORESIGHT / 2 - 2] {
            let Some(&(slot, next)) = self.calendar.upcoming(&mut self.foresight.cursors[1], steps) else { break };
            let mine = self.places_at(&self.records[slot as usize], next.key);
            self.queue_region(mine);
            if let Some(partner) = self.records.get(next.partner as usize).filter(|partner| partner.stamp == next.stamp)
            {
                let theirs = self.places_at(partner, next.key);
                // Opposite corners' places add up to the same whichever corner comes first.
                if theirs[0] + theirs[7] != mine[0] + mine[7] {
                    self.queue_region(theirs);
                }
            }
        }
    }

    /// Mail is read in batches, so its misses can overlap. A straggler is executed at once, and needs its cells too.
    pub(super) fn fetch_for_mail(&mut self, batch: &[Envelope<Message>]) {
        for mail in batch {
            if let Some(&slot) = self.slots.get(&mail.message.ball.id) {
                self.fetch_ball(slot);
            }
        }
        for Message { key, ball } in batch.iter().map(|mail| &mail.message).take(64) {
            if self.foresight.far_lanes && *key < self.past.latest {
                let level = self.grid.level(ball.radius);
                let cell = self.levels[usize::from(level)].view.cell(ball.x);
                self.queue_region(self.places_of(ball, level, cell, ball.t0));
            }
        }
    }

    #[inline(always)]
    pub(super) fn fetch_record(&self, slot: Slot) {
        let record = self.records.as_ptr().wrapping_add(slot as usize).cast::<u8>();
        prefetch(record);
        prefetch(record.wrapping_add(LINE));
    }

    #[inline(always)]
    fn fetch_ball(&self, slot: Slot) {
        self.fetch_record(slot);
        self.calendar.prefetch(slot);
        if HISTORY {
            self.past.prefetch(slot);
        }
    }

    #[inline(always)]
    fn places_at(&self, record: &Record, key: Key) -> [u32; 8] {
        self.places_of(&record.ball, record.level, record.cell, key.time())
    }

    #[inline(always)]
    fn places_of(&self, ball: &Ball, level: u8, cell: Cell, time: f64) -> [u32; 8] {
        let level = &self.levels[usize::from(level)];
        let x = level.view.beside(self.dynamics.flight(ball, time).0, cell);
        let mut places = level.view.around(cell, sub(x, level.view.corner(cell))).places;
        places.iter_mut().for_each(|place| *place += level.first_place as u32);
        places
    }

    #[inline(always)]
    fn queue_region(&mut self, places: [u32; 8]) {
        // Cells that are neighbours along the first axis nearly always share a line.
        for place in [places[0], places[2], places[4], places[6]] {
            prefetch(self.lanes.heads.as_ptr().wrapping_add(place as usize));
        }
        if HISTORY {
            self.past.prefetch_cell(places[0] as usize);
        }
        self.foresight.oldest = (self.foresight.oldest + 1) % WAITING;
        let ready = std::mem::replace(&mut self.foresight.regions[self.foresight.oldest], places);
        for &place in &ready[..if ready[0] == ready[4] { 4 } else { 8 }] {
            let link = self.lanes.heads[place as usize];
            self.fetch_block(link);
            if link & MORE != 0 {
                self.fetch_block(self.lanes.links[(link & !MORE) as usize]);
            }
        }
    }

    #[inline(always)]
    fn fetch_block(&self, link: u32) {
        let block = self.lanes.blocks.as_ptr().wrapping_add((link & !MORE) as usize).cast::<u8>();
        (0..std::mem::offset_of!(Block, radius) / LINE).for_each(|line| prefetch(block.wrapping_add(line * LINE)));
        if self.lanes.mixed {
            prefetch(block.wrapping_add(std::mem::offset_of!(Block, radius)));
        }
    }
}
