//! Finding the balls that a ball may touch, in single precision: by neighbour lists or by cells.
//!
//! A search gives each ball some *room*, a skin or a cell, and holds the flight that the ball had at its last prediction.
//! It has no undo. A ball that is undone simply predicts again, and what it overwrites is remembered until GVT passes.
//!
//! Invariant: take a ball that predicts from some time, and another that it touches while both are in the room that they
//! had then. Either `scan` gives a bound no later than that contact, or `changed` names the other ball.
//!
//! A search knows a ball only as a sphere within which something may happen, and never asks what.

mod cells;
mod choice;
mod filter;
mod gauge;
mod lists;

pub use cells::Cells;
pub use choice::{Choice, Conditions, Method, Search};
pub use lists::Lists;

use super::Slot;
use super::isa::Isa;
use crate::physics::Vector;
use gauge::Gauge;

/// A ball at the start of a prediction.
#[derive(Clone, Copy)]
pub struct Subject {
    pub slot: Slot,
    pub time: f64,
    /// The latest time of any prediction in the sector, this one included.
    pub clock: f64,
    /// In any periodic image.
    pub x: Vector,
    pub v: Vector,
    /// Of its influence.
    pub radius: f64,
    /// Contacts between two ghosts do not count.
    pub is_ghost: bool,
}

/// Where a ball may go before its next rescan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    /// It is a ghost that has flown out of view, and must be withdrawn.
    None,
    Anywhere,
    /// Only within the part of the sector that no other sees.
    Interior,
}

impl Room {
    #[inline(always)]
    fn new(is_interior: bool) -> Room {
        if is_interior { Room::Interior } else { Room::Anywhere }
    }
}

/// What a scan finds.
pub struct Scan {
    /// The likeliest ball to be touched, if the first bound is finite.
    pub candidate: Slot,
    /// The candidate cannot be touched before the first of these times, nor any other ball before the second.
    pub bounds: [f64; 2],
    /// The wait until the ball leaves its room.
    pub exit: f64,
}

/// A ball that cannot be touched before this time.
pub type Suspect = (f64, Slot);

/// What a search has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// Entries of lists scanned; or lanes of cells, vacant ones included.
    pub lanes: u64,
    /// The blocks of cells that are in use now.
    pub blocks: usize,
    /// Times that an owned ball was given new room.
    pub moves: u64,
}

pub trait Finder {
    /// Adds the next slot, whose ball has no room yet.
    fn add_slot(&mut self);

    /// Gives the ball room where it is, unless it has that already. If it is `leaving`, what it has is not worth keeping.
    fn settle(&mut self, isa: impl Isa, who: &Subject, leaving: bool) -> Room;

    /// Takes away whatever room the ball has.
    fn withdraw(&mut self, isa: impl Isa, who: &Subject);

    /// Replaces the flight of a ball that is in its room.
    fn publish(&mut self, who: &Subject);

    /// The ball must just have been published.
    fn scan(&mut self, isa: impl Isa, who: &Subject) -> Scan;

    /// In place of a scan, adds every ball that cannot be ruled out, and under interactions every ball within range.
    /// Returns the wait until the ball leaves its room.
    fn suspects(&mut self, isa: impl Isa, who: &Subject, suspects: &mut Vec<Suspect>) -> f64;

    /// Straight after either, lists the balls there whose flights have been overwritten at the subject's time or later.
    fn changed(&self, who: &Subject, slots: &mut Vec<Slot>);

    /// Starts fetching what the search holds of a ball that will soon predict.
    fn prefetch_ball(&self, slot: Slot);

    /// The same for what that leads to. `who` is asked only if it is needed.
    fn prefetch_neighbours(&mut self, slot: Slot, leaving: bool, who: impl FnOnce() -> Subject);

    fn gauge(&self) -> &Gauge;

    /// Writes all flights afresh, from an epoch at `clock`, for predictions from `earliest` on. `subject` gives a ball at a
    /// time when it is in its room.
    fn move_epoch(&mut self, clock: f64, earliest: f64, subject: impl Fn(Slot) -> Subject);

    /// Forgets what was overwritten strictly before `gvt`.
    fn commit(&mut self, gvt: f64);

    /// The bytes that a later `commit` will free.
    fn history_bytes(&self) -> usize;

    fn effort(&self) -> Effort;
}

/// A sector's search.
#[expect(clippy::large_enum_variant, reason = "a sector has only one")]
pub enum AnyFinder<const HISTORY: bool> {
    Lists(Lists<HISTORY>),
    Cells(Cells<HISTORY>),
}

/// Evaluates `$body`, which is compiled once for each search.
macro_rules! with_finder {
    ($any:expr, |$finder:ident| $body:expr) => {
        match $any {
            $crate::balls::sector::search::AnyFinder::Lists($finder) => $body,
            $crate::balls::sector::search::AnyFinder::Cells($finder) => $body,
        }
    };
}
pub(super) use with_finder;
