//! A ball's state as one sector holds it.

use super::lanes::Lane;
use crate::physics::{Ball, BallId};
use crate::space::Cell;

/// A ball's index in one sector.
pub type Slot = u32;

/// Two cache lines. Being seen and being owned belong to the state, not to the ball.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Record {
    pub ball: Ball,
    /// Its lane, while this is the ball's present state and is listed.
    pub lane: Lane,
    /// Tells this segment from any other that the sector has held. An undo restores a segment with its stamp, and a
    /// new segment never gets an old one, so an event is stale exactly if its partner's stamp differs.
    pub stamp: u32,
    pub cell: Cell,
    pub level: u8,
    pub flags: u8,
}

const _: () = assert!(size_of::<Record>() == 128);

impl Record {
    /// It is in a cell, where its neighbours find it.
    pub const LISTED: u8 = 1;
    pub const OWNED: u8 = 2;
    /// Its zone is seen by several sectors.
    pub const SHARED: u8 = 4;

    #[inline(always)]
    pub fn is_listed(&self) -> bool {
        self.flags & Record::LISTED != 0
    }

    #[inline(always)]
    pub fn is_owned(&self) -> bool {
        self.flags & Record::OWNED != 0
    }

    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        self.flags & Record::SHARED != 0
    }
}

/// A sector's balls, for any thread to read at a stop.
pub struct Holdings<'a>(pub &'a [Record]);

impl Holdings<'_> {
    /// Ghosts and vacant slots included.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn owned(&self) -> impl Iterator<Item = (Slot, BallId)> {
        (0..).zip(self.0).filter(|(_, record)| record.is_owned()).map(|(slot, record)| (slot, record.ball.id))
    }

    pub fn ball(&self, slot: Slot) -> &Ball {
        &self.0[slot as usize].ball
    }
}
