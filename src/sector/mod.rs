//! One logical process: a box of space with its own event list, cells and history.
//!
//! A sector *owns* the balls whose centres are in it, and holds *ghosts* of those within reach of it. With
//! `HISTORY = false` it is the serial engine: the same code, with the log and the mail compiled out.

mod build;
mod calendar;
mod execute;
mod filter;
mod foresight;
mod inbox;
mod lanes;
mod margins;
mod memory;
mod past;
mod predict;
mod record;
mod rollback;
mod simd;
mod sorter;
mod survey;

pub use build::Plan;
pub use simd::{Simd, Token};

use crate::measure::Tally;
use crate::physics::{BallId, Dynamics, Key, Vector};
use crate::space::{Cell, Extent, Grid, LANES, Layout, View, Zone};
use crate::state::Event;
use crate::warp::{Counters, Outbox, ProcessId};
use record::{Holdings, Record, Slot};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Arc;

pub type Mailer = Outbox<inbox::Message>;

/// What a straggler undoes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rollback {
    /// Its ball, and what that ball has touched since.
    #[default]
    Ball,
    /// Everything in the sector since its time, as in the textbook.
    Sector,
}

/// Work that depends on the engine and its layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub sector_crossings: u64,
    pub cell_crossings: u64,
    /// Lanes scanned, vacant ones included; for the oracle, exact tests.
    pub pair_tests: u64,
    /// Times that borders and cells were laid out afresh to follow the balls.
    pub rebuilds: u64,
}

/// What a sector has done since it was made, and the room that it takes now.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Load {
    pub steps: u64,
    pub events: u64,
    pub blocks_scanned: u64,
    pub blocks_in_use: usize,
}

impl Load {
    /// A step predicts once, and a collision once more.
    pub fn predictions(&self) -> u64 {
        self.steps + self.events
    }

    pub fn since(&self, then: &Load) -> Load {
        Load {
            steps: self.steps - then.steps,
            events: self.events - then.events,
            blocks_scanned: self.blocks_scanned - then.blocks_scanned,
            ..*self
        }
    }
}

/// The cells of one class of size.
struct Level {
    view: View,
    /// Where this level's places start among all.
    first_place: usize,
    /// A cell's sides in the lanes' units.
    width: [f32; 3],
    /// The largest and the smallest radius.
    radius: f64,
    smallest: f64,
    /// What `margins::for_regions` gives.
    rounding: f64,
    margin: f64,
    /// Whether its own balls can take the short way of `View::around`.
    roomy: bool,
}

impl Level {
    #[inline(always)]
    fn place(&self, cell: Cell) -> usize {
        self.first_place + self.view.place(cell)
    }
}

/// Room that predictions work in.
struct Scratch {
    bounds: filter::Bounds,
    probes: Vec<filter::Probe>,
}

pub struct Sector<const HISTORY: bool> {
    id: ProcessId,
    dynamics: Dynamics,
    has_solo_events: bool,
    acceleration: Vector,
    origin: f64,
    grid: Grid,
    levels: Vec<Level>,
    simd: Token,

    /// Each ball's present state.
    records: Vec<Record>,
    lanes: lanes::Lanes,
    calendar: calendar::Calendar,
    margins: margins::Margins,
    foresight: foresight::Foresight,
    scratch: RefCell<Scratch>,
    /// Blocks scanned, and how many of those have been reported.
    scanned: std::cell::Cell<u64>,
    harvested: u64,
    /// The last stamp given out.
    stamp: u32,
    steps_at_epoch: u64,
    /// The latest time of any event executed.
    clock: f64,

    /// What has been reported since the last stop, less what has been retracted.
    tally: Tally,
    events: Option<Vec<Event>>,
    /// Keys of events that left a ball wedged, and the time of one that was committed.
    wedges: Vec<Key>,
    wedged_at: Option<f64>,
    work: Work,
    counters: Counters,

    // The rest is used only with history.
    layout: Arc<Layout>,
    slabs: [usize; 3],
    /// The zone that no other sector sees, where most events are.
    interior_zone: Zone,
    interior: Extent,
    rollback: Rollback,
    past: past::Past,
    inbox: inbox::Inbox,
    slots: FxHashMap<BallId, Slot>,
    /// Balls that have mail, and the inbox's size when they were last swept.
    addressees: Vec<Slot>,
    swept: usize,
    /// Balls that may be out of sight, and the slots of those forgotten.
    departed: Vec<Slot>,
    vacant: Vec<Slot>,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// No event executed here is later than this.
    pub fn clock(&self) -> f64 {
        self.clock
    }

    /// The time at which committed history stopped advancing, if it has.
    pub fn wedged_at(&self) -> Option<f64> {
        self.wedged_at
    }

    pub fn load(&self) -> Load {
        let Counters { steps, processed: events, .. } = self.counters;
        Load { steps, events, blocks_scanned: self.scanned.get(), blocks_in_use: self.lanes.blocks_in_use() }
    }

    pub fn holdings(&self) -> Holdings<'_> {
        Holdings(&self.records)
    }

    /// At a stop, hands over what was committed and counted since the last one. Events are in no order.
    pub fn harvest(&mut self, tally: &mut Tally, events: &mut Vec<Event>, work: &mut Work) {
        tally.merge(&self.tally.take());
        events.extend(self.events.iter_mut().flat_map(|events| events.drain(..)));
        let own = std::mem::take(&mut self.work);
        work.sector_crossings += own.sector_crossings;
        work.cell_crossings += own.cell_crossings;
        work.pair_tests +=
            (self.scanned.get() - std::mem::replace(&mut self.harvested, self.scanned.get())) * LANES as u64;
    }
}
