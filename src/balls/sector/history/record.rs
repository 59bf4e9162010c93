//! A ball's state as one sector holds it.

use crate::physics::{Ball, BallId};

/// A ball's index in one sector.
pub type Slot = u32;

/// Being seen and being owned belong to the state, not to the ball.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BallRecord {
    pub ball: Ball,
    /// Tells this state from any other that the sector has held, and is higher for one that was made later. An undo
    /// restores a state with its stamp, so an event is stale exactly if its partner's stamp differs.
    pub stamp: u64,
    /// Where the state before is in the log. It dangles once that has been freed.
    pub(super) older: u32,
    pub site: Site,
}

/// A present state, on two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Aligned(pub BallRecord);

const _: () = assert!(size_of::<Aligned>() == 128);

/// The sector's number for the zone of a state, above what that makes the state to the sector.
#[derive(Clone, Copy, Debug)]
pub struct Site(u32);

impl Site {
    pub const SEEN: u32 = 1;
    pub const OWNED: u32 = 2;
    /// It is owned, and other sectors see it.
    pub const WATCHED: u32 = 4;
    /// It is private, and stays so until the search has it rescan.
    const QUIET: u32 = 8;
    /// It is a ghost that the search does not hold.
    const ABSENT: u32 = 16;

    pub const fn new(zone: usize, flags: u32) -> Site {
        Site((zone as u32) << 5 | flags)
    }

    #[inline(always)]
    pub fn zone(self) -> usize {
        (self.0 >> 5) as usize
    }

    #[inline(always)]
    pub fn is_seen(self) -> bool {
        self.0 & Site::SEEN != 0
    }

    #[inline(always)]
    pub fn is_owned(self) -> bool {
        self.0 & Site::OWNED != 0
    }

    #[inline(always)]
    pub fn is_watched(self) -> bool {
        self.0 & Site::WATCHED != 0
    }

    /// It is owned, and neither sends mail nor gets any.
    #[inline(always)]
    pub fn is_private(self) -> bool {
        self.0 & (Site::OWNED | Site::WATCHED) == Site::OWNED
    }

    /// It predicts as in the serial engine.
    #[inline(always)]
    pub fn is_quiet(self) -> bool {
        self.0 & Site::QUIET != 0
    }

    #[inline(always)]
    pub fn is_absent(self) -> bool {
        self.0 & Site::ABSENT != 0
    }

    /// With what the search has just said of the ball. That is said again whenever a state is restored.
    #[inline(always)]
    pub fn settled(self, quiet: bool, absent: bool) -> Site {
        let said = (Site::QUIET * u32::from(quiet)) | (Site::ABSENT * u32::from(absent));
        Site(self.0 & !(Site::QUIET | Site::ABSENT) | said)
    }
}

/// A sector's balls, for any thread to read at a stop.
pub struct Holdings<'a>(pub(super) &'a [Aligned]);

impl Holdings<'_> {
    /// Ghosts and vacant slots included.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Its slots count from 0 again.
    pub fn part(&self, first: usize, most: usize) -> Holdings<'_> {
        Holdings(&self.0[first..self.0.len().min(first + most)])
    }

    pub fn owned(&self) -> impl Iterator<Item = (Slot, BallId)> {
        (0..).zip(self.0).filter(|(_, held)| held.0.site.is_owned()).map(|(slot, held)| (slot, held.0.ball.id))
    }

    pub fn ball(&self, slot: Slot) -> &Ball {
        &self.0[slot as usize].0.ball
    }
}
